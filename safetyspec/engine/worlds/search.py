"""Minimise a number over some boxes of worlds, by best-first interval branch and bound."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from safetyspec.core.interval import EVERYTHING, Array, Interval
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import Term
from safetyspec.engine.worlds import multipliers
from safetyspec.engine.worlds.boxes import Box, middle
from safetyspec.engine.worlds.evaluations import Evaluations


class SearchBudget(NamedTuple):
    """How far a search goes. Precision is a share of the spread of the values seen, on top of rounding."""

    boxes: int  # that it may look at, beyond `_EACH` for each that it starts from
    precision: float = 0.0
    # Along a ridge, the best value is found long before it is proved. So once that value has not moved for
    # so many boxes for each open side, the search settles for a rough precision.
    patience: int = 0
    rough: float = 0.0


PROOF = SearchBudget(2000, patience=100, rough=1e-4)
ESTIMATE = SearchBudget(240, 1e-8, patience=10, rough=1e-2)  # for what a report shows and no verdict rests on
NESTED = SearchBudget(16)  # within one box of an outer search, whose width no inner search can narrow
GLANCE = SearchBudget(0)
_EACH = 8
_ROUND = 32  # boxes that are split together, if their parts can be evaluated in a batch
_IN_BATCH = 1 / 4  # what each but the first of them counts for in a budget
_IN_DOUBT = 80  # how much longer a search goes on once it has met a world that rules out a proof
_ROUNDINGS = 16  # bounds over a box are rounded outwards at every step, so they lose more than a value does


class BoxEvaluation(NamedTuple):
    """The enclosures of one box."""

    value: Number
    guide: Number  # falls where the value does. For a truth, which is flat, this is its margin.
    applies: Number  # worlds in which this is false do not count
    slacks: Sequence[Number] = ()  # of the constraints that cut through the box; see `multipliers`


@entity
class Objective:
    """What a search minimises: the part that `select` takes of each of some evaluations."""

    evaluations: Evaluations[Any]
    select: Callable[[Any], BoxEvaluation]
    term: Term  # that the value is, or is a monotone function of
    at_face_value: bool = False  # whether a point has just its value, whatever bounds come with that

    def __call__(self, box: Box) -> BoxEvaluation:
        found = self.select(self.evaluations(box))
        if self.at_face_value and box.is_point:
            return found._replace(value=Number(found.value.value, found.value.error))
        return found

    def contenders(self, boxes: Sequence[Box]) -> Sequence[Box]:
        """Leave out all but the lowest of the worlds that were evaluated in a table."""
        if not (table := self.evaluations.table):
            return boxes
        choices = np.array([box.choice for box in boxes])
        value, guide, applies = (number.value[choices] for number in self.select(table.entries)[:3])
        kept = ~table.known[choices] | np.isnan(value + applies)
        if len(counted := np.flatnonzero(~kept & (applies == 1))):
            lowest = counted[value[counted] == value[counted].min()]
            kept[lowest[np.argmin(np.nan_to_num(guide[lowest], nan=np.inf))]] = True
        return [boxes[index] for index in np.flatnonzero(kept).tolist()] or boxes[:1]


class Least(NamedTuple):
    best: Box | None  # the world with the lowest value, of those seen that surely count and have one
    floor: float  # no world is lower
    doubt: Box | None  # a world whose value is undefined, or not known exactly


def least(
    evaluate: Objective,
    boxes: Sequence[Box],
    limit: SearchBudget,
    bottom: float = -math.inf,
) -> Least:
    """Find the minimum. No value is below `bottom`, and one that is undefined could be as low as that."""
    return _Search(evaluate, bottom).run(evaluate.contenders(boxes), limit)


def slack(number: Number) -> float:
    """Return how far a bound over a box can be from this value through rounding alone."""
    return _ROUNDINGS * float(number.error)


def pinned(box: Box, evaluation: BoxEvaluation) -> Box:
    """Apply the monotonicity test: shrink to one end each side whose gradient keeps one sign."""
    gradient = evaluation.value.gradient
    if gradient is None or np.isnan(evaluation.value.bounds).any():
        return box
    if evaluation.applies.bounds.low != 1:  # then the end must also be where a world is likeliest to count
        if evaluation.applies.gradient is None or np.isnan(evaluation.applies.bounds).any():
            return box
        gradient = gradient.joined(evaluation.applies.gradient.negated())
    falls, rises = (_by_side(each, box) for each in (gradient.high <= 0, gradient.low >= 0))
    return box.narrowed(
        {
            index: middle(*side) if falls[index] and rises[index] else side[int(falls[index])]
            for index, side in enumerate(box.sides)
            if falls[index] or rises[index]
        }
    )


def _by_side(entries: Array, box: Box) -> Array:
    """Give each side its entry of a gradient. Further entries are of intervals that an outer search holds."""
    return np.broadcast_to(np.atleast_1d(entries)[: len(box.sides)], len(box.sides))


class _Open(NamedTuple):
    """A box in the queue, which is in the order of the first two fields."""

    rank: float
    order: int
    low: float
    box: Box


class _Search:
    def __init__(self, evaluate: Objective, bottom: float) -> None:
        self._evaluate, self._evaluations, self._bottom = cache(evaluate), evaluate.evaluations, bottom
        self._term = evaluate.term
        self._open: list[_Open] = []
        self._spent, self._order = 0.0, count()
        self._best: Box | None = None
        self._doubt: Box | None = None
        self._record = (math.inf, math.inf)  # the value and the guide in the best world
        self._floor, self._highest, self._slack = math.inf, -math.inf, 0.0

    def run(self, boxes: Sequence[Box], limit: SearchBudget) -> Least:
        self._evaluations.prepare(boxes)
        together(self._evaluate, boxes)
        for box in boxes:
            self._visit(box)
        budget, roots, idle = float(limit.boxes + _EACH * len(boxes)), set(boxes), 0.0
        while self._open:
            if self._doubt is not None:
                budget = min(budget, max(self._spent, _EACH * len(boxes)) + _IN_DOUBT)
            if not (taken := self._take(limit, budget, idle)):
                break
            steps = [self._successors(entry.box, boxes[0], entry.box in roots) for entry in taken]
            if not self._evaluations.prepare(box for step in steps for box in step):
                for entry in taken[1:]:
                    heapq.heappush(self._open, entry)
                del steps[1:]
            before = self._record[0]
            for nth, step in enumerate(steps):
                for box in step:
                    self._visit(box, _IN_BATCH if nth else 1)
            idle += 1 + _IN_BATCH * (len(steps) - 1)
            idle *= self._record[0] >= before - self._slack
        return Least(self._best, self._floor, self._doubt)

    def _take(self, limit: SearchBudget, budget: float, idle: float) -> list[_Open]:
        """Take the most suspect boxes for one round, and settle those that need no more work."""
        taken: list[_Open] = []
        while self._open and len(taken) < (_ROUND if self._evaluations.may_batch else 1):
            entry = heapq.heappop(self._open)
            patient = idle < limit.patience * np.count_nonzero(entry.box.widths)
            if self._spent >= budget or self._beaten(entry.low, limit.precision if patient else limit.rough):
                self._floor = min(self._floor, entry.low)
            else:
                taken.append(entry)
        return taken

    def _beaten(self, low: float, precision: float) -> bool:
        """Test whether a lower bound is too high to improve on the best world."""
        value = self._record[0]
        spread = self._highest - value
        allowed = max(self._slack, precision * spread if math.isfinite(spread) else 0.0)
        return self._best is not None and low >= value - allowed

    def _visit(self, box: Box, cost: float = 1) -> tuple[float, float]:
        """Record a point and return its value and guide, or queue a wider box."""
        value, guide, applies, slacks = self._evaluate(box)
        if applies.bounds.high == 0:
            return math.inf, math.inf
        low, high = map(float, value.bounds)
        undefined = math.isnan(low) or math.isnan(high)
        low = self._bottom if undefined else max(multipliers.floor(value, slacks), self._bottom)
        if not box.is_point:
            # What may be undefined comes first, until that is known to be so.
            rank = (math.inf if self._doubt else -math.inf) if undefined else multipliers.floor(guide, slacks)
            self._spent += cost
            rank = -math.inf if math.isnan(rank) else rank
            heapq.heappush(self._open, _Open(rank, next(self._order), low, box))
            return math.inf, math.inf
        self._floor = min(self._floor, low)
        counts = not undefined and applies.bounds.low == 1
        record = (float(value) if value.enclosure is None else high, _or_infinity(guide))
        vague = not counts or (value.enclosure is not None and low < high)
        if vague and (self._doubt is None or record[1] < _or_infinity(self._evaluate(self._doubt).guide)):
            self._doubt = box
        if not counts:
            return math.inf, math.inf
        self._highest = max(self._highest, record[0])
        if self._best is None or record < self._record:
            self._best, self._record, self._slack = box, record, slack(value)
        return record

    def _successors(self, box: Box, whole: Box, is_root: bool) -> list[Box]:
        """List the parts of a box that may hold its minimum, after some worlds in it that are worth a try."""
        evaluation = self._evaluate(box)
        if (face := pinned(box, evaluation)) != box:
            return [face]
        found = []
        guide = evaluation.guide
        gradient = guide.gradient
        if gradient is None or np.isnan(guide.bounds).any():
            gradient = EVERYTHING
        gradient = gradient.each(lambda end: _by_side(end, box))
        trend = np.nan_to_num(gradient.low + gradient.high, nan=0.0, posinf=np.inf, neginf=-np.inf) / 2
        if is_root or not (float(evaluation.value), float(guide)) >= self._record:
            found.append(box.centre)
        if evaluation.slacks:
            found.append(multipliers.on_boundary(box, guide, evaluation.slacks))
        if not trend.any():
            self._descend(box, range(len(box.sides)) if is_root else ())
        elif is_root or not guide.value - np.abs(trend).sum() >= self._record[1]:
            ends = {index: box.sides[index][int(each < 0)] for index, each in enumerate(trend) if each}
            found.append(box.narrowed(ends).centre)
        index = _widest(box, whole, gradient)
        is_whole = evaluation.applies.bounds.low == 1 and not np.isnan(evaluation.value.bounds).any()
        if is_whole and index in self._monotone:
            return [*found, *(box.narrowed({index: end}) for end in box.sides[index])]
        return [*found, *box.halves(index, abrupt=bool(np.isinf(gradient.magnitude().high[index])))]

    @cached_property
    def _monotone(self) -> set[int]:
        return self._evaluations.space.monotone_sides(self._term)

    def _descend(self, box: Box, indices: Iterable[int]) -> None:
        """Look for the lowest corner by coordinate descent, where no gradient points to it."""
        corner = box.centre
        for index in indices:
            corner = min((corner.narrowed({index: end}) for end in box.sides[index]), key=self._visit)


def _or_infinity(guide: Number) -> float:
    return math.inf if math.isnan(guide.value) else float(guide)


def _widest(box: Box, whole: Box, gradient: Interval) -> int:
    """Choose the side to split: the one along which the guide can move most."""
    widths, steepness = box.widths, gradient.magnitude().high
    scores: Array = steepness
    if not (np.isfinite(steepness).all() and steepness[widths > 0].any()):
        # Jumps get most of the splits, but no side may starve.
        urgency = np.where(np.isinf(steepness), 1, np.where(steepness > 0, 4, 16))
        scores = urgency * np.log(widths / whole.widths / 2)
    return int(np.argmax(np.where(widths > 0, np.maximum(scores, -1e300), -np.inf)))
