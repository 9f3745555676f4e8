"""Work on long arrays in blocks that stay in cache, and on threads when that pays."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from fourfold.base.types import Array

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
R = TypeVar("R")

# Block edges never depend on the thread count, so float sums do not either. Smaller blocks make
# threads queue for the interpreter lock, and larger ones miss the cache.
BLOCK_CELLS = 1 << 17
THREAD_CELLS = 3 << 17
# The width of a row for work that makes one or two quick passes.
LIGHT = 1 / 2
# Past this, NumPy calls on a block queue for the interpreter lock.
MAX_THREADS = 8

EVERY_ROW = slice(None)
# Set on a thread while it works on a threaded job: a job inside it finds the cores busy.
_inside_job = ContextVar("inside_job", default=False)


def thread_count(cells: int) -> int:
    """How many threads a job of this size gets."""
    if cells < THREAD_CELLS or _inside_job.get():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return max(1, min(cores or 1, int(asked) if asked.isdecimal() else MAX_THREADS, MAX_THREADS))


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="fourfold")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads


def _keep_blocks_on_the_heap() -> None:
    """glibc gives each block's memory back, to fault it in again, until a larger array is freed.

    An array that is never touched costs nothing, and this nearly halves a first call's time.
    """
    np.empty(31 << 20, np.uint8)


_keep_blocks_on_the_heap()


def map_tasks(work: Callable[[T], R], tasks: Sequence[T], cells: int) -> list[R]:
    """`work` on each task, in order. `cells` is the size of the whole job."""
    threads = min(thread_count(cells), len(tasks))
    # NumPy holds the interpreter lock for most of a small task.
    if threads <= 1 or 48 * cells < THREAD_CELLS * len(tasks):
        return [work(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    waiting = iter(range(len(tasks)))

    def drain() -> None:
        for position in waiting:
            results[position] = work(tasks[position])

    outside = _inside_job.set(True)
    try:
        # The copied context also carries the caller's `np.errstate`.
        helpers = [_pool().submit(copy_context().run, drain) for _ in range(threads - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        _inside_job.reset(outside)
        deque(waiting, maxlen=0)  # after an error or Ctrl-C, leave the helpers nothing to start
    return results


def map_blocks(work: Callable[[slice], R], rows: int, width: float = 1) -> list[R]:
    """`work` on each block of rows, in order. A row counts as `width` cells: light work may say
    fewer than it has, and work with many temporaries more."""
    if rows * width <= BLOCK_CELLS:
        return [work(EVERY_ROW)]
    step = max(int(BLOCK_CELLS / width), 1)
    blocks = [slice(start, start + step) for start in range(0, rows, step)]
    return map_tasks(work, blocks, int(rows * width))


def map_parts(work: Callable[..., R], arrays: Sequence[Array], width: float = 1) -> list[R]:
    """`map_blocks` for work that takes the same block of each array."""
    rows = len(arrays[0])
    if rows * width <= BLOCK_CELLS:
        return [work(*arrays)]
    return map_blocks(partial(_on_block, work, arrays), rows, width)


def _on_block(work: Callable[..., R], arrays: Sequence[Array], block: slice) -> R:
    return work(*[values[block] for values in arrays])


def map_rows(convert: Callable[[Array], Any], values: Array, out: Array) -> Array:
    """Fill `out` with `convert(values)`, a block of rows at a time."""

    def fill(block: slice) -> None:
        out[block] = convert(values[block])

    map_blocks(fill, len(values), 1 if values.ndim == 1 else 2 * values.shape[1])
    return out


def looked_up(table: Array, codes: Array) -> Array:
    """`table.take(codes)`. NumPy first widens narrow codes, which is slow unless done in blocks."""
    if len(codes) <= BLOCK_CELLS:
        return table.take(codes)
    return map_rows(table.take, codes, np.empty(len(codes), table.dtype))


def copied(values: Array) -> Array:
    """A copy, made on threads: most of its time goes to touching fresh memory."""
    if values.size < THREAD_CELLS:
        return values.copy("K")
    if values.ndim == 2 and values.flags.f_contiguous:
        return copied(values.ravel("F")).reshape(values.shape, order="F")
    return map_rows(np.asarray, values, np.empty_like(values))


def end_to_end(parts: Sequence[Array], order: Literal["C", "F"] = "C") -> Array:
    """`np.concatenate`, on threads for the same reason."""
    ends = list(accumulate(map(len, parts)))
    kind = np.result_type(*{part.dtype for part in parts})
    out = np.empty((ends[-1], *parts[0].shape[1:]), kind, order)
    if out.size < max(THREAD_CELLS, 4096 * len(parts)):
        return np.concatenate(parts, out=out)

    def fill(at: int) -> None:
        out[ends[at] - len(parts[at]) : ends[at]] = parts[at]

    map_tasks(fill, range(len(parts)), out.size)
    return out


def width_of(values: Array) -> int:
    return values.shape[1] if values.ndim == 2 else 1


def by_column(matrix: Array) -> Array:
    """The same matrix with each column in one piece; `asfortranarray` misses the cache."""
    if matrix.flags.f_contiguous:
        return matrix
    out = np.empty(matrix.shape, matrix.dtype, order="F")
    map_parts(np.copyto, (out, matrix), 2 * min(matrix.shape[1], 256))
    return out


def largest(values: Array) -> Any:
    """The maximum as a Python number; `argmax` starts in a third of the time that `max` takes."""
    return values.item(values.argmax()) if values.size <= 4096 else values.max().item()


def smallest(values: Array) -> Any:
    return values.item(values.argmin()) if values.size <= 4096 else values.min().item()
