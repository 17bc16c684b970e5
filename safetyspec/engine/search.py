"""Best-first branch and bound: the least that a number can be over some boxes of worlds."""

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import EVERYTHING, Array, Interval
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.engine.boxes import Box, middle


class Effort(NamedTuple):
    """How far a search goes. Precision is a share of the spread of the values seen, on top of rounding."""

    boxes: int  # that it may look at, beyond `_EACH` for each that it starts from
    precision: float = 0.0
    # Along a ridge, the best value is found long before it is proved. So once that value has not moved for
    # so many boxes for each open side, the search settles for a rough precision.
    patience: int = 0
    rough: float = 0.0


PROOF = Effort(2000, patience=100, rough=1e-4)
ESTIMATE = Effort(240, 1e-8, patience=10, rough=1e-2)  # for what a report shows and no verdict rests on
GLANCE = Effort(0)
_EACH = 8
_IN_DOUBT = 80  # how much longer a search goes on once it has met a world that rules out a proof
_ROUNDINGS = 16  # bounds over a box are rounded outwards at every step, so they lose more than a value does


class Sight(NamedTuple):
    """What is seen in one box."""

    value: Number
    guide: Number  # falls where the value does. For a truth, which is flat, this is its margin.
    applies: Number  # worlds in which this is false do not count


class Least(NamedTuple):
    best: Box | None  # the world with the lowest value, of those seen that surely count and have one
    floor: float  # no world is lower
    doubt: Box | None  # a world whose value is undefined, or not known exactly


def least(
    look: Callable[[Box], Sight], boxes: Sequence[Box], effort: Effort, bottom: float = -math.inf
) -> Least:
    """No value is below `bottom`, and one that is undefined could be as low as that."""
    return _Search(look, bottom).run(boxes, effort)


def slack(number: Number) -> float:
    """How far a bound over a box can be from this value for rounding alone."""
    return _ROUNDINGS * float(number.error)


def pinned(box: Box, sight: Sight) -> Box:
    """The face of a box that holds its least value: a side whose slope keeps one sign shrinks to an end."""
    slope = sight.value.slope
    if slope is None or np.isnan(sight.value.bounds).any():
        return box
    if sight.applies.bounds.low != 1:  # then the end must also be where a world is likeliest to count
        if sight.applies.slope is None or np.isnan(sight.applies.bounds).any():
            return box
        slope = slope.joined(sight.applies.slope.negated())
    falls, rises = (np.broadcast_to(each, len(box.sides)) for each in (slope.high <= 0, slope.low >= 0))
    return box.narrowed(
        {
            index: middle(*side) if falls[index] and rises[index] else side[int(falls[index])]
            for index, side in enumerate(box.sides)
            if falls[index] or rises[index]
        }
    )


class _Search:
    def __init__(self, look: Callable[[Box], Sight], bottom: float) -> None:
        self._look, self._bottom = look, bottom
        self._open: list[tuple[float, int, float, Box]] = []
        self._spent = 0
        self._best: Box | None = None
        self._doubt: Box | None = None
        self._record = (math.inf, math.inf)  # the value and the guide in the best world
        self._floor, self._highest, self._slack = math.inf, -math.inf, 0.0

    def run(self, boxes: Sequence[Box], effort: Effort) -> Least:
        together(self._look, boxes)
        for box in boxes:
            self._visit(box)
        budget, roots, idle = effort.boxes + _EACH * len(boxes), set(boxes), 0
        while self._open:
            *_, low, box = heapq.heappop(self._open)
            if self._doubt is not None:
                budget = min(budget, max(self._spent, _EACH * len(boxes)) + _IN_DOUBT)
            patient = idle < effort.patience * np.count_nonzero(box.widths)
            if self._spent >= budget or self._beaten(low, effort.precision if patient else effort.rough):
                self._floor = min(self._floor, low)
                continue
            before = self._record[0]
            self._expand(box, boxes[0], box in roots)
            idle = idle + 1 if self._record[0] >= before - self._slack else 0
        return Least(self._best, self._floor, self._doubt)

    def _beaten(self, low: float, precision: float) -> bool:
        """Whether a box can hold nothing that is worth finding."""
        value = self._record[0]
        spread = self._highest - value
        allowed = max(self._slack, precision * spread if math.isfinite(spread) else 0.0)
        return self._best is not None and low >= value - allowed

    def _visit(self, box: Box) -> tuple[float, float]:
        """Note a world, and give its value and guide; or queue a box."""
        value, guide, applies = self._look(box)
        if applies.bounds.high == 0:
            return math.inf, math.inf
        low, high = map(float, value.bounds)
        undefined = math.isnan(low) or math.isnan(high)
        low = self._bottom if undefined else max(low, self._bottom)
        if not box.is_point:
            # What may be undefined comes first, until that is known to be so.
            rank = (math.inf if self._doubt else -math.inf) if undefined else float(guide.bounds.low)
            self._spent += 1
            heapq.heappush(self._open, (-math.inf if math.isnan(rank) else rank, self._spent, low, box))
            return math.inf, math.inf
        self._floor = min(self._floor, low)
        counts = not undefined and applies.bounds.low == 1
        record = (float(value) if value.reach is None else high, _or_infinity(guide))
        vague = not counts or (value.reach is not None and low < high)
        if vague and (self._doubt is None or record[1] < _or_infinity(self._look(self._doubt).guide)):
            self._doubt = box
        if not counts:
            return math.inf, math.inf
        self._highest = max(self._highest, record[0])
        if self._best is None or record < self._record:
            self._best, self._record, self._slack = box, record, slack(value)
        return record

    def _expand(self, box: Box, whole: Box, is_root: bool) -> None:
        sight = self._look(box)
        if (face := pinned(box, sight)) != box:
            self._visit(face)
            return
        guide = sight.guide
        slope = (guide.slope if guide.reach and not np.isnan(guide.bounds).any() else None) or EVERYTHING
        slope = slope.each(lambda end: np.broadcast_to(end, len(box.sides)))
        trend = np.nan_to_num(slope.low + slope.high, nan=0.0, posinf=np.inf, neginf=-np.inf) / 2
        if is_root or not (float(sight.value), float(guide)) >= self._record:
            self._visit(box.centre)
        if not trend.any():
            self._descend(box, range(len(box.sides)) if is_root else ())
        elif is_root or not guide.value - np.abs(trend).sum() >= self._record[1]:
            ends = {index: box.sides[index][int(each < 0)] for index, each in enumerate(trend) if each}
            self._visit(box.narrowed(ends).centre)
        index = _widest(box, whole, slope)
        for half in box.halves(index, abrupt=bool(np.isinf(slope.magnitude().high[index]))):
            self._visit(half)

    def _descend(self, box: Box, indices: Iterable[int]) -> None:
        """Look for the lowest corner one side at a time, where no slope points to it."""
        corner = box.centre
        for index in indices:
            corner = min((corner.narrowed({index: end}) for end in box.sides[index]), key=self._visit)


def _or_infinity(guide: Number) -> float:
    return math.inf if math.isnan(guide.value) else float(guide)


def _widest(box: Box, whole: Box, slope: Interval) -> int:
    """The side to split: the one along which the guide can move most."""
    widths, steepness = box.widths, slope.magnitude().high
    scores: Array = steepness
    if not (np.isfinite(steepness).all() and steepness[widths > 0].any()):
        # Jumps get most of the splits, but no side may starve.
        urgency = np.where(np.isinf(steepness), 1, np.where(steepness > 0, 4, 16))
        scores = urgency * np.log(widths / whole.widths / 2)
    return int(np.argmax(np.where(widths > 0, np.maximum(scores, -1e300), -np.inf)))
