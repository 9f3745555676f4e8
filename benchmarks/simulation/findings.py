"""How often a sound, calibrated model with 20 alike slices draws a false statistical finding."""

from functools import partial

import numpy as np

import fourfold as ff
from benchmarks.simulation import world

QUALITIES = (0.7, 0.9, 0.99)
# The others state facts about the sample, such as that a rare class is mostly missed at 0.5.
STATISTICAL = {
    "auc-below-chance",
    "poor-calibration",
    "scores-on-threshold",
    "threshold-misplaced",
    "weak-slice",
}


def false_findings(cell, quick, runs=200):
    random = np.random.default_rng([world.CELLS.index(cell), 3])
    found = []
    for quality in np.repeat(QUALITIES, cell.runs(runs, quick)):
        rows = world.Rows(cell, random)
        scores = world.probabilities(rows.truth, rows.noise(), cell.share, quality)
        by = np.arange(cell.rows) // world.CLUSTER_ROWS % 20
        report = ff.evaluate(rows.truth, scores=scores, by=by, **rows.options)
        found.append(any(finding.code in STATISTICAL for finding in report.findings))
    return np.mean(found)


def table(quick):
    shares = world.in_parallel(partial(false_findings, quick=quick), world.CELLS)
    shares = dict(zip(world.CELLS, shares, strict=True))
    rows = [
        world.Cell("", *size).columns()[1:]
        + [f"{100 * shares[design, *size]:.1f}" for design in world.DESIGNS]
        for size in world.SIZES
    ]
    return world.markdown(["rows", "positives", *world.DESIGNS], rows)
