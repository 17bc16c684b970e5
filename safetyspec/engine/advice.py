"""What would settle a failure: where the claim holds, which values break it, and what to find out."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import figure
from safetyspec.core.number import Number
from safetyspec.core.results import Json, Verdict
from safetyspec.engine import search
from safetyspec.engine.atlas import described, spelt
from safetyspec.engine.boxes import Box, Side
from safetyspec.engine.reading import verdict
from safetyspec.engine.search import Sight

if TYPE_CHECKING:
    from safetyspec.engine.worlds import Inquiry

Advice = tuple[dict[str, Json], tuple[str, ...]]

_FINEST = 1e-4  # the share of an interval to which the edge of a safe part is found
_MOST_PIECES = 120
_MOST_CHOICES = 10  # with more combinations of finite unknowns than this, fewer pieces are tried


def settling(inquiry: "Inquiry", worst: Box) -> Advice:
    atlas = inquiry.atlas
    wide = [
        index for index, _ in enumerate(atlas.intervals) if worst.sides[index] != atlas.roots[0].sides[index]
    ]
    parts = [
        _failing_values(inquiry, worst) if atlas.choices != [{}] else ({}, ()),
        _holds_for(inquiry, wide[0]) if len(wide) == 1 else ({}, ()),
        _influence(inquiry, worst, wide) if wide and len(wide) + len(atlas.choices[0]) > 1 else ({}, ()),
    ]
    evidence = {key: value for found, _ in parts for key, value in found.items()}
    return evidence, tuple(reason for _, reasons in parts for reason in reasons)


def _failing_values(inquiry: "Inquiry", worst: Box) -> Advice:
    atlas = inquiry.atlas

    def judged(root: Box) -> str:
        if root.is_point:
            return inquiry.verdict(root)
        return "fail" if root.choice == worst.choice else inquiry.rule([root], search.GLANCE).verdict

    verdicts = list(map(judged, atlas.roots))
    failing = [
        described(choice, atlas.setting.spec)
        for choice, found in zip(atlas.choices, verdicts, strict=True)
        if found == "fail"
    ]
    by_unknown = {name: list(dict.fromkeys(world[name] for world in failing)) for name in failing[0]}
    shown = "; ".join(
        f"{name} = {listing((spelt(name, each, atlas.setting.spec) for each in values), 'or')}"
        for name, values in by_unknown.items()
    )
    if atlas.roots[0].is_point:
        reason = f"fails in {len(failing):,} of {len(verdicts):,} worlds, with {shown}"
    else:
        reason = f"can fail with {shown}" + ", and perhaps with others" * ("inconclusive" in verdicts)
    return {"failing_values": by_unknown}, (reason,)


def _holds_for(inquiry: "Inquiry", index: int) -> Advice:
    """The parts of one interval on which the claim is proved, whatever the other unknowns are."""
    roots, name = inquiry.atlas.roots, inquiry.atlas.intervals[index]
    whole = roots[0].sides[index]
    proved: list[Side] = []
    # Each piece goes with the parts of the claim that are still open on it, and whether each is monotone.
    waiting = deque(
        [(whole, [(inquiry.truth(nth), root, False) for root in roots for nth in range(len(inquiry.parts))])]
    )
    budget = _MOST_PIECES * min(len(roots), _MOST_CHOICES)
    while waiting and (budget := budget - len(roots)) >= 0:
        side, questions = waiting.popleft()
        unsettled = []
        for look, root, monotone in questions:
            found, monotone = _throughout(look, root.narrowed({index: side}), index, monotone)
            if found == "fail":
                break
            unsettled += [] if found == "pass" else [(look, root, monotone)]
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
        return {"holds_for": {name: []}}, (f"no part of the interval of {name} was found in which it holds",)
    # In full, since an end that was rounded might be past what is proved.
    spell = partial(spelt, name, spec=inquiry.atlas.setting.spec, digits=15)
    shown = listing((_stretch(part, whole, spell) for part in parts), most=4)
    return {"holds_for": {name: parts}}, (f"holds for {name} {shown}",)


def _throughout(look: Callable[[Box], Sight], box: Box, index: int, monotone: bool) -> tuple[Verdict, bool]:
    """The verdict that all of a box shares, and whether the truth is monotone, so that its ends tell that."""
    if not monotone:
        sight = look(box)
        if (found := verdict(sight.value)) != "inconclusive":
            return found, False
        if not (face := search.pinned(box, sight)).is_point or np.count_nonzero(box.widths) > 1:
            return ("pass" if verdict(look(face).value) == "pass" else "inconclusive"), False
    first, last = (verdict(look(box.narrowed({index: end})).value) for end in box.sides[index])
    return (first if first == last else "inconclusive"), True


def _stretch(part: Side, whole: Side, spell: Callable[[float], str]) -> str:
    low, high = map(spell, part)
    if part[0] == whole[0]:
        return f"up to {high}"
    return f"from {low} up" if part[1] == whole[1] else f"from {low} to {high}"


def _influence(inquiry: "Inquiry", worst: Box, wide: list[int]) -> Advice:
    """How far the value moves from the worst world as one unknown goes to its ends, or to other values."""
    atlas = inquiry.atlas
    lines = {
        atlas.intervals[index]: [worst.narrowed({index: end}) for end in atlas.roots[0].sides[index]]
        for index in wide
    }
    chosen = atlas.choices[worst.choice]
    for nth, choice in enumerate(atlas.choices):
        if len(changed := [name for name in choice if choice[name] != chosen[name]]) == 1:
            lines.setdefault(changed[0], []).append(worst._replace(choice=nth))

    def swing(points: list[Box]) -> float:
        numbers = (inquiry.look(each).subject if inquiry.subject else inquiry.margin(each) for each in points)
        values = sorted(
            (Number(each.value, each.error) for each in numbers if not np.isnan(each.value)), key=float
        )
        moved = functions.difference(values[-1], values[0]).snapped() if values else 0
        return float(f"{float(moved):.10g}")  # so that rounding does not break a tie

    swings = sorted(((swing([worst, *points]), name) for name, points in lines.items()), key=lambda s: -s[0])
    if not swings[0][0]:
        return {}, ()
    (most, name), others = swings[0], [f"{figure(amount)} for {name}" for amount, name in swings[1:4]]
    verb = "as much as any" if len(swings) > 1 and swings[1][0] == most else "most"
    reason = f"from the worst world, {name} alone moves the value {verb}: by {figure(most)}"
    reason += f", against {listing(others)}" if others else ""
    return {"influence": {name: amount for amount, name in swings}}, (reason,)
