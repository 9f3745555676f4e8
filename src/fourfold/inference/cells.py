"""Intervals for any formula of the 2x2 table, from the formula itself.

Each cell is treated as a count of its own. A formula that turns out to be a share of some cells
gets Wilson's interval. For any other, each cell is moved to the ends of its own score interval,
and the changes in the value are squared and added. With large counts that is the delta method;
with small ones it stays lopsided as it should, and an empty cell still counts.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.catalogue import Metric
from fourfold.inference.bounds import INDEPENDENT, Bounds, Design, poisson, summed_reach, wilson
from fourfold.summaries.counts import Cells

Function: TypeAlias = Callable[[Cells], Array]

# A slope from an imaginary step involves no subtraction, so it is exact to rounding.
_STEP = 1e-30
# A longer one shows the curvature in its real part.
_BEND = 0.1
_SAME_TRUTH = [2, 3, 0, 1]  # tp with fn, and fp with tn


class Table:
    """Cells and their summed squared weights, with any leading axes."""

    def __init__(self, cells: Cells, squares: Cells, z: float) -> None:
        self._is_weighted = squares is not cells
        self.mass, self.squares, self.z = (
            np.array(cells[:4], float),
            np.array(squares[:4], float),
            z,
        )

    @lazy
    def unit(self) -> Array:
        """The weight of a typical row in each cell. Its true class's counts as one more row, so a
        cell with one light row, or none, does not pass for a cell of light rows."""
        usual = (self.squares + self.squares[_SAME_TRUTH]) / (self.mass + self.mass[_SAME_TRUTH])
        usual = np.where(usual > 0, usual, self.squares.sum(axis=0) / self.mass.sum(axis=0))
        return (self.squares + usual * usual) / (self.mass + usual)

    @lazy
    def heaviest(self) -> Array:
        """What a row that the sample missed might weigh, in each cell."""
        return self.unit

    def pooled(self) -> "Table":
        """The classes of the last axis as one table."""
        pooled = Table(Cells(*self.mass).summed(), Cells(*self.squares).summed(), self.z)
        pooled.__dict__["heaviest"] = self.unit.max(axis=-1)
        return pooled

    def centred(self, gradient: Array) -> Array:
        """The gradient where each true class's weight is given, not drawn."""
        weighted = gradient * self.mass
        means = (weighted + weighted[_SAME_TRUTH]) / (self.mass + self.mass[_SAME_TRUTH])
        return gradient - np.nan_to_num(means)

    def bounds(self, metric: Metric, design: Design = INDEPENDENT) -> Bounds:
        """Of each table by itself."""
        parts = share_parts(metric)
        if parts is None:
            return self.square_and_add(metric.formula, metric.bounds, design)
        return self.wilson(*parts, metric.is_count, design)

    def wilson(self, hits: list[int], misses: list[int], is_count: bool, design: Design) -> Bounds:
        (a, a_squares, a_unit), (b, b_squares, b_unit) = self._added(hits), self._added(misses)
        total = a + b
        share = a / total
        variance = (b * b * a_squares + a * a * b_squares) / total**2 / total**2

        def ends(a_noise: Any, b_noise: Any) -> tuple[Any, Any]:
            return wilson(share, self.z**2 * (share * b_noise + (1 - share) * a_noise) / total)

        if design is INDEPENDENT and not self._is_weighted:
            low, high = ends(a_unit, b_unit)
        else:
            stretch = design.stretch
            low = ends(stretch * a_unit, self._grown(misses, b, b_squares, stretch))[0]
            high = ends(self._grown(hits, a, a_squares, stretch), stretch * b_unit)[1]
        se = np.sqrt(variance * design.variance)
        if is_count:
            low, high, se = low * total, high * total, se * total
        return Bounds(low, high, se, "wilson" + design.suffix)

    def square_and_add(
        self, function: Function, limits: tuple[float, float], design: Design, pooled: bool = False
    ) -> Bounds:
        """`pooled` says that the last axis lists classes which all enter one value."""
        ends = (
            self._ends if design.stretch is INDEPENDENT.stretch else self._ends_for(design.stretch)
        )
        values = function(Cells(*ends))
        value, changes = values[0], values[1:] - values[0]
        if is_ratio := limits[1] == np.inf and limits[0] == 0 and not pooled:
            changes = np.where(value > 0, np.log(values[1:] / value), changes)
        changes = np.where(np.isnan(changes), 0, changes).reshape(2, 4, *value.shape)
        down = np.square(np.minimum(changes.min(axis=0), 0)).sum(axis=0)
        up = np.square(np.maximum(changes.max(axis=0), 0)).sum(axis=0)
        variance = (self.gradient(function) ** 2 * self.squares).sum(axis=0)
        if pooled:
            down, up = summed_reach(down, up, self.z**2 * design.stretch * variance)
            value, variance = value[..., 0], variance.sum(axis=-1)
        else:
            down, up = np.sqrt(down), np.sqrt(up)
        low, high = value - down, value + up
        if is_ratio:
            low = np.where(value > 0, value / np.exp(down), low)
            high = np.where(value > 0, value * np.exp(up), high)
        low, high = np.maximum(low, limits[0]), np.minimum(high, limits[1])
        return Bounds(low, high, np.sqrt(variance * design.variance), "delta" + design.suffix)

    def gradient(self, function: Function) -> Array:
        """How the value changes with each cell's mass; 0 for an empty cell."""
        slopes = function(self._stepped)[1:].imag / (_STEP * self.mass)
        return np.where(np.isfinite(slopes), slopes, 0)

    def bias(self, function: Function) -> Array:
        """What noise in the cells adds to a pooled value on average, its formula being curved."""
        values = function(self._bent).real
        parts = (values[0] - values[1:]) / _BEND**2 * (self.squares / self.mass / self.mass)
        return np.where(np.isfinite(parts), parts, 0).sum(axis=(0, -1))

    @lazy
    def _bent(self) -> Cells:
        return Cells(*self._variants(self.mass * (1 + _BEND * 1j)))

    @lazy
    def _stepped(self) -> Cells:
        return Cells(*self._variants(self.mass * (1 + _STEP * 1j)))

    def _added(self, cells: list[int]) -> tuple[Any, Any, Any]:
        if len(cells) == 1:
            return self.mass[cells[0]], self.squares[cells[0]], self.unit[cells[0]]
        mass, squares = self.mass[cells].sum(axis=0), self.squares[cells].sum(axis=0)
        return mass, squares, np.where(mass > 0, squares / mass, self.unit[cells].max(axis=0))

    def _grown(self, cells: list[int], mass: Any, squares: Any, stretch: Any) -> Any:
        """The variance for each unit of some cells' mass, at the top of their score interval.

        The mass that is added may fall in the cell of the heaviest rows, even if it is empty: where
        negatives were downsampled, one false positive outweighs many misses.
        """
        seen, unit = stretch * squares, np.maximum(stretch, 1) * self.heaviest[cells].max(axis=0)
        half = self.z**2 * unit / 2
        added = half + np.sqrt(self.z**2 * seen + half * half)
        return (seen + added * unit) / (mass + added)

    @lazy
    def _ends(self) -> Array:
        return self._ends_for(1.0)

    def _ends_for(self, stretch: Any) -> Array:
        return self._variants(*poisson(self.mass, self.z**2 * stretch * self.unit))

    def _variants(self, *moved: Array) -> Array:
        """(cell, variant, ...): the table itself, then each cell in turn at each moved value."""
        variants = np.empty((4, 1 + 4 * len(moved), *self.mass.shape[1:]), moved[0].dtype)
        variants[...] = self.mass[:, None]
        for cell in range(4):
            variants[cell, 1 + cell :: 4] = [values[cell] for values in moved]
        return variants


def one_class_moved(values: Array) -> Array:
    """A `pool` for variants: for each class, the sum in which only that class has moved."""
    return values[0].sum(axis=-1, keepdims=True) + (values - values[0])


@lru_cache(maxsize=256)
def share_parts(metric: Metric) -> tuple[list[int], list[int]] | None:
    """The cells that count for and against, if the formula is just their share or a count."""
    probe = np.array([2.0, 3.0, 7.0, 19.0])
    value = metric.formula(Cells(*probe))
    slopes = metric.formula(Cells(*(probe + np.eye(4)).T)) - value
    hits = (slopes > 1e-9).nonzero()[0].tolist()
    misses = (slopes < (1e-9 if metric.is_count else -1e-9)).nonzero()[0].tolist()
    share = probe[hits].sum() / (1 if metric.is_count else probe[hits + misses].sum())
    return (hits, misses) if hits and misses and abs(share - value) < 1e-12 else None
