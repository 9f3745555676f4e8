"""The counting kernel that every metric shares. Its shape never depends on the data."""

from math import inf, nan

import keras
from keras import ops

from fourfold.keras.batch import Batch
from fourfold.keras.sums import Tensor, make_sums
from fourfold.summaries.counts import Cells


class Table:
    """The weight on each (truth, column, bin).

    A column is a class, a label or a threshold. A bin is a range of scores, or with two bins, a
    prediction. Compiled code cannot raise an error, so a faulty entry puts NaN in one more slot.
    """

    def __init__(self, metric: keras.Metric, columns: int = 1, bins: int = 2) -> None:
        self.columns, self.bins, self._span = columns, bins, columns * bins
        self._sums = make_sums(metric, 2 * self._span + 1)

    def add(self, batch: Batch, bins: Tensor) -> None:
        """Count each entry in its bin. With several columns, the last axis runs over them."""
        slots = ops.cast(batch.positive, "int32") * self._span + ops.cast(bins, "int32")
        if self.columns > 1:
            slots = slots + ops.arange(0, self._span, self.bins, dtype="int32")
        sound, weights = batch.sound, batch.weights
        if weights is None:
            weights = ops.where(sound, 1.0, nan)
        else:
            sound = sound & (weights >= 0) & (weights < inf)
            weights = ops.where(sound | (weights == 0), weights, nan)
        slots = ops.where(sound, slots, 2 * self._span)
        if weights.shape != slots.shape or None in tuple(slots.shape):
            weights = ops.broadcast_to(weights, ops.shape(slots))
        self._sums.add(_reshaped(slots, (-1,)), _reshaped(weights, (-1,)))

    def read(self, dtype: str) -> tuple[Tensor, Tensor, Tensor]:
        """The positives and the negatives, each (columns, bins); then NaN after a fault, or 0."""
        sums = self._sums.read(dtype)
        by_truth = _reshaped(sums[:-1], (2, self.columns, self.bins))
        return by_truth[1], by_truth[0], sums[-1]


def _reshaped(values: Tensor, shape: tuple[int, ...]) -> Tensor:
    # On torch, `keras.ops` would narrow float64. TensorFlow's tensors have no such method.
    return values.reshape(shape) if hasattr(values, "reshape") else ops.reshape(values, shape)


def cells_of_predictions(positives: Tensor, negatives: Tensor) -> Cells:
    """Each column's 2x2 table, from bins that say whether an entry was flagged."""
    return Cells(positives[:, 1], negatives[:, 1], positives[:, 0], negatives[:, 0])


def cells_at_cuts(positives: Tensor, negatives: Tensor) -> Cells:
    """The 2x2 table of flagging each bin and those before it, which hold the higher scores."""
    tp, fp = ops.cumsum(positives, 1), ops.cumsum(negatives, 1)
    return Cells(tp, fp, tp[:, -1:] - tp, fp[:, -1:] - fp)
