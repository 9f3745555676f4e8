"""One sheet of an `.xlsx`, `.xls` or `.ods` workbook."""

from collections.abc import Collection, Iterator
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from fourfold.base.errors import InputError, listing, suggestion
from fourfold.files import header
from fourfold.files.sources import Source
from fourfold.files.spellings import filled_rows
from fourfold.files.table import SAMPLE_ROWS, Chunk, Place, Table, Wanted


class SheetTable(Table):
    def __init__(
        self, book: fastexcel.ExcelReader, sheet: str, name: str, asked: Collection[str]
    ) -> None:
        self.name, self.sheet, self._book = name, sheet, book
        self._text = text = self._load("string")
        rows = [[cell or "" for cell in row] for row in text.head(SAMPLE_ROWS).rows()]
        at = header.header_position(rows, asked)
        self.header = [] if at is None else rows[at]
        self.columns = header.column_names(self.header)
        self.lines_above_header = at or 0
        filled = filled_rows(text.get_columns()) if text.width else np.empty(0, bool)
        filled[: self.lines_above_header + 1] = False
        self._rows = filled.nonzero()[0]

    def sample(self, column: str) -> pl.Series:
        return self._text.to_series(self.columns.index(column)).gather(self._rows[:SAMPLE_ROWS])

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        if not len(self._rows):
            return
        # As text, a number is rounded to nine decimals; as a number, the label 007 would be 7.
        numbers = self._load("float") if any(wanted.values()) else self._text
        columns = {}
        for name, number in wanted.items():
            position = self.columns.index(name)
            cells = self._text.to_series(position)
            if number:
                exact = numbers.to_series(position).cast(pl.String)
                is_number = cells.cast(pl.Float64, strict=False).is_not_null()
                cells = exact.zip_with(is_number & exact.is_not_null(), cells)
            columns[name] = cells.gather(self._rows)
        place = Place(self, self._rows + 1)
        first = next(name for name in self.columns if self.sample(name).drop_nulls().len())
        first_cells = self._text.to_series(self.columns.index(first)).gather(self._rows)
        header.check_not_totals(first_cells.to_list(), place.name(-1), first in wanted)
        yield Chunk(place, columns)

    def _load(self, kind: Literal["string", "float"]) -> pl.DataFrame:
        sheet = self._book.load_sheet(self.sheet, header_row=None, skip_rows=0, dtypes=kind)
        return sheet.to_polars()


def sheet_table(source: Source, sheet: str | None, asked: Collection[str]) -> SheetTable:
    """The sheet asked for, or the only one that looks like predictions."""
    try:
        book = fastexcel.read_excel(source.path.read_bytes())
        names = book.sheet_names
        if sheet is not None and sheet not in names:
            raise InputError(
                f"{source.name} has no sheet {sheet!r}.{suggestion(sheet, names)} Its sheets are "
                f"{listing(names, 20)}."
            )
        tables = [
            SheetTable(book, own, source.name + f" (sheet {own!r})" * (len(names) > 1), asked)
            for own in (names if sheet is None else [sheet])
        ]
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{source.name} cannot be read as a spreadsheet ({cause}). If it is a zip archive, "
            "unpack it; if it has a password, save a copy without one."
        ) from None
    tables = [table for table in tables if table.columns]
    if not tables:
        raise InputError(f"{source.name} is empty.")
    tables = [table for table in tables if header.names_a_role(table.header, asked)] or tables
    if len(tables) > 1:
        raise InputError(
            f"{source.name} has several sheets: {listing([own.sheet for own in tables], 20)}. "
            "Choose one with --sheet (for a truth file, --truth-sheet)."
        )
    table = tables[0]
    header.check_is_header(table.header, f"{table.name}, row {table.lines_above_header + 1}", asked)
    return table
