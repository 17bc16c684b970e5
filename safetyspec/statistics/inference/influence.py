"""Apply `phantom` to independent rows, for a statistic that works out each row's influence itself."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.ranges import ANY
from safetyspec.statistics.inference.estimate import Ends, Estimate
from safetyspec.statistics.inference.phantom import PHANTOM, margin


class Padded(NamedTuple):
    """A statistic on a sample with one phantom row, and the moments of the rows' influences on it."""

    value: float
    rows: float  # without the phantom, as are the sums
    squares: float
    cubes: float
    phantom: float  # its influence

    @staticmethod
    def of(value: float, counts: Array, derivatives: Array, phantom: int) -> "Padded":
        """Sum the influences, given the statistic's derivative by each count. The phantom is among them."""
        influences = derivatives - counts @ derivatives / counts.sum()
        own = float(influences[phantom])
        squares, cubes = (float(counts @ influences**power) - own**power for power in (2, 3))
        return Padded(float(value), float(counts.sum()) - 1, max(squares, 0.0), cubes, own)

    def bound(self, unpadded: float, side: int, alpha: float, growth: float) -> float:
        """Return the upper (1) or lower (−1) bound. With `growth` times the rows, each matters less."""
        own = self.phantom / growth
        squares, cubes = self.squares / growth + own**2, self.cubes / growth**2 + own**3
        centre = unpadded + (self.value - unpadded) / growth
        return centre + side * margin(squares, side * cubes, self.rows * growth + 1, alpha)


def widest(value: float, candidates: Iterable[Padded]) -> Estimate:
    """Bound a statistic by the widest bounds that any candidate for the phantom gives."""
    padded = list(candidates)

    def bounds(alpha: float, growth: float) -> Ends:
        # np.min and np.max keep a NaN, which stands for no bound.
        low = np.min([each.bound(value, -1, alpha, growth) for each in padded])
        return float(low), float(np.max([each.bound(value, 1, alpha, growth) for each in padded]))

    return Estimate(PHANTOM, bounds)


def withheld(estimate: Estimate, shortfall: float, doubt: str) -> Estimate:
    """Withhold the bounds until the sample has grown by a factor of `shortfall`."""
    if shortfall <= 1:
        return estimate

    def bounds(alpha: float, growth: float) -> Ends:
        return estimate.bounds(alpha, growth) if growth >= shortfall else ANY

    return replace(estimate, bounds=bounds, doubt=doubt)
