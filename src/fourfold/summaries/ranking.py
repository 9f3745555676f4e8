"""The ranking summary: one score column in order, with the true class and weight of each entry."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fourfold.base import blocks
from fourfold.base.types import Array
from fourfold.summaries.counts import Grouping, add_by_code, count_true
from fourfold.summaries.segments import Segments
from fourfold.summaries.sorting import edges_of, sort_scores

_ALL = slice(None)


class Steps(NamedTuple):
    """The weight at some distinct scores, from the highest, and the weight at or above each."""

    positives: Any
    negatives: Any
    tp: Array
    fp: Array

    def tilted(self, tilt: int) -> "Steps":
        """As if, at each score, the positives came first (1) or last (-1)."""
        if tilt > 0:
            return Steps(self.positives, 0.0, np.maximum(self.tp, 1e-300), self.fp - self.negatives)
        if tilt < 0:
            return Steps(self.positives, 0.0, np.maximum(self.tp - self.positives, 1e-300), self.fp)
        return self


class Ranking(NamedTuple):
    """Entries by ascending score. They stay one a row: grouping ties costs more than the sort."""

    scores: Array
    classes: Array
    """True for a positive, or the position of the true class in a multiclass task."""
    weights: Array | None = None
    squares: Array | None = None
    """Summed squared weights, where an entry stands for several rows."""
    groups: Grouping | None = None
    """If given, the entries go by group first, and each result has a value for each group."""
    tilt: int = 0

    @classmethod
    def of(
        cls,
        scores: Array,
        classes: Array,
        size: int,
        weights: Array | None,
        in_unit_range: bool = False,
    ) -> "Ranking":
        if weights is None:
            scores, classes = sort_scores(scores, classes, size, in_unit_range=in_unit_range)
            return cls(scores, classes)
        scores, classes, weights = sort_scores(
            scores, classes, size, weights, in_unit_range=in_unit_range
        )
        return cls(scores, classes, weights)

    @classmethod
    def traced(
        cls, scores: Array, classes: Array, weights: Array | None, groups: Grouping | None = None
    ) -> tuple["Ranking", Array]:
        """A ranking, and the row that each of its entries came from."""
        ordered, rows = sort_scores(scores, np.arange(len(scores)), len(scores))
        if groups is None:
            scores = ordered
        else:
            rows = rows[groups.codes[rows].argsort(kind="stable")]
            scores, groups = scores[rows], groups._replace(codes=groups.codes[rows])
        weights = None if weights is None else weights[rows]
        return cls(scores, classes[rows], weights, None, groups), rows

    @classmethod
    def merged(cls, parts: Sequence["Ranking"]) -> "Ranking":
        if len(parts) == 1:
            return parts[0]
        scores = blocks.end_to_end([part.scores for part in parts])
        classes = np.concatenate([part.classes for part in parts])
        carried = []
        if any(part.weights is not None for part in parts):
            carried.append(blocks.end_to_end([part.masses() for part in parts]))
        counted = all(part.squares is part.weights for part in parts)
        if not counted and any(part.squares is not None for part in parts):
            carried.append(np.concatenate([part.squared_masses() for part in parts]))
        if groups := parts[0].groups:
            codes = np.concatenate([part.groups.codes for part in parts if part.groups])
            weights = carried[0] if carried else None
            return cls.traced(scores, classes, weights, groups._replace(codes=codes))[0]
        size = max(int(classes.max()) + 1, 2)
        scores, classes, *masses = sort_scores(scores, classes, size, *carried)
        weights, squares, *_ = *masses, None, None
        return cls(scores, classes, weights, weights if counted else squares, None, parts[0].tilt)

    def masses(self) -> Array:
        return np.ones(len(self.scores)) if self.weights is None else self.weights

    def squared_masses(self) -> Array:
        return np.square(self.masses()) if self.squares is None else self.squares

    def against_rest(self, position: int) -> "Ranking":
        return self._replace(classes=self.classes == position)

    def flipped(self) -> "Ranking":
        """The same binary ranking, as the negative class sees it."""
        if self.groups:
            return Ranking.traced(-self.scores, ~self.classes, self.weights, self.groups)[0]
        weights, squares = (None if own is None else own[::-1] for own in self[2:4])
        return Ranking(-self.scores[::-1], ~self.classes[::-1], weights, squares, None, self.tilt)

    def steps(self) -> tuple[Array, Steps]:
        """Every distinct score, from the highest, with its step."""
        starts, steps = self.steps_in(_ALL)
        return self.scores[starts][::-1], steps

    def over_positives(self, term: Callable[[Steps], Array]) -> tuple[Any, Any, Any]:
        """The sum of `term` over the positives, then the weight of all positives and negatives."""
        if self.groups:
            starts, steps = self.steps_in(_ALL)
            segments = self.segments(starts)
            assert segments is not None
            terms = steps.positives * term(steps)
            return segments.totals(terms), *map(segments.totals, steps[:2])  # type: ignore[return-value]
        if len(self.scores) <= blocks.BLOCK_CELLS:
            return self._block_sum(term, _ALL, 0.0, 0.0)
        spans, above = self.spans()
        sums = blocks.map_tasks(
            lambda at: self._block_sum(term, spans[at], *above[at])[0],
            range(len(spans)),
            len(self.scores),
        )
        return np.sum(sums), *above[-1]

    def spans(self) -> tuple[list[slice], Array]:
        """Blocks that split no tie, from the top, and the (tp, fp) above each, then in all."""
        edges = np.unique(self.scores.searchsorted(self.scores[:: blocks.BLOCK_CELLS])).tolist()
        spans = [slice(*pair) for pair in pairwise([*edges, len(self.scores)])][::-1]
        size = len(self.scores) // (8 if self.weights is None else 1)
        return spans, np.cumsum([(0, 0), *blocks.map_tasks(self._totals, spans, size)], axis=0)

    def class_mass(self, size: int) -> Array:
        return class_mass(self.classes, size, self.weights, self.groups)

    def balanced(self, support: Array) -> "Ranking":
        """The same entries, with each class weighing 1 in all."""
        classes = self.classes.astype(np.intp)
        scale = (1 / support)[(self.groups.codes, classes) if self.groups else classes]
        squares = None if self.squares is None else self.squares * scale**2
        return self._replace(
            weights=scale if self.weights is None else scale * self.weights, squares=squares
        )

    def is_plain(self, span: slice) -> bool:
        """Whether each entry is one unweighted row with a score of its own."""
        scores = self.scores[span]
        return self.weights is None and not np.count_nonzero(scores[1:] == scores[:-1])

    def plain_steps(self, span: slice, tp: float, fp: float) -> tuple[Steps, Array]:
        """Where `is_plain`: a step at each positive and at the foot, and the negatives between."""
        positive = self.classes[span]
        ranks = np.append(len(positive) - 1 - positive.nonzero()[0][::-1], len(positive))
        true = np.arange(tp + 1, tp + len(ranks) + 1)
        false = np.empty(len(ranks) + 1)
        false[0], false[1:] = fp, ranks
        false[1:] -= true - (tp + fp + 1)
        positives = np.ones(len(ranks))
        positives[-1], true[-1] = 0, true[-1] - 1
        return Steps(positives, 0.0, true, false[1:]), false[1:] - false[:-1]

    def segments(self, starts: Array) -> Segments | None:
        """The stretch of steps that each group has."""
        return self.groups and Segments.of_steps(starts, *self.groups)

    def steps_in(self, span: slice, tp: float = 0.0, fp: float = 0.0) -> tuple[Array, Steps]:
        """Where each distinct score starts, and its step. `tp` and `fp` lie above the span."""
        is_edge = edges_of(self.scores[span])
        if self.groups:
            is_edge |= edges_of(self.groups.codes)
        starts, steps = self._steps_between(span, is_edge, tp, fp)
        if segments := self.segments(starts):
            steps = steps._replace(tp=segments.restarted(steps.tp), fp=segments.restarted(steps.fp))
        return starts, steps

    def _steps_between(
        self, span: slice, is_edge: Array, tp: float, fp: float
    ) -> tuple[Array, Steps]:
        edges, positive = is_edge.nonzero()[0], self.classes[span]
        starts = edges[:-1]
        if self.weights is not None:
            positives, negatives = by_step(self.weights[span], positive, starts)
            return starts, Steps(
                positives, negatives, positives.cumsum() + tp, negatives.cumsum() + fp
            )
        below = _positives_below(edges, positive)[::-1]
        true = (tp + below[0]) - below
        false = (tp + fp + len(positive)) - edges[::-1]
        false -= true
        return starts, Steps(true[1:] - true[:-1], false[1:] - false[:-1], true[1:], false[1:])

    def _totals(self, span: slice) -> tuple[Any, Any]:
        positive = self.classes[span]
        if self.weights is None:
            positives = int(np.count_nonzero(positive))
            return float(positives), float(len(positive) - positives)
        weights = self.weights[span]
        on_positives = weights * positive
        return on_positives.sum(), (weights - on_positives).sum()

    def _block_sum(
        self, term: Callable[[Steps], Array], span: slice, tp: float, fp: float
    ) -> tuple[Any, Any, Any]:
        """The sum, and the tp and fp at the foot of the span, given those above it.

        With few ties, only the positives need steps.
        """
        is_edge, positive = edges_of(self.scores[span]), self.classes[span]
        entries = len(positive)
        ties = 0 if is_edge[is_edge.argmin()] else entries + 1 - np.count_nonzero(is_edge)
        if self.weights is None and 32 * ties <= entries:
            places = positive.nonzero()[0]
            true, false = tp + len(places), fp + entries - len(places)
            true_above = np.arange(true, tp, -1.0)
            false_above = (true + false) - places
            false_above -= true_above
            terms = term(Steps(1.0, 0.0, true_above, false_above))
            if ties:  # as among many float32 scores: mending a few beats stepping through all
                tied, steps = self._tied_steps(span, places, (~is_edge).nonzero()[0] - 1, tp, fp)
                terms[tied] = term(steps.tilted(self.tilt))
            return np.add.reduce(terms), true, false
        if self.weights is not None and not ties:
            weights, places = self.weights[span], positive.nonzero()[0][::-1]
            running = (weights * ~positive)[::-1].cumsum()
            positives = weights.take(places)
            steps = Steps(
                positives, 0.0, positives.cumsum() + tp, running.take(entries - 1 - places) + fp
            )
            true, false = tp + positives.sum(), fp + running[-1]
        else:
            _, steps = self._steps_between(span, is_edge, tp, fp)
            true, false = steps.tp[-1], steps.fp[-1]
        return np.add.reduce(steps.positives * term(steps.tilted(self.tilt))), true, false

    def _tied_steps(
        self, span: slice, places: Array, ties: Array, tp: float, fp: float
    ) -> tuple[Array, Steps]:
        """Which of the positives share a score, and their steps. `ties` equal the next entry."""
        scores, positive = self.scores[span], self.classes[span]
        entries = np.column_stack([ties, ties + 1]).ravel()
        entries = entries[positive[entries]]
        starts, ends = (scores.searchsorted(scores[entries], side) for side in ("left", "right"))
        below = places.searchsorted(starts)
        positives, true_above = places.searchsorted(ends) - below, len(places) - below
        false_above = len(scores) - starts - true_above
        steps = Steps(positives, ends - starts - positives, true_above + tp, false_above + fp)
        return places.searchsorted(entries), steps


def _positives_below(edges: Array, positive: Array) -> Array:
    if 16 * len(edges) < len(positive):
        return positive.nonzero()[0].searchsorted(edges)
    running = np.zeros(len(positive) + 1, np.int64)
    running[1:] = positive  # a running sum that also casts is several times slower
    running.cumsum(out=running)
    return running if len(edges) == len(running) else running.take(edges)


def by_step(values: Array, positive: Array, starts: Array) -> tuple[Array, Array]:
    """The entries' values added up for each step, the positives' apart from the negatives'."""
    positives = values * positive
    negatives = values - positives
    if len(starts) < len(values):
        positives, negatives = (np.add.reduceat(own, starts) for own in (positives, negatives))
    return positives[::-1], negatives[::-1]


def class_mass(
    truth: Array, size: int, weights: Array | None, groups: Grouping | None = None
) -> Array:
    """The rows or weight of each class; for a matrix, each label's (without, with)."""
    if size == 2 and weights is None and not groups:
        positives = count_true(truth)
        return np.array([len(truth) - positives, positives], np.int64).T
    if truth.ndim == 2:
        return np.stack([class_mass(column, 2, weights, groups) for column in truth.T], axis=-2)
    if groups:
        codes = groups.codes.astype(np.intp) * size + truth
        return np.bincount(codes, weights, groups.count * size).reshape(-1, size)

    def add(block: slice) -> Array:
        return add_by_code(truth[block], size, None if weights is None else weights[block])[0]

    mass: Array = np.sum(blocks.map_blocks(add, len(truth)), axis=0)
    return mass.astype(np.int64) if weights is None else mass
