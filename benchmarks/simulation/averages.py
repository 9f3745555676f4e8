"""How often a 95% interval holds the true value, with five classes or five labels."""

from functools import partial
from itertools import product

import numpy as np

import fourfold as ff
from benchmarks.simulation import world

SHARES = np.array([0.4, 0.25, 0.15, 0.1, 0.1])
GAPS = (1.0, 2.0, 3.5)
METRICS = ("accuracy", "f1_macro", "f1_micro", "recall_weighted", "roc_auc_macro", "ap_macro")
CELLS = list(product(("multiclass", "multilabel"), world.DESIGNS, (200, 2000)))


def sample(task, design, size, gap, random):
    """Labels of one row go together, and so do the model's errors on them."""
    rows = world.Rows(world.Cell(design, size, 0.5), random)

    def noise():
        return np.stack([rows.noise() for _ in SHARES], axis=1)

    if task == "multiclass":
        truth = world.ndtri(SHARES.cumsum()[:-1]).searchsorted(rows.noise(0.3))
        logits = noise() + gap * np.eye(len(SHARES))[truth]
    else:
        truth = (noise() + rows.noise()[:, None]) / np.sqrt(2) < world.ndtri(SHARES)
        logits = (noise() + rows.noise()[:, None]) / np.sqrt(2) + gap * (truth - 0.5)
    return ff.evaluate(
        truth, scores=logits, logits=True, task=task, metrics=METRICS, **rows.options
    )


def coverage(cell, quick, runs=400):
    random = np.random.default_rng([CELLS.index(cell), 4])
    shares = []
    for gap in GAPS:
        true = sample(cell[0], "plain", 1_000_000, gap, random)
        reports = (sample(*cell, gap, random) for _ in range(runs // (10 if quick else 1)))
        covered = [
            [own[name].low <= true[name].value <= own[name].high for name in METRICS]
            for own in reports
            if not any(own[name].reason for name in METRICS)
        ]
        shares.append(np.mean(covered, axis=0))
    return np.array(shares)


def table(quick):
    results = world.in_parallel(partial(coverage, quick=quick), CELLS)
    rows = [
        [task, design, f"{size:,}"]
        + [f"{100 * own.mean():.1f} ({100 * own.min():.1f})" for own in result.T]
        for (task, design, size), result in zip(CELLS, results, strict=True)
    ]
    return world.markdown(["task", "design", "rows", *METRICS], rows)
