"""Bind harms with other variables in the roles, as `risk(prediction = champion)` asks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.outcomes import truth
from safetyspec.core.terms import Variable, columns
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import Harm
from safetyspec.spec.claims import unrestricted
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Expression, Name


class WithRoles(Namespace):
    """A distribution in which some roles, and the variables that play them, are replaced.

    Its definitions, other roles and harms are bound anew, so that they follow.
    """

    def __init__(self, rows: Namespace, replaced: Mapping[str, Variable]) -> None:
        super().__init__(rows.binder, rows.name, rows.schema, rows.declared)
        self._original, self._roles = rows, dict(replaced)
        self._variables: dict[str, Variable] = {}
        for role, variable in replaced.items():
            played = rows.roles.get(role)
            if played is None or isinstance(played, Name):
                name = played.parts[-1] if played else role
                self._variables[name] = replace(variable, name=name)
        sides = filter(None, map(self._side, ("label", "prediction")))
        if self.positive and truth(self.positive.text) is None and all(side.event for side in sides):
            self.positive = None  # it names a class of a role that was replaced

    def _side(self, role: str) -> Variable | None:
        return self._roles.get(role) or self._original.role(role)

    def variable(self, name: str) -> Variable | None:
        original = self._original.variable(name)  # which reports a definition that is faulty or circular
        if name in self.defines and name not in self._variables:
            self._variables[name] = replace(
                unrestricted(self.scope.bind(self.defines[name].expression)), name=name
            )
        return self._variables.get(name, original)

    def role(self, name: str) -> Variable | None:
        if name in self.roles and name not in self._roles and self._original.role(name):
            self._roles[name] = unrestricted(self.scope.but(role=name).bind(self.roles[name]))
        return self._roles.get(name) or self.variable(name)

    def holders(self, outcome: str) -> list[tuple[Variable, int]]:
        variables = (self._variables.get(each.name, each) for each, _ in self._original.holders(outcome))
        positions = ((each, each.outcomes.find(outcome)) for each in variables if each.outcomes)
        return [(each, code) for each, code in positions if code is not None]


def harms_with_roles(
    choose: Callable[[Namespace], list[Harm]],
    written: Mapping[str, Expression],
    rows: Namespace,
    scope: Scope,
) -> list[Harm]:
    """Bind the entries that `choose` picks, with the roles that a call gives."""
    own = choose(rows)
    replaced = {role: unrestricted(scope.bind(expression)) for role, expression in written.items()}
    for role, variable in replaced.items():
        before = rows.role(role)
        if rows.columns_known and (before is None or before.term != variable.term):
            _refuse_unaffected(own, choose(WithRoles(rows, {role: variable})), role, before, written[role])
    return choose(WithRoles(rows, replaced)) if replaced else own


def _refuse_unaffected(
    own: Sequence[Harm], changed: Sequence[Harm], role: str, before: Variable | None, written: Expression
) -> None:
    """Refuse a replacement that does not reach the harms, as two models' costs would then seem equal."""
    same = [harm for harm, other in zip(own, changed, strict=True) if harm == other]
    hint = "write the harms in terms of the role, as in when: label and not prediction"
    for harm in same:
        if before and (shared := columns(harm.when) & columns(before.term)):
            message = (
                f"the harm {harm.declared.name} reads {listing(sorted(shared))} and not the {role}, "
                f"so it would stay the same with {show(written)}"
            )
            raise Fault("role-not-read", message, written.span, hint)
    if len(same) == len(own):
        names = listing(harm.declared.name for harm in same)
        raise Fault("role-not-read", f"the {role} makes no difference to {names}", written.span, hint)
