"""Interval arithmetic on arrays, rounded outwards. An end that is NaN means "perhaps undefined"."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a numpy array or scalar; numpy's own types cannot follow broadcasting

# The most that one floating-point operation is off by, relatively, with room for second-order terms.
ROUNDOFF = 1.01 * 2.0**-53


def outward(low: Array, high: Array, operations: Array = 1) -> "Interval":
    """Widen in proportion, so that an exact zero stays exact."""
    step = 2 * ROUNDOFF * operations
    return Interval(low * (1 - np.copysign(step, low)), high * (1 + np.copysign(step, high)))


def all_finite(array: Array) -> bool:
    """Quickly, since what is not finite is rare and needs care. A sum that overflows only costs that care."""
    return math.isfinite(array if isinstance(array, float) else np.add.reduce(array, None))


def hull(*points: Array) -> "Interval":
    return Interval(reduce(np.minimum, points), reduce(np.maximum, points))


class Interval(NamedTuple):
    low: Array
    high: Array

    def each(self, function: Callable[[Array], Array]) -> "Interval":
        """Apply to both ends something that is exact and keeps their order, such as indexing."""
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
        """The product, if 0 times anything is 0."""
        product = self.times(other)
        if all_finite(product.low):
            return product
        return outward(*hull(*(np.where((a == 0) | (b == 0), 0.0, a * b) for a in self for b in other)))

    def scaled(self, factor: "Interval") -> "Interval":
        """A slope, whose last axis runs over the unknowns, times a factor. No change stays no change."""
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
        """What two enclosures of the same thing leave."""
        return Interval(np.maximum(self.low, other.low), np.minimum(self.high, other.high))

    def where(self, keep: Array, other: "Interval") -> "Interval":
        return Interval(np.where(keep, self.low, other.low), np.where(keep, self.high, other.high))


ZERO = Interval(np.float64(0), np.float64(0))
ONE = Interval(np.float64(1), np.float64(1))
UNSURE = Interval(np.float64(np.nan), np.float64(np.nan))
EVERYTHING = Interval(np.float64(-np.inf), np.float64(np.inf))
