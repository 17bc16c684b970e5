"""Lay out as boxes all the worlds that some terms depend on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from safetyspec.analysis.dependencies import linked
from safetyspec.analysis.linearity import Linearity
from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import assignments, figure
from safetyspec.core.interval import Array
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.terms import Constant, Term
from safetyspec.engine.context import EvalContext, World
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.worlds import missing
from safetyspec.engine.worlds.boxes import Box, Side
from safetyspec.engine.worlds.feasibility import Feasibility, admitted
from safetyspec.spec.bound import Continuum, Finite, Share, Spec


def covering(terms: Iterable[Term], context: EvalContext) -> list[World]:
    """List each combination of the finite unknowns, with the intervals as one whole box."""
    finite, choices, intervals = _domains(terms, context)
    box = _constants(list(intervals), list(intervals.values()))
    return [{**_chosen(finite, choice), **box} for choice in choices]


def count(terms: Iterable[Term], context: EvalContext) -> int:
    """Count the combinations of the finite unknowns."""
    return len(_domains(terms, context)[1])


def hull(terms: Iterable[Term], context: EvalContext) -> World:
    """Make one box of all the worlds, in which a finite unknown may be at any of its positions."""
    finite, choices, intervals = _domains(terms, context)
    spans = (Number.exact(each[0]).between(each.min(), each.max()) for each in choices.T)
    box = _constants(list(intervals), list(intervals.values()))
    return {**dict(zip(finite, map(Constant.of, spans), strict=True)), **box}


def described(world: World, spec: Spec) -> dict[str, float | str]:
    """Map each unknown of a world to its value as the spec writes it, and an unknown pmf to its cells."""
    found: dict[str, float | str] = {}
    for name in filter(world.__contains__, spec.unknowns):
        domain, value = spec.unknowns[name], world[name].value
        if isinstance(domain, Share):
            left = math.prod(1 - world[earlier].value for earlier in domain.earlier)
            found[name] = left * value
            if domain.last:
                found[domain.last] = left * (1 - value)
        else:
            found[name] = domain.values[int(value)] if isinstance(domain, Finite) else value
    return found


def spelt(name: str, value: float | str, spec: Spec, digits: int = 6) -> str:
    """Format a value of an unknown, as a percentage if the spec writes it so."""
    if isinstance(value, str):
        return value
    return figure(value, percent=name in spec.unknowns and spec.unknowns[name].percent, digits=digits)


def worded(values: Mapping[str, float | str], spec: Spec) -> str:
    shown = {name: spelt(name, value, spec) for name, value in values.items()}
    # The cells of an unknown pmf are named as calls, which need no brackets.
    pairs = (
        f"{name} = {text}" if ".P(" in name else assignments({name: text}) for name, text in shown.items()
    )
    return ", ".join(pairs)


def _domains(
    terms: Iterable[Term], context: EvalContext, over: frozenset[str] = frozenset()
) -> tuple[list[str], Array, dict[str, Side]]:
    """Lay out the unknowns of the terms and those that constraints tie to them, or only those in `over`.

    Return the finite ones, a row of positions for each of their combinations, and the intervals.
    """
    spec, ranged = context.spec, over or frozenset(context.spec.unknowns)
    ties = (each.unknowns & ranged for each in spec.world_constraints)
    names = linked(ranged.intersection(context.unknowns(terms)), ties)
    domains = {name: domain for name, domain in spec.unknowns.items() if name in names}
    finite = {name: domain.count for name, domain in domains.items() if isinstance(domain, Finite)}
    if (count := math.prod(finite.values())) > limits.WORLDS:
        shown = f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"
        raise Fault(
            "too-large", f"{listing(finite)} make {shown} worlds, past the limit of {limits.WORLDS:,}"
        )
    choices = np.indices(tuple(finite.values())).reshape(len(finite), count).T
    return (
        list(finite),
        admitted(list(finite), choices, spec),
        {name: (each.low, each.high) for name, each in domains.items() if isinstance(each, Continuum)},
    )


def _chosen(names: Sequence[str], positions: Array) -> World:
    return {name: Constant(float(position)) for name, position in zip(names, positions, strict=True)}


def _constants(names: Sequence[str], sides: Sequence[Side], outer: int = 0) -> World:
    """Make the constants of a box. Their gradients leave room for the sides of an `outer` box."""
    return {name: _constant(*sides[index], index, len(sides) + outer) for index, name in enumerate(names)}


def _after(constant: Constant, sides: int) -> Constant:
    """Move the gradient of an outer box's constant behind the sides of an inner box."""
    if constant.enclosure is None or constant.enclosure.gradient is None:
        return constant
    gradient = constant.enclosure.gradient.each(lambda end: np.pad(end, (sides, 0)))
    return replace(constant, enclosure=replace(constant.enclosure, gradient=gradient))


@lru_cache(4096)
def _constant(low: float, high: float, index: int, sides: int) -> Constant:
    """Intern the constant for a side. Enclosures compare by identity, and a box must equal itself."""
    return Constant.of(low if low == high else Number.unknown(low, high, index, sides))


@lru_cache(4)
def _roots(choices: int, sides: tuple[Side, ...]) -> Sequence[Box]:
    return [Box(choice, sides) for choice in range(choices)]


class WorldSpace:
    """Boxes with a side for each interval, and then one for each statistic that reads unknown cells."""

    def __init__(
        self, terms: Sequence[Term], evaluator: Evaluator, over: frozenset[str] = frozenset()
    ) -> None:
        """With `over`, range over those unknowns only, and hold the others as the evaluator has them."""
        context = replace(evaluator.context, imputation={})
        self._terms, self.spec = terms, context.spec
        self.evaluator = replace(evaluator, context=context, targets={})
        self.finite, self.choices, sides = _domains(terms, context, over)
        self.intervals = list(sides)
        held = {name: value for name, value in evaluator.world.items() if name in self.spec.unknowns and over}
        held = {name: value for name, value in held.items() if name not in over}
        gradients = (each.enclosure.gradient for each in held.values() if each.enclosure)
        self._outer = max((len(each.low) for each in gradients if each), default=0)
        self.feasibility = Feasibility(self.spec, self.finite, self.intervals, held)
        self._lay_out(held, sides)
        if context.has_unknown_cells:
            together(lambda root: self._find_targets(self.evaluator.at(self.world(root))), self.roots)
            self._lay_out(
                held, sides | {target.side: missing.SIDE for target in self.evaluator.targets.values()}
            )

    def _lay_out(self, held: World, sides: Mapping[str, Side]) -> None:
        self._names = list(sides)
        self.held = {name: _after(value, len(sides)) for name, value in held.items()}
        self.roots = _roots(len(self.choices), tuple(sides.values()))

    @property
    def is_in_outer_box(self) -> bool:
        return bool(self._outer)

    @property
    def is_one_world(self) -> bool:
        return not self._names and not self.finite

    @property
    def has_unknown_cells(self) -> bool:
        return len(self._names) > len(self.intervals)

    def _find_targets(self, evaluator: Evaluator) -> None:
        together(evaluator.number, self._terms)

    def monotone_sides(self, term: Term) -> set[int]:
        """Find the sides along which a term only rises or only falls, wherever the others are held."""
        context = self.evaluator.context
        if not self.intervals or self.evaluator.base or context.has_unknown_cells:
            return set()
        turning = Linearity(self.spec, context.terms).may_turn(term)
        return {index for index, name in enumerate(self.intervals) if name not in turning}

    def world(self, box: Box) -> World:
        chosen = _chosen(self.finite, self.choices[box.choice])
        return {**self.held, **chosen, **_constants(self._names, box.sides, self._outer)}

    def at(self, box: Box, exact: bool = False) -> Evaluator:
        return self.inside(self.evaluator.exact if exact else self.evaluator, self.world(box))

    def inside(self, evaluator: Evaluator, world: World) -> Evaluator:
        evaluator = evaluator.at(world)
        if self._has_invalid_parts and self.feasibility.may_be_invalid(evaluator.exact):
            return replace(evaluator, may_be_invalid=True)
        return evaluator

    @cached_property
    def _has_invalid_parts(self) -> bool:
        """Tell whether a model may be invalid in some box. It is often valid whatever the constraints."""
        if not self.spec.world_constraints or len(self.roots) > 1:
            return bool(self.spec.world_constraints)
        return not self.feasibility.is_valid(self.evaluator.exact.at(self.world(self.roots[0])))

    def attainable(self, point: Box) -> Evaluator:
        """Return an evaluator that uses one imputation for every statistic, so that it is attainable."""
        relaxed = self.at(point)
        if not self.has_unknown_cells:
            return relaxed
        self._find_targets(relaxed)
        return missing.nearest(relaxed)
