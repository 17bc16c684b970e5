"""Draw bootstrap samples of any size from a dataset: of whole clusters if it has them, and else of rows."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from safetyspec.core.diagnostics import Fault
from safetyspec.core.model import Condition, Distribution, Model, Resolve, View
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Term, columns
from safetyspec.models.data.cube import CubeRows
from safetyspec.models.data.dataset import SQUARES
from safetyspec.models.data.distribution import DataDistribution, Sample, Scan
from safetyspec.models.data.engine import commas
from safetyspec.models.data.stacking import aliased
from safetyspec.models.data.summaries import CELLS
from safetyspec.models.rows import TIMES, UNIT, Rows

_STEPS_PER_DRAW = 16  # of a binary search


class Pilot:
    """Some columns of a dataset in memory, with equal rows of a cluster merged."""

    def __init__(self, data: DataDistribution, names: Iterable[str]) -> None:
        self._data, dataset = data, data.dataset
        program = dataset.program()
        read = sorted({*names, *columns(data.where, dataset.mass)})
        cells = {f"x{index}": program.value(Column(name)).sql for index, name in enumerate(read)}
        cells |= dataset.unit_cells(program)
        keys = commas(name for name in cells if name != "c")
        cluster = commas(f"u{index}" for index in range(len(dataset.cluster)))
        unit = f"dense_rank() OVER (ORDER BY {cluster or keys}) - 1"

        def query(rows: str) -> str:
            table = f"(SELECT {aliased(cells)} FROM {program.over(rows)})"
            merged = f"(SELECT {keys}, sum(c) AS n FROM {table} WHERE c > 0 GROUP BY {keys})"
            return f"SELECT *, {unit} AS unit FROM {merged} ORDER BY unit, {keys} LIMIT {CELLS + 1}"

        found = dataset.source.scan([*program.names, *dataset.cluster], query)
        if len(found["n"]) > CELLS:
            raise Fault("too-large", f"a pilot may have {CELLS:,} distinct rows", hint="plan on a part of it")
        self._cells = {name: np.asarray(found[f"x{index}"], float) for index, name in enumerate(read)}
        self._counts, self._weights = np.asarray(found["n"], float), np.nan_to_num(found["w"], nan=1.0)
        _, self._starts, self._lengths = np.unique(found["unit"], return_index=True, return_counts=True)
        self.cluster_size = float(self._counts.sum() / len(self._starts)) if cluster else None
        chances = np.ones(len(self._starts)) if cluster else self._counts
        self._chances, self._cumulative = chances / chances.sum(), chances.cumsum()

    def draw(self, size: int, random: np.random.Generator) -> Distribution:
        """Draw `size` rows with replacement, or the clusters that hold so many on average."""
        drawn, times = self._multinomial(math.ceil(size / (self.cluster_size or 1)), random)
        lengths = self._lengths[drawn]
        units, times = np.repeat(drawn, lengths), np.repeat(times, lengths)
        chosen = np.arange(len(units)) + np.repeat(self._starts[drawn] - lengths.cumsum() + lengths, lengths)
        counts = times * (self._counts[chosen] if self.cluster_size else 1.0)
        weights = self._weights[chosen]
        cells = {name: column[chosen] for name, column in self._cells.items()}
        cells |= {UNIT: units, TIMES: times, SQUARES: counts * weights**2}
        return _Resampled(self._data, Rows(cells, Number.of(counts * weights), counts)[weights > 0])

    def _multinomial(self, size: int, random: np.random.Generator) -> tuple[NDArray[np.intp], ...]:
        """Draw units, and count each. This takes a step for each draw or for each unit, whichever is less."""
        if size * _STEPS_PER_DRAW < len(self._chances):
            found = self._cumulative.searchsorted(random.random(size) * self._cumulative[-1], side="right")
            return np.unique(found, return_counts=True)
        times = random.multinomial(size, self._chances)
        return np.flatnonzero(times), times[times > 0]


class _Resampled(DataDistribution):
    """A distribution whose cube is the drawn rows, so that it treats `where` and missing cells as usual."""

    def __init__(self, data: DataDistribution, rows: Rows) -> None:
        super().__init__(data.dataset, data.missing, data.where, data.span)
        self.unknown_cells, self._cube = data.unknown_cells, _WholeRows(rows)

    def model(self, resolve: Resolve) -> Model:
        return _InMemory(self, resolve(self.where))


class _WholeRows(CubeRows):
    def __init__(self, rows: Rows) -> None:
        self._drawn = rows

    def computes(self, term: Term) -> bool:
        return True

    def rows(self, names: Iterable[str]) -> Rows:
        return self._drawn


class _InMemory(Sample):
    def _dispatch_units(self, terms: Sequence[Term], given: Condition) -> tuple[View | Scan, Sequence[Term]]:
        return self._dispatch(terms, given)
