"""Refuse a mean that may diverge only beyond the outermost points, as that of exp(x · y / 100) does."""

import numpy as np

from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, columns
from safetyspec.models.integration.gaussian import affine
from safetyspec.models.integration.problem import Problem, over
from safetyspec.models.law.families import Exponential, Gamma, Geometric, Normal, Poisson
from safetyspec.models.law.integrate import exponents, unsettled

_LIGHT = (Exponential, Gamma, Normal, Poisson, Geometric)
_OVERFLOW = 709.0


def check(problem: Problem) -> None:
    """Raise `Undefined` if the value has an unbounded exponent, unless that is linear in light-tailed laws.

    With a linear one, an integrand that diverges already grows at the points.
    """
    if not (powers := exponents(problem.value)):
        return
    domains = problem.domains(is_open=True)
    if np.isfinite(over(problem.value, domains).bounds).all():
        return
    one, light = TRUE.number, dict[str, Number]()
    for name, call in problem.variables:
        shifts = call.family is Normal and affine(call.arguments[0], light, one) is not None
        is_bounded = domains[name].high - domains[name].low < 1e20
        if is_bounded or (call.family in _LIGHT and not columns(*call.arguments[shifts:])):
            light[name] = one
    for power in powers:
        if over(power, domains).bounds.high > _OVERFLOW and affine(power, light, one) is None:
            raise unsettled()
