"""Solve comparisons for a law's variable: `abs(x - 1) > 2` becomes logic over thresholds on x."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.terms import (
    FALSE,
    RELATIONS,
    TRUE,
    Apply,
    Column,
    Constant,
    Term,
    all_of,
    apply,
    columns,
    leaves,
    minus,
)
from safetyspec.models.law.algebra import (
    LOGARITHMS,
    Unsolvable,
    assigned,
    coupled,
    derivative,
    moving,
    parts,
    quadratic,
    replaced,
    whole,
)
from safetyspec.models.law.base import Law
from safetyspec.models.law.roots import signs

_UNDEFINED = Constant(math.nan)
_LARGEST = 1e300
_FORKS = 6  # how many `if`s of one comparison are taken case by case
_FLIPPED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}


@record
class Beyond(Term):
    """The event that a variable is above an edge, which may read discrete columns and earlier events."""

    name: str
    edge: Term
    strictly: bool


class Domain(NamedTuple):
    """What a variable can be, under any of its laws."""

    continuous: bool
    low: float
    high: float

    @staticmethod
    def of(laws: Sequence[Law]) -> "Domain":
        ends = [float(end) for law in laws for side in law.support for end in side.bounds]
        return Domain(laws[0].continuous, min(ends), max(ends))


class Solver:
    """Solve for `variables`. Any other column is a parameter, on which an edge may depend."""

    def __init__(self, variables: Mapping[str, Domain], *, forks: bool) -> None:
        self._variables, self._forks = variables, forks
        self.events: dict[Beyond, None] = {}  # in the order in which they were made
        self.equated: set[str] = set()  # the variables that an `=` or a `!=` reads
        self.searched: set[str] = set()  # those of which a comparison was solved by root finding
        self._kinks: dict[Term, Term] = {}  # each `if` that stands for one, and what it was

    def read_by(self, *terms: Term) -> list[str]:
        return sorted(name for name in columns(*terms) if name in self._variables)

    def split(self, term: Term) -> Term:
        """Replace each comparison of a variable by `Beyond` events.

        With `forks`, also write `abs`, `min` and `max` as `if`, which puts an edge at each kink.
        """
        if not isinstance(term, Apply):
            return term
        arguments = [self.split(argument) for argument in term.arguments]
        rebuilt = apply(term.operator, *arguments, table=term.table)
        if not self.read_by(*arguments):
            return rebuilt
        first, *others = arguments
        match term.operator:
            case operator if operator in RELATIONS:
                return self._compare(first, operator, others[0])
            case "bins":
                return apply("+", *(self._compare(first, ">=", edge) for edge in others))
            case "missing":
                return FALSE
            case "abs" | "min" | "max" if self._forks:
                with suppress(Unsolvable):  # a kink that is left in only slows an integral down
                    self._kinks[forked := self._forked(term.operator, arguments)] = rebuilt
                    return forked
        return rebuilt

    def _forked(self, operator: str, arguments: Sequence[Term]) -> Term:
        if operator == "abs":
            (inner,) = arguments
            return apply("if", self._compare(inner, ">=", FALSE), inner, apply("neg", inner))
        relation = "<=" if operator == "min" else ">="
        return reduce(lambda a, b: apply("if", self._compare(a, relation, b), a, b), arguments)

    def _unforked(self, term: Term) -> Term:
        if not isinstance(term := self._kinks.get(term, term), Apply):
            return term
        return apply(term.operator, *map(self._unforked, term.arguments), table=term.table)

    def mark(self, term: Term, *, turns: bool = False) -> None:
        """Add an edge wherever a split term may be steep or singular or, with `turns`, have an extremum."""
        for part in parts(term):
            match part.operator, part.arguments:
                case "^", (base, exponent):
                    self.mark_zeros(exponent, *([base] if turns or (whole(exponent) or 0) <= 0 else []))
                case "/", (_, bottom):
                    self.mark_zeros(bottom, *self._turns(bottom))
                case operator, (inner,) if operator in ("exp", "sqrt", *LOGARITHMS):
                    self.mark_zeros(inner, *self._turns(inner))

    def _turns(self, term: Term) -> Iterator[Term]:
        """Yield terms that are 0 where this one may touch 0 without crossing: its slope and its bases.

        Solving a quadratic, or a term that reads its variable once, already marks where it turns.
        """
        for name in self.read_by(term):
            is_repeated = list(leaves(term)).count(Column(name)) > 1
            if is_repeated and self._variables[name].continuous and not quadratic(term, name, FALSE):
                yield derivative(term, name)
                yield from (part.arguments[0] for part in parts(term) if part.operator == "^")

    def mark_zeros(self, *terms: Term) -> None:
        for term in terms:
            counts = [name for name in self.read_by(term) if not self._variables[name].continuous]
            if counts and moving(term):  # a sum needs no edge, and one that hops would only loosen its bounds
                continue
            with suppress(Unsolvable):  # without the edge, the integral just takes more points to settle
                self._compare(term, ">", FALSE)

    def _compare(self, left: Term, relation: str, right: Term) -> Term:
        if not (read := self.read_by(left, right)):
            return apply(relation, left, right)
        if len(read) > 1:
            raise coupled(read)
        for leaf in leaves(left, right):
            if isinstance(leaf, Beyond) and leaf.name not in self._variables:  # no edge can wait for it
                cases = ([assigned(side, {leaf: truth}) for side in (left, right)] for truth in (TRUE, FALSE))
                return apply("if", leaf, *(self._compare(a, relation, b) for a, b in cases))
        if relation in ("=", "!="):
            self.equated.update(read)
            equal = apply("and", self._compare(left, ">=", right), self._compare(left, "<=", right))
            return equal if relation == "=" else apply("not", equal)
        if not self.read_by(left):
            return self._solve(right, _FLIPPED[relation], left)
        if self.read_by(right):
            return self._solve(minus(left, right), relation, FALSE)
        return self._solve(left, relation, right)

    def _solve(self, term: Term, relation: str, level: Term) -> Term:
        """Invert the term one operation at a time. The level does not read the variable."""
        if not self.read_by(term):
            return apply(relation, term, level)
        if isinstance(term, Column):
            self.events[event := Beyond(term.name, level, relation in (">", "<="))] = None
            return event if ">" in relation else apply("not", event)
        assert isinstance(term, Apply)
        reading = [argument for argument in term.arguments if self.read_by(argument)]
        others = [argument for argument in term.arguments if not self.read_by(argument)]
        match term.operator, term.arguments:
            case "if", (truth, yes, no):
                return apply("if", truth, self._solve(yes, relation, level), self._solve(no, relation, level))
            case "neg", (inner,):
                return self._solve(inner, _FLIPPED[relation], apply("neg", level))
            case "+", _ if len(reading) == 1:
                return self._solve(reading[0], relation, minus(level, apply("+", *others)))
            case "*", _ if len(reading) == 1:
                return self._scaled(apply("*", *others), reading[0], relation, level)
            case "/", (top, bottom):
                found = self._quotient(top, bottom, relation, level)
                return _choice(self._is_indeterminate(top, bottom), _UNDEFINED, found)
            case "exp", (inner,):
                inside = self._solve(inner, relation, apply("ln", apply("max", level, 0)))
                return _choice(apply("<", level, 0), Constant(float(">" in relation)), inside)
            case "sqrt", (inner,):
                return self._power(inner, Constant(0.5), relation, level)
            case "^", (base, exponent):
                return self._power(base, exponent, relation, level)
            case operator, (inner,) if operator in LOGARITHMS:
                edge = apply("exp", apply("*", level, LOGARITHMS[operator]))
                inside = self._solve(inner, relation, _saturated(edge, level))
                return _choice(self._solve(inner, ">=", FALSE), inside, _UNDEFINED)
        return self._collected(term, relation, level)

    def _scaled(self, factor: Term, term: Term, relation: str, level: Term) -> Term:
        divisor = _choice(apply("=", factor, 0), Constant(1.0), factor)
        edge = level if level == FALSE else _saturated(apply("/", level, divisor), level)
        found = apply(relation, 0, level)
        for sign, way in ((">", relation), ("<", _FLIPPED[relation])):
            if (truth := apply(sign, factor, 0)) != FALSE:
                found = _choice(truth, self._solve(term, way, edge), found)
        return found

    def _is_indeterminate(self, top: Term, bottom: Term) -> Term:
        """Build the event of 0/0, where it can have mass: of a count, or on a stretch that is flat."""
        (name,) = self.read_by(top, bottom)
        has_branches = any(part.operator == "if" for side in (top, bottom) for part in parts(side))
        is_clear = any(isinstance(side, Constant) and apply("=", side, 0) == FALSE for side in (top, bottom))
        if is_clear or (self._variables[name].continuous and not has_branches):
            return FALSE
        return all_of(self._solve(side, way, FALSE) for side in (top, bottom) for way in (">=", "<="))

    def _quotient(self, top: Term, bottom: Term, relation: str, level: Term) -> Term:
        if not self.read_by(bottom):
            return self._scaled(apply("/", 1, bottom), top, relation, level)

        def cleared(way: str) -> Term:
            if level == FALSE:
                return self._solve(top, way, FALSE)
            return self._solve(minus(top, apply("*", level, bottom)), way, FALSE)

        return _choice(self._solve(bottom, ">=", FALSE), cleared(relation), cleared(_FLIPPED[relation]))

    def _power(self, base: Term, exponent: Term, relation: str, level: Term) -> Term:
        def of_positive(size: Term, way: str, bound: Term) -> Term:
            if not (isinstance(exponent, Constant) and exponent.enclosure is None and exponent.value > 0):
                return self._solve(apply("exp", apply("*", exponent, apply("ln", size))), way, bound)
            root = _saturated(apply("^", apply("max", bound, 0), apply("/", 1, exponent)), bound)
            return _choice(apply("<", bound, 0), Constant(float(">" in way)), self._solve(size, way, root))

        negative: Term = _UNDEFINED
        if (times := whole(exponent)) is not None:
            mirrored = (_FLIPPED[relation], apply("neg", level)) if times % 2 else (relation, level)
            negative = of_positive(apply("neg", base), *mirrored)
        return _choice(self._solve(base, ">=", FALSE), of_positive(base, relation, level), negative)

    def _collected(self, term: Apply, relation: str, level: Term) -> Term:
        """Solve a term that reads the variable more than once.

        Try it as a quadratic in some part, then by root finding, then by cases of its `if`s.
        """
        (name,) = self.read_by(term)
        inner = [part for part in parts(term) if part is not term and self.read_by(part)]
        for unit in dict.fromkeys(
            [Column(name), *(part for part in inner if part.operator not in ("+", "*", "neg"))]
        ):
            match quadratic(term, name, FALSE, unit):
                case [offset, scale]:
                    return self._scaled(scale, unit, relation, minus(level, offset))
                case [offset, scale, Constant() as bend] if bend.value and bend.enclosure is None:
                    centre = apply("/", scale, apply("*", -2, bend))
                    bound = apply("+", minus(level, offset), apply("*", bend, centre, centre))
                    return self._scaled(bend, apply("^", minus(unit, centre), 2), relation, bound)
        if found := self._searched(name, self._unforked(minus(term, level)), relation):
            return found
        if 0 < len(forks := list(dict.fromkeys(part for part in inner if part.operator == "if"))) <= _FORKS:
            truth, *branches = forks[0].arguments
            cases = (self._solve(replaced(term, forks[0], branch), relation, level) for branch in branches)
            return apply("if", truth, *cases)
        message = f"this comparison cannot be solved for {name} exactly"
        raise Unsolvable([name], message, f"write it so that {name} comes once, or in a sum of multiples")

    def _searched(self, name: str, gap: Term, relation: str) -> Term | None:
        """Solve a function of one continuous variable by root finding, or return None."""
        continuous, low, high = self._variables[name]
        alone = not moving(gap) and all(
            leaf == Column(name) or isinstance(leaf, Constant) for leaf in leaves(gap)
        )
        if alone and continuous and (found := signs(gap, low, high)):
            self.searched.add(name)
            truth, *later = (Constant(float(positive == (">" in relation))) for positive in found[1])
            event: Term = truth
            for root, truth in zip(found[0], later, strict=True):
                # The root itself goes with the side on which the comparison has the truth that it has at 0.
                way = ">=" if (truth == TRUE) == ("=" in relation) else ">"
                event = apply("if", self._solve(Column(name), way, root), truth, event)
            return event
        return None


def _saturated(edge: Term, level: Term) -> Term:
    """Replace an edge that overflowed from a finite level by the range past the largest floats."""
    match edge, level:
        case Constant(far), Constant(value) if math.isinf(far) and math.isfinite(value):
            return Constant.of(Number.exact(_LARGEST).between(_LARGEST, math.inf) * math.copysign(1, far))
    return edge


def _choice(truth: Term, yes: Term, no: Term) -> Term:
    if isinstance(truth, Constant) and (ends := tuple(truth.number.bounds)) in ((0, 0), (1, 1)):
        return yes if ends[0] else no
    return apply("if", truth, yes, no)
