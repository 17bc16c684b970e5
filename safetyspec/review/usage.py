"""Find the distributions and unknowns that the parts of a spec read."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Term, Unknown
from safetyspec.review.mentions import closure, words
from safetyspec.spec import draft
from safetyspec.spec.bind.sides import is_whole
from safetyspec.spec.bound import Requirement, Spec, dependencies, sources_read
from safetyspec.spec.claims import Compound, Measure, WorldQuantifier
from safetyspec.spec.metrics import Metrics
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.tree import Call, Expression, Name, children, name_of


class Usage:
    """Answer what a spec reads, erring towards more where that depends on an unopened file."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._metrics = spec, Metrics(spec.draft)
        self._values = {each.name: each for each in spec.draft.values if isinstance(each, draft.Value)}
        self._distributions = {each.name: each for each in spec.draft.distributions}
        self.unopened = spec.unopened
        self.default = spec.draft.under.text if spec.draft.under else None

    @property
    def is_complete(self) -> bool:
        """Tell whether all requirements are bound. One that waits for a values file may read anything."""
        bound = {each.declared.name for each in self._spec.requirements}
        return len(bound) == len(self._spec.draft.requirements)

    def read(self) -> set[str]:
        """Find the distributions that some requirement may read."""
        spec = self._spec
        found = set(sources_read((term for each in spec.requirements for term in each.terms), spec.sources))
        found = found.union(*map(self.distributions, spec.requirements if self.unopened - found else ()))
        return found.union(*(self._distributions[name].ancestors for name in found))

    def distributions(self, requirement: Requirement) -> frozenset[str]:
        """Find all that may answer the claim. Which file has a column is unknown until they are opened."""
        found = frozenset(requirement.sources)
        in_doubt = found & self.unopened or self._default_of(requirement) in self.unopened
        return found | self.unopened if in_doubt and self._claim_infers_source(requirement) else found

    def is_provisional(self, requirement: Requirement) -> bool:
        """Tell whether it is bound to a table, though the unopened default file may be what answers it."""
        return (
            self._default_of(requirement) in self.unopened
            and not self.unopened.issuperset(requirement.sources)
            and self._claim_infers_source(requirement)
        )

    def _default_of(self, requirement: Requirement) -> str | None:
        return self._spec.draft.default(requirement.declared.span.policy)

    def _claim_infers_source(self, requirement: Requirement) -> bool:
        return self.infers_source(requirement.declared.claim, requirement.under is not None)

    def infers_source(self, expression: Expression, has_under: bool = False) -> bool:
        """Tell whether some statistic names no distribution, so that its variables decide which it reads."""
        stack, seen = [(self._written_out(expression), has_under)], set()
        while stack:
            part, placed = stack.pop()
            name = name_of(part)
            word = name.parts[-1] if name else ""
            placed = placed or (name is not None and self._is_prefixed(name))
            if part is name and word in self._values:
                stack += [] if word in seen else [(self._written_out(self._values[word].expression), False)]
                seen.add(word)
            elif word.casefold() in (*STATISTICS, "possible", "necessary", "cardinality") and not placed:
                placed = any(map(self._names_source, children(part))) or self._compares(part)
                if not placed:
                    return True
            stack += ((each, placed) for each in children(part))
        return False

    def _written_out(self, expression: Expression) -> Expression:
        with suppress(Fault):  # then the word is a variable that only shares a metric's name
            return self._metrics.written_out(expression) if self._metrics.declared else expression
        return expression

    def _names_source(self, argument: Expression) -> bool:
        """Tell whether an argument names its statistic's distribution, as `train.income` does."""
        if isinstance(argument, Name):
            return self._is_prefixed(argument) and argument.parts[-1].casefold() not in STATISTICS
        is_open = not isinstance(argument, Call) or is_whole(argument)
        return is_open and any(map(self._names_source, children(argument)))

    def _compares(self, part: Expression) -> bool:
        """Tell whether a call takes whole distributions, as `KL(live || train)` does."""
        sides = [side for each in children(part) for side in (children(each) if is_whole(each) else (each,))]
        named = [each for each in sides if isinstance(each, Name)]
        return len(named) == 2 and all(each.parts[-1] in self._distributions for each in named)

    def _is_prefixed(self, name: Name) -> bool:
        return len(name.parts) > 1 and name.parts[0] in self._distributions

    def unknowns(
        self, terms: Iterable[Term], past: tuple[type[Compound], ...] = (WorldQuantifier,)
    ) -> set[str]:
        """Find the unknowns that the terms may depend on."""
        leaves = dependencies(terms, self._spec.sources, past)
        read = {place.source for leaf in leaves if isinstance(leaf, Measure) for place in leaf.places}
        hidden = self._hidden if read & self.unopened or (read and self.default in self.unopened) else ()
        return {leaf.name for leaf in leaves if isinstance(leaf, Unknown)}.union(hidden)

    @cached_property
    def _hidden(self) -> set[str]:
        """Find the unknowns that terms do not show: in `where`, or in whichever file turns out to answer."""
        unopened = [self._distributions[name] for name in self.unopened]
        certain = (len(unopened) == 1 and self.default not in self.unopened) or len(self._distributions) == 1
        start = words(*(each.body if certain else each for each in unopened))
        found = closure(start, lambda word: words(self._values.get(word), self._metrics.declared.get(word)))
        return found & self._spec.unknowns.keys()
