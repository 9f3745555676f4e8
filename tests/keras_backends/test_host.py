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


@pytest.mark.parametrize(
    "make",
    [
        *METRICS,
        lambda: fk.AUC(label_weights=[1, 2, 0, 3]),
        lambda: fk.AUC(2, multi_label=True),
        lambda: fk.SparseTopKCategoricalAccuracy(2),
        lambda: fk.SparseTopKCategoricalAccuracy(2, from_sorted_ids=True),
    ],
)
def test_a_batch_of_many_blocks_counts_as_its_parts_do(make):
    truth, scores, weights = batch_of((280_000,))
    if "Sparse" in type(make()).__name__:
        truth, scores = truth.argmax(1), scores * 8
    for own in (None, weights, 2.0):
        whole, in_parts = make(), make()
        whole.update_state(truth, scores, own)
        for rows in np.split(np.arange(len(truth)), 10):
            in_parts.update_state(truth[rows], scores[rows], own[rows] if own is weights else own)
        for cell in ("true_positives", "false_positives", "true_negatives"):
            found = (keras.ops.convert_to_numpy(getattr(one, cell)) for one in (whole, in_parts))
            np.testing.assert_allclose(*found, 1e-6)


def test_blocks_share_one_negative_class():
    signed, scores = np.repeat([-1, 1], 600_000), np.zeros(1_200_000)
    assert float(fk.BinaryAccuracy()(signed, scores)) == 0.5
    signed[-1] = 0
    assert np.isnan(float(fk.BinaryAccuracy()(signed, scores)))


def test_a_long_vector_is_one_row():
    scores = np.arange(600_000, dtype=np.float32)
    truth = scores == scores[-1]
    for metric in (fk.CategoricalAccuracy(), fk.Precision(top_k=1)):
        assert float(metric(truth, scores)) == 1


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
