"""Invisible marks that keep left-to-right and right-to-left text from reordering each other."""

import re

RIGHT_TO_LEFT = "\u200f"
LEFT_TO_RIGHT = "\u200e"
_LATIN, _EITHER, _END = "\u2066", "\u2068", "\u2069"

_MARKS = re.compile(f"[{_LATIN}{_EITHER}{_END}]")
_RTL_LETTER = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# A number such as 9,940.5 reads the same in any direction; a sign or a unit does not.
_BARE_NUMBER = re.compile(r" *(?:[0-9]+(?:[.,][0-9]+)*)?")
_WORD = r"[-+]*[A-Za-z0-9](?:[-+\w.,=<>/@*]*\w)?%?"
_LATIN_RUN = re.compile(f"{_WORD}(?: (?:[=<>+/-] )?{_WORD})*", re.ASCII)


def has_rtl(text: str) -> bool:
    return not text.isascii() and bool(_RTL_LETTER.search(text))


def isolated(text: str) -> str:
    """Text that finds its own direction, and moves nothing around it."""
    return text if _BARE_NUMBER.fullmatch(text) else f"{_EITHER}{text}{_END}"


def unmarked(text: str) -> str:
    return _MARKS.sub("", text)


def with_latin_isolated(text: str) -> str:
    """Right-to-left text in which terms, flags and signed numbers keep their order."""
    return _LATIN_RUN.sub(
        lambda run: run[0] if _BARE_NUMBER.fullmatch(run[0]) else f"{_LATIN}{run[0]}{_END}", text
    )
