"""Sorts scores into a fixed number of bins, numbered from the highest score down."""

from collections.abc import Sequence

import numpy as np

from fourfold.base.types import Array
from fourfold.keras.tensors import Tensor, library_of, on_host

_HUGE = 1e6
# Just past the log-odds of the last float32 above 0, and of the last below 1.
_LOG_ODDS = (-105.0, 17.5)
# Each part of the scale has a share of the bins, half of which lie within its reach.
_WIDE, _WIDE_REACH = 7 / 8, 8.0
_CENTRE_REACH = 1 / 8
_OUTSIDE = 1 / 8


class FineGrid:
    """Bins by log-odds, so as fine near 0 and 1 as in between. They widen slowly and never end.

    More of them lie around a probability of 0.5, where an untrained model's scores bunch.
    """

    def __init__(self, bins: int, from_logits: bool = False) -> None:
        self.bins, self._from_logits = bins, from_logits
        # Probabilities do not reach the far log-odds, which leaves those bins to the centre.
        self._centre = 1 / 8 if from_logits else 1 / 6
        with np.errstate(divide="ignore"):
            low, high = self._place(np.array([-np.inf, np.inf])).tolist()
        self._per_place = (bins - 1) / (high - low)
        self._origin = high * self._per_place + 0.5

    def bins_of(self, scores: Tensor) -> Tensor:
        position = self._origin - self._per_place * self._place(scores)
        return library_of(scores).cast(position, "int32")

    def thresholds(self) -> Array:
        """The edges between the bins, as ascending probabilities."""
        places = (self._origin - np.arange(self.bins - 1, 0, -1)) / self._per_place
        if self._from_logits:
            return _sigmoid(self._logits_at(places))
        inside = np.clip(places, *self._place_of_logits(np.array(_LOG_ODDS)))
        past = (places - inside) / _OUTSIDE
        outside = _WIDE_REACH * past / (1 - abs(past)) + (past > 0)
        return np.where(past, outside, _sigmoid(self._logits_at(inside)))

    def _place(self, scores: Tensor) -> Tensor:
        xp = library_of(scores)
        if self._from_logits:
            return self._place_of_logits(xp.clip(scores, -_HUGE, _HUGE))
        inside = xp.clip(scores, 0.0, 1.0)
        place = self._place_of_logits(xp.clip(xp.log(inside / (1 - inside)), *_LOG_ODDS))
        if on_host(scores) and (scores == inside).all():
            return place
        # Scores that are no probabilities keep their order, in the outer bins.
        outside = xp.clip(scores - inside, -_HUGE, _HUGE)
        return place + _OUTSIDE * outside / (abs(outside) + _WIDE_REACH)

    def _place_of_logits(self, logits: Tensor) -> Tensor:
        size = abs(logits)
        return logits * (_WIDE / (size + _WIDE_REACH) + self._centre / (size + _CENTRE_REACH))

    def _logits_at(self, places: Array) -> Array:
        """The inverse of `_place_of_logits`: the root of a quadratic."""
        size = abs(places)
        a = _WIDE + self._centre - size
        b = (_WIDE - size) * _CENTRE_REACH + (self._centre - size) * _WIDE_REACH
        c = size * _WIDE_REACH * _CENTRE_REACH
        return np.sign(places) * (np.sqrt(b * b + 4 * a * c) - b) / (2 * a)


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


def _sigmoid(logits: Array) -> Array:
    return np.exp(-np.logaddexp(0, -logits))
