"""Metrics of how each row's scores order its labels."""

from collections.abc import Callable
from functools import partial
from math import inf, log
from typing import Any

import numpy as np

from fourfold.base.blocks import smallest
from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.formulas import relevance
from fourfold.metrics import options, reading
from fourfold.metrics.means import over_rows
from fourfold.metrics.scored import (
    Scored,
    read_ranked,
)


def coverage_error(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """How many of the best scored labels it takes, on average, to hold every true one."""
    return _of_marks(relevance.coverage, read_ranked(y_true, y_score, sample_weight))


def label_ranking_average_precision_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None
) -> float:
    """The mean over rows of average precision among the labels; 1 for a row without any."""
    scored = read_ranked(y_true, y_score, sample_weight)
    if scored.truth.values.ndim == scored.scores.ndim == 1 and np.ndim(y_true) == 2:
        reading.indicators_of(scored.truth.holding(scored.truth.values[:, None]), "y_true")
        return 1.0  # a single label cannot be out of order
    return _of_marks(relevance.row_average_precision, scored, if_undefined=1)


def label_ranking_loss(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """The mean share of (true, false) label pairs in which the true one does not score higher."""
    return _of_marks(relevance.misordered, read_ranked(y_true, y_score, sample_weight))


def dcg_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: Any = None,
    ignore_ties: bool = False,
) -> float:
    """Discounted cumulative gain: each relevance over the log of its rank plus 1, to rank `k`.

    Tied labels share their ranks' discounts, unless `ignore_ties`.
    """
    if options.read_number("log_base", log_base, 0) in (0, inf):
        raise options.OptionError(f"log_base must be finite and above 0, not {log_base!r}.")
    scored = read_ranked(y_true, y_score, sample_weight)
    formula = _with_depth(relevance.dcg, k, ignore_ties)
    return _mean(formula, _gains(scored), scored) * log(log_base, 2)


def ndcg_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int | None = None,
    sample_weight: Any = None,
    ignore_ties: bool = False,
) -> float:
    """`dcg_score` as a share of each row's best possible; 0 for a row with nothing relevant."""
    scored = read_ranked(y_true, y_score, sample_weight)
    gains = _gains(scored)
    if smallest(gains) < 0:
        raise InputError("y_true holds a negative relevance, which NDCG cannot normalize.")
    return _mean(_with_depth(relevance.ndcg, k, ignore_ties), gains, scored)


def _with_depth(formula: Callable[..., Array], k: int | None, ignore_ties: bool) -> Any:
    if k is not None:
        options.check_whole("k", k, 1)
    options.check_flag("ignore_ties", ignore_ties)
    return partial(formula, k=k, share_ties=not ignore_ties)


def _gains(scored: Scored) -> Array:
    if scored.truth.values.ndim != 2:
        raise InputError("y_true must be a matrix of relevances, with two or more to a row.")
    return reading.finite_numbers(scored.truth, "y_true")[0]


def _of_marks(
    formula: Callable[[Array, Array], Array], scored: Scored, if_undefined: float = 0
) -> float:
    return _mean(formula, reading.indicators_of(scored.truth, "y_true"), scored, if_undefined)


@np.errstate(divide="ignore", invalid="ignore")
def _mean(
    formula: Callable[[Array, Array], Array], truth: Array, scored: Scored, if_undefined: float = 0
) -> float:
    if truth.shape != scored.scores.shape:
        raise reading.different_shapes(truth, scored.scores, "y_score")

    def per_row(block: slice) -> Array:
        values = formula(truth[block], scored.scores[block])
        values[np.isnan(values)] = if_undefined
        return values

    return over_rows(per_row, truth, scored.weights)
