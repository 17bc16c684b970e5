"""The named laws."""

from collections.abc import Mapping

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.functions import at_least, choose, exp, ln, maximum, negation, power
from safetyspec.core.interval import ROUNDOFF
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.records import entity
from safetyspec.core.terms import TRUE, Constant, Term, apply
from safetyspec.models.law import standard as standards
from safetyspec.models.law.base import Landmarks, Law
from safetyspec.models.law.standard import log_gamma, monotone

_ZERO, _ONE, _TWO, _INFINITY = map(Number.exact, (0, 1, 2, np.inf))
_NO_LOW = Constant(-np.inf)


def _positive(x: Number) -> Number:
    return maximum(x, _ZERO)


def _end(x: Number, side: int) -> Number:
    """Return the lower (0) or upper (1) bound of x over a box, with an error for its outward rounding."""
    return x if x.enclosure is None else Number(end := x.bounds[side], x.error + 8 * ROUNDOFF * abs(end))


class _Rated(Law):
    rate: Number

    def to_standard(self, x: Number) -> Number:
        return x * self.rate

    def from_standard(self, z: Number) -> Number:
        return z / self.rate

    def stretch(self, x: Number) -> Number:
        return self.rate


@entity
class Exponential(_Rated):
    rate: Number

    standard = standards.Waiting()

    def moments(self) -> tuple[Number, Number]:
        return 1 / self.rate, 1 / power(self.rate, _TWO)


@entity
class Gamma(_Rated):
    shape: Number
    rate: Number

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(centres=(apply("/", *arguments),))

    @property
    def standard(self) -> standards.Standard:
        return standards.UnitGamma(self.shape)

    def moments(self) -> tuple[Number, Number]:
        return self.shape / self.rate, self.shape / power(self.rate, _TWO)


@entity
class Normal(Law):
    mean: Number
    sd: Number

    standard = standards.Gaussian()
    support = (-_INFINITY, _INFINITY)
    decay = 2.0

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(_NO_LOW, centres=arguments[:1])

    def moments(self) -> tuple[Number, Number]:
        return self.mean, power(self.sd, _TWO)

    def to_standard(self, x: Number) -> Number:
        return (x - self.mean) / self.sd

    def from_standard(self, z: Number) -> Number:
        return self.mean + z * self.sd

    def stretch(self, x: Number) -> Number:
        return 1 / self.sd


@entity
class Lognormal(Law):
    mu: Number
    sigma: Number

    standard = standards.Gaussian()
    decay = 0.0

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(centres=(apply("exp", arguments[0]),))

    def contains(self, x: Number) -> Number:
        """Leave out 0, which is the exponential of no number."""
        return negation(at_least(_ZERO, x))

    def moments(self) -> tuple[Number, Number]:
        spread = power(self.sigma, _TWO)
        excess = monotone(np.expm1, [spread], [lambda: exp(spread).bounds], lambda _: 2)
        return exp(self.mu + spread / 2), excess * exp(2 * self.mu + spread)

    def to_standard(self, x: Number) -> Number:
        return (ln(_positive(x)) - self.mu) / self.sigma

    def from_standard(self, z: Number) -> Number:
        return exp(self.mu + z * self.sigma)

    def stretch(self, x: Number) -> Number:
        return 1 / (_positive(x) * self.sigma)


class _Bounded(Law):
    low: Number
    high: Number

    @property
    def support(self) -> tuple[Number, Number]:
        return self.low, self.high

    def to_standard(self, x: Number) -> Number:
        return (x - self.low) / (self.high - self.low)

    def from_standard(self, z: Number) -> Number:
        return self.low * (1 - z) + self.high * z

    def stretch(self, x: Number) -> Number:
        return 1 / (self.high - self.low)


@entity
class Uniform(_Bounded):
    low: Number
    high: Number

    standard = standards.Flat()

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(arguments[0], arguments[1])

    def widest(self) -> Law:
        return Uniform(_end(self.low, 0), _end(self.high, 1))

    def moments(self) -> tuple[Number, Number]:
        return (self.low + self.high) / 2, power(self.high - self.low, _TWO) / 12


@entity
class Triangular(_Bounded):
    low: Number
    mode: Number
    high: Number

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        low, mode, high = arguments
        return Landmarks(low, high, kinks=(mode,))

    @property
    def standard(self) -> standards.Standard:
        return standards.UnitTriangle(self.to_standard(self.mode).clipped(0, 1))

    def widest(self) -> Law:
        return Triangular(_end(self.low, 0), Number(self.mode.value, self.mode.error), _end(self.high, 1))

    def moments(self) -> tuple[Number, Number]:
        sides = (self.mode - self.low, self.high - self.mode, self.high - self.low)
        squares = [power(side, _TWO) for side in sides]
        return (self.low + self.mode + self.high) / 3, (squares[0] + squares[1] + squares[2]) / 36


@entity
class Beta(Law):
    a: Number
    b: Number

    support = (_ZERO, _ONE)

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(high=TRUE, centres=(apply("/", arguments[0], apply("+", *arguments)),))

    @property
    def standard(self) -> standards.Standard:
        return standards.UnitBeta(self.a, self.b)

    def moments(self) -> tuple[Number, Number]:
        mean = 1 / (1 + self.b / self.a)
        return mean, mean / (1 + self.a / self.b) / (self.a + self.b + 1)


@entity
class Weibull(Law):
    shape: Number
    scale: Number

    standard = standards.Waiting()

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(centres=arguments[1:])

    @property
    def decay(self) -> float:
        return float(self.shape.bounds.low)

    def moments(self) -> tuple[Number, Number]:
        first, second = (exp(log_gamma(1 + order / self.shape)) for order in (1, 2))
        return self.scale * first, power(self.scale, _TWO) * (second - power(first, _TWO))

    def to_standard(self, x: Number) -> Number:
        return power(_positive(x) / self.scale, self.shape)

    def from_standard(self, z: Number) -> Number:
        return self.scale * power(z, 1 / self.shape)

    def stretch(self, x: Number) -> Number:
        return self.shape / self.scale * power(_positive(x) / self.scale, self.shape - 1)


@entity
class Pareto(Law):
    shape: Number
    scale: Number

    standard = standards.Waiting()
    decay = 0.0
    has_moments = False

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(low=arguments[1])

    @property
    def support(self) -> tuple[Number, Number]:
        return self.scale, _INFINITY

    def widest(self) -> Law:
        return Pareto(Number(self.shape.value, self.shape.error), _end(self.scale, 0))

    def moments(self) -> tuple[Number, Number]:
        spare = [self.shape - order for order in (1, 2)]
        mean = self.scale * (1 + 1 / spare[0]) if spare[0].bounds.low > 0 else UNDEFINED
        variance = mean * self.scale / spare[0] / spare[1] if spare[1].bounds.low > 0 else UNDEFINED
        return mean, variance

    def to_standard(self, x: Number) -> Number:
        return self.shape * ln(_positive(x) / self.scale)

    def from_standard(self, z: Number) -> Number:
        return self.scale * exp(z / self.shape)

    def stretch(self, x: Number) -> Number:
        return self.shape / _positive(x)


@entity
class IntegerLaw(Law):
    """A law of whole numbers, which is its own standard variable."""

    continuous = False


@entity
class Binomial(IntegerLaw):
    n: Number
    p: Number

    def __post_init__(self) -> None:
        if self.n.enclosure or np.any(abs(self.n.value - np.rint(self.n.value)) > self.n.error):
            raise Fault("bad-argument", "the n of binomial must be a whole number in every world")

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(high=arguments[0], centres=(apply("*", *arguments),))

    @property
    def standard(self) -> standards.Standard:
        return standards.Successes(self.n, self.p)

    @property
    def support(self) -> tuple[Number, Number]:
        return choose(at_least(self.p, 1), self.n, _ZERO), choose(at_least(_ZERO, self.p), _ZERO, self.n)

    def moments(self) -> tuple[Number, Number]:
        return self.n * self.p, self.n * self.p * (1 - self.p)


@entity
class Bernoulli(IntegerLaw):
    p: Number

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(high=TRUE)

    @property
    def standard(self) -> standards.Standard:
        return Binomial(_ONE, self.p).standard

    @property
    def support(self) -> tuple[Number, Number]:
        return Binomial(_ONE, self.p).support

    def moments(self) -> tuple[Number, Number]:
        return Binomial(_ONE, self.p).moments()


@entity
class Poisson(IntegerLaw):
    rate: Number

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(centres=arguments)

    @property
    def standard(self) -> standards.Standard:
        return standards.Arrivals(self.rate)

    @property
    def support(self) -> tuple[Number, Number]:
        return _ZERO, choose(at_least(_ZERO, self.rate), _ZERO, _INFINITY)

    def moments(self) -> tuple[Number, Number]:
        return self.rate, self.rate


@entity
class Geometric(IntegerLaw):
    p: Number

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks(low=TRUE)

    @property
    def standard(self) -> standards.Standard:
        return standards.Trials(self.p)

    @property
    def support(self) -> tuple[Number, Number]:
        return _ONE, choose(at_least(self.p, 1), _ONE, _INFINITY)

    def moments(self) -> tuple[Number, Number]:
        return 1 / self.p, (1 - self.p) / power(self.p, _TWO)


FAMILIES: Mapping[str, type[Law]] = {
    family.__name__.lower(): family
    for family in (
        *(Exponential, Normal, Lognormal, Uniform, Triangular, Beta, Gamma, Weibull, Pareto),
        *(Bernoulli, Binomial, Poisson, Geometric),
    )
}
