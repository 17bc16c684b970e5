"""Hold a wide table of moderate length in memory, where each question costs only the columns it reads.

One scan reads all the columns, so their rows line up whatever order the engine gives them.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count, filterfalse
from math import nan
from typing import NamedTuple

import numpy as np

from safetyspec.core import outcomes
from safetyspec.core.interval import Array
from safetyspec.core.joint import runs
from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, Column, Term, columns
from safetyspec.models.data import profile, spellings
from safetyspec.models.data.cube import CubeRows
from safetyspec.models.data.dataset import SQUARES, Dataset
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import commas
from safetyspec.models.data.parsers import DOT, ColumnParser, Conventions, overread, parsed
from safetyspec.models.data.profile import Contents, Cube, Cut, Profile
from safetyspec.models.data.source import DataSource, spelled
from safetyspec.models.rows import Rows

WIDE = 16  # columns
_SAMPLE = 50  # rows from which each column's parser is chosen
_MOST_ROWS = 1_000_000
_SELECTED_ROWS = 4 * _MOST_ROWS  # in all the selections that are remembered
_MOST_BYTES = 2**29
_NUMBER_BYTES, _TEXT_BYTES = 8, 64


def profile_of(
    source: DataSource, names: Sequence[str], conventions: Conventions, cut: Sequence[Cut]
) -> Profile:
    is_wide = len(names) >= WIDE and isinstance(source.engine, DuckDB)
    return (WideProfile if is_wide else Profile)(source, names, conventions, cut)


class HeldColumn(NamedTuple):
    parser: ColumnParser
    numbers: Array  # the plain ones, with NaN for each other cell
    spellings: Sequence[str]  # of those other cells
    codes: Array  # their positions among the spellings


class WideProfile(Profile):
    """A profile that is taken in numpy from cells which it keeps, if they fit. Its cube is then empty."""

    def __init__(
        self, source: DataSource, names: Sequence[str], conventions: Conventions, cut: Sequence[Cut]
    ) -> None:
        self.held: dict[str, HeldColumn] = {}
        self._names = names
        super().__init__(source, names, conventions, cut)

    def _profile(self, names: Sequence[str]) -> Cube:
        if names == self._names:
            self._sample(names, _SAMPLE)
            samples = {name: self.samples[name] for name in names}
            parsers = {
                name: each.as_whole or each.as_numbers or each.by_spelling for name, each in samples.items()
            }
            width = sum(_NUMBER_BYTES if each.number else _TEXT_BYTES for each in parsers.values())
            rows = (
                self.source.counted() or self.source.scan([], "SELECT count(*) AS n FROM {}".format)["n"][0]
            )
            if profile.FEW < rows <= min(_MOST_ROWS, _MOST_BYTES / width):
                return self._hold(parsers)
            self.held.clear()
        return super()._profile(names)

    def _hold(self, parsers: dict[str, ColumnParser]) -> Cube:
        found, alias = self._read(parsers), self.source.alias
        rows, others = len(found["others"]), _unpacked(found.pop("others"))
        self._loose = []
        for index, (name, parser) in enumerate(parsers.items()):
            if parser.number:
                numbers, (places, cells) = found.pop(f"r{alias(name)}"), others.get(index, ([], []))
                numbers[places] = nan
            else:
                numbers, cells = np.broadcast_to(nan, rows), found.pop(f"r{alias(name)}").tolist()
            position = defaultdict[str, int](count().__next__)
            codes = np.fromiter(map(position.__getitem__, cells), np.int32, len(cells))
            self.held[name] = HeldColumn(parser, numbers, list(position), codes)
            if contents := self._described(name, found.pop(f"w{alias(name)}", ())):
                self._contents[name] = contents
            else:
                self._loose.append(name)
        return Cube({}, np.array([float(rows)]))

    def _read(self, parsers: dict[str, ColumnParser], is_quick: bool = True) -> dict[str, Array]:
        """Read each column as numbers or as text, with its witnesses `w`.

        A row's cells that should be plain numbers and are not share the column `others`, each before its
        column's index, because a column of text for each would take most of the time and the memory.
        A quick read looks for `overread` cells once a row. If there is one, each cell is tested in another.
        """
        selected, others, untested = [], ["''"], ["''"]
        for index, (name, parser) in enumerate(parsers.items()):
            cell = self.source.alias(name)
            selected.append(f"{f'n{cell}' if parser.number else spelled(parser.key)} AS r{cell}")
            if parser.number:
                plain = parser.quickly_plain if is_quick else parser.plain
                other = f"concat(to_json({spelled(cell)}), ',{index},')"
                others.append(f"CASE WHEN {plain} THEN NULL ELSE {other} END")
                untested += [cell] * (plain != parser.plain)
            if parser.witness:
                selected.append(f"{parser.witness} AS w{cell}")
        doubt = overread(f"concat({commas(untested)})")
        cells = commas(selected, [f"concat({commas(others)}) AS others", f"{doubt} AS doubt"])
        found = self.source.scan(
            list(parsers), lambda rows: f"SELECT {cells} FROM {parsed(rows, parsers.values())}"
        )
        if not found["doubt"].any():
            return found
        found.clear()
        return self._read(parsers, is_quick=False)

    def _described(self, name: str, witnesses: Iterable[str | None]) -> Contents | None:
        """Describe a column, or return None if it may be one of outcomes whose spellings are not known."""
        column, sample = self.held[name], self.samples[name]
        counts = dict(zip(column.spellings, np.bincount(column.codes).tolist(), strict=True))
        contents = Contents(column.parser, counts)
        if not column.parser.number:
            return contents
        values = column.numbers[~np.isnan(column.numbers)] if counts else column.numbers
        words = set(outcomes.keys(filterfalse(spellings.is_number, counts)))
        if _are_few(values) or not words <= self.conventions.gaps | {DOT}:
            if column.parser != sample.as_whole:
                return None
            wholes, times = (each.tolist() for each in np.unique(values.astype(np.int64), return_counts=True))
            return Contents(sample.by_spelling, counts | dict(zip(map(str, wholes), times, strict=True)))
        told = sorted(set(filter(None, witnesses)))
        return replace(
            contents,
            ends=(values.min(), values.max()),
            fractions=bool(np.any(values != np.floor(values))),
            witnesses=tuple(cell[1:] for cell in told[:1] + told[-1:]),
        )


def _unpacked(others: Array) -> dict[int, tuple[Array, Array]]:
    """Map the index of each column among the `others` to its rows and its cells."""
    pairs = np.array(json.loads(f"[{'null,-1,'.join(others)}null,-1]"), object)  # -1 ends a row
    cells, indices = pairs[::2], pairs[1::2].astype(int)
    rows, (order, starts) = np.cumsum(indices < 0), runs(indices[:, None])
    return {int(indices[own[0]]): (rows[own], cells[own]) for own in np.split(order, starts[1:])}


def _are_few(values: Array) -> bool:
    """Tell whether few values are distinct. The first ones often show that they are not."""
    ordered = map(np.sort, (values[: profile.FEW * 5 // 4], values))
    return all(np.count_nonzero(some[1:] != some[:-1]) < profile.FEW for some in ordered)


class WideRows(CubeRows):
    """Every row of the held columns, each decoded when it is first needed."""

    def __init__(self, dataset: Dataset, held: dict[str, HeldColumn]) -> None:
        super().__init__(dataset)
        self._held, self._values = held, cache(self._decoded)
        self._ones = Number.exact(np.ones(dataset.profile.rows))
        self._ones.value.flags.writeable = False  # all selections share them
        self.selections = min(self.selections, _SELECTED_ROWS // dataset.profile.rows)

    def computes(self, term: Term) -> bool:
        if isinstance(term, Column):
            return term.name in self._held and self._values(term.name) is not None
        return super().computes(term)

    def rows(self, names: Iterable[str]) -> Rows:
        """Return the rows of some columns, with equal ones merged unless they are likely to be distinct."""
        names = sorted({*names, *columns(self._dataset.mass)})
        cells: list[Array] = list(map(self._values, names))
        rows = self._dataset.profile.rows
        repeats = self._ones.value
        if not any(self._dataset.column(name).parser.number for name in names):
            order, starts = runs(np.reshape(cells, (len(names), rows)).T)
            cells, repeats = [each[order[starts]] for each in cells], np.diff(starts, append=rows)
        elif self._dataset.mass == TRUE:
            by_name = dict(zip([*names, SQUARES], [*cells, repeats], strict=True))
            return Rows(by_name, self._ones, repeats, are_single=True)
        return self._weighted(dict(zip(names, cells, strict=True)), repeats.astype(float, copy=False))

    def _decoded(self, name: str) -> Array | None:
        """Decode a column. Return None if its numbers do not tell its outcomes apart, as 7 and 007."""
        held, decoded = self._held[name], self._dataset.column(name)
        if decoded.parser.number and not held.spellings:
            return held.numbers
        column, is_plain = held.numbers.copy(), ~np.isnan(held.numbers)
        column[~is_plain] = np.array([decoded.values.get(cell, nan) for cell in held.spellings])[held.codes]
        if decoded.parser.number:
            return column
        listed = self._dataset.profile.contents(name).counts.keys() - held.spellings
        pairs = {(spellings.number(cell, held.parser.mark), decoded.values.get(cell, nan)) for cell in listed}
        table = np.array([*pairs, (nan, nan)], float)
        numbers, values = table[np.argsort(table[:, 0])].T
        places = numbers.searchsorted(held.numbers[is_plain])
        if not np.all(np.diff(numbers[:-1]) > 0) or np.any(numbers[places] != held.numbers[is_plain]):
            return None
        column[is_plain] = values[places]
        return column


def rows_in_memory(dataset: Dataset) -> CubeRows:
    """Return the held rows if there are any, and otherwise the cube."""
    held = dataset.profile.held if isinstance(dataset.profile, WideProfile) else None
    return WideRows(dataset, held) if held else CubeRows(dataset)
