"""Widen events to open sets, to tell one that is impossible from one that only has probability 0.

An open set that meets a support has mass. So if the widened events have none, the events are impossible.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from safetyspec.core.joint import Undefined
from safetyspec.core.operators import BOOLEAN
from safetyspec.core.terms import Apply, Constant, Term, apply, columns, leaves, minus
from safetyspec.models.integration.problem import Problem
from safetyspec.models.law.algebra import parts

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


def _jumps(term: Term, continuous: Collection[str]) -> bool:
    steps = (part for part in parts(term) if part.operator in (*BOOLEAN, "bins"))
    return not columns(*steps).isdisjoint(continuous)
