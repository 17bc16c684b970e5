"""Keep the names of an included policy apart from all others, as hygienic macros do.

Every span of the policy is marked with its entry of `include`, and each private name gets that entry as a
prefix: `least` becomes `credit/least`. The binder resolves a value, an unknown or a metric only from a span
with the same mark as its declaration.
"""

from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any, TypeVar

from safetyspec.core.diagnostics import Span
from safetyspec.spec import draft
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, with_children

T = TypeVar("T")
D = TypeVar("D", bound=draft.Declared)


def marked(whole: T, policy: str) -> T:
    """Copy a draft, or any part of one, with each span marked as the policy's."""

    def mark(part: Any) -> Any:
        if isinstance(part, Span):
            return part._replace(policy=policy)
        if isinstance(part, tuple):
            return getattr(part, "_make", tuple)(map(mark, part))
        if isinstance(part, Mapping):
            return {key: mark(value) for key, value in part.items()}
        if is_dataclass(part) and not isinstance(part, type):
            return replace(part, **{each.name: mark(getattr(part, each.name)) for each in fields(part)})
        return part

    copy: T = mark(whole)
    return copy


class Renaming:
    """Prefix the private names of one policy, where they are declared and where they are used."""

    def __init__(self, written: draft.Draft, policy: str, inherited: Mapping[str, str]) -> None:
        """Take in `inherited` the full names of the distributions of the policies that include this one."""
        self._policy = policy
        self._numbers = {each.name for each in (*written.values, *written.possibilities)}
        self._metrics = {each.name for each in written.metrics}
        self.distributions = {**inherited, **{d.name: self._full(d.name) for d in written.distributions}}
        # A distribution that lists no variables has one, of its own name, which is renamed with it.
        self._eponymous = {each.name for each in written.distributions if _is_eponymous(each)}
        self._variables = {name for each in written.distributions for name in _variables(each)}

    def apply(self, written: draft.Draft) -> draft.Draft:
        others = replace(written, metrics=(), distributions=())
        renamed = draft.with_expressions(others, self._expression)
        return replace(
            renamed,
            under=written.under and self._distribution_name(written.under),
            values=tuple(map(self._declared, renamed.values)),
            metrics=tuple(map(self._metric, written.metrics)),
            possibilities=tuple(map(self._possibility, renamed.possibilities)),
            distributions=tuple(map(self._distribution, written.distributions)),
            requirements=tuple(map(self._requirement, renamed.requirements)),
            includes=tuple(map(self._include, renamed.includes)),
            broken={**written.broken, **{self._full(name): key for name, key in written.broken.items()}},
        )

    def _full(self, name: str) -> str:
        return f"{self._policy}/{name}"

    def _declared(self, declared: D) -> D:
        return replace(declared, name=self._full(declared.name))

    def _distribution_name(self, name: Scalar) -> Scalar:
        return replace(name, text=self.distributions.get(name.text, name.text))

    def _include(self, entry: draft.Include) -> draft.Include:
        return replace(self._declared(entry), under=entry.under and self._distribution_name(entry.under))

    def _requirement(self, declared: draft.Requirement) -> draft.Requirement:
        return replace(self._declared(declared), under=tuple(map(self._distribution_name, declared.under)))

    def _metric(self, metric: draft.Metric) -> draft.Metric:
        """Rename a metric. In its formula, as in `late: P(late)`, its own name is a variable."""
        formula = self._expression(metric.formula, kept=(metric.name, *metric.parameters))
        return replace(self._declared(metric), formula=formula)

    def _distribution(self, declared: draft.Distribution) -> draft.Distribution:
        renamed = draft.with_expressions(declared, partial(self._expression, has_laws=True))
        if isinstance(units := renamed.body, draft.Units):
            parent = replace(units.source, names=tuple(map(self._distribution_name, units.source.names)))
            renamed = replace(renamed, body=replace(units, source=parent))
        return replace(self._declared(renamed), ancestors=tuple(map(self._full, declared.ancestors)))

    def _possibility(self, declared: draft.Possibility) -> draft.Possibility:
        def option(word: Scalar) -> Scalar:
            return replace(word, text=self._full(word.text)) if word.text in self._numbers else word

        if isinstance(declared, draft.Choices):
            possible, impossible = map(option, declared.possible), map(option, declared.impossible)
            declared = replace(declared, possible=tuple(possible), impossible=tuple(impossible))
        elif isinstance(declared, draft.Scenarios):
            scenarios = {
                name: {key: option(word) for key, word in scenario.items()}
                for name, scenario in declared.scenarios.items()
            }
            declared = replace(declared, scenarios=scenarios)
        return self._declared(declared)

    def _expression(
        self, whole: Expression, kept: Collection[str] = (), has_laws: bool = False
    ) -> Expression:
        rename = partial(self._expression, kept=kept)
        if isinstance(whole, Name):
            return self._name(whole, kept)
        if not isinstance(whole, Call):
            return with_children(whole, rename)
        function = whole.name.parts[-1]
        statistic = None if function in self._metrics else STATISTICS.get(function.casefold())
        is_law = has_laws and statistic is None and function != "if" and function not in self._metrics

        def argument(child: Expression) -> Expression:
            match child:
                case Comparison(_, (Name(_, (word,)) as key, *value), ("=", *_)):
                    is_keyword = is_law or (statistic is not None and word in statistic.keywords)
                    if is_keyword and not any(child is each for each in whole.given):
                        return replace(child, operands=(key, *map(rename, value)))
            return rename(child)

        name = (
            self._name(whole.name, kept) if whole.name.parts[1:] or function in self._metrics else whole.name
        )
        return with_children(replace(whole, name=name), argument)

    def _name(self, name: Name, kept: Collection[str]) -> Name:
        first, *rest = name.parts
        metrics = () if name.backticked else self._metrics
        if rest and first not in self._numbers:
            is_own_variable = rest == [first] and first in self._eponymous
            if is_own_variable or (rest[0] in metrics and rest[0] not in kept):
                rest[0] = self._full(rest[0])
        if first in kept:
            return replace(name, parts=(first, *rest))
        if first in self._numbers or (first in metrics and not rest):
            first = self._full(first)
        elif rest or first not in self._variables:
            first = self.distributions.get(first, first)
        return replace(name, parts=(first, *rest))


def _is_eponymous(declared: draft.Distribution) -> bool:
    return isinstance(declared.body, draft.Table | draft.Law) and not declared.variables


def _variables(declared: draft.Distribution) -> list[str]:
    nodes = declared.body.nodes if isinstance(declared.body, draft.Network) else ()
    return [each.name for each in (*(declared.variables or ()), *declared.define, *nodes)]
