"""Write to standard output and standard error, whatever they are connected to."""

import datetime
import errno
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from safetyspec.api.discovery import repository_of
from safetyspec.reports import Display


class Closed(Exception):
    """Standard output cannot be written to."""


def display_of(stream: TextIO | None, verbosity: int = 0) -> Display:
    attended = bool(stream and stream.isatty()) and os.environ.get("TERM") != "dumb"
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    folder = Path()
    with suppress(OSError):  # it may have been deleted
        folder = Path.cwd()
    return Display(
        verbosity=verbosity,
        width=shutil.get_terminal_size().columns,
        colour=(attended or forced) and not os.environ.get("NO_COLOR"),
        encoding=getattr(stream, "encoding", None) or "utf-8",
        folder=str(folder),
        repository=str(repository_of(folder) or folder),
        time=f"{_now():%Y-%m-%d %H:%M} UTC",
    )


def _now() -> datetime.datetime:
    """Read the clock, or `SOURCE_DATE_EPOCH` if that holds a time."""
    with suppress(KeyError, ValueError, OverflowError, OSError):
        return datetime.datetime.fromtimestamp(int(os.environ["SOURCE_DATE_EPOCH"]), datetime.UTC)
    return datetime.datetime.now(datetime.UTC)


def emit(text: str, encoding: str = "utf-8") -> None:
    """Write all of `text` to standard output, or raise `Closed`."""
    try:
        _write(sys.stdout, text, encoding)
    except OSError as error:
        raise Closed from error


def complain(text: str) -> None:
    with suppress(OSError):  # there is nowhere left to say so, and the exit code still tells
        _write(sys.stderr, text, getattr(sys.stderr, "encoding", "utf-8"))


def _write(stream: TextIO | None, text: str, encoding: str) -> None:
    if stream is None:
        raise OSError(errno.EBADF, "it is closed")
    try:
        left = memoryview(text.encode(encoding, "backslashreplace"))
        while left:  # an unbuffered stream may take only a part
            left = left[stream.buffer.write(left) :]
        stream.flush()
    except OSError:
        # Python flushes again at exit, and would answer a second failure with a message and code of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
