"""The number that makes a cut, when it is passed back as a threshold."""

from math import inf, isfinite, nextafter
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.inputs.logit_threshold import probability_of
from fourfold.summaries.grid import cell_limit
from fourfold.summaries.scores import logit


def neighbours(scores: Array, position: int, grid: int) -> tuple[float, float]:
    """The highest score that the cut clears and the lowest that it flags; infinite if none."""
    lower = scores.item(position - 1) if position else -inf
    upper = scores.item(position) if position < len(scores) else inf
    if grid:
        return cell_limit(lower, grid, scores.dtype, 1), cell_limit(upper, grid, scores.dtype, -1)
    return lower, upper


def midpoint(lower: float, upper: float, kind: np.dtype[Any], are_probabilities: bool) -> float:
    """Or `lower`, where no float of the scores' kind lies between."""
    if upper == inf:
        return 0.0 if lower == -inf else max(lower, 1.0) if are_probabilities else lower
    if lower == -inf:
        if are_probabilities and upper > 0:
            return 0.0
        return max(upper - max(abs(upper), 1), float(np.finfo(kind).min))
    middle = (lower + upper) / 2
    middle = middle if isfinite(middle) else lower / 2 + upper / 2
    return middle if kind.type(middle) < upper else lower


def as_probability(
    cut: float, lower: float, upper: float, kind: np.dtype[Any]
) -> tuple[float, bool]:
    """A cut of logits as a probability, and whether that makes the same cut: near 1, many logits
    share one."""
    nearest = probability_of(cut)
    for own in (nearest, nextafter(nearest, 0), nextafter(nearest, 1)):
        if lower <= kind.type(logit(own)) < upper:
            return own, True
    return nearest, False
