"""Bind the two sides of a divergence, each under a distribution of its own."""

from collections.abc import Sequence
from typing import TypeGuard

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import TRUE, Variable, columns
from safetyspec.spec.bind.conditions import condition
from safetyspec.spec.bind.distribution_choice import (
    bind_under_each,
    choose,
    named_distribution,
    refuse_unrestricted,
)
from safetyspec.spec.bind.matching import same_outcome
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.claims import Place
from safetyspec.statistics.binning import BINS
from safetyspec.statistics.registry import Statistic
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name


def bind(
    statistic: Statistic, call: Call, sets: list[list[Expression]], scope: Scope, binned: bool
) -> tuple[Place, ...]:
    if len(sets) == 1:
        sets = [[each] for each in sets[0]]
    if len(sets) != 2:
        raise Fault("bad-arguments", f"this is written {statistic.usage}", call.span)
    wholes = [len(expressions) == 1 and is_whole(expressions[0]) for expressions in sets]
    sets = list(map(_unwrapped, sets))
    p, q = (_side(each, scope)._replace(whole=whole) for each, whole in zip(sets, wholes, strict=True))
    if all(_distribution(expressions, scope) for expressions in sets):
        p, q = _aligned(p, q, call, scope)
    is_distance = BINS not in statistic.takes  # which is between two numbers as they are
    numeric = binned or is_distance
    if len(p.variables) != len(q.variables) or (numeric and len(p.variables) > 1):
        message = f"the sides have {len(p.variables)} and {len(q.variables)} variables"
        hint = "name one on each side, as in live.region || train.region"
        raise Fault("bad-arguments", message, call.span, hint)
    for place in (p, q) if is_distance else ():
        _refuse_density(place, call, scope)
    if numeric:
        p, q = _numeric(p, sets[0][0], scope), _numeric(q, sets[1][0], scope)
    for a, b in zip(p.variables, q.variables, strict=True):
        if continuous := [each.name for each in (a, b) if each.continuous and not binned]:
            hint = "add bins = 10, which cuts both sides at the quantiles of the second"
            message = f"{continuous[0]} is continuous, so it has no outcomes"
            raise Fault("continuous", message, call.span, hint)
        same_outcome(a, b)
    if not call.given:
        return p, q
    found = bind_under_each(
        [p.source, q.source], scope, call.given, lambda inner: condition(statistic, call.given, inner)
    )
    affected = [place.source for place in (p, q) if not place.whole or place.source in found]
    refuse_unrestricted(affected, list(found), scope, call.given)
    (p_given, p_strata), (q_given, q_strata) = (found.get(place.source, (TRUE, ())) for place in (p, q))
    if len(p_strata) != len(q_strata):
        raise Fault("bad-arguments", "both sides must have the variables to average over", call.given[0].span)
    return p._replace(given=p_given, strata=p_strata), q._replace(given=q_given, strata=q_strata)


def is_whole(expression: Expression) -> TypeGuard[Call]:
    return isinstance(expression, Call) and expression.name.parts[-1].casefold() == "whole"


def _unwrapped(side: list[Expression]) -> list[Expression]:
    """Take the variables of a side out of `whole(…)`."""
    if not any(map(is_whole, side)):
        return side
    match side:
        case [Call(_, Name(_, (_,)), (variables,), (), ())]:
            return list(variables)
    raise Fault("bad-arguments", "whole goes around all of a side, as in whole(dev.grade)", side[0].span)


def _distribution(expressions: Sequence[Expression], scope: Scope) -> str | None:
    match expressions:
        case [Name(_, (name,))] if name in scope.binder.distributions:
            return name
    return None


def _side(expressions: Sequence[Expression], scope: Scope) -> Place:
    span, text = expressions[0].span, ", ".join(map(show, expressions))

    def place(inner: Scope, variables: Sequence[Variable]) -> Place:
        assert inner.rows is not None
        if not inner.rows.schema.has_numbers:
            raise NotInDistribution("wrong-kind", f"{inner.rows.name} is a graph, which has no numbers", span)
        if variables and not all(columns(variable.term) for variable in variables):
            raise Fault("no-variable", f"{text} is not a variable, so it has no distribution", span)
        return Place(inner.rows.name, variables=tuple(variables))

    if (name := _distribution(expressions, scope)) is None:
        scope = scope.but(under=named_distribution(expressions, scope) or scope.under)
        return choose(scope, span, text, lambda inner: place(inner, list(map(inner.bind, expressions))))
    rows = scope.binder.namespace(name)
    owners = [each.name for each in scope.binder.namespaces() if each.surely_has(name)]
    if any(owner != name for owner in owners) or (owners and len(rows.schema.variables) > 1):
        message = f"{name} could be the distribution or the variable of {listing(owners)}"
        raise Fault("ambiguous", message, span, f"write the variable as {owners[0]}.{name}")
    variables = rows.schema.variables
    # Unknown columns are represented by one that is named after the distribution.
    return place(scope.inside(rows), list(variables.values()) if rows.columns_known else [variables[name]])


def _aligned(p: Place, q: Place, call: Call, scope: Scope) -> tuple[Place, Place]:
    """Pair the variables of two whole distributions by name. Unknown columns are taken to match."""
    if len(q.variables) > 1 and not scope.binder.namespace(p.source).columns_known:
        return p._replace(variables=q.variables), q
    if len(p.variables) <= 1:
        return p, q
    if not scope.binder.namespace(q.source).columns_known:
        return p, q._replace(variables=p.variables)
    by_name = {variable.name.casefold(): variable for variable in q.variables}
    if unshared := by_name.keys() ^ {variable.name.casefold() for variable in p.variables}:
        message = f"{p.source} and {q.source} do not both have {listing(sorted(unshared))}"
        hint = f"name a variable on each side, as in {p.source}.x || {q.source}.x"
        raise Fault("bad-arguments", message, call.span, hint)
    return p, q._replace(variables=tuple(by_name[variable.name.casefold()] for variable in p.variables))


def _refuse_density(place: Place, call: Call, scope: Scope) -> None:
    (variable,) = place.variables
    if variable.continuous and not scope.binder.namespace(place.source).schema.sample:
        message = (
            f"{show(call.name)} needs a list of values, and {variable.name} is continuous in {place.source}"
        )
        raise Fault("continuous", message, call.span, "use TV or PSI with bins = 10")


def _numeric(place: Place, expression: Expression, scope: Scope) -> Place:
    inner, (variable,) = scope.inside(scope.binder.namespace(place.source)), place.variables
    return place._replace(variables=(Variable(variable.name, inner.as_number(variable, expression)),))
