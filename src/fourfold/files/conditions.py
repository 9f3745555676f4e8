"""`--where`: which rows to keep."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array
from fourfold.files.selection import Selection, select_one
from fourfold.files.spellings import Spellings, tidy, value_of
from fourfold.files.table import Aligned, Table


def equal_to(typed: Sequence[str]) -> Callable[[str], bool]:
    """A test for cells that stand for one of these values, however they are spelled."""
    values = {value_of(tidy(own)) for own in typed}
    return lambda text: value_of(text) in values


class Condition:
    """A column's value is one of `values`, or with `negated`, none of them."""

    def __init__(self, selection: Selection, values: Sequence[str], negated: bool) -> None:
        self.selection, self._negated = selection, negated
        self._spellings, self._matches = Spellings(), equal_to(values)

    def holds(self, chunks: Aligned) -> Array:
        table, (name,) = self.selection
        codes = self._spellings.codes(chunks[table].columns[name])
        return self._spellings.mapped(self._matches, codes) != self._negated

    def values_seen(self) -> str:
        return f"{self.selection.columns[0]!r} holds {listing(self._spellings.texts[1:] or [''])}"


def read_conditions(typed: Sequence[str], tables: Sequence[Table]) -> list[Condition]:
    """Several values for one column are alternatives; conditions on other columns all hold."""
    values: dict[tuple[Selection, bool], list[str]] = {}
    for text in typed:
        parts = re.fullmatch(r"(.*?[^<>])(!=|==?)(.*)", text, re.DOTALL)
        if parts is None:
            raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {text!r}.")
        column, sign, value = parts.groups()
        values.setdefault((select_one(tables, column, "--where"), sign == "!="), []).append(value)
    return [Condition(selection, own, negated) for (selection, negated), own in values.items()]


def rows_kept(conditions: Sequence[Condition], chunks: Aligned) -> Array:
    kept = np.ones(next(iter(chunks.values())).rows, bool)
    for condition in conditions:
        kept &= condition.holds(chunks)
    return kept
