"""What a result says, apart from how it is written down."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple, TypeAlias

from fourfold.base.phrases import phrase
from fourfold.evaluation.estimate import Estimate


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str


class Note(NamedTuple):
    """A finding, or a gate's outcome."""

    title: str
    text: str


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """A "<" or ">" for each column."""


Block: TypeAlias = Heading | Paragraph | Note | Table
Document: TypeAlias = list[Block]


def number(value: float) -> str:
    """Three decimals, or as many as it takes not to pass for exactly 0 or 1."""
    if isnan(value):
        return phrase("undefined")
    if isinstance(value, int) or abs(value) >= 1000:
        return f"{value:,.0f}"
    if abs(value) >= 10:
        return f"{value:.1f}"
    for decimals in (3, 4, 5):
        rounded = round(value, decimals)
        if rounded not in (0, 1) or abs(rounded - value) < 1e-12:
            return f"{rounded + 0.0:.{decimals}f}"
    return f"{value:.0e}" if abs(value) < 0.5 else f"{value:.8f}".rstrip("0").ljust(5, "0")


def amount(value: float) -> str:
    """Rows, or their weight."""
    return f"{value:,.0f}" if value == round(value) or abs(value) >= 100 else f"{value:.3g}"


def percent(share: float) -> str:
    """Whole points, or the decimals that it takes not to pass for exactly 0 or 100%."""
    for decimals in range(5):
        if round(100 * share, decimals) not in (0, 100):
            return f"{share:.{decimals}%}"
    return f"{share:.0%}"


def interval(estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    show = amount if isinstance(estimate.value, int) else number
    return phrase("{low} to {high}", low=show(estimate.low), high=show(estimate.high))


def interval_heading(confidence: float) -> str:
    return phrase("{level:g}% interval", level=100 * confidence)
