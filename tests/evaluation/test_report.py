import json
import pickle
from math import isnan, log

import numpy as np
import pytest
from cases import KINDS, assert_same, generated

import fourfold as ff


@pytest.mark.parametrize("rows", [1, 2, 60])
@pytest.mark.parametrize("kind", KINDS)
def test_to_dict_is_strict_json_with_the_promised_keys(kind, rows):
    report = generated(kind, rows, weighted=rows == 2).but(task=kind.split()[0]).report()
    data = report.to_dict()
    assert json.loads(json.dumps(data, allow_nan=False)) == data
    promised = "schema_version task rows labels positive threshold confusion metrics classes"
    assert data.keys() >= {*promised.split(), "findings", "slices"}
    assert list(data["classes"]) == list(map(str, data["labels"]))
    for scope in (data, *data["classes"].values()):
        for entry in scope["metrics"].values():
            assert entry.keys() >= {"value", "low", "high", "se", "method"}
            assert (entry["value"] is None) == bool(entry.get("reason"))
    assert all(finding.keys() == {"code", "message"} for finding in data["findings"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_and_its_estimates_can_be_pickled(kind):
    report = generated(kind).but(by=np.arange(60) % 2).report()
    assert_same(pickle.loads(pickle.dumps(report)), report)
    assert pickle.loads(pickle.dumps(report["accuracy"])) == report["accuracy"]


def test_an_estimate_acts_as_its_value():
    recall = ff.evaluate([1, 1, 1, 1, 0], [1, 1, 1, 0, 0])["sensitivity"]
    assert (float(recall), f"{recall:.0%}") == (0.75, "75%")
    assert recall.low < 0.75 < recall.high


def test_no_confidence_means_no_intervals():
    report = generated("multiclass scores").but(confidence=None).report()
    estimates = [*report.metrics.values(), *report.classes[0].metrics.values()]
    assert {(own.low, own.high, own.se, own.method) for own in estimates} == {(None,) * 4}


def test_counts_are_whole_numbers_unless_weighted():
    assert repr(ff.evaluate([1, 1], [1, 1])["tp"].value) == "2"
    assert ff.evaluate([1, 1], [1, 1], weights=[1, 0.5])["tp"].value == 1.5


@pytest.mark.parametrize(
    ("case", "name", "message"),
    [
        (generated("binary labels"), "recal", "Did you mean 'recall'"),
        (generated("binary labels"), "roc_auc", "roc_auc needs scores"),
        (generated("binary scores"), "log_loss_macro", "no average over classes"),
        (generated("binary scores"), "top_2_accuracy", "is for multiclass tasks"),
        (generated("multiclass labels"), "f1", "Ask for f1_macro, f1_weighted or f1_micro"),
        (generated("binary scores").but(metrics="f1"), "roc_auc", "name it in metrics"),
    ],
)
def test_a_metric_that_is_not_there(case, name, message):
    report = case.report()
    assert name not in report
    with pytest.raises(KeyError, match=message):
        report[name]


def test_metrics_lists_only_those_asked_for():
    report = generated("multiclass scores").but(metrics=["acc", "f1", "auc_ovr"]).report()
    wanted = ["accuracy", "f1_macro", "f1_weighted", "f1_micro", "roc_auc_macro"]
    assert list(report.metrics) == wanted


def test_a_positive_class_among_many_gives_the_bare_names():
    report = generated("multiclass scores").but(positive=2).report()
    for name in ("recall", "f1", "roc_auc"):
        assert report[name].value == report.classes[2][name].value
    assert report["accuracy"].value == report["recall_micro"].value


def test_baselines():
    report = ff.evaluate([0] * 8 + [1] * 2, scores=[0.9] * 3 + [0.1] * 6 + [0.9])
    wanted = {
        "accuracy": 0.8,
        "precision": 0.2,
        "recall": 0.4,
        "mcc": 0.0,
        "roc_auc": 0.5,
        "average_precision": 0.2,
        "brier": 0.16,
        "log_loss": -0.8 * log(0.8) - 0.2 * log(0.2),
    }
    assert_same({name: report.baseline(name) for name in wanted}, wanted)
    assert isnan(generated("binary scores").but(metrics="f1").report().baseline("roc_auc"))


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_a_model_that_gives_only_the_shares_scores_the_baselines(task):
    case = generated(f"{task} scores")
    truth = case.arrays["truth"]
    shares = np.bincount(truth) / 60 if task == "multiclass" else truth.mean(axis=0)
    report = case.but(scores=np.broadcast_to(shares, case.arrays["scores"].shape)).report()
    known = {name: own.value for name, own in report.metrics.items()}
    known = {name: value for name, value in known.items() if not isnan(report.baseline(name))}
    assert len(known) > 20
    assert_same({name: report.baseline(name) for name in known}, known)


def test_confused_pairs_stand_in_for_a_huge_matrix():
    truth = np.append(np.arange(3000), [5, 5, 9])
    report = ff.evaluate(truth, np.append(np.arange(3000), [7, 7, 1]), metrics="accuracy")
    assert (report.confusion, report.confused_pairs()) == (None, [(5, 7, 2), (9, 1, 1)])


@pytest.mark.parametrize("backend", ["polars", "pandas"])
def test_to_frame(backend):
    report = ff.evaluate([0, 1, 1], [0, 0, 0])
    frame = report.to_frame(backend)
    assert type(frame).__module__.startswith(backend)
    assert list(frame["metric"]) == list(report.metrics)
    wanted = [own.value for own in report.metrics.values()]
    np.testing.assert_array_equal(frame["value"].to_numpy(), wanted)
