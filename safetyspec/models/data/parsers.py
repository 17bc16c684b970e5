"""Choose the SQL that parses a column, from its first cells."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from math import ceil, floor, isfinite, log10
from typing import NamedTuple

from safetyspec.core import outcomes
from safetyspec.core.records import record
from safetyspec.models.data import spellings, times
from safetyspec.models.data.engine import NAN, commas, double
from safetyspec.models.data.source import DataSource, spelled
from safetyspec.models.data.spellings import MARKS, OTHER, Mark

_DEFAULT_GAPS = ("NA", "N/A", "NaN", "null", "?")
# What databases, pandas and spreadsheets write for a missing value. `na_values` does not replace these.
_EXPORTED_GAPS = (
    *("\\N", "<NA>", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#GETTING_DATA", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!", "#ERROR!"),
)
DOT = "."  # a missing number, as SAS and Stata write it
_STEPS = 200
_WHOLE = re.compile("-?[0-9]+")


@record
class Conventions:
    """What a spec says about the spelling of cells."""

    na_values: tuple[str, ...] | None = None
    decimal: Mark | None = None
    listed: Collection[str] = ()  # columns whose outcomes are declared

    @cached_property
    def gaps(self) -> frozenset[str]:
        """Return the `outcomes.key` of each spelling of a missing cell."""
        told = _DEFAULT_GAPS if self.na_values is None else self.na_values
        return frozenset(map(outcomes.key, ("", *_EXPORTED_GAPS, *told)))

    def coded(self, mark: Mark) -> set[float]:
        """Return the numbers that mark a missing cell however they are written: -999 is also -999,00."""
        told = (gap for gap in self.na_values or () if not spellings.is_code(gap))
        readings = ((spellings.number(gap, mark), spellings.number(gap, OTHER[mark])) for gap in told)
        values = (other if own is None else own for own, other in readings)
        return {value for value in values if value is not None}


class ColumnParser(NamedTuple):
    """SQL expressions that read a column, from rows that have been `parsed`."""

    key: str  # what is grouped by
    number: str | None = None  # the cell if it is a plain number, in which case `key` is NULL
    mark: Mark = "."  # that `number` takes for the decimal one
    parse: str | None = None  # an item of a SELECT that both need: the cell as any number, named n<alias>
    # Where `mark` is a guess: each plain number that bears on it, after a digit for how. That is 0 if it
    # shows the mark, 1 if it is like 1.234, and 2 if it is like 1,234.
    witness: str | None = None
    # What makes `key` NULL. Cells that are not `overread` need only the quicker test.
    plain: str | None = None
    quickly_plain: str | None = None


def overread(text: str) -> str:
    """Test for what DuckDB passes over in a number, which makes it take 1_0 and +-1."""
    return f"(contains({text}, '_') OR contains({text}, '+-'))"


def parsed(rows: str, parsers: Iterable[ColumnParser]) -> str:
    return f"(SELECT {commas('*', (parser.parse for parser in parsers if parser.parse))} FROM {rows})"


class Sampled:
    """The first cells of a column."""

    def __init__(self, source: DataSource, name: str, cells: Sequence[str], conventions: Conventions) -> None:
        self._source, self._name, self._conventions = source, name, conventions
        self._cell = source.alias(name)
        self.cells = cells
        gaps = conventions.gaps | {DOT}
        first = list(dict.fromkeys(cells))[:300]
        self._some = [cell for cell, key in zip(first, outcomes.keys(first), strict=True) if key not in gaps]
        self._timed = (
            name not in conventions.listed
            and any(":" in cell for cell in self._some)
            and all(map(spellings.is_day, self._some))
        )

    @cached_property
    def keys(self) -> Sequence[str]:
        """Return the cells as `by_spelling` groups them."""
        return (
            [re.sub(times.CLOCK, times.ANY_CLOCK, cell) for cell in self.cells] if self._timed else self.cells
        )

    @property
    def by_spelling(self) -> ColumnParser:
        if self._timed:
            return ColumnParser(self._source.engine.substitute(self._cell, times.CLOCK, times.ANY_CLOCK))
        return ColumnParser(self._cell)

    @cached_property
    def as_numbers(self) -> ColumnParser | None:
        cell, kind = self._cell, self._source.type(self._name)
        if self._name in self._conventions.listed or not spellings.are_numbers(self._some):
            return None
        if kind != "DOUBLE" and any(spellings.is_code(each) for each in self._some if "." not in each):
            return None
        mark = (self._known_mark or self._source.usual_mark) if kind == "STRING" else "."
        plain = " AND ".join(
            f"n{cell} <> {gap}" for gap in (NAN, *map(double, self._conventions.coded(mark)))
        )
        number, witness, quick = f"(CASE WHEN {plain} THEN n{cell} END)", None, plain
        if kind != "STRING":
            cast = f"CAST({cell} AS DOUBLE)"
        else:
            cast = self._parser(mark)
            if all((spellings.number(each, mark) or 0.0).is_integer() for each in self._some):
                quick += f" AND (ltrim({cell}) < '00' OR ltrim({cell}) >= '0:')"  # 007 may be a code
            plain = f"{quick} AND NOT contains({cell}, '_') AND {cell} NOT LIKE '+-%'"  # as in `overread`
            if not self._known_mark:
                either = self._source.engine.matches(f"trim({cell})", spellings.NUMBER[OTHER[mark]])
                marked = f"{plain} AND position('.' IN {cell}) + position(',' IN {cell}) > 0"
                how = (
                    f"CASE WHEN NOT {either} THEN '0' WHEN position(',' IN {cell}) = 0 THEN '1' ELSE '2' END"
                )
                witness = f"CASE WHEN {marked} THEN concat({how}, {cell}) END"
        key = f"CASE WHEN {plain} THEN NULL ELSE {spelled(cell)} END"
        return ColumnParser(key, number, mark, f"{cast} AS n{cell}", witness, plain, quick)

    @cached_property
    def as_whole(self) -> ColumnParser | None:
        """Take as plain only whole numbers as Python writes them, so that each one's spelling is known."""
        if len(self._some) < 2 or not all(map(_WHOLE.fullmatch, self._some)) or not self.as_numbers:
            return None
        cell, whole = self._cell, self._source.engine.try_cast(self._cell, "BIGINT")
        coded = (f"n{cell} <> {double(gap)}" for mark in MARKS for gap in self._conventions.coded(mark))
        plain = " AND ".join([f"{spelled(whole)} = CAST({cell} AS STRING) AND abs(n{cell}) < 1e15", *coded])
        key = f"CASE WHEN {plain} THEN NULL ELSE {spelled(cell)} END"
        number = f"(CASE WHEN {plain} THEN n{cell} END)"
        return ColumnParser(
            key, number, parse=f"CAST({whole} AS DOUBLE) AS n{cell}", plain=plain, quickly_plain=plain
        )

    @cached_property
    def _known_mark(self) -> Mark | None:
        gaps = self._conventions.gaps
        shown = (mark for mark, cell in spellings.showing_marks(self.cells) if outcomes.key(cell) not in gaps)
        return self._conventions.decimal or next(shown, None)

    def _parser(self, mark: Mark) -> str:
        cell, engine = self._cell, self._source.engine
        if mark == "." and not re.search(
            f"[{spellings.GROUPERS[mark]}%−]", "".join(map(str.strip, self.cells))
        ):
            return engine.number(cell)
        plain = f"translate({cell}, {engine.text(mark + '−' + spellings.GROUPERS[mark])}, '.-')"
        valid = engine.matches(f"trim({cell})", spellings.NUMBER[mark])
        number = engine.try_cast(f"replace({plain}, '%', 'e-2')", "DOUBLE")
        return f"CASE WHEN {valid} THEN {number} END"

    def slice(self, number: str) -> str:
        """Write a grouping key that separates numbers at round cutoffs, such as 0.35 among scores."""
        mark = self.as_numbers.mark if self.as_numbers else "."
        values = [value for cell in self._some if isfinite(value := spellings.number(cell, mark) or 0)] or [0]
        low, high = min(values), max(values)
        power = ceil(log10(min(max(high - low, 1e-9), 1e18) / _STEPS))
        times, over = double(10.0 ** max(power, 0)), double(10.0 ** max(-power, 0))
        nearest = self._source.engine.floor(f"{number} * {over} / {times} + 0.5e0")
        key = f"2 * {nearest} + sign({number} - {nearest} * {times} / {over})"
        first = 2.0 * floor(max(min(low, 1e18), -1e18) / 10.0**power) - _STEPS / 4
        return f"least(greatest({key}, {double(first)}), {double(first + 2.5 * _STEPS)})"
