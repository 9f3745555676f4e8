"""fourfold's metrics against Keras' own: in a training step, and outside a model.

A process holds one back end, so `main` starts one for each. For a single back end and some cases:
KERAS_BACKEND=jax python -m benchmarks.suites.keras_step [PATTERN]
"""

import importlib.util
import os
import re
import statistics
import subprocess
import sys
import time
from functools import lru_cache, partial

import numpy as np

from benchmarks import harness, inputs

BACKENDS = ("jax", "tensorflow", "torch")
BATCH, CLASSES, LABELS = 32, 10, 500
STEPS, SECONDS = 150, 3.0
NOISE = 1.05
"""A ratio up to this counts as a match. The control case shows how noisy the machine is."""
GRID_ERROR = 0.1
"""The answers should agree, but for the error of Keras' 200 thresholds."""
CONTROL = "control, Keras' BinaryAccuracy on both sides"

# The outputs of the model, the metrics from either module, and how closely they must agree.
CASES = {
    CONTROL: (1, lambda m: [m.BinaryAccuracy()], 1e-5),
    "BinaryAccuracy": (1, lambda m: [m.BinaryAccuracy()], 1e-5),
    "Precision, Recall, F1Score": (
        1,
        lambda m: [m.Precision(), m.Recall(), m.F1Score("micro", threshold=0.5)],
        1e-5,
    ),
    "AUC": (1, lambda m: [m.AUC()], GRID_ERROR),
    "PrecisionAtRecall": (1, lambda m: [m.PrecisionAtRecall(0.8)], GRID_ERROR),
    "10 classes: accuracy, top 3, F1Score": (
        CLASSES,
        lambda m: [m.CategoricalAccuracy(), m.TopKCategoricalAccuracy(3), m.F1Score("macro")],
        1e-5,
    ),
    "500 labels: BinaryAccuracy, F1Score": (
        LABELS,
        lambda m: [m.BinaryAccuracy(), m.F1Score("micro", threshold=0.5)],
        1e-3,
    ),
}
SIZES = {"100": 100, "10,000": 10_000, "1M": 1_000_000, "10M": 10_000_000}
# The kind of input, the metric, and how closely the answers must agree.
ALONE = {
    "BinaryAccuracy": ("binary", lambda m: m.BinaryAccuracy(), 1e-5),
    "BinaryAccuracy, weights": ("weighted", lambda m: m.BinaryAccuracy(), 1e-4),
    "Precision": ("binary", lambda m: m.Precision(), 1e-5),
    "F1Score": ("binary", lambda m: m.F1Score("micro", threshold=0.5), 1e-5),
    "AUC": ("binary", lambda m: m.AUC(), GRID_ERROR),
    "PrecisionAtRecall": ("binary", lambda m: m.PrecisionAtRecall(0.8), GRID_ERROR),
    "10 classes, accuracy": ("sparse", lambda m: m.SparseCategoricalAccuracy(), 1e-5),
    "10 classes, top 3": ("sparse", lambda m: m.SparseTopKCategoricalAccuracy(3), 1e-5),
    "10 classes, F1Score": ("one-hot", lambda m: m.F1Score("macro"), 1e-5),
}


def trainer(outputs, metrics):
    """The tutorial's IMDB model, whose step is so short that the metrics' part of it shows."""
    import keras

    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((20,), dtype="int32"),
            keras.layers.Embedding(10_000, 8),
            keras.layers.Flatten(),
            keras.layers.Dense(outputs, "softmax" if outputs == CLASSES else "sigmoid"),
        ]
    )
    loss = "categorical_crossentropy" if outputs == CLASSES else "binary_crossentropy"
    model.compile("rmsprop", loss, metrics=metrics)
    tokens = np.random.default_rng(0).integers(0, 10_000, (STEPS * BATCH, 20), np.int32)
    classes = max(outputs, 2)
    truth = (tokens[:, :1] % classes == np.arange(classes)[-outputs:]).astype(np.float32)
    ticks = []

    def tick(*_):
        ticks.append(time.perf_counter())

    clock = keras.callbacks.LambdaCallback(on_epoch_begin=tick, on_epoch_end=tick)

    def epoch():
        """The seconds a step takes in `fit`, and the metrics' values."""
        logs = model.fit(tokens, truth, BATCH, shuffle=False, verbose=0, callbacks=[clock]).history
        return (ticks[-1] - ticks[-2]) / STEPS, tuple(logs[metric.name] for metric in metrics)

    return epoch


def run_step(name):
    """Print one case, and return whether the answers agree."""
    import keras

    import fourfold.keras

    outputs, metrics, tolerance = CASES[name]
    modules = (keras.metrics if name == CONTROL else fourfold.keras, keras.metrics)
    ours, theirs = (trainer(outputs, metrics(module)) for module in modules)
    equal = harness.agree(ours()[1], theirs()[1], tolerance)
    # In turns, so that a change in the machine's load falls on both.
    rounds, deadline = [], time.perf_counter() + SECONDS
    while time.perf_counter() < deadline:
        rounds.append((ours()[0], theirs()[0]))
    ratio = statistics.median(own / other for own, other in rounds)
    own, other = np.median(rounds, axis=0) * 1e3
    print(
        f"{keras.backend.backend()}, step, {name}: {own:.3f} ms, Keras {other:.3f} ms, "
        f"{ratio:.2f}x its time: {'met' if ratio <= NOISE else 'MISSED'}"
        f"{'' if equal else '  ANSWER DIFFERS'}",
        flush=True,
    )
    return equal


@lru_cache(1)
def batch_of(kind, rows):
    """Tensors of the back end."""
    import keras

    if kind in ("binary", "weighted"):
        arrays = [own[:, None] for own in inputs.binary_probabilities(rows)]
        arrays += [inputs.weights(rows)] if kind == "weighted" else []
    else:
        truth, scores = inputs.class_probabilities(rows, CLASSES)
        arrays = [truth if kind == "sparse" else np.eye(CLASSES)[truth], scores]
    return [keras.ops.convert_to_tensor(own.astype(np.float32)) for own in arrays]


def alone(kind, make, rows):
    import keras

    import fourfold.keras

    batch = batch_of(kind, rows)

    def call(metric):
        metric.update_state(*batch)
        return float(metric.result())

    return {
        "fourfold": partial(call, make(fourfold.keras)),
        "Keras": partial(call, make(keras.metrics)),
    }


def cases_alone():
    for size, rows in SIZES.items():
        for name, (kind, make, tolerance) in sorted(ALONE.items(), key=lambda item: item[1][0]):
            if rows < SIZES["10M"] or "classes" not in name:
                title = f"{os.environ['KERAS_BACKEND']}, alone, {name}, {size} rows"
                contenders = partial(alone, kind, make, rows)
                yield harness.Case(title, contenders, tolerance=tolerance, seconds=0.1)


def main():
    status = 0
    for backend in BACKENDS:
        if all(map(importlib.util.find_spec, ("keras", backend))):
            environment = {**os.environ, "KERAS_BACKEND": backend}
            status |= subprocess.call([sys.executable, "-m", __name__], env=environment)
        else:
            print(f"{backend}: not measured, because it or Keras is not installed")
    return status


if __name__ == "__main__":
    wanted = re.compile(sys.argv[1] if len(sys.argv) > 1 else "").search
    outcomes = [run_step(name) for name in CASES if wanted(f"step, {name}")]
    outcomes += [harness.run(case)[0] for case in cases_alone() if wanted(case.name)]
    sys.exit(0 if all(outcomes) else 1)
