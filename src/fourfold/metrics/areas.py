"""Areas under curves: ROC AUC, average precision, and the trapezoid rule."""

from collections.abc import Callable
from functools import partial
from math import nan
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fourfold.base.blocks import LIGHT, by_column, map_blocks, map_tasks, width_of
from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.formulas import relevance
from fourfold.formulas.areas import partial_roc_auc, roc_auc_ovo_weighted, trapezoid
from fourfold.formulas.ranking import average_precision, roc_auc, roc_auc_ovo
from fourfold.inputs.labels import Labels
from fourfold.inputs.numbers import as_floats, furthest_from_one
from fourfold.metrics import options, reading
from fourfold.metrics.scored import Scored, check_sorted, column_classes, read_ranked
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.ranking import Ranking

T = TypeVar("T")

_AVERAGES = ("micro", "macro", "weighted", "samples", None)
_SUM_TOLERANCE = 1.001e-5


class _Area(NamedTuple):
    of_ranking: Callable[[Ranking], Any]
    of_rows: Callable[[Array, Array], Array] | None
    """The same area for each row of a matrix at once, where there is such a formula."""
    if_undefined: Callable[[], float]

    @np.errstate(divide="ignore", invalid="ignore")
    def value(self, ranking: Ranking) -> float:
        value = float(self.of_ranking(ranking))
        return value if value == value else self.if_undefined()


def _no_auc() -> float:
    warn_undefined("ROC AUC is undefined where every row has the same true class: it is NaN.")
    return nan


def _no_precision() -> float:
    warn("Where no row is positive, average precision is given as 0.")
    return 0.0


_ROC_AUC = _Area(roc_auc, relevance.row_roc_auc, _no_auc)
_AVERAGE_PRECISION = _Area(average_precision, relevance.row_average_precision, _no_precision)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The area under the ROC curve. Of two classes, the greater label is the positive one.

    `max_fpr` keeps the curve up to that false positive rate, rescaled so that chance scores 0.5.
    Three or more classes need probabilities and `multi_class`: "ovr" for each class against the
    rest, "ovo" for each pair.
    """
    options.check_choice("average", average, _AVERAGES)
    options.check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    area = _ROC_AUC
    if max_fpr is not None and options.read_number("max_fpr", max_fpr, 0, 1) != 1:
        if not max_fpr:
            raise options.OptionError("max_fpr must be above 0.")
        area = _Area(partial(partial_roc_auc, max_fpr=float(max_fpr)), None, _no_auc)
    scored = read_ranked(y_true, y_score, sample_weight)
    if scored.truth.values.ndim == 2:
        return _averaged(area, reading.indicators_of(scored.truth, "y_true"), scored, average)
    truth = reading.labels_of(scored.truth, "y_true")
    classes = reading.classes_of(truth)
    if len(classes) <= 2 and width_of(scored.scores) <= 2:
        return _binary(area, truth, classes[-1], scored)
    if area is not _ROC_AUC:
        raise InputError("max_fpr applies to binary and multilabel tasks, not multiclass ones.")
    return _multiclass_auc(truth, scored, average, multi_class, labels)


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The area under the precision-recall curve, in steps rather than trapezoids."""
    options.check_choice("average", average, _AVERAGES)
    scored = read_ranked(y_true, y_score, sample_weight)
    if scored.truth.values.ndim == 2:
        marks = reading.indicators_of(scored.truth, "y_true")
    else:
        truth = reading.labels_of(scored.truth, "y_true")
        classes = reading.classes_of(truth)
        if len(classes) <= 2:
            reading.check_positive(pos_label, classes)
            return _binary(_AVERAGE_PRECISION, truth, pos_label, scored)
        marks = _one_hot(column_classes(truth, None, scored)[1], len(classes))
    if pos_label != 1:
        raise InputError("pos_label applies only to a binary task. Leave it at 1.")
    return _averaged(_AVERAGE_PRECISION, marks, scored, average)


def auc(x: Any, y: Any) -> float:
    """The area under the points by the trapezoid rule. `x` must only rise, or only fall."""
    across, up = reading.read_column(x, "x"), reading.read_column(y, "y")
    xs, ys = as_floats(across, "x"), as_floats(up, "y")
    if xs.ndim != 1 or xs.shape != ys.shape or len(xs) < 2:
        raise InputError(
            f"x and y must list the same two or more points: got shapes {xs.shape} and {ys.shape}."
        )
    falls = xs[-1] < xs[0]
    goes_back = np.greater if falls else np.less

    def area_over(block: slice) -> float:
        start, stop, _ = block.indices(len(xs) - 1)
        points = xs[start : stop + 1]
        if np.count_nonzero(goes_back(points[1:], points[:-1])):
            raise InputError("x both rises and falls. Sort the points by x.")
        return trapezoid(points, ys[start : stop + 1])

    area = sum(map_blocks(area_over, len(xs) - 1, LIGHT))
    return -area if falls else area


def _binary(area: _Area, truth: Labels, positive: Any, scored: Scored) -> float:
    scored.check_one_column()
    return area.value(scored.ranking(scored.scores, reading.rows_labelled(truth, positive)))


def _one_hot(positions: Array, size: int) -> Array:
    return (np.arange(size, dtype=positions.dtype)[:, None] == positions).T


@np.errstate(divide="ignore", invalid="ignore")
def _multiclass_auc(
    truth: Labels, scored: Scored, average: str | None, multi_class: str, labels: Any
) -> Any:
    if multi_class == "raise":
        raise InputError("There are three or more classes, so set multi_class to 'ovr' or 'ovo'.")
    if average is None and multi_class == "ovo":
        raise NotImplementedError("multi_class='ovo' needs average='macro' or 'weighted'.")
    if labels is not None:
        check_sorted(labels, reading.classes_of(truth))
    classes, positions = column_classes(truth, labels, scored)
    if furthest_from_one(scored.scores) > _SUM_TOLERANCE:
        raise InputError("Multiclass ROC AUC needs probabilities: each row must sum to 1.")
    if average == "samples" or (average == "micro" and multi_class == "ovo"):
        raise InputError(f"average={average!r} does not apply with multi_class={multi_class!r}.")
    if multi_class == "ovr":
        return _averaged(_ROC_AUC, _one_hot(positions, len(classes)), scored, average)
    if scored.weights is not None:
        raise InputError("multi_class='ovo' takes no sample_weight.")
    if len(truth.label_of) < 2:
        return _no_auc()
    rankings = _each_column(scored, lambda _, own: scored.ranking(own, positions, len(classes)))
    return float(roc_auc_ovo(rankings) if average == "macro" else roc_auc_ovo_weighted(rankings))


def _each_column(scored: Scored, work: Callable[[int, Array], T]) -> list[T]:
    columns = by_column(scored.scores)
    return map_tasks(lambda at: work(at, columns[:, at]), range(columns.shape[1]), columns.size)


@np.errstate(divide="ignore", invalid="ignore")
def _averaged(area: _Area, marks: Array, scored: Scored, average: str | None) -> Any:
    scores, weights = scored.scores, scored.weights
    if marks.shape != scores.shape:
        raise reading.different_shapes(marks, scores, "y_score")
    if average == "micro":
        pooled = scored._replace(weights=None if weights is None else weights.repeat(len(marks.T)))
        return area.value(pooled.ranking(scores.ravel(), marks.ravel()))
    if average == "weighted":
        own = weights
        weights = np.array([np.count_nonzero(m) if own is None else own[m].sum() for m in marks.T])
        if not weights.any():
            return 0.0
    if average == "samples":
        values = _each_row(area, marks, scores)
    else:
        values = np.array(
            _each_column(scored, lambda at, s: area.of_ranking(scored.ranking(s, marks[:, at])))
        )
    if (undefined := np.isnan(values)).any():
        values[undefined] = area.if_undefined()
    if average is None:
        return values
    if weights is None or average == "macro":
        return float(values.mean())
    counted = weights > 0
    return float((values[counted] * weights[counted]).sum() / weights.sum())


def _each_row(area: _Area, marks: Array, scores: Array) -> Array:
    if (of_rows := area.of_rows) is None:
        rows = zip(scores, np.ascontiguousarray(marks), strict=True)
        return np.array([area.of_ranking(Ranking.of(*row, 2, None)) for row in rows])
    return np.concatenate(
        map_blocks(lambda block: of_rows(marks[block], scores[block]), *marks.shape)
    )
