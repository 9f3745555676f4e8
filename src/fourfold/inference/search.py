"""Finds the best cut that meets every constraint, exactly."""

from typing import Any, NamedTuple

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric
from fourfold.formulas.requirements import Requirement
from fourfold.formulas.scorecard import ROUNDING, quietly
from fourfold.inference.guarantee import Guarantee
from fourfold.inference.sweep import MASS, Cuts, Sweep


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
        return any(gauge.guarantee for _, gauge in ((None, self.objective), *self.constraints))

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
            allowed &= np.isfinite(own)
        return np.where(allowed, values if self.sign > 0 else -values, -np.inf)


def winners(merit: Array, cuts: Cuts) -> Any:
    """Along the last axis: the most merit, then the fewest mistakes, then the highest threshold."""
    top = merit.max(axis=-1, keepdims=True)
    negatives, positives = cuts.flagged[MASS]
    gain = np.where(merit >= top - ROUNDING * abs(top), positives - negatives, -np.inf)
    return merit.shape[-1] - 1 - gain[..., ::-1].argmax(axis=-1)


@quietly
def best_cut(sweep: Sweep, goal: Goal, hopeful: bool = False) -> Cuts | None:
    """Bounds are slow, so they are worked out only in blocks whose values could still win."""
    if len(sweep.spans) == 1:
        return _best_among(sweep.block(0), goal, hopeful)[1]
    found = sweep.each(lambda at: _best_among(sweep.block(at), goal, True))
    if goal.has_bounds and not hopeful:
        hopes, found, top = [merit for merit, _ in found], [(-np.inf, None)] * len(found), -np.inf
        for at in np.argsort(hopes)[::-1].tolist():
            if hopes[at] == -np.inf or hopes[at] < top - ROUNDING * abs(top):
                break
            found[at] = _best_among(sweep.block(at), goal, False)
            top = max(top, found[at][0])
    finalists = [cut for _, cut in found if cut]
    return _best_among(Cuts.joined(finalists), goal, hopeful)[1] if finalists else None


def _best_among(cuts: Cuts, goal: Goal, hopeful: bool) -> tuple[float, Cuts | None]:
    merit = goal.merit(cuts, hopeful=True)
    if not hopeful and goal.has_bounds:
        cuts = cuts.take((merit > -np.inf).nonzero()[0])
        merit = goal.merit(cuts)
    if not len(merit) or merit[at := int(winners(merit, cuts))] == -np.inf:
        return -np.inf, None
    return merit[at], Cuts(*(own[..., at : at + 1].copy() for own in cuts))
