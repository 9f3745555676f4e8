"""The best that one rate can be, over all thresholds at which another reaches a target."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from fourfold.formulas import counts
from fourfold.inputs.thresholds import DEFAULT_THRESHOLD
from fourfold.keras.base import (
    CountingMetric,
    read_count,
    read_number,
    serializable,
)
from fourfold.keras.batch import Batch, Given, Rows, read_entries_for
from fourfold.keras.grid import FineGrid, ListedGrid
from fourfold.keras.table import Table, cells_at_cuts
from fourfold.keras.tensors import Tensor, library_of
from fourfold.summaries.counts import Cells

_BINS = 4096


class _Constrained(CountingMetric):
    _maximized: ClassVar[Callable[[Cells], Tensor]]
    _required: ClassVar[Callable[[Cells], Tensor]]
    _table: Table

    def __init__(
        self,
        num_thresholds: int | None,
        class_id: int | None,
        name: str | None,
        dtype: Any,
        **target: float,
    ) -> None:
        super().__init__(name, dtype, num_thresholds=num_thresholds, class_id=class_id, **target)
        ((role, value),) = target.items()
        self.value, self.class_id = read_number(role, value, 0, 1), class_id
        self._grid: FineGrid | ListedGrid
        if num_thresholds is None:
            self._grid = FineGrid(_BINS)
        elif read_count("num_thresholds", num_thresholds) == 1:
            self._grid = ListedGrid([DEFAULT_THRESHOLD])
        else:
            self._grid = ListedGrid(np.linspace(0, 1, num_thresholds).tolist())
        self._table = Table(self, bins=self._grid.bins)

    @property
    def thresholds(self) -> list[float]:
        return self._grid.thresholds().tolist()

    def _rows(self, given: Given) -> Rows:
        return read_entries_for(given, self.class_id)

    def _binned(self, rows: Rows) -> tuple[Batch, Tensor]:
        batch = rows.entries().of_class(self.class_id)
        return batch, self._grid.bins_of(batch.scores)

    def _cells(self) -> Cells:
        cells = cells_at_cuts(*self._read()[:2])
        return cells.mapped(lambda cell: library_of(cell).flip(cell[0, :-1], 0))

    def _value(self, positives: Tensor, negatives: Tensor) -> Tensor:
        xp = library_of(positives)
        cells = cells_at_cuts(positives, negatives)
        required, values = type(self)._required(cells), type(self)._maximized(cells)
        allowed = (required >= self.value) & (values > 0)  # an undefined rate is neither
        return xp.max(xp.where(allowed, values, 0.0)[:, :-1])  # the last cut is at no threshold


@serializable
class SensitivityAtSpecificity(_Constrained):
    """The highest recall at which specificity is at least `specificity`."""

    _maximized, _required = counts.recall, counts.specificity

    def __init__(
        self,
        specificity: float,
        num_thresholds: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_thresholds, class_id, name, dtype, specificity=specificity)


@serializable
class SpecificityAtSensitivity(_Constrained):
    """The highest specificity at which recall is at least `sensitivity`."""

    _maximized, _required = counts.specificity, counts.recall

    def __init__(
        self,
        sensitivity: float,
        num_thresholds: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_thresholds, class_id, name, dtype, sensitivity=sensitivity)


@serializable
class PrecisionAtRecall(_Constrained):
    """The highest precision at which recall is at least `recall`."""

    _maximized, _required = counts.precision, counts.recall

    def __init__(
        self,
        recall: float,
        num_thresholds: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_thresholds, class_id, name, dtype, recall=recall)


@serializable
class RecallAtPrecision(_Constrained):
    """The highest recall at which precision is at least `precision`."""

    _maximized, _required = counts.recall, counts.precision

    def __init__(
        self,
        precision: float,
        num_thresholds: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(num_thresholds, class_id, name, dtype, precision=precision)
