"""Metrics of how the true class's score stands against the others in its row."""

from typing import Any

import numpy as np

from fourfold.base.blocks import largest, smallest
from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.formulas.margins import hinge
from fourfold.metrics import options, reading
from fourfold.metrics.means import over_rows
from fourfold.metrics.scored import (
    batch_of,
    check_sorted,
    column_classes,
    read_scored,
)
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.sums import Rows


def hinge_loss(
    y_true: Any, pred_decision: Any, *, labels: Any = None, sample_weight: Any = None
) -> float:
    """How far, on average, the true class's margin falls short of 1."""
    scored = read_scored(y_true, pred_decision, sample_weight, "pred_decision")
    truth, scores = reading.labels_of(scored.truth, "y_true"), scored.scores
    if scores.shape[1:] == (2,):
        raise InputError("For two classes, pred_decision is one column: the greater label's.")
    if scores.ndim == 1 and len(classes := reading.classes_of(truth)) == 1:
        positions = np.zeros(len(scores), np.uint8)
        if classes[0] == (1 if labels is None else max(options.read_label_list(labels, classes))):
            warn(f"y_true holds only {classes[0]!r}, which is read as the negative class.")
    else:
        positions = column_classes(truth, labels, scored)[1]
    return over_rows(lambda block: hinge(positions[block], scores[block]), scores, scored.weights)


def top_k_accuracy_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> float:
    """The share of rows whose true class is among the `k` best scored, or their number.

    Of tied classes, the later column ranks first. One column of scores is cut at 0.5 if it lies
    within [0, 1], and otherwise at 0.
    """
    options.check_whole("k", k, 1)
    options.check_flag("normalize", normalize)
    scored = read_scored(y_true, y_score, sample_weight)
    truth, scores = reading.labels_of(scored.truth, "y_true"), scored.scores
    if labels is not None:
        check_sorted(labels, reading.classes_of(truth))
    classes, positions = column_classes(truth, labels, scored)
    cut = 0.5
    if len(classes) == 2:
        scored.check_one_column()
        if not scored.in_unit_range and (smallest(scores) < 0 or largest(scores) > 1):
            cut = 0
    if k >= len(classes):
        warn_undefined(f"k is {k} and there are {len(classes)} classes, so every row is a hit.")

    def hits(block: slice) -> Array:
        if scores.ndim == 2:
            return _place_of_truth(positions[block], scores[block]) < k
        return ((scores[block] > cut) == positions[block]) | (k > 1)

    return over_rows(hits, scores, scored.weights, normalize)


def _place_of_truth(truth: Array, scores: Array) -> Array:
    above, level = Rows(batch_of(truth, scores, None)).rivals
    if len(tied := (level > 1).nonzero()[0]):
        own = truth[tied, None]
        equal = scores[tied] == scores[tied[:, None], own]
        above[tied] += (equal & (np.arange(scores.shape[1]) > own)).sum(axis=1)
    return above
