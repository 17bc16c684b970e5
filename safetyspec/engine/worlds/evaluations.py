"""Evaluate each box of worlds once, however many searches visit it, and many boxes together."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.engine.worlds import batches
from safetyspec.engine.worlds.boxes import Box
from safetyspec.engine.worlds.space import WorldSpace, described, worded

T = TypeVar("T")

# Faults in the numbers that a world gives to a distribution, which are worth naming that world for.
_OF_ONE_WORLD = frozenset({"bad-cell", "bad-sum", "bad-argument", "score-range"})
_TRIES = 3  # batches of wide boxes that may fail in a row before no more are tried


class _FaultInWorld(Fault):
    """A fault whose message already names its world, so that an enclosing search adds none."""


class Table(NamedTuple, Generic[T]):
    """An evaluation with an entry for each of the `known` combinations of finite unknowns."""

    known: Array
    numbers: Sequence[Number]
    entries: T


class Evaluations(Generic[T]):
    """What `ask` gives in each box of a space, with the numbers named by `gather`."""

    def __init__(
        self,
        space: WorldSpace,
        ask: batches.Ask,
        gather: Callable[[Sequence[Number]], T],
        exact: bool = False,
    ) -> None:
        self.space, self._ask, self._gather, self._exact = space, ask, gather, exact
        self._evaluator = space.evaluator.exact if exact else space.evaluator
        self._known: dict[Box, T] = {}
        # Confidence bounds, missing cells and an outer box bring enclosures that no batch tells apart.
        is_bounded = self._evaluator.base or self._evaluator.context.has_unknown_cells
        is_in_box = any(each.enclosure for each in space.held.values())
        self._failures = _TRIES if is_bounded or is_in_box else 0

    @property
    def may_batch(self) -> bool:
        return self._failures < _TRIES

    def __call__(self, box: Box) -> T:
        if (found := self._known.get(box)) is None:
            found = self._known[box] = self._gather(self._numbers(box))
        return found

    def _numbers(self, box: Box) -> Sequence[Number]:
        if (table := self.table) and table.known[box.choice]:
            return [number[box.choice] for number in table.numbers]
        try:
            return self._ask(self.space.at(box, self._exact))
        except Fault as fault:
            values = described(self.space.world(box), self.space.spec)
            if isinstance(fault, _FaultInWorld) or fault.code not in _OF_ONE_WORLD or not values:
                raise
            message = f"{fault.message}, when {worded(values, self.space.spec)}"
            raise _FaultInWorld(fault.code, message, fault.span, fault.diagnostic.hint) from fault

    @cached_property
    def table(self) -> Table[T] | None:
        """Evaluate all the worlds of a space that has only finite unknowns."""
        count = len(self.space.choices)
        if not self.may_batch or self.space.intervals or count < 2 * batches.FEWEST:
            return None
        known, columns = np.zeros(count, bool), list[Number]()
        for part, numbers in self._in_batches(np.arange(count), np.empty((count, 0, 2))):
            columns = columns or [Number.exact(np.zeros(count)) for _ in numbers]
            known[part] = True
            for column, number in zip(columns, numbers, strict=True):
                column.value[part], column.error[part] = number.value, number.error
        return Table(known, columns, self._gather(columns)) if columns else None

    def prepare(self, boxes: Iterable[Box]) -> bool:
        """Evaluate boxes together before they are asked for. Tell whether that made them cheap."""
        if not self.may_batch or not self.space.intervals:
            return False
        new = [box for box in dict.fromkeys(boxes) if box not in self._known]
        if len(wide := [box for box in new if not box.is_point]) >= batches.FEWEST:
            self._failures = 0 if 2 * self._learn(wide) >= len(wide) else self._failures + 1
        if not self._failures and len(points := [box for box in new if box.is_point]) >= batches.FEWEST:
            self._learn(points)
        return not self._failures

    def _learn(self, boxes: Sequence[Box]) -> int:
        before = len(self._known)
        for part, numbers in self._in_batches(*map(np.array, zip(*boxes, strict=True))):
            for nth, position in enumerate(part):
                self._known[boxes[position]] = self._gather([number[nth] for number in numbers])
        return len(self._known) - before

    def _in_batches(self, choices: Array, sides: Array) -> Iterable[tuple[Array, list[Number]]]:
        return batches.in_batches(self._ask, self.space, self._evaluator, choices, sides)
