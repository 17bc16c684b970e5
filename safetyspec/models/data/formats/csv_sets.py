"""Open the delimited files of a source: detect a shared header once, and scan alike files as one table."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import delimited, headers, text
from safetyspec.models.data.formats.layout import Hints, Layout
from safetyspec.models.data.formats.quoting import Malformed, Row, split
from safetyspec.models.data.source import Part


class CsvSets:
    def __init__(self, hints: Hints, engine: DuckDB) -> None:
        self._hints, self._engine = hints, engine
        self._layouts: dict[str, Layout] = {}  # by the first line, where that is the header
        self._files: dict[str, tuple[Path, Layout]] = {}  # by the table, where that is the file itself

    def open(self, path: Path, label: str) -> Part:
        layout = self._layout(path, label)
        part = delimited.open_delimited(path, label, layout, self._hints, self._engine)
        if part.mend:
            self._files[part.table] = path, layout
        return part

    def gathered(self, parts: Sequence[Part]) -> list[Part]:
        """Give one table to the parts that were opened here, and that have the same layout and fields."""
        sets = defaultdict[object, list[str]](list)
        for part in parts:
            if part.table in self._files:
                sets[self._files[part.table][1], part.fields].append(part.table)
        together: dict[str, str] = {}
        for tables in sets.values():
            paths, layouts = zip(*map(self._files.__getitem__, tables), strict=True)
            together |= dict.fromkeys(tables, delimited.scan(paths, layouts[0], self._engine))
        return [
            replace(part, together=together[part.table]) if part.table in together else part for part in parts
        ]

    def _layout(self, path: Path, label: str) -> Layout:
        with path.open(encoding="utf-8") as file:
            first, second = (file.readline(text.LONGEST_ROW) for _ in range(2))
        known = self._layouts.get(first)
        # No second header, and no row of units, has a number or a date.
        if known and (row := _whole_row(second, known)) and not headers.is_textual(row):
            return known
        layout = delimited.layout_of(path, label, self._hints)
        if layout.above == 1 and not self._hints.columns and layout.names[1:] and _whole_row(first, layout):
            self._layouts[first] = layout
        return layout


def _whole_row(line: str, layout: Layout) -> Row | None:
    """Split a line, if it has a cell for each name."""
    with suppress(Malformed):
        return next(
            (row for row in split([line], layout.delimiter) if len(row.cells) == len(layout.names)), None
        )
    return None
