"""Finds the header among a table's first rows, which may begin with titles."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence

from fourfold.base.errors import InputError
from fourfold.files import usual_names
from fourfold.files.spellings import tidy, value_of

_MOST_ROWS_ABOVE = 40
_TOTALS = frozenset(("total", "totals", "grand total", "sum", "average", "mean"))
_UNITS = re.compile(r"[-\u2010-\u2015\u2212]+|%|\(.*\)|\[.*\]")
_SIGNS = re.compile(rf"{_UNITS.pattern}|\++")


def header_position(rows: Sequence[Sequence[str]], asked: Collection[str]) -> int | None:
    """The first row that names the columns below it. None if every row is blank."""
    filled = [{at for at, cell in enumerate(row) if cell.strip()} for row in rows[:200]]
    candidates = [at for at, own in enumerate(filled) if own][:_MOST_ROWS_ABOVE]
    if not candidates:
        return None
    counts = Counter(column for own in filled for column in own)
    most = max(counts.values())
    used = sorted(column for column, count in counts.items() if 2 * count > most)
    needed = set(used[1:] or used)  # pandas and R leave the row numbers' column unnamed

    def fitness(at: int) -> tuple[bool, bool]:
        may_be_title = len(filled[at]) < min(len(used), 2)
        return not may_be_title and names_a_role(rows[at], asked), filled[at] >= needed

    return max(candidates, key=fitness)


def names_a_role(row: Sequence[str], asked: Collection[str]) -> bool:
    return any(name in asked or usual_names.is_usual(name) for name in map(tidy, row))


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """A different name for each column."""
    names = [tidy(cell) or f"Unnamed: {position}" for position, cell in enumerate(header)]
    counts = Counter(names)
    return tuple(
        name if counts[name] == 1 else usual_names.repeated(name, position)
        for position, name in enumerate(names)
    )


def check_is_header(header: Sequence[str], place: str, asked: Collection[str]) -> None:
    """Refuse a first row of numbers, unless they count the columns as pandas does."""
    values = [value_of(tidy(cell)) for cell in header if cell.strip()]
    counts_columns = len(values) > 2 and values == list(range(len(values)))
    if not (counts_columns or names_a_role(header, asked) or str in map(type, values)):
        raise InputError(
            f"{place} holds values where the column names should be. Add a header row, such as "
            "'truth,score'."
        )


def check_not_units(columns: Sequence[Sequence[str]], place: str) -> None:
    """Refuse a first row of dashes or brackets that is unlike the labels below it."""
    first = [cells[0] for cells in columns if cells[0]]
    below = (text for cells in columns for text in cells[1:])
    if first and all(map(_UNITS.fullmatch, first)) and not any(map(_SIGNS.fullmatch, below)):
        raise InputError(
            f"{place} has {first[0]!r}, unlike the rows below it, so it looks like a row of units. "
            f"Delete it, or use --ignore {shlex.quote(first[0])}. If it is a class, list the "
            "classes with --labels."
        )


def check_not_totals(first_column: Sequence[str | None], place: str, in_use: bool) -> None:
    """Refuse a last row that sums the others up: its numbers could pass for labels."""
    *above, last = first_column or [None]
    if in_use and any(isinstance(value_of(tidy(cell or "")), str) for cell in above[1:]):
        return  # among labels that are words, "total" is one more
    if last and tidy(last).rstrip(":").casefold() in _TOTALS and last not in above:
        raise InputError(f"{place} begins with {last!r}, so it looks like a summary. Delete it.")
