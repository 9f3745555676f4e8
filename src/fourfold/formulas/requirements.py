"""Reads a condition on a metric, such as `recall.low>=0.9`. It is parsed, never run as code."""

import re
from collections.abc import Iterable
from functools import lru_cache
from math import isfinite
from typing import Any, NamedTuple

from fourfold.base.errors import InputError
from fourfold.formulas.catalogue import Measure, lookup
from fourfold.formulas.scorecard import ROUNDING

_GRAMMAR = r"""(?xsi)
    (?P<diff> diff\. )?
    (?P<name> [^][<>=]+? ) \s*
    (?: \[ (?P<label> .* ) \] )?
    (?: \. (?P<end> value | low | high ) )? \s*
    (?P<operator> [<>]=? ) \s*
    (?P<number> [-+]? (?: \d[\d_]* (?:\.\d*)? | \.\d+ ) (?: e[-+]?\d+ )? ) \s*
    (?P<percent> % )?
"""


class Requirement(NamedTuple):
    text: str
    measure: Measure
    label: str | None
    """The class in square brackets, as typed."""
    end: str
    """Which number of the estimate counts: "value", "low" or "high"."""
    operator: str
    target: float
    is_difference: bool

    @property
    def subject(self) -> str:
        """The left side, spelled in the standard way."""
        label = "" if self.label is None else f"[{self.label}]"
        end = "" if self.end == "value" else f".{self.end}"
        return f"{'diff.' * self.is_difference}{self.measure.name}{label}{end}"

    @property
    def sign(self) -> int:
        """1 if higher values meet it, -1 if lower ones do."""
        return 1 if self.operator[0] == ">" else -1

    def is_met_by(self, values: Any) -> Any:
        """A value within rounding of the target counts as equal to it. NaN meets nothing."""
        slack = ROUNDING * abs(self.target)
        edge = self.target - self.sign * (slack if "=" in self.operator else -slack)
        if "=" in self.operator:
            return values >= edge if self.sign > 0 else values <= edge
        return values > edge if self.sign > 0 else values < edge


def read_requirements(given: str | Iterable[Any] | None) -> list[Requirement]:
    """One expression, or lists of them."""
    if given is None:
        return []
    if isinstance(given, str):
        return [_parsed(given.strip())]
    if not isinstance(given, Iterable):
        raise InputError(f"A requirement is text such as 'recall>=0.9', not {given!r}.")
    return [requirement for own in given for requirement in read_requirements(own)]


@lru_cache(maxsize=256)
def _parsed(text: str) -> Requirement:
    match = re.fullmatch(_GRAMMAR, text)
    target = match and float(match["number"].replace("_", ""))
    if match is None or target is None or not isfinite(target):
        hint = "" if re.search("[<>=]", text) else " In a shell, put it in quotes."
        raise InputError(
            f"{text!r} is not a requirement. Write a metric, one of >= > <= <, and a number, as "
            f"in 'recall>=0.9', 'roc_auc.low>0.8' or 'recall[fraud]>=0.8'.{hint}"
        )
    requirement = Requirement(
        text,
        lookup(match["name"]),
        match["label"],
        (match["end"] or "value").lower(),
        match["operator"],
        target / 100 if match["percent"] else target,
        bool(match["diff"]),
    )
    _check_sense(requirement)
    return requirement


def _check_sense(requirement: Requirement) -> None:
    text, (metric, average), target = requirement.text, requirement.measure, requirement.target
    if average and requirement.label is not None:
        raise InputError(f"{text!r} names both an average and one class. Leave one of them out.")
    if requirement.sign < 0 and target > metric.bounds[1] and not requirement.is_difference:
        raise InputError(
            f"{text!r} could never fail, as {metric.name} is at most {metric.bounds[1]:g}. For a "
            f"percentage, write {target:g}%."
        )
