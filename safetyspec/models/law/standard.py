"""The few variables of which every named law is a rising function.

Tails are given as logarithms, so that a condition far out in one still has a probability.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

import numpy as np

from safetyspec.core.functions import ln, maximum, minimum, power, xlny
from safetyspec.core.interval import ROUNDOFF, ZERO, Array, Interval, hull, outward
from safetyspec.core.number import Enclosure, Number, derive
from safetyspec.models.law.incomplete import log_beta_tail, log_gamma_tail, special


def monotone(
    function: Callable[..., Array],
    operands: Sequence[Number],
    partials: Sequence[Callable[[], Interval] | None],
    roundings: Callable[[Array], Array],
) -> Number:
    """Apply a function that is monotone in each operand, bounding it by the corners of their ranges.

    It is off by so many `roundings`. `partials` enclose its derivatives, where they are known.
    """
    at = [operand.value for operand in operands]
    value = function(*at)
    error = ROUNDOFF * roundings(value) * np.abs(value)
    for index, operand in enumerate(operands):
        if np.any(operand.error):
            ends = (function(*at[:index], end, *at[index + 1 :]) for end in _rounded(operand))
            error = error + reduce(np.fmax, (np.abs(end - value) for end in ends))
    if all(operand.enclosure is None for operand in operands):
        return Number(value, np.where(np.isfinite(value), error, 0.0))
    corners = product(
        *(each.bounds if each.enclosure or np.any(each.error) else [each.value] for each in operands)
    )
    low, high = hull(*(function(*corner) for corner in corners))
    bounds = outward(low, high, np.maximum(roundings(low), roundings(high)))
    moving = [
        (operand, partial) for operand, partial in zip(operands, partials, strict=True) if operand.enclosure
    ]
    known = [partial for _, partial in moving if partial]
    if len(known) < len(moving):
        return Number(value, np.where(np.isfinite(value), error, 0.0), Enclosure(bounds))

    def gradient(*gradients: Interval) -> Interval:
        changes = (own.scaled(partial()) for own, partial in zip(gradients, known, strict=True))
        return reduce(Interval.plus, changes, ZERO)

    return derive(value, error, [operand for operand, _ in moving], lambda *_: bounds, gradient)


def _with_sign(sign: int) -> Callable[[], Interval]:
    """Enclose a derivative of which only the sign is known. That is enough to find the worst end."""
    return lambda: hull(np.float64(0), sign * np.float64(np.inf))


def _rounded(x: Number) -> tuple[Array, Array]:
    return x.value - 2 * x.error, x.value + 2 * x.error


def log_gamma(x: Number) -> Number:
    """Compute ln Γ(x) by the recurrence from x + 2, where it is monotone."""
    above = x + 2

    def digamma() -> Interval:
        return outward(*above.bounds.each(special().digamma), 8)

    return monotone(special().gammaln, [above], [digamma], lambda _: 8) - ln(x) - ln(x + 1)


class Standard(ABC):
    """A law without location or scale. Each tail is monotone in each of its `shape` parameters."""

    low, high = 0.0, np.inf
    roundings = 4  # that a tail near 1 is off by

    def __init__(self, *shape: Number) -> None:
        self.shape = shape

    @abstractmethod
    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        """ln P(Z > z) if `upper`, else ln P(Z ≤ z)."""

    @abstractmethod
    def partials(self, z: Number, shift: float) -> Sequence[Callable[[], Interval] | None]:
        """Enclose the derivatives of P(Z ≤ z) / exp(shift) by z and by each shape parameter."""

    @abstractmethod
    def quantiles(self, levels: Array) -> Array:
        """Invert the cdf at levels in (0, 1), in the centre of a box."""

    def centred_log_tail(self, upper: bool, z: Array) -> Array:
        return self.log_tail(upper, np.clip(z, self.low, self.high), *(part.value for part in self.shape))

    def tail(self, upper: bool, z: Number, shift: float) -> Number:
        """Compute a tail's probability divided by exp(shift)."""

        def probability(at: Array, *shape: Array) -> Array:
            return np.exp(self.log_tail(upper, np.clip(at, self.low, self.high), *shape) - shift)

        def roundings(value: Array) -> Array:
            return self.roundings * (1 + np.where(value > 0, np.abs(np.log(value) + shift), 0.0))

        def signed(partial: Callable[[], Interval]) -> Callable[[], Interval]:
            return (lambda: partial().negated()) if upper else partial

        partials = [partial and signed(partial) for partial in self.partials(z, shift)]
        return monotone(probability, [z, *self.shape], partials, roundings)


class Smooth(Standard):
    directions: tuple[int, ...] = ()  # in which the variable moves as each of its shape parameters rises
    least_inverted = -np.inf  # the logarithm of the tail at which `inverse` gives out

    @abstractmethod
    def log_density(self, z: Number) -> Number: ...

    @abstractmethod
    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array: ...

    def partials(self, z: Number, shift: float) -> Sequence[Callable[[], Interval] | None]:
        def density() -> Interval:
            inside = z.between(*z.bounds).clipped(self.low, self.high)
            return (self.log_density(inside) - shift).bounds.monotone(np.exp)

        return [density, *(_with_sign(-direction) for direction in self.directions)]

    def quantiles(self, levels: Array) -> Array:
        return self.inverse(False, np.log(levels), *(part.value for part in self.shape))

    def edges(self, log_below: Array, log_above: Array) -> Number:
        """Invert the cdf at fixed levels, given by both their tails, as the shape moves over a box."""

        def points(*shape: Array) -> Array:
            lower, upper = self.inverse(False, log_below, *shape), self.inverse(True, log_above, *shape)
            return np.where(log_below <= log_above, lower, upper)

        return monotone(points, self.shape, list(map(_with_sign, self.directions)), lambda _: 1e4)

    def quantile(self, level: Number) -> Number:
        def point(q: Array, *shape: Array) -> Array:
            upper, q = bool(q > 0.5), np.clip(q, 0, 1)
            return self.inverse(upper, np.log(1 - q if upper else q), *shape)

        operands = [level, *self.shape]
        return monotone(
            point, operands, list(map(_with_sign, (1, *self.directions))), lambda _: 4 * self.roundings
        )


class Flat(Smooth):
    high = 1.0

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        return np.log1p(-z) if upper else np.log(z)

    def log_density(self, z: Number) -> Number:
        return Number.exact(np.zeros(np.shape(z.value)))

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        return -np.expm1(log_tail) if upper else np.exp(log_tail)


class UnitTriangle(Smooth):
    """Triangular on (0, 1). Its shape is the mode."""

    high, roundings, directions = 1.0, 8, (1,)

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        (mode,) = shape
        near, peak, far = (1 - z, 1 - mode, z) if upper else (z, mode, 1 - z)
        rest = mode if upper else 1 - mode
        rising = 2 * np.log(near) - np.log(peak)
        falling = np.log(peak + np.abs(z - mode) * (1 + far / rest))
        return np.where(near == 0, -np.inf, np.where(near <= peak, rising, np.minimum(falling, 0)))

    def _half_density(self, z: Number) -> Number:
        (mode,) = self.shape
        least = Number.exact(1e-300)  # a mode at an end leaves only the other slope
        slopes = (maximum(gap, least) / maximum(run, least) for gap, run in ((z, mode), (1 - z, 1 - mode)))
        return minimum(*slopes).clipped(0, 1)

    def log_density(self, z: Number) -> Number:
        (mode,) = self.shape
        vanishes = ((z.value == 0) & (mode.value > 0)) | ((z.value == 1) & (mode.value < 1))
        found = ln(2 * self._half_density(z))
        return Number(np.where(vanishes, -np.inf, found.value), found.error, found.enclosure)

    def partials(self, z: Number, shift: float) -> Sequence[Callable[[], Interval] | None]:
        def half() -> Interval:
            return self._half_density(z.between(*z.bounds).clipped(0, 1)).bounds

        scale = np.exp(-shift)
        return [
            lambda: half().monotone(lambda end: 2 * end * scale),
            lambda: half().monotone(lambda end: -(end**2) * scale),
        ]

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        near, far = np.exp(log_tail), -np.expm1(log_tail)
        (below, above), (mode,) = (far, near) if upper else (near, far), shape
        return np.where(below <= mode, np.sqrt(below * mode), 1 - np.sqrt(above * (1 - mode)))


class Waiting(Smooth):
    """Exponential, with rate 1."""

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        return -z if upper else np.log(-np.expm1(-z))

    def log_density(self, z: Number) -> Number:
        return -z

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        return -log_tail if upper else -np.log1p(-np.exp(log_tail))


class Gaussian(Smooth):
    low = -np.inf

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        return special().log_ndtr(-z if upper else z)

    def log_density(self, z: Number) -> Number:
        return power(z, Number.exact(2)) / -2 - float(np.log(2 * np.pi) / 2)

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        return special().ndtri_exp(log_tail) * (-1 if upper else 1)


class UnitGamma(Smooth):
    roundings, least_inverted, directions = 64, -700.0, (1,)

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        return log_gamma_tail(upper, shape[0], z)

    def log_density(self, z: Number) -> Number:
        (shape,) = self.shape
        return xlny(shape - 1, z) - z - log_gamma(shape)

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        return (special().gammainccinv if upper else special().gammaincinv)(*shape, np.exp(log_tail))


class UnitBeta(Smooth):
    high, roundings, least_inverted, directions = 1.0, 64, -700.0, (1, -1)

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        return log_beta_tail(upper, shape[0], shape[1], z)

    def log_density(self, z: Number) -> Number:
        a, b = self.shape
        return xlny(a - 1, z) + xlny(b - 1, 1 - z) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        found = (special().betainccinv if upper else special().betaincinv)(*shape, np.exp(log_tail))
        # scipy gives up far out in some tails, where the first term of the series is all there is.
        near = shape[upper]
        end = np.exp((log_tail + np.log(near) + special().betaln(*shape)) / near)
        return np.where(np.isnan(found), 1 - end if upper else end, found)


class Counting(Standard):
    """A whole number from 0. The last part of its shape is the only one that can move smoothly."""

    low, roundings = -1.0, 64

    @abstractmethod
    def log_counted_tail(self, upper: bool, k: Array, *shape: Array) -> Array:
        """At a finite k that is at least 0."""

    @abstractmethod
    def log_drift(self, k: Number) -> Number:
        """The logarithm of how fast P(Z ≤ k) changes with the last part of the shape."""

    direction = -1.0  # of that change

    def quantiles(self, levels: Array) -> Array:
        """Bracket each quantile by doubling, and then bisect."""

        def reached(k: Array) -> Array:
            return ~(self.centred_log_tail(False, k) < np.log(levels))

        low, high = np.full(np.shape(levels), -1.0), np.zeros(np.shape(levels))
        while not (done := reached(high)).all():
            low, high = np.where(done, low, high), np.where(done, high, 2 * high + 1)
        while np.any((low < (middle := np.floor(low / 2 + high / 2))) & (middle < high)):
            done = reached(middle)
            low, high = np.where(done, low, middle), np.where(done, middle, high)
        return high

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        inside = self.log_counted_tail(upper, np.where(np.isfinite(z), np.maximum(z, 0), 0), *shape)
        return np.where((z < 0) | (z >= self.high), np.where((z < 0) == upper, 0.0, -np.inf), inside)

    def partials(self, z: Number, shift: float) -> Sequence[Callable[[], Interval] | None]:
        def drift() -> Interval:
            inside = (z.value >= 0) & (z.value < self.high)
            speed = (self.log_drift(Number.exact(np.where(inside, z.value, 0))) - shift).bounds
            return hull(*speed.monotone(np.exp).each(lambda end: self.direction * end)).where(inside, ZERO)

        return [*(None for _ in self.shape), drift]


class Arrivals(Counting):
    def log_counted_tail(self, upper: bool, k: Array, *shape: Array) -> Array:
        return log_gamma_tail(not upper, k + 1, np.maximum(shape[0], 0))

    def log_drift(self, k: Number) -> Number:
        (rate,) = self.shape
        return xlny(k, rate) - rate - log_gamma(k + 1)


class Successes(Counting):
    def __init__(self, n: Number, p: Number) -> None:
        super().__init__(p)
        self.high = np.rint(n.value)

    def log_counted_tail(self, upper: bool, k: Array, *shape: Array) -> Array:
        return log_beta_tail(not upper, k + 1, np.maximum(self.high - k, 1), np.clip(shape[0], 0, 1))

    def log_drift(self, k: Number) -> Number:
        (p,) = self.shape
        ways = log_gamma(Number.exact(self.high + 1)) - log_gamma(k + 1) - log_gamma(self.high - k)
        return ways + xlny(k, p) + xlny(self.high - 1 - k, 1 - p)


class Trials(Counting):
    direction = 1.0

    def log_counted_tail(self, upper: bool, k: Array, *shape: Array) -> Array:
        log_failures = special().xlog1py(k, -np.clip(shape[0], 0, 1))
        return log_failures if upper else np.log(-np.expm1(log_failures))

    def log_drift(self, k: Number) -> Number:
        return ln(k) + xlny((k - 1).clipped(0, np.inf), 1 - self.shape[0])
