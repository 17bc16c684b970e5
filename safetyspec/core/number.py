"""Arrays of numbers with a running error bound and an optional enclosure.

Every statistic is computed on these, so one piece of code gives its value, a bound on its rounding error
and, where an input is only known to lie in an interval, an enclosure of the result. Enclosures intersect
interval arithmetic with the mean value form. NaN means undefined and infinity is a value, so callers switch
numpy's warnings off.

>>> total = Number.of(0.1) + 0.2
>>> bool(abs(total.value - 0.3) <= total.error)
True
"""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from safetyspec.core.batch import Members, aligned, batch_of, batchable
from safetyspec.core.interval import EVERYTHING, ONE, ROUNDOFF, UNSURE, Array, Interval, all_finite, outward
from safetyspec.core.interval import Enclosure as Enclosure

Operand: TypeAlias = "Number | float | np.ndarray[Any, Any]"
_ENCLOSURE = attrgetter("enclosure")
_NO_ERROR = np.float64(0)
AS_GOOD_AS_INFINITE = 1e9  # the least quotient that counts as infinite when its denominator rounds to 0
_NEAR_UNDERFLOW = 1e-290
_BLOCK = 16  # numpy adds up to so many entries one after another
_STEADY = 1e-9  # a total that moves by less than this share of itself is as good as constant


class Number:
    """A `value` (at the centre of the box, if any), its rounding `error`, and perhaps an `enclosure`."""

    __slots__ = ("enclosure", "error", "value")
    __array_ufunc__ = None  # makes `array * number` come here

    def __init__(self, value: Array, error: Array, enclosure: Enclosure | None = None) -> None:
        self.value, self.error, self.enclosure = value, error, enclosure

    @staticmethod
    def exact(value: Array) -> "Number":
        if isinstance(value, float | int):
            return Number(np.float64(value), _NO_ERROR)
        value = np.asarray(value, float)
        return Number(value[()], np.zeros(value.shape)[()])

    @staticmethod
    def of(value: Operand) -> "Number":
        """Convert a number read from text: a whole number is exact, and any other was rounded once."""
        if isinstance(value, Number):
            return value
        if isinstance(value, float | int):
            return Number(np.float64(value), np.float64(ROUNDOFF * abs(value) if value % 1 > 0 else 0))
        floats = np.asarray(value, float)
        fractional = floats != np.rint(floats)
        if not np.count_nonzero(fractional):
            return Number(floats, np.zeros(floats.shape))
        return Number(floats, np.where(fractional, ROUNDOFF * abs(floats), 0.0))

    @staticmethod
    def unknown(low: Array, high: Array, side: int, sides: int) -> "Number":
        """Make the variable for one `side` of a box, from `low` to `high` as they were before rounding."""
        centre, gradient = Number.of(low / 2 + high / 2), np.zeros((*np.shape(low), sides))
        ends = Interval(Number.of(low).bounds.low, Number.of(high).bounds.high)
        radius = np.maximum(ends.high - centre.value, centre.value - ends.low)
        gradient[..., side] = np.where(low < high, np.nextafter(radius, np.inf), 0.0)
        return Number(centre.value, centre.error, Enclosure(ends, Interval(gradient, gradient)))

    @staticmethod
    def stack(numbers: Sequence["Number"]) -> "Number":
        """Join numbers of one shape along a new first axis."""
        if batch := batch_of(numbers):
            batch.make_room(len(numbers) * np.size(numbers[0].value))
            shape = (*np.shape(numbers[0].value), batch.size)
            return batch.number(Number.stack([aligned(number).broadcast(shape) for number in numbers]))

        def gather(intervals: Sequence[Interval]) -> Interval:
            shape = max(np.shape(each.low) for each in intervals)  # a constant's gradient has one side
            return Interval(*map(np.array, zip(*(_spread(each, shape) for each in intervals), strict=True)))

        return derive(
            np.array([number.value for number in numbers], float),
            np.array([number.error for number in numbers], float),
            numbers,
            lambda *bounds: gather(bounds),
            lambda *gradients: gather(gradients),
        )

    def between(self, low: Array, high: Array) -> "Number":
        """Return this value with the given enclosure and no gradient."""
        return Number(
            self.value, self.error, Enclosure(Interval(np.asarray(low, float), np.asarray(high, float)))
        )

    @property
    def bounds(self) -> Interval:
        if self.enclosure is not None:
            return self.enclosure.bounds
        if isinstance(self.error, float) and not self.error:
            return Interval(self.value, self.value)
        low, high = self.value - self.error, self.value + self.error
        return outward(low, high, self.error > 0)

    @property
    def gradient(self) -> Interval | None:
        if self.enclosure is not None:
            return self.enclosure.gradient
        flat = np.zeros((*np.shape(self.value), 1))
        return Interval(flat, flat)

    @property
    def is_zero(self) -> Array:
        """Mark the entries that are exactly 0 throughout their enclosure."""
        if self.enclosure is None:
            return self.value == 0
        return (self.enclosure.bounds.low == 0) & (self.enclosure.bounds.high == 0)

    @property
    def underflowed(self) -> Array:
        """Mark the entries that stand in for a positive number too small for a float."""
        return (self.value > 0) & (self.value <= 4 * self.error) & (self.value < _NEAR_UNDERFLOW)

    def __float__(self) -> float:
        return float(self.value)

    def __len__(self) -> int:
        return len(self.value)

    def __repr__(self) -> str:
        return f"Number({self.value} ± {self.error}{f' in {self.bounds}' if self.enclosure else ''})"

    def rearranged(self, move: Callable[[Array], Array]) -> "Number":
        """Reorder entries with `move`, which must leave the gradient's trailing axis alone."""
        if isinstance(self.enclosure, Members):
            (batch := self.enclosure.batch).make_room(np.size(move(self.value)))
            with np.errstate(under="raise"):
                return batch.number(self.enclosure.each.rearranged(move))
        enclosure = self.enclosure and Enclosure(
            self.enclosure.bounds.each(move), self.gradient and self.gradient.each(move)
        )
        return Number(move(self.value), move(self.error), enclosure)

    def __getitem__(self, index: Any) -> "Number":
        if self.enclosure is None:
            return Number(self.value[index], self.error[index])
        return self.rearranged(lambda array: array[index])

    def reshape(self, *shape: int) -> "Number":
        own = np.ndim(self.value)
        return self.rearranged(lambda array: np.reshape(array, shape + np.shape(array)[own:]))

    def broadcast(self, shape: tuple[int, ...]) -> "Number":
        own = np.ndim(self.value)
        return self.rearranged(lambda array: np.broadcast_to(array, shape + np.shape(array)[own:]))

    def repeated(self, count: int) -> "Number":
        """Broadcast a scalar to `count` rows. An array is returned as it is."""
        return self if np.ndim(self.value) else self.broadcast((count,))

    @batchable(1)
    def __neg__(self) -> "Number":
        enclosure = self.enclosure and Enclosure(
            self.bounds.negated(), self.gradient and self.gradient.negated()
        )
        return Number(-self.value, self.error, enclosure)

    @batchable(2)
    def __add__(self, operand: Operand) -> "Number":
        other = Number.of(operand)
        value = self.value + other.value
        error = self.error + other.error + ROUNDOFF * abs(value)
        return derive(value, error, (self, other), Interval.plus, Interval.plus)

    @batchable(2)
    def __mul__(self, operand: Operand) -> "Number":
        other = Number.of(operand)
        value = self.value * other.value
        error = (abs(self.value) + self.error) * other.error + abs(other.value) * self.error
        return derive(
            value,
            error + ROUNDOFF * abs(value),
            (self, other),
            Interval.times,
            lambda mine, its: mine.scaled(other.bounds).plus(its.scaled(self.bounds)),
        )

    @batchable(2)
    def __truediv__(self, operand: Operand) -> "Number":
        other = Number.of(operand).flush_to_zero()
        # A tiny numerator over a denominator within rounding of 0 could give anything, so it is 0/0.
        lost = (other.value == 0) & (np.abs(self.value) <= self.error + AS_GOOD_AS_INFINITE * other.error)
        top = np.where(lost, 0.0, self.value)
        value = top / (other.value + 0.0)
        error = (self.error + np.abs(value) * other.error) / (np.abs(other.value) - other.error)

        def gradient(mine: Interval, its: Interval) -> Interval:
            inverse = other.bounds.reciprocal()
            return mine.plus(its.scaled(self.bounds.times(inverse)).negated()).scaled(inverse)

        error = np.where(np.isinf(other.value), 0.0, error) + ROUNDOFF * np.abs(value)
        return derive(value, error, (self, other), lambda a, b: a.times(b.reciprocal()), gradient)

    def __sub__(self, operand: Operand) -> "Number":
        return self + -Number.of(operand)

    def __rsub__(self, operand: Operand) -> "Number":
        return -self + operand

    def __rtruediv__(self, operand: Operand) -> "Number":
        return Number.of(operand) / self

    __radd__ = __add__
    __rmul__ = __mul__

    @batchable(1)
    def flush_to_zero(self) -> "Number":
        """Replace each value that is within its rounding error of 0 by 0."""
        lost = np.abs(self.value) <= self.error
        return Number(np.where(lost, 0.0, self.value), self.error, self.enclosure)

    @batchable(1)
    def clipped(self, low: float, high: float) -> "Number":
        """Clip a number that lies between `low` and `high` in exact arithmetic."""

        def clip(array: Array) -> Array:
            inside = isinstance(array, float) and low <= array <= high
            return array if inside else np.minimum(np.maximum(array, low), high)

        enclosure = self.enclosure and Enclosure(self.bounds.each(clip), self.gradient)
        return Number(clip(self.value), self.error, enclosure)

    def _summed(self, add: Callable[[Array], Array], roundings: Array) -> "Number":
        """Add entries up. `roundings` is one count, or one for each entry along the result's first axis."""

        def step(like: Array) -> Array:
            extra = (slice(None),) + (None,) * (np.ndim(like) - 1)
            return ROUNDOFF * (roundings[extra] if np.ndim(roundings) else roundings)

        def total(parts: Interval) -> Interval:
            return _added(parts, add, step(parts.low))

        error = add(self.error) + step(self.value) * add(np.abs(self.value))
        return derive(add(self.value), error, (self,), total, total)

    @batchable(1)
    def sum(self, axis: int = 0) -> "Number":
        count = np.shape(self.value)[axis]
        roundings = _pairwise(count) if np.ndim(self.value) == 1 else count
        return self._summed(lambda array: np.add.reduce(array, axis), roundings)

    @batchable(1)
    def sum_runs(self, starts: Array) -> "Number":
        """Sum each run of consecutive entries, given where the runs start."""
        if len(starts) == len(self):
            return self
        lengths = np.concatenate([starts[1:], [len(self)]]) - starts
        roundings = lengths - 1 if len(self) <= _BLOCK or self.value.ndim > 1 else _pairwise(lengths)
        return self._summed(lambda array: np.add.reduceat(array, starts), roundings)

    @batchable(1)
    def cumsum(self) -> "Number":
        return self._summed(lambda array: np.cumsum(array, 0), np.arange(len(self)))

    @batchable(1)
    def shares(self, is_steady: bool = False) -> "Number":
        """Divide each weight by the sum. This is tighter than `/`, as a weight is in its own denominator.

        The sum `is_steady` if it is known to be the same throughout a box.
        """
        total = self.sum()
        value = self.value / total.value
        error = (self.error * (1 - value) + value * (np.add.reduce(self.error) - self.error)) / total.value
        error = error + ROUNDOFF * (1 + _pairwise(len(self)) if value.ndim == 1 else len(self)) * value
        if self.enclosure is None:
            return Number(value, error)

        (low, high), rest, whole = self.bounds, _others(self.bounds), total.bounds
        if is_steady:
            whole = whole.within(Number(total.value, 2 * total.error).bounds)
        least, most = np.maximum(high + rest.low, whole.low), np.minimum(low + rest.high, whole.high)
        share = outward(low / most, high / least, 2).each(lambda end: np.minimum(end, 1.0))

        def gradient(own: Interval) -> Interval:
            assert total.gradient is not None
            if is_steady:  # each gains what the others lose
                change = own.within(_others(own).negated())
            elif np.all(whole.high - whole.low <= _STEADY * whole.low):
                change = own.plus(total.gradient.scaled(share).negated())
            else:
                change = own.scaled(ONE.plus(share.negated())).plus(_others(own).scaled(share).negated())
            return change.scaled(whole.reciprocal())

        return derive(value, error, (self,), lambda _: share.where(whole.low > 0, UNSURE), gradient)


def _others(parts: Interval) -> Interval:
    """Sum all entries but each one in turn. Subtracting from the total would lose the far smaller ones."""

    def beside(array: Array) -> Array:
        found = np.zeros(array.shape)
        found[1:] += np.cumsum(array[:-1], 0)
        found[:-1] += np.cumsum(array[:0:-1], 0)[::-1]
        return found

    return _added(parts, beside, ROUNDOFF * len(parts.low))


def _added(parts: Interval, add: Callable[[Array], Array], step: Array) -> Interval:
    """Sum both ends, and widen by `step` times the sum of magnitudes to cover rounding."""
    low, high = (np.abs(end if all_finite(end) else np.where(np.isfinite(end), end, 0.0)) for end in parts)
    return Interval(add(parts.low) - add(low) * step, add(parts.high) + add(high) * step)


def _pairwise(count: Array) -> Array:
    """Count the roundings that an entry goes through in numpy's pairwise sum of `count` entries."""
    if isinstance(count, int) and count <= _BLOCK:
        return max(count - 1, 0)
    return np.minimum(np.maximum(count - 1, 0), _BLOCK + np.log2(np.maximum(count, 1)))


def derive(
    value: Array,
    error: Array,
    operands: Sequence[Number],
    bounds: Callable[..., Interval],
    gradient: Callable[..., Interval],
) -> Number:
    """Build an operation's result, given the rules for its `bounds` and `gradient` from the operands'."""
    finite = all_finite(value)
    if not finite:
        error = np.where(np.isfinite(value), error, 0.0)
    if not any(map(_ENCLOSURE, operands)):
        return Number(value, error)
    shape = np.shape(value)
    found = bounds(*[operand.bounds for operand in operands])
    if not all_finite(middle := found.low + found.high):
        # Between the two infinities there may be an ∞ − ∞, a 0 · ∞ or a 0/0 that no corner shows.
        found = UNSURE.where(np.isnan(middle), found)
    found = _spread(found, shape)
    gradients = [operand.gradient for operand in operands]
    if None in gradients:
        return Number(value, error, Enclosure(found))
    change = gradient(*gradients)
    if not all_finite(change.low + change.high):
        change = EVERYTHING.where(np.isnan(change.low) | np.isnan(change.high), change)
    change = _spread(change, (*shape, np.shape(change.low)[-1]))
    # The mean value theorem gives a second enclosure, whose excess shrinks with the square of the box.
    radius = np.add.reduce(np.maximum(-change.low, change.high), -1) + error
    centred = outward(value - radius, value + radius, radius > 0)
    if not (finite and all_finite(radius)):
        centred = centred.where(np.isfinite(value) & np.isfinite(radius), EVERYTHING)
    return Number(value, error, Enclosure(found.within(centred), change))


def _spread(interval: Interval, shape: tuple[int, ...]) -> Interval:
    if np.shape(interval.low) == np.shape(interval.high) == shape:
        return interval
    return interval.each(lambda end: end + np.zeros(shape))


UNDEFINED = Number.exact(np.nan)
