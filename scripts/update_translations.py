"""Bring each catalogue in src/fourfold/render/locale up to date with the phrases in the code.

    python scripts/update_translations.py

New phrases are added with an empty translation, and those no longer said are dropped.
"""

import ast
from pathlib import Path

import polib

SOURCE = Path(__file__).resolve().parents[1] / "src" / "fourfold"


def templates() -> dict[str, str]:
    """The template of every `phrase(...)` call, and the first file that says it."""
    found: dict[str, str] = {}
    for path in sorted(SOURCE.rglob("*.py")):
        calls = [
            node
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "phrase"
        ]
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            template = call.args[0]
            if not (isinstance(template, ast.Constant) and isinstance(template.value, str)):
                raise SystemExit(f"{path}:{call.lineno}: a phrase's template must be a literal.")
            found.setdefault(template.value, path.relative_to(SOURCE).as_posix())
    return found


def update(path: Path) -> int:
    """Gives the number of phrases that still need a translation."""
    catalogue = polib.pofile(str(path))
    known = {entry.msgid: entry for entry in catalogue}
    catalogue.clear()
    for template, file in templates().items():
        flags = ["python-brace-format"] if "{" in template else []
        entry = known.get(template) or polib.POEntry(msgid=template, flags=flags)
        entry.occurrences = [(file, "")]
        catalogue.append(entry)
    catalogue.save()
    return len(catalogue) - len(catalogue.translated_entries())


if __name__ == "__main__":
    for path in sorted(SOURCE.glob("render/locale/*.po")):
        print(f"{path.name}: {update(path)} to translate")
