"""How often a paired test at the 5% level tells apart two models that are equally good."""

from functools import partial

import numpy as np

import fourfold as ff
from benchmarks.simulation import world

QUALITIES = (0.6, 0.8, 0.95)
METRICS = ("accuracy", "recall", "precision", "f1", "roc_auc", "average_precision", "log_loss")
# Each run of 10,000 rows resamples for a second; from 20,000 rows on the delta method is used.
CELLS = [cell for cell in world.CELLS if cell.rows != 10_000]


def rejections(cell, quick, runs=1000):
    random = np.random.default_rng([world.CELLS.index(cell), 2])
    rejected = []
    for quality in np.repeat(QUALITIES, runs // (10 if quick else 1)):
        rows = world.Rows(cell, random)
        shared, pred, scores = rows.noise(), {}, {}
        for name in ("old", "new"):
            given = rows.truth, (shared + rows.noise()) / np.sqrt(2), cell.share, quality
            pred[name], scores[name] = world.predictions(*given), world.probabilities(*given)
        resamples = 500 if cell.rows <= 1000 else None
        comparison = ff.compare(
            rows.truth, pred, scores=scores, metrics=METRICS, resamples=resamples, **rows.options
        )
        rejected.append([own.p < 0.05 for own in comparison.differences])
    return np.mean(rejected, axis=0)


def table(quick):
    results = world.in_parallel(partial(rejections, quick=quick), CELLS)
    rows = [
        cell.columns() + [f"{100 * share:.1f}" for share in result]
        for cell, result in zip(CELLS, results, strict=True)
    ]
    return world.markdown(["design", "rows", "positives", *METRICS], rows)
