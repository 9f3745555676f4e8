"""Turns a column name or a pattern that the user typed into columns of a table."""

import re
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from fourfold.base.errors import InputError, listing, suggestion
from fourfold.files.spellings import tidy
from fourfold.files.table import Table
from fourfold.files.usual_names import repeated

T = TypeVar("T")


class Selection(NamedTuple):
    """One or more columns of one table."""

    table: Table
    columns: tuple[str, ...]


class Output(NamedTuple, Generic[T]):
    """One model's output: first its columns, then their readers, then their values."""

    pred: T | None = None
    scores: T | None = None
    top_score: T | None = None


class ChoiceError(InputError):
    """The columns can be read in several ways, or in none. `flags` would choose one."""

    def __init__(self, message: str, flags: Sequence[str]) -> None:
        super().__init__(message, flags)
        self.flags = flags

    def __str__(self) -> str:
        return str(self.args[0])


def matches(table: Table, typed: str) -> list[str]:
    """The column of that name; failing that, those of a pattern with `*` or of a comma list."""
    typed = tidy(typed)
    if typed in table.columns:
        return [typed]
    key = _loosely(typed)
    alike = [
        name
        for position, name in enumerate(table.columns)
        if _loosely(name.removesuffix(repeated("", position))) == key
    ]
    if len(alike) > 1:
        raise InputError(f"{table.name} has several columns {typed!r}. Name one: {listing(alike)}.")
    if alike:
        return alike
    if "," in typed:
        parts = [matches(table, part) for part in typed.split(",")]
        return [name for part in parts for name in part] if all(parts) else []
    pattern = ".*".join(map(re.escape, typed.split("*")))
    return [name for name in table.columns if re.fullmatch(pattern, name, re.DOTALL)]


def select(tables: Sequence[Table], typed: Sequence[str], flag: str) -> Selection:
    """From the first of the tables that has them all."""
    for table in tables:
        found = [matches(table, own) for own in typed]
        if all(found):
            return Selection(table, tuple(dict.fromkeys(name for own in found for name in own)))
    known = [name for table in tables for name in table.columns]
    parts = [part for own in typed for part in ([own] if own in known else own.split(","))]
    absent = next((own for own in parts if not matches(tables[0], own)), typed[0])
    raise InputError(
        f"There is no column {absent!r} for {flag} in {' or '.join(own.name for own in tables)}."
        f"{suggestion(absent, known)} The columns are {listing(known, 20)}."
    )


def select_one(tables: Sequence[Table], typed: str, flag: str) -> Selection:
    selection = select(tables, [typed], flag)
    if len(selection.columns) > 1:
        raise InputError(f"{flag} takes one column, but {typed!r} is {listing(selection.columns)}.")
    return selection


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.casefold())
