"""One report from all the ranks of `torch.distributed`, with every row counted once."""

import pickle
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from typing import Any

import torch.distributed as dist
from torch.utils.data import Sampler

from fourfold.base.errors import InputError
from fourfold.evaluation.accumulator import Accumulator

__all__ = ["RankError", "ShardSampler", "fail_together", "merged"]


class RankError(RuntimeError):
    """Another rank failed, so there is no answer for all the rows."""


def merged(accumulator: Accumulator, group: "dist.ProcessGroup | None" = None) -> Accumulator:
    """A new accumulator with the rows of every rank. Each rank of the group must call this.

    `accumulator` keeps only its own rows, so it can be updated and merged again.

    Raises:
        InputError: The ranks' settings or rows do not go together, or this rank held a bad batch.
        RankError: Another rank held a bad batch.
    """
    with fail_together(group):
        state = pickle.dumps(accumulator)
    first, *others = map(pickle.loads, _from_every_rank(state, group))
    first.merge_state(others)
    return first


@contextmanager
def fail_together(group: "dist.ProcessGroup | None" = None) -> Iterator[None]:
    """If the block raises on one rank, the others raise `RankError` at its end.

    They would otherwise wait for that rank in `merged`. The block must hold no collective call.
    """
    try:
        yield
    except Exception as error:
        _from_every_rank(f"{type(error).__name__}: {error}", group)
        raise
    for rank, failure in enumerate(_from_every_rank(None, group)):
        if failure is not None:
            raise RankError(f"Rank {rank} failed with {failure}")


class ShardSampler(Sampler[int]):
    """Deals each row to exactly one rank, where `DistributedSampler` repeats some to even them out.

    >>> [list(ShardSampler(range(5), rank=rank, num_replicas=2)) for rank in (0, 1)]
    [[0, 2, 4], [1, 3]]

    It is for evaluation: ranks may get different numbers of batches, which training cannot take.
    """

    def __init__(
        self, dataset: Sized, num_replicas: int | None = None, rank: int | None = None
    ) -> None:
        if num_replicas is None:
            num_replicas = dist.get_world_size() if _is_distributed() else 1
        if rank is None:
            if num_replicas > 1 and not _is_distributed():
                raise InputError("Give rank too, or call init_process_group first.")
            rank = dist.get_rank() if _is_distributed() else 0
        if not 0 <= rank < num_replicas:
            raise InputError(f"rank must be 0 or more and below {num_replicas}, not {rank}.")
        self._rows = range(rank, len(dataset), num_replicas)

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def _is_distributed() -> bool:
    return dist.is_available() and dist.is_initialized()


def _from_every_rank(own: Any, group: "dist.ProcessGroup | None") -> list[Any]:
    if not _is_distributed():
        return [own]
    gathered = [None] * dist.get_world_size(group)
    dist.all_gather_object(gathered, own, group)
    return gathered
