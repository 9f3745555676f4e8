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


class RowShape(NamedTuple):
    """What a line looks like if it is a whole row."""

    separator: str
    widths: range
    spaced: bool
    """Whether a space may follow a separator. Otherwise that is a sign of prose."""

    def merged_rows(self, lines: pl.Series, starts: Array, labels: Labels) -> range | None:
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
        alike[even] = self._have_values(cells.filter(even), labels)
        lasts = firsts + heights - 1
        ends_are_even = even[firsts] & even[lasts]
        filled, even, alike = (
            np.add.reduceat(own, firsts, dtype=int) for own in (filled, even, alike)
        )
        # No CSV writer lets a cell go on after its closing quote.
        goes_on = rf'^([^"\\]|""|\\.)*"[^"{PADDING}{self.separator}]'
        broken = lines.gather(lasts).str.contains(goes_on).to_numpy()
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

    def _have_values(self, cells: pl.Series, labels: Labels) -> Array:
        """Whether two columns in use hold a number or a known label. Others may be ids."""
        seen = (own for own in labels.values() if own is not None)
        known = pl.concat([pl.Series(["0", "1"]), *seen]).unique().implode()
        fits, around = np.zeros(len(cells), int), '"\r' + " " * self.spaced
        for at, own in labels.items():
            values = cells.list.get(at).str.strip_chars(around)
            fit = values.str.contains(r"^\W*\d\S*$") if own is None else values.is_in(known)
            fits += fit.to_numpy()
        return fits >= min(len(labels), 2)
