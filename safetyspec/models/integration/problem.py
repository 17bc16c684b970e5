"""An integral over the variables of laws, and conditioning on their observed values."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.terms import TRUE, Apply, Column, Constant, Term, apply, columns, evaluate
from safetyspec.models.law.algebra import assigned, inverse
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.solve import Domain

_FAR = 1e30


@record
class Problem:
    """The mean of `value` · `factors` · the densities of `observations`, over where all `events` hold.

    It is wanted for each combination of the values of `keys`.
    """

    variables: tuple[tuple[str, LawCall], ...]  # parents first
    events: tuple[Term, ...] = ()
    keys: tuple[Term, ...] = ()
    value: Term = TRUE
    factors: tuple[Term, ...] = ()
    observations: tuple[tuple[LawCall, Term], ...] = ()

    @property
    def weights(self) -> tuple[Term, ...]:
        """List the terms that decide where the mass lies."""
        calls = [call for _, call in self.variables] + [call for call, _ in self.observations]
        arguments = (argument for call in calls for argument in call.arguments)
        return (*self.events, *self.keys, *self.factors, *(at for _, at in self.observations), *arguments)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.weights, self.value)

    def mapped(self, change: Callable[[Term], Term]) -> "Problem":
        return Problem(
            tuple((name, call.mapped(change)) for name, call in self.variables),
            tuple(map(change, self.events)),
            tuple(map(change, self.keys)),
            change(self.value),
            tuple(map(change, self.factors)),
            tuple((call.mapped(change), change(at)) for call, at in self.observations),
        )

    def pruned(self) -> "Problem":
        """Drop the variables that nothing depends on, which integrate to 1."""
        needed, kept = set(columns(*replace(self, variables=()).terms)), []
        for name, call in reversed(self.variables):
            if name in needed:
                needed |= columns(*call.arguments)
                kept.append((name, call))
        return replace(self, variables=tuple(reversed(kept)))

    def domains(self, *, is_open: bool = False) -> dict[str, Domain]:
        """Bound each variable by interval arithmetic on its support. Open bounds leave out 0 and infinity."""
        found: dict[str, Domain] = {}
        for name, call in self.variables:
            ends = call.landmarks
            low, high = over(ends.low, found).bounds.low, over(ends.high, found).bounds.high
            far = _FAR if is_open else np.inf
            if call.family.continuous:
                low, high = low or 1 / far, high or -1 / far
            found[name] = Domain(call.family.continuous, np.fmax(low, -far), np.fmin(high, far))
        return found


def over(term: Term, domains: Mapping[str, Domain]) -> Number:
    """Enclose a term over the domains of its variables."""

    def read(leaf: Term) -> Number:
        assert isinstance(leaf, Column)
        _, low, high = domains[leaf.name]
        return Number.exact(np.clip(0.0, low, high)).between(low, high)

    return evaluate(term, read)


def observed(event: Term) -> tuple[Term, Constant] | None:
    """Recognise an event such as `x + y = 3`, and return its two sides."""
    match event:
        case Apply("=", (term, Constant() as at)) | Apply("=", (Constant() as at, term)):
            return term, at
    return None


def pinned(problem: Problem) -> Problem:
    """Condition by density: solve each observed term for its last continuous variable, and eliminate that."""
    for nth, event in enumerate(problem.events):
        if not (sides := observed(event)):
            continue
        read = [each for each in problem.variables if each[0] in columns(event) and each[1].family.continuous]
        if not read or not (found := inverse(sides[0], read[-1][0], sides[1])):
            continue
        (name, call), (at, speed) = read[-1], found
        inside = (apply(">=", at, call.landmarks.low), apply("<=", at, call.landmarks.high))
        rest = replace(
            problem,
            variables=tuple(each for each in problem.variables if each[0] != name),
            events=(*problem.events[:nth], *problem.events[nth + 1 :], *inside),
            factors=(*problem.factors, apply("abs", speed)),
            observations=(*problem.observations, (call, at)),
        )
        return pinned(rest.mapped(partial(assigned, values={Column(name): at})))
    return problem
