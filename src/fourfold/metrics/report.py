"""`classification_report`, as text or as a dict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.base.phrases import Count
from fourfold.base.types import Array
from fourfold.inputs.columns import Column
from fourfold.metrics import options
from fourfold.metrics.confusion import is_whole
from fourfold.metrics.precision_recall import F1, PRECISION, RECALL, Tables, row_tables
from fourfold.metrics.targets import Given, ManyLabels, OneLabel, many_labels, one_label, read_given
from fourfold.metrics.undefined import warn
from fourfold.summaries.counting import class_mass

_HEADINGS = ("precision", "recall", "f1-score", "support")
_CELL_WIDTH = 9

Line = tuple[str, Sequence[Any]]


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """Precision, recall, F1 and support for each class, and their averages.

    `target_names` are shown in place of the labels. `digits` applies only to the text.
    """
    options.check_whole("digits", digits, 0)
    options.check_flag("output_dict", output_dict)
    stand_in = options.read_zero_division(zero_division)
    given = read_given(_as_shown(y_true), _as_shown(y_pred), sample_weight)
    listed = None if labels is None else options.read_list("labels", labels)
    read = _multilabel_tables if given.multilabel else _class_tables
    shown, support, tables, averages = read(given, listed)
    names = _names(shown, target_names, labels is not None)

    def scores(own: Tables) -> list[Any]:
        return [own.score(ratio, stand_in) for ratio in (PRECISION, RECALL, F1)]

    columns = [column.tolist() for column in (*scores(tables), support)]
    classes = list(zip(names, zip(*columns, strict=True), strict=False))
    total = support.sum().item()
    overall = [(name, (*scores(own), total)) for name, own in averages.items()]
    return _as_dict(classes, overall) if output_dict else _as_text(classes, overall, digits)


def _class_tables(given: Given, labels: Any) -> tuple[Array, Array, Tables, dict[str, Tables]]:
    targets = one_label(given)
    cells = targets.counts().class_cells()
    tables = Tables(targets.chosen(cells, labels), None, whole=is_whole(targets, cells))
    support = tables.support() if given.weights is None else _class_weights(targets, labels)
    every_class = labels is None or set(labels) >= set(targets.classes)
    shown = _as_typed(given, targets) if labels is None else np.asarray(labels)
    return shown, support, tables, _averages(tables, "accuracy" if every_class else "micro avg")


def _multilabel_tables(given: Given, labels: Any) -> tuple[Array, Array, Tables, dict[str, Tables]]:
    marks = many_labels(given).only(labels)
    tables = Tables(marks.label_cells(), None, whole=True)
    support = tables.support() if given.weights is None else _label_weights(marks, given.weights)
    averages = {**_averages(tables, "micro avg"), "samples avg": row_tables(marks)}
    shown = np.arange(len(support)) if labels is None else np.asarray(labels)
    return shown, support, tables, averages


def _averages(tables: Tables, micro_name: str) -> dict[str, Tables]:
    names = {micro_name: "micro", "macro avg": "macro", "weighted avg": "weighted"}
    return {name: tables._replace(average=average) for name, average in names.items()}


def _class_weights(targets: OneLabel, labels: Any) -> Array:
    assert targets.weights is not None
    right = targets.truth == targets.pred
    support = _printed_support(targets.truth, right, targets.weights, len(targets.classes) + 1)
    return support[:-1] if labels is None else support[targets.positions_of(labels)]


def _label_weights(marks: ManyLabels, weights: Array) -> Array:
    rows, columns = marks.truth.nonzero()
    right = np.asarray(marks.pred[rows, columns]).ravel() if len(rows) else np.empty(0, bool)
    return _printed_support(columns, right, weights[rows], marks.truth.shape[1])


def _printed_support(classes: Array, right: Array, weights: Array, size: int) -> Array:
    """The text shows every digit of a weight, so these sums must round as scikit-learn's do."""
    support, hits = (np.bincount(classes, own, size) for own in (weights, weights * right))
    return hits + (support - hits).astype(np.float64)


def _as_shown(source: Any) -> Any:
    """scikit-learn shows pandas' nullable integers and booleans as floats."""
    kind = getattr(source, "dtype", None)
    return (
        source.astype(float) if hasattr(kind, "na_value") and source.dtype.kind in "biu" else source
    )


def _as_typed(given: Given, targets: OneLabel) -> Array:
    """The classes in the type that they came in, which decides between 1, 1.0 and True."""
    if isinstance(targets.classes[0], str):
        return np.array(targets.classes, object)
    kind = _number_type(given.truth)
    if kind != (other := _number_type(given.pred)):
        only_predicted = not class_mass(targets.truth, len(targets.classes), None).all()
        kind = np.result_type(kind, other) if only_predicted else kind
    return np.array(targets.classes, kind)


def _number_type(column: Column) -> np.dtype[Any]:
    return np.asarray(column.values if column.categories is None else column.categories).dtype


def _names(shown: Array, target_names: Any, labels_given: bool) -> list[Any]:
    if target_names is None:
        return [str(label) for label in shown]
    names = list(target_names)
    if len(names) != len(shown):
        mismatch = (
            f"target_names has {len(names)} {Count(len(names)):name|names} "
            f"for {len(shown)} {Count(len(shown)):class|classes}."
        )
        if not labels_given:
            raise InputError(f"{mismatch} Say which classes they name with labels.")
        warn(mismatch)
    return names


def _as_dict(classes: Sequence[Line], overall: Sequence[Line]) -> dict[str, Any]:
    def entry(values: Sequence[Any]) -> dict[str, float]:
        return dict(zip(_HEADINGS, map(float, values), strict=True))

    return {name: entry(values) for name, values in classes} | {
        name: values[0] if name == "accuracy" else entry(values) for name, values in overall
    }


def _as_text(classes: Sequence[Line], overall: Sequence[Line], digits: int) -> str:
    width = max(digits, *(len(str(name)) for name, _ in (*classes, *overall)))

    def aligned(name: str, cells: Sequence[str]) -> str:
        return " ".join([f"{name!s:>{width}} ", *(cell.rjust(_CELL_WIDTH) for cell in cells)])

    def line(name: str, values: Sequence[Any], blank: int = 0) -> str:
        scores = [f"{value:.{digits}f}" for value in values[blank:3]]
        return aligned(name, [""] * blank + scores + [str(values[3])])

    lines = [aligned("", _HEADINGS), "", *(line(*own) for own in classes), ""]
    lines += [line(name, values, 2 if name == "accuracy" else 0) for name, values in overall]
    return "\n".join(lines) + "\n"
