"""Undoes the downsampling of negatives."""

from typing import Any

import numpy as np

from fourfold.base.blocks import looked_up
from fourfold.base.errors import InputError
from fourfold.inputs.batch import Batch
from fourfold.summaries.counting import class_mass


def at_prevalence(batch: Batch, prevalence: float) -> Batch:
    """The rows with the negatives reweighted, so that positives make up that share."""
    negatives, positives = class_mass(batch.truth, 2, batch.weights)
    if not (negatives and positives):
        raise InputError("prevalence needs rows of both classes.")
    factors = np.array([negative_factor(positives, negatives, prevalence), 1])
    weights = looked_up(factors, batch.truth)
    return batch._replace(weights=weights if batch.weights is None else weights * batch.weights)


def negative_factor(positives: Any, negatives: Any, prevalence: float) -> Any:
    """What each negative's weight is multiplied by, given the weight of each class."""
    return positives / negatives * (1 - prevalence) / prevalence
