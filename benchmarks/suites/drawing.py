"""Plots against scikit-learn's Display classes. Each is timed until its pixels are drawn."""

import matplotlib as mpl
from matplotlib import pyplot
from sklearn import metrics as sklearn

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case
from fourfold import metrics as fourfold

mpl.use("agg")

FEW, MANY = 10_000, 10_000_000
CURVES = {"roc": "RocCurveDisplay", "pr": "PrecisionRecallDisplay", "det": "DetCurveDisplay"}


def drawn(ax):
    ax.figure.canvas.draw()
    pyplot.close(ax.figure)


def display(module, name, *rows):
    return lambda: drawn(getattr(module, name).from_predictions(*rows).ax_)


def displays(name, rows):
    modules = {"fourfold": fourfold, "scikit-learn": sklearn}
    return {key: display(module, name, *rows) for key, module in modules.items()}


def from_rows(kind, count):
    """The chance line is left to fourfold: scikit-learn draws none unless asked."""
    truth, scores = inputs.binary_probabilities(count)
    return {
        "fourfold": lambda: drawn(ff.evaluate(truth, scores=scores).plot(kind)),
        "scikit-learn": display(sklearn, CURVES[kind], truth, scores),
    }


def first_plot(kind, count):
    truth, scores = inputs.binary_probabilities(count)
    report = ff.evaluate(truth, scores=scores)
    # A report keeps what it has worked out, so each run starts from a copy that has not.
    make, summaries = report.__reduce__()
    return lambda: drawn(make(*summaries).plot(kind))


def cases():
    for count in (FEW, 1_000_000):
        for kind, name in CURVES.items():
            yield Case(
                f"{name}, {count:,} rows",
                lambda name=name, count=count: displays(name, inputs.binary_probabilities(count)),
                target=1,
            )
            yield Case(
                f"evaluate and plot {kind}, {count:,} rows",
                lambda kind=kind, count=count: from_rows(kind, count),
                target=1,
            )
    for classes in (10, 100):
        yield Case(
            f"ConfusionMatrixDisplay, {classes} classes",
            lambda classes=classes: displays(
                "ConfusionMatrixDisplay", inputs.class_labels(100_000, classes)
            ),
            target=1,
        )
    for kind in ("roc", "pr", "threshold", "scores"):
        yield Case(
            f"a report's first {kind} plot, {MANY:,} rows",
            lambda kind=kind: {
                "fourfold": first_plot(kind, MANY),
                f"{FEW:,} rows": first_plot(kind, FEW),
            },
            target=None,
        )
