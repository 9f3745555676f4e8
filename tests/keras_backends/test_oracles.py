"""On sound input the metrics agree with Keras' own, and with scikit-learn."""

import inspect

import keras
import numpy as np
import pytest
from sklearn import metrics as sklearn

import fourfold.keras as fk

CELLS = ["TruePositives", "FalsePositives", "FalseNegatives", "TrueNegatives"]
CONSTRAINED = [
    ("PrecisionAtRecall", "recall"),
    ("RecallAtPrecision", "precision"),
    ("SensitivityAtSpecificity", "specificity"),
    ("SpecificityAtSensitivity", "sensitivity"),
]
LABEL_WEIGHTS = [1.0, 0.0, 2.0, 0.5]
AS_IN_KERAS = [
    ("BinaryAccuracy", "binary", {}),
    ("BinaryAccuracy", "multilabel", {"threshold": 0.3}),
    ("CategoricalAccuracy", "one-hot", {}),
    ("SparseCategoricalAccuracy", "sparse", {}),
    ("TopKCategoricalAccuracy", "one-hot", {"k": 2}),
    ("SparseTopKCategoricalAccuracy", "sparse", {"k": 3}),
    *((name, "binary", {"thresholds": [0.7, 0.2, 0.4]}) for name in CELLS),
    ("TruePositives", "multilabel", {}),
    ("Precision", "binary", {}),
    ("Precision", "one-hot", {"top_k": 2}),
    ("Precision", "one-hot", {"class_id": 1, "thresholds": 0.3}),
    ("Recall", "multilabel", {"thresholds": [0.7, 0.2, 0.4]}),
    ("Recall", "multilabel", {"top_k": 2, "class_id": 3, "thresholds": 0.6}),
    *(("F1Score", "one-hot", {"average": a}) for a in (None, "micro", "macro", "weighted")),
    ("FBetaScore", "multilabel", {"beta": 2.0, "threshold": 0.4}),
    *(
        ("AUC", "binary", {"num_thresholds": 20, "curve": curve, "summation_method": way})
        for curve in ("ROC", "PR", "PRGAIN")
        for way in ("interpolation", "minoring", "majoring")
    ),
    ("AUC", "binary", {"num_thresholds": 2}),
    ("AUC", "binary", {"thresholds": [0.7, 0.55, 0.6], "from_logits": True}),
    ("AUC", "multilabel", {"num_thresholds": 20, "label_weights": LABEL_WEIGHTS}),
    ("AUC", "multilabel", {"num_thresholds": 20, "multi_label": True, "num_labels": 4}),
    (
        "AUC",
        "multilabel",
        {"num_thresholds": 20, "multi_label": True, "label_weights": LABEL_WEIGHTS, "curve": "PR"},
    ),
    *((name, "binary", {target: 0.6, "num_thresholds": 20}) for name, target in CONSTRAINED),
    ("PrecisionAtRecall", "one-hot", {"recall": 0.1, "num_thresholds": 1, "class_id": 0}),
]


@pytest.mark.parametrize(("name", "task", "arguments"), AS_IN_KERAS, ids=str)
def test_value_is_that_of_keras(name, task, arguments, data, measure):
    batches = data[task][:2], data[task]  # one without weights, then one with
    metric = getattr(fk, name)(**arguments)
    expected = measure(getattr(keras.metrics, name)(**arguments), *batches)
    np.testing.assert_allclose(measure(metric, *batches), expected, 2e-5, strict=True)

    restored = keras.metrics.deserialize(keras.metrics.serialize(metric))
    assert type(restored) is type(metric)
    assert restored.get_config() == metric.get_config()
    np.testing.assert_allclose(measure(restored, *batches), expected, 2e-5)

    metric.reset_state()
    assert not measure(metric).any()


@pytest.mark.parametrize("name", [name for name in fk.__all__ if hasattr(keras.metrics, name)])
def test_arguments_are_those_of_keras(name):
    def arguments(module):
        listed = inspect.signature(getattr(module, name)).parameters.values()
        return [(one.name, one.name == "num_thresholds" or one.default) for one in listed]

    assert arguments(fk) == arguments(keras.metrics)
    assert any(name == case[0] for case in AS_IN_KERAS)


@pytest.mark.parametrize(
    ("name", "task", "arguments"),
    [
        ("Precision", "binary", {"thresholds": [0.7, 0.2, 0.4]}),
        ("AUC", "binary", {"num_thresholds": 20}),
        ("AUC", "multilabel", {"thresholds": [0.6, 0.3], "multi_label": True}),
        ("PrecisionAtRecall", "binary", {"recall": 0.6, "num_thresholds": 20}),
    ],
)
def test_cells_and_thresholds_are_those_of_keras(name, task, arguments, data):
    ours, theirs = (getattr(module, name)(**arguments) for module in (fk, keras.metrics))
    for metric in (ours, theirs):
        metric.update_state(*data[task][:2])
    np.testing.assert_allclose(ours.thresholds, list(theirs.thresholds))
    for cell in ("true_positives", "false_positives", "false_negatives", "true_negatives"):
        if hasattr(theirs, cell):
            np.testing.assert_array_equal(
                *(keras.ops.convert_to_numpy(getattr(one, cell)) for one in (ours, theirs))
            )


@pytest.mark.parametrize("from_logits", [False, True])
def test_default_thresholds_are_where_the_cells_are_counted(from_logits, data):
    truth, scores, _ = data["binary"]
    metric = fk.AUC(from_logits=from_logits)
    metric.update_state(truth, np.log(scores / (1 - scores)) if from_logits else scores)
    expected = (scores[truth == 1][:, None] > metric.thresholds).sum(0)
    np.testing.assert_array_equal(keras.ops.convert_to_numpy(metric.true_positives), expected)


def test_sorted_ids(data, measure):
    truth, scores, weights = data["sparse"]
    ids = np.argsort(-scores).astype(np.int32)
    metric = fk.SparseTopKCategoricalAccuracy(2, from_sorted_ids=True)
    expected = sklearn.top_k_accuracy_score(truth, scores, k=2, sample_weight=weights)
    # Past 2^24, neighbouring ids are one float32.
    assert measure(metric, (truth + 2**25, ids + 2**25, weights)) == pytest.approx(expected)


def specificity_score(truth, pred, sample_weight):
    return sklearn.recall_score(truth, pred, pos_label=0, sample_weight=sample_weight)


EXTRAS = [
    (fk.MCC, sklearn.matthews_corrcoef),
    (fk.BalancedAccuracy, sklearn.balanced_accuracy_score),
]


@pytest.mark.parametrize(
    ("kind", "oracle"),
    [*EXTRAS, (fk.Specificity, specificity_score), (fk.F1Score, sklearn.f1_score)],
)
def test_binary(kind, oracle, data, measure):
    truth, scores, weights = data["binary"]
    expected = oracle(truth[:, 0], scores[:, 0] > 0.5, sample_weight=weights)
    for batch in [(truth, scores), (truth[:, 0], scores), (truth[:, 0] > 0, scores[:, 0])]:
        assert measure(kind(), (*batch, weights)) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize("task", ["one-hot", "sparse"])
@pytest.mark.parametrize(("kind", "oracle"), EXTRAS)
def test_multiclass(kind, oracle, task, data, measure):
    truth, scores, weights = data["sparse"]
    expected = oracle(truth, scores.argmax(1), sample_weight=weights)
    assert measure(kind(), data[task]) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(("kind", "oracle"), EXTRAS)
def test_multilabel(kind, oracle, data, measure):
    truth, scores, weights = data["multilabel"]
    each = [
        oracle(y, s > 0.4, sample_weight=weights) for y, s in zip(truth.T, scores.T, strict=True)
    ]
    assert measure(kind(0.4), data["multilabel"]) == pytest.approx(np.mean(each), 1e-5)


def test_balanced_accuracy_leaves_out_a_class_without_rows(data, measure):
    truth, scores, _ = data["sparse"]
    recalls = sklearn.recall_score(truth, scores.argmax(1), average=None)
    result = measure(fk.BalancedAccuracy(), (truth, scores, (truth != 3).astype(np.float32)))
    assert result == pytest.approx(recalls[:3].mean())


def test_auc_of_each_label(data, measure):
    truth, scores, weights = data["multilabel"]
    expected = sklearn.roc_auc_score(truth, scores, sample_weight=weights)
    result = measure(fk.AUC(multi_label=True), data["multilabel"])
    assert result == pytest.approx(expected, abs=1e-3)


def rare_events(centre, spread, share=0.002):
    random = np.random.default_rng(2)
    truth = random.random(100_000) < share
    return truth, centre + spread * (random.normal(size=len(truth)) + 1.5 * truth)


def sigmoid(logits):
    return (1 / (1 + np.exp(-logits))).astype(np.float32)


@pytest.mark.parametrize("from_logits", [False, True])
@pytest.mark.parametrize(("centre", "spread"), [(-9, 1), (-7, 0.1), (-5, 4), (-40, 2), (9, 1)])
def test_auc_on_rare_events(centre, spread, from_logits, measure):
    truth, logits = rare_events(centre, spread)
    scores = logits.astype(np.float32) if from_logits else sigmoid(logits)
    exact = sklearn.roc_auc_score(truth, scores)
    low, result, high = (
        measure(fk.AUC(summation_method=way, from_logits=from_logits), (truth, scores))
        for way in ("minoring", "interpolation", "majoring")
    )
    assert result == pytest.approx(exact, abs=1e-3)
    assert low <= exact <= high


@pytest.mark.parametrize("from_logits", [False, True])
@pytest.mark.parametrize(("centre", "spread"), [(0, 0.03), (0.1, 0.03), (0, 0.005)])
def test_auc_of_an_untrained_model(centre, spread, from_logits, measure):
    truth, logits = (own[:5000] for own in rare_events(centre, spread, share=0.3))
    scores = logits.astype(np.float32) if from_logits else sigmoid(logits)
    result = measure(fk.AUC(from_logits=from_logits), (truth, scores))
    assert result == pytest.approx(sklearn.roc_auc_score(truth, scores), abs=2e-4)


def test_default_thresholds_reach_past_probabilities():
    scores = np.array([-300, -2.3, -0.1, 0, 0.5001, 1, 1.1, 7.7, 300], np.float32)
    metric = fk.AUC()
    metric.update_state(np.ones_like(scores), scores)
    expected = (scores[:, None] > metric.thresholds).sum(0)
    np.testing.assert_array_equal(keras.ops.convert_to_numpy(metric.true_positives), expected)


def test_other_curve_metrics_on_rare_events(measure):
    truth, logits = rare_events(-9, 1, share=0.02)
    batch = truth, sigmoid(logits)
    fpr, tpr, _ = sklearn.roc_curve(*batch, drop_intermediate=False)
    precision, recall, _ = sklearn.precision_recall_curve(*batch)
    area = sklearn.average_precision_score(*batch)
    assert measure(fk.AUC(curve="PR"), batch) == pytest.approx(area, abs=1e-3)
    for metric, best in [
        (fk.SensitivityAtSpecificity(0.9), tpr[fpr <= 0.1].max()),
        (fk.SpecificityAtSensitivity(0.9), 1 - fpr[tpr >= 0.9].min()),
        (fk.PrecisionAtRecall(0.5), precision[recall >= 0.5].max()),
        (fk.RecallAtPrecision(0.2), recall[precision >= 0.2].max()),
    ]:
        assert best - 0.01 < measure(metric, batch) <= best + 1e-6
