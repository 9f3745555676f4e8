"""Metrics that keep a 2x2 table for each class or label."""

from typing import Any

from fourfold.base.errors import InputError, listing
from fourfold.formulas.catalogue import AVERAGES
from fourfold.formulas.counts import balanced_accuracy, fbeta, mcc, recall
from fourfold.inputs.thresholds import DEFAULT_THRESHOLD
from fourfold.keras.base import (
    CountingMetric,
    read_number,
    serializable,
    weighted_mean,
    zero_if_undefined,
)
from fourfold.keras.batch import Batch, Given, Rows, read_entries
from fourfold.keras.table import cells_of_predictions
from fourfold.keras.tensors import Tensor, library_of
from fourfold.summaries.counts import Cells


class _ByClass(CountingMetric):
    """One column is cut at 0.5, and of several the largest wins, unless there is a threshold."""

    def __init__(self, threshold: float | None, name: str | None, dtype: Any, **rest: Any) -> None:
        super().__init__(name, dtype, threshold=threshold, **rest)
        self.threshold = None if threshold is None else read_number("threshold", threshold)

    def _rows(self, given: Given) -> Rows:
        rows = read_entries(given, sparse=True)
        if len(rows.scores.shape) < 2:
            rows = rows.indexed((..., None))
        self._fit_table_to(rows)
        return rows

    def _binned(self, rows: Rows) -> tuple[Batch, Tensor]:
        xp, columns = library_of(rows.scores), rows.scores.shape[-1]
        batch = rows.for_row_work().entries()
        if self._is_multiclass(columns):
            winners = xp.argmax(batch.scores, -1)[..., None]
            return self._checked(batch), xp.equal(winners, xp.arange(columns, dtype=winners.dtype))
        threshold = DEFAULT_THRESHOLD if self.threshold is None else self.threshold
        return batch, batch.scores > threshold

    def _is_multiclass(self, columns: int) -> bool:
        return self.threshold is None and columns > 1

    def _checked(self, batch: Batch) -> Batch:
        return batch


@serializable
class FBetaScore(_ByClass):
    """The harmonic mean of precision and recall, in which recall counts `beta` times as much.

    `average` is None for each class's own score, or "micro", "macro" or "weighted".
    """

    def __init__(
        self,
        average: str | None = None,
        beta: float = 1.0,
        threshold: float | None = None,
        name: str = "fbeta_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(threshold, name, dtype, average=average, beta=beta)
        if average not in (None, *AVERAGES):
            raise InputError(f"average must be None or one of {listing(AVERAGES)}: {average!r}.")
        self.average, self.beta = average, read_number("beta", beta)
        if self.beta <= 0:
            raise InputError(f"beta must be above 0, not {beta!r}.")

    def _value(self, positives: Tensor, negatives: Tensor) -> Tensor:
        xp = library_of(positives)
        if self.average == "micro":
            positives, negatives = (xp.sum(c, 0, keepdims=True) for c in (positives, negatives))
        cells = cells_of_predictions(positives, negatives)
        scores = zero_if_undefined(fbeta(cells, self.beta))
        if self.average == "weighted":
            return weighted_mean(scores, cells.positives)
        return scores if self.average is None else xp.mean(scores)


@serializable
class F1Score(FBetaScore):
    """The harmonic mean of precision and recall."""

    def __init__(
        self,
        average: str | None = None,
        threshold: float | None = None,
        name: str = "f1_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(average, 1.0, threshold, name, dtype)

    def get_config(self) -> dict[str, Any]:
        return {key: value for key, value in super().get_config().items() if key != "beta"}


class _OfWholeTask(_ByClass):
    def __init__(
        self, threshold: float | None = None, name: str | None = None, dtype: Any = None
    ) -> None:
        super().__init__(threshold, name, dtype)

    def _checked(self, batch: Batch) -> Batch:
        xp = library_of(batch.scores)
        one_class = xp.sum(xp.cast(batch.positive, "int32"), -1, keepdims=True) == 1
        return batch._replace(sound=batch.sound & one_class)


class _JointCells(Cells):
    """TensorFlow's tensors have no `sum` method."""

    __slots__ = ()

    def pool(self, values: Tensor) -> Tensor:
        return library_of(values).sum(values)


@serializable
class MCC(_OfWholeTask):
    """Matthews' correlation of truth and prediction; over several labels, its mean."""

    def _value(self, positives: Tensor, negatives: Tensor) -> Tensor:
        cells = cells_of_predictions(positives, negatives)
        # As shares, because products of large counts overflow float32.
        total = cells.total
        shares = [cell / total for cell in cells[:4]]
        kind = _JointCells if self._is_multiclass(total.shape[0]) else Cells
        xp = library_of(positives)
        return xp.mean(xp.clip(zero_if_undefined(mcc(kind(*shares))), -1, 1))  # against rounding


@serializable
class BalancedAccuracy(_OfWholeTask):
    """The mean recall of the classes; over several labels, the mean of that."""

    def _value(self, positives: Tensor, negatives: Tensor) -> Tensor:
        xp = library_of(positives)
        cells = cells_of_predictions(positives, negatives)
        if self._is_multiclass(positives.shape[0]):
            return weighted_mean(zero_if_undefined(recall(cells)), xp.sign(cells.positives))
        return xp.mean(zero_if_undefined(balanced_accuracy(cells)))
