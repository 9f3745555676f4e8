"""All that is kept of some rows: the three summaries, and what they describe."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from fourfold.base.blocks import by_column, map_blocks, map_rows, map_tasks
from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.inputs.batch import Batch, Outputs
from fourfold.inputs.classes import Classes
from fourfold.inputs.thresholds import Thresholds
from fourfold.summaries.counts import Counts, add_by_code, count_pairs
from fourfold.summaries.ranking import Ranking
from fourfold.summaries.scores import log_odds, predictions
from fourfold.summaries.sums import Sums, Tally, merge_sums, sum_rows


class Needs(NamedTuple):
    """Which summaries to build."""

    counts: bool
    ranking: bool
    sums: Mapping[str, Tally]


class Summary(NamedTuple):
    classes: Classes
    rows: int
    has: Outputs
    threshold: Thresholds | None
    counts: Counts | None
    rankings: tuple[Ranking, ...] | None
    """One for each score column."""
    sums: Sums
    class_mass: Array | None
    """Kept only where there are neither counts nor rankings: see `support`."""

    def support(self) -> Array:
        """The rows or weight of each class; for a multilabel task, (labels, 2) without and with."""
        if self.counts is not None:
            return self.counts.support()
        if self.rankings is None:
            assert self.class_mass is not None
            return self.class_mass
        if self.classes.task == "multilabel":
            return np.stack([_class_mass(one.classes, 2, one.weights) for one in self.rankings])
        _, classes, weights = self.rankings[0]
        return _class_mass(classes, len(self.classes.labels), weights)


def summarize(batch: Batch, needs: Needs) -> Summary:
    classes, truth, _, scores, weights = batch[:5]
    size = len(classes.labels) if classes.task == "multiclass" else 2
    pred = predictions(batch) if needs.counts else None
    counts = None if pred is None else count_pairs(truth, pred, size, weights)
    rankings = _rankings(batch, scores, size) if needs.ranking and scores is not None else None
    sums = sum_rows(batch._replace(pred=pred), needs.sums) if needs.sums else {}
    mass = _class_mass(truth, size, weights) if counts is None and rankings is None else None
    return Summary(classes, len(truth), batch.has, batch.threshold, counts, rankings, sums, mass)


def merge(parts: Sequence[Summary]) -> Summary:
    """The summary of all the parts' rows together."""
    first = parts[0]
    if any(part.classes != first.classes or part.has.scores != first.has.scores for part in parts):
        raise InputError("Only summaries of the same classes and kind of output can be merged.")
    counts = [part.counts for part in parts if part.counts is not None]
    rankings = [part.rankings for part in parts if part.rankings is not None]
    counted, ranked = len(counts) == len(parts), len(rankings) == len(parts)
    return Summary(
        first.classes,
        sum(part.rows for part in parts),
        Outputs(*map(all, zip(*(part.has for part in parts), strict=True))),
        first.threshold if all(part.threshold is not None for part in parts) else None,
        reduce(Counts.merge, counts) if counted else None,
        tuple(map(Ranking.merged, zip(*rankings, strict=True))) if ranked else None,
        reduce(merge_sums, (part.sums for part in parts)),
        None if counted or ranked else reduce(np.add, (part.support() for part in parts)),
    )


def _rankings(batch: Batch, scores: Array, size: int) -> tuple[Ranking, ...]:
    truth, weights = batch.truth, batch.weights
    if scores.ndim == 1:
        return (Ranking.of(scores, truth, 2, weights, batch.in_unit_range),)
    if batch.logits and truth.ndim == 1:
        scores = map_rows(log_odds, scores, np.empty(scores.shape, order="F"))
    columns = by_column(scores)

    def rank(column: int) -> Ranking:
        classes = truth if truth.ndim == 1 else truth[:, column]
        return Ranking.of(columns[:, column], classes, size, weights, batch.in_unit_range)

    return tuple(map_tasks(rank, range(columns.shape[1]), columns.size))


def _class_mass(truth: Array, size: int, weights: Array | None) -> Array:
    if truth.ndim == 2:
        return np.stack([_class_mass(column, 2, weights) for column in truth.T])
    if weights is None and size == 2:
        positives = np.count_nonzero(truth)
        return np.array([len(truth) - positives, positives], np.int64)

    def add(block: slice) -> Array:
        return add_by_code(truth[block], size, None if weights is None else weights[block])[0]

    mass: Array = np.sum(map_blocks(add, len(truth)), axis=0)
    return mass.astype(np.int64) if weights is None else mass
