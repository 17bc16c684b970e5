"""Check rows one by one and write a clean copy, for a file that cannot be scanned as it is."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import counted
from safetyspec.models.data import spellings, totals
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import commas
from safetyspec.models.data.formats import text
from safetyspec.models.data.formats.layout import Hints, Layout, is_rule
from safetyspec.models.data.formats.quoting import Row
from safetyspec.models.data.source import Field, Part, identity

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|subtotal:?", re.IGNORECASE)


def reader(
    engine: DuckDB, paths: Iterable[Path], columns: Iterable[str], delimiter: str, options: str
) -> str:
    """Build a `read_csv` call with auto-detection off, since its guesses lose rows."""
    types = commas(f"{column}: 'VARCHAR'" for column in columns)
    listed = engine.paths(*paths)
    return (
        f"read_csv({listed}, columns={{{types}}}, delim={engine.text(delimiter)}, quote='\"', "
        "escape='\"', comment='', auto_detect=false, header=false, strict_mode=true, "
        f"hive_partitioning=false, compression='none', {options})"
    )


def fields(layout: Layout) -> tuple[Field, ...]:
    return tuple(Field(name, f"f{index}") for index, name in enumerate(layout.names))


def is_total(cells: Sequence[str]) -> bool:
    """Test whether a row is the word Total followed only by numbers."""
    first, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(first) and rest) and all(map(spellings.is_number, rest))


def tidied(rows: Iterable[Row], layout: Layout, hints: Hints, blank: Part, engine: DuckDB) -> Part:
    """Write the rows that are cases to a copy, and fill in `blank`, which says how to name a place."""
    path, cases = engine.new_file(), _Cases(layout, hints, blank)
    written, line_breaks = 0, False
    with path.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file).writerow
        write(["line"])  # DuckDB takes the first line end for the file's own, even inside quotes
        for row in cases.among(rows):
            write((row.line, *row.cells))
            written += 1
            line_breaks |= row.end > row.line
    columns = fields(layout)
    longest = 2 * text.LONGEST_ROW  # once its quotes are doubled
    options = f"skip=1, max_line_size={longest}, buffer_size={2 * longest}, parallel={not line_breaks}"
    return replace(
        blank,
        table=reader(engine, [path], ["line", *(column.sql for column in columns)], ",", options),
        fields=columns,
        position="line",
        rows=lambda: written,
        empty_rows=cases.skipped,
        mentions_totals=lambda: any(map(totals.may_hold_label, text.blocks(path))),
    )


class _Cases:
    """Filters rows: yields cases, skips blank rows and rules, and raises for malformed rows."""

    def __init__(self, layout: Layout, hints: Hints, part: Part) -> None:
        self._layout, self._hints, self._part = layout, hints, part
        self._width, self._names = len(layout.names), sorted(map(identity, layout.names))
        self._keeps_empty = hints.keeps_empty or not hints.asked_missing.isdisjoint(self._names)
        self.skipped = 0  # rows that may have been cases

    def among(self, rows: Iterable[Row]) -> Iterator[Row]:
        last, labelled = None, 0
        empty: list[int] = []  # the lines of the empty rows since the last case
        rules = 0
        for row in rows:
            if row.cells == ["```"] and self._width > 1:  # closes a table copied from Markdown
                continue
            if not "".join(row.cells).strip():
                if len(row.cells) > 1 or self._width == 1:
                    empty.append(row.line)
            elif last is None and is_rule(row, self._hints, strokes=2):
                continue
            elif self._width > 1 and is_rule(row, self._hints):
                rules += 1
            else:
                self._check(row, last)
                if last is None:
                    self._skip_padding(empty)
                elif empty or rules:
                    yield from self._between(empty, rules)
                empty, rules = [], 0
                yield row
                labelled += bool(_TOTAL.fullmatch(row.cells[0].strip()))
                last = row
        self._skip_padding(empty)
        if last is not None and labelled <= 1 and is_total(last.cells):
            hint = "remove it, or it would count as one more case"
            raise self._fault(last, "total-row", "is a row of totals", hint)

    def _between(self, empty: Sequence[int], rules: int) -> list[Row]:
        """Return the rows of missing cells that empty rows between two cases stand for."""
        self.skipped += rules
        if self._keeps_empty or self._width == 1:
            return [Row(line, line, [""] * self._width) for line in empty]
        self.skipped += len(empty)
        return []

    def _skip_padding(self, empty: Sequence[int]) -> None:
        """Skip the empty rows that pad a table, and count them only where they could have been cases."""
        if self._keeps_empty and self._width > 1:
            self.skipped += len(empty)

    def _check(self, row: Row, last: Row | None) -> None:
        cells = row.cells
        if len(cells) != self._width:
            hint = "put quotes around a cell that holds the delimiter, or set delimiter, skip or columns"
            if last is None and len(cells) == self._width + 1:
                hint += "; if the rows start with row names, give that column a name"
            raise self._fault(
                row, "ragged-row", f"has {counted(len(cells), 'cell')}, not {self._width}", hint
            )
        first = identity(cells[0].lstrip("\ufeff").strip(' "'))
        if first in self._names and sorted([first, *map(identity, cells[1:])]) == self._names:
            hint = "remove it; columns is for a file with no header, and data takes a list of files"
            raise self._fault(row, "repeated-header", "repeats the header", hint)
        if row.end > row.line and _swallows_rows(row, self._layout):
            problem = f"opens a quote that runs over the rows up to line {row.end}"
            raise self._fault(row, "stray-quote", problem, 'put the cell in quotes, and write its " as ""')

    def _fault(self, row: Row, code: str, problem: str, hint: str) -> Fault:
        return Fault(code, f"{self._part.place(row.line)} of {self._part.label} {problem}", hint=hint)


def _swallows_rows(row: Row, layout: Layout) -> bool:
    """Test whether a row has several lines, each with a whole row's cells, as after a stray quote."""
    lines = layout.delimiter.join(row.cells).splitlines()
    widths = [line.count(layout.delimiter) + 1 for line in lines if line]
    return len(row.cells) > 1 and len(widths) > 1 and set(widths) == {len(row.cells)}
