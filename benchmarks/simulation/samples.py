"""Draw samples of a population under each design, and answer the product's questions about them.

Every scheme is unbiased: weighted, its rows have the population's shares, however they are clustered.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from safetyspec.core.joint import Joint, impossible, runs
from safetyspec.core.model import Condition, Distribution, Model, Resolve, Size
from safetyspec.core.number import Number
from safetyspec.core.sampling import SamplingDesign, Units
from safetyspec.core.terms import Column, Term, columns
from safetyspec.models.rows import Listed, Rows

Array = Any
HEAVY, LOOKS = 20, 10


class Cells:
    """The cells of a population, with the values of terms in each."""

    def __init__(self, rows: Rows) -> None:
        self.p = rows.p.value

        @cache
        def values(terms: tuple[Term, ...]) -> Array:
            return np.array([rows.compute(term).value for term in terms]).reshape(len(terms), len(rows)).T

        self.values = values

    def amplified(self, factor: float) -> Array:
        """Give `factor` to the rarest cells, which are usually the failures, and 1 to the others."""
        order = np.argsort(self.p, kind="stable")
        return np.where(np.cumsum(self.p[order]) - self.p[order] < 0.05, factor, 1)[np.argsort(order)]


@dataclass(eq=False)
class Sample(Listed, Distribution):
    """Rows as cells of a population, summed by plain numpy because thousands of samples are drawn."""

    cells: Cells
    counts: Array  # of each cell
    weights: Array | float = 1.0  # of a row in each cell
    members: tuple[Array, Array] | None = None  # the cell and the cluster of each row

    def __post_init__(self) -> None:
        # A statistic and its bounds ask the same questions.
        for name in ("_counts", "joint", "placements", "extent"):
            setattr(self, name, cache(getattr(self, name)))

    def model(self, resolve: Resolve) -> Model:
        return self

    def _counts(self, given: Condition) -> Array:
        return self.counts * self.cells.values(given.all_events).all(axis=1)

    def rows(self, terms: Sequence[Term], given: Condition) -> Rows:
        names, counts = sorted(columns(*terms)), self._counts(given)
        values = dict(zip(names, self.cells.values(tuple(map(Column, names))).T, strict=True))
        return Rows(values, Number.exact(counts * self.weights), counts)[counts > 0]

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        keys, counts = self.cells.values(tuple(terms)), self._counts(given)
        order, starts = runs(keys)
        rows, weight = (np.add.reduceat(each[order], starts) for each in (counts, counts * self.weights))
        return Joint(keys[order[starts]], Number.exact(weight), rows).where(rows > 0)

    def _mean(self, values: Array, given: Condition) -> Array:
        weights = self._counts(given) * self.weights
        if not weights.any():
            raise impossible(sample=True)
        return weights[weights > 0] @ values[weights > 0] / weights.sum()

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        return Number.exact(self._mean(self.cells.values(tuple(terms)), given))

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        centred = (self.cells.values(tuple(each)) - self.expect(each, given).value for each in products)
        return Number.exact([self._mean(each.prod(axis=1), given) for each in centred])

    def size(self, given: Condition) -> Size:
        counts = self._counts(given)
        weights = counts * self.weights
        return Size(int(counts.sum()), weights.sum() ** 2 / max(np.sum(weights * self.weights), 1))

    def units(self, terms: Sequence[Term], given: Condition, degree: int = 3) -> Units:
        return self._units(self.cells.values(tuple(terms)), given)

    def placement_units(self, scores: Sequence[Term], positive: Term, given: Condition) -> Units:
        yes, weights = self.cells.values((positive,))[:, 0], self._counts(given) * self.weights

        def placements(score: Array) -> Array:
            _, rank = np.unique(score, return_inverse=True)
            n, p = (np.bincount(rank, weights * each) / (weights @ each) for each in (1 - yes, yes))
            return np.where(yes, (n.cumsum() - n / 2)[rank], (1 - p.cumsum() + p / 2)[rank])

        first, *others = map(placements, self.cells.values(tuple(scores)).T)
        placed = first - sum(others)
        return self._units(np.column_stack([yes, yes * placed, 1 - yes, (1 - yes) * placed]), given)

    def _units(self, values: Array, given: Condition) -> Units:
        counts = self._counts(given)
        if not counts.any():
            raise impossible(sample=True)
        vectors = (np.vstack([np.ones(len(values)), values.T]) * self.weights).T
        if self.members is None:
            return Units.of(vectors[counts > 0], counts[counts > 0])
        cell, cluster = (each[counts[self.members[0]] > 0] for each in self.members)
        sums = np.column_stack([np.bincount(cluster, column[cell]) for column in vectors.T])
        return Units.of(sums, np.ones(len(sums)), np.bincount(cluster).max())


Draw = Callable[[Cells, int, np.random.Generator], Sequence[Sample]]  # gives a sample for each look


def _tilted(p: Array, weights: Array) -> Array:
    return p / weights / np.sum(p / weights)


def independent(cells: Cells, rows: int, random: np.random.Generator) -> list[Sample]:
    return [Sample(cells, random.multinomial(rows, cells.p).astype(float))]


def growing(cells: Cells, rows: int, random: np.random.Generator) -> list[Sample]:
    batches = random.multinomial(rows // LOOKS, cells.p, LOOKS).astype(float)
    return [Sample(cells, counts) for counts in batches.cumsum(axis=0)]


def weighted(cells: Cells, rows: int, random: np.random.Generator) -> list[Sample]:
    """Undersample the rarest cells, and weigh them up."""
    weights = cells.amplified(HEAVY)
    return [Sample(cells, random.multinomial(rows, _tilted(cells.p, weights)).astype(float), weights)]


def _clustered(cells: Cells, cell: Array, cluster: Array, weights: Array | float = 1.0) -> list[Sample]:
    return [Sample(cells, np.bincount(cell, minlength=len(cells.p)).astype(float), weights, (cell, cluster))]


def alike(cells: Cells, count: int, random: np.random.Generator, heavy: float = 1) -> list[Sample]:
    """Draw clusters of 1 to 10 rows, in which each row repeats the cluster's own cell 7 times in 10."""
    weights = cells.amplified(heavy)
    p, cluster = _tilted(cells.p, weights), np.repeat(np.arange(count), random.integers(1, 11, count))
    own, fresh = (random.choice(len(p), size, p=p) for size in (count, len(cluster)))
    return _clustered(
        cells, np.where(random.random(len(cluster)) < 0.7, own[cluster], fresh), cluster, weights
    )


def uneven(cells: Cells, count: int, random: np.random.Generator) -> list[Sample]:
    """Draw clusters of identical rows, which are five times as large in the rarest cells."""
    sizes = 2 * cells.amplified(5)
    own = random.choice(len(sizes), count, p=_tilted(cells.p, sizes))
    cluster = np.repeat(np.arange(count), sizes[own])
    return _clustered(cells, own[cluster], cluster)


def opposed(cells: Cells, count: int, random: np.random.Generator) -> list[Sample]:
    """Draw antithetic pairs of rows, which put opposite outcomes of different groups into one cluster."""
    levels = random.random(count)
    cell = np.searchsorted(cells.p.cumsum()[:-1], np.concatenate([levels, 1 - levels]))
    return _clustered(cells, cell, np.tile(np.arange(count), 2))


class Scheme(NamedTuple):
    draw: Draw
    declared: SamplingDesign
    sizes: tuple[int, int, int] = (30, 200, 2000)


_CLUSTERS, _FEW = SamplingDesign(cluster=("unit",)), (10, 30, 200)
_WEIGHTS = SamplingDesign(weight="w", heaviest=HEAVY)
DESIGNS: Mapping[str, Sequence[Scheme]] = {
    "rows": [Scheme(independent, SamplingDesign())],
    "clusters": [
        Scheme(alike, _CLUSTERS, _FEW),
        Scheme(uneven, replace(_CLUSTERS, largest=10), _FEW),
    ],
    "many clusters": [Scheme(alike, _CLUSTERS, (10, 200, 2000))],
    "opposed pairs": [Scheme(opposed, _CLUSTERS, _FEW)],
    "weights": [Scheme(weighted, _WEIGHTS)],
    "clusters and weights": [
        Scheme(partial(alike, heavy=5), replace(_CLUSTERS, weight="w", heaviest=5), _FEW)
    ],
    f"{LOOKS} looks": [Scheme(growing, SamplingDesign(looks=LOOKS))],
    "any looks": [Scheme(growing, SamplingDesign(looks=math.inf))],
}
