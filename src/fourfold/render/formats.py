"""Any result in any text format."""

import json
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from fourfold.base.errors import InputError, listing
from fourfold.evaluation.gates import Gate
from fourfold.render.document import Document
from fourfold.render.gates import gates_entry, gates_section
from fourfold.render.language import language
from fourfold.render.markdown import as_markdown
from fourfold.render.spreadsheet import as_csv
from fourfold.render.text import as_text

FORMATS = ("text", "json", "markdown", "csv")


def render(result: Any, format: str = "text", gates: Sequence[Gate] = (), lang: str = "en") -> str:
    """With no line end after the last line. `gates` come last in a log, and first on a page.

    JSON and CSV are for programs, so they are the same in every language.
    """
    # report, choice or comparison: printing a report need not load the threshold search.
    own = import_module(f"fourfold.render.{type(result).__name__.lower()}")
    match format:
        case "text":
            return written(own.document_of(result) + gates_section(gates), format, lang)
        case "markdown":
            return written(gates_section(gates) + own.document_of(result), format, lang)
        case "json":
            return json.dumps(result.to_dict() | gates_entry(gates), indent=2, allow_nan=False)
        case "csv":
            return as_csv(own.records_of(result))
    raise InputError(f"format must be one of {listing(FORMATS)}, not {format!r}.")


def written(document: Document, format: str, lang: str) -> str:
    """As "text" or "markdown"."""
    reader = language(lang)
    write = as_text if format == "text" else as_markdown
    return write(reader.translated(document), reader.right_to_left)
