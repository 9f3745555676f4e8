"""A document as plain text that fits 80 columns."""

import re

from fourfold.render.direction import RIGHT_TO_LEFT, isolated, unmarked
from fourfold.render.document import Block, Document, Heading, Note, Paragraph, Table
from fourfold.render.terminal import WIDTH, Printable, clipped, printable, width, wrapped

INDENT = GAP = "  "
_NARROWEST = 6
_MOST_WORDS = 4


def as_text(document: Document, right_to_left: bool = False) -> str:
    lines: list[str] = []
    previous: Block | None = None
    indent = ""
    for block in document:
        follows = isinstance(block, Note) or type(previous) is type(block) is Paragraph
        if lines and not (isinstance(previous, Heading) or follows):
            lines.append("")
        match block:
            case Heading(text):
                lines.append(wrapped(text))
                indent = INDENT
            case Paragraph(text):
                lines.append(wrapped(text, indent))
            case Note(title, text):
                lines += [wrapped(title, INDENT), wrapped(text, 2 * INDENT)]
            case Table():
                lines += _table(block, right_to_left)
        previous = block
    lines = "\n".join(lines).rstrip("\n").split("\n")
    # A terminal takes each line's direction from its first letter, which may be a Latin one.
    return "\n".join(RIGHT_TO_LEFT + line if line and right_to_left else line for line in lines)


def _table(table: Table, right_to_left: bool) -> list[str]:
    widths = _widths(table)
    _narrow(widths, _widths(table._replace(header=[*map(_longest_word, table.header)])))
    # Only names give way: a column of numbers keeps the width of its numbers.
    floors = [
        min(own, _NARROWEST)
        if side == "<"
        else max([_NARROWEST, *(width(row[at]) for row in table.rows)])
        for at, (own, side) in enumerate(zip(widths, table.align, strict=True))
    ]
    _narrow(widths, floors)
    if _total(widths) > WIDTH and len(widths) > 2:
        half = len(widths) // 2 + len(widths) % 2
        first, second = _columns(table, 1, half), _columns(table, half, len(widths))
        return [*_table(first, right_to_left), "", *_table(second, right_to_left)]
    lines = []
    for row in (*_header_lines(table, widths), *table.rows):
        cells = []
        for text, room, side in zip(row, widths, table.align, strict=True):
            shown = printable(text)
            if width(shown) > room:
                shown = _marked_like(shown, clipped(unmarked(shown), room))
            padding = " " * (room - width(shown))
            # From the right, words and the units of numbers both line up where a cell starts.
            cells.append(shown + padding if side == "<" or right_to_left else padding + shown)
        lines.append((INDENT + GAP.join(cells)).rstrip())
    return lines


def _narrow(widths: list[int], floors: list[int]) -> None:
    """The widest columns first, until the table fits or each is at its floor."""
    while _total(widths) > WIDTH and (
        loose := [at for at, own in enumerate(widths) if own > floors[at]]
    ):
        widths[max(loose, key=widths.__getitem__)] -= 1


def _header_lines(table: Table, widths: list[int]) -> list[tuple[str, ...]]:
    """A heading that is too long for its column goes on over further lines."""
    columns = [_broken(text, room) for text, room in zip(table.header, widths, strict=True)]
    height = max(map(len, columns))
    return list(zip(*([""] * (height - len(own)) + own for own in columns), strict=True))


def _broken(heading: str, room: int) -> list[str]:
    words = _words(heading)
    if width(printable(heading)) <= room or len(words) > _MOST_WORDS:
        return [heading]
    lines = words[:1]
    for word in words[1:]:
        fits = width((lines[-1] + word).rstrip()) <= room
        lines[-1:] = [lines[-1] + word] if fits else [lines[-1], word]
    return [_marked_like(heading, line.rstrip()) for line in lines]


def _marked_like(whole: str, part: str) -> str:
    """Cutting text could part a direction mark from its end, so a part gets marks of its own."""
    return Printable(part if unmarked(whole) == whole else isolated(part))


def _words(heading: str) -> list[str]:
    """Each with the space or underscore that ends it."""
    return re.split(r"(?<=[^ _][ _])(?=[^ _])", unmarked(printable(heading)))


def _longest_word(heading: str) -> str:
    words = _words(heading)
    if len(words) > _MOST_WORDS:
        return heading
    return Printable(max((word.rstrip() for word in words), key=width))


def _columns(table: Table, start: int, stop: int) -> Table:
    """Some columns, behind the first."""
    header, *rows = ([row[0], *row[start:stop]] for row in (table.header, *table.rows))
    return Table(header, rows, table.align[0] + table.align[start:stop])


def _widths(table: Table) -> list[int]:
    columns = zip(table.header, *table.rows, strict=True)
    return [min(max(width(printable(cell)) for cell in column), WIDTH) for column in columns]


def _total(widths: list[int]) -> int:
    return len(INDENT) + sum(widths) + len(GAP) * (len(widths) - 1)
