"""Text that is safe in a terminal, and how wide it is there."""

import textwrap
import unicodedata

WIDTH = 80

# Joiners shape Arabic, Persian and emoji; other format characters can reorder or hide text.
_HARMLESS = "\u200c\u200d"


class Printable(str):
    """Text that is safe already. Any direction marks in it are fourfold's own."""


def printable(text: str) -> str:
    """Users' text with escapes in place of the characters that would steer a terminal."""
    if isinstance(text, Printable) or text.isprintable():
        return text
    return "".join(
        own if own.isprintable() or own in _HARMLESS else ascii(own)[1:-1] for own in text
    )


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.category(own) in ("Mn", "Me", "Cf")
        else 2
        if unicodedata.east_asian_width(own) in "WF"
        else 1
        for own in text
    )


def clipped(text: str, most: int) -> str:
    """Shortened in the middle, since long names often differ only at their ends."""
    if width(text) <= most:
        return text
    keep = most - 1
    while True:
        short = f"{text[: keep - keep // 2]}~{text[len(text) - keep // 2 :]}"
        if width(short) <= most:
            return short
        keep -= 1


def wrapped(text: str, indent: str = "") -> str:
    text = printable(text)
    for columns in range(WIDTH, 0, -4):  # `textwrap` counts a wide character as one
        lines = textwrap.wrap(
            text, columns, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
        )
        if all(width(line) <= WIDTH for line in lines):
            break
    return "\n".join(lines)
