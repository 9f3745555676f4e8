"""The errors that bad input raises, and the phrases that their messages share."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any


class InputError(ValueError):
    """The input cannot be evaluated as given. The message says why, and what to do."""


class UndecidedError(InputError):
    """These rows leave the classes or the task open. More rows may settle it."""

    def __init__(self, message: str = "", seen: frozenset[Any] = frozenset()) -> None:
        super().__init__(message)
        self.seen = seen


class RowError(InputError):
    """A fault in one row, kept in parts so that a file reader can name the place its own way."""

    def __init__(self, role: str, row: int, found: str, advice: str, column: int = 0) -> None:
        super().__init__(role, row, found, advice, column)
        self.role, self.row, self.column = role, row, column
        self.found, self.advice = found, advice

    def __str__(self) -> str:
        return f"{self.role} has {self.found} in row {self.row} (counting from 0). {self.advice}"

    def moved_to(self, row: int) -> "RowError":
        return RowError(self.role, row, self.found, self.advice, self.column)


class Unmet(AssertionError):  # noqa: N818
    """A result does not meet a requirement. `gates` holds those that failed."""

    def __init__(self, message: str, gates: Collection[Any] = ()) -> None:
        super().__init__(message)
        self.gates = list(gates)


class Unreachable(ValueError):  # noqa: N818
    """No threshold meets the requirements. The message says what can be reached."""

    def __init__(
        self, message: str, best: float | None = None, more_rows: int | None = None
    ) -> None:
        super().__init__(message)
        self.best, self.more_rows = best, more_rows


def listing(values: Collection[object], most: int = 8) -> str:
    """Quote the first few values for a message."""
    shown = ", ".join(map(repr, islice(values, most)))
    return f"{shown} and {len(values) - most:,} more" if len(values) > most else shown


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, if any is near."""
    from difflib import get_close_matches

    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, list(known), 1))
