"""The symbol table: each declared name is bound when first needed, so their order does not matter."""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import AlreadyReported, Fault, Log, Span, suggestion
from safetyspec.core.results import Input
from safetyspec.core.terms import TRUE, Constant, Term, Variable, leaves
from safetyspec.spec import claims, draft
from safetyspec.spec.bind import expressions, kinds, lists, parameters, unknowns
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.bind.mentions import Mention, mentions
from safetyspec.spec.bind.namespace import Namespace
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import Constraint, Continuum, Finite
from safetyspec.spec.claims import Awaited, Compound, Named
from safetyspec.spec.draft import EVERY_HARM
from safetyspec.spec.keywords import variant_called
from safetyspec.spec.load import read_values
from safetyspec.spec.metrics import Metrics
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Expression, Name, Numeral, name_of, walk

T = TypeVar("T")
_BROKEN = object()


class Binder:
    bind = staticmethod(expressions.bind)  # for `Scope.bind`, which `expressions` itself imports

    def __init__(
        self,
        spec: draft.Draft,
        options: Options,
        log: Log,
        resources: ExitStack,
        asked: tuple[Expression, ...],
    ) -> None:
        self.draft, self.options, self.log, self.resources = spec, options, log, resources
        self.scope = Scope(self)
        self.values = {each.name: each for each in spec.values}
        self.metrics = Metrics(spec, self._is_variable_or_outcome)
        self.possibilities = {each.name: each for each in spec.possibilities}
        self.harms = {each.name: each for each in spec.harms}
        self.distributions = {each.name: each for each in spec.distributions}
        self.unknowns: dict[str, Finite | Continuum] = {}
        self.constraints: list[Constraint] = []
        self.inputs: dict[Input, None] = {}
        self.calls: dict[Hashable, tuple[Expression, Variable | Fault]] = {}
        self.completing: str | None = None  # the distribution whose numbers are being bound
        self.asked = asked
        self._namespaces: dict[str, Namespace] | None = None  # once every schema is bound
        self._done: dict[Hashable, Any] = {}
        self._doing: dict[Hashable, str] = {}

    def once(self, key: Hashable, name: str, span: Span, build: Callable[[], T]) -> T:
        """Memoize `build` under a key, and detect circular definitions. A fault is logged only once."""
        if key in self._doing:
            circle = list(self._doing.values())[list(self._doing).index(key) :]
            raise Fault("circular", f"{name} is defined by itself: {' → '.join([*circle, name])}", span)
        if key not in self._done:
            self._doing[key], result = name, _BROKEN
            try:
                with self.log.attempt(span):
                    result = build()
            finally:
                del self._doing[key]
            self._done[key] = result
        if self._done[key] is _BROKEN:
            raise AlreadyReported
        return self._done[key]  # type: ignore[no-any-return]

    def require(
        self, claim: Term, value: Term, code: str, message: str, span: Span, hint: str | None = None
    ) -> None:
        """Check a constant constraint now, and leave any other for the engine. See `Context.require`."""
        if claim == TRUE or any(isinstance(leaf, Awaited) for leaf in claims.walk(claim)):
            return
        constraint = Constraint(claim, value, code, message, span, hint)
        if isinstance(claim, Constant) and isinstance(value, Constant):
            raise Fault(code, constraint.worded(value.value), span, hint)
        self.constraints.append(constraint)

    def value(self, declared: draft.Value) -> Variable:
        def build() -> Variable:
            expression = declared.expression
            option = declared.option if isinstance(declared, draft.Parameter) else declared.name
            if option is not None and (number := self.options.values.get(option)) is not None:
                unit = expression.unit if isinstance(expression, Numeral) else None
                expression = Numeral(expression.span, repr(number), number, unit)
            if isinstance(declared, draft.Parameter):
                return replace(parameters.bind(declared, expression, self.scope), name=declared.name)
            found = replace(self.scope.bind(expression), name=declared.name)
            if any(isinstance(leaf, Compound) for leaf in leaves(found.term)):
                return replace(found, term=Named(declared.name, found.term))
            return found

        return self.once(("value", declared.name), declared.name, declared.span, build)

    def metric(self, declared: draft.Metric, use: Expression, scope: Scope) -> Variable:
        """Bind a metric's formula where it is used."""
        self.check_metric(declared)
        return replace(scope.bind(self.metrics.written_out(use)), name=show(use))

    def check_metric(self, declared: draft.Metric) -> None:
        self.once(
            ("metric", declared.name), declared.name, declared.span, lambda: self.metrics.check(declared)
        )

    def value_file(self, declared: draft.ValueFile) -> Mapping[str, Scalar] | None:
        """Read a values file by dotted name. Like data, it need not exist if data is not opened."""

        def build() -> Mapping[str, Scalar] | None:
            path = self.options.data.get(declared.name, declared.file.path)
            if not isinstance(path, Path):
                raise Fault("bad-data", f"{declared.name} is a file of values, which only a path can replace")
            if not self.options.open_data and not os.path.lexists(path):
                return None
            found: dict[str, Scalar] = {}
            for keys, leaf in read_values(path, declared.file.span).items():
                name = ".".join((declared.name, *keys))
                if found.setdefault(name, leaf) is not leaf:
                    message = f"{name} is in {declared.file.text} twice"
                    raise Fault("repeated-key", message, declared.file.span)
            self.inputs[Input.of(path)] = None
            for name, number in self.options.values.items():
                if name.startswith(f"{declared.name}."):
                    if name not in found:
                        hint = suggestion(name, list(found), "names")
                        raise Fault("unknown-name", f"there is no value {name} to set", declared.span, hint)
                    found[name] = Scalar(repr(number), found[name].span)
            return found

        return self.once(("value", declared.name), declared.name, declared.span, build)

    def value_in_file(self, declared: draft.ValueFile, name: Name) -> Variable:
        found, dotted = self.value_file(declared), ".".join(name.parts)
        if found is None:
            return Variable(dotted, Awaited(dotted))
        file = self.options.data.get(declared.name, declared.file.text)
        if dotted not in found:
            hint = suggestion(dotted, list(found), "names")
            raise Fault("unknown-name", f"{file} has no number {dotted}", name.span, hint)
        if (number := outcomes.number(found[dotted].text)) is None:
            place = f"{file}, line {found[dotted].span.line}"
            message = f'{dotted} is "{found[dotted].text}" ({place}), not a number'
            raise Fault("not-a-number", message, name.span)
        return Variable(dotted, Constant.of(number))

    def unknown(self, declared: draft.Possibility) -> Mapping[str, Variable]:
        """Bind an unknown, and return it and its fields by their dotted names."""

        def build() -> Mapping[str, Variable]:
            self.unknowns[declared.name], variables = unknowns.bind(declared, self.scope)
            return variables

        return self.once(("unknown", declared.name), declared.name, declared.span, build)

    def distribution_name(self, name: str, span: Span) -> str:
        if name in self.distributions:
            return name
        if self.may_be_lost(name):
            raise AlreadyReported
        hint = suggestion(name, list(self.distributions), "distributions")
        raise Fault("unknown-distribution", f'there is no distribution "{name}"', span, hint)

    def namespace(self, name: str) -> Namespace:
        declared = self.distributions[name]

        def build() -> Namespace:
            return Namespace(self, name, kinds.schema(declared, self), declared)

        return self.once(("distribution", name), name, declared.span, build)

    def namespaces(self) -> Collection[Namespace]:
        """List the distributions that have no fault and are not waiting for the expression at hand."""
        return self._usable().values()

    def visible(self, policy: str) -> Iterator[Namespace]:
        """List those of `namespaces` that are the spec's, the policy's own, or of a policy above it."""
        for each in self.namespaces():
            owner = self.distributions[each.name].span.policy
            if not owner or f"{policy}/".startswith(f"{owner}/"):
                yield each

    def default(self, policy: str = "") -> Namespace | None:
        """Return the default distribution of the spec or of a policy, if it is among `namespaces`."""
        name = self.draft.default(policy)
        return None if name is None else self._usable().get(name)

    def _usable(self) -> Mapping[str, Namespace]:
        if self._namespaces is not None:
            return self._namespaces
        found, is_final = {}, True
        for name, declared in self.distributions.items():
            if ("distribution", name) in self._doing:
                is_final = False
            else:
                with self.log.attempt(declared.span):
                    found[name] = self.namespace(name)
        if is_final:
            self._namespaces = found
        return found

    def is_variable(self, name: str) -> bool:
        return any(each.surely_has(name) for each in self.namespaces())

    def _is_variable_or_outcome(self, word: str) -> bool:
        return self.is_variable(word) or any(each.holders(word) for each in self.namespaces())

    def may_be_lost(self, name: str) -> bool:
        """Tell whether a name may belong to an entry that was left out for a fault of its own."""
        broken = self.draft.broken
        return (
            name in broken
            or "*" in broken
            or "distributions" in broken.values()
            or (name.casefold() in EVERY_HARM and "harms" in broken.values())
            or any(self._done.get(("distribution", each)) is _BROKEN for each in self.distributions)
        )

    @cached_property
    def has_samples(self) -> bool:
        return any(each.schema.sample for each in self.namespaces())

    @cached_property
    def mentions(self) -> Mapping[str, Sequence[Mention]]:
        return mentions(self.draft, self.asked)

    @cached_property
    def words(self) -> frozenset[str]:
        """Collect every name that may mean a column, so that only those columns are profiled."""
        found = {"label", "prediction"}
        for expression in (*draft.expressions(self.draft), *self.asked):
            for part in walk(expression):
                if name := name_of(part):
                    statistic = STATISTICS.get(name.parts[-1].casefold())
                    if statistic is not None and isinstance(part, Call):
                        statistic = variant_called(statistic, part)
                    if statistic is not None and "score" in statistic.own_keywords:
                        found.add("score")
                column = lists.derived_column(part) if isinstance(part, Call) else part
                if isinstance(column, Name):
                    found.update((column.parts[-1], ".".join(column.parts), ".".join(column.parts[1:])))
        for declared in self.draft.distributions:
            match declared.body:
                case draft.Graph(nodes=names):
                    found.update(names)
                case draft.Network(nodes):
                    found.update(node.name for node in nodes)
            found.update(domain.name for domain in declared.variables or ())
        return frozenset(word.strip().casefold() for word in found if word)
