"""The kinds of distribution, and the binder as they see it."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from safetyspec.core.diagnostics import Span
from safetyspec.core.results import Input
from safetyspec.core.terms import Term, Variable
from safetyspec.spec import draft
from safetyspec.spec.bind import constraints, unknowns
from safetyspec.spec.bind.interface import DistributionSchema
from safetyspec.spec.bind.mentions import Mention
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bound import Continuum
from safetyspec.syntax.tree import Expression, Name, Numeral

if TYPE_CHECKING:
    from safetyspec.spec.bind.binder import Binder

# The module of this package whose `schema` binds each kind. None is imported before a spec needs it.
KINDS = {
    draft.Table: "table",
    draft.Law: "law",
    draft.Network: "network",
    draft.NetworkFile: "bif",
    draft.Graph: "graph",
    draft.Data: "data",
    draft.Units: "per_unit",
}


def schema(declared: draft.Distribution, binder: "Binder") -> DistributionSchema:
    module = import_module(f"{__package__}.{KINDS[type(declared.body)]}")
    context = _Context(binder, declared.name)
    found: DistributionSchema = module.schema(declared, context)
    for key in ("do", "draws"):  # each is the name of a module too, which derives one schema from another
        if getattr(declared, key):
            found = import_module(f"{__package__}.{key}").derived(found, declared, context)
    return found


class _Context:
    """Implement `Context`."""

    def __init__(self, binder: "Binder", name: str) -> None:
        self.binder, self.name = binder, name
        self.log, self.options, self.resources = binder.log, binder.options, binder.resources
        self.constant, self.number, self.require = binder.scope.constant, binder.scope.number, binder.require

    @property
    def words(self) -> frozenset[str]:
        return self.binder.words

    @property
    def mentions(self) -> Sequence[Mention]:
        return self.binder.mentions[self.name]

    def is_declared(self, name: str) -> bool:
        draft = self.binder.draft
        return any(each.name == name for each in (*draft.values, *draft.possibilities, *draft.metrics))

    def literal(self, expression: Expression) -> float | None:
        if isinstance(expression, Name) and (name := ".".join(expression.parts)) not in self.options.values:
            value = self.binder.values.get(name)
            expression = value.expression if isinstance(value, draft.Value) else expression
        return expression.value if isinstance(expression, Numeral) else None

    def is_interval(self, unknown: str) -> bool:
        return isinstance(self.binder.unknowns[unknown], Continuum)

    def clamped(self, cell: Term) -> Term:
        return constraints.clamped(cell, self.binder)

    def unknown_pmf(self, cells: Sequence[str], span: Span) -> list[Term]:
        # A distribution that inherits the pmf shares it with the one that it is derived from.
        origin = self.binder.distributions[self.name].origin
        names = [f"{self.name}.P({cell})" for cell in cells]
        build = partial(unknowns.unknown_pmf, names, self.binder.unknowns)
        return self.binder.once(("pmf", origin, span, *cells), self.name, span, build)

    def record(self, read: Path | Input) -> None:
        read = Input.of(read) if isinstance(read, Path) else read
        self.binder.inputs[read] = None
        self.binder.options.opened(read)

    def variable(self, expression: Expression, over: Mapping[str, Variable]) -> Variable:
        rows = Namespace(self.binder, self.name, DistributionSchema(over, None))
        return self.binder.scope.but(rows=rows).bind(expression)

    def namespace(self, name: str) -> Namespace:
        return self.binder.namespace(name)

    def event(self, expression: Expression) -> Term:
        return self.binder.namespace(self.name).scope.event(expression)
