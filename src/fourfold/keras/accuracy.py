"""The share of right answers."""

from typing import Any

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
    Given,
    Rows,
    as_floats,
    is_number,
    lined_up,
    one_for_each_row,
    read_entries,
    read_weights,
    shape_of,
)
from fourfold.keras.table import Table, cells_of_predictions
from fourfold.keras.tensors import Tensor, library_of, on_host


class _Accuracy(CountingMetric):
    _table: Table

    def __init__(self, name: str | None, dtype: Any, **arguments: Any) -> None:
        super().__init__(name, dtype, **arguments)
        self._table = Table(self)

    @property
    def total(self) -> Tensor:
        """The weight of the right answers."""
        cells = self._cells()
        return self._exposed((cells.tp + cells.tn)[0])

    @property
    def count(self) -> Tensor:
        """The weight of all answers."""
        return self._exposed(self._cells().total[0])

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

    def _rows(self, given: Given) -> Rows:
        return read_entries(given)

    def _binned(self, rows: Rows) -> tuple[Batch, Tensor]:
        batch = rows.entries()
        return batch, batch.scores > self.threshold


class _ClassAccuracy(_Accuracy):
    """Each row counts as flagged: a true positive if the answer is right, or else a false one."""

    _sparse = False

    def _rows(self, given: Given) -> Rows:
        truth, scores = given.truth, given.scores
        if shape_of(scores)[-1:] in ((), (1,), (None,)):
            raise InputError(
                f"{self.name} needs a score for each class, but y_pred has shape "
                f"{shape_of(scores)}. For one sigmoid output, use BinaryAccuracy."
            )
        if self._sparse:
            truth = one_for_each_row(truth, scores)
        else:
            truth = lined_up(truth, scores, scores, "For class numbers, use the Sparse metric.")
        return _weighted_by_row(truth, scores, given)

    def _binned(self, rows: Rows) -> tuple[Batch, Tensor]:
        xp = library_of(rows.scores)
        truth, scores = map(as_floats, rows.for_row_work()[:2])
        if self._sparse:
            truth = truth[..., 0]
            classes = xp.cast(truth, "int32")
            known = (truth >= 0) & (truth < scores.shape[-1]) & (as_floats(classes) == truth)
        else:
            classes, known = xp.argmax(truth, -1), xp.sum(truth, -1) > 0
        sound = known & xp.all(is_number(scores), -1)
        return self._judged(classes, scores, sound, rows.weights), 1

    def _judged(self, classes: Tensor, scores: Tensor, sound: Tensor, weights: Tensor) -> Batch:
        return Batch(library_of(scores).argmax(scores, -1) == classes, None, sound, weights)


def _weighted_by_row(truth: Tensor, scores: Tensor, given: Given) -> Rows:
    """Unlike the truth and the scores, the weights have no axis of classes."""
    return Rows(truth, scores, read_weights(given, scores[..., 0])).as_matrix()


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

    def _judged(self, classes: Tensor, scores: Tensor, sound: Tensor, weights: Tensor) -> Batch:
        xp = library_of(scores)
        own = xp.take_along_axis(scores, xp.where(sound, classes, 0)[..., None], -1)
        above, tied = xp.sum(scores > own, -1), xp.sum(scores == own, -1)
        if on_host(tied) and not (tied > 1).any():
            return Batch(above < self.k, None, sound, weights)
        # Classes that tie for the last places share them, so a row is part right and part wrong.
        share = xp.clip((self.k - as_floats(above)) / as_floats(tied), 0.0, 1.0)
        right = (xp.arange(2, dtype="int32") == 1)[(..., *[None] * len(share.shape))]
        parts = xp.stack([1 - share, share])
        if weights is not None:
            # A NaN score leaves no share, which must not matter in a row of weight 0.
            parts = xp.where(weights == 0, 0.0, parts * weights)
        return Batch(right, None, sound, parts)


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

    def _rows(self, given: Given) -> Rows:
        if not self.from_sorted_ids:
            return super()._rows(given)
        ids = given.scores[..., : self.k]
        return _weighted_by_row(one_for_each_row(given.truth, ids), ids, given)

    def _binned(self, rows: Rows) -> tuple[Batch, Tensor]:
        if not self.from_sorted_ids:
            return super()._binned(rows)
        xp, ids = library_of(rows.scores), rows.scores
        truth = xp.cast(rows.truth, ids.dtype)
        sound = xp.all(is_number(ids) & is_number(truth), -1)
        return Batch(xp.any(ids == truth, -1), None, sound, rows.weights), 1
