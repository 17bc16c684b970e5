"""Compute the moments of placements in memory, by sorting each class and searching it in the other."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from safetyspec.core.interval import Array

_CHUNK = 2**15  # scores, so few that their temporary arrays stay in the processor's cache


class _Class:
    """Totals over one class. A score is misordered with a share of the other class, a tie counting half."""

    def __init__(self, size: int, others: int, is_positive: bool) -> None:
        self.size, self._others, self._is_positive = size, others, is_positive
        self._placed = self._passed = 0  # how many of its own, and of the others, lie below the next slab
        self.misordered = 0  # twice the number of such pairs
        self.lead = 0.0  # the most by which its CDF exceeds that of the other class
        self.squares = self.cubes = 0.0  # of the shares

    def place(self, own: Array, other: Array) -> None:
        """Place the ascending scores of a slab among those of the other class."""
        for start in range(0, len(own), _CHUNK):
            scores = own[start : start + _CHUNK]
            first = other.searchsorted(scores[0])
            near = other[first : other.searchsorted(scores[-1], "right")]
            below = up_to = near.searchsorted(scores)
            if len(near) and np.any(near.take(below, mode="clip") == scores):
                up_to = near.searchsorted(scores, "right")
            self._count(self._passed + first + below, self._passed + first + up_to)
        self._passed += len(other)

    def _count(self, below: Array, up_to: Array) -> None:
        pairs = 2 * self._others - below - up_to if self._is_positive else below + up_to
        share, ranks = pairs / (2 * self._others), self._placed + np.arange(1.0, len(pairs) + 1)
        square = share * share
        self._placed += len(pairs)
        self.misordered += int(pairs.sum())
        self.lead = max(self.lead, float((ranks / self.size - up_to / self._others).max()))
        self.squares += float(square.sum())
        self.cubes += float((square * share).sum())


class Moments:
    """The totals of several groups, whose scores come in ascending slabs that split no tie.

    >>> moments = Moments([(2, 2)])
    >>> moments.add([(np.array([0.4, 0.1]), np.array([0.4]))])
    >>> moments.add([(np.array([]), np.array([0.9]))])
    >>> [(group["mean"], group["gap"]) for group in moments.totals()]
    [(0.875, 0.5)]
    """

    def __init__(self, sizes: Sequence[tuple[int, int]]) -> None:
        """`sizes` has each group's numbers of negatives and of positives."""
        self._classes = [(_Class(n, p, is_positive=False), _Class(p, n, is_positive=True)) for n, p in sizes]

    def add(self, slab: Sequence[tuple[Array, Array]]) -> None:
        """Take each group's next negatives and positives, and sort them in place."""

        def sort(label: int) -> None:
            for scores in slab:
                scores[label].sort()

        def place(label: int) -> None:
            for classes, scores in zip(self._classes, slab, strict=True):
                classes[label].place(scores[label], scores[1 - label])

        with ThreadPoolExecutor(2) as pool:  # numpy releases the GIL while it sorts and searches
            for step in (sort, place):
                list(pool.map(step, (0, 1)))

    def totals(self) -> list[dict[str, float]]:
        return [_totals(*classes) for classes in self._classes]


def _totals(negatives: _Class, positives: _Class) -> dict[str, float]:
    pairs = 2 * negatives.size * positives.size
    totals = {"mean": (pairs - positives.misordered) / pairs, "gap": max(negatives.lead, positives.lead)}
    for name, each in (("n", negatives), ("p", positives)):
        totals[f"{name}_rows"] = float(each.size)
        totals |= {f"{name}2": each.squares / each.size, f"{name}3": each.cubes / each.size}
    return totals | {"k": negatives.size + positives.size}
