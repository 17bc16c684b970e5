"""Compute in many worlds, or boxes of worlds, at once.

To a model, a batch is just a box: its numbers have bounds that hold throughout. But each also carries what it
is in every member, on one more axis, and a `batchable` function works on those. Any other function sees only
the bounds, and what it returns is still right but no longer tells the members apart.

>>> from safetyspec.core.number import Number
>>> p = Batch(3).number(Number.of([0.25, 0.5, 0.75]))
>>> members(p * (1 - p)).value.tolist()
[0.1875, 0.25, 0.1875]
"""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast
from weakref import WeakSet

import numpy as np

from safetyspec.core.interval import Enclosure, Interval

if TYPE_CHECKING:
    from safetyspec.core.number import Number

F = TypeVar("F", bound=Callable[..., "Number"])

_MOST_ENTRIES, _MOST_HELD = 2**20, 2**22  # over all members: of one number, and of all that are kept


class Unbatched(Exception):
    """This cannot be computed for all the members at once. It may be for fewer."""


class Batch:
    """So many members, with a gradient of so many `sides` in each if they are boxes."""

    def __init__(self, size: int, sides: int = 1) -> None:
        self.size, self._sides = size, sides
        self._enclosures = WeakSet[Members]()
        self._uncounted = 0  # entries made since those that are kept were last counted

    def number(self, each: "Number") -> "Number":
        """Make a number from one whose last axis runs over the members. Its value is that of the first."""
        self._enclosures.add(enclosure := Members(each, self))
        return type(each)(each.value[..., 0].copy()[()], each.error[..., 0].copy()[()], enclosure)

    def make_room(self, entries: int) -> None:
        """Raise `Unbatched` if so many entries in each member would take too much memory."""
        if (entries := entries * self.size * self._sides) > _MOST_ENTRIES:
            raise Unbatched
        self._uncounted += entries
        if self._uncounted > _MOST_HELD:
            self._uncounted = 0
            if self._sides * sum(each.each.value.size for each in self._enclosures) > _MOST_HELD:
                raise Unbatched

    def release(self) -> None:
        """Free the members of all numbers, which the caches of a model would keep for long."""
        for enclosure in self._enclosures:
            del vars(enclosure)["each"]


class Members(Enclosure):
    """A number in `each` member of a batch. Its bounds are their hull."""

    each: "Number"
    batch: Batch

    def __init__(self, each: "Number", batch: Batch) -> None:
        vars(self).update(each=each, batch=batch)

    @cached_property
    def bounds(self) -> Interval:
        low, high = self.each.bounds
        return Interval(low.min(-1), high.max(-1))


def members(number: "Number") -> "Number | None":
    """Return a number in each member of its batch, or None if it has none."""
    return number.enclosure.each if isinstance(number.enclosure, Members) else None


def batch_of(operands: Sequence[Any]) -> Batch | None:
    """Find the batch of some operands. There is none if one of them has only bounds."""
    batch = None
    for operand in operands:
        if (enclosure := getattr(operand, "enclosure", None)) is not None:
            if not isinstance(enclosure, Members):
                return None
            batch = enclosure.batch
    return batch


def aligned(operand: Any) -> Any:
    """Give an operand the axis of the members, or one of length 1 in its place."""
    if isinstance(enclosure := getattr(operand, "enclosure", None), Members):
        return enclosure.each
    return operand[..., None] if np.ndim(getattr(operand, "value", operand)) else operand


def batchable(operands: int) -> Callable[[F], F]:
    """Let a function of so many `operands`, and then of other arguments, apply to each member of a batch.

    It must treat the entries along an extra last axis alike and apart. A negative count is of the others.
    """

    def decorate(function: F) -> F:
        @wraps(function)
        def in_each(*arguments: Any) -> "Number":
            if (batch := batch_of(own := arguments[:operands])) is None:
                return function(*arguments)
            batch.make_room(np.broadcast(*(getattr(each, "value", each) for each in own)).size)
            # One world alone keeps a tiny probability above 0 by scaling it, and a batch has only one scale.
            with np.errstate(under="raise", over="raise"):
                return batch.number(function(*map(aligned, own), *arguments[operands:]))

        return cast("F", in_each)

    return decorate
