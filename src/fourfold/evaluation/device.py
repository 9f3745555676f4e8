"""Reduces batches of tensors on their GPU."""

import sys
from collections.abc import Callable
from typing import Any

from fourfold.base.errors import InputError
from fourfold.evaluation.kept_rows import wants_rows
from fourfold.formulas.plan import plan_for, situation_of
from fourfold.inputs.arguments import Arguments
from fourfold.inputs.columns import Column
from fourfold.inputs.reading import Stream
from fourfold.inputs.settings import Settings
from fourfold.summaries.summary import Summary

HELD_CELLS = 1 << 24
MOST_HELD = 4096


def device_summary(tensors: Arguments, settings: Settings, stream: Stream) -> Summary | None:
    """Reduce tensors on their device. None if they must go through the host."""
    from fourfold.inputs.device import read_on_device
    from fourfold.summaries.device import can_summarize, summarize_on_device

    batch = read_on_device(tensors, settings, stream)
    if batch is None or wants_rows(batch, settings):
        return None
    needs = plan_for(settings.metrics, situation_of(batch)).needs
    if not can_summarize(batch, needs):
        return None
    return summarize_on_device(batch, needs, deferred=not stream.more_to_come)


class DeviceQueue:
    """Holds a stream's batches unread, so that an update never waits for the device.

    `reduce` takes rows that are still on the device, and changes nothing if it refuses them.
    """

    def __init__(self) -> None:
        self._held: list[Arguments] = []
        self._cells = 0
        self._form: list[Any] = []
        self._flushed = 0

    def put(self, arguments: Arguments, reduce: Callable[[Arguments], None]) -> None:
        tensors: list[Any] = [column and column.values for column in arguments[:4]]
        form = [one is not None and (one.device, one.dtype, one.shape[1:]) for one in tensors]
        cells = max(one.numel() for one in tensors if one is not None)
        if self._held and form != self._form:
            try:
                self.flush(reduce)
            finally:  # the fault of an earlier batch must not lose this one
                self.put(arguments, reduce)
            return
        self._form, self._cells = form, self._cells + cells
        if self._cells < HELD_CELLS and len(self._held) < MOST_HELD:
            self._held.append(arguments.mapped(_cloned))
        else:
            self._held.append(arguments)
            self.flush(reduce)

    def flush(self, reduce: Callable[[Arguments], None]) -> None:
        """Reduce the sound batches, and then raise if any was not."""
        if not self._held:
            return
        held, first = self._held, self._flushed
        self._held, self._cells, self._flushed = [], 0, first + len(held)
        if faults := _faults(held, first, reduce):
            number, error = faults[0]
            others = f", and so were {len(faults) - 1:,} more" if len(faults) > 1 else ""
            raise InputError(
                f"GPU batch {number:,} (counting from 0) was left out{others}; all other batches "
                f"count. {error}"
            ) from error


def _faults(
    batches: list[Arguments], first: int, reduce: Callable[[Arguments], None]
) -> list[tuple[int, InputError]]:
    """Reduce the batches as one, or if that is refused, each half of them in the same way."""
    try:
        reduce(_stacked(batches))
    except InputError as error:
        half = len(batches) // 2
        if not half:
            return [(first, error)]
    else:
        return []
    return _faults(batches[:half], first, reduce) + _faults(batches[half:], first + half, reduce)


def _cloned(role: str, column: Any) -> Column:
    return Column(column.values.clone())


def _stacked(batches: list[Arguments]) -> Arguments:
    if len(batches) == 1:
        return batches[0]
    cat = sys.modules["torch"].cat
    return batches[0].mapped(
        lambda role, _: Column(cat([getattr(batch, role).values for batch in batches]))
    )
