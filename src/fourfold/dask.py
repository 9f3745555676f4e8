"""`evaluate` for Dask dataframes and arrays: one summary a partition, merged as a tree."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, Unpack

import dask
import dask.array as da
import dask.dataframe as dd

from fourfold.base.errors import InputError
from fourfold.evaluation.accumulator import Accumulator
from fourfold.evaluation.report import Report
from fourfold.inputs.settings import Options

__all__ = ["evaluate"]

# A merge sorts all the scores that it is given, so a wide tree sorts each fewer times.
_FAN_IN = 16


def evaluate(
    truth: Any,
    pred: Any = None,
    *,
    scores: Any = None,
    weights: Any = None,
    top_score: Any = None,
    by: Any = None,
    cluster: Any = None,
    data: Any = None,
    client: Any = None,
    **options: Unpack[Options],
) -> Report:
    """`fourfold.evaluate`, where each argument is a Dask collection or names columns of `data`.

    It runs on `client`, or else on Dask's default: the latest `Client`, or local threads.
    As in an `Accumulator`, `max_scores` (20 million) distinct scores are kept exactly.
    """
    blank = Accumulator(**options)
    given = {
        "truth": truth,
        "pred": pred,
        "scores": scores,
        "weights": weights,
        "top_score": top_score,
        "by": by,
        "cluster": cluster,
    }
    partitions = _partitions({role: own for role, own in given.items() if own is not None}, data)
    summarize = dask.delayed(partial(_summarize, blank), name="fourfold-summarize", pure=False)
    merge = dask.delayed(partial(_merge, blank), name="fourfold-merge", pure=False)
    parts = [summarize(number, partition) for number, partition in enumerate(partitions)]
    while len(parts) > 1:
        parts = [merge(*parts[at : at + _FAN_IN]) for at in range(0, len(parts), _FAN_IN)]
    return parts[0].compute(scheduler=client).result()


def _summarize(blank: Accumulator, number: int, partition: dict[str, Any]) -> Accumulator:
    accumulator = deepcopy(blank)
    try:
        accumulator.update_state(**partition)
    except InputError as error:
        raise InputError(f"In partition {number:,} (counting from 0): {error}") from None
    return _merge(blank, accumulator)  # reduces a small batch too, which would otherwise wait


def _merge(blank: Accumulator, *parts: Accumulator) -> Accumulator:
    """Into a new accumulator: Dask may use a part again if a worker dies."""
    whole = deepcopy(blank)
    whole.merge_state(parts)
    return whole


def _partitions(given: dict[str, Any], data: Any) -> list[dict[str, Any]]:
    """The arguments of `update_state` for each partition."""
    named = {role: own for role, own in given.items() if data is not None and _names(own)}
    unnamed = {role: own for role, own in given.items() if role not in named}
    groups = unnamed.pop("by") if isinstance(unnamed.get("by"), Mapping) else {}
    sources = unnamed | {f"by[{name!r}]": own for name, own in groups.items()}
    if named:
        sources["data"] = _only_columns(
            data, [name for own in named.values() for name in _names(own)]
        )
    partitions = []
    for blocks in _side_by_side(sources):
        by = {name: blocks.pop(f"by[{name!r}]") for name in groups}
        partitions.append(named | blocks | ({"by": by} if by else {}))
    return partitions


def _names(argument: Any) -> list[str]:
    names = list(argument) if isinstance(argument, list | tuple) else [argument]
    return names if all(isinstance(name, str) for name in names) else []


def _only_columns(data: Any, names: list[str]) -> Any:
    """So that Dask reads no others. With a name that is wrong, the error should list them all."""
    if not isinstance(data, dd.DataFrame):
        raise InputError(f"data must be a Dask dataframe, not {type(data).__name__}.")
    return data[list(dict.fromkeys(names))] if set(names) <= set(data.columns) else data


def _side_by_side(sources: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for role, source in sources.items():
        if not isinstance(source, da.Array | dd.DataFrame | dd.Series) or not source.ndim:
            raise InputError(
                f"{role} must be a Dask array, series or dataframe, or name columns of data, not "
                f"{type(source).__name__}. For rows that are in memory, use fourfold.evaluate."
            )
    first_role, first = next(iter(sources.items()))
    # Optimised one by one, collections would repeat shared work and could be split differently.
    optimize = len(sources) == 1
    columns = [_blocks(source, first, optimize) for source in sources.values()]
    for role, blocks in zip(sources, columns, strict=True):
        if len(blocks) != len(columns[0]):
            raise InputError(
                f"{first_role} has {len(columns[0]):,} partitions but {role} has {len(blocks):,}. "
                "They must describe the same rows, split in the same way."
            )
    return (dict(zip(sources, blocks, strict=True)) for blocks in zip(*columns, strict=True))


def _blocks(source: Any, like: Any, optimize: bool) -> list[Any]:
    if not isinstance(source, da.Array):
        return source.to_delayed(optimize_graph=optimize)
    chunks: dict[int, Any] = dict.fromkeys(range(1, source.ndim), -1)
    if isinstance(like, da.Array) and source.shape[0] == like.shape[0]:  # an unknown size is NaN
        chunks[0] = like.chunks[0]
    return source.rechunk(chunks).to_delayed(optimize_graph=optimize).ravel().tolist()
