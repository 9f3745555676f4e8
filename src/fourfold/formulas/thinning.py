"""A few thresholds or points that stand for all, so that drawing does not grow with the rows."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil, isfinite, log10

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas.curves import cells_above, cells_at_thresholds, masses_from
from fourfold.summaries.counts import Cells
from fourfold.summaries.ranking import Ranking

POINTS = 1000
"""About one for each pixel along a curve."""
_RARE = 1 / 16
_RUN = 64


def outline(ranking: Ranking) -> tuple[Array, Cells]:
    """Like `cells_at_thresholds`, with exact cells, but at no more than a few thousand."""
    scores = ranking.scores
    if len(scores) <= 2 * POINTS:
        return cells_at_thresholds(ranking)
    chosen = scores[np.concatenate([spread(len(scores), POINTS), *_where_mass_is(ranking)])]
    # The score below each keeps both ends of a step, however many rows tie on it.
    below = scores[np.maximum(scores.searchsorted(chosen) - 1, 0)]
    thresholds = np.unique(np.concatenate([chosen, below]))[::-1]
    c = cells_above(ranking, thresholds[::-1]).mapped(np.flip)
    tp, fp = np.append(c.tp, c.positives[0]), np.append(c.fp, c.negatives[0])
    return np.append(thresholds, -np.inf), Cells(tp, fp, np.append(c.fn, 0), np.append(c.tn, 0))


def spread(size: int, count: int) -> Array:
    """Ascending places, evenly spaced and then closer towards both ends."""
    ends = np.geomspace(1, size, count // 4).astype(np.intp)
    even = np.linspace(0, size - 1, count).astype(np.intp)
    return np.unique(np.concatenate([even, ends - 1, size - ends]))


def round_numbers_between(scores: Array) -> list[float]:
    """A short decimal between each of these finite scores and the next, and beyond both ends."""
    distinct = np.unique(scores).tolist() or [0.0]
    margin = (distinct[-1] / 50 - distinct[0] / 50) or abs(distinct[0]) or 1.0
    edges = [distinct[0] - margin, *distinct, distinct[-1] + margin]
    return sorted(
        {
            round(low / 2 + high / 2, ceil(-log10(half))) + 0.0
            for low, high in pairwise(edges)
            if isfinite(half := high / 2 - low / 2) and half > 0
        }
    )


def thinned(x: Array, y: Array, count: int = POINTS) -> tuple[Array, Array]:
    """The points of any line that keep it within 1/`count` of its length from where it was."""
    if len(x) <= 2 * count:
        return x, y
    moves = sum(np.abs(np.diff(own)) / (_extent(own) or 1) for own in (x, y))
    travelled = np.cumsum(np.nan_to_num(moves, copy=False))
    reached = travelled.searchsorted(np.linspace(0, travelled[-1], count))
    kept = np.unique(np.concatenate([reached, reached + 1, spread(len(x), count // 2)]))
    return x[kept], y[kept]


def _extent(values: Array) -> float:
    return float(np.fmax.reduce(values) - np.fmin.reduce(values))


def _where_mass_is(ranking: Ranking) -> list[Array]:
    """Places that even spacing would step over: those of a rare class, or of heavy rows."""
    positive = ranking.classes
    if ranking.weights is not None:
        return list(_even_by_weight(ranking, ranking.weights))
    share = np.count_nonzero(positive) / len(positive)
    if _RARE < share < 1 - _RARE:
        return []
    places = (positive if share < 0.5 else ~positive).nonzero()[0]
    return [places[:: len(places) // POINTS + 1]]


def _even_by_weight(ranking: Ranking, weights: Array) -> Iterator[Array]:
    """For each class, the places that cut its weight into equal parts."""
    starts = np.arange(0, len(weights), _RUN)
    for is_positive, masses in zip((True, False), masses_from(ranking, starts), strict=True):
        # A running sum over all entries is slow, so it goes only through the runs with a cut.
        running = masses.cumsum()
        cuts = np.linspace(0, running[-1], POINTS // 2)
        runs = running.searchsorted(cuts)
        entries = np.minimum(starts[runs, None] + np.arange(_RUN), len(weights) - 1)
        own = weights[entries] * (ranking.classes[entries] == is_positive)
        short = own.cumsum(axis=1) < (cuts - running[runs] + masses[runs])[:, None]
        yield entries[np.arange(len(cuts)), short[:, :-1].sum(axis=1)]
