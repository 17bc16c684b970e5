"""Detect a file that changes between scans, each of which reads it anew."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG

from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import file_version
from safetyspec.core.interval import Array
from safetyspec.core.results import Input
from safetyspec.models.data.engine import Engine
from safetyspec.models.data.source import DataSource, Part


class Snapshot:
    """The inode, size and times of some files before they were read."""

    def __init__(self, files: Mapping[Path, str]) -> None:
        self._paths, self._labels = [path.as_posix() for path in files], list(files.values())
        self.version = tuple(map(file_version, self._paths))
        self.size = sum(stamp.size for stamp in self.version if stamp)

    def inputs(self) -> Iterator[Input]:
        """List the regular files. Opening any other says what is wrong with it."""
        for path, stamp in zip(self._paths, self.version, strict=True):
            if stamp and S_ISREG(stamp.mode):
                yield Input(path, stamp.size, None)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raise after the block if a file has changed, in place of any fault that the change caused."""
        try:
            yield
        except Fault:
            self._compare()
            raise
        self._compare()

    def _compare(self) -> None:
        for path, label, stamp in zip(self._paths, self._labels, self.version, strict=True):
            if file_version(path) != stamp:
                hint = "run again once it has been written, or check a copy"
                raise Fault("changed-file", f"{label} changed while it was read", hint=hint)


class FileSource(DataSource):
    """A source whose scans count only if its files are still those of the snapshot."""

    def __init__(self, engine: Engine, label: str, parts: Sequence[Part], snapshot: Snapshot) -> None:
        super().__init__(engine, label, parts)
        self._snapshot = snapshot

    def scan(self, names: Sequence[str], query: Callable[[str], str], most: int = 0) -> dict[str, Array]:
        with self._snapshot.unchanged():
            return super().scan(names, query, most)

    def confirm(self, rows: int) -> bool:
        with self._snapshot.unchanged():
            return super().confirm(rows)
