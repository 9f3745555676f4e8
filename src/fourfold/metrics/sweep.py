"""Any metric of predicted labels, at every threshold."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.metrics import agreement, confusion, options, precision_recall, reading
from fourfold.metrics.scored import (
    Scored,
    read_ranked,
)

# These give the same answer for a table's cells, as weighted rows, as for the rows themselves.
_NEED_ONLY_COUNTS = (
    agreement.accuracy_score,
    agreement.balanced_accuracy_score,
    agreement.cohen_kappa_score,
    agreement.hamming_loss,
    agreement.matthews_corrcoef,
    agreement.zero_one_loss,
    confusion.class_likelihood_ratios,
    confusion.confusion_matrix,
    precision_recall.f1_score,
    precision_recall.fbeta_score,
    precision_recall.jaccard_score,
    precision_recall.precision_score,
    precision_recall.recall_score,
)

Cut = tuple[Array, Array, Array | None]
"""The truth, the predictions and the weights at one threshold."""


def metric_at_thresholds(
    y_true: Any,
    y_score: Any,
    metric_func: Callable[..., Any],
    *,
    sample_weight: Any = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """`metric_func(y_true, y_score >= t, **metric_params)` for each distinct score t, and those.

    The thresholds run from the highest down, and the predictions are 0 or 1.
    """
    if not callable(metric_func):
        raise options.OptionError(f"metric_func must be a function, not {metric_func!r}.")
    scored = read_ranked(y_true, y_score, sample_weight)
    scored.check_one_column()
    truth = reading.labels_of(scored.truth, "y_true")
    classes, params = reading.classes_of(truth), metric_params or {}
    last = reading.rows_labelled(truth, classes[-1])
    thresholds, steps = scored.ranking(scored.scores, last).steps()
    if metric_func in _NEED_ONLY_COUNTS and len(classes) <= 2 and "sample_weight" not in params:
        tp, fp = steps.tp, steps.fp
        tables = np.stack([fp[-1] - fp, fp, tp[-1] - tp, tp], axis=1)
        whole = scored.weights is None
        cuts = _cells_as_rows(tables.astype(np.int64) if whole else tables, classes)
    else:
        cuts = _every_row(scored, thresholds)
    values = [
        metric_func(true, pred, **(params if own is None else {**params, "sample_weight": own}))
        for true, pred, own in cuts
    ]
    return np.asarray(values), scored.as_given(thresholds)


def _cells_as_rows(tables: Array, classes: list[Any]) -> Iterator[Cut]:
    truth, pred = np.repeat([classes[0], classes[-1]], 2), np.array([0, 1, 0, 1])
    for mass in tables:
        occupied = mass > 0
        yield truth[occupied], pred[occupied], mass[occupied]


def _every_row(scored: Scored, thresholds: Array) -> Iterator[Cut]:
    truth, scores, weights = scored.truth.decoded(), scored.scores, scored.weights
    if truth.dtype == object and not isinstance(truth[0], str):
        truth = np.array(truth.tolist())
    if weights is not None:
        kept = weights > 0
        truth, scores, weights = truth[kept], scores[kept], weights[kept]
    return ((truth, (scores >= cut).astype(np.int32), weights) for cut in thresholds)
