"""The two sides of a divergence, each with a distribution of its own."""

from collections.abc import Sequence

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import TRUE, Variable, columns
from safetyspec.spec.bind import choice
from safetyspec.spec.bind.conditions import condition
from safetyspec.spec.bind.matching import same_outcome
from safetyspec.spec.bind.scope import Lacks, Scope
from safetyspec.spec.claims import Place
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
    p, q = (_side(expressions, scope) for expressions in sets)
    if len(p.variables) > 1 and all(_distribution(expressions, scope) for expressions in sets):
        q = _reordered(q, p, call)
    if len(p.variables) != len(q.variables) or (binned and len(p.variables) > 1):
        message = f"the sides have {len(p.variables)} and {len(q.variables)} variables"
        raise Fault(
            "bad-arguments", message, call.span, "name one on each side, as in live.region || train.region"
        )
    if binned:
        p, q = (
            _numeric(place, expressions[0], scope) for place, expressions in zip((p, q), sets, strict=True)
        )
    for a, b in zip(p.variables, q.variables, strict=True):
        if continuous := [each.name for each in (a, b) if each.continuous and not binned]:
            hint = "add bins = 10, which cuts both sides at the quantiles of the second"
            raise Fault(
                "continuous", f"{continuous[0]} is continuous, so it has no outcomes", call.span, hint
            )
        same_outcome(a, b)
    if not call.given:
        return p, q
    found = choice.wherever(
        [p.source, q.source], scope, call.given, lambda inner: condition(statistic, call.given, inner)
    )
    (p_given, p_strata), (q_given, q_strata) = (found.get(place.source, (TRUE, ())) for place in (p, q))
    if len(p_strata) != len(q_strata):
        raise Fault("bad-arguments", "both sides must have the variables to average over", call.given[0].span)
    return p._replace(given=p_given, strata=p_strata), q._replace(given=q_given, strata=q_strata)


def _distribution(expressions: Sequence[Expression], scope: Scope) -> str | None:
    match expressions:
        case [Name(_, (name,))] if name in scope.binder.distributions:
            return name
    return None


def _side(expressions: Sequence[Expression], scope: Scope) -> Place:
    span, text = expressions[0].span, ", ".join(map(show, expressions))

    def place(inner: Scope, variables: Sequence[Variable]) -> Place:
        assert inner.rows is not None
        if inner.rows.outline.complete is None and not inner.rows.outline.unread:
            raise Lacks("wrong-kind", f"{inner.rows.name} is a graph, which has no numbers", span)
        if variables and not all(columns(variable.term) for variable in variables):
            raise Fault("no-variable", f"{text} is not a variable, so it has no distribution", span)
        return Place(inner.rows.name, variables=tuple(variables))

    if (name := _distribution(expressions, scope)) is None:
        scope = scope.but(under=choice.prefix(expressions, scope) or scope.under)
        return choice.choose(
            scope, span, text, lambda inner: place(inner, list(map(inner.bind, expressions)))
        )
    rows = scope.binder.namespace(name)
    owners = [each.name for each in scope.binder.namespaces() if each.has(name) and not each.outline.unread]
    if any(owner != name for owner in owners) or (owners and len(rows.outline.variables) > 1):
        message = f"{name} could be the distribution or the variable of {listing(owners)}"
        raise Fault("ambiguous", message, span, f"write the variable as {owners[0]}.{name}")
    variables = rows.outline.variables
    whole = [variables[name]] if rows.outline.unread else list(variables.values())
    return place(choice.inside(rows, scope), whole)


def _reordered(q: Place, p: Place, call: Call) -> Place:
    """Two whole distributions, with the variables of the second in the order of the first."""
    if any(variable.unread for variable in q.variables):
        return q._replace(variables=p.variables)
    by_name = {variable.name.casefold(): variable for variable in q.variables}
    if unshared := by_name.keys() ^ {variable.name.casefold() for variable in p.variables}:
        message = f"{p.source} and {q.source} do not both have {listing(sorted(unshared))}"
        hint = f"name a variable on each side, as in {p.source}.x || {q.source}.x"
        raise Fault("bad-arguments", message, call.span, hint)
    return q._replace(variables=tuple(by_name[variable.name.casefold()] for variable in p.variables))


def _numeric(place: Place, expression: Expression, scope: Scope) -> Place:
    inner, (variable,) = choice.inside(scope.binder.namespace(place.source), scope), place.variables
    return place._replace(variables=(Variable(variable.name, inner.as_number(variable, expression)),))
