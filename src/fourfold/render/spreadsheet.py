"""A result as CSV, one estimate a row."""

import csv
import io
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

from fourfold.render.terminal import printable


def as_csv(records: Iterator[dict[str, Any]]) -> str:
    rows, out, safe = list(records), io.StringIO(), cache(_as_text)
    columns = dict.fromkeys(chain.from_iterable(rows))
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(
        [safe(own) if isinstance(own, str) else own for own in map(row.get, columns)]
        for row in rows
    )
    return out.getvalue().removesuffix("\n")


def _as_text(value: str) -> str:
    """A leading apostrophe stops a spreadsheet from running users' text as a formula."""
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
