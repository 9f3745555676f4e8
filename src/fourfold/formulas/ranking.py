"""Metrics of how the scores order the rows, whatever the threshold."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.base.types import Array
from fourfold.formulas.catalogue import metric
from fourfold.formulas.counts import NO_POSITIVE, ONE_CLASS
from fourfold.summaries.ranking import Ranking, Steps


class Context(NamedTuple):
    """What a step's influence depends on, beyond the step."""

    positives: Any
    negatives: Any
    value: Any
    below: Callable[[Array], Array]
    """Adds up a value over each step and all lower ones."""


def _placements(s: Steps, c: Context) -> tuple[Any, Any, Any]:
    """DeLong's: the share of the other class that a row is in the right order with."""
    positive = (1 - c.value) / c.positives - (s.fp - s.negatives / 2) / (c.positives * c.negatives)
    above = (s.tp - s.positives) / (c.positives * c.negatives) - c.value / c.negatives
    return positive, above + s.positives / (2 * c.positives * c.negatives), above


def _precision_slopes(s: Steps, c: Context) -> tuple[Any, Any, Any]:
    """A row changes the precision at every positive that it is not below."""
    flagged = s.tp + s.fp
    precision, share = s.tp / flagged, s.positives / flagged
    lowered = share * precision
    negative = c.below(lowered) / -c.positives
    return (precision + c.below(share - lowered) - c.value) / c.positives, negative, negative


@metric(
    "ranking",
    aliases=("auc", "auroc"),
    undefined=ONE_CLASS,
    chance=lambda shares: 0.5,
    influence=_placements,
    unseen_loss=0.4,
    variance_name="delong",
)
def roc_auc(r: Ranking) -> Any:
    """The chance that a positive outscores a negative; a tie counts half."""
    lost, positives, negatives = r.over_positives(lambda s: s.fp - s.negatives / 2)
    return 1 - lost / positives / negatives


@metric(
    "ranking",
    aliases=("ap", "auprc", "pr_auc"),
    undefined=NO_POSITIVE,
    chance=lambda shares: shares[..., 1],
    influence=_precision_slopes,
)
def average_precision(r: Ranking) -> Any:
    """The mean, over positives, of the precision at their score: steps, not trapezoids."""
    total, positives, _ = r.over_positives(lambda s: s.tp / (s.tp + s.fp))
    return total / positives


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
    support = columns[0].class_mass(len(columns))

    def against_others(own: int) -> Any:
        return roc_auc(columns[own].balanced(support).against_rest(own))

    aucs = map_tasks(against_others, range(len(columns)), len(columns) * len(columns[0].scores))
    present = support > 0
    return np.stack(aucs, axis=-1).sum(axis=-1, where=present) / present.sum(axis=-1)
