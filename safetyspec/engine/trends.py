"""Reduce the values of ordered groups to their least step, for `increasing` and `decreasing`."""

from collections.abc import Mapping

import numpy as np

from safetyspec.core import functions, outcomes
from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import figure
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.engine.context import Group
from safetyspec.engine.result import EvalResult


def least_step(kind: str, found: Mapping[Group, EvalResult]) -> EvalResult:
    """Find the least rise from a group to the next, or for `decreasing` the least fall.

    A group whose value is undefined leaves it undefined, unless the others are already out of order.
    """
    groups = sorted((group for group in found if not np.isnan(found[group].number.value)), key=_rank)
    if len(groups) < 2:
        raise _too_few(found, groups)
    values = Number.stack([found[group].number for group in groups])
    rises = functions.difference(values[1:], values[:-1]).flush_to_zero()
    steps = rises if kind == "increasing" else -rises
    surely, possibly = functions.at_least(steps, 0).bounds
    is_broken = bool(np.any(possibly == 0))
    if len(groups) < len(found) and not is_broken:
        raise _too_few(found, groups)
    least = functions.smallest(steps)
    if np.all(surely == 1):
        return EvalResult(least)
    at = int(np.argmin(steps.bounds.high if is_broken else steps.bounds.low))
    pair = groups[at : at + 2]
    before, after = (f"{figure(float(found[group].number))} for {group}" for group in pair)
    labels = [label for group in pair for label in group.labels.values()]
    return EvalResult(least, evidence={"pair": labels}, reasons=(f"it goes from {before} to {after}",))


def _too_few(found: Mapping[Group, EvalResult], defined: list[Group]) -> Undefined:
    if undefined := [group for group in found if np.isnan(found[group].number.value)]:
        why = next(iter(found[undefined[0]].doubts), "the value is undefined")
        return Undefined(f"for {listing(map(str, undefined), most=3)}, {why}")
    return Undefined(f"there is only the group {defined[0]}" if defined else "there is no group")


def _rank(group: Group) -> float:
    """Return a group's place in the order. A table may list numbers and dates in any order."""
    (variable,), (value,) = group.variables, group.values
    if variable.outcomes is None or variable.ordered:
        return value
    key = variable.outcomes.keys[int(value)]
    rank = outcomes.day(key) if variable.number is None else outcomes.number(key)
    assert rank is not None
    return rank
