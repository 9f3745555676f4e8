"""What a program sees when it changes its import, and where it is refused instead."""

import inspect
import pickle
import subprocess
import sys
import warnings
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import exceptions
from sklearn import metrics as sklearn

from fourfold import InputError, metrics

FUNCTIONS = [name for name in metrics.__all__ if name.islower()]


def parameters(function):
    return [
        (own.name, own.kind, repr(own.default))
        for own in inspect.signature(function).parameters.values()
    ]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signature_and_pickling(name):
    function = getattr(metrics, name)
    assert parameters(function) == parameters(getattr(sklearn, name))
    assert pickle.loads(pickle.dumps(function)) is function
    assert function.__name__ == name


def test_works_without_importing_scikit_learn_or_scipy():
    program = """
import sys, warnings
from fourfold import metrics
warnings.simplefilter("ignore", metrics.UndefinedMetricWarning)
metrics.classification_report([0, 1], [0, 0])
metrics.roc_auc_score([0, 1], [0.2, 0.7])
print(*{"sklearn", "scipy", "pandas", "polars"}.intersection(sys.modules), end="")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("owner", [exceptions, metrics])
def test_a_filter_on_either_warning_class_silences_it(owner):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", owner.UndefinedMetricWarning)
        assert metrics.precision_score([0, 1], [0, 0]) == 0


def test_a_warning_points_at_the_caller_and_pickles():
    with pytest.warns(metrics.UndefinedMetricWarning, match="no predicted positive") as caught:
        metrics.precision_score([0, 1], [0, 0])
    assert caught[0].filename == __file__
    copy = pickle.loads(pickle.dumps(caught[0].message))
    assert isinstance(copy, exceptions.UndefinedMetricWarning)
    assert str(copy) == str(caught[0].message)


def test_old_spellings_work_and_warn():
    with pytest.warns(FutureWarning, match="y_proba"):
        assert metrics.log_loss([0, 1], y_pred=[0.5, 0.5]) == pytest.approx(np.log(2))
    with pytest.warns(FutureWarning, match="pos_label"):
        tp = metrics.confusion_matrix_at_thresholds([0, 1], [0.2, 0.7], 0)[3]
    assert tp.tolist() == [0, 1]


REVERSED = pd.Series([1, 0], index=[1, 0])
OWL_FIRST = pd.DataFrame({"owl": [0.75, 0.25], "bee": [0.25, 0.75]})
TAGS = pd.DataFrame({"a": [1, 0], "b": [0, 1]})


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("accuracy_score", ([1, 0, 1], [1, 0, 0]), {"sample_weight": [1, 1, -1]}, "-1.0 in row 2"),
        ("accuracy_score", (pd.Series([0, 1]), REVERSED), {}, "another order"),
        ("roc_auc_score", (pd.Series([0, 1]), REVERSED), {}, "another order"),
        ("f1_score", (REVERSED, [0, 1]), {"sample_weight": pd.Series([1, 2])}, "another order"),
        ("log_loss", (["owl", "bee"], OWL_FIRST), {}, "named 'owl', 'bee'"),
        ("accuracy_score", (TAGS, TAGS[["b", "a"]]), {}, "same order"),
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": ["0", "1"]}, "never match"),
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": [1, 1, 0]}, "each class once"),
        ("confusion_matrix", ([1, 1, 0], [1, 1, 0]), {"sample_weight": [2**62] * 3}, "int64"),
        ("brier_score_loss", ([0, 1], [0.2, 0.7]), {"pos_label": 7}, "not among"),
        ("f1_score", ([[-1, 1]], [[1, -1]]), {"average": "micro"}, "must be 0 or 1"),
        ("det_curve", ([0, 1], [0.2, 0.7]), {"sample_weight": [1, 0]}, "both positive and"),
    ],
)
def test_input_that_scikit_learn_gets_wrong_is_refused(name, arguments, options, message):
    with pytest.raises(InputError, match=message):
        getattr(metrics, name)(*arguments, **options)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("accuracy_score", ([0, 1], [0.1, 0.9]), {}, "y_pred has the value 0.1 in row 0"),
        ("accuracy_score", ([0, nan], [0, 1]), {}, "y_true has a missing label in row 1"),
        ("accuracy_score", ([0, 1], ["0", "1"]), {}, "both as text"),
        ("accuracy_score", ([0], [0, 1]), {}, r"\(1,\).*\(2,\)"),
        ("accuracy_score", ([], []), {}, "at least one value"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [0, 0]}, "no rows"),
        ("accuracy_score", ([0, 1], [0, 1]), {"normalize": "yes"}, "True or False"),
        ("f1_score", ([0, 1], [0, 1]), {"average": "mean"}, "average must be one of"),
        ("f1_score", ([0, 1], [0, 1]), {"zero_division": 0.5}, "zero_division must be"),
        ("f1_score", ([[0, 1]], [[0, 1]]), {"average": None, "labels": [2]}, "from 0 to 1"),
        ("roc_auc_score", ([0, 1], [0.5, nan]), {}, "y_score has .* in row 1"),
        ("roc_auc_score", ([0, 1], [-inf, 0.5]), {}, "y_score has .* in row 0"),
        ("roc_auc_score", ([0, 1], [[0.5, 0.5]] * 2), {}, "one score a row"),
        ("roc_auc_score", ([0, 1, 2], np.eye(3)), {}, "set multi_class"),
        ("roc_auc_score", ([0, 1, 2], np.ones((3, 3))), {"multi_class": "ovr"}, "sum to 1"),
        ("roc_curve", (["a", "b"], [0.2, 0.7]), {}, "Set pos_label"),
        ("log_loss", ([0, 1], [0.2, 1.5]), {}, "1.5 in row 1"),
        ("log_loss", ([0, 7], [0.2, 0.5]), {"labels": [0, 1]}, "holds 7"),
        ("auc", ([1, 0, 2], [1, 1, 1]), {}, "rises and falls"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn")
def test_bad_input_is_an_error_in_both(name, arguments, options, message):
    with pytest.raises(InputError, match=message):
        getattr(metrics, name)(*arguments, **options)
    with pytest.raises(ValueError, match=r"\w"):
        getattr(sklearn, name)(*arguments, **options)


def test_unrelated_pandas_indexes_pair_by_position():
    truth = pd.Series([0, 1, 1], index=[17, 4, 9])
    assert metrics.accuracy_score(truth, pd.Series([0, 1, 0])) == pytest.approx(2 / 3)


@pytest.mark.parametrize("labels", [None, [0, 1]])
def test_hinge_loss_warns_that_a_lone_positive_class_is_read_as_negative(labels):
    with pytest.warns(UserWarning, match="read as the negative class"):
        loss = metrics.hinge_loss([1, 1], [2.0, 0.5], labels=labels)
    assert loss == sklearn.hinge_loss([1, 1], [2.0, 0.5], labels=labels)


def test_kappa_of_many_classes_makes_no_table():
    truth = np.arange(20_000)  # 3 GB as a table
    kappa = metrics.cohen_kappa_score(truth, truth[::-1], weights="quadratic")
    assert kappa == pytest.approx(-1)


@pytest.mark.parametrize("points", [2**16 + 1, 2**16 + 2])
def test_auc_across_the_edge_of_a_block(points):
    x = np.linspace(0, 1, points) ** 2
    assert metrics.auc(x, 1 + x) == pytest.approx(1.5, abs=1e-12)
    x[-2] = 2
    with pytest.raises(ValueError, match="rises and falls"):
        metrics.auc(x, x)


def test_sparse_labels_stay_sparse():
    truth = sparse.eye_array(300_000, format="csr")  # 90 GB even as booleans
    pred = truth + sparse.eye_array(300_000, k=1)
    assert metrics.recall_score(truth, pred, average="macro") == 1
    assert metrics.accuracy_score(truth, pred, normalize=False) == 1


@pytest.mark.parametrize("name", ["hinge_loss", "log_loss", "roc_curve", "top_k_accuracy_score"])
def test_read_only_arrays_are_enough(name, compare):
    truth, scores = np.array([0, 1, 2, 1]), np.asfortranarray([[0.5, 0.25, 0.25]] * 4)
    truth.flags.writeable = scores.flags.writeable = False
    compare(name, *((truth % 2, scores[:, 0]) if name == "roc_curve" else (truth, scores)))
