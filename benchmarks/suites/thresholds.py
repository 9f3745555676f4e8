"""`fourfold.choose_threshold` beside each peer's curve, or its own search where it has one."""

from functools import partial

import polars as pl
import polars_ds
import rapidstats.metrics as rapidstats
import torch
import torcheval.metrics.functional as torcheval
import torchmetrics.functional.classification as torchmetrics
from sklearn import metrics as sklearn
from sklearn.model_selection import RepeatedKFold

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case
from benchmarks.suites.sweep import SCORES

M = 1_000_000


def lowest_flagged(scores, **aim):
    """Peers name a cut by the lowest score that it flags. Finding that is not part of the time."""
    threshold = ff.choose_threshold(scores=scores, **aim).threshold
    answer = scores[scores > threshold].min()
    return lambda: answer if ff.choose_threshold(scores=scores, **aim).threshold == threshold else 0


def top_f1(precision, recall, thresholds):
    f1 = precision * recall / (precision + recall + 1e-30)
    return float(thresholds[f1[:-1].argmax()])


def best_f1(rows, form="plain"):
    y, s = SCORES[form](*inputs.binary_probabilities(rows))
    ty, ts, frame = torch.from_numpy(y), torch.from_numpy(s), pl.DataFrame({"y": y, "s": s})

    def with_rapidstats():
        table = rapidstats.confusion_matrix_at_thresholds(y, s, metrics=["fbeta"])
        return table["threshold"][table["value"].arg_max()]

    def with_polars_ds():
        table = frame.select(polars_ds.query_tpr_fpr("y", "s").alias("roc")).unnest("roc")
        tp = table["tpr"] * (positives := y.sum())
        f1 = tp / (tp + table["fpr"] * (rows - positives) + positives)
        return table["threshold"][f1.arg_max()]

    contenders = {
        "fourfold": lowest_flagged(s, truth=y, maximize="f1"),
        "rapidstats": with_rapidstats,
        "polars-ds": with_polars_ds,
        "torcheval": lambda: top_f1(*torcheval.binary_precision_recall_curve(ts, ty)),
    }
    slower = {
        "scikit-learn": lambda: top_f1(*sklearn.precision_recall_curve(y, s)),
        "torchmetrics": lambda: top_f1(*torchmetrics.binary_precision_recall_curve(ts, ty)),
    }
    return contenders | (slower if rows <= M else {})


def recall_at_precision(rows):
    y, s = inputs.binary_probabilities(rows)
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)

    def with_sklearn():
        precision, recall, thresholds = sklearn.precision_recall_curve(y, s)
        best = recall[precision >= 0.8].max()
        return thresholds[(recall == best).nonzero()[0][-1]]

    return {
        "fourfold": lowest_flagged(s, truth=y, maximize="recall", require="precision>=0.8"),
        "scikit-learn": with_sklearn,
        "torchmetrics": lambda: torchmetrics.binary_recall_at_fixed_precision(ts, ty, 0.8)[
            1
        ].item(),
        "torcheval": lambda: torcheval.binary_recall_at_fixed_precision(ts, ty, min_precision=0.8)[
            1
        ].item(),
    }


def weighted_cost(rows):
    (y, s), w = inputs.binary_probabilities(rows), inputs.weights(rows)

    def with_sklearn():
        _, fp, fn, _, thresholds = sklearn.confusion_matrix_at_thresholds(y, s, sample_weight=w)
        return thresholds[(fp + 5 * fn).argmin()]

    def with_rapidstats():
        table = rapidstats.confusion_matrix_at_thresholds(
            y, s, metrics=["fp", "fn"], sample_weight=w
        )
        fp, fn = (table.filter(metric=name) for name in ("fp", "fn"))
        return fp["threshold"][(fp["value"] + 5 * fn["value"]).arg_min()]

    return {
        "fourfold": lowest_flagged(s, truth=y, cost={"fp": 1, "fn": 5}, weights=w),
        "scikit-learn": with_sklearn,
        "rapidstats": with_rapidstats,
    }


def whole_result(rows, cross_validated):
    """The folds are random, so there is no answer to compare."""
    y, s = inputs.binary_probabilities(rows)
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    folds = RepeatedKFold(n_splits=10, n_repeats=5, random_state=0).split(y)
    kept = [torch.from_numpy(own) for own, _ in folds] if cross_validated else []

    def with_torcheval():
        for own in (slice(None), *kept):
            top_f1(*torcheval.binary_precision_recall_curve(ts[own], ty[own]))

    def with_fourfold():
        ff.choose_threshold(y, s, maximize="f1").to_dict()

    return {"fourfold": with_fourfold, "torcheval": with_torcheval}


def cases():
    case = partial(Case, seconds=0.1)
    for rows in (100, 1000, 10_000, M, 10 * M):
        yield case(f"best F1, {rows:,}", partial(best_f1, rows))
        yield case(f"recall at precision, {rows:,}", partial(recall_at_precision, rows))
        yield case(f"weighted cost, {rows:,}", partial(weighted_cost, rows))
    for form in ("sorted", "tied", "constant", "float32", "0.01% positives"):
        yield case(f"best F1, {form}, {M:,}", partial(best_f1, M, form))
    yield Case("whole result, 1,000 (peer: 50 folds)", partial(whole_result, 1000, True))
    yield Case("whole result, 10M (peer: threshold alone)", partial(whole_result, 10 * M, False))
