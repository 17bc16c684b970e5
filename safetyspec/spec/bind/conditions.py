"""Bind what follows `|` or `given` in a call."""

from collections.abc import Sequence

from safetyspec.core.diagnostics import Fault, located
from safetyspec.core.terms import Term, Variable, all_of
from safetyspec.spec.bind import names
from safetyspec.spec.bind.scope import Scope
from safetyspec.statistics.registry import Statistic, Takes
from safetyspec.syntax.tree import Expression, Name


def condition(
    statistic: Statistic, given: Sequence[Expression], scope: Scope
) -> tuple[Term, tuple[Variable, ...]]:
    """Return the event that restricts a statistic, and the variables that it is averaged over."""
    averages = Takes.STRATA in statistic.takes or (
        statistic.unit is not None and Takes.SIDES in statistic.takes
    )
    events, strata = [], []
    for expression in given:
        if (averages or statistic.unit) and is_variable(expression, scope):
            if not averages:
                hint = "write it as an event, as in x = yes"
                message = f"{statistic.name} cannot average over a variable"
                raise Fault("ambiguous", message, expression.span, hint)
            strata.append(scope.bind(expression) if statistic.claim else scope.discrete(expression))
        else:
            events.append(scope.event(expression))
    return all_of(events), tuple(strata)


def is_variable(expression: Expression, scope: Scope) -> bool:
    """Tell a variable, also a computed one such as `bins(…)`, from a bare outcome or a comparison."""
    if not isinstance(expression, Name):
        return scope.bind(expression).event is None
    with located(expression.span):
        return names.resolve(expression, scope, "any").kind is not names.Kind.OUTCOME
