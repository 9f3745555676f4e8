"""`fourfold.torch`, on two real processes that talk over gloo."""

import os
import pickle
import re
import socket
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.distributed as dist
from same_reports import assert_same_report
from torch.utils.data import DataLoader, TensorDataset

import fourfold as ff
from fourfold.inputs import tensors
from fourfold.torch import RankError, ShardSampler, fail_together, merged

TESTS = Path(__file__).parents[1]
ROWS = 1001
_random = np.random.default_rng(0)
TRUTH = _random.integers(0, 2, ROWS)
SCORES = ((TRUTH + 3 * _random.random(ROWS)) / 4).astype(np.float32)
WEIGHTS = _random.uniform(0, 2, ROWS)
CLASSES, GUESSES = np.sort(_random.choice(["a", "b", "c"], (2, ROWS)))


def sharded(**options):
    rows = TensorDataset(*map(torch.from_numpy, (TRUTH, SCORES, WEIGHTS)))
    accumulator = ff.Accumulator(**options)
    for truth, scores, weights in DataLoader(rows, 100, sampler=ShardSampler(rows)):
        accumulator.update_state(truth, scores=scores, weights=weights)
    return accumulator


def exact(rank):
    return merged(sharded()).result()


def bounded(rank):
    return merged(sharded(max_scores=64)).result()


def twice(rank):
    accumulator = sharded()
    merged(accumulator)
    return merged(accumulator).result(), accumulator.result().rows


def empty_shard(rank):
    accumulator = ff.Accumulator()
    if rank:
        accumulator.update_state(TRUTH, scores=SCORES)
    return merged(accumulator).result()


def no_rows(rank):
    return merged(ff.Accumulator()).result()


def own_classes(rank):
    rows, accumulator = slice(10, None) if rank else slice(10), ff.Accumulator()
    accumulator.update_state(CLASSES[rows], GUESSES[rows])
    return merged(accumulator).result()


def own_group(rank):
    groups = [dist.new_group([member]) for member in (0, 1)]
    return merged(sharded(), groups[rank]).result().rows


def other_settings(rank):
    return merged(sharded(threshold=0.4 + rank / 10))


def failed_loop(rank):
    with fail_together():
        ff.Accumulator().update_state([0, 1], scores=[0.1, np.nan if rank else 0.9])


def on_the_device(rank):
    tensors.DEVICE_TYPES.add("cpu")
    return exact(rank)


def held_fault(rank):
    accumulator = sharded()
    if not rank:
        accumulator.update_state(torch.ones(1), scores=torch.full((1,), np.nan))
    return merged(accumulator)


def docs_page(rank):
    page = (TESTS.parent / "docs" / "pytorch.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    return names["report"].rows


def dead_rank(rank):
    if rank:
        os._exit(0)
    return merged(sharded())


# Each one that fails is followed by one that needs the ranks to be still in step.
SCENARIOS = (
    *(exact, bounded, twice, empty_shard, no_rows, own_classes, own_group, other_settings),
    *(failed_loop, on_the_device, held_fault, docs_page, dead_rank),
)


def play(rank, folder):
    store = dist.FileStore(f"{folder}/store", 2)
    dist.init_process_group("gloo", None, timedelta(seconds=60), 2, rank, store)
    for scenario in SCENARIOS:
        try:
            outcome = scenario(rank)
        except Exception as error:
            outcome = error
        Path(folder, f"{scenario.__name__}-{rank}").write_bytes(pickle.dumps(outcome))


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """What a scenario gave or raised on a rank."""
    folder = tmp_path_factory.mktemp("ranks")
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "PYTHONPATH": str(TESTS)}
    ranks = [
        subprocess.Popen([sys.executable, __file__, rank, folder], env=environment) for rank in "01"
    ]
    try:
        assert [rank.wait(timeout=180) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
            rank.wait()
    return lambda name, rank: pickle.loads((folder / f"{name}-{rank}").read_bytes())


@pytest.mark.parametrize("rank", [0, 1])
class TestEachRank:
    @pytest.mark.parametrize("name", ["exact", "on_the_device"])
    def test_gets_the_report_of_all_rows(self, outcome, rank, name):
        assert_same_report(outcome(name, rank), ff.evaluate(TRUTH, scores=SCORES, weights=WEIGHTS))

    def test_gets_the_same_grid_in_bounded_mode(self, outcome, rank):
        report, rows = outcome("bounded", rank), {"scores": SCORES, "weights": WEIGHTS}
        assert_same_report(report, ff.evaluate(TRUTH, **rows, max_scores=64))
        error = abs(report["auc"].value - ff.evaluate(TRUTH, **rows)["auc"].value)
        assert 0 < error <= report["auc"].error_bound

    def test_counts_each_row_once_when_it_merges_twice(self, outcome, rank):
        report, own_rows = outcome("twice", rank)
        assert_same_report(report, outcome("exact", rank))
        assert own_rows == outcome("own_group", rank) == (501, 500)[rank]

    def test_copes_with_empty_shards(self, outcome, rank):
        assert_same_report(outcome("empty_shard", rank), ff.evaluate(TRUTH, scores=SCORES))
        assert "no rows" in str(outcome("no_rows", rank))

    def test_learns_the_other_ranks_classes(self, outcome, rank):
        assert_same_report(outcome("own_classes", rank), ff.evaluate(CLASSES, GUESSES))

    def test_refuses_other_settings(self, outcome, rank):
        assert "threshold=0.4, and the other threshold=0.5" in str(outcome("other_settings", rank))

    @pytest.mark.parametrize(("name", "culprit"), [("failed_loop", 1), ("held_fault", 0)])
    def test_raises_when_one_fails(self, outcome, rank, name, culprit):
        error = outcome(name, rank)
        assert isinstance(error, ff.InputError if rank == culprit else RankError)
        assert "NaN score" in str(error)
        assert rank == culprit or str(error).startswith(f"Rank {culprit} failed")

    def test_runs_the_docs_page(self, outcome, rank):
        assert outcome("docs_page", rank) == 1001


def test_a_dead_rank_does_not_leave_the_other_waiting(outcome):
    assert re.search(r"Connection (closed|reset)|Broken pipe", str(outcome("dead_rank", 0)))


def test_one_process_needs_no_process_group():
    assert docs_page(0) == 1001
    accumulator = sharded()
    merged(accumulator).reset_state()
    assert accumulator.result().rows == ROWS


def test_the_sampler_does_not_pad():
    truth, pred, parts = np.array([1, 0, 1]), np.array([1, 0, 0]), []
    for rank in range(4):
        rows = list(sampler := ShardSampler(truth, num_replicas=4, rank=rank))
        assert len(sampler) == len(rows) == (rank < 3)
        parts.append(ff.Accumulator())
        parts[-1].update_state(truth[rows], pred[rows])
    parts[0].merge_state(parts[1:])
    assert parts[0].result()["accuracy"].value == 2 / 3


@pytest.mark.parametrize("options", [{"rank": 2}, {"rank": -1}, {}])
def test_the_sampler_needs_a_rank_in_range(options):
    with pytest.raises(ff.InputError, match="rank"):
        ShardSampler(range(3), num_replicas=2, **options)


if __name__ == "__main__":
    play(int(sys.argv[1]), sys.argv[2])
