"""Totals and means over rows or classes."""

from collections.abc import Callable
from math import fsum, nan

import numpy as np

from fourfold.base.blocks import map_blocks, width_of
from fourfold.base.types import Array


def over_rows(
    per_row: Callable[[slice], Array], rows: Array, weights: Array | None, normalize: bool = True
) -> float:
    """The weighted mean, or sum, of what `per_row` gives for each block of `rows`."""

    def total(block: slice) -> float:
        values = per_row(block)
        if weights is not None:
            return (values * weights[block]).sum()
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum())

    added = fsum(map_blocks(total, len(rows), width_of(rows)))
    if not normalize:
        return added
    if weights is None:
        return added / len(rows)
    # Summed as the values were, so that a mean of ones is exactly 1.
    return added / fsum(map_blocks(lambda block: weights[block].sum(), len(rows), width_of(rows)))


def mean_of_defined(values: Array, weights: Array | None) -> float:
    """Leaves NaN out, and the weights too if those that remain are all 0."""
    undefined = np.isnan(values)
    if np.count_nonzero(undefined):
        values, weights = values[~undefined], None if weights is None else weights[~undefined]
    if weights is not None and (total := weights.sum()):
        return float((values * weights).sum() / total)
    return float(values.sum()) / len(values) if len(values) else nan
