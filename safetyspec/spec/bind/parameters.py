"""Bind a policy's parameter, and hold it between its limits."""

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.terms import TRUE, Variable, apply
from safetyspec.spec import draft
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.claims import Awaited
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Expression


def bind(declared: draft.Parameter, expression: Expression, scope: Scope) -> Variable:
    """Bind the number that `--set`, `with` or the default gives. In a policy by itself there may be none."""
    policy = declared.span.policy
    name = declared.name.removeprefix(f"{policy}/")
    ends = list(map(scope.constant, declared.between or ()))
    if declared.between and ends[0] > ends[1]:
        raise Fault(
            "bad-interval", "this interval is empty", declared.between[0].span, "write the lower end first"
        )
    if not declared.is_set and expression is declared.expression:
        if not policy and not scope.binder.options.open_data:
            return Variable(name, Awaited(name))
        message = f"the parameter {name} of {policy or 'this policy'} has no default, so needs a value"
        raise Fault(
            "missing-parameter", message, declared.span, f"add to its entry of include, with: {{{name}: …}}"
        )
    number, found = scope.constant(expression), scope.bind(expression)
    if declared.between:
        low, high = declared.between
        term = scope.number(expression)
        if apply("and", apply(">=", term, scope.number(low)), apply("<=", term, scope.number(high))) != TRUE:
            message = f"{name} cannot be {figure(number, ends)}: it lies between {show(low)} and {show(high)}"
            hint = f"the limits are in {low.span.file}, on line {low.span.line}"
            raise Fault("out-of-range", message, expression.span, hint)
    return found
