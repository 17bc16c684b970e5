"""Among how many bounds a claim has to share its risk of passing wrongly."""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import field
from enum import Enum

from safetyspec.core.records import entity
from safetyspec.core.terms import TRUE, Apply, Constant, Term, Unknown
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.spec.claims import Across, Compound, Measure, Named, Overall, measures, natural_range
from safetyspec.spec.parts import Continuum, Finite, Spec, dependencies
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.support import OCCURS, POPULATED

# What these say of the rows needs no bound: how many there are, and that something was seen.
FACTS = frozenset({STATISTICS["count"], OCCURS, POPULATED})
# The two ends of an interval take half of its risk. All the floats between them share the other half.
_AT_END, _INSIDE = 2 * 2.0, 2 * 2.0**64
_WRAPPERS = (Named, Across, Overall)
# Starts the path of an estimate in a cell, which no `given` or group reaches.
_WHOLE = TRUE


class Needs(Enum):
    """The ends of an estimate that can mislead."""

    LOWER = -1
    UPPER = 1
    EITHER = 0  # one of them, and the truth decides which
    BOTH = 2


# An estimate, after the values and the ranges over worlds that it is inside.
Path = tuple[Term, ...]
Uses = dict[Path, Needs]


def _merged(parts: Iterable[Uses], clash: Needs) -> Uses:
    uses: Uses = {}
    for part in parts:
        for path, needs in part.items():
            known = uses.get(path)
            if Needs.BOTH in (known, needs):
                uses[path] = Needs.BOTH
            else:
                uses[path] = needs if known is None or known is needs is not Needs.EITHER else clash
    return uses


@entity
class Samples:
    """The samples that a requirement takes with confidence."""

    spec: Spec
    levels: Mapping[str, float]
    restrictions: tuple[Term, ...]  # of the requirement's `given` and group
    _read: dict[Term, list[str]] = field(default_factory=dict)

    def read_by(self, *terms: Term) -> list[str]:
        """Those that the terms hold an estimate of, also by way of another distribution's cells."""
        for term in terms:
            if term not in self._read:
                found = (each for each in (term, *self.inputs(term)) if isinstance(each, Measure))
                read = (
                    place.source for each in found if each.statistic not in FACTS for place in each.places
                )
                self._read[term] = [name for name in read if name in self.levels]
        return [name for term in terms for name in self._read[term]]

    def is_direct(self, leaf: Term) -> bool:
        """Whether a statistic, or the first of a pair, is itself taken of one of these samples."""
        return any(place.source in self.levels for place in measures(leaf)[0].places)

    def risk(self, leaf: Term) -> float:
        return 1 - max(self.levels[name] for name in self.read_by(leaf) or self.levels)

    def inputs(self, term: Term) -> list[Measure]:
        """The statistics that a term is computed from."""
        found = dependencies([term], self.spec.sources)
        return [each for each in found if isinstance(each, Measure) and each != term]

    def unknowns(self, term: Term) -> dict[str, Finite | Continuum]:
        """Those that change the term."""
        found = dependencies([term, *self.restrictions], self.spec.sources, past=(Overall,))
        return {each.name: self.spec.unknowns[each.name] for each in found if isinstance(each, Unknown)}

    def slides(self, term: Term) -> bool:
        """Whether an interval changes the term."""
        return any(isinstance(domain, Continuum) for domain in self.unknowns(term).values())

    def is_unsplittable(self, leaf: Overall) -> bool:
        """Whether it ranges over an interval that changes an estimate."""
        return any(self.slides(path[-1]) for path in self.uses(leaf, -1) if len(_overalls(path)) == 1)

    def shares(self, term: Term, direction: int, among_worlds: Container[str] | None = None) -> float:
        """For the lower (−1) or upper (1) end of a term in one world.

        `among_worlds` makes it hold in all of them at once, and names the intervals that are at an end.
        """
        total = 0.0
        for path, needs in (self.uses(term, direction) | self._both(self.restrictions)).items():
            overalls = _overalls(path)
            if overalls and self.is_unsplittable(overalls[-1]):
                continue
            unknowns = self.unknowns(path[-1]) if overalls or among_worlds is not None else {}
            worlds = (
                domain.count
                if isinstance(domain, Finite)
                else _AT_END
                if name in (among_worlds or ())
                else _INSIDE
                for name, domain in unknowns.items()
            )
            total += (2 if needs is Needs.BOTH else 1) * math.prod(worlds)
        return max(total, 1.0)

    def uses(self, term: Term, direction: int) -> Uses:
        """The estimates behind one end of a term. A claim passes by the lower end of its truth."""
        term = paired(term)
        if isinstance(term, Apply):
            return self._operation(term, direction)
        if not isinstance(term, Compound) or not self.read_by(term):
            return {}
        match term:
            case Named(_, inner):
                inside = self.uses(inner, direction)
            case Overall(kind, inner, _, provided):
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
            """Only the part that is truly the least can make a lower bound on the least wrong."""
            return _merged(parts, Needs.EITHER if least == (direction < 0) else Needs.BOTH)

        match term.operator, term.arguments:
            case "+" | "sqrt" | "exp" | "ln" | "log2" | "log10", parts:
                return all_of(*((part, 1) for part in parts))
            case "neg" | "not", (part,):
                return all_of((part, -1))
            case (">" | ">=", (a, b)) | ("<" | "<=", (b, a)):
                return all_of((a, 1), (b, -1))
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
        return self._both(term.arguments)


def _overalls(path: Path) -> list[Overall]:
    return [each for each in path if isinstance(each, Overall)]


def _is_not_negative(term: Term) -> bool:
    return (term.value if isinstance(term, Constant) else natural_range(term)[0]) >= 0
