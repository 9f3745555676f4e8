"""Precision, recall, F-scores and Jaccard, for each class or averaged."""

from collections.abc import Callable, Collection
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.formulas import counts as formulas
from fourfold.metrics import options
from fourfold.metrics.confusion import is_whole
from fourfold.metrics.means import mean_of_defined
from fourfold.metrics.reading import check_positive
from fourfold.metrics.targets import Given, ManyLabels, many_labels, one_label, read_given
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.counts import Cells

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)


class Ratio(NamedTuple):
    name: str
    formula: Callable[[Cells], Any]
    lacking: str
    """What there is none of, where the ratio is 0/0."""


PRECISION = Ratio("precision", formulas.precision, "predicted positive")
RECALL = Ratio("recall", formulas.recall, "true positive or false negative")
F1 = Ratio("f-score", formulas.f1, "positive, true or predicted")
_JACCARD = F1._replace(name="Jaccard", formula=formulas.jaccard)


class Tables(NamedTuple):
    """2x2 tables, and how their ratios are to be averaged."""

    cells: Cells
    average: str | None
    row_weights: Array | None = None
    whole: bool = False
    """Whether support is given as integers."""

    @np.errstate(divide="ignore", invalid="ignore")
    def score(self, ratio: Ratio, stand_in: float | None) -> Any:
        """`stand_in` replaces 0/0; None means 0 and a warning."""
        if self.average in ("binary", "micro"):
            cells = self.cells.mapped(np.add.reduce) if self.average == "micro" else self.cells
            value = float(ratio.formula(cells))
            return value if value == value else _or_warn(stand_in, ratio, "there is")
        values = ratio.formula(self.cells)
        undefined = np.isnan(values)
        if count := np.count_nonzero(undefined):
            where = f"for {count:,} of the {'rows' if self.average == 'samples' else 'classes'}"
            values[undefined] = _or_warn(stand_in, ratio, f"{where} there is")
        if self.average is None:
            return values
        weighted = self.average == "weighted"
        return mean_of_defined(values, self.cells.positives if weighted else self.row_weights)

    def support(self) -> Array:
        return self.cells.positives.astype(np.int64 if self.whole else np.float64)


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> tuple[Any, Any, Any, Array | None]:
    """All three scores from one count, and each class's true rows (None if averaged)."""
    ratios = PRECISION, RECALL, _f_ratio(beta)
    stand_in = options.read_zero_division(zero_division)
    tables = tables_of(read_given(y_true, y_pred, sample_weight), labels, pos_label, average)
    precision, recall, f_score = (
        tables.score(ratio, stand_in if ratio.name in warn_for else stand_in or 0.0)
        for ratio in ratios
    )
    return precision, recall, f_score, tables.support() if average is None else None


def _ratio_function(name: str, ratio: Ratio, summary: str) -> Any:
    """The four functions that differ only in their ratio."""

    def score(
        y_true: Any,
        y_pred: Any,
        *,
        labels: Any = None,
        pos_label: Any = 1,
        average: str | None = "binary",
        sample_weight: Any = None,
        zero_division: str | float = "warn",
    ) -> Any:
        stand_in = options.read_zero_division(zero_division)
        given = read_given(y_true, y_pred, sample_weight)
        return tables_of(given, labels, pos_label, average).score(ratio, stand_in)

    score.__name__ = score.__qualname__ = name
    score.__doc__ = f"{summary} `fourfold.metrics` explains the arguments."
    return score


precision_score = _ratio_function(
    "precision_score", PRECISION, "The share of predicted positives that are positive."
)
recall_score = _ratio_function(
    "recall_score", RECALL, "The share of positives that are predicted positive."
)
f1_score = _ratio_function("f1_score", F1, "The harmonic mean of precision and recall.")
jaccard_score = _ratio_function(
    "jaccard_score", _JACCARD, "True and predicted positives: their overlap over their union."
)


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: str | float = "warn",
) -> Any:
    """The F-score in which recall counts `beta` times as much as precision."""
    ratio, stand_in = _f_ratio(beta), options.read_zero_division(zero_division)
    tables = tables_of(read_given(y_true, y_pred, sample_weight), labels, pos_label, average)
    return tables.score(ratio, stand_in if ratio.name == F1.name else stand_in or 0.0)


def tables_of(given: Given, labels: Any, pos_label: Any, average: str | None) -> Tables:
    options.check_choice("average", average, _AVERAGES)
    if average != "binary" and pos_label not in (None, 1):
        warn(f"pos_label counts only if average is 'binary'. Did you mean labels=[{pos_label!r}]?")
    if given.multilabel:
        if average == "binary":
            raise _needs_average("multilabel", "'micro', 'macro', 'weighted', 'samples'")
        marks = many_labels(given).only(labels)
        if average == "samples":
            return row_tables(marks)
        return Tables(marks.label_cells(), average, whole=given.weights is None)
    targets = one_label(given)
    if average == "samples":
        raise InputError("average='samples' needs 0/1 matrices with a column for each label.")
    counts = targets.counts()
    if average != "binary":
        cells = counts.class_cells()
        return Tables(targets.chosen(cells, labels), average, whole=is_whole(targets, cells))
    classes = targets.classes
    if len(classes) > 2:
        raise _needs_average("multiclass", "'micro', 'macro', 'weighted'")
    check_positive(pos_label, classes)
    if len(classes) == 2 and pos_label == classes[1]:
        return Tables(counts.positive_cells(), average)
    first = counts.class_cells().mapped(lambda cell: cell[0])
    mirrored = Cells(first.tn, first.fn, first.fp, first.tp)
    return Tables(first if pos_label == classes[0] else mirrored, average)


def row_tables(marks: ManyLabels) -> Tables:
    """A table for each row that has some weight."""
    cells, weights = marks.row_cells(), marks.weights
    if weights is None:
        return Tables(cells, "samples")
    counted = weights > 0
    return Tables(cells.mapped(lambda cell: cell[counted]), "samples", weights[counted])


def _f_ratio(beta: Any) -> Ratio:
    beta = options.read_number("beta", beta, 0)
    if beta in (0, inf):
        return RECALL if beta else PRECISION
    return F1._replace(formula=partial(formulas.fbeta, beta=beta))


def _or_warn(stand_in: float | None, ratio: Ratio, where: str) -> float:
    if stand_in is None:
        warn_undefined(
            f"{ratio.name.capitalize()} is undefined and counts as 0: {where} no {ratio.lacking}. "
            "Set zero_division to choose the value and silence this warning."
        )
    return stand_in or 0.0


def _needs_average(task: str, choices: str) -> InputError:
    return InputError(
        f"The labels are {task}, so average cannot be 'binary'. Set it to {choices} or None."
    )
