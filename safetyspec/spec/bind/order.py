"""Bind what has an order and is no number: comparisons of ordered outcomes, periods and quantile bins."""

from collections.abc import Sequence
from itertools import pairwise

from safetyspec.core import periods
from safetyspec.core.diagnostics import Fault, located
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import Constant, Term, Variable, apply, columns, look_up
from safetyspec.spec.bind.matching import no_outcome
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.claims import Measure, Named, Place, unrestricted
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name

MOST_QUANTILES = 100


def period(call: Call, arguments: Sequence[Expression], scope: Scope) -> Variable:
    """Bind `year`, `quarter`, `month` or `week` of a date."""
    kind, (argument,) = call.name.parts[-1].casefold(), arguments
    term = apply(kind, scope.as_date(scope.bind(argument, "order"), argument))
    if kind == "year":
        return Variable(show(call), term, declared=False)
    return Variable(show(call), term, declared=False, ordered=True, period=kind)


def quantile_bins(call: Call, argument: Expression, written: Expression, scope: Scope) -> Variable:
    """Bind `bins(x, quantiles = n)`, whose edges no `given` or group restricts.

    A bin starts at its edge. A value on which several edges fall has a bin of its own.
    """
    count = scope.binder.scope.constant(written)
    if count % 1 or not 2 <= count <= MOST_QUANTILES:
        raise Fault("bad-arguments", f"quantiles is a whole number from 2 to {MOST_QUANTILES}", written.span)
    (x,), _ = scope.ordered([argument])
    if scope.rows is None or scope.rows.declared is None or not columns(x):
        raise Fault("no-variable", f"{show(argument)} has no quantiles here", argument.span)
    places, x = (Place(scope.rows.name),), unrestricted(x)

    def edge(nth: int) -> Term:
        text = f"quantile({show(argument)}, {nth}/{count:g})"
        level = apply("/", nth, count)
        return Named(text, Measure(STATISTICS["quantile"], places, (x, level), text, call.span))

    edges = [edge(nth) for nth in range(1, int(count))]
    reached = [apply(">=", x, edges[0])]
    reached += [apply("and", apply(">=", x, high), apply(">", x, low)) for low, high in pairwise(edges)]
    # An exact count, which a sum of events is not taken to be.
    term = apply("bins", apply("+", *reached), *(nth - 0.5 for nth in range(1, int(count))))
    names = Outcomes(str(nth + 1) for nth in range(int(count)))
    return Variable(show(call), term, names, declared=False, ordered=True)


def ranks(sides: Sequence[Expression], spellings: Sequence[str | None], scope: Scope) -> list[Term] | None:
    """Place both sides of a comparison in the order of one of them. Return None if neither is ordered."""
    for at, side in enumerate(sides):
        if scale := _ordered(side, scope):
            own = scope.as_ranks(scale, side).term
            with located(sides[1 - at].span):
                other = _placed(sides[1 - at], spellings[1 - at], scale, scope)
            return [other, own] if at else [own, other]
    return None


def _ordered(side: Expression, scope: Scope) -> Variable | None:
    is_cut = isinstance(side, Call) and side.name.parts[-1].casefold() in (*periods.EXAMPLES, "bins")
    if not (is_cut or isinstance(side, Name)):
        return None
    try:
        variable = scope.bind(side)
    except Fault:  # it may be an outcome of the other side
        return None
    return variable if variable.ordered else None


def _placed(side: Expression, spelling: str | None, scale: Variable, scope: Scope) -> Term:
    """Bind an outcome of the scale, or a variable or an unknown whose outcomes are all in it."""
    binder, word = scope.binder, side.parts[-1] if isinstance(side, Name) else ""
    is_name = word in binder.values or word in binder.possibilities
    is_name |= scope.rows is not None and scope.rows.surely_has(word)
    if spelling is not None and (position := scale.value_of(spelling)) is not None:
        if is_name:
            hint = f'write "{word}" for the outcome, or `{word}` for the other'
            raise Fault("ambiguous", f"{word} is both an outcome of {scale.name} and a name", hint=hint)
        return Constant(position)
    try:
        other = scope.bind(side) if spelling is None or isinstance(side, Name) else None
    except NotInDistribution:
        if spelling is None or is_name or binder.is_variable(word):
            raise
        other = None
    if other is None:
        raise no_outcome(scale, spelling or show(side))
    if other.unread or (scale.period and other.period == scale.period):
        return other.term
    positions = [scale.value_of(name) for name in other.outcomes.names] if other.outcomes else [None]
    known = [each for each in positions if each is not None]
    if len(known) < len(positions) or (other.ordered and known != sorted(known)):
        example = periods.EXAMPLES[scale.period] if scale.period else scale.label(0)
        message = f"{other.name} is not in the order of {scale.name}"
        raise Fault("not-comparable", message, hint=f'write an outcome in quotes, as in "{example}"')
    return look_up(other.term, known)
