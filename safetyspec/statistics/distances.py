"""Distances between two numbers, with no bins"""

import math
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.joint import Joint, Undefined
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT, hull
from safetyspec.core.terms import Constant, leaves
from safetyspec.statistics import predictions  # noqa: F401 - `ks(p || q)` is a variant of its `ks`
from safetyspec.statistics.inference import ranges
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method
from safetyspec.statistics.registry import Side, Sides, Takes, statistic

HOEFFDING_DKW = Method("Hoeffding and DKW", approximate=True)


class CdfGaps(NamedTuple):
    """The values that either side has, and the absolute difference of the two cdfs at each."""

    values: Array
    gaps: Number

    @staticmethod
    def of(sides: Sides) -> "CdfGaps":
        joints = together(_distribution, sides)
        values = np.unique(np.concatenate([joint.keys[:, 0] for joint in joints]))
        # Of values that differ only by rounding, the last stands for all.
        is_last = ~np.isclose(values[:-1], values[1:], rtol=8 * ROUNDOFF, atol=0)
        values = values[np.append(is_last, True)] if len(values) else values
        first, second = (_cdf(joint, values) for joint in joints)
        return CdfGaps(values, functions.absolute(first - second).flush_to_zero())


def _distribution(side: Side) -> Joint:
    term = side.variables[0].term
    if any(isinstance(leaf, Constant) and leaf.enclosure for leaf in leaves(term)):
        raise Undefined("the order of the values depends on an unknown")
    return side.view.joint(term)


def _cdf(joint: Joint, values: Array) -> Number:
    reached = np.searchsorted(joint.keys[:, 0], values, side="right")
    return joint.p.cumsum()[reached - 1] * Number.exact(reached > 0)


def _margin(sides: Sides, alpha: float, growth: float) -> float:
    """Return Hoeffding's margin for a difference of the two sides' means of a term from 0 to 1.

    A model has no sampling error. Two sides of one sample may share rows, so each takes half of alpha.
    """
    rows = [size.rows * growth for side in sides if (size := side.view.size())]
    if sides[0].view.columns is sides[1].view.columns:
        return sum(math.sqrt(math.log(2 / alpha) / (2 * count)) for count in rows)
    return math.sqrt(math.log(1 / alpha) * sum(1 / count for count in rows) / 2)


def _ks_interval(sides: Sides) -> Estimate:
    """Bound it above at the threshold where the true gap is widest, and below at all of them, by DKW."""
    widest = float(CdfGaps.of(sides).gaps.value.max())

    def bounds(alpha: float, growth: float) -> Ends:
        return widest - _margin(sides, alpha / 2, growth), widest + _margin(sides, alpha, growth)

    return Estimate(HOEFFDING_DKW, bounds)


@statistic("ks(p || q)", Takes.SIDES, range=UNIT, interval=_ks_interval, when=Takes.SIDES)
def two_sample_ks(sides: Sides) -> Number:
    """The widest gap between the cdfs of two numbers."""
    return functions.largest(CdfGaps.of(sides).gaps)


def _wasserstein_interval(sides: Sides) -> Estimate:
    """Bound it above as a difference of means of the best 1-Lipschitz function, and below by a DKW band."""
    values, gaps = CdfGaps.of(sides)
    widths, heights = np.diff(values), gaps.value[:-1]
    samples = [(side.variables[0].term, side.view) for side in sides if side.view.size()]
    spans = [ranges.span(*each) for each in samples]
    low, high = hull(end for span in spans for end in span)
    unbounded = [each for each, span in zip(samples, spans, strict=True) if math.isinf(span.high - span.low)]

    def bounds(alpha: float, growth: float) -> Ends:
        beyond = heights - _margin(sides, alpha / 2, growth)
        least = widths[beyond > 0] @ beyond[beyond > 0]
        return float(least), float(widths @ heights + (high - low) * _margin(sides, alpha, growth))

    doubt = (
        f"a distance has no upper bound without a range; {ranges.advice(*unbounded[0])}"
        if unbounded
        else None
    )
    return Estimate(HOEFFDING_DKW, bounds, doubt)


@statistic("wasserstein(p || q)", Takes.SIDES, range=NOT_NEGATIVE, interval=_wasserstein_interval)
def wasserstein(sides: Sides) -> Number:
    """The area between the cdfs of two numbers, in their unit: the earth mover's distance."""
    values, gaps = CdfGaps.of(sides)
    if len(values) == 1:
        return Number.exact(0)
    points = Number.of(values)
    return (gaps[:-1] * (points[1:] - points[:-1])).sum()
