"""Values that are at hand are counted in NumPy, with the answers of the back end."""

import keras
import numpy as np
import pytest

import fourfold.keras as fk

METRICS = [
    fk.BinaryAccuracy,
    fk.CategoricalAccuracy,
    lambda: fk.TopKCategoricalAccuracy(2),
    lambda: fk.Precision([0.2, 0.4], top_k=2),
    lambda: fk.Recall(class_id=1),
    fk.F1Score,
    fk.MCC,
    fk.AUC,
    lambda: fk.AUC(20, "PR"),
    lambda: fk.PrecisionAtRecall(0.5),
]


def batch_of(rows):
    random = np.random.default_rng(0)
    truth = np.eye(4, dtype=np.float32)[random.integers(0, 4, rows)]
    scores = (random.integers(0, 8, truth.shape) + truth) / 8  # with ties
    return truth, scores.astype(np.float32), random.integers(0, 3, rows).astype(np.float32)


@pytest.mark.parametrize("rows", [(0,), (40_000,), (3, 700)], ids=str)
@pytest.mark.parametrize("make", METRICS)
def test_any_size_and_shape(make, rows, monkeypatch):
    batch = batch_of(rows)

    def answers():
        return [keras.ops.convert_to_numpy(make()(*given)) for given in (batch, batch[:2])]

    on_host = answers()
    monkeypatch.setattr("fourfold.keras.tensors._is_at_hand", lambda values: False)
    np.testing.assert_allclose(on_host, answers(), 1e-5)


@pytest.mark.parametrize("make", METRICS)
def test_answers_are_tensors_that_later_batches_leave_alone(make):
    metric, batch = make(), batch_of((50,))
    answers = [metric(*batch), metric.true_positives, metric.false_negatives]
    before = [keras.ops.convert_to_numpy(own).copy() for own in answers]
    metric.update_state(*batch_of((60,)))
    for answer, expected in zip(answers, before, strict=True):
        assert keras.ops.is_tensor(answer)
        assert keras.backend.standardize_dtype(answer.dtype) == "float32"
        np.testing.assert_array_equal(keras.ops.convert_to_numpy(answer), expected)


@pytest.mark.parametrize("make", METRICS)
def test_a_fault_in_a_large_batch_gives_nan(make, measure):
    truth, scores, _ = batch_of((40_000,))
    scores[-1] = np.nan
    assert np.isnan(measure(make(), (truth, scores))).all()


def test_arrays_may_meet_a_state_that_is_being_traced():
    metric, (truth, scores, _) = fk.TruePositives(), batch_of((50,))
    state = [variable.value for variable in metric.variables]

    def update(state):
        return metric.stateless_result(metric.stateless_update_state(state, truth, scores))

    if keras.backend.backend() == "jax":
        update = pytest.importorskip("jax").jit(update)
    elif keras.backend.backend() == "tensorflow":
        update = pytest.importorskip("tensorflow").function(update)
    assert float(update(state)) == truth[scores > 0.5].sum()
    assert float(metric.result()) == 0
