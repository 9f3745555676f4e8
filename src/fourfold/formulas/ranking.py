"""Metrics of how the scores order the rows, whatever the threshold."""

from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.formulas.catalogue import metric
from fourfold.formulas.counts import NO_POSITIVE, ONE_CLASS
from fourfold.summaries.ranking import Ranking


@metric("ranking", aliases=("auc", "auroc"), undefined=ONE_CLASS, chance=lambda shares: 0.5)
def roc_auc(r: Ranking) -> Any:
    """The chance that a positive outscores a negative; a tie counts half."""
    lost, positives, negatives = r.over_positives(lambda s: s.fp - s.negatives / 2)
    return 1 - lost / positives / negatives if positives and negatives else nan


@metric(
    "ranking",
    aliases=("ap", "auprc", "pr_auc"),
    undefined=NO_POSITIVE,
    chance=lambda shares: shares[..., 1],
)
def average_precision(r: Ranking) -> Any:
    """The mean, over positives, of the precision at their score: steps, not trapezoids."""
    total, positives, _ = r.over_positives(lambda s: s.tp / (s.tp + s.fp))
    return total / positives if positives else nan


@metric(
    "ranking",
    aliases=("auc_ovo",),
    undefined=ONE_CLASS,
    tasks=("multiclass",),
    per_class=(),
    overall={"multiclass": "joint"},
    chance=lambda shares: 0.5,
)
def roc_auc_ovo(columns: Sequence[Ranking]) -> Any:
    """Hand and Till's mean AUC over all pairs of classes that have rows."""
    size = len(columns)
    support = np.bincount(columns[0].classes, columns[0].weights, size)
    present = support.nonzero()[0]

    def against_others(own: int) -> Any:
        others = present[present != own]
        return (columns[own].wins(own, size)[others] / support[others] / support[own]).sum()

    total = np.sum(map_tasks(against_others, present.tolist(), size * len(columns[0].scores)))
    return total / (len(present) * (len(present) - 1))
