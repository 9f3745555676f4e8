"""The counts summary: how much weight falls on each pair of true and predicted class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import BLOCK_CELLS, largest, map_blocks, map_tasks, width_of
from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.inputs.factorize import code_type
from fourfold.summaries.sorting import edges_of, sort_in_place

_FOUR_PAIRS = np.arange(4)
_LANES = 16
_LANE_OF_ROW = np.tile(np.arange(_LANES, dtype=np.uint16), BLOCK_CELLS // _LANES)
_MAX_LANED_BINS = 1024
# A larger table misses the cache, and sorting the pairs is quicker.
_MAX_DENSE_PAIRS = 1 << 17
# Weights make the sort several times slower.
_MAX_WEIGHTED_DENSE_PAIRS = 1 << 22


class Grouping(NamedTuple):
    """The group of each row, so that a summary gets a leading axis of groups."""

    codes: Array
    count: int  # type: ignore[assignment]


class Cells(NamedTuple):
    """The 2x2 table of one class against the rest. Each cell is a number, or an array of them."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    pool: Callable[[Any], Any] = lambda values: values
    """Adds up over the classes where they are judged together; one class stands alone."""

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def cleared(self) -> Any:
        return self.fn + self.tn

    @property
    def total(self) -> Any:
        return self.positives + self.negatives

    def summed(self) -> "Cells":
        """The classes of the last axis as one table."""
        return self.mapped(lambda cell: cell.sum(-1))

    def mapped(self, change: Callable[[Any], Any]) -> "Cells":
        return Cells(change(self.tp), change(self.fp), change(self.fn), change(self.tn))


@dataclass(eq=False)
class Counts:
    """A sparse confusion matrix; for a multilabel task, a 2x2 one for each label."""

    size: int
    pairs: Array
    """`truth * size + predicted`, ascending."""
    mass: Array
    """Rows (int64) or weight (float64) on each pair: (pairs,), or (labels, 4)."""
    squares: Array | None = None
    """Summed squared weights, where rows are weighted."""
    groups: int = 0
    """How many groups there are, if any. `pairs` then start at `group * size**2`; for two classes
    `mass` has a leading axis instead."""

    def merge(self, other: "Counts") -> "Counts":
        squares = None
        if self.squares is not None or other.squares is not None:
            squares = [part.squared().mass for part in (self, other)]
        if self.size == 2:
            added = None if squares is None else squares[0] + squares[1]
            return Counts(2, _FOUR_PAIRS, self.mass + other.mass, added)
        return _grouped(
            self.size,
            np.concatenate([self.pairs, other.pairs]),
            np.concatenate([self.mass, other.mass]),
            None if squares is None else np.concatenate(squares),
            "stable",  # which merges two sorted runs in one pass
        )

    def pooled(self) -> "Counts":
        """The same counts, holding nothing for each row."""
        return Counts(self.size, self.pairs, self.mass, self.squares, self.groups)

    def relabelled(self, positions: Array, size: int) -> "Counts":
        """The same counts, each class moved to its position among `size` classes."""
        truth, predicted = np.divmod(self.pairs, self.size)
        pairs, used = positions[truth] * size + positions[predicted], self.mass > 0
        squares = None if self.squares is None else self.squares[used]
        moved = _grouped(size, pairs[used], self.mass[used], squares)
        if size > 2:
            return moved
        squares = None if squares is None else moved.squared().matrix().ravel()
        return Counts(2, _FOUR_PAIRS, moved.matrix().ravel(), squares)

    def as_groups(self, mass: Array) -> "Counts":
        """The same pairs, with other masses for each of some groups: (group, ..., pair)."""
        if self.size == 2:
            return Counts(2, self.pairs, mass, None, len(mass))
        pairs = np.arange(len(mass))[:, None] * self.size**2 + self.pairs
        return Counts(self.size, pairs.ravel(), mass.ravel(), None, len(mass))

    def squared(self) -> "Counts":
        """The same table with each row's weight squared."""
        if self.squares is None:
            return self
        return Counts(self.size, self.pairs, self.squares, self.squares, self.groups)

    def matrix(self) -> Array:
        """Dense, with the truth on rows."""
        dense = np.zeros((*self.mass.shape[:-1], self.size**2), self.mass.dtype)
        dense[..., self.pairs] = self.mass
        return dense.reshape(*dense.shape[:-1], self.size, self.size)

    def support(self) -> Array:
        """The mass of each true class."""
        if self.size == 2:
            return self.mass[..., ::2] + self.mass[..., 1::2]
        return self._by_class(self.pairs // self.size, self.mass).astype(self.mass.dtype)

    def positive_cells(self) -> Cells:
        """The second of two classes against the first, for each label if there are several."""
        mass = self.mass.astype(np.float64)
        if mass.ndim > 1:
            mass = np.moveaxis(mass, -1, 0)
        return Cells(mass[3], mass[1], mass[2], mass[0])

    def class_cells(self) -> Cells:
        """Each class against the rest."""
        if self.size == 2:
            mass = self.mass.astype(np.float64)
            return Cells(mass[..., ::3], mass[..., 2:0:-1], mass[..., 1:3], mass[..., ::-3])
        cells = self._class_cells(self.mass)
        if self.squares is not None:
            # Subtracting weights leaves rounding dust in cells that hold no row.
            occupied = self._class_cells(np.ones(len(self.pairs))).tn > 0
            cells = cells._replace(tn=np.maximum(cells.tn, 0) * occupied)
        return cells

    def _class_cells(self, mass: Array) -> Cells:
        truth = self.pairs // self.size
        predicted = self.pairs - truth * self.size  # `%` takes several times as long
        if self.groups:
            predicted += truth // self.size * self.size
        right = mass * (truth == predicted)
        wrong = mass - right
        tp, fn = self._by_class(truth, right), self._by_class(truth, wrong)
        return _with_the_rest(tp, self._by_class(predicted, wrong), fn)

    def _by_class(self, classes: Array, mass: Array) -> Array:
        totals = np.bincount(classes, mass, self.size * (self.groups or 1))
        return totals.reshape(self.groups, self.size) if self.groups else totals


class _RowCounts(Counts):
    """Rows of many classes. Most metrics need only each class's totals, so the pairs stay one a
    row until they are read: pooling them takes a sort."""

    def __init__(self, truth: Array, pred: Array, size: int) -> None:
        self.size, self._rows = size, np.empty(len(truth), _pair_type(size * size))

        def count(block: slice) -> Array:
            true, predicted, pairs = truth[block], pred[block], self._rows[block]
            np.multiply(true, size, pairs, dtype=pairs.dtype, casting="unsafe")
            np.add(pairs, predicted, pairs, casting="unsafe")
            outcomes = np.multiply(true == predicted, size, dtype=code_type(2 * size))
            np.add(outcomes, true, outcomes, casting="unsafe")
            return np.concatenate(
                [np.bincount(outcomes, None, 2 * size), np.bincount(predicted, None, size)]
            )

        totals = reduce(np.add, map_blocks(count, len(truth), _table_width(size)))
        self._fn, self._tp, self._flagged = totals.reshape(3, size)

    @lazy
    def _pooled(self) -> Counts:
        return _pooled_rows(self.size, self._rows.copy())

    @property
    def pairs(self) -> Array:  # type: ignore[override]
        return self._pooled.pairs

    @property
    def mass(self) -> Array:  # type: ignore[override]
        return self._pooled.mass

    def support(self) -> Array:
        return self._tp + self._fn

    def class_cells(self) -> Cells:
        return _with_the_rest(*np.array([self._tp, self._flagged - self._tp, self._fn], float))

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (self.size, self.pairs, self.mass)


def _with_the_rest(tp: Array, fp: Array, fn: Array) -> Cells:
    return Cells(tp, fp, fn, (tp + fn).sum(axis=-1, keepdims=True) - tp - fn - fp)


def count_pairs(truth: Array, pred: Array, size: int, weights: Array | None = None) -> Counts:
    """Count class positions (booleans for two classes), or each column of two boolean matrices."""
    if size == 2 and weights is None:
        return Counts(2, _FOUR_PAIRS, _count_two(truth, pred))
    if truth.ndim == 2:
        return _by_label(partial(count_pairs, size=2, weights=weights), truth, pred)
    most_pairs = _MAX_DENSE_PAIRS if weights is None else _MAX_WEIGHTED_DENSE_PAIRS
    if size * size > min(max(len(truth), 1 << 12), most_pairs):
        if weights is None:
            return _RowCounts(truth, pred, size)
        return _count_sparse(truth, pred, size, weights)
    pair_type = np.min_scalar_type(size * size)

    def count(block: slice) -> Array:
        pairs = np.multiply(truth[block], size, dtype=pair_type, casting="unsafe")
        pairs += pred[block]
        if weights is None:
            return np.bincount(pairs, minlength=size * size)[None]
        return add_by_code(pairs, size * size, weights[block], np.square(weights[block]))

    totals = reduce(np.add, map_blocks(count, len(truth), _table_width(size * size)))
    pairs = _FOUR_PAIRS if size == 2 else totals[0].nonzero()[0]
    return Counts(size, pairs, *totals[:, pairs])


def count_pairs_by_group(
    truth: Array, pred: Array, size: int, weights: Array | None, groups: Grouping
) -> Counts:
    if truth.ndim == 2:
        count = partial(count_pairs_by_group, size=2, weights=weights, groups=groups)
        return _by_label(count, truth, pred)
    rows = groups.codes.astype(np.int64) * size + truth
    if size != 2:
        return replace(_count_sparse(rows, pred, size, weights), groups=groups.count)
    pairs = rows * 2 + pred
    mass = np.bincount(pairs, weights, 4 * groups.count).reshape(-1, 4)
    if weights is None:
        return Counts(2, _FOUR_PAIRS, mass, None, groups.count)
    squares = np.bincount(pairs, np.square(weights), mass.size).reshape(-1, 4)
    return Counts(2, _FOUR_PAIRS, mass, squares, groups.count)


def add_by_code(codes: Array, size: int, *weights: Array | None) -> Array:
    """`np.bincount` of one block for each of the weights (None counts rows), as float64."""
    if size > _MAX_LANED_BINS or not 4096 < len(codes) <= len(_LANE_OF_ROW):
        return np.array([np.bincount(codes, own, size) for own in weights], np.float64)
    # Several running sums a bin: quicker than one, and they round far less.
    laned = codes.astype(np.uint16)
    laned *= _LANES
    laned += _LANE_OF_ROW[: len(codes)]
    wide = laned.astype(np.intp)
    totals = np.array([np.bincount(wide, own, size * _LANES) for own in weights], np.float64)
    return totals.reshape(len(weights), size, _LANES).sum(axis=2)


def count_true(marks: Array) -> Any:
    """How many are true; for a matrix, in each column."""
    if marks.ndim == 1:
        return np.count_nonzero(marks)
    return np.bitwise_count(np.packbits(marks, axis=0)).sum(axis=0, dtype=np.int64)


def _table_width(bins: int) -> float:
    """The width that makes a block outweigh the table that it fills."""
    return min(1, BLOCK_CELLS / (8 * bins))


def _pair_type(pairs: int) -> type[np.integer[Any]]:
    """Not 16 bits, which NumPy sorts with vector instructions on few processors."""
    return np.uint32 if pairs <= 1 << 32 else np.int64


def _by_label(count: Callable[..., Counts], truth: Array, pred: Array) -> Counts:
    labels = map_tasks(
        lambda at: count(truth[:, at], pred[:, at]), range(truth.shape[1]), truth.size
    )
    mass = np.stack([one.mass for one in labels], -2)
    if labels[0].squares is None:
        return replace(labels[0], mass=mass)
    return replace(
        labels[0], mass=mass, squares=np.stack([one.squared().mass for one in labels], -2)
    )


def _count_two(truth: Array, pred: Array) -> Array:
    def count(block: slice) -> Array:
        true, predicted = truth[block], pred[block]
        tp = count_true(true & predicted)
        fn, fp = count_true(true) - tp, count_true(predicted) - tp
        return np.array((len(true) - tp - fn - fp, fp, fn, tp), np.int64).T

    # These cells are one byte each, so a block holds four times as many.
    return reduce(np.add, map_blocks(count, len(truth), min(width_of(truth), 64) / 4))


def _count_sparse(truth: Array, pred: Array, size: int, weights: Array | None) -> Counts:
    kind = _pair_type((largest(truth) + 1) * size) if weights is None else np.int64
    pairs = np.multiply(truth, size, dtype=kind, casting="unsafe")
    np.add(pairs, pred, pairs, casting="unsafe")
    if weights is None:
        return _pooled_rows(size, pairs)
    return _grouped(size, pairs, weights, np.square(weights))


def _pooled_rows(size: int, pairs: Array) -> Counts:
    """`pairs` has one for each row, and is sorted in place."""
    sort_in_place(pairs)
    edges = edges_of(pairs).nonzero()[0]
    return Counts(size, pairs.take(edges[:-1]).astype(np.int64), edges[1:] - edges[:-1])


def _grouped(
    size: int, pairs: Array, mass: Array, squares: Array | None, kind: Any = None
) -> Counts:
    order = pairs.argsort(kind=kind)
    pairs = pairs[order]
    starts = edges_of(pairs)[:-1].nonzero()[0]
    added = (own if own is None else np.add.reduceat(own[order], starts) for own in (mass, squares))
    return Counts(size, pairs[starts], *added)  # type: ignore[arg-type]
