"""Fetch scores to be sorted in memory. If they are too many, each scan fetches one range of them, a slab."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import ceil

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.terms import Term
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.engine import double
from safetyspec.models.data.placements import Moments
from safetyspec.models.data.stacking import aliased

SLAB = 11_000_000  # scores, at some 50 bytes each
_SAMPLE = 20_000  # scores from which the slabs are planned
_MOST_TIES = 0.002  # as a share of those; with more, SQL has few distinct scores to sort, or a slab overflows

Key = tuple[float, ...]


class Scores:
    """The unweighted scores of the rows in which an event holds, by group and by class."""

    def __init__(self, dataset: Dataset, rows: Term, by: Sequence[Term], score: Term, positive: Term) -> None:
        self._dataset, self._program = dataset, (program := dataset.program())
        self._x = program.value(score).sql
        self._kept = f"{program.value(rows).sql} = 1 AND {self._x} IS NOT NULL"
        self._keys = {f"k{slot}": program.value(term).sql for slot, term in enumerate((positive, *by))}

    def totals(self) -> dict[Key, dict[str, float]] | None:
        """Compute the totals of each group that has both classes, or return None if SQL is better at it."""
        if self._dataset.profile.rows <= SLAB:
            whole = self._lists("true")
            return _totals({key: len(scores) for key, scores in whole.items()}, iter([whole]))
        share = double(_SAMPLE / self._dataset.profile.rows)
        found = self._fetch(n="count(*)", some=f"list({self._x}) FILTER (WHERE random() < {share})")
        sizes = {key: int(size) for key, size in found["n"].items()}
        sample = np.sort(np.concatenate([[], *(each for each in found["some"].values() if each is not None)]))
        if np.count_nonzero(sample[1:] == sample[:-1]) > _MOST_TIES * len(sample):
            return None
        slabs = np.array_split(sample, max(ceil(sum(sizes.values()) / SLAB), 1))
        return _totals(sizes, self._slabs([each[0] for each in slabs[1:] if len(each)]))

    def _slabs(self, edges: Sequence[float]) -> Iterator[dict[Key, Array]]:
        below = ["false", *(f"{self._x} < {double(edge)}" for edge in edges), "true"]
        for low, high in pairwise(below):
            yield self._lists(f"{high} AND NOT {low}")

    def _lists(self, among: str) -> dict[Key, Array]:
        return self._fetch(among, scores=f"list({self._x})")["scores"]

    def _fetch(self, among: str = "true", **aggregates: str) -> dict[str, dict[Key, Array]]:
        """Compute aggregates for each class of each group. A key starts with the class."""
        found = self._dataset.source.scan(
            self._program.names,
            lambda rows: (
                f"SELECT {aliased(self._keys, aggregates)} FROM {self._program.over(rows)} "
                f"WHERE {self._kept} AND {among} GROUP BY ALL"
            ),
        )
        keys = list(zip(*(found[key].tolist() for key in self._keys), strict=True))
        return {name: dict(zip(keys, found[name], strict=True)) for name in aggregates}


def _totals(sizes: Mapping[Key, int], slabs: Iterator[dict[Key, Array]]) -> dict[Key, dict[str, float]]:
    groups = [key[1:] for key in sizes if key[0] == 1 and (0, *key[1:]) in sizes]
    moments, none = Moments([(sizes[0, *group], sizes[1, *group]) for group in groups]), np.zeros(0)
    for slab in slabs:
        moments.add([(slab.get((0, *group), none), slab.get((1, *group), none)) for group in groups])
        slab.clear()  # before the next is fetched
    return dict(zip(groups, moments.totals(), strict=True))
