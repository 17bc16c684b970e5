"""Dispatch each call: to a metric, a plain function, a form over groups or worlds, or a statistic."""

from collections.abc import Callable

from safetyspec.core.diagnostics import AlreadyReported, Fault, closest
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.spec.bind import comparisons, functions, groups, measures, worlds
from safetyspec.spec.bind.hints import ADVICE
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.claims import TRENDS, Measure
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Takes
from safetyspec.syntax.tree import Call, Expression


def bind(call: Call, scope: Scope, tolerant: bool = False) -> Variable:
    *prefix, name = call.name.parts
    if prefix:
        scope = scope.but(under=scope.binder.distribution_name(".".join(prefix), call.name.span))
    if metric := scope.binder.metrics.used_by(call):
        return scope.binder.metric(metric, call, scope)
    if name in scope.binder.draft.broken and name.casefold() not in STATISTICS:
        raise AlreadyReported
    function = name.casefold()
    arguments = sum(map(len, call.sets))
    if function in TRENDS:
        return groups.over_groups(call, scope)
    if call.by and function not in groups.OVER_GROUPS:
        hint = f"write gap({name}(…) by …), or use for_each"
        raise Fault(
            "bad-arguments",
            "by goes in gap, ratio, min, max, increasing and decreasing",
            call.by[0].span,
            hint,
        )
    if function in groups.OVER_GROUPS and (call.by or function not in STATISTICS):
        return groups.over_groups(call, scope)
    if function in functions.FUNCTIONS and not (function in STATISTICS and arguments < 2):
        return functions.bind(call, scope.but(polarity=0))
    if function == "cost":
        return functions.cost(call, scope)
    if function == "i" and arguments == 1:  # the chapter's I(x), beside its I(X, Y)
        function = "information"
    if function == "whole":
        return groups.whole(call, scope)
    if function in worlds.OVER_WORLDS:
        return _memoized(call, scope, lambda: worlds.OVER_WORLDS[function](call, scope))
    if function in STATISTICS:
        return _memoized(call, scope, lambda: measures.bind(STATISTICS[function], call, scope, tolerant))
    known = [*groups.OVER_GROUPS, *TRENDS, *worlds.OVER_WORLDS, *functions.FUNCTIONS, "whole"]
    known += scope.binder.metrics.declared
    known += [each for statistic in STATISTICS.values() for each in (statistic.name, *statistic.aliases)]
    match = closest(name, known)
    advice = ADVICE.get(function, match and f'did you mean "{match}"?')
    raise Fault("unknown-function", f'there is no function "{name}"', call.name.span, advice)


def _memoized(call: Call, scope: Scope, build: Callable[[], Variable]) -> Variable:
    """Memoize a call. Each is tried under every distribution, so nested ones would take exponential time."""
    calls = scope.binder.calls
    key = id(call), scope.under, scope.polarity, scope.grouped_by
    if key not in calls:
        try:
            calls[key] = call, build()  # holding on to the call keeps its id its own
        except Fault as fault:
            calls[key] = call, fault
    if isinstance(found := calls[key][1], Fault):
        raise found
    return found


def bind_within(call: Call, within: Expression, scope: Scope) -> Term:
    """Bind a statistic with a tolerance, as in `independent(…) within 0.01 bits`."""
    statistic = STATISTICS.get(call.name.parts[-1].casefold())
    if statistic is None or Takes.TOLERANT not in statistic.takes:
        message = "within goes after a comparison, an independence or factorizes"
        raise Fault("misplaced-within", message, within.span)
    slack = comparisons.tolerance(within, scope)
    if not comparisons.has_unit(within, scope):
        hint = "this bounds the mutual information, not a probability: add bits or nats"
        raise Fault("missing-unit", "this tolerance needs a unit", within.span, hint)
    divergence = bind(call, scope.but(polarity=0), tolerant=True)
    assert isinstance(divergence.term, Measure)
    return divergence.event or apply("<=", divergence.term, slack)
