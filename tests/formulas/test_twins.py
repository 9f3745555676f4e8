"""The metrics against slow twins, and the usual ones against scikit-learn."""

from math import nan

import naive
import numpy as np
import pytest
from cases import assert_same, generated
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import fourfold as ff

small = settings(max_examples=40)
ROWS, SEEDS = st.integers(1, 30), st.integers(0, 999)


def weights_of(case):
    return case.arrays.get("weights", np.ones(case.rows)).tolist()


def one_against_rest(truth, pred, scores, weights):
    return naive.count_metrics(truth.tolist(), pred.tolist(), weights) | {
        "roc_auc": naive.roc_auc(truth.tolist(), scores.tolist(), weights),
        "average_precision": naive.average_precision(truth.tolist(), scores.tolist(), weights),
    }


def binary_metrics(truth, p, ranked, weights):
    return one_against_rest(truth == 1, p > 0.5, ranked, weights) | {
        "log_loss": naive.log_loss(np.where(truth, p, 1 - p).tolist(), weights),
        "brier": naive.weighted_mean(np.square(truth - p).tolist(), weights),
        "ece": naive.ece(truth.tolist(), p.tolist(), weights),
    }


def averages(classes):
    """Over the classes with true rows; one that is never predicted has precision 0."""
    present = [own for own in classes if own["tp"] + own["fn"]]
    never_predicted = {"precision": 0, "fowlkes_mallows": 0}
    present = [own if own["flagged"] else own | never_predicted for own in present]
    shares = {"macro": [1] * len(present), "weighted": [own["tp"] + own["fn"] for own in present]}
    return {
        f"{name}_{average}": naive.weighted_mean([own[name] for own in present], weights)
        for name in classes[0]
        for average, weights in shares.items()
    }


def assert_values(report, wanted):
    wanted = {name: float(value) for name, value in wanted.items()}
    assert_same({name: report[name].value for name in wanted}, wanted, 1e-10)


def assert_classes(report, classes):
    for own, wanted in zip(report.classes.values(), classes, strict=True):
        assert_values(own, wanted)
    assert_values(report, averages(classes))


@small
@given(st.sampled_from(["scores", "logits"]), ROWS, st.booleans(), SEEDS)
def test_binary(limits, output, rows, weighted, seed):
    case = generated(f"binary {output}", rows, weighted, seed)
    truth, scores = case.arrays["truth"], case.arrays["scores"]
    p = scores if output == "scores" else 1 / (1 + np.exp(-scores))
    assert_values(case.report(), binary_metrics(truth, p, scores, weights_of(case)))


@small
@given(st.sampled_from(["scores", "logits"]), ROWS, st.booleans(), SEEDS)
def test_multiclass(limits, output, rows, weighted, seed):
    case = generated(f"multiclass {output}", rows, weighted, seed)
    truth, p, weights = case.arrays["truth"], case.arrays["scores"], weights_of(case)
    ranked = p
    if output == "logits":
        ranked, p = (
            np.array(list(map(own, p.tolist()))) for own in (naive.log_odds, naive.softmax)
        )
    pred, hot, report = p.argmax(axis=1), np.eye(4, dtype=bool)[truth], case.report()
    assert_classes(
        report, [one_against_rest(hot[:, k], pred == k, ranked[:, k], weights) for k in range(4)]
    )
    flat = (hot.ravel(), np.eye(4, dtype=bool)[pred].ravel(), ranked.ravel())
    pooled = one_against_rest(*flat, np.repeat(weights, 4).tolist())
    assert_values(report, {f"{name}_micro": value for name, value in pooled.items()})
    wanted = {
        "accuracy": naive.weighted_mean((truth == pred).tolist(), weights),
        "hamming_loss": naive.weighted_mean((truth != pred).tolist(), weights),
        "roc_auc_ovo": naive.roc_auc_ovo(truth.tolist(), ranked.tolist(), weights),
        "log_loss": naive.log_loss(p[hot].tolist(), weights),
        "brier": naive.weighted_mean(np.square(p - hot).sum(axis=1).tolist(), weights),
        "ece": naive.ece((truth == pred).tolist(), p.max(axis=1).tolist(), weights),
    }
    assert_values(report, wanted)


@small
@given(st.sampled_from(["scores", "logits"]), ROWS, st.booleans(), SEEDS)
def test_multilabel(limits, output, rows, weighted, seed):
    case = generated(f"multilabel {output}", rows, weighted, seed, classes=3)
    truth, scores, weights = case.arrays["truth"], case.arrays["scores"], weights_of(case)
    p = scores if output == "scores" else 1 / (1 + np.exp(-scores))
    report = case.but(task="multilabel").report()
    columns = zip(truth.T, p.T, scores.T, strict=True)
    assert_classes(report, [binary_metrics(*column, weights) for column in columns])
    pooled = binary_metrics(
        truth.ravel(), p.ravel(), scores.ravel(), np.repeat(weights, 3).tolist()
    )
    assert_values(report, {f"{name}_micro": value for name, value in pooled.items()})
    exact = naive.weighted_mean((truth == (p > 0.5)).all(axis=1).tolist(), weights)
    assert_values(report, {"accuracy": exact, "subset_accuracy": exact})


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_top_k_with_ties(k, limits, rng):
    truth, scores = rng.integers(5, size=12), rng.integers(3, size=(12, 5))
    weights, name = rng.random(12), f"top_{k}_accuracy"
    report = ff.evaluate(truth, scores=scores, weights=weights, metrics=[name])
    assert_values(report, {name: naive.top_k_accuracy(truth, scores, weights, k)})


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_against_scikit_learn(task, weighted, limits):
    case = generated(f"{task} scores", 300, weighted)
    truth, scores = case.arrays["truth"], case.arrays["scores"]
    pred = scores.argmax(axis=1) if task == "multiclass" else (scores > 0.5).astype(int)
    weights = {"sample_weight": case.arrays.get("weights")}
    wanted = {
        "accuracy": sk.accuracy_score(truth, pred, **weights),
        "hamming_loss": sk.hamming_loss(truth, pred, **weights),
    }
    if task != "multilabel":
        wanted["balanced_accuracy"] = sk.balanced_accuracy_score(truth, pred, **weights)
        wanted["mcc"] = sk.matthews_corrcoef(truth, pred, **weights)
        wanted["kappa"] = sk.cohen_kappa_score(truth, pred, **weights)
        wanted["log_loss"] = sk.log_loss(truth, scores, **weights)
        wanted["brier"] = sk.brier_score_loss(truth, scores, **weights)
    if task == "multiclass" and not weighted:
        wanted["roc_auc_ovo"] = sk.roc_auc_score(truth, scores, multi_class="ovo")
    for average in ["binary"] if task == "binary" else ["macro", "weighted", "micro"]:
        suffix, how = "" if task == "binary" else f"_{average}", {"average": average, **weights}
        wanted["precision" + suffix] = sk.precision_score(truth, pred, **how)
        wanted["recall" + suffix] = sk.recall_score(truth, pred, **how)
        wanted["jaccard" + suffix] = sk.jaccard_score(truth, pred, **how)
        for beta in (0.5, 1, 2):
            wanted[f"f{beta}{suffix}"] = sk.fbeta_score(truth, pred, beta=beta, **how)
        how = weights if task == "binary" else how
        wanted["auc" + suffix] = sk.roc_auc_score(truth, scores, multi_class="ovr", **how)
        wanted["ap" + suffix] = sk.average_precision_score(truth, scores, **how)
    assert_values(case.report(), wanted)


def test_a_cell_with_no_row_stays_empty_under_weights():
    """Subtracting weights must not leave a true negative of 1e-17."""
    report = ff.evaluate([0, 1, 2, 0], [1, 0, 0, 0], weights=[0.1, 0.7, 0.2, 0.3])
    assert report.classes[0]["tn"].value == 0
    assert_values(report.classes[0], {"lr_negative": nan})
