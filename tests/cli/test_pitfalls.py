"""Faults that users of other libraries have met, as they would arrive in a file."""

import math

import numpy as np
import polars as pl
import pytest
from cli.running import table, value

RIGHT = {
    "large logits still rank": (
        {"y": [0, 1, 0, 1], "score": [40, 43, 41, 42]},
        "--logits",
        {"roc_auc": 1},
    ),
    "undefined stays undefined": (
        {"y": [0] * 49 + [1], "pred": [0] * 50},
        "",
        {"precision": None, "mcc": None, "recall": 0},
    ),
    "one class has no AUC": ({"y": [0, 0, 0], "score": [0.2, 0.6, 0.9]}, "", {"roc_auc": None}),
    "tiny scores need no grid": (
        {"y": [1, 0, 1, 0], "score": [4e-9, 1e-9, 3e-9, 2e-9]},
        "",
        {"roc_auc": 1},
    ),
    "a list of one score is that score": (
        {"y": [0, 1, 0], "score": ["[0.3]", "[0.8]", "[0.1]"]},
        "",
        {"f1": 1},
    ),
    "two columns are not pooled": (
        {
            "y": [1, 0, 0, 0, 0],
            "prob_0": [0.2, 0.4, 0.9, 0.7, 0.6],
            "prob_1": [0.8, 0.6, 0.1, 0.3, 0.4],
        },
        "",
        {"precision": 0.5, "recall": 1},
    ),
    "minus one is negative": (
        {"y": [-1, "+1", -1], "score": [0.7, 0.9, 0.2]},
        "",
        {"precision": 0.5, "recall": 1},
    ),
    "a named positive class": (
        {"y": ["ham", "bad", "ham"], "score": [0.1, 0.9, 0.3]},
        "--positive bad",
        {"roc_auc": 1},
    ),
    "columns go by name": (
        {"y": ["yak", "ant"], "yak": [0.8, 0.2], "ant": [0.2, 0.8]},
        "",
        {"log_loss": -math.log(0.8)},
    ),
    "a stray prediction is a miss": (
        {"y": ["a", "a", "b"], "pred": ["a", "unsure", "b"]},
        "",
        {"recall_macro": 0.75},
    ),
    "ignored rows do not count": (
        {"y": [-100, 1, 1, 2, 3], "pred": ["pad", 1, 2, 2, 3]},
        "--ignore -100",
        {"recall_macro": 5 / 6},
    ),
    "a draw can be ignored": (
        {"y": [1, 0.5, 0], "score": [0.8, 0.9, 0.3]},
        "--ignore 0.5",
        {"accuracy": 1},
    ),
    "top-k shares ties": (
        {"y": [0], "probs": ["[0.2 0.2 0.2 0.2 0.2]"]},
        "--metrics top_2_accuracy",
        {"top_2_accuracy": 0.4},
    ),
    "no trapezoid under precision": (
        {"y": [1, 0, 0, 0], "score": [0.3] * 4},
        "",
        {"average_precision": 0.25},
    ),
    "a score of one is in the last bin": ({"y": [1, 0], "score": [0.99, 1]}, "", {"ece": 0.495}),
    "words for nothing are labels": (
        {"y": ["null", "NA", "None", "nan"], "pred": ["null", "None", "None", "nan"]},
        "",
        {"accuracy": 0.75},
    ),
    "a score on the threshold is negative": (
        {"y": [1, 0], "score": [0.3, 0.1]},
        "--threshold 0.3",
        {"tp": 0},
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_the_right_answer(cli, case):
    columns, flags, expected = RIGHT[case]
    report = cli.report_on(table(**columns), *flags.split())
    assert {name: value(report, name) for name in expected} == pytest.approx(expected)
    assert all(report["metrics"][name]["reason"] for name in expected if expected[name] is None)


REFUSED = {
    "NaN score": ({"y": [0, 1], "score": [0.1, "NaN"]}, "", "line 3, column 'score'"),
    "no positive class": ({"y": ["ham", "bad"], "score": [0.1, 0.9]}, "", "(--positive)"),
    "negative weight": (
        {"y": [0, 1], "pred": [0, 1], "w": [1, -2]},
        "--weight w",
        "line 3, column 'w' has the weight -2",
    ),
    "soft truth": (
        {"y": [1, 0.2], "score": [0.5, 0.6]},
        "",
        "line 3, column 'y' has the value 0.2",
    ),
    "scores as labels": ({"y": [0, 1], "p": [0.2, 0.7]}, "--pred p", "Give it with --score"),
    "label outside labels": (
        {"y": [0, 1, 9], "pred": [0, 1, 1]},
        "--labels 0,1",
        "line 4, column 'y' has the label 9",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal(cli, case):
    columns, flags, message = REFUSED[case]
    assert message in cli.refusal_of(table(**columns), *flags.split())


def test_logits_are_not_guessed_file_by_file(cli):
    for part, (truth, score) in enumerate([(0, -3), (0, 0.9), (1, 1.2), (1, 4)]):
        cli.write(table(y=[truth], score=[score]), f"part{part}.csv")
    report = cli.report("part*.csv")
    assert (value(report, "roc_auc"), report["threshold"]) == (1, None)


def test_direction_is_not_guessed(cli):
    report = cli.report_on(table(y=[0, 1] * 20, score=[0.8, 0.3] * 20))
    assert value(report, "roc_auc") == 0
    assert "auc-below-chance" in [finding["code"] for finding in report["findings"]]


def test_a_row_of_weight_zero_leaves_no_trace(cli):
    without = cli.report_on(table(y=[0, 1], p=[0.2, 0.6], w=[1, 2]), "--weight", "w")
    assert (
        cli.report_on(table(y=[0, 1, 0], p=[0.2, 0.6, 0.9], w=[1, 2, 0]), "--weight", "w")
        == without
    )


def test_counts_neither_stall_nor_overflow(cli):
    truth = np.zeros(2**24 + 303, np.uint8)
    truth[:300] = 200
    pl.DataFrame({"y": truth, "pred": truth}).write_parquet("rows.parquet")
    report = cli.report("rows.parquet", "--positive", "0")
    assert (value(report, "tp"), value(report, "mcc")) == (2**24 + 3, pytest.approx(1))


def test_narrow_floats_change_neither_the_threshold_nor_the_clipping(cli):
    np.save("scores.npy", np.array([0.1001, 2**-20], np.float16))  # the first is just over 0.1
    flags = ["--truth-file", cli.write("y\n1\n1\n"), "--on", "row", "--threshold", "0.1"]
    report = cli.report("scores.npy", *flags)
    assert value(report, "tp") == 1
    assert value(report, "log_loss") == pytest.approx(math.log(2**20 / 0.1001) / 2, rel=1e-4)
