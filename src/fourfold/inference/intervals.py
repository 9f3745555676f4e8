"""Chooses and applies the interval for any measure. docs/methods.md describes each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure, Metric, lookup
from fourfold.formulas.plan import resolved
from fourfold.formulas.scorecard import Scorecard, quietly
from fourfold.inference.bounds import INDEPENDENT, Bounds, Design, summed_reach, z_for
from fourfold.inference.cells import Table, one_class_moved
from fourfold.inference.clusters import Backing
from fourfold.inference.designs import class_designs, design_of
from fourfold.inference.influence import Influences, shares_in
from fourfold.inference.limits import limits_of
from fourfold.inference.means import sum_bounds
from fourfold.inference.outcomes import Confusion
from fourfold.inference.ranks import Spread, ranking_bounds, spread_of
from fourfold.inference.sample import Sample

CONSERVATIVE = "-conservative"


class Intervals:
    """Each method first supposes that its parts are independent; a `Design` then corrects that."""

    def __init__(self, card: Scorecard, confidence: float, sample: Sample | None = None) -> None:
        self.card, self.confidence, self.sample = card, confidence, sample
        self.z = z_for(confidence)
        self.influences = Influences(card, sample) if sample else None
        self._per_class: dict[Metric, Bounds] = {}
        self._spreads: dict[tuple[Metric, int | None], Spread] = {}

    def at(self, confidence: float) -> "Intervals":
        """The same intervals at another level; the passes over the rankings are shared."""
        if confidence == self.confidence:
            return self
        other = Intervals(self.card, confidence, self.sample)
        other.influences, other._spreads = self.influences, self._spreads
        return other

    @quietly
    def of(self, measure: Measure) -> Bounds:
        card = self.card
        metric, average = measure = resolved(measure, card.task)
        if metric.summary == "counts":
            if not (average or card.is_joint(metric)):
                return self.per_class(metric).at(card.positive_position)
            bounds = self._of_all_cells(measure)
        elif average:
            bounds = self._of_average(measure)
        elif card.is_joint(metric):
            return self._balanced.of(lookup("roc_auc_macro"))
        else:
            bounds = self._of_rows(metric, card.positive_position if metric.influence else 0)
        return bounds.within(*limits_of(measure, card))

    def per_class(self, metric: Metric) -> Bounds:
        if metric not in self._per_class:
            self._per_class[metric] = self._of_each_class(metric)
        return self._per_class[metric]

    @quietly
    def influence(self, measure: Measure) -> Array:
        """How the measure changes with each row's weight."""
        card, sample, influences = self.card, self.sample, self.influences
        assert sample is not None
        assert influences is not None
        metric, average = measure = resolved(measure, card.task)
        if metric.summary != "counts":
            return influences.of(measure)
        gradient = self._table.gradient(self._pooling(measure))
        if not (average or card.is_joint(metric)):
            gradient[..., np.arange(sample.size) != card.positive_position] = 0
        return sample.through_cells(gradient)

    @quietly
    def contributions(self, measure: Measure) -> Array:
        """Each row's weighted influence, centred. Their spread is the measure's."""
        assert self.sample is not None
        metric = resolved(measure, self.card.task).metric
        if metric.summary == "ranking" and self.card.is_joint(metric):
            return self._balanced.contributions(lookup("roc_auc_macro"))
        weighted = self.sample.weighted(self.influence(measure))
        return weighted - weighted.mean() if metric.is_count else weighted

    @quietly
    def _of_each_class(self, metric: Metric) -> Bounds:
        if metric.summary != "counts":
            return self._of_rows(metric, None).within(*limits_of(Measure(metric), self.card))
        design = INDEPENDENT
        if self.sample and self.sample.rows_depend:
            design = class_designs(metric, self._table, self.sample, self.confidence)
        return self._table.bounds(metric, design)

    def _of_all_cells(self, measure: Measure) -> Bounds:
        card, sample, table = self.card, self.sample, self._table
        metric, function = measure.metric, self._pooling(measure)
        gradient = table.gradient(function)
        parts = table.variance(gradient)
        if sample and (sample.rows_depend or card.task == "multilabel"):
            variance = sample.variance(sample.through_cells(gradient))
            clustering = sample.backing(), self.confidence, sample.erring
            design = design_of(parts.sum(axis=-1), variance, *clustering)
        elif card.task == "multilabel":
            design = design_of(parts.sum(axis=-1), np.sqrt(parts).sum(axis=-1) ** 2)
            design = design._replace(suffix=CONSERVATIVE)
        else:
            design = design_of(parts.sum(axis=-1), self._confusion.variance(gradient))
        if measure.average == "micro" and not metric.is_count:
            return table.pooled.bounds(metric, design)
        bounds = table.pooled_bounds(function, parts, design)
        if not measure.average or card.task == "binary":
            return bounds
        # Averaging many classes shrinks their noise, but not the bias that they share.
        bounds, bias = bounds.within(*metric.bounds), table.bias(function)
        return bounds._replace(
            low=bounds.low - np.maximum(bias, 0), high=bounds.high - np.minimum(bias, 0)
        )

    def _of_rows(self, metric: Metric, position: int | None) -> Bounds:
        """A ranking metric or a sum: of one class, or with None of each. Whole rows are class 0."""
        card, sample, influences = self.card, self.sample, self.influences

        def bounds(design: Design) -> Bounds:
            if metric.summary == "sums":
                return sum_bounds(metric, card.summary.sums[metric.name], self.z, design)
            value = card.per_class(metric) if position is None else card.of_class(metric, position)
            return ranking_bounds(metric, value, self._spread(metric, position), self.z, design)

        if not (sample and influences and sample.rows_depend):
            return bounds(INDEPENDENT)

        def each(work: Callable[[int], Any]) -> Any:
            return self._for_classes(metric, position, work, influences)

        of_class, is_ranking = partial(influences.of_class, metric), metric.summary == "ranking"
        if metric.is_binned:
            independent = each(lambda at: sample.squared_sum(sample.weighed(of_class(at))))
        else:
            independent = bounds(INDEPENDENT).se ** 2
        variance, backing = each(lambda at: sample.variance(of_class(at))), None
        if sample.clusters:
            backing = Backing(*each(lambda at: sample.backing(at if is_ranking else None)))
        return bounds(design_of(independent, variance, backing, self.confidence))

    def _spread(self, metric: Metric, position: int | None) -> Spread:
        card, sample = self.card, self.sample
        # Where the rows must be ranked anyway, their slopes serve this too.
        is_traced = sample and (sample.rows_depend or card.task != "binary")
        influences = self.influences if is_traced and not card.summary.grid else None

        def of_class(at: int) -> Spread:
            if influences:
                return influences.spread(metric, at)
            return spread_of(metric, card.ranking_of(at), card.of_class(metric, at))

        if (metric, position) not in self._spreads:
            found = self._for_classes(metric, position, of_class, influences)
            self._spreads[metric, position] = Spread(*found)
        return self._spreads[metric, position]

    def _for_classes(
        self,
        metric: Metric,
        position: int | None,
        work: Callable[[int], Any],
        influences: Influences | None,
    ) -> Any:
        """`work` on one class, or with None on each, along a last axis."""
        summary = self.card.summary
        positions = range(len(summary.classes.labels)) if position is None else [position]
        if influences:
            influences.prepare(metric, positions)
        if position is not None:
            return work(position)
        self.card.per_class(metric)  # once, and not by each thread
        return np.stack(map_tasks(work, positions, summary.rows * len(positions)), -1)

    def _of_average(self, measure: Measure) -> Bounds:
        card, metric = self.card, measure.metric
        value = card.values(measure)
        if measure.average == "micro" and metric.per_row is None:
            classes = len(card.summary.classes.labels)
            design = Design(classes, classes, CONSERVATIVE)  # each row is there once a class
            pooled = card.pooled(metric)
            if metric.summary == "sums":
                return sum_bounds(metric, pooled, self.z, design)
            return ranking_bounds(metric, value, spread_of(metric, pooled, value), self.z, design)
        each, values, shares = (
            self.per_class(metric),
            card.per_class(metric),
            shares_in(card, measure),
        )
        down, up, se = (
            np.where(shares > 0, shares * own, 0)
            for own in (values - each.low, each.high - values, each.se)
        )
        if self.sample is None or metric.is_binned:
            low, high = value - down.sum(-1), value + up.sum(-1)
            return Bounds(low, high, se.sum(-1), each.method + CONSERVATIVE)
        variance = self.sample.variance(self.influence(measure))
        stretch = np.sqrt(design_of((se**2).sum(-1), variance).stretch)
        down, up = (own * stretch for own in summed_reach(down**2, up**2, (self.z * se) ** 2))
        if metric.optimism:  # unlike noise, a bias does not average out over classes
            biases = card.for_each_ranking(metric.optimism) / self._spread(metric, None).rows[0]
            down = down + np.where(shares > 0, shares * biases, 0).sum(axis=-1)
        return Bounds(value - down, value + up, np.sqrt(variance), each.method)

    def _pooling(self, measure: Measure) -> Callable[[Any], Array]:
        return lambda cells: self.card.of_cells(measure, cells, one_class_moved)

    @lazy
    def _table(self) -> Table:
        return Table(self.card.cells, self.card.squared_cells, self.z)

    @lazy
    def _confusion(self) -> Confusion:
        return Confusion(self.card.counts)

    @lazy
    def _balanced(self) -> "Intervals":
        """With every class given the same weight, the one-vs-one AUC is the macro AUC."""
        card = self.card
        rankings = tuple(ranking.balanced(card.support) for ranking in card.rankings)
        balanced = Scorecard(card.summary._replace(counts=None, rankings=rankings))
        return Intervals(
            balanced, self.confidence, self.sample and self.sample.balanced(card.support)
        )
