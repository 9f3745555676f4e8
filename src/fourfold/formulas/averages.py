"""A count metric, averaged over classes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.formulas.catalogue import Measure
from fourfold.summaries.counts import Cells


def over_classes(
    measure: Measure, cells: Cells, present: Any, pool: Callable[[Array], Array]
) -> Any:
    """`present` marks the classes that have true rows, and `pool` adds up over classes."""
    metric, average = measure
    if average == "micro":
        return metric.formula(cells.mapped(pool))
    values = metric.formula(cells)
    if metric.if_never_predicted is not None:
        values = np.where(cells.flagged > 0, values, metric.if_never_predicted)
    shares = (cells.positives if average == "weighted" else np.ones(values.shape)) * present
    return pool(np.where(present, values, 0) * shares) / pool(shares)
