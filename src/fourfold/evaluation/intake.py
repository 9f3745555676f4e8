"""Checks each batch of a stream as it comes, and gathers small ones before they are reduced."""

from copy import copy
from typing import Any

import numpy as np

from fourfold.base.blocks import width_of
from fourfold.base.errors import InputError, UndecidedError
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
        self._has_tokens = False
        self._undecided = False
        self._plain: PlainBuffer | None = None
        self._device = DeviceQueue()

    def copy(self) -> "Intake":
        self._device.flush(self._add_tensors)
        self._drain_plain()
        twin = copy(self)
        twin.state, twin._waiting, twin._plain = self.state.copy(), list(self._waiting), None
        twin._device = DeviceQueue()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """What is sent to another process is reduced first."""
        self._device.flush(self._add_tensors)
        if not self._undecided:
            self._flush()
        return {**vars(self), "_plain": None}

    def __copy__(self) -> "Intake":
        twin = object.__new__(Intake)
        vars(twin).update(vars(self))
        return twin

    def took_plain(self, truth: Any, pred: Any, scores: Any) -> bool:
        """The quick way in, for a batch just like the one before."""
        plain = self._plain
        if plain is None:
            return False
        if plain.is_full:
            self._flush()
        return plain.took(truth, pred, scores)

    def took_tensors(self, truth: Any, pred: Any, scores: Any, weights: Any) -> bool:
        """The way in for a batch on a GPU, whose values are checked only when it is reduced."""
        tensors = device_rows(truth, pred, scores, weights, self.state.settings)
        if tensors:
            self._device.put(tensors, self._add_tensors)
        return tensors is not None

    def add(self, given: Arguments) -> None:
        settings = self._settings()
        arguments, kept = counted_rows(as_rows(given, settings, self._has_tokens), settings)
        try:
            batch = read_rows(arguments, kept, settings, Stream(self._seen, more_to_come=True))
        except UndecidedError as open_question:
            self._wait_undecided(arguments, open_question)
            return
        if batch is None:
            return
        self._check(batch)
        if self._waiting and not _alike(self._waiting[0], arguments):
            self._flush(batch)
        self._seen, self._undecided = batch.seen, False
        self._latest = batch.mapped(lambda values: values[:0].copy())
        self._has_tokens |= (
            given.truth.values.ndim > 1
            and batch.scores is None
            and arguments.truth.values.ndim == 1
        )
        if _cells(arguments) >= GATHERED_CELLS // 4:
            self._flush()
            self.state.add(batch, borrowed=True)
            return
        self._wait(arguments)
        plain = self._plain
        if not (plain and plain.fits(given, batch)) and not options_needing_rows(batch, settings):
            self._drain_plain()
            self._plain = PlainBuffer.for_batches_like(given, batch, settings)

    def absorb(self, other: "Intake") -> None:
        """Add another stream's rows. Its undecided batches stay undecided if they must."""
        other = other.copy()
        for intake in (self, other):
            if not intake._undecided:
                intake._flush()
        for part in other.state.held():
            self.state.add(part)
        self._seen |= other._seen
        self._has_tokens |= other._has_tokens
        for arguments in other._waiting:
            self.add(arguments)
        if self._undecided and self.state.held():
            self._flush()

    def settled(self) -> State:
        """The state with every batch in it. An open question is decided for this answer only."""
        self._device.flush(self._add_tensors)
        intake = self.copy() if self._undecided else self
        intake._flush()
        return intake.state

    def _add_tensors(self, tensors: Arguments) -> None:
        stream = Stream(self._seen, more_to_come=True)
        summary = None if self._undecided else device_summary(tensors, self._settings(), stream)
        if summary is None:
            self.add(on_host(tensors))
            return
        self._flush()
        self.state.add(summary)
        self._seen = summary.seen

    def _settings(self, like: Batch | None = None) -> Settings:
        """Once rows have been multilabel, a batch that happens to be one-hot is too."""
        settings, state = self.state.settings, self.state
        earlier = like or self._latest or next(iter(state.held()), None)
        if earlier and earlier.classes.task == "multilabel":
            return settings._replace(task="multilabel")
        return settings

    def _check(self, batch: Batch) -> None:
        settings = self.state.settings
        plan_for(settings.metrics, situation_of(batch))
        if self._latest:
            check_alike(self._latest, batch, settings, self._seen)
        self.state.check(batch, self._waiting_cells)

    def _wait_undecided(self, arguments: Arguments, open_question: UndecidedError) -> None:
        if self._latest or self.state.held():
            # Earlier rows have decided: read this batch as `evaluate` would, to refuse it or not.
            batch = read_rows(arguments, None, self._settings(), Stream(self._seen))
            assert batch is not None
            self._check(batch)
            self._flush()
            self.state.add(batch, borrowed=True)
            self._seen = batch.seen
            return
        if self._waiting and not _alike(self._waiting[0], arguments):
            raise InputError("Every batch must have the same columns, until labels or task is set.")
        if self._waiting_cells > self.state.max_scores:
            self._flush()
        self._undecided = True
        self._seen |= open_question.seen
        self._wait(arguments)

    def _wait(self, arguments: Arguments) -> None:
        self._waiting.append(arguments.mapped(lambda _, column: column.owned()))
        self._waiting_cells += _cells(arguments)
        full = self._waiting_cells >= GATHERED_CELLS or len(self._waiting) >= MOST_WAITING
        if full and not self._undecided:
            self._flush()

    def _flush(self, like: Batch | None = None) -> None:
        """`like` is a batch that settles what the waiting ones left open."""
        self._drain_plain()
        if self._waiting:
            self._reduce(stacked(self._waiting), like)
            self._waiting, self._waiting_cells, self._undecided = [], 0, False

    def _drain_plain(self) -> None:
        if self._plain and self._plain.rows:
            self._reduce(self._plain.arguments(), borrowed=True)
            self._plain.clear()

    def _reduce(
        self, arguments: Arguments, like: Batch | None = None, borrowed: bool = False
    ) -> None:
        seen = self._seen | like.seen if like else self._seen
        batch = read_rows(arguments, None, self._settings(like), Stream(seen))
        assert batch is not None
        self.state.add(batch, borrowed)


def _cells(arguments: Arguments) -> int:
    widest = arguments.scores or arguments.truth
    return len(widest.values) * width_of(widest.values)


def _alike(one: Arguments, other: Arguments) -> bool:
    """Whether stacking the two changes how neither is read."""

    def form(arguments: Arguments) -> list[Any]:
        return [
            (
                role,
                column.names,
                column.values.shape[1:],
                role == "scores" and column.values.dtype == np.float32,
            )
            for role, column in arguments.given()
        ] + list(arguments.by or ())

    return form(one) == form(other)
