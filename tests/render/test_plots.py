"""What each plot draws, read back from its artists."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from pages import AWKWARD, NAMES, binary_rows, class_rows, result

import fourfold as ff
from fourfold.formulas.thinning import thinned
from fourfold.render.charts.report import KINDS
from fourfold.render.direction import unmarked

mpl.use("agg")


@pytest.fixture
def ax():
    return Figure().subplots()


def plain(texts):
    return [unmarked(text.get_text()).lstrip("\u200e\u200f") for text in texts]


def legend(ax):
    return plain(ax.get_legend().get_texts())


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_draws_on_a_new_figure_and_leaves_the_settings_alone(kind):
    before = dict(mpl.rcParams)
    ax = result("binary").plot(kind, lang="ar")
    ax.figure.canvas.draw()  # a missing glyph would warn
    pyplot.close(ax.figure)
    assert ax.has_data()
    assert ax.get_title("right").startswith("\u200f")
    assert dict(mpl.rcParams) == before


@pytest.mark.parametrize("name", NAMES)
def test_any_result_draws_a_kind_or_says_what_is_lacking(name, ax):
    for kind in (*KINDS, "differences"):
        lines_before = len(ax.get_children())
        try:
            drawn = result(name).plot(kind, ax)
        except ff.InputError as error:
            refusal = str(error)
        else:
            refusal = None
            assert drawn is ax
            assert len(ax.get_children()) > lines_before
        assert refusal is None or kind in refusal


def test_roc_has_the_curve_the_chance_line_and_the_auc(ax):
    report = result("binary")
    model, chance, mark = report.plot("roc", ax).get_lines()
    curve = report.curve("roc")
    np.testing.assert_array_equal(model.get_data(), (curve.x, curve.y))
    np.testing.assert_array_equal(chance.get_data(), [[0, 1], [0, 1]])
    assert mark.get_xydata().tolist() == [[report["fpr"].value, report["recall"].value]]
    assert legend(ax) == [f"AUC = {report['auc']:.3f}", "Chance (AUC = 0.5)", "Threshold 0.5"]


def test_the_area_under_the_drawn_steps_is_average_precision(ax):
    report = result("binary")
    model, base, _ = report.plot("pr", ax).get_lines()
    assert np.trapezoid(model.get_ydata(), model.get_xdata()) == pytest.approx(report["ap"].value)
    assert base.get_ydata()[0] == binary_rows()[0].mean()


def test_score_distributions_are_each_class_s_histogram(ax):
    truth, scores = binary_rows()
    for label, line in enumerate(result("binary").plot("scores", ax).get_lines()[:2]):
        counts, _ = np.histogram(scores[truth == label], 20, (0, 1))
        np.testing.assert_allclose(line.get_ydata()[1:-1:2], counts / counts.sum(), atol=1e-12)


@pytest.mark.parametrize(
    ("normalize", "texts"),
    [
        (None, ["9,940", "10", "10", "40"]),
        ("true", ["99.9%", "0.1%", "20%", "80%"]),
        ("all", ["99%", "0.1%", "0.1%", "0.4%"]),
    ],
)
def test_the_heatmap_has_truth_on_rows(normalize, texts, ax):
    result("from counts").plot("confusion", ax, normalize=normalize)
    assert plain(ax.texts) == texts
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("True class", "Predicted class")


@pytest.mark.parametrize("classes", [200, 3000])
def test_of_many_classes_the_most_confused_are_shown(classes, ax):
    truth = np.arange(10 * classes) % classes
    ff.evaluate(truth, np.where(truth == 150, 7, truth)).plot("confusion", ax)
    assert plain(ax.get_yticklabels())[:2] == ["150", "7"]
    assert ax.images[0].get_array()[:2, :2].tolist() == [[0, 1], [0, 1]]
    assert f"20 most confused of {classes:,}" in ax.get_title("left")


def test_the_names_on_a_whole_large_matrix_do_not_overlap():
    ax = result("200 classes").plot("confusion", most=200)
    ax.figure.canvas.draw()
    boxes = [name.get_window_extent() for name in ax.get_yticklabels()]
    pyplot.close(ax.figure)
    assert ax.images[0].get_array().shape == (200, 200)
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


@pytest.mark.parametrize("lang", ["en", "ar"])
@pytest.mark.parametrize("kind", ["confusion", "classes", "slices", "roc"])
def test_names_stay_text(kind, lang, ax):
    result("awkward classes").plot(kind, ax, lang=lang)
    texts = ax.get_legend().get_texts()[:-1] if kind == "roc" else ax.get_yticklabels()
    assert sorted(text.split(" (")[0] for text in plain(texts)) == sorted(AWKWARD)
    assert not any(text.get_parse_math() for text in texts)


def test_slices_are_drawn_weakest_first_with_their_intervals(ax):
    report = result("binary")
    report.plot("slices", ax, metric="recall")
    estimates = sorted((own["recall"] for own in report.slices), key=float)
    assert ax.get_lines()[0].get_xdata().tolist() == [own.value for own in estimates]
    bars = [bar[:, 0].tolist() for bar in ax.collections[0].get_segments()]
    assert bars == [[own.low, own.high] for own in estimates]


def test_models_are_overlaid_and_differ_in_more_than_colour(ax):
    one, other, _ = result("comparison").plot(ax=ax).get_lines()
    assert [name.split(" ")[0] for name in legend(ax)] == ["<script>", "$x^2$", "Chance"]
    assert one.get_color() != other.get_color()
    assert one.get_linestyle() != other.get_linestyle()


def test_a_second_plot_on_the_same_axes_takes_the_next_colour(ax):
    truth, scores = class_rows(3)
    for label in (0, 1):
        ff.evaluate(truth, scores=scores).plot("roc", ax, label=label)
    assert len({line.get_color() for line in ax.get_lines() if "AUC" in line.get_label()}) == 3
    assert legend(ax).count("Chance (AUC = 0.5)") == 1


@pytest.mark.parametrize("case", ["plain", "rare", "tied", "weighted"])
@pytest.mark.parametrize("kind", ["roc", "pr"])
def test_a_thinned_curve_is_exact_points_of_the_whole(kind, case, rng):
    truth, scores = binary_rows(100_000)
    if case == "rare":
        truth &= rng.random(len(truth)) < 0.002
    if case == "tied":
        scores[(scores > 0.2) & (scores < 0.4)] = 0.3
    weights = rng.pareto(1.5, len(truth)) if case == "weighted" else None
    report = ff.evaluate(truth, scores=scores, weights=weights)
    whole, drawn = report.curve(kind), report.views.curve(kind, 1)
    kept = (-whole.thresholds).searchsorted(-drawn.thresholds)
    assert len(kept) < 6000
    np.testing.assert_allclose([drawn.x, drawn.y], [whole.x[kept], whole.y[kept]], atol=1e-9)
    assert (kept[0], kept[-1]) == (0, len(whole.x) - 1)
    assert np.diff(drawn.x)[np.diff(kept) > 1].max() < 0.006


def test_thinning_any_line_keeps_its_ends_and_its_jumps():
    x = np.linspace(0, 1, 50_000)
    thin_x, thin_y = thinned(x, x + (np.arange(50_000) > 12_345))
    assert len(thin_x) < 3000
    assert {0, x[12_345], x[12_346], 1} <= set(thin_x)
    assert thin_y[-1] == 2


@pytest.mark.parametrize(
    ("name", "kind", "options", "message"),
    [
        ("binary", "pie", {}, "There is no plot 'pie'. The kinds are 'confusion', 'roc'"),
        ("binary", "roc", {"label": 2}, "There is no class 2"),
        ("binary", "confusion", {"normalize": "rows"}, "normalize must be one of"),
        ("binary", "confusion", {"most": -1}, "most must be"),
        ("binary", "roc", {"lang": "xx"}, "lang must be one of 'en', 'ar'"),
        ("from counts", "roc", {}, "needs scores"),
        ("multilabel", "threshold", {}, "Choose a label"),
        ("comparison", "confusion", {}, "plot one of its models"),
    ],
)
def test_a_refusal_opens_no_figure(name, kind, options, message):
    before = pyplot.get_fignums()
    with pytest.raises(ff.InputError, match=message):
        result(name).plot(kind, **options)
    assert pyplot.get_fignums() == before


@pytest.mark.parametrize("lang", ["en", "ar"])
@pytest.mark.parametrize("kind", ["roc", "det", "confusion", "classes"])
@pytest.mark.parametrize("stem", ["", "a rather long name for the class "])
def test_a_new_figure_has_room_for_every_name(stem, kind, lang):
    truth, scores = class_rows(12)
    names = np.array([f"{stem}{at}" for at in range(12)])
    ax = ff.evaluate(names[truth], scores=scores, labels=names).plot(kind, lang=lang)
    ax.figure.canvas.draw()
    pyplot.close(ax.figure)
    for side in (side for own in ax.figure.axes for side in (own.xaxis, own.yaxis)):
        boxes = [own.get_window_extent() for own in side.get_ticklabels()]
        label = side.label.get_window_extent()
        assert not (side.get_label_text() and label.count_overlaps(boxes))
        for box in (*boxes, *([label] if side.get_label_text() else [])):
            assert ax.figure.bbox.count_contains(box.corners()) == 4


def test_ticks_follow_the_limits_that_a_caller_sets(ax):
    result("binary").plot("roc", ax).set_xlim(0, 0.1)
    np.testing.assert_allclose(ax.get_xticks(), np.linspace(0, 0.1, len(ax.get_xticks())))
    assert len(ax.get_xticks()) > 2


@pytest.mark.parametrize("size", [(2.8, 2.4), (5.6, 4.6)])
@pytest.mark.parametrize("share", [0.02, 0.12, 0.2, 0.3, 0.5, 0.9])
def test_the_legend_leaves_the_base_rate_in_view(share, size):
    random = np.random.default_rng(0)
    truth = random.random(2000) < share
    scores = 1 / (1 + np.exp(1 - 1.5 * truth - random.normal(size=2000)))
    figure = Figure(size, layout="constrained")
    ax = figure.subplots()
    ff.evaluate(truth, scores=scores).plot("pr", ax)
    figure.draw_without_rendering()
    box, (_, level) = ax.get_legend().get_window_extent(), ax.transData.transform((0, truth.mean()))
    assert not box.y0 < level < box.y1
    assert ax.bbox.y0 <= box.y0 < box.y1 <= ax.bbox.y1
