"""`fourfold.dask` on local threads, against computing the collection and then the fastest peer."""

from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import scors
from rapidstats import metrics as rapidstats

import fourfold.dask
from benchmarks import inputs
from benchmarks.harness import Case

SIZES = {"100": 100, "10,000": 10_000, "1M": 1_000_000, "10M": 10_000_000}
PARTITIONS = 8


def as_arrays(columns, partitions):
    """The arguments for fourfold, and a function that computes the columns."""
    lazy = {role: da.from_array(own, -(-len(own) // partitions)) for role, own in columns.items()}
    return lazy, lambda: dask.compute(*lazy.values())


def as_dataframe(columns, partitions):
    frame = dd.from_pandas(pd.DataFrame(columns), npartitions=partitions)
    frame.compute()  # the first use works the partitions out, at more cost than any metric

    def computed():
        table = frame.compute()
        return [table[role].to_numpy() for role in columns]

    return {role: role for role in columns} | {"data": frame}, computed


def ours(metric, arguments):
    def call():
        return fourfold.dask.evaluate(**arguments, metrics=[metric], confidence=None)[metric].value

    return call


def roc_auc(spread, rows, partitions=PARTITIONS, weighted=False):
    columns = dict(zip(("truth", "scores"), inputs.binary_probabilities(rows), strict=True))
    if weighted:
        columns["weights"] = inputs.weights(rows)
    arguments, computed = spread(columns, partitions)

    def with_scors():
        truth, scores, *weights = computed()
        return scors.roc_auc(truth.astype(np.uint8), scores, weights=(*weights, None)[0])

    return {
        "fourfold": ours("roc_auc", arguments),
        "rapidstats": lambda: rapidstats.roc_auc(*computed()),
        "scors": with_scors,
        "limit: computing alone": lambda: computed() and None,
    }


def f1(spread, rows):
    columns = dict(zip(("truth", "pred"), inputs.class_labels(rows, 2), strict=True))
    arguments, computed = spread(columns, PARTITIONS)
    return {
        "fourfold": ours("f1", arguments),
        "rapidstats": lambda: rapidstats.confusion_matrix(*computed()).fbeta,
        "limit: computing alone": lambda: computed() and None,
    }


def growth(spread):
    """Ten times the rows, which may take at most 13 times as long."""
    small, large = (roc_auc(spread, SIZES[size])["fourfold"] for size in ("1M", "10M"))
    return {"fourfold": lambda: large() and None, "1M rows": lambda: small() and None}


WORK = {
    "AUC": roc_auc,
    "AUC, weights": partial(roc_auc, weighted=True),
    "AUC, 100 partitions": partial(roc_auc, partitions=100),
    "F1": f1,
}


def cases():
    for kind, spread in (("arrays", as_arrays), ("dataframe", as_dataframe)):
        for name, work in WORK.items():
            for size, rows in SIZES.items():
                yield Case(f"{kind}, {name}, {size} rows", partial(work, spread, rows), seconds=0.2)
        yield Case(f"{kind}, growth of AUC from 1M to 10M", partial(growth, spread), 1 / 13)
