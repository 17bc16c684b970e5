"""Bound a formula that uses an estimate twice, which interval arithmetic would take for two estimates.

If the formula is monotone in each of its parts, as `recall / (1 - recall)` is, its bounds are its values at
two corners of their bounds. To prove that, write each part as a rising function of some t ≥ 0, and the
formula as a quotient of polynomials in these. A polynomial whose coefficients have one sign keeps that sign.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import islice, product

from safetyspec.core.ranges import Range
from safetyspec.core.records import record
from safetyspec.core.terms import RELATIONS, Apply, Column, Constant, Term, apply, minus
from safetyspec.spec.claims import Compound, natural_range

_ARITHMETIC = frozenset({"+", "neg", "*", "/"})
_MOST_USES, _MOST_PARTS = 12, 4  # which keep the polynomials small

Polynomial = Mapping[tuple[str, ...], Fraction]  # each monomial as its variables, sorted and repeated
Quotient = tuple[Polynomial, Polynomial]
_ONE: Polynomial = {(): Fraction(1)}


@record
class Formula(Compound):
    """Arithmetic that rises (1) or falls (−1) with each of its parts."""

    term: Term
    directions: tuple[tuple[Term, int], ...]
    text = "a formula"

    @property
    def parts(self) -> tuple[Term, ...]:
        return tuple(part for part, _ in self.directions)


def with_formulas(term: Term) -> Term:
    """Put a `Formula` for each stretch of arithmetic that repeats a statistic and is provably monotone."""
    if not isinstance(term, Apply):
        return term
    if term.operator in RELATIONS:
        left, right = term.arguments
        if not set(_parts(left)).isdisjoint(_parts(right)) and (across := _formula(minus(left, right))):
            return apply(term.operator, across, 0)
    if formula := _formula(term):
        return formula
    arguments = tuple(map(with_formulas, term.arguments))
    return term if arguments == term.arguments else replace(term, arguments=arguments)


def filled(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace the parts of some arithmetic."""
    if isinstance(term, Apply) and term.operator in _ARITHMETIC:
        return apply(term.operator, *(filled(each, values) for each in term.arguments))
    return values.get(term, term)


def _parts(term: Term) -> Iterator[Term]:
    """Yield each use of an operand that is neither arithmetic nor a constant."""
    if isinstance(term, Apply) and term.operator in _ARITHMETIC:
        for argument in term.arguments:
            yield from _parts(argument)
    elif not isinstance(term, Constant) or not math.isfinite(term.value):
        yield term


def _formula(term: Term) -> Formula | None:
    uses = Counter(islice(_parts(term), _MOST_USES + 1))
    is_small = uses.total() <= _MOST_USES and len(uses) <= _MOST_PARTS
    if not (is_small and any(isinstance(part, Compound) for part in uses if uses[part] > 1)):
        return None
    skeleton = filled(term, {part: Column(str(index)) for index, part in enumerate(uses)})
    directions = _directions(skeleton, tuple(map(natural_range, uses)))
    return Formula(term, tuple(zip(uses, directions, strict=True))) if directions else None


@lru_cache(256)
def _directions(skeleton: Term, ranges: tuple[Range, ...]) -> tuple[int, ...] | None:
    """Find the sign of the derivative by each of the columns "0", "1", …. Return None if one is unproved."""
    top, bottom = _quotient(skeleton, ranges)
    if not bottom or not _sign(bottom):  # it may have a pole
        return None
    slopes = (
        _plus(_times(_derivative(top, name), bottom), _times(top, _derivative(bottom, name)), -1)
        for name in map(str, range(len(ranges)))
    )
    signs = tuple(map(_sign, slopes))
    return signs if all(signs) else None


def _quotient(term: Term, ranges: tuple[Range, ...]) -> Quotient:
    if isinstance(term, Constant):
        return _plus({}, _ONE, Fraction(term.value)), _ONE
    if isinstance(term, Column):
        return _covering(term.name, ranges[int(term.name)])
    assert isinstance(term, Apply)
    first, *others = (_quotient(each, ranges) for each in term.arguments)
    if term.operator == "neg":
        return _plus({}, first[0], -1), first[1]
    if term.operator == "/":
        others = [(bottom, top) for top, bottom in others]
    return reduce(_added if term.operator == "+" else _multiplied, others, first)


def _covering(name: str, span: Range) -> Quotient:
    """Write a rising function of t ≥ 0 that takes all the values in a range."""
    t: Polynomial = {(name,): Fraction(1)}
    if math.isinf(span.low):
        return _plus(t, {(f"{name} less",): Fraction(1)}, -1), _ONE
    if math.isinf(span.high):
        return _plus(t, _ONE, Fraction(span.low)), _ONE
    return _plus({(name,): Fraction(span.high)}, _ONE, Fraction(span.low)), _plus(t, _ONE)


def _added(a: Quotient, b: Quotient) -> Quotient:
    if a[1] == b[1]:
        return _plus(a[0], b[0]), a[1]
    return _plus(_times(a[0], b[1]), _times(b[0], a[1])), _times(a[1], b[1])


def _multiplied(a: Quotient, b: Quotient) -> Quotient:
    return _times(a[0], b[0]), _times(a[1], b[1])


def _plus(a: Polynomial, b: Polynomial, factor: Fraction | int = 1) -> Polynomial:
    total = {monomial: a.get(monomial, Fraction()) + factor * b.get(monomial, 0) for monomial in {*a, *b}}
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    total: dict[tuple[str, ...], Fraction] = defaultdict(Fraction)
    for one, other in product(a, b):
        total[tuple(sorted(one + other))] += a[one] * b[other]
    return _plus(total, {})


def _derivative(polynomial: Polynomial, name: str) -> Polynomial:
    found = {}
    for monomial, coefficient in polynomial.items():
        if name in monomial:
            at = monomial.index(name)
            found[monomial[:at] + monomial[at + 1 :]] = coefficient * monomial.count(name)
    return found


def _sign(polynomial: Polynomial) -> int:
    """Return 1 if no coefficient is negative, −1 if none is positive, and otherwise 0."""
    coefficients = polynomial.values()
    return 1 if all(each > 0 for each in coefficients) else -all(each < 0 for each in coefficients)
