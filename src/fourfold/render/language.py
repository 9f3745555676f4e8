"""Says phrases again in the reader's language, from the catalogues in `locale`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from string import Formatter

from fourfold.base.errors import InputError, listing
from fourfold.base.phrases import MetricName, Phrase, phrase
from fourfold.render.direction import has_rtl, isolated, with_latin_isolated
from fourfold.render.document import Block, Document, Table
from fourfold.render.explanations import title_of
from fourfold.render.terminal import Printable, clipped, printable

CATALOGUES = Path(__file__).with_name("locale")

_SEPARATORS = (phrase(", "), phrase("; "))
_WORD = re.compile(r"(?:^|})[^{]*[A-Za-z]")
"""Finds a letter outside a template's placeholders."""


@dataclass(frozen=True)
class Language:
    code: str = "en"
    right_to_left: bool = False
    templates: Mapping[str, str] = field(default_factory=dict)
    titles: bool = False
    """Whether a metric goes by its title, and not by the name that is typed."""

    def say(self, text: str, longest: int | None = None) -> Printable:
        """A phrase is translated. Any other text is the user's, and is only made safe to show.

        Each piece of the user's text is shortened to `longest`, if that is given.
        """
        if isinstance(text, Printable):
            return text
        if isinstance(text, MetricName) and self.titles:
            text = title_of(text)
        if isinstance(text, Phrase) and (self.templates or longest or has_rtl(text)):
            return Printable(self._filled(text, longest))
        safe = clipped(printable(text), longest) if longest else printable(text)
        return Printable(isolated(safe) if self.right_to_left or has_rtl(safe) else safe)

    def translated(self, document: Document) -> Document:
        return [self._block(block) for block in document]

    def _block(self, block: Block) -> Block:
        if not isinstance(block, Table):
            return type(block)(*map(self.say, block))
        header, *rows = ([*map(self.say, row)] for row in (block.header, *block.rows))
        return Table(header, rows, block.align)

    def _filled(self, text: Phrase, longest: int | None) -> str:
        template = self.templates.get(text.template)
        if template is None and self.templates and _WORD.search(text.template):
            # Not translated yet. In one piece, its clauses keep their order in any direction.
            return isolated(replace(self, right_to_left=False, templates={})._filled(text, longest))
        if template is None:  # English, or phrases side by side
            template = text.template
            for mark in _SEPARATORS:
                template = template.replace(mark, self.templates.get(mark, mark))
        marked = with_latin_isolated if self.right_to_left else str
        said, words = "", ""
        for literal, name, spec, conversion in Formatter().parse(template):
            words += literal
            if name is None:
                continue
            value = Formatter().convert_field(text.values[name], conversion)
            if isinstance(value, str):
                said, words = said + marked(words) + self.say(value, longest), ""
            else:  # a number joins the sign or unit beside it
                words += printable(format(value, spec or ""))
        return said + marked(words)


def language_codes() -> list[str]:
    return ["en", *sorted(path.stem for path in CATALOGUES.glob("*.po"))]


@cache
def language(code: str) -> Language:
    if code == "en":
        return Language()
    if code not in language_codes():
        raise InputError(f"lang must be one of {listing(language_codes())}, not {code!r}.")
    import polib

    catalogue = polib.pofile(str(CATALOGUES / f"{code}.po"))
    templates = {entry.msgid: entry.msgstr for entry in catalogue.translated_entries()}
    return Language(code, catalogue.metadata.get("X-Direction") == "rtl", templates, True)
