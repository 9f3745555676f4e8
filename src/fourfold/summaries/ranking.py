"""The ranking summary: one score column in order, with the true class and weight of each entry."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fourfold.base import blocks
from fourfold.base.types import Array
from fourfold.summaries.counts import add_by_code
from fourfold.summaries.sorting import sort_scores


class Steps(NamedTuple):
    """The weight at some distinct scores, and the weight at or above each."""

    positives: Any
    negatives: Any
    tp: Array
    fp: Array


class Ranking(NamedTuple):
    """Entries by ascending score. They stay one a row: grouping ties costs more than the sort."""

    scores: Array
    classes: Array
    """True for a positive, or the position of the true class in a multiclass task."""
    weights: Array | None = None

    @classmethod
    def of(
        cls,
        scores: Array,
        classes: Array,
        size: int,
        weights: Array | None,
        in_unit_range: bool = False,
    ) -> "Ranking":
        carried = () if weights is None else (weights,)
        return cls(*sort_scores(scores, classes, size, *carried, in_unit_range=in_unit_range))

    @classmethod
    def merged(cls, parts: Sequence["Ranking"]) -> "Ranking":
        classes = np.concatenate([part.classes for part in parts])
        weights = None
        if any(part.weights is not None for part in parts):
            weights = np.concatenate([part.masses() for part in parts])
        scores = np.concatenate([part.scores for part in parts])
        return cls.of(scores, classes, max(int(classes.max()) + 1, 2), weights)

    def masses(self) -> Array:
        return np.ones(len(self.scores)) if self.weights is None else self.weights

    def against_rest(self, position: int) -> "Ranking":
        return self._replace(classes=self.classes == position)

    def flipped(self) -> "Ranking":
        """The same binary ranking, as the negative class sees it."""
        weights = None if self.weights is None else self.weights[::-1]
        return Ranking(-self.scores[::-1], ~self.classes[::-1], weights)

    def steps(self) -> tuple[Array, Steps]:
        """Every distinct score, from the highest, with its step."""
        starts, steps = self._tied_steps(slice(None), 0.0, 0.0)
        return self.scores[starts][::-1], steps

    def over_positives(self, term: Callable[[Steps], Array]) -> tuple[Any, Any, Any]:
        """The sum of `term` over the positives, then the weight of all positives and negatives."""
        if len(self.scores) <= blocks.BLOCK_CELLS:
            return self._block_sum(term, slice(None), 0.0, 0.0), *self._totals(slice(None))
        edges = np.unique(self.scores.searchsorted(self.scores[:: blocks.BLOCK_CELLS])).tolist()
        spans = [slice(*pair) for pair in pairwise([*edges, len(self.scores)])][::-1]
        size = len(self.scores) // (8 if self.weights is None else 1)
        above = np.cumsum([(0, 0), *blocks.map_tasks(self._totals, spans, size)], axis=0)
        sums = blocks.map_tasks(
            lambda at: self._block_sum(term, spans[at], *above[at]),
            range(len(spans)),
            len(self.scores),
        )
        return np.sum(sums), *above[-1]

    def wins(self, position: int, size: int) -> Array:
        """For each class, the weight of its pairs with class `position` that the latter leads."""
        starts, steps = self.against_rest(position)._tied_steps(slice(None), 0.0, 0.0)
        leads = (steps.tp - steps.positives / 2)[::-1]
        if len(starts) < len(self.scores):
            leads = leads.repeat(np.diff(starts, append=len(self.scores)))
        if self.weights is not None:
            leads = leads * self.weights
        return np.sum(
            blocks.map_blocks(
                lambda b: add_by_code(self.classes[b], size, leads[b])[0], len(leads)
            ),
            axis=0,
        )

    def _totals(self, span: slice) -> tuple[Any, Any]:
        positive = self.classes[span]
        if self.weights is None:
            positives = np.count_nonzero(positive)
            return float(positives), float(len(positive) - positives)
        weights = self.weights[span]
        on_positives = weights * positive
        return on_positives.sum(), (weights - on_positives).sum()

    def _block_sum(self, term: Callable[[Steps], Array], span: slice, tp: float, fp: float) -> Any:
        """`tp` and `fp` are the weights above the span, which splits no tie."""
        scores = self.scores[span]
        if self.weights is not None or np.count_nonzero(scores[1:] == scores[:-1]):
            _, steps = self._tied_steps(span, tp, fp)
            return (steps.positives * term(steps)).sum()
        # Without ties or weights, the positives' ranks say everything.
        places = self.classes[span].nonzero()[0]
        true_above = np.arange(tp + len(places), tp, -1.0)
        false_above = (tp + fp + len(scores)) - places
        false_above -= true_above
        return np.add.reduce(term(Steps(1.0, 0.0, true_above, false_above)))

    def _tied_steps(self, span: slice, tp: float, fp: float) -> tuple[Array, Steps]:
        """Where each distinct score starts, and the steps from the highest score down."""
        scores, positive = self.scores[span], self.classes[span]
        is_edge = np.ones(len(scores) + 1, bool)
        np.not_equal(scores[1:], scores[:-1], is_edge[1:-1])
        edges = is_edge.nonzero()[0]
        starts = edges[:-1]
        if self.weights is None:
            rows = len(scores) - edges[::-1]
            running = np.zeros(len(scores) + 1, np.int64)
            np.cumsum(positive[::-1], out=running[1:])
            true = running if len(rows) == len(running) else running.take(rows)
            true, false = true + tp, (rows - true) + fp
            return starts, Steps(true[1:] - true[:-1], false[1:] - false[:-1], true[1:], false[1:])
        positives = self.weights[span] * positive
        negatives = self.weights[span] - positives
        if len(starts) < len(scores):
            positives, negatives = (np.add.reduceat(own, starts) for own in (positives, negatives))
        positives, negatives = positives[::-1], negatives[::-1]
        return starts, Steps(positives, negatives, positives.cumsum() + tp, negatives.cumsum() + fp)
