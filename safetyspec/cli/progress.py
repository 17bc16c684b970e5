"""Signs of life during long work, on standard error and only if that is a terminal."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from safetyspec.reports.wording import plain

PATIENCE = 2.0  # seconds
REFRESH = 0.1

Share = Callable[[], float | None]


class Activity:
    """What the command is doing: the whole of its work, then any step within that."""

    def __init__(self, description: str) -> None:
        self.ended = threading.Event()
        self._steps: list[tuple[str, Share]] = [(description, lambda: None)]
        self._lock = threading.Lock()  # a step that has ended is not polled

    def step(self, description: str, done: Share) -> ExitStack:
        self._steps.append((description, done))
        stack = ExitStack()
        stack.callback(self._end_step)
        return stack

    def _end_step(self) -> None:
        with self._lock:
            self._steps.pop()

    def latest(self) -> tuple[str, float | None]:
        with self._lock:
            description, done = self._steps[-1]
            return plain(description), done()


@contextmanager
def watched(description: str) -> Iterator[Activity]:
    activity = Activity(description)
    with ExitStack() as stack:
        if sys.stderr and sys.stderr.isatty():
            display = threading.Thread(target=_display, args=(activity,), daemon=True)
            display.start()
            stack.callback(display.join)
        stack.callback(activity.ended.set)
        yield activity


def _display(activity: Activity) -> None:
    started = time.monotonic()
    if activity.ended.wait(PATIENCE):
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    what, elapsed = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[seconds]:.0f} s")
    columns = (what, BarColumn(20), TaskProgressColumn(), elapsed)
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", visible=False)
        while not activity.ended.is_set():
            description, share = activity.latest()
            progress.tasks[0].total = None if share is None else 1  # `update` cannot take a total away
            seconds = time.monotonic() - started
            progress.update(
                task, description=description, completed=share or 0, seconds=seconds, visible=True
            )
            progress.refresh()
            activity.ended.wait(REFRESH)
