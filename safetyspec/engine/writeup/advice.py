"""Advise on a failure: where the claim holds, which values break it, and which unknown matters most."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import figure
from safetyspec.core.number import Number
from safetyspec.core.results import Json, Verdict
from safetyspec.core.terms import Constant
from safetyspec.engine.result import verdict
from safetyspec.engine.worlds import search
from safetyspec.engine.worlds.boxes import Box, Side
from safetyspec.engine.worlds.prover import Prover
from safetyspec.engine.worlds.search import BoxEvaluation
from safetyspec.engine.worlds.space import described, spelt

_FINEST = 1e-4  # the share of an interval to which the edge of a safe part is found
_MOST_PIECES = 120
_MOST_CHOICES = 10  # with more combinations of finite unknowns than this, fewer pieces are tried


class Advice(NamedTuple):
    evidence: Mapping[str, Json] = {}
    reasons: tuple[str, ...] = ()


def advise(prover: Prover, worst: Box) -> Advice:
    """Explore the worlds around a counterexample."""
    space = prover.space
    wide = [
        index for index, _ in enumerate(space.intervals) if worst.sides[index] != space.roots[0].sides[index]
    ]
    parts = [
        _failing_values(prover, worst) if space.finite else Advice(),
        _holds_for(prover, wide[0]) if len(wide) == 1 else Advice(),
        _influence(prover, worst, wide) if wide and len(wide) + len(space.finite) > 1 else Advice(),
    ]
    evidence = {key: value for found, _ in parts for key, value in found.items()}
    return Advice(evidence, tuple(reason for _, reasons in parts for reason in reasons))


def _failing_values(prover: Prover, worst: Box) -> Advice:
    space = prover.space

    def judged(root: Box) -> str:
        return "fail" if root.choice == worst.choice else prover.prove([root], search.GLANCE).verdict

    verdicts = [] if space.roots[0].is_point else list(map(judged, space.roots))
    failing = space.choices[np.equal(verdicts, "fail") if verdicts else prover.failing()]
    by_unknown = {
        name: [described({name: Constant(code)}, space.spec)[name] for code in dict.fromkeys(codes)]
        for name, codes in zip(space.finite, failing.T.tolist(), strict=True)
    }
    shown = "; ".join(
        f"{name} = {listing((spelt(name, each, space.spec) for each in values), 'or')}"
        for name, values in by_unknown.items()
    )
    if space.roots[0].is_point:
        reason = f"fails in {len(failing):,} of {len(space.roots):,} worlds, with {shown}"
    else:
        reason = f"can fail with {shown}" + ", and perhaps with others" * ("inconclusive" in verdicts)
    return Advice({"failing_values": by_unknown}, (reason,))


def _holds_for(prover: Prover, index: int) -> Advice:
    """Bisect one interval for the parts on which the claim is proved, whatever the other unknowns are."""
    roots, name = prover.space.roots, prover.space.intervals[index]
    whole = roots[0].sides[index]
    proved: list[Side] = []
    # Each piece goes with the parts of the claim that are still open on it, and whether each is monotone.
    waiting = deque(
        [(whole, [(prover.truth(nth), root, False) for root in roots for nth in range(len(prover.parts))])]
    )
    budget = _MOST_PIECES * min(len(roots), _MOST_CHOICES)
    while waiting and (budget := budget - len(roots)) >= 0:
        side, questions = waiting.popleft()
        unsettled = []
        for evaluate, root, monotone in questions:
            found, monotone = _throughout(evaluate, root.narrowed({index: side}), index, monotone)
            if found == "fail":
                break
            unsettled += [] if found == "pass" else [(evaluate, root, monotone)]
        else:
            if not unsettled:
                proved.append(side)
            elif side[1] - side[0] > _FINEST * (whole[1] - whole[0]):
                halves = roots[0].narrowed({index: side}).halves(index)
                waiting.extend((half.sides[index], unsettled) for half in halves)
    parts: list[Side] = []
    for low, high in sorted(proved):
        parts.append((parts.pop()[0] if parts and parts[-1][1] == low else low, high))
    if not parts:
        return Advice(
            {"holds_for": {name: []}}, (f"no part of the interval of {name} was found in which it holds",)
        )
    # In full, since an end that was rounded might be past what is proved.
    spell = partial(spelt, name, spec=prover.space.spec, digits=15)
    shown = listing((_stretch(part, whole, spell) for part in parts), most=4)
    return Advice({"holds_for": {name: parts}}, (f"holds for {name} {shown}",))


def _throughout(
    evaluate: Callable[[Box], BoxEvaluation], box: Box, index: int, monotone: bool
) -> tuple[Verdict, bool]:
    """Return the verdict that all of a box shares, and whether the truth is monotone on it."""
    if not monotone:
        evaluation = evaluate(box)
        if (found := verdict(evaluation.value)) != "inconclusive":
            return found, False
        if not (face := search.pinned(box, evaluation)).is_point or np.count_nonzero(box.widths) > 1:
            return ("pass" if verdict(evaluate(face).value) == "pass" else "inconclusive"), False
    first, last = (verdict(evaluate(box.narrowed({index: end})).value) for end in box.sides[index])
    return (first if first == last else "inconclusive"), True


def _stretch(part: Side, whole: Side, spell: Callable[[float], str]) -> str:
    low, high = map(spell, part)
    if part[0] == whole[0]:
        return f"up to {high}"
    return f"from {low} up" if part[1] == whole[1] else f"from {low} to {high}"


def _influence(prover: Prover, worst: Box, wide: list[int]) -> Advice:
    """Measure how far the value moves from the worst world, varying one unknown at a time."""
    space = prover.space
    lines = {
        space.intervals[index]: [worst.narrowed({index: end}) for end in space.roots[0].sides[index]]
        for index in wide
    }
    changed = space.choices != space.choices[worst.choice]
    for nth in np.flatnonzero(changed.sum(1) == 1).tolist():
        lines.setdefault(space.finite[changed[nth].argmax()], []).append(worst._replace(choice=nth))
    prover.values.prepare(point for points in lines.values() for point in points)

    def swing(points: list[Box]) -> float:
        numbers = (prover.values(each).subject if prover.subject else prover.margin(each) for each in points)
        values = sorted(
            (Number(each.value, each.error) for each in numbers if not np.isnan(each.value)), key=float
        )
        moved = functions.difference(values[-1], values[0]).flush_to_zero() if values else 0
        return float(f"{float(moved):.10g}")  # so that rounding does not break a tie

    swings = sorted(((swing([worst, *points]), name) for name, points in lines.items()), key=lambda s: -s[0])
    if not swings[0][0]:
        return Advice()
    (most, name), others = swings[0], [f"{figure(amount)} for {name}" for amount, name in swings[1:4]]
    verb = "as much as any" if len(swings) > 1 and swings[1][0] == most else "most"
    reason = f"from the worst world, {name} alone moves the value {verb}: by {figure(most)}"
    reason += f", against {listing(others)}" if others else ""
    return Advice({"influence": {name: amount for amount, name in swings}}, (reason,))
