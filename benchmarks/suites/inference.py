"""What uncertainty costs: whole reports, slices, clusters, the bootstrap and paired tests.

No peer has analytic intervals. So a whole report, with every metric and its interval, is held
against the fastest peer's values of the main metrics alone, and an option against the same report
without it.
"""

from functools import partial
from itertools import product

import numpy as np
import polars as pl
import polars_ds
import rapidstats
import scors
import torch
import torcheval.metrics.functional as torcheval
from scipy import stats
from sklearn import metrics as sklearn

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case
from benchmarks.suites.sweep import SCORES

M = 1_000_000
ODD_SCORES = ("sorted", "tied", "constant", "float32", "0.01% positives")


def values_in(report, *names):
    metrics = report.to_dict()["metrics"]
    return tuple(metrics[name]["value"] for name in names)


def auc_of(report):
    return values_in(report, "roc_auc")[0]


def printed(report):
    str(report)
    return report["roc_auc"].value


def binary_report(rows, form="plain", weighted=False):
    y, s = SCORES[form](*inputs.binary_probabilities(rows))
    w = inputs.weights(rows) if weighted else None
    names, fast = ("roc_auc", "average_precision", "f1"), rapidstats.metrics

    def with_scors():
        truth = y.astype(np.uint8)
        return (
            scors.roc_auc(truth, s, weights=w),
            scors.average_precision(truth, s, weights=w),
            np.nan_to_num(fast.confusion_matrix(y, s > 0.5, sample_weight=w).fbeta),
        )

    def with_rapidstats():
        f1 = np.nan_to_num(fast.confusion_matrix(y, s > 0.5, sample_weight=w).fbeta)
        return fast.roc_auc(y, s, w), fast.average_precision(y, s, w), f1

    def with_sklearn():
        return (
            sklearn.roc_auc_score(y, s, sample_weight=w),
            sklearn.average_precision_score(y, s, sample_weight=w),
            sklearn.f1_score(y, s > 0.5, sample_weight=w),
        )

    return {
        "fourfold": lambda: values_in(ff.evaluate(y, scores=s, weights=w), *names),
        "scors, rapidstats": with_scors,
        "rapidstats": with_rapidstats,
        **({"scikit-learn": with_sklearn} if rows <= 10_000 else {}),
    }


def class_report(rows, classes):
    y, s = inputs.class_probabilities(rows, classes)
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    names = ("roc_auc_macro", "average_precision_macro", "f1_macro")
    peers = (torcheval.multiclass_auroc, torcheval.multiclass_auprc, torcheval.multiclass_f1_score)
    return {
        "fourfold": lambda: values_in(ff.evaluate(y, scores=s), *names),
        "torcheval": lambda: tuple(
            own(ts, ty, num_classes=classes, average="macro") for own in peers
        ),
    }


def predicted_report(rows, classes):
    y, p = inputs.class_labels(rows, classes)

    def with_sklearn():
        return sklearn.classification_report(y, p, output_dict=True)["macro avg"]["f1-score"]

    return {
        "fourfold": lambda: values_in(ff.evaluate(y, p), "f1_macro")[0],
        "scikit-learn": with_sklearn,
    }


def label_report(rows, labels):
    y, s = (own.reshape(rows, labels) for own in inputs.binary_probabilities(rows * labels, 0.1))

    def with_scors():
        columns = np.ascontiguousarray(y.T, np.uint8), np.ascontiguousarray(s.T)
        pairs = list(zip(*columns, strict=True))
        peers = scors.roc_auc, scors.average_precision
        return tuple(np.mean([own(*pair) for pair in pairs]) for own in peers)

    names = ("roc_auc_macro", "average_precision_macro")
    return {"fourfold": lambda: values_in(ff.evaluate(y, scores=s), *names), "scors": with_scors}


def with_option(rows, option, read=auc_of):
    y, s = inputs.binary_probabilities(rows)
    options = option(rows)
    return {
        "fourfold": lambda: read(ff.evaluate(y, scores=s, **options)),
        "without": lambda: read(ff.evaluate(y, scores=s)),
    }


def groups(name, count, rows):
    return {name: np.random.default_rng(0).integers(0, count, rows)}


def auc_by_slice(rows, count):
    (y, s), by = inputs.binary_probabilities(rows), groups("by", count, rows)
    frame = pl.DataFrame({"y": y, "s": s, **by})

    def ours():
        slices = ff.evaluate(y, scores=s, metrics=["roc_auc"], confidence=None, **by).slices
        return sorted(own["roc_auc"].value for own in slices)

    def with_polars_ds():
        return frame.group_by("by").agg(auc=polars_ds.query_roc_auc("y", "s"))["auc"].sort()

    return {"fourfold": ours, "polars-ds": with_polars_ds}


def bootstrap(rows, name="roc_auc"):
    y, s = inputs.binary_probabilities(rows)

    def ours():
        found = ff.evaluate(y, scores=s, metrics=[name], resamples=1000)[name]
        return found.low, found.value, found.high

    peer = getattr(rapidstats.Bootstrap(iterations=1000, seed=0), name)
    return {"fourfold": ours, "rapidstats": lambda: tuple(peer(y, s))}


def two_models(rows):
    y, logits = inputs.binary(rows)
    return y, {"old": logits, "new": logits + np.random.default_rng(0).normal(0, 0.5, rows)}


def delong(rows):
    y, scores = two_models(rows)

    def ours():
        (found,) = ff.compare(y, scores=scores, metrics=["roc_auc"]).differences
        return found.value, found.se

    def by_ranks():
        """Sun and Xu's way: a row's rank among all, less that in its class."""
        both, positive = np.array(list(scores.values())), y == 1
        ranks = stats.rankdata(both, axis=1)
        gains = [
            np.diff(ranks[:, own] - stats.rankdata(both[:, own], axis=1), axis=0) / (~own).sum()
            for own in (positive, ~positive)
        ]
        return gains[0].mean(), np.sqrt(sum(own.var(ddof=1) / own.size for own in gains))

    return {"fourfold": ours, "SciPy": by_ranks}


def whole_comparison(rows):
    y, scores = two_models(rows)

    def ours():
        found = ff.compare(y, scores=scores, logits=True).to_dict()["models"]
        return [own["metrics"]["roc_auc"]["value"] for own in found.values()]

    def reports():
        return [auc_of(ff.evaluate(y, scores=own, logits=True)) for own in scores.values()]

    return {"fourfold": ours, "two reports": reports}


def cases():
    case = partial(Case, seconds=0.2)
    for rows in (100, 1000, 10_000, M, 10 * M):
        yield case(f"binary report, {rows:,}", partial(binary_report, rows), 1)
        yield case(
            f"binary report, weights, {rows:,}", partial(binary_report, rows, weighted=True), 1
        )
    for form in ODD_SCORES:
        yield case(f"binary report, {form}, {M:,}", partial(binary_report, M, form), 1, None, 1e-6)
    for rows, classes in ((100, 10), (10_000, 10), (M, 10), (20_000, 1000)):
        yield case(
            f"report, {classes:,} columns, {rows:,}", partial(class_report, rows, classes), 1
        )
    for rows, classes in ((100, 10), (M, 10), (20_000, 1000), (M, 1000)):
        work = partial(predicted_report, rows, classes)
        yield case(f"report, {classes:,} predicted classes, {rows:,}", work, 1)
    yield case("report, 500 labels, 10,000", partial(label_report, 10_000, 500), 1)

    options = {
        "10 slices": partial(groups, "by", 10),
        "20 clusters": partial(groups, "cluster", 20),
        "clusters of 5": lambda rows: {"cluster": np.arange(rows) // 5},
        "prevalence": lambda rows: {"prevalence": 0.01},
    }
    for (name, option), rows in product(options.items(), (10_000, M, 10 * M)):
        yield case(f"{name}, {rows:,}", partial(with_option, rows, option), 0.1)
    many = partial(groups, "by", 10_000)
    yield Case("1M rows in 10,000 slices, to_dict", partial(with_option, M, many), 0.1)
    yield Case("1M rows in 10,000 slices, printed", partial(with_option, M, many, printed), 0.1)
    for count in (10, 10_000):
        yield case(f"AUC of {count:,} slices, {M:,}", partial(auc_by_slice, M, count))

    # The two draw different resamples, so their ends agree only roughly.
    yield case("AUC, 1,000 resamples, 100k", partial(bootstrap, 100_000), 15, tolerance=5e-4)
    yield case("AUC, 1,000 resamples, 1,000", partial(bootstrap, 1000), tolerance=5e-3)
    work = partial(bootstrap, 10_000, "average_precision")
    yield case("average precision, 1,000 resamples, 10,000", work, tolerance=5e-3)
    for rows in (100, 10_000, M, 10 * M):
        yield case(f"DeLong's paired test, {rows:,}", partial(delong, rows))
    for rows in (1000, M):
        yield case(f"whole comparison, {rows:,}", partial(whole_comparison, rows), 0.1)
