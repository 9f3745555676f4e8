"""Text fits a terminal, and users' text stays text in every format."""

import csv
import io
import json
import re

import numpy as np
import pytest
from cases import generated
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

import fourfold as ff
from fourfold.render.document import number
from fourfold.render.formats import render
from fourfold.render.terminal import clipped, printable, width, wrapped

CONTROLS = "\x1b\r\n\t\x07\x9b\u202e\u2028"
STEMS = {
    "short": "c",
    "long": "a_label_without_any_spaces_" * 5,
    "wide": "非常に長い分類名" * 7,
    "emoji": "🐈🦉" * 25,
    "Arabic": "فئة الدقّة الإيجابية " * 5,
    "control": f"\x1b[31m{CONTROLS}" * 4,
}
MARKUP = [
    "<b>x</b>",
    "a|b",
    "*x* _y_ ~~z~~",
    "`x`",
    "[x](y) ![x](y)",
    "a\\|b\\",
    "&amp;",
    "# x",
    "a\n\n- b",
    "{x} {0}",
    "=1+1",
    " @x",
    '-1,"x"',
    "+x",
]


def report_with(task, names, rows=400):
    case = generated(f"{task} scores", rows, classes=len(names))
    if task != "multilabel":
        case = case.but(truth=np.array(names, object)[case.arrays["truth"]])
    by = {
        names[0]: np.resize(np.array(names, object), rows)[::-1] if len(names) < 9 else [0] * rows
    }
    options = {"positive": names[1]} if task == "binary" else {}
    return case.but(labels=names, by=by, **options).report()


@pytest.mark.parametrize("stem", STEMS)
@pytest.mark.parametrize(
    ("task", "classes"),
    [("binary", 2), ("multilabel", 2), ("multilabel", 30)]
    + [("multiclass", classes) for classes in (3, 12, 13, 200)],
)
def test_a_report_fits_80_columns_and_steers_no_terminal(task, classes, stem):
    text = str(report_with(task, [f"{STEMS[stem]}{at}" for at in range(classes)]))
    assert max(map(cell_len, text.split("\n"))) <= 80
    assert not set(text) & set(CONTROLS) - {"\n"}
    assert text.lower().startswith(task)


@pytest.mark.parametrize("stem", ["short", "long"])
@pytest.mark.parametrize("classes", [2, 12])
def test_large_counts_are_never_cut_short(classes, stem):
    names = np.array([f"{STEMS[stem]}{at}" for at in range(classes)])
    truth, pred = np.divmod(np.arange(classes**2), classes)
    counts = 123_456_000 + np.arange(classes**2)
    positive = names[1] if classes == 2 else None
    text = str(ff.evaluate(names[truth], names[pred], weights=counts, positive=positive))
    assert max(map(len, text.split("\n"))) <= 80
    assert [count for count in counts.tolist() if f"{count:,}" not in text] == []


def test_findings_come_first_then_the_matrix_then_the_metrics():
    text = str(ff.evaluate([0] * 99 + [1], [0] * 100))
    places = [text.index(own) for own in ("accuracy-misleads", "true negatives", "\nMetrics")]
    assert places == sorted(places)
    assert re.search(r"precision +undefined", text)


@given(st.text(), st.integers(1, 30))
def test_any_text_can_be_made_to_fit(text, room):
    assert width(clipped(printable(text), room)) <= room
    assert max(map(width, wrapped(text * 9, "    ").split("\n"))) <= 80


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_rounded_value_never_passes_for_zero_or_one(value):
    shown = float(number(value))
    assert abs(shown - value) <= 0.0005 + 1e-12
    assert 0 < shown < 1 or min(value, 1 - value) < 1e-8


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("label", MARKUP)
def test_a_label_is_not_markdown(label, task):
    def parsed(name):
        report = report_with(task, ["first", name, "last"][: 2 if task == "binary" else 3], 40)
        parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        tokens = parser.parse(report.to_markdown())
        inline = [child for token in tokens for child in token.children or ()]
        texts = [own.content.replace("\u200b", "") for own in inline]
        return [own.type for own in tokens + inline if own.type != "text"], texts

    structure, texts = parsed(label)
    assert structure == parsed("plain")[0]
    assert printable(label).strip() in texts


@pytest.mark.parametrize("label", MARKUP)
def test_a_label_is_not_a_formula_in_csv(label):
    report = report_with("multiclass", [label, "b", "c"], 40)
    rows = list(csv.DictReader(io.StringIO(render(report, "csv"))))
    assert not [row for row in rows if row["name"].lstrip().startswith(("=", "+", "-", "@"))]
    own = [row for row in rows if row["name"].removeprefix("'") == printable(label)]
    recall = next(row for row in own if row["metric"] == "recall")
    assert float(recall["value"]) == report.classes[label]["recall"].value


def test_json_keeps_labels_as_they_are():
    labels = [*MARKUP, *STEMS.values()]
    assert (
        json.loads(render(ff.evaluate(labels, labels, labels=labels), "json"))["labels"] == labels
    )
