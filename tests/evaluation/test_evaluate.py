"""The rules on thresholds, score ranges, undefined values and the caller's arrays."""

import copy
from math import isnan, log

import numpy as np
import pandas as pd
import pytest
import torch
from cases import KINDS, assert_same, codes_of, every_way, generated

import fourfold as ff


@every_way
@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.5, 0.7])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_only_a_score_above_the_threshold_is_positive(kind, threshold, measure):
    on = kind(threshold)
    scores = np.array([np.nextafter(on, kind(0)), on, np.nextafter(on, kind(1))])
    assert measure([0, 0, 1], scores=scores, threshold=threshold)["accuracy"].value == 1
    truth = np.array([[0, 0], [0, 0], [1, 1]])
    labels = measure(truth, scores=np.stack([scores] * 2, 1), threshold=[threshold] * 2)
    assert labels["accuracy"].value == 1


@every_way
@pytest.mark.parametrize(("threshold", "flagged"), [(None, 2), (0.1, 4), (0.9, 1), (0, 5), (1, 0)])
def test_with_logits_the_threshold_is_a_probability(threshold, flagged, measure):
    logits = [-900.0, -2.0, 0.0, 1e-30, 900.0]
    report = measure([0, 0, 1, 1, 1], scores=logits, logits=True, threshold=threshold)
    assert report["flagged"].value == flagged


@every_way
def test_multiclass_logits_rank_by_log_odds(measure):
    """By the logit alone the second row would lead for class 0, and by softmax it would tie."""
    logits = [[900.0, 0, 0], [950.0, 100, 0], [0, 0, 5.0]]
    assert measure([0, 1, 2], scores=logits, logits=True).classes[0]["roc_auc"].value == 1


@every_way
@pytest.mark.parametrize("outside", [1 + 2e-6, -2e-6, np.inf, -np.inf])
def test_scores_outside_the_unit_range_give_ranking_metrics_and_a_finding(outside, measure):
    truth, scores = [0, 1, int(outside > 0)], [0.2, 0.6, outside]
    report = measure(truth, scores=scores)
    assert {name: own.value for name, own in report.metrics.items()} == {
        "roc_auc": 1,
        "average_precision": 1,
    }
    assert (report.threshold, report.confusion) == (None, None)
    assert "scores-not-probabilities" in codes_of(report)
    assert "no threshold is set" in report["f1"].reason
    cut = measure(truth, scores=scores, threshold=0.5)
    assert (cut["f1"].value, cut["brier"].reason) == (1, "the scores are not probabilities")
    assert "scores-not-probabilities" not in codes_of(cut)


@every_way
def test_scores_a_hair_outside_are_probabilities(measure):
    report = measure([0, 0, 1], scores=[-9e-7, -0.0, 1 + 9e-7])
    assert [report[name].value for name in ("brier", "ece", "accuracy")] == [0, 0, 1]


@every_way
def test_given_predictions_outrank_the_scores(measure):
    report = measure([0, 1], [1, 1], scores=[0.1, 0.9])
    assert (report["accuracy"].value, report["roc_auc"].value, report.threshold) == (0.5, 1, None)


@every_way
def test_ignoring_a_class_cannot_raise_the_average(measure):
    report = measure([0, 0, 1, 1, 2], [0, 0, 1, 1, 1])
    assert isnan(report.classes[2]["precision"].value)
    assert report["precision_macro"].value == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert "class-never-predicted" in codes_of(report)


@every_way
def test_a_declared_class_without_rows_is_in_no_average(measure):
    report = measure(["a", "b", "b"], ["a", "b", "a"], labels=["z", "b", "a"])
    assert (report.labels, report["recall_macro"].value) == (["z", "b", "a"], 0.75)
    assert report.classes["z"]["recall"].reason == "no row is positive"


@every_way
@pytest.mark.parametrize("logits", [False, True])
def test_log_loss_clips_at_float64_epsilon(logits, measure):
    wrong = np.float32([np.inf, -np.inf] if logits else [1, 0])
    loss = measure([0, 1], scores=wrong, logits=logits)["log_loss"]
    assert loss.value == pytest.approx(52 * log(2))


@pytest.mark.parametrize("role", ["truth", "pred", "scores", "weights", "cluster"])
def test_an_error_counts_the_rows_that_were_left_out(role):
    given = {name: [1, 1, 1, 1, 1] for name in ("truth", "pred", "scores", "weights", "cluster")}
    given["truth"][0], given["weights"][1], given[role][3] = -100, 0, None
    with pytest.raises(ff.InputError, match=f"{role} has a missing .* in row 3 "):
        ff.evaluate(**given, ignore=-100)


def test_an_error_names_the_first_faulty_row_of_all_blocks(small_limits):
    scores = np.full((200, 3), 1 / 3)
    scores[[77, 150], [2, 0]] = np.nan
    with pytest.raises(ff.InputError, match="in row 77 "):
        ff.evaluate(np.arange(200) % 3, scores=np.asfortranarray(scores))


def everything_in(report):
    curves = [report.curve(name, 1) for name in ("roc", "pr")] if "auc_macro" in report else []
    return [report.to_dict(), [(own.x.tolist(), own.thresholds.tolist()) for own in curves]]


EXTRAS = [
    {},
    {"weights": np.linspace(1, 2, 60)},
    {"by": np.arange(60, dtype=np.uint8) % 2},
    {"cluster": np.arange(60, dtype=np.uint8) // 2},
    {"resamples": 20, "metrics": ["accuracy"]},
]


@pytest.mark.parametrize("batch_size", [None, 7, 60])
@pytest.mark.parametrize("extra", EXTRAS, ids=lambda extra: next(iter(extra), "plain"))
@pytest.mark.parametrize("kind", [kind for kind in KINDS if "logits" not in kind])
def test_the_callers_arrays_stay_the_callers(kind, extra, batch_size, small_limits):
    case = generated(kind, classes=3).but(**copy.deepcopy(extra))
    # These types and this layout are the ones that need no conversion.
    narrow = np.uint8 if kind.startswith("multiclass") else bool
    for role, values in case.arrays.items():
        case.arrays[role] = values.astype(
            narrow if role in ("truth", "pred") else values.dtype, "F"
        )
    untouched = copy.deepcopy(case)
    held = case.fed(batch_size) if batch_size else case.report()
    for role, values in case.arrays.items():
        assert np.array_equal(values, untouched.arrays[role])
        values[...] = 1
    report = held.result() if batch_size else held
    assert_same(everything_in(report), everything_in(untouched.report()))


@pytest.mark.parametrize("hold", [torch.from_numpy, lambda own: pd.Series(own, copy=False), list])
def test_a_buffer_may_be_reused_for_each_batch(hold):
    case, accumulator = generated("binary scores"), ff.Accumulator()
    truth, scores = np.empty(2, int), np.empty(2)
    for start in range(0, 60, 2):
        truth[:], scores[:] = case.take(slice(start, start + 2)).arrays.values()
        accumulator.update_state(hold(truth), scores=hold(scores))
    assert_same(accumulator.result(), case.report())


@pytest.mark.parametrize("kind", ["binary scores", "multiclass scores"])
def test_changing_what_a_report_hands_out_changes_no_result(kind):
    case = generated(kind)
    accumulator = case.fed()
    report = accumulator.result()
    curve = report.curve("roc", 1)
    for handed in (report.confusion, curve.x, curve.thresholds, report.labels):
        handed[0] = 0
    for again in (report, accumulator.result()):
        assert_same(everything_in(again), everything_in(case.report()))


def test_an_unknown_option_is_a_type_error():
    with pytest.raises(TypeError, match=r"no option 'treshold'\. Did you mean 'threshold'\?"):
        ff.evaluate([0, 1], scores=[0.1, 0.9], treshold=0.3)


@pytest.mark.parametrize(
    ("scale", "said"), [(1e80, "Scale the weights down"), (1e-80, "Scale them up")]
)
def test_weights_too_extreme_to_square_twice_are_refused(scale, said):
    def streamed():
        stream = ff.Accumulator()
        stream.update_state([0, 1], [0, 1], weights=[scale, scale])
        return stream.result()

    for run in (streamed, lambda: ff.evaluate([0, 1], [0, 1], weights=[scale, scale])):
        with pytest.raises(ff.InputError, match=said):
            run()


def test_very_many_classes_list_the_main_metrics_unless_others_are_named():
    labels = np.arange(1001)
    assert list(ff.evaluate(labels, labels).classes[7].metrics) == [
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1")
    ]
    assert list(ff.evaluate(labels, labels, metrics="mcc").classes[7].metrics) == ["mcc"]


def test_one_hot_rows_with_infinite_scores_need_the_task():
    with pytest.raises(ff.InputError, match="Set task"):
        ff.evaluate([[1, 0, 0], [0, 1, 0]], scores=[[np.inf, -np.inf, 0], [1e308, 1e308, 0]])
