"""Applies the formulas to one summary: overall, for each class, and averaged."""

from collections.abc import Callable, Sequence
from math import isfinite, nan
from typing import Any

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Average, Measure, Metric
from fourfold.formulas.plan import resolved
from fourfold.summaries.counts import Cells, Counts
from fourfold.summaries.ranking import Ranking
from fourfold.summaries.summary import Summary

quietly = np.errstate(divide="ignore", invalid="ignore", over="ignore")


class Scorecard:
    """The summary must hold what a metric needs: ask `holds` first."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.task = summary.classes.task
        self._per_class: dict[str, Array] = {}

    def holds(self, metric: Metric) -> bool:
        if metric.summary == "sums":
            return metric.name in self.summary.sums
        return (
            self.summary.counts if metric.summary == "counts" else self.summary.rankings
        ) is not None

    @quietly
    def value(self, measure: Measure) -> float:
        """NaN where the metric is undefined."""
        metric, average = resolved(measure, self.task)
        if average == "micro":
            value = metric.formula(self._pooled(metric))
        elif average:
            value = self._averaged(metric, self.per_class(metric), average)
        elif self.task == "binary":
            value = metric.formula(self._of_positive_class(metric))
        elif metric.summary == "sums":
            value = metric.formula(self.summary.sums[metric.name])
        elif self.task in metric.overall:
            joint = self.cells._replace(joint=True) if metric.summary == "counts" else self.rankings
            value = metric.formula(joint)
        else:
            value = self.per_class(metric)[self._positive_position]
        return float(value) if isfinite(value) else nan

    @quietly
    def per_class(self, metric: Metric) -> Array:
        if metric.name not in self._per_class:
            if metric.summary == "ranking":
                values = self._for_each_ranking(metric.formula)
            else:
                sums = self.summary.sums
                values = metric.formula(
                    self.cells if metric.summary == "counts" else sums[metric.name]
                )
            self._per_class[metric.name] = np.where(np.isfinite(values), values, nan)
        return self._per_class[metric.name]

    @quietly
    def chance(self, measure: Measure) -> float:
        """What a model that knows only the classes' shares would score; NaN if that is unknown."""
        metric, average = measure
        if metric.chance and not average and self.task != "multilabel":
            own_class = (
                self.task == "multiclass"
                and metric.summary != "sums"
                and self.task not in metric.overall
            )
            shares = self._own_shares[self._positive_position] if own_class else self._shares
            return float(metric.chance(shares))
        metric, average = resolved(measure, self.task)
        if metric.chance and average:
            shares = self._own_shares
            if average == "micro" and metric.summary == "ranking":
                return float(metric.chance(shares.mean(axis=0)))
            values = np.broadcast_to(metric.chance(shares), len(shares))
            return float(
                values.mean() if average == "micro" else self._averaged(metric, values, average)
            )
        return self._shuffled.value(measure) if metric.summary == "counts" else nan

    @lazy
    def counts(self) -> Counts:
        assert self.summary.counts is not None
        return self.summary.counts

    @lazy
    def rankings(self) -> Sequence[Ranking]:
        assert self.summary.rankings is not None
        return self.summary.rankings

    @lazy
    def cells(self) -> Cells:
        """Each class against the rest."""
        return (
            self.counts.positive_cells() if self.task == "multilabel" else self.counts.class_cells()
        )

    @lazy
    def support(self) -> Array:
        support = self.summary.support()
        return support[:, 1] if self.task == "multilabel" else support

    def ranking_of(self, position: int) -> Ranking:
        """One class against the rest."""
        if self.task == "binary":
            return self.rankings[0] if position else self.rankings[0].flipped()
        ranking = self.rankings[position]
        return ranking if self.task == "multilabel" else ranking.against_rest(position)

    @property
    def _positive_position(self) -> int:
        return self.summary.classes.labels.index(self.summary.classes.positive)

    def _of_positive_class(self, metric: Metric) -> Any:
        if metric.summary == "counts":
            return self.counts.positive_cells()
        return self.rankings[0] if metric.summary == "ranking" else self.summary.sums[metric.name]

    def _pooled(self, metric: Metric) -> Any:
        if metric.summary == "counts":
            return self.cells.summed()
        if metric.summary == "ranking":
            return Ranking.merged([self.ranking_of(own) for own in range(len(self.support))])
        return self.summary.sums[metric.name].sum(axis=1)

    def _for_each_ranking(self, formula: Callable[[Ranking], Any]) -> list[Any]:
        size = len(self.summary.classes.labels)
        cells = size * len(self.rankings[0].scores)
        return map_tasks(lambda own: formula(self.ranking_of(own)), range(size), cells)

    def _averaged(self, metric: Metric, values: Array, average: Average) -> Any:
        """Over the classes that have true rows."""
        if metric.if_never_predicted is not None:
            values = np.where(self.cells.flagged > 0, values, metric.if_never_predicted)
        present = self.support > 0
        weights = self.support[present] if average == "weighted" else present[present]
        return (values[present] * weights).sum() / weights.sum()

    @lazy
    def _shares(self) -> Array:
        support = self.summary.support()
        return support / support.sum(axis=-1, keepdims=True)

    @lazy
    def _own_shares(self) -> Array:
        """For each class, the shares of the rest and of itself."""
        if self.task == "multilabel":
            return self._shares
        return np.stack([1 - self._shares, self._shares], axis=-1)

    @lazy
    def _shuffled(self) -> "Scorecard":
        """The same predictions, dealt to the rows at random."""
        return _Shuffled(self)


class _Shuffled(Scorecard):
    def __init__(self, real: Scorecard) -> None:
        super().__init__(real.summary)
        c = real.cells
        flagged, cleared = c.flagged / c.total, c.cleared / c.total
        self.__dict__["cells"] = Cells(
            c.positives * flagged,
            c.negatives * flagged,
            c.positives * cleared,
            c.negatives * cleared,
        )

    def _of_positive_class(self, metric: Metric) -> Any:
        return Cells(*(cell[1] for cell in self.cells[:4]))
