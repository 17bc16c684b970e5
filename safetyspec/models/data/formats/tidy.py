"""Rows checked one by one and written to a clean copy, for a file that cannot be scanned as it is."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import spellings
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import commas
from safetyspec.models.data.formats.layout import Layout, Row
from safetyspec.models.data.source import Field, Part, identity

LONGEST_ROW = 2**24
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|subtotal:?", re.IGNORECASE)


def reader(engine: DuckDB, path: Path, columns: Iterable[str], delimiter: str, options: str) -> str:
    """`read_csv` with nothing left to its guesses, which lose rows."""
    types = commas(f"{column}: 'VARCHAR'" for column in columns)
    return (
        f"read_csv({engine.path(path)}, columns={{{types}}}, delim={engine.text(delimiter)}, quote='\"', "
        "escape='\"', comment='', auto_detect=false, header=false, strict_mode=true, "
        f"hive_partitioning=false, compression='none', {options})"
    )


def fields(layout: Layout) -> tuple[Field, ...]:
    return tuple(Field(name, f"f{index}") for index, name in enumerate(layout.names))


def is_total(cells: Sequence[str]) -> bool:
    """Whether a row is the word Total and nothing else but numbers."""
    first, *rest = [cell.strip() for cell in cells if cell.strip()] or [""]
    return bool(_TOTAL.fullmatch(first) and rest) and all(map(spellings.is_number, rest))


def tidied(rows: Iterable[Row], layout: Layout, blank: Part, engine: DuckDB) -> Part:
    """`blank`, which says how to name a place, filled in with these rows."""
    path, width, names = engine.new_file(), len(layout.names), list(map(identity, layout.names))
    last, written, totals, line_breaks = None, 0, 0, False

    def fault(row: Row, code: str, problem: str, hint: str) -> Fault:
        return Fault(code, f"{blank.place(row.line)} of {blank.label} {problem}", hint=hint)

    with path.open("w", encoding="utf-8", newline="") as file:
        write = csv.writer(file).writerow
        write(["line"])  # DuckDB takes the first line end for the file's own, even inside quotes
        for row in rows:
            cells = row.cells
            if not "".join(cells).strip():
                continue
            if len(cells) != width:
                hint = "put quotes around a cell that holds the delimiter, or set delimiter, skip or columns"
                problem = f"has {len(cells)} cell{'s' * (len(cells) > 1)}, not {width}"
                raise fault(row, "ragged-row", problem, hint)
            start = cells[0].lstrip("\ufeff").strip(' "').casefold()
            if start == names[0] and list(map(identity, cells[1:])) == names[1:]:
                hint = "remove it; columns is for a file with no header, and data takes a list of files"
                raise fault(row, "repeated-header", "repeats the header", hint)
            if row.end > row.line:
                line_breaks = True
                if _swallows_rows(row, layout):
                    problem = f"opens a quote that runs over the rows up to line {row.end}"
                    raise fault(row, "stray-quote", problem, 'put the cell in quotes, and write its " as ""')
            if width == 1 and last is not None:
                for line in range(last.end + 1, row.line):
                    write((line, ""))
                    written += 1
            write((row.line, *cells))
            written += 1
            totals += bool(_TOTAL.fullmatch(start))
            last = row
    if last is not None and totals <= 1 and is_total(last.cells):
        raise fault(last, "total-row", "is a row of totals", "remove it, or it would count as one more case")
    columns = fields(layout)
    options = f"skip=1, max_line_size={LONGEST_ROW}, parallel={not line_breaks}"
    table = reader(engine, path, ["line", *(column.sql for column in columns)], ",", options)
    return replace(blank, table=table, fields=columns, position="line", rows=lambda: written)


def _swallows_rows(row: Row, layout: Layout) -> bool:
    """Whether each line of a row that runs over several has just the cells of a whole row."""
    lines = layout.delimiter.join(row.cells).splitlines()
    return len(row.cells) > 1 and all(
        line.count(layout.delimiter) == len(row.cells) - 1 for line in lines if line
    )
