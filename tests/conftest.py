import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from fourfold.base import blocks
from fourfold.evaluation import intake, state
from fourfold.inputs import plain
from fourfold.summaries import counting, sums

settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    database=None,
    # The fixtures here only set limits, so examples may share them.
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("repeatable")
pytest.register_assert_rewrite("cases")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cores(monkeypatch):
    """Call it to choose how many cores the machine seems to have."""

    def choose(count):
        monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
        monkeypatch.setattr("os.sched_getaffinity", lambda _: range(count), raising=False)

    return choose


@pytest.fixture
def small_limits(monkeypatch, cores):
    """Makes a few dozen rows span several blocks, threads and stream buffers."""
    cores(3)
    for module in (blocks, counting, sums):
        monkeypatch.setattr(module, "BLOCK_CELLS", 16)
    monkeypatch.setattr(blocks, "THREAD_CELLS", 32)
    monkeypatch.setattr(plain, "BUFFER_CELLS", 32)
    monkeypatch.setattr(intake, "GATHERED_CELLS", 128)
    monkeypatch.setattr(intake, "MOST_WAITING", 7)
    monkeypatch.setattr(state, "_MOST_PARTS", 4)
    monkeypatch.setattr(counting, "_LEAST_CHUNK", 8)
    for module in (counting, state):
        monkeypatch.setattr(module, "MAX_LOOSE_ROWS", 200)


@pytest.fixture(params=["real limits", "small limits"])
def limits(request):
    if request.param == "small limits":
        request.getfixturevalue("small_limits")
