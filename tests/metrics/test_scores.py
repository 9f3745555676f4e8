"""The functions of scores and probabilities, against scikit-learn on random input."""

import numpy as np
import pytest
from sklearn import metrics as sklearn

from fourfold import metrics

AVERAGES = (None, "micro", "macro", "weighted", "samples")


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", "det_curve"])
def test_curves(name, draws, compare):
    for draw in draws(120):
        truth = draw.labels(draw.one_of(2, 2, 2, 3), every=draw.one_of(True, True, False))
        weights = draw.weights()
        if name == "det_curve" and weights is not None:
            weights = weights + 1  # a class of no weight is refused here, and NaN there
        compare(
            name,
            truth,
            draw.scores(),
            pos_label=draw.one_of(None, *draw.spelled([0, 1, 1])),
            sample_weight=weights,
            drop_intermediate=draw.one_of(True, False),
        )


def test_counts_at_thresholds(draws, compare):
    for draw in draws():
        options = {"pos_label": draw.spelling[1], "sample_weight": draw.weights()}
        compare("confusion_matrix_at_thresholds", draw.labels(3), draw.scores(), **options)


def test_binary_areas(draws, compare):
    for draw in draws(120):
        truth, scores, weights = draw.labels(2), draw.column(draw.scores()), draw.weights()
        max_fpr, positive = draw.one_of(None, 1, 0.5, 0.07), draw.spelling[draw.one_of(0, 1, 2)]
        compare("roc_auc_score", truth, scores, sample_weight=weights, max_fpr=max_fpr)
        compare("average_precision_score", truth, scores, sample_weight=weights, pos_label=positive)


def test_multilabel_areas(draws, compare):
    for draw in draws():
        draw.rows = min(draw.rows, 12)
        width = draw.one_of(2, 3, 8)
        arguments = draw.marks(width), draw.scores(width)
        options = {"average": draw.one_of(*AVERAGES), "sample_weight": draw.weights()}
        compare("roc_auc_score", *arguments, **options)
        compare("average_precision_score", *arguments, **options)
        compare("roc_auc_score", *arguments, max_fpr=0.3, average=options["average"])


@pytest.mark.parametrize("multi_class", ["ovr", "ovo"])
def test_multiclass_roc_auc(multi_class, draws, compare):
    for draw in draws(80):
        draw.rows, classes = draw.one_of(5, 12), draw.one_of(3, 4)
        compare(
            "roc_auc_score",
            draw.spelled([0, 1, *draw.codes(classes)[2:]]),
            draw.probabilities(classes),
            multi_class=multi_class,
            average=draw.one_of("macro", "weighted", *AVERAGES),
            sample_weight=draw.one_of(None, draw.weights()),
            labels=draw.one_of(None, draw.spelled(range(classes))),
        )


def test_multiclass_average_precision(draws, compare):
    for draw in draws(40):
        draw.rows = 12
        options = {"average": draw.one_of(*AVERAGES), "sample_weight": draw.weights()}
        compare("average_precision_score", draw.labels(4, every=True), draw.scores(4), **options)


def test_integer_scores_that_floats_cannot_tell_apart(compare):
    truth, scores = [0, 1, 0, 1], 2**60 + np.array([0, 1, 2, 3])
    for name in ("roc_auc_score", "roc_curve", "det_curve", "precision_recall_curve"):
        compare(name, truth, scores, tolerance=0)
    compare("label_ranking_loss", [truth], scores[None])


def test_trapezoids(draws, compare):
    for draw in draws():
        x = draw.scores().astype(float)
        compare("auc", draw.one_of(x, np.sort(x), np.sort(x)[::-1]), draw.scores().astype(float))


def probability_arguments(draw):
    classes = draw.one_of(2, 2, 3, 5)
    codes, probabilities = draw.codes(classes, every=True), draw.probabilities(classes)
    if classes == 2 and draw.one_of(True, False):
        return draw.column(draw.spelled(codes)), probabilities[:, 1], None
    if draw.one_of(True, False, False):
        return np.eye(classes)[codes], probabilities, None
    labels = draw.one_of(None, draw.spelled(draw.random.permutation(classes)))
    return draw.column(draw.spelled(codes)), probabilities, labels


def test_log_loss(draws, compare):
    for draw in draws(100):
        *arguments, labels = probability_arguments(draw)
        options = {"labels": labels, "sample_weight": draw.weights()}
        compare("log_loss", *arguments, normalize=draw.one_of(True, False), **options)
        compare("d2_log_loss_score", *arguments, **options)


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float32, 1e-6), (np.float16, 2e-3)])
def test_log_loss_clips_at_the_epsilon_of_the_dtype(kind, tolerance, compare):
    compare("log_loss", [1, 0, 1, 0], np.array([0, 1, 1, 0.25], kind), tolerance=tolerance)


def test_brier(draws, compare):
    for draw in draws(100):
        *arguments, labels = probability_arguments(draw)
        positive = draw.one_of(None, *draw.spelled([0, 1]))
        options = {"labels": labels, "sample_weight": draw.weights(), "pos_label": positive}
        halve = draw.one_of("auto", True, False)
        compare("brier_score_loss", *arguments, scale_by_half=halve, **options)
        compare("d2_brier_score", *arguments, **options)


@pytest.mark.parametrize("label", [0, 1, -1, 2, True, False, "a"])
def test_a_single_class(label, compare):
    for name in ("brier_score_loss", "log_loss", "roc_auc_score", "roc_curve"):
        compare(name, [label] * 3, [0.25, 0.5, 0.875])


def test_hinge_loss(draws, compare):
    for draw in draws():
        classes = draw.one_of(2, 3, 6)
        scores = (draw.scores() if classes == 2 else draw.scores(classes)).astype(float)
        labels = draw.one_of(None, draw.spelled(draw.random.permutation(classes)))
        truth = draw.labels(classes, every=True)
        compare("hinge_loss", truth, scores, labels=labels, sample_weight=draw.weights())


def test_top_k_accuracy(draws, compare):
    for draw in draws(120):
        classes = draw.one_of(2, 3, 6)
        compare(
            "top_k_accuracy_score",
            draw.labels(classes, every=draw.one_of(True, False)),
            draw.scores() if classes == 2 else draw.scores(classes),
            k=draw.one_of(1, 1, 2, 3),
            normalize=draw.one_of(True, False),
            sample_weight=draw.weights(),
            labels=draw.one_of(None, draw.spelled(range(classes))),
        )


@pytest.mark.parametrize(
    "name", ["coverage_error", "label_ranking_average_precision_score", "label_ranking_loss"]
)
def test_label_ranking(name, draws, compare):
    for draw in draws():
        width = draw.one_of(1, 2, 5, 300)
        # With SciPy 1.18 on, scikit-learn ranks float32 scores in float32.
        scores = np.asarray(draw.scores(width), np.float64)
        compare(name, draw.marks(width), scores, sample_weight=draw.weights())


@pytest.mark.parametrize("name", ["dcg_score", "ndcg_score"])
def test_discounted_gain(name, draws, compare):
    for draw in draws():
        width, ignore_ties = draw.one_of(1, 2, 5, 40), draw.one_of(True, False)
        gains = draw.one_of(draw.marks(width), draw.scores(width), abs(draw.scores(width)))
        scores = draw.random.random(gains.shape) if ignore_ties else draw.scores(width)
        options = {"k": draw.one_of(None, 1, 3, 99), "sample_weight": draw.weights()}
        if name == "dcg_score":
            options["log_base"] = draw.one_of(2, 10, 1.5)
        compare(name, gains.astype(float), scores, ignore_ties=ignore_ties, **options)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("f1_score", None),
        ("fbeta_score", {"beta": 2, "average": "macro"}),
        ("matthews_corrcoef", None),
        ("zero_one_loss", {"normalize": False}),
        ("confusion_matrix", {"labels": [0, 1]}),
        ("multilabel_confusion_matrix", {"labels": [1]}),
    ],
)
def test_metric_at_thresholds(name, params, draws):
    for draw in draws(12):
        draw.rows = 9
        arguments = draw.codes(2, every=True), draw.scores()
        options = {"sample_weight": draw.weights(), "metric_params": params}
        ours = metrics.metric_at_thresholds(*arguments, getattr(metrics, name), **options)
        theirs = sklearn.metric_at_thresholds(*arguments, getattr(sklearn, name), **options)
        for one, other in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-7)


def test_metric_at_thresholds_calls_any_function_with_the_labels_as_given(compare):
    def spam_caught(truth, pred, sample_weight):
        return sample_weight[(truth == "spam") & (pred == 1)].sum()

    truth, scores = np.array(["spam", "ham", "spam", "ham"]), [0.9, 0.7, 0.3, 0.1]
    compare("metric_at_thresholds", truth, scores, spam_caught, sample_weight=[1, 0, 2, 3])


@pytest.mark.parametrize("decimals", [2, 12])
def test_many_blocks_of_rows(decimals, compare):
    random = np.random.default_rng(0)
    truth, scores = random.integers(0, 2, 140_000), random.random(140_000).round(decimals)
    classes, matrix = random.integers(0, 4, 35_000), scores.reshape(-1, 4)
    compare("auc", np.sort(scores), truth)
    for weights in (None, random.integers(0, 3, 140_000)):
        for name in ("roc_curve", "average_precision_score", "d2_log_loss_score", "hinge_loss"):
            compare(name, truth, scores, sample_weight=weights)
        compare("roc_auc_score", truth, scores, sample_weight=weights, max_fpr=0.6)
    compare("top_k_accuracy_score", classes, matrix)
    compare("hinge_loss", classes, matrix)
    compare("coverage_error", truth.reshape(-1, 4), matrix)
