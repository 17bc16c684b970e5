"""The integral of a function of one law's variable, in each state of the discrete nodes around it."""

from collections.abc import Mapping

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Term, columns, evaluate
from safetyspec.models.hybrid.cut import Cut
from safetyspec.models.hybrid.nodes import reader
from safetyspec.models.law import integrate
from safetyspec.models.law.algebra import quadratic
from safetyspec.models.law.integrate import Integral, undefined, unsettled
from safetyspec.models.law.points import MOST_POINTS, Points, Rule


def blanket(cut: Cut, name: str) -> set[str]:
    """Find the Markov blanket of a law's variable: the nodes given which it is independent of all else."""
    families = ((child, *cut.parents[child][:-1]) for child in _children(cut, name))
    return set(cut.place(name)).union(*families)


def _children(cut: Cut, name: str) -> list[str]:
    return [child for child, law in cut.reads.items() if law == name]


class Factor:
    """One factor of a product: a `term` of the variable `name`, with a row for each of the `states`."""

    def __init__(self, cut: Cut, name: str, term: Term, states: Mapping[str, Array]) -> None:
        self._cut, self._name, self._term, self._states = cut, name, term, states
        self._laws = cut.world.laws(name)
        self._law, self._piece = cut.row(name, states)

    def mean(self) -> Integral:
        return self._closed_form() or self._integral()

    def changes_sign(self) -> Array:
        points = self._points()
        values = np.where(points.weight.is_zero, 0.0, self._heights(points.x).value)
        if self._laws[0].continuous:  # the points stop where the tail underflows, and the support goes on
            (first, last), pieces = self._supports(), self._cut.pieces[self._name][self._piece]
            ends = np.column_stack([np.maximum(pieces.low.value, first), np.minimum(pieces.high.value, last)])
            values = np.hstack([values, self._heights(Number.of(ends)).flush_to_zero().value])
        return np.asarray((values > 0).any(1) & (values < 0).any(1))

    def _closed_form(self) -> Integral | None:
        """Take a quadratic's mean from the law's moments, if no threshold or child conditions the law."""
        cut, name, read = self._cut, self._name, reader(self._states)
        is_told = len(cut.pieces[name]) > 1 or _children(cut, name)
        if is_told or not (terms := quadratic(self._term, name, Column(name))):
            return None
        moments = zip(*(law.moments() for law in self._laws), strict=True)
        centre, variance = (Number.stack(each)[self._law] for each in moments)

        def value(part: Term) -> Number:
            found = evaluate(part, lambda leaf: centre if leaf == Column(name) else read(leaf))
            return found.repeated(len(self._law))

        found = value(terms[0]) + value(terms[2]) * variance if len(terms) == 3 else value(terms[0])
        return None if np.isnan(found.value).any() else Integral(found, np.abs(found.value))

    def _integral(self) -> Integral:
        points = self._points()
        likelihood = self._likelihood(points)
        values, algebraic = self._heights(points.x), self._is_algebraic(likelihood)
        if not self._laws[0].continuous:
            if np.isnan(values.value).all():
                raise undefined()
            return integrate.over_integers(values, points, likelihood)
        found = integrate.over_reals(values, points, likelihood, Rule.at(self._cut.level), algebraic)
        if np.any(np.isfinite(found.mean.value) & self._has_pole()):
            raise unsettled()
        return found

    def _points(self) -> Points:
        laid = self._cut.points(self._name)
        if len(self._law) * np.shape(laid.x.value)[-1] > 4 * MOST_POINTS:
            raise Undefined(f"an integral over {self._name} would take more than {4 * MOST_POINTS:,} points")
        return Points(laid.x[self._law, self._piece], laid.weight[self._law, self._piece])

    def _likelihood(self, points: Points) -> Number:
        """Compute the likelihood of the children's states at each point, scaled to a maximum of 1."""
        cut, found = self._cut, Number.exact(np.ones(np.shape(points.x.value)))
        for child in _children(cut, self._name):
            *above, own = (self._states[node].astype(np.intp) for node in (*cut.parents[child][:-1], child))
            found = found * cut.table(child)[*above, :, own]
            found = found / Number.exact(np.maximum(np.max(found.value, 1, keepdims=True), 1e-300))
        return found

    def _at(self, term: Term, x: Number) -> Number:
        read = reader(self._states)
        return evaluate(term, lambda leaf: x if leaf == Column(self._name) else read(leaf)[:, None])

    def _heights(self, x: Number) -> Number:
        return self._at(self._term, x) * Number.exact(np.ones(np.shape(x.value)))

    def _supports(self) -> Array:
        """Return the low ends and the high ends of the rows' supports."""
        return np.array([[end.value for end in law.support] for law in self._laws])[self._law].T

    def _is_algebraic(self, likelihood: Number) -> bool:
        """Test that the term has no exponential growth or decay.

        Raise `Undefined` if it outgrows the law's tail, which may happen only past the last point.
        """
        growing = [u for u in integrate.exponents(self._term) if self._name in columns(u)]
        pieces, algebraic = self._cut.pieces[self._name][self._piece], True
        decay = np.array([law.decay for law in self._laws])[self._law]
        for sign, end, side in ((-1, pieces.low, 0), (1, pieces.high, 1)):
            open_ended = np.isinf(end.value) & np.isinf(self._supports()[side])
            near, far = (Number.exact(np.full((len(decay), 1), sign * x)) for x in (1e20, 1e30))
            for u in growing:
                order = np.log10(self._at(u, far).value / self._at(u, near).value)[:, 0] / 10
                explodes = (order > 0.05) & np.isinf(self._at(self._term, far).value[:, 0])
                algebraic &= not np.any(np.abs(order) > 0.05)
                if np.any(open_ended & explodes & (order > decay + 1e-6) & (likelihood.value[:, -side] > 0)):
                    raise unsettled()
        return algebraic

    def _has_pole(self) -> Array:
        """Mark the rows in which the term grows like 1 / x, or faster, towards an edge inside the support.

        Quadrature alone shows that only where the density at the edge is not tiny.
        """
        (first, last), pieces = self._supports(), self._cut.pieces[self._name][self._piece]
        found = np.zeros(len(self._law), bool)
        for inwards, edge in ((1, pieces.low), (-1, pieces.high)):
            if (inside := (first < edge.value) & (edge.value < last)).any():
                steps = inwards * np.where(edge.value == 0, 1, np.abs(edge.value))[:, None] * [0, 1e-9, 1e-6]
                heights = self._heights(edge[:, None] + Number.exact(steps))
                _, near, far = np.abs(heights.value).T
                singular = ~np.isfinite(heights.value + heights.error)[:, 0]
                found |= inside & singular & (near > 0) & (near >= 990 * far)
        return found
