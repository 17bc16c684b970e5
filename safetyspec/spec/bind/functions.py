"""Bind plain functions, which work row by row inside a statistic and on numbers outside one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from safetyspec.core.diagnostics import AlreadyReported, Fault, Span, suggestion
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.periods import PERIODS
from safetyspec.core.terms import FALSE, Column, Variable, apply, columns, look_up
from safetyspec.spec import keywords
from safetyspec.spec.bind import harms, lists, order
from safetyspec.spec.bind.namespace import ROLES, Namespace
from safetyspec.spec.bind.replaced_roles import harms_with_roles
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.bound import Harm
from safetyspec.spec.harm_kinds import selector
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, Quoted

Arguments = Sequence[Expression]
MANY = 10**9
_HARM_USAGE = "harm(name), harm(class = …) or harm(prediction = …)"
_COST_USAGE = "cost(name), cost(unit = …) or cost(prediction = …)"


def bind(call: Call, scope: Scope) -> Variable:
    usage, fewest, most, function = FUNCTIONS[call.name.parts[-1].casefold()]
    arguments = call.sets[0] if call.sets else ()
    if len(call.sets) > 1 or call.given or not fewest <= len(arguments) <= most:
        raise Fault("bad-arguments", f"this is written {usage}", call.span)
    return function(call, arguments, scope)


def _arithmetic(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    variables = [scope.bind(argument, "number") for argument in arguments]
    term = apply(call.name.parts[-1].casefold(), *map(scope.as_number, variables, arguments))
    return Variable(show(call), term, continuous=any(variable.continuous for variable in variables))


def _choose(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    if (variable := _arithmetic(call, arguments, scope)).continuous:
        raise Fault("bad-arguments", f"choose takes whole numbers, and {show(call)} has others", call.span)
    return variable


def _if(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    test, name = scope.event(arguments[0]), show(call)
    a, b = (
        Variable(show(each), FALSE, Outcomes([each.text])) if isinstance(each, Quoted) else scope.bind(each)
        for each in arguments[1:]
    )
    if a.unread or b.unread:
        return Variable(name, apply("if", test, a.term, b.term), declared=False, unread=True)
    if a.outcomes and b.outcomes and a.event and b.event:
        return Variable.of_event(name, apply("if", test, a.event, b.event))
    if a.outcomes and b.outcomes and (a.number is None or b.number is None):
        keys = (*a.outcomes.keys, *b.outcomes.keys)
        names = dict(zip(keys, (*a.outcomes.names, *b.outcomes.names), strict=True))
        rank = {key: index for index, key in enumerate(names)}
        first = look_up(a.term, (rank[key] for key in a.outcomes.keys))
        second = look_up(b.term, (rank[key] for key in b.outcomes.keys))
        both = Outcomes(names.values(), private=a.outcomes.private or b.outcomes.private)
        return Variable(name, apply("if", test, first, second), both, a.declared and b.declared)
    term = apply("if", test, scope.as_number(a, arguments[1]), scope.as_number(b, arguments[2]))
    return Variable(name, term, continuous=a.continuous or b.continuous)


def _bins(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    match arguments:
        case [argument, Comparison(_, (Name(_, ("quantiles",)), count), ("=",))]:
            return order.quantile_bins(call, argument, count, scope)
    (x, *edges), _ = scope.ordered(arguments)
    if columns(*edges):
        raise Fault("bad-arguments", "the edges of bins are numbers, as in bins(age, 25, 60)", call.span)
    for (low, high), expression in zip(pairwise(edges), arguments[2:], strict=True):
        message = "the edges of bins must rise, and {value} does not"
        scope.binder.require(apply("<", low, high), high, "bad-arguments", message, expression.span)
    name, *marks = map(show, arguments)
    labels = [f"<{marks[0]}", *(f"{low}-{high}" for low, high in pairwise(marks)), f">={marks[-1]}"]
    inner = (f"{low} <= {name} < {high}" for low, high in pairwise(marks))
    spelt = (f"{name} < {marks[0]}", *inner, f"{name} >= {marks[-1]}")
    return Variable(show(call), apply("bins", x, *edges), Outcomes(labels), spelt=spelt, ordered=True)


def _rows(call: Call, scope: Scope) -> Namespace:
    if scope.rows is None:
        hint = f"an event goes inside a statistic, as in P({show(call)})"
        message = f"{show(call)} is an event, and has no value here"
        raise NotInDistribution("unknown-name", message, call.span, hint)
    return scope.rows


def _missing(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    _rows(call, scope)
    if not isinstance(cell := scope.bind(arguments[0]).term, Column):
        raise Fault("bad-arguments", "missing takes the name of a column", arguments[0].span)
    return Variable.of_event(show(call), apply("missing", cell))


def harm_name(argument: Expression, scope: Scope) -> str:
    name = argument.text if isinstance(argument, Quoted) else None
    if isinstance(argument, Name):
        name = argument.parts[-1]
    if name is None or name not in scope.binder.harms:
        if name in scope.binder.draft.broken:
            raise AlreadyReported
        hint = suggestion(name or show(argument), list(scope.binder.harms), "harms")
        if name is None:
            hint = f"a name with a hyphen or a space goes in backticks; {hint}"
        raise Fault("unknown-harm", f'there is no harm "{name or show(argument)}"', argument.span, hint)
    return name


def chosen_harms(call: Call, scope: Scope, usage: str) -> list[Harm]:
    """Bind the entries that a call chooses (one, a class, a unit or all), with the roles that it gives."""
    sets, roles = keywords.split(call, ROLES)
    if list(map(len, sets)) not in ([], [1]):
        raise Fault("bad-arguments", f"this is written {usage}", call.span)
    choose = partial(harms.every, span=call.span)
    if sets and (chosen := selector(sets[0][0])):
        choose = partial(harms.selected, chosen, span=call.span)
    elif sets:
        choose = partial(_named_harm, harm_name(sets[0][0], scope), span=call.span)
    return harms_with_roles(choose, roles, _rows(call, scope), scope)


def _named_harm(name: str, rows: Namespace, span: Span) -> list[Harm]:
    return [harms.named(name, rows, span)]


def _harm(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    return Variable.of_event(show(call), harms.harmful(chosen_harms(call, scope, _HARM_USAGE)))


def cost(call: Call, scope: Scope) -> Variable:
    """Bind `cost(…)`. It is not among `FUNCTIONS`, so that a metric may have its name."""
    if not call.sets or call.given:
        raise Fault("bad-arguments", f"this is written {_COST_USAGE}", call.span)
    return replace(harms.cost_of(chosen_harms(call, scope, _COST_USAGE), call.span), name=show(call))


# Name → how it is written, the fewest and the most arguments, and what binds it.
FUNCTIONS: Mapping[str, tuple[str, int, int, Callable[[Call, Arguments, Scope], Variable]]] = {
    **{name: (f"{name}(x)", 1, 1, _arithmetic) for name in ("abs", "sqrt", "exp", "ln", "log2", "log10")},
    **{name: (f"{name}(a, b, …)", 2, MANY, _arithmetic) for name in ("min", "max")},
    "if": ("if(event, a, b)", 3, 3, _if),
    "bins": ("bins(x, edge, …) or bins(x, quantiles = n)", 2, MANY, _bins),
    **{name: (f"{name}(date)", 1, 1, order.period) for name in PERIODS},
    "choose": ("choose(n, k)", 2, 2, _choose),
    "size": ("size(column)", 1, 1, lists.bind),
    "contains": ("contains(column, label)", 2, 2, lists.bind),
    "missing": ("missing(column)", 1, 1, _missing),
    "harm": (_HARM_USAGE, 1, 1 + len(ROLES), _harm),
}
# The names that a metric may not have. The other functions give way to a metric of their name.
RESERVED_FUNCTIONS = frozenset(FUNCTIONS) - {*PERIODS, "choose", "size", "contains"}
