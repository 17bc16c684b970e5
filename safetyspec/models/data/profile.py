"""Profile the columns in a first scan.

Columns with few spellings are grouped by, all together, which gives the cube. In a column of many numbers,
the engine reads the plain ones and groups by the odd cells. So Python sees each spelling once, and no row.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from math import prod
from typing import NamedTuple

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.records import record
from safetyspec.models.data.engine import commas, double
from safetyspec.models.data.parsers import ColumnParser, Conventions, Sampled, parsed
from safetyspec.models.data.source import DataSource, spelled
from safetyspec.models.data.spellings import Mark, marks_shown
from safetyspec.models.data.stacking import Stack, aliased

FEW = 1_000  # a column with more whole numbers than this is a number, and has no outcomes
SAMPLE = 5_000  # rows that the first scan is planned on; a file with fewer is held whole
CUBE = 100_000
OUTCOMES = 1_000_000
_CUT_CUBE = 9_000  # the most combinations in the sample, once its numbers are cut
_SLICES = 90  # about how many pieces round cutoffs make of a number


class Cut(NamedTuple):
    name: str
    at: float | None = None  # None stands for every round cutoff


@record
class Contents:
    parser: ColumnParser
    counts: Mapping[str, int]  # of each spelling that the engine has not read as a number
    ends: tuple[float, ...] = ()  # the least and greatest of those that it has
    fractions: bool = False  # among those
    witnesses: tuple[str, ...] = ()  # a few of those, which confirm or refute a guessed decimal mark


@record
class Cube:
    """The first scan's GROUP BY: each combination of spellings that occurs, and its count."""

    spellings: Mapping[str, Array]  # None stands for plain numbers
    counts: Array
    ranges: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)  # of those plain numbers


class Profile:
    def __init__(
        self, source: DataSource, names: Sequence[str], conventions: Conventions, cut: Sequence[Cut] = ()
    ) -> None:
        """`cut` has the cutoffs that the spec is likely to ask about, the likeliest first."""
        self.source, self.conventions, self._cut = source, conventions, cut
        self.samples: dict[str, Sampled] = {}
        self._contents: dict[str, Contents] = {}
        self._marks: dict[DataSource, set[Mark]] = {}
        self._loose: list[str] = []  # have few spellings, but no room in the cube
        self.cube = self._profile(names)
        while not source.confirm(self.rows):
            self._contents.clear()
            self.cube = self._profile(names)

    @property
    def rows(self) -> int:
        return int(self.cube.counts.sum())

    def contents(self, name: str) -> Contents:
        if name not in self.samples:
            self._profile([name])
        if name not in self._contents and name in self._loose:
            self._list_loose()
        return self._contents.get(name) or self.listed(name)

    def listed(self, name: str) -> Contents:
        """List every spelling of a column that turned out not to be all numbers."""
        self._list([name])
        return self._contents[name]

    def conventions_of(self, name: str) -> Conventions:
        return replace(self.conventions, decimal=self.source.decimal(name, self.conventions.decimal))

    def spellings(self) -> list[Collection[str]]:
        """List what has been seen of each column."""
        first = (each.cells for each in self.samples.values())
        return [*first, *(each.counts for each in self._contents.values())]

    def marks_around(self, column: str) -> set[Mark]:
        """Find the decimal marks in the first cells of a column's file, whether or not they are read."""
        source, origin = self.source, self.source.origin(column)
        if origin not in self._marks:
            names = [name for name in source.names.values() if source.origin(name) is origin]
            _, head = self._head([name for name in names if source.type(name) == "STRING"], FEW)
            self._marks[origin] = set(marks_shown(set().union(*head.values())))
        return set(self._marks[origin])

    def _head(self, names: Sequence[str], most: int) -> tuple[int, dict[str, list[str]]]:
        cells = aliased({"one": "one"}, {alias: spelled(alias) for alias in map(self.source.alias, names)})
        found = self.source.scan(names, lambda rows: f"SELECT {cells} FROM {rows} LIMIT {most}", most)
        return len(found["one"]), {name: found[self.source.alias(name)].tolist() for name in names}

    def _sample(self, names: Sequence[str], most: int) -> tuple[int, dict[str, list[str]]]:
        rows, head = self._head(names, most)
        self.samples |= {
            name: Sampled(self.source, name, head[name], self.conventions_of(name)) for name in names
        }
        return rows, head

    def _profile(self, names: Sequence[str]) -> Cube:
        rows, head = self._sample(names, SAMPLE)
        if rows < SAMPLE:
            for name in names:
                self._contents[name] = Contents(ColumnParser(self.source.alias(name)), Counter(head[name]))
            tally = Counter(zip(*head.values(), strict=True)) if names else {(): rows}
            columns = {name: np.array([cells[i] for cells in tally], object) for i, name in enumerate(names)}
            return Cube(columns, np.array(list(tally.values()), float))
        cubed, numbers = self._guess_from_sample(names)
        if cube := self._scan(cubed, numbers, self._fitting_cuts(cubed, numbers)):
            return cube
        cubed, numbers = self._guess_from_scan(names)
        # If this cube is too large as well, a column that began with numbers goes on as text.
        cube = self._scan(cubed, numbers) or self._scan(cubed, []) or self._scan([], [])
        assert cube is not None
        return cube

    def _combinations(self, names: Sequence[str]) -> int:
        return len(set(zip(*(self.samples[name].keys for name in names), strict=True)))

    def _fitting_cuts(self, cubed: Sequence[str], numbers: Sequence[str]) -> list[Cut]:
        fitting, combinations = [], self._combinations(cubed)
        for cut in self._cut:
            pieces = _SLICES if cut.at is None else 2
            if cut.name in numbers and combinations * pieces <= _CUT_CUBE:
                fitting.append(cut)
                combinations *= pieces
        return fitting

    def _guess_from_sample(self, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """Choose, from the first rows, the columns for the cube and those to be read as numbers."""
        sizes = {name: len(set(self.samples[name].keys)) for name in names}
        few = sorted((name for name in names if sizes[name] <= FEW), key=sizes.__getitem__)
        cubed: list[str] = []
        for name in few:
            # Even a sample that is nine tenths distinct comes from only some 25,000 combinations.
            if self._combinations([*cubed, name]) < 0.9 * SAMPLE:
                cubed.append(name)
        return cubed, self._outside(names, cubed, few)

    def _guess_from_scan(self, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """Choose them from distinct counts instead, as the first rows of a sorted file mislead."""
        keys = {self.source.alias(name): self.samples[name].by_spelling.key for name in names}
        counts = aliased({alias: self.source.engine.approx_distinct(key) for alias, key in keys.items()})
        found = self.source.scan(names, lambda rows: f"SELECT {counts} FROM {rows}")
        sizes = {name: 1 + found[self.source.alias(name)][0] for name in names}
        few = sorted((name for name in names if sizes[name] <= 3 * FEW), key=sizes.__getitem__)
        cubed = [name for i, name in enumerate(few, 1) if prod(map(sizes.__getitem__, few[:i])) <= CUBE / 4]
        return cubed, self._outside(names, cubed, few)

    def _outside(self, names: Sequence[str], cubed: Sequence[str], few: Sequence[str]) -> list[str]:
        """Record the columns that have no room in the cube, and return those with many numbers."""
        self._loose = [name for name in few if name not in cubed] + [n for n in self._loose if n not in names]
        return [name for name in names if name not in few and self.samples[name].as_numbers]

    def _scan(self, cubed: Sequence[str], numbers: Sequence[str], cuts: Sequence[Cut] = ()) -> Cube | None:
        """Build the cube, and record each column's contents. Return None if the cube is too large."""
        parsers = {name: self.samples[name].by_spelling for name in cubed}
        parsers |= {name: parser for name in numbers if (parser := self.samples[name].as_numbers)}
        alias, floor = self.source.alias, self.source.engine.floor
        values = {f"v{alias(name)}": parser.number for name, parser in parsers.items() if parser.number}
        keys = {f"k{alias(name)}": parser.key for name, parser in parsers.items()}
        totals = {"n": "sum(one)"} | {alias(name): spelled(f"k{alias(name)}") for name in cubed}
        for each in map(alias, numbers):
            totals |= {each: f"k{each}", f"part{each}": f"max(v{each} - {floor(f'v{each}')})"}
            totals |= {f"low{each}": f"min(v{each})", f"high{each}": f"max(v{each})"}
        witnesses = {f"w{alias(name)}": each.witness for name, each in parsers.items() if each.witness}
        totals |= {f"{end}{witness}": f"{end}({witness})" for witness in witnesses for end in ("min", "max")}
        slices = [
            self.samples[name].slice(f"v{alias(name)}")
            if at is None
            else f"sign(v{alias(name)} - {double(at)})"
            for name, at in cuts
        ]
        groups = f"GROUP BY {commas(keys, slices)}" if keys else ""

        def query(rows: str) -> str:
            cells = f"SELECT {aliased({'one': 'one'}, keys, values, witnesses)}"
            table = f"({cells} FROM {parsed(rows, parsers.values())})"
            return f"SELECT {aliased(totals)} FROM {table} {groups} LIMIT {CUBE + 1}"

        found = self.source.tally(list(parsers), query)
        if len(found["n"]) > CUBE:
            return None
        found = _sorted(found, [*map(alias, cubed), *(f"low{alias(name)}" for name, _ in cuts), "n"])
        ranges = {name: (found[f"low{alias(name)}"], found[f"high{alias(name)}"]) for name in numbers}
        for name, parser in parsers.items():
            self._contents[name] = Contents(parser, counts := _tally(found[alias(name)], found["n"]))
            if (plain := np.array([cell is None for cell in found[alias(name)]], bool)).any():
                (low, high), parts = ranges[name], found[f"part{alias(name)}"][plain]
                ends = (low[plain].min(), high[plain].max())
                told = (cell for end in ("min", "max") for cell in found.get(f"{end}w{alias(name)}", ()))
                shown = tuple({cell[1:]: None for cell in told if cell})
                self._contents[name] = Contents(parser, counts, ends, bool(parts.any()), shown)
        return Cube({name: found[alias(name)] for name in parsers}, found["n"], ranges)

    def _list_loose(self) -> None:
        """List the spellings of the columns outside the cube in one scan, unless they hold many numbers."""
        names, self._loose = [name for name in self._loose if name not in self._contents], []
        try:
            self._list(names)
        except Fault:
            self._scan([], self._guess_from_scan(names)[1])

    def _list(self, names: Sequence[str]) -> None:
        stack = Stack(self.source.engine, len(names))
        parsers = [self.samples[name].by_spelling for name in names]
        spelling = stack.pick([spelled(parser.key) for parser in parsers])
        found = self.source.scan(
            names,
            lambda rows: (
                f"SELECT layer, spelling, count(*) AS n FROM (SELECT layer, {spelling} AS spelling "
                f"FROM {stack.of(rows)}) GROUP BY layer, spelling LIMIT {OUTCOMES + 1}"
            ),
        )
        if len(found["n"]) > OUTCOMES:
            name = names[int(np.bincount(found["layer"].astype(int)).argmax())]
            raise Fault("too-large", f'column "{name}" is past the limit of {OUTCOMES:,} outcomes')
        tallies: list[dict[str, int]] = [{} for _ in names]
        layers, counts = (found[column].astype(int).tolist() for column in ("layer", "n"))
        for layer, cell, count in zip(layers, found["spelling"].tolist(), counts, strict=True):
            tallies[layer][cell] = count
        self._contents.update(zip(names, map(Contents, parsers, tallies), strict=True))


def _sorted(groups: dict[str, Array], by: Sequence[str]) -> dict[str, Array]:
    """Put groups in a fixed order, so that sums over them round alike in every run."""
    keys = list(map(repr, zip(*(groups[name].tolist() for name in by), strict=True)))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
    return {name: column[order] for name, column in groups.items()}


def _tally(cells: Array, counts: Array) -> Counter[str]:
    tally: Counter[str] = Counter()
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        if cell is not None:
            tally[cell] += int(count)
    return tally
