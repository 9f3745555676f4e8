"""`fourfold.metrics` against scikit-learn, function by function, and against the fastest peers."""

import sys
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import metrics as sklearn

from benchmarks import inputs
from benchmarks.harness import Case, Process
from fourfold import metrics as fourfold

M = 1_000_000
NAMES = np.array(
    ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
)
LABELS_A_ROW = 5
SIZES = {"1,000": 1000, "1M": M}
# Where scikit-learn loops over the rows or thresholds in Python, 1M rows take it up to a minute.
LOOP_SIZES = {"1,000": 1000, "50,000": 50_000}
LOOPS = {
    "dcg_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "metric_at_thresholds",
    "ndcg_score",
}
# The arrays suite shows that these are never the fastest, and at 10M rows they take seconds.
SLOW_PEERS = ("scikit-learn", "torchmetrics", "polars-ds")


def named(text, *labels):
    return tuple(NAMES[own] if text else own for own in labels)


def predicted(classes):
    return lambda rows, text: named(text, *inputs.class_labels(rows, classes))


def scored(make):
    def arguments(rows, text):
        truth, scores = make(rows)
        return *named(text, truth), scores

    return arguments


def label_matrices(rows, text):
    truth, scores = inputs.binary_probabilities(rows * LABELS_A_ROW)
    return truth.reshape(rows, -1), scores.reshape(rows, -1)


def tags(hold):
    def arguments(rows, text):
        truth, scores = inputs.binary_probabilities(rows * 500, positives=0.02)
        return hold(truth.reshape(rows, -1)), hold(scores.reshape(rows, -1) > 0.75)

    return arguments


def curve_points(rows, text):
    x = np.sort(inputs.binary_probabilities(rows)[1])
    return x, np.sqrt(x)


def hundred_scores(rows):
    truth, scores = inputs.binary_probabilities(rows)
    return truth, np.floor(scores.argsort().argsort() * 100 / rows) / 100


two_classes, ten_classes = predicted(2), predicted(10)
probabilities = scored(inputs.binary_probabilities)
ten_probabilities = scored(partial(inputs.class_probabilities, classes=10))
POSITIVE = {"pos_label": None}  # filled in with the kind of label

FUNCTIONS = [
    ("accuracy_score", ten_classes, {}),
    ("auc", curve_points, {}),
    ("average_precision_score", probabilities, POSITIVE),
    ("balanced_accuracy_score", ten_classes, {}),
    ("brier_score_loss", probabilities, POSITIVE),
    ("class_likelihood_ratios", two_classes, {}),
    ("classification_report", ten_classes, {}),
    ("cohen_kappa_score", ten_classes, {}),
    ("confusion_matrix", ten_classes, {}),
    ("confusion_matrix_at_thresholds", probabilities, POSITIVE),
    ("coverage_error", label_matrices, {}),
    ("d2_brier_score", probabilities, POSITIVE),
    ("d2_log_loss_score", probabilities, {}),
    ("dcg_score", label_matrices, {}),
    ("det_curve", probabilities, POSITIVE),
    ("f1_score", two_classes, POSITIVE),
    ("fbeta_score", two_classes, {"beta": 2, **POSITIVE}),
    ("hamming_loss", ten_classes, {}),
    ("hinge_loss", scored(inputs.binary), {}),
    ("jaccard_score", two_classes, POSITIVE),
    ("label_ranking_average_precision_score", label_matrices, {}),
    ("label_ranking_loss", label_matrices, {}),
    ("log_loss", probabilities, {}),
    ("matthews_corrcoef", ten_classes, {}),
    ("metric_at_thresholds", scored(hundred_scores), {}),
    ("multilabel_confusion_matrix", ten_classes, {}),
    ("ndcg_score", label_matrices, {}),
    ("precision_recall_curve", probabilities, POSITIVE),
    ("precision_recall_fscore_support", ten_classes, {}),
    ("precision_score", ten_classes, {"average": "macro"}),
    ("recall_score", ten_classes, {"average": "weighted"}),
    ("roc_auc_score", probabilities, {}),
    ("roc_curve", probabilities, POSITIVE),
    ("top_k_accuracy_score", ten_probabilities, {}),
    ("zero_one_loss", ten_classes, {}),
]
WIDE = [
    ("classification_report", "1,000 classes", predicted(1000), {"zero_division": 0}),
    ("cohen_kappa_score", "1,000 classes", predicted(1000), {"weights": "quadratic"}),
    ("confusion_matrix", "1,000 listed classes", predicted(1000), {"labels": np.arange(1000)}),
    ("f1_score", "500 labels", tags(np.asarray), {"average": "macro"}),
    ("f1_score", "500 sparse labels", tags(sparse.csr_array), {"average": "samples"}),
    ("hamming_loss", "500 labels", tags(np.asarray), {}),
]
# The cases that ask for more than five times scikit-learn's speed.
HIGHER_TARGETS = {
    ("classification_report", M, True): 20,
    ("f1_score", 1000, False): 30,
    ("roc_auc_score", 1000, False): 30,
}


def both(name, make, options, rows, text):
    arguments = make(rows, text)
    if "pos_label" in options:
        options = {**options, "pos_label": str(NAMES[1]) if text else 1}

    def call(library):
        if name != "metric_at_thresholds":
            return partial(getattr(library, name), *arguments, **options)

        def f1_of_text(truth, pred):  # the predictions are 0 or 1, whatever the truth is
            return library.f1_score(truth == NAMES[1], pred)

        metric = f1_of_text if text else library.f1_score
        return partial(library.metric_at_thresholds, *arguments, metric)

    return {"fourfold": call(fourfold), "scikit-learn": call(sklearn)}


def among_peers(contenders, name, make, **options):
    """A case of the arrays suite, with this interface in the place of `evaluate`."""
    from benchmarks.suites import arrays  # its peers take seconds to import

    function, *size = contenders
    ours = partial(getattr(fourfold, name), *make(), **options)
    peers = getattr(arrays, function)(*size)
    return {peer: call for peer, call in peers.items() if peer not in SLOW_PEERS} | {
        "fourfold": ours
    }


def weighted_roc_auc(rows):
    make, weights = partial(inputs.binary_probabilities, rows), inputs.weights(rows)
    return among_peers(("weighted_roc_auc", rows), "roc_auc_score", make, sample_weight=weights)


def imports():
    return {
        name: Process([sys.executable, "-c", f"import {module}"])
        for name, module in (("fourfold", "fourfold.metrics"), ("numpy", "numpy"))
    }


def function_cases():
    for name, make, options in FUNCTIONS:
        has_labels = make not in (label_matrices, curve_points)
        for size, rows in (LOOP_SIZES if name in LOOPS else SIZES).items():
            for text in (False, True) if has_labels else (False,):
                kind = "strings" if text else "integers" if has_labels else "numbers"
                usual = 2 if make is label_matrices else 5
                target = HIGHER_TARGETS.get((name, rows, text), usual)
                contenders = partial(both, name, make, options, rows, text)
                yield Case(
                    f"{name}, {size} {kind}",
                    contenders,
                    target,
                    seconds=0.25 if rows == M else 0.05,
                )


def wide_cases():
    for name, title, make, options in WIDE:
        contenders = partial(both, name, make, options, 10_000, False)
        yield Case(f"{name}, 10,000 rows of {title}", contenders, 2, seconds=0.05)


def peer_cases():
    scores, labels = inputs.binary_probabilities, inputs.class_labels
    for title, target, contenders, name, make in [
        ("ROC AUC, 10M", 10, ("roc_auc", 10 * M), "roc_auc_score", scores),
        ("ROC AUC, 100k", 3, ("roc_auc", 100_000), "roc_auc_score", scores),
        ("AP, 10M", 5, ("average_precision", 10 * M), "average_precision_score", scores),
        ("binary F1, 10M", 5, ("f1", 10 * M), "f1_score", partial(labels, classes=2)),
        ("2-class matrix, 10M", 5, ("confusion", 10 * M, 2), "confusion_matrix", labels),
        ("10-class matrix, 10M", 10, ("confusion", 10 * M, 10), "confusion_matrix", labels),
    ]:
        run = partial(among_peers, contenders, name, partial(make, *contenders[1:]))
        yield Case(f"peers: {title}", run, target, seconds=0.5)
    yield Case("peers: weighted AUC, 10M", partial(weighted_roc_auc, 10 * M), 2)
    make = partial(inputs.class_probabilities, M, 10)
    run = partial(among_peers, ("one_vs_rest_auc", M, 10), "roc_auc_score", make, multi_class="ovr")
    yield Case("peers: one-vs-rest AUC, 1M x 10", run, 5)


def cases():
    yield Case("import, against NumPy's", imports, 1 / 1.5)
    yield from function_cases()
    yield from wide_cases()
    yield from peer_cases()
