"""Bound variance, covariance, correlation and expected shortfall, for values with a declared range."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import UNIT
from safetyspec.core.terms import Term, apply, minus
from safetyspec.statistics.inference import order, ranges
from safetyspec.statistics.inference.estimate import Average, Ends, Estimate, rows_in, unbounded
from safetyspec.statistics.inference.mean import mean
from safetyspec.statistics.inference.phantom import smooth

LEAST_TAIL_ROWS = 10
_WIDEST = 1e40  # of a range. Scaled by more, the sixth powers of ordinary values underflow.
_CORNERS = list(product(UNIT, UNIT))


def variance(view: View, x: Term) -> Estimate:
    """Bound a variance. A row at either end raises it most, and one at the mean lowers it most."""

    def bound(z: Term) -> Estimate:
        phantoms = [(at, at * at) for at in (*UNIT, float(view.means(z)[0]))]
        return smooth(view, (z, apply("*", z, z)), lambda m: m[1] - m[0] ** 2, phantoms)

    return _rescaled(view, [x], bound, power=2)


def standard_deviation(view: View, x: Term) -> Estimate:
    return variance(view, x).mapped(lambda bound: math.sqrt(max(bound, 0)))


def covariance(view: View, x: Term, y: Term) -> Estimate:
    """Bound a covariance, with a phantom at each corner of the two ranges."""

    def bound(u: Term, v: Term) -> Estimate:
        phantoms = [(a, b, a * b) for a, b in _CORNERS]
        return smooth(view, (u, v, apply("*", u, v)), lambda m: m[2] - m[0] * m[1], phantoms)

    return _rescaled(view, [x, y], bound, power=1)


def correlation(view: View, x: Term, y: Term) -> Estimate:
    """Bound Pearson's correlation, with a phantom at each corner of the two ranges."""

    def pearson(means: Array) -> Array:
        u, v, uv, uu, vv = means
        return (uv - u * v) / np.sqrt((uu - u * u) * (vv - v * v))

    def bound(u: Term, v: Term) -> Estimate:
        terms = u, v, apply("*", u, v), apply("*", u, u), apply("*", v, v)
        return smooth(view, terms, pearson, [(a, b, a * b, a * a, b * b) for a, b in _CORNERS])

    return _rescaled(view, [x, y], bound, power=0)


def _rescaled(view: View, terms: list[Term], bound: Callable[..., Estimate], power: int) -> Estimate:
    """Bound a statistic of the terms mapped onto [0, 1], and scale it back by a power of their widths."""
    scaled, factor = [], 1.0
    for term in terms:
        low, high = ranges.span(term, view)
        if not high - low < _WIDEST:
            return unbounded(f"no sample bounds it while a range is unknown: {ranges.advice(term, view)}")
        width = high - low or 1.0
        scaled.append(apply("/", minus(term, low), width))
        factor *= float(np.float64(width) ** power)
    return bound(*scaled).mapped(lambda end: end * factor)


def expected_shortfall(view: View, x: Term, level: Number) -> Estimate:
    """Bound t + E(x − t)₊ / (1 − q) at the sample's quantile t, as a mean (Rockafellar and Uryasev)."""
    if (tail := 1 - float(level)) <= 0:
        return order.extreme(view, x, top=True)
    low, high = ranges.span(x, view)
    if not math.isfinite(edge := float(view.quantile(x, level))):
        return unbounded("its tail starts at an infinite value")
    excess = mean(Average(view, apply("max", minus(x, edge), 0), (0.0, max(high - edge, 0.0))))
    tail_rows = round(rows_in(view) * tail, 6)

    def bounds(alpha: float, growth: float) -> Ends:
        least, most = (edge + end / tail for end in excess.bounds(alpha, growth))
        return least if tail_rows * growth >= LEAST_TAIL_ROWS else low, min(most, high)

    doubt = excess.doubt
    if tail_rows < LEAST_TAIL_ROWS:
        doubt = doubt or f"a lower bound needs {LEAST_TAIL_ROWS} rows in the tail, which has {tail_rows:.3g}"
    return replace(excess, bounds=bounds, doubt=doubt, average=None)
