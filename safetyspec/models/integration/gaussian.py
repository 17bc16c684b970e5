"""Reduce jointly normal variables to as few independent ones as a question needs.

Each is an affine function of independent standard normals, and so is each linear term of them. Gram–Schmidt
on the terms that the question reads gives a basis of their span. An observed term fixes one coordinate.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.core.terms import FALSE, RELATIONS, TRUE, Apply, Column, Constant, Term, apply, columns, minus
from safetyspec.models.integration.problem import Problem, observed
from safetyspec.models.law.algebra import moving, quadratic, summands
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.families import Normal

STANDARD = LawCall(Normal, (FALSE, TRUE))


class Reduced(NamedTuple):
    problem: Problem
    log_density: Number  # of the observed terms
    observed: int  # how many those are


def affine(term: Term, forms: Mapping[str, Number], one: Number) -> Number | None:
    """Compute a term from the coefficient vectors of its variables and of 1, or None if it is not affine."""
    match term:
        case Constant():
            return one * term.number
        case Column(name):
            return forms.get(name)
        case Apply("neg", (inner,)):
            return affine(apply("*", -1, inner), forms, one)
        case Apply("/", (top, Constant() as bottom)):
            return affine(apply("*", apply("/", 1, bottom), top), forms, one)
        case Apply("*", factors) if len(reading := [each for each in factors if columns(each)]) == 1:
            scales = (each.number for each in factors if isinstance(each, Constant))
            found = affine(reading[0], forms, one)
            return None if found is None else reduce(Number.__mul__, scales, found)
        case Apply("+", parts):
            known = [found for part in parts if (found := affine(part, forms, one)) is not None]
            return reduce(Number.__add__, known) if len(known) == len(parts) else None
    return None


def reduced(problem: Problem) -> Reduced:
    """Rewrite a problem over a basis of its linear terms, and condition on those that are observed."""
    units = Number.exact(np.eye(len(problem.variables) + 1))  # the constant, and each variable's own noise
    forms: dict[str, Number] = {}
    for nth, (name, call) in enumerate(problem.variables, 1):
        if call.family is Normal and isinstance(sd := call.arguments[1], Constant):
            mean = affine(call.arguments[0], forms, units[0])
            if mean is not None:
                forms[name] = mean + units[nth] * sd.number
    if not forms:
        return Reduced(problem, Number.exact(0), 0)
    basis, events = _Basis(forms, units[0]), []
    for event in problem.events:
        if not ((sides := observed(event)) and basis.observe(*sides)):
            events.append(event)
    others = tuple(each for each in problem.variables if each[0] not in forms)
    rest = replace(problem, variables=others, events=tuple(events)).mapped(basis.rewritten)
    free = [each.name for _, each in basis.axes if isinstance(each, Column)]
    rest = replace(rest, variables=(*((name, STANDARD) for name in free), *rest.variables))
    return Reduced(rest, basis.log_density, len(basis.axes) - len(free))


def marginal(problem: Problem) -> LawCall | None:
    """Return the normal law of a reduced problem's value, if it is affine in its one standard variable."""
    if len(problem.variables) != 1 or replace(problem, variables=(), value=TRUE) != Problem(()):
        return None
    ((name, call),) = problem.variables
    match quadratic(problem.value, name, FALSE):
        case [mean, slope] if call == STANDARD:
            return LawCall(Normal, (mean, apply("abs", slope)))
    return None


class _Basis:
    """Orthonormal combinations of the noises. Each is a new variable, or a constant if it is observed."""

    def __init__(self, forms: Mapping[str, Number], one: Number) -> None:
        self._forms, self._one = forms, one
        self.axes: list[tuple[Number, Term]] = []
        self.log_density = Number.exact(0)
        self._known: dict[Term, Term] = {}

    def observe(self, term: Term, at: Constant) -> bool:
        """Condition on the value of a term, if it is affine and earlier ones do not fix it."""
        if not self._is_affine(term):
            return False
        explained, residual, sd = self._projected(term)
        if sd is None:
            return False
        assert isinstance(explained, Constant)
        z = (at.number - explained.number) / sd
        self.axes.append((residual / sd, Constant.of(z)))
        self.log_density += Normal.standard.log_density(z) - functions.ln(sd)
        self._known[term] = at
        return True

    def rewritten(self, term: Term) -> Term:
        """Write each largest affine part of a term over the basis, which grows as needed."""
        if self._forms.keys().isdisjoint(columns(term)):
            return term
        if self._is_affine(term):
            return self._expressed(term)
        assert isinstance(term, Apply)
        if term.operator in RELATIONS and not any(isinstance(side, Constant) for side in term.arguments):
            return apply(term.operator, self.rewritten(minus(*term.arguments)), 0)
        if term.operator == "+":
            linear = [part for part in summands(term) if self._is_affine(part)]
            others = [self.rewritten(part) for part in summands(term) if part not in linear]
            return apply("+", *others, *([self.rewritten(apply("+", *linear))] if linear else []))
        return apply(term.operator, *map(self.rewritten, term.arguments), table=term.table)

    def _is_affine(self, term: Term) -> bool:
        return self._forms.keys() >= columns(term) and affine(term, self._forms, self._one) is not None

    def _expressed(self, term: Term) -> Term:
        if term not in self._known:
            explained, residual, sd = self._projected(term)
            if sd is not None:
                name = " + ".join(sorted(columns(term)))  # for messages, and primed until it is new
                while any(axis == Column(name) for _, axis in self.axes):
                    name += "'"
                self.axes.append((residual / sd, Column(name)))
                explained = apply("+", explained, apply("*", Constant.of(sd), Column(name)))
            self._known[term] = explained
        return self._known[term]

    def _projected(self, term: Term) -> tuple[Term, Number, Number | None]:
        """Split a term into its part in the basis, and a residual. Return its norm too, unless that is 0."""
        form = affine(term, self._forms, self._one)
        assert form is not None
        parts: list[Term] = [Constant.of(form[0])]
        residual = form[1:]
        for direction, axis in self.axes:
            share = (residual * direction).sum().flush_to_zero()
            if not share.is_zero:
                residual = residual - direction * share
                parts.append(apply("*", Constant.of(share), axis))
        if np.any(residual.flush_to_zero().value):
            return (
                apply("+", *parts),
                residual,
                functions.sqrt(functions.power(residual, Number.exact(2)).sum()),
            )
        # Whether terms are linearly dependent is the same in every world, unless their own coefficients move.
        if len(self.axes) < len(self._forms) and not all(map(_has_fixed_slopes, (term, *self._known))):
            raise Undefined("whether linear terms fix each other depends on an unknown")
        return apply("+", *parts), residual, None


def _has_fixed_slopes(term: Term) -> bool:
    return not moving(*(part for part in summands(term) if columns(part)))
