"""A training step with fourfold's metrics, against the same step with Keras' own.

A process holds one back end, so `main` starts one for each. For a single back end and some cases:
KERAS_BACKEND=jax python -m benchmarks.suites.keras_step [TEXT]
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import time

import numpy as np

from benchmarks.harness import agree

BACKENDS = ("jax", "tensorflow", "torch")
BATCH, CLASSES = 32, 10
STEPS, SECONDS = 150, 4.0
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
            keras.layers.Dense(outputs, "sigmoid" if outputs == 1 else "softmax"),
        ]
    )
    loss = "binary_crossentropy" if outputs == 1 else "categorical_crossentropy"
    model.compile("rmsprop", loss, metrics=metrics)
    tokens = np.random.default_rng(0).integers(0, 10_000, (STEPS * BATCH, 20), np.int32)
    classes = max(outputs, 2)
    truth = np.eye(classes, dtype=np.float32)[tokens[:, 0] % classes][:, -outputs:]
    ticks = []

    def tick(*_):
        ticks.append(time.perf_counter())

    clock = keras.callbacks.LambdaCallback(on_epoch_begin=tick, on_epoch_end=tick)

    def epoch():
        """The seconds a step takes in `fit`, and the metrics' values."""
        logs = model.fit(tokens, truth, BATCH, shuffle=False, verbose=0, callbacks=[clock]).history
        return (ticks[-1] - ticks[-2]) / STEPS, tuple(logs[metric.name] for metric in metrics)

    return epoch


def run(name):
    """Print one case, and return whether the answers agree."""
    import keras

    import fourfold.keras

    outputs, metrics, tolerance = CASES[name]
    modules = (keras.metrics if name == CONTROL else fourfold.keras, keras.metrics)
    ours, theirs = (trainer(outputs, metrics(module)) for module in modules)
    equal = agree(ours()[1], theirs()[1], tolerance)
    # In turns, so that a change in the machine's load falls on both.
    rounds, deadline = [], time.perf_counter() + SECONDS
    while time.perf_counter() < deadline:
        rounds.append((ours()[0], theirs()[0]))
    ratio = statistics.median(own / other for own, other in rounds)
    own, other = np.median(rounds, axis=0) * 1e3
    print(
        f"{keras.backend.backend()}, {name}: {own:.3f} ms, Keras {other:.3f} ms, "
        f"{ratio:.2f}x its time: {'met' if ratio <= NOISE else 'MISSED'}"
        f"{'' if equal else '  ANSWER DIFFERS'}",
        flush=True,
    )
    return equal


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
    keyword = sys.argv[1] if len(sys.argv) > 1 else ""
    outcomes = [run(name) for name in CASES if keyword in name]
    sys.exit(0 if all(outcomes) else 1)
