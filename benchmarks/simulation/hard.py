"""Two designs in which a few units decide the value: heavy negatives, and few large clusters."""

from functools import partial

import numpy as np
from scipy.special import ndtri

import fourfold as ff
from benchmarks.simulation import world

QUALITIES = (0.75, 0.9, 0.98)
# Positives, negatives, and the weight of a negative.
DOWNSAMPLED = ((20, 200, 5), (100, 100, 10), (500, 500, 10), (500, 500, 100), (300, 21_000, 100))
# Clusters of each class, rows in each, and the correlation of their errors.
CLUSTERED = ((20, 50, 0), (20, 50, 0.2), (20, 50, 0.5), (20, 50, 0.9), (50, 50, 0.9))


def rejections(case, runs):
    positives, negatives, weight = case
    random, truth = np.random.default_rng(case), np.arange(positives + negatives) < positives
    options = {"weights": np.where(truth, 1, weight), "metrics": "average_precision"}

    def rejects(auc):
        shared, *own = random.standard_normal((3, len(truth)))
        old, new = (shared + own) / np.sqrt(2) + np.sqrt(2) * ndtri(auc) * truth
        return ff.compare(truth, scores={"old": old, "new": new}, **options).differences[0].p < 0.05

    return [np.mean([rejects(auc) for _ in range(runs)]) for auc in QUALITIES]


def coverage(case, runs):
    clusters, size, shared = case
    random, cluster = np.random.default_rng(case[:2]), np.arange(2 * clusters).repeat(size)
    truth = cluster < clusters

    def covers(recall):
        noise = np.sqrt(shared) * random.standard_normal(2 * clusters)[cluster]
        noise += np.sqrt(1 - shared) * random.standard_normal(len(truth))
        pred = truth == (noise < ndtri(recall))
        found = ff.evaluate(truth, pred, cluster=cluster, metrics="recall")["recall"]
        return found.low <= recall <= found.high

    return [np.mean([covers(recall) for _ in range(runs)]) for recall in QUALITIES]


def table(quick):
    parts = (
        (rejections, DOWNSAMPLED, ["positives", "negatives", "their weight"], "AUC"),
        (coverage, CLUSTERED, ["positive clusters", "rows in each", "correlation"], "recall"),
    )
    tables = []
    for measure, cases, header, skill in parts:
        results = world.in_parallel(partial(measure, runs=100 if quick else 1000), cases)
        rows = [
            [f"{own:,}" for own in case] + [f"{100 * share:.1f}" for share in result]
            for case, result in zip(cases, results, strict=True)
        ]
        tables.append(world.markdown(header + [f"{skill} {own}" for own in QUALITIES], rows))
    return "\n\n".join(tables)
