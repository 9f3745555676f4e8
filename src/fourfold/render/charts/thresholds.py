"""Charts along the scores: what each threshold gives, and where each class's scores lie."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.phrases import phrase
from fourfold.evaluation.views import Histogram, Stops
from fourfold.formulas.catalogue import lookup
from fourfold.render.charts.shapes import Axis, Line, Lines
from fourfold.render.explanations import title_of

USUAL = ("precision", "recall", "f1")


def against_threshold(stops: Stops, names: Sequence[str] = USUAL) -> Lines:
    at = stops.thresholds
    lines = [Line(title_of(name), at, stops.values(lookup(name).metric)) for name in names]
    lowest = min(float(np.fmin.reduce(line.y, initial=0)) for line in lines)
    return Lines(
        phrase("Metrics at each threshold"),
        Axis(phrase("Threshold"), at[0], at[-1]),
        Axis(phrase("Value"), lowest),
        lines,
    )


def score_distributions(histogram: Histogram, positive: str, negative: str) -> Lines:
    edges = histogram.edges
    lines = [
        Line(name, edges.repeat(2), np.pad(shares.repeat(2), 1), "area")
        for name, shares in ((negative, histogram.negatives), (positive, histogram.positives))
        if not np.isnan(shares).any()
    ]
    return Lines(
        phrase("Scores of each class"),
        Axis(phrase("Score"), edges[0], edges[-1]),
        Axis(phrase("Share of the class"), 0, max(line.y.max() for line in lines)),
        lines,
    )
