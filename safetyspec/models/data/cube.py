"""Answer questions from the first scan's GROUP BY, with no further scan."""

from collections.abc import Iterable
from functools import cache
from math import nan

import numpy as np

from safetyspec.core import functions
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.terms import RELATIONS, TRUE, Apply, Column, Constant, Term, columns
from safetyspec.models.data.dataset import SQUARES, Dataset
from safetyspec.models.rows import Rows

_THRESHOLDS = RELATIONS | {"bins", "missing"}


class CubeRows:
    """The cube as rows. A column of many numbers keeps each row's min and max, which decide cutoffs."""

    selections = 32  # how many to remember, each of which may copy the rows

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._cube = dataset, dataset.profile.cube
        self._cells, self._is_settled = cache(self._decode), cache(self._settles)

    def computes(self, term: Term) -> bool:
        if isinstance(term, Column):
            return term.name in self._cube.spellings and term.name not in self._cube.ranges
        if not isinstance(term, Apply):
            return True
        if term.operator == "instant":
            return False
        cutoffs = [argument for argument in term.arguments if isinstance(argument, Constant)]
        match [argument for argument in term.arguments if not isinstance(argument, Constant)]:
            case [Column(name)] if term.operator in _THRESHOLDS and self._has_ranges(name):
                return all(self._is_settled(name, cutoff) for cutoff in cutoffs)
        return all(map(self.computes, term.arguments))

    def rows(self, names: Iterable[str]) -> Rows:
        """Decode some columns of the cube."""
        cells = {name: self._cells(name) for name in {*names, *columns(self._dataset.mass)}}
        return self._weighted(cells, self._cube.counts)

    def _weighted(self, cells: dict[str, Array], repeats: Array) -> Rows:
        """Weigh rows that each occur so many times. One whose count or weight is missing weighs NaN."""
        dataset, rows = self._dataset, Rows(cells, Number.exact(repeats))
        if dataset.mass == TRUE:
            return Rows({**cells, SQUARES: repeats}, rows.weight, repeats)[repeats > 0]
        count, weight = rows.compute(dataset.count).value, rows.compute(dataset.weight)
        counts = rows.weight.value * np.where(np.isnan(count), 1, count)
        mass = Number.exact(rows.weight.value * count)
        mass = mass if dataset.weight == TRUE else mass * weight
        return Rows({**cells, SQUARES: mass.value * weight.value}, mass, counts)[~mass.is_zero]

    def _has_ranges(self, name: str) -> bool:
        return name in self._cube.ranges and self._dataset.column(name).parser.number is not None

    def _settles(self, name: str, cutoff: Constant) -> bool:
        def sides(end: Array) -> Array:
            at = Number.of(end)
            return functions.at_least(at, cutoff.number).value - functions.at_least(cutoff.number, at).value

        low, high = map(sides, self._cube.ranges[name])
        return np.array_equal(low, high, equal_nan=True)

    def _decode(self, name: str) -> Array:
        values, spellings = self._dataset.column(name).values, self._cube.spellings[name]
        lowest = self._cube.ranges[name][0] if name in self._cube.ranges else np.full(len(spellings), nan)
        cells = zip(spellings, lowest, strict=True)
        return np.array([low if cell is None else values.get(cell, nan) for cell, low in cells], float)
