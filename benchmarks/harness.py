"""Times fourfold and its peers on the same input, and checks that their answers agree."""

import ctypes
import gc
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SECONDS_EACH = 1.0


@dataclass(frozen=True)
class Case:
    name: str
    contenders: Callable[[], dict[str, Callable[[], object]]]
    """Makes the input, and gives a call for each peer and for "fourfold", or "fourfold, HOW"."""
    target: float | None = 2
    against: str | None = None
    """The peer that the target refers to; by default the fastest."""
    tolerance: float = 1e-9
    seconds: float = SECONDS_EACH

    def is_met_by(self, ratio):
        return self.target is None or ratio >= self.target


@dataclass(frozen=True)
class Process:
    """A contender that is timed as a whole process. `parse` reads its answer from its output."""

    command: list[str]
    parse: Callable[[str], object] = lambda output: None

    def run(self):
        # A child's own peak would start from this process's, so a small go-between reports it.
        done = subprocess.run(
            [sys.executable, "-S", "-c", _GO_BETWEEN, *self.command], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{self.command} failed:\n{done.stderr}")
        seconds, kilobytes = done.stderr.split()[-2:]
        return self.parse(done.stdout), float(seconds), int(kilobytes) / 1024


_GO_BETWEEN = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status and 1)
"""


@dataclass(frozen=True)
class Measured:
    answer: object
    seconds: float
    megabytes: float


def measure(call, budget):
    """The best time of several runs, and the memory that the first one added."""
    if isinstance(call, Process):
        answers, seconds, megabytes = zip(*(call.run() for _ in range(3)), strict=True)
        return Measured(answers[0], min(seconds), min(megabytes))
    before = _reset_peak_memory()
    start = time.perf_counter()
    answer = call()
    best = time.perf_counter() - start
    megabytes = _memory("VmHWM") - before
    deadline, runs = time.perf_counter() + budget, 0
    while not runs or time.perf_counter() < deadline:
        repeats = max(1, int(0.002 / best))
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        best, runs = min(best, (time.perf_counter() - start) / repeats), runs + 1
    return Measured(answer, best, megabytes)


def agree(one, other, tolerance):
    if one is None or other is None:  # a yardstick such as `np.sort`, which has no answer
        return True
    if isinstance(one, str):
        return one == other
    if isinstance(one, dict):
        return all(agree(one[key], other[key], tolerance) for key in other)
    if isinstance(one, tuple):
        return all(agree(a, b, tolerance) for a, b in zip(one, other, strict=True))
    return np.shape(one) == np.shape(other) and np.allclose(
        np.asarray(one, float), np.asarray(other, float), tolerance, tolerance, equal_nan=True
    )


def run(case):
    """Print one case. Returns whether the answers agree, and the ratio for each of our calls."""
    results = {name: measure(call, case.seconds) for name, call in case.contenders().items()}
    ours = [name for name in results if name.startswith("fourfold")]
    expected = results[ours[0]].answer
    differ = [
        name
        for name, result in results.items()
        # These two work in float32.
        if not agree(expected, result.answer, 1e-5 if "torch" in name else case.tolerance)
    ]
    peers = [name for name in results if not name.startswith(("fourfold", "limit"))]
    rival = case.against or min(peers, key=lambda name: results[name].seconds)
    ratios = {
        case.name + name.removeprefix("fourfold"): results[rival].seconds / results[name].seconds
        for name in ours
    }
    for title, ratio in ratios.items():
        verdict = "met" if case.is_met_by(ratio) else "MISSED"
        goal = "" if case.target is None else f", target {case.target:g}x: {verdict}"
        print(f"{title}: {ratio:.2f}x {rival}{goal}")
    for name, result in results.items():
        note = "  ANSWER DIFFERS" if name in differ else ""
        print(f"    {name:<24}{result.seconds * 1e3:>12.4f} ms{result.megabytes:>8.0f} MB{note}")
    sys.stdout.flush()
    return not differ, ratios


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else 'unknown processor'}, {os.cpu_count()} cores"


def _reset_peak_memory():
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    return _memory("VmRSS")


def _memory(field):
    if sys.platform != "linux":
        return float("nan")
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
