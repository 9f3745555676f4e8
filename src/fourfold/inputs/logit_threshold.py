"""A threshold given as a logit."""

import math
from typing import Any


class FromLogit(float):
    """The probability, which is what a report shows. It remembers the logit, where the scores are
    cut: past 37 every logit has the probability 1."""

    logit: float

    def __new__(cls, logit: float) -> "FromLogit":
        threshold = super().__new__(cls, probability_of(logit))
        threshold.logit = logit
        return threshold

    def __reduce__(self) -> tuple[Any, ...]:
        return FromLogit, (self.logit,)


def probability_of(logit: float) -> float:
    odds = math.exp(-abs(logit))
    return 1 / (1 + odds) if logit >= 0 else odds / (1 + odds)


def from_logits(given: Any) -> Any:
    """One threshold, or a tuple or dict of them."""
    if isinstance(given, dict):
        return {name: FromLogit(own) for name, own in given.items()}
    return tuple(map(FromLogit, given)) if isinstance(given, tuple) else FromLogit(given)
