"""Running sums by slot that stay exact past 2^24, where a float32 counter stops."""

from typing import Any, TypeAlias

import keras
from keras import ops

Tensor: TypeAlias = Any

_LANE_ENTRIES = 1024


class WideSums:
    """Plain float64, where the back end has it."""

    def __init__(self, metric: keras.Metric, size: int) -> None:
        self._sums = metric.add_variable((size,), "zeros", "float64", name="sums")

    def add(self, slots: Tensor, weights: Tensor) -> None:
        sums, weights = _value(self._sums), ops.cast(weights, "float64")
        if keras.backend.backend() == "torch":  # its `ops.segment_sum` adds in float32
            self._sums.assign(sums.index_add(0, slots, weights))
        else:
            self._sums.assign(sums + ops.segment_sum(weights, slots, sums.shape[0]))

    def read(self, dtype: str) -> Tensor:
        return ops.cast(_value(self._sums), dtype)


class PairedSums:
    """Each sum as two float32: its rounded value, and what the rounding lost. Exact to 2^48."""

    def __init__(self, metric: keras.Metric, size: int) -> None:
        self._high = metric.add_variable((size,), "zeros", "float32", name="high")
        self._low = metric.add_variable((size,), "zeros", "float32", name="low")

    def add(self, slots: Tensor, weights: Tensor) -> None:
        batch, lost = _sum_in_lanes(slots, weights, self._high.shape[0])
        high, dropped = _exact_sum(_value(self._high), batch)
        high, low = _exact_sum(high, _value(self._low) + (dropped + lost))
        self._high.assign(high)
        self._low.assign(low)

    def read(self, dtype: str) -> Tensor:
        return ops.cast(_value(self._high), dtype) + ops.cast(_value(self._low), dtype)


def make_sums(metric: keras.Metric, size: int) -> WideSums | PairedSums:
    backend = keras.backend.backend()
    wide = backend == "tensorflow" or (
        backend == "torch" and ops.zeros(()).device.type in ("cpu", "cuda", "meta")
    )
    return (WideSums if wide else PairedSums)(metric, size)


def _value(variable: keras.Variable) -> Tensor:
    """On the current device, which on torch changes while Keras builds the metrics."""
    return ops.convert_to_tensor(variable, variable.dtype)


def _exact_sum(one: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """Knuth's two-sum: the rounded sum, and its error."""
    total = one + other
    from_other = total - one
    return total, (one - (total - from_other)) + (other - from_other)


def _sum_in_lanes(slots: Tensor, weights: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """One float32 sum drifts, then stalls, within a large batch; so fill many and pair them off."""
    entries, per_lane = slots.shape[0], max(_LANE_ENTRIES, size)
    if entries <= per_lane:
        return ops.segment_sum(weights, slots, size), 0.0
    lanes = 1 << ((entries - 1) // per_lane).bit_length()
    slots = slots + ops.arange(entries, dtype="int32") // per_lane * size
    sums = ops.segment_sum(weights, slots, lanes * size)
    lost = ops.zeros_like(sums)
    while sums.shape[0] > size:
        half = sums.shape[0] // 2
        sums, dropped = _exact_sum(sums[:half], sums[half:])
        lost = lost[:half] + lost[half:] + dropped
    return sums, lost
