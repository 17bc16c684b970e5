"""Read CSV and other delimited text. A regular file is scanned in place; any other is tidied into a copy."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import NamedTuple, TextIO

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import totals
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import text, tidy
from safetyspec.models.data.formats.layout import HEAD, Hints, Layout, detect
from safetyspec.models.data.formats.quoting import Malformed, Quoting, quotings, split
from safetyspec.models.data.search import holds, holds_in_any_case, odd_so_far
from safetyspec.models.data.source import Part

_NEWLINE, _QUOTE = b'\n"'
_HEAD_CHARACTERS = 4_000_000
_LEADING_BYTES = 2**20
_BUFFER = 2**21  # bytes; about the least that DuckDB allows, which shares a file most evenly among threads
_LARGE = 1_000_000  # bytes
_BLANK_LINE = (b"\n\n", b"\n\r\n")


def layout_of(path: Path, label: str, hints: Hints) -> Layout:
    skip = hints.skip or 0
    with _lines(path, label) as lines:
        return detect(_head(islice(lines, skip, None)), skip, hints, label)


def scan(paths: Sequence[Path], layout: Layout, engine: DuckDB) -> str:
    """Write the table of some regular files."""
    columns = (field.sql for field in tidy.fields(layout))
    options = f"skip={layout.above}, buffer_size={_BUFFER}"
    return tidy.reader(engine, paths, columns, layout.delimiter, options)


def open_delimited(path: Path, label: str, layout: Layout, hints: Hints, engine: DuckDB) -> Part:
    blank = Part(label, "", tidy.fields(layout), "line {}".format, decimal_commas=layout.delimiter == ";")

    def tidied() -> Part:
        with text.opening(path, label):
            return _tidied(path, layout, hints, blank, engine)

    def leading(rows: int) -> str | None:
        with text.opening(path, label):
            copy = _first_lines(path, layout.above + rows, engine)
        return scan([copy], layout, engine) if copy else None

    def about() -> int:
        with text.opening(path, label):
            start = text.head(path, _LEADING_BYTES)
            return start.count(b"\n") * path.stat().st_size // max(len(start), 1)

    if layout.delimiter == " " or not layout.delimiter.isascii():
        return tidied()
    lines_below = _counter(path, layout)
    return replace(
        blank,
        table=scan([path], layout, engine),
        leading=leading,
        place=lambda row: f"line {row + layout.above}",
        rows=lambda: lines_below().rows,
        about=about,
        mend=tidied,
        mentions_totals=lambda: lines_below().mentions_totals,
    )


def _first_lines(path: Path, count: int, engine: DuckDB) -> Path | None:
    """Copy the first lines of a large file, if each is a row. DuckDB would parse thousands to give a few."""
    if path.stat().st_size < _LARGE:
        return None
    *lines, _ = text.head(path, _LEADING_BYTES).split(b"\n", count)
    if len(lines) < count or any(line.count(b'"') % 2 or not line.strip() for line in lines):
        return None
    (copy := engine.new_file()).write_bytes(b"\n".join([*lines, b""]))
    return copy


def _head(lines: Iterable[str]) -> list[str]:
    """Take the lines that the layout is detected from: fewer if they are long, and more to close a quote."""
    taken, size, quotes = [], 0, 0
    for line in lines:
        taken.append(line)
        size, quotes = size + len(line), quotes + line.count('"')
        if (len(taken) >= 2 * HEAD and quotes % 2 == 0) or (size > _HEAD_CHARACTERS and len(taken) > 2):
            break
    return taken


def _tidied(path: Path, layout: Layout, hints: Hints, blank: Part, engine: DuckDB) -> Part:
    """Copy a file under the first way of quoting that splits all its rows, or raise the first one's fault."""

    def copy(quoting: Quoting) -> Part:
        try:
            with _lines(path, blank.label) as lines:
                rows = split(lines, layout.delimiter, layout.above, quoting)
                return tidy.tidied(rows, layout, hints, blank, engine)
        except Malformed as malformed:
            message = f"line {malformed.line} of {blank.label} has a quote that does not end with its cell"
            hint = 'put the cell in quotes, and write its " as ""; a cell may take 16 MiB'
            raise Fault("stray-quote", message, hint=hint) from None

    faults: list[Fault] = []
    for quoting in quotings(layout.delimiter):
        if faults and not _may_be(quoting, path, layout, faults[0]):
            continue
        try:
            return copy(quoting)
        except Fault as fault:
            if fault.code not in ("stray-quote", "ragged-row"):
                raise
            faults.append(fault)
    raise faults[0]


def _may_be(quoting: Quoting, path: Path, layout: Layout, fault: Fault) -> bool:
    """Tell whether a file shows signs of a way of quoting, given its fault under the usual way."""
    if quoting == "backslash":
        return any(b'\\"' in block for block in text.blocks(path))
    with path.open("rb") as file:
        has_quoted_names = any(b'"' in line for line in islice(file, layout.above))
    return fault.code == "stray-quote" and not has_quoted_names


class _Count(NamedTuple):
    rows: int | None = None  # None if there are faults among them that DuckDB would let pass
    mentions_totals: bool = False


def _counter(path: Path, layout: Layout) -> Callable[[], _Count]:
    """Count a large file's rows in a thread while the engine scans. An executor would hold up Ctrl-C."""

    def count() -> _Count:
        try:
            return _count_rows(path, layout)
        except (OSError, ValueError):  # reading it row by row will say what is wrong
            return _Count()

    if path.stat().st_size < _LARGE:
        return cache(count)
    answer: SimpleQueue[_Count] = SimpleQueue()
    Thread(target=lambda: answer.put(count()), daemon=True).start()
    return cache(answer.get)


@contextmanager
def _lines(path: Path, label: str) -> Iterator[Iterator[str]]:
    """Open a file's lines, and refuse one that is too long before all of it is in memory."""

    def limited(file: TextIO) -> Iterator[str]:
        for number, line in enumerate(iter(partial(file.readline, text.LONGEST_ROW + 1), ""), 1):
            if len(line) > text.LONGEST_ROW // 4 and len(line.encode()) > text.LONGEST_ROW:
                raise Fault("too-large", f"line {number} of {label} is past the limit of 16 MiB")
            yield line

    limit = csv.field_size_limit(text.LONGEST_ROW)
    try:
        with path.open(encoding="utf-8") as file:
            yield limited(file)
    finally:
        csv.field_size_limit(limit)


def _count_rows(path: Path, layout: Layout) -> _Count:
    """Count the lines below the header."""
    with path.open("rb") as file:
        above = list(islice(file, layout.above))
    if any(b'"' in title for title in above[:-1]) or any(b"\r" in line[:-2] for line in above):
        return _Count()
    suspects = _suspects(layout)
    rows, last, mentions_totals = 0, b"", False
    for block in text.blocks(path, layout.above):
        # Blank lines may end a file, but must not shift the numbers of the lines after them.
        if last.endswith(_BLANK_LINE) or len(block) > text.LONGEST_ROW:
            return _Count()
        if (more := _count_in(block, layout, suspects)) is None:
            return _Count()
        rows, last = rows + more, block
        mentions_totals = mentions_totals or totals.may_hold_label(block)
    final = last.rstrip().rpartition(b"\n")[2].decode().replace('"', "").split(layout.delimiter)
    return _Count() if tidy.is_total(final) else _Count(rows, mentions_totals)


class _Suspect(NamedTuple):
    """A kind of line that is not a row. Two cheap tests screen each block before the pattern is run."""

    pattern: bytes  # compiled when it is first run, which few files need
    starts: frozenset[int]  # the bytes that such a line can start with, also after an opening quote
    clues: frozenset[bytes]  # if there are any, it holds one of them in lower case

    def is_in(self, block: bytes, firsts: bytes) -> bool:
        if not any(start in firsts for start in self.starts):
            return False
        if self.clues and not any(holds_in_any_case(block, clue) for clue in self.clues):
            return False
        return re.search(self.pattern, block, re.IGNORECASE) is not None


@lru_cache(8)
def _suspects(layout: Layout) -> list[_Suspect]:
    """Describe blank lines, rules, and the header's names in any order, in any case and in quotes or not."""

    def suspect(line: str, starts: Iterable[str], clues: Iterable[str]) -> _Suspect:
        pattern = f'\n[ "]*+{line}[ \t\r"{delimiter}]*\n'.encode()
        first_bytes = frozenset(each.encode()[0] for each in (*starts, " ", '"', layout.delimiter) if each)
        return _Suspect(pattern, first_bytes, frozenset(clue.encode().lower() for clue in clues))

    def cases(name: str) -> set[str]:
        return {name, name.lower(), name.upper()}

    delimiter, names = re.escape(layout.delimiter), [name.strip().strip(' "') for name in layout.names]
    spellings = set().union(*map(cases, names))
    name = "|".join(re.escape(each).replace('"', '"+') for each in sorted(spellings))
    # Atomic, or a line that differs from the header in its last cell would take exponential time.
    cell = f'(?>(?:{name})[ "]*+(?=[{delimiter}\t\r\n]))'
    header = f'{cell}(?:{delimiter}[ "]*+{cell}){{{len(names) - 1}}}'
    return [
        suspect("", "\t\r\n", []),
        suspect(f'(?:[-=_+:| "{delimiter}]|─)++', "-=_─+:|", ["--", "==", "__", "──"]),
        suspect(header, spellings, cases(max(names, key=len).partition('"')[0])),
    ]


def _count_in(block: bytes, layout: Layout, suspects: Sequence[_Suspect]) -> int | None:
    """Count the lines of a block, or return None if one of them is no regular row."""
    block = b"\n%b\n" % block.rstrip(b"\r\n")
    octets, delimiter = np.frombuffer(block, np.uint8), re.escape(layout.delimiter.encode())
    starts = np.flatnonzero(octets[:-1] == _NEWLINE) + 1
    has_quotes = b'"' in block
    firsts = octets.take(starts + (octets.take(starts) == _QUOTE) if has_quotes else starts).tobytes()
    if any(suspect.is_in(block, firsts) for suspect in suspects):
        return None
    if BOM_UTF8[:1] in block and BOM_UTF8 in block:
        return None
    between = octets == ord(layout.delimiter)
    if has_quotes:
        if holds(block, b' "') and re.search(b'[\n%b] +"' % delimiter, block):
            return None
        between &= ~odd_so_far(octets == _QUOTE)
    return len(starts) if np.count_nonzero(between) == len(starts) * (len(layout.names) - 1) else None
