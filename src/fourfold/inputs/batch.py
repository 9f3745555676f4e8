"""The checked rows that every summary is built from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourfold.base.blocks import by_column
from fourfold.base.errors import InputError, RowError, listing
from fourfold.base.types import Array, Label
from fourfold.inputs import classes as decide
from fourfold.inputs.classes import Classes
from fourfold.inputs.columns import Column
from fourfold.inputs.labels import Labels, read_indicators, read_labels, same_kind
from fourfold.inputs.names import column_order
from fourfold.inputs.numbers import Range, as_floats, check_scores, rows_sum_to_one
from fourfold.inputs.settings import Settings
from fourfold.inputs.shapes import Arguments, as_rows, counted_rows
from fourfold.inputs.thresholds import Thresholds, thresholds_for


class Outputs(NamedTuple):
    """What is known of the model's output, and so which metrics can be had."""

    predictions: bool
    scores: bool
    probabilities: bool
    """Also true of logits, which give them."""


class Batch(NamedTuple):
    """Rows that passed every check. The arrays may be the caller's, so nothing writes to them.

    ==========  ==================  ===================
    task        truth and pred      scores
    ==========  ==================  ===================
    binary      bool (n,)           (n,)
    multiclass  class position (n,) (n, classes)
    multilabel  bool (n, labels)    (n, labels)
    ==========  ==================  ===================
    """

    classes: Classes
    truth: Array
    pred: Array | None
    scores: Array | None
    weights: Array | None
    has: Outputs
    logits: bool = False
    threshold: Thresholds | None = None
    """Where the scores are cut, if predictions come from cutting them."""
    in_unit_range: bool = False
    """Whether the scores are known to lie from 0.0 to 1.0 exactly."""

    def take(self, block: slice) -> "Batch":
        arrays = (None if values is None else values[block] for values in self[1:5])
        return Batch(self.classes, *arrays, *self[5:])  # type: ignore[arg-type]


def read_batch(arguments: Arguments, settings: Settings) -> Batch | None:
    """Check the arguments. None if no row counts."""
    arguments, kept = counted_rows(as_rows(arguments, settings), settings)
    if not len(arguments.truth.values):
        return None
    try:
        if arguments.truth.values.ndim == 2:
            return _from_indicators(arguments, settings)
        return _from_labels(arguments, settings)
    except RowError as error:
        raise error if kept is None else error.moved_to(int(kept[error.row])) from None


def _from_labels(arguments: Arguments, settings: Settings) -> Batch:
    if settings.task == "multilabel":
        raise InputError("A multilabel task needs the truth as a 0/1 matrix, a column a label.")
    truth = read_labels(arguments.truth, "truth")
    pred = arguments.pred and read_labels(arguments.pred, "pred")
    seen = _labels_seen(truth, pred, settings)
    scores, score_range = None, Range.ANY
    if arguments.scores is None:
        classes = decide.for_predictions(seen, settings)
    else:
        if pred and settings.labels:
            _check_within(pred, settings.labels, "pred")
        scores, names = as_floats(arguments.scores, "scores"), arguments.scores.names
        score_range = check_scores(scores)
        if scores.ndim == 1:
            classes = decide.for_one_score(seen, names[0] if names else None, settings)
        else:
            classes, order = decide.for_score_columns(seen, scores.shape[1], names, settings)
            if classes.task == "binary":
                scores = _positive_score(scores, order or (0, 1), settings.logits)
            else:
                scores = _ordered(scores, order)
                if score_range < Range.ANY and not rows_sum_to_one(scores):
                    score_range = Range.ANY
    return _batch(
        classes,
        _positions(truth, classes),
        pred and _positions(pred, classes),
        scores,
        score_range,
        arguments,
        settings,
    )


def _from_indicators(arguments: Arguments, settings: Settings) -> Batch:
    truth = read_indicators(arguments.truth, "truth")
    named = arguments.truth.names or (arguments.scores or arguments.pred or arguments.truth).names
    labels: tuple[Label, ...] = settings.labels or named or tuple(range(truth.shape[1]))
    if len(labels) != truth.shape[1]:
        raise InputError(f"labels lists {len(labels)}, but truth has {truth.shape[1]} columns.")
    truth = _ordered(truth, column_order(arguments.truth.names, labels))
    pred, scores, score_range = None, None, Range.ANY
    if arguments.pred and arguments.pred.values.ndim == 2:
        order = column_order(arguments.pred.names, labels)
        pred = _ordered(read_indicators(arguments.pred, "pred"), order)
    if arguments.scores:
        scores = as_floats(arguments.scores, "scores")
        score_range = check_scores(scores)
        scores = _ordered(scores, column_order(arguments.scores.names, labels))
    single_pred = arguments.pred is not None and pred is None
    if _is_one_hot(truth, pred, scores, single_pred, settings):
        one_label_a_row = Arguments(
            _hot_column(truth, labels, "truth"),
            arguments.pred if pred is None else _hot_column(pred, labels, "pred"),
            None if scores is None else Column(scores),
            arguments.weights,
        )
        return _from_labels(one_label_a_row, settings._replace(labels=labels))
    if single_pred:
        raise InputError("truth has a column for each label, so pred needs one for each too.")
    if settings.positive not in (None, 1):
        raise InputError("positive does not apply to a multilabel task: 1 marks a label.")
    return _batch(
        Classes("multilabel", labels),
        by_column(truth),
        None if pred is None else by_column(pred),
        None if scores is None else by_column(scores),
        score_range,
        arguments,
        settings,
    )


def _batch(
    classes: Classes,
    truth: Array,
    pred: Array | None,
    scores: Array | None,
    score_range: Range,
    arguments: Arguments,
    settings: Settings,
) -> Batch:
    logits = settings.logits
    probabilities = logits or score_range < Range.ANY
    threshold = thresholds_for(classes, pred is not None, probabilities, settings)
    if logits and scores is None:
        raise InputError("logits is set, but there are no scores. Pass them as scores (--score).")
    weights = arguments.weights and arguments.weights.values
    predicts = pred is not None or threshold is not None or classes.task == "multiclass"
    has = Outputs(predicts, scores is not None, probabilities)
    in_unit_range = score_range is Range.UNIT and not logits
    return Batch(classes, truth, pred, scores, weights, has, logits, threshold, in_unit_range)


def _labels_seen(truth: Labels, pred: Labels | None, settings: Settings) -> set[Label]:
    seen = set(truth.label_of.values())
    if settings.labels:
        _check_within(truth, settings.labels, "truth")
    if pred and not seen.issuperset(pred.label_of.values()):
        true, predicted = min(seen), min(pred.label_of.values())
        if not same_kind(true, predicted):
            raise InputError(
                f"truth has labels like {true!r} but pred has labels like {predicted!r}, so they "
                "could never match. Convert one to the type of the other."
            )
        seen.update(pred.label_of.values())
    return seen


def _check_within(labels: Labels, declared: Sequence[Label], role: str) -> None:
    if outside := set(labels.label_of.values()).difference(declared):
        row = labels.first_row(outside)
        found = f"the label {labels.label_of[labels.codes[row]]!r}"
        advice = f"It is not among labels ({listing(declared)}): add it, or leave the row out."
        raise RowError(role, row, found, advice)


def _positions(labels: Labels, classes: Classes) -> Array:
    positions = labels.positions_in(classes.labels)
    return positions.view(bool) if classes.task == "binary" else positions


def _ordered(matrix: Array, order: Sequence[int] | None) -> Array:
    return matrix if order is None else matrix[:, order]


def _positive_score(scores: Array, order: Sequence[int], logits: bool) -> Array:
    negative, positive = scores[:, order[0]], scores[:, order[1]]
    if not logits:
        return positive
    log_odds = np.zeros(len(scores))  # stays 0 for two equal infinities
    return np.subtract(positive, negative, log_odds, where=positive != negative, dtype=np.float64)


def _is_one_hot(
    truth: Array, pred: Array | None, scores: Array | None, single_pred: bool, settings: Settings
) -> bool:
    """Whether a 0/1 matrix is a multiclass truth, rather than a multilabel one."""
    if settings.task is not None:
        return settings.task != "multilabel"
    if not _one_a_row(truth):
        return False
    if scores is None:
        return single_pred or (pred is not None and _one_a_row(pred))
    if not settings.logits and rows_sum_to_one(scores):
        return True
    raise InputError(
        "Every row of truth has exactly one 1, but the scores are not probabilities that sum to "
        "1. Set task (--task) to 'multiclass' if the classes exclude each other, or else to "
        "'multilabel'."
    )


def _one_a_row(indicators: Array) -> bool:
    return np.count_nonzero(indicators) == len(indicators) and bool(indicators.any(axis=1).all())


def _hot_column(indicators: Array, labels: Sequence[Label], role: str) -> Column:
    if not _one_a_row(indicators):
        marked = indicators.sum(axis=1)
        row = int((marked != 1).argmax())
        advice = "A multiclass task needs exactly one; for any number, set task to 'multilabel'."
        raise RowError(role, row, f"{marked[row]} classes marked", advice)
    return Column(indicators.argmax(axis=1), labels)
