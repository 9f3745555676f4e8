"""What each outcome costs: a number, or a column with one for each row."""

from collections.abc import Mapping
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.errors import InputError, RowError
from fourfold.base.types import Array
from fourfold.inputs.arguments import Arguments
from fourfold.inputs.columns import Column, select, to_column
from fourfold.inputs.numbers import as_floats
from fourfold.inputs.settings import Settings
from fourfold.inputs.shapes import as_rows

CELLS = ("tp", "fp", "fn", "tn")


class Costs(NamedTuple):
    prices: dict[str, float]
    columns: dict[str, Any]
    """A column's name, or its values."""

    def described(self) -> dict[str, float | str | None]:
        """For each cell its price, its column's name, or None for a column with no name."""
        named = {cell: own if isinstance(own, str) else None for cell, own in self.columns.items()}
        return {**self.prices, **named}


def read_costs(given: Any) -> Costs:
    """From a mapping, or text such as "fp=5,fn=amount"."""
    if isinstance(given, str):
        given = _from_text(given)
    if not isinstance(given, Mapping) or not given or not set(given) <= set(CELLS):
        raise _not_costs(given)
    costs = Costs({}, {})
    for cell, own in given.items():
        if not isinstance(own, Real):
            costs.columns[cell] = own
        elif isfinite(own):
            costs.prices[cell] = float(own)
        else:
            raise InputError(f"The cost of {cell} must be a finite number, not {own!r}.")
    if not (costs.columns or any(costs.prices.values())):
        raise InputError("Every cost is 0, so no threshold is better than another.")
    return costs


def cost_columns(
    costs: Costs, arguments: Arguments, data: Any, settings: Settings
) -> dict[str, Array]:
    """Each column's values, lined up with the rows as weights are."""
    found = {}
    for cell, source in costs.columns.items():
        role = f"the cost of {cell}"
        column = to_column(source if data is None else select(data, source, role), role)
        try:
            lined_up = as_rows(arguments._replace(weights=column), settings).weights
        except InputError as error:
            raise InputError(str(error).replace("weights", role)) from None
        assert isinstance(lined_up, Column)
        found[cell] = as_floats(lined_up, role)
    return found


def costs_of_rows(
    costs: Costs, columns: Mapping[str, Array], truth: Array, kept: Array | None
) -> tuple[Array, Array]:
    """What each row costs if it is flagged, and if it is cleared. A column may have gaps in the
    rows of the class that it is not about."""
    totals = np.zeros((2, len(truth)))
    for cell, values in columns.items():
        applies = truth if cell in ("tp", "fn") else ~truth
        own = np.where(applies, values if kept is None else values[kept], 0)
        if not (is_finite := np.isfinite(own)).all():
            row, name = int(is_finite.argmin()), costs.columns[cell]
            role = name if isinstance(name, str) else f"the cost of {cell}"
            row = row if kept is None else int(kept[row])
            raise RowError(role, row, "a missing or infinite cost", "It must be a finite number.")
        totals[0 if cell in ("tp", "fp") else 1] += own
    return totals[0], totals[1]


def _from_text(text: str) -> dict[str, float | str]:
    found: dict[str, float | str] = {}
    for entry in text.split(","):
        cell, _, value = (own.strip() for own in entry.partition("="))
        if not value or cell.lower() in found or cell.lower() not in CELLS:
            raise _not_costs(text)
        try:
            found[cell.lower()] = float(value)
        except ValueError:
            found[cell.lower()] = value
    return found


def _not_costs(given: Any) -> InputError:
    shown = list(given) if isinstance(given, Mapping) else given
    return InputError(
        "cost gives a number or a column for any of fp, fn, tp and tn, each once, as in "
        f"'fp=5,fn=amount'. It cannot be {shown!r}."
    )
