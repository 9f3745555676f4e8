"""How well each row's scores order its labels. Matrices in, a value for each row out.

A division by zero is how a formula says that a row has no value.
"""

from typing import NamedTuple

import numpy as np

from fourfold.base.types import Array


class _Ordered(NamedTuple):
    """Each row from its highest score down."""

    truth: Array
    above: Array
    """How many of the row's labels score higher; one row serves all if there are no ties."""
    reached: Array
    """How many score at least as high, itself included."""

    def true_among(self, best: Array) -> Array:
        """How many true labels are among the row's `best` best."""
        running = np.zeros((len(self.truth), self.truth.shape[1] + 1), np.int32)
        np.cumsum(self.truth, axis=1, out=running[:, 1:])
        return running[:, best] if best.ndim == 1 else np.take_along_axis(running, best, axis=1)

    def total(self, values: Array) -> Array:
        """Each row's sum of `values` times the truth."""
        values = np.broadcast_to(values, self.truth.shape)
        return np.einsum("ij,ij->i", self.truth, values, dtype=np.float64)


def dcg(gains: Array, scores: Array, k: int | None = None, share_ties: bool = True) -> Array:
    rows, discounts = _ordered(gains, scores, share_ties), _discounts(gains.shape[1], k)
    if rows.above.ndim == 2:
        running = np.append(0, discounts.cumsum())
        discounts = (running[rows.reached] - running[rows.above]) / (rows.reached - rows.above)
    return rows.total(discounts)


def ndcg(gains: Array, scores: Array, k: int | None = None, share_ties: bool = True) -> Array:
    best = np.einsum("ij,j->i", np.sort(gains)[:, ::-1], _discounts(gains.shape[1], k))
    return dcg(gains, scores, k, share_ties) / best


def coverage(marks: Array, scores: Array) -> Array:
    """The rank of the lowest scored true label, counting every label tied with it."""
    labels = np.ascontiguousarray(scores.T)  # NumPy reduces across long rows far faster
    lowest = np.where(marks.T, labels, np.inf).min(axis=0)
    return (labels >= lowest).sum(axis=0, dtype=np.min_scalar_type(len(labels))).astype(np.float64)


def row_average_precision(marks: Array, scores: Array) -> Array:
    rows = _ordered(marks, scores)
    return rows.total(rows.true_among(rows.reached) / rows.reached) / marks.sum(axis=1)


def misordered(marks: Array, scores: Array) -> Array:
    """The share of (true, false) pairs that the true label does not lead."""
    rows = _ordered(marks, scores)
    return rows.total(rows.reached - rows.true_among(rows.reached)) / _pairs(marks)


def row_roc_auc(marks: Array, scores: Array) -> Array:
    rows = _ordered(marks, scores)
    lost = sum(rows.total(best - rows.true_among(best)) for best in (rows.above, rows.reached))
    return 1 - lost / 2 / _pairs(marks)


def _pairs(marks: Array) -> Array:
    true = marks.sum(axis=1)
    return true * (marks.shape[1] - true)


def _discounts(width: int, k: int | None) -> Array:
    discounts = 1 / np.log2(np.arange(2, width + 2))
    discounts[width if k is None else k :] = 0
    return discounts


def _ordered(truth: Array, scores: Array, share_ties: bool = True) -> _Ordered:
    width = scores.shape[1]
    order = scores.argsort(axis=1)[:, ::-1] + np.arange(0, scores.size, width)[:, None]
    truth, places = truth.take(order), np.arange(width)
    if share_ties:
        scores = scores.take(order)
        starts = np.ones((len(scores), width + 1), bool)
        np.not_equal(scores[:, 1:], scores[:, :-1], out=starts[:, 1:-1])
        if not starts.all():
            above = np.maximum.accumulate(starts[:, :-1] * places, axis=1)
            below = np.maximum.accumulate(starts[:, :0:-1] * places, axis=1)[:, ::-1]
            return _Ordered(truth, above, width - below)
    return _Ordered(truth, places, places + 1)
