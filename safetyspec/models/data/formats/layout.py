"""Where the table is in a file that a person saved: its delimiter, and its header beneath any titles."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault
from safetyspec.core.records import record
from safetyspec.models.data import spellings
from safetyspec.models.data.source import identity

HEAD = 200  # how many rows are looked at
ONE_COLUMN = "\x1f"  # a delimiter that does not occur
_DELIMITERS = ("\t", ";", "|", ",", " ")  # the likelier to be found inside a cell, the later
_TITLES = 40
_SEP_LINE = re.compile(r'"?sep=(.)"?[\t;,]*\s*', re.IGNORECASE)


@record
class Hints:
    """What a spec says about a file."""

    words: frozenset[str] = frozenset()  # which the header is likely to hold some of
    columns: tuple[str, ...] | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    sheet: str | None = None


class Row(NamedTuple):
    line: int  # where it starts
    end: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


@record
class Layout:
    names: tuple[str, ...]  # one for each cell of a row
    above: int  # how many lines come before the rows
    delimiter: str = ","


class Malformed(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def split(lines: Iterable[str], delimiter: str, above: int = 0) -> Iterator[Row]:
    rest = islice(lines, above, None)
    reader = csv.reader(
        map(str.strip, rest) if delimiter == " " else rest,
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    end = above
    try:
        for cells in reader:
            yield Row(end + 1, end := above + reader.line_num, cells)
    except csv.Error:
        raise Malformed(end + 1) from None


def detect(lines: Sequence[str], above: int, hints: Hints, label: str) -> Layout:
    """The layout of delimited text, given its first lines after the `above` that are skipped."""
    told = hints.delimiter
    if lines and (match := _SEP_LINE.fullmatch(lines[0])):
        told, lines, above = told or match[1], lines[1:], above + 1
    delimiters = [told] if told else [*(d for d in _DELIMITERS if any(d in x for x in lines)), ONE_COLUMN]
    readings = {delimiter: _leniently(lines, delimiter, above) for delimiter in delimiters}
    delimiter = max(delimiters, key=lambda each: _fit(readings[each], each, hints))
    rows = readings[delimiter]
    if delimiter == ONE_COLUMN and not told:
        delimiter = _stray_delimiter(rows) or delimiter
        rows = readings[delimiter][: len(rows)] if delimiter == ONE_COLUMN else rows
    layout = arrange(rows, above, hints, label)
    return Layout(layout.names, layout.above, delimiter)


def arrange(rows: Sequence[Row], above: int, hints: Hints, label: str) -> Layout:
    """The layout of rows that are already split into cells."""
    rows = [row for row in rows if row.filled]
    if not rows:
        raise Fault("no-rows", f"{label} has no rows" + (f" after line {above}" if above else ""))
    if hints.columns:
        return Layout(_padded(hints.columns, rows), above)
    index = _header(rows, hints)
    header = rows[index]
    if all(map(spellings.is_number, header.filled)) and not _known(header, hints):
        hint = (
            "name the columns, as in columns: [label, prediction], or give the lines above the header as skip"
        )
        raise Fault("no-header", f"line {header.line} of {label} holds numbers, not a header", hint=hint)
    return Layout(_padded(header.cells, rows[index + 1 :]), header.end)


def _leniently(lines: Sequence[str], delimiter: str, above: int) -> list[Row]:
    """The rows, without those that this delimiter cannot split: a title need not be well formed."""
    rows: list[Row] = []
    done = 0
    while done < len(lines) and len(rows) < HEAD:
        try:
            for row in islice(split(lines, delimiter, done), HEAD):
                rows.append(Row(row.line + above, row.end + above, row.cells))
            break
        except Malformed as malformed:
            done = malformed.line
            rows.append(Row(done + above, done + above, [lines[done - 1]]))
    return rows


def _fit(rows: Sequence[Row], delimiter: str, hints: Hints) -> tuple[float, ...]:
    rows = [row for row in rows if row.filled]
    if not rows:
        return ()
    index = 0 if hints.columns else _header(rows, hints)
    body = rows if hints.columns else rows[index + 1 :]
    width = len(_padded(hints.columns or rows[index].cells, body))
    regular = sum(len(row.cells) == width for row in body) / len(body) if body else 1.0
    if delimiter == ONE_COLUMN:
        known = width == 1 and (bool(hints.columns) or (index == 0 and _known(rows[0], hints) > 0))
        return (known and _stray_delimiter(rows) is None, 0, 0.5, 0)
    if width == 1 or (delimiter == " " and regular < 0.9):
        return (False, 0, 0, 0)
    known = bool(hints.columns) or _known(rows[index], hints) > 0
    return (known and regular > 0, delimiter != " " and regular > 0.5, max(regular, 0.6), -index)


def _stray_delimiter(rows: Sequence[Row]) -> str | None:
    """In what seems one column, a delimiter that makes a row too long, which is then an error."""
    cells = [cell for row in rows for cell in row.filled][1:]
    for delimiter in _DELIMITERS[:-1]:
        holding = [cell for cell in cells if delimiter in cell]
        decimals = 4 * len(holding) > len(cells) and all(map(spellings.is_number, holding))
        if holding and not decimals:
            return delimiter
    return None


def _known(row: Row, hints: Hints) -> int:
    return sum(identity(cell) in hints.words and not spellings.is_number(cell) for cell in row.cells)


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows))
    return widths.most_common(1)[0][0]


def _padded(names: Sequence[str], body: Sequence[Row]) -> tuple[str, ...]:
    """The names, allowing for a delimiter that ends either the header or each of the rows."""
    width = _usual_width(body) if body else len(names)
    spare = [*names[width:], *(cell for row in body for cell in row.cells[len(names) : width])]
    if any(cell.strip() for cell in spare):
        return tuple(names)
    return (*names, *[""] * width)[:width]


def _header(rows: Sequence[Row], hints: Hints) -> int:
    """Which of these rows, none of them blank, names the columns."""
    if hints.skip is not None:
        return 0
    width = _usual_width(rows)
    used = {index for row in rows[len(rows) // 2 :] for index, cell in enumerate(row.cells) if cell.strip()}

    def is_textual(row: Row) -> bool:
        return not any(spellings.is_number(cell) or spellings.is_day(cell) for cell in row.filled)

    def is_complete(row: Row) -> bool:
        # The first column may be an index, which has no name.
        named = all(index < len(row.cells) and row.cells[index].strip() for index in used - {0})
        return named and len(row.filled) <= width

    top = rows[:_TITLES]
    first = next((index for index, row in enumerate(top) if is_complete(row)), 0)
    # A row of data is never passed over, so the header is the best named of the rows up to the first complete
    # one, and of those that start a block after a blank line.
    candidates = list(range(first + 1))
    if not _known(top[first], hints):
        later = range(first + 1, len(top))
        candidates += [i for i in later if top[i].line > top[i - 1].end + 1 and is_textual(top[i])]
        if width == 1:
            candidates += [i for i in later if i <= 3 and all(" " in row.filled[0] for row in top[:i])]

    def merit(index: int) -> tuple[int, bool, bool, int]:
        row = top[index]
        plausible = len(row.filled) > 1 or index >= first
        return (
            plausible * _known(row, hints),
            plausible and is_textual(row),
            index == first,
            len(row.filled),
        )

    return max(candidates, key=merit)
