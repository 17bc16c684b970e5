"""What every law offers, whether named or the user's own: an increasing function of a standard variable."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import ClassVar, NamedTuple

import numpy as np

from safetyspec.core.functions import at_least, both, choose, either, exp, ln
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import FALSE, Constant, Term, evaluate
from safetyspec.models.law import standard as standards

_ZERO, _ONE, _INFINITY = map(Number.exact, (0, 1, np.inf))
_NO_HIGH = Constant(np.inf)


class Landmarks(NamedTuple):
    """The points at which a law's cdf is not smooth or may be steep, as terms of its arguments."""

    low: Term = FALSE
    high: Term = _NO_HIGH
    kinks: tuple[Term, ...] = ()
    centres: tuple[Term, ...] = ()  # where a narrow law has its mass, if not at an end


@entity
class Law(ABC):
    """A law in one world, whose fields are its arguments."""

    continuous: ClassVar[bool] = True
    has_moments: ClassVar[bool] = True  # whether `moments` is defined for all arguments
    has_exact_quantiles: ClassVar[bool] = True  # whether `standard.quantile` knows its error and its bounds

    @classmethod
    def parameters(cls) -> tuple[str, ...]:
        return tuple(field.name for field in fields(cls))

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        return Landmarks()

    @property
    def arguments(self) -> tuple[Number, ...]:
        return tuple(getattr(self, name) for name in self.parameters())

    @property
    def kinks(self) -> Array:
        """List the points inside the support at which the density is not smooth, in the centre of a box."""
        marks = self.landmarks(*map(Constant.of, self.arguments)).kinks
        return np.array([mark.value for mark in marks if isinstance(mark, Constant)])

    def quantiles(self, levels: Array) -> Array:
        """Invert the cdf at levels in (0, 1), in the centre of a box. The arguments may be arrays too."""
        return self.from_standard(Number.exact(self.standard.quantiles(levels))).value

    @property
    @abstractmethod
    def standard(self) -> standards.Standard: ...

    @abstractmethod
    def moments(self) -> tuple[Number, Number]:
        """Return the mean and the variance, each undefined where it may be infinite."""

    @property
    def support(self) -> tuple[Number, Number]:
        return _ZERO, _INFINITY

    def contains(self, x: Number) -> Number:
        """Test whether x is in the support of a continuous law, which includes its finite ends."""
        low, high = self.support
        inside = both(at_least(x, low), at_least(high, x))
        for start, end in self.holes:
            inside = both(inside, either(at_least(start, x), at_least(x, end)))
        return inside

    @property
    def holes(self) -> Sequence[tuple[Number, Number]]:
        """List the open intervals between the ends of the support that are no part of it."""
        return ()

    @property
    def decay(self) -> float:
        """Return the least p for which the tail may fall like exp(−x^p). It is 0 for a heavy tail."""
        return 1.0

    def widest(self) -> "Law":
        """Return a law with fixed arguments, whose support covers that of every world in the box."""
        return type(self)(*(Number(each.value, each.error) for each in self.arguments))

    def to_standard(self, x: Number) -> Number:
        return x

    def from_standard(self, z: Number) -> Number:
        return z

    def stretch(self, x: Number) -> Number:
        """Differentiate `to_standard` at x."""
        return _ONE

    def log_density(self, x: Number) -> Number:
        variable = self.standard
        assert isinstance(variable, standards.Smooth)
        z = self.to_standard(x).clipped(variable.low, variable.high)
        return choose(
            Number.exact(np.isinf(z.value)), -_INFINITY, variable.log_density(z) + ln(self.stretch(x))
        )

    def density(self, x: Number, shift: float) -> Number:
        """Return the density at x divided by exp(shift), which keeps a far tail from underflowing."""
        return choose(self.contains(x), exp(self.log_density(x) - shift), _ZERO)


class LawCall(NamedTuple):
    """A law as it is written. Its arguments may read unknowns and other variables."""

    family: type[Law]
    arguments: tuple[Term, ...]

    @property
    def landmarks(self) -> Landmarks:
        return self.family.landmarks(*self.arguments)

    def mapped(self, change: Callable[[Term], Term]) -> "LawCall":
        return LawCall(self.family, tuple(map(change, self.arguments)))

    def at(self, resolve: Callable[[Term], Term]) -> Law:
        resolved = map(resolve, self.arguments)
        return self.family(*(term.number for term in resolved if isinstance(term, Constant)))

    def evaluated(self, read: Callable[[Term], Number]) -> Law:
        return self.family(*(evaluate(argument, read) for argument in self.arguments))
