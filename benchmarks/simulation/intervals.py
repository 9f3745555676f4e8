"""How often a 95% interval holds the true value, for binary tasks."""

from functools import partial

import numpy as np

import fourfold as ff
from benchmarks.simulation import world

QUALITIES = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
METRICS = (
    "accuracy",
    "precision",
    "recall",
    "f1",
    "balanced_accuracy",
    "mcc",
    "roc_auc",
    "average_precision",
    "log_loss",
    "brier",
    "ece",
)


def coverage(cell, quick, runs=1000):
    """(quality, metric): the share of runs, among those where the metric is defined."""
    random = np.random.default_rng([world.CELLS.index(cell), 1])
    covered = np.full((len(QUALITIES), cell.runs(runs, quick), len(METRICS)), np.nan)
    for quality, outcomes in zip(QUALITIES, covered, strict=True):
        true = world.population(cell.share, quality)
        true = [0.0 if name == "ece" else true[name].value for name in METRICS]
        for outcome in outcomes:
            rows = world.Rows(cell, random)
            given = rows.truth, rows.noise(), cell.share, quality
            pred, scores = world.predictions(*given), world.probabilities(*given)
            report = ff.evaluate(rows.truth, pred, scores=scores, metrics=METRICS, **rows.options)
            for at, name in enumerate(METRICS):
                if report[name].reason is None:
                    outcome[at] = report[name].low <= true[at] <= report[name].high
    return np.nanmean(covered, axis=1)


def table(quick):
    results = world.in_parallel(partial(coverage, quick=quick), world.CELLS)
    rows = [
        cell.columns() + [f"{100 * own.mean():.1f} ({100 * own.min():.1f})" for own in result.T]
        for cell, result in zip(world.CELLS, results, strict=True)
    ]
    return world.markdown(["design", "rows", "positives", *METRICS], rows)
