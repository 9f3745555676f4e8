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
from fourfold.inference.cells import Table, one_class_moved, share_parts
from fourfold.inference.influence import Sample, pair_variance, unbiasing
from fourfold.inference.means import calibration_bounds, mean_bounds
from fourfold.inference.ranks import Spread, ranking_bounds, spread_of

CONSERVATIVE = "-conservative"

_NO_VARIANCE = 1e-24
_TRUE_ROWS = [0, 2]  # tp and fn


class Intervals:
    """Each method first supposes that its parts are independent; `_design` then corrects that."""

    def __init__(self, card: Scorecard, confidence: float, sample: Sample | None = None) -> None:
        self.card, self.confidence, self.sample = card, confidence, sample
        self.z = z_for(confidence)
        self._rows_depend = bool(sample and (sample.batch.cluster or sample.stratified))
        self._per_class: dict[str, Bounds] = {}
        self._spreads: dict[tuple[Metric, int], Spread] = {}

    def at(self, confidence: float) -> "Intervals":
        """The same intervals at another level; the passes over the rankings are shared."""
        other = Intervals(self.card, confidence, self.sample)
        other._spreads = self._spreads
        return other

    @quietly
    def of(self, measure: Measure) -> Bounds:
        card = self.card
        metric, average = measure = resolved(measure, card.task)
        if metric.summary == "counts" and (average or card.is_joint(metric)):
            return self._of_all_cells(measure)
        if average:
            return self._of_average(measure)
        if card.is_joint(metric):
            return self._balanced.of(lookup("roc_auc_macro"))
        if metric.summary == "counts":
            return self.per_class(metric).at(card.positive_position)
        position = card.positive_position if metric.summary == "ranking" else None
        return self._of_class(metric, position)

    @quietly
    def per_class(self, metric: Metric) -> Bounds:
        if metric.name not in self._per_class:
            if metric.summary == "counts":
                bounds = self._table.bounds(metric)
                if self._rows_depend:
                    bounds = self._table.bounds(metric, self._class_designs(metric, bounds))
            else:
                summary = self.card.summary
                classes = range(len(summary.classes.labels))
                each = map_tasks(lambda at: self._of_class(metric, at), classes, summary.entries())
                low, high, se, methods = zip(*each, strict=True)
                bounds = Bounds(np.stack(low, -1), np.stack(high, -1), np.stack(se, -1), methods[0])
            self._per_class[metric.name] = bounds
        return self._per_class[metric.name]

    @quietly
    def contributions(self, measure: Measure) -> Array:
        """Each row's weighted influence, centred. Their spread is the measure's."""
        assert self.sample is not None
        metric = resolved(measure, self.card.task).metric
        if metric.summary == "ranking" and self.card.is_joint(metric):
            return self._balanced.contributions(lookup("roc_auc_macro"))
        weighted = self.sample.weighted(self._influence(measure))
        return weighted - weighted.mean() if metric.is_count else weighted

    def scale(self, metric: Metric) -> float:
        """What its rounding is relative to: a count is in the weights' unit."""
        return float(self.card.cells.total.max()) if metric.is_count else 1

    def _influence(self, measure: Measure) -> Array:
        """How the measure changes with each row's weight."""
        card, sample = self.card, self.sample
        assert sample is not None
        metric, average = measure = resolved(measure, card.task)
        if metric.summary == "counts" and (average or card.is_joint(metric)):
            return sample.of_all_cells(self._table.gradient(self._pooling(measure)))
        if metric.summary == "counts":
            at = card.positive_position
            return sample.of_cells(self._table.gradient(metric.formula)[..., at], at)
        if not average:
            at = card.positive_position if metric.summary == "ranking" else 0
            return sample.of_class(metric, at, card.values(measure))
        values, shares = card.per_class(metric), self._shares(measure)
        gaps = (values - card.values(measure)[..., None]) / card.support.sum(axis=-1, keepdims=True)

        def of_class(at: int) -> Array:
            own = sample.of_group(shares[..., at]) * sample.of_class(metric, at, values[..., at])
            if average == "weighted":
                own += sample.is_of_class(at) * sample.of_group(gaps[..., at])
            return np.where(np.isfinite(own), own, 0)

        return sum(map(of_class, range(values.shape[-1])))  # type: ignore[return-value]

    @lazy
    def _table(self) -> Table:
        return Table(self.card.cells, self.card.squared_cells, self.z)

    def _pooling(self, measure: Measure) -> Callable[[Any], Array]:
        return lambda cells: self.card.of_cells(measure, cells, one_class_moved)

    def _of_all_cells(self, measure: Measure) -> Bounds:
        metric, table, function = measure.metric, self._table, self._pooling(measure)
        gradient = table.gradient(function)
        parts = (gradient**2 * table.squares).sum(axis=0)
        if self.sample and (self._rows_depend or self.card.task == "multilabel"):
            influence = self.sample.of_all_cells(gradient)
            design = self._design(parts.sum(axis=-1), self.sample.variance(influence))
        elif self.card.task == "multilabel":
            design = self._design(
                parts.sum(axis=-1), np.sqrt(parts).sum(axis=-1) ** 2, CONSERVATIVE
            )
        else:
            design = self._design(parts.sum(axis=-1), pair_variance(gradient, self.card.counts))
        if measure.average == "micro" and not metric.is_count:
            return table.pooled().bounds(metric, design)
        design = design._replace(stretch=np.expand_dims(design.stretch, -1))
        bounds = table.square_and_add(function, metric.bounds, design, pooled=True)
        if not measure.average or self.card.task == "binary":
            return bounds
        # Averaging many classes shrinks their noise, but not the bias that they share.
        bias = table.bias(function)
        low, high = np.clip(
            [bounds.low - np.maximum(bias, 0), bounds.high - np.minimum(bias, 0)], *metric.bounds
        )
        return bounds._replace(low=low, high=high)

    def _class_designs(self, metric: Metric, independent: Bounds) -> Design:
        sample, table = self.sample, self._table
        assert sample is not None
        gradient = table.gradient(metric.formula)
        se = independent.se
        if metric.is_count:  # the number of rows is given, so a count varies as its share does
            gradient = table.gradient(lambda c: metric.formula(c) / c.total)
            se = se / table.mass.sum(axis=0)
        if sample.stratified:
            gradient = table.centred(gradient)
        if sample.batch.cluster is None:
            return self._design(se**2, (gradient**2 * table.squares).sum(axis=0))
        parts = share_parts(metric)
        counted = np.zeros_like(gradient)
        counted[parts[0] + parts[1] if parts else _TRUE_ROWS] = 1
        together = sample.squared_totals(counted)
        size = together / (counted * table.squares).sum(axis=0)
        holding = (counted * table.mass).sum(axis=0) ** 2 / together
        clusters = np.expand_dims(sample.clusters, -1)
        variance = sample.squared_totals(gradient) * unbiasing(clusters)
        # A class with no true row has only the clusters as a whole to go by.
        size = np.where(size > 0, size, np.expand_dims(sample.usual_cluster_size, -1))
        return self._clustered(se**2, variance, size, clusters, holding)

    def _of_class(self, metric: Metric, position: int | None) -> Bounds:
        """A ranking metric or a sum, for one class; without `position`, a sum over whole rows."""
        card = self.card
        if metric.summary == "ranking":
            assert position is not None
            value = card.of_class(metric, position)
            if (metric, position) not in self._spreads:
                self._spreads[metric, position] = spread_of(
                    metric, card.ranking_of(position), value
                )
            spread = self._spreads[metric, position]
            method = partial(ranking_bounds, metric, spread, self.z)
        else:
            sums = card.summary.sums[metric.name]
            sums = sums if position is None else sums.take(position, axis=card.support.ndim)
            value = metric.formula(sums)
            method = partial(_sum_bounds, metric, sums, self.z)
        bounds = method(INDEPENDENT)
        if not self._rows_depend:
            return bounds
        sample = self.sample
        assert sample is not None
        if metric.is_binned:
            # Calibration error has no slope at 0, so it takes the design of the rows' gaps.
            return method(self._calibration_design(position))
        influence = sample.of_class(metric, position or 0, value)
        counted = sample.is_of_class(position or 0) if metric.summary == "ranking" else None
        return method(self._design(bounds.se**2, sample.variance(influence), counted=counted))

    def _calibration_design(self, position: int | None) -> Design:
        assert self.sample is not None
        gaps, independent = self.sample.calibration_gaps(position)
        return self._design(independent, self.sample.variance(gaps))

    def _of_average(self, measure: Measure) -> Bounds:
        card, metric = self.card, measure.metric
        value = card.values(measure)
        if measure.average == "micro" and metric.per_row is None:
            classes = len(card.summary.classes.labels)
            design = Design(classes, classes, CONSERVATIVE)  # each row is there once a class
            pooled = card.pooled(metric)
            if metric.summary == "sums":
                return _sum_bounds(metric, pooled, self.z, design)
            return ranking_bounds(metric, spread_of(metric, pooled, value), self.z, design)
        each, values, shares = self.per_class(metric), card.per_class(metric), self._shares(measure)
        down, up, se = (
            np.where(shares > 0, shares * own, 0)
            for own in (values - each.low, each.high - values, each.se)
        )
        if self.sample is None or metric.is_binned:
            down, up, se, method = down.sum(-1), up.sum(-1), se.sum(-1), each.method + CONSERVATIVE
        else:
            variance, independent = self.sample.variance(self._influence(measure)), (se**2).sum(-1)
            stretch = _as_stretch(_ratio(variance, independent))
            reaches = summed_reach(down**2, up**2, (self.z * se) ** 2)
            down, up = (own * np.sqrt(stretch) for own in reaches)
            down = down + self._optimism(metric, shares)
            se, method = np.sqrt(variance), each.method
        return Bounds(
            np.maximum(value - down, metric.bounds[0]),
            np.minimum(value + up, metric.bounds[1]),
            se,
            method,
        )

    def _optimism(self, metric: Metric, shares: Array) -> Any:
        """Unlike noise, a bias does not average out over classes."""
        if metric.optimism is None:
            return 0.0
        rows = np.stack([self._spreads[metric, at].rows[0] for at in range(shares.shape[-1])], -1)
        biases = self.card.for_each_ranking(metric.optimism) / rows
        return np.where(shares > 0, shares * biases, 0).sum(axis=-1)

    def _shares(self, measure: Measure) -> Array:
        if measure.average == "micro":
            return np.full(self.card.support.shape, 1 / self.card.support.shape[-1])
        assert measure.average is not None
        return self.card.shares(measure.average)

    @lazy
    def _balanced(self) -> "Intervals":
        """With every class given the same weight, the one-vs-one AUC is the macro AUC."""
        card, sample = self.card, self.sample
        rankings = tuple(ranking.balanced(card.support) for ranking in card.rankings)
        balanced = Scorecard(card.summary._replace(counts=None, rankings=rankings))
        if sample is not None:
            weights = 1 / sample.of_true_class(card.support)
            weights = weights if sample.batch.weights is None else weights * sample.batch.weights
            sample = Sample(sample.batch._replace(weights=weights), sample.groups, stratified=True)
        return Intervals(balanced, self.confidence, sample)

    def _design(
        self, independent: Any, variance: Any, suffix: str = "", counted: Array | None = None
    ) -> Design:
        """`counted` marks the class that the value sets against the rest."""
        sample = self.sample
        if sample is None or sample.batch.cluster is None:
            ratio = _ratio(variance, independent)
            return Design(ratio, _as_stretch(ratio), suffix)
        if counted is None:
            size, holding = sample.usual_cluster_size, sample.effective_clusters
        else:
            size = sample.cluster_size(counted)
            holding = sample.clusters_holding_rarer(counted)
        return self._clustered(independent, variance, size, sample.clusters, holding)

    def _clustered(
        self, independent: Any, variance: Any, size: Any, clusters: Any, holding: Any
    ) -> Design:
        """`holding` is how many equal clusters would hold the rows that the value rests on."""
        from scipy.special import stdtrit

        ratio = _ratio(variance, independent)
        # What clustering adds to the variance is seen only in the clusters that hold those rows.
        seen = np.fmax(unbiasing(holding) / unbiasing(clusters), 1)
        added = np.maximum(ratio - 1, 0) * seen
        degrees = np.fmin(clusters - 1, np.maximum(holding - 1, 1) * (1 + 1 / added) ** 2)
        # Where no row differs from another, the rows cannot show how alike a cluster's are.
        stretch = np.where(independent > _NO_VARIANCE, 1 + added, size)
        t = stdtrit(np.maximum(degrees, 0.5), (1 + self.confidence) / 2)
        return Design(ratio, stretch * (t / self.z) ** 2, "-clustered")


def _ratio(variance: Any, independent: Any) -> Any:
    return np.where(independent > _NO_VARIANCE, variance / independent, 1)


def _as_stretch(ratio: Any) -> Any:
    """Parts that cancel exactly do so by the luck of a few rows, which proves no certainty."""
    return np.where(ratio > 1e-9, ratio, 1)


def _sum_bounds(metric: Metric, sums: Array, z: float, design: Design) -> Bounds:
    return (mean_bounds if metric.per_row else calibration_bounds)(metric, sums, z, design)
