"""List the combinations of declared outcomes that a sample could hold, with or without rows."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from safetyspec.core.functions import look_up
from safetyspec.core.interval import Array
from safetyspec.core.joint import distinct
from safetyspec.core.model import View
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.operators import OPERATORS
from safetyspec.core.terms import RELATIONS, Apply, Column, Constant, Term, Variable, columns, conjuncts

MOST = 200_000  # assignments that are tried

Assignments = Mapping[Term, Array]  # the value of some terms in each of many imagined rows


def possible(variables: Sequence[Variable], seen: Array, view: View) -> Array | None:
    """Cross the declared variables with the values `seen` of the others. Return None if there are too many.

    The columns behind the variables are enumerated, so two variables of one column never contradict each
    other. A combination is left out only if the view's condition is false whatever the other columns hold.
    """
    declared = [each.term for each in variables if each.outcomes and each.declared]
    if not declared:
        return seen
    events = [*conjuncts(view.model.where), *view.condition.all_events]
    others = [index for index, each in enumerate(variables) if each.term not in declared]
    occurring = distinct(seen[:, others]) if others else np.empty((1, 0))
    fixed = {variables[index].term: values for index, values in zip(others, occurring.T, strict=True)}
    inputs = _Inputs(view.columns, fixed, [*declared, *events])
    domains = {term: values for each in declared for term, values in inputs.behind(each)}
    shape = (len(occurring), *map(len, domains.values()))
    if (count := math.prod(shape)) > MOST:
        return None
    rows, *positions = np.indices(shape).reshape(len(shape), count)
    assigned = {term: values[rows] for term, values in fixed.items()}
    assigned |= {term: values[at] for (term, values), at in zip(domains.items(), positions, strict=True)}
    keys = np.column_stack([inputs.compute(each.term, assigned).repeated(count).value for each in variables])
    allowed = ~np.isnan(keys).any(axis=1)
    for event in filter(columns, events):
        allowed &= inputs.compute(event, assigned).repeated(count).bounds.high != 0
    return distinct(keys[allowed])


class _Inputs:
    """The parts of some terms that can be set freely: columns of outcomes, and numbers that are compared."""

    def __init__(self, variables: Mapping[str, Variable], fixed: Assignments, terms: Sequence[Term]) -> None:
        self._variables, self._fixed = variables, fixed
        self._parts = {part for term in terms for part in _subterms(term)}

    def behind(self, term: Term) -> Iterator[tuple[Term, Array]]:
        """Yield the inputs of a term, each with values that between them give its every outcome."""
        open_columns = [name for name in columns(term) if Column(name) not in self._fixed]
        if term in self._fixed or not open_columns:
            return
        match term:
            case Column(name) if outcomes := self._variables[name].outcomes:
                yield term, np.arange(float(len(outcomes)))
            case Apply("missing"):
                yield term, np.arange(2.0)
            case Apply(operator, parts) if _compares(term) and any(map(self._is_number, open_columns)):
                operands = [part for part in parts if not isinstance(part, Constant)]
                if len(operands) > 1:
                    yield term, np.arange(float(len(parts) if operator == "bins" else 2))
                elif operands[0] not in self._fixed:
                    yield operands[0], self._probes(operands[0])
            case _:
                for part in term.arguments:
                    yield from self.behind(part)

    def compute(self, term: Term, assigned: Assignments) -> Number:
        """Evaluate a term in three-valued logic, where whatever is not assigned is undefined."""
        if term in assigned:
            return Number.of(assigned[term])
        match term:
            case Constant():
                return term.number
            case Apply("missing", (Column(name) as column,)) if column in assigned:
                outcomes = self._variables[name].outcomes
                return Number.exact(assigned[column] == (outcomes.find("missing") if outcomes else None))
            case Apply("fill", (cell, _)):
                return self.compute(cell, assigned)
            case Apply("lookup", (position,)):
                return look_up(self.compute(position, assigned), term.entries)
            case Apply(operator, parts) if operator != "missing":
                return OPERATORS[operator](*(self.compute(part, assigned) for part in parts))
        return UNDEFINED

    def _is_number(self, name: str) -> bool:
        """Tell whether a column can hold numbers that the sample does not show."""
        variable = self._variables[name]
        if variable.outcomes is None:
            return True
        return not variable.declared and not variable.outcomes.yes_no and variable.number is not None

    def _probes(self, operand: Term) -> Array:
        """Return a value at, below and above each constant that the operand is compared with."""
        comparisons = (part for part in self._parts if _compares(part) and operand in part.arguments)
        sides = (side for part in comparisons for side in part.arguments)
        cuts = np.unique([side.value for side in sides if isinstance(side, Constant)])
        read = (self._variables[name] for name in columns(operand))
        if any(operand in (each.term, each.number) and not each.continuous for each in read):  # whole numbers
            return np.unique([np.ceil(cuts) - 1, np.floor(cuts), np.floor(cuts) + 1])
        return np.concatenate([[-np.inf], cuts, (cuts[1:] + cuts[:-1]) / 2, [np.inf]])


def _compares(term: Term) -> bool:
    return isinstance(term, Apply) and term.operator in {*RELATIONS, "bins"}


def _subterms(term: Term) -> Iterator[Term]:
    yield term
    for part in term.arguments:
        yield from _subterms(part)
