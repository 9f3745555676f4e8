"""The bootstrap. Rows are never copied: a resample gives each a new weight."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.base.lazy import lazy
from fourfold.base.types import Array
from fourfold.formulas.scorecard import Scorecard
from fourfold.inputs.batch import ARRAYS, Batch
from fourfold.summaries.counts import Counts, count_pairs
from fourfold.summaries.ranking import Ranking, Steps, class_mass
from fourfold.summaries.scores import predictions
from fourfold.summaries.summary import Needs, Summary, ranked_columns
from fourfold.summaries.sums import sum_rows

T = TypeVar("T")

# How many of the 256 values of a byte give each weight: Poisson's, with mean and variance just 1.
_BYTES_FOR_WEIGHT = (94, 95, 46, 16, 4, 1)
_RESAMPLES_A_TASK = 25


class Resampler:
    """Resamples one or more models' outputs for the same rows, all with the same draws."""

    def __init__(
        self, batches: Sequence[Batch], resamples: int, seed: int, prevalence: float | None = None
    ) -> None:
        self.resamples, self.seed, self.prevalence = resamples, seed, prevalence
        order = _canonical_order(batches)
        self.batches = [batch.mapped(lambda values: values[order]) for batch in batches]
        cluster = batches[0].cluster
        self._units, self._unit_of_row = len(order), None
        if cluster:
            rank = np.argsort(np.argsort(np.array([repr(key) for key in cluster.keys])))
            self._units, self._unit_of_row = len(rank), rank[cluster.codes[order]]

    def over(
        self, summaries: Sequence[Summary], needs: Needs, read: Callable[[list[Scorecard]], T]
    ) -> list[T]:
        """What `read` gives for each resample's scorecards, one a model."""
        pairs = zip(self.batches, summaries, strict=True)
        models = [_Model(batch, summary, needs) for batch, summary in pairs]

        def run(start: int) -> list[T]:
            return [
                read([model.reweighted(own) for model in models]) for own in self._weights(start)
            ]

        starts = range(0, self.resamples, _RESAMPLES_A_TASK)
        rows = len(self.batches[0].truth)
        # Short arrays spend their time in the interpreter, where threads only take turns.
        done = map_tasks(run, starts, rows * self.resamples if rows > 30_000 else 0)
        return [result for task in done for result in task]

    def _weights(self, start: int) -> Iterator[Array]:
        batch, bits = self.batches[0], np.random.SFC64([self.seed, start])
        for _ in range(min(_RESAMPLES_A_TASK, self.resamples - start)):
            pairs = bits.random_raw(self._units // 8 + 1).view(np.uint16)
            weights = _poisson_pairs().take(pairs).view(np.uint8)[: self._units]
            if self._unit_of_row is not None:
                weights = weights.take(self._unit_of_row)
            if batch.weights is not None:
                weights = weights * batch.weights
            if self.prevalence:
                negatives, positives = class_mass(batch.truth, 2, weights)
                odds = positives / negatives * (1 - self.prevalence) / self.prevalence
                weights = weights * np.where(batch.truth, 1, odds)
            yield weights


def drawn_counts(counts: Counts, resamples: int, seed: int) -> Counts:
    """Resamples of unweighted, independent rows, drawn as cells: each is a group."""
    rows = counts.mass.sum()
    mass = np.random.default_rng(seed).multinomial(rows, counts.mass / rows, resamples)
    if counts.size == 2:
        return counts._replace(mass=mass, groups=resamples)
    pairs = np.arange(resamples)[:, None] * counts.size**2 + counts.pairs
    return Counts(counts.size, pairs.ravel(), mass.ravel(), None, resamples)


@cache
def _poisson_pairs() -> Array:
    """Two weights for each pair of random bytes, which halves the look-ups."""
    weights = np.repeat(np.arange(6, dtype=np.uint8), _BYTES_FOR_WEIGHT)
    return weights[np.arange(1 << 16, dtype=np.uint16).view(np.uint8)].view(np.uint16)


def _canonical_order(batches: Sequence[Batch]) -> Array:
    """An order that depends on the rows alone, so that shuffling them changes no draw."""
    arrays = [getattr(batch, name) for name in ARRAYS for batch in batches]
    keys = []
    for values in (values for values in arrays if values is not None):
        if values.ndim == 2:
            mixer = np.random.default_rng(0).integers(1, 1 << 63, values.shape[1], np.uint64) | 1
            values = (values.astype(np.float64).view(np.uint64) * mixer).sum(axis=1)
        keys.append(values)
    return np.lexsort(keys[::-1])


class _Model:
    def __init__(self, batch: Batch, summary: Summary, needs: Needs) -> None:
        self.summary, self.needs = summary, needs
        self.batch = batch._replace(pred=predictions(batch))
        ranked = needs.ranking and batch.scores is not None
        self._columns = [_Column(*column) for column in ranked_columns(batch)] if ranked else []

    def reweighted(self, weights: Array) -> Scorecard:
        batch, needs, counts, sums = self.batch, self.needs, None, {}
        size = self.summary.counts.size if self.summary.counts else 2
        if needs.counts and batch.pred is not None:
            counts = count_pairs(batch.truth, batch.pred, size, weights.astype(np.float64))
        if needs.sums:
            sums = sum_rows(batch._replace(weights=weights.astype(np.float64)), needs.sums)
        rankings: Any = tuple(column.reweighted(weights) for column in self._columns) or None
        mass = None
        if counts is None and (batch.classes.task != "binary" or not rankings):
            mass = class_mass(batch.truth, len(batch.classes.labels), weights)
        return Scorecard(
            self.summary._replace(
                counts=counts, rankings=rankings, sums=sums, class_mass=mass, grid=0
            )
        )


class _Column:
    """One score column, sorted once for all resamples."""

    def __init__(self, scores: Array, classes: Array) -> None:
        self.ranking, self.rows = Ranking.traced(scores, classes, None)
        if classes.dtype != bool:
            return
        positive, scores, rows = (
            own[::-1] for own in (self.ranking.classes, -self.ranking.scores, self.rows)
        )
        self.positive_rows, self.negative_rows = rows[positive], rows[~positive]
        own, others = scores[positive], scores[~positive]
        self.through = others.searchsorted(own, "right")
        self.above, self.own_through = others.searchsorted(own), own.searchsorted(own, "right")
        self.tied = bool((self.above != self.through).any() or (own[1:] == own[:-1]).any())

    def reweighted(self, weights: Array) -> "Ranking | _Reweighted":
        if self.ranking.classes.dtype == bool:
            return _Reweighted(self, weights)
        return self.whole(weights)

    def whole(self, weights: Array) -> Ranking:
        return self.ranking._replace(weights=weights.take(self.rows).astype(np.float64))


class _Reweighted:
    """Stands in for a binary `Ranking`, with a step for each positive row."""

    def __init__(self, column: _Column, weights: Array) -> None:
        self._column, self._weights = column, weights

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ranking, name)

    def over_positives(self, term: Callable[[Steps], Array]) -> tuple[Any, Any, Any]:
        steps, positives, negatives = self._steps
        # A row that was not drawn has no weight, and may have no value.
        terms = steps.positives * term(steps._replace(tp=np.maximum(steps.tp, 1e-300)))
        return terms.sum(), positives, negatives

    @lazy
    def _ranking(self) -> Ranking:
        return self._column.whole(self._weights)

    @lazy
    def _steps(self) -> tuple[Steps, Any, Any]:
        column, weights = self._column, self._weights
        positives = weights.take(column.positive_rows)
        true, false = _running(positives), _running(weights.take(column.negative_rows))
        fp = false.take(column.through).astype(np.float64)
        totals = np.float64(true[-1]), np.float64(false[-1])
        if not column.tied:
            return Steps(positives, 0.0, true[1:], fp), *totals
        return Steps(
            positives, fp - false.take(column.above), true.take(column.own_through), fp
        ), *totals


def _running(weights: Array) -> Array:
    sums = np.zeros(len(weights) + 1, np.int64 if weights.dtype.kind == "u" else np.float64)
    np.cumsum(weights, out=sums[1:])
    return sums
