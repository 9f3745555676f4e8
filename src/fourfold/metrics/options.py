"""Checks on the arguments that are not data."""

from collections.abc import Collection, Iterable, Sequence
from math import inf, nan
from numbers import Integral, Real
from typing import Any

import numpy as np

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Label
from fourfold.inputs.labels import same_kind


class OptionError(InputError, TypeError):
    """An option has a value that it cannot take. scikit-learn's is both kinds of error too."""


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise OptionError(f"{name} must be one of {listing(choices)}, not {value!r}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise OptionError(f"{name} must be True or False, not {value!r}.")


def check_whole(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def read_number(
    name: str, value: Any, low: float, high: float = inf, or_nan: bool = False
) -> float:
    """A number from `low` to `high`, both included."""
    if isinstance(value, Real) and (low <= float(value) <= high or (or_nan and value != value)):
        return float(value)
    also = ", or NaN" if or_nan else ""
    raise OptionError(f"{name} must be a number from {low:g} to {high:g}{also}, not {value!r}.")


def read_zero_division(value: Any) -> float | None:
    """The stand-in for 0/0; None for "warn"."""
    if isinstance(value, str) and value == "warn":
        return None
    if isinstance(value, Real) and (value in (0, 1) or value != value):
        return float(value) if value == value else nan
    raise OptionError(f"zero_division must be 'warn', 0, 1 or NaN, not {value!r}.")


def read_list(name: str, values: Any) -> list[Any]:
    if isinstance(values, str | dict | set | frozenset) or not isinstance(values, Iterable):
        raise OptionError(f"{name} must be a list or an array, not {values!r}.")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def read_label_list(labels: Any, classes: Sequence[Label]) -> list[Any]:
    """`labels`, which must be of the same kind as the classes in the data."""
    listed = read_list("labels", labels)
    for label in {type(label): label for label in reversed(listed)}.values():  # one of each type
        if not (isinstance(label, str | Real | np.bool_) and same_kind(label, classes[0])):
            raise InputError(
                f"labels holds {label!r} but the data has labels like {classes[0]!r}, so they "
                "could never match. Convert one to the type of the other."
            )
    return listed


def check_distinct(labels: Sequence[Label]) -> None:
    if len(set(labels)) < len(labels):
        raise InputError(f"labels must name each class once: got {listing(labels)}.")
