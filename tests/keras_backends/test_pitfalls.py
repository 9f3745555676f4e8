"""Small inputs on which metric libraries go wrong, and input that has no right answer."""

from functools import partial
from math import inf, nan

import keras
import numpy as np
import pytest

import fourfold.keras as fk
from fourfold import InputError

SOFTMAX = [[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]]
SIGNED = [-1, -1, 1, 1], [0.1, 0.8, 0.7, 0.9]
ALL_MISSED = [0, 0, 0, 1], [0.0] * 4
FLAT = [[0.25] * 4] * 4
ANSWERS = {
    "tutorial": (fk.BinaryAccuracy, ([[1], [0], [0], [1]], [[0.6], [0.2], [0.4], [1.0]]), 1),
    "weights": (fk.BinaryAccuracy, ([1, 1, 0, 0], [0.98, 1.0, 0.0, 0.6], [1, 0, 0, 1]), 0.5),
    "one weight for all": (fk.TruePositives, (*SIGNED, 1.5), 3),
    "a column of weights": (fk.TruePositives, (*SIGNED, [[1], [1], [2], [3]]), 5),
    "on the threshold": (fk.TruePositives, ([1] * 4, [0.5] * 4), 0),
    "tiny scores": (fk.AUC, ([0, 0, 1, 1], [0.001, 0.002, 0.003, 0.004]), 1),
    "no probabilities": (fk.AUC, ([0, 0, 1, 1], [-1.0, 1.25, 1.5, 2.0]), 1),
    "zero and one": (fk.AUC, ([0, 1, 0, 1], [0.0, 1e-30, 1 - 1e-7, 1.0]), 0.75),
    "infinite scores": (fk.AUC, ([0, 1, 0, 1], [-inf, 0.0, 1.0, inf]), 0.75),
    "reversed": (fk.AUC, ([0, 0, 1, 1], [4.0, 3.0, 2.0, 1.0]), 0),
    "large logits": (
        partial(fk.AUC, from_logits=True),
        ([0, 0, 1, 1], [20.0, 21.0, 22.0, 23.0]),
        1,
    ),
    "constant scores": (partial(fk.AUC, curve="PR"), ([1, 0, 0, 0], [0.5] * 4), 0.25),
    "one column": (fk.F1Score, ([[0], [0], [0], [1]], [[0.1], [0.2], [0.3], [0.9]]), 1),
    "second column": (partial(fk.Precision, class_id=1), ([0, 0, 0, 1], SOFTMAX), 0.5),
    "signed precision": (fk.Precision, SIGNED, 2 / 3),
    "signed accuracy": (fk.BinaryAccuracy, SIGNED, 3 / 4),
    "signed, padded with 0": (fk.Precision, ([0, -1, 1, 1], SIGNED[1], [0, 1, 1, 1]), 2 / 3),
    "a lone row": (partial(fk.TopKCategoricalAccuracy, 1), ([0, 1], [0.2, 0.8]), 1),
    "a lone sparse row": (fk.SparseCategoricalAccuracy, (1, [0.2, 0.8]), 1),
    "tie in the top k": (partial(fk.SparseTopKCategoricalAccuracy, 2), ([0, 0, 0, 3], FLAT), 0.5),
    "k above the classes": (fk.SparseTopKCategoricalAccuracy, ([0, 0, 0, 3], FLAT), 1),
    "tie for the largest": (partial(fk.F1Score, "micro"), ([0, 0, 0, 3], FLAT), 0.75),
    "top_k by position": (partial(fk.Recall, top_k=2), ([0, 1, 1, 1], [-1.0] * 4), 1 / 3),
    "target just met": (
        partial(fk.RecallAtPrecision, 0.6),
        ([1, 1, 0, 0, 1, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4]),
        1,
    ),
    "target not met": (partial(fk.RecallAtPrecision, 0.9), ([1, 0, 0, 0], SIGNED[1]), 0),
    "undefined precision": (fk.Precision, ALL_MISSED, 0),
    "undefined MCC": (fk.MCC, ALL_MISSED, 0),
    "one class": (fk.AUC, ([1] * 4, SIGNED[1]), 0),
    "huge cells": (fk.MCC, (*SIGNED, 1e30), 3**-0.5),
    "tiny cells": (fk.MCC, (*SIGNED, 1e-30), 3**-0.5),
    "huge weights in AUC": (fk.AUC, (*SIGNED, 1e30), 0.75),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_answer(case, measure):
    make, batch, expected = ANSWERS[case]
    assert measure(make(), batch) == pytest.approx(expected, abs=1e-6)


def test_total_is_the_right_answers_and_count_is_all():
    metric = fk.BinaryAccuracy(name="binary_accuracy", dtype=None, threshold=0.5)
    metric.update_state([1, 1, 0, 0], [0.98, 1, 0, 0.6])
    assert [float(own) for own in (metric.result(), metric.total, metric.count)] == [0.75, 3, 4]


def test_narrow_scores_do_not_round_the_threshold():
    scores = keras.ops.cast(keras.ops.array([77 / 256]), "bfloat16")
    assert float(fk.Recall(0.3)([1], scores)) == 1


def test_result_has_the_dtype_but_the_counts_do_not(measure):
    metric = fk.TruePositives(dtype="float16")
    assert measure(metric, ([1], [0.9], [2048]), *[([1], [0.9])] * 4) == 2052
    assert keras.backend.standardize_dtype(metric.result().dtype) == "float16"


BINARY = [
    fk.BinaryAccuracy,
    fk.TrueNegatives,
    partial(fk.Precision, [0.3, 0.6]),
    fk.F1Score,
    fk.MCC,
    fk.AUC,
    partial(fk.AUC, 20),
    partial(fk.PrecisionAtRecall, 0.5),
]
SPARSE = [
    fk.SparseCategoricalAccuracy,
    partial(fk.SparseTopKCategoricalAccuracy, 2),
    partial(fk.Recall, top_k=1, class_id=0),
    fk.BalancedAccuracy,
]
ONE_HOT = [fk.CategoricalAccuracy, partial(fk.TopKCategoricalAccuracy, 2), fk.MCC]
ANY_TASK = [(1, nan), (2, -1), (2, nan), (2, inf), (0, nan)]  # which argument, and its value
FAULTS = [
    *((make, "binary", [*ANY_TASK, (0, 0.1), (0, 2), (0, -1)]) for make in BINARY),
    *((make, "sparse", [*ANY_TASK, (0, 0.5), (0, 4), (0, -100)]) for make in SPARSE),
    *((make, "one-hot", [*ANY_TASK, (0, 0)]) for make in ONE_HOT),
]


@pytest.mark.parametrize(("make", "task", "faults"), FAULTS)
def test_fault_gives_nan_until_reset_unless_its_weight_is_zero(make, task, faults, data, measure):
    sound = [own.astype(np.float32) for own in data[task]]
    sound[2][7] = 0
    metric = make()
    expected = measure(metric, sound)
    assert expected.all()
    for argument, value in faults:
        batch = [own.astype(np.float32) for own in data[task]]
        batch[argument][7] = value
        for given in [batch] if argument == 2 else [batch, batch[:2]]:
            metric.reset_state()
            assert np.isnan(measure(metric, given, sound)).all(), (argument, value)
        metric.reset_state()
        np.testing.assert_array_equal(measure(metric, (*batch[:2], sound[2])), expected)


@pytest.mark.parametrize(
    ("make", "batch", "message"),
    [
        (fk.BinaryAccuracy, ([1], SIGNED[1]), r"shape \(1,\) but y_pred has shape \(4,\)"),
        (fk.Precision, ([0, 0, 0, 1], SOFTMAX), "a 0 or 1 for each score"),
        (fk.Recall, (*SIGNED, [1, 1]), r"sample_weight has shape \(2,\)"),
        (fk.CategoricalAccuracy, ([0, 0, 0, 1], SOFTMAX), "use the Sparse metric"),
        (fk.SparseCategoricalAccuracy, (SOFTMAX, SOFTMAX), "one class for each row"),
        (fk.SparseCategoricalAccuracy, ([0, 1], [[0.1], [0.9]]), "use BinaryAccuracy"),
        (partial(fk.Precision, class_id=2), ([0, 0, 0, 1], SOFTMAX), "class_id=2"),
        (partial(fk.Precision, class_id=0), SIGNED, "class_id=0"),
        (partial(fk.Precision, top_k=3), (SOFTMAX, SOFTMAX), "top_k=3"),
        (partial(fk.AUC, multi_label=True), SIGNED, "a column for each label"),
        (partial(fk.AUC, multi_label=True, num_labels=3), (SOFTMAX, SOFTMAX), "counts 3 columns"),
        (partial(fk.AUC, label_weights=[1, 2, 3]), (SOFTMAX, SOFTMAX), "3 label_weights"),
    ],
)
def test_wrong_shape_is_refused(make, batch, message):
    with pytest.raises(InputError, match=message):
        make().update_state(*batch)


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (fk.BinaryAccuracy, {"threshold": nan}, "must be a number"),
        (fk.BinaryAccuracy, {"threshold": "0.5"}, "must be a number"),
        (fk.Precision, {"thresholds": [0.5, 2]}, r"in \[0, 1\]"),
        (fk.Precision, {"thresholds": []}, "empty"),
        (fk.Recall, {"top_k": 0}, "at least 1"),
        (fk.TopKCategoricalAccuracy, {"k": 1.5}, "whole number"),
        (fk.F1Score, {"average": "binary"}, "'macro'"),
        (fk.FBetaScore, {"beta": 0}, "above 0"),
        (fk.AUC, {"curve": "DET"}, "'ROC'"),
        (fk.AUC, {"num_thresholds": 1}, "at least 2"),
        (fk.AUC, {"num_labels": 2}, "multi_label"),
        (fk.AUC, {"label_weights": [1, -1]}, "label weight"),
        (fk.PrecisionAtRecall, {"recall": 90}, r"recall must be in \[0, 1\]"),
    ],
)
def test_wrong_argument_is_refused(kind, arguments, message):
    with pytest.raises(InputError, match=message):
        kind(**arguments)


@pytest.mark.parametrize("classes", range(3, 8))
def test_a_perfect_mcc_does_not_exceed_one(classes):
    assert 1 - 1e-6 < float(fk.MCC()(np.arange(classes), np.eye(classes))) <= 1
