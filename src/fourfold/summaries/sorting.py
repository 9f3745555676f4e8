"""Sorts scores together with their classes and weights.

NumPy sorts plain integers with vector instructions, several times faster than `argsort`. So each
score becomes an integer in the same order, and its class or its row rides in the spare low bits.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from fourfold.base.blocks import (
    LIGHT,
    copied,
    map_blocks,
    map_parts,
    map_tasks,
    thread_count,
)
from fourfold.base.types import Array
from fourfold.inputs.factorize import UNSIGNED
from fourfold.inputs.groups import Grouping
from fourfold.summaries.keys import SIGNED, UNIT_RANGE, Scale, fitted

_GLANCE_ROWS = 2048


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
        scale = UNIT_RANGE[scores.itemsize]
    else:
        scale = fitted(scores, extra_bits)
    if not weights and scale.width + extra_bits <= 64:
        return _sort_with_classes(scores, classes, extra_bits, scale)
    return _sort_with_rows(scores, (classes, *weights), scale)[:-1]


def sort_traced(
    scores: Array, others: Sequence[Array], groups: Grouping | None
) -> tuple[Array, ...]:
    """The scores and `others` by group and ascending score, and the row that each came from."""
    *ordered, rows = _sort_with_rows(scores, others, fitted(scores, 64), groups)
    rows &= (1 << len(scores).bit_length()) - 1
    return *ordered, rows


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

    return not any(map_parts(falls, (scores[:-1], scores[1:]), LIGHT))


def _sort_with_classes(
    scores: Array, classes: Array, class_bits: int, scale: Scale
) -> tuple[Array, Array]:
    integer = SIGNED if scale.folded else UNSIGNED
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

    map_parts(pack, (keys, scores, classes), LIGHT)
    sort_in_place(keys)
    map_parts(unpack, (keys, bits, codes.view(class_mask.dtype)), LIGHT)
    return bits.view(scores.dtype), codes


@cache
def _operands(class_bits: int, key_type: Any, code_size: int) -> tuple[Array, Array]:
    """NumPy takes longer to convert a Python integer than to shift 1,000 keys by it."""
    return np.array(class_bits, key_type), np.array((1 << class_bits) - 1, f"u{code_size}")


def _sort_with_rows(
    scores: Array, others: Sequence[Array], scale: Scale, groups: Grouping | None = None
) -> tuple[Array, ...]:
    """Sort by the scores' high bits and the row, then mend what the low bits would have decided.

    The keys come last in the result.
    """
    rows = len(scores)
    row_bits = rows.bit_length()
    room = 64 - row_bits - (groups.count.bit_length() + 1 if groups else 0)
    lost_bits, row_mask = max(scale.width - room, 0), (1 << row_bits) - 1
    keys = np.empty(rows, np.int64 if scale.folded else np.uint64)
    sources = [np.ascontiguousarray(values) for values in (scores, *others)]
    results = [*map(np.empty_like, sources), keys.view(np.int64)]

    def pack(block: slice) -> None:
        part = keys[block]
        np.right_shift(scale.to_integers(scores[block]), lost_bits, part)
        if groups:
            part += np.left_shift(groups.codes[block], room, dtype=keys.dtype, casting="unsafe")
        part <<= row_bits
        part |= np.arange(*block.indices(rows), dtype=keys.dtype)

    def gather(own_keys: Array, *parts: Array) -> None:
        order = (own_keys & row_mask).view(np.int64)
        for source, part in zip(sources, parts, strict=True):
            source.take(order, out=part, mode="clip")  # "raise" would buffer the output

    map_blocks(pack, rows)
    sort_in_place(keys)
    map_parts(gather, [keys, *results[:-1]])
    if lost_bits and len(descents := (results[0][1:] < results[0][:-1]).nonzero()[0]):
        last_keys = distinct(keys[descents] | row_mask)
        ends = keys.searchsorted(last_keys, "right")
        lengths = ends - keys.searchsorted(last_keys - row_mask)
        places = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
        order = results[0][places].argsort()
        if groups:  # only within a group do the runs follow the scores
            order = order[(keys[places[order]] >> row_bits).argsort(kind="stable")]
        for result in results:
            result[places] = result[places[order]]
    return tuple(results)


def edges_of(ordered: Array) -> Array:
    """True where a run of equal values starts, and one place past the end."""
    is_edge = np.empty(len(ordered) + 1, bool)
    is_edge[0] = is_edge[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], is_edge[1:-1])
    return is_edge


def distinct(ordered: Array) -> Array:
    """`np.unique` of values that are in order already; it would sort them, and load `numpy.ma`."""
    return ordered[edges_of(ordered)[:-1]]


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
