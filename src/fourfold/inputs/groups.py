"""Columns that sort rows into groups: the slices of `by`, and the units of `cluster`."""

from collections.abc import Sequence
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fourfold.base.blocks import looked_up
from fourfold.base.errors import RowError
from fourfold.base.types import Array, Label
from fourfold.inputs.columns import Column
from fourfold.inputs.factorize import code_type, codes_present
from fourfold.inputs.labels import as_label, coded, is_missing

Key: TypeAlias = Label | float | None


class Groups(NamedTuple):
    codes: Array
    keys: list[Key]
    """Each has a row. None stands for a missing value."""


class Grouping(NamedTuple):
    """The group of each row, so that a summary gets a leading axis of groups."""

    codes: Array
    count: int  # type: ignore[assignment]


def read_groups(column: Column, role: str) -> Groups:
    codes, categories = column.values, column.categories
    if categories is None:
        codes, categories = coded(codes, role)
    present = codes_present(codes, len(categories))
    keys = list(map(categories.__getitem__, present))
    if not {*map(type, keys)} <= {int, str}:
        keys = list(map(_key, keys))
    distinct = list(dict.fromkeys(keys))
    positions: Any = np.arange(len(keys))
    if len(distinct) < len(keys):
        positions = list(map(dict(zip(distinct, count())).__getitem__, keys))
    table = np.zeros(len(categories), code_type(len(distinct)))
    table[slice(None) if len(present) == len(table) else list(present)] = positions
    return Groups(looked_up(table, codes), distinct)


def read_clusters(column: Column) -> Groups:
    clusters = read_groups(column, "cluster")
    if None in clusters.keys:
        row = int((clusters.codes == clusters.keys.index(None)).argmax())
        raise RowError("cluster", row, "a missing id", "Every row must belong to a cluster.")
    return clusters


def stacked_groups(parts: Sequence[Groups]) -> Groups:
    position: dict[Key, int] = {}
    tables = [[position.setdefault(key, len(position)) for key in part.keys] for part in parts]
    kind = code_type(len(position))
    codes = [
        looked_up(np.array(table, kind), part.codes)
        for table, part in zip(tables, parts, strict=True)
    ]
    return Groups(np.concatenate(codes), list(position))


def _key(value: Any) -> Key:
    if is_missing(value):
        return None
    label = as_label(value)
    if label is not None:
        return label
    return float(value) if isinstance(value, float) and np.isfinite(value) else str(value)
