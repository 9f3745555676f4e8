"""The counts summary: how much weight falls on each pair of true and predicted class."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import BLOCK_CELLS, largest, map_blocks, map_tasks
from fourfold.base.types import Array
from fourfold.summaries.sorting import sort_in_place

_FOUR_PAIRS = np.arange(4)
_LANES = 16
_LANE_OF_ROW = np.tile(np.arange(_LANES, dtype=np.uint16), BLOCK_CELLS // _LANES)
_MAX_LANED_BINS = 1024
# A larger table misses the cache, and sorting the pairs is quicker.
_MAX_DENSE_PAIRS = 1 << 17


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


class Counts(NamedTuple):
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
        )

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
        return self if self.squares is None else self._replace(mass=self.squares)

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
        fp = self._by_class(predicted, wrong)
        return Cells(tp, fp, fn, (tp + fn).sum(axis=-1, keepdims=True) - tp - fn - fp)

    def _by_class(self, classes: Array, mass: Array) -> Array:
        totals = np.bincount(classes, mass, self.size * (self.groups or 1))
        return totals.reshape(self.groups, self.size) if self.groups else totals


def count_pairs(truth: Array, pred: Array, size: int, weights: Array | None = None) -> Counts:
    """Count class positions (booleans for two classes), or each column of two boolean matrices."""
    if truth.ndim == 2:
        labels = map_tasks(
            lambda label: count_pairs(truth[:, label], pred[:, label], 2, weights),
            range(truth.shape[1]),
            truth.size,
        )
        squares = None if weights is None else np.stack([one.squared().mass for one in labels])
        return Counts(2, _FOUR_PAIRS, np.stack([one.mass for one in labels]), squares)
    if size == 2 and weights is None:
        return Counts(2, _FOUR_PAIRS, _count_two(truth, pred))
    if size * size > min(max(len(truth), 1 << 12), _MAX_DENSE_PAIRS):
        return _count_sparse(truth, pred, size, weights)
    pair_type = np.min_scalar_type(size * size)

    def count(block: slice) -> Array:
        pairs = np.multiply(truth[block], size, dtype=pair_type, casting="unsafe")
        pairs += pred[block]
        if weights is None:
            return np.bincount(pairs, minlength=size * size)[None]
        return add_by_code(pairs, size * size, weights[block], np.square(weights[block]))

    # A block must outweigh the table that it fills.
    totals = reduce(np.add, map_blocks(count, len(truth), min(1, BLOCK_CELLS / (8 * size * size))))
    pairs = _FOUR_PAIRS if size == 2 else totals[0].nonzero()[0]
    return Counts(size, pairs, *totals[:, pairs])


def count_pairs_by_group(
    truth: Array, pred: Array, size: int, weights: Array | None, groups: Grouping
) -> Counts:
    if truth.ndim == 2:
        columns = zip(truth.T, pred.T, strict=True)
        labels = [count_pairs_by_group(*pair, 2, weights, groups) for pair in columns]
        squares = None if weights is None else np.stack([one.squared().mass for one in labels], 1)
        return labels[0]._replace(mass=np.stack([one.mass for one in labels], 1), squares=squares)
    rows = groups.codes.astype(np.int64) * size + truth
    if size != 2:
        return _count_sparse(rows, pred, size, weights)._replace(groups=groups.count)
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


def _count_two(truth: Array, pred: Array) -> Array:
    def count(block: slice) -> Array:
        true, predicted = truth[block], pred[block]
        tp = np.count_nonzero(true & predicted)
        fn, fp = np.count_nonzero(true) - tp, np.count_nonzero(predicted) - tp
        return np.array((len(true) - tp - fn - fp, fp, fn, tp), np.int64)

    # These rows are one byte each, so a block holds eight times as many.
    return reduce(np.add, map_blocks(count, len(truth), 1 / 8))


def _count_sparse(truth: Array, pred: Array, size: int, weights: Array | None) -> Counts:
    narrow = weights is None and (largest(truth) + 1) * size <= 1 << 32
    pairs = np.multiply(truth, size, dtype=np.uint32 if narrow else np.int64, casting="unsafe")
    np.add(pairs, pred, pairs, casting="unsafe")
    if weights is not None:
        return _grouped(size, pairs, weights, np.square(weights))
    sort_in_place(pairs)
    edges = np.concatenate([[True], pairs[1:] != pairs[:-1], [True]]).nonzero()[0]
    return Counts(size, pairs.take(edges[:-1]).astype(np.int64), edges[1:] - edges[:-1])


def _grouped(size: int, pairs: Array, mass: Array, squares: Array | None) -> Counts:
    order = pairs.argsort()
    pairs = pairs[order]
    starts = np.diff(pairs, prepend=-1).nonzero()[0]
    added = (own if own is None else np.add.reduceat(own[order], starts) for own in (mass, squares))
    return Counts(size, pairs[starts], *added)  # type: ignore[arg-type]
