"""Show a progress line during long work, on standard error and only if that is a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from safetyspec.reports.escaping import plain

if TYPE_CHECKING:
    from rich.columns import Columns

PATIENCE = 2.0  # seconds before the line appears

Share = Callable[[], float | None]


class Activity:
    """The stack of steps in progress, each with a function that returns the fraction done, if known."""

    def __init__(self, description: str) -> None:
        self._started = time.monotonic()
        self._steps: list[tuple[str, Share]] = [(description, lambda: None)]
        self._lock = threading.Lock()  # a step that has ended is not polled

    def step(self, description: str, done: Share) -> ExitStack:
        """Start a step, which ends when the returned context exits."""
        self._steps.append((description, done))
        stack = ExitStack()
        stack.callback(self._end_step)
        return stack

    def _end_step(self) -> None:
        with self._lock:
            self._steps.pop()

    def __rich__(self) -> "Columns":
        from rich.columns import Columns
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        with self._lock:
            description, done = self._steps[-1]
            share = done()
        bar = ProgressBar(None if share is None else 1, share or 0, width=20)
        percent = "" if share is None else f"{share:.0%} "
        return Columns([Text(plain(description)), bar, f"{percent}{time.monotonic() - self._started:.0f} s"])


@contextmanager
def watched(description: str) -> Iterator[Activity]:
    """Yield an activity, and display it once the block has run for `PATIENCE` seconds."""
    activity = Activity(description)

    def display() -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True, highlight=False)
        live.enter_context(Live(activity, console=console, transient=True, redirect_stdout=False))

    with ExitStack() as live, ExitStack() as waiting:
        if sys.stderr and sys.stderr.isatty():
            timer = threading.Timer(PATIENCE, display)
            timer.start()
            waiting.callback(timer.join)
            waiting.callback(timer.cancel)
        yield activity
