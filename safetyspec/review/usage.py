"""Which names and distributions the parts of a spec read, also where that depends on files not opened."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from safetyspec.core.terms import Term, Unknown
from safetyspec.spec import draft
from safetyspec.spec.claims import Compound, Measure, Overall, sources, terms_in
from safetyspec.spec.parts import Requirement, Spec, dependencies
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.tree import Call, Expression, Name, children, walk


def names(part: object) -> Iterator[Name]:
    """Those in the expressions of any part of a draft, and those of functions if they have a prefix."""
    for expression in draft.expressions(part):
        for each in walk(expression):
            if isinstance(each, Name):
                yield each
            elif isinstance(each, Call) and len(each.name.parts) > 1:
                yield each.name


def words(part: object) -> set[str]:
    return {word for name in names(part) for word in name.parts}


def terms_of(requirement: Requirement) -> tuple[Term, ...]:
    return (requirement.claim, *terms_in((requirement.given, requirement.for_each)))


class Usage:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._values = {each.name: each for each in spec.draft.values if isinstance(each, draft.Value)}
        self._distributions = {each.name: each for each in spec.draft.distributions}
        self.unopened = frozenset(name for name, each in spec.sources.items() if each.outline.unread)
        self.default = spec.draft.under.text if spec.draft.under else None

    def distributions(self, requirement: Requirement) -> frozenset[str]:
        """All that may answer the claim. Which file has a column is not known until they are opened."""
        found = frozenset(sources(requirement.claim))
        in_doubt = found & self.unopened or self.default in self.unopened
        return found | self.unopened if in_doubt and self._floats(requirement) else found

    def is_provisional(self, requirement: Requirement) -> bool:
        """Whether it is bound to a table for now, though the default file may turn out to answer it."""
        return (
            self.default in self.unopened
            and not self.unopened.issuperset(sources(requirement.claim))
            and self._floats(requirement)
        )

    def _floats(self, requirement: Requirement) -> bool:
        """Whether some statistic is left to find its own distribution."""
        stack, seen = [(requirement.declared.claim, requirement.under is not None)], set()
        while stack:
            part, placed = stack.pop()
            name = part.name if isinstance(part, Call) else part
            word = name.parts[-1] if isinstance(name, Name) else ""
            placed = placed or (isinstance(name, Name) and self._is_prefixed(name))
            if part is name and word in self._values:
                stack += [] if word in seen else [(self._values[word].expression, False)]
                seen.add(word)
            elif word.casefold() in (*STATISTICS, "possible", "necessary", "cardinality") and not placed:
                placed = any(map(self._places, children(part))) or self._compares(part)
                if not placed:
                    return True
            stack += ((each, placed) for each in children(part))
        return False

    def _places(self, argument: Expression) -> bool:
        """Whether it names the distribution of the statistic around it, as `train.income` does."""
        if isinstance(argument, Name):
            return self._is_prefixed(argument) and argument.parts[-1].casefold() not in STATISTICS
        return not isinstance(argument, Call) and any(map(self._places, children(argument)))

    def _compares(self, part: Expression) -> bool:
        """Whether it takes whole distributions, as `KL(live || train)` does."""
        named = [each for each in children(part) if isinstance(each, Name)]
        return len(named) == 2 and all(each.parts[-1] in self._distributions for each in named)

    def _is_prefixed(self, name: Name) -> bool:
        return len(name.parts) > 1 and name.parts[0] in self._distributions

    def unknowns(self, terms: Iterable[Term], past: tuple[type[Compound], ...] = (Overall,)) -> set[str]:
        """Those whose worlds the terms may differ over."""
        leaves = dependencies(terms, self._spec.sources, past)
        read = {place.source for leaf in leaves if isinstance(leaf, Measure) for place in leaf.places}
        hidden = self._hidden if read & self.unopened or (read and self.default in self.unopened) else ()
        return {leaf.name for leaf in leaves if isinstance(leaf, Unknown)}.union(hidden)

    @cached_property
    def _hidden(self) -> set[str]:
        """The unknowns that terms do not show: in `where`, or in whichever file turns out to answer."""
        unopened = [self._distributions[name] for name in self.unopened]
        certain = (len(unopened) == 1 and self.default not in self.unopened) or len(self._distributions) == 1
        waiting = words(tuple(each.body if certain else each for each in unopened))
        found: set[str] = set()
        while waiting := waiting - found:
            found |= waiting
            waiting = words(tuple(self._values.get(word) for word in waiting))
        return found & self._spec.unknowns.keys()
