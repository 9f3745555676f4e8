"""Areas under curves that scikit-learn offers and the catalogue does not."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fourfold.base.blocks import map_tasks
from fourfold.base.types import Array
from fourfold.formulas.ranking import roc_auc
from fourfold.summaries.ranking import Ranking
from fourfold.summaries.steps import Steps


def partial_roc_auc(r: Ranking, max_fpr: float) -> Any:
    """The area up to `max_fpr`, with McClish's rescaling: chance scores 0.5, and the best 1."""
    allowed = max_fpr * r.class_mass(2)[0]

    def width_after(s: Steps) -> Array:
        """How much of the allowed width lies right of these positives; a tie rises on a slope."""
        left = np.maximum(allowed - (s.fp - s.negatives), 0)
        sloped = np.minimum(left, s.negatives)
        risen = np.divide(sloped, s.negatives, out=np.ones(len(left)), where=s.negatives > 0)
        return risen * (left - sloped / 2)

    area, positives, negatives = r.over_positives(width_after)
    by_chance = max_fpr**2 / 2
    return (1 + (area / positives / negatives - by_chance) / (max_fpr - by_chance)) / 2


def roc_auc_ovo_weighted(rankings: Sequence[Ranking]) -> Any:
    """The mean AUC over pairs of classes, each pair weighted by its rows."""
    support = np.bincount(rankings[0].classes, minlength=len(rankings))
    present = support.nonzero()[0]

    def against_others(own: int) -> Any:
        """Each other class weighs, in all, as much as its pair with this one."""
        ranking = rankings[own]
        weights = ((support[own] + support) / support)[ranking.classes]
        return roc_auc(ranking._replace(weights=weights).against_rest(own))

    aucs = map_tasks(against_others, present.tolist(), len(rankings) * len(rankings[0].scores))
    return np.average(aucs, weights=support.sum() + (len(present) - 2) * support[present])


def trapezoid(x: Array, y: Array) -> float:
    """Each point's height counts for the widths on both its sides: one product a point."""
    widths = np.subtract(x[2:], x[:-2], dtype=np.float64)
    ends = (x.item(1) - x.item(0)) * y.item(0) + (x.item(-1) - x.item(-2)) * y.item(-1)
    return (float(np.einsum("i,i->", widths, y[1:-1])) + ends) / 2
