"""Checks each batch of a stream as it comes, and gathers small ones before they are reduced.

The first batches may leave the classes or the task open. They wait until later rows settle it, so
that a stream is read as `evaluate` would read all its rows.
"""

from itertools import groupby
from typing import Any

from fourfold.base.blocks import width_of
from fourfold.base.errors import InputError, UndecidedError
from fourfold.base.types import Array, Label
from fourfold.evaluation.device import DeviceQueue
from fourfold.evaluation.evaluate import device_summary, options_needing_rows
from fourfold.evaluation.state import State, check_alike
from fourfold.formulas.plan import plan_for, situation_of
from fourfold.inputs.arguments import Arguments, stacked
from fourfold.inputs.batch import Batch
from fourfold.inputs.plain import PlainBuffer
from fourfold.inputs.reading import Stream, read_rows
from fourfold.inputs.settings import Settings
from fourfold.inputs.shapes import as_rows, counted_rows
from fourfold.inputs.tensors import device_rows, on_host
from fourfold.summaries.summary import Summary

GATHERED_CELLS = 1 << 20
MOST_WAITING = 4096


class Intake:
    def __init__(self, state: State) -> None:
        self.state = state
        self._seen = state.seen
        self._waiting: list[Arguments] = []
        """Checked copies of batches that have not reached the state."""
        self._waiting_cells = 0
        self._latest: Batch | None = None
        """What the last batch that decided its classes was like, without its rows."""
        self._has_tokens: bool | None = None
        """Whether each cell of a truth matrix is a row; None until a batch without scores shows."""
        self._plain: PlainBuffer | None = None
        self._device = DeviceQueue()

    def copy(self) -> "Intake":
        self._device.flush(self._add_tensors)
        self._drain_plain()
        twin = object.__new__(Intake)
        vars(twin).update(vars(self))
        twin.state, twin._waiting, twin._plain = self.state.copy(), list(self._waiting), None
        twin._device = DeviceQueue()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """What is sent to another process is reduced first."""
        self._device.flush(self._add_tensors)
        if self._precedent():
            self._flush()
        return {**vars(self), "_plain": None}

    def took_plain(self, truth: Any, pred: Any, scores: Any, weights: Any) -> bool:
        """The quick way in, for a batch just like the one before."""
        plain = self._plain
        if plain is None:
            return False
        if plain.is_full:
            self._flush()
        return plain.took(truth, pred, scores, weights)

    def took_tensors(self, truth: Any, pred: Any, scores: Any, weights: Any) -> bool:
        """The way in for a batch on a GPU, whose values are checked only when it is reduced."""
        tensors = device_rows(truth, pred, scores, weights, self.state.settings)
        if tensors:
            self._device.put(tensors, self._add_tensors)
        return tensors is not None

    def add(self, given: Arguments) -> None:
        settings = self._settings(self._precedent())
        arguments, kept = counted_rows(as_rows(given, settings, bool(self._has_tokens)), settings)
        matrix, rows, has_tokens = given.truth.values, arguments.truth.values, self._has_tokens
        if not given.scores and len(rows) and matrix.size > len(matrix):
            has_tokens = _same_reading(has_tokens, rows.ndim == 1)
        batch = self._take(arguments, kept)
        self._has_tokens = has_tokens
        if batch is None or options_needing_rows(batch, settings):
            return
        if self._waiting and not (self._plain and self._plain.fits(given, batch)):
            self._start_plain(given, batch, settings)

    def absorb(self, other: "Intake") -> None:
        """Add another stream's rows. Undecided batches are read again, beside the other's."""
        other = other.copy()
        undecided = self._emptied() + other._emptied()
        for part in other.state.held():
            self.state.add(part)
        self._seen = self.state.seen
        self._has_tokens = _same_reading(self._has_tokens, other._has_tokens)
        for arguments in undecided:
            self._take(arguments, None)

    def settled(self) -> State:
        """The state with every batch in it. An open question is decided for this answer only."""
        self._device.flush(self._add_tensors)
        intake = self if self._precedent() else self.copy()
        intake._flush()
        return intake.state

    def _add_tensors(self, tensors: Arguments) -> None:
        precedent, summary = self._precedent(), None
        if precedent or not self._waiting:
            stream = self._stream(precedent, _cells(tensors))
            summary = device_summary(tensors, self._settings(precedent), stream)
        if summary is None:
            self.add(on_host(tensors))
            return
        self._flush()
        self.state.add(summary)
        self._seen = summary.seen

    def _precedent(self) -> Batch | Summary | None:
        """Rows that have decided how the stream is read, if any have."""
        return self._latest or next(iter(self.state.held()), None)

    def _settings(self, precedent: Batch | Summary | None) -> Settings:
        """Once rows have been multilabel, a batch that happens to be one-hot is too."""
        if precedent and precedent.classes.task == "multilabel":
            return self.state.settings._replace(task="multilabel")
        return self.state.settings

    def _stream(self, precedent: Batch | Summary | None, cells: int) -> Stream:
        if precedent:
            return Stream(self._seen, more_to_come=True)
        held = self._waiting_cells + cells
        few = held < GATHERED_CELLS
        return Stream(self._seen, True, few or held <= self.state.max_scores, few)

    def _take(self, arguments: Arguments, kept: Array | None) -> Batch | None:
        """The batch as it was read; None if it is empty or undecided."""
        precedent, cells = self._precedent(), _cells(arguments)
        settings, stream = self._settings(precedent), self._stream(precedent, cells)
        try:
            batch = read_rows(arguments, kept, settings, stream)
        except UndecidedError as open_question:
            if not stream.may_wait:
                raise
            self._wait_undecided(arguments, open_question.seen)
            return None
        if batch is None:
            return None
        plan_for(settings.metrics, situation_of(batch))
        if self._latest:
            check_alike(self._latest, batch, settings, self._seen)
        self.state.check(batch, self._waiting_cells)
        if not precedent:
            self._flush(decider=batch)
        self._seen, self._latest = batch.seen, batch.mapped(lambda values: values[:0].copy())
        if cells >= GATHERED_CELLS // 4:
            self._flush()
            self.state.add(batch, borrowed=True)
            return batch
        self._wait(arguments)
        if self._waiting_cells >= GATHERED_CELLS or len(self._waiting) >= MOST_WAITING:
            self._flush()
        return batch

    def _wait_undecided(self, arguments: Arguments, seen: frozenset[Label]) -> None:
        if self._waiting and _columns(self._waiting[0]) != _columns(arguments):
            raise InputError(
                "This batch has other arguments or columns than the earlier ones. Give every "
                "batch the same."
            )
        self._seen |= seen
        self._wait(arguments)
        if len(self._waiting) % MOST_WAITING == 0:
            self._waiting = _stacked_runs(self._waiting)

    def _wait(self, arguments: Arguments) -> None:
        self._waiting.append(arguments.mapped(lambda _, column: column.owned()))
        self._waiting_cells += _cells(arguments)

    def _emptied(self) -> list[Arguments]:
        """Leave nothing waiting, and give back the batches that are undecided."""
        if self._precedent():
            self._flush()
        undecided, self._waiting, self._waiting_cells = _stacked_runs(self._waiting), [], 0
        return undecided

    def _flush(self, decider: Batch | None = None) -> None:
        """`decider` settles what the waiting batches left open; if it cannot, nothing changes."""
        self._drain_plain()
        if not self._waiting:
            return
        state = self.state.copy()
        for arguments in _stacked_runs(self._waiting):
            state.add(self._read_again(arguments, decider))
        if decider:
            state.check(decider)
        self.state, self._waiting, self._waiting_cells = state, [], 0

    def _start_plain(self, given: Arguments, batch: Batch, settings: Settings) -> None:
        """The batch moves from the waiting ones into the buffer, which spares stacking them."""
        plain = PlainBuffer.for_batches_like(given, batch, settings)
        if plain and plain.took(*(column and column.values for column in given[:4])):
            self._waiting_cells -= _cells(self._waiting.pop())
        self._drain_plain()
        self._plain = plain

    def _drain_plain(self) -> None:
        if self._plain and (arguments := self._plain.emptied()):
            self._waiting.append(arguments)
            self._waiting_cells += _cells(arguments)

    def _read_again(self, arguments: Arguments, decider: Batch | None = None) -> Batch:
        settings = self._settings(decider or self._precedent())
        batch = read_rows(
            arguments, None, settings, Stream(decider.seen if decider else self._seen)
        )
        assert batch is not None
        return batch


def _same_reading(has_tokens: bool | None, other: bool | None) -> bool | None:
    if {has_tokens, other} == {False, True}:
        raise InputError(
            "In some batches truth has a 0/1 column for each class, and in others a label in each "
            "cell. If each cell is a row, such as a token, flatten truth and pred."
        )
    return other if has_tokens is None else has_tokens


def _cells(arguments: Arguments) -> int:
    widest = arguments.scores or arguments.truth
    return len(widest.values) * width_of(widest.values)


def _columns(arguments: Arguments) -> list[Any]:
    """What every batch must have alike. Weights may come and go."""
    shapes = [(role, own.values.shape[1:]) for role, own in arguments.given() if role != "weights"]
    return shapes + sorted(arguments.by or ())


def _stacked_runs(batches: list[Arguments]) -> list[Arguments]:
    """Neighbours become one batch, where that changes how none of them is read."""

    def form(arguments: Arguments) -> list[Any]:
        return [
            (role, column.names, column.values.shape[1:], column.values.dtype.kind)
            for role, column in arguments.given()
        ] + [*(arguments.by or ()), arguments.scores and arguments.scores.values.dtype]

    return [stacked(list(run)) for _, run in groupby(batches, form)]
