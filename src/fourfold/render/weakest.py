"""Of more classes or slices than can be shown, the weakest are."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.phrases import joined, phrase
from fourfold.base.types import Array
from fourfold.formulas.catalogue import lookup


def weakest_first(metric: str, values: Sequence[float] | Array) -> list[int]:
    """Positions among the metric's values. Undefined ones come last."""
    sign = -1.0 if lookup(metric).metric.better == "lower" else 1.0
    return np.argsort(sign * np.asarray(values), kind="stable").tolist()


def of_the_weakest(title: str, shown: int, count: int) -> str:
    if count <= shown:
        return title
    part = phrase("the {shown} weakest of {count:,}", shown=shown, count=count)
    return joined([title, part], ": ")
