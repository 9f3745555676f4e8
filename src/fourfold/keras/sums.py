"""Running sums by slot that stay exact past 2^24, where a float32 counter stops."""

import keras
from keras import ops

from fourfold.keras.tensors import BACKEND, Tensor, as_tensor, library_of, on_host, side_by_side

_LANE_ENTRIES = 1024


class Sums:
    """A subclass keeps the variables."""

    size: int

    def add(self, slots: Tensor, weights: Tensor) -> None:
        """Tensors of the back end, with one entry for each addition."""
        raise NotImplementedError

    def add_totals(self, totals: Tensor) -> None:
        """One for each slot, as integers or float64."""
        raise NotImplementedError

    def read(self, dtype: str) -> Tensor:
        raise NotImplementedError


class WideSums(Sums):
    """Plain float64, where the back end has it."""

    def __init__(self, metric: keras.Metric, size: int) -> None:
        self.size = size
        self._sums = metric.add_variable((size,), "zeros", "float64", name="sums")

    def add_totals(self, totals: Tensor) -> None:
        sums = _at_hand(self._sums)
        if not (on_host(sums) and on_host(totals)):
            sums, totals = _value(self._sums), as_tensor(totals, "float64")
        self._sums.assign(sums + totals)

    def read(self, dtype: str) -> Tensor:
        sums = _at_hand(self._sums)
        return library_of(sums).cast(sums, dtype)

    def add(self, slots: Tensor, weights: Tensor) -> None:
        sums, weights = _value(self._sums), ops.cast(weights, "float64")
        if BACKEND == "torch":  # its `ops.segment_sum` adds in float32
            self._sums.assign(sums.index_add(0, slots, weights))
        else:
            self._sums.assign(sums + ops.segment_sum(weights, slots, self.size))


class PairedSums(Sums):
    """Each sum as two float32: its rounded value, and what the rounding lost. Exact to 2^48."""

    def __init__(self, metric: keras.Metric, size: int) -> None:
        self.size = size
        self._high = metric.add_variable((size,), "zeros", "float32", name="high")
        self._low = metric.add_variable((size,), "zeros", "float32", name="low")

    def add_totals(self, totals: Tensor) -> None:
        xp = library_of(totals)
        rounded = xp.cast(totals, "float32")
        self._add_pair(rounded, xp.cast(totals - xp.cast(rounded, totals.dtype), "float32"))

    def read(self, dtype: str) -> Tensor:
        high, low = _at_hand(self._high), _at_hand(self._low)
        xp = library_of(high)
        return xp.cast(high, dtype) + xp.cast(low, dtype)

    def add(self, slots: Tensor, weights: Tensor) -> None:
        self._add_pair(*_sum_in_lanes(slots, weights, self.size))

    def _add_pair(self, batch: Tensor, lost: Tensor) -> None:
        high, low, batch, lost = side_by_side(_value(self._high), _value(self._low), batch, lost)
        high, dropped = _exact_sum(high, batch)
        high, low = _exact_sum(high, low + (dropped + lost))
        self._high.assign(as_tensor(high, "float32"))
        self._low.assign(as_tensor(low, "float32"))


def make_sums(metric: keras.Metric, size: int) -> Sums:
    wide = BACKEND == "tensorflow" or (
        BACKEND == "torch" and ops.zeros(()).device.type in ("cpu", "cuda", "meta")
    )
    return (WideSums if wide else PairedSums)(metric, size)


def _value(variable: keras.Variable) -> Tensor:
    """On the current device, which on torch changes while Keras builds the metrics."""
    return ops.convert_to_tensor(variable.value, variable.dtype)


def _at_hand(variable: keras.Variable) -> Tensor:
    """In NumPy, if it can be."""
    (value,) = side_by_side(variable.value)
    return value if on_host(value) else _value(variable)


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
