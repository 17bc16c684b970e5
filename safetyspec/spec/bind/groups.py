"""Bind what selects the rows of a statistic: `given`, `for_each`, `by`, and `whole`, which escapes them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import Term, Variable, apply, columns
from safetyspec.spec.bind.distribution_choice import bind_under_each, named_distribution, refuse_unrestricted
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.claims import (
    TRENDS,
    Given,
    GroupAggregate,
    Grouping,
    Whole,
    restrictable,
    sources,
    unrestricted,
)
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression

T = TypeVar("T")
OVER_GROUPS = ("gap", "ratio", "min", "max")


def arguments(call: Call, usage: str, count: int | None = None) -> tuple[Expression, ...]:
    """Return the one set of arguments of a call, which must have `count` of them if that is given."""
    if len(call.sets) != 1 or count not in (None, len(call.sets[0])):
        raise Fault("bad-arguments", f"this is written {usage}", call.span)
    return call.sets[0]


def whole(call: Call, scope: Scope) -> Variable:
    """Bind `whole(x)`, to which no `given`, `for_each` or `by` around it applies."""
    (argument,) = arguments(call, "whole(statistic)", 1)
    if call.given:
        hint = "a condition goes on the statistic, as in whole(recall(given …))"
        raise Fault("bad-arguments", "this is written whole(statistic)", call.span, hint)
    found = Scope(scope.binder, under=scope.under, polarity=scope.polarity).bind(argument)
    term = Whole(show(call), found.term) if sources(found.term) else found.term
    return replace(found, name=show(call), term=term)


def _restricted(
    term: Term, expressions: Sequence[Expression], scope: Scope, attempt: Callable[[Scope], T]
) -> tuple[tuple[str, T], ...]:
    """Bind a restriction under each distribution in which it applies to the term."""
    if not expressions:
        return ()
    if affected := restrictable(term):
        found = bind_under_each(affected, scope, expressions, attempt)
        refuse_unrestricted(affected, list(found), scope, expressions)
    else:  # all of it may be in `whole`, which leaves the restriction to be checked
        found = bind_under_each(sources(term), scope, expressions, attempt)
    return tuple(found.items())


def restriction(events: Sequence[Expression], term: Term, scope: Scope) -> Given:
    """Bind the events of `given` under each distribution that the term reads and that has their variables."""
    return _restricted(term, events, scope, lambda inner: unrestricted(inner.events(events)))


def grouping(variables: Sequence[Expression], term: Term, scope: Scope) -> Grouping:
    def bound(inner: Scope) -> tuple[Variable, ...]:
        found = tuple(map(inner.discrete, variables))
        for variable, expression in zip(found, variables, strict=True):
            if not columns(variable.term):
                hint = "a requirement already has to hold for every value of an unknown"
                message = f"{variable.name} is not a variable, so it makes no groups"
                raise Fault("no-variable", message, expression.span, hint)
        return unrestricted(found)

    return _restricted(term, variables, scope, bound)


def over_groups(call: Call, scope: Scope) -> Variable:
    """Bind an aggregate over groups, such as `gap(recall by site)`."""
    kind = call.name.parts[-1].casefold()
    (statistic,) = arguments(call, f"{kind}(statistic by variable, …)", 1)
    if not call.by:
        raise Fault("bad-arguments", f"this is written {kind}(statistic by variable, …)", call.span)
    scope = scope.outside().but(under=named_distribution(call.by, scope) or scope.under)
    term = scope.but(grouped_by=call.by).number(statistic)
    if not restrictable(term):
        hint = "by reaches into metrics, but not into values or whole(…)"
        message = "there is no statistic for this to apply to"
        raise Fault("nothing-to-restrict", message, call.by[0].span, hint)
    by, given = grouping(call.by, term, scope), restriction(call.given, term, scope)
    if kind not in TRENDS:
        return Variable(show(call), GroupAggregate(kind, term, by, given, show(call), call.span))
    _demand_order(by, call, scope)
    text = (
        f"the least {'rise' if kind == 'increasing' else 'fall'} of {show(statistic)} by {show(call.by[0])}"
    )
    step = GroupAggregate(kind, term, by, given, text, call.span)
    return Variable.of_event(show(call), apply(">=", step, 0))


def _demand_order(by: Grouping, call: Call, scope: Scope) -> None:
    """Refuse groups that have no order, or another one in each distribution."""
    written, *others = call.by
    if others:
        raise Fault(
            "bad-arguments", "a trend goes along one variable", others[0].span, "add for_each or given"
        )
    orders = set()
    for source, (variable,) in by:
        if variable.ordered:
            scope.inside(scope.binder.namespace(source)).as_ranks(variable, written)
        elif (variable.number or variable.date) is None:
            hint = f"declare it under variables, as in {variable.name}: {{ordered: [low, medium, high]}}"
            raise Fault("not-ordered", f"the outcomes of {variable.name} have no order", written.span, hint)
        if not variable.unread:
            listed = variable.outcomes.keys if variable.ordered and variable.outcomes else None
            orders.add((listed, variable.period, variable.date is None))
    if len(orders) > 1:
        message = f"{show(written)} is not ordered alike in {listing(source for source, _ in by)}"
        raise Fault("not-ordered", message, written.span)
