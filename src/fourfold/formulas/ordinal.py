"""Agreement between classes that have an order."""

from typing import Any

import numpy as np

from fourfold.summaries.counts import Counts


def weighted_kappa(counts: Counts, power: int) -> Any:
    """Cohen's kappa where a mistake costs the distance between its classes to this power."""
    size, mass = counts.size, counts.mass.astype(np.float64)
    truth = counts.pairs // size
    predicted = counts.pairs - truth * size
    # Both run over the differences between two classes' positions, from the most negative.
    cost = abs(np.arange(1.0 - size, size)) ** power
    cost[size - 1] = 0
    support, flagged = (np.bincount(classes, mass, size) for classes in (truth, predicted))
    by_chance = np.correlate(support, flagged, "full")
    paid = (cost[truth - predicted + (size - 1)] * mass).sum()
    return 1 - paid / ((cost * by_chance).sum() / mass.sum())
