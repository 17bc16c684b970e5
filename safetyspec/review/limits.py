"""The limits that claims put on statistics, and which of them cannot hold together."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from safetyspec.core.terms import RELATIONS, Apply, Constant, Term
from safetyspec.review.ranges import clearly_below
from safetyspec.spec import draft
from safetyspec.spec.bind.requirements import MIRRORED

_DENIED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class Limit(NamedTuple):
    """`subject relation number`. A subject that is a pair stands for its difference."""

    subject: Term | tuple[Term, Term]
    relation: str
    number: float
    owner: draft.Requirement

    def excludes(self, upper: "Limit") -> bool:
        """Whether no number is above this limit and below the other."""
        touching = self.number >= upper.number and (self.relation == ">" or upper.relation == "<")
        return touching or clearly_below(upper.number, self.number)


def limits(claim: Term, owner: draft.Requirement, holds: bool = True) -> Iterator[Limit]:
    """What must all be so for the claim to hold, or else for it not to."""
    match claim:
        case Constant():
            pass
        case Apply("not", (part,)):
            yield from limits(part, owner, not holds)
        case Apply(connective, parts) if connective == ("and" if holds else "or"):
            for part in parts:
                yield from limits(part, owner, holds)
        case Apply(relation, (a, b)) if relation in RELATIONS:
            relation = relation if holds else _DENIED[relation]
            for left, sign, right in ((a, relation, b), (b, MIRRORED[relation], a)):
                if isinstance(right, Constant):
                    yield Limit(left, sign, right.value, owner)
                elif not isinstance(left, Constant):
                    yield Limit((left, right), sign, 0, owner)
        case _:
            yield Limit(claim, "=", holds, owner)


@dataclass
class _Room:
    """The tightest limits on one subject so far."""

    lower: Limit | None = None
    upper: Limit | None = None
    points: dict[tuple[str, float], Limit] = field(default_factory=dict)


class Ledger:
    """Takes limits one at a time, each at a cost that does not grow."""

    def __init__(self) -> None:
        self._rooms: dict[Hashable, _Room] = {}

    def rival(self, limit: Limit, setting: Hashable = None) -> Limit | None:
        """Enter a limit, and give an earlier one in the same setting that it cannot hold together with."""
        room, found = self._rooms.setdefault((limit.subject, setting), _Room()), None
        if limit.relation in ("=", "!="):
            found = room.points.get((_DENIED[limit.relation], limit.number))
            room.points[limit.relation, limit.number] = limit
        is_lower, is_upper = limit.relation in (">", ">=", "="), limit.relation in ("<", "<=", "=")
        if is_lower and room.upper and limit.excludes(room.upper):
            found = room.upper
        if is_upper and room.lower and room.lower.excludes(limit):
            found = room.lower
        if is_lower:
            room.lower = max(room.lower or limit, limit, key=lambda each: (each.number, each.relation == ">"))
        if is_upper:
            room.upper = min(room.upper or limit, limit, key=lambda each: (each.number, each.relation != "<"))
        return found


def is_impossible(claim: Term, owner: draft.Requirement, holds: bool) -> bool:
    """Whether the claim's own limits keep it from holding, or else from not holding."""
    found, ledger = list(limits(claim, owner, holds)), Ledger()
    return len(found) > 1 and any(map(ledger.rival, found))
