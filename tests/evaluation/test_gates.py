import math

import pytest

import fourfold as ff
from fourfold.formulas.requirements import read_requirements

TRUTH = ["fraud"] * 10 + ["ok"] * 10 + ["a]>b"] * 2
PRED = ["fraud"] * 9 + ["ok"] * 8 + ["fraud"] * 3 + ["a]>b"] * 2


@pytest.mark.parametrize(
    ("text", "subject", "operator", "target"),
    [
        ("recall>=0.9", "recall", ">=", 0.9),
        (" AUC.Low > .8 ", "roc_auc.low", ">", 0.8),
        ("sensitivity[fraud].low>=80%", "recall[fraud].low", ">=", 0.8),
        ("diff.recall.low>-0.01", "diff.recall.low", ">", -0.01),
        ("f0.5.high<1e-1", "f0.5.high", "<", 0.1),
        ("f1_macro.value>0", "f1_macro", ">", 0),
        ("flagged<=1_000", "flagged", "<=", 1000),
        ("recall[<=50K]>0.5", "recall[<=50K]", ">", 0.5),
    ],
)
def test_a_requirement_is_read(text, subject, operator, target):
    (read,) = read_requirements(text)
    assert (read.subject, read.operator, read.target) == (subject, operator, target)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("recall", "In a shell, put it in quotes"),
        ("recall=0.9", "not a requirement"),
        ("recall=>0.9", "not a requirement"),
        ("0.9<=recall", "not a requirement"),
        ("recall>=nan", "not a requirement"),
        ("recall>=1e999", "not a requirement"),
        ("recall>=0.5+0.4", "not a requirement"),
        ("recall>0 or precision>0", "not a requirement"),
        ("print(1)>0", "no metric 'print"),
        ("recal>=0.9", "Did you mean 'recall'"),
        ("fpr<=5", "write 5%"),
        ("f1_macro[ok]>0", "both an average and one class"),
        ("recall[frod]>0", "the classes are 'a]>b', 'fraud', 'ok'"),
        ("recall>0", "a value for each class"),
        ("roc_auc[ok]>0", "needs scores"),
        ("diff.accuracy>0", "for compare"),
        (0.9, "is text such as"),
    ],
)
def test_a_faulty_requirement_is_refused(given, message):
    with pytest.raises(ff.InputError, match=message):
        ff.evaluate(TRUTH, PRED).require(given)


def test_require_returns_the_result_or_names_each_unmet_gate():
    report = ff.evaluate(TRUTH, PRED)
    assert report.require("recall[fraud]>=0.9", ["recall[a]>b]>=1", "fp['ok']<2"]) is report
    with pytest.raises(ff.Unmet) as caught:
        report.require("recall[fraud]>0.9", "accuracy>0.5", "accuracy>=0.81819")
    assert str(caught.value) == (
        "recall[fraud]>0.9 is not met: recall[fraud] is 0.9.\n"
        "accuracy>=0.81819 is not met: accuracy is 0.81818."
    )
    assert [own.value for own in caught.value.gates] == [0.9, 18 / 22]


def test_a_bound_is_read_from_the_interval():
    report = ff.evaluate(TRUTH, PRED)
    low, high = report.gates("accuracy.low>0.8", "recall[ok].high>0.8")
    assert (low.met, low.value) == (False, report["accuracy"].low)
    assert (high.met, high.value) == (True, report.classes["ok"]["recall"].high)
    with pytest.raises(ff.InputError, match="needs an interval"):
        ff.evaluate(TRUTH, PRED, confidence=None).require("accuracy.low>0")


def test_rounding_does_not_decide_a_gate():
    report = ff.evaluate([1] * 10 + [0] * 10, [1] + [0] * 11 + [1] * 8)
    assert report["balanced_accuracy"].value != 0.15
    met = [own.met for own in report.gates(f"balanced_accuracy{o}0.15" for o in ("<=", ">=", ">"))]
    assert met == [True, True, False]


@pytest.mark.parametrize("text", ["precision>=0", "precision<=1", "precision[true].high<=1"])
def test_an_undefined_metric_fails(text):
    (gate,) = ff.evaluate([False, True], [False, False]).gates(text)
    assert not gate.met
    assert math.isnan(gate.value)
    assert gate.message.endswith("is undefined, as no row is predicted positive.")
