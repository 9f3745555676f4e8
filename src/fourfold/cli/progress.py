"""A progress bar on standard error, shown only in a terminal and once work has proved long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

SECONDS_BEFORE_BAR = 1.0


@contextmanager
def progress_bar(title: str = "Reading") -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share of the work that is done."""
    due = time.monotonic() + SECONDS_BEFORE_BAR
    update: Callable[[float], None] | None = None

    def advance(done: float) -> None:
        nonlocal update
        if update is None and time.monotonic() >= due and sys.stderr.isatty():
            update = _started(title, stack)
        if update is not None:
            update(done)

    with ExitStack() as stack:
        yield advance


def _started(title: str, stack: ExitStack) -> Callable[[float], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = stack.enter_context(bar).add_task(title, total=1)
    return lambda done: bar.update(task, completed=done)
