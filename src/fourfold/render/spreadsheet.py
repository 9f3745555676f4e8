"""A result as CSV, one estimate a row."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from fourfold.render.terminal import printable


def as_csv(records: Iterator[dict[str, Any]]) -> str:
    rows = [{key: _as_text(value) for key, value in record.items()} for record in records]
    out = io.StringIO()
    columns = dict.fromkeys(key for row in rows for key in row)
    writer = csv.DictWriter(out, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().removesuffix("\n")


def _as_text(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running users' text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
