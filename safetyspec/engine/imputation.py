"""Answer questions about a sample under one imputation of its missing cells."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from safetyspec.core.joint import Joint
from safetyspec.core.model import Condition, Distribution, Model, Placements, RankSum, Resolve, Size
from safetyspec.core.number import Number
from safetyspec.core.sampling import Units
from safetyspec.core.terms import Apply, Column, Term, apply

Cells = Mapping[str, Term]  # column → what its missing cell holds, which may depend on the rest of the row
Imputation = Mapping[str, Cells]  # by distribution


class ImputationTarget(NamedTuple):
    """A statistic that rises with the rows in `event`, and falls with the others that are `among`."""

    source: str
    event: Term
    among: Term
    side: str  # the name of its dimension in a box of worlds


def impute(term: Term, cells: Cells) -> Term:
    if isinstance(term, Column) and term.name in cells:
        return apply("fill", term, cells[term.name])
    if not isinstance(term, Apply) or term.operator == "missing":
        return term
    return apply(term.operator, *(impute(each, cells) for each in term.arguments), table=term.table)


class ImputedModel(Model):
    """Rewrite each question, so that the data is asked about ordinary terms."""

    def __init__(self, distribution: Distribution, resolve: Resolve, cells: Cells) -> None:
        self._cells = cells
        self._model = distribution.model(lambda term: self._term(resolve(term)))
        self.where = self._model.where

    def _term(self, term: Term) -> Term:
        return impute(term, self._cells)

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

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum], given: Condition) -> Number:
        return self._model.rank_sums(self._term(score), self._term(positive), sums, self._given(given))

    def units(self, terms: Sequence[Term], given: Condition, degree: int = 3) -> Units:
        return self._model.units(self._terms(terms), self._given(given), degree)

    def placement_units(self, scores: Sequence[Term], positive: Term, given: Condition) -> Units:
        return self._model.placement_units(self._terms(scores), self._term(positive), self._given(given))

    def size(self, given: Condition) -> Size | None:
        return self._model.size(self._given(given))
