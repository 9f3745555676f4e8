"""Sorts scores into a fixed number of bins, numbered from the highest score down."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourfold.base.types import Array
from fourfold.keras.tensors import Tensor, entry_by_entry, library_of

_HALFWAY_LOGIT = 8.0
_HUGE = 1e6
_OVERFLOW_ROOM = 1 / 8


class FineGrid(NamedTuple):
    """Bins by log-odds, so as fine near 0 and 1 as in between. They widen slowly and never end."""

    bins: int
    from_logits: bool = False

    def bins_of(self, scores: Tensor) -> Tensor:
        return entry_by_entry(self._bins_of, scores, "int32")

    def _bins_of(self, scores: Tensor) -> Tensor:
        xp = library_of(scores)
        if self.from_logits:
            place = _squashed(scores)
        else:
            inside = xp.clip(scores, 0.0, 1.0)
            log_odds = xp.log(inside / (1 - inside))
            # Scores that are no probabilities keep their order, in the outer bins.
            outside = _squashed(scores - inside)
            place = _squashed(log_odds) * (1 - _OVERFLOW_ROOM) + outside * _OVERFLOW_ROOM
        middle = (self.bins - 1) / 2
        return xp.cast(middle + 0.5 - middle * place, "int32")

    def thresholds(self) -> Array:
        """The edges between the bins, as ascending probabilities."""
        middle = (self.bins - 1) / 2
        place = (np.arange(self.bins - 1) + 0.5 - middle) / middle
        if self.from_logits:
            return _sigmoid(_unsquashed(place))
        inside = np.clip(place, _OVERFLOW_ROOM - 1, 1 - _OVERFLOW_ROOM)
        outside = _unsquashed((place - inside) / _OVERFLOW_ROOM)
        return _sigmoid(_unsquashed(inside / (1 - _OVERFLOW_ROOM))) + outside


class ListedGrid:
    """Bins between thresholds that the caller chose."""

    def __init__(self, thresholds: Sequence[float], from_logits: bool = False) -> None:
        self._thresholds = np.sort(np.array(thresholds, np.float64))
        self.bins = len(thresholds) + 1
        with np.errstate(divide="ignore"):
            log_odds = np.log(self._thresholds / (1 - self._thresholds))
        self._edges = (log_odds if from_logits else self._thresholds).astype(np.float32)

    def bins_of(self, scores: Tensor) -> Tensor:
        xp = library_of(scores)
        if self.bins == 1:
            return xp.zeros_like(scores, "int32")
        flat = xp.copy(xp.reshape(scores, (-1,)))  # torch warns of a strided view
        below = xp.searchsorted(xp.array(self._edges), flat)
        return xp.reshape(self.bins - 1 - below, xp.shape(scores))

    def thresholds(self) -> Array:
        return self._thresholds


def _squashed(values: Tensor) -> Tensor:
    """Onto (-1, 1), in order."""
    values = library_of(values).clip(values, -_HUGE, _HUGE)
    return values / (abs(values) + _HALFWAY_LOGIT)


def _unsquashed(places: Array) -> Array:
    with np.errstate(divide="ignore"):
        return _HALFWAY_LOGIT * places / (1 - abs(places))


def _sigmoid(logits: Array) -> Array:
    return np.exp(-np.logaddexp(0, -logits))
