"""The catalogues are whole, and right-to-left text keeps its order."""

import re
import runpy
from collections import Counter
from pathlib import Path
from string import Formatter

import polib
import pytest
from pages import AWKWARD, NAMES, result

import fourfold as ff
from fourfold.base.phrases import MetricName, Phrase, phrase
from fourfold.formulas import catalogue
from fourfold.formulas.catalogue import CATALOGUE, Metric, lookup
from fourfold.render.direction import unmarked
from fourfold.render.explanations import EXPLANATIONS, Explanation, explanation_of
from fourfold.render.formats import written
from fourfold.render.guide import explained
from fourfold.render.language import CATALOGUES, language
from fourfold.render.terminal import width

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "update_translations.py"))
FILES = sorted(CATALOGUES.glob("*.po"))

# These must stay translated. Any other metric may wait for a translator, and shows in English.
TRANSLATED = re.findall(
    r"\w+",
    """tp fp fn tn flagged flag_rate accuracy balanced_accuracy precision recall specificity npv fpr
    fnr f1 jaccard fowlkes_mallows mcc kappa youden lr_positive lr_negative hamming_loss roc_auc
    average_precision roc_auc_ovo log_loss brier ece subset_accuracy f2 ece_15 top_7_accuracy""",
)


def sentences_of(metrics):
    said = [own for metric in metrics for own in (metric.undefined, *explanation_of(metric))]
    return {own.template for own in said if isinstance(own, Phrase)}


def may_wait():
    metrics = [*CATALOGUE.values(), *(make("2") for make in catalogue._FAMILIES.values())]
    return sentences_of(metrics) - sentences_of(lookup(name).metric for name in TRANSLATED)


@pytest.fixture
def stand_ins(monkeypatch):
    """So that a metric which waits for a translator does not pass for a leak of English."""
    for template in may_wait() - language("ar").templates.keys():
        monkeypatch.setitem(language("ar").templates, template, "مقياس")


def placeholders(template):
    """Without those that only pick a word for a count, which each language does its own way."""
    fields = (part[1:] for part in Formatter().parse(template) if part[1] is not None)
    return Counter(field for field in fields if "|" not in field[1])


def shown(text):
    """With the invisible marks as brackets."""
    return text.translate(str.maketrans("\u2066\u2068\u2069", "[[]"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_phrase_is_translated_with_its_placeholders(path):
    translated, wanted = language(path.stem).templates, SCRIPT["templates"]()
    assert wanted.keys() - may_wait() <= translated.keys() <= wanted.keys(), (
        f"Run scripts/update_translations.py, then fill in the empty entries of {path.name}."
    )
    assert [own for own in translated if placeholders(own) != placeholders(translated[own])] == []


def test_a_metric_with_no_translation_shows_in_english(monkeypatch):
    said = [phrase(f"Part {at}, which waits; it is whole.") for at in range(5)]
    monkeypatch.setitem(CATALOGUE, "newcomer", Metric("newcomer", lambda c: c.tp, "counts"))
    monkeypatch.setitem(EXPLANATIONS, "newcomer", Explanation(*said))
    text = shown(written(explained("newcomer"), "text", "ar"))
    lookup.cache_clear()
    assert [own for own in said if f"[{own}]" not in text] == []
    assert set(said) <= may_wait()


def test_updating_keeps_translations_adds_new_phrases_and_drops_old_ones(tmp_path):
    catalogue = polib.pofile(str(CATALOGUES / "ar.po"))
    catalogue.remove(catalogue.find("Findings"))
    catalogue.append(polib.POEntry(msgid="No longer said", msgstr="قديم"))
    catalogue.save(str(tmp_path / "ar.po"))
    waiting = SCRIPT["update"](tmp_path / "ar.po")
    updated = polib.pofile(str(tmp_path / "ar.po"))
    assert waiting == len(updated.untranslated_entries())
    assert {entry.msgid for entry in updated.untranslated_entries()} - may_wait() == {"Findings"}
    assert updated.find("No longer said") is None


def test_each_reason_for_being_undefined_can_be_translated():
    reasons = [metric.undefined for metric in CATALOGUE.values() if metric.undefined]
    assert [reason for reason in reasons if not isinstance(reason, Phrase)] == []


def test_the_tutorials_terms_are_used():
    say = language("ar").say
    titles = [say(MetricName(name)) for name in ("accuracy", "precision", "recall")]
    assert titles == ["الدقّة", "الدقّة الإيجابية", "الاستدعاء (الحساسية)"]
    text = result("binary").to_text("ar")
    for term in ("مصفوفة الارتباك", "العتبة", "إنذار كاذب", "فرصة ضائعة", "موجب", "سالب", "فئة"):
        assert term in text
    assert not re.search("[\u0660-\u0669]", "".join(language("ar").templates.values()))


@pytest.mark.parametrize("name", [*NAMES, "guide"])
def test_arabic_text_runs_from_the_right_and_fits(name, stand_ins):
    text = written(explained(), "text", "ar") if name == "guide" else result(name).to_text("ar")
    for line in filter(None, text.splitlines()):
        assert line.startswith("\u200f")
        assert width(line) <= 80
    assert not re.search(r"\b(the|of|is|and|rows|undefined)\b", text)
    assert shown(text).count("[") == shown(text).count("]")


@pytest.mark.parametrize(
    ("make", "english", "arabic"),
    [
        (lambda: ff.evaluate(["a"], ["a"]), "task, 1 row, 1 class.", "وعدد الفئات 1."),
        (lambda: ff.evaluate([*"abc"], [*"abc"]), "task, 3 rows, 3 classes.", "وعدد الفئات 3."),
        (lambda: ff.evaluate([1], scores=[0.7]), "Binary task, 1 row.", "عدد الصفوف 1."),
        (lambda: ff.evaluate([[1, 1]], [[1, 0]]), "1 row, 2 labels.", "وعدد التسميات 2."),
        (lambda: ff.evaluate([0, 1], [0, 1], cluster=[7, 7]), "for 1 cluster.", "الثقة: 1."),
        (lambda: ff.evaluate([1] * 26, [1] * 26, by=range(26)), "1 more is in", "بقي منها 1،"),
        (lambda: ff.compare([1], {"a": [1], "b": [0]}), "the same 1 row.", "وعددها 1."),
    ],
)
def test_words_agree_with_a_count(make, english, arabic):
    assert english in " ".join(make().to_text().split())
    assert arabic in " ".join(unmarked(make().to_text("ar")).replace("\u200f", "").split())


def test_words_agree_with_the_number_in_a_metric_s_name():
    assert explanation_of(lookup("ece_1").metric).title.endswith(" 1 bin")
    assert explanation_of(lookup("top_1_accuracy").metric).meaning.endswith(" 1 highest score.")


def test_signs_units_flags_and_terms_are_marked_left_to_right():
    say = language("ar").say
    assert shown(say(phrase("{low} to {high}", low="-0.25", high="0.5"))) == "[-0.25] إلى 0.5"
    assert shown(say(phrase("From {low:g} to {high:g}.", low=-1, high=1))) == "من [-1] إلى 1."
    assert shown(say(phrase("{level:g}% interval", level=95))) == "فترة ثقة [95%]"
    assert shown(say(phrase("by --where"))) == "بسبب [--where]"
    assert shown(say(MetricName("roc_auc_macro"))).startswith("[ROC AUC]،")


def test_a_class_is_not_translated_even_if_it_spells_a_phrase():
    report = ff.evaluate(["recall", "Findings", "rows"], ["recall", "rows", "rows"])
    assert {"[recall]", "[Findings]", "[rows]"} <= set(shown(report.to_text("ar")).split())


@pytest.mark.parametrize("lang", ["en", "ar"])
def test_names_stay_text_and_arabic_ones_move_nothing_beside_them(lang):
    text = result("awkward classes").to_text(lang)
    assert set(AWKWARD) <= set(unmarked(text).split())
    assert "[قطة]" in shown(text)


@pytest.mark.parametrize("lang", ["en", "ar"])
def test_a_name_cannot_bring_its_own_direction_marks(lang):
    text = ff.evaluate(["a\u202e\u2069", "b", "c"], ["b", "b", "c"]).to_text(lang)
    assert "\u202e" not in text
    assert r"a\u202e\u2069" in text


def test_long_headings_wrap_before_anything_is_cut(stand_ins):
    assert "~" not in result("binary").to_text("ar")


def test_markdown_runs_from_the_right():
    assert result("binary").to_markdown("ar").startswith('<div dir="rtl">\n\n')
