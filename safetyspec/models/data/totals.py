"""Detect rows of totals: those that a cell labels as such, and whose numbers sum other rows."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.terms import TRUE, Term, reads_only_columns
from safetyspec.models.data import profile
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.engine import commas
from safetyspec.models.data.search import holds
from safetyspec.models.data.source import spelled
from safetyspec.models.data.spellings import GROUPERS
from safetyspec.models.data.tallies import is_named_like_id

# In the syntax that Python, DuckDB and Spark share. A spreadsheet labels a subtotal `North Total`.
_WORD = "(?:sub-?)?totals?"
_TOTAL = rf"(?i:\s*(?:(?:\S+ ){{1,3}}{_WORD}|{_WORD}:?(?: \S+){{0,3}}):?\s*)"
_MARGIN = r"(?i:\s*(?:\(?all\)?|overall|sum):?\s*)"
_LABEL = re.compile(f"{_TOTAL}|{_MARGIN}")
LABEL_IN_JSON = f': *"(?:{_LABEL.pattern})"'
# The usual labels in delimited text. Each pattern starts with its key, which is quick to search for.
_CELL_END = rb':?[ )]*["\t,;|\r\n]'
_IN_TEXT = {
    **{
        word: re.compile(rb'%b(?:s?%b|(?<=["\t,;|\n]T%b))' % (word, _CELL_END, word))
        for word in (b"otal", b"OTAL")
    },
    **{
        word: re.compile(rb"%b(?<!\w%b)%b" % (word, word, _CELL_END))
        for word in (b"All", b"ALL", b"Sum", b"SUM", b"Overall")
    },
}
_UNLABELLED = "-"


def is_label(cell: object) -> bool:
    return isinstance(cell, str) and _LABEL.fullmatch(cell) is not None


def _holds_label(cells: Collection[str]) -> bool:
    """Search a column for a label, after a far quicker search for the words that every label has."""
    text = "".join(cells).casefold()
    return any(word in text for word in ("total", "all", "sum")) and any(map(is_label, set(cells)))


def may_hold_label(block: bytes) -> bool:
    """Search whole lines for the usual labels, each only if its key occurs."""
    return any(holds(block, word) and pattern.search(b"\n%b\n" % block) for word, pattern in _IN_TEXT.items())


def refuse(dataset: Dataset, where: Term) -> None:
    """Raise if `where` keeps a row of totals together with the rows that it sums."""
    if not _is_suspect(dataset):
        return
    known = reads_only_columns(where)
    table = _Table(dataset, where if known else TRUE)
    if table.texts and table.numbers and (marks := table.find_totals()):
        place = dataset.source.first(
            table.names,
            lambda rows: f"SELECT row_at, '' AS shown FROM {table.marked(rows)} WHERE marks = '{marks}'",
        ).place
        hint = "remove such rows, or leave them out with where; they would count as cases"
        raise Fault("total-row", f"{place} is a row of totals", hint=hint)


def _is_suspect(dataset: Dataset) -> bool:
    """Tell from what has been read already whether the rows are worth a scan."""
    seen, source = dataset.profile, dataset.source
    if any(map(_holds_label, seen.spellings())):
        return True
    if any(part.mentions_totals and part.mentions_totals() for part in source.files):
        return True
    unread = (name for name in source.names.values() if name not in seen.samples)
    if not any(source.type(name) == "STRING" for name in unread):
        return False
    is_cheap = seen.rows < profile.SAMPLE and source.engine.position() is not None
    is_cheap &= not any(part.is_remote for part in source.files)
    return (is_cheap or dataset.mass != TRUE) and not all(part.mentions_totals for part in source.files)


class _Sums(NamedTuple):
    """Sets of rows, each with a figure for every column that may hold numbers."""

    marks: Array
    rows: Array
    total: Array
    addends: Array  # how many numbers are not 0
    largest: Array  # by magnitude
    lowest: Array


class _Table:
    """The rows that `where` keeps, each with `marks`: a letter for the kind of label in each text column."""

    def __init__(self, dataset: Dataset, where: Term) -> None:
        self._source = source = dataset.source
        self._rows, self._program = dataset.profile.rows, dataset.program()
        self._kept = self._program.value(where).sql
        self.names = list(source.names.values())
        self.texts = [name for name in self.names if source.type(name) == "STRING"]
        self.numbers = [
            name
            for name in self.names
            if source.type(name) in ("STRING", "BIGINT", "DOUBLE") and not is_named_like_id(name)
        ]
        self._plain = _UNLABELLED * len(self.texts)

    def marked(self, rows: str) -> str:
        matches = self._source.engine.matches
        letters = (
            f"CASE WHEN {matches(cell, _TOTAL)} THEN CASE WHEN lower({cell}) LIKE '%grand%' THEN 'g' "
            f"WHEN lower(trim({cell})) LIKE 'total%' THEN 't' ELSE 's' END "
            f"WHEN {matches(cell, _MARGIN)} THEN 'm' ELSE '{_UNLABELLED}' END"
            for cell in map(self._source.alias, self.texts)
        )
        kept = f"{self._program.over(rows)} WHERE coalesce({self._kept}, 1) = 1"
        return f"(SELECT *, concat({commas(letters)}) AS marks FROM {kept})"

    def find_totals(self) -> str | None:
        """Return the marks of rows that sum either all unlabelled rows, or each the rows next to it."""
        kinds = self._sum()
        is_plain = kinds.marks == self._plain
        if is_plain.all() or not is_plain.any():
            return None
        plain = int(is_plain.argmax())
        # Two ordinary groups may have equal sums by chance, but totals are fewer and larger than their parts.
        fewer = (kinds.addends > 0) & (kinds.addends < kinds.addends[plain])
        larger = (kinds.largest > kinds.largest[plain]) | (kinds.lowest[plain] < 0)
        whole = (fewer & larger & _equal(kinds.total, kinds.total[plain])).any(axis=1)
        if whole.any():
            return str(kinds.marks[whole][0])
        named = [marks for marks in kinds.marks if set(marks) - {"m", _UNLABELLED}]
        position = self._source.engine.position()
        if not named or not position or kinds.rows[~is_plain].sum() > profile.SAMPLE:
            return None
        return self._find_subtotals(named, position)

    def _find_subtotals(self, candidates: Iterable[str], position: str) -> str | None:
        # In a large table, the unlabelled rows between two labels are summed as one run.
        starts = "TRUE" if self._rows < profile.SAMPLE else f"marks <> '{self._plain}'"
        step = f"sum(CAST({starts} AS INT)) OVER (ORDER BY row_at)"
        runs = self._sum(position, f"2 * {step} + CAST(marks = '{self._plain}' AS INT)")
        labelled = np.flatnonzero(runs.marks != self._plain)
        ends = [-1, *labelled, len(runs.marks)]
        for marks in candidates:
            columns = [
                _sums_a_run(runs, row, np.arange(row - 1, above, -1))
                | _sums_a_run(runs, row, np.arange(row + 1, below))
                for above, row, below in zip(ends, ends[1:], ends[2:], strict=False)
                if runs.marks[row] == marks
            ]
            if np.all(columns, axis=0).any():
                return marks
        return None

    def _sum(self, position: str = "0", run: str = "0") -> _Sums:
        """Sum the rows by `run`, in its order, and by their marks."""
        numbers = {f"x{index}": self._number(name) for index, name in enumerate(self.numbers)}
        figures = {
            "total": "sum({})",
            "addends": "count(nullif({}, 0))",
            "largest": "max(abs({}))",
            "lowest": "min({})",
        }
        cells = commas(f"{sql} AS {x}" for x, sql in numbers.items())
        wanted = commas(f"{sql.format(x)} AS {key}_{x}" for key, sql in figures.items() for x in numbers)

        def query(rows: str) -> str:
            placed = self.marked(f"(SELECT *, {position} AS row_at FROM {rows})")
            return f"""SELECT marks, count(*) AS n, {wanted}
                FROM (SELECT marks, {run} AS run, {cells} FROM {placed})
                GROUP BY run, marks ORDER BY run, marks"""

        found = self._source.scan(self.names, query)
        columns = (np.nan_to_num(np.column_stack([found[f"{key}_{x}"] for x in numbers])) for key in figures)
        return _Sums(found["marks"], found["n"], *columns)

    def _number(self, name: str) -> str:
        source, cell = self._source, self._source.alias(name)
        if source.type(name) != "STRING":
            return f"CAST({cell} AS DOUBLE)"
        mark, text = source.usual_mark, source.engine.text
        return source.engine.number(f"translate({spelled(cell)}, {text(mark + GROUPERS[mark])}, '.')")


def _sums_a_run(runs: _Sums, row: int, outward: Array) -> Array:
    """Tell for each column whether a row is the sum of two numbers or more in the rows nearest to it."""
    totals, addends = (np.cumsum(figure[outward], axis=0) for figure in (runs.total, runs.addends))
    found: Array = (_equal(totals, runs.total[row]) & (addends > 1)).any(axis=0)
    return found


def _equal(one: Array, other: Array) -> Array:
    return np.isclose(one, other, rtol=1e-9, atol=1e-9)
