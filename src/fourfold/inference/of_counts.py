"""The intervals of count metrics: for each class, and over all classes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure, Metric
from fourfold.formulas.scorecard import Scorecard
from fourfold.inference.bounds import CONSERVATIVE, INDEPENDENT, Bounds, z_for
from fourfold.inference.cells import Table, one_class_moved
from fourfold.inference.designs import class_designs, design_of
from fourfold.inference.outcomes import Confusion
from fourfold.inference.sample import Sample


class OfCounts:
    def __init__(self, card: Scorecard, confidence: float, sample: Sample | None) -> None:
        self.card, self.confidence, self.sample = card, confidence, sample
        self._table = Table(card.cells, card.squared_cells, z_for(confidence))

    def per_class(self, metric: Metric) -> Bounds:
        design = INDEPENDENT
        if self.sample and self.sample.rows_depend:
            design = class_designs(metric, self._table, self.sample, self.confidence)
        return self._table.bounds(metric, design)

    def of_all_classes(self, measure: Measure) -> Bounds:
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

    def contributions(self, measure: Measure) -> Array:
        card, sample, (metric, average) = self.card, self.sample, measure
        assert sample is not None
        gradient = self._table.gradient(self._pooling(measure))
        if not (average or card.is_joint(metric)):
            gradient[..., np.arange(sample.size) != card.positive_position] = 0
        weighted = sample.weighted(sample.through_cells(gradient))
        return weighted - weighted.mean() if metric.is_count else weighted

    def _pooling(self, measure: Measure) -> Callable[[Any], Array]:
        return lambda cells: self.card.of_cells(measure, cells, one_class_moved)

    @lazy
    def _confusion(self) -> Confusion:
        return Confusion(self.card.counts)
