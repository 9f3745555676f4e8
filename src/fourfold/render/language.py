"""Says phrases again in the reader's language, from the catalogues in `locale`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Formatter

from fourfold.base.errors import InputError, listing
from fourfold.base.phrases import MetricName, Phrase, phrase
from fourfold.render.direction import has_rtl, isolated, with_latin_isolated
from fourfold.render.document import Block, Document, Table
from fourfold.render.terminal import Printable, printable

CATALOGUES = Path(__file__).with_name("locale")

_COMMA = phrase(", ")


@dataclass(frozen=True)
class Language:
    code: str = "en"
    right_to_left: bool = False
    templates: Mapping[str, str] = field(default_factory=dict)

    def say(self, text: str) -> Printable:
        """A phrase is translated. Any other text is the user's, and is only made safe to show."""
        if isinstance(text, Printable):
            return text
        if isinstance(text, MetricName) and self.templates:
            from fourfold.render.explanations import title_of

            text = title_of(text)
        if isinstance(text, Phrase) and (self.templates or has_rtl(text)):
            return Printable(self._filled(text))
        safe = printable(text)
        return Printable(isolated(safe) if self.right_to_left or has_rtl(safe) else safe)

    def translated(self, document: Document) -> Document:
        return [self._block(block) for block in document]

    def _block(self, block: Block) -> Block:
        if not isinstance(block, Table):
            return type(block)(*map(self.say, block))
        header, *rows = ([*map(self.say, row)] for row in (block.header, *block.rows))
        return Table(header, rows, block.align)

    def _filled(self, text: Phrase) -> str:
        template = self.templates.get(text.template)
        if template is None:  # English, or phrases side by side
            template = text.template.replace(_COMMA, self.templates.get(_COMMA, _COMMA))
        marked = with_latin_isolated if self.right_to_left else str
        said, words = "", ""
        for literal, name, spec, conversion in Formatter().parse(template):
            words += literal
            if name is None:
                continue
            value = Formatter().convert_field(text.values[name], conversion)
            if isinstance(value, str):
                said, words = said + marked(words) + self.say(value), ""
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
    return Language(code, catalogue.metadata.get("X-Direction") == "rtl", templates)
