"""Bound the values of a term by interval arithmetic, without reading any rows.

Lint, diff and the confidence methods share this analysis, and differ in their rules for leaves. Arithmetic
on the ends is rounded to nearest, as it is on rows. Rounding is monotone, so the ends enclose every computed
value, and `1 - p` ends at exactly 1. Other functions use the outward-rounded enclosures of `core.interval`.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from safetyspec.core.number import Number
from safetyspec.core.operators import OPERATORS
from safetyspec.core.terms import Apply, Constant, Term


class Range(NamedTuple):
    """A closed interval, whose ends may be infinite."""

    low: float
    high: float


ANY, UNIT, NOT_NEGATIVE = Range(-math.inf, math.inf), Range(0.0, 1.0), Range(0.0, math.inf)
ALWAYS, NEVER = Range(1.0, 1.0), Range(0.0, 0.0)

# Gives the range of a leaf, or of an operation that is to count as one. None leaves it to `range_of`.
LeafRule = Callable[[Term], Range | None]


def range_of(term: Term, leaf_range: LeafRule, conditions: Sequence[Term] = ()) -> Range:
    """Return a range that holds every defined value of `term` wherever all the `conditions` hold.

    >>> from safetyspec.core.terms import Column, apply
    >>> p = Column("p")
    >>> range_of(apply("*", p, 10), {p: UNIT}.get, [apply(">=", p, 0.5)])
    Range(low=5.0, high=10.0)
    """
    found = leaf_range(term)
    if found is None and isinstance(term, Constant):
        found = _bounds(term.number) if term.enclosure else hull([term.value])
    elif found is None and isinstance(term, Apply) and term.operator in OPERATORS:
        parts = [range_of(part, leaf_range, conditions) for part in term.arguments]
        found = operation_range(term.operator, parts) or _enclosure(term, parts)
    found = found or ANY
    return intersection(found, *_implied(term, leaf_range, conditions)) if conditions else found


def operation_range(operator: str, parts: Sequence[Range]) -> Range | None:
    """Apply arithmetic, a comparison or logic to ranges. Return None for any other function."""
    lows, highs = zip(*parts, strict=True)
    match operator, parts:
        case "+", _:
            return hull((sum(lows), sum(highs)))
        case "*", _:
            return reduce(_times, parts)
        case "/", (a, b):
            return _quotient(a, b)
        case "neg", (a,):
            return Range(-a.high, -a.low)
        case "abs", (a,):
            return Range(max(0.0, a.low, -a.high), max(-a.low, a.high))
        case "min", _:
            return Range(min(lows), min(highs))
        case "max", _:
            return Range(max(lows), max(highs))
        case ("if", (_, a, b)) | ("fill", (a, b)):
            return hull((*a, *b))
        case "and" | "or", _:
            return operation_range("min" if operator == "and" else "max", list(map(_truth, parts)))
        case "not", (a,):
            return _negation(_truth(a))
        case ("<=", (a, b)) | (">=", (b, a)):
            return _at_most(a, b)
        case (">", (a, b)) | ("<", (b, a)):
            return _negation(_at_most(a, b))
        case "=" | "!=", (a, b):
            equal = min(_at_most(a, b), _at_most(b, a))
            return equal if operator == "=" else _negation(equal)
    return None


def hull(points: Iterable[float]) -> Range:
    """Return the least range that holds all the points. NaN may be anything."""
    found = list(points)
    return ANY if any(map(math.isnan, found)) else Range(min(found), max(found))


def intersection(*ranges: tuple[float, float]) -> Range:
    lows, highs = zip(*ranges, strict=True)
    return Range(max(lows), min(highs))


def clearly_below(a: float, b: float) -> bool:
    """Tell whether `a` is below `b` by more than rounding, which never decides a verdict."""
    return a < b and not math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-14)


def _implied(term: Term, leaf_range: LeafRule, conditions: Sequence[Term]) -> Iterator[Range]:
    """Yield the range that each inequality with `term` as one side leaves it."""
    for condition in conditions:
        match condition:
            case Apply("<" | "<=", (lesser, greater)) | Apply(">" | ">=", (greater, lesser)):
                if term == lesser:
                    yield Range(-math.inf, range_of(greater, leaf_range).high)
                elif term == greater:
                    yield Range(range_of(lesser, leaf_range).low, math.inf)


def _enclosure(term: Apply, parts: Sequence[Range]) -> Range:
    """Evaluate the operator's own function on enclosures. A constant stays a point, as an exponent must."""
    operands = (
        argument.number if isinstance(argument, Constant) else Number.exact(np.clip(1, *part)).between(*part)
        for argument, part in zip(term.arguments, parts, strict=True)
    )
    with np.errstate(all="ignore"):
        return _bounds(OPERATORS[term.operator](*operands))


def _bounds(number: Number) -> Range:
    low, high = map(float, number.bounds)
    return Range(-math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high)


def _times(a: Range, b: Range) -> Range:
    return hull(x * y if x and y else 0.0 for x in a for y in b)


def _quotient(a: Range, b: Range) -> Range:
    if b.low < 0 <= b.high:
        return ANY
    if all(end and math.isfinite(end) for end in b):
        return hull(x / y for x in a for y in b)
    return _times(a, hull(1 / end if end else math.inf for end in b))


def _truth(part: Range) -> Range:
    return part if part in (ALWAYS, NEVER) else UNIT


def _negation(truth: Range) -> Range:
    return Range(1 - truth.high, 1 - truth.low)


def _at_most(a: Range, b: Range) -> Range:
    if a.high <= b.low:
        return ALWAYS
    return NEVER if clearly_below(b.high, a.low) else UNIT
