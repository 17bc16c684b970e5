"""The answer to most questions: the combinations of values that can occur, each with a weight."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.records import entity

_MANY = 500  # rows


class Undefined(Exception):
    """A value that does not exist or cannot be had, which makes a verdict inconclusive. Says why."""


def impossible(sample: bool) -> Undefined:
    return Undefined("no row meets the condition" if sample else "the condition has probability 0")


def runs(keys: Array) -> tuple[Array, Array]:
    """Sort the rows of `keys`. Return the order, and where each run of equal rows starts in it."""
    order, starts = _sorted(keys)
    return order, starts.nonzero()[0]


def _sorted(keys: Array) -> tuple[Array, Array]:
    """Sort the rows of `keys`. Return the order, and a mask of the rows that start a run."""
    if len(keys) > _MANY and np.array_equal(keys[:1], np.rint(keys[:1])):
        short = keys.astype(np.int16)  # which numpy sorts by radix, ten times as fast
        keys = short if np.array_equal(short, keys) else keys
    order = np.lexsort(keys.T[::-1]) if keys.shape[1] else np.arange(len(keys))
    ordered, starts = keys[order], np.empty(len(keys), bool)
    starts[:1] = True
    np.logical_or.reduce(ordered[1:] != ordered[:-1], axis=1, out=starts[1:])
    return order, starts


def distinct(keys: Array) -> Array:
    order, starts = runs(keys)
    return keys[order[starts]]


def identify(keys: Array) -> Array:
    """Return the dense rank of each row of `keys`."""
    order, starts = _sorted(keys)
    ranks = np.empty(len(keys), np.intp)
    ranks[order] = starts.cumsum() - 1
    return ranks


@entity
class Joint:
    """Distinct rows in ascending order, with one column for each term that was asked for.

    A row is here exactly if it can occur, so a model keeps an underflowing weight above 0. The weights are
    on any common scale.
    """

    keys: Array
    weight: Number
    counts: Array | None = None  # how many rows of a sample are behind each
    is_steady: bool = False  # whether the weights are known to have one sum throughout a box of worlds

    @staticmethod
    def of(keys: Array, weight: Number, counts: Array | None = None, is_steady: bool = False) -> "Joint":
        """Build a joint distribution by summing the weights of equal rows.

        >>> Joint.of(np.array([[1], [0], [1]]), Number.exact(np.array([1, 1, 2]))).p.value.tolist()
        [0.25, 0.75]
        """
        if not len(keys):
            return Joint(keys, weight, counts)
        order, starts = runs(keys)
        totals = None if counts is None else np.add.reduceat(counts[order], starts)
        return Joint(keys[order[starts]], weight[order].sum_runs(starts), totals, is_steady)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def p(self) -> Number:
        """Normalise the weights into probabilities."""
        return self._shares(self.weight)

    def marginal(self, axes: Sequence[int]) -> "Joint":
        if (kept := tuple(axes)) == tuple(range(self.keys.shape[1])):
            return self
        if kept not in self._marginals:
            self._marginals[kept] = Joint.of(
                self.keys[:, list(kept)], self.weight, self.counts, self.is_steady
            )
        return self._marginals[kept]

    @cached_property
    def _marginals(self) -> dict[tuple[int, ...], "Joint"]:
        return {}

    def positions(self, axes: Sequence[int]) -> Array:
        """Map each row to its row in `marginal(axes)`."""
        return identify(self.keys[:, list(axes)])

    def at(self, keys: Array) -> Number:
        """Look up the probability of each of these rows, which is 0 for one that cannot occur."""
        if np.array_equal(keys, self.keys):
            return self.p
        p, ids = self.p, identify(np.concatenate([self.keys, keys]))
        own = np.full(len(ids), -1)
        own[ids[: len(self)]] = np.arange(len(self))
        found = own[ids[len(self) :]]
        return p[found] * Number.exact(found >= 0)

    def where(self, rows: Array) -> "Joint":
        return Joint(self.keys[rows], self.weight[rows], None if self.counts is None else self.counts[rows])

    def probability(self, rows: Array) -> Number:
        """Sum the probability of the rows in a mask."""
        if len(self) == 2 and rows[0] != rows[1]:  # as for an event, which leaves nothing to add up
            return self.p[int(rows[1])]
        sides = Number.stack([self.weight[rows].sum(), self.weight[~rows].sum()])
        return self._shares(sides)[0]

    def _shares(self, weight: Number) -> Number:
        if not np.count_nonzero(weight.value > 0):
            raise impossible(sample=self.counts is not None)
        return weight.shares(self.is_steady)
