"""Finds the best cut that meets every constraint, exactly."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric
from fourfold.formulas.requirements import Requirement
from fourfold.formulas.scorecard import ROUNDING, quietly
from fourfold.inference.guarantee import Guarantee
from fourfold.inference.sweep import MASS, Cuts, Sweep

_PART_EDGES = (512, 2048, 8192, 16384, 32768, 49152)


class Gauge(NamedTuple):
    """What is read at each cut: a metric, its guaranteed bound, or with no metric, the cost."""

    metric: Metric | None
    guarantee: Guarantee | None = None
    prices: tuple[float, ...] = (0, 0, 0, 0)
    """The cost of a row in each cell, besides any of its own."""

    def read(self, cuts: Cuts, hopeful: bool = False) -> Any:
        """`hopeful` takes the value for its bound: never worse, and much quicker."""
        if self.guarantee and not hopeful:
            return self.guarantee.bound(cuts)
        cells = cuts.cells()
        if self.metric:
            return self.metric.formula(cells)
        priced = (price * cell for price, cell in zip(self.prices, cells[:4], strict=True) if price)
        return sum(priced, np.zeros_like(cells.tp)) + cuts.row_costs()

    def inflated(self, factor: float) -> "Gauge":
        if not (own := self.guarantee):
            return self
        return self._replace(guarantee=own._replace(inflation=own.inflation * factor))


class Goal(NamedTuple):
    objective: Gauge
    sign: int
    """1 to maximize, -1 to minimize."""
    constraints: tuple[tuple[Requirement, Gauge], ...] = ()

    @property
    def has_bounds(self) -> bool:
        return any([self.objective.guarantee, *[gauge.guarantee for _, gauge in self.constraints]])

    def inflated(self, factor: float) -> "Goal":
        """The same goal, as if the variance were that many times as large."""
        constraints = tuple((own, gauge.inflated(factor)) for own, gauge in self.constraints)
        return self._replace(constraints=constraints)

    def merit(self, cuts: Cuts, hopeful: bool = False) -> Array:
        """Higher is better; minus infinity where a value is undefined or a constraint fails."""
        values = self.objective.read(cuts, hopeful)
        allowed = np.isfinite(values)
        for requirement, gauge in self.constraints:
            own = gauge.read(cuts, hopeful)
            allowed &= requirement.is_met_by(own)
            if gauge.metric and gauge.metric.bounds[1] == np.inf:  # undefined as well
                allowed &= own < np.inf
        return np.where(allowed, values if self.sign > 0 else -values, -np.inf)


def winners(merit: Array, cuts: Cuts) -> Any:
    """Along the last axis: the most merit, then the fewest mistakes, then the highest threshold."""
    top = merit.max(axis=-1, keepdims=True)
    negatives, positives = cuts.flagged[MASS]
    gain = np.where(merit >= top - ROUNDING * abs(top), positives - negatives, -np.inf)
    return merit.shape[-1] - 1 - gain[..., ::-1].argmax(axis=-1)


@quietly
def best_cut(sweep: Sweep, goal: Goal, hopeful: bool = False) -> Cuts | None:
    """Bounds are slow, so they are worked out only at cuts whose values could still win."""
    by_values = hopeful or not goal.has_bounds

    def judge(at: int) -> _Found:
        return (_winner if by_values else _winner_by_bounds)(goal, sweep.block(at))

    if len(sweep.spans) == 1:
        return judge(0).cut
    found = sweep.each(lambda at: _winner(goal, sweep.block(at, with_squares=False)))
    if by_values:
        cut = _best_of(found).cut
        return cut and sweep.at(cut.positions.item())
    hopes = np.array([own.merit for own in found])
    return _best_first((hopes[at], partial(judge, at)) for at in hopes.argsort()[::-1].tolist()).cut


class _Found(NamedTuple):
    merit: float = -np.inf
    cut: Cuts | None = None


def _winner(goal: Goal, cuts: Cuts, hopeful: bool = True) -> _Found:
    return _among(goal.merit(cuts, hopeful), cuts)


def _winner_by_bounds(goal: Goal, cuts: Cuts) -> _Found:
    hopes = goal.merit(cuts, hopeful=True)
    order = (hopes > -np.inf).nonzero()[0]
    order = order[hopes[order].argsort()[::-1]]
    return _best_first(
        (hopes[part[0]], partial(_winner, goal, cuts.take(np.sort(part)), False))
        for part in np.split(order, _PART_EDGES)
        if len(part)
    )


def _best_first(parts: Iterable[tuple[float, Callable[[], _Found]]]) -> _Found:
    """Each part has the most merit that it could hold, in descending order."""
    found, top = [], -np.inf
    for hope, judge in parts:
        if hope == -np.inf or hope < top - ROUNDING * abs(top):
            break
        found.append(judge())
        top = max(top, found[-1].merit)
    return _best_of(found)


def _best_of(found: Iterable[_Found]) -> _Found:
    ordered = sorted(
        ((merit, cut) for merit, cut in found if cut), key=lambda own: own[1].positions.item()
    )
    if len(ordered) < 2:
        return _Found(*ordered[0]) if ordered else _Found()
    merits, cuts = zip(*ordered, strict=True)
    return _among(np.array(merits), Cuts.joined(cuts))


def _among(merit: Array, cuts: Cuts) -> _Found:
    if not len(merit) or (top := merit.item(merit.argmax())) == -np.inf:
        return _Found()
    tied = (merit >= top - ROUNDING * abs(top)).nonzero()[0]
    if len(tied) > 1:
        tied = tied[winners(merit[tied], cuts.take(tied)), None]
    return _Found(top, cuts.take(tied))
