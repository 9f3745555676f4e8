"""Labels become small integer codes, without the sort that `np.unique` would run."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from fourfold.base.blocks import largest, map_blocks, map_parts, map_rows, smallest
from fourfold.base.types import Array

UNSIGNED: dict[int, Any] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_GLANCE_ROWS = 512
_SAMPLE_ROWS = 4096
_FEW_TEXTS = 512
_SLOT_BITS = 16


def unsigned(values: Array) -> Array:
    """The same bits as unsigned integers: a negative number reads as a huge one."""
    return values.view(UNSIGNED[values.itemsize])


def top_bits(values: Array) -> int:
    """The largest of the values read as unsigned: one pass checks both ends of a range from 0."""
    return largest(values.view(UNSIGNED[values.itemsize]))


def code_type(classes: int) -> type[np.unsignedinteger[Any]]:
    return np.uint8 if classes <= 1 << 8 else np.uint16 if classes <= 1 << 16 else np.uint32


def factorize(values: Array) -> tuple[Array, Sequence[Any]]:
    """Codes and categories with `categories[code] == value`. A category may have no row."""
    kind = values.dtype.kind
    if kind == "b":
        return values.astype(np.uint8), (False, True)
    if kind in "iuf":
        return _numbers(values)
    if kind in "mM":
        return _by_sorting(values, _listed_times)
    if kind in "US" and len(values) > _FEW_TEXTS and values.itemsize:
        return _fixed_width_text(values)
    return _objects(values.tolist())


def codes_present(codes: Array, categories: int) -> Sequence[int]:
    """Reads no further than it takes to see every category."""
    if categories <= 2:
        if len(codes) > _SAMPLE_ROWS and 0 < np.count_nonzero(codes[:_GLANCE_ROWS]) < _GLANCE_ROWS:
            return 0, 1
        ones = np.count_nonzero(codes)
        return (0,) if not ones else (1,) if ones == len(codes) else (0, 1)
    present, read = np.zeros(categories, bool), 0
    while read < len(codes):
        more = codes[read : 16 * (read or categories)]
        map_parts(lambda part: present.put(part, True), [more])
        if np.count_nonzero(present) == categories:
            return range(categories)
        read += len(more)
    return present.nonzero()[0].tolist()


def _numbers(values: Array) -> tuple[Array, Sequence[Any]]:
    is_float = values.dtype.kind == "f"
    # Labels from 0 up are their own codes. A glance at a long column says how wide those are.
    size, limit = 1, 128  # from 128 on, it could be a negative int8
    is_long = len(values) > _SAMPLE_ROWS and not is_float and values.itemsize > 1
    if is_long and limit <= top_bits(values[:_GLANCE_ROWS]) < 1 << 16:
        size, limit = 2, min(1 << 16, 1 << (8 * values.itemsize - 1), len(values))
    codes = np.empty(len(values), UNSIGNED[size])
    top = max(map_parts(_narrow_floats if is_float else _narrow_integers, (values, codes)))
    if top < limit:
        return codes, range(top + 1)
    if is_float:
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if not (whole == values).all():
            return _by_sorting(values)
        values = whole
    low, high = smallest(values), largest(values)
    if high - low > max(len(values), 1 << 12):
        return _by_sorting(values)
    codes = np.empty(len(values), code_type(high - low + 1))
    return map_rows(lambda part: unsigned(part - low), values, codes), range(low, high + 1)


def _narrow_integers(values: Array, codes: Array) -> int:
    codes[...] = values
    return top_bits(values)


def _narrow_floats(values: Array, codes: Array) -> int:
    with np.errstate(invalid="ignore"):
        codes[...] = values
    return largest(codes) if (codes == values).all() else 256


def _by_sorting(
    values: Array, listed: Callable[[Array], list[Any]] = np.ndarray.tolist
) -> tuple[Array, Sequence[Any]]:
    categories = np.unique(values)
    codes = np.empty(len(values), code_type(len(categories)))
    return map_rows(categories.searchsorted, values, codes), listed(categories)


def _listed_times(times: Array) -> list[Any]:
    """Python's times end at microseconds, so `tolist` gives bare numbers for nanoseconds."""
    if np.datetime_data(times.dtype)[0] != "ns":
        return times.tolist()
    rounded = times.astype(f"{times.dtype.kind}8[us]")
    listed = rounded.astype(object)
    finer = (rounded != times) & ~np.isnat(times)
    listed[finer] = [str(time).replace("T", " ") for time in times[finer]]
    return listed.tolist()


def _objects(items: Sequence[Any], known: Sequence[Any] = ()) -> tuple[Array, Sequence[Any]]:
    code_of = defaultdict(count(len(known)).__next__, zip(known, count()))
    codes = np.fromiter(map(code_of.__getitem__, items), np.uint32, len(items))
    return codes, list(code_of)


def _fixed_width_text(values: Array) -> tuple[Array, Sequence[Any]]:
    """Look each row's hash up among a sample's labels, then check the answer letter by letter."""
    letter = np.uint32 if values.itemsize % 4 == 0 else np.uint8
    width = values.itemsize // np.dtype(letter).itemsize
    multipliers = np.cumprod(np.full(width, 0x9E3779B1, np.uint32), dtype=np.uint32)

    def letters(text: Array) -> Array:
        return np.ascontiguousarray(text).view(letter).reshape(len(text), width)

    def slots(rows: Array) -> Array:
        return np.einsum("ij,j->i", rows, multipliers) >> (32 - _SLOT_BITS)

    known = list(dict.fromkeys(values[:: max(len(values) // _SAMPLE_ROWS, 17)].tolist()))
    known_letters = letters(np.array(known, values.dtype))
    code_in_slot = np.zeros(1 << _SLOT_BITS, np.uint16)
    code_in_slot[slots(known_letters)] = np.arange(len(known))
    codes = np.empty(len(values), np.uint32)

    def guess(block: slice) -> Array:
        rows = letters(values[block])
        guessed = codes[block] = code_in_slot.take(slots(rows))
        differs = known_letters.take(guessed, axis=0) != rows
        wrong = differs.any(axis=1).nonzero()[0] if differs.any() else np.empty(0, np.intp)
        return wrong + (block.start or 0)

    wrong = np.concatenate(map_blocks(guess, len(values), max(width // 4, 1)))
    codes[wrong], categories = _objects(values[wrong].tolist(), known)
    return codes, categories
