"""Hash the files that a run reads: each version once, and a large one while it is being scanned."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from stat import S_ISREG
from typing import TYPE_CHECKING

from safetyspec.core.files import file_version
from safetyspec.core.results import Input

if TYPE_CHECKING:  # it imports logging, which a small check does without
    from concurrent.futures import Future, ThreadPoolExecutor

_BLOCK = 2**20  # bytes; a file of less is not worth another thread


class Hashes:
    def __init__(self) -> None:
        self._is_closed = False
        self._started: dict[object, Future[str | None]] = {}

    def close(self) -> None:
        """Abandon the hashes that are under way."""
        self._is_closed = True
        if self._started:
            self._pool.shutdown(cancel_futures=True)

    @cached_property
    def _pool(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(1)

    def start(self, read: Input) -> None:
        if (read.bytes or 0) >= _BLOCK and (version := _version(read)) and version not in self._started:
            self._started[version] = self._pool.submit(self._digest, read.path)

    def added(self, read: Input) -> Input:
        """Add the hash of a file that has none yet. It stays None if the file cannot be read."""
        if (version := _version(read)) is None:
            return read
        started = self._started.get(version)
        return replace(read, sha256=started.result() if started else self._digest(read.path))

    def _digest(self, path: str) -> str | None:
        digest = hashlib.sha256()
        with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path costs as much
            while not self._is_closed:
                if not (block := file.read(_BLOCK)):
                    return digest.hexdigest()
                digest.update(block)
        return None


def _version(read: Input) -> object | None:
    """Identify what a regular file holds now, if it is still to be hashed."""
    version = file_version(read.path) if read.bytes is not None and read.sha256 is None else None
    return (read.path, version) if version and S_ISREG(version.mode) else None
