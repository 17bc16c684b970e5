"""Bound a divergence between two distributions, of which one or both are estimated from a sample.

Above, Dirichlet draws after a worst-case row is added. Below, a divergence is biased upwards and has no
slope where it is 0, so the draws would mislead, and each kind has a method of its own.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.statistics.inference import draws
from safetyspec.statistics.inference.dirichlet import DIRICHLET, LEAST_PER_CELL, MOST_CELLS, too_fine
from safetyspec.statistics.inference.estimate import Ends, Estimate, unbounded
from safetyspec.statistics.stratified import NATS_PER_BIT

Summand = Callable[[Array, Array], Array]  # of a divergence, from an outcome's two probabilities

_MOST_CELLS_BELOW = 100  # past which the draws understate the noise of sparse cells
_NORMAL_FROM = 1e4  # the noncentral χ² is as good as normal above this


class Multinomial(NamedTuple):
    """One side of a divergence."""

    p: Array
    rows: float | None  # None if the side is taken as exact

    @property
    def counts(self) -> Array:
        assert self.rows is not None
        return self.p * self.rows

    def grown(self, growth: float) -> "Multinomial":
        return self if self.rows is None else Multinomial(self.p, self.rows * growth)

    def plus(self, rows: Array | float) -> "Multinomial":
        if self.rows is None:
            return self
        counts = self.counts + rows
        return Multinomial(counts / counts.sum(), float(counts.sum()))


Below = Callable[[Summand, Sequence[Multinomial], float], float]


def _estimate(summand: Summand, below: Below, sides: Sequence[Multinomial]) -> Estimate:
    cells, rows = len(sides[0].p), min(side.rows for side in sides if side.rows is not None)
    if cells > MOST_CELLS:
        return unbounded(too_fine(cells))
    least = LEAST_PER_CELL * max(cells, 2)
    # With one outcome so far, a spare one is the only way in which the sides could differ.
    sides = [side._replace(p=np.pad(side.p, (0, int(cells == 1)))) for side in sides]

    @cache
    def bounds(alpha: float, growth: float) -> Ends:
        if rows * growth < least:
            return 0.0, math.inf
        grown = [side.grown(growth) for side in sides]
        return below(summand, grown, alpha), _drawn(summand, grown, alpha, side=1)

    doubt = f"its {cells:,} outcomes need at least {least:,} rows in each sample" if rows < least else None
    return Estimate(DIRICHLET, bounds, doubt)


def _slopes(summand: Summand, sides: Sequence[Multinomial], index: int) -> Array:
    """Differentiate by one side's probabilities, with half a row added to each cell so that none is 0."""
    at = [side.plus(0.5).p for side in sides]
    before, step = summand(*at), 1e-6 * at[index]
    at[index] = at[index] + step
    return (summand(*at) - before) / step


def _drawn(summand: Summand, sides: Sequence[Multinomial], alpha: float, side: int = -1) -> float:
    """Draw the upper (1) or lower (−1) bound, after adding to each sample the row that moves it most."""
    padded, random = list(sides), draws.generator()
    for index, shares in enumerate(sides):
        if shares.rows is not None:
            worst = np.argmax(side * _slopes(summand, padded, index))
            padded[index] = shares.plus(np.arange(len(shares.p)) == worst)
    tables = [each.p[:, None] if each.rows is None else draws.gammas(random, each.counts) for each in padded]
    values = summand(*(table / table.sum(axis=0) for table in tables)).sum(axis=0)
    return side * draws.upper_quantile(side * values, alpha)


def _by_triangle(summand: Summand, sides: Sequence[Multinomial], alpha: float) -> float:
    """Subtract from a distance a bound on how far the observed difference is from the true one."""
    if len(sides[0].p) > _MOST_CELLS_BELOW:
        return 0.0
    random = draws.generator()
    noise: list[Array] = [np.zeros(1), np.zeros(1)]
    slack: Array = 0.0
    for index, shares in enumerate(sides):
        if shares.rows is not None:
            table = draws.gammas(random, shares.counts)
            total = table.sum(axis=0)
            noise[index] = table / total - shares.p[:, None]
            # Outcomes that were seen once stand for those that were missed (Good–Turing).
            unseen = np.count_nonzero(np.isclose(shares.counts, 1)) / 2
            slack = slack + (random.standard_exponential(len(total)) + unseen) / total
    distance = summand(*(side.p for side in sides)).sum()
    return float(distance - draws.upper_quantile(summand(*noise).sum(axis=0) + slack, alpha))


def _by_chi_square(summand: Summand, sides: Sequence[Multinomial], alpha: float) -> float:
    """Invert the scaled noncentral χ² distribution that has the divergence's delta-method variance."""
    from scipy.special import chndtr, chndtrinc, ndtri

    smoothed = [side.plus(0.5) for side in sides]
    value, variance = float(summand(*(side.p for side in smoothed)).sum()), 0.0
    for index, (p, rows) in enumerate(smoothed):
        if rows is not None:
            slopes = _slopes(summand, sides, index)
            variance += float(p @ (slopes - p @ slopes) ** 2) / rows
    if not (value > 0 and variance > 0):
        return 0.0
    scale, freedom, level = variance / (4 * value), len(sides[0].p) - 1, 1 - alpha / 2  # at α it is too high
    if value / scale > _NORMAL_FROM:
        return value - scale * freedom + float(ndtri(alpha / 2)) * math.sqrt(variance)
    if chndtr(value / scale, freedom, 0) <= level:
        return 0.0
    return scale * float(chndtrinc(value / scale, freedom, level))


def _relative(p: Array, q: Array) -> Array:
    from scipy.special import rel_entr

    return rel_entr(p, q)


def _kullback_leibler(p: Array, q: Array) -> Array:
    return _relative(p, q) / NATS_PER_BIT


def _cross_entropy(p: Array, q: Array) -> Array:
    return (_relative(p, q) - _relative(p, np.ones(1))) / NATS_PER_BIT


def _jensen_shannon(p: Array, q: Array) -> Array:
    return (_kullback_leibler(p, (p + q) / 2) + _kullback_leibler(q, (p + q) / 2)) / 2


def _population_stability(p: Array, q: Array) -> Array:
    return _relative(p, q) + _relative(q, p)


def _total_variation(p: Array, q: Array) -> Array:
    return np.abs(p - q) / 2


def _below_cross_entropy(summand: Summand, sides: Sequence[Multinomial], alpha: float) -> float:
    """Draw the lower bound, less twice the upward bias that the logarithm of an estimate has."""
    cells, rows = len(sides[1].p), sides[1].rows
    p, q = (side.plus(0.5).p for side in sides)
    bias = 0.0 if rows is None else float(np.sum(p * (1 - q) / q)) / (2 * (rows + cells / 2) * NATS_PER_BIT)
    filled = [sides[0], sides[1].plus(0.5)]
    return _drawn(summand, filled, alpha) - 2 * bias


kullback_leibler = partial(_estimate, _kullback_leibler, _by_chi_square)
cross_entropy = partial(_estimate, _cross_entropy, _below_cross_entropy)
jensen_shannon = partial(_estimate, _jensen_shannon, _by_chi_square)
population_stability = partial(_estimate, _population_stability, _by_chi_square)
total_variation = partial(_estimate, _total_variation, _by_triangle)
