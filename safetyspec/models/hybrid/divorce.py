"""Split a formula over many nodes into a chain of small ones, which is known as parent divorcing.

An `or` of 200 inputs has 2^200 cases. Each intermediate node holds the `or`, or the sum, of the one before it
and a few more inputs, so that time and memory grow with the number of inputs.
"""

import math
from collections.abc import Callable

import numpy as np

from safetyspec.core.operators import BOOLEAN, VARIADIC
from safetyspec.core.terms import (
    Apply,
    Column,
    Constant,
    Term,
    apply,
    columns,
    evaluate,
    look_up,
    reads_only_columns,
)
from safetyspec.models.hybrid.nodes import combinations, reader

_WIDE = 2**10  # cases of a formula that is tabulated whole
_LINK = 2**6  # cases of one link of a chain, unless a single step has more
_MOST_CASES = 2**16  # that are searched for repeated values


class Divorce:
    """Rewrites formulas, given each node's number of outcomes and a way to add the node for a term."""

    def __init__(self, size: Callable[[str], int | None], add: Callable[[Term, int], Column]) -> None:
        self._size, self._add = size, add
        self._summaries: dict[Term, Term] = {}

    def narrowed(self, formula: Term) -> Term:
        """Return an equal formula that reads fewer nodes, if this one is wide."""
        return self._narrow(formula) if self._cases(formula) > _WIDE else formula

    def _cases(self, *terms: Term) -> int:
        """Count the joint states of the nodes read. A law is cut into at least two pieces."""
        return math.prod(self._size(name) or 2 for name in columns(*terms))

    def _narrow(self, term: Term) -> Term:
        if not isinstance(term, Apply) or self._cases(term) <= _LINK:
            return term
        arguments = [self._summary(self._narrow(argument)) for argument in term.arguments]
        if term.operator not in VARIADIC:
            return apply(term.operator, *arguments, table=term.table)
        parts: list[Term] = []
        while arguments and self._cases(*parts) <= _MOST_CASES:
            if len(parts) > 1 and self._cases(*parts, arguments[0]) > _LINK:
                so_far = apply(term.operator, *parts)
                if (summary := self._summary(so_far)) != so_far:
                    parts = [summary]
            parts.append(arguments.pop(0))
        return apply(term.operator, *parts, *arguments)

    def _summary(self, term: Term) -> Term:
        """Replace a term by a function of one new node, if it has fewer values than cases."""
        if not isinstance(term, Apply) or not columns(term) or self._cases(term) > _MOST_CASES:
            return term
        if term not in self._summaries:
            self._summaries[term] = self._summarise(term)
        return self._summaries[term]

    def _summarise(self, term: Apply) -> Term:
        sizes = {name: self._size(name) or 0 for name in sorted(columns(term))}
        if term.operator in BOOLEAN:
            return term if list(sizes.values()) == [2] else self._add(term, 2)
        if not reads_only_columns(term) or len(sizes) < 2 or not all(sizes.values()):
            return term
        every = evaluate(term, reader(combinations(sizes)))
        if not np.isfinite(every.value).all():
            return term
        every = every[np.argsort(every.value)]
        is_new = np.append(True, np.diff(every.value) > every.error[1:] + every.error[:-1])
        values, codes = every.value[is_new], np.cumsum(is_new) - 1
        if not 1 < len(values) < len(every):
            return term
        position = self._add(apply("bins", term, *(values[:-1] / 2 + values[1:] / 2)), len(values))
        errors = np.zeros(len(values))
        np.maximum.at(errors, codes, every.error + np.abs(every.value - values[codes]))
        return apply(
            "+", look_up(position, values), apply("*", look_up(position, errors), Constant(0.0, 1.0))
        )
