"""Sorts scores together with their classes and weights.

NumPy sorts plain integers with vector instructions, several times faster than `argsort`. So each
score becomes an integer in the same order, and its class or its row rides in the spare low bits.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fourfold.base.blocks import (
    copied,
    largest,
    map_blocks,
    map_parts,
    map_tasks,
    smallest,
    thread_count,
)
from fourfold.base.types import Array
from fourfold.inputs.factorize import unsigned

_SIGNED: dict[int, Any] = {4: np.dtype(np.int32), 8: np.dtype(np.int64)}
_UNSIGNED: dict[int, Any] = {4: np.dtype(np.uint32), 8: np.dtype(np.uint64)}
_MAGNITUDE = {4: (1 << 31) - 1, 8: (1 << 63) - 1}


class _Scale(NamedTuple):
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
        bits, top_bit = scores.view(_SIGNED[scores.itemsize]), 8 * scores.itemsize - 1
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


_GLANCE_ROWS = 2048
_LIGHT = 1 / 2
_UNIT_RANGE = {4: _Scale(30), 8: _Scale(62)}


def sort_scores(
    scores: Array, classes: Array, size: int, *weights: Array, in_unit_range: bool = False
) -> tuple[Array, ...]:
    """New arrays of the scores, the classes (below `size`) and any weights, by ascending score.

    `in_unit_range` saves a pass. It promises 0.0 to 1.0 exactly, so not even -0.0.
    """
    if len(scores) > _GLANCE_ROWS and (way := _order_of(scores)):
        return tuple(copied(values[::way]) for values in (scores, classes, *weights))
    extra_bits = (len(scores) if weights else size - 1).bit_length()
    if in_unit_range and (extra_bits <= 2 or scores.itemsize == 4):
        scale = _UNIT_RANGE[scores.itemsize]
    else:
        scale = _fit(scores, extra_bits)
    if not weights and scale.width + extra_bits <= 64:
        return _sort_with_classes(scores, classes, extra_bits, scale)
    return _sort_with_rows(scores, (classes, *weights), scale)


def _order_of(scores: Array) -> int:
    """1 if they rise already, -1 if they fall, as files often do, and otherwise 0."""
    glance = scores[:: len(scores) // 8].tolist()
    for way in (1, -1):
        if glance[::way] == sorted(glance) and _rises(scores[::way]):
            return way
    return 0


def _rises(scores: Array) -> bool:
    def falls(before: Array, after: Array) -> bool:
        return bool((after < before).any())

    return not any(map_parts(falls, (scores[:-1], scores[1:]), _LIGHT))


def _fit(scores: Array, extra_bits: int) -> _Scale:
    magnitude = _MAGNITUDE[scores.itemsize]

    def extremes(bits: Array) -> tuple[int, int, int, bool]:
        top_bits = largest(bits)
        if top_bits > magnitude:
            bits = bits & magnitude
        low = smallest(bits)
        gap = low - 1 if low else smallest(bits - 1)  # zero wraps round, out of the way
        return top_bits, largest(bits) if top_bits > magnitude else top_bits, gap, not low

    top_bits, tops, gaps, zeros = zip(*map_parts(extremes, [unsigned(scores)], _LIGHT), strict=True)
    top = max(tops)
    if max(top_bits) <= magnitude and top.bit_length() + extra_bits <= 8 * scores.itemsize:
        return _Scale(top.bit_length())
    gap = min(*gaps, top)
    return _Scale((top - gap).bit_length() + 1, True, gap, any(zeros))


def _sort_with_classes(
    scores: Array, classes: Array, class_bits: int, scale: _Scale
) -> tuple[Array, Array]:
    integer = _SIGNED if scale.folded else _UNSIGNED
    size = scores.itemsize if scale.width + class_bits <= 8 * scores.itemsize else 8
    keys = np.empty(len(scores), integer[size])
    codes = np.empty(len(scores), classes.dtype)
    bits = keys if size == scores.itemsize else np.empty(len(scores), integer[scores.itemsize])
    shift, class_mask = _operands(class_bits, keys.dtype, classes.itemsize)

    def pack(keys: Array, scores: Array, classes: Array) -> None:
        np.left_shift(scale.to_integers(scores), shift, keys)
        np.bitwise_or(keys, classes, keys, dtype=keys.dtype, casting="unsafe")

    def unpack(keys: Array, bits: Array, codes: Array) -> None:
        codes[...] = keys
        codes &= class_mask
        np.right_shift(keys, shift, bits, casting="unsafe")
        if scale.folded:
            scale.restore(bits)

    map_parts(pack, (keys, scores, classes), _LIGHT)
    sort_in_place(keys)
    map_parts(unpack, (keys, bits, codes.view(class_mask.dtype)), _LIGHT)
    return bits.view(scores.dtype), codes


@cache
def _operands(class_bits: int, key_type: Any, code_size: int) -> tuple[Array, Array]:
    """NumPy takes longer to convert a Python integer than to shift 1,000 keys by it."""
    return np.array(class_bits, key_type), np.array((1 << class_bits) - 1, f"u{code_size}")


def _sort_with_rows(scores: Array, others: tuple[Array, ...], scale: _Scale) -> tuple[Array, ...]:
    """Sort by the scores' high bits and the row, then mend what the low bits would have decided."""
    rows = len(scores)
    row_bits = rows.bit_length()
    lost_bits = max(scale.width + row_bits - 64, 0)
    row_mask = (1 << row_bits) - 1
    keys = np.empty(rows, np.int64 if scale.folded else np.uint64)
    sources = [np.ascontiguousarray(values) for values in (scores, *others)]
    results = tuple(np.empty_like(values) for values in sources)

    def pack(block: slice) -> None:
        part = keys[block]
        np.right_shift(scale.to_integers(scores[block]), lost_bits, part)
        part <<= row_bits
        part |= np.arange(*block.indices(rows), dtype=keys.dtype)

    def gather(block: slice) -> None:
        order = (keys[block] & row_mask).view(np.int64)
        for source, result in zip(sources, results, strict=True):
            source.take(order, out=result[block], mode="clip")  # "raise" would buffer the output

    map_blocks(pack, rows)
    sort_in_place(keys)
    map_blocks(gather, rows)
    if lost_bits and len(descents := (results[0][1:] < results[0][:-1]).nonzero()[0]):
        last_keys = np.unique(keys[descents] | row_mask)
        starts, ends = (
            keys.searchsorted(last_keys - row_mask),
            keys.searchsorted(last_keys, "right"),
        )
        lengths = ends - starts
        places = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
        mended = places[results[0][places].argsort()]
        for result in results:
            result[places] = result[mended]
    return results


def edges_of(ordered: Array) -> Array:
    """True where a run of equal values starts, and one place past the end."""
    is_edge = np.empty(len(ordered) + 1, bool)
    is_edge[0] = is_edge[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], is_edge[1:-1])
    return is_edge


def sort_in_place(keys: Array) -> None:
    threads = thread_count(len(keys))
    if threads == 1:
        keys.sort()
        return

    def halve(part: Array) -> tuple[Array, Array]:
        middle = len(part) // 2
        if middle:
            part.partition(middle)
        return part[:middle], part[middle:]

    parts = [keys]
    while len(parts) < threads:
        parts = [half for halves in map_tasks(halve, parts, len(keys)) for half in halves]
    map_tasks(np.ndarray.sort, parts, len(keys))
