"""Any count measure of a binary task as one formula of its table, and how it moves with a cut."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from fourfold.base.errors import InputError
from fourfold.formulas.averages import class_formula, over_classes
from fourfold.formulas.catalogue import Average, Measure, Metric
from fourfold.summaries.counts import Cells

# A fair model, cut strictly, evenly and loosely.
_STRICT_TO_LOOSE = Cells(*np.array([[20.0, 80, 99], [1, 20, 80], [80, 20, 1], [99, 80, 20]]))


@lru_cache(maxsize=256)
def of_one_table(measure: Measure, of_negatives: bool = False) -> Metric:
    metric, average = measure
    if metric.summary != "counts" or "binary" not in metric.tasks:
        raise InputError(
            f"{metric.name} does not depend on the threshold, so it cannot choose one. Use a "
            "metric of the confusion matrix, such as f1, recall or precision."
        )
    if average:
        formula = partial(_averaged, class_formula(measure), average)
        return replace(metric, name=measure.name, formula=formula)
    return replace(metric, formula=partial(_of_negatives, metric)) if of_negatives else metric


@lru_cache(maxsize=256)
def slopes(metric: Metric) -> tuple[int, int]:
    """Whether flagging one more positive raises (1) or lowers (-1) it, and one more negative."""
    moved = np.array([[80.0, 81, 80], [20, 20, 21], [20, 19, 20], [80, 80, 79]])
    values = metric.formula(Cells(*moved))
    positive, negative = np.sign(np.round(values[1:] - values[0], 12)).astype(int).tolist()
    return positive, negative


@lru_cache(maxsize=256)
def trend(metric: Metric) -> int:
    """Whether it tends to rise (1) or fall (-1) as more rows are flagged, or does neither (0)."""
    return int(np.sign(np.diff(metric.formula(_STRICT_TO_LOOSE))).sum() / 2)


def _mirrored(c: Cells) -> Cells:
    return Cells(c.tn, c.fn, c.fp, c.tp)


def _of_negatives(metric: Metric, c: Cells) -> Any:
    return metric.formula(_mirrored(c))


def _averaged(formula: Callable[[Cells], Any], average: Average, c: Cells) -> Any:
    cells = np.array(np.broadcast_arrays(*c[:4]))
    both = Cells(*np.stack([cells, cells[::-1]], axis=1))
    return over_classes(formula, average, both, True, lambda values: values[0] + values[1])
