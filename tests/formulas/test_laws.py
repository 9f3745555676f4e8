"""What must hold of every metric that a report lists."""

from math import isnan

import numpy as np
import pytest
from cases import KINDS, assert_same, generated, values_of

from fourfold.formulas.catalogue import CATALOGUE, lookup

pytestmark = pytest.mark.parametrize("kind", KINDS)


def test_the_laws_reach_every_metric_of_the_task(kind):
    report = generated(kind, classes=6).report()
    listed = {lookup(name).metric.name for name in report.metrics} | set(report.classes[1].metrics)
    assert listed == {
        name
        for name, metric in CATALOGUE.items()
        if report.task in metric.tasks and (metric.reads == "predictions" or "labels" not in kind)
    }


@pytest.mark.parametrize("weighted", [False, True])
def test_row_order(kind, weighted, limits, rng):
    case = generated(kind, 90, weighted, classes=6)
    assert_same(case.take(rng.permutation(90)).report(), case.report())


@pytest.mark.parametrize("names", [list("dacfbe"), [70, -3, 10**12, 5, 0, 2]])
def test_renamed_labels(kind, names):
    case = generated(kind, classes=6)
    if kind.startswith("multilabel"):
        renamed = case.but(labels=names)
    else:
        roles = case.arrays.keys() & {"truth", "pred"}
        options = {"positive": names[1]} if kind.startswith("binary") else {"labels": names}
        renamed = case.but(
            **{role: np.array(names)[case.arrays[role]] for role in roles}, **options
        )
    wanted = {
        key if isinstance(key, str) else (names[key[0]], key[1]): value
        for key, value in values_of(case.report()).items()
    }
    assert_same(values_of(renamed.report()), wanted)


def test_whole_weights_are_repeats(kind, limits, rng):
    case, repeats = generated(kind, classes=6), rng.integers(4, size=60)
    repeated = case.take(np.arange(60).repeat(repeats))
    assert_same(values_of(case.but(weights=repeats).report()), values_of(repeated.report()))


def test_weights_of_one_change_nothing(kind):
    case = generated(kind, classes=6)
    assert_same(case.but(weights=np.ones(60)).report(), case.report())


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_the_scale_of_weights_moves_only_counts(kind, scale):
    case = generated(kind, weighted=True, classes=6)
    scaled = case.but(weights=case.arrays["weights"] * scale).report()
    for name, estimate in case.report().metrics.items():
        unit = scale if lookup(name).metric.is_count else 1
        got = scaled[name].to_dict()
        got |= {key: got[key] and got[key] / unit for key in ("value", "low", "high", "se")}
        assert_same(got, estimate.to_dict(), where=name)


def test_rows_of_weight_zero_are_as_if_absent(kind, limits, rng):
    case, counts = generated(kind, 90, weighted=True, classes=6), rng.random(90) < 0.7
    wanted = case.take(counts).report()
    for role, values in case.arrays.items():
        stray = 1 if kind == "multilabel labels" else 99  # or the columns would be tokens
        values[~counts] = {"weights": 0, "scores": np.nan}.get(role, stray)
    assert_same(case.report(), wanted)


def test_a_metric_alone_is_as_in_the_full_report(kind):
    case = generated(kind, weighted=True, classes=6)
    for name, estimate in case.report().metrics.items():
        assert_same(case.but(metrics=[name]).report()[name].to_dict(), estimate.to_dict())


@pytest.mark.parametrize("rows", [1, 2, 3, 5, 8, 40])
def test_a_value_is_in_its_range_and_interval_or_has_a_reason(kind, rows):
    case = generated(kind, rows, weighted=rows % 2 == 1, seed=rows, classes=6)
    report = case.but(task=kind.split()[0]).report()
    for metrics in (report.metrics, *(own.metrics for own in report.classes.values())):
        for name, estimate in metrics.items():
            lowest, highest = lookup(name).metric.bounds
            if isnan(estimate.value):
                assert estimate.reason, name
            else:
                assert lowest <= estimate.value <= highest, name
                assert estimate.low <= estimate.value <= estimate.high, name


def test_a_perfect_model_is_no_worse_on_any_metric(kind):
    case = generated(kind, 200, classes=6)
    truth = case.arrays["truth"]
    sure = np.eye(6)[truth] if kind.startswith("multiclass") else truth
    outputs = {"pred": truth, "scores": 100.0 * sure - 50 if "logits" in kind else sure}
    perfect = case.but(**{role: outputs[role] for role in case.arrays.keys() & outputs}).report()
    for name, estimate in case.report().metrics.items():
        sign = {"higher": 1, "lower": -1, None: 0}[lookup(name).metric.better]
        assert not sign * (perfect[name].value - estimate.value) < 0, name
