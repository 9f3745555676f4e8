"""Any result in any text format."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import singledispatch
from typing import Any

from fourfold.base.errors import InputError, listing
from fourfold.evaluation.gates import Gate
from fourfold.evaluation.report import Report
from fourfold.render.document import Document
from fourfold.render.gates import gates_section
from fourfold.render.markdown import as_markdown
from fourfold.render.report import report_document, report_records
from fourfold.render.spreadsheet import as_csv
from fourfold.render.text import as_text


@singledispatch
def document_of(result: Any) -> Document:
    raise TypeError(f"{type(result).__name__} is not a result.")


@singledispatch
def records_of(result: Any) -> Iterator[dict[str, Any]]:
    """The rows of the result's CSV."""
    raise TypeError(f"{type(result).__name__} is not a result.")


document_of.register(Report, report_document)
records_of.register(Report, report_records)

_FORMATS: dict[str, Callable[[Any, Sequence[Gate]], str]] = {
    "text": lambda result, gates: as_text(document_of(result) + gates_section(gates)),
    "json": lambda result, _: json.dumps(result.to_dict(), indent=2, allow_nan=False),
    "markdown": lambda result, gates: as_markdown(gates_section(gates) + document_of(result)),
    "csv": lambda result, _: as_csv(records_of(result)),
}


def render(result: Any, format: str = "text", gates: Sequence[Gate] = ()) -> str:
    """With no line end after the last line. `gates` come last in a log, and first on a page."""
    if format not in _FORMATS:
        raise InputError(f"format must be one of {listing(_FORMATS)}, not {format!r}.")
    return _FORMATS[format](result, gates)
