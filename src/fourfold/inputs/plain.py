"""A shortcut for a stream's usual batch: labels from 0 up, one array of output, perhaps weights.

Checking a batch in full costs more than reducing 256 rows. This check takes only batches that are
sure to pass the full one and be read like the batch before; it leaves the rest to the full check.
"""

import sys
from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from fourfold.base.types import Array
from fourfold.inputs.arguments import Arguments
from fourfold.inputs.batch import Batch
from fourfold.inputs.columns import Column
from fourfold.inputs.settings import Settings

BUFFER_CELLS = 1 << 20


class PlainBuffer:
    """Holds bytes: appending them is quicker than filling a slice of an array."""

    def __init__(self, given: Arguments, classes: int) -> None:
        self._form = _form(given, classes)
        self._is_scores = given.scores is not None
        truth, output, weights = _arrays(given)
        self._types = truth.dtype, output.dtype
        self._shapes = truth.shape, output.shape
        self._weight_type = None if weights is None else weights.dtype
        self._truth_is_sound = _label_check(truth.dtype, classes)
        self._output_is_sound = _has_no_nan if given.scores else _label_check(output.dtype, classes)
        self._full_bytes = BUFFER_CELLS * output.itemsize
        self._clear()

    @classmethod
    def for_batches_like(
        cls, given: Arguments, batch: Batch, settings: Settings
    ) -> "PlainBuffer | None":
        stray = settings.labels and not batch.seen.issubset(settings.labels)
        if settings.ignore is not None or stray or not _is_plain(given, batch):
            return None
        return cls(given, len(batch.seen))

    def fits(self, given: Arguments, batch: Batch) -> bool:
        return _form(given, len(batch.seen)) == self._form

    def took(self, truth: Any, pred: Any, scores: Any, weights: Any) -> bool:
        output, other = (scores, pred) if self._is_scores else (pred, scores)
        if type(truth) is not np.ndarray or type(output) is not np.ndarray:
            truth, output = _cpu_array(truth), _cpu_array(output)
            if truth is None or output is None:
                return False
        if not (
            other is None
            and (truth.dtype, output.dtype) == self._types
            and ((truth.shape, output.shape) == self._shapes or self._resized(truth, output))
            and self._truth_is_sound(truth)
            and self._output_is_sound(output)
            and (weights is self._weight_type is None or self._took_weights(weights, len(truth)))
        ):
            return False
        self._truth += truth.tobytes()
        self._output += output.tobytes()
        self.is_full = len(self._output) >= self._full_bytes
        return True

    def emptied(self) -> Arguments | None:
        """Hands over the rows, if there are any."""
        if not self._truth:
            return None
        truth = np.frombuffer(self._truth, self._types[0])
        output = np.frombuffer(self._output, self._types[1])
        column = Column(output if len(output) == len(truth) else output.reshape(len(truth), -1))
        weights = Column(np.frombuffer(self._weights, self._weight_type)) if self._weights else None
        self._clear()
        pred, scores = (None, column) if self._is_scores else (column, None)
        return Arguments(Column(truth), pred, scores, weights)

    def _clear(self) -> None:
        self._truth, self._output, self._weights = bytearray(), bytearray(), bytearray()
        self.is_full = False

    def _resized(self, truth: Array, output: Array) -> bool:
        """Whether only the number of rows is new. A large batch is better off in the full check."""
        rows = truth.shape[:1]
        shapes = rows + self._shapes[0][1:], rows + self._shapes[1][1:]
        lined_up = rows and (truth.shape, output.shape) == shapes
        return bool(lined_up and 0 < output.nbytes <= self._full_bytes // 4)

    def _took_weights(self, source: Any, rows: int) -> bool:
        weights = _cpu_array(source)
        if weights is None or self._weight_type is None:
            return False
        if weights.dtype != self._weight_type or weights.shape != (rows,):
            return False
        if not (weights.item(weights.argmin()) > 0 and weights.item(weights.argmax()) < inf):
            return False
        self._weights += weights.tobytes()
        return True


def _arrays(given: Arguments) -> list[Any]:
    columns = (given.truth, given.scores or given.pred, given.weights)
    return [column and column.values for column in columns]


def _form(given: Arguments, classes: int) -> list[Any]:
    return [
        classes,
        *((role, one.values.dtype, one.values.shape[1:]) for role, one in given.given()),
    ]


def _is_plain(given: Arguments, batch: Batch) -> bool:
    classes = len(batch.seen)
    if classes < 2 or batch.seen != frozenset(range(classes)) or (given.pred and given.scores):
        return False
    for role, column in given.given():
        values = column.values
        if column.categories is not None or column.names or values.itemsize > 8:
            return False
        kind = values.dtype.kind
        if role == "scores":
            usual = kind == "f" and values.ndim <= 2
        elif role == "weights":
            usual = kind in "iuf"
        else:
            signs_show = classes <= 1 << (8 * values.itemsize - 1)
            whole = (kind in "biu" and signs_show) or (kind == "f" and classes == 2)
            usual = role in ("truth", "pred") and whole and values.shape[1:] in ((), (1,))
        if not usual:
            return False
    return True


def _label_check(kind: np.dtype[Any], classes: int) -> Callable[[Array], bool]:
    unsigned = np.dtype(f"u{kind.itemsize}")

    def are_known(labels: Array) -> bool:
        bits = labels.view(unsigned)  # a negative label reads as a huge one
        return bits.item(bits.argmax()) < classes

    def are_zero_or_one(labels: Array) -> bool:
        return labels.astype(bool).astype(kind).tobytes() == labels.tobytes()

    return are_zero_or_one if kind.kind == "f" else are_known


def _has_no_nan(scores: Array) -> bool:
    top = scores.item(scores.argmax())  # a NaN counts as the largest
    return top == top


def _cpu_array(source: Any) -> Array | None:
    if type(source) is np.ndarray:
        return source
    if type(source) is not getattr(sys.modules.get("torch"), "Tensor", None) or not source.is_cpu:
        return None
    try:
        return (source.detach() if source.requires_grad else source).numpy()
    except (RuntimeError, TypeError):  # it is bfloat16, or sparse
        return None
