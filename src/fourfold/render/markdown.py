"""A document as GitHub's Markdown."""

import re

from fourfold.render.document import Document, Heading, Note, Paragraph, Table
from fourfold.render.terminal import printable

# An underscore inside a word is plain already. "@", "#" and "://" would make links.
_SPECIAL = re.compile(r"[\\`*\[\]|$~!]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;", "#": "#&#8203;"}


def as_markdown(document: Document, right_to_left: bool = False) -> str:
    parts = []
    for block in document:
        match block:
            case Heading(text):
                parts.append(f"### {_plain(text)}")
            case Paragraph(text):
                parts.append(_plain(text))
            case Note(title, text):
                parts.append(f"- **{_plain(title)}**: {_plain(text)}")
            case Table(header, rows, align):
                rule = [":--" if side == "<" and not right_to_left else "--:" for side in align]
                top, *body = ([_plain(cell) for cell in row] for row in (header, *rows))
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in (top, rule, *body)))
    return "\n\n".join(['<div dir="rtl">', *parts, "</div>"] if right_to_left else parts)


def _plain(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", printable(text)).translate(str.maketrans(_ENTITIES))
    return escaped.replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
