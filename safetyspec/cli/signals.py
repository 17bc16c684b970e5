"""Handle SIGINT (Ctrl-C), SIGTERM (a cancelled CI job) and SIGHUP (a closed terminal)."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class Stop:
    """Record a signal, and raise for it only while the work may be interrupted."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._raises = False

    def listen(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._receive)
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup ignores it
            signal.signal(signal.SIGHUP, self._receive)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """Raise KeyboardInterrupt for a signal before or during the block, so that cleanup runs."""
        self._raises = True
        try:
            self._obey()
            yield
            self._obey()  # some library swallowed the exception
        finally:
            self._raises = False

    def _receive(self, number: int, frame: object) -> None:
        self.signal = number
        self._obey()

    def _obey(self) -> None:
        if self.signal and self._raises:
            raise KeyboardInterrupt
