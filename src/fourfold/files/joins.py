"""Lines up the rows of several files, by an id or by position."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array
from fourfold.files.conditions import Condition, rows_kept
from fourfold.files.notes import counted
from fourfold.files.selection import ChoiceError, Selection, matches, select_one
from fourfold.files.spellings import PADDING
from fourfold.files.table import Chunk, Table, Wanted, as_text
from fourfold.files.usual_names import words

BY_POSITION = "row"

Aligned: TypeAlias = dict[Table, Chunk]
"""The same rows in each table."""


def find_keys(tables: Sequence[Table], on: str | None) -> list[Selection]:
    """Each table's id column; none where rows are paired by position."""
    if len(tables) == 1:
        if on is not None:
            raise InputError("--on pairs the rows of two files. Give the other with --truth-file.")
        return []
    first = tables[0]
    if on == BY_POSITION and not all(matches(table, on) for table in tables):
        return []
    if on is None:
        shared = [name for name in first.columns if all(matches(own, name) for own in tables[1:])]
        ids = [name for name in shared if words(name)[-1:] in (("id",), ("guid",), ("uuid",))]
        if len(ids) != 1:
            raise ChoiceError(
                f"Say how the rows of {' and '.join(own.name for own in tables)} pair up: --on "
                "COLUMN for an id that both have, or --on row if they are in the same order. "
                + (f"Both have {listing(shared, 20)}." if shared else "They share no column."),
                ["--on", ids[0] if ids else BY_POSITION],
            )
        on = ids[0]
    return [select_one([table], on, "--on") for table in tables]


def joined(
    main: Table,
    chunks: Sequence[Chunk],
    others: Mapping[Table, Wanted],
    keys: Sequence[Selection],
    conditions: Sequence[Condition],
) -> Iterator[Aligned]:
    """Each chunk of `main`, beside the matching rows of the other tables."""
    key_of = {key.table: key.columns[0] for key in keys}
    own_ids = _Ids(chunks, key_of[main]) if keys else None
    wholes, orders = {}, {}
    for table, wanted in others.items():
        whole = wholes[table] = table.whole(wanted)
        if own_ids is None:
            orders[table] = _by_position(main, sum(chunk.rows for chunk in chunks), whole)
        else:
            local = [own for own in conditions if own.selection.table is table]
            orders[table] = _by_id(own_ids, whole, key_of[table], local)
    start = 0
    for chunk in chunks:
        rows = slice(start, start := start + chunk.rows)
        yield {main: chunk} | {table: wholes[table].take(orders[table][rows]) for table in others}


class _Ids:
    """A column of ids, checked to name one row each."""

    def __init__(self, chunks: Sequence[Chunk], column: str) -> None:
        self._chunks, self._column = chunks, column
        self.file = chunks[0].place.table.name
        text = pl.concat([as_text(chunk.columns[column]).alias("id") for chunk in chunks])
        self.values = text.str.strip_chars(PADDING).str.replace(r"^(-?\d+)\.0+$", "${1}")
        empty = (self.values == "").fill_null(True).to_numpy()
        if empty.any():
            raise InputError(
                f"{self.place(int(empty.argmax()))} has no id "
                f"({counted(empty.sum(), 'row')} in all). Fill it in, or pair the rows by position "
                "with --on row."
            )
        if self.values.n_unique() < len(self.values):
            again = ~self.values.is_first_distinct().to_numpy()
            raise InputError(
                f"{self.file} repeats {counted(again.sum(), 'id')}, such as {self.example(again)}. "
                "Each id must name one row: delete the repeats, or choose another column with --on."
            )

    def place(self, row: int) -> str:
        for chunk in self._chunks:
            if row < chunk.rows:
                break
            row -= chunk.rows
        return chunk.place.name(row, [self._column])

    def example(self, marked: Array) -> str:
        row = int(marked.argmax())
        return f"{self.values[row]!r} ({self.place(row)})"


def _by_position(main: Table, rows: int, other: Chunk) -> Array:
    if rows != other.rows:
        raise InputError(
            f"Rows are paired by position, but {main.name} has {rows:,} and "
            f"{other.place.table.name} has {other.rows:,}. Pair them by an id with --on COLUMN."
        )
    return np.arange(rows)


def _by_id(own: _Ids, other: Chunk, key: str, conditions: Sequence[Condition]) -> Array:
    theirs = _Ids([other], key)
    numbered = theirs.values.to_frame().with_row_index("at")
    found = own.values.to_frame().join(numbered, "id", "left", maintain_order="left")["at"]
    if found.has_nulls():
        raise _unmatched(own, found.is_null().to_numpy(), theirs)
    order = found.to_numpy().astype(np.int64)
    # A row that --where leaves out needs no partner.
    left_over = rows_kept(conditions, lambda own: other.columns[own.columns[0]], other.rows)
    left_over[order] = False
    if left_over.any():
        raise _unmatched(theirs, left_over, own)
    return order


def _unmatched(ids: _Ids, marked: Array, lacking: _Ids) -> InputError:
    return InputError(
        f"{lacking.file} is missing {counted(marked.sum(), 'id')} of {ids.file}, such as "
        f"{ids.example(marked)}. Both files must hold the same ids."
    )
