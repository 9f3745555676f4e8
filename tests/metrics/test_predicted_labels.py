"""The functions of predicted labels, against scikit-learn on random input."""

import numpy as np
import pandas as pd
import pytest
from numpy import inf, nan

RATIOS = [
    "precision_score",
    "recall_score",
    "f1_score",
    "fbeta_score",
    "jaccard_score",
    "precision_recall_fscore_support",
]


def one_label(draw, classes=None):
    classes = classes or draw.one_of(1, 2, 3, 6)
    return (draw.labels(classes), draw.labels(classes)), draw.some_labels(classes)


def many_labels(draw):
    width = draw.one_of(2, 3, 9)
    columns = draw.random.permutation(width)[: draw.one_of(1, 2, width)].tolist()
    matrices = tuple(draw.maybe_sparse(draw.marks(width)) for _ in range(2))
    return matrices, draw.one_of(None, columns)


def ratio_options(name, draw):
    stand_ins = ["warn", 0, 1.0] if name == "jaccard_score" else ["warn", 0, 1.0, nan]
    options = {"sample_weight": draw.weights(), "zero_division": draw.one_of(*stand_ins)}
    if name in ("fbeta_score", "precision_recall_fscore_support"):
        options["beta"] = draw.one_of(0.5, 1, 2.0)
    if name == "precision_recall_fscore_support":
        options["warn_for"] = draw.one_of((), ("recall",), ("precision", "recall", "f-score"))
    return options


@pytest.mark.parametrize("name", RATIOS)
def test_ratios_of_the_positive_class(name, draws, compare):
    for draw in draws():
        pair, _ = one_label(draw, draw.one_of(1, 2, 2, 2, 3))
        positive = draw.spelling[draw.one_of(0, 1, 1, 2)]
        compare(name, *pair, pos_label=positive, average="binary", **ratio_options(name, draw))


@pytest.mark.parametrize("make", [one_label, many_labels])
@pytest.mark.parametrize("name", RATIOS)
def test_ratios_averaged(name, make, draws, compare):
    for draw in draws():
        pair, labels = make(draw)
        average = draw.one_of(None, "micro", "macro", "weighted", "samples")
        compare(name, *pair, labels=labels, average=average, **ratio_options(name, draw))


@pytest.mark.parametrize("beta", [0, inf])
def test_extreme_betas_are_precision_and_recall(beta, draws, compare):
    for draw in draws(15):
        compare("fbeta_score", *one_label(draw)[0], beta=beta, average=None)


@pytest.mark.parametrize("make", [one_label, many_labels])
def test_accuracy_and_its_complements(make, draws, compare):
    for draw in draws():
        (pair, _), weights, normalize = make(draw), draw.weights(), draw.one_of(True, False)
        compare("accuracy_score", *pair, sample_weight=weights, normalize=normalize)
        compare("zero_one_loss", *pair, sample_weight=weights, normalize=normalize)
        compare("hamming_loss", *pair, sample_weight=weights)


def test_balanced_accuracy_and_mcc(draws, compare):
    for draw in draws():
        (pair, _), weights, adjusted = one_label(draw), draw.weights(), draw.one_of(True, False)
        compare("balanced_accuracy_score", *pair, sample_weight=weights, adjusted=adjusted)
        compare("matthews_corrcoef", *pair, sample_weight=weights, tolerance=1e-7)


def test_kappa(draws, compare):
    for draw in draws(120):
        pair, labels = one_label(draw)
        compare(
            "cohen_kappa_score",
            *pair,
            labels=labels,
            weights=draw.one_of(None, "linear", "quadratic"),
            sample_weight=draw.weights(),
            replace_undefined_by=draw.one_of(nan, 0.0, -1.0),
        )


def test_confusion_matrix(draws, compare):
    for draw in draws(120):
        (pair, labels), weights = one_label(draw), draw.weights()
        normalize = draw.one_of(None, None, "true", "pred", "all")
        compare(
            "confusion_matrix", *pair, labels=labels, sample_weight=weights, normalize=normalize
        )


@pytest.mark.parametrize("make", [one_label, many_labels])
def test_multilabel_confusion_matrix(make, draws, compare):
    for draw in draws():
        pair, labels = make(draw)
        options = {"sample_weight": draw.weights(), "samplewise": draw.one_of(False, False, True)}
        compare("multilabel_confusion_matrix", *pair, labels=labels, **options)


def test_likelihood_ratios(draws, compare):
    for draw in draws(120):
        compare(
            "class_likelihood_ratios",
            *one_label(draw, draw.one_of(1, 2, 2, 2, 3))[0],
            labels=draw.one_of(None, draw.spelled([0, 1]), draw.spelled([1, 0])),
            sample_weight=draw.weights(),
            replace_undefined_by=draw.one_of(nan, 1.0, {"LR+": inf, "LR-": 0.0}),
        )


@pytest.mark.parametrize("output_dict", [False, True])
@pytest.mark.parametrize("make", [one_label, many_labels])
def test_report_is_the_same_to_the_character(make, output_dict, draws, compare):
    for draw in draws():
        pair, labels = make(draw)
        names = ["a name that is longer than any other", "b", "c"][: draw.one_of(2, 3)]
        compare(
            "classification_report",
            *pair,
            labels=labels,
            target_names=draw.one_of(None, None, names),
            sample_weight=draw.weights(),
            digits=draw.one_of(0, 2, 2, 4, 9),
            output_dict=output_dict,
            zero_division=draw.one_of("warn", 1, nan),
        )


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ([True, False, True], [True, True, False]),
        ([True, False, True], [1, 0, 2]),
        ([0, 1, 1], [0.0, 1.0, 0.0]),
        ([0, 1, 1], [0.0, 1.0, 2.0]),
        (pd.Series([0, 1, 1], dtype="Int64"), pd.Series([0, 1, 0], dtype="category")),
        (np.float32([0, 1, 1]), np.uint8([0, 1, 0])),
    ],
)
def test_report_shows_labels_in_the_type_they_came_in(truth, pred, compare):
    compare("classification_report", truth, pred)


@pytest.mark.parametrize("kind", [np.uint8, np.int64, "U5"])
def test_many_blocks_of_rows_and_many_classes(kind, compare):
    random = np.random.default_rng(0)
    truth, pred = random.integers(0, 250, (2, 70_000)).astype(kind)
    for weights in (None, random.random(70_000)):
        compare("accuracy_score", truth, pred, sample_weight=weights)
        compare("matthews_corrcoef", truth, pred, sample_weight=weights)
        compare("f1_score", truth, pred, sample_weight=weights, average="weighted")
