"""A measured value."""

from dataclasses import dataclass
from math import isnan
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """A metric's value. If it is undefined, `value` is NaN and `reason` says why."""

    value: float
    low: float | None = None
    high: float | None = None
    se: float | None = None
    method: str | None = None
    reason: str | None = None

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def __repr__(self) -> str:
        known = (f"{key}={value!r}" for key, value in vars(self).items() if value is not None)
        return f"Estimate({', '.join(known)})"

    def to_dict(self) -> dict[str, Any]:
        entry = {key: getattr(self, key) for key in ("value", "low", "high", "se", "method")}
        return {**entry, "value": None, "reason": self.reason} if isnan(self.value) else entry
