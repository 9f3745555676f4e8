"""Areas under curves, from binned scores."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from fourfold.base.errors import InputError, listing
from fourfold.formulas.counts import fpr, precision, recall
from fourfold.formulas.ranking import roc_auc
from fourfold.keras.base import (
    CountingMetric,
    read_count,
    read_number,
    read_thresholds,
    serializable,
    weighted_mean,
    zero_if_undefined,
)
from fourfold.keras.batch import Batch, Given, Rows, read_entries, shape_of
from fourfold.keras.grid import FineGrid, ListedGrid
from fourfold.keras.table import Table, cells_at_cuts
from fourfold.keras.tensors import BACKEND, Tensor, library_of, on_host
from fourfold.summaries.counts import Cells
from fourfold.summaries.steps import Steps

# Keras asks for the result at every step, and that reads every bin of every label.
_BINS, _LABEL_BINS = 8192, 2048
_BLOCK = 32


@serializable
class AUC(CountingMetric):
    """The area under the "ROC", "PR" or "PRGAIN" curve.

    By default the scores fall into thousands of bins spaced by log-odds, which suits rare events
    too. `num_thresholds` or `thresholds` asks for Keras' grid instead.
    """

    def __init__(
        self,
        num_thresholds: int | None = None,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: Any = None,
        thresholds: Sequence[float] | None = None,
        multi_label: bool = False,
        num_labels: int | None = None,
        label_weights: Sequence[float] | None = None,
        from_logits: bool = False,
    ) -> None:
        if label_weights is not None:
            listed = ops.convert_to_numpy(label_weights).tolist()
            label_weights = [read_number("A label weight", own, 0) for own in listed]
        super().__init__(
            name,
            dtype,
            num_thresholds=num_thresholds,
            curve=curve,
            summation_method=summation_method,
            thresholds=thresholds,
            multi_label=multi_label,
            num_labels=num_labels,
            label_weights=label_weights,
            from_logits=from_logits,
        )
        self.curve = _read_choice("curve", curve, _POINTS)
        self.summation_method = _read_choice("summation_method", summation_method, _HEIGHTS)
        self.multi_label, self.label_weights = multi_label, label_weights
        self._grid: FineGrid | ListedGrid
        if thresholds is not None:
            self._grid = ListedGrid(read_thresholds(thresholds), from_logits)
        elif num_thresholds is not None:
            even = np.linspace(0, 1, read_count("num_thresholds", num_thresholds, least=2))
            self._grid = ListedGrid(even[1:-1].tolist(), from_logits)
        else:
            self._grid = FineGrid(_LABEL_BINS if multi_label else _BINS, from_logits)
        if num_labels and not multi_label:
            raise InputError("num_labels applies only with multi_label=True.")
        if num_labels or not multi_label:
            self._table = Table(self, read_count("num_labels", num_labels or 1), self._grid.bins)

    @property
    def thresholds(self) -> list[float]:
        """Where `true_positives` and the other cells are counted. The ends flag all and none."""
        edges, margin = self._grid.thresholds(), keras.config.epsilon()
        return [edges.min(initial=0) - margin, *edges.tolist(), edges.max(initial=1) + margin]

    def _rows(self, given: Given) -> Rows:
        rows, shape = read_entries(given), shape_of(given.scores)
        if self.multi_label and len(shape) < 2:
            raise InputError(
                f"multi_label needs a column for each label; y_pred has shape {shape}."
            )
        if self.label_weights is not None:
            if shape[-1] not in (None, len(self.label_weights)):
                raise InputError(
                    f"There are {len(self.label_weights)} label_weights, "
                    f"but y_pred has shape {shape}."
                )
            if not self.multi_label:
                own = library_of(given.scores).array(list(self.label_weights), "float32")
                own = own[(None,) * (len(shape) - 1)]
                rows = rows._replace(weights=own if rows.weights is None else rows.weights * own)
        if self.multi_label:
            self._fit_table_to(rows, self._grid.bins)
        return rows

    def _binned(self, rows: Rows) -> tuple[Batch, Tensor]:
        batch = rows.entries()
        return batch, self._grid.bins_of(batch.scores)

    def _cells(self) -> Cells:
        positives, negatives, _ = self._read()
        xp = library_of(positives)
        cells = _cells_from_none(positives, negatives).mapped(lambda cell: xp.flip(cell, 1))
        return cells.mapped(xp.transpose if self.multi_label else lambda cell: cell[0])

    def _value(self, positives: Tensor, negatives: Tensor) -> Tensor:
        xp = library_of(positives)
        exact = _INTERPOLATED.get(self.curve) if self.summation_method == "interpolation" else None
        if exact:
            areas = exact(positives, negatives)
        else:
            x, y = map(
                zero_if_undefined, _POINTS[self.curve](_cells_from_none(positives, negatives))
            )
            heights = _HEIGHTS[self.summation_method](xp, y[:, 1:], y[:, :-1])
            areas = xp.sum((x[:, 1:] - x[:, :-1]) * heights, 1)
        areas = zero_if_undefined(areas)
        if not self.multi_label:
            return areas[0]
        if self.label_weights is None:
            return xp.mean(areas)
        return weighted_mean(areas, xp.array(list(self.label_weights), areas.dtype))


class _Shares(NamedTuple):
    """Stands in for a `Ranking`. Each class's weight adds up to 1, so nothing overflows."""

    positives: Tensor
    negatives: Tensor

    def over_positives(
        self, term: Callable[[Steps], Tensor], is_linear: bool = False
    ) -> tuple[Tensor, int, int]:
        xp = library_of(self.positives)
        positives, negatives = (own / xp.sum(own, 1, keepdims=True) for own in self)
        steps = _Steps(positives, negatives)
        return xp.sum(positives * term(steps), 1), 1, 1  # type: ignore[arg-type]


class _Steps(NamedTuple):
    """Like `Steps`, but a running sum is made only if the formula reads it."""

    positives: Tensor
    negatives: Tensor

    @property
    def tp(self) -> Tensor:
        return _running_shares(self.positives)

    @property
    def fp(self) -> Tensor:
        return _running_shares(self.negatives)


def _running_shares(shares: Tensor) -> Tensor:
    """`cumsum`, which XLA runs three times as fast as a matrix product within short blocks.

    A GPU may multiply with fewer digits, so the blocks' totals do not come from the product.
    """
    columns, bins = shares.shape
    if BACKEND != "jax" or on_host(shares) or bins % _BLOCK:
        return library_of(shares).cumsum(shares, 1)
    blocks = ops.reshape(shares, (columns, -1, _BLOCK))
    totals = ops.sum(blocks, 2, keepdims=True)
    within = ops.matmul(blocks, np.triu(np.ones((_BLOCK, _BLOCK), shares.dtype)))
    return ops.reshape(within + (ops.cumsum(totals, 1) - totals), (columns, bins))


def _cells_from_none(positives: Tensor, negatives: Tensor) -> Cells:
    """A curve starts where nothing is flagged."""
    return cells_at_cuts(
        *(library_of(positives).pad(own, ((0, 0), (1, 0))) for own in (positives, negatives))
    )


def _roc_area(positives: Tensor, negatives: Tensor) -> Tensor:
    return roc_auc(_Shares(positives, negatives))


def _pr_area(positives: Tensor, negatives: Tensor) -> Tensor:
    """Davis and Goadrich's curve, on which a bin's positives and negatives arrive evenly mixed."""
    xp = library_of(positives)
    entries = positives + negatives
    before = _cells_from_none(positives, negatives).mapped(lambda cell: cell[:, :-1])
    growth = entries / before.flagged
    # Over a bin, precision moves from its value so far towards the bin's own.
    inertia = zero_if_undefined(xp.log1p(growth) / growth)
    so_far, own = zero_if_undefined(precision(before)), zero_if_undefined(positives / entries)
    return xp.sum(positives * (own + inertia * (so_far - own)), 1) / xp.sum(positives, 1)


def _gain_points(c: Cells) -> tuple[Tensor, Tensor]:
    """Flach and Kull's recall gain, from 0 up, and precision gain."""
    xp = library_of(c.tp)
    per_found = xp.where(c.negatives > 0, c.positives / c.negatives, 0.0) / c.tp
    return (
        xp.where(c.tp > 0, xp.maximum(1 - per_found * c.fn, 0.0), 0.0),
        xp.where(c.tp > 0, 1 - per_found * c.fp, 1.0),
    )


_INTERPOLATED = {"ROC": _roc_area, "PR": _pr_area}
_POINTS: dict[str, Callable[[Cells], tuple[Tensor, Tensor]]] = {
    "ROC": lambda c: (fpr(c), recall(c)),
    "PR": lambda c: (recall(c), precision(c)),
    "PRGAIN": _gain_points,
}
_HEIGHTS: dict[str, Callable[[Any, Tensor, Tensor], Tensor]] = {
    "interpolation": lambda xp, left, right: (left + right) / 2,
    "minoring": lambda xp, left, right: xp.minimum(left, right),
    "majoring": lambda xp, left, right: xp.maximum(left, right),
}


def _read_choice(role: str, given: Any, choices: Collection[str]) -> str:
    for choice in choices:
        if str(given).lower() == choice.lower():
            return choice
    raise InputError(f"{role} must be one of {listing(choices)}, not {given!r}.")
