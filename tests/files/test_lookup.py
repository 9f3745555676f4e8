import numpy as np
import polars as pl
import pytest

from fourfold.files.lookup import ABSENT, Lookup


@pytest.mark.parametrize("kind", [pl.Int64, pl.Float64, pl.String, pl.Categorical])
@pytest.mark.parametrize("count", [0, 1, 3, 4, 5000])
@pytest.mark.parametrize("empty", [[], [None]])
def test_positions_are_those_of_a_dictionary(kind, count, empty):
    random = np.random.default_rng(count)
    # Multiples of a power of two crowd the slots.
    values = [*empty, *map(str, random.permutation(np.arange(-5, 2 * count)) * 1024)]
    known, cells = values[:count], [values[at] for at in random.integers(0, len(values), 2000)]
    position = {value: at for at, value in enumerate(known)}
    lookup = Lookup(pl.Series(known, dtype=pl.String).cast(kind))
    found = lookup.positions(pl.Series(cells).cast(kind))
    assert found.tolist() == [position.get(cell, ABSENT) for cell in cells]
