"""Counts and rates at every distinct score. A row is positive at or above a threshold."""

from collections.abc import Callable
from functools import wraps
from math import inf, nan
from typing import Any, TypeVar

import numpy as np

from fourfold.base.blocks import map_rows
from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array
from fourfold.inputs.columns import Column
from fourfold.metrics import options, reading
from fourfold.metrics.scored import (
    Scored,
    read_ranked,
)
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.steps import Steps

T = TypeVar("T")


def _options_by_position(function: Callable[..., T]) -> Callable[..., T]:
    """scikit-learn still takes these options by position, with a warning."""

    @wraps(function)
    def lenient(*arguments: Any, **keywords: Any) -> T:
        if not 2 < len(arguments) <= 4:
            return function(*arguments, **keywords)
        named = dict(zip(("pos_label", "sample_weight"), arguments[2:], strict=False))
        warn(f"Pass {' and '.join(named)} by name, as scikit-learn 1.11 requires.", FutureWarning)
        return function(*arguments[:2], **named, **keywords)

    return lenient


@_options_by_position
def confusion_matrix_at_thresholds(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> tuple[Array, Array, Array, Array, Array]:
    """tn, fp, fn and tp at each threshold, then the thresholds, from the highest."""
    scored = read_ranked(y_true, y_score, sample_weight)
    thresholds, steps = _steps(scored, pos_label)
    tp, fp = steps.tp, steps.fp
    return fp[-1] - fp, fp, tp[-1] - tp, tp, scored.as_given(thresholds)


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """False and true positive rates, and their thresholds, from infinity down.

    `drop_intermediate` leaves out a point that lies midway between its neighbours.
    """
    options.check_flag("drop_intermediate", drop_intermediate)
    scored = read_ranked(y_true, y_score, sample_weight)
    thresholds, steps = _steps(scored, pos_label)
    tp, fp = steps.tp, steps.fp
    if drop_intermediate and len(tp) > 2:
        up, across = _rises(tp, steps.positives, scored), _rises(fp, steps.negatives, scored)
        turns = (up[1:] != up[:-1]) | (across[1:] != across[:-1])
        tp, fp, thresholds = _ends_and(turns, tp, fp, thresholds)
    return _rate(fp, "negative"), _rate(tp, "positive"), _led_by(inf, scored.as_given(thresholds))


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precision and recall by rising threshold, ending at (1, 0), which has no threshold.

    `drop_intermediate` leaves out a point whose neighbours both have its recall.
    """
    options.check_flag("drop_intermediate", drop_intermediate)
    scored = read_ranked(y_true, y_score, sample_weight)
    thresholds, steps = _steps(scored, pos_label)
    tp, fp = steps.tp, steps.fp
    if drop_intermediate:
        tp, fp, thresholds = _where_recall_moves(tp, fp, thresholds)
    precision = np.empty(len(tp) + 1)
    precision[0] = 1
    np.divide(tp, np.add(tp, fp, out=precision[1:]), out=precision[1:])
    if tp[-1]:
        recall = _rate(tp, "positive")
    else:
        warn("No row is positive, so recall is given as 1 at every threshold.")
        recall = _led_by(0, np.ones(len(tp)))
    return precision[::-1], recall[::-1], scored.as_given(thresholds)[::-1]


def det_curve(
    y_true: Any,
    y_score: Any,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """False positive and false negative rates by rising threshold, where both errors trade off."""
    options.check_flag("drop_intermediate", drop_intermediate)
    scored = read_ranked(y_true, y_score, sample_weight)
    thresholds, steps = _steps(scored, pos_label, only_two=True)
    tp, fp = _led_by(0, steps.tp), _led_by(0, steps.fp)
    thresholds = _led_by(inf, scored.as_given(thresholds))
    positives, negatives = tp[-1], fp[-1]
    if not (positives and negatives):
        raise InputError("A DET curve needs both positive and negative rows, with some weight.")
    if drop_intermediate:
        tp, fp, thresholds = _where_recall_moves(tp, fp, thresholds)
    span = slice(fp.searchsorted(0, "right") - 1, tp.searchsorted(positives) + 1)
    tp, fp = tp[span], fp[span]
    fp /= negatives
    np.subtract(positives, tp, out=tp)
    tp /= positives
    return fp[::-1], tp[::-1], thresholds[span][::-1]


def _steps(scored: Scored, pos_label: Any, only_two: bool = False) -> tuple[Array, Steps]:
    scored.check_one_column()
    return scored.ranking(scored.scores, _positives(scored.truth, pos_label, only_two)).steps()


def _positives(column: Column, pos_label: Any, only_two: bool) -> Array:
    text = column.values
    if text.dtype.kind == "U" and text.ndim == 1 and isinstance(pos_label, str) and not only_two:
        # Any text is a label, and the other classes need not be told apart.
        return map_rows(lambda part: part == pos_label, text, np.empty(len(text), bool))
    truth = reading.labels_of(column, "y_true")
    classes = reading.classes_of(truth)
    if len(classes) > 2 and (only_two or pos_label is None):
        raise InputError(f"This curve is for two classes, but y_true holds {listing(classes)}.")
    positive = reading.usual_positive(classes) if pos_label is None else pos_label
    return reading.rows_labelled(truth, positive)


def _rises(totals: Array, steps: Array, scored: Scored) -> Array:
    """From each point to the next. Weights are compared as their running totals round them."""
    return steps[1:] if scored.weights is None else np.diff(totals)


def _where_recall_moves(tp: Array, *others: Array) -> list[Array]:
    return _ends_and(tp[2:] != tp[:-2], tp, *others) if len(tp) > 2 else [tp, *others]


def _ends_and(inner: Array, *columns: Array) -> list[Array]:
    kept = np.concatenate([[True], inner, [True]]).nonzero()[0]
    return [column[kept] for column in columns]


def _led_by(first: float, values: Array) -> Array:
    longer = np.empty(len(values) + 1)
    longer[0], longer[1:] = first, values
    return longer


def _rate(running: Array, kind: str) -> Array:
    """A running total as a share of its end, from 0."""
    if not running[-1]:
        warn_undefined(f"No row is {kind}, so the rate among {kind} rows is undefined: NaN.")
        return np.full(len(running) + 1, nan)
    rate = np.empty(len(running) + 1)
    rate[0] = 0
    np.divide(running, running[-1], out=rate[1:])
    return rate
