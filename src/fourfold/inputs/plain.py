"""A shortcut for a stream's usual batch: whole-number labels and one array of output.

Checking a batch in full costs more than reducing 256 rows. This check takes only batches that are
sure to pass the full one and be read like the batch before; it leaves the rest to the full check.
"""

import sys
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.inputs.arguments import Arguments
from fourfold.inputs.batch import Batch
from fourfold.inputs.columns import Column
from fourfold.inputs.factorize import unsigned
from fourfold.inputs.numbers import BITS_OF_ONE
from fourfold.inputs.settings import Settings

BUFFER_CELLS = 1 << 19


class PlainBuffer:
    def __init__(self, truth: Array, output: Array, is_scores: bool, classes: int) -> None:
        capacity = max(BUFFER_CELLS // output[:1].size, 1)
        self._truth = np.empty(capacity, truth.dtype)
        self._output = np.empty((capacity, *output.shape[1:]), output.dtype)
        self._truth_bits, self._output_bits = unsigned(self._truth), unsigned(self._output)
        self._is_scores, self._classes = is_scores, classes
        # As unsigned bits, every label and every probability lies below these.
        self._truth_limit = classes
        self._output_limit = BITS_OF_ONE[output.itemsize] + 1 if is_scores else classes
        self._half = capacity // 2
        self.rows, self.is_full = 0, False

    @classmethod
    def for_batches_like(
        cls, given: Arguments, batch: Batch, settings: Settings
    ) -> "PlainBuffer | None":
        stray = settings.labels and not batch.seen.issubset(settings.labels)
        if settings.ignore is not None or stray or not _is_plain(given, batch):
            return None
        output = given.scores or given.pred
        assert output is not None
        return cls(given.truth.values, output.values, bool(given.scores), len(batch.seen))

    def fits(self, given: Arguments, batch: Batch) -> bool:
        output = (given.scores or given.pred or given.truth).values
        return (
            len(batch.seen) == self._classes
            and given.truth.values.dtype == self._truth.dtype
            and output.dtype == self._output.dtype
        )

    def took(self, truth: Any, pred: Any, scores: Any) -> bool:
        output, other = (scores, pred) if self._is_scores else (pred, scores)
        if type(truth) is not np.ndarray or type(output) is not np.ndarray:
            truth, output = _cpu_array(truth), _cpu_array(output)
            if truth is None or output is None:
                return False
        if other is not None or truth.ndim != 1:
            return False
        start = self.rows
        rows = slice(start, start + len(truth))
        truth_room, output_room = self._truth[rows], self._output[rows]
        if (
            output.shape != output_room.shape
            or truth.shape != truth_room.shape
            or truth.dtype != truth_room.dtype
            or output.dtype != output_room.dtype
            or not len(truth)
        ):
            return False
        truth_room[...], output_room[...] = truth, output
        labels, values = self._truth_bits[rows], self._output_bits[rows]
        if (
            labels.item(labels.argmax()) >= self._truth_limit
            or values.item(values.argmax()) >= self._output_limit
        ):
            return False
        self.rows = rows.stop
        self.is_full = self.rows > self._half
        return True

    def arguments(self) -> Arguments:
        truth, output = Column(self._truth[: self.rows]), Column(self._output[: self.rows])
        return Arguments(truth, scores=output) if self._is_scores else Arguments(truth, output)

    def clear(self) -> None:
        self.rows, self.is_full = 0, False


def _is_plain(given: Arguments, batch: Batch) -> bool:
    columns = [column for _, column in given.given()]
    if len(columns) != 2 or any(one.categories is not None or one.names for one in columns):
        return False
    truth, output = (column.values for column in columns)
    if given.scores:
        usual = output.dtype in (np.float32, np.float64) and output.ndim <= 2
    else:
        usual = output.dtype.kind in "biu" and output.ndim == 1
    every_label_seen = batch.seen == frozenset(range(len(batch.seen))) and len(batch.seen) > 1
    signs_show = len(batch.seen) <= 1 << (8 * min(truth.itemsize, output.itemsize) - 1)
    return (
        usual and every_label_seen and signs_show and truth.ndim == 1 and truth.dtype.kind in "biu"
    )


def _cpu_array(source: Any) -> Array | None:
    if type(source) is np.ndarray:
        return source
    if type(source) is not getattr(sys.modules.get("torch"), "Tensor", None):
        return None
    try:
        return source.numpy()
    except (RuntimeError, TypeError):  # it needs grad, is on a device, or is bfloat16
        return None
