"""Prepare a file for DuckDB: copy it if it is compressed or not UTF-8, and read it in blocks."""

import mmap
import re
import shutil
from codecs import iterdecode
from collections.abc import Iterator
from contextlib import contextmanager
from errno import ENOSPC
from itertools import chain
from pathlib import Path
from typing import TextIO

from safetyspec.core.diagnostics import Fault
from safetyspec.core.files import Damaged, open_decompressed
from safetyspec.models.data.duck import DuckDB, no_room
from safetyspec.syntax.text import (
    BROKEN_UTF8,
    DETECTION_BYTES,
    NOT_TEXT,
    MisreadMark,
    detect_encoding,
    unmarked,
)

LONGEST_ROW = 2**24  # bytes
_BARE_CR = re.compile(rb"\r[^\n]")
# An escaped backslash, a pair of surrogates, or the digits of a surrogate that stands alone.
_ESCAPE = re.compile(rb"\\(?:\\|u(?i:d[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(d[89a-f][0-9a-f]{2})))")
_LINE_END = re.compile(r"\r\r?\n|\r")  # Python's csv module leaves CR CR LF on Windows


@contextmanager
def opening(path: Path, label: str) -> Iterator[None]:
    """Turn the errors of reading a file into faults that name it."""
    try:
        if not path.is_file():
            raise Fault("unreadable-file", f"{label} is not a regular file", hint="save it to one first")
        yield
    except Damaged:
        raise Fault("bad-data", f"{label} is damaged or cut short") from None
    except OSError as error:
        raise no_room() if error.errno == ENOSPC else unreadable(label, error) from None


def unreadable(label: str, error: OSError) -> Fault:
    return Fault("unreadable-file", f"cannot read {label}: {str(error.strerror).lower()}")


def head(path: Path, size: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def tail(path: Path, size: int = 4096) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - size, 0))
        return file.read()


def blocks(path: Path, skip: int = 0) -> Iterator[bytes]:
    """Yield blocks of whole lines, cutting only one that is longer than `LONGEST_ROW`.

    Small blocks reuse their memory, which is three times as fast.
    """
    with path.open("rb") as file:
        for _ in range(skip):
            file.readline()
        while block := file.read(120_000):
            yield block + file.readline(LONGEST_ROW)


def decompressed(path: Path, engine: DuckDB) -> Path:
    """Return the file, or a temporary copy of its content if it is compressed."""
    with open_decompressed(path) as (content, compressed):
        if not compressed:
            return path
        copy = engine.new_file()
        with copy.open("wb") as file:
            shutil.copyfileobj(content, file)
    return copy


def in_utf8(path: Path, label: str, named: str | None, engine: DuckDB) -> Path:
    """Return the file, or a temporary copy, as valid UTF-8 with no byte order mark and no bare CR."""
    start = head(path, DETECTION_BYTES)
    # ASCII fits several encodings, so the first text that is not ASCII decides, however late it comes.
    telling = next((block for block in chain([start], blocks(path)) if not block.isascii()), start)
    encoding = named or detect_encoding(telling)
    # Wide encodings end in up to three NULs of their own.
    if tail(path).endswith(b"\0" if encoding == "utf-8" else b"\0" * 4) and b"\0" not in start[:8]:
        message = f"{label} ends in NUL bytes, as a file does when writing it was interrupted"
        raise Fault("bad-data", message, hint="write or copy it again")
    if encoding is None:
        hint = "data is CSV, TSV, Parquet, Arrow, JSON or .xlsx; for text, add encoding: utf-16-le or utf-8"
        raise Fault("bad-data", f"{label} {NOT_TEXT}", hint=hint)
    try:
        if not named and encoding == "utf-8" and not _BARE_CR.search(start[:4096]):
            if not telling.isascii():
                for _ in iterdecode(blocks(path), "utf-8"):
                    pass  # DuckDB validates only the columns that it reads
            return path
        copy = engine.new_file()
        with (
            path.open(encoding=encoding, newline="") as original,
            copy.open("w", encoding="utf-8", newline="") as file,
        ):
            file.writelines(_LINE_END.sub("\n", chunk) for chunk in _chunks(original))
    except MisreadMark:
        if named:
            message = f"{label} starts with a UTF-8 byte order mark, so it is not {named} text"
            raise Fault("bad-encoding", message, hint="remove encoding") from None
        raise Fault("bad-encoding", f"{label} {BROKEN_UTF8}", hint="save it again as UTF-8") from None
    except UnicodeError:
        hint = "name its encoding, such as encoding: windows-1252 or encoding: shift_jis"
        raise Fault("bad-encoding", f"{label} is not {encoding.lower()} text", hint=hint) from None
    return copy


def without_lone_surrogates(path: Path, engine: DuckDB) -> Path:
    """Return a JSON file, or a copy with U+FFFD for each half of an emoji, which DuckDB would refuse."""
    if not any(any(_ESCAPE.findall(block)) for block in blocks(path) if b"\\" in block):
        return path
    copy = shutil.copyfile(path, engine.new_file())
    with copy.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        for start in [match.start(1) for match in _ESCAPE.finditer(content) if match[1]]:
            content[start : start + 4] = b"fffd"
    return copy


def _chunks(file: TextIO) -> Iterator[str]:
    """Yield a text without its byte order mark, in pieces that split no line end."""
    held = unmarked(file.read(3))
    while more := file.read(2**20):
        chunk = held + more
        cut = max(len(chunk.rstrip("\r")), len(chunk) - 2)
        yield chunk[:cut]
        held = chunk[cut:]
    yield held
