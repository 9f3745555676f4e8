"""The legends and scales that a result's curves share with scikit-learn's Display classes."""

import numpy as np

from fourfold.base.phrases import phrase
from fourfold.base.types import Array
from fourfold.render.charts.shapes import Axis

CHANCE = phrase("Chance")
DET_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99)


def with_value(name: str, short: str, value: str) -> str:
    said = phrase("{short} = {value}", short=short, value=value)
    return phrase("{name} ({value})", name=name, value=said) if name else said


def base_rate(share: str) -> str:
    return phrase("Base rate ({share})", share=share)


def probit(rates: Array) -> Array:
    """The scale of a DET curve. Rates of 0 and 1 land far outside the axes."""
    from scipy.special import ndtri

    return ndtri(np.clip(rates, 1e-16, 1 - 1e-16))


def det_axis(label: str) -> Axis:
    places = probit(np.array(DET_TICKS)).tolist()
    ticks = [(at, f"{100 * rate:g}%") for at, rate in zip(places, DET_TICKS, strict=True)]
    return Axis(label, places[0] - 0.2, 0.2 - places[0], ticks)
