"""Extract the constraints that claims put on statistics, and find those that cannot hold together."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from safetyspec.core.ranges import clearly_below
from safetyspec.core.terms import RELATIONS, Apply, Constant, Term
from safetyspec.spec import draft
from safetyspec.spec.bind.requirements import MIRRORED

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class Constraint(NamedTuple):
    """`subject relation number`. A subject that is a pair stands for its difference."""

    subject: Term | tuple[Term, Term]
    relation: str
    number: float
    owner: draft.Requirement

    @property
    def position(self) -> tuple[float, int]:
        """Order bounds along the number line, where `> x` is just above x and `< x` just below."""
        return self.number, (self.relation == ">") - (self.relation == "<")

    def excludes(self, upper: "Constraint") -> bool:
        """Tell whether no number meets both this lower bound and the upper one."""
        touching = self.number >= upper.number and (self.relation == ">" or upper.relation == "<")
        return touching or clearly_below(upper.number, self.number)


def constraints_of(claim: Term, owner: draft.Requirement, holds: bool = True) -> Iterator[Constraint]:
    """Yield the constraints that must all be met for the claim to hold, or else for it to fail."""
    match claim:
        case Constant():
            pass
        case Apply("not", (part,)):
            yield from constraints_of(part, owner, not holds)
        case Apply(connective, parts) if connective == ("and" if holds else "or"):
            for part in parts:
                yield from constraints_of(part, owner, holds)
        case Apply(relation, (a, b)) if relation in RELATIONS:
            relation = relation if holds else _NEGATED[relation]
            for left, sign, right in ((a, relation, b), (b, MIRRORED[relation], a)):
                if isinstance(right, Constant):
                    yield Constraint(left, sign, right.value, owner)
                elif not isinstance(left, Constant):
                    yield Constraint((left, right), sign, 0, owner)
        case _:
            yield Constraint(claim, "=", holds, owner)


@dataclass
class _Tightest:
    """The tightest bounds on one subject so far, and its equalities and inequalities."""

    lower: Constraint | None = None
    upper: Constraint | None = None
    points: dict[tuple[str, float], Constraint] = field(default_factory=dict)


class ConstraintSet:
    """Detect conflicts among constraints incrementally, in constant time for each."""

    def __init__(self) -> None:
        self._tightest: dict[Hashable, _Tightest] = {}

    def find_conflict(self, constraint: Constraint, population: Hashable = None) -> Constraint | None:
        """Add a constraint, and return an earlier one on the same population that it contradicts."""
        known = self._tightest.setdefault((constraint.subject, population), _Tightest())
        found, relation = None, constraint.relation
        if relation in ("=", "!="):
            found = known.points.get((_NEGATED[relation], constraint.number))
            known.points[relation, constraint.number] = constraint
        is_lower, is_upper = relation in (">", ">=", "="), relation in ("<", "<=", "=")
        if is_lower and known.upper and constraint.excludes(known.upper):
            found = known.upper
        if is_upper and known.lower and known.lower.excludes(constraint):
            found = known.lower
        if is_lower and (not known.lower or constraint.position > known.lower.position):
            known.lower = constraint
        if is_upper and (not known.upper or constraint.position < known.upper.position):
            known.upper = constraint
        return found


def is_impossible(claim: Term, owner: draft.Requirement, holds: bool) -> bool:
    """Tell whether the claim's own constraints keep it from holding, or else from failing."""
    if isinstance(claim, Apply) and claim.operator in RELATIONS and isinstance(claim.arguments[1], Constant):
        return False  # it is a single constraint
    return any(map(ConstraintSet().find_conflict, constraints_of(claim, owner, holds)))
