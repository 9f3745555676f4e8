"""What uncertainty costs: intervals, the bootstrap, slices and paired tests."""

from functools import partial

import numpy as np
import rapidstats
from sklearn import metrics as sklearn

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case


def auc_of(report):
    return report.to_dict()["metrics"]["roc_auc"]["value"]


def small_report(rows):
    y, s = inputs.binary_probabilities(rows)
    return {
        "fourfold": lambda: auc_of(ff.evaluate(y, scores=s)),
        "scikit-learn": lambda: sklearn.roc_auc_score(y, s),
    }


def bootstrap(rows):
    y, s = inputs.binary_probabilities(rows)

    def ours():
        auc = ff.evaluate(y, scores=s, metrics=["roc_auc"], resamples=1000)["roc_auc"]
        return auc.low, auc.value, auc.high

    peer = rapidstats.Bootstrap(iterations=1000, seed=0)
    return {"fourfold": ours, "rapidstats": lambda: tuple(peer.roc_auc(y, s))}


def slices(rows, count, read):
    y, s = inputs.binary_probabilities(rows)
    by = np.random.default_rng(0).integers(0, count, rows)
    return {
        "fourfold": lambda: read(ff.evaluate(y, scores=s, by=by)),
        "unsliced": lambda: read(ff.evaluate(y, scores=s)),
    }


def printed(report):
    str(report)
    return report["roc_auc"].value


def cases():
    yield Case("report with intervals against AUC alone, 1,000", partial(small_report, 1000), 0.5)
    # The two draw different resamples, so their ends agree only roughly.
    yield Case("AUC, 1,000 resamples, 100k", partial(bootstrap, 100_000), 15, tolerance=5e-4)
    yield Case("AUC, 1,000 resamples, 1,000", partial(bootstrap, 1000), tolerance=5e-3)
    yield Case("1M rows in 10,000 slices, to_dict", partial(slices, 10**6, 10_000, auc_of), 0.1)
    yield Case("1M rows in 10,000 slices, printed", partial(slices, 10**6, 10_000, printed), 0.1)
