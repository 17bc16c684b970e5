"""Compute the power of the Clopper–Pearson test of one proportion, and the sample size that keeps it."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from safetyspec.core.interval import Array
from safetyspec.engine.confidence.sample_size import MOST_ROWS

_TAIL = 1e-9  # of the number of counted rows, left out at each end
_MOST_TERMS = 2000  # of the sum over that number. A wider sum takes evenly spaced terms.
_SCANNED = 256, 8192  # sizes that are tried at once, with that sum and without


class ProportionTest(NamedTuple):
    """The test that a rate is at most `limit`, on the `share` of the rows that count towards it."""

    rate: float
    limit: float
    alpha: float
    share: float = 1.0

    def power(self, rows: Array, leeway: int = 0) -> Array:
        """Return the chance of a pass at each size, if `leeway` more events were allowed than are."""
        sizes = np.asarray(rows, float)[:, None]
        low, high = binom.ppf(_TAIL, sizes, self.share), binom.isf(_TAIL, sizes, self.share)
        terms = int(min(np.max(high - low) + 1, _MOST_TERMS))
        counted = low + np.arange(terms) * np.ceil((high - low + 1) / terms)
        weights = binom.pmf(counted, sizes, self.share)
        distinct, positions = np.unique(counted, return_inverse=True)
        allowed = binom.ppf(self.alpha, distinct, self.limit)
        allowed -= binom.cdf(allowed, distinct, self.limit) > self.alpha
        chances = binom.cdf(allowed + leeway, distinct, self.rate)[positions.reshape(counted.shape)]
        return np.asarray(np.sum(weights * chances, axis=1) / np.sum(weights, axis=1))

    def rows(self, power: float) -> int | None:
        """Find the size from which the power never falls short again. Return None past `MOST_ROWS`.

        Power is a saw-tooth in the size, which lies between those with one event more and one fewer allowed.

        >>> ProportionTest(rate=0.05, limit=0.1, alpha=0.05).rows(power=0.8)
        203
        """

        def first(leeway: int) -> int:
            def suffices(size: int) -> bool:
                return bool(self.power(np.array([size]), leeway)[0] >= power)

            top = 1
            while top < MOST_ROWS and not suffices(top):
                top *= 2
            return bisect_left(range(top), True, lo=top // 2, key=suffices)

        short, enough = first(1) // 2, first(-1)
        if enough > MOST_ROWS:
            return None
        while enough - short > 1:
            sizes = np.unique(np.rint(np.linspace(short, enough, _SCANNED[self.share == 1])))
            last = np.max(np.flatnonzero(self.power(sizes[:-1]) < power), initial=0)
            short, enough = int(sizes[last]), int(sizes[last + 1])
        return enough
