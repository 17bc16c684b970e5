"""One-sided bounds from the summary of a sample. Each end is wrong with probability at most `alpha`."""

import math
from bisect import bisect_left

import numpy as np
from scipy.special import betainc, betainccinv, betaincinv, gammainccinv, gammaincinv, ndtri

from safetyspec.core.interval import Array
from safetyspec.core.model import Spread

Ends = tuple[float, float]

# Below this skewness, Pearson III is the normal distribution to more digits than its gamma form keeps.
_SYMMETRIC = 1e-4


def clopper_pearson(hits: float, misses: float, alpha: float) -> Ends:
    low = betaincinv(hits, misses + 1, alpha) if hits else 0.0
    high = betainccinv(hits + 1, misses, alpha) if misses else 1.0
    return float(low), float(high)


def mean_bounds(mean: float, spread: Spread, span: Ends, alpha: float) -> Ends:
    """For the mean of something that lies within `span`."""
    mirrored = spread._replace(third=-spread.third)
    return -mean_at_most(-mean, mirrored, -span[0], alpha), mean_at_most(mean, spread, span[1], alpha)


def mean_at_most(mean: float, spread: Spread, worst: float, alpha: float) -> float:
    """Add a row at the worst possible value, and take a quantile of the mean under random row weights.

    Student's t trusts a sample in which a rare cost happens not to occur. The added row does not.
    """
    if math.isinf(worst):
        return worst
    rows, distance = spread.rows + 1, np.float64(worst - mean)  # whose powers overflow quietly
    shift, own = distance / rows, spread.rows / rows
    second = own * (spread.variance + shift**2) + (distance - shift) ** 2 / rows
    third = own * (spread.third - 3 * shift * spread.variance - shift**3) + (distance - shift) ** 3 / rows
    margin = _pearson_iii(second / (rows + 1), 2 * third / ((rows + 1) * (rows + 2)), alpha)
    return float(np.clip(mean + shift + margin, mean, worst))


def _pearson_iii(variance: float, third: float, alpha: float) -> float:
    """How far above its mean a distribution with these central moments has `alpha` left."""
    if variance <= 0:
        return 0.0
    deviation = math.sqrt(variance)
    skewness = third / variance / deviation
    if abs(skewness) < _SYMMETRIC:
        return -deviation * float(ndtri(alpha))
    shape = 4 / skewness**2
    point = gammainccinv(shape, alpha) if skewness > 0 else gammaincinv(shape, alpha)
    return deviation * float(point - shape) * skewness / 2


def ranks(level: float, rows: int, alpha: float) -> tuple[int, int]:
    """Which of the sorted rows, from 1, bound a quantile. 0 and `rows + 1` say that none does."""

    def first_unlikely(share: float) -> int:
        counts = range(1, rows + 1)
        return 1 + bisect_left(
            counts, True, key=lambda count: betainc(count, rows - count + 1, share) <= alpha
        )

    return rows + 1 - first_unlikely(1 - level), first_unlikely(level)


def of_average(values: list[float], ends: list[Ends]) -> Ends:
    """For the average of independent estimates, whose margins add like standard errors."""
    below, above = (math.dist(values, side) for side in zip(*ends, strict=True))
    return (sum(values) - below) / len(values), (sum(values) + above) / len(values)


def widest_difference(values: Array, tops: Array, bottoms: Array, sign: int) -> float:
    """The greatest difference of two independent estimates, with their margins added or taken off."""
    above, below = (tops - values) ** 2, (values - bottoms) ** 2
    widest = -np.inf
    for index, value in enumerate(values):
        differences = value - values + sign * np.sqrt(above[index] + below)
        # At a count of zero a logarithm has no margin, and the ends themselves must do.
        differences = np.where(np.isfinite(differences), differences, tops[index] - bottoms)
        differences[index] = -np.inf
        widest = np.fmax(widest, np.fmax.reduce(differences))
    return float(widest)
