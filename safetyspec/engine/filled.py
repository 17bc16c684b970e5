"""A sample whose missing cells have been filled in one way."""

from collections.abc import Mapping, Sequence

from safetyspec.core.joint import Joint
from safetyspec.core.model import Condition, Distribution, Model, Placements, Resolve, Size
from safetyspec.core.number import Number
from safetyspec.core.terms import Apply, Column, Term, apply

Cells = Mapping[str, Term]  # column → what its missing cell holds, which may depend on the rest of the row


def filled(term: Term, cells: Cells) -> Term:
    if isinstance(term, Column) and term.name in cells:
        return apply("fill", term, cells[term.name])
    if not isinstance(term, Apply) or term.operator == "missing":
        return term
    return apply(term.operator, *(filled(each, cells) for each in term.arguments), table=term.table)


class Filled(Model):
    """Rewrites each question, so that the data is asked ordinary terms."""

    def __init__(self, distribution: Distribution, resolve: Resolve, cells: Cells) -> None:
        self._cells = cells
        self._model = distribution.model(lambda term: self._term(resolve(term)))

    def _term(self, term: Term) -> Term:
        return filled(term, self._cells)

    def _terms(self, terms: Sequence[Term]) -> list[Term]:
        return list(map(self._term, terms))

    def _given(self, given: Condition) -> Condition:
        group = tuple((self._term(term), value) for term, value in given.group)
        return Condition(group=group).given(*self._terms(given.events))

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        return self._model.joint(self._terms(terms), self._given(given))

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        return self._model.expect(self._terms(terms), self._given(given))

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        return self._model.comoments(list(map(self._terms, products)), self._given(given))

    def quantile(self, term: Term, level: Number, given: Condition) -> Number:
        return self._model.quantile(self._term(term), level, self._given(given))

    def tail_mean(self, term: Term, level: Number, given: Condition) -> Number:
        return self._model.tail_mean(self._term(term), level, self._given(given))

    def extent(self, term: Term, given: Condition) -> Number:
        return self._model.extent(self._term(term), self._given(given))

    def placements(self, score: Term, positive: Term, given: Condition) -> Placements:
        return self._model.placements(self._term(score), self._term(positive), self._given(given))

    def size(self, given: Condition) -> Size | None:
        return self._model.size(self._given(given))
