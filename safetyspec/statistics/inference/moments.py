"""Bound variance, covariance, correlation and expected shortfall, for values with a declared range."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import product
from operator import call
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.terms import Term, apply, minus
from safetyspec.statistics.inference import order, ranges
from safetyspec.statistics.inference.estimate import Average, Ends, Estimate, rows_in, unbounded
from safetyspec.statistics.inference.mean import mean
from safetyspec.statistics.inference.phantom import smooth

LEAST_TAIL_ROWS = 10
_DEVIATIONS = 32  # at least, in the unit of a `Standardized`
_CENTRES = 9  # that are tried for a variance
_CUTOFFS = 3  # that are tried below the sample's quantile


class Standardized(NamedTuple):
    """A term less a centre and over a unit, so that sums of its powers neither cancel nor underflow."""

    term: Term
    ends: Array  # of its declared range
    mean: float
    centre: float
    unit: float

    @classmethod
    def of(cls, view: View, x: Term) -> "Standardized":
        """Take a round centre near the mean, which similar groups have in common, and so their scans."""
        questions = partial(view.means, x), partial(view.comoments, (x, x))
        middle, spread = (float(each[0]) for each in together(call, questions))
        unit = math.ldexp(_DEVIATIONS, math.frexp(math.sqrt(abs(spread)))[1])
        centre = float(np.round(middle / unit) * unit)
        ends = (np.array(ranges.span(x, view)) - centre) / unit
        return cls(apply("/", minus(x, centre), unit), ends, (middle - centre) / unit, centre, unit)


def standardized(view: View, terms: list[Term], bound: Callable[..., Estimate], power: int) -> Estimate:
    """Bound a statistic of the `Standardized` terms, and scale it back by a power of their units."""
    for term in terms:
        if not np.isfinite(ranges.span(term, view)).all():
            return unbounded(f"no sample bounds it while a range is unknown: {ranges.advice(term, view)}")
    scaled = together(partial(Standardized.of, view), terms)
    factor = float(np.prod([each.unit for each in scaled]) ** power)
    return bound(*scaled).mapped(lambda end: end * factor)


def variance(view: View, x: Term) -> Estimate:
    """Bound a variance above with a phantom at the ends, and below as the least E(x − c)² over c.

    The population's c is its mean, so c runs between the mean's bounds, with the phantom at c.
    """

    def bound(z: Standardized) -> Estimate:
        of_moments = partial(smooth, view, (z.term, apply("*", z.term, z.term)))
        ends = np.column_stack([z.ends, z.ends**2])
        # A heavy phantom at one end takes the mean along, so one is half at each end.
        above = of_moments(lambda m: m[1] - m[0] ** 2, [*ends, ends.mean(axis=0)])
        middle = of_moments(lambda m: m[0], [(z.mean, z.mean**2)])

        def about(c: float) -> Estimate:
            return of_moments(lambda m: m[1] - 2 * c * m[0] + c * c, [(c, c * c)])

        def bounds(alpha: float, growth: float) -> Ends:
            centres = np.linspace(*middle.bounds(alpha, growth), _CENTRES)
            low = np.min([about(c).bounds(alpha, growth)[0] for c in centres])
            return float(low), above.bounds(alpha, growth)[1]

        return replace(above, bounds=bounds)

    return standardized(view, [x], bound, power=2)


def standard_deviation(view: View, x: Term) -> Estimate:
    return variance(view, x).mapped(lambda bound: math.sqrt(max(bound, 0)))


def covariance(view: View, x: Term, y: Term) -> Estimate:
    """Bound a covariance, with a phantom at each corner of the two ranges."""

    def bound(u: Standardized, v: Standardized) -> Estimate:
        terms = u.term, v.term, apply("*", u.term, v.term)
        corners = list(product(u.ends, v.ends))
        phantoms = [(a, b, a * b) for a, b in corners]
        # Two rare values that never meet move only the means, and no one row does that.
        phantoms += [(a, b, a * b - (a - u.mean) * (b - v.mean)) for a, b in corners]
        return smooth(view, terms, lambda m: m[2] - m[0] * m[1], phantoms)

    return standardized(view, [x, y], bound, power=1)


def correlation(view: View, x: Term, y: Term) -> Estimate:
    """Bound Pearson's correlation, with a phantom at each corner of the two ranges."""

    def pearson(means: Array) -> Array:
        u, v, uv, uu, vv = means
        return (uv - u * v) / np.sqrt(uu - u * u) / np.sqrt(vv - v * v)

    def bound(first: Standardized, second: Standardized) -> Estimate:
        u, v = first.term, second.term
        terms = u, v, apply("*", u, v), apply("*", u, u), apply("*", v, v)
        phantoms = [(a, b, a * b, a * a, b * b) for a, b in product(first.ends, second.ends)]
        return smooth(view, terms, pearson, phantoms)

    return standardized(view, [x, y], bound, power=0)


def expected_shortfall(view: View, x: Term, level: Number) -> Estimate:
    """Bound the least t + E(x − t)₊ / (1 − q) over t, as a mean (Rockafellar and Uryasev).

    Any t bounds it above. The population's t is its quantile, so below, t runs down to that quantile's bound.
    """
    if (tail := 1 - float(level)) <= 0:
        return order.extreme(view, x, top=True)
    (low, high), rows = ranges.span(x, view), rows_in(view)
    if not math.isfinite(edge := float(view.quantile(x, level))):
        return unbounded("its tail starts at an infinite value")

    @cache
    def at(t: float) -> Estimate:
        excess = mean(Average(view, apply("max", minus(x, t), 0), (0.0, max(high - t, 0.0))))
        return excess.mapped(lambda end: t + end / tail)

    def cutoff(rank: float) -> float:
        return float(view.quantile(x, Number.of((rank - 0.5) / rows))) if rank >= 1 else low

    def at_least(alpha: float, growth: float) -> float:
        first, _ = order.ranks(float(level), rows, alpha)
        cutoffs = {edge, *together(cutoff, np.linspace(first, float(level) * rows, _CUTOFFS, endpoint=False))}
        if not math.isfinite(min(cutoffs)):
            return low
        return float(np.min([each.bounds(alpha, growth)[0] for each in together(at, cutoffs)]))

    def bounds(alpha: float, growth: float) -> Ends:
        least = at_least(alpha, growth) if tail_rows * growth >= LEAST_TAIL_ROWS else low
        return least, min(at(edge).bounds(alpha, growth)[1], high)

    tail_rows, doubt = round(rows * tail, 6), at(edge).doubt
    if tail_rows < LEAST_TAIL_ROWS:
        doubt = doubt or f"a lower bound needs {LEAST_TAIL_ROWS} rows in the tail, which has {tail_rows:.3g}"
    return replace(at(edge), bounds=bounds, doubt=doubt)
