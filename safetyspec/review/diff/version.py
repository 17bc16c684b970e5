"""One side of a comparison: a spec that is bound without its data."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from safetyspec.analysis.ranges import Ranges
from safetyspec.core.diagnostics import AlreadyReported, Fault
from safetyspec.core.ranges import ANY, Range, hull
from safetyspec.core.terms import Constant, Term
from safetyspec.review.diff.normal import statistic_of
from safetyspec.review.usage import Usage
from safetyspec.spec import draft
from safetyspec.spec.bind.binder import Binder
from safetyspec.spec.bind.names import HARM_WORDS
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import (
    Call,
    Chain,
    Comparison,
    Expression,
    Membership,
    Name,
    Prefix,
    Within,
    children,
)


class Version:
    """A bound spec. What needs an absent values file or network stays unbound, and is compared as written."""

    def __init__(self, written: draft.Draft, spec: Spec, binder: Binder, files: Mapping[str, Path]) -> None:
        """Index the spec. `files` gives the path that each values file and network was read from."""
        self.draft, self.spec, self.binder, self.files = written, spec, binder, files
        self.values = {each.name: each for each in written.values}
        self.possibilities = {each.name: each for each in written.possibilities}
        self.distributions = {each.name: each for each in written.distributions}
        self.usage, self.ranges = Usage(spec), Ranges(spec, as_written=True)
        self._settled: dict[str, bool] = {}
        self.bound: dict[str, list[Requirement]] = {}
        for requirement in spec.requirements:
            self.bound.setdefault(requirement.declared.name, []).append(requirement)
        # How many entries are under `harm_threshold`.
        self.sharing = sum(harm.threshold is None and harm.cost is not None for harm in written.harms)
        self._homes: dict[str, list[str]] = {}
        for harm in spec.harms:
            self._homes.setdefault(harm.declared.name, []).append(harm.source)

    @cached_property
    def declared(self) -> dict[str, tuple[str, draft.Declared]]:
        """Map each name that the spec declares to its kind and its declaration."""
        written = self.draft
        return {
            **{word: ("harms' variable", each) for word in HARM_WORDS for each in written.harms[:1]},
            **{each.name: ("value", each) for each in written.values},
            **{each.name: ("possibility", each) for each in written.possibilities},
            **{each.name: ("distribution", each) for each in written.distributions},
            **{each.name: ("harm", each) for each in written.harms},
        }

    def value(self, name: Name) -> draft.Value | draft.ValueFile | None:
        """Find the entry of `values` that a name refers to. A policy does not see those of its spec."""
        found = self.values.get(name.parts[0])
        return found if found and found.span.policy == name.span.policy else None

    def is_open(self, value: draft.Declared) -> bool:
        """Tell whether a value is a parameter of the compared policy itself, which any spec may set."""
        return isinstance(value, draft.Parameter) and not value.span.policy

    def term(self, expression: Expression, scope: Scope) -> Term | None:
        with suppress(Fault, AlreadyReported):
            variable = scope.bind(expression, "number")
            return variable.term if variable.dates else variable.number
        return None

    def fixed(self, expression: Expression) -> Constant | None:
        """Return the number if the spec itself fixes it. A values file may hold another at the next run."""
        term = self.term(expression, self.binder.scope) if self._may_be_fixed(expression) else None
        return term if isinstance(term, Constant) else None

    def _may_be_fixed(self, expression: Expression) -> bool:
        match expression:
            case Name(_, (name,)) if isinstance(value := self.value(expression), draft.Value):
                if name not in self._settled:
                    self._settled[name] = False  # until it is known not to lead back to itself
                    self._settled[name] = not self.is_open(value) and self._may_be_fixed(value.expression)
                return self._settled[name]
            case Name() | Comparison() | Membership():
                return False
            case Call() if statistic_of(expression):
                return False
        return all(map(self._may_be_fixed, children(expression)))

    def range(self, expression: Expression, scopes: Sequence[Scope]) -> Range:
        """Return a range that holds the expression in each of the scopes."""
        if constant := self.fixed(expression):
            return self.ranges.of(constant)
        ends: list[float] = []
        for scope in scopes:
            term = self.term(expression, scope)
            ends += self.ranges.of(term, scope.rows.name if scope.rows else None) if term else ANY
        return hull(ends or ANY)

    def harm_scopes(self, name: str) -> list[Scope]:
        return [
            self.binder.namespace(home).scope.but(section="harms", under=None)
            for home in self._homes.get(name, ())
        ]

    @cached_property
    def harms_keep_rows(self) -> bool:
        """Tell whether adding a harm can neither drop rows nor send `harm` to another distribution."""
        homes = {home for each in self.draft.harms for home in self._homes.get(each.name, self.distributions)}
        drops = any(getattr(self.distributions[home].body, "missing", "") == "drop" for home in homes)
        return not drops and not (self.usage.default in self.usage.unopened and len(homes) > 1)

    def answering(self, requirement: draft.Requirement) -> frozenset[str]:
        """Find the distributions that may answer the requirement."""
        if requirement.name not in self.bound:
            return frozenset(self.distributions)
        return frozenset().union(*map(self.usage.distributions, self.bound[requirement.name]))

    def subject(self, claim: Expression) -> str:
        """Describe what a claim in normal form bounds, and from which side, leaving out its numbers."""
        match claim:
            case _ if self.fixed(claim):
                return ""
            case Chain(_, operands, signs) | Comparison(_, operands, ("=" | "!=",) as signs):
                return f"{min(signs)}({','.join(sorted(map(self.subject, operands)))})"
            case Comparison() | Prefix() | Within():
                return f"{type(claim).__name__}({','.join(map(self.subject, children(claim)))})"
            case Call(_, name) if statistic_of(claim) is None:
                return f"{show(name)}({','.join(map(self.subject, children(claim)))})"
        return show(claim)
