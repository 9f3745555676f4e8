"""The Python and shell examples of the manual run as they stand."""

import re
import shlex
from pathlib import Path

import pytest

from fourfold.cli.main import run

ROOT = Path(__file__).parent.parent
# These need the extras, so the tests of the extras run them.
WITH_EXTRAS = {"dask.md", "keras.md", "pytorch.md"}
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page",
    [own for own in PAGES if blocks(own) and own.name not in WITH_EXTRAS],
    ids=lambda own: own.name,
)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    """In a `console` block, the lines below a command are part of what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for command, shown in re.findall(r"^\$ fourfold (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
            capsys.readouterr()
            assert run(shlex.split(command, comments=True)) == 0, command
            printed = capsys.readouterr().out.splitlines()
            assert [line for line in shown.splitlines() if line not in (*printed, "...", "")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda own: own.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text("utf-8"))
    assert [own for own in targets if not (page.parent / own).exists()] == []
