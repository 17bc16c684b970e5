"""Bound claims for lint and diff, from definitions and declarations, never from the rows."""

import math
from collections.abc import Sequence
from functools import partial

from safetyspec.core.ranges import (
    ANY,
    NOT_NEGATIVE,
    UNIT,
    Range,
    hull,
    intersection,
    operation_range,
    range_of,
)
from safetyspec.core.terms import Apply, Column, Constant, Term, Unknown, Variable, columns
from safetyspec.spec import draft
from safetyspec.spec.bound import Continuum, Spec
from safetyspec.spec.claims import Compound, Measure, Named, compound_range
from safetyspec.statistics.registry import Declared


class Ranges:
    """The leaf rules of `range_of` for one spec."""

    def __init__(self, spec: Spec, as_written: bool = False) -> None:
        """Let an unknown be any number, or with `as_written` only the values that the spec gives it."""
        self._spec, self._unknowns = spec, spec.unknowns if as_written else {}
        self._named: dict[Term, Range] = {}
        self._keeping = {
            each.name
            for each in spec.draft.distributions
            if isinstance(each.body, draft.Data) and each.body.missing == "keep"
        }

    def truth(self, claim: Term) -> Range:
        """Return `ALWAYS`, `NEVER` or `UNIT`. A part that reads only `values` is open, as they may change."""
        match claim:
            case Apply("and" | "or" | "not" as connective, parts):
                return operation_range(connective, [self.truth(part) for part in parts]) or UNIT
            case Constant():
                return UNIT
        return self.of(claim)

    def of(self, term: Term, source: str | None = None) -> Range:
        """Return the range of a term. `source` is the distribution whose columns it reads."""
        return range_of(term, partial(self._leaf_range, source))

    def _leaf_range(self, source: str | None, term: Term) -> Range | None:
        match term:
            case Column(name) if source:
                return Range(*(self._column(name, source).between or ANY))
            case Unknown(name) if isinstance(domain := self._unknowns.get(name), Continuum):
                return Range(domain.low, domain.high)
            case Apply("lookup", (Unknown(name),), table) if name in self._unknowns:
                return hull(table)
            case Apply("lookup", (position,), table) if source and columns(position):
                if all(self._column(name, source).declared for name in columns(position)):
                    return hull(table)
                return hull((*table, *self.of(position, source))) if isinstance(position, Column) else ANY
            # Findings rest on exact ends, and not on functions of what may be undefined or missing.
            case Apply("sqrt" | "exp"):
                return NOT_NEGATIVE
            case Apply("^" | "ln" | "log2" | "log10" | "missing" | "fill"):
                return ANY
            case Named(_, inner):
                if term not in self._named:
                    self._named[term] = self.of(inner)
                return self._named[term]
            case Measure():
                home = term.places[0].source
                declared = Declared(partial(self.of, source=home), partial(self._outcomes, source=home))
                return intersection(term.statistic.range, term.statistic.range_of(declared, *term.inputs))
            case Compound():
                return compound_range(term, self.of)
        return None

    def _column(self, name: str, source: str) -> Variable:
        variables = found.schema.variables if (found := self._spec.sources.get(source)) else {}
        return variables.get(name) or Variable(name, Column(name), declared=False)

    def _outcomes(self, variables: Sequence[Variable], source: str) -> float:
        """Count the most outcomes that the variables can have together."""

        def most(variable: Variable) -> float:
            if variable.outcomes is None or not variable.declared:
                return math.inf
            kept = source in self._keeping and variable.outcomes.find("missing") is None
            return float(len(variable.outcomes) + kept)

        return math.prod(map(most, variables))
