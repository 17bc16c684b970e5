"""Ctrl-C, and the request to stop that a CI runner sends."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Stop:
    """Notes a request to stop, and acts on it only while there is work that may be given up."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._raises = False

    def listen(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._receive)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """A request that comes before or during the block raises, so that temporary files are removed."""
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
