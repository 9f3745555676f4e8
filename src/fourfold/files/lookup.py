"""Finds cells among known values, several times as fast as a join or a cast to an enum."""

from functools import cached_property

import numpy as np
import polars as pl

from fourfold.base.blocks import map_blocks
from fourfold.base.types import Array

ABSENT = -1
_FEW = 3
_FEWEST_SLOT_BITS = 16


class Lookup:
    """A cell's hash suggests a known value, and a comparison confirms it."""

    def __init__(self, known: pl.Series) -> None:
        self.known = known
        size = 1 << max((2 * len(known)).bit_length(), _FEWEST_SLOT_BITS)
        self._in_slot = np.zeros(size, np.int32)

        def enter(block: slice) -> None:  # it does not matter which value wins a slot
            self._in_slot[self._slots(known[block])] = np.arange(*block.indices(len(known)))

        map_blocks(enter, len(known))

    def positions(self, cells: pl.Series) -> Array:
        """Where in `known` each cell is, or `ABSENT`. An empty cell equals an empty one."""
        has_nulls = cells.has_nulls() or self.known.has_nulls()
        if len(self.known) <= (0 if has_nulls else _FEW):
            return self._by_comparing(cells)
        found = np.empty(len(cells), np.int32)

        def guess(block: slice) -> pl.Series:
            own = cells[block]
            guessed = self._in_slot.take(self._slots(own), out=found[block], mode="clip")
            return self.known.gather(guessed).ne_missing(own)

        wrong = map_blocks(guess, len(cells))
        if any(map(pl.Series.any, wrong)):
            missed = pl.concat(wrong).to_numpy().nonzero()[0]
            found[missed] = self._by_joining(cells.gather(missed))
        return found

    def _slots(self, cells: pl.Series) -> Array:
        # Row numbers are their own hash, and then no two share a slot.
        keys = cells.fill_null(0) if cells.dtype == pl.Int64 else cells.hash()
        return keys.to_numpy().view(np.int64) & (len(self._in_slot) - 1)

    def _by_comparing(self, cells: pl.Series) -> Array:
        found = np.full(len(cells), ABSENT, np.int8)
        for at in range(len(self.known)):
            equal = (cells == self.known[at : at + 1]).to_numpy()
            np.maximum(found, equal.view(np.int8) * np.int8(at + 1) - 1, out=found)
        return found

    def _by_joining(self, cells: pl.Series) -> Array:
        pairs = cells.to_frame("cell").join(
            self._crowded_out, "cell", "left", nulls_equal=True, maintain_order="left"
        )
        return pairs["at"].fill_null(ABSENT).to_numpy()

    @cached_property
    def _crowded_out(self) -> pl.DataFrame:
        """The known values whose slot went to another."""
        lost = self._in_slot.take(self._slots(self.known)) != np.arange(len(self.known))
        return pl.DataFrame({"cell": self.known.filter(lost), "at": lost.nonzero()[0]}).unique(
            "cell"
        )
