"""Losses on the margin by which the true class leads."""

import numpy as np

from fourfold.base.types import Array


def margin(truth: Array, scores: Array) -> Array:
    """The true class's score less its best rival's; one column is class 1's lead over class 0."""
    if scores.ndim == 1:
        return np.multiply(scores, truth.view(np.int8) * 2 - 1, dtype=np.float64)
    classes = np.array(scores.T, np.float64, order="C")  # NumPy reduces across long rows far faster
    true_places = truth.astype(np.intp) * len(truth) + np.arange(len(truth))
    own = classes.take(true_places)
    classes.put(true_places, -np.inf)
    return own - classes.max(axis=0)


def hinge(truth: Array, scores: Array) -> Array:
    """For each row, how far the margin falls short of 1 (Crammer and Singer's form)."""
    return np.maximum(1 - margin(truth, scores), 0)
