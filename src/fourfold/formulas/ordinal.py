"""Agreement between classes that have an order."""

from typing import Any

import numpy as np

from fourfold.base.types import Array


def weighted_kappa(matrix: Array, power: int) -> Any:
    """Cohen's kappa where a mistake costs the distance between its classes to this power."""
    places = np.arange(len(matrix), dtype=np.float64)
    cost = abs(places[:, None] - places) ** power
    np.fill_diagonal(cost, 0)
    truth, predicted = matrix.sum(axis=1, dtype=np.float64), matrix.sum(axis=0, dtype=np.float64)
    by_chance = np.einsum("i,ij,j->", truth, cost, predicted) / truth.sum()
    return 1 - (cost * matrix).sum() / by_chance
