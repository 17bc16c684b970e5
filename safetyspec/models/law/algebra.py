"""Terms as functions of the variables of laws: polynomials, inverses, and sums of products."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product, zip_longest

import numpy as np

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import (
    FALSE,
    TRUE,
    Apply,
    Column,
    Constant,
    Term,
    apply,
    columns,
    leaves,
    minus,
    substitute,
)

_PRODUCTS = 4096
DRAWS = "simulate it with a distribution such as {from: ..., draws: 1_000_000, confidence: 99%}"
LOGARITHMS = {"ln": 1.0, "log2": math.log(2), "log10": math.log(10)}

# A factor for each variable in it, and under "" one that reads none.
Product = dict[str, Term]


class Unsolvable(Fault):
    """A question that thresholds do not answer. They may, once a discrete law among `names` is listed."""

    def __init__(self, names: Iterable[str], message: str, hint: str | None = None) -> None:
        super().__init__("not-computable", message, hint=hint)
        self.names = sorted(names)


class Unlisted(Unsolvable):
    """A request for the outcomes of a term that reads these variables as numbers."""

    def __init__(self, names: Sequence[str]) -> None:
        message = f"{names[0]} is continuous, so its outcomes cannot be listed"
        super().__init__(names, message, f"cut it, as in bins({names[0]}, 1, 2)")


def coupled(names: Collection[str]) -> Unsolvable:
    """Build the fault for variables that cannot be taken one at a time. `models.integration` may help."""
    message = f"this statistic cannot be computed over {listing(sorted(names))} together"
    return Unsolvable(names, message, DRAWS)


def parts(term: Term) -> Iterator[Apply]:
    """Yield every operation in a term, outermost first."""
    if isinstance(term, Apply):
        yield term
        for argument in term.arguments:
            yield from parts(argument)


def replaced(term: Term, old: Term, new: Term) -> Term:
    if term == old or not isinstance(term, Apply):
        return new if term == old else term
    return apply(term.operator, *(replaced(each, old, new) for each in term.arguments), table=term.table)


def moving(*terms: Term) -> bool:
    """Test whether any of the terms depends on an interval unknown."""
    return any(isinstance(leaf, Constant) and leaf.enclosure for leaf in leaves(*terms))


def at_centre(term: Term) -> Term:
    """Take the term in the world at the centre of its box."""
    return substitute(
        term, lambda leaf: Constant(leaf.value, leaf.error) if isinstance(leaf, Constant) else leaf
    )


def with_sides(term: Term, sides: int) -> Term:
    """Take the term in a box of so many sides, along the further of which it does not move."""

    def padded(leaf: Term) -> Term:
        if not isinstance(leaf, Constant) or not leaf.enclosure or not (gradient := leaf.enclosure.gradient):
            return leaf
        gradient = gradient.each(lambda end: np.pad(end, (0, sides - len(end))))
        return replace(leaf, enclosure=replace(leaf.enclosure, gradient=gradient))

    return substitute(term, padded)


def assigned(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace some leaves, and drop the branches that this decides and any lookup that changes nothing."""
    if not isinstance(term, Apply):
        return values.get(term, term)
    arguments = [assigned(argument, values) for argument in term.arguments]
    match term.operator, arguments:
        case "if", [truth, yes, no] if truth in (TRUE, FALSE):
            return yes if truth == TRUE else no
        case "lookup", [position] if term.table == tuple(range(len(term.table))):
            return position
        case "and" | "or", _:
            decisive, idle = (FALSE, TRUE) if term.operator == "and" else (TRUE, FALSE)
            if decisive in arguments:
                return decisive
            arguments = [argument for argument in arguments if argument != idle] or [idle]
    return apply(term.operator, *arguments, table=term.table)


def derivative(term: Term, name: str) -> Term:
    """Differentiate the term by a variable, wherever it is smooth."""
    if not isinstance(term, Apply) or name not in columns(term):
        return TRUE if term == Column(name) else FALSE
    arguments, slopes = term.arguments, [derivative(argument, name) for argument in term.arguments]
    first, slope = arguments[0], slopes[0]
    match term.operator:
        case "+" | "neg":
            return apply(term.operator, *slopes)
        case "*":
            return _plus(
                *(_times(each, *arguments[:i], *arguments[i + 1 :]) for i, each in enumerate(slopes))
            )
        case "/":
            return apply("/", minus(slope, _times(term, slopes[1])), arguments[1])
        case "^":
            by_base = _times(slope, arguments[1], apply("^", first, minus(arguments[1], 1)))
            return _plus(by_base, _times(slopes[1], term, apply("ln", first)))
        case "exp":
            return _times(slope, term)
        case "sqrt":
            return apply("/", slope, _times(Constant(2.0), term))
        case "abs":
            return apply("if", apply(">=", first, 0), slope, apply("neg", slope))
        case "if":
            return apply("if", first, *slopes[1:])
        case "min" | "max":
            for argument, own in zip(arguments[1:], slopes[1:], strict=True):
                slope = apply("if", apply("=", term, argument), own, slope)
            return slope
        case operator if operator in LOGARITHMS:
            return apply("/", slope, _times(first, Constant.of(LOGARITHMS[operator])))
    return FALSE  # a step function


def whole(term: Term) -> int | None:
    if isinstance(term, Constant) and term.enclosure is None and abs(term.value) < 2**53:
        return round(term.value) if abs(term.value - round(term.value)) <= term.error else None
    return None


def _plus(*terms: Term) -> Term:
    return apply("+", *([term for term in terms if term != FALSE] or [FALSE]))


def _times(*terms: Term) -> Term:
    return FALSE if FALSE in terms else apply("*", *([term for term in terms if term != TRUE] or [TRUE]))


def quadratic(term: Term, name: str, origin: Term, unit: Term | None = None) -> list[Term] | None:
    """Return the coefficients of a polynomial in `unit` − `origin`, lowest first, or None past degree 2.

    The unit is a function of the variable `name`, by default the variable itself.
    """
    if name not in columns(term):
        return [term]
    if term == (unit or Column(name)):
        return [origin, TRUE]
    if not isinstance(term, Apply):
        return None
    found = [each for argument in term.arguments if (each := quadratic(argument, name, origin, unit))]
    if len(found) < len(term.arguments):
        return None
    match term.operator, found:
        case "+", _:
            return [_plus(*alike) for alike in zip_longest(*found, fillvalue=FALSE)]
        case "neg", [inner]:
            return [_times(Constant(-1.0), each) for each in inner]
        case "/", [top, [bottom]]:
            return [apply("/", each, bottom) for each in top]
        case "if", [[truth], *branches]:
            return [apply("if", truth, *alike) for alike in zip_longest(*branches, fillvalue=FALSE)]
        case "^", [base, [exponent]] if (times := whole(exponent)) in (1, 2):
            found = [base] * (times or 0)
        case "*", _:
            pass
        case _:
            return None
    return reduce(_convolved, found) if sum(len(each) - 1 for each in found) <= 2 else None


def _convolved(first: list[Term], second: list[Term]) -> list[Term]:
    return [
        _plus(*(_times(a, second[k - i]) for i, a in enumerate(first) if 0 <= k - i < len(second)))
        for k in range(len(first) + len(second) - 1)
    ]


def inverse(term: Term, name: str, level: Term) -> tuple[Term, Term] | None:
    """Solve term = level for the variable, and return the solution and its derivative by the level.

    Return None unless the term is one-to-one by its form. The derivative is the Jacobian of a density, and
    may have the wrong sign.
    """
    if term == Column(name):
        return level, TRUE
    if not isinstance(term, Apply):
        return None
    match quadratic(term, name, FALSE):
        case [offset, scale]:
            return apply("/", minus(level, offset), scale), apply("/", 1, scale)
    reading = [argument for argument in term.arguments if name in columns(argument)]
    others = [argument for argument in term.arguments if name not in columns(argument)]
    if len(reading) != 1:
        return None
    speed: Term
    match term.operator:
        case "+":
            inner, speed = minus(level, apply("+", *others)), TRUE
        case "neg":
            inner, speed = apply("neg", level), TRUE
        case "*":
            inner, speed = apply("/", level, scale := apply("*", *others)), apply("/", 1, scale)
        case "/" if reading[0] is term.arguments[0]:
            inner, speed = apply("*", level, others[0]), others[0]
        case "/":
            inner, speed = apply("/", others[0], level), apply("/", others[0], apply("*", level, level))
        case "exp":
            inner, speed = apply("ln", level), apply("/", 1, level)
        case "sqrt":
            inner, speed = apply("^", apply("sqrt", level), 4), apply("*", 2, level)
        case operator if operator in LOGARITHMS:
            inner = apply("exp", apply("*", level, LOGARITHMS[operator]))
            speed = apply("*", inner, LOGARITHMS[operator])
        case _:
            return None
    found = inverse(reading[0], name, inner)
    return found and (found[0], apply("*", found[1], speed))


def summands(term: Term) -> list[Term]:
    match term:
        case Apply("+", arguments):
            return [each for argument in arguments for each in summands(argument)]
        case Apply("neg", (inner,)):
            return [apply("neg", each) for each in summands(inner)]
    return [term]


def products(term: Term, variables: Collection[str]) -> list[Product]:
    """Expand the term into a sum of products, in which each factor reads at most one of `variables`."""
    read = [name for name in columns(term) if name in variables]
    if len(read) <= 1:
        return [{"".join(read): term}]

    def expanded(*factors: Term) -> list[Product]:
        sums = [products(factor, variables) for factor in factors]
        if math.prod(map(len, sums)) > _PRODUCTS:
            raise Fault("too-large", f"multiplied out, this is past the limit of {_PRODUCTS:,} products")
        return [_multiplied(choice) for choice in product(*sums)]

    def each_factor(inner: Term, operator: str, *before: Term, after: tuple[Term, ...] = ()) -> list[Product]:
        return [
            {name: apply(operator, *before, factor, *after) for name, factor in found.items()}
            for found in products(inner, variables)
        ]

    match term:
        case Apply("+", arguments):
            return [found for argument in arguments for found in products(argument, variables)]
        case Apply("neg", (inner,)):
            return expanded(Constant(-1.0), inner)
        case Apply("*", arguments):
            return expanded(*arguments)
        case Apply("/", (top, bottom)) if len(inverted := each_factor(bottom, "/", TRUE)) == 1:
            return expanded(top, *inverted[0].values())
        case Apply("^", (base, exponent)) if 0 < (times := whole(exponent) or 0) <= 12:
            return expanded(*[base] * times)
        case Apply("exp", (inner,)) if len(terms := summands(inner)) > 1:
            return expanded(*(apply("exp", each) for each in terms))
        case Apply("if", (truth, yes, no)):
            unless = apply("not", truth)
            return each_factor(yes, "if", truth, after=(FALSE,)) + each_factor(
                no, "if", unless, after=(FALSE,)
            )
    raise coupled(read)


def _multiplied(factors: Iterable[Product]) -> Product:
    joined: Product = {}
    for factor in factors:
        for name, term in factor.items():
            joined[name] = apply("*", joined[name], term) if name in joined else term
    return joined
