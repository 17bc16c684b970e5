"""How the engine is to read a column, as chosen from its first cells."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from math import ceil, floor, isfinite, log10
from typing import NamedTuple

from safetyspec.core import outcomes
from safetyspec.core.records import record
from safetyspec.models.data import spellings
from safetyspec.models.data.engine import NAN, commas, double
from safetyspec.models.data.source import Source, spelled
from safetyspec.models.data.spellings import Mark

_DEFAULT_GAPS = ("NA", "N/A", "NaN", "null", "?")
_STEPS = 200


@record
class Conventions:
    """What a spec says about the spelling of cells."""

    na_values: tuple[str, ...] | None = None
    decimal: Mark | None = None
    listed: Collection[str] = ()  # columns whose outcomes are declared

    @cached_property
    def gaps(self) -> frozenset[str]:
        """The `outcomes.key` of each spelling of a missing cell."""
        told = _DEFAULT_GAPS if self.na_values is None else self.na_values
        return frozenset(map(outcomes.key, ("", *told)))


class Reading(NamedTuple):
    """Expressions in SQL, over rows that have been `parsed`."""

    key: str  # what is grouped by
    number: str | None = None  # the cell if it is a plain number, in which case `key` is NULL
    mark: Mark | None = None  # that `number` takes for the decimal one
    parse: str | None = None  # an item of a SELECT, which both of them need


def parsed(rows: str, readings: Iterable[Reading]) -> str:
    return f"(SELECT {commas('*', (reading.parse for reading in readings if reading.parse))} FROM {rows})"


class Sampled:
    """The first cells of a column."""

    def __init__(self, source: Source, name: str, cells: Sequence[str], conventions: Conventions) -> None:
        self._source, self._name, self._conventions = source, name, conventions
        self._cell = source.alias(name)
        self.cells = cells
        self._some = [c for c in list(dict.fromkeys(cells))[:300] if outcomes.key(c) not in conventions.gaps]
        self._timed = (
            name not in conventions.listed
            and any(":" in cell for cell in self._some)
            and all(map(spellings.is_day, self._some))
        )

    @cached_property
    def keys(self) -> Sequence[str]:
        """The cells as `by_spelling` reads them."""
        return [re.sub(spellings.TIME, "", cell) for cell in self.cells] if self._timed else self.cells

    @property
    def by_spelling(self) -> Reading:
        if self._timed:
            return Reading(f"regexp_replace({self._cell}, {self._source.engine.text(spellings.TIME)}, '')")
        return Reading(self._cell)

    @cached_property
    def as_numbers(self) -> Reading | None:
        cell, kind = self._cell, self._source.type(self._name)
        if self._name in self._conventions.listed or not all(map(spellings.is_number, self._some)):
            return None
        if kind != "DOUBLE" and any(map(spellings.is_code, self._some)):
            return None
        mark, cast = self._parser() if kind == "STRING" else (None, f"CAST({cell} AS DOUBLE)")
        coded = (spellings.number(gap, mark or ".") for gap in self._conventions.na_values or ())
        gaps = [NAN, *(double(value) for value in coded if value is not None)]
        plain = " AND ".join(f"n{cell} <> {gap}" for gap in gaps)
        # The engine's cast takes 007 and 1_0 for numbers.
        doubts = f" AND ({cell} < '00' OR {cell} >= '0:') AND instr({cell}, '_') = 0" * (kind == "STRING")
        return Reading(
            f"CASE WHEN {plain}{doubts} THEN NULL ELSE {spelled(cell)} END",
            f"(CASE WHEN {plain} THEN n{cell} END)",
            mark,
            f"{cast} AS n{cell}",
        )

    def _parser(self) -> tuple[Mark, str]:
        cell, engine, sample = self._cell, self._source.engine, sorted(set(map(str.strip, self.cells)))
        mark = self._conventions.decimal or next(iter(spellings.marks_shown(sample)), self._source.usual_mark)
        if mark == "." and not re.search(f"[{spellings.GROUPERS[mark]}%−]", "".join(sample)):
            return mark, engine.number(cell)
        plain = f"translate({cell}, {engine.text(mark + '−' + spellings.GROUPERS[mark])}, '.-')"
        valid = engine.matches(f"trim({cell})", spellings.NUMBER[mark])
        return mark, f"CASE WHEN {valid} THEN TRY_CAST(replace({plain}, '%', 'e-2') AS DOUBLE) END"

    def slice(self, number: str) -> str:
        """A key that keeps numbers apart if a round one, such as 0.35 among scores, could tell them apart."""
        mark = (self.as_numbers and self.as_numbers.mark) or "."
        values = [value for cell in self._some if isfinite(value := spellings.number(cell, mark) or 0)] or [0]
        low, high = min(values), max(values)
        power = ceil(log10(min(max(high - low, 1e-9), 1e18) / _STEPS))
        times, over = double(10.0 ** max(power, 0)), double(10.0 ** max(-power, 0))
        nearest = self._source.engine.floor(f"{number} * {over} / {times} + 0.5e0")
        key = f"2 * {nearest} + sign({number} - {nearest} * {times} / {over})"
        first = 2.0 * floor(max(min(low, 1e18), -1e18) / 10.0**power) - _STEPS / 4
        return f"least(greatest({key}, {double(first)}), {double(first + 2.5 * _STEPS)})"
