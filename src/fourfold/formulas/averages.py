"""A count metric, averaged over classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas.catalogue import Average, Measure, Metric
from fourfold.summaries.counts import Cells


def class_formula(measure: Measure) -> Callable[[Cells], Any]:
    """What each table gives to the measure."""
    metric, average = measure
    if average in (None, "micro") or metric.if_never_predicted is None:
        return metric.formula
    return partial(_even_if_never_predicted, metric)


def over_classes(
    formula: Callable[[Cells], Any],
    average: Average,
    cells: Cells,
    present: Any,
    pool: Callable[[Array], Array],
) -> Any:
    """`present` marks the classes that have true rows, and `pool` adds up over classes."""
    if average == "micro":
        return formula(cells.mapped(pool))
    shares = (cells.positives if average == "weighted" else np.ones(cells.tp.shape)) * present
    return pool(np.where(present, formula(cells), 0) * shares) / pool(shares)


def _even_if_never_predicted(metric: Metric, cells: Cells) -> Any:
    return np.where(cells.flagged > 0, metric.formula(cells), metric.if_never_predicted)
