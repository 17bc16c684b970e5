"""Bind `between` for a definition of data: check it on every row, and show it to range analysis."""

from dataclasses import replace

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Variable, apply
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import DistributionSchema, declared_range
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.claims import is_fixed


def bounded(variable: Variable, domain: draft.Domain, schema: DistributionSchema, scope: Scope) -> Variable:
    """Clamp a definition to its declared range, which changes no row, since one outside it is an error."""
    if domain.between is None or variable.number is None:
        message = f'{domain.name} is under "define", so "variables" can only give it a range of numbers'
        raise Fault("misplaced-key", message, domain.span, "for example, {between: [0, 1]}")
    low, high = declared_range(domain, scope.binder.scope.constant)
    if not is_fixed(variable.number):
        message = f"{domain.name} depends on an unknown or on a statistic, so its range cannot be checked"
        raise Fault("not-constant", message, domain.span, "bound it with min and max instead")
    if place := schema.first_row(
        apply("or", apply("<", variable.number, low), apply(">", variable.number, high))
    ):
        message = f"{domain.name} is not between {low:,.15g} and {high:,.15g} on {place}"
        raise Fault("out-of-range", message, domain.span)
    term = apply("min", apply("max", variable.number, low), high)
    return replace(variable, term=term, outcomes=None, spelt=(), between=(low, high))
