"""Chooses a file's reader by its first bytes, so that standard input needs no name."""

from collections.abc import Collection
from contextlib import ExitStack
from pathlib import PurePath

from fourfold.base.errors import InputError
from fourfold.files.delimited import DelimitedTable
from fourfold.files.sources import Source
from fourfold.files.table import Table
from fourfold.files.text_blocks import first_lines

_STARTS = {
    b"PAR1\x15": "parquet",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_SUFFIXES = {".json": "json", ".jsonl": "json", ".ndjson": "json", ".csv": "csv", ".tsv": "csv"}
_UNREAD = (".pkl", ".pickle", ".pt", ".npz", ".zip", ".zst", ".feather", ".arrow", ".h5", ".rds")


def format_of(source: Source) -> str:
    suffixes = [suffix.lower() for suffix in PurePath(source.name).suffixes]
    if suffixes and suffixes[-1] in _UNREAD:
        raise InputError(
            f"{source.name}: {suffixes[-1]} files are not read. Save the table as CSV, JSON, "
            "Parquet, a spreadsheet or .npy."
        )
    with source.opened() as file:
        start = file.read(8)
    by_start = (kind for magic, kind in _STARTS.items() if start.startswith(magic))
    by_name = (_SUFFIXES[suffix] for suffix in reversed(suffixes) if suffix in _SUFFIXES)
    if kind := next(by_start, None) or next(by_name, None):
        return kind
    if suffixes[-1:] == [".parquet"]:
        return "parquet"
    return "json" if "".join(first_lines(source)).lstrip().startswith(("{", "[")) else "csv"


def open_table(
    source: Source, sheet: str | None, asked: Collection[str], cleanup: ExitStack
) -> Table:
    """`asked` holds the column names that the user gave, which help to find the header."""
    kind = format_of(source)
    if kind == "workbook":
        from fourfold.files.spreadsheets import sheet_table

        return sheet_table(source.decompressed(cleanup), sheet, asked)
    if sheet is not None:
        raise InputError(f"{source.name} is not a spreadsheet, so it has no sheet {sheet!r}.")
    if kind == "csv":
        return DelimitedTable(source, asked)
    if kind == "json":
        from fourfold.files.records import json_table

        return json_table(source)
    from fourfold.files.arrays import NpyTable, ParquetTable

    return (ParquetTable if kind == "parquet" else NpyTable)(source.decompressed(cleanup))
