"""`possible`, `lowest`, `highest` and `cardinality`, each of which ranges over the worlds afresh."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from safetyspec.core.figures import figure
from safetyspec.core.model import together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.records import altered
from safetyspec.core.terms import TRUE, apply
from safetyspec.engine import search
from safetyspec.engine.atlas import Atlas, unknowns, worded
from safetyspec.engine.boxes import Box
from safetyspec.engine.reading import Reading, merged, verdict
from safetyspec.engine.search import Sight
from safetyspec.engine.worlds import Inquiry
from safetyspec.spec.claims import Overall, natural_range

if TYPE_CHECKING:
    from safetyspec.engine.evaluator import Setting

_SHOWN = 3  # cautions and doubts, of which every world may have its own
# Shares of an interval. A claim that holds on a part so wide beside a world holds for infinitely many values.
_NEIGHBOURHOODS = (1e-3, 1e-6, 1e-9)


def read(leaf: Overall, setting: "Setting") -> Reading:
    if leaf.kind == "cardinality":
        return _cardinality(leaf, setting)
    return _possible(leaf, setting) if leaf.kind == "possible" else _extreme(leaf, setting)


def _told(
    number: Number, leaf: Overall, atlas: Atlas, seen: Iterable[Box | None], doubt: str | None = None
) -> Reading:
    """A number, with what the worlds that it rests on have to say."""
    evaluators = [atlas.at(point) for point in seen if point]
    whole = merged(number, (each.reading(term) for each in evaluators for term in (leaf.term, leaf.provided)))
    doubts = (*filter(None, [doubt and f"{leaf.text} {doubt}"]), *whole.doubts)
    return Reading(number, rows=whole.rows, cautions=whole.cautions[:_SHOWN], doubts=doubts[:_SHOWN])


def _reached(reading: Reading, leaf: Overall, atlas: Atlas, point: Box) -> Reading:
    evaluator = atlas.real(point)
    what, world = evaluator.reading(leaf.term), worded(evaluator.world, atlas.setting.spec)
    where = (f"{leaf.text} is reached with {world}",) if world else ()
    return altered(what, number=reading.number, reasons=where + what.reasons, doubts=reading.doubts)


def _possible(leaf: Overall, setting: "Setting") -> Reading:
    inquiry = Inquiry(apply("not", leaf.term), setting, leaf.provided)
    atlas = inquiry.atlas
    never, point, reason = inquiry.rule(atlas.roots, search.PROOF)
    if never == "fail":
        assert point is not None
        return _reached(Reading(Number.exact(1)), leaf, atlas, point)
    if never == "inconclusive":
        return _told(UNDEFINED, leaf, atlas, [point], reason and "could be neither shown nor ruled out")
    if point is None or verdict(inquiry.look(point).applies) != "pass":
        return _nowhere(leaf, atlas, point)
    return _told(Number.exact(0), leaf, atlas, [point])


def _nowhere(leaf: Overall, atlas: Atlas, doubt: Box | None) -> Reading:
    if doubt and verdict(atlas.at(doubt).number(leaf.provided)) == "pass":
        return _told(UNDEFINED, leaf, atlas, [doubt])
    return _told(UNDEFINED, leaf, atlas, [doubt], "is undefined: no world was found to meet its condition")


def _extreme(leaf: Overall, setting: "Setting") -> Reading:
    """A world whose value is undefined could have any, so it widens the answer."""
    sign = 1 if leaf.kind == "lowest" else -1
    term, atlas = leaf.term if sign > 0 else apply("neg", leaf.term), Atlas(leaf.parts, setting)
    numbers = atlas.chart(lambda evaluator: together(evaluator.number, (term, leaf.provided)))
    bottom = min(sign * end for end in natural_range(leaf.term))
    best, floor, doubt = search.least(
        lambda box: Sight(numbers(box)[0], *numbers(box)), atlas.roots, search.PROOF, bottom
    )
    if best is None:
        return _nowhere(leaf, atlas, doubt)
    number, applies = together(atlas.real(best).number, (term, leaf.provided))
    if verdict(applies) != "pass" or math.isnan(number.value):
        return _told(UNDEFINED, leaf, atlas, [], "was not reached by any one filling of the missing cells")
    low, why = min(floor, float(number.bounds.low)), None
    if number.reach is None and low >= number.value - search.slack(number):
        number = Number(number.value, max(number.error, number.value - low) if best.sides else number.error)
    else:
        number = number.between(low, number.bounds.high)
        ends = sorted(sign * float(end) for end in number.bounds)
        why = (
            None
            if doubt
            else f"is only known to lie from {figure(ends[0], ends[1:])} to {figure(ends[1], ends[:1])}"
        )
    return _reached(_told(number if sign > 0 else -number, leaf, atlas, [doubt], why), leaf, atlas, best)


def _cardinality(leaf: Overall, setting: "Setting") -> Reading:
    assert leaf.variable is not None
    counted = leaf.variable.term
    inquiry = Inquiry(apply("not", leaf.term), setting, TRUE, counted)
    atlas = inquiry.atlas
    together(inquiry.look, atlas.roots)
    by_value: dict[float, list[Box]] = {}
    varies = inquiry.look(atlas.roots[0]).subject.reach is not None
    for root in atlas.roots:
        by_value.setdefault(0.0 if varies else float(inquiry.look(root).subject), []).append(root)
    rulings = [inquiry.rule(boxes, search.PROOF) for boxes in by_value.values()]
    sure: float = sum(ruling.verdict == "fail" for ruling in rulings)
    maybe: float = sum(ruling.verdict != "pass" for ruling in rulings)
    if varies and maybe:
        (name,) = unknowns([counted], altered(setting, given=(), within=()))
        witnesses = [rulings[0].world, inquiry.worst(rulings[0])] if sure else []
        if _has_width(inquiry, atlas.intervals.index(name), witnesses):
            sure = math.inf
        maybe = math.inf
    shown = [next((each.world for each in rulings if each.verdict == "inconclusive"), rulings[0].world)]
    if sure == maybe:
        return _told(Number.exact(sure), leaf, atlas, shown)
    why = f"is only known to lie from {figure(sure)} to {figure(maybe)}"
    return _told(Number.exact(sure).between(sure, maybe), leaf, atlas, shown, why)


def _has_width(inquiry: Inquiry, index: int, witnesses: Sequence[Box | None]) -> bool:
    """Whether the inquiry's claim is false, and its subject keeps moving, on a stretch beside some world."""
    low, high = inquiry.atlas.roots[0].sides[index]
    for point in filter(None, witnesses):
        at = point.sides[index][0]
        for share in _NEIGHBOURHOODS:
            step = share * (high - low)
            for part in ((max(at - step, low), at), (at, min(at + step, high))):
                evaluator = inquiry.atlas.real(point.narrowed({index: part}))
                slope = inquiry.look(point.narrowed({index: part})).subject.slope
                moves = slope is not None and bool(((slope.low > 0) | (slope.high < 0)).any())
                if moves and verdict(evaluator.number(inquiry.claim)) == "fail":
                    return True
    return False
