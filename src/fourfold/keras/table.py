"""The counting kernel that every metric shares. Its shape never depends on the data."""

from math import inf, prod

import keras
import numpy as np
from keras import ops

from fourfold.keras.batch import Batch
from fourfold.keras.sums import make_sums
from fourfold.keras.tensors import Tensor, library_of, on_host
from fourfold.summaries.counts import Cells

# Below this, a compiled step spends its time starting operations, and slots take the fewest.
_MANY_ENTRIES = 4096
_USUAL_LENGTH = 32
"""Stands in for a length that is not known while tracing."""


class Table:
    """The weight on each (truth, column, bin).

    A column is a class, a label or a threshold. A bin is a range of scores, or with two bins, a
    prediction. Compiled code cannot raise an error, so one more slot counts the faulty entries.
    """

    def __init__(self, metric: keras.Metric, columns: int = 1, bins: int = 2) -> None:
        self.columns, self.bins, self._span = columns, bins, columns * bins
        self._sums = make_sums(metric, 2 * self._span + 1)

    def add(self, batch: Batch, bins: Tensor) -> None:
        """Count each entry in its bin. With several columns, the last axis runs over them."""
        if self.bins == 2 and batch.weights is None and _is_worth_counting(batch.positive):
            self._sums.add_totals(self._count_flags(batch, bins))
        else:
            self._sums.add(*self._slots_and_weights(batch, bins))

    def read(self, dtype: str) -> tuple[Tensor, Tensor, Tensor]:
        """The positives and the negatives, each (columns, bins); then the faulty entries."""
        sums = self._sums.read(dtype)
        by_truth = _reshaped(sums[:-1], (2, self.columns, self.bins))
        return by_truth[1], by_truth[0], sums[-1]

    def _count_flags(self, batch: Batch, flagged: Tensor) -> Tensor:
        """Booleans are counted many times faster than entries are added to slots."""
        xp = library_of(batch.positive)
        flagged = xp.cast(flagged, "bool")
        found = batch.positive & flagged
        marks = [
            _reshaped(_spread(own, found), (-1, self.columns))
            for own in (found, batch.positive, flagged)
        ]
        tp, positives, flags = (xp.sum(own, 0) for own in marks)
        fp, fn = flags - tp, positives - tp
        tn = xp.shape(marks[0])[0] - positives - fp
        cells = xp.transpose(_reshaped(xp.stack([tn, fp, fn, tp]), (2, 2, -1)), (0, 2, 1))
        faults = xp.sum(~batch.sound)[None]
        return xp.concatenate([_reshaped(cells, (-1,)), faults])

    def _slots_and_weights(self, batch: Batch, bins: Tensor) -> tuple[Tensor, Tensor | None]:
        xp, sound, weights = library_of(batch.sound), batch.sound, batch.weights
        slots = xp.cast(batch.positive, "int32") * self._span + xp.cast(bins, "int32")
        if self.columns > 1:
            slots = slots + xp.arange(0, self._span, self.bins, dtype="int32")
        if weights is not None:
            sound = sound & (weights >= 0) & (weights < inf)
        if on_host(sound) and sound.all():
            slots, _ = np.broadcast_arrays(slots, sound)
        else:
            slots = xp.where(sound, slots, 2 * self._span)
            if weights is not None:
                weights = xp.where(sound | (weights == 0), weights, 1.0)
        if weights is not None:
            weights = _reshaped(_spread(weights, slots), (-1,))
        return _reshaped(slots, (-1,)), weights


def _is_worth_counting(entries: Tensor) -> bool:
    lengths = [length or _USUAL_LENGTH for length in entries.shape]
    return on_host(entries) or prod(lengths) >= _MANY_ENTRIES


def _spread(values: Tensor, like: Tensor) -> Tensor:
    if values is like or (values.shape == like.shape and None not in tuple(like.shape)):
        return values
    xp = library_of(like)
    return xp.broadcast_to(values, xp.shape(like))


def _reshaped(values: Tensor, shape: tuple[int, ...]) -> Tensor:
    # On torch, `keras.ops` would narrow float64. TensorFlow's tensors have no such method.
    return values.reshape(shape) if hasattr(values, "reshape") else ops.reshape(values, shape)


def cells_of_predictions(positives: Tensor, negatives: Tensor) -> Cells:
    """Each column's 2x2 table, from bins that say whether an entry was flagged."""
    return Cells(positives[:, 1], negatives[:, 1], positives[:, 0], negatives[:, 0])


def cells_at_cuts(positives: Tensor, negatives: Tensor) -> Cells:
    """The 2x2 table of flagging each bin and those before it, which hold the higher scores."""
    xp = library_of(positives)
    tp, fp = xp.cumsum(positives, 1), xp.cumsum(negatives, 1)
    return Cells(tp, fp, tp[:, -1:] - tp, fp[:, -1:] - fp)
