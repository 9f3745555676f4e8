"""Kinds of fault that metric libraries are prone to, each with its right answer."""

from itertools import permutations
from math import isnan, log

import naive
import numpy as np
import pandas as pd
import pytest
import torch
from cases import as_one_batch, assert_same, codes_of, every_way

import fourfold as ff

HALVES = [0, 0, 1, 1]
FLOATS = [np.float16, np.float32, np.float64]


@every_way
@pytest.mark.parametrize("logits", [False, True])
def test_a_batch_that_happens_to_lie_in_the_unit_range_is_read_like_the_rest(logits, measure):
    assert measure(HALVES, scores=[-1, 0.875, 1.5, 2], logits=logits)["roc_auc"].value == 1


@every_way
@pytest.mark.parametrize("start", [20, 800, -803])
@pytest.mark.parametrize("kind", FLOATS)
def test_large_logits_do_not_saturate(kind, start, measure):
    logits, zeros = np.arange(start, start + 4).astype(kind), np.zeros(4, kind)
    assert measure(HALVES, scores=logits, logits=True)["roc_auc"].value == 1
    for columns in ([zeros, logits], [zeros, logits, zeros]):
        report = measure(HALVES, scores=np.stack(columns, 1), logits=True, positive=1)
        assert report["roc_auc"].value == 1


@every_way
@pytest.mark.parametrize(
    ("truth", "scores", "undefined"),
    [
        ([0, 0, 1], [0.1, 0.2, 0.3], {"precision", "mcc"}),
        ([0, 0, 1], [0.6, 0.7, 0.8], {"npv", "mcc"}),
        ([1, 1], [0.25, 0.75], {"roc_auc", "specificity", "balanced_accuracy"}),
        ([0, 0], [0.25, 0.75], {"roc_auc", "average_precision", "recall"}),
    ],
)
def test_an_undefined_value_is_nan_with_a_reason(truth, scores, undefined, measure):
    twins = naive.count_metrics(truth, [own > 0.5 for own in scores], [1] * len(truth))
    undefined = undefined | {name for name, value in twins.items() if isnan(value)}
    report = measure(truth, scores=scores)
    twinned = [*twins, "roc_auc", "average_precision", "log_loss", "brier", "ece"]
    metrics = {name: report[name] for name in twinned}
    assert {name for name, own in metrics.items() if isnan(own.value)} == undefined
    assert {name for name, own in metrics.items() if own.reason} == undefined


@pytest.mark.parametrize("doublings", [24, 40, 53])
def test_counts_never_stall(doublings):
    accumulator = ff.Accumulator()
    accumulator.update_state([1], [1])
    for _ in range(doublings):
        accumulator.merge_state(accumulator)
    for _ in range(11):
        accumulator.update_state([1], [1])
    report = accumulator.result()
    assert report.rows == report.confusion[1, 1] == 2**doublings + 11
    assert report["tp"].value == float(2**doublings + 11)


@every_way
@pytest.mark.parametrize(("kind", "classes"), [(np.uint8, 20), (np.int8, 128), (np.uint8, 256)])
def test_narrow_labels_do_not_overflow(kind, classes, measure):
    truth = np.arange(classes).astype(kind)
    assert np.array_equal(measure(truth, truth[::-1]).confusion, np.eye(classes)[::-1])


@pytest.mark.parametrize("classes", [2, 3])
def test_products_of_huge_counts_do_not_overflow(classes):
    rows = np.arange(classes).repeat(4), np.roll(np.arange(classes).repeat(4), 1)
    accumulator = ff.Accumulator()
    accumulator.update_state(*rows)
    for _ in range(45):
        accumulator.merge_state(accumulator)
    for name in ("mcc", "kappa"):
        assert_same(accumulator.result()[name].value, (0.75 - 1 / classes) / (1 - 1 / classes))


@every_way
@pytest.mark.parametrize(("start", "step"), [(0.001, 0.001), (0, 5e-324), (1 - 2**-51, 2**-53)])
def test_no_grid_of_thresholds_blurs_close_scores(start, step, measure):
    report = measure(HALVES, scores=start + step * np.arange(4))
    assert report["roc_auc"].value == report["average_precision"].value == 1


@every_way
@pytest.mark.parametrize("truth_shape", [(4,), (4, 1)])
def test_one_column_is_cut_at_the_threshold(truth_shape, measure):
    truth, scores = np.reshape([0, 0, 0, 1], truth_shape), np.array([[0.1], [0.2], [0.3], [0.9]])
    assert measure(truth, scores=scores)["f1"].value == 1


@every_way
@pytest.mark.parametrize("truth", [[0, 0, 0, 1], np.eye(2)[[0, 0, 0, 1]]])
def test_two_columns_are_not_pooled(truth, measure):
    report = measure(truth, scores=[[0.9, 0.1], [0.8, 0.2], [0.3, 0.7], [0.1, 0.9]])
    assert (report.task, report["precision"].value, report["recall"].value) == ("binary", 0.5, 1)


@as_one_batch
@pytest.mark.parametrize("options", [{}, {"logits": True}, {"threshold": 3}, {"metrics": "tp"}])
@pytest.mark.parametrize("nan", [np.nan, -np.nan])
@pytest.mark.parametrize("kind", FLOATS)
def test_a_nan_score_is_never_counted(kind, nan, options, measure):
    with pytest.raises(ff.InputError, match="NaN score in row 1 "):
        measure(HALVES, scores=np.array([0.2, nan, 0.7, np.inf], kind), **options)


@every_way
@pytest.mark.parametrize("kind", [np.int8, np.int64, np.float32])
def test_minus_one_is_the_negative_class(kind, measure):
    report = measure(np.array([-1, -1, 1, 1], kind), scores=[0.1, 0.8, 0.7, 0.9])
    assert (report["precision"].value, report["recall"].value) == (2 / 3, 1)


@every_way
def test_the_positive_class_is_not_guessed(measure):
    truth, scores = ["legit", "legit", "fraud", "fraud"], [0.1, 0.2, 0.8, 0.9]
    with pytest.raises(ff.InputError, match="Set positive"):
        measure(truth, scores=scores)
    assert measure(truth, scores=scores, positive="fraud")["roc_auc"].value == 1


@every_way
def test_the_direction_is_not_guessed(measure):
    backwards = measure(HALVES, scores=[4, 3, 2, 1])
    assert backwards["roc_auc"].value == 0
    shifted = measure([0, 1, 2], scores=np.eye(3)[[1, 2, 0]])
    assert "auc-below-chance" in set(codes_of(backwards)) & set(codes_of(shifted))


@every_way
@pytest.mark.parametrize("options", [{}, {"positive": "owl"}, {"labels": ["bee", "owl"]}])
def test_column_names_outrank_their_order(options, measure):
    scores = pd.DataFrame({"owl": [0.75, 0.25], "bee": [0.25, 0.75]})
    loss = measure(["owl", "bee"], scores=scores, **options)["log_loss"]
    assert loss.value == pytest.approx(log(4 / 3))


@as_one_batch
@pytest.mark.parametrize("role", ["pred", "scores", "weights", "by", "cluster"])
@pytest.mark.parametrize("hold", [pd.Series, pd.DataFrame])
def test_indexes_must_agree(hold, role, measure):
    given = {"pred": [0, 1], role: hold([0, 1])[::-1]}
    with pytest.raises(ff.InputError, match=f"indexes of truth and {role} disagree"):
        measure(pd.Series([0, 1]), **given)


@as_one_batch
@pytest.mark.parametrize("role", ["pred", "scores", "weights", "by", "cluster"])
@pytest.mark.parametrize(("rows", "others"), [(1, 4), (4, 1)])
def test_nothing_is_broadcast(rows, others, role, measure):
    with pytest.raises(ff.InputError, match=rf"\({rows},\) but {role} has shape \({others},\)"):
        measure([1] * rows, **{"pred": [1] * rows, role: [1] * others})


@as_one_batch
@pytest.mark.parametrize("weight", [-1, -1e-300, np.nan, np.inf])
def test_a_bad_weight_is_refused(weight, measure):
    with pytest.raises(ff.InputError, match=r"weights has .* in row 2 "):
        measure([1, 0, 1], [1, 0, 0], weights=[1, 1, weight])


@every_way
@pytest.mark.parametrize(("label", "score"), [(0, 0.75), (5, 0.75), (0, 9.0)])
def test_a_zero_weight_leaves_no_trace(label, score, measure):
    report = measure([0, 1, label], scores=[0.25, 0.5, score], weights=[1, 1, 0])
    assert_same(report, ff.evaluate([0, 1], scores=[0.25, 0.5]))
    assert report.curve("roc").thresholds.tolist() == [0.5, 0.25, -np.inf]


@as_one_batch
@pytest.mark.parametrize("soft", [0.125, 1 - 2**-20, 1.5, np.inf])
def test_a_soft_truth_is_not_cast_to_a_class(soft, measure):
    for truth in ([1, soft], [[1, 1], [0, soft]]):
        with pytest.raises(ff.InputError, match=f"truth has the value {soft} in row 1 "):
            measure(truth, scores=np.full(np.shape(truth), 0.9))


@every_way
@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ([0, 1], [0.1, 0.9]),
        (["a", "b"], [0.1, 0.9]),
        ([0, 1], [[0.9, 0.1], [0.1, 0.9]]),
        ([[1, 1], [0, 1]], [[0.9, 0.1], [0.1, 0.9]]),
    ],
)
def test_scores_are_not_cast_to_labels(truth, pred, measure):
    with pytest.raises(ff.InputError, match=r"as scores \(--score\)"):
        measure(truth, pred)


@every_way
@pytest.mark.parametrize("output", ["pred", "scores"])
def test_a_label_outside_labels_is_not_dropped(output, measure):
    with pytest.raises(ff.InputError, match="truth has the label 7 "):
        measure(np.array([0, 1, 7]), **{output: np.array([0, 1, 1])}, labels=[0, 1])


@every_way
@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float16])
def test_the_threshold_is_not_rounded_to_a_narrow_type(kind, measure):
    scores = torch.tensor([0.3, 0.3], dtype=kind)  # each rounds up
    assert measure([1, 1], scores=scores, threshold=0.3)["tp"].value == 2


@every_way
@pytest.mark.parametrize("labels", [None, [0, 1]])
def test_a_label_that_is_only_predicted_is_a_miss_and_not_a_class(labels, measure):
    report = measure(HALVES, [0, 2, 1, 1], labels=labels)
    assert_same([report["recall_macro"].value, report["f1_macro"].value], [3 / 4, 5 / 6])
    assert "class-only-predicted" in codes_of(report)


@every_way
@pytest.mark.parametrize("names", [[0, 1, 2], ["O", "PER", "LOC"]])
def test_ignored_rows_do_not_count(names, measure):
    truth, pred = np.array(names)[[[0, 1, 1, 2], [0, 1, 0, 2]]]
    report = measure(truth, pred, ignore=names[0])
    assert (report.rows, report["recall_macro"].value) == (3, 0.75)


@every_way
@pytest.mark.parametrize("kind", FLOATS)
def test_clipping_does_not_follow_the_type(kind, measure):
    loss = measure([1, 0], scores=np.array([2**-14, 0.5], kind))["log_loss"]
    assert loss.value == pytest.approx(7.5 * log(2), abs=1e-12)


@every_way
def test_top_k_ties_do_not_go_by_position(measure):
    for truth in range(4):
        assert measure([truth], scores=[[0.25] * 4])["top_2_accuracy"].value == 0.5


@every_way
def test_tied_scores_get_no_trapezoid_and_no_order(measure):
    for truth in set(permutations([1, 0, 0, 0, 0])):
        report = measure(truth * 2, scores=[0.5] * 10)
        assert (report["average_precision"].value, report["roc_auc"].value) == (0.2, 0.5)


@every_way
@pytest.mark.parametrize(("bins", "top"), [(2, 9 / 16), (10, 15 / 16)])
def test_a_score_of_one_belongs_to_the_last_bin(bins, top, measure):
    report = measure([1, 0], scores=[top, 1], metrics=f"ece_{bins}")
    assert report[f"ece_{bins}"].value == top / 2


@every_way
@pytest.mark.parametrize("hold", [list, np.array, pd.Series])
@pytest.mark.parametrize("names", [("None", "NA"), ("007", "7"), ("nan", ""), ("a", "a ")])
def test_labels_that_look_missing_or_alike_are_classes(names, hold, measure):
    report = measure(hold([*names, "mild"]), hold([names[0], names[0], "mild"]))
    assert (len(report.labels), report["accuracy"].value) == (3, 2 / 3)


def test_uneven_shards_weigh_by_their_rows():
    shards = [ff.Accumulator() for _ in range(3)]
    shards[1].update_state([1, 1], [1, 0])
    shards[2].update_state([0], [0])
    shards[0].merge_state(shards[1:])
    assert shards[0].result()["accuracy"].value == 2 / 3
