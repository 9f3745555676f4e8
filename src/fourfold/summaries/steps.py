"""Walks down a stretch of sorted scores: the weight at each distinct score, and above it."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from fourfold.base.types import Array
from fourfold.summaries.sorting import edges_of


class Steps(NamedTuple):
    """The weight at some distinct scores, from the highest, and the weight at or above each."""

    positives: Any
    negatives: Any
    tp: Any
    fp: Any

    def tilted(self, tilt: int) -> "Steps":
        """As if, at each score, the positives came first (1) or last (-1)."""
        if tilt > 0:
            return Steps(self.positives, 0.0, np.maximum(self.tp, 1e-300), self.fp - self.negatives)
        if tilt < 0:
            return Steps(self.positives, 0.0, np.maximum(self.tp - self.positives, 1e-300), self.fp)
        return self


Term: TypeAlias = Callable[[Steps], Any]


class Ranked(Protocol):
    """All that a ranking metric's formula reads, so that resamples and tensors can stand in."""

    def over_positives(self, term: Term, is_linear: bool = False) -> tuple[Any, Any, Any]:
        """The sum of `term` over the positives, then the weight of all positives and negatives.

        `is_linear` promises that the sum of the terms is the term of the sums, which is quicker.
        """


class Stretch(NamedTuple):
    """Entries by ascending score, and the weight of the positives and negatives above them."""

    scores: Array
    positive: Array
    weights: Array | None
    tp: float = 0.0
    fp: float = 0.0

    def totals(self) -> tuple[Any, Any]:
        """The weight of its own positives and negatives."""
        if self.weights is None:
            positives = int(np.count_nonzero(self.positive))
            return float(positives), float(len(self.positive) - positives)
        on_positives = self.weights * self.positive
        return on_positives.sum(), (self.weights - on_positives).sum()

    def steps(self, is_edge: Array) -> tuple[Array, Steps]:
        """Where each step starts, and the steps."""
        _, positive, weights, tp, fp = self
        edges = is_edge.nonzero()[0]
        starts = edges[:-1]
        if weights is not None:
            positives, negatives = by_step(weights, positive, starts)
            true, false = positives.cumsum() + tp, negatives.cumsum() + fp
            return starts, Steps(positives, negatives, true, false)
        below = _positives_below(edges, positive)[::-1]
        true = (tp + below[0]) - below
        false = (tp + fp + len(positive)) - edges[::-1]
        false -= true
        return starts, Steps(true[1:] - true[:-1], false[1:] - false[:-1], true[1:], false[1:])

    def over_positives(self, term: Term, is_linear: bool, tilt: int) -> tuple[Any, Any, Any]:
        """The sum of `term` over the positives, and the tp and fp at the foot of the stretch.

        With few ties, only the positives need steps.
        """
        scores, positive, weights, tp, fp = self
        is_edge = edges_of(scores)
        ties = 0 if is_edge[is_edge.argmin()] else len(is_edge) - np.count_nonzero(is_edge)
        if weights is None and 32 * ties <= len(scores):
            places = positive.nonzero()[0]
            true, false = tp + len(places), fp + len(scores) - len(places)
            if is_linear:  # so it can be applied once, to the sums
                all_tp = (true + tp + 1) * len(places) / 2
                all_fp = np.float64(
                    (true + false) * len(places) - int(np.add.reduce(places)) - all_tp
                )
                total = term(Steps(len(places), 0.0, all_tp, all_fp))
            else:
                total = np.add.reduce(term(self._apart(places, np.arange(true, tp, -1.0))))
            if ties:  # as among many float32 scores: mending a few beats stepping through all
                total += self._lost_to_ties(term, places, is_edge, tilt)
            return total, true, false
        if weights is not None and not ties:
            places, running = positive.nonzero()[0][::-1], (weights * ~positive)[::-1].cumsum()
            positives, false_above = weights.take(places), running.take(len(scores) - 1 - places)
            steps = Steps(positives, 0.0, positives.cumsum() + tp, false_above + fp)
            true, false = tp + positives.sum(), fp + running[-1]
        else:
            _, steps = self.steps(is_edge)
            true, false = steps.tp[-1], steps.fp[-1]
        return np.add.reduce(steps.positives * term(steps.tilted(tilt))), true, false

    def _apart(self, places: Array, true_above: Array) -> Steps:
        """The steps at some places, as if each were a positive with a score of its own."""
        false_above = (self.tp + self.fp + len(self.scores)) - places
        false_above -= true_above
        return Steps(1.0, 0.0, true_above, false_above)

    def _lost_to_ties(self, term: Term, places: Array, is_edge: Array, tilt: int) -> Any:
        tied = (~(is_edge[:-1] & is_edge[1:])).nonzero()[0]
        firsts, is_positive = is_edge.take(tied).nonzero()[0], self.positive.take(tied)
        positives, negatives = by_step(np.ones(len(tied)), is_positive, firsts)
        true_above = (self.tp + len(places)) - places.searchsorted(tied)
        at_firsts = self._apart(tied.take(firsts)[::-1], true_above.take(firsts)[::-1])
        steps = Steps(positives, negatives, at_firsts.tp, at_firsts.fp).tilted(tilt)
        apart = self._apart(tied[is_positive], true_above[is_positive])
        return np.add.reduce(positives * term(steps)) - np.add.reduce(term(apart))


def by_step(values: Array, positive: Array, starts: Array) -> tuple[Array, Array]:
    """The entries' values added up for each step, the positives' apart from the negatives'."""
    positives = values * positive
    negatives = values - positives
    if len(starts) < len(values):
        positives, negatives = (np.add.reduceat(own, starts) for own in (positives, negatives))
    return positives[::-1], negatives[::-1]


def _positives_below(edges: Array, positive: Array) -> Array:
    if 16 * len(edges) < len(positive):
        return positive.nonzero()[0].searchsorted(edges)
    running = np.zeros(len(positive) + 1, np.int64)
    running[1:] = positive  # a running sum that also casts is several times slower
    running.cumsum(out=running)
    return running if len(edges) == len(running) else running.take(edges)
