"""These tests run on the back end that KERAS_BACKEND names."""

from pathlib import Path

import keras
import numpy as np
import pytest

OTHERS_WARNINGS = [
    # Keras hands torch's tensors to `np.array`.
    "ignore:__array__ implementation doesn't accept a copy keyword:DeprecationWarning",
    # torch's compiler imports a deprecated part of torch.
    "ignore:`torch.jit.script_method` is deprecated:DeprecationWarning",
    # torch's compiler looks at the gradient of every tensor that it meets.
    "ignore:The .grad attribute of a Tensor that is not a leaf:UserWarning",
]


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.filterwarnings(*OTHERS_WARNINGS))


@pytest.fixture(autouse=True)
def _seeded():
    keras.utils.set_random_seed(0)


@pytest.fixture(params=["in NumPy", "by the back end"])
def measure(request, monkeypatch):
    """Feed a metric some batches, each (truth, scores) or with weights, and give its result."""
    if request.param == "by the back end":  # as in a compiled step, or on an accelerator
        monkeypatch.setattr("fourfold.keras.tensors._is_at_hand", lambda values: False)

    def measured(metric, *batches):
        for batch in batches:
            metric.update_state(*map(keras.ops.convert_to_tensor, batch))
        return np.asarray(keras.ops.convert_to_numpy(metric.result()), np.float64)

    return measured


@pytest.fixture(scope="session")
def data():
    """(truth, scores, weights) for each task. Sizes are shared, since JAX compiles for each."""
    random = np.random.default_rng(1)
    rows, classes = 240, 4
    weights = random.uniform(0, 2, rows).astype(np.float32)
    labels = (random.random((rows, classes)) < 0.3).astype(np.float32)
    sigmoids = 1 / (1 + np.exp(1 - 1.5 * labels - random.normal(size=labels.shape)))
    numbers = random.choice(classes, rows, p=[0.5, 0.25, 0.15, 0.1]).astype(np.int32)
    one_hot = np.eye(classes, dtype=np.float32)[numbers]
    odds = np.exp(random.normal(size=one_hot.shape) + one_hot)
    sigmoids, softmax = sigmoids.astype(np.float32), (odds.T / odds.sum(1)).T.astype(np.float32)
    return {
        "binary": (labels[:, :1].copy(), sigmoids[:, :1].copy(), weights),
        "multilabel": (labels, sigmoids, weights),
        "one-hot": (one_hot, softmax, weights),
        "sparse": (numbers, softmax, weights),
    }


@pytest.fixture
def echo():
    """Make a model whose output is its input, so that a test chooses the scores."""

    def compiled(columns, **options):
        model = keras.Sequential([keras.Input((columns,)), keras.layers.Identity()])
        model.compile(loss=lambda truth, scores: scores[:, 0], **options)
        return model

    return compiled
