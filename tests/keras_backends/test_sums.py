"""Counts stay exact where float32 does not."""

import keras
import numpy as np
import pytest

import fourfold.keras as fk
from fourfold.keras.sums import PairedSums


def test_counts_go_on_past_two_to_the_24(measure):
    assert measure(fk.TruePositives(), ([1], [0.9], [2**24]), *[([1], [0.9])] * 10) == 2**24 + 10


def test_one_batch_can_pass_two_to_the_24(measure):
    ones = np.ones(2**24 + 10, np.float32)
    assert measure(fk.TruePositives(), (ones, ones)) == 2**24 + 10


def test_weights_do_not_drift_in_a_large_batch(measure):
    ones = np.ones(100_000, np.float32)
    assert measure(fk.TruePositives(), (ones, ones, ones / 10)) == pytest.approx(10_000, 2e-5)


@pytest.mark.parametrize("on_host", [False, True])
def test_a_pair_of_float32_holds_the_exact_sum(on_host):
    """JAX always uses the pair, and torch does on a device without float64."""
    metric = keras.Metric()
    sums = PairedSums(metric, 3)
    random = np.random.default_rng(0)
    expected = np.zeros(3)
    for scale in (2**30, 1, 1, 1):
        slots, weights = (
            random.integers(0, 3, 5_000, np.int32),
            random.integers(0, 9, 5_000) * scale,
        )
        if on_host:
            sums.add_totals(np.bincount(slots, weights))
        else:
            sums.add(keras.ops.array(slots), keras.ops.array(weights.astype(np.float32)))
        expected += np.bincount(slots, weights)
    held = sum(variable.numpy().astype(np.float64) for variable in metric.variables)
    np.testing.assert_array_equal(held, expected)
    read = keras.ops.convert_to_numpy(sums.read("float32"))
    np.testing.assert_array_equal(read, expected.astype(np.float32))


def test_any_batches_give_one_answer(data, measure):
    truth, scores, _ = data["binary"]
    order = np.random.default_rng(0).permutation(len(truth)).reshape(-1, 4)
    for kind in (fk.AUC, fk.MCC):
        in_parts = measure(kind(), *((truth[rows], scores[rows]) for rows in order))
        assert in_parts == measure(kind(), (truth, scores))
