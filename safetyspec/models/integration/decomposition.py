"""Order the variables, and cut each wherever the integral over the later ones is not smooth."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.joint import Undefined
from safetyspec.core.records import record
from safetyspec.core.terms import (
    FALSE,
    RELATIONS,
    Apply,
    Column,
    Term,
    apply,
    columns,
    minus,
)
from safetyspec.models.integration.gaps import Gaps, gaps_in
from safetyspec.models.integration.gaussian import STANDARD
from safetyspec.models.integration.problem import Problem
from safetyspec.models.law.algebra import (
    DRAWS,
    Unlisted,
    Unsolvable,
    assigned,
    moving,
    quadratic,
)
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.families import Beta, Gamma, Normal
from safetyspec.models.law.solve import Beyond, Solver

MOST_VARIABLES = 3  # continuous ones, and one fewer over a box of worlds
_MOST_SUMMARISED = 12
_WITH_INTERVAL = "list some values of the unknown in place of its interval, which also allows draws"


class TooMany(Fault):
    """A question in more variables than are integrated."""


@dataclass
class Axis:
    """One variable, and where to cut it. The places are terms of the earlier variables."""

    name: str
    call: LawCall
    edges: dict[Beyond, Term] = field(default_factory=dict)  # of the events that the problem reads
    cuts: list[Term] = field(default_factory=list)  # places that only keep the integrand smooth
    is_read: bool = True  # as a number, so that it needs points and not just the masses of its pieces
    is_summarised: bool = False  # the value is quadratic in it, so its mean and variance stand for it


@record
class Plan:
    axes: Sequence[Axis]  # outermost first
    problem: Problem  # with `Beyond` events for its comparisons


def plan(problem: Problem) -> Plan:
    """Decompose the problem in the cheapest order in which all its gaps can be solved."""
    problem = _centred(problem)
    weighted = columns(*problem.weights)
    summarised = [
        Axis(name, call, is_summarised=True)
        for name, call in problem.variables
        if name not in weighted and call.family.has_moments and quadratic(problem.value, name, FALSE)
    ][:_MOST_SUMMARISED]
    calls = {name: call for name, call in problem.variables if all(name != each.name for each in summarised)}
    _check_count(calls, is_box=moving(*problem.terms))
    orders = [order for order in permutations(calls) if _has_parents_first(order, calls)]
    for order in sorted(orders, key=lambda order: _cost(order, problem)):
        try:
            return _decomposed(problem, order, summarised)
        except Unsolvable as fault:
            if len(calls) == 1 or isinstance(fault, Unlisted):
                raise
    raise Undefined(f"the boundary of this event in {listing(calls)} could not be located; {DRAWS}")


def _centred(problem: Problem) -> Problem:
    """Write a normal variable that only the value reads as mean + sd · noise, which frees its parents."""
    for name, call in reversed(problem.variables):
        is_free = name not in columns(*problem.weights) and quadratic(problem.value, name, FALSE)
        if call.family is Normal and columns(*call.arguments) and is_free:
            mean, sd = call.arguments
            value = assigned(problem.value, {Column(name): apply("+", mean, apply("*", sd, Column(name)))})
            variables = tuple((each, STANDARD if each == name else law) for each, law in problem.variables)
            problem = replace(problem, variables=variables, value=value)
    return problem


def _check_count(calls: Mapping[str, LawCall], *, is_box: bool) -> None:
    most = MOST_VARIABLES - is_box
    if sum(call.family.continuous for call in calls.values()) <= most and len(calls) <= most + 1:
        return
    message = f"this takes an integral over {listing(calls)}, past the limit of {most} continuous variables"
    if is_box and len(calls) <= MOST_VARIABLES:
        raise TooMany("not-computable", f"{message} with an interval unknown", hint=_WITH_INTERVAL)
    raise TooMany("not-computable", message, hint=DRAWS)


def _has_parents_first(order: Sequence[str], calls: Mapping[str, LawCall]) -> bool:
    return all(columns(*calls[name].arguments) <= set(order[:nth]) for nth, name in enumerate(order))


def _cost(order: Sequence[str], problem: Problem) -> list[tuple[bool, int, bool]]:
    """Prefer as the inner variables those that need no points, have low degrees, and are slow to invert."""
    numbers = read_as_numbers([problem.value, *problem.factors, *(at for _, at in problem.observations)])
    gaps, calls = list(gaps_in(problem.terms)), dict(problem.variables)

    def degree(name: str) -> int:
        return max((len(quadratic(gap, name, FALSE) or range(4)) for gap in gaps), default=0)

    return [(name in numbers, degree(name), calls[name].family not in (Gamma, Beta)) for name in order[::-1]]


def read_as_numbers(terms: Iterable[Term]) -> set[str]:
    """Collect the columns that the terms read outside comparisons."""
    found: set[str] = set()
    for term in terms:
        if isinstance(term, Column):
            found.add(term.name)
        elif isinstance(term, Apply) and term.operator not in (*RELATIONS, "bins"):
            found |= read_as_numbers(term.arguments)
    return found


def _decomposed(problem: Problem, order: Sequence[str], summarised: Sequence[Axis]) -> Plan:
    domains = problem.domains()
    gaps = Gaps(domains, written=list(gaps_in(problem.terms)))
    for call, at in problem.observations:
        gaps.derived += [minus(at, kink) for kink in call.landmarks.kinks]
        gaps.steep += [minus(at, centre) for centre in call.landmarks.centres]
    landmarks = {name: call.landmarks for name, call in problem.variables}
    axes = [replace(axis) for axis in summarised]
    for name in reversed(order):
        solver = Solver({name: domains[name]}, forks=True)
        problem = problem.mapped(solver.split)
        if domains[name].continuous and name in columns(*problem.keys):
            raise Unlisted([name])
        for axis in axes:
            axis.edges = {event: solver.split(edge) for event, edge in axis.edges.items()}
        if domains[name].continuous:
            for term in (problem.value, *problem.factors):
                solver.mark(term)
        places = (place for axis in axes for place in (*axis.edges.values(), *axis.cuts))
        axis = Axis(name, dict(problem.variables)[name], {event: event.edge for event in solver.events})
        axis.is_read = name in columns(*problem.terms, *places)
        cuts = gaps.eliminate(name, landmarks[name])
        if axis.is_read:
            axis.cuts = list(dict.fromkeys([*cuts, *landmarks[name].kinks]))
        axes.insert(0, axis)
    calls = dict(problem.variables)
    return Plan([replace(axis, call=calls[axis.name]) for axis in axes], problem)
