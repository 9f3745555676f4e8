"""The counting kernel that every metric shares. Its shape never depends on the data."""

from collections.abc import Callable
from functools import reduce
from math import inf, prod

import keras
import numpy as np
from keras import ops

from fourfold.base.blocks import BLOCK_CELLS, map_blocks
from fourfold.base.types import Array
from fourfold.keras.batch import Batch, Rows, as_floats
from fourfold.keras.sums import make_sums
from fourfold.keras.tensors import Tensor, library_of, on_host
from fourfold.summaries.counts import Cells

Binning = Callable[[Rows], tuple[Batch, Tensor]]

# Below this, the time goes to starting operations, and slots take the fewest.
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

    def add(self, rows: Rows, binned: Binning) -> None:
        """Count each entry in its bin. With several columns, the last axis runs over them."""
        if on_host(rows.scores):
            self._sums.add_totals(self._totals_in_blocks(rows, binned))
            return
        batch, bins = binned(rows)
        if self._is_worth_counting(batch):
            self._sums.add_totals(self._count_flags(batch, bins))
        else:
            slots, weights = self._slots_and_weights(batch, bins)
            self._sums.add(slots, ops.ones_like(slots, "float32") if weights is None else weights)

    def read(self, dtype: str) -> tuple[Tensor, Tensor, Tensor]:
        """The positives and the negatives, each (columns, bins); then the faulty entries."""
        sums = self._sums.read(dtype)
        by_truth = _reshaped(sums[:-1], (2, self.columns, self.bins))
        return by_truth[1], by_truth[0], sums[-1]

    def _totals_in_blocks(self, rows: Rows, binned: Binning) -> Array:
        """Each block goes from scores to totals while it is in cache."""
        scores, is_light = rows.scores, self.bins == 2 and rows.weights is None
        # Small blocks of light work would queue for the interpreter lock. Each fills a table.
        step = max(BLOCK_CELLS * (4 if is_light else 1), 8 * self._sums.size)
        if scores.size <= step:
            return self._totals(*binned(rows))
        width = scores[0].size * BLOCK_CELLS / step
        parts = map_blocks(
            lambda block: self._totals(*binned(rows.part(block))), len(scores), width
        )
        return reduce(np.add, parts)

    def _totals(self, batch: Batch, bins: Array) -> Array:
        if self._is_worth_counting(batch):
            return self._count_flags(batch, bins)
        slots, weights = self._slots_and_weights(batch, bins)
        if weights is not None and self._span == 2 and len(slots) >= _MANY_ENTRIES:
            return _weigh_in_turn(slots, weights, self._sums.size)
        return np.bincount(slots, weights, self._sums.size)

    def _is_worth_counting(self, batch: Batch) -> bool:
        lengths = [length or _USUAL_LENGTH for length in batch.positive.shape]
        return self.bins == 2 and batch.weights is None and prod(lengths) >= _MANY_ENTRIES

    def _count_flags(self, batch: Batch, flagged: Tensor) -> Tensor:
        """Booleans are counted many times faster than entries are added to slots."""
        xp = library_of(batch.positive)
        flagged = xp.cast(flagged, "bool")
        found = batch.positive & flagged
        tp, positives, flags = (
            _count(_spread(own, found), self.columns) for own in (found, batch.positive, flagged)
        )
        fp, fn = flags - tp, positives - tp
        tn = prod(xp.shape(found)) // self.columns - positives - fp
        cells = xp.transpose(_reshaped(xp.stack([tn, fp, fn, tp]), (2, 2, -1)), (0, 2, 1))
        faults = _count(~batch.sound, 1)
        return xp.concatenate([_reshaped(cells, (-1,)), faults])

    def _slots_and_weights(self, batch: Batch, bins: Tensor) -> tuple[Tensor, Tensor | None]:
        xp, sound, weights = library_of(batch.sound), batch.sound, batch.weights
        kind = np.min_scalar_type(self._sums.size) if on_host(sound) else "int32"
        slots = xp.cast(batch.positive, kind) * self._span + xp.cast(bins, kind)
        if self.columns > 1:
            slots = slots + xp.arange(0, self._span, self.bins, dtype=kind)
        if weights is not None:
            sound = sound & (weights >= 0) & (weights < inf)
        if on_host(sound) and sound.all():
            slots = slots if slots.shape == sound.shape else np.broadcast_arrays(slots, sound)[0]
        else:
            slots = xp.where(sound, slots, 2 * self._span)
            if weights is not None:
                weights = xp.where(sound | (weights == 0), weights, 1.0)
        if weights is not None:
            weights = _reshaped(_spread(weights, slots), (-1,))
        return _reshaped(slots, (-1,)), weights


def _count(marks: Tensor, columns: int) -> Tensor:
    """How many are true in each column."""
    xp = library_of(marks)
    if not on_host(marks) and len(marks.shape) > 1 and (marks.shape[0] or inf) < 2**24:
        # XLA is quickest down the rows and in float32, which is exact for so few.
        marks = xp.cast(xp.sum(as_floats(marks), 0), "int32")
    return xp.sum(_reshaped(marks, (-1, columns)), 0)


def _weigh_in_turn(slots: Array, weights: Array, size: int) -> Array:
    """For a few slots this beats `bincount`, and leaves the interpreter lock to other threads."""
    totals = np.zeros(size)
    for slot in range(slots.min(), slots.max() + 1):
        totals[slot] = np.einsum("i->", weights * (slots == slot).view(np.uint8), dtype=np.float64)
    return totals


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
