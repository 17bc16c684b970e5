"""Interval arithmetic on arrays, rounded outwards. A NaN end means that the value may be undefined."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from safetyspec.core.records import entity

Array: TypeAlias = Any  # a numpy array or scalar; numpy's own types cannot follow broadcasting

# The unit roundoff: the relative error of one floating-point operation, plus 1% for second-order terms.
ROUNDOFF = 1.01 * 2.0**-53


def outward(low: Array, high: Array, operations: Array = 1) -> "Interval":
    """Widen by the rounding of so many `operations`, in proportion, so that an exact zero stays exact."""
    step = 2 * ROUNDOFF * operations
    return Interval(low * (1 - np.copysign(step, low)), high * (1 + np.copysign(step, high)))


def all_finite(array: Array) -> bool:
    """Test finiteness with one sum. If the sum overflows, the caller only takes its slower path."""
    return math.isfinite(array if isinstance(array, float) else np.add.reduce(array, None))


def hull(*points: Array) -> "Interval":
    return Interval(reduce(np.minimum, points), reduce(np.maximum, points))


class Interval(NamedTuple):
    low: Array
    high: Array

    def each(self, function: Callable[[Array], Array]) -> "Interval":
        """Apply an exact, order-preserving function, such as indexing, to both ends."""
        return Interval(function(self.low), function(self.high))

    def monotone(self, function: Callable[[Array], Array]) -> "Interval":
        return outward(*hull(function(self.low), function(self.high)))

    def plus(self, other: "Interval") -> "Interval":
        return outward(self.low + other.low, self.high + other.high)

    def negated(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def times(self, other: "Interval") -> "Interval":
        return outward(*hull(*[a * b for a in self for b in other]))

    def times_or_zero(self, other: "Interval") -> "Interval":
        """Multiply, with 0 times anything, even infinity or NaN, taken as 0."""
        product = self.times(other)
        if all_finite(product.low):
            return product
        return outward(*hull(*(np.where((a == 0) | (b == 0), 0.0, a * b) for a in self for b in other)))

    def scaled(self, factor: "Interval") -> "Interval":
        """Multiply a gradient, whose last axis runs over the unknowns, by a factor. Zero stays zero."""
        return self.times_or_zero(Interval(*(np.asarray(end)[..., None] for end in factor)))

    def reciprocal(self) -> "Interval":
        spans_zero = (self.low < 0) & (self.high >= 0)  # 1/0 is +inf, however zero was reached
        low, high = 1 / (self.high + 0.0), 1 / (self.low + 0.0)
        return outward(np.where(spans_zero, -np.inf, low), np.where(spans_zero, np.inf, high))

    def power(self, exponent: Array) -> "Interval":
        spans_zero = (self.low < 0) & (self.high >= 0)
        turns = (np.where(spans_zero, zero, self.low) for zero in (0.0, -0.0))
        return outward(*hull(*(np.power(base, exponent) for base in (*self, *turns))))

    def magnitude(self) -> "Interval":
        return Interval(np.maximum(0.0, np.maximum(self.low, -self.high)), np.maximum(-self.low, self.high))

    def joined(self, other: "Interval") -> "Interval":
        return Interval(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    def within(self, other: "Interval") -> "Interval":
        """Intersect two enclosures of the same quantity."""
        return Interval(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    def where(self, keep: Array, other: "Interval") -> "Interval":
        return Interval(np.where(keep, self.low, other.low), np.where(keep, self.high, other.high))


@entity
class Enclosure:
    """Bounds on a number over a box of worlds, or within a confidence interval.

    `gradient` encloses the derivative along each side of the box, per half of that side's length, on an extra
    last axis. It is None where nothing is known about it.
    """

    bounds: Interval
    gradient: Interval | None = None


ZERO = Interval(np.float64(0), np.float64(0))
ONE = Interval(np.float64(1), np.float64(1))
UNSURE = Interval(np.float64(np.nan), np.float64(np.nan))
EVERYTHING = Interval(np.float64(-np.inf), np.float64(np.inf))
