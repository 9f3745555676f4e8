"""Variances and intervals of ranking metrics."""

from typing import Any, NamedTuple

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric
from fourfold.formulas.ranking import Context
from fourfold.inference.bounds import Bounds, Design, noise_per_row, wilson
from fourfold.summaries.ranking import Ranking, Steps, by_step, restarted

_ALL = slice(None)


class Spread(NamedTuple):
    """A ranking metric's value, and what each class adds to its variance."""

    value: Any
    variances: Any
    """Of the positives, then the negatives."""
    rows: Any
    """How many unweighted rows of each would say as much."""

    @property
    def unbiased(self) -> Any:
        """As sample variances, with one row fewer below the line. For AUC they sum to DeLong's."""
        return np.where(self.rows > 0, self.variances * self.rows / np.maximum(self.rows - 1, 1), 0)


def spread_of(metric: Metric, ranking: Ranking, value: Any) -> Spread:
    assert metric.influence is not None
    if ranking.groups:
        starts, steps, group, context = _whole(ranking, value)
        squares = by_step(ranking.squared_masses(), ranking.classes, starts)
        terms = [
            own * slope**2
            for own, slope in zip(squares, metric.influence(steps, context), strict=False)
        ]
        count = ranking.groups.count
        sums = np.array([np.bincount(group, own, count) for own in (*terms, *squares, *steps[:2])])
        return Spread(value, sums[:2], sums[4:] ** 2 / sums[2:4])
    spans, above = ranking.spans()
    below = _Below()
    context = Context(above[-1, 0], above[-1, 1], value, below)
    sums = np.zeros(4)
    for span, (tp, fp) in zip(spans[::-1], above[-2::-1], strict=True):
        below.next_block()
        if ranking.is_plain(span):
            sums += _plain_sums(metric, ranking, span, tp, fp, context)
            continue
        starts, steps = ranking.steps_in(span, tp, fp)
        squares = steps[:2]
        if ranking.squares is not ranking.weights:
            own = (
                ranking.squares[span]
                if ranking.squares is not None
                else ranking.masses()[span] ** 2
            )
            squares = by_step(own, ranking.classes[span], starts)
        positive, negative, _ = metric.influence(steps, context)
        sums += (
            _dot(squares[0] * positive, positive),
            _dot(squares[1] * negative, negative),
            squares[0].sum(),
            squares[1].sum(),
        )
    return Spread(value, sums[:2], above[-1] ** 2 / sums[2:])


def row_influence(metric: Metric, ranking: Ranking, rows: Array, value: Any) -> Array:
    """How the value changes with each row's weight. `rows` are the entries' own."""
    assert metric.influence is not None
    starts, steps, _, context = _whole(ranking, value)
    positive, negative, _ = metric.influence(steps, context)
    influence = np.empty(len(rows))
    influence[rows] = np.where(
        ranking.classes, ranking.spread(starts, positive), ranking.spread(starts, negative)
    )
    return influence


def ranking_bounds(metric: Metric, spread: Spread, z: float, design: Design) -> Bounds:
    value = np.clip(spread.value, 0, 1)
    per_row = noise_per_row(value * (1 - value), spread.unbiased, spread.rows, metric.unseen_loss)
    low, high = wilson(value, z * z * design.stretch * np.nansum(per_row, axis=0))
    se = np.sqrt(spread.unbiased.sum(axis=0) * design.variance)
    return Bounds(low, high, se, metric.variance_name + design.suffix)


class _Below:
    """Sums over a step and all lower ones, for blocks that come from the lowest up."""

    def __init__(self) -> None:
        self._carried: dict[int, float] = {}
        self._call = 0

    def next_block(self) -> None:
        self._call = 0

    def __call__(self, values: Array) -> Array:
        self._call += 1
        sums = values[::-1].cumsum()
        sums += self._carried.get(self._call, 0)
        self._carried[self._call] = sums[-1]
        return sums[::-1]


def _plain_sums(
    metric: Metric, ranking: Ranking, span: slice, tp: float, fp: float, context: Context
) -> tuple[float, float, float, float]:
    """Steps only at the positives and at the block's foot; negatives lie in the gaps between."""
    assert metric.influence is not None
    rising = ranking.plain_steps(span, tp, fp)
    positives = len(rising.tp)
    negatives = span.stop - span.start - positives
    true = np.append(rising.tp[::-1], tp + positives)
    false = np.concatenate([[fp], rising.fp[::-1], [fp + negatives]])
    steps = Steps(np.ones(len(true)), 0.0, true, false[1:])
    steps.positives[-1] = 0
    positive, _, in_gap = metric.influence(steps, context)
    gaps = false[1:] - false[:-1]
    return _dot(positive[:-1], positive[:-1]), _dot(gaps * in_gap, in_gap), positives, negatives


def _whole(ranking: Ranking, value: Any) -> tuple[Array, Steps, Array, Context]:
    starts, steps = ranking.steps_in(_ALL)
    if not ranking.groups:
        return starts, steps, starts, Context(steps.tp[-1], steps.fp[-1], value, _Below())
    group, count = ranking.groups.codes[starts][::-1].astype(np.intp), ranking.groups.count
    totals = (np.bincount(group, own, count)[group] for own in steps[:2])

    def below(values: Array) -> Array:
        return restarted(values[::-1].cumsum(), group[::-1])[::-1]

    return starts, steps, group, Context(next(totals), next(totals), value[group], below)


def _dot(one: Array, other: Array) -> float:
    return float(np.einsum("i,i->", one, other))
