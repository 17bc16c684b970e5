"""Functions, comparisons and logic on `Number`s. Only `at_least` decides when rounding makes a tie.

A truth value is the number 1 or 0, or NaN where undefined. Its enclosure is [0, 1] where it can be either.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from safetyspec.core.batch import batchable
from safetyspec.core.interval import (
    EVERYTHING,
    ONE,
    ROUNDOFF,
    UNSURE,
    ZERO,
    Array,
    Interval,
    all_finite,
    hull,
    outward,
)
from safetyspec.core.number import UNDEFINED, Enclosure, Number, Operand, derive

# The relative gap that outward rounding can open between two equal numbers.
_ENCLOSING = 10 * ROUNDOFF
# Sides whose rounding error is past this share of 1 and of their size have lost their digits, as a quotient
# of two underflows has. Calling them equal would pass a bound and its opposite, so they are left undecided.
MAX_COMPARISON_ERROR = 0.01
BINOMIAL_ROUNDINGS = 16  # of ln n!, by which the logarithm of a binomial coefficient may be off

Image = Callable[[Interval], Interval]


@batchable(1)
def _apply(
    x: Number, function: Callable[[Array], Array], image: Image, derivative: Image, floor: float
) -> Number:
    """Apply a function whose domain starts at `floor`. An `x` within rounding of the floor is at it."""
    at = np.where(np.abs(x.value - floor) <= x.error, floor, x.value)
    value = function(at)
    # Twice the error is at least one step between floats, so the ends really differ from the value.
    near = image(Interval(np.maximum(at - 2 * x.error, floor), at + 2 * x.error))
    error = np.maximum(near.high - value, value - near.low)
    return derive(value, error, (x,), image, lambda gradient: gradient.scaled(derivative(x.bounds)))


def _increasing(
    x: Number, function: Callable[[Array], Array], derivative: Image, floor: float = 0.0
) -> Number:
    return _apply(x, function, lambda bounds: bounds.monotone(function), derivative, floor)


def exp(x: Number) -> Number:
    return _increasing(x, np.exp, lambda bounds: bounds.monotone(np.exp), -np.inf)


def _ln(x: Number) -> Number:
    return _increasing(x, np.log, Interval.reciprocal)


@batchable(1)
def ln(x: Number) -> Number:
    lost = x.underflowed
    return choose(Number.exact(lost), UNDEFINED, _ln(x)) if np.count_nonzero(lost) else _ln(x)


def log2(x: Number) -> Number:
    return ln(x) / float(np.log(2))


def log10(x: Number) -> Number:
    return ln(x) / float(np.log(10))


def sqrt(x: Number) -> Number:
    return _increasing(x, np.sqrt, lambda bounds: bounds.monotone(lambda end: 0.5 / np.sqrt(end + 0.0)))


@batchable(1)
def absolute(x: Number) -> Number:
    def sign(bounds: Interval) -> Interval:
        return Interval(np.where(bounds.low >= 0, 1.0, -1.0), np.where(bounds.high > 0, 1.0, -1.0))

    def gradient(own: Interval) -> Interval:
        return own.scaled(hull(*sign(x.bounds)))

    return derive(np.abs(x.value), x.error, (x,), Interval.magnitude, gradient)


def xlnx(x: Number) -> Number:
    """Compute x ln x, which is 0 at 0."""

    def function(at: Array) -> Array:
        return np.where(at == 0, 0.0, at * np.log(at))

    def image(bounds: Interval) -> Interval:
        lowest = np.clip(1 / np.e, *bounds)
        return outward(*hull(function(bounds.low), function(bounds.high), function(lowest)), 2)

    return _apply(x, function, image, lambda bounds: bounds.monotone(np.log).plus(ONE), 0.0)


@batchable(2)
def xlny(x: Number, y: Number) -> Number:
    """Compute x ln y, which is 0 where x is. An underflowed y is taken at face value."""
    log = _ln(Number(y.value, np.where(y.underflowed, 0.0, y.error), y.enclosure))
    product = Number(x.value, x.error) * Number(log.value, log.error)
    return derive(
        np.where(x.value == 0, 0.0, product.value),
        product.error,
        (x, log),
        Interval.times_or_zero if x.enclosure is None or not np.isnan(log.bounds).any() else Interval.times,
        lambda first, second: first.scaled(log.bounds).plus(second.scaled(x.bounds)),
    )


@batchable(2)
def power(base: Number, exponent: Number) -> Number:
    whole = np.rint(exponent.value)
    k: Array = np.where(np.abs(exponent.value - whole) <= exponent.error, whole, exponent.value)
    at: Array = np.where((k != whole) | (k < 0), base.flush_to_zero().value + 0.0, base.value + 0.0)
    # To numpy, NaN ^ 0 and 1 ^ NaN are 1.
    value = np.where(np.isnan(at) | np.isnan(k), np.nan, np.power(at, k))[()]
    by_base = np.abs(np.power(np.abs(at) + 2 * base.error, k) - np.abs(value))
    constant = (k == whole) | (at == 0)
    by_exponent = np.where(constant, 0.0, np.abs(value * np.log(np.abs(at))) * exponent.error)
    error = np.where(np.isinf(at), 0.0, by_base + by_exponent + 2 * ROUNDOFF * np.abs(value))
    if exponent.enclosure is not None:
        return Number(value, error, exp(exponent * ln(base)).enclosure)

    def gradient(own: Interval) -> Interval:
        return own.scaled(base.bounds.power(k - 1).times(Interval(k, k)))

    return derive(value, error, (base,), lambda bounds: bounds.power(k), gradient)


@batchable(2)
def minimum(a: Number, b: Number) -> Number:
    def gradient(first: Interval, second: Interval) -> Interval:
        below, above = a.bounds.high <= b.bounds.low, b.bounds.high <= a.bounds.low
        return first.where(below[..., None], second.where(above[..., None], first.joined(second)))

    return derive(
        np.minimum(a.value, b.value),
        np.where(a.value <= b.value, a.error, b.error),
        (a, b),
        lambda first, second: Interval(*map(np.minimum, first, second)),
        gradient,
    )


def maximum(a: Number, b: Number) -> Number:
    return -minimum(-a, -b)


def smallest(x: Number) -> Number:
    """Return the least entry of an array."""
    if x.enclosure is None:
        return x[np.argmin(x.value)]
    return reduce(minimum, (x[index] for index in range(len(x))))


def largest(x: Number) -> Number:
    return -smallest(-x)


@batchable(2)
def difference(a: Number, b: Operand) -> Number:
    """Compute a − b, with ∞ − ∞ taken as 0."""
    other = Number.of(b)
    gap = a - other
    if all_finite(gap.value) and (gap.enclosure is None or all_finite(gap.bounds.low)):
        return gap

    def apart(first: Array, second: Array) -> Array:
        return np.where(first == second, 0.0, first - second)

    ends = outward(apart(a.bounds.low, other.bounds.high), apart(a.bounds.high, other.bounds.low))
    enclosure = gap.enclosure and Enclosure(ends.where(np.isnan(gap.bounds).any(0), gap.bounds), gap.gradient)
    return Number(apart(a.value, other.value), gap.error, enclosure)


def _are_apart(a: Number, b: Number) -> bool:
    """Tell whether these are two single numbers that are too far apart for rounding to matter."""
    if a.enclosure or b.enclosure or not (isinstance(a.value, float) and isinstance(b.value, float)):
        return False
    return bool(2 * (a.error + b.error) < abs(a.value - b.value) < np.inf)


@batchable(2)
def at_least(a: Number, b: Operand) -> Number:
    """Test a ≥ b. Sides that differ by no more than their rounding errors are equal.

    >>> float(at_least(Number.of(0.3), Number.of(0.1) + 0.2))
    1.0
    """
    other = Number.of(b)
    if _are_apart(a, other):
        return Number.exact(float(a.value > other.value))
    gap = difference(a, other)
    value = 1.0 * (gap.value >= -gap.error)
    if not all_finite(gap.value + gap.error):
        value = np.where(np.isnan(gap.value) | ~np.isfinite(gap.error), np.nan, value)
    vague: Array = False
    imprecise = gap.error > MAX_COMPARISON_ERROR
    if imprecise if isinstance(gap.error, float) else imprecise.any():
        size = np.maximum(np.abs(a.value), 1.0)
        vague = (np.abs(gap.value) <= gap.error) & (gap.error > MAX_COMPARISON_ERROR * size)
        value = np.where(vague, np.nan, value)
    if gap.enclosure is None:
        return Number.exact(value)
    low, high = gap.bounds
    nearest = np.minimum(np.abs(a.bounds.low), np.abs(other.bounds.high))
    # The sides are also equal where they only touch, and over a box in which only rounding parts them.
    touching = (low > -_ENCLOSING * nearest) & (low > -np.inf)
    tied = (np.abs(gap.value) <= gap.error) & (np.maximum(-low, high) <= 5 * gap.error)
    always = (low >= 0) | touching | (tied & np.logical_not(vague))
    truth = UNSURE.where(np.isnan(low) | np.isnan(high), Interval(1.0 * always, 1.0 * (always | (high >= 0))))
    step = Interval(0.0, np.where(truth.low == truth.high, 0.0, np.inf))
    return Number(
        value, np.zeros(np.shape(value)), Enclosure(truth, gap.gradient and gap.gradient.scaled(step))
    )


def equal(a: Number, b: Operand) -> Number:
    return both(at_least(a, b), at_least(Number.of(b), a))


@batchable(1)
def negation(truth: Number) -> Number:
    enclosure = truth.enclosure and Enclosure(
        Interval(1 - truth.bounds.high, 1 - truth.bounds.low), truth.gradient and truth.gradient.negated()
    )
    return Number(1 - truth.value, truth.error, enclosure)


@batchable(2)
def both(a: Number, b: Number) -> Number:
    """Compute Kleene's `and`: false if either is false, even when the other is undefined."""

    def conjunction(first: Array, second: Array) -> Array:
        return np.where((first == 0) | (second == 0), 0.0, np.minimum(first, second))

    value = conjunction(a.value, b.value)
    if a.enclosure is None and b.enclosure is None:
        return Number.exact(value)
    high = conjunction(a.bounds.high, b.bounds.high)
    low = np.where(np.isnan(high), np.nan, conjunction(a.bounds.low, b.bounds.low))
    gradient = (
        a.gradient
        and b.gradient
        and a.gradient.joined(b.gradient).joined(ZERO).scaled(Interval(0.0, 1.0 * (low != high)))
    )
    return Number(value, np.zeros(value.shape), Enclosure(Interval(low, high), gradient))


def either(a: Number, b: Number) -> Number:
    return negation(both(negation(a), negation(b)))


def every(truths: Number) -> Number:
    return at_least(Number.exact(0.5), negation(truths).sum())


@batchable(3)
def choose(truth: Number, a: Number, b: Number) -> Number:
    """Select `a` where `truth` holds and `b` elsewhere. The one not selected may be undefined."""
    yes, no = truth.bounds.low == 1, truth.bounds.high == 0

    def bounds(own: Interval, first: Interval, second: Interval) -> Interval:
        mixed = first.joined(second).each(lambda end: np.where(np.isnan(own.low + own.high), np.nan, end))
        return first.where(yes, second.where(no, mixed))

    def gradient(own: Interval, first: Interval, second: Interval) -> Interval:
        mixed = first.joined(second).plus(own.scaled(a.bounds.plus(b.bounds.negated())))
        return first.where(yes[..., None], second.where(no[..., None], mixed))

    value = np.where(truth.value == 1, a.value, np.where(truth.value == 0, b.value, np.nan))
    return derive(value, np.where(truth.value == 1, a.error, b.error), (truth, a, b), bounds, gradient)


@batchable(2)
def binomial(n: Number, k: Number) -> Number:
    """Compute the binomial coefficient of whole numbers, which is 0 unless 0 ≤ k ≤ n."""
    from scipy.special import gammaln

    def coefficient(a: Array, b: Array) -> tuple[Array, Array]:
        value = np.round(np.exp(gammaln(a + 1) - gammaln(b + 1) - gammaln(a - b + 1)))
        error = value * BINOMIAL_ROUNDINGS * ROUNDOFF * (1 + gammaln(a + 1))
        is_zero = (b < 0) | (b > a)
        return np.where(is_zero, 0.0, value), np.where(is_zero | (error < 0.5), 0.0, error)

    def bounds(a: Interval, b: Interval) -> Interval:
        value, error = coefficient(np.round(a.low), np.round(b.low))
        is_point = (a.high - a.low < 1e-9) & (b.high - b.low < 1e-9) & whole
        return Interval(value - error, value + error).where(is_point, UNSURE)

    def gradient(first: Interval, second: Interval) -> Interval:
        return first.plus(second).plus(EVERYTHING)  # it is defined only at isolated points

    a, b = np.round(n.value), np.round(k.value)
    whole = (np.abs(n.value - a) <= n.error) & (np.abs(k.value - b) <= k.error)
    value, error = coefficient(a, b)
    return derive(np.where(whole, value, np.nan), error, (n, k), bounds, gradient)


@batchable(1)
def look_up(code: Number, table: Array) -> Number:
    """Return the entry of `table` at each code."""
    if all_finite(code.value):
        found = Number.of(table[np.asarray(code.value, np.intp)])
    else:
        known = ~np.isnan(code.value)
        found = Number.of(np.where(known, table[np.where(known, code.value, 0).astype(np.intp)], np.nan))
    if code.enclosure is None:
        return found
    width = code.bounds.high - code.bounds.low
    settled = width < 0.5
    anything = Interval(np.min(table) + 0 * width, np.max(table) + 0 * width)
    gradient = code.gradient and code.gradient.scaled(ZERO.where(settled, EVERYTHING))
    return Number(found.value, found.error, Enclosure(found.bounds.where(settled, anything), gradient))
