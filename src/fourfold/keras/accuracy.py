"""The share of right answers."""

from typing import Any

from keras import ops

from fourfold.base.errors import InputError
from fourfold.formulas.counts import accuracy
from fourfold.keras.base import (
    CountingMetric,
    read_count,
    read_number,
    serializable,
    zero_if_undefined,
)
from fourfold.keras.batch import (
    Batch,
    as_floats,
    is_number,
    lined_up,
    one_for_each_row,
    read_entries,
    read_weights,
    shape_of,
)
from fourfold.keras.sums import Tensor
from fourfold.keras.table import Table, cells_of_predictions


class _Accuracy(CountingMetric):
    _table: Table

    def __init__(self, name: str | None, dtype: Any, **arguments: Any) -> None:
        super().__init__(name, dtype, **arguments)
        self._table = Table(self)

    @property
    def total(self) -> Tensor:
        """The weight of the right answers."""
        cells = self._cells()
        return (cells.tp + cells.tn)[0]

    @property
    def count(self) -> Tensor:
        """The weight of all answers."""
        return self._cells().total[0]

    def _value(self, positives: Tensor, negatives: Tensor) -> Tensor:
        return zero_if_undefined(accuracy(cells_of_predictions(positives, negatives))[0])


@serializable
class BinaryAccuracy(_Accuracy):
    """How often `y_pred > threshold` matches the truth."""

    def __init__(
        self, name: str = "binary_accuracy", dtype: Any = None, threshold: float = 0.5
    ) -> None:
        super().__init__(name, dtype, threshold=threshold)
        self.threshold = read_number("threshold", threshold)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        batch = read_entries(y_true, y_pred, sample_weight)
        self._table.add(batch, batch.scores > self.threshold)


class _ClassAccuracy(_Accuracy):
    """Each row counts as flagged: a true positive if the answer is right, or else a false one."""

    _sparse = False

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        truth, scores = as_floats(y_true), as_floats(y_pred)
        if shape_of(scores)[-1:] in ((), (1,), (None,)):
            raise InputError(
                f"{self.name} needs a score for each class, but y_pred has shape "
                f"{shape_of(scores)}. For one sigmoid output, use BinaryAccuracy."
            )
        if self._sparse:
            given = one_for_each_row(truth, scores)
            classes = ops.cast(given, "int32")
            known = (given >= 0) & (given < scores.shape[-1])
            known = known & (ops.cast(classes, "float32") == given)
        else:
            truth = lined_up(truth, scores, scores, "For class numbers, use the Sparse metric.")
            classes, known = ops.argmax(truth, -1), ops.sum(truth, -1) > 0
        sound = known & ops.all(is_number(scores), -1)
        self._judge(classes, scores, sound, read_weights(sample_weight, y_pred, classes))

    def _judge(self, classes: Tensor, scores: Tensor, sound: Tensor, weights: Tensor) -> None:
        self._add(ops.argmax(scores, -1) == classes, sound, weights)

    def _add(self, right: Tensor, sound: Tensor, weights: Tensor) -> None:
        self._table.add(Batch(right, None, sound, weights), 1)


@serializable
class CategoricalAccuracy(_ClassAccuracy):
    """How often the largest score is that of the true class, given one-hot."""

    def __init__(self, name: str = "categorical_accuracy", dtype: Any = None) -> None:
        super().__init__(name, dtype)


@serializable
class SparseCategoricalAccuracy(_ClassAccuracy):
    """How often the largest score is that of the true class, given by number."""

    _sparse = True

    def __init__(self, name: str = "sparse_categorical_accuracy", dtype: Any = None) -> None:
        super().__init__(name, dtype)


class _TopKAccuracy(_ClassAccuracy):
    def __init__(self, k: int, name: str, dtype: Any, **arguments: Any) -> None:
        super().__init__(name, dtype, k=k, **arguments)
        self.k = read_count("k", k)

    def _judge(self, classes: Tensor, scores: Tensor, sound: Tensor, weights: Tensor) -> None:
        own = ops.take_along_axis(scores, ops.where(sound, classes, 0)[..., None], -1)
        above, tied = (
            ops.sum(ops.cast(found, "float32"), -1, keepdims=True)
            for found in (scores > own, scores == own)
        )
        # Classes that tie for the last places share them, so a row is part right and part wrong.
        share = ops.clip((self.k - above) / tied, 0.0, 1.0)
        right = ops.arange(2, dtype="int32") == 1
        parts = ops.where(right, share, 1 - share)
        if weights is not None:
            # A NaN score leaves no share, which must not matter in a row of weight 0.
            parts = ops.where(weights[..., None] == 0, 0.0, parts * weights[..., None])
        self._add(right, sound[..., None], parts)


@serializable
class TopKCategoricalAccuracy(_TopKAccuracy):
    """How often the true class, given one-hot, has one of the `k` largest scores."""

    def __init__(
        self, k: int = 5, name: str = "top_k_categorical_accuracy", dtype: Any = None
    ) -> None:
        super().__init__(k, name, dtype)


@serializable
class SparseTopKCategoricalAccuracy(_TopKAccuracy):
    """How often the true class, given by number, has one of the `k` largest scores.

    With `from_sorted_ids`, `y_pred` lists classes from the likeliest down, in place of scores.
    """

    _sparse = True

    def __init__(
        self,
        k: int = 5,
        name: str = "sparse_top_k_categorical_accuracy",
        dtype: Any = None,
        from_sorted_ids: bool = False,
    ) -> None:
        super().__init__(k, name, dtype, from_sorted_ids=from_sorted_ids)
        self.from_sorted_ids = from_sorted_ids

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        if not self.from_sorted_ids:
            super().update_state(y_true, y_pred, sample_weight)
            return
        ids = ops.convert_to_tensor(y_pred)[..., : self.k]
        truth = one_for_each_row(ops.convert_to_tensor(y_true, ids.dtype), ids)
        right = ops.any(ids == truth[..., None], -1)
        sound = ops.all(is_number(ids), -1) & is_number(truth)
        self._add(right, sound, read_weights(sample_weight, y_pred, right))
