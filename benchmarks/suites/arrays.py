"""`fourfold.evaluate` on NumPy arrays. Each peer gets its own kind of array, made beforehand."""

from functools import partial

import numpy as np
import polars as pl
import polars_ds
import rapidstats.metrics as rapidstats
import scors
import torch
import torcheval.metrics.functional as torcheval
import torchmetrics.functional.classification as torchmetrics
from sklearn import metrics as sklearn

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case

M = 1_000_000


def value(name, *arguments, **options):
    return lambda: ff.evaluate(*arguments, metrics=[name], **options)[name].value


def roc_auc(rows, make=inputs.binary_probabilities):
    y, s = make(rows)
    y_bytes, frame = y.astype(np.uint8), pl.DataFrame({"y": y, "s": s})
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    return {
        "fourfold": value("roc_auc", y, scores=s),
        "scikit-learn": lambda: sklearn.roc_auc_score(y, s),
        "rapidstats": lambda: rapidstats.roc_auc(y, s),
        "scors": lambda: scors.roc_auc(y_bytes, s),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("y", "s")).item(),
        "torchmetrics": lambda: torchmetrics.binary_auroc(ts, ty).item(),
        "torcheval": lambda: torcheval.binary_auroc(ts, ty).item(),
        "limit: np.sort": lambda: (np.sort(s), None)[1],
    }


def weighted_roc_auc(rows):
    (y, s), w = inputs.binary_probabilities(rows), inputs.weights(rows)
    y_bytes, (ty, ts, tw) = y.astype(np.uint8), map(torch.from_numpy, (y, s, w))
    return {
        "fourfold": value("roc_auc", y, scores=s, weights=w),
        "scikit-learn": lambda: sklearn.roc_auc_score(y, s, sample_weight=w),
        "rapidstats": lambda: rapidstats.roc_auc(y, s, w),
        "scors": lambda: scors.roc_auc(y_bytes, s, weights=w),
        "torcheval": lambda: torcheval.binary_auroc(ts, ty, weight=tw).item(),
    }


def average_precision(rows):
    y, s = inputs.binary_probabilities(rows)
    y_bytes, ty, ts = y.astype(np.uint8), torch.from_numpy(y), torch.from_numpy(s)
    return {
        "fourfold": value("average_precision", y, scores=s),
        "scikit-learn": lambda: sklearn.average_precision_score(y, s),
        "rapidstats": lambda: rapidstats.average_precision(y, s),
        "scors": lambda: scors.average_precision(y_bytes, s),
        "torchmetrics": lambda: torchmetrics.binary_average_precision(ts, ty).item(),
        "torcheval": lambda: torcheval.binary_auprc(ts, ty).item(),
    }


def f1(rows):
    y, p = inputs.class_labels(rows, 2)
    ty, tp = torch.from_numpy(y), torch.from_numpy(p)
    return {
        "fourfold": value("f1", y, p),
        "scikit-learn": lambda: sklearn.f1_score(y, p),
        "rapidstats": lambda: rapidstats.confusion_matrix(y, p).fbeta,
        "torchmetrics": lambda: torchmetrics.binary_f1_score(tp, ty).item(),
        "torcheval": lambda: torcheval.binary_f1_score(tp, ty).item(),
        "limit: read both": lambda: (y.max(), p.max(), None)[2],
    }


def confusion(rows, classes):
    y, p = inputs.class_labels(rows, classes)
    ty, tp = torch.from_numpy(y), torch.from_numpy(p)

    def by_rapidstats():
        cells = rapidstats.confusion_matrix(y, p)
        return [[cells.tn, cells.fp], [cells.fn, cells.tp]]

    return {
        "fourfold": lambda: ff.evaluate(y, p).confusion,
        "scikit-learn": lambda: sklearn.confusion_matrix(y, p),
        "torchmetrics": lambda: torchmetrics.multiclass_confusion_matrix(tp, ty, classes).numpy(),
        "torcheval": lambda: torcheval.multiclass_confusion_matrix(tp, ty, classes).numpy(),
        **({"rapidstats": by_rapidstats} if classes == 2 else {}),
    }


def one_vs_rest_auc(rows, classes):
    y, s = inputs.class_probabilities(rows, classes)
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    return {
        "fourfold": value("roc_auc_macro", y, scores=s),
        "scikit-learn": lambda: sklearn.roc_auc_score(y, s, multi_class="ovr"),
        "torchmetrics": lambda: torchmetrics.multiclass_auroc(ts, ty, classes).item(),
        "torcheval": lambda: torcheval.multiclass_auroc(ts, ty, num_classes=classes).item(),
    }


def whole_report(rows):
    y, s = inputs.binary_probabilities(rows)
    y_bytes = y.astype(np.uint8)
    return {
        "fourfold": lambda: ff.evaluate(y, scores=s).to_dict()["metrics"]["roc_auc"]["value"],
        "rapidstats": lambda: rapidstats.roc_auc(y, s),
        "scors": lambda: scors.roc_auc(y_bytes, s),
    }


def cases():
    yield Case("ROC AUC, 10M", partial(roc_auc, 10 * M), 10)
    yield Case("ROC AUC, 10M signed scores", partial(roc_auc, 10 * M, inputs.binary), 10)
    yield Case("average precision, 10M", partial(average_precision, 10 * M), 5)
    yield Case("weighted ROC AUC, 10M", partial(weighted_roc_auc, 10 * M), 2)
    yield Case("ROC AUC, 100k", partial(roc_auc, 100_000), 3)
    yield Case("ROC AUC, 1,000", partial(roc_auc, 1000), 30, "scikit-learn")
    yield Case("F1, 1,000", partial(f1, 1000), 30, "scikit-learn")
    yield Case("binary F1, 10M", partial(f1, 10 * M), 5)
    yield Case("binary confusion matrix, 10M", partial(confusion, 10 * M, 2), 5)
    yield Case("10-class confusion matrix, 10M", partial(confusion, 10 * M, 10), 10)
    yield Case("one-vs-rest AUC, 1M x 10", partial(one_vs_rest_auc, M, 10), 5)
    yield Case("whole binary report against AUC alone, 10M", partial(whole_report, 10 * M), 1)
