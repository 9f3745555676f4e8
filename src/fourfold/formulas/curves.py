"""Curves: one count metric against another, over every threshold."""

from dataclasses import dataclass

import numpy as np

from fourfold.base.errors import InputError, listing
from fourfold.base.types import Array
from fourfold.formulas.catalogue import lookup
from fourfold.summaries.counts import Cells
from fourfold.summaries.ranking import Ranking

_AXES = {"roc": ("fpr", "recall"), "pr": ("recall", "precision")}
_ALIASES = {"precision_recall": "pr"}


@dataclass(frozen=True, eq=False)
class Curve:
    """Point `i` flags the rows whose score is above `thresholds[i]`, in the scores' own units."""

    name: str
    axes: tuple[str, str]
    """The metrics that `x` and `y` hold."""
    x: Array
    y: Array
    thresholds: Array


def cells_at_thresholds(ranking: Ranking) -> tuple[Array, Cells]:
    """Every distinct way to cut the scores, from flagging no row to flagging all."""
    scores, steps = ranking.steps()
    tp, fp = np.append(0, steps.tp), np.append(0, steps.fp)
    return np.append(scores, scores.dtype.type(-np.inf)), Cells(tp, fp, tp[-1] - tp, fp[-1] - fp)


def curve(name: str, ranking: Ranking) -> Curve:
    plain = name.lower().replace("-", "_")
    plain = _ALIASES.get(plain, plain)
    if plain not in _AXES:
        raise InputError(f"There is no curve {name!r}. The curves are {listing(_AXES)}.")
    thresholds, cells = cells_at_thresholds(ranking)
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = (lookup(axis).metric.formula(cells) for axis in _AXES[plain])
    first = 1 if "precision" in _AXES[plain] else 0  # it has no value while nothing is flagged
    return Curve(plain, _AXES[plain], x[first:], y[first:], thresholds[first:])
