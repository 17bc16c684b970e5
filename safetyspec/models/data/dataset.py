"""A data source with its decoded columns, and the count and weight of its rows."""

from collections.abc import Container, Mapping
from functools import cached_property
from math import inf

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, Term, apply
from safetyspec.models.data.columns import Declaration, Decoded, Decoder, quoted
from safetyspec.models.data.profile import Profile
from safetyspec.models.data.program import Program
from safetyspec.models.data.source import LocatedCell, spelled
from safetyspec.models.rows import Rows

# Beside the columns of any rows: the sum of the squared weights behind each. No name starts with a space.
SQUARES = " squares"


class Dataset:
    def __init__(self, profile: Profile, declared: Mapping[str, Declaration], keep: Container[str]) -> None:
        """`keep` names the columns in which a missing cell is an outcome."""
        self.profile, self.source, self.engine = profile, profile.source, profile.source.engine
        self._declared, self._keep = declared, keep
        self._decoded: dict[str, Decoded | Fault] = {}
        self.count: Term = TRUE  # how many times a row occurred
        self.weight: Term = TRUE  # of each of those times
        self.cluster: dict[str, str] = {}  # the columns that name a row's cluster, each with its key in SQL

    def column(self, name: str) -> Decoded:
        if name not in self._decoded:
            try:
                declared = self._declared.get(name, Declaration())
                self._decoded[name] = Decoder(self.profile, name, declared, name in self._keep).decode()
            except Fault as fault:
                self._decoded[name] = fault
        if isinstance(found := self._decoded[name], Fault):
            raise Fault(found.code, found.message, hint=found.diagnostic.hint)
        return found

    def amounts(self, name: str, whole: bool) -> Term:
        """Validate a column of counts (`whole`) or of weights, and return its term."""
        decoded, noun = self.column(name), "count" if whole else "weight"
        decoded.check_type("number")
        if (term := decoded.variable.number) is None:
            raise Fault("not-a-number", f'column "{name}" does not hold numbers, so it cannot be the {noun}')
        values = [*decoded.values.values(), *self.profile.contents(name).ends]
        known = Rows({name: np.array(values)}, Number.exact(np.ones(len(values)))).compute(term).value
        fractions = decoded.variable.continuous or np.any(known > np.floor(known))
        if np.any((known < 0) | (known == inf)) or (whole and fractions):
            program = self.program()
            cell = program.value(term).sql
            wrong = f"{cell} < 0 OR {cell} > 1e308" + f" OR {cell} <> {self.engine.floor(cell)}" * whole
            found = self.first(program, name, wrong)
            message = (
                f'column "{name}" holds {quoted(found.value)} on {found.place}, which cannot be a {noun}'
            )
            hint = "a count is a whole number from 0; fractions go under weight" if whole else None
            raise Fault("bad-weight", message, hint=hint)
        return term

    @cached_property
    def mass(self) -> Term:
        return apply("*", *([term for term in (self.count, self.weight) if term != TRUE] or [TRUE]))

    def check_unchanged(self, rows: float) -> None:
        """Raise unless a scan saw as many rows as the first did."""
        if rows != self.profile.rows:
            hint = "cache or save the rows first, or read a fixed version of the table"
            raise Fault("bad-data", f"the rows of {self.source.label} changed between two scans", hint=hint)

    def program(self) -> Program:
        return Program(self.source, self.column)

    def unit_cells(self, program: Program) -> dict[str, str]:
        """Write a row's count `c`, its weight `w`, and the keys `u0`, … of its cluster."""
        keys = {f"u{index}": key for index, key in enumerate(self.cluster.values())}
        return {"c": program.value(self.count).sql, "w": program.value(self.weight).sql, **keys}

    def first_row(self, event: Term) -> str | None:
        """Return the place of the first row in which an event holds, if there is one."""
        program = self.program()
        test = f"{program.value(event).sql} = 1"

        def query(rows: str, selected: str) -> str:
            return f"SELECT {selected} FROM {program.over(rows)} WHERE {test}"

        if not len(self.source.scan(program.names, lambda rows: query(rows, "one") + " LIMIT 1")["one"]):
            return None
        return self.source.first(program.names, lambda rows: query(rows, "row_at, '' AS shown")).place

    def first(self, program: Program, name: str, test: str) -> LocatedCell:
        """Find the first row that passes a test on a program's values, with its cell in the column `name`."""
        shown = spelled(self.source.alias(name))
        return self.source.first(
            program.names,
            lambda rows: f"SELECT row_at, {shown} AS shown FROM {program.over(rows)} WHERE {test}",
        )
