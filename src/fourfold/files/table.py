"""What every file format becomes: named columns, read a chunk of rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from fourfold.base.types import Array

SAMPLE_ROWS = 1_000

Wanted: TypeAlias = Mapping[str, bool]
"""The columns to read, and whether each is read for numbers rather than for labels."""


class Place(NamedTuple):
    """Where some rows are, numbered as an editor or a spreadsheet shows them."""

    table: "Table"
    lines: range | Array

    def name(self, row: int, columns: Sequence[str] = ()) -> str:
        line = f"{self.table.name}, {self.table.unit} {self.lines[row]}"
        return f"{line}, column {columns[0]!r}" if len(columns) == 1 else line

    def after(self, above: int) -> "Place":
        lines = self.lines
        if isinstance(lines, range):
            return Place(self.table, range(lines.start + above, lines.stop + above))
        return Place(self.table, lines + above)

    def take(self, rows: Array) -> "Place":
        lines = self.lines
        return Place(
            self.table,
            np.add(rows, lines.start, dtype=int) if isinstance(lines, range) else lines[rows],
        )


def place_among(places: Sequence[Place], row: int, columns: Sequence[str] = ()) -> str:
    """Names a row that is counted through all of these places."""
    for place in places:
        if row < len(place.lines):
            break
        row -= len(place.lines)
    return place.name(row, columns)


class Chunk(NamedTuple):
    place: Place
    # Not a frame, because polars takes some column names for patterns.
    columns: dict[str, pl.Series]
    done: float = 1.0
    """The share of the table read so far."""

    @property
    def rows(self) -> int:
        return len(self.place.lines)

    def take(self, rows: Array) -> "Chunk":
        columns = {name: cells.gather(rows) for name, cells in self.columns.items()}
        return Chunk(self.place.take(rows), columns, self.done)


class Table(ABC):
    name: str
    columns: tuple[str, ...]
    unit = "row"
    named = True
    """False for a bare array, whose columns have only positions."""
    lines_above_header = 0

    @abstractmethod
    def sample(self, column: str) -> pl.Series:
        """The column's first cells."""

    @abstractmethod
    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        """Every row that is not blank, in order."""

    def unread_at(self, line: int, column: str) -> str | None:
        """JSON's objects and NaN are read as empty cells. This gives the text, for a message."""
        return None


Aligned: TypeAlias = dict[Table, Chunk]
"""The same rows in each table."""


def as_text(cells: pl.Series) -> pl.Series:
    """The cells as a text file would spell them."""
    try:
        return (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)
    except pl.exceptions.PolarsError:  # lists, durations, raw bytes
        return pl.Series([_spelled(cell) for cell in cells.to_list()], dtype=pl.String)


def of_one_type(parts: Sequence[pl.Series]) -> Sequence[pl.Series]:
    return parts if len({part.dtype for part in parts}) == 1 else list(map(as_text, parts))


def concatenated(parts: Sequence[pl.Series]) -> pl.Series:
    return pl.concat(of_one_type(parts), rechunk=True)


def _spelled(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if cell is None else str(cell)
