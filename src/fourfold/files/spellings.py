"""What a cell's text stands for, and a code for each different text in a column."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from fourfold.base.types import Array
from fourfold.files.table import as_text
from fourfold.inputs.factorize import code_type, codes_present, factorize

Value: TypeAlias = bool | int | float | str | None

EMPTY = 0
"""The code of an empty cell."""
# With the spaces: a byte-order mark, a zero-width space, and the marks of writing direction.
PADDING = " \t\r\n\u00a0\u202f\u3000\ufeff\u200b\u200e\u200f\u061c"
SIGNS = {"\u066b": ".", "\u066a": "%", "\u2212": "-"}

_SIGNS = str.maketrans(SIGNS)
# An exponent needs a point or a sign, and a zero cannot lead: `2E4` and `007` are names.
_NUMBER = re.compile(r"-?(0|[1-9]\d*|(?=\.\d))(\.\d*([eE][+-]?\d{1,2})?|[eE][+-]\d{1,2})?")
_FEW = 4
_NUMPY_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32)


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip(PADDING))


@lru_cache(maxsize=1 << 16)
def value_of(text: str) -> Value:
    """`1`, `1.0` and `1,0` are one number, and `TRUE` and `true` one boolean."""
    if not text:
        return None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    plain = text.translate(_SIGNS).removeprefix("+")
    if not plain.isascii():
        plain = "".join(str(unicodedata.decimal(letter, letter)) for letter in plain)
    plain = re.sub(r"^(-?0),|,(?=0{1,2}$)", lambda match: f"{match[1] or ''}.", plain)
    if len(plain) > 40 or not _NUMBER.fullmatch(plain):
        return text
    number = Decimal(plain)
    return int(number) if number == int(number) else float(number)


class Spellings:
    """Gives each different text a code that holds for all chunks. Typing them comes later."""

    def __init__(self) -> None:
        self.texts = [""]
        self._code_of = {"": EMPTY}
        self._tables: dict[Callable[[str], Any], Array] = {}

    def codes(self, cells: pl.Series) -> Array:
        if cells.dtype in _NUMPY_INTEGERS and not cells.has_nulls() and len(cells):
            local, values = factorize(cells.to_numpy())
            present = codes_present(local, len(values))
            return self._recoded(local, {code: str(values[code]) for code in present})
        cells = as_text(cells)
        if 1 < len(self.texts) <= _FEW and (codes := self._known_codes(cells)) is not None:
            return codes
        cells = cells.fill_null("")
        texts = cells.unique(maintain_order=True)
        local = cells.cast(pl.Enum(texts)).to_physical().to_numpy()
        return self._recoded(local, dict(enumerate(map(tidy, texts.to_list()))))

    def mapped(self, convert: Callable[[str], Any], codes: Array) -> Array:
        """`convert` of each row's text. It is called once for each text."""
        table = self._tables.get(convert, np.empty(0, bool))
        if len(table) < len(self.texts):
            added = np.array([convert(text) for text in self.texts[len(table) :]])
            table = self._tables[convert] = np.concatenate([table, added])
        return table.take(codes)

    def _known_codes(self, cells: pl.Series) -> Array | None:
        """Comparing with a few texts is several times faster than hashing every cell."""
        if cells.has_nulls():
            return None
        codes = np.zeros(len(cells), np.uint8)
        for code, text in enumerate(self.texts[1:], 1):
            codes += (cells == text).to_numpy().view(np.uint8) * np.uint8(code)
        return codes if codes.all() else None

    def _recoded(self, local: Array, text_of: dict[int, str]) -> Array:
        for text in text_of.values():
            if text not in self._code_of:
                self._code_of[text] = len(self.texts)
                self.texts.append(text)
        table = np.zeros(max(text_of, default=0) + 1, code_type(len(self.texts)))
        table[list(text_of)] = [self._code_of[text] for text in text_of.values()]
        return table.take(local)
