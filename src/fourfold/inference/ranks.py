"""Variances and intervals of ranking metrics."""

from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric
from fourfold.formulas.ranking import Whole
from fourfold.inference.bounds import Bounds, Design, noise_per_row, wilson
from fourfold.summaries.ranking import Ranking, Steps
from fourfold.summaries.segments import Segments

_ALL = slice(None)
# At about 95%, an interval allows for one whole unseen negative.
_USUAL_Z = 2


class Spread(NamedTuple):
    """A ranking metric's value, and what each class adds to its variance."""

    value: Any
    variances: Any
    """Of the positives, then the negatives."""
    rows: Any
    """How many unweighted rows of each would say as much."""
    mass: Any

    @property
    def unbiased(self) -> Any:
        """As sample variances, with one row fewer below the line. For AUC they sum to DeLong's."""
        return np.where(self.rows > 0, self.variances * self.rows / np.maximum(self.rows - 1, 1), 0)


def spread_of(metric: Metric, ranking: Ranking, value: Any) -> Spread:
    if ranking.groups:
        starts, steps, segments, slopes = _slopes(metric, ranking, value)
        assert segments is not None
        squares = ranking.squares_by_step(_ALL, starts, steps)
        variances = [
            segments.totals(own * slope**2) for own, slope in zip(squares, slopes, strict=True)
        ]
        mass, squared = (
            np.array([segments.totals(own) for own in pair]) for pair in (steps[:2], squares)
        )
        return Spread(value, np.array(variances), mass**2 / squared, mass)
    spans, above = ranking.spans()
    whole = Whole(above[-1, 0], above[-1, 1], value)
    blocks = map_tasks(
        lambda at: _block_moments(metric, ranking, spans[at], above[at], whole),
        range(len(spans)),
        len(ranking.scores),
    )
    # Each block's slopes still lack what the blocks below it pass up.
    squares, first, second, passed = np.array(blocks[::-1]).transpose(2, 0, 1)
    lacking = passed.cumsum(axis=0) - passed
    variances = (second + 2 * lacking * first + lacking**2 * squares).sum(axis=0)
    mass = above[-1]
    return Spread(value, np.maximum(variances, 0), mass**2 / squares.sum(axis=0), mass)


def row_influence(metric: Metric, ranking: Ranking, rows: Array, value: Any) -> Array:
    """How the value changes with each row's weight. `rows` are the entries' own."""
    starts, _, _, slopes = _slopes(metric, ranking, value)
    positive, negative = (ranking.spread(starts, own) for own in slopes)
    influence = np.empty(len(rows))
    influence[rows] = np.where(ranking.classes, positive, negative)
    return influence


def ranking_bounds(metric: Metric, spread: Spread, z: float, design: Design) -> Bounds:
    value = np.clip(spread.value, 0, 1)
    per_row = noise_per_row(value * (1 - value), spread.unbiased, spread.rows, metric.unseen_loss)
    low, high = wilson(value, z * z * design.stretch * np.nansum(per_row, axis=0))
    if metric.lost_to_negative:
        # The top of the ranking may hold no negative only because each stands for so many.
        positive, negative = spread.mass / spread.rows
        excess = (negative - positive) / spread.mass[0]
        unseen = value * np.where(excess > 0, metric.lost_to_negative(excess), 0) * z / _USUAL_Z
        low = np.maximum(value - np.hypot(value - low, unseen), 0)
    se = np.sqrt(spread.unbiased.sum(axis=0) * design.variance)
    return Bounds(low, high, se, metric.variance_name + design.suffix)


def _block_moments(
    metric: Metric, ranking: Ranking, span: slice, above: Array, whole: Whole
) -> list[Any]:
    """For each class: the squared weights, their sums with the slope and its square, and what the
    block passes up."""
    assert metric.influence is not None
    if is_plain := ranking.is_plain(span):
        steps, gaps = ranking.plain_steps(span, *above)
        squares = steps.positives, gaps
    else:
        starts, steps = ranking.steps_in(span, *above)
        squares = ranking.squares_by_step(span, starts, steps)
    influence = metric.influence(steps, whole)
    slopes = influence.positive, influence.above if is_plain else influence.negative
    moments = []
    for own, slope, passed in zip(
        squares, slopes, influence.passed_up or (None, None), strict=True
    ):
        from_below = 0.0 if passed is None else passed[::-1].cumsum()[::-1]
        slope = slope if passed is None else slope + from_below
        weighted = own * slope
        total = 0.0 if passed is None else from_below[0]  # type: ignore[index]
        moments.append((own.sum(), weighted.sum(), np.einsum("i,i->", weighted, slope), total))
    return moments


def _slopes(
    metric: Metric, ranking: Ranking, value: Any
) -> tuple[Array, Steps, Segments | None, list[Array]]:
    """The whole influence of a positive and of a negative at every step."""
    assert metric.influence is not None
    starts, steps = ranking.steps_in(_ALL)
    segments = ranking.segments(starts)
    if segments:
        totals = [segments.totals(own) for own in steps[:2]]
        whole = Whole(*(segments.spread(own) for own in (*totals, value)))
    else:
        whole = Whole(steps.tp[-1], steps.fp[-1], value)
    influence = metric.influence(steps, whole)
    slopes = [influence.positive, influence.negative]
    for side, passed in enumerate(influence.passed_up or ()):
        # A group with no value must not spoil the running sums of the others.
        passed = np.where(np.isfinite(passed), passed, 0)
        slopes[side] = slopes[side] + (
            segments.from_each_on(passed) if segments else passed[::-1].cumsum()[::-1]
        )
    return starts, steps, segments, slopes
