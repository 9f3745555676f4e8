"""A measured value, with its uncertainty."""

from collections.abc import Callable
from math import isfinite, isnan
from typing import Any, NamedTuple


class Uncertainty(NamedTuple):
    low: float | None = None
    high: float | None = None
    se: float | None = None
    method: str | None = None
    error_bound: float | None = None


NO_UNCERTAINTY = Uncertainty()


class Estimate:
    """A metric's value. If it is undefined, `value` is NaN and `reason` says why.

    The interval is worked out when it is first read, so a value alone costs no more than itself.
    """

    __slots__ = ("_uncertainty", "reason", "value")

    def __init__(
        self,
        value: float,
        uncertainty: Uncertainty | Callable[[], Uncertainty] = NO_UNCERTAINTY,
        reason: str | None = None,
    ) -> None:
        self.value, self._uncertainty, self.reason = value, uncertainty, reason

    @property
    def uncertainty(self) -> Uncertainty:
        if not isinstance(self._uncertainty, Uncertainty):
            self._uncertainty = self._uncertainty()
        return self._uncertainty

    @property
    def low(self) -> float | None:
        return self.uncertainty.low

    @property
    def high(self) -> float | None:
        return self.uncertainty.high

    @property
    def se(self) -> float | None:
        """The standard error."""
        return self.uncertainty.se

    @property
    def method(self) -> str | None:
        """How the interval was made."""
        return self.uncertainty.method

    @property
    def error_bound(self) -> float | None:
        """If scores were put on a grid, how far the exact value can lie from `value`."""
        return self.uncertainty.error_bound

    def to_dict(self) -> dict[str, Any]:
        if isnan(self.value):
            return undefined_entry(self.reason)
        low, high, se, method, error_bound = self.uncertainty
        entry = {"value": self.value, "low": low, "high": high, "se": se, "method": method}
        if high is not None and not isfinite(high):
            entry["high"] = None
        return entry if error_bound is None else {**entry, "error_bound": error_bound}

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def __eq__(self, other: object) -> bool:
        return self.to_dict() == other.to_dict() if isinstance(other, Estimate) else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimate, (self.value, self.uncertainty, self.reason)

    def __repr__(self) -> str:
        fields = {"value": self.value, **self.uncertainty._asdict(), "reason": self.reason}
        return f"Estimate({', '.join(f'{k}={v!r}' for k, v in fields.items() if v is not None)})"


def undefined_entry(reason: str | None) -> dict[str, Any]:
    return {
        "value": None,
        "low": None,
        "high": None,
        "se": None,
        "method": None,
        "reason": str(reason),
    }
