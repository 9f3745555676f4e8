"""Maps scores to integers in the same order, in as few bits as they need."""

from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import (
    LIGHT,
    largest,
    map_parts,
    smallest,
)
from fourfold.base.types import Array
from fourfold.inputs.factorize import unsigned

SIGNED: dict[int, Any] = {4: np.dtype(np.int32), 8: np.dtype(np.int64)}
_MAGNITUDE = {4: (1 << 31) - 1, 8: (1 << 63) - 1}


class Scale(NamedTuple):
    """An exact, order-keeping map from some floats to integers of `width` bits."""

    width: int
    folded: bool = False
    """If not, no score has a sign, and their bits serve as they are."""
    gap: int = 0
    """No score but 0 has a magnitude (as bits) this small, so that range is skipped."""
    has_zero: bool = False

    def to_integers(self, scores: Array) -> Array:
        if not self.folded:
            return unsigned(scores)
        bits, top_bit = scores.view(SIGNED[scores.itemsize]), 8 * scores.itemsize - 1
        integers = bits & _MAGNITUDE[scores.itemsize]
        integers -= self.gap
        if self.has_zero:
            integers &= ~(integers >> top_bit)
        integers ^= bits >> top_bit  # -0.0 lands next to 0.0, so they stay one tie
        return integers

    def restore(self, integers: Array) -> None:
        """Turn integers as wide as the floats back into the floats' bits, in place."""
        top_bit = 8 * integers.itemsize - 1
        sign = integers >> top_bit
        integers ^= sign
        if self.has_zero:
            np.add(integers, self.gap, integers, where=integers != 0)
        else:
            integers += self.gap
        sign <<= top_bit
        integers |= sign


UNIT_RANGE = {4: Scale(30), 8: Scale(62)}


def fitted(scores: Array, extra_bits: int) -> Scale:
    """The quickest scale that leaves `extra_bits` of a float free, or else the narrowest."""
    magnitude = _MAGNITUDE[scores.itemsize]

    def extremes(bits: Array) -> tuple[int, int, int, bool]:
        top_bits = largest(bits)
        if top_bits > magnitude:
            bits = bits & magnitude
        low = smallest(bits)
        gap = low - 1 if low else smallest(bits - 1)  # zero wraps round, out of the way
        return top_bits, largest(bits) if top_bits > magnitude else top_bits, gap, not low

    top_bits, tops, gaps, zeros = zip(*map_parts(extremes, [unsigned(scores)], LIGHT), strict=True)
    top = max(tops)
    if max(top_bits) <= magnitude and top.bit_length() + extra_bits <= 8 * scores.itemsize:
        return Scale(top.bit_length())
    gap = min(*gaps, top)
    return Scale((top - gap).bit_length() + 1, True, gap, any(zeros))
