"""Find the intervals along which a term is monotone by its form, so that its extremes are at their ends.

A probability or a mean is a ratio of two sums of a model's weights. Where those are linear in an unknown, the
ratio only rises or only falls with it, though which of the two may depend on the other unknowns. This is why
the bounds of a credal network are at its vertices.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add, or_

from safetyspec.analysis.dependencies import unknowns
from safetyspec.core.operators import EITHER, OPERATORS
from safetyspec.core.terms import Apply, Column, Term, Unknown
from safetyspec.spec.bound import Spec
from safetyspec.spec.claims import Compound, Measure, Named, Place, terms_in, walk
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Mean, Proportion

# The degree of a polynomial in each unknown. Whatever is no polynomial in one has a degree of at least 2.
Degrees = Counter[str]
_RATIOS = (Mean, Proportion)


class Linearity:
    """The analysis of terms under the `restrictions` of a `given` and of groups."""

    def __init__(self, spec: Spec, restrictions: Sequence[Term]) -> None:
        self._spec, self._restrictions = spec, restrictions

    def may_turn(self, term: Term) -> set[str]:
        """Name the unknowns along which a term may both rise and fall."""
        match term:
            case Named(_, inner):
                return self.may_turn(inner)
            case Measure(statistic, (place,)) if statistic.function.__annotations__.get("return") in _RATIOS:
                return _nonlinear(self._of_sums(term, place))
            case Apply(operator, arguments) if operator in OPERATORS:
                readers = Counter(name for each in arguments for name in self._degrees(each))
                found = {name for name, count in readers.items() if count > 1}
                for nth, direction in enumerate(OPERATORS[operator].directions(len(arguments))):
                    is_monotone = direction != EITHER or operator == "*" or (operator, nth) == ("/", 0)
                    found.update((self.may_turn if is_monotone else self._degrees)(arguments[nth]))
                return found & _nonlinear(self._degrees(term))
        return _nonlinear(self._degrees(term))

    def _of_sums(self, measure: Measure, place: Place) -> Degrees:
        """Bound the degrees of the numerator and of the denominator of a proportion or a mean."""
        if (distribution := self._spec.sources[place.source].distribution) is None:
            return self._degrees(measure)
        read = frozenset(leaf.name for leaf in walk(measure, *self._restrictions) if isinstance(leaf, Column))
        factors, others = distribution.factors(read)
        others = [*others, *terms_in(measure.places), *self._restrictions]
        if measure.statistic in (STATISTICS["e"], STATISTICS["risk"]):
            factors = [*factors, list(terms_in(measure.inputs))]
        else:
            others += terms_in(measure.inputs)
        return reduce(add, map(self._highest, factors), self._any(others))

    def _degrees(self, term: Term) -> Degrees:
        match term:
            case Unknown(name):
                return Counter([name])
            case Named(_, inner):
                return self._degrees(inner)
            case Compound():
                return Counter(2 * unknowns([term, *self._restrictions], self._spec))
            case Apply("+" | "neg", parts):
                return self._highest(parts)
            case Apply("*", parts):
                return reduce(add, map(self._degrees, parts))
            case Apply("/", (top, other)):
                return self._degrees(top) | self._any([other])
            case Apply("if", (test, *branches)):
                return self._highest(branches) | self._any([test])
        return self._any(term.arguments)

    def _highest(self, terms: Iterable[Term]) -> Degrees:
        return reduce(or_, map(self._degrees, terms), Counter[str]())

    def _any(self, terms: Iterable[Term]) -> Degrees:
        """Give the degrees of any function of the terms."""
        return Counter(dict.fromkeys(self._highest(terms), 2))


def _nonlinear(degrees: Degrees) -> set[str]:
    return {name for name, degree in degrees.items() if degree > 1}
