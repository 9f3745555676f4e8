"""Any result in any text format."""

import json
from collections.abc import Iterator, Sequence
from functools import singledispatch
from typing import Any

from fourfold.base.errors import InputError, listing
from fourfold.evaluation.choice import Choice
from fourfold.evaluation.comparison import Comparison
from fourfold.evaluation.gates import Gate
from fourfold.evaluation.report import Report
from fourfold.render.choice import choice_document, choice_records
from fourfold.render.comparison import comparison_document, comparison_records
from fourfold.render.document import Document
from fourfold.render.gates import gates_section
from fourfold.render.language import language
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
document_of.register(Choice, choice_document)
records_of.register(Choice, choice_records)
document_of.register(Comparison, comparison_document)
records_of.register(Comparison, comparison_records)

FORMATS = ("text", "json", "markdown", "csv")


def render(result: Any, format: str = "text", gates: Sequence[Gate] = (), lang: str = "en") -> str:
    """With no line end after the last line. `gates` come last in a log, and first on a page.

    JSON and CSV are for programs, so they are the same in every language.
    """
    match format:
        case "text":
            return written(document_of(result) + gates_section(gates), format, lang)
        case "markdown":
            return written(gates_section(gates) + document_of(result), format, lang)
        case "json":
            return json.dumps(result.to_dict(), indent=2, allow_nan=False)
        case "csv":
            return as_csv(records_of(result))
    raise InputError(f"format must be one of {listing(FORMATS)}, not {format!r}.")


def written(document: Document, format: str, lang: str) -> str:
    """As "text" or "markdown"."""
    reader = language(lang)
    write = as_text if format == "text" else as_markdown
    return write(reader.translated(document), reader.right_to_left)
