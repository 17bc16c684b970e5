"""Plain functions, which work row by row inside a statistic and on numbers outside one."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from safetyspec.core.diagnostics import AlreadyReported, Fault, suggestion
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import FALSE, Column, Variable, apply, columns, look_up
from safetyspec.spec.bind import harms
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import Lacks, Scope
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name, Quoted

Arguments = Sequence[Expression]
MANY = 10**9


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
        names = dict(
            zip((*a.outcomes.keys, *b.outcomes.keys), (*a.outcomes.names, *b.outcomes.names), strict=True)
        )
        rank = {key: index for index, key in enumerate(names)}
        first, second = (
            look_up(x.term, map(rank.__getitem__, keys))
            for x, keys in ((a, a.outcomes.keys), (b, b.outcomes.keys))
        )
        return Variable(
            name, apply("if", test, first, second), Outcomes(names.values()), a.declared and b.declared
        )
    term = apply("if", test, scope.as_number(a, arguments[1]), scope.as_number(b, arguments[2]))
    return Variable(name, term, continuous=a.continuous or b.continuous)


def _bins(call: Call, arguments: Arguments, scope: Scope) -> Variable:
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
    return Variable(show(call), apply("bins", x, *edges), Outcomes(labels), spelt=spelt)


def _rows(call: Call, scope: Scope) -> Namespace:
    if scope.rows is None:
        hint = f"an event goes inside a statistic, as in P({show(call)})"
        raise Lacks("unknown-name", f"{show(call)} is an event, and has no value here", call.span, hint)
    return scope.rows


def _missing(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    _rows(call, scope)
    if not isinstance(cell := scope.bind(arguments[0]).term, Column):
        raise Fault("bad-arguments", "missing takes the name of a column", arguments[0].span)
    return Variable.of_event(show(call), apply("missing", cell))


def harm_name(argument: Expression, scope: Scope) -> str:
    name = (
        argument.parts[-1]
        if isinstance(argument, Name)
        else argument.text
        if isinstance(argument, Quoted)
        else None
    )
    if name is None or name not in scope.binder.harms:
        if name in scope.binder.draft.broken:
            raise AlreadyReported
        hint = suggestion(name or show(argument), list(scope.binder.harms), "harms")
        if name is None:
            hint = f"a name with a hyphen or a space goes in backticks; {hint}"
        raise Fault("unknown-harm", f'there is no harm "{name or show(argument)}"', argument.span, hint)
    return name


def _harm(call: Call, arguments: Arguments, scope: Scope) -> Variable:
    name = harm_name(arguments[0], scope)
    return Variable.of_event(show(call), harms.named(name, _rows(call, scope), call.span).harmful)


# Name → how it is written, the fewest and the most arguments, and what binds it.
FUNCTIONS: Mapping[str, tuple[str, int, int, Callable[[Call, Arguments, Scope], Variable]]] = {
    **{name: (f"{name}(x)", 1, 1, _arithmetic) for name in ("abs", "sqrt", "exp", "ln", "log2", "log10")},
    **{name: (f"{name}(a, b, …)", 2, MANY, _arithmetic) for name in ("min", "max")},
    "if": ("if(event, a, b)", 3, 3, _if),
    "bins": ("bins(x, edge, …)", 2, MANY, _bins),
    "missing": ("missing(column)", 1, 1, _missing),
    "harm": ("harm(name)", 1, 1, _harm),
}
