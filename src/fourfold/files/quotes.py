"""Tells a quoted cell of several lines from rows that two stray quotes have run together."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from fourfold.base.types import Array
from fourfold.files.spellings import PADDING

_MANY_ROWS = 10

Labels: TypeAlias = Mapping[int, pl.Series | None]
"""The positions of the columns in use, each with labels seen there, or None for numbers."""
Seen: TypeAlias = Mapping[int, pl.Series | float]
"""The same, but for numbers the size of the largest."""


class RowShape(NamedTuple):
    """What a line looks like if it is a whole row."""

    separator: str
    widths: range
    spaced: bool
    """Whether a space may follow a separator. Otherwise that is a sign of prose."""

    def merged_rows(self, lines: pl.Series, starts: Array, seen: Seen) -> range | None:
        """The lines of the first record that could as well be several rows.

        Both readings may be valid CSV, so this goes by likeness. `starts` are the first lines of
        the records.
        """
        heights = np.diff(starts, append=len(lines))
        # Most prose is cleared here, because a space follows its commas.
        parted = f"[{self.separator}]" + ("" if self.spaced else "([^ ]|$)")
        may_be_row = lines.str.contains(parted if self.widths[0] > 1 else "").to_numpy()
        if not (suspect := np.add.reduceat(may_be_row, starts, dtype=int) > 1).any():
            return None
        starts, heights = starts[suspect], heights[suspect]
        firsts = heights.cumsum() - heights
        lines = lines.gather(np.arange(heights.sum()) + (starts - firsts).repeat(heights))
        cells = self._cells(lines)
        filled = lines.str.contains(f"[^{PADDING}{self.separator}]").to_numpy()
        even = filled & cells.list.len().is_between(self.widths[0], self.widths[-1]).to_numpy()
        alike = even.copy()
        alike[even] = self._have_values(cells.filter(even), seen)
        lasts = firsts + heights - 1
        ends_are_even = even[firsts] & even[lasts]
        filled, even, alike = (
            np.add.reduceat(own, firsts, dtype=int) for own in (filled, even, alike)
        )
        # No CSV writer lets a cell go on after its closing quote, whichever way it escapes quotes.
        broken = np.ones(len(lasts), bool)
        for inside in ('[^"]|""', r'[^"\\]|""|\\.'):
            goes_on = f'^({inside})*"[^"{PADDING}{self.separator}]'
            broken &= lines.gather(lasts).str.contains(goes_on).to_numpy()
        like_rows = (3 * even > 2 * filled) & (alike >= np.where(ends_are_even, 2, _MANY_ROWS))
        for at in np.flatnonzero(like_rows | (broken & (even > 1))):
            return range(starts[at], starts[at] + heights[at])
        return None

    def _cells(self, lines: pl.Series) -> pl.Series:
        """Of each line by itself. A quote left open is a letter, unless it opens the last cell."""
        separator, width = self.separator, self.widths[0]
        quoted = f'(^|[{separator}]) *"([^"{separator}]*)[{separator}](?:[^"]|"")*"'
        cells = lines.str.replace_all(quoted, "${1}${2}").str.split(separator)
        is_open = cells.list.get(width - 1, null_on_oob=True).str.contains('^ *"[^"]*$')
        return cells.list.head(width).zip_with(is_open.fill_null(False), cells)

    def _have_values(self, cells: pl.Series, seen: Seen) -> Array:
        """Whether two columns in use hold a likely number or a known label. Others may be ids."""
        labels = (own for own in seen.values() if isinstance(own, pl.Series))
        known = pl.concat([pl.Series(["0", "1"]), *labels]).unique().implode()
        fits, around = np.zeros(len(cells), int), '"\r' + " " * self.spaced
        for at, own in seen.items():
            values = cells.list.get(at).str.strip_chars(around)
            if isinstance(own, pl.Series):
                fits += values.is_in(known).to_numpy()
            else:  # among probabilities, the 200 of "1,200,000" is no score
                is_huge = values.cast(pl.Float64, strict=False).abs() > 10 * max(own, 1)
                fits += (values.str.contains(r"^\W*\d\S*$") & ~is_huge.fill_null(False)).to_numpy()
        return fits >= min(len(seen), 2)


def largest_number(cells: pl.Series) -> float:
    """Infinite if some cells are spelled another way, as with decimal commas."""
    sizes = cells.cast(pl.Float64, strict=False).abs()
    return np.inf if sizes.has_nulls() else float(sizes.to_numpy().max())
