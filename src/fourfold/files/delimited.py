"""CSV and its kin. polars reads each regular block; Python's `csv` reads or faults the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.files import header
from fourfold.files.quotes import Labels, RowShape, largest_number
from fourfold.files.sources import Source
from fourfold.files.spellings import filled_rows, is_blank
from fourfold.files.table import Chunk, Place, Table, Wanted
from fourfold.files.text_blocks import (
    LONGEST_QUOTE,
    count,
    decoded,
    first_lines,
    line_count,
    parsed_blocks,
)

# A comma comes last because it is the likeliest to be part of a cell.
_SEPARATORS = "\t;|,"
_LONGEST_CELL = 1 << 30
_TAIL_BYTES = 1 << 15


class _Block(NamedTuple):
    frame: pl.DataFrame
    starts: range | Array
    """The line within the block that each row starts on."""
    lines: int
    fault: tuple[int, str] | None = None
    unfinished: bytes = b""
    """The text after those lines, where a quoted cell is still open."""


class DelimitedTable(Table):
    unit = "line"

    def __init__(self, source: Source, asked: Collection[str]) -> None:
        self.name, self._source = source.name, source
        csv.field_size_limit(_LONGEST_CELL)
        lines = first_lines(source)
        self._separator = max(_SEPARATORS, key=partial(_fitness, lines[:100], asked))
        reader = _reader(lines, self._separator)
        ends, rows = [], []
        for row in reader:
            ends.append(reader.line_num)
            rows.append(row)
        at = header.header_position(rows, asked)
        if at is None:
            raise InputError(f"{self.name} is empty.")
        self.lines_above_header, self._header_end = ends[at - 1] if at else 0, ends[at]
        header.check_is_header(rows[at], f"{self.name}, line {self._header_end}", asked)
        names = rows[at][: max(i for i, name in enumerate(rows[at]) if name.strip()) + 1]
        self.columns = header.column_names(names)
        self._position = {name: position for position, name in enumerate(self.columns)}
        below = [row for row in rows[at + 1 :] if not is_blank("".join(row))]
        # Empty columns may trail, but only as many as the header or every row has.
        self._width = max(len(rows[at]), min(map(len, below), default=0))
        self._sample = [row for row in below if len(row) >= len(names)] or [
            row + [""] * len(names) for row in below
        ]
        own = pl.Series(lines[self.lines_above_header : self._header_end])
        tight = re.compile(f"[{self._separator}][^ ]").search
        spaced = f"{self._separator} " in own[0] or not any(map(tight, lines[self._header_end :]))
        self._shape = RowShape(self._separator, range(len(names), self._width + 1), spaced)
        if len(names) > 1 and (merged := self._shape.merged_rows(own, np.zeros(1, int), {})):
            raise self._refusal(self.lines_above_header + 1, _merges(len(merged)))

    def sample(self, column: str) -> pl.Series:
        at = self._position[column]
        return pl.Series([row[at] or None for row in self._sample], dtype=pl.String)

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        keys = {name: str(self._position[name]) for name in wanted}
        plain = [keys[name] for name in wanted if wanted[name] and self._is_plain(name)]
        labels = {self._position[n]: None if wanted[n] else self.sample(n) for n in wanted}
        parse = partial(self._parse, labels, plain)
        line, last, unfinished = self._header_end + 1, None, b""
        for (block, text), done in parsed_blocks(
            self._source, parse, self._header_end, quoted=True
        ):
            if len(unfinished) > LONGEST_QUOTE:
                break
            if unfinished:  # an inch mark misled the cut
                block, text = parse(unfinished + text)
            if block.fault:
                raise self._refusal(line + block.fault[0], block.fault[1])
            unfinished = block.unfinished
            frame, place = block.frame, Place(self, block.starts).after(line)
            line += block.lines
            if len(frame):
                last = text[-_TAIL_BYTES:], place.name(-1)
                yield Chunk(place, {name: frame.get_column(keys[name]) for name in wanted}, done)
        if unfinished:
            raise self._refusal(
                line, 'opens a quote (") that never closes. Close it, or double it ("").'
            )
        if last:
            rows = _reader(last[0].decode(errors="replace").splitlines(), self._separator)
            cells = [row[0] for row in rows if not is_blank("".join(row))]
            header.check_not_totals(cells, last[1], self.columns[0] in wanted)

    def _refusal(self, line: int, fault: str) -> InputError:
        return InputError(f"{self.name}, line {line} {fault}")

    def _is_plain(self, column: str) -> bool:
        sample = self.sample(column)
        return sample.cast(pl.Float64, strict=False).null_count() == sample.null_count()

    def _parse(self, labels: Labels, plain: list[str], text: bytes) -> tuple[_Block, bytes]:
        """The block, by the fastest way that is sure of it, and its text."""
        block, quoted = None, b'"' in text
        if not (quoted and self._has_odd_quotes(text)):
            block = (
                self._only(list(map(str, labels)), plain, text, quoted)
                or (plain and self._regular(plain, text, quoted))
                or self._regular([], text, quoted)
            )
        block = block or self._row_by_row(decoded(text, self._source))
        if quoted and 0 < len(block.frame) < block.lines:
            block = block._replace(fault=self._merged_rows(block, labels, text))
        return block, text

    def _merged_rows(self, block: _Block, labels: Labels, text: bytes) -> tuple[int, str] | None:
        seen = {
            at: largest_number(block.frame[str(at)])
            if sample is None
            else pl.concat([sample, block.frame[str(at)]])
            for at, sample in labels.items()
        }
        lines = text.splitlines()
        if len(lines) > block.lines + len(block.unfinished.splitlines()):
            lines = text.split(b"\n")  # polars ends no line at a lone \r
        own = pl.Series(lines[: block.lines]).cast(pl.String)
        merged = self._shape.merged_rows(own, np.asarray(block.starts), seen)
        return (merged.start, _merges(len(merged))) if merged else None

    def _has_odd_quotes(self, text: bytes) -> bool:
        """polars lets a lone quote swallow rows, and keeps quotes that come after spaces."""
        if count(text, '"') % 2:
            return True
        letters = np.frombuffer(text, np.uint8)
        if not ((letters[:-1] == ord(" ")) & (letters[1:] == ord('"'))).any():
            return False
        before_opening = letters[np.flatnonzero(letters == ord('"'))[::2] - 1]
        if np.isin(before_opening, list(f'{self._separator}\n"'.encode())).all():
            return False  # those spaces are inside quoted cells
        return bool(re.search(f'(?m)(^|[{self._separator}]) +"'.encode(), text))

    def _scanned(
        self, floats: list[str], text: bytes, quoted: bool, keys: Iterable[str]
    ) -> pl.DataFrame | None:
        schema: dict[str, Any] = dict.fromkeys(map(str, range(self._width)), pl.String)
        schema.update(dict.fromkeys(floats, pl.Float64))
        quote = '"' if quoted else None
        try:
            scan = pl.scan_csv(
                text, has_header=False, separator=self._separator, quote_char=quote, schema=schema
            )
            return scan.select(list(keys) or pl.all()).collect()
        except pl.exceptions.PolarsError:
            return None

    def _surplus(self, text: bytes, rows: int) -> int:
        """How many more separators there are than full rows would need."""
        return count(text, self._separator) - rows * (self._width - 1)

    def _only(self, keys: list[str], floats: list[str], text: bytes, quoted: bool) -> _Block | None:
        """Parses just these columns, where polars would let a long row pass.

        With no gap in the last column no row is short, so a right total of separators shows
        that none is long.
        """
        # Without quotes each line is a row, which spares counting them.
        lines, last = line_count(text) if quoted else None, str(self._width - 1)
        if self._width > len(self.columns) or (lines and self._surplus(text, lines)):
            return None
        frame = self._scanned(floats, text, quoted, {*keys, last})
        if frame is None or frame.get_column(last).has_nulls():
            return None
        even = len(frame) == lines if lines else not self._surplus(text, len(frame))
        if even and filled_rows([frame.get_column((floats or keys)[0])]).all():
            return _Block(frame, range(len(frame)), len(frame))
        return None

    def _regular(self, floats: list[str], text: bytes, quoted: bool) -> _Block | None:
        """Parses every column, which makes polars refuse a long row."""
        frame = self._scanned(floats, text, quoted, ())
        if frame is None:
            return None
        cells, lines = frame.get_columns(), line_count(text)
        if any(spare.null_count() < len(frame) for spare in cells[len(self.columns) :]):
            return None
        in_quotes = _within(cells, self._separator).sum() if quoted else 0
        if self._surplus(text, len(frame)) != in_quotes:
            return None
        heights = np.ones(lines, int) if lines == len(frame) else _within(cells, "\n") + 1
        if heights.sum() != lines:
            return None
        starts, filled = heights.cumsum() - heights, filled_rows(cells)
        return _Block(frame.filter(filled), starts[filled], lines)

    def _row_by_row(self, text: str) -> _Block:
        lines = io.StringIO(text, newline="").readlines()
        # After the last line comes one that only an unclosed quote would swallow.
        reader = _reader([*lines, "\n", "\n"], self._separator)
        named, rows, starts, start = len(self.columns), [], [], 0
        for row in reader:
            if reader.line_num > len(lines):
                break
            if not is_blank("".join(row)):
                if not named <= len(row) <= self._width or not is_blank("".join(row[named:])):
                    fault = start, self._uneven(row, lines[start : reader.line_num])
                    return _Block(pl.DataFrame(), range(0), 0, fault)
                rows.append(row[:named])
                starts.append(start)
            start = reader.line_num
        frame = pl.DataFrame(rows, {str(at): pl.String for at in range(named)}, orient="row")
        unfinished = "".join(lines[start:]).encode()
        return _Block(frame, np.array(starts, np.int64), start, None, unfinished)

    def _uneven(self, row: Sequence[str], lines: Sequence[str]) -> str:
        shown = self._separator.join(row)
        found = (
            f"has {len(row)} {'cell' if len(row) == 1 else 'cells'}, but the header names "
            f"{len(self.columns)}: {shown if len(shown) <= 60 else shown[:57] + '...'!r}."
        )
        if len(lines) > 1 or lines[0].count('"') % 2:
            found += ' A quote (") on it may be a stray one.'
        if len(row) < len(self.columns):
            return (
                f"{found} Column {self.columns[len(row)]!r} is absent: add it, or delete the line."
            )
        return (
            f"{found} Put quotes around a cell that holds {self._separator!r}, or name the column."
        )


def _merges(lines: int) -> str:
    below = "on the next line" if lines == 2 else f"{lines - 1:,} lines below"
    return (
        f'opens a quote (") that closes {below}, but these lines look like rows, which would be '
        'lost. If the quote is a stray one, delete it, or double it ("") and put its cell in '
        "quotes. If they are one cell, remove that column, or save the table as JSON Lines."
    )


def _reader(lines: Sequence[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fitness(lines: Sequence[str], asked: Collection[str], separator: str) -> tuple[bool, int]:
    """How well a header, and the rows under it, come apart at this separator."""
    rows = list(_reader(lines, separator))
    at = header.header_position(rows, asked)
    if at is None or len(rows[at]) < 2:
        # One column. Its cells may hold commas only in quotes, as they would in any CSV file.
        return at is not None and header.names_a_role(rows[at], asked), separator == ","
    widths = Counter(map(len, islice(rows, at, None)))
    return header.names_a_role(rows[at], asked), 1 + widths[len(rows[at])]


def _within(columns: Sequence[pl.Series], letter: str) -> Array:
    """How often `letter` occurs inside each row's cells."""
    counts = np.zeros(len(columns[0]), np.int64)
    for cells in columns:
        if cells.dtype == pl.String:
            counts += cells.str.count_matches(letter, literal=True).fill_null(0).to_numpy()
    return counts
