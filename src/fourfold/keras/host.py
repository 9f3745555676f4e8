"""NumPy under the names of `keras.ops`, for tensors whose values are at hand.

Outside a compiled step, an operation of `keras.ops` takes many times as long to start.
"""

from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.summaries.counting import class_mass
from fourfold.summaries.scores import top_columns

_FEW_COLUMNS = 16


def __getattr__(name: str) -> Any:
    """Most functions are alike in both."""
    return getattr(np, name)


def cast(values: Any, dtype: Any) -> Array:
    return np.asarray(values, dtype)


def equal(one: Array, other: Array) -> Array:
    """A few columns are quicker to fill one after another."""
    return np.equal(one, other, order="F" if other.size <= _FEW_COLUMNS else "C")


def argmax(values: Array, axis: int) -> Array:
    if values.ndim != 2 or axis != -1:
        return values.argmax(axis)
    return top_columns(values)


def sum(values: Array, axis: int | None = None, keepdims: Any = False) -> Any:
    """NumPy would widen booleans first. Those have an `axis` of None, -1, or 0 in a matrix."""
    if values.dtype != bool or keepdims:
        return values.sum(axis, keepdims=keepdims)
    if axis == -1:
        return values.view(np.uint8).sum(-1, np.min_scalar_type(values.shape[-1]))
    if axis is None:
        return np.intp(np.count_nonzero(values))
    if values.flags.f_contiguous and values.shape[1] <= _FEW_COLUMNS:
        return np.array([np.count_nonzero(column) for column in values.T])
    return class_mass(values, 2, None)[:, 1]


def cumsum(values: Array, axis: int) -> Array:
    """A float32 running sum would drift."""
    return values.cumsum(axis, np.float64).astype(values.dtype)


def take_along_axis(values: Array, places: Array, axis: int) -> Array:
    """One flat index is three times as quick as two."""
    if values.ndim != 2 or axis != -1 or not values.flags.f_contiguous:
        return np.take_along_axis(values, places, axis)
    return values.T.take(places * np.intp(len(values)) + np.arange(len(values))[:, None])


def top_k(values: Array, k: int) -> tuple[Array, None]:
    return np.sort(values)[..., : -k - 1 : -1], None
