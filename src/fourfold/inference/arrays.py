"""Quicker forms of three NumPy idioms."""

import numpy as np

from fourfold.base.types import Array


def numbered(keys: Array, limit: int) -> tuple[Array, Array]:
    """The distinct keys, which lie below `limit`, in order; and each key's place among them."""
    if limit > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(limit, bool)
    occurs[keys] = True
    return occurs.nonzero()[0], (occurs.cumsum() - 1).take(keys)


def finite(values: Array) -> Array:
    """The same array, with 0 written where it held no finite number."""
    values[~np.isfinite(values)] = 0
    return values


def paired(one: Array, other: Array) -> Array:
    """As complex numbers, whose running sum takes no longer than that of one part."""
    pairs = np.empty(one.shape, complex)
    pairs.real, pairs.imag = one, other
    return pairs
