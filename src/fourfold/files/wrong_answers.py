"""`--missing wrong`: an empty prediction is filled in so that it counts as a miss."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.files.cells import NO_MARK
from fourfold.files.selection import Output
from fourfold.files.spellings import EMPTY
from fourfold.inputs.classes import for_predictions
from fourfold.inputs.columns import Column
from fourfold.inputs.names import column_order
from fourfold.inputs.settings import read_settings

NO_ANSWER = "(empty)"


def wrong_answers(labels: set[Any], options: Mapping[str, Any]) -> tuple[Any, ...]:
    """A binary task's two classes, or else one label that no class has."""
    if len({isinstance(label, str) for label in labels}) != 1:
        return (NO_ANSWER,)
    classes = for_predictions(labels, read_settings(options))
    if classes.task == "binary":
        return classes.labels
    lowest = min(classes.labels)
    return (NO_ANSWER,) if isinstance(lowest, str) else (min(lowest, 0) - 1,)


def filled_in(model: Output[Column], truth: Column, wrong: tuple[Any, ...]) -> Output[Column]:
    pred = model.pred
    if pred is None:
        return model
    if pred.categories is None:
        return model._replace(pred=_with_opposite_marks(pred, truth))
    if len(wrong) == 2:
        is_first = np.array([own != wrong[1] for own in truth.categories or ()], np.uint32)
        others = len(pred.categories) + is_first[truth.values]
        codes = np.where(pred.values == EMPTY, others, pred.values)
        return model._replace(pred=Column(codes, [*pred.categories, *wrong], pred.names))
    if model.scores is not None:
        raise InputError(
            "--missing wrong makes an empty prediction a label of its own, and the scores "
            "have no column for it. Give --pred without --score, or use --missing drop."
        )
    return model._replace(pred=pred._replace(categories=[*wrong, *pred.categories[1:]]))


def _with_opposite_marks(pred: Column, truth: Column) -> Column:
    if pred.values.shape != truth.values.shape:
        return pred  # the evaluation says what is wrong with the shapes
    order = pred.names and column_order(truth.names, pred.names)
    marks = truth.values[:, order] if order else truth.values
    return pred.holding(np.where(pred.values == NO_MARK, 1 - marks, pred.values))
