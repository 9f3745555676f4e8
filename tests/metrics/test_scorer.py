"""Model selection with `scorer`, and with the functions through `make_scorer`."""

import pickle
from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from fourfold import InputError, metrics
from fourfold.metrics.scorer import scorer

ANY_CLASSES = """accuracy balanced_accuracy matthews_corrcoef f1_macro f1_micro precision_weighted
recall_macro jaccard_macro neg_log_loss neg_brier_score d2_log_loss_score d2_brier_score
roc_auc_ovr roc_auc_ovr_weighted roc_auc_ovo roc_auc_ovo_weighted"""
BINARY = "f1 precision recall jaccard roc_auc average_precision"
# scikit-learn's scorers for these two take no weights.
LIKELIHOOD_RATIOS = "positive_likelihood_ratio neg_negative_likelihood_ratio"
MULTILABEL = """accuracy f1_micro f1_macro f1_samples precision_samples recall_samples
jaccard_samples roc_auc average_precision"""


def rows(classes=2):
    return make_classification(240, n_classes=classes, n_informative=4, random_state=0)


def assert_as_scikit_learn(names, model, x, y, **options):
    names = names.split()
    model.fit(x[:120], y[:120])
    expected = {name: get_scorer(name)(model, x[120:], y[120:], **options) for name in names}
    assert scorer(names)(model, x[120:], y[120:], **options) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, np.arange(120) % 3 + 0.5])
def test_binary_names(weights):
    names = f"{ANY_CLASSES} {BINARY} {LIKELIHOOD_RATIOS if weights is None else ''}"
    assert_as_scikit_learn(names, LogisticRegression(), *rows(), sample_weight=weights)


def test_multiclass_names():
    assert_as_scikit_learn(f"{ANY_CLASSES} top_k_accuracy", LogisticRegression(), *rows(4))
    assert_as_scikit_learn("average_precision", KNeighborsClassifier(), *rows(4))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_multilabel_names():
    x, y = make_multilabel_classification(240, random_state=0)
    assert_as_scikit_learn(MULTILABEL, KNeighborsClassifier(), x, y)


def test_decision_values_serve_for_ranking_but_not_as_probabilities():
    model, (x, y) = LinearSVC(), rows()
    assert_as_scikit_learn("f1 roc_auc average_precision", model, x, y)
    with pytest.raises(InputError, match="neg_log_loss needs predict_proba"):
        scorer("neg_log_loss")(model, x, y)


def test_text_labels_need_a_positive_class_only_where_it_matters():
    model, (x, y) = LogisticRegression(), rows()
    y = np.array(["fraud", "legit"])[y]
    assert_as_scikit_learn("accuracy f1_macro roc_auc neg_log_loss", model, x, y)
    with pytest.raises(InputError, match="which class is positive"):
        scorer(["accuracy", "f1"])(model, x, y)
    fraud_score = model.predict_proba(x)[:, 0]
    assert scorer(["recall", "ap"], positive="fraud")(model, x, y) == pytest.approx(
        {
            "recall": metrics.recall_score(y, model.predict(x), pos_label="fraud"),
            "ap": metrics.average_precision_score(y, fraud_score, pos_label="fraud"),
        }
    )


def test_higher_is_always_better():
    x, y = rows()
    model = LogisticRegression().fit(x, y)
    scores = scorer(["log_loss", "neg_log_loss", "fpr", "specificity"])(model, x, y)
    assert list(scores) == ["neg_log_loss", "neg_fpr", "specificity"]
    assert scores["neg_fpr"] == pytest.approx(scores["specificity"] - 1)


@pytest.mark.parametrize(
    ("names", "message"),
    [(["neg_f1"], "without 'neg_'"), (["recal"], "Did you mean"), ([], "one or more")],
)
def test_bad_names_are_refused_before_any_fit(names, message):
    with pytest.raises(InputError, match=message):
        scorer(names)


def test_the_model_is_asked_once_for_each_output():
    calls = Counter()

    class Counted:
        classes_ = np.array([0, 1])

        def predict(self, x):
            calls["predict"] += 1
            return (x > 0.5).astype(int)

        def predict_proba(self, x):
            calls["predict_proba"] += 1
            return np.stack([1 - x, x], axis=1)

    x, y = np.array([0.1, 0.6, 0.4, 0.9]), [0, 0, 1, 1]
    scorer(["f1", "mcc", "roc_auc", "brier"])(Counted(), x, y)
    scorer(["f1", "mcc"])(Counted(), x, y)
    assert calls == {"predict": 2, "predict_proba": 1}


def test_cross_validation():
    names = ["f1", "roc_auc", "neg_log_loss"]
    ours, theirs = (
        cross_validate(LogisticRegression(), *rows(), scoring=scoring, cv=3)
        for scoring in (pickle.loads(pickle.dumps(scorer(names))), names)
    )
    for name in names:
        np.testing.assert_allclose(ours[f"test_{name}"], theirs[f"test_{name}"])
    by_function = make_scorer(metrics.roc_auc_score, response_method="decision_function")
    scores = cross_val_score(LogisticRegression(), *rows(), scoring=by_function, cv=3)
    np.testing.assert_allclose(scores, theirs["test_roc_auc"])


def test_grid_search_in_other_processes():
    def scores(scoring, jobs):
        grid = {"C": [0.01, 1]}
        search = GridSearchCV(LogisticRegression(), grid, scoring=scoring, refit="f1", n_jobs=jobs)
        return search.fit(*rows()).cv_results_["mean_test_f1"]

    expected = scores(["f1"], 1)
    np.testing.assert_allclose(scores(scorer(["f1", "roc_auc"]), 2), expected)
    np.testing.assert_allclose(scores({"f1": make_scorer(metrics.f1_score)}, 2), expected)
