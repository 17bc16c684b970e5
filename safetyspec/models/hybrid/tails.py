"""Compute a quantile as the root of a cdf, and the mean of the tail beyond it.

Over a box of worlds, each gets a gradient, so that a search can go straight to the worst end of an interval.
Both gradients are taken at the quantile, which moves too. So the box gets one more side, for all it can be.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Protocol

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Interval
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import Column, Constant, Term, apply, minus
from safetyspec.models.hybrid.components import Components, enclosed
from safetyspec.models.hybrid.world import World
from safetyspec.models.law.algebra import at_centre, with_sides
from safetyspec.models.law.roots import crossing


class Network(Protocol):
    world: World

    def mapped(self, change: Callable[[Term], Term]) -> "Network": ...

    def chance(self, event: Term, given: Condition, floor: float = 0.0) -> Number: ...

    def mean(self, term: Term, given: Condition) -> Number: ...


@entity
class Tail:
    """The highest 1 − `level` of the probability of a term."""

    network: Network
    term: Term
    level: Number
    given: Condition

    def quantile(self, *, counts: bool, costly: bool = False) -> Number:
        """Find where the tail starts. A term that `counts` takes only whole numbers."""

        def at_floats(tail: Tail) -> Callable[[float], Number]:
            known = cache(lambda t: tail._excess(Constant(t)))
            return (lambda t: known(float(np.clip(np.floor(t), -1, 2**62)))) if counts else known

        excess = at_floats(self)
        found = crossing(at_floats(self._mapped(at_centre)), excess, costly=costly)
        if counts:
            low, high = np.floor(found.bounds.low) + 1, np.floor(found.bounds.high)
            whole = Number.exact(found.value)
            return whole if found.enclosure is None or low == high else whole.between(low, high)
        is_bounded = found.enclosure and np.isfinite(found.bounds).all()
        if is_bounded and not costly and (gradient := excess(float(found)).gradient):
            with suppress(Undefined, Fault):
                return self._implicit(found, len(gradient.low))
        return found

    def mean(self, t: Number) -> Number:
        """Compute the mean of the tail that starts at the quantile t, after Rockafellar and Uryasev."""
        found = self._envelope(t, len(t.gradient.low)) if t.enclosure and t.gradient else None
        if found is None or found.gradient is None:
            return self._from_fixed_edge(t)
        if not np.isfinite(found.gradient).all():  # then only quadrature has bounds that shrink with the box
            with suppress(Undefined):
                low, high = self._from_fixed_edge(t).bounds
                bounds = Interval(np.fmax(low, found.bounds.low), np.fmin(high, found.bounds.high))
                return enclosed(found, bounds, found.gradient)
        return found

    def _from_fixed_edge(self, t: Number) -> Number:
        # As a function of t, this is convex and least at the quantile. So an error in that has no first-order
        # effect, and its slope at t limits how much lower it is in a world whose quantile is elsewhere.
        found = self._mean_from(edge := Constant(float(t.value)))
        if t.enclosure is None:
            return found
        over, up_to = (
            self.network.chance(apply(relation, self.term, edge), self.given) / self._share - 1
            for relation in (">", ">=")
        )
        off = (t - edge.number).bounds
        slack = np.max([0, off.high * max(over.bounds.high, 0), off.low * min(up_to.bounds.low, 0)])
        return found.between(found.bounds.low - slack, found.bounds.high)

    @cached_property
    def _share(self) -> Number:
        return 1 - self.level

    @cached_property
    def _components(self) -> Components | None:
        return Components.of(self.network.world, self.term, self.given)

    def _mapped(self, change: Callable[[Term], Term]) -> "Tail":
        """Change the constants of the network and of the question alike."""
        level, given = change(Constant.of(self.level)), Condition(tuple(map(change, self.given.all_events)))
        assert isinstance(level, Constant)
        return Tail(self.network.mapped(change), change(self.term), level.number, given)

    def _excess(self, t: Constant) -> Number:
        """Compute P(term ≤ t) − level, from the smaller tail."""
        upper = bool(self.level.value >= 0.5)
        if isinstance(self.term, Column) and self._components:
            tail = self._components.tail(upper, t.number)
        else:
            floor = min(self.level.value, self._share.value)
            tail = self.network.chance(apply(">" if upper else "<=", self.term, t), self.given, floor)
        return self._share - tail if upper else tail - self.level

    def _mean_from(self, edge: Constant) -> Number:
        beyond = apply("if", apply(">", self.term, edge), minus(self.term, edge), 0)
        return edge.number + self.network.mean(beyond, self.given) / self._share

    def _widened(self, t: Number, sides: int) -> tuple["Tail", Number]:
        """Add a side to the box for the bounds of t, and return the variable of that side too."""
        wider = self._mapped(partial(with_sides, sides=sides + 1))
        return wider, Number.unknown(*t.bounds, sides, sides + 1)

    def _implicit(self, t: Number, sides: int) -> Number:
        """Give the quantile its gradient, by the implicit function theorem."""
        wider, along = self._widened(t, sides)
        excess = wider._excess(Constant.of(along))
        if not excess.gradient or not along.gradient or np.isnan(excess.bounds).any():
            return t
        rise = excess.gradient.each(lambda end: np.maximum(end[sides], 0.0))
        run = rise.reciprocal().times(along.gradient.each(lambda end: end[sides]))
        return enclosed(t, t.bounds, excess.gradient.each(lambda end: end[:sides]).negated().scaled(run))

    def _envelope(self, t: Number, sides: int) -> Number | None:
        """Enclose the mean. By the envelope theorem, its gradient is as if the quantile stood still."""
        wider, along = self._widened(t, sides)
        if not wider._components or (beyond := wider._components.mean(sides + 1, along)) is None:
            return None
        found = along + beyond / wider._share
        if not found.gradient or not np.isfinite(found.bounds).all():
            return None
        centre = self._mapped(at_centre)._mean_from(Constant(float(t.value)))
        return enclosed(centre, found.bounds, found.gradient.each(lambda end: end[:sides]))
