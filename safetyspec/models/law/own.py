"""A law of one's own, given by the formula of its cdf or its density."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar, NamedTuple

import numpy as np

from safetyspec.core.diagnostics import Fault, Span
from safetyspec.core.figures import figure
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.terms import FALSE, TRUE, Column, Constant, Term, apply, leaves
from safetyspec.models.law.algebra import assigned, at_centre, derivative, moving, parts
from safetyspec.models.law.base import Landmarks, Law, LawCall
from safetyspec.models.law.tabulated import Tabulated, height

_TOLERANCE = 1e-6


class Definition(NamedTuple):
    name: str  # of the variable, which the formula reads
    formula: Term
    low: Term
    high: Term
    is_cumulative: bool
    span: Span


def own_law(definition: Definition) -> LawCall:
    """Make a family of one formula, whose arguments are the unknowns and other nodes in it."""
    found = dict.fromkeys(leaves(definition.formula, definition.low, definition.high))
    inputs = tuple(
        leaf for leaf in found if not isinstance(leaf, Constant) and leaf != Column(definition.name)
    )
    return LawCall(type("Own", (OwnLaw,), {"definition": definition, "inputs": inputs}), inputs)


class OwnLaw(Law):
    """Its standard variable is itself, unless an end moves with an unknown. Then the ends are scaled away."""

    definition: ClassVar[Definition]
    inputs: ClassVar[Sequence[Term]]

    decay = 0.0
    has_moments = has_exact_quantiles = False

    def __init__(self, *arguments: Number) -> None:
        self._arguments = arguments
        values = dict[Term, Term](zip(self.inputs, map(Constant.of, arguments), strict=True))
        name, *terms = self.definition[:4]
        formula, low, high = (assigned(term, values) for term in terms)
        assert isinstance(low, Constant) and isinstance(high, Constant)
        if not low.value < high.value:
            raise self._invalid("needs a high that is above its low")
        self._ends, self._origin, self._scale = (low.value, high.value), FALSE.number, TRUE.number
        self._is_scaled = moving(low, high)
        if self._is_scaled:
            self._origin = (low if np.isfinite(low.value) else high).number
            if np.isfinite(low.value + high.value):
                self._scale = high.number - low.number
            self._ends = float(self.to_standard(low.number)), float(self.to_standard(high.number))
            x = apply("+", Constant.of(self._origin), apply("*", Constant.of(self._scale), Column(name)))
            formula = assigned(formula, {Column(name): x})
            if not self.definition.is_cumulative:
                formula = apply("*", formula, Constant.of(self._scale))
        self._formula = formula
        self._density = derivative(formula, name) if self.definition.is_cumulative else formula

    @classmethod
    def landmarks(cls, *arguments: Term) -> Landmarks:
        law = cls(*(each.number for each in arguments if isinstance(each, Constant)))
        kinks = (law.from_standard(Number.exact(z)) for z in law.standard.breaks)
        low, high = map(Constant.of, law.support)
        centre = Constant.of(float(law.quantiles(np.array(0.5))))
        return Landmarks(low, high, tuple(map(Constant.of, kinks)), (centre,))

    @property
    def arguments(self) -> tuple[Number, ...]:
        return self._arguments

    @cached_property
    def standard(self) -> Tabulated:
        return Tabulated(self._density, self.definition.name, *self._ends)

    @property
    def holes(self) -> Sequence[tuple[Number, Number]]:
        ends = map(self.from_standard, self.standard.holes)
        return [(each[0], each[1]) for each in ends]

    @property
    def support(self) -> tuple[Number, Number]:
        ends = map(Number.of, (self.standard.low, self.standard.high))
        low, high = (end if np.isinf(end.value) else self.from_standard(end) for end in ends)
        return low, high

    def widest(self) -> Law:
        may_close = any(hole.enclosure and np.ptp(hole.value) for hole in self.standard.holes)
        if may_close or any(end.enclosure for end in self.support):
            raise Undefined(f"the ends of {self.definition.name} move with an unknown")
        return super().widest()

    def moments(self) -> tuple[Number, Number]:
        return UNDEFINED, UNDEFINED

    def to_standard(self, x: Number) -> Number:
        return (x - self._origin) / self._scale if self._is_scaled else x

    def from_standard(self, z: Number) -> Number:
        return self._origin + z * self._scale if self._is_scaled else z

    def stretch(self, x: Number) -> Number:
        return 1 / self._scale

    def check(self) -> None:
        """Raise a `Fault` unless this is a law, or `Undefined` if that cannot be shown throughout a box.

        Over a box the density is shown never to be negative. Its total is checked at the centre and corners.
        """
        self._check_centre()
        if not any(argument.enclosure for argument in self.arguments):
            return
        for corner in product(*(each.bounds if each.enclosure else [each.value] for each in self.arguments)):
            type(self)(*(Number(end, 1e-14 * abs(end)) for end in corner))._check_centre()
        cells = self.standard.cells
        heights = height(self._density, Number.exact(cells.x[cells.mass > 1e-12]))
        if not np.all(heights.bounds.low * np.diff(cells.edges)[cells.mass > 1e-12, None] >= -1e-9):
            raise Undefined(f"the formula of {self.definition.name} could not be shown to be a law")

    def _check_centre(self) -> None:
        cells, is_cumulative = self.standard.cells, self.definition.is_cumulative
        heights, widths = cells.heights.value, np.diff(cells.edges)[:, None]
        if len(undefined := self._undefined(cells.x[np.isnan(heights)])):
            raise self._invalid(
                f"is undefined at {self._point(undefined[np.argmin(np.abs(np.log(np.abs(undefined))))])}"
            )
        shortfall = np.nan_to_num((heights + 4 * cells.heights.error) * np.minimum(widths, 1), nan=0)
        if shortfall.min() < -1e-290:
            worst = np.unravel_index(np.argmin(shortfall), shortfall.shape)
            wrong = "falls" if is_cumulative else f"is {figure(heights[worst] / self._scale.value)}"
            raise self._invalid(f"{wrong} at {self._point(cells.x[worst])}")
        if is_cumulative:
            self._check_cumulative()
        elif not abs(self.standard.total - 1) <= _TOLERANCE:
            raise self._invalid(f"integrates to {figure(self.standard.total, [1])}, not 1")

    def _check_cumulative(self) -> None:
        """Compare the cdf with the integral of its derivative, which shows its ends and any jump."""
        cells = self.standard.cells
        cdf = height(at_centre(self._formula), Number.exact(cells.edges))
        known = np.isfinite(cdf.value) & (cdf.error < _TOLERANCE / 8)
        values, edges = cdf.value[known], cells.edges[known]
        if not len(values):
            raise self._invalid("is undefined")
        if abs(values[0]) > _TOLERANCE or abs(values[-1] - 1) > _TOLERANCE:
            raise self._invalid(
                f"runs from {figure(values[0], [0])} to {figure(values[-1], [1])}, not from 0 to 1"
            )
        off = np.abs(values - np.append(0, np.cumsum(cells.mass))[known]) > 2 * _TOLERANCE
        if off.any():
            raise self._invalid(f"jumps at {self._point(edges[np.argmax(off)])}, as a continuous law cannot")

    def _undefined(self, x: Array) -> Array:
        """Keep the points at which the formula is undefined for a reason other than overflow or underflow."""
        for part in parts(at_centre(self._density)):
            values = height(part, Number.exact(x)).value
            x = x[~np.isinf(values) & ((values != 0) | (part.operator not in ("exp", "^", "*")))]
        return x

    def _point(self, z: float) -> str:
        return f"{self.definition.name} = {figure(float(self.from_standard(Number.exact(z))))}"

    def _invalid(self, problem: str) -> Fault:
        subject = "cdf" if self.definition.is_cumulative else "density"
        hint = "the formula holds from low to high, which are endless unless given"
        return Fault(
            "bad-law", f"the {subject} of {self.definition.name} {problem}", self.definition.span, hint
        )
