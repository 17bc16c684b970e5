"""Sends each call to what binds it: a plain function, a form over groups or worlds, or a statistic."""

from collections.abc import Callable

from safetyspec.core.diagnostics import Fault, closest
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.spec.bind import comparisons, forms, functions, measures
from safetyspec.spec.bind.advice import ADVICE
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.claims import Measure
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Takes
from safetyspec.syntax.tree import Call, Expression


def bind(call: Call, scope: Scope, tolerant: bool = False) -> Variable:
    *prefix, name = call.name.parts
    if prefix:
        scope = scope.but(under=scope.binder.distribution_name(".".join(prefix), call.name.span))
    function = name.casefold()
    arguments = sum(map(len, call.sets))
    if call.by and function not in forms.OVER_GROUPS:
        hint = f"write gap({name}(…) by …), or use for_each"
        raise Fault("bad-arguments", "by goes in gap, ratio, min and max", call.by[0].span, hint)
    if function in forms.OVER_GROUPS and (call.by or function not in STATISTICS):
        return forms.over_groups(call, scope)
    if function in functions.FUNCTIONS and not (function in STATISTICS and arguments < 2):
        return functions.bind(call, scope.but(polarity=0))
    if function in forms.OVER_WORLDS:
        return _remembered(call, scope, lambda: forms.OVER_WORLDS[function](call, scope))
    if function in STATISTICS:
        return _remembered(call, scope, lambda: measures.bind(STATISTICS[function], call, scope, tolerant))
    known = [*forms.OVER_GROUPS, *forms.OVER_WORLDS, *functions.FUNCTIONS]
    known += [each for statistic in STATISTICS.values() for each in (statistic.name, *statistic.aliases)]
    match = closest(name, known)
    advice = ADVICE.get(function, match and f'did you mean "{match}"?')
    raise Fault("unknown-function", f'there is no function "{name}"', call.name.span, advice)


def _remembered(call: Call, scope: Scope, build: Callable[[], Variable]) -> Variable:
    """A call is tried under every distribution, and so is each call inside it: only once, that is."""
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
    """`independent(…) within 0.01 bits`."""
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
