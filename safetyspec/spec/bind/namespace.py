"""The names that one distribution gives: variables, definitions, roles, harms and bare outcomes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Variable
from safetyspec.spec import draft
from safetyspec.spec.bind.declared_ranges import bounded
from safetyspec.spec.bind.interface import DistributionSchema
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import Harm
from safetyspec.spec.claims import unrestricted
from safetyspec.spec.read.distributions import SCORE_OF
from safetyspec.syntax.tree import Expression, Name

if TYPE_CHECKING:
    from safetyspec.spec.bind.binder import Binder

ROLES = ("label", "prediction", "score")


class Namespace:
    def __init__(
        self,
        binder: "Binder",
        name: str,
        schema: DistributionSchema,
        declared: draft.Distribution | None = None,
    ) -> None:
        """Wrap a schema. Without `declared`, it is a few variables alone, such as the parents of a node."""
        self.binder, self.name, self.schema, self.declared = binder, name, schema, declared
        self.defines = {each.name: each for each in declared.define} if declared else {}
        self.roles: Mapping[str, Expression] = declared.roles if declared else {}
        # Where each class has a score: the class, and the role that is its score.
        self.class_scores = {
            role.removeprefix(SCORE_OF): role for role in self.roles if role.startswith(SCORE_OF)
        }
        self.positive = declared.positive if declared else None
        self.columns_known = not schema.unread
        self.harms: dict[str, Harm | Fault] = {}
        self.scope = Scope(binder, self, under=name, section="define")
        self.unusable: list[Fault] = []  # of the columns whose outcomes could otherwise be written bare
        self._trials: list[list[Fault]] = []

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Hold back deferred faults to the end of the block, in which a name may yet be found lacking."""
        faults: list[Fault] = []
        self._trials.append(faults)
        try:
            yield
        finally:
            self._trials.pop()
        if faults:
            raise faults[0]

    def defer(self, fault: Fault) -> None:
        """Raise a fault that counts only if this distribution has all the names of the statistic."""
        if not self._trials:
            raise fault
        self._trials[-1].append(fault)

    def has(self, name: str) -> bool:
        """Tell whether a name may be a variable here. Where the columns are unknown, any name may."""
        return name in self.defines or name in self.roles or name in self.schema.variables

    def surely_has(self, name: str) -> bool:
        return self.columns_known and self.has(name)

    def names(self) -> list[str]:
        return list(
            dict.fromkeys(
                [*self.schema.variables, *self.defines, *(role for role in self.roles if role in ROLES)]
            )
        )

    def variable(self, name: str) -> Variable | None:
        """Look up a column, or bind an entry of `define`."""
        if (defined := self.defines.get(name)) is None:
            return self.schema.variables.get(name)

        def build() -> Variable:
            if self.columns_known and name in self.schema.variables:
                raise Fault("repeated-name", f"{self.name} already has a variable {name}", defined.span)
            variable = replace(unrestricted(self.scope.bind(defined.expression)), name=name)
            is_data = self.declared is not None and isinstance(self.declared.body, draft.Data)
            for domain in (self.declared.variables if self.declared and is_data else None) or ():
                if domain.name == name:
                    return bounded(variable, domain, self.schema, self.scope)
            return variable

        return self.binder.once(("define", self.name, name), name, defined.span, build)

    def role(self, name: str) -> Variable | None:
        """Bind what plays a role. By default that is the variable with the role's name."""
        if (expression := self.roles.get(name)) is None:
            return self.variable(name)

        def build() -> Variable:
            return unrestricted(self.scope.but(role=name).bind(expression))

        return self.binder.once(("role", self.name, name), name, expression.span, build)

    def holders(self, outcome: str) -> list[tuple[Variable, int]]:
        """List the variables that have an outcome that may be written bare, with its position in each."""
        found = self._by_outcome.get(outcomes.key(outcome), ()) if self._by_outcome else ()
        positions = ((each, each.outcomes.find(outcome)) for each in found if each.outcomes)
        return [(each, code) for each, code in positions if code is not None]

    def bare_outcomes(self) -> list[str]:
        variables = (each for found in self._by_outcome.values() if len(found) == 1 for each in found)
        return list(dict.fromkeys(name for each in variables for name in each.shown))

    @cached_property
    def _by_outcome(self) -> Mapping[str, list[Variable]]:
        variables, bare = self.schema.variables, self.schema.bare
        sides = (self.roles.get(role, role) for role in ROLES[:2])
        played = [side.within(self.name) if isinstance(side, Name) else side for side in sides]
        index: dict[str, dict[object, Variable]] = {}
        for name in variables if bare is None else (*sorted(bare), *played):
            if not isinstance(name, str) or name not in variables:
                continue
            try:
                variable = variables[name]
            except Fault as fault:  # a column that cannot be used says why to whoever names it
                self.unusable.append(fault)
                continue
            for outcome in variable.outcomes.names if variable.outcomes else ():
                index.setdefault(outcomes.key(outcome), {})[variable.term] = variable
        return {key: list(found.values()) for key, found in index.items()}
