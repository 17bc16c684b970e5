"""File system helpers shared by specs and data: links, folders and compression."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple


class Damaged(OSError):
    """A compressed file is corrupt or truncated."""


class FileVersion(NamedTuple):
    mode: int
    size: int
    inode: int
    modified: int
    changed: int  # which also shows a swap that has been undone


def file_version(path: str) -> FileVersion | None:
    """Identify what a file holds now, or return None if it cannot be reached."""
    try:
        status = os.stat(path)  # noqa: PTH116 - quicker
    except OSError:
        return None
    return FileVersion(status.st_mode, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


def real(path: Path) -> Path:
    """Resolve links. Unlike `Path.resolve`, do not raise on a loop of them."""
    return Path(os.path.realpath(path))


def walk(
    top: Path, on_error: Callable[[OSError], None] | None
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Run `os.walk` in sorted order, following links but entering each folder once."""
    seen = set()
    for folder, subfolders, names in os.walk(top, onerror=on_error, followlinks=True):
        if real(Path(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real(Path(folder)))
        subfolders.sort()
        yield Path(folder), subfolders, names


@contextmanager
def open_decompressed(path: Path) -> Iterator[tuple[BinaryIO, bool]]:
    """Open a plain, gzip, bzip2, xz or Zstandard file. Yield its content, and whether it is compressed."""
    from xopen import xopen

    # Given a name, xopen trusts its extension, but browsers unpack a download and leave it named .gz.
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        try:
            with xopen(file, "rb", threads=0) as content:
                yield content, content is not file
        except Exception as error:  # the codecs' errors have no common base
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise Damaged(None, "it is damaged or cut short") from error


def read_decompressed(path: Path, size: int = -1) -> bytes:
    """Read at most `size` bytes of a file's content, or all of it."""
    with path.open("rb") as file:
        if (raw := file.read(size)).isascii():  # the codecs take longer to load than a network to parse
            return raw
    with open_decompressed(path) as (content, _):
        return content.read(size)
