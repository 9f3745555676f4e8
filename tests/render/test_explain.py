"""`fourfold explain`"""

from itertools import pairwise

import pytest

from fourfold.cli.main import run
from fourfold.formulas import catalogue
from fourfold.formulas.catalogue import CATALOGUE
from fourfold.render import explanations
from fourfold.render.explanations import EXPLANATIONS, explanation_of
from fourfold.summaries.counts import Cells


@pytest.fixture
def explain(capsys):
    def said(*arguments):
        assert run(["explain", *arguments]) == 0
        text = capsys.readouterr().out
        assert "ar" in arguments or max(map(len, text.splitlines())) <= 80
        return " ".join(text.split())

    return said


@pytest.mark.parametrize("name", [*CATALOGUE, "f0.5", "ece_15", "top_7_accuracy"])
def test_every_metric_is_explained(name, explain):
    text = explain(name)
    for part in explanation_of(catalogue.lookup(name).metric):
        assert part
        assert part in text


def test_no_explanation_is_left_over_and_no_family_left_out():
    assert EXPLANATIONS.keys() <= CATALOGUE.keys()
    assert len(explanations._FAMILIES) == len(catalogue._FAMILIES)


@pytest.mark.parametrize("name", [*CATALOGUE, "f2"])
def test_a_formula_in_cells_is_the_one_that_is_computed(name):
    metric = catalogue.lookup(name).metric
    formula = explanation_of(metric).formula
    if not any(cell in formula for cell in ("TP", "FP", "FN", "TN")):
        assert metric.summary != "counts" or name == "kappa"
        return
    words = formula.replace("^", "**").split()
    # Two terms side by side are a product.
    python = words[0] + "".join(
        word if {before, word} & set("+-/") else f"*{word}" for before, word in pairwise(words)
    )
    value = eval(python, {"TP": 40, "FP": 7, "FN": 13, "TN": 900, "sqrt": lambda own: own**0.5})
    assert value == pytest.approx(metric.formula(Cells(40, 7, 13, 900)))


def test_aliases_and_averages_are_understood(explain):
    assert explain("Sensitivity") == explain("recall")
    assert "a rare class counts as much as a common one" in explain("f1-macro")


def test_the_guide_teaches_what_the_tutorials_do(explain):
    guide = explain()
    for lesson in (
        "A false alarm is a false positive, or type I error",
        "A miss is a false negative, or type II error",
        "spam, recommendations precision",
        "cancer, fraud, intrusion recall",
        "A macro average",
        "A weighted average",
        "Trusting 99% accuracy with a rare class",
        "Adding precision to recall to get F1",
        "Reading AUC as the share of right answers",
        "Taking 0.5 as a universal threshold",
        *CATALOGUE,
    ):
        assert lesson in guide


@pytest.mark.parametrize("topic", ["confusion matrix", "threshold", "macro", "mistakes"])
def test_a_topic_is_a_part_of_the_guide(topic, explain):
    assert 200 < len(explain(topic)) < len(explain()) / 2
    assert explain(topic) in explain()


def test_it_explains_in_arabic(explain):
    text = explain("precision", "--lang", "ar")
    assert "الدقّة الإيجابية" in text
    assert "TP / (TP + FP)" in text


def test_a_slip_gets_a_suggestion(capsys):
    assert run(["explain", "recal"]) == 2
    assert "Did you mean 'recall'?" in capsys.readouterr().err
