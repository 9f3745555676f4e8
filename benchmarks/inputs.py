"""Seeded inputs that look like a fair model's output."""

import numpy as np


def binary(rows, positives=0.3):
    """The truth, and logits."""
    random = np.random.default_rng(rows)
    truth = (random.random(rows) < positives).astype(np.int64)
    return truth, random.normal(size=rows) + 1.5 * truth - 1


def binary_probabilities(rows, positives=0.3):
    truth, logits = binary(rows, positives)
    return truth, 1 / (1 + np.exp(-logits))


def class_labels(rows, classes):
    """The truth, and predictions that are right about 70% of the time."""
    random = np.random.default_rng(rows)
    truth, guesses = random.integers(0, classes, (2, rows))
    return truth, np.where(random.random(rows) < 0.7, truth, guesses)


def class_probabilities(rows, classes):
    random = np.random.default_rng(rows)
    truth = random.integers(0, classes, rows)
    odds = np.exp(random.normal(size=(rows, classes)))
    odds[np.arange(rows), truth] *= 4
    return truth, odds / odds.sum(axis=1, keepdims=True)


def weights(rows):
    return np.random.default_rng(rows + 1).uniform(0.1, 2, rows)
