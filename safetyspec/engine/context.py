"""Describe what a term is evaluated under, and what evaluations share."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import field
from functools import cached_property

import numpy as np

from safetyspec.analysis.dependencies import unknowns
from safetyspec.core.figures import assignments
from safetyspec.core.records import entity, record
from safetyspec.core.terms import Constant, Term, Variable
from safetyspec.engine.imputation import Imputation
from safetyspec.engine.result import EvalResult
from safetyspec.spec.bound import Spec
from safetyspec.spec.claims import Given, Grouping, terms_in

# Unknown → its value, or the position of its value. In a box of worlds, the constants have an enclosure.
World = Mapping[str, Constant]


@record
class Group:
    keys: tuple[str, ...]  # the same in every distribution that has the group
    names: tuple[str, ...]
    by: Grouping = field(compare=False)
    variables: tuple[Variable, ...] = field(compare=False)  # in the distribution where it was first found
    values: tuple[float, ...] = field(compare=False)  # of those variables
    rows: int | None = field(compare=False)  # in the sample that has the fewest

    @property
    def labels(self) -> dict[str, str]:
        return {
            name: each.label(value)
            for name, each, value in zip(self.names, self.variables, self.values, strict=True)
        }

    def __str__(self) -> str:
        return ", ".join(
            variable.spelt[int(value)]
            if variable.spelt
            else assignments({variable.name: variable.label(value)})
            for variable, value in zip(self.variables, self.values, strict=True)
        )

    def values_in(self, source: str) -> list[tuple[Term, float]]:
        """Pair the group's terms in one distribution with their values. Return [] if it lacks them."""
        variables = dict(self.by).get(source, ())
        if variables is self.variables:
            return [(variable.term, value) for variable, value in zip(variables, self.values, strict=True)]
        return [
            (each.term, _value(each, label))
            for each, label in zip(variables, self.labels.values(), strict=False)
        ]


def _value(variable: Variable, label: str) -> float:
    absent = np.inf if variable.outcomes is None else -1
    value = variable.value_of(label)
    return absent if value is None else value


# A term with the `given` and the groups that restrict it.
Restricted = tuple[Term, Given, tuple[Group, ...]]


@entity
class EvalContext:
    """The restrictions that a claim is evaluated under, in every world."""

    spec: Spec
    given: Given = ()
    within: tuple[Group, ...] = ()
    skip_below: float = 0
    imputation: Imputation = field(default_factory=dict)  # empty while the missing cells are left open

    @property
    def terms(self) -> tuple[Term, ...]:
        """List the terms of `given` and of the groups."""
        return tuple(terms_in((self.given, tuple(group.by for group in self.within))))

    @property
    def has_unknown_cells(self) -> bool:
        return self.spec.has_unknown_cells

    def unknowns(self, terms: Iterable[Term]) -> list[str]:
        """List the unknowns that the terms depend on under these restrictions."""
        return unknowns([*terms, *self.terms], self.spec)

    def key(self, term: Term) -> Restricted:
        return term, self.given, self.within


@entity
class EvalCache:
    """What is computed once for all the requirements, groups and worlds that use one table of handlers."""

    results: dict[Hashable, EvalResult] = field(default_factory=dict)
    unknowns: dict[Restricted, list[str]] = field(default_factory=dict)
    extremes: dict[Hashable, list[EvalResult]] = field(default_factory=dict)  # see `worlds/missing.py`
    estimates: dict[Hashable, list[str]] = field(default_factory=dict)  # see `unseen.py`

    @cached_property
    def widened(self) -> "EvalCache":
        """Return the cache for the handlers of `unseen.py`."""
        return EvalCache()
