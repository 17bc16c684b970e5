"""Treat a continuous variable as a finite mixture: one law, with a weight, in each state of its parents.

That takes no discretisation, but holds only under a condition that tells nothing more about the variable.
"""

from functools import cached_property, partial

import numpy as np

from safetyspec.core import functions
from safetyspec.core.interval import Enclosure, Interval
from safetyspec.core.model import Condition
from safetyspec.core.number import Number, derive
from safetyspec.core.records import entity
from safetyspec.core.terms import Column, Term, columns, evaluate
from safetyspec.models.hybrid.world import World
from safetyspec.models.law.algebra import with_sides
from safetyspec.models.law.base import Law
from safetyspec.models.law.pieces import Pieces, standardized
from safetyspec.models.law.points import Rule
from safetyspec.models.law.standard import Smooth
from safetyspec.models.rows import Rows, mean

_MOST_ROWS = 256
_LEVEL = 2  # of the quadrature rule whose points part the cells
_NEGLIGIBLE = 1e-13  # the share of a mean that the outermost cells may hold


@entity
class Components:
    """The mixture behind a `term` that reads the variable `name`, and perhaps discrete nodes."""

    term: Term
    name: str
    rows: Rows  # of the variable's parents and of those nodes
    laws: list[Law]  # one for each row

    @staticmethod
    def of(world: World, term: Term, given: Condition) -> "Components | None":
        structure, events = world.structure, given.all_events
        name, *others = sorted(columns(term) & structure.mixed) or [""]
        if others or name not in structure.laws or name in structure.dependent:
            return None
        parents, laws = structure.nodes[name].parents, world.laws(name)
        if not all(law.has_exact_quantiles and isinstance(law.standard, Smooth) for law in laws):
            return None
        if not structure.mixed.isdisjoint(columns(*events).union(parents)):
            return None
        read = sorted(columns(term).union(parents) - {name})
        if len(rows := world.discrete.rows(list(map(Column, read)), Condition(events))) > _MOST_ROWS:
            return None
        index = np.zeros(len(rows), np.intp)
        for parent, size in world.sizes(parents).items():
            index = index * size + rows.columns[parent].astype(np.intp)
        return Components(term, name, rows, [laws[row] for row in index])

    @cached_property
    def _weights(self) -> Number:
        return self.rows.p

    def tail(self, upper: bool, t: Number) -> Number:
        """Compute the probability that the variable is above t, or else that it is not."""
        tails = [law.standard.tail(upper, standardized(law, Pieces(t, t))[0], 0.0) for law in self.laws]
        return mean(self._weights, Number.stack(tails))

    def mean(self, sides: int, beyond: Number | None = None) -> Number | None:
        """Enclose the mean of the term, or of how far it goes `beyond` a number, by Riemann sums.

        The cells lie between the same levels of the cdf in every world, so the gradient is a
        mean of the term's own. The last of the box's `sides` must be free for the width of a cell.
        """
        x = Number.stack([law.from_standard(_cells(law, sides)) for law in self.laws])

        def read(leaf: Term) -> Number:
            assert isinstance(leaf, Column)
            return x if leaf.name == self.name else Number.of(self.rows.columns[leaf.name][:, None])

        values = evaluate(self.term, read)
        parts = (
            values if beyond is None else functions.maximum(values - beyond, Number.exact(0))
        ) * _masses()
        found = mean(self._weights, parts.sum(1))
        sizes = parts.bounds.magnitude().high
        return found if np.all(sizes[:, [0, -1]] <= _NEGLIGIBLE * sizes.sum(1, keepdims=True)) else None


def tightened(found: Number, world: World, term: Term, given: Condition) -> Number:
    """Tighten the enclosure of a mean. That of quadrature is far too wide until a box is small."""
    if not found.enclosure or not (own := found.gradient) or not np.any((own.low < 0) & (own.high > 0)):
        return found
    widen = partial(with_sides, sides=(sides := len(own.low)) + 1)
    components = Components.of(
        world.mapped(widen), widen(term), Condition(tuple(map(widen, given.all_events)))
    )
    other = components.mean(sides + 1) if components else None
    if other is None or not other.gradient or np.isnan([found.bounds, other.bounds]).any():
        return found
    gradient = own.within(other.gradient.each(lambda end: end[:sides]))
    return enclosed(found, found.bounds.within(other.bounds), gradient)


def enclosed(centre: Number, bounds: Interval, gradient: Interval) -> Number:
    """Give the value at the centre of a box its bounds and its gradient, which may tighten those."""
    number = Number(centre.value, centre.error, Enclosure(bounds, gradient))
    return derive(centre.value, centre.error, [number], lambda own: own, lambda own: own)


def _masses() -> Number:
    rule = Rule.at(_LEVEL)
    below, above = np.exp(rule.log_below), np.exp(rule.log_above)
    return Number(masses := np.where(below[1:] <= 0.5, np.diff(below), -np.diff(above)), 1e-11 * masses)


def _cells(law: Law, sides: int) -> Number:
    """Cut the standard variable between the levels of the rule. Each cell may move along the last side."""
    variable, rule = law.standard, Rule.at(_LEVEL)
    assert isinstance(variable, Smooth)
    edges = variable.edges(rule.log_below, rule.log_above)
    first, last = edges[:-1], edges[1:]
    ends, width = Interval(first.bounds.low, last.bounds.high), np.zeros((len(first), sides))
    width[:, -1] = ends.high - ends.low
    assert first.gradient and last.gradient
    gradient = first.gradient.joined(last.gradient).plus(Interval(-width, width))
    return Number(first.value / 2 + last.value / 2, first.error + last.error, Enclosure(ends, gradient))
