"""The part of the ROC curve at low false positive rates."""

from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.summaries.ranking import Ranking, Steps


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
