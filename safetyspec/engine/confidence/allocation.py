"""Bonferroni correction: count the one-sided bounds that a claim needs.

`recall >= 0.9 or precision >= 0.8` needs two, each at alpha/2. With `and` it passes on one, since a false
conjunction has a false part that must get past its own bound; but either part can make it fail wrongly.
"""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import field
from enum import Enum

from safetyspec.core.operators import EITHER, OPERATORS
from safetyspec.core.records import entity
from safetyspec.core.terms import TRUE, Apply, Constant, Term, Unknown
from safetyspec.engine.confidence.formulas import Formula, with_formulas
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.spec.bound import Continuum, Finite, Spec, dependencies
from safetyspec.spec.claims import (
    GroupAggregate,
    Measure,
    Named,
    WorldQuantifier,
    measures,
    natural_range,
)
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.support import OCCURS, POPULATED

# These state facts about the rows, which need no bound: how many there are, and that something was seen.
FACTS = frozenset({STATISTICS["count"], OCCURS, POPULATED})
# The two ends of an interval take half of its alpha. All the floats between them share the other half.
_AT_END, _INSIDE = 2 * 2.0, 2 * 2.0**64
_WRAPPERS = (Named, GroupAggregate, WorldQuantifier)
# Starts the path of an estimate in a cell, which no `given` or group restricts.
_WHOLE = TRUE


class Needs(Enum):
    """Which one-sided bounds on an estimate can make the claim pass wrongly."""

    LOWER = -1
    UPPER = 1
    EITHER = 0  # one of them, and the truth decides which
    BOTH = 2


# An estimate, preceded by the named values and the world quantifiers that enclose it.
Path = tuple[Term, ...]
Uses = dict[Path, Needs]


def rewritten(term: Term) -> Term:
    """Mark the paired differences, and the formulas that use an estimate twice."""
    return with_formulas(paired(term))


def _merged(parts: Iterable[Uses], clash: Needs) -> Uses:
    """Combine the needs of several parts. An estimate that two of them need differently gets `clash`."""
    uses: Uses = {}
    for part in parts:
        for path, needs in part.items():
            known = uses.get(path)
            if Needs.BOTH in (known, needs):
                uses[path] = Needs.BOTH
            elif known is None or (known is needs and needs is not Needs.EITHER):
                uses[path] = needs
            else:
                uses[path] = clash
    return uses


@entity
class Samples:
    """The samples that a requirement takes with confidence."""

    spec: Spec
    levels: Mapping[str, float]
    restrictions: tuple[Term, ...]  # of the requirement's `given` and group
    _read: dict[Term, list[str]] = field(default_factory=dict)
    _uses: dict[tuple[Term, int], Uses] = field(default_factory=dict, init=False)

    def read_by(self, *terms: Term) -> list[str]:
        """List the samples that the terms estimate from, also through another distribution's cells."""
        for term in terms:
            if term not in self._read:
                found = (each for each in (term, *self.inputs(term)) if isinstance(each, Measure))
                read = (
                    place.source for each in found if each.statistic not in FACTS for place in each.places
                )
                self._read[term] = [name for name in read if name in self.levels]
        return [name for term in terms for name in self._read[term]]

    def is_direct(self, leaf: Term) -> bool:
        """Tell whether a statistic, or the first of a pair, is itself taken of one of these samples."""
        return any(place.source in self.levels for place in measures(leaf)[0].places)

    def alpha(self, leaf: Term) -> float:
        """Return the risk that one run may take, which its planned `looks` share equally."""
        names = self.read_by(leaf) or self.levels
        looks = max(self.spec.sources[name].schema.design.planned_looks for name in self.levels)
        return (1 - max(self.levels[name] for name in names)) / looks

    def inputs(self, term: Term) -> list[Measure]:
        """List the statistics that a term is computed from."""
        found = dependencies([term], self.spec.sources)
        return [each for each in found if isinstance(each, Measure) and each != term]

    def unknowns(self, term: Term) -> dict[str, Finite | Continuum]:
        """Return the unknowns that the term depends on, with their domains."""
        found = dependencies([term, *self.restrictions], self.spec.sources, past=(WorldQuantifier,))
        return {each.name: self.spec.unknowns[each.name] for each in found if isinstance(each, Unknown)}

    def depends_on_interval(self, term: Term) -> bool:
        """Tell whether the term depends on an unknown that ranges over an interval."""
        return any(isinstance(domain, Continuum) for domain in self.unknowns(term).values())

    def is_unsplittable(self, leaf: WorldQuantifier) -> bool:
        """Tell whether the quantifier ranges over an interval that an estimate depends on."""
        return any(
            self.depends_on_interval(path[-1]) for path in self.uses(leaf, -1) if len(_quantifiers(path)) == 1
        )

    def divisor_to_pass(self, claim: Term, direction: int = -1) -> float:
        """Count the bounds that share alpha for a claim to pass (an intersection–union test for `and`)."""
        whole = self.bonferroni_divisor(claim, direction)
        match claim:
            case Named(_, inner):
                return min(whole, self.divisor_to_pass(inner, direction))
            case Apply("not", (part,)):
                return self.divisor_to_pass(part, -direction)
            case Apply("and" | "or" as connective, parts):
                each = [self.divisor_to_pass(part, direction) for part in parts if self.read_by(part)]
                needs_all = (connective == "and") == (direction < 0)
                return min(whole, max(each) if needs_all else sum(each)) if each else whole
        return whole

    def bonferroni_divisor(
        self, term: Term, direction: int, among_worlds: Container[str] | None = None
    ) -> float:
        """Count the bounds that share alpha for the lower (−1) or upper (1) end of a term in one world.

        `among_worlds` makes them hold in all worlds at once, and names the intervals that are at an end.
        """
        total = 0.0
        for path, needs in (self.uses(term, direction) | self._both(self.restrictions)).items():
            quantifiers = _quantifiers(path)
            if quantifiers and self.is_unsplittable(quantifiers[-1]):
                continue
            unknowns = self.unknowns(path[-1]) if quantifiers or among_worlds is not None else {}
            worlds = (_world_count(domain, name in (among_worlds or ())) for name, domain in unknowns.items())
            total += (2 if needs is Needs.BOTH else 1) * math.prod(worlds)
        return max(total, 1.0)

    def uses(self, term: Term, direction: int) -> Uses:
        """Find the bounds behind one end of a term. A claim passes by the lower end of its truth value."""
        if (key := (term, direction)) not in self._uses:  # `abs` and `=` ask for both ends of each part
            self._uses[key] = self._find_uses(rewritten(term), direction) if self.read_by(term) else {}
        return self._uses[key]

    def _find_uses(self, term: Term, direction: int) -> Uses:
        if isinstance(term, Formula):
            return _merged((self.uses(part, way * direction) for part, way in term.directions), Needs.BOTH)
        if isinstance(term, Apply):
            return self._operation(term, direction)
        match term:
            case Named(_, inner) if not self.restrictions:  # which is then the same estimate as unnamed
                return self.uses(inner, direction)
            case Named(_, inner):
                inside = self.uses(inner, direction)
            case WorldQuantifier(kind, inner, _, provided):
                parts = [self.uses(inner, direction), self._both([provided])]
                inside = _merged(parts, Needs.BOTH)
                if kind == "cardinality" or direction == (1 if kind == "lowest" else -1):
                    inside = _merged([inside, inside], Needs.BOTH)  # any one world can mislead
            case Measure() | Difference() if not self.is_direct(term):
                # A model's numbers can move either way with an estimate in its cells or in the event.
                found = dependencies([term], self.spec.sources, past=_WRAPPERS)
                direct = (each for each in found if isinstance(each, Measure) and self.is_direct(each))
                inside = self._both([*direct, *(each for each in found if isinstance(each, _WRAPPERS))])
                return {(_WHOLE, *path): needs for path, needs in inside.items()}
            case _:
                return {(term,): Needs(direction)}
        return {(term, *path): needs for path, needs in inside.items()}

    def _both(self, terms: Iterable[Term]) -> Uses:
        return {path: Needs.BOTH for term in terms for path in self.uses(term, 1)}

    def _operation(self, term: Apply, direction: int) -> Uses:
        def all_of(*parts: tuple[Term, int]) -> Uses:
            return _merged((self.uses(part, sign * direction) for part, sign in parts), Needs.BOTH)

        def one_of(parts: Iterable[Uses], least: bool) -> Uses:
            """Combine for a min or max. Only the truly least part can make a lower bound on a min wrong."""
            return _merged(parts, Needs.EITHER if least == (direction < 0) else Needs.BOTH)

        match term.operator, term.arguments:
            case "=" | "!=" as relation, (a, b):
                return one_of([all_of((a, 1), (b, -1)), all_of((a, -1), (b, 1))], least=relation == "=")
            case "abs", (part,):
                return one_of([all_of((part, 1)), all_of((part, -1))], least=False)
            case "and" | "min" | "or" | "max" as operator, parts:
                return one_of((all_of((part, 1)) for part in parts), least=operator in ("and", "min"))
            case ("*", (Constant(factor), part)) | ("*" | "/", (part, Constant(factor))):
                return all_of((part, -1 if factor < 0 else 1))
            case "*", parts if all(map(_is_not_negative, parts)):
                return all_of(*((part, 1) for part in parts))
            case "/", (a, b) if _is_not_negative(a) and _is_not_negative(b):
                return all_of((a, 1), (b, -1))
            case name, parts if name in OPERATORS and EITHER not in OPERATORS[name].monotonicity:
                return all_of(*zip(parts, OPERATORS[name].directions(len(parts)), strict=True))
        return self._both(term.arguments)


def _world_count(domain: Finite | Continuum, at_end: bool) -> float:
    """Return the factor by which one unknown divides alpha."""
    if isinstance(domain, Finite):
        return domain.count
    return _AT_END if at_end else _INSIDE


def _quantifiers(path: Path) -> list[WorldQuantifier]:
    return [each for each in path if isinstance(each, WorldQuantifier)]


def _is_not_negative(term: Term) -> bool:
    return (term.value if isinstance(term, Constant) else natural_range(term).low) >= 0
