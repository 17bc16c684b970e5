"""Find sums that are the same in every world, such as pq + p(1 − q) + (1 − p), or are never negative.

Bounds over a box close in on such a constant far too slowly to show that the cells of a table sum to 1.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce

from safetyspec.core.model import Factor
from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.terms import Apply, Constant, Term, apply

Monomial = frozenset[tuple[Term, int]]  # each factor that is no polynomial, with its power
Polynomial = dict[Monomial, Number]

_ONE: Monomial = frozenset()
_MOST_PRODUCTS = 2**16
_MOST_CLEARED = 2**10
_HIGHEST_POWER = 30


@record
class _Exponential(Term):
    """Of a polynomial, so that it is the same however that was written."""

    exponent: frozenset[tuple[Monomial, float]]


def folded(term: Term) -> Term:
    """Put a constant in place of each sum whose other parts cancel."""
    if not isinstance(term, Apply):
        return term
    if term.operator != "+":
        return apply(term.operator, *map(folded, term.arguments), table=term.table)
    if (expanded := _expanded(term)).keys() <= {_ONE}:
        return Constant.of(expanded.get(_ONE, 0.0))
    return Constant(0.0) if _is_zero(expanded) else term


def vanishes(term: Term) -> bool:
    """Tell by its form whether a term is 0 wherever defined, as a / (a + b) + b / (a + b) − 1 is."""
    return _is_zero(_expanded(term))


def is_product(keys: Sequence[Sequence[float]], weights: Sequence[Term], factors: Sequence[Factor]) -> bool:
    """Test that weights, summed by key, are the product of their own conditionals as polynomials.

    Each factor is one step of the chain rule, P(axes | all earlier) = P(axes | given), multiplied out.
    """
    expanded = list(map(_expanded, weights))

    @cache
    def marginal(axes: tuple[int, ...]) -> dict[tuple[float, ...], Polynomial]:
        parts: dict[tuple[float, ...], list[tuple[Monomial, Number]]] = defaultdict(list)
        for key, weight in zip(keys, expanded, strict=True):
            parts[tuple(key[axis] for axis in axes)].extend(weight.items())
        return {key: _collected(each) for key, each in parts.items()}

    for axes, given in factors:
        earlier = list(range(axes[0]))
        for key in marginal((*earlier, *axes)) if given != earlier else ():
            whole, context, past, family = (
                marginal(tuple(each))[tuple(key[axis] for axis in each)]
                for each in (earlier + axes, given, earlier, given + axes)
            )
            if max(len(whole) * len(context), len(past) * len(family)) > _MOST_PRODUCTS:
                return False
            negated = ((monomial, -factor) for monomial, factor in _times(past, family).items())
            if not _is_zero(_collected([*_times(whole, context).items(), *negated])):
                return False
    return True


def is_never_negative(term: Term) -> bool:
    """Tell by its form whether a term is at least 0 wherever defined, as 1 − eˣ / (1 + eˣ) is."""
    match term:
        case Constant():
            return bool(term.number.bounds.low >= 0)
        case _Exponential() | Apply("exp" | "abs" | "sqrt"):
            return True
        case Apply("*" | "/" | "min" | "+", parts) if all(map(is_never_negative, parts)):
            return True
        case Apply("+"):
            cleared = _cleared(_expanded(term), by=is_never_negative)
            return cleared is not None and all(
                factor.flush_to_zero().value >= 0
                and all(power % 2 == 0 or is_never_negative(part) for part, power in each)
                for each, factor in cleared.items()
            )
    return False


def _is_zero(sum_: Polynomial) -> bool:
    cleared = _cleared(sum_)
    return cleared is not None and all(factor.flush_to_zero().value == 0 for factor in cleared.values())


def _cleared(sum_: Polynomial, by: Callable[[Term], bool] = lambda _: True) -> Polynomial | None:
    """Clear the denominators, the outermost first. Return None if one is not to be multiplied `by`."""
    while inverses := _inverses(sum_):
        inverse = max(inverses, key=lambda part: part.size)
        bottom, most = _expanded(inverse.arguments[1]), max(dict(each).get(inverse, 0) for each in sum_)
        if len(sum_) * len(bottom) ** most > _MOST_CLEARED or not by(inverse.arguments[1]):
            return None
        parts: list[tuple[Monomial, Number]] = []
        for monomial, factor in sum_.items():
            others = dict(monomial)
            missing = most - others.pop(inverse, 0)
            parts += reduce(_times, [bottom] * missing, {frozenset(others.items()): factor}).items()
        sum_ = _collected(parts)
    return sum_


def _inverses(sum_: Polynomial) -> list[Apply]:
    parts = (part for monomial in sum_ for part, _ in monomial if isinstance(part, Apply))
    return [part for part in parts if part.operator == "/" and part.arguments[0] == Constant(1.0)]


def _expanded(term: Term) -> Polynomial:
    factors: list[Polynomial] = []
    match term:
        case Constant(enclosure=None):
            return {_ONE: term.number}
        case Apply("+", parts):
            return _collected(each for part in parts for each in _expanded(part).items())
        case Apply("neg", (part,)):
            factors = [_expanded(part), {_ONE: Number.exact(-1)}]
        case Apply("*", parts):
            factors = list(map(_expanded, parts))
        case Apply("/", (top, bottom)) if top != Constant(1.0):
            factors = [_expanded(top), _expanded(apply("/", 1, bottom))]
        case Apply("^", (base, Constant(power))) if power in range(1, _HIGHEST_POWER + 1):
            factors = [_expanded(base)] * int(power)
        case Apply("exp", (exponent,)):
            term = _exponential(_expanded(exponent))
    if factors and math.prod(map(len, factors)) <= _MOST_PRODUCTS:
        return reduce(_times, factors)
    return {frozenset({(term, 1)}): Number.exact(1)}


def _exponential(exponent: Polynomial) -> Term:
    """Write one of exp(u) and exp(−u) as the inverse of the other."""
    factors = {key: float(each.value) for key, each in exponent.items() if each.value}
    sign = -1 if factors and factors[min(factors, key=hash)] < 0 else 1
    found = _Exponential(frozenset((key, sign * factor) for key, factor in factors.items()))
    return found if sign > 0 else apply("/", 1, found)


def _times(first: Polynomial, second: Polynomial) -> Polynomial:
    return _collected(
        (frozenset((Counter(dict(a)) + Counter(dict(b))).items()), x * y)
        for a, x in first.items()
        for b, y in second.items()
    )


def _collected(parts: Iterable[tuple[Monomial, Number]]) -> Polynomial:
    sums: Polynomial = {}
    for monomial, factor in parts:
        sums[monomial] = sums[monomial] + factor if monomial in sums else factor
    return {key: each for key, each in sums.items() if key == _ONE or each.flush_to_zero().value != 0}
