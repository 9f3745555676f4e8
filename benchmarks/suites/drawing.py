"""Plots, pages and printed reports, from the rows, against scikit-learn's Displays and report.

A plot is timed until its pixels are drawn. fourfold's own plots also draw a title, a chance line
and the threshold, which scikit-learn is spared.
"""

import csv
import io
import re
from functools import partial

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot
from scipy.special import ndtr
from sklearn import metrics as sklearn
from sklearn.calibration import CalibrationDisplay

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case
from fourfold import metrics as fourfold
from fourfold.render.formats import render

mpl.use("agg")

SIZES = (100, 10_000, 1_000_000, 10_000_000)
CURVES = {"roc": "RocCurveDisplay", "pr": "PrecisionRecallDisplay", "det": "DetCurveDisplay"}
AVERAGED = [
    f"{own}_{how}" for own in ("precision", "recall", "f1") for how in ("macro", "weighted")
]
ODD = ("tied", "constant", "weighted")

# Thinning moves the area under a line, and text has three decimals.
case = partial(Case, target=1, tolerance=2e-3, seconds=0.7)


class Later:
    """An answer that is read from a picture or a text once the timing is over."""

    def __init__(self, read, *sources):
        self.read = partial(read, *sources)

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.read(), dtype)


def drawn(ax):
    ax.figure.canvas.draw()
    pyplot.close(ax.figure)
    return ax


def area(ax, kind, lines=1):
    """Under each of the first lines, as it is drawn."""
    paths = (line.get_path().vertices for line in ax.get_lines()[:lines])
    points = (ndtr(own) if kind == "det" else own for own in paths)
    return [abs(np.trapezoid(own[:, 1], own[:, 0])) for own in points]


def binary(rows, odd=""):
    truth, scores = inputs.binary_probabilities(rows)
    scores = {"tied": scores.round(2), "constant": np.full(rows, 0.3)}.get(odd, scores)
    return truth, scores, inputs.weights(rows) if odd == "weighted" else None


def many(task):
    """The truth as it is given and as a matrix, and the scores."""
    if task == "1,000 classes":
        truth, scores = inputs.class_probabilities(10_000, 1000)
        truth[:1000] = range(1000)
        return truth, truth[:, None] == np.arange(1000), scores
    truth, scores = (own.reshape(-1, 500) for own in inputs.binary_probabilities(5_000_000, 0.05))
    return truth, truth, scores


def curve(kind, rows, odd=""):
    truth, scores, weights = binary(rows, odd)

    def display(module):
        make = getattr(module, CURVES[kind]).from_predictions
        return Later(area, drawn(make(truth, scores, sample_weight=weights).ax_), kind)

    def plot():
        report = ff.evaluate(truth, scores=scores, weights=weights)
        return Later(area, drawn(report.plot(kind)), kind)

    return {
        "fourfold, plot": plot,
        "fourfold, Display": partial(display, fourfold),
        "scikit-learn": partial(display, sklearn),
    }


def calibration(rows):
    truth, scores, _ = binary(rows)
    theirs = partial(CalibrationDisplay.from_predictions, truth, scores, n_bins=10, ref_line=False)
    return {
        "fourfold": lambda: area(drawn(ff.evaluate(truth, scores=scores).plot("calibration")), ""),
        "scikit-learn": lambda: area(drawn(theirs().ax_), ""),
    }


def confusion(rows, classes):
    """Every class is drawn. Numbers that would be too small to read are left out on both sides."""
    truth, pred = inputs.class_labels(rows, classes)

    def shares(ax):
        cells = ax.images[0].get_array()
        return cells / cells.sum(axis=1, keepdims=True)

    def display(module):
        make = module.ConfusionMatrixDisplay.from_predictions
        return Later(shares, drawn(make(truth, pred, include_values=classes <= 30).ax_))

    def plot():
        return Later(shares, drawn(ff.evaluate(truth, pred).plot("confusion", most=classes)))

    return {
        "fourfold, plot": plot,
        "fourfold, Display": partial(display, fourfold),
        "scikit-learn": partial(display, sklearn),
    }


def weakest_curves(task):
    truth, matrix, scores = many(task)

    def theirs():
        ax = pyplot.subplots()[1]
        for at in sklearn.roc_auc_score(matrix, scores, average=None).argsort()[:6]:
            sklearn.RocCurveDisplay.from_predictions(matrix[:, at], scores[:, at], ax=ax)
        return area(drawn(ax), "roc", 6)

    return {
        "fourfold": lambda: area(drawn(ff.evaluate(truth, scores=scores).plot("roc")), "roc", 6),
        "scikit-learn": theirs,
    }


def page(rows, odd=""):
    """The peer saves three of the page's six plots and the matrix, and has no table or slider."""
    truth, scores, weights = binary(rows, odd)

    def theirs():
        weighted = {"sample_weight": weights}
        displays = [
            sklearn.RocCurveDisplay.from_predictions(truth, scores, **weighted),
            sklearn.PrecisionRecallDisplay.from_predictions(truth, scores, **weighted),
            sklearn.ConfusionMatrixDisplay.from_predictions(truth, scores > 0.5, **weighted),
            CalibrationDisplay.from_predictions(truth, scores, n_bins=10),
        ]
        for display in displays:
            display.figure_.savefig(io.StringIO(), format="svg")
            pyplot.close(display.figure_)
        return displays[0].roc_auc

    def ours():
        html = ff.evaluate(truth, scores=scores, weights=weights).to_html()
        return Later(number_after, "AUC = ", html)

    return {"fourfold": ours, "scikit-learn": theirs}


def page_of_many(task):
    """The peer scores each class, and saves the ROC and precision-recall curves of six."""
    truth, matrix, scores = many(task)

    def theirs():
        aucs = sklearn.roc_auc_score(matrix, scores, average=None)
        precisions = sklearn.average_precision_score(matrix, scores, average=None)
        for kind, values in (("roc", aucs), ("pr", precisions)):
            figure, ax = pyplot.subplots()
            for at in values.argsort()[:6]:
                getattr(sklearn, CURVES[kind]).from_predictions(matrix[:, at], scores[:, at], ax=ax)
            figure.savefig(io.StringIO(), format="svg")
            pyplot.close(figure)
        return aucs.min()

    def ours():
        return Later(number_after, "AUC = ", ff.evaluate(truth, scores=scores).to_html())

    return {"fourfold": ours, "scikit-learn": theirs}


def printed(rows, classes, metrics=None):
    """fourfold adds intervals and findings; without `metrics`, its CSV has every metric too."""
    truth, pred = inputs.class_labels(rows, classes)

    def accuracy(text, format):
        if format != "csv":
            return number_after(r"\n[ |]*accuracy[ |]*", text)
        records = csv.DictReader(io.StringIO(text))
        return next(float(own["value"]) for own in records if own["metric"] == "accuracy")

    def ours(format):
        return Later(accuracy, render(ff.evaluate(truth, pred, metrics=metrics), format), format)

    def theirs():
        return Later(accuracy, sklearn.classification_report(truth, pred, digits=3), "text")

    calls = {f"fourfold, {own}": partial(ours, own) for own in ("text", "markdown", "csv")}
    return {**calls, "scikit-learn": theirs}


def number_after(pattern, text):
    return float(re.search(rf"{pattern}(\d\.\d+)", text)[1])


def growth(show, odd):
    """With no peer to match, ten times the rows may take thirteen times as long."""

    def run(truth, scores, weights):
        show(ff.evaluate(truth, scores=scores, weights=weights))

    return {
        "fourfold": partial(run, *binary(10_000_000, odd)),
        "1,000,000 rows": partial(run, *binary(1_000_000, odd)),
    }


def cases():
    for rows in SIZES:
        for kind in CURVES if rows < SIZES[-1] else ["roc"]:
            yield case(f"{kind}, {rows:,} rows", partial(curve, kind, rows))
        yield case(f"calibration, {rows:,} rows", partial(calibration, rows))
        yield case(f"confusion, {rows:,} rows", partial(confusion, rows, 2))
        yield case(f"page, {rows:,} rows", partial(page, rows))
        yield case(f"printed, {rows:,} rows", partial(printed, rows, 2), target=2)
    for odd in ODD:
        for kind in ("roc", "pr"):
            yield case(f"{kind}, 1,000,000 rows, {odd}", partial(curve, kind, 1_000_000, odd))
        yield case(f"page, 1,000,000 rows, {odd}", partial(page, 1_000_000, odd))
    for classes in (10, 100, 1000):
        size = f"100,000 rows, {classes:,} classes"
        yield case(f"confusion, {size}", partial(confusion, 100_000, classes))
        yield case(f"printed, {size}", partial(printed, 100_000, classes), target=2)
    same = partial(printed, 100_000, 1000, ["accuracy", *AVERAGED])
    yield case("printed, the peer's metrics only, 100,000 rows, 1,000 classes", same, target=2)
    for task in ("1,000 classes", "500 labels"):
        yield case(f"weakest ROC curves, 10,000 rows, {task}", partial(weakest_curves, task))
        yield case(f"page of {task}, 10,000 rows", partial(page_of_many, task))
    shows = {
        kind: lambda report, kind=kind: drawn(report.plot(kind))
        for kind in ("pr", "lift", "decision", "threshold", "scores", "classes")
    }
    for name, show in {**shows, "page": ff.Report.to_html, "text": str}.items():
        for odd in ("", "weighted") if name in ("pr", "page") else ("",):
            title = f"growth from 1M to 10M rows, {name} {odd}".strip()
            yield case(title, partial(growth, show, odd), target=1 / 13)
