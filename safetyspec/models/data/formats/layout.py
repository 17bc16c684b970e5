"""Detect the layout of a table that a person saved: its delimiter, and its header beneath any titles."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import field

from safetyspec.core.diagnostics import Fault
from safetyspec.core.records import record
from safetyspec.models.data import spellings
from safetyspec.models.data.formats import headers
from safetyspec.models.data.formats.headers import is_textual, usual_width
from safetyspec.models.data.formats.quoting import Malformed, Row, quotings, split
from safetyspec.models.data.formats.words import Words

HEAD = 200  # how many rows are looked at
MOST_COLUMNS = 100_000
ONE_COLUMN = "\x1f"  # a delimiter that does not occur
_DELIMITERS = ("\t", ";", "|", ",", " ")  # the likelier to be found inside a cell, the later
_TITLES = 40
_SEP_LINE = re.compile(r'"?sep=(.)"?[\t;,]*\s*', re.IGNORECASE)
_RULE = re.compile(r"[-=_─+:|\s]*")
_STROKES = re.compile("[-=_─]+")


@record
class Hints:
    """What a spec says about a file."""

    words: Words = field(default_factory=Words, compare=False)  # some of which the header is likely to hold
    columns: tuple[str, ...] | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    sheet: str | None = None
    spellings: frozenset[str] = frozenset()  # of declared outcomes and of missing cells
    keeps_empty: bool = False  # whether a row of nothing but delimiters is a row of missing cells
    asked_missing: frozenset[str] = frozenset()  # it is one too in a file with any of these columns
    rows: str | None = None  # the path of the nested lists whose elements are the rows
    bounds_missing: bool = False  # whether missing cells are bounded, so that a run need not be finished


@record
class Layout:
    names: tuple[str, ...]  # one for each cell of a row
    above: int  # how many lines come before the rows
    delimiter: str = ","


def is_rule(row: Row, hints: Hints, strokes: int = 3) -> bool:
    """Tell whether a row is only a drawn line, such as `---,---`, with a stretch of so many strokes."""
    text = " ".join(row.cells)
    if not _RULE.fullmatch(text) or any(cell.strip() in hints.spellings for cell in row.filled):
        return False
    return any(len(stretch) >= strokes for stretch in _STROKES.findall(text))


def detect(lines: Sequence[str], above: int, hints: Hints, label: str) -> Layout:
    """Detect the delimiter and the header, given the first lines after the `above` that are skipped."""
    told = hints.delimiter
    if lines and (match := _SEP_LINE.fullmatch(lines[0])):
        told, lines, above = told or match[1], lines[1:], above + 1
    present = [each for each in _DELIMITERS if any(each in line for line in lines)]
    delimiters = [told] if told else [*present, ONE_COLUMN]
    splits = {delimiter: _split_leniently(lines, delimiter, above) for delimiter in delimiters}
    delimiter = max(delimiters, key=lambda each: _fit(splits[each], each, hints))
    rows = splits[delimiter]
    if delimiter == ONE_COLUMN and not told:
        delimiter = _stray_delimiter(rows) or delimiter
        rows = splits[delimiter][: len(rows)] if delimiter == ONE_COLUMN else rows
    return arrange(rows, above, hints, label, delimiter)


def arrange(rows: Sequence[Row], above: int, hints: Hints, label: str, delimiter: str = ",") -> Layout:
    """Find the header among rows that are already split into cells."""
    rows = _prepared(rows, delimiter, hints)
    if not rows:
        raise Fault("no-rows", f"{label} has no rows" + (f" after line {above}" if above else ""))
    if wide := next((row for row in rows if len(row.cells) > MOST_COLUMNS), None):
        raise Fault("too-large", f"line {wide.line} of {label} is past the limit of {MOST_COLUMNS:,} cells")
    if hints.columns:
        return Layout(_padded(hints.columns, rows), above, delimiter)
    headers.refuse_doubtful_row_names(rows, delimiter, hints.words, label)
    index = _header(rows, hints)
    header, body = rows[index], rows[index + 1 :]
    numbers = all(map(spellings.is_number, header.filled)) and not _known(header, hints)
    if numbers or headers.is_data(header, body, hints.words):
        hint = (
            "name the columns, as in columns: [label, prediction], or give the lines above the header as skip"
        )
        message = f"line {header.line} of {label} holds {'numbers' if numbers else 'data'}, not a header"
        raise Fault("no-header", message, hint=hint)
    if body and headers.is_second_header(body[0], body[1:], hints.spellings):
        message = f"line {body[0].line} of {label} is a second header row: it holds words above numbers"
        hint = (
            f"remove one of the two, or write skip: {body[0].end} and name the columns under columns; "
            "if it is a case, list its words under variables or na_values"
        )
        raise Fault("second-header", message, hint=hint)
    has_units = bool(body) and headers.is_row_of_units(body[0], body[1:], hints.spellings)
    if has_units and not is_rule(body[0], hints, strokes=2):
        message = f"line {body[0].line} of {label} is a second header row: it holds only units or dashes"
        hint = "remove it; if it is a case, list its cells under variables or na_values"
        raise Fault("second-header", message, hint=hint)
    return Layout(_padded(header.cells, body), header.end, delimiter)


def _prepared(rows: Sequence[Row], delimiter: str, hints: Hints) -> list[Row]:
    """Drop blank rows, rules and comments, and write the names in a header as plain cells."""
    rows = [row for row in rows if any(map(str.strip, row.cells)) and not is_rule(row, hints)]
    if hints.columns or not rows:
        return rows
    rows = headers.uncommented(rows, hints.words)
    rows = [headers.unquoted(row, hints.words) for row in rows]
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    return rows and headers.with_row_names(rows, delimiter, hints.words)


def _split_leniently(lines: Sequence[str], delimiter: str, above: int) -> list[Row]:
    """Split lines into rows, keeping a malformed line as one cell, since a title need not be CSV."""
    rows: list[Row] = []
    done = 0
    while done < len(lines) and len(rows) < HEAD:
        row = _next_row(lines, delimiter, done)
        quoted = lines[done].lstrip().startswith('"')
        rows.append(Row(row.line + above, row.end + above, row.cells[: MOST_COLUMNS + 1], quoted))
        done = row.end
    return rows


def _next_row(lines: Sequence[str], delimiter: str, done: int) -> Row:
    for quoting in quotings(delimiter):
        with suppress(Malformed):
            return next(split(lines, delimiter, done, quoting))
    return Row(done + 1, done + 1, [lines[done]])


def _fit(rows: Sequence[Row], delimiter: str, hints: Hints) -> tuple[float, ...]:
    """Score a delimiter: first by a header with known names, then by the share of regular rows."""
    rows = _prepared(rows, delimiter, hints)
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
    """Find a delimiter in what seems one column, so that its row is refused as too long."""
    cells = [cell for row in rows for cell in row.filled][1:]
    for delimiter in _DELIMITERS[:-1]:
        holding = [cell for cell in cells if delimiter in cell]
        decimals = 4 * len(holding) > len(cells) and all(map(spellings.is_number, holding))
        if holding and not decimals:
            return delimiter
    return None


def _known(row: Row, hints: Hints) -> int:
    return headers.known(row, hints.words)


def _padded(names: Sequence[str], body: Sequence[Row]) -> tuple[str, ...]:
    """Fit the names to the rows' width, allowing for a trailing delimiter in the header or the rows."""
    width = usual_width(body) if body else len(names)
    spare = [*names[width:], *(cell for row in body for cell in row.cells[len(names) : width])]
    if any(cell.strip() for cell in spare):
        return tuple(names)
    return (*names, *[""] * width)[:width]


def _header(rows: Sequence[Row], hints: Hints) -> int:
    """Return the index of the row that names the columns. No row may be blank."""
    if hints.skip is not None:
        return 0
    width = usual_width(rows)
    used = {index for row in rows[len(rows) // 2 :] for index, cell in enumerate(row.cells) if cell.strip()}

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
        if is_textual(top[first]):  # it may only group the names below it
            named = (i for i in later[:1] if _known(top[i], hints))
            candidates += [i for i in named if headers.heads_values(top[i], rows[i + 1 :])]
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
