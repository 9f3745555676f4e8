import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from fourfold.base import blocks

LARGE = blocks.THREAD_CELLS


@pytest.mark.parametrize("width", [1, 3, 40, 0.25])
@pytest.mark.parametrize("rows", [1, 15, 16, 17, 31, 32, 33, 200])
def test_blocks_cover_each_row_once_in_order(small_limits, rows, width):
    parts = blocks.map_blocks(lambda block: list(range(rows))[block], rows, width)
    assert [row for part in parts for row in part] == list(range(rows))
    assert max(map(len, parts)) <= max(blocks.BLOCK_CELLS / width, 1)


@pytest.mark.parametrize(
    ("available", "asked", "threads"),
    [
        (4, None, 4),
        (64, None, 8),
        (4, "2", 2),
        (4, "3,1", 3),
        (2, "9", 2),
        (4, "0", 1),
        (4, "x", 4),
    ],
)
def test_thread_count(available, asked, threads, cores, monkeypatch):
    cores(available)
    if asked:
        monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert (blocks.thread_count(LARGE - 1), blocks.thread_count(LARGE)) == (1, threads)


def test_tasks_run_at_once_with_the_callers_errstate_and_start_no_more_threads(cores):
    cores(3)
    together = threading.Barrier(3, timeout=60)

    def work(task):
        together.wait()
        return task, np.geterr()["divide"], blocks.thread_count(LARGE)

    with np.errstate(divide="ignore"):
        assert blocks.map_tasks(work, range(3), LARGE) == [(at, "ignore", 1) for at in range(3)]
    assert blocks.thread_count(LARGE) == 3


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_on_any_thread_reaches_the_caller(failing, cores):
    cores(2)
    together = threading.Barrier(2, timeout=60)

    def work(task):
        together.wait()
        return 1 / (task - failing)

    with pytest.raises(ZeroDivisionError):
        blocks.map_tasks(work, range(2), LARGE)
    assert blocks.thread_count(LARGE) == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_has_threads_of_its_own():
    script = """
import os, threading
from fourfold.base import blocks
os.environ.pop("OMP_NUM_THREADS", None)
os.sched_getaffinity = lambda _: range(8)
def on_all_threads():
    together = threading.Barrier(8, timeout=30)
    blocks.map_tasks(lambda _: together.wait(), range(8), blocks.THREAD_CELLS)
on_all_threads()
if not (child := os.fork()):
    on_all_threads()
    os._exit(0)
print(os.waitpid(child, 0)[1])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "0\n", done.stderr


def test_by_column(limits, rng):
    matrix = rng.random((50, 6))[::-1, ::2]
    columns = blocks.by_column(matrix)
    assert columns.flags.f_contiguous
    assert np.array_equal(columns, matrix)


@pytest.mark.parametrize("size", [3, 4096, 4097])
def test_extremes_are_nan_if_any_value_is(size, rng):
    values = rng.normal(size=size)
    assert (blocks.smallest(values), blocks.largest(values)) == (min(values), max(values))
    values[1] = np.nan
    assert np.isnan([blocks.smallest(values), blocks.largest(values)]).all()
