"""Find the unknowns that a term depends on."""

from collections.abc import Iterable

from safetyspec.core.terms import Term, Unknown
from safetyspec.spec.bound import Spec, dependencies
from safetyspec.spec.claims import WorldQuantifier


def unknowns(terms: Iterable[Term], spec: Spec) -> list[str]:
    """List the free unknowns of the terms, in the spec's order. A quantifier binds those inside it."""
    if not spec.unknowns:
        return []
    found = dependencies(terms, spec.sources, past=(WorldQuantifier,))
    names = {leaf.name for leaf in found if isinstance(leaf, Unknown)}
    return [name for name in spec.unknowns if name in names]


def linked(names: Iterable[str], ties: Iterable[frozenset[str]]) -> set[str]:
    """Add to some unknowns all that are tied to them, each of `ties` being the unknowns of a constraint."""
    found, waiting = set(names), list(ties)
    while touching := [tie for tie in waiting if tie & found]:
        waiting = [tie for tie in waiting if not tie & found]
        found.update(*touching)
    return found
