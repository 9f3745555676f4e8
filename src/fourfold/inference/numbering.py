"""Numbers the combinations of codes that occur."""

import numpy as np

from fourfold.base.types import Array


def numbered(keys: Array, limit: int) -> tuple[Array, Array]:
    """The distinct keys, which lie below `limit`, in order; and each key's place among them."""
    if limit > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(limit, bool)
    occurs[keys] = True
    return occurs.nonzero()[0], (occurs.cumsum() - 1).take(keys)
