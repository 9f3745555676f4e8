"""Confusion matrices, and the likelihood ratios of a 2x2 one."""

from math import inf, isnan, nan
from typing import Any

import numpy as np

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array
from fourfold.formulas import counts as formulas
from fourfold.metrics import options
from fourfold.metrics.reading import read_column
from fourfold.metrics.targets import OneLabel, many_labels, one_label, read_given
from fourfold.metrics.undefined import warn, warn_undefined
from fourfold.summaries.counts import Cells, Counts

_NORMALIZED_AXES = {"true": 1, "pred": 0, "all": None}


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: str | None = None,
) -> Array:
    """Rows or weight by true class (down) and predicted class (across).

    `normalize` makes shares of each "true" class, of each "pred" class, or of "all".
    """
    options.check_choice("normalize", normalize, (*_NORMALIZED_AXES, None))
    matrix = counts_among(one_label(read_given(y_true, y_pred, sample_weight)), labels).matrix()
    if normalize is not None:
        totals = matrix.sum(axis=_NORMALIZED_AXES[normalize], keepdims=True)
        return matrix / np.where(totals, totals, 1)
    return _as_integers(matrix) if _are_integers(sample_weight) else matrix


def multilabel_confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    samplewise: bool = False,
) -> Array:
    """[[tn, fp], [fn, tp]] for each class against the rest, or for each row if `samplewise`."""
    options.check_flag("samplewise", samplewise)
    given = read_given(y_true, y_pred, sample_weight)
    whole = sample_weight is None
    if given.multilabel:
        marks = many_labels(given).only(labels)
        cells = marks.row_cells() if samplewise else marks.label_cells()
    elif samplewise:
        raise InputError("samplewise needs 0/1 matrices with a column for each label.")
    else:
        targets = one_label(given)
        cells = targets.counts().class_cells()
        whole = is_whole(targets, cells)
        cells = targets.chosen(cells, labels)
    tables = np.stack([cells.tn, cells.fp, cells.fn, cells.tp], axis=-1)
    if samplewise and given.weights is not None:
        tables *= given.weights[:, None]
        whole = _are_integers(sample_weight)
    return (_as_integers(tables) if whole else tables).reshape(-1, 2, 2)


def class_likelihood_ratios(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    replace_undefined_by: float | dict[str, float] = nan,
) -> tuple[float, float]:
    """LR+ and LR-: how a positive and a negative prediction multiply the odds of a positive.

    `labels` is [negative, positive]. `replace_undefined_by` (NaN, 1.0, or a dict with "LR+" and
    "LR-") stands in for LR+ without false positives and for LR- without true negatives.
    """
    stand_ins = _ratio_stand_ins(replace_undefined_by)
    targets = one_label(read_given(y_true, y_pred, sample_weight))
    matrix = counts_among(targets, labels).matrix() if len(targets.classes) <= 2 else None
    if matrix is None or len(matrix) != 2:
        raise InputError(
            f"Likelihood ratios need two classes, but the data has {listing(targets.classes)}. "
            "If one has no row, give labels as [negative, positive]."
        )
    (tn, fp), (fn, tp) = matrix.tolist()
    cells = Cells(tp, fp, fn, tn)
    if not cells.positives:
        warn_undefined("No row is positive, so the likelihood ratios are undefined.")

    def ratio(name: str, formula: Any, divisor: float, lacking: str) -> float:
        if divisor:
            return formula(cells) if cells.positives else nan
        warn_undefined(
            f"{name} is undefined, as there is no {lacking}. It is given as {stand_ins[name]}, "
            "which replace_undefined_by sets."
        )
        return stand_ins[name]

    return (
        ratio("LR+", formulas.lr_positive, fp, "false positive"),
        ratio("LR-", formulas.lr_negative, tn, "true negative"),
    )


def counts_among(targets: OneLabel, labels: Any) -> Counts:
    """Rows with a true or predicted class that is not in `labels` are left out."""
    counts = targets.counts()
    if labels is not None:
        counts = _among(counts, targets, options.read_label_list(labels, targets.classes))
    if counts.size == 1:
        warn("There is only one class. For a table of the full size, list every class in labels.")
    return counts


def is_whole(targets: OneLabel, cells: Cells) -> bool:
    """Whether scikit-learn gives these counts as integers: if no row is right, it does not."""
    return targets.weights is None and bool(np.count_nonzero(cells.tp))


def _are_integers(sample_weight: Any) -> bool:
    if sample_weight is None:
        return False
    return read_column(sample_weight, "sample_weight").decoded().dtype.kind in "biu"


def _as_integers(table: Array) -> Array:
    if table.size and table.max() >= 2.0**63:
        raise InputError("The sample weights add up to more than int64 holds. Give them as floats.")
    return table.astype(np.int64)


def _among(counts: Counts, targets: OneLabel, labels: list[Any]) -> Counts:
    options.check_distinct(labels)
    place = np.full(counts.size + 1, -1)
    place[targets.positions_of(labels)] = np.arange(len(labels))
    truth, predicted = (place[side] for side in np.divmod(counts.pairs, counts.size))
    # Rows of weight 0 are not in the counts, but their classes are in y_true.
    if not (truth[counts.mass > 0] >= 0).any() and not (place[targets.truth] >= 0).any():
        raise InputError(f"labels must hold a class that y_true has: got [{listing(labels)}].")
    kept = (truth >= 0) & (predicted >= 0)
    return Counts(len(labels), (truth * len(labels) + predicted)[kept], counts.mass[kept])


def _ratio_stand_ins(value: Any) -> dict[str, float]:
    name = "replace_undefined_by"
    if isinstance(value, dict) and value.keys() >= {"LR+", "LR-"}:
        return {
            "LR+": options.read_number(f"{name}['LR+']", value["LR+"], 1, inf, or_nan=True),
            "LR-": options.read_number(f"{name}['LR-']", value["LR-"], 0, 1, or_nan=True),
        }
    if isinstance(value, int | float) and (value == 1 or isnan(value)):
        return {"LR+": float(value), "LR-": float(value)}
    raise options.OptionError(
        f"{name} must be NaN, 1.0 or a dict with the keys 'LR+' and 'LR-', not {value!r}."
    )
