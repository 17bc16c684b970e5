"""Two statistics of the same rows are compared row by row, where most of their noise cancels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.records import record
from safetyspec.core.terms import RELATIONS, Apply, Term, apply, minus
from safetyspec.engine.confidence import methods
from safetyspec.engine.confidence.estimate import Average, Estimate, Method
from safetyspec.spec.claims import Compound, Measure, Named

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
    """The same term, with a `Difference` for each such pair in a sum or on the two sides of a comparison."""
    if not isinstance(term, Apply):
        return term
    if term.operator == "+" and (total := _with_pairs(_addends(term, 1))):
        return total
    arguments = tuple(map(paired, term.arguments))
    if term.operator in RELATIONS and (
        total := _with_pairs([*_addends(arguments[0], 1), *_addends(arguments[1], -1)])
    ):
        return apply(term.operator, total, 0)
    return term if arguments == term.arguments else replace(term, arguments=arguments)


def _with_pairs(addends: Iterable[tuple[int, Term]]) -> Term | None:
    """None if the sum has no pair."""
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
    """None unless both are means over just the same rows."""
    first, second = minuend.average, subtrahend.average
    if first is None or second is None or first.is_filled or second.is_filled:
        return None
    one, other = first.view.condition, second.view.condition
    if replace(one, reads=()) != replace(other, reads=()):
        return None
    view = replace(first.view, condition=replace(one, reads=one.reads + other.reads))
    span = first.span[0] - second.span[1], first.span[1] - second.span[0]
    try:
        if len(set(together(View.size, (view, first.view, second.view)))) > 1:  # they drop different rows
            return None
        return methods.mean(Average(view, minus(first.term, second.term), span), PAIRED)
    except Undefined:
        return None
