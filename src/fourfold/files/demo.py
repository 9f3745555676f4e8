"""The demo's generated data."""

from pathlib import Path
from statistics import NormalDist

import numpy as np

from fourfold.base.atomic import written_atomically
from fourfold.base.types import Array
from fourfold.summaries.scores import sigmoid

# The rows of each class, and how many of them score below 0.5.
_LEGITIMATE, _FRAUD = (9950, 9940), (50, 10)
_LOGIT_SPREAD = 3.6


def fraud_scores() -> dict[str, Array]:
    random = np.random.default_rng(4)
    logits = np.concatenate([_logits(*counts, random) for counts in (_LEGITIMATE, _FRAUD)])
    is_fraud = np.repeat([0, 1], [_LEGITIMATE[0], _FRAUD[0]])
    order = random.permutation(len(logits))
    return {
        "transaction_id": np.arange(1, len(order) + 1),
        "amount": random.lognormal(3.8 + 1.2 * is_fraud[order], 1).round(2),
        "is_fraud": is_fraud[order],
        "fraud_probability": sigmoid(logits[order]).round(8),
    }


def write_csv(columns: dict[str, Array], path: Path) -> None:
    import polars as pl

    with written_atomically(path) as file:
        pl.DataFrame(columns).write_csv(file, float_scientific=False)


def _logits(rows: int, below_zero: int, random: np.random.Generator) -> Array:
    """One normal draw from each equally likely stretch, so that the count below 0 is exact."""
    quantile = NormalDist().inv_cdf
    shares = (np.arange(rows) + random.uniform(0.01, 0.99, rows)) / rows
    return _LOGIT_SPREAD * (
        np.array([quantile(own) for own in shares]) - quantile(below_zero / rows)
    )
