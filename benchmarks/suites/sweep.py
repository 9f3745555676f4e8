"""Many shapes and containers of input, through each Python interface, against the fastest peer.

A peer that cannot take the container pays for converting it, as its user would. Peers get all rows
at once, also where fourfold gets them as a stream.
"""

import logging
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
from fourfold import metrics

SIZES = (100, 10_000, 1_000_000, 10_000_000)
# With hundreds of columns, more rows would not fit in the peers' memory.
WIDE_SIZES = (100, 10_000, 100_000)
BATCH_ROWS = 4096
# Streams keep every score, as the peers do.
EXACT = 10**9

logging.disable(logging.WARNING)  # torcheval logs each class that has no row


def each(convert):
    return lambda *arrays: tuple(map(convert, arrays))


SCORES = {
    "plain": lambda y, s: (y, s),
    "signed": lambda y, s: (y, np.log(s / (1 - s))),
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
    "pandas object": lambda labels: pd.Series(NAMES.astype(object)[labels], dtype=object),
    "pandas string": lambda labels: pd.Series(pa.array(NAMES).take(labels), dtype="str"),
    "pandas categorical": lambda labels: pd.Series(pd.Categorical.from_codes(labels, NAMES)),
    "polars string": lambda labels: pl.Series(NAMES).gather(labels),
    "Arrow string": lambda labels: pa.array(NAMES).take(labels),
}


def interfaces(name, function, **arrays):
    """One metric through `evaluate`, `Accumulator` and, as `function`, `fourfold.metrics`."""
    arrays = {role: values for role, values in arrays.items() if values is not None}
    batches = [
        {role: values[start : start + BATCH_ROWS] for role, values in arrays.items()}
        for start in range(0, len(arrays["truth"]), BATCH_ROWS)
    ]

    def streamed():
        accumulator = ff.Accumulator(metrics=[name], max_scores=EXACT)
        for batch in batches:
            accumulator.update_state(**batch)
        return accumulator.result()[name].value

    calls = {
        "fourfold, evaluate": lambda: ff.evaluate(metrics=[name], **arrays)[name].value,
        "fourfold, stream": streamed,
    }
    return calls | ({"fourfold, metrics": function} if function else {})


def on_one_thread(call):
    def limited():
        os.environ["OMP_NUM_THREADS"] = "1"
        try:
            return call()
        finally:
            del os.environ["OMP_NUM_THREADS"]

    return limited


def ranking(rows, form="plain", name="roc_auc", weighted=False):
    y, s = SCORES[form](*inputs.binary_probabilities(rows))
    w = inputs.weights(rows) if weighted else None
    wide = np.float32 if form in ("float16", "float32") else np.float64
    function = partial(getattr(metrics, f"{name}_score"), y, s, sample_weight=w)
    contenders = interfaces(name, function, truth=y, scores=s, weights=w)
    contenders["scors"] = lambda: getattr(scors, name)(
        np.asarray(y, np.uint8), np.ascontiguousarray(s, wide), weights=w
    )
    if form not in ("float16", "Arrow"):
        contenders["rapidstats"] = lambda: getattr(rapidstats, name)(y, s, w)
    return contenders


def one_thread(rows):
    return {
        name: on_one_thread(call) if name.startswith("fourfold") else call
        for name, call in ranking(rows).items()
    }


def as_tensor(labels):
    if isinstance(labels, list) or (isinstance(labels, np.ndarray) and labels.dtype.kind == "i"):
        return torch.from_numpy(np.asarray(labels))
    labels = labels.to_pandas() if hasattr(labels, "to_pandas") else labels
    return torch.from_numpy(pd.Categorical(labels, NAMES).codes.astype(np.int64))


def class_f1(rows, form="int64", classes=10):
    y, p = map(LABELS[form], inputs.class_labels(rows, classes))
    function = partial(metrics.f1_score, y, p, average="weighted")
    contenders = interfaces("f1_weighted", function, truth=y, pred=p)
    contenders["torcheval"] = lambda: torcheval.multiclass_f1_score(
        as_tensor(p), as_tensor(y), num_classes=classes, average="weighted"
    ).item()
    if rows <= 10_000:
        contenders["scikit-learn"] = partial(sklearn.f1_score, y, p, average="weighted")
    return contenders


def weighted_f1(rows):
    (y, p), w = inputs.class_labels(rows, 2), inputs.weights(rows)
    function = partial(metrics.f1_score, y, p, sample_weight=w)
    return interfaces("f1", function, truth=y, pred=p, weights=w) | {
        "rapidstats": lambda: rapidstats.confusion_matrix(y, p, sample_weight=w).fbeta,
        "scikit-learn": partial(sklearn.f1_score, y, p, sample_weight=w),
    }


def class_scores(rows, name, classes, order="C"):
    y, s = inputs.class_probabilities(rows, classes)
    y[:classes] = np.arange(classes)
    s = np.asarray(s, order=order)
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    function, peer = {
        "roc_auc_macro": (
            partial(metrics.roc_auc_score, y, s, multi_class="ovr"),
            partial(torcheval.multiclass_auroc, ts, ty, num_classes=classes),
        ),
        "top_5_accuracy": (
            partial(metrics.top_k_accuracy_score, y, s, k=5),
            partial(torcheval.multiclass_accuracy, ts, ty, k=5),
        ),
        "accuracy": (None, partial(torcheval.multiclass_accuracy, ts, ty)),
    }[name]
    return interfaces(name, function, truth=y, scores=s) | {"torcheval": lambda: peer().item()}


def many_labels(rows, name):
    y, s = (own.reshape(rows, 500) for own in inputs.binary_probabilities(rows * 500))
    ty, ts = torch.from_numpy(y), torch.from_numpy(s)
    function, peer = {
        "ap_macro": (
            partial(metrics.average_precision_score, y, s),
            lambda: torcheval.multilabel_auprc(ts, ty, num_labels=500).item(),
        ),
        "hamming_loss": (
            lambda: metrics.hamming_loss(y, s > 0.5),
            lambda: 1 - torcheval.multilabel_accuracy(ts, ty, criteria="hamming").item(),
        ),
    }[name]
    return interfaces(name, function, truth=y, scores=s) | {"torcheval": peer}


def loss(rows, name):
    y, s = inputs.binary_probabilities(rows)
    ty, ts = torch.from_numpy(y.astype(np.float64)), torch.from_numpy(s)
    functional = torch.nn.functional
    function, peers = {
        "log_loss": (
            metrics.log_loss,
            {"torch": lambda: functional.binary_cross_entropy(ts, ty).item()},
        ),
        "brier": (metrics.brier_score_loss, {"rapidstats": lambda: rapidstats.brier_loss(y, s)}),
    }[name]
    return interfaces(name, partial(function, y, s), truth=y, scores=s) | peers


def growth():
    """Ten times the rows, which may take at most 13 times as long."""
    small, large = (inputs.binary_probabilities(rows) for rows in SIZES[-2:])

    def whole_report(y, s):
        ff.evaluate(y, scores=s).to_dict()

    return {"fourfold": partial(whole_report, *large), "1M rows": partial(whole_report, *small)}


def works():
    """Each kind of work, and its sizes."""
    for form in SCORES:
        yield f"AUC, {form}", partial(ranking, form=form), SIZES
    yield "AUC, weights", partial(ranking, weighted=True), SIZES
    yield "AUC, one thread", one_thread, SIZES
    for form in ("plain", "tied"):
        yield f"AP, {form}", partial(ranking, form=form, name="average_precision"), SIZES
    for form in LABELS:
        yield f"10-class F1, {form}", partial(class_f1, form=form), SIZES
    yield "F1, weights", weighted_f1, SIZES
    yield "F1, 1,000 classes", partial(class_f1, classes=1000), SIZES
    for name in ("log_loss", "brier"):
        yield name, partial(loss, name=name), SIZES
    for name in ("roc_auc_macro", "top_5_accuracy", "accuracy"):
        scored = partial(class_scores, name=name)
        yield f"{name}, 10 columns", partial(scored, classes=10), SIZES
        yield f"{name}, Fortran order", partial(scored, classes=10, order="F"), SIZES
        yield f"{name}, 1,000 columns", partial(scored, classes=1000), WIDE_SIZES[1:]
    for name in ("ap_macro", "hamming_loss"):
        yield f"{name}, 500 labels", partial(many_labels, name=name), WIDE_SIZES


def cases():
    yield Case("growth of a whole report from 1M to 10M", growth, 1 / 13)
    for name, contenders, sizes in works():
        for rows in sizes:
            yield Case(f"{name}; {rows:,} rows", partial(contenders, rows), seconds=0.1)
