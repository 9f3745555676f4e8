"""JSON and JSON Lines. A key inside an object becomes a column such as `probs.cat`."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array
from fourfold.files.sources import Source
from fourfold.files.spellings import tidy
from fourfold.files.table import SAMPLE_ROWS, Chunk, Place, Table, Wanted
from fourfold.files.text_blocks import count, decoded, first_lines, is_blank, parsed_blocks

Record: TypeAlias = dict[str, Any]


class _BadLine(Exception):  # noqa: N818 - it never leaves this module
    """Its arguments are the line's position in its block, and the fault."""


class _RecordTable(Table):
    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self.name, self._records = name, records
        self.columns = tuple({key: None for record in records for key in record})

    def sample(self, column: str) -> pl.Series:
        return _cells(self._records[:SAMPLE_ROWS], column)


class JsonTable(_RecordTable):
    unit = "record"

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        columns = {name: _cells(self._records, name) for name in wanted}
        yield Chunk(Place(self, range(1, len(self._records) + 1)), columns)


class JsonLinesTable(_RecordTable):
    unit = "line"

    def __init__(self, source: Source) -> None:
        self.name, self._source = source.name, source
        lines = first_lines(source)
        try:
            records, starts = _parsed_lines(lines)
        except _BadLine as fault:
            raise self._refusal(1, fault) from None
        super().__init__(source.name, records)
        self._first = json.loads(lines[starts[0]]) if records else {}

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        line = 1
        try:
            for (columns, starts, lines), done in parsed_blocks(
                self._source, partial(self._parse, wanted)
            ):
                yield Chunk(Place(self, starts + line), columns, done)
                line += lines
        except _BadLine as fault:
            raise self._refusal(line, fault) from None

    def _parse(self, wanted: Wanted, text: bytes) -> tuple[dict[str, pl.Series], Array, int]:
        lines = count(text, "\n") + (not text.endswith(b"\n"))
        if columns := self._regular(wanted, text, lines):
            return columns, np.arange(lines), lines
        records, starts = _parsed_lines(decoded(text, self._source).split("\n"))
        return {name: _cells(records, name) for name in wanted}, np.array(starts, np.int64), lines

    def _regular(self, wanted: Wanted, text: bytes, lines: int) -> dict[str, pl.Series] | None:
        """None unless polars finds every value: it turns one of another type into null."""
        schema: dict[str, Any] = {}
        for name, number in wanted.items():
            first = self._first.get(name)
            if first is None or name.startswith(("*", "^")):
                return None
            own = pl.Float64 if number else pl.String
            schema[name] = pl.List(pl.Float64) if isinstance(first, list) else own
        try:
            frame = pl.read_ndjson(text, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        complete = len(frame) == lines and not any(frame.null_count().row(0))
        return frame.to_dict() if complete else None

    def _refusal(self, line: int, fault: _BadLine) -> InputError:
        return InputError(f"{self.name}, line {line + fault.args[0]} {fault.args[1]}")


def json_table(source: Source) -> Table:
    """A file is JSON Lines if its first line is a whole object and others follow."""
    lines = [line for line in first_lines(source) if not is_blank(line)]
    if not lines:
        raise InputError(f"{source.name} is empty.")
    if len(lines) > 1 and lines[0].lstrip().startswith("{") and lines[0].rstrip().endswith("}"):
        return JsonLinesTable(source)
    with source.text() as text:
        try:
            document = json.loads(text.read().removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise InputError(f"{source.name}, line {error.lineno} {_invalid(error)}") from None
        except RecursionError:
            raise InputError(f"{source.name} is nested too deeply to be a table.") from None
    records = _records_in(document, source.name)
    return JsonTable(source.name, [_flat(record) for record in records])


def _records_in(document: Any, name: str) -> list[Record]:
    if _is_records(document):
        return document
    if not isinstance(document, dict) or not document:
        raise InputError(f"{name} holds no table. Give a list of objects, one for each row.")
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list):  # pandas' orient="split"
        if all(isinstance(row, list) and len(row) == len(names) for row in data):
            return [dict(zip(map(str, names), row, strict=True)) for row in data]
        if not _is_records(data):
            raise InputError(f"In {name}, each row of 'data' must have a value for each column.")
    nested = [key for key, value in document.items() if value and _is_records(value)]
    if len(nested) == 1:
        return document[nested[0]]
    if nested:
        raise InputError(f"{name} holds several tables, {listing(nested)}. Save one by itself.")
    if all(isinstance(value, dict) for value in document.values()):  # pandas' default
        rows = {row: None for column in document.values() for row in column}
        return [{key: column.get(row) for key, column in document.items()} for row in rows]
    columns = {key: value for key, value in document.items() if isinstance(value, list)}
    if len(columns) < 2 and len(columns) < len(document):
        return [document]
    longest = max(map(len, columns.values()))
    if short := [key for key, value in columns.items() if len(value) < longest]:
        raise InputError(
            f"The lists in {name} differ in length: {short[0]!r} has "
            f"{len(columns[short[0]]):,} values, and another has {longest:,}."
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _parsed_lines(lines: Sequence[str]) -> tuple[list[Record], list[int]]:
    records, starts = [], []
    for position, line in enumerate(lines):
        if is_blank(line):
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise _BadLine(position, _invalid(error)) from None
        if not isinstance(record, dict):
            raise _BadLine(position, "is not a JSON object. Each line must be one: {...}.")
        records.append(_flat(record))
        starts.append(position)
    return records, starts


def _invalid(error: json.JSONDecodeError) -> str:
    return f"is not valid JSON at character {error.colno}: {error.msg}."


def _flat(record: Record, prefix: str = "") -> Record:
    flat = {}
    for key, value in record.items():
        name = prefix + tidy(str(key))
        flat.update(_flat(value, f"{name}.") if isinstance(value, dict) else {name: value})
    return flat


def _cells(records: Sequence[Record], column: str) -> pl.Series:
    """As text, because one column may hold values of several types."""
    return pl.Series([_spelled(record.get(column)) for record in records], dtype=pl.String)


def _spelled(value: Any) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # JSON allows half a surrogate
    return None if value is None or value != value else str(value)
