"""JSON and JSON Lines. A key inside an object becomes a column such as `probs.cat`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fourfold.base.errors import InputError, RowError, listing
from fourfold.base.phrases import Count
from fourfold.base.types import Array
from fourfold.files.sources import Source
from fourfold.files.spellings import is_blank, tidy
from fourfold.files.table import SAMPLE_ROWS, Chunk, Place, Table, Wanted
from fourfold.files.text_blocks import decoded, first_lines, line_count, parsed_blocks

Record: TypeAlias = dict[str, Any]
Keys: TypeAlias = tuple[str, ...]


class JsonTable(Table):
    unit = "record"

    def __init__(self, name: str, records: Sequence[Record]) -> None:
        self.name, self._records, self._keys = name, records, _keys_of_columns(records)
        self.columns = tuple(self._keys)

    def sample(self, column: str) -> pl.Series:
        return _cells(self._records[:SAMPLE_ROWS], self._keys[column])

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        columns = {name: _cells(self._records, self._keys[name]) for name in wanted}
        yield Chunk(Place(self, range(1, len(self._records) + 1)), columns)

    def unread_at(self, line: int, column: str) -> str | None:
        record = self._record(line)
        values = (_values_at([record], path)[0] for path in self._keys[column])
        texts = (json.dumps(own, ensure_ascii=False) for own in values if own not in (None, ""))
        return _spelled(next(texts, None))

    def _record(self, line: int) -> Record:
        return self._records[line - 1]


class JsonLinesTable(JsonTable):
    """Only its sample is held."""

    unit = "line"

    def __init__(self, source: Source, lines: Sequence[str]) -> None:
        self.name, self._source = source.name, source
        try:
            records, _ = _parsed_lines(lines)
        except RowError as fault:
            raise self._refusal(1, fault) from None
        super().__init__(source.name, records)

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        line, parse = 1, partial(self._parse, wanted, _schema(self._records[0], wanted))
        try:
            for (columns, starts, lines), done in parsed_blocks(self._source, parse):
                yield Chunk(Place(self, starts).after(line), columns, done)
                line += lines
        except RowError as fault:
            raise self._refusal(line, fault) from None

    def _record(self, line: int) -> Record:
        with self._source.text() as text:
            return _parsed_lines(list(islice(text, line - 1, line)))[0][0]

    def _parse(
        self, wanted: Wanted, schema: dict[str, Any], text: bytes
    ) -> tuple[dict[str, pl.Series], range | Array, int]:
        """The columns, the line of each row, and the number of lines."""
        lines, columns = line_count(text), _read_by_polars(text, schema)
        if all(len(columns.get(name, ())) == lines for name in wanted) and self._is_faithful(
            columns, text
        ):
            return columns, range(lines), lines
        records, starts = _parsed_lines(decoded(text, self._source).split("\n"))
        columns = {name: _cells(records, self._keys[name]) for name in wanted}
        return columns, np.array(starts, np.int64), lines

    def _is_faithful(self, columns: dict[str, pl.Series], text: bytes) -> bool:
        """polars makes text of an object, and a null of any other value of the wrong type."""
        if any(c.dtype == pl.String and c.str.starts_with("{").any() for c in columns.values()):
            return False
        gaps = {name: own.is_null().arg_true() for name, own in columns.items() if own.has_nulls()}
        lines = decoded(text, self._source).split("\n") if gaps else []
        for name, rows in gaps.items():
            try:
                records = [json.loads(lines[row]) for row in rows]
            except json.JSONDecodeError:
                return False
            if not _is_records(records) or _cells(records, self._keys[name]).count():
                return False
        return True

    def _refusal(self, line: int, fault: RowError) -> InputError:
        return InputError(
            f"{self.name}, line {line + fault.row} {fault.found}. {fault.advice}".strip()
        )


def json_table(source: Source) -> Table:
    """A file is JSON Lines if its first line is a whole object and others follow."""
    lines = first_lines(source)
    filled = [line.strip() for line in lines if not is_blank(line)]
    if not filled:
        raise InputError(f"{source.name} is empty.")
    if len(filled) > 1 and filled[0].startswith("{") and filled[0].endswith("}"):
        return JsonLinesTable(source, lines)
    with source.text() as text:
        try:
            document = json.load(text)
        except json.JSONDecodeError as error:
            raise InputError(f"{source.name}, line {error.lineno} {_invalid(error)}.") from None
        except RecursionError:
            raise InputError(f"{source.name} is nested too deeply to be a table.") from None
    return JsonTable(source.name, _records_in(document, source.name))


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
        rows = dict.fromkeys(chain.from_iterable(document.values()))
        return [{key: column.get(row) for key, column in document.items()} for row in rows]
    columns = {key: value for key, value in document.items() if isinstance(value, list)}
    if len(columns) < 2 and len(columns) < len(document):
        return [document]
    longest = max(map(len, columns.values()))
    if short := [key for key, value in columns.items() if len(value) < longest]:
        raise InputError(
            f"The lists in {name} differ in length: {short[0]!r} has "
            f"{(own := Count(len(columns[short[0]]))):,} {own:value|values}, "
            f"and another has {longest:,}."
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {dict}


def _parsed_lines(lines: Sequence[str]) -> tuple[list[Record], list[int]]:
    records, starts = [], [at for at, line in enumerate(lines) if not is_blank(line)]
    for at in starts:
        try:
            records.append(json.loads(lines[at]))
        except json.JSONDecodeError as error:
            raise RowError("lines", at, _invalid(error), "") from None
        if not isinstance(records[-1], dict):
            raise RowError("lines", at, "is not a JSON object", "Each line must be one: {...}.")
    return records, starts


def _invalid(error: json.JSONDecodeError) -> str:
    return f"is not valid JSON at character {error.colno}: {error.msg}"


def _keys_of_columns(records: Sequence[Record]) -> dict[str, list[Keys]]:
    """Each column's name, and the ways to its values: rows may spell one name differently."""
    objects, plain = defaultdict(list), set()
    for record in records:
        for key, value in record.items():
            if type(value) is dict:
                objects[key].append(value)
            elif value is not None:
                plain.add(key)
    columns: dict[str, list[Keys]] = defaultdict(list)
    for key in dict.fromkeys(chain.from_iterable(records)):
        if key in plain or key not in objects:
            columns[tidy(key)].append((key,))
        if key in objects:
            for name, paths in _keys_of_columns(objects[key]).items():
                columns[f"{tidy(key)}.{name}"] += [(key, *path) for path in paths]
    return dict(columns)


def _values_at(values: Sequence[Any], path: Keys) -> Sequence[Any]:
    for key in path:
        values = [own.get(key) if type(own) is dict else None for own in values]
    return values


def _cells(records: Sequence[Record], paths: Sequence[Keys]) -> pl.Series:
    """As text unless all are floats, because one column may hold values of several types."""
    values = _values_at(records, paths[0])
    for path in paths[1:]:
        pairs = zip(values, _values_at(records, path), strict=True)
        values = [other if own is None else own for own, other in pairs]
    if set(map(type, values)) == {float}:
        return pl.Series(values, dtype=pl.Float64).fill_nan(None)
    return pl.Series(list(map(_spelled, values)), dtype=pl.String)


def _spelled(value: Any) -> str | None:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()  # JSON allows half a surrogate
    return None if value is None or value != value or type(value) is dict else str(value)


def _schema(example: Record, wanted: Wanted, prefix: str = "") -> dict[str, Any]:
    schema: dict[str, Any] = {}
    for key, value in example.items():
        name = prefix + key
        if isinstance(value, dict):
            if fields := _schema(value, wanted, f"{name}."):
                schema[key] = pl.Struct(fields)
        elif name in wanted and not key.startswith(("*", "^")):  # polars takes those for patterns
            kind = pl.Float64 if wanted[name] else pl.String
            schema[key] = pl.List(pl.Float64) if isinstance(value, list) else kind
    return schema


def _read_by_polars(text: bytes, schema: dict[str, Any]) -> dict[str, pl.Series]:
    try:
        return _unnested(pl.scan_ndjson(text, schema=schema).collect()) if schema else {}
    except pl.exceptions.PolarsError:
        return {}


def _unnested(frame: pl.DataFrame, prefix: str = "") -> dict[str, pl.Series]:
    columns: dict[str, pl.Series] = {}
    for cells in frame:
        name = prefix + cells.name
        is_object = cells.dtype == pl.Struct
        columns |= _unnested(cells.struct.unnest(), f"{name}.") if is_object else {name: cells}
    return columns
