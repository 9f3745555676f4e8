"""The worked examples that a newcomer to classification metrics meets first."""

from math import isnan

import numpy as np
import pytest
from cases import assert_same, codes_of, every_way

pytestmark = every_way


@pytest.mark.parametrize("output", ["pred", "scores"])
def test_a_spam_filter_that_never_flags(output, measure):
    report = measure(np.repeat([0, 1], [990, 10]), **{output: np.zeros(1000)})
    assert [report[name].value for name in ("accuracy", "recall", "f1")] == [0.99, 0, 0]
    assert isnan(report["precision"].value)
    assert isnan(report["mcc"].value)
    assert "accuracy-misleads" in codes_of(report)
    assert "accuracy-misleads" in str(report)


def test_high_accuracy_while_a_rare_class_is_missed(measure):
    truth, pred = np.repeat([0, 1], [900, 100]), np.repeat([0, 1], [970, 30])
    assert "accuracy-misleads" in codes_of(measure(truth, pred))
    assert "accuracy-misleads" not in codes_of(measure(truth, np.repeat([0, 1], [905, 95])))


def test_fraud_at_two_thresholds(measure):
    rows = [9900, 40, 10, 4, 6, 40]
    truth = np.repeat([0, 0, 0, 1, 1, 1], rows)
    scores = np.repeat([0.05, 0.4, 0.8, 0.05, 0.4, 0.8], rows)
    usual, lower = measure(truth, scores=scores), measure(truth, scores=scores, threshold=0.3)
    assert usual.confusion.tolist() == [[9940, 10], [10, 40]]
    values = [usual[name].value for name in ("accuracy", "precision", "recall", "f1")]
    assert_same(values, [0.998, 0.8, 0.8, 0.8])
    assert_same([lower["precision"].value, lower["recall"].value], [46 / 96, 0.92])


def test_the_area_under_the_roc_curve(measure):
    report = measure([0, 1, 0, 1, 1], scores=[0.1, 0.3, 0.6, 0.6, 0.9])
    curve = report.curve("roc")
    assert report["auc"].value == pytest.approx(0.75) == np.trapezoid(curve.y, curve.x)
    assert "auc-below-chance" not in codes_of(report)


def test_three_classes(measure):
    report = measure(list("aaaabbc"), list("aaabbcc"))
    assert report.confusion.tolist() == [[3, 1, 0], [0, 1, 1], [0, 0, 1]]
    table = [
        [own.support, *(own[name].value for name in ("precision", "recall", "f1"))]
        for own in report.classes.values()
    ]
    assert_same(table, [[4, 1.0, 0.75, 6 / 7], [2, 0.5, 0.5, 0.5], [1, 0.5, 1.0, 2 / 3]])
    names = ("accuracy", "precision_macro", "precision_weighted")
    assert_same([report[name].value for name in names], [5 / 7, 2 / 3, 5.5 / 7])
