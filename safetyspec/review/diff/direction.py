"""Monotonicity analysis: find which way an expression moves between two versions, and by which edits.

A claim is the number 1 or 0, so one that moves up has become easier to pass. Both trees are walked together.
Each edit found on the way has a direction, which the operations above it keep, flip or lose.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from math import isclose, prod

from safetyspec.core.diagnostics import Span
from safetyspec.core.figures import figure
from safetyspec.core.operators import DOWN, EITHER, OPERATORS, UP, VARIADIC
from safetyspec.core.ranges import clearly_below
from safetyspec.core.records import record
from safetyspec.core.terms import TRUE, Constant, Term, apply
from safetyspec.review.diff.normal import normal, statistic_of
from safetyspec.review.diff.version import Version
from safetyspec.review.mentions import words
from safetyspec.spec import draft
from safetyspec.spec.bind.namespace import ROLES
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.claims import WorldQuantifier, walk
from safetyspec.statistics.registry import Takes
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import (
    Call,
    Chain,
    Comparison,
    Expression,
    Membership,
    Name,
    Numeral,
    Prefix,
    Within,
)
from safetyspec.syntax.tree import walk as walk_tree

# How each form moves when it ranges over more groups, or over more worlds.
_OVER_GROUPS = {"gap": UP, "max": UP, "ratio": DOWN, "min": DOWN, "increasing": DOWN, "decreasing": DOWN}
_OVER_WORLDS = {"possible": UP, "highest": UP, "cardinality": UP, "necessary": DOWN, "lowest": DOWN}


@record
class Edit:
    subject: str
    message: str
    span: Span | None  # in the new version


Moves = Mapping[Edit, int]
Parts = Sequence[Expression]
UNCHANGED: Moves = {}


def scaled(moves: Moves, sign: int) -> Moves:
    return {edit: direction * sign for edit, direction in moves.items()}


def merged(parts: Iterable[Moves]) -> Moves:
    """Combine moves. An edit that moves two parts in different directions has no direction."""
    found: dict[Edit, int] = {}
    for part in parts:
        for edit, direction in part.items():
            found[edit] = direction if found.get(edit, direction) == direction else EITHER
    return found


def unknown_direction(*parts: Moves) -> Moves:
    return scaled(merged(parts), EITHER)


def _through(name: str, operands: Sequence[Moves]) -> Moves:
    """Carry the operands' moves through an operator, by its monotonicity.

    A partial function such as `ln` loses the direction, since a move may take it from undefined to defined.
    """
    operator = OPERATORS.get(name)
    if operator is None or operator.is_partial:
        return unknown_direction(*operands)
    return merged(map(scaled, operands, operator.directions(len(operands))))


def from_to(old: object, new: object) -> str:
    before, after = (show(each) if isinstance(each, Expression) else each or "none" for each in (old, new))
    return f"{before} → {after}"


def _direction(old: Constant, new: Constant) -> int | None:
    """Compare constants, giving None if equal. A large rounding error acts as a tolerance, so is a change."""
    if old == new:
        return None
    if apply("!=", old, new) != TRUE:
        return None if isclose(old.value, old.value + old.error + new.error, rel_tol=1e-11) else EITHER
    return UP if new.value > old.value else DOWN if new.value < old.value else EITHER


@record
class DirectionAnalysis:
    """Compare expressions that stand in the same place in two versions."""

    old: Version
    new: Version
    declared: frozenset[str]  # the names of values and possibilities in either
    edit: Edit  # what any difference between the two trees is attributed to
    scopes: tuple[Sequence[Scope], Sequence[Scope]] = ((), ())  # where parts can be bound, old and new
    in_statistic: bool = False  # a number here is no bound, but part of what is measured
    harms: Mapping[tuple[str, ...], Moves] = field(default_factory=dict)  # `("risk",)`, `("harm", name)`, …
    worlds: Mapping[str, Moves] = field(default_factory=dict)  # by unknown: up is wider
    groups: Moves = field(default_factory=dict)  # up is more of them
    restricting: frozenset[str] = frozenset()  # the unknowns in `given` and `for_each`
    values: dict[tuple[Name, Name], Moves] = field(default_factory=dict)  # those followed so far

    def of_claims(self, old: Expression, new: Expression) -> Moves:
        """Compare expressions that stand outside any distribution."""
        return self.of_normal(normal(old, self.declared), normal(new, self.declared))

    def of_normal(self, old: Expression, new: Expression) -> Moves:
        """Compare such expressions when they are already in normal form."""
        return self._moves(old, new, True)

    def of_rows(self, old: Expression | None, new: Expression | None, numeric: bool = False) -> Moves:
        """Compare expressions in which a word may be a variable. With `numeric`, a value takes precedence."""
        if old is None or new is None:
            return UNCHANGED if old is new else {self.edit: EITHER}
        if isinstance(old, Numeral) and old == new:
            return UNCHANGED
        return self._moves(normal(old), normal(new), numeric)

    def _edited(self, direction: int) -> Moves:
        return {self.edit: EITHER if self.in_statistic else direction}

    def _moves(self, a: Expression, b: Expression, numeric: bool) -> Moves:
        if (numeric or a == b) and (old := self.old.fixed(a)) and (new := self.new.fixed(b)):
            if (direction := _direction(old, new)) is None:
                return UNCHANGED
            edits = (a == b and self._parts(a, b, numeric)) or [self.edit]
            return dict.fromkeys(edits, EITHER if self.in_statistic else direction)
        return self._parts(a, b, numeric)

    def _each(self, a: Parts, b: Parts, numeric: bool) -> list[Moves]:
        if len(a) != len(b):
            return [self._edited(EITHER)]
        return [self._moves(x, y, numeric) for x, y in zip(a, b, strict=True)]

    def _parts(self, a: Expression, b: Expression, numeric: bool) -> Moves:
        match a, b:
            case Name(), Name() if a == b or numeric:
                return self._name(a, b)
            case Call(), Call() if a.name == b.name and list(map(len, a.sets)) == list(map(len, b.sets)):
                return self._call(a, b)
            case Prefix(), Prefix() if a.operator == b.operator:
                is_minus = a.operator == "-"
                return _through("neg" if is_minus else "not", [self._moves(a.operand, b.operand, is_minus)])
            case Chain(), Chain() if a.operators == b.operators:
                return self._chain(a, b)
            case Comparison(), Comparison():
                return self._comparison(a, b)
            case Membership(), Membership() if a.negated == b.negated:
                return unknown_direction(*self._each((a.item, *a.options), (b.item, *b.options), False))
            case Within(), Within():
                tolerance = self._moves(a.tolerance, b.tolerance, True)
                return merged(
                    [self._moves(a.claim, b.claim, False), scaled(tolerance, _tolerance_direction(a.claim))]
                )
        return UNCHANGED if a == b else self._edited(EITHER)

    def _aligned(self, a: Parts, b: Parts) -> tuple[Parts, Parts]:
        """Sort commutative operands so that each is opposite its counterpart in the other version."""
        return sorted(a, key=self.old.subject), sorted(b, key=self.new.subject)

    def _chain(self, a: Chain, b: Chain) -> Moves:
        operators = set(a.operators)
        commutes = len(operators) == 1 and operators <= VARIADIC
        old, new = self._aligned(a.operands, b.operands) if commutes else (a.operands, b.operands)
        if operators & {"and", "or"}:
            return merged(self._each(old, new, False))
        parts, before = self._each(old, new, True), ("", *a.operators)
        if "^" in operators or not any(parts):
            return unknown_direction(*parts)
        if operators <= {"+", "-"}:
            return merged(map(scaled, parts, (DOWN if each == "-" else UP for each in before)))
        # In a product, a factor's direction is multiplied by the signs of the other factors.
        ranges = [
            (*self.old.range(x, self.scopes[0]), *self.new.range(y, self.scopes[1]))
            for x, y in zip(old, new, strict=True)
        ]
        signs = [UP if min(ends) >= 0 else DOWN if max(ends) < 0 else EITHER for ends in ranges]
        own = [UP] * len(parts)
        for at, operator in enumerate(before):
            if operator == "/":
                own[at] = DOWN if signs[at] and 0 not in ranges[at] else EITHER
        return merged(
            scaled(part, sign * prod(signs[:at] + signs[at + 1 :]))
            for at, (part, sign) in enumerate(zip(parts, own, strict=True))
        )

    def _comparison(self, a: Comparison, b: Comparison) -> Moves:
        if a != b and all(map(self.old.fixed, a.operands)) and not words(a) <= words(b):
            return self._edited(EITHER)  # a claim about values alone is there for `--set` to change
        if not {*a.relations, *b.relations} <= {"<", "<="}:
            if a.relations != b.relations:
                return self._edited(EITHER)
            if not self.in_statistic and any(isinstance(side, Call) for side in a.operands):
                return unknown_direction(*self._each(*self._aligned(a.operands, b.operands), True))
            return unknown_direction(*self._each(a.operands, b.operands, False))
        low, high = self._each(a.operands, b.operands, True)
        sides = _through("<=", [low, high])
        if a.relations == b.relations:
            return sides
        # Whether the bound itself is allowed does not matter if it has clearly moved.
        for x, y, other in zip(a.operands, b.operands, (high, low), strict=True):
            old, new = self.old.fixed(x), self.new.fixed(y)
            if old and new and not other and clearly_below(*sorted((old.value, new.value))):
                return sides
        return merged([sides, self._edited(UP if b.relations == ("<=",) else DOWN)])

    def _name(self, a: Name, b: Name) -> Moves:
        if a.parts[1:] and a.parts[0] in self.old.distributions:
            # Inside a statistic, `holdout.floor` is a variable, or else the value `floor`.
            bare = Name(a.span, a.parts[1:], a.backticked)
            moves = self._name(bare, bare) if a == b else self._edited(EITHER)
            return unknown_direction(moves) if bare.parts[0] in self.declared else moves
        word = a.parts[-1].casefold().replace("expected_cost", "risk")
        harms = self.harms.get((word,), UNCHANGED)
        old, new = self.old.value(a), self.new.value(b)
        if old is None or new is None:
            if a != b:
                return self._edited(EITHER)
            return UNCHANGED if a.backticked else harms
        if (a, b) not in self.values:
            self.values[a, b] = self._value(a, b, old, new)
        return unknown_direction(self.values[a, b], harms) if self.in_statistic else self.values[a, b]

    def _value(self, a: Name, b: Name, old: draft.Declared, new: draft.Declared) -> Moves:
        if a != b and (self.old.is_open(old) or self.new.is_open(new)):
            return self._edited(EITHER)
        if isinstance(old, draft.Value) and isinstance(new, draft.Value):
            edit = Edit(new.name, from_to(old.expression, new.expression), new.span)
            scopes = [self.old.binder.scope], [self.new.binder.scope]
            inner = replace(self, edit=edit, scopes=scopes, in_statistic=False)
            return inner.of_claims(old.expression, new.expression)
        if a != b or not (isinstance(old, draft.ValueFile) and isinstance(new, draft.ValueFile)):
            return self._edited(EITHER)
        if old.measured and new.measured:
            return UNCHANGED
        before, after = self.old.term(a, self.old.binder.scope), self.new.term(b, self.new.binder.scope)
        if not (isinstance(before, Constant) and isinstance(after, Constant)):
            return UNCHANGED  # the file is not there yet
        numbers = from_to(figure(before.value, digits=15), figure(after.value, digits=15))
        direction = _direction(before, after)
        if direction is None:
            return UNCHANGED
        return {Edit(show(b), f"{numbers} in {new.file.text}", new.span): direction}

    def _call(self, a: Call, b: Call) -> Moves:
        statistic, word = statistic_of(a), a.name.parts[-1]
        old, new = ([part for parts in call.sets for part in parts] for call in (a, b))
        measured = replace(self, scopes=((), ()), in_statistic=True)
        restrictions = unknown_direction(
            *measured._each(a.by, b.by, False), *measured._each(a.given, b.given, False)
        )
        if word in _OVER_WORLDS:
            return self._over_worlds(a, b, restrictions)
        if word in ("harm", "risk", "cost") and old == new:
            if any(
                isinstance(part, Name) and part.parts[-1] in ROLES for each in old for part in walk_tree(each)
            ):
                # With other roles, a cost may have another range, and so an edit another direction.
                edits = self.harms.get((word,), UNCHANGED), *measured._each(old, new, False)
                return merged([unknown_direction(*edits), restrictions])
            names = [each.parts[-1] if isinstance(each, Name) else show(each).strip('"') for each in old]
            # A class or a unit has some of the entries, so it moves as all of them do, or not at all.
            key = (word,) if any(isinstance(each, Comparison) for each in old) else (word, *names)
            return merged([self.harms.get(key, UNCHANGED), restrictions])
        if word in ("harm", "risk", "cost"):
            return self._edited(EITHER)
        if statistic is not None:
            numeric = statistic.takes[0] in (Takes.NUMBER, Takes.ORDERED)
            first, *rest = measured._each(old, new, numeric) or [UNCHANGED]
            return merged(
                [scaled(first, UP if statistic.monotone else EITHER), unknown_direction(*rest), restrictions]
            )
        if a.by:
            inner = merged(replace(self, scopes=((), ()))._each(old, new, True))
            inner = scaled(inner, word in ("min", "max"))
            return merged([inner, scaled(self.groups, _OVER_GROUPS[word]), restrictions])
        if word == "whole":
            return merged(self._each(old, new, True))
        operands = self._aligned(old, new) if word in VARIADIC else (old, new)
        return _through(word, self._each(*operands, word not in ("if", "missing")))

    def _over_worlds(self, a: Call, b: Call, restrictions: Moves) -> Moves:
        word, (old,), (new,) = a.name.parts[-1], a.sets, b.sets
        inner = replace(self, scopes=((), ())) if a.name.parts[1:] else self
        moves = merged(inner._each(old, new, word in ("lowest", "highest")))
        # A condition that no world meets leaves it undefined, so that one more world may settle it.
        direction = EITHER if a.given else _OVER_WORLDS[word]
        if word == "cardinality":
            moves = unknown_direction(moves)
            if isinstance(old[0], Name) and old[0].parts[0] in self.old.spec.unknowns:
                direction, restrictions = UP, merged(inner._each(a.given, b.given, False))
        if not self.worlds:
            return merged([moves, restrictions])
        terms = [self.old.term(a, scope) for scope in self.scopes[0]] or [None]
        read = self.restricting.union(*map(self._ranged_over, terms))
        wider = (scaled(self.worlds[name], direction) for name in read if name in self.worlds)
        return merged([moves, restrictions, *wider])

    def _ranged_over(self, term: Term | None) -> Iterable[str]:
        if term is None or len(self.old.spec.sources) < len(self.old.distributions):
            return self.worlds  # what is not bound may read any of them
        forms = (leaf for leaf in walk(term, past=(WorldQuantifier,)) if isinstance(leaf, WorldQuantifier))
        return self.old.usage.unknowns(part for form in forms for part in form.parts)


def _tolerance_direction(claim: Expression) -> int:
    """Return the direction in which a claim moves when its `within` grows."""
    match claim:
        case Comparison(_, _, ("!=",)) | Membership(negated=True):
            return DOWN
        case Chain(_, operands):
            found = set(map(_tolerance_direction, operands))
            return found.pop() if len(found) == 1 else EITHER
    return UP
