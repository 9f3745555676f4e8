"""One number for how well the predicted labels agree with the truth."""

from math import isfinite, nan
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas import counts as formulas
from fourfold.formulas.ordinal import weighted_kappa
from fourfold.metrics import options
from fourfold.metrics.confusion import counts_among
from fourfold.metrics.means import over_rows
from fourfold.metrics.targets import Given, many_labels, one_label, read_given
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.counts import Cells

_KAPPA_POWERS = {None: 0, "linear": 1, "quadratic": 2}


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows that are wholly right, or without `normalize` their number."""
    return _rows_where(np.equal, read_given(y_true, y_pred, sample_weight), normalize)


def zero_one_loss(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of rows with any mistake, or without `normalize` their number."""
    given = read_given(y_true, y_pred, sample_weight)
    options.check_flag("normalize", normalize)
    # One less the accuracy, so that the last digit is scikit-learn's too.
    return (
        1 - _rows_where(np.equal, given) if normalize else _rows_where(np.not_equal, given, False)
    )


def hamming_loss(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of labels that are wrong."""
    given = read_given(y_true, y_pred, sample_weight)
    if given.multilabel:
        return float(formulas.hamming_loss(many_labels(given).label_cells().mapped(np.add.reduce)))
    return _rows_where(np.not_equal, given)


@np.errstate(divide="ignore", invalid="ignore")
def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the true classes; if `adjusted`, rescaled so that chance scores 0."""
    options.check_flag("adjusted", adjusted)
    cells = _class_cells(y_true, y_pred, sample_weight)
    recalls = formulas.recall(cells)[cells.positives > 0]
    if len(recalls) < len(cells.tp):
        warn("Some predicted classes have no true row, and are left out of the mean.")
    score, chance = recalls.sum() / len(recalls), 1 / len(recalls)
    if adjusted and chance == 1:
        warn_undefined("With one true class, balanced accuracy cannot be adjusted for chance.")
    return float((score - chance) / (1 - chance) if adjusted else score)


@np.errstate(divide="ignore", invalid="ignore")
def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of truth and prediction; 0 if either is constant."""
    cells = _class_cells(y_true, y_pred, sample_weight)._replace(pool=np.add.reduce)
    value = float(formulas.mcc(cells))
    return max(-1.0, min(value, 1.0)) if isfinite(value) else 0.0


@np.errstate(divide="ignore", invalid="ignore")
def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = nan,
) -> float:
    """Agreement beyond chance.

    With "linear" or "quadratic" `weights`, a disagreement costs more the further apart its two
    classes are in `labels`.
    """
    options.check_choice("weights", weights, _KAPPA_POWERS)
    stand_in = options.read_number("replace_undefined_by", replace_undefined_by, -1, 1, or_nan=True)
    counts = counts_among(one_label(read_given(y1, y2, sample_weight)), labels)
    value = float(weighted_kappa(counts, _KAPPA_POWERS[weights]))
    if isfinite(value):
        return value
    warn_undefined(
        "Kappa is undefined, as the rows within labels are all of one class, or there are none. "
        f"It is given as {stand_in}, which replace_undefined_by sets."
    )
    return stand_in


def _class_cells(y_true: Any, y_pred: Any, sample_weight: Any) -> Cells:
    return counts_among(one_label(read_given(y_true, y_pred, sample_weight)), None).class_cells()


def _rows_where(compare: np.ufunc, given: Given, normalize: bool = True) -> float:
    options.check_flag("normalize", normalize)
    one, other = _comparable(given)
    return over_rows(lambda rows: compare(one[rows], other[rows]), one, given.weights, normalize)


def _comparable(given: Given) -> tuple[Array, Array]:
    """Two arrays that are equal on the rows that are right."""
    if given.multilabel:
        wrong = many_labels(given).wrong_in_row()
        return wrong, np.zeros(len(wrong))
    truth, pred = given.truth, given.pred
    kinds = truth.values.dtype.kind + pred.values.dtype.kind
    # Every value of these types is a label, so there is nothing to check.
    if truth.categories is None and pred.categories is None and kinds in ("ii", "uu", "bb", "UU"):
        return truth.values, pred.values
    targets = one_label(given)
    return targets.truth, targets.pred
