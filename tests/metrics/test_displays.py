"""The Display classes against scikit-learn's own."""

import inspect
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from pages import AWKWARD, binary_rows
from sklearn import metrics as sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.svm import LinearSVC

from fourfold import InputError, metrics

mpl.use("agg")

CURVES = {
    "RocCurveDisplay": ("fpr", "tpr", "roc_auc", "name", "pos_label"),
    "PrecisionRecallDisplay": ("precision", "recall", "average_precision", "name", "pos_label"),
    "DetCurveDisplay": ("fpr", "fnr", "estimator_name", "pos_label"),
}
Y, P = binary_rows(300)
X = pd.DataFrame({"score": P, "noise": binary_rows(300, seed=1)[1]})
WORDS = np.array(["ham", "spam"])[Y]


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def both(name, constructor, /, *arguments, **options):
    makers = (getattr(getattr(module, name), constructor) for module in (metrics, sklearn))
    return [make(*arguments, **options) for make in makers]


def assert_alike(ours, theirs, fields):
    for field in fields:
        if field in ("name", "estimator_name", "pos_label"):
            assert getattr(ours, field) == getattr(theirs, field)
        else:
            np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), atol=1e-12)
    assert ours.line_.get_label() == theirs.line_.get_label()
    assert ours.line_.get_drawstyle() == theirs.line_.get_drawstyle()
    # A DET curve's ends lie beyond the axes.
    drawn = (own.line_.get_xydata().clip(-4, 4) for own in (ours, theirs))
    np.testing.assert_allclose(*drawn, atol=1e-9)


@pytest.mark.parametrize("name", [*CURVES, "ConfusionMatrixDisplay"])
@pytest.mark.parametrize("method", ["__init__", "plot"])
def test_signatures(name, method):
    ours, theirs = (
        inspect.signature(getattr(getattr(module, name), method)).parameters.values()
        for module in (metrics, sklearn)
    )
    assert [(own.name, own.kind, own.default) for own in ours] == [
        (own.name, own.kind, own.default) for own in theirs
    ]


@pytest.mark.parametrize("name", [*CURVES, "ConfusionMatrixDisplay"])
@pytest.mark.parametrize("constructor", ["from_predictions", "from_estimator"])
def test_every_keyword_of_scikit_learn_s_is_taken(name, constructor):
    parameters = inspect.signature(getattr(getattr(sklearn, name), constructor)).parameters
    keywords = {key: own.default for key, own in parameters.items() if own.kind == own.KEYWORD_ONLY}
    given = (Y, P if name in CURVES else P > 0.5)
    if constructor == "from_estimator":
        given = (LogisticRegression().fit(X, Y), X, Y)
    display = getattr(getattr(metrics, name), constructor)(*given, **keywords)
    assert display.figure_ is display.ax_.figure


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize(
    ("truth", "options"),
    [(Y, {}), (WORDS, {"pos_label": "ham", "sample_weight": X.noise, "name": "mine"})],
)
def test_curves_from_predictions(name, truth, options):
    assert_alike(*both(name, "from_predictions", truth, P, **options), CURVES[name])


@pytest.mark.parametrize("name", CURVES)
@pytest.mark.parametrize("model", [LogisticRegression, LinearSVC])
@pytest.mark.parametrize("pos_label", [None, "ham"])
def test_curves_from_an_estimator(name, model, pos_label):
    fitted = model().fit(X, WORDS)
    assert_alike(*both(name, "from_estimator", fitted, X, WORDS, pos_label=pos_label), CURVES[name])


@pytest.mark.parametrize("name", ["RocCurveDisplay", "PrecisionRecallDisplay"])
def test_a_curve_for_each_fold(name):
    folds = cross_validate(LogisticRegression(), X, Y, return_estimator=True, return_indices=True)
    ours, theirs = both(name, "from_cv_results", folds, X, Y, plot_chance_level=True)
    for one, other in zip(ours.line_, theirs.line_, strict=True):
        np.testing.assert_allclose(one.get_xydata(), other.get_xydata())
    assert ours.line_[0].get_label() == theirs.line_[0].get_label()
    assert len(ours.ax_.get_legend().get_texts()) == 2


@pytest.mark.parametrize("name", ["RocCurveDisplay", "PrecisionRecallDisplay"])
def test_styles_and_the_chance_level(name):
    styles = {"curve_kwargs": {"c": "red"}, "chance_level_kw": {"lw": 3, "c": "blue"}}
    ours, theirs = both(
        name, "from_predictions", Y, P, plot_chance_level=True, despine=True, **styles
    )
    np.testing.assert_allclose(ours.chance_level_.get_xydata(), theirs.chance_level_.get_xydata())
    assert (ours.line_.get_color(), ours.chance_level_.get_linewidth()) == ("red", 3)
    assert not ours.ax_.spines["top"].get_visible()
    again = ours.plot(ours.ax_, name="$x^2$")
    *_, last = again.ax_.get_legend().get_texts()
    assert last.get_text().startswith("$x^2$ (")
    assert not last.get_parse_math()


def test_a_long_curve_is_kept_whole_and_drawn_thinly():
    display = metrics.RocCurveDisplay.from_predictions(*binary_rows(100_000))
    x, y = display.line_.get_data()
    assert len(x) < 3000 < len(display.fpr)
    assert np.trapezoid(y, x) == pytest.approx(display.roc_auc, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": "true", "values_format": ".1%"},
        {"labels": ["spam", "ham"], "cmap": "Blues"},
    ],
)
def test_the_confusion_matrix(options):
    pred = np.where(P > 0.5, "spam", "ham")
    ours, theirs = both("ConfusionMatrixDisplay", "from_predictions", WORDS, pred, **options)
    np.testing.assert_allclose(ours.im_.get_array(), theirs.im_.get_array())
    assert list(ours.display_labels) == list(theirs.display_labels)
    assert [own.get_text() for own in ours.text_.flat] == [
        own.get_text() for own in theirs.text_.flat
    ]
    assert ours.im_.get_cmap().name == theirs.im_.get_cmap().name


def test_names_stay_text_and_unreadable_values_are_left_out():
    small = metrics.ConfusionMatrixDisplay(np.eye(5), display_labels=AWKWARD[:5]).plot()
    names = small.ax_.get_xticklabels()
    assert [own.get_text() for own in names if not own.get_parse_math()] == AWKWARD[:5]
    large = metrics.ConfusionMatrixDisplay(np.eye(200)).plot()
    assert large.text_ is None
    assert 5 < len(large.ax_.get_yticks()) < 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.RocCurveDisplay.from_estimator(LinearSVC(), X, Y), "not a fitted"),
        (lambda: metrics.RocCurveDisplay.from_predictions(WORDS, P), "Set pos_label"),
        (lambda: metrics.RocCurveDisplay(fpr=[P, P], tpr=[P]).plot(), "curves: 2"),
        (lambda: metrics.PrecisionRecallDisplay(P, P).plot(plot_chance_level=True), "prevalence"),
        (lambda: metrics.ConfusionMatrixDisplay(np.eye(2), display_labels="a").plot(), "2, not 1"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_importing_the_metrics_does_not_load_matplotlib():
    program = "import sys, fourfold.metrics; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
