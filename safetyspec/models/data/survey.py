"""The first scan, which finds what each column holds.

Columns with few spellings are grouped by, all together, which gives the cube. In a column of many numbers, the
engine reads the plain ones, and only the odd cells are grouped by. So Python sees each spelling once, and no row.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.models.data import spellings
from safetyspec.models.data.engine import NAN, commas, double
from safetyspec.models.data.source import Source
from safetyspec.models.data.spellings import Mark
from safetyspec.models.data.stacking import Stack

FEW = 1_000  # a column with more whole numbers than this is a number, and has no outcomes
SAMPLE = 5_000  # rows that the first scan is planned on; a file with fewer is held whole
CUBE = 100_000
OUTCOMES = 1_000_000

_DEFAULT_GAPS = ("NA", "N/A", "NaN", "null", "?")


@dataclass(frozen=True)
class Conventions:
    """What a spec says about the spelling of cells."""

    na_values: tuple[str, ...] | None = None
    decimal: Mark | None = None
    listed: Collection[str] = ()  # columns whose outcomes are declared

    @property
    def gaps(self) -> frozenset[str]:
        """The `outcomes.key` of each spelling of a missing cell."""
        return frozenset(
            map(outcomes.key, ("", *(_DEFAULT_GAPS if self.na_values is None else self.na_values)))
        )


class Reading(NamedTuple):
    """How the engine reads a column, in SQL."""

    key: str  # what is grouped by
    number: str | None = None  # the cell if it is a plain number, in which case `key` is NULL
    mark: Mark | None = None  # that `number` takes for the decimal one

    @property
    def spelling(self) -> str:
        return self.shown(self.key)

    def shown(self, key: str) -> str:
        return f"CAST({key} AS STRING)" if self.number else f"coalesce(CAST({key} AS STRING), '')"


@dataclass(frozen=True)
class Contents:
    reading: Reading
    counts: Mapping[str, int]  # of each spelling that the engine has not read as a number
    ends: tuple[float, ...] = ()  # the least and greatest of those that it has
    fractions: bool = False  # among those


@dataclass(frozen=True)
class Cube:
    """Each combination of spellings that occurs, and how often."""

    spellings: Mapping[str, Array]
    counts: Array


class Survey:
    def __init__(self, source: Source, names: Sequence[str], conventions: Conventions) -> None:
        self.source, self.conventions = source, conventions
        self.samples: dict[str, list[str]] = {}
        self._contents: dict[str, Contents] = {}
        self._loose: list[str] = []  # have few spellings, but no room in the cube
        self.cube = self._survey(names)
        while not source.confirm(self.rows):
            self._contents.clear()
            self.cube = self._survey(names)

    @property
    def rows(self) -> int:
        return int(self.cube.counts.sum())

    def contents(self, name: str) -> Contents:
        if name not in self.samples:
            self._survey([name])
        if name not in self._contents:
            if name in self._loose:
                self._list_loose()
            else:
                self.listed(name)
        return self._contents[name]

    def listed(self, name: str) -> Contents:
        """The contents with every spelling, for a column that turned out not to be all numbers."""
        self._list({name: self._by_spelling(name)})
        return self._contents[name]

    def neighbours(self) -> set[str]:
        """The first cells of all columns of text, whether or not the spec reads them."""
        names = [name for name in self.source.names.values() if self.source.type(name) == "STRING"]
        cells = commas(f"{Reading(alias).spelling} AS {alias}" for alias in map(self.source.alias, names))
        found = self.source.scan(names, lambda rows: f"SELECT {cells} FROM {rows} LIMIT {FEW}")
        return {cell for column in found.values() for cell in column.tolist()}

    def _list_loose(self) -> None:
        """List them in one scan, but for those that prove to hold many numbers."""
        names, self._loose = [name for name in self._loose if name not in self._contents], []
        try:
            self._list({name: self._by_spelling(name) for name in names})
        except Fault:
            self._scan(self._guess_from_scan(names)[1])
            self._list({name: self._by_spelling(name) for name in names if name not in self._contents})

    def _survey(self, names: Sequence[str]) -> Cube:
        cells = commas(["one"], (f"{Reading(a).spelling} AS {a}" for a in map(self.source.alias, names)))
        sample = self.source.scan(names, lambda rows: f"SELECT {cells} FROM {rows} LIMIT {SAMPLE}")
        self.samples |= {name: sample[self.source.alias(name)].tolist() for name in names}
        if len(sample["one"]) < SAMPLE:
            for name in names:
                self._contents[name] = Contents(Reading(self.source.alias(name)), Counter(self.samples[name]))
            return self._whole(names, len(sample["one"]))
        for guess in (self._guess_from_sample, self._guess_from_scan):
            cubed, numbers = guess(names)
            if cube := self._scan({name: self._by_spelling(name) for name in cubed} | numbers):
                return cube
        # Text has taken over a column that began with numbers.
        cube = self._scan({name: self._by_spelling(name) for name in cubed})
        return cube or self._whole(
            [], int(self.source.scan([], "SELECT count(*) AS n FROM {}".format)["n"][0])
        )

    def _whole(self, names: Sequence[str], rows: int) -> Cube:
        tally = Counter(zip(*(self.samples[name] for name in names), strict=True)) if names else {(): rows}
        columns = {name: np.array([cells[i] for cells in tally], object) for i, name in enumerate(names)}
        return Cube(columns, np.array(list(tally.values()), float))

    def _guess_from_sample(self, names: Sequence[str]) -> tuple[list[str], dict[str, Reading]]:
        sizes = {name: len(set(self.samples[name])) for name in names}
        dated = {name for name in names if self._by_spelling(name).key != self.source.alias(name)}
        cells = {
            name: [re.sub(spellings.TIME, "", cell) for cell in column] if name in dated else column
            for name, column in self.samples.items()
        }
        sizes |= {name: len(set(cells[name])) for name in dated}
        few = sorted((name for name in names if sizes[name] <= FEW), key=sizes.__getitem__)
        cubed: list[str] = []
        for name in few:
            # Even a sample that is nine tenths distinct comes from some 25,000 combinations.
            if len(set(zip(*(cells[each] for each in [*cubed, name]), strict=True))) < 0.9 * SAMPLE:
                cubed.append(name)
        return cubed, self._outside(names, cubed, few)

    def _guess_from_scan(self, names: Sequence[str]) -> tuple[list[str], dict[str, Reading]]:
        """For a file whose first rows mislead, as those of a sorted one do."""
        counts = commas(
            f"approx_count_distinct({self._by_spelling(name).key}) AS {self.source.alias(name)}"
            for name in names
        )
        found = self.source.scan(names, lambda rows: f"SELECT {counts} FROM {rows}")
        sizes = {name: 1 + found[self.source.alias(name)][0] for name in names}
        few = sorted((name for name in names if sizes[name] <= 3 * FEW), key=sizes.__getitem__)
        cubed = [name for i, name in enumerate(few, 1) if prod(map(sizes.__getitem__, few[:i])) <= CUBE / 4]
        return cubed, self._outside(names, cubed, few)

    def _outside(self, names: Sequence[str], cubed: Sequence[str], few: Sequence[str]) -> dict[str, Reading]:
        """Note the loose columns, and return the readings of those with many numbers."""
        self._loose = [name for name in few if name not in cubed] + [n for n in self._loose if n not in names]
        return {name: reading for name in names if name not in few and (reading := self._as_numbers(name))}

    def _present(self, name: str) -> list[str]:
        gaps = self.conventions.gaps
        return [cell for cell in dict.fromkeys(self.samples[name][:500]) if outcomes.key(cell) not in gaps]

    def _by_spelling(self, name: str) -> Reading:
        cell, present = self.source.alias(name), self._present(name)
        timed = any(":" in each for each in present) and all(map(spellings.is_day, present))
        if timed and name not in self.conventions.listed:
            return Reading(f"regexp_replace({cell}, {self.source.engine.text(spellings.TIME)}, '')")
        return Reading(cell)

    def _as_numbers(self, name: str) -> Reading | None:
        cell, kind, present = self.source.alias(name), self.source.type(name), self._present(name)
        if name in self.conventions.listed or not all(map(spellings.is_number, present)):
            return None
        if any(map(spellings.is_code, present)) and kind != "DOUBLE":
            return None
        mark, odd = None, "false"
        if kind == "STRING":
            mark, number = self._parser(name)
            # The engine's cast would take 007 and 1_0.
            odd = f"({cell} >= '00' AND {cell} < '0:') OR instr({cell}, '_') > 0"
        else:
            number = f"CAST({cell} AS DOUBLE)"
        coded = (spellings.number(gap, mark or ".") for gap in self.conventions.na_values or ())
        for gap in [NAN, *(double(value) for value in coded if value is not None)]:
            number = (
                f"nullif({number}, {gap})" if gap == NAN else f"CASE WHEN {number} <> {gap} THEN {number} END"
            )
        key = f"CASE WHEN {number} IS NULL OR {odd} THEN coalesce(CAST({cell} AS STRING), '') END"
        return Reading(key, number, mark)

    def _parser(self, name: str) -> tuple[Mark, str]:
        cell, engine, sample = self.source.alias(name), self.source.engine, set(self.samples[name])
        usual: Mark = "," if any(part.decimal_commas for part in self.source.parts) else "."
        mark = self.conventions.decimal or next(iter(spellings.marks_shown(sample)), usual)
        if mark == "." and not re.search(f"[{spellings.GROUPERS[mark]}%−]", "".join(map(str.strip, sample))):
            return mark, f"TRY_CAST({cell} AS DOUBLE)"
        plain = f"translate({cell}, {engine.text(mark + '−' + spellings.GROUPERS[mark])}, '.-')"
        valid = engine.matches(f"trim({cell})", spellings.NUMBER[mark])
        return mark, f"CASE WHEN {valid} THEN TRY_CAST(replace({plain}, '%', 'e-2') AS DOUBLE) END"

    def _scan(self, readings: Mapping[str, Reading]) -> Cube | None:
        """None if the cube would be too large."""
        aliases = {self.source.alias(name): reading for name, reading in readings.items()}
        numbers = {alias: reading.number for alias, reading in aliases.items() if reading.number}
        floor = self.source.engine.floor
        cells = commas(
            ["one"],
            (f"{reading.key} AS k{alias}" for alias, reading in aliases.items()),
            (f"{number} AS v{alias}" for alias, number in numbers.items()),
        )
        totals = commas(
            ["count(*) AS n"],
            (f"{reading.shown(f'k{alias}')} AS s{alias}" for alias, reading in aliases.items()),
            (
                f"min(v{a}) AS low{a}, max(v{a}) AS high{a}, max(v{a} - {floor(f'v{a}')}) AS part{a}"
                for a in numbers
            ),
        )
        groups = f"GROUP BY {commas(f'k{alias}' for alias in aliases)}" if aliases else ""
        found = self.source.scan(
            list(readings),
            lambda rows: f"SELECT {totals} FROM (SELECT {cells} FROM {rows}) {groups} LIMIT {CUBE + 1}",
        )
        if len(found["n"]) > CUBE:
            return None
        for name, reading in readings.items():
            alias = self.source.alias(name)
            counts, plain = _tally(found[f"s{alias}"], found["n"]), np.equal(found[f"s{alias}"], None)  # type: ignore[call-overload]
            if plain.any():
                ends = (found[f"low{alias}"][plain].min(), found[f"high{alias}"][plain].max())
                self._contents[name] = Contents(
                    reading, counts, ends, bool(found[f"part{alias}"][plain].any())
                )
            else:
                self._contents[name] = Contents(reading, counts)
        cubed = {name: found[f"s{self.source.alias(name)}"] for name, r in readings.items() if not r.number}
        return Cube(cubed, found["n"])

    def _list(self, readings: Mapping[str, Reading]) -> None:
        if not readings:
            return
        stack = Stack(len(readings))
        spelling = stack.pick([reading.spelling for reading in readings.values()])
        found = self.source.scan(
            list(readings),
            lambda rows: (
                f"SELECT layer, spelling, count(*) AS n FROM (SELECT layer, {spelling} AS spelling "
                f"FROM {stack.of(rows)}) GROUP BY layer, spelling LIMIT {OUTCOMES + 1}"
            ),
        )
        if len(found["n"]) > OUTCOMES:
            name = list(readings)[int(np.bincount(found["layer"].astype(int)).argmax())]
            raise Fault("too-large", f'column "{name}" is past the limit of {OUTCOMES:,} outcomes')
        for layer, (name, reading) in enumerate(readings.items()):
            own = found["layer"] == layer
            self._contents[name] = Contents(reading, _tally(found["spelling"][own], found["n"][own]))


def _tally(cells: Array, counts: Array) -> Counter[str]:
    tally: Counter[str] = Counter()
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        if cell is not None:
            tally[cell] += int(count)
    return tally
