"""Many shapes and containers of input, at four sizes, each against the fastest peer.

A peer that cannot take the container pays for converting it, as its user would.
"""

import os
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import rapidstats.metrics as rapidstats
import scors
import torch
import torcheval.metrics.functional as torcheval
from sklearn import metrics as sklearn

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case

SIZES = (100, 10_000, 1_000_000, 10_000_000)
# Python objects and scikit-learn take too long past this to be timed on every run.
MOST_SLOW_ROWS = 1_000_000


def each(convert):
    return lambda *arrays: tuple(map(convert, arrays))


SCORES = {
    "plain": lambda y, s: (y, s),
    "sorted": lambda y, s: (y[s.argsort()], np.sort(s)),
    "tied": lambda y, s: (y, s.round(2)),
    "constant": lambda y, s: (y, np.full(len(s), 0.5)),
    "float32": lambda y, s: (y, s.astype(np.float32)),
    "float16": lambda y, s: (y, s.astype(np.float16)),
    "0.01% positives": lambda y, s: ((np.arange(len(y)) % 10_000 == 7).astype(np.int64), s),
    "strided": each(lambda values: values.repeat(2)[::2]),
    "lists": each(np.ndarray.tolist),
    "pandas": each(pd.Series),
    "polars": each(pl.Series),
    "Arrow": each(pa.array),
}
NAMES = np.array([f"class {at}" for at in range(10)])
LABELS = {
    "int64": lambda labels: labels,
    "lists": np.ndarray.tolist,
    "NumPy text": NAMES.take,
    "pandas object": lambda labels: pd.Series(NAMES[labels], dtype=object),
    "pandas string": lambda labels: pd.Series(NAMES[labels], dtype="str"),
    "pandas categorical": lambda labels: pd.Series(pd.Categorical.from_codes(labels, NAMES)),
    "polars string": lambda labels: pl.Series(NAMES).gather(labels),
    "Arrow string": lambda labels: pa.array(NAMES).take(labels),
}


def value(name, *arguments, **options):
    return lambda: ff.evaluate(*arguments, metrics=[name], **options)[name].value


def on_one_thread(call):
    def limited():
        os.environ["OMP_NUM_THREADS"] = "1"
        try:
            return call()
        finally:
            del os.environ["OMP_NUM_THREADS"]

    return limited


def streamed(name, y, s):
    accumulator = ff.Accumulator(metrics=[name])
    for start in range(0, len(y), 4096):
        accumulator.update_state(y[start : start + 4096], scores=s[start : start + 4096])
    return accumulator.result()[name].value


def auc(rows, form="plain", through="evaluate"):
    y, s = SCORES[form](*inputs.binary_probabilities(rows))
    w = inputs.weights(rows) if through == "weights" else None
    wide = np.float32 if form in ("float16", "float32") else np.float64
    ours = (
        partial(streamed, "auc", y, s)
        if through == "stream"
        else value("auc", y, scores=s, weights=w)
    )
    peers = {
        "scors": lambda: scors.roc_auc(
            np.asarray(y, np.uint8), np.ascontiguousarray(s, wide), weights=w
        )
    }
    if form not in ("float16", "Arrow"):
        peers["rapidstats"] = lambda: rapidstats.roc_auc(y, s, w)
    return {"fourfold": on_one_thread(ours) if through == "one thread" else ours, **peers}


def macro_f1(rows, form="int64", classes=10, weighted=False):
    y, p = map(LABELS[form], inputs.class_labels(rows, classes))
    w = inputs.weights(rows) if weighted else None
    contenders = {"fourfold": value("f1_weighted", y, p, weights=w)}
    if rows <= MOST_SLOW_ROWS or weighted:
        contenders["scikit-learn"] = lambda: sklearn.f1_score(
            y, p, average="weighted", sample_weight=w
        )
    if form == "int64" and not weighted:
        ty, tp = torch.from_numpy(y), torch.from_numpy(p)
        contenders["torcheval"] = lambda: torcheval.multiclass_f1_score(
            tp, ty, num_classes=classes, average="weighted"
        ).item()
    return contenders


def class_scores(rows, name, classes, order="C"):
    y, s = inputs.class_probabilities(rows, classes)
    y[:classes] = np.arange(classes)
    s = np.asarray(s, order=order)
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    peer = {
        "roc_auc_macro": lambda: torcheval.multiclass_auroc(ts, ty, num_classes=classes),
        "top_5_accuracy": lambda: torcheval.multiclass_accuracy(ts, ty, k=5),
        "accuracy": lambda: torcheval.multiclass_accuracy(ts, ty),
    }[name]
    return {"fourfold": value(name, y, scores=s), "torcheval": lambda: peer().item()}


def many_labels(rows, name):
    y, s = (own.reshape(rows, 500) for own in inputs.binary_probabilities(rows * 500))
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    peer = {
        "ap_macro": lambda: torcheval.multilabel_auprc(ts, ty, num_labels=500).item(),
        "hamming_loss": lambda: (
            1 - torcheval.multilabel_accuracy(ts, ty, criteria="hamming").item()
        ),
    }[name]
    return {"fourfold": value(name, y, scores=s), "torcheval": peer}


def losses(rows, name):
    y, s = inputs.binary_probabilities(rows)
    ty, ts = torch.from_numpy(y.astype(np.float64)), torch.from_numpy(s)
    peers = {
        "log_loss": {"torch": lambda: torch.nn.functional.binary_cross_entropy(ts, ty).item()},
        "brier": {"rapidstats": lambda: rapidstats.brier_loss(y, s)},
    }
    return {"fourfold": value(name, y, scores=s), **peers[name]}


def growth():
    """Ten times the rows, which may take at most 13 times as long."""
    small, large = (inputs.binary_probabilities(rows) for rows in SIZES[-2:])

    def whole_report(y, s):
        ff.evaluate(y, scores=s).to_dict()

    return {"fourfold": partial(whole_report, *large), "1M rows": partial(whole_report, *small)}


def cases():
    yield Case("growth of a whole report from 1M to 10M", growth, 1 / 13)
    for rows in SIZES:
        quick = rows <= MOST_SLOW_ROWS
        made = {
            f"AUC, {form}": partial(auc, rows, form) for form in SCORES if quick or form != "lists"
        }
        made |= {
            f"AUC, {way}": partial(auc, rows, through=way)
            for way in ("weights", "stream", "one thread")
        }
        made |= {
            f"F1, {form}": partial(macro_f1, rows, form)
            for form in LABELS
            if quick or form == "int64"
        }
        made["F1, weights"] = partial(macro_f1, rows, weighted=True)
        made["F1, 1,000 classes"] = partial(macro_f1, rows, classes=1000)
        made |= {name: partial(losses, rows, name) for name in ("log_loss", "brier")}
        for name in ("roc_auc_macro", "top_5_accuracy", "accuracy") if quick else ():
            made[f"{name}, 10 columns"] = partial(class_scores, rows, name, 10)
            made[f"{name}, Fortran order"] = partial(class_scores, rows, name, 10, "F")
            if rows == 10_000:
                made[f"{name}, 1,000 columns"] = partial(class_scores, rows, name, 1000)
        for name in ("ap_macro", "hamming_loss") if rows <= 10_000 else ():
            made[f"{name}, 500 labels"] = partial(many_labels, rows, name)
        for name, contenders in made.items():
            yield Case(f"{name}; {rows:,} rows", contenders, seconds=0.1)
