"""Widen events to open sets, to tell one that is impossible from one that only has probability 0.

An open set that meets a support has mass. So if the widened events have none, the events are impossible.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.joint import Undefined
from safetyspec.core.operators import BOOLEAN
from safetyspec.core.terms import (
    FALSE,
    TRUE,
    Apply,
    Column,
    Constant,
    Term,
    all_of,
    apply,
    columns,
    leaves,
    minus,
)
from safetyspec.models.integration.points import ALL_VALUES
from safetyspec.models.integration.problem import Problem, over
from safetyspec.models.integration.quadrature import integrate
from safetyspec.models.law.algebra import parts
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.families import Exponential, Pareto, Uniform
from safetyspec.models.law.points import too_far_out
from safetyspec.models.law.solve import Domain

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "=", "and": "or", "or": "and"}


def undecided() -> Undefined:
    return Undefined("its probability is 0, but it may be possible on a boundary")


def widened(problem: Problem) -> Problem:
    """Take the keys as more events, and give every weak comparison of a continuous variable some slack."""
    continuous = {name for name, call in problem.variables if call.family.continuous}
    sizes = [abs(leaf.value) for leaf in leaves(*problem.terms) if isinstance(leaf, Constant)]
    slack = 1e-9 * max([1.0, *filter(np.isfinite, sizes)])

    def opened(event: Term, holds: bool) -> Term:
        if continuous.isdisjoint(columns(event)):
            return event if holds else apply("not", event)
        assert isinstance(event, Apply)
        if event.operator == "not":
            return opened(event.arguments[0], not holds)
        if event.operator not in _OPPOSITES:
            raise undecided()
        operator = event.operator if holds else _OPPOSITES[event.operator]
        if operator in ("and", "or"):
            return apply(operator, *(opened(part, holds) for part in event.arguments))
        if _jumps(gap := minus(*event.arguments), continuous):
            raise undecided()
        above, below = apply(">", gap, -slack), apply("<", gap, slack)
        return {">=": above, "<=": below, "=": apply("and", above, below)}.get(
            operator, apply(operator, gap, 0)
        )

    if any(_jumps(factor, continuous) for factor in problem.factors):
        raise undecided()
    events = tuple(opened(event, True) for event in (*problem.events, *problem.keys))
    return replace(problem, events=events, keys=())


def check_counts(problem: Problem) -> None:
    """Raise `Undefined` if the events may hold where two counts meet, past the values that are summed."""
    counts = {name: each.high - each.low for name, each in problem.domains().items() if not each.continuous}
    if len(counts) > 1 and max(counts.values()) >= ALL_VALUES and not is_infeasible(problem):
        raise too_far_out(counts)


def is_infeasible(problem: Problem) -> bool:
    """Try to prove that the events and keys cannot all hold, even if counts may be any real numbers."""
    domains = problem.domains()
    if over(all_of([*problem.events, *problem.keys]), domains).is_zero:
        return True
    laws = tuple((name, _relaxed(call, domains[name])) for name, call in problem.variables)
    with suppress(Undefined, Fault):
        return not len(integrate(widened(Problem(laws, problem.events, problem.keys)), floor=np.inf).keys)
    return False


def _relaxed(call: LawCall, domain: Domain) -> LawCall:
    """Replace the law of a count by a continuous one whose support covers its values."""
    if domain.continuous or domain.low == domain.high:
        return call
    low, high = Constant.of(float(domain.low)), call.landmarks.high
    if isinstance(high, Column):
        return LawCall(Uniform, (FALSE, high))
    if np.isfinite(domain.high):
        return LawCall(Uniform, (low, Constant.of(float(domain.high))))
    return LawCall(Pareto, (TRUE, low)) if domain.low > 0 else LawCall(Exponential, (TRUE,))


def _jumps(term: Term, continuous: Collection[str]) -> bool:
    steps = (part for part in parts(term) if part.operator in (*BOOLEAN, "bins"))
    return not columns(*steps).isdisjoint(continuous)
