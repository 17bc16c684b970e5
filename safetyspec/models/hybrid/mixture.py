"""Answer a question that couples several laws, as a mixture of integrals over its discrete nodes.

The discrete network gives the weight of each case of the nodes that the laws, the question or a formula read.
A node that is a function of a law is free in that network, and its cell goes into the integral instead.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.graph import Graph
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint, impossible
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.operators import BOOLEAN
from safetyspec.core.terms import FALSE, TRUE, Apply, Column, Constant, Term, apply, columns, conjuncts
from safetyspec.models.hybrid.means import too_far
from safetyspec.models.hybrid.nodes import EqualsNode, LawNode
from safetyspec.models.hybrid.world import World
from safetyspec.models.integration import closure, gaussian, growth
from safetyspec.models.integration.decomposition import TooMany
from safetyspec.models.integration.problem import Problem, over, pinned
from safetyspec.models.integration.quadrature import UNDERFLOW, Sums, integrate
from safetyspec.models.law.algebra import DRAWS, assigned, summands
from safetyspec.models.law.families import Normal
from safetyspec.models.law.integrate import unsettled
from safetyspec.models.law.pieces import FLOOR, with_logarithms
from safetyspec.models.network.discrete import DiscreteNetwork

ACCURACY = 1e-6
_MOST_CASES = 4096
_RARE_OUTCOME = 1e-9  # of a joint with many, below which only the absolute error matters


class _Case(NamedTuple):
    weight: Number
    problem: Problem
    log_density: Number  # of the observed values of normal variables
    observed: int  # values, of any law


class _Mixed(NamedTuple):
    sums: Sums
    shift: float  # the logarithm of what the sums were divided by
    has_factors: bool  # which may be 0 in a piece that meets the events


def joint(world: World, keys: Sequence[Term], events: Sequence[Term], floor: float = 0.0) -> Joint:
    """Compute the joint of discrete terms. A probability below `floor` is only as accurate as that is."""
    if len(keys) > 1 or not all(map(_is_event, keys)):
        floor = _RARE_OUTCOME
    (found, mass, _, _), _, has_factors = _mixed(_cases(world, events, keys), len(keys), floor * (not events))
    if not len(found):
        return Joint(found, mass)
    _check_settled(mass, np.maximum(mass.value, floor * mass.value.sum()), mass)
    if np.any(is_lost := mass.value < UNDERFLOW) and mass.enclosure is None:
        least = 0.0 if has_factors else FLOOR / 2
        lost = Number(np.float64(2 * least), np.float64(least)).between(least, UNDERFLOW)
        mass = functions.choose(Number.exact(is_lost), lost, mass)
    return Joint(found, with_logarithms(mass))


def mean(world: World, term: Term, events: Sequence[Term]) -> Number:
    try:
        (found, mass, total, size), _, _ = _mixed(_cases(world, events, value=term), 0)
    except TooMany:
        if len(parts := summands(term)) == 1:
            raise
        return reduce(add, (mean(world, part, events) for part in parts))
    if not len(found):
        raise impossible(sample=False)
    _check_settled(mass, mass.value, mass)
    _check_settled(total, size, mass)
    return total[0] / mass[0]


def normal_quantile(world: World, term: Term, level: Number, events: Sequence[Term]) -> Number | None:
    """Compute a quantile in closed form, or None if the term is not normal."""
    cases = _cases(world, events, value=term)
    if (
        len(cases) != 1
        or not cases[0].weight.bounds.low > 0
        or not (call := gaussian.marginal(cases[0].problem))
    ):
        return None
    return call.at(lambda argument: argument).from_standard(Normal.standard.quantile(level))


def density(world: World, term: Term, at: Number, events: Sequence[Term]) -> Number | None:
    """Compute the density of a term, or None if it cannot be solved for a continuous variable."""
    whole, part = _cases(world, events), _cases(world, [*events, apply("=", term, Constant.of(at))])
    if not len((below := _mixed(whole, 0)).sums.keys):
        raise impossible(sample=False)
    if not part or min(case.observed for case in part) <= max(case.observed for case in whole):
        return None
    if not len((above := _mixed(part, 0)).sums.keys):
        return Number.exact(0)
    for mass in (above.sums.mass, below.sums.mass):
        _check_settled(mass, mass.value, mass)
    return above.sums.mass[0] / below.sums.mass[0] * functions.exp(Number.of(above.shift) - below.shift)


def check_impossible(world: World, event: Term, events: Sequence[Term]) -> None:
    """Raise `Undefined` unless an event of probability 0 is shown to be impossible."""
    for case in _cases(world, events, [event]):
        if len(integrate(closure.widened(case.problem), floor=np.inf).keys):
            raise closure.undecided()
        closure.check_counts(case.problem)


def is_infeasible(world: World, event: Term, events: Sequence[Term]) -> bool:
    """Try to prove an event impossible without listing the values of its counts."""
    with suppress(TooMany):
        return all(closure.is_infeasible(problem) for _, problem in _problems(world, events, [event], TRUE))
    return False


def has_mass(world: World, event: Term, events: Sequence[Term]) -> Number:
    """Test whether an event has a probability above 0, by bounds on its variables if those show that not."""
    found = FALSE.number
    for _, problem in _problems(world, events, [event], TRUE):
        if over(problem.keys[0], problem.domains(is_open=True)).is_zero:
            continue
        rest = replace(problem, events=(*problem.events, *problem.keys), keys=())
        mass = integrate(gaussian.reduced(rest).problem.pruned(), floor=np.inf).mass
        if not len(mass):
            continue
        if mass.value[0] > 0 or not (problem.factors or mass.enclosure):  # a piece counts, however light
            return TRUE.number
        if mass.bounds.high[0] != 0:
            found = found.between(0, 1)
    return found


def _is_event(term: Term) -> bool:
    return isinstance(term, Apply) and term.operator in BOOLEAN


def _check_settled(found: Number, size: Array, mass: Number) -> None:
    if not mass.value.sum() > UNDERFLOW / ACCURACY:
        raise too_far()
    low, high = found.bounds
    width = high - low if found.enclosure else 0.0
    if not np.all(found.error <= ACCURACY * size + width / 40 + UNDERFLOW):
        raise unsettled()


def _mixed(cases: Sequence[_Case], width: int, floor: float = 0.0) -> _Mixed:
    """Add up the integrals of the cases. A case in which an observed value has mass outweighs any density."""
    solved = cache(partial(integrate, floor=floor))
    live = [case for case in cases if len(solved(case.problem).keys)]
    if not live:
        nothing = Number.exact(np.zeros(0))
        return _Mixed(Sums(np.empty((0, width)), nothing, nothing, nothing.value), 0.0, False)
    fewest = min(case.observed for case in live)
    live = [case for case in live if case.observed == fewest]
    shift = max(float(case.log_density) for case in live)
    keys, rows = [], []
    for weight, problem, log_density, _ in live:
        sums, scale = solved(problem), weight * functions.exp(log_density - Number.exact(shift))
        keys.append(sums.keys)
        each = [sums.mass * scale, sums.total * scale, Number.exact(sums.size * scale.value)]
        rows += [Number.stack([column[nth] for column in each]) for nth in range(len(sums.keys))]
    stacked = Number.stack(rows)
    mass, total, size = (Joint.of(np.concatenate(keys), stacked[:, nth]) for nth in range(3))
    sums = Sums(mass.keys, mass.weight, total.weight, size.weight.value)
    return _Mixed(sums, shift, any(case.problem.factors or case.problem.observations for case in live))


def _cases(
    world: World, events: Sequence[Term], keys: Sequence[Term] = (), value: Term = TRUE
) -> list[_Case]:
    @cache
    def simplified(problem: Problem) -> tuple[Problem, Number, int]:
        growth.check(problem)
        rest, log_density, observed = gaussian.reduced(problem)
        rest = pinned(rest).pruned()
        return rest, log_density, observed + len(rest.observations)

    return [_Case(weight, *simplified(problem)) for weight, problem in _problems(world, events, keys, value)]


def _problems(
    world: World, events: Sequence[Term], keys: Sequence[Term], value: Term
) -> Iterator[tuple[Number, Problem]]:
    """Yield the weight and the integral of each case of the discrete nodes."""
    structure, graph = world.structure, world.structure.graph
    events = [part for event in events for part in conjuncts(event)]
    needed = sorted(graph.ancestors(columns(*events, *keys, value)), key=graph.position.__getitem__)
    variables = [name for name in needed if name in structure.laws or name in structure.dependent]
    heads = {parent for name in needed for parent in structure.nodes[name].parents}
    free = [name for name in needed if name in structure.formulas and name not in variables]
    free = [name for name in free if not set(variables).isdisjoint(graph.parents[name])]
    free += [name for name in variables if name in heads]
    sizes = world.sizes(needed)

    def table(name: str) -> Number:
        return Number.exact(np.ones(sizes[name])) / sizes[name] if name in free else world.table(name)

    discrete = [name for name in needed if name in free or name not in variables]
    network = DiscreteNetwork(
        Graph({name: () if name in free else graph.parents[name] for name in discrete}), table
    )
    plain = tuple(event for event in events if columns(event) <= set(discrete))
    events = [event for event in events if event not in plain]
    read = columns(*events, *keys, value).union(free, *(graph.parents[name] for name in (*variables, *free)))
    rows = network.rows([Column(name) for name in discrete if name in read], Condition(plain))
    if len(rows) > _MOST_CASES:
        message = f"this takes an integral for each of {len(rows):,} cases, past the limit of {_MOST_CASES:,}"
        raise TooMany("too-large", message, hint=DRAWS)
    question = Problem((), tuple(events), tuple(keys), value)
    for nth in range(len(rows)):
        states = {name: int(column[nth]) for name, column in rows.columns.items()}
        problem = _in_case(world, question, variables, free, states)
        if FALSE not in (*problem.events, *problem.factors):
            yield rows.weight[nth], problem.pruned()


def _in_case(
    world: World, question: Problem, variables: Sequence[str], free: Sequence[str], states: Mapping[str, int]
) -> Problem:
    """Write out the laws, and the cells of the `free` nodes, in one case of the discrete nodes."""
    nodes, sizes = world.structure.nodes, world.sizes(list(states))

    def row(name: str) -> int:
        return reduce(lambda index, parent: index * sizes[parent] + states[parent], nodes[name].parents, 0)

    events, factors = list(question.events), []
    for name in free:
        if isinstance(nodes[name], EqualsNode):
            events.append(_has_value(world.formulas(name)[0], states[name]))
        elif not isinstance(nodes[name], LawNode):
            factors.append(world.formulas(name)[row(name) * sizes[name] + states[name]])
    laws = tuple((name, world.call(name, row(name))) for name in variables)
    known: Callable[[Term], Term] = partial(
        assigned, values={Column(name): Constant.of(state) for name, state in states.items()}
    )
    found = replace(question, variables=laws, events=tuple(events), factors=tuple(factors)).mapped(known)
    counts = [apply("=", Column(name), states[name]) for name in variables if name in states]
    return replace(found, events=(*(part for event in found.events for part in conjuncts(event)), *counts))


def _has_value(term: Term, state: int) -> Term:
    if _is_event(term):
        return term if state else apply("not", term)
    return apply("=", term, state)
