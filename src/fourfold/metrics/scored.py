"""The truth and its scores, read together."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import largest, smallest, width_of
from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array, Label, Task
from fourfold.inputs.batch import Batch, Outputs
from fourfold.inputs.classes import Classes
from fourfold.inputs.columns import Column
from fourfold.inputs.labels import Labels
from fourfold.inputs.names import classes_named
from fourfold.metrics import reading
from fourfold.metrics.options import check_distinct, read_label_list
from fourfold.summaries.ranking import Ranking

_PROBABILITIES = Outputs(predictions=False, scores=True, probabilities=True)


class Scored(NamedTuple):
    """The truth, not yet read as labels, with finite scores and checked weights."""

    truth: Column
    scores: Array
    weights: Array | None
    in_unit_range: bool
    given: Column
    """The scores as they came, for their dtype and column names."""
    levels: Array | None = None
    """If given, `scores` are positions among these."""

    def as_given(self, scores: Array) -> Array:
        """Some of the scores, in the type that they came in."""
        if self.levels is not None:
            return self.levels[scores.astype(np.intp)]
        kind = self.given.values.dtype
        numeric = self.given.categories is None and kind.kind in "biuf"
        return scores.astype(kind, copy=False) if numeric else scores

    def check_one_column(self) -> None:
        if self.scores.ndim != 1:
            raise InputError(
                f"y_score has shape {self.scores.shape}, but a binary task takes one score a row: "
                "the positive class's, such as predict_proba(X)[:, 1]."
            )

    def ranking(self, scores: Array, classes: Array, size: int = 2) -> Ranking:
        """One column of the scores in order. Rows of weight 0 leave no threshold behind."""
        weights = self.weights
        if weights is not None and not weights.all():
            kept = weights.nonzero()[0]
            scores, classes, weights = scores[kept], classes[kept], weights[kept]
        return Ranking.of(scores, classes, size, weights, self.in_unit_range)


def read_scored(y_true: Any, y_score: Any, sample_weight: Any, name: str = "y_score") -> Scored:
    truth, given = reading.read_column(y_true, "y_true"), reading.read_column(y_score, name)
    reading.check_rows_match(truth, given, name)
    reading.check_columns_match(truth, given, name)
    scores, in_unit_range = reading.finite_numbers(given, name)
    return Scored(truth, scores, reading.weights_for(truth, sample_weight), in_unit_range, given)


def read_ranked(y_true: Any, y_score: Any, sample_weight: Any) -> Scored:
    """For metrics of the scores' order alone, in which huge integers must not round into ties."""
    scored = read_scored(y_true, y_score, sample_weight)
    values, floats = scored.given.values, scored.scores
    if values.dtype.kind not in "iu" or max(largest(floats), -smallest(floats)) < 2**53:
        return scored
    levels, positions = np.unique(scored.given.decoded(), return_inverse=True)
    return scored._replace(scores=positions.astype(np.float64), levels=levels)


def column_classes(truth: Labels, labels: Any, scored: Scored) -> tuple[list[Label], Array]:
    """The class of each score column, which is always in sorted order, and each row's column.

    One column of scores stands for two classes.
    """
    classes = reading.classes_of(truth)
    if labels is not None:
        listed = read_label_list(labels, classes)
        if unlisted := sorted(set(classes).difference(listed)):
            raise InputError(f"y_true holds {listing(unlisted)}, which labels does not list.")
        classes = sorted(set(listed))
    width = max(width_of(scored.scores), 2)
    if len(classes) != width:
        raise InputError(
            f"The scores are for {width} classes, but {'y_true' if labels is None else 'labels'} "
            f"holds {len(classes)}: {listing(classes)}. Give a column for each class, and list "
            "every class in labels if some have no row."
        )
    names = scored.given.names
    if names and scored.scores.ndim == 2:
        named = classes_named(names, classes)
        if named != classes and set(named) == set(classes):
            raise InputError(
                f"The score columns are named {listing(names)}, but would be read as "
                f"{listing(classes)}. Put the columns in that order."
            )
    return classes, truth.positions_in(classes)


def check_sorted(labels: Any, classes: Sequence[Label]) -> None:
    listed = read_label_list(labels, classes)
    check_distinct(listed)
    if listed != sorted(listed):
        raise InputError(f"labels must be sorted, as the score columns are: got {listing(listed)}.")


def batch_of(truth: Array, scores: Array, weights: Array | None) -> Batch:
    """Checked arrays, in the form that the core's per-row formulas take."""
    task: Task = "multilabel" if truth.ndim == 2 else "multiclass" if scores.ndim == 2 else "binary"
    classes = Classes(task, tuple(range(max(width_of(scores), 2))))
    return Batch(classes, truth, None, scores, weights, _PROBABILITIES)
