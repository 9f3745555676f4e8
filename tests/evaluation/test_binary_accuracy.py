import pickle
from math import isnan

import numpy as np
import pandas as pd
import pytest
import torch

import fourfold as ff


@pytest.mark.parametrize("hold", [list, np.array, torch.tensor, pd.DataFrame])
def test_columns_of_one(hold):
    accuracy = ff.BinaryAccuracy(name="binary_accuracy", dtype=None, threshold=0.5)
    accuracy.update_state(hold([[1], [0], [0], [1], [1]]), hold([[0.6], [0.2], [0.4], [0.95], [1]]))
    assert accuracy.result().numpy() == 1


def test_totals_weights_and_reset():
    accuracy, rows = ff.BinaryAccuracy(), ([1, 1, 0, 0], [0.98, 1, 0, 0.6])
    assert (accuracy(*rows), accuracy.total.numpy(), accuracy.count) == (0.75, 3, 4)
    accuracy.reset_state()
    assert isnan(accuracy.result())
    assert accuracy(*rows, sample_weight=[1, 0, 0, 1]) == 0.5


def test_a_score_on_the_threshold_is_negative():
    assert ff.BinaryAccuracy()([0, 0], [0.5, 0.5]) == 1
    assert ff.BinaryAccuracy(threshold=0.3)([0], np.float32([0.3])) == 1
    assert ff.BinaryAccuracy(threshold=0)([0, 0, 1], [-3.0, 0.0, 7.0]) == 1


@pytest.mark.parametrize("shape", [(6,), (6, 1), (3, 2), (3, 2, 1), (2, 3, 4), (2, 1, 3)])
def test_a_weight_covers_the_later_axes(shape, rng):
    truth, scores = rng.integers(2, size=shape), rng.random(shape)
    right, outputs = truth == (scores > 0.5), shape[-1] if len(shape) > 1 else 1
    for axes in range(len(shape) + 1):
        weights = np.array(rng.random(shape[:axes]))
        of_cells = np.broadcast_to(weights.T, shape[::-1]).T
        for given in (weights, weights[..., None]) if axes else (weights, float(weights)):
            accuracy = ff.BinaryAccuracy()
            assert accuracy(truth, scores, given) == pytest.approx(
                np.average(right, None, of_cells)
            )
            assert accuracy.count == pytest.approx(of_cells.sum() / outputs)


@pytest.mark.parametrize(("truth", "scores"), [((4,), (4, 1)), ((4, 1), (4,))])
def test_a_column_against_a_flat_array_is_not_broadcast(truth, scores):
    accuracy = ff.BinaryAccuracy()
    accuracy(
        np.reshape([0, 0, 1, 1], truth), np.reshape([0.1, 0.2, 0.8, 0.9], scores), [1, 1, 1, 2]
    )
    assert (accuracy.total, accuracy.count) == (5, 5)


def test_counts_go_on_past_float32():
    accuracy = ff.BinaryAccuracy(dtype="float32")
    accuracy([1], [0.9], 2**24)
    accuracy([1], [0.9])
    assert accuracy.total == 2**24 + 1


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (([0, 1], [0.1, np.nan]), "NaN score in row 1 "),
        (([[0, 1], [0, 1]], [[0.1, 0.2], [0.3, np.nan]]), "NaN score in row 1 "),
        (([0.1, 1], [0.8, 0.9]), "the value 0.1 in row 0 "),
        (([0, 1, 2], [0.8, 0.9, 0.9]), "needs two classes"),
        (([1], [0.1, 0.2]), "shape"),
        (([0, 1], [0.1, 0.2], [1, -1]), "the weight -1.0 in row 1 "),
        (([0, 1], [0.1, 0.2], [1]), r"shape \(2,\) but sample_weight has shape \(1,\)"),
        ((pd.Series([0, 1]), pd.Series([0.1, 0.9], index=[1, 0])), "indexes"),
    ],
)
def test_a_refused_batch_changes_nothing(batch, message):
    accuracy = ff.BinaryAccuracy()
    accuracy([1], [0.9])
    with pytest.raises(ff.InputError, match=message):
        accuracy.update_state(*batch)
    assert (accuracy.total, accuracy.count) == (1, 1)


def test_a_batch_with_no_row_that_counts():
    accuracy = ff.BinaryAccuracy()
    accuracy([], [])
    accuracy([1], [0.9], [0])
    assert accuracy.count == 0


def test_merging_needs_the_same_threshold():
    one = ff.BinaryAccuracy("mine", threshold=0.2)
    other = ff.BinaryAccuracy(**one.get_config())
    one([1], [0.3])
    other([0, 0, 0], [0.3, 0.1, 0.1])
    one.merge_state([pickle.loads(pickle.dumps(other))])
    with pytest.raises(ff.InputError, match="same threshold"):
        one.merge_state([other, ff.BinaryAccuracy()])
    assert (one.result(), other.name) == (0.75, "mine")
