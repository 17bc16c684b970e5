"""Tabulate a standard variable that is given by the formula of its density.

The line is cut into cells, which shrink geometrically towards each end and kink, and are halved until a
polynomial matches the density in each. Summing the cells from either side gives both tails with a small
relative error, and Newton's method inverts them.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from safetyspec.core.functions import choose, ln
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.core.terms import Constant, Term, evaluate
from safetyspec.models.law.algebra import Unsolvable, at_centre, moving
from safetyspec.models.law.pieces import moves
from safetyspec.models.law.solve import Domain, Solver
from safetyspec.models.law.standard import Smooth

_NODES, _WEIGHTS = legendre.leggauss(16)
_TO_SERIES = np.linalg.inv(legendre.legvander(_NODES, 15))
_STEPS = 2.0 ** np.arange(-332, 333)  # from 1e-100 to 1e100
_MOST_CELLS = 2**16
_MOST_VALLEYS = 16
_ACCURACY = 1e-12  # of the polynomial in a cell

Stretch = tuple[float, float]


class Cells(NamedTuple):
    edges: Array
    x: Array  # the Gauss–Legendre points of each cell
    heights: Number  # of the density at those, as the formula gives them
    series: Array  # the density in each cell in Legendre polynomials, with the axes (degree, cell)
    mass: Array
    error: Array
    marks: Array  # where the formula has a kink, a zero or a pole


def height(formula: Term, x: Number) -> Number:
    return evaluate(formula, lambda _: x) * Number.exact(np.ones(np.shape(x.value)))


def _usable(heights: Number) -> Number:
    """Count as 0 what overflow has left undefined, or rounding has left negative."""
    kept = Number.exact(np.isfinite(heights.value + heights.error))
    return choose(kept, heights.flush_to_zero(), Number.exact(0)).clipped(0, np.inf)


def _marks(formula: Term, name: str, low: float, high: float, *, turns: bool) -> list[Constant]:
    solver = Solver({name: Domain(True, low, high)}, forks=True)
    with suppress(Unsolvable):  # the cells then close in on it by halving
        split = solver.split(formula)
        if turns:
            solver.mark(split, turns=True)
    return [event.edge for event in solver.events if isinstance(event.edge, Constant)]


@lru_cache(64)
def cells_of(formula: Term, name: str, low: float, high: float, ranges: tuple[Stretch, ...]) -> Cells:
    """Tabulate a density, whose only leaves are constants and its variable.

    Cells also shrink towards the ends of the `ranges` of its marks over a box, as a peak may be there.
    """
    marks = np.array([mark.value for mark in _marks(formula, name, low, high, turns=True)])
    anchors = np.array([low, high, 0.0, *marks])
    around = [at + sign * _STEPS[16 * ROUNDOFF * abs(at) < _STEPS] for at in set(anchors) for sign in (-1, 1)]
    for start, end in ranges:
        steps = _STEPS[(1e-12 * (end - start) < _STEPS) & (end - start > _STEPS)]
        around += [at + sign * steps for at in (start, end) for sign in (-1, 1)]
    edges = np.unique(np.concatenate([anchors, *around]))
    edges = edges[np.isfinite(edges) & (low <= edges) & (edges <= high)]
    while True:
        middle, half = edges[:-1] / 2 + edges[1:] / 2, np.diff(edges) / 2
        x = middle[:, None] + half[:, None] * _NODES
        blurred = _usable(height(formula, Number(x, ROUNDOFF * np.abs(x))))
        misfit = np.abs(blurred.value @ _TO_SERIES[-2:].T).sum(1)
        is_rough = misfit > _ACCURACY * blurred.value.max(1) + 16 * blurred.error.max(1) + 1e-300
        is_rough &= (half > 16 * ROUNDOFF * np.abs(middle)) & (half > _STEPS[0])
        if not is_rough.any() or len(edges) > _MOST_CELLS:
            break
        edges = np.sort(np.concatenate([edges, middle[is_rough]]))
    heights = height(formula, Number.exact(x))
    usable = _usable(heights)
    series = _TO_SERIES @ usable.value.T
    mass = half * (usable.value @ _WEIGHTS)
    error = half * (usable.error @ _WEIGHTS + np.abs(series[-2:]).sum(0))
    return Cells(edges, x, heights, series, mass, error, marks)


class Tabulated(Smooth):
    """The density is scaled to a total of 1, and its support leaves out where it is 0 from kink to kink."""

    roundings, least_inverted = 64, -700.0

    def __init__(self, formula: Term, name: str, low: float, high: float) -> None:
        super().__init__()
        self._formula, self._name = formula, name
        marks = _marks(formula, name, low, high, turns=True) if moving(formula) else []
        bounds = (mark.number.bounds for mark in marks if moves(mark.number))
        ranges = tuple(dict.fromkeys((float(start), float(end)) for start, end in bounds))
        self.cells = cells_of(at_centre(formula), name, low, high, ranges)
        self.total = float(self.cells.mass.sum())
        self._ends = low, high
        stops = sorted({low, high, *(kink.value for kink in self._kinks if low < kink.value < high)})
        stretches, (is_used, always, ever) = list(pairwise(stops)), self._with_mass(stops)
        used = list(compress(stretches, ever)) or [(low, high)]
        self.low, self.high = used[0][0], used[-1][1]
        # Each hole has its start and its end. One that only some worlds have ends at its start in the others.
        self.holes = [Number.of(np.array([a[1], b[0]])) for a, b in pairwise(used) if a[1] < b[0]]
        for nth in np.flatnonzero(ever & ~always):
            start, end = stretches[nth]
            hole = Number.of(np.array([start, start if is_used[nth] else end]))
            self.holes.append(hole.between([start, start], [start, end]))

    def _with_mass(self, stops: Sequence[float]) -> list[Array]:
        """Mark the stretches between stops that have mass at a box's centre, throughout it, and anywhere."""
        edges, mass = self.cells.edges, self.cells.mass
        middles = edges[:-1] / 2 + edges[1:] / 2
        is_clear = np.diff(edges) > 1e-12 * np.abs(middles)  # or else rounding may put it past a kink
        least = most = mass
        if len(stops) > 2 and moving(self._formula):
            least, most = self._between(Number.exact(edges[:-1]), Number.exact(edges[1:])).bounds
        stretch = np.searchsorted(stops[1:-1], middles)
        tests = (mass > 0, least > 0, ~(most <= 0))
        return [np.bincount(stretch, each & is_clear, len(stops) - 1) > 0 for each in tests]

    @cached_property
    def _kinks(self) -> list[Constant]:
        return _marks(self._formula, self._name, *self.cells.edges[[0, -1]], turns=False)

    @cached_property
    def breaks(self) -> Array:
        """List where the quantile function may not be smooth: at marks, and in the valleys of the density."""
        level = self.cells.series[0]
        steps = np.flatnonzero(np.abs(np.diff(level)) > 1e-9 * level[1:])
        rises = np.diff(level)[steps] > 0
        valleys = steps[:-1][~rises[:-1] & rises[1:]] + 1
        lighter = np.minimum(*(self._beyond(side, self.cells.mass)[valleys] for side in (False, True)))
        found = np.array([*self.cells.marks, *self.cells.edges[valleys[lighter > 1e-12][:_MOST_VALLEYS]]])
        return np.unique(found[(self.low < found) & (found < self.high)])

    def _beyond(self, upper: bool, amounts: Array) -> Array:
        """Sum the cells' amounts above or below each edge, as shares of the total mass."""
        if upper:
            return np.append(np.cumsum(amounts[::-1])[::-1], 0) / self.total
        return np.append(0, np.cumsum(amounts)) / self.total

    def _cell(self, z: Array) -> Array:
        return np.clip(np.searchsorted(self.cells.edges, z) - 1, 0, len(self.cells.mass) - 1)

    @cached_property
    def _integrals(self) -> Array:
        """Expand the mass from the start of each cell, as a series in the position from −1 to 1."""
        return legendre.legint(self.cells.series, lbnd=-1) * np.diff(self.cells.edges) / 2 / self.total

    def log_tail(self, upper: bool, z: Array, *shape: Array) -> Array:
        edges, cell = self.cells.edges, self._cell(z)
        t = np.clip(2 * (z - edges[cell]) / (edges[cell + 1] - edges[cell]) - 1, -1, 1)
        whole = self.cells.mass[cell] / self.total
        part = np.clip(legendre.legval(t, self._integrals[:, cell], tensor=False), 0, whole)
        part = np.where(t == 1, whole, np.where(t == -1, 0, part))
        beyond = self._beyond(upper, self.cells.mass)
        return np.log(np.minimum(beyond[cell + 1] + (whole - part) if upper else beyond[cell] + part, 1))

    def tail(self, upper: bool, z: Number, shift: float) -> Number:
        found, cell = super().tail(upper, z, shift), self._cell(z.value)
        is_inside = (self.low < z.value) & (z.value < self.high)
        doubt = np.where(is_inside, self._beyond(upper, self.cells.error)[cell + (not upper)], 0) * np.exp(
            -shift
        )
        if np.isinf(self._ends[upper]) and np.any(doubt > 1e-6 * found.value + 1e-290):
            raise Undefined(f"rounding in the formula of {self._name} swallows so far a tail")
        if moving(self._formula):
            return Number(
                found.value, found.error + doubt, (self._enclosed(upper, z) * np.exp(-shift)).enclosure
            )
        return found + Number(np.zeros(np.shape(doubt)), doubt)

    @cached_property
    def _moving_masses(self) -> Number:
        if any(moves(kink.number) for kink in self._kinks):
            raise Undefined(f"a kink in the formula of {self._name} moves with an unknown")
        return self._between(*(Number.exact(ends) for ends in (self.cells.edges[:-1], self.cells.edges[1:])))

    def _between(self, low: Number, high: Number) -> Number:
        """Integrate the formula from each low to each high by Gauss–Legendre, over a box of worlds."""
        x = low[:, None] * ((1 - _NODES) / 2) + high[:, None] * ((1 + _NODES) / 2)
        return (_usable(height(self._formula, x)) * _WEIGHTS).sum(1) * (high - low) / 2

    def _enclosed(self, upper: bool, z: Number) -> Number:
        """Bound a tail over a box of worlds, which changes the formula."""
        edges, masses = self.cells.edges, self._moving_masses
        at = z.reshape(-1).clipped(*self.cells.x[[0, -1], [0, -1]])  # the formula may have no value at an end
        cell, centre = self._cell(at.value), Number.exact(at.value)
        beyond = masses[::-1].cumsum()[::-1] if upper else masses.cumsum()
        after = cell + (1 if upper else -1)
        whole = beyond[after % len(masses)] * Number.exact((after >= 0) & (after < len(masses)))
        edge = Number.exact(edges[cell + upper])
        found = whole + (self._between(centre, edge) if upper else self._between(edge, centre))
        if at.enclosure:  # by the mean value theorem
            found += _usable(height(self._formula, at)) * (centre - at if upper else at - centre)
        return (found / self.total).clipped(0, 1).reshape(*np.shape(z.value))

    def log_density(self, z: Number) -> Number:
        return ln(_usable(height(self._formula, z)) / self.total)

    def inverse(self, upper: bool, log_tail: Array, *shape: Array) -> Array:
        tail, edges, beyond = np.exp(log_tail), self.cells.edges, self._beyond(upper, self.cells.mass)
        sign = -1 if upper else 1
        cell = np.clip(np.searchsorted(sign * beyond, sign * tail) - 1, 0, len(edges) - 2)
        whole, series = self.cells.mass[cell] / self.total, self._integrals[:, cell]
        part = whole - (tail - beyond[cell + 1]) if upper else tail - beyond[cell]
        t, slopes = np.clip(np.nan_to_num(2 * part / whole - 1), -1, 1), legendre.legder(series)
        for _ in range(32):
            step = (legendre.legval(t, series, tensor=False) - part) / legendre.legval(
                t, slopes, tensor=False
            )
            before, t = (
                t,
                np.clip(t - np.nan_to_num(step), t / 2 - 0.5 - 1e-3, t / 2 + 0.5 + 1e-3).clip(-1, 1),
            )
            if np.all(np.abs(t - before) < 1e-9):
                break
        z = edges[cell] + (edges[cell + 1] - edges[cell]) * (t + 1) / 2
        if np.isfinite(end := self._ends[upper]):
            return z
        # Past the last cell that can be trusted, an integral must extrapolate.
        doubt = self._beyond(upper, self.cells.error)[cell + (not upper)]
        return np.where((doubt > 1e-6 * tail) | (np.abs(z) > 1e60), end, z)
