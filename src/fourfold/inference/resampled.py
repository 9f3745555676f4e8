"""Percentile intervals from the bootstrap, in place of the analytic ones."""

import warnings
from typing import Any

import numpy as np

from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure, Metric
from fourfold.formulas.plan import needs_of, plan_for, resolved, situation_of
from fourfold.formulas.scorecard import Scorecard, quietly
from fourfold.inference.bootstrap import Resampler, drawn_counts
from fourfold.inference.bounds import Bounds
from fourfold.inference.intervals import Intervals
from fourfold.inputs.settings import Settings

_MOST_DRAWN_CELLS = 1 << 24


class ResampledIntervals:
    def __init__(self, analytic: Intervals, settings: Settings) -> None:
        assert analytic.sample is not None
        self.analytic, self.settings, self.card = analytic, settings, analytic.card
        self.batch, self.resamples = analytic.sample.batch, settings.resamples or 0
        self._draws: dict[Measure | Metric, Array] = {}

    def of(self, measure: Measure) -> Bounds:
        return self._percentiles(measure, self.analytic.of(measure))

    def per_class(self, metric: Metric) -> Bounds:
        return self._percentiles(metric, self.analytic.per_class(metric))

    @quietly
    def _percentiles(self, wanted: Measure | Metric, analytic: Bounds) -> Bounds:
        if not _can_be_resampled(self._metric_of(wanted)):
            return analytic
        if self._from_cells(wanted):
            draws = _read(self._drawn_cells, wanted)
        else:
            if wanted not in self._draws:
                self._resample(wanted)
            draws = self._draws[wanted]
        tail = (1 - self.analytic.confidence) / 2
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # none is defined
            low, high = np.nanquantile(draws, [tail, 1 - tail], axis=0)
            se = np.nanstd(draws, axis=0, ddof=1)
        # Resampling 10 right of 10 never shows a mistake, so the analytic interval stands there.
        varied = high - low > 1e-12
        if not np.any(varied):
            return analytic
        ends = (
            np.where(varied, own, other)
            for own, other in zip((low, high, se), analytic, strict=False)
        )
        return Bounds(next(ends), next(ends), next(ends), "bootstrap")

    def _metric_of(self, wanted: Measure | Metric) -> Metric:
        return wanted if isinstance(wanted, Metric) else resolved(wanted, self.card.task).metric

    def _from_cells(self, wanted: Measure | Metric) -> bool:
        batch = self.batch
        plain = batch.weights is None and not batch.cluster and batch.truth.ndim == 1
        if not plain or self._metric_of(wanted).summary != "counts":
            return False
        return len(self.card.counts.pairs) * self.resamples <= _MOST_DRAWN_CELLS

    @lazy
    def _drawn_cells(self) -> Scorecard:
        counts = drawn_counts(self.card.counts, self.resamples, self.settings.seed)
        return Scorecard(self.card.summary._replace(counts=counts))

    def _resample(self, first: Measure | Metric) -> None:
        """One pass serves every metric of the report."""
        summary = self.card.summary
        plan = plan_for(self.settings.metrics, situation_of(summary))
        wanted = [
            own
            for own in dict.fromkeys([first, *plan.overall, *plan.per_class])
            if own not in self._draws
            and self.card.holds(self._metric_of(own))
            and not self._from_cells(own)
            and _can_be_resampled(self._metric_of(own))
        ]
        needs = needs_of([self._metric_of(own) for own in wanted])
        draws = self._resampler.over(
            [summary], needs, lambda cards: [_read(cards[0], own) for own in wanted]
        )
        self._draws.update(zip(wanted, map(np.array, zip(*draws, strict=True)), strict=True))

    @lazy
    def _resampler(self) -> Resampler:
        return Resampler([self.batch], self.resamples, self.settings.seed, self.settings.prevalence)


def _can_be_resampled(metric: Metric) -> bool:
    """Not calibration error: every resample overstates it, so none would ever reach 0."""
    return metric.summary != "sums" or metric.per_row is not None


def _read(card: Scorecard, wanted: Measure | Metric) -> Any:
    return card.per_class(wanted) if isinstance(wanted, Metric) else card.values(wanted)
