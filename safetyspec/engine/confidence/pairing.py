"""Compare two statistics of the same rows by paired differences, in which most of their noise cancels."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.records import record
from safetyspec.core.terms import RELATIONS, Apply, Term, apply, minus
from safetyspec.spec.claims import Compound, Measure, Named
from safetyspec.statistics.inference.estimate import Average, Estimate, Method
from safetyspec.statistics.inference.mean import mean
from safetyspec.statistics.inference.scores import AucEstimate, auc_difference

PAIRED = Method("paired differences", approximate=True)


@record
class Difference(Compound):
    """One statistic less another, both taken in the same place."""

    first: Compound
    second: Compound

    @property
    def text(self) -> str:  # type: ignore[override]
        return f"{self.first.text} - {self.second.text}"

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.first, self.second


def paired(term: Term) -> Term:
    """Put a `Difference` for each such pair in a sum, or on the two sides of a comparison."""
    if not isinstance(term, Apply):
        return term
    if term.operator == "+" and (total := _with_pairs(_addends(term, 1))):
        return total
    arguments = tuple(map(paired, term.arguments))
    if term.operator in RELATIONS:
        left, right = arguments
        if total := _with_pairs([*_addends(left, 1), *_addends(right, -1)]):
            return apply(term.operator, total, 0)
    return term if arguments == term.arguments else replace(term, arguments=arguments)


def _with_pairs(addends: Iterable[tuple[int, Term]]) -> Term | None:
    """Rebuild a sum with its pairs joined. Return None if it has none."""
    added: list[Term] = []
    taken: list[Term] = []
    for sign, term in addends:
        (added if sign > 0 else taken).append(term)
    count = len(taken)
    for index, first in enumerate(added):
        if (place := _place(first)) is None:
            continue
        if second := next((each for each in taken if each != first and _place(each) == place), None):
            assert isinstance(first, Compound) and isinstance(second, Compound)
            added[index] = Difference(first, second)
            taken.remove(second)
    if len(taken) == count:
        return None
    return apply("+", *map(paired, added), *(apply("neg", paired(each)) for each in taken))


def _addends(term: Term, sign: int) -> Iterator[tuple[int, Term]]:
    if isinstance(term, Apply) and term.operator in ("+", "neg"):
        for argument in term.arguments:
            yield from _addends(argument, -sign if term.operator == "neg" else sign)
    else:
        yield sign, term


def _place(term: Term) -> object:
    while isinstance(term, Named):
        term = term.term
    return term.places if isinstance(term, Measure) and not term.statistic.claim else None


def difference(minuend: Estimate, subtrahend: Estimate) -> Estimate | None:
    """Estimate a paired difference. Return None unless both are means, or both `auc`, of the same rows."""
    first, second = minuend.average, subtrahend.average
    with suppress(Undefined):
        if first and second and (view := _same_rows(first.view, second.view)):
            span = first.span[0] - second.span[1], first.span[1] - second.span[0]
            return mean(Average(view, minus(first.term, second.term), span), PAIRED)
        if isinstance(minuend, AucEstimate) and isinstance(subtrahend, AucEstimate):
            view = _same_rows(minuend.view, subtrahend.view)
            if view and minuend.label == subtrahend.label:
                return auc_difference(view, minuend.label, minuend.score, subtrahend.score)
    return None


def _same_rows(first: View, second: View) -> View | None:
    """Return a view that reads the terms of both, unless their conditions or their dropped rows differ."""
    one, other = first.condition, second.condition
    if replace(one, reads=()) != replace(other, reads=()):
        return None
    view = replace(first, condition=replace(one, reads=one.reads + other.reads))
    sizes = together(View.size, (view, first, second))
    return view if len({size and (size.rows, size.dropped) for size in sizes}) == 1 else None
