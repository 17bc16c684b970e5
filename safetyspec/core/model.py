"""The few questions that every kind of distribution answers. Each statistic is a function of the answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from safetyspec.core.diagnostics import Fault
from safetyspec.core.joint import Joint
from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.sampling import SamplingDesign, Units
from safetyspec.core.terms import TRUE, Column, Term, Variable, apply, conjuncts

if TYPE_CHECKING:
    from safetyspec.core.graph import Graph

# Replaces the unknowns and statistics in a term by what they are in one world, leaving columns and constants.
Resolve = Callable[[Term], Term]
# Some axes of a joint and the earlier ones that they are conditioned on. Factors take the axes in order.
Factor = tuple[list[int], list[int]]


class Pending(Exception):
    """The answer needs a scan. The question is queued: ask again after `Distribution.fetch`.

    A plain loop over questions stops at the first of these, so each question costs a scan of its own.
    Loop with `together` instead.
    """


T = TypeVar("T")
R = TypeVar("R")


def together(ask: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map `ask` over items, going on after `Pending`, so that one scan answers them all.

    A plain loop gives the same answers, but costs a scan for each item.

    >>> together(abs, [-1, 2])
    [1, 2]
    """
    answers, pending = [], False
    for item in items:
        try:
            answers.append(ask(item))
        except Pending:
            pending = True
    if pending:
        raise Pending
    return answers


@record
class Condition:
    """The restriction of a question to some events and a group."""

    events: tuple[Term, ...] = ()  # none of them a conjunction
    # Terms that each have one value. Kept apart so that a model can answer for all groups in one pass.
    group: tuple[tuple[Term, float], ...] = ()
    # All terms of the statistic that asks. Where rows with a missing cell are dropped, it is by these.
    reads: tuple[Term, ...] = ()

    def given(self, *events: Term) -> "Condition":
        more = tuple([part for event in events for part in conjuncts(event)])
        return replace(self, events=self.events + more) if more else self

    def within(self, terms: Iterable[Term], values: Iterable[float]) -> "Condition":
        return replace(self, group=self.group + tuple(zip(terms, map(float, values), strict=True)))

    @property
    def all_events(self) -> tuple[Term, ...]:
        """Express the group as events too, for a model that does not answer by group."""
        return self.events + tuple(apply("=", term, value) for term, value in self.group)


class Size(NamedTuple):
    """The rows of a sample that meet a condition."""

    rows: int
    effective: float  # (Σw)²/Σw², which is `rows` without sampling weights
    dropped: int = 0  # rows left out for a missing cell, that might have met it
    ungrouped: int = 0  # those of them that are in no group, as the cell is one that makes the groups
    mostly_dropped: bool = False  # whether it lost more than half of its own rows


class Spread(NamedTuple):
    rows: float
    variance: float
    third: float  # central moment


class Placements(NamedTuple):
    """How two classes interleave in the order of a score.

    A positive's placement is the share of negatives below it, and a negative's the share of positives above
    it. Ties count half.
    """

    mean: Number  # which is the same in both classes
    widest_gap: Number  # between the cdfs of the classes
    spreads: tuple[Spread, Spread]  # of the placements of the negatives, and of the positives


class RankSum(NamedTuple):
    """The sum of a term over the distinct scores, or with `maximum` its greatest value among them.

    The term reads constants and the columns below. One that is summed must be 0 at a score with no weight.
    Average precision sums `POSITIVES / ALL_POSITIVES * hits / (hits + NEGATIVES_ABOVE + NEGATIVES)`, where
    `hits` is `POSITIVES_ABOVE + POSITIVES`.
    """

    term: Term
    maximum: bool = False


# A score; and the weight of each class at that score, at higher scores, and at all of them.
RANK_COLUMNS = tuple(map(Column, ("x", "p", "n", "p_above", "n_above", "p_all", "n_all")))
SCORE, POSITIVES, NEGATIVES, POSITIVES_ABOVE, NEGATIVES_ABOVE, ALL_POSITIVES, ALL_NEGATIVES = RANK_COLUMNS


class Model(ABC):
    """A joint distribution in one world. Its terms hold only columns and constants.

    A question raises `Undefined` if it has no answer, `Fault` if it cannot be computed, or `Pending`.
    """

    where: Term = TRUE  # what the rows of a sample were chosen by

    @abstractmethod
    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        """Return the joint distribution of discrete terms. It has no rows if the condition cannot be met."""

    def support(self, event: Term, given: Condition) -> Joint:
        """Return the event's `joint`, with a weight above 0 also for a possible outcome of probability 0."""
        return self.joint([event], given)

    @abstractmethod
    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        """Return the mean of each term."""

    @abstractmethod
    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        """Return each product's mean of ∏(term − its mean). `(x, x)` gives a variance, with no n − 1."""

    @abstractmethod
    def quantile(self, term: Term, level: Number, given: Condition) -> Number:
        """Return the smallest value t of the term with P(term ≤ t) ≥ level."""

    def quantiles(self, term: Term, levels: Sequence[float], given: Condition) -> list[Number]:
        """Return the `quantile` at each level."""
        return together(lambda level: self.quantile(term, Number.of(level), given), levels)

    @abstractmethod
    def tail_mean(self, term: Term, level: Number, given: Condition) -> Number:
        """Return the mean of the highest 1 − level of the probability, splitting ties. Needs level < 1."""

    @abstractmethod
    def extent(self, term: Term, given: Condition) -> Number:
        """Return the least and the greatest value that the term can take."""

    def extreme(self, term: Term, given: Condition, *, top: bool) -> Number:
        """Return one end of the `extent`, which may be known where the other is not."""
        return self.extent(term, given)[int(top)]

    @abstractmethod
    def placements(self, score: Term, positive: Term, given: Condition) -> Placements:
        """Rank each class among the other. Raise `Undefined` if one is empty."""

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum], given: Condition) -> Number:
        """Compute each `RankSum`, with tied scores as one. Raise `Undefined` if a class is empty."""
        raise Fault("no-ranks", "this needs a score with finitely many values; cut it with bins")

    def is_product(self, terms: Sequence[Term], factors: Sequence[Factor], given: Condition) -> bool:
        """Try to prove by algebra that the terms' joint is the product of its factors throughout a box."""
        return False

    def density(self, term: Term, at: Number, given: Condition) -> Number:
        raise Fault("no-density", "only a continuous variable of a law or a network has a density")

    def size(self, given: Condition) -> Size | None:
        """Count a sample's rows, or return None. Costs no scan after a question with the same condition."""
        return None

    def collected(self) -> int:
        """Count all the rows of a sample, with those that `where` leaves out."""
        size = self.size(Condition())
        assert size is not None
        return size.rows

    def units(self, terms: Sequence[Term], given: Condition, degree: int = 3) -> Units:
        """Sum the terms within each independent unit of a sample, and then their products up to `degree`."""
        raise NotImplementedError("only a sample has units")

    def placement_units(self, scores: Sequence[Term], positive: Term, given: Condition) -> Units:
        """Return the `units` of (y, yd, 1 − y, (1 − y)d), where y is 1 for a positive.

        d is a row's placement by the first score, less its placement by the second if there is one.
        """
        raise NotImplementedError("only a sample has units")

    def dropped_in(self, event: Term, given: Condition) -> int:
        """Count the dropped rows that are known to be in an event. Costs no scan after its `joint`."""
        return 0


class Distribution(ABC):
    """An entry of `distributions`: a model for each world."""

    # Columns with missing cells that could hold any outcome. Read directly, they make an answer `Undefined`.
    unknown_cells: frozenset[str] = frozenset()
    cautions: tuple[str, ...] = ()  # about its rows, shown with every result that reads it

    @abstractmethod
    def model(self, resolve: Resolve) -> Model:
        """Return the model of one world, resolving only the `parameters` of the columns asked about."""

    def parameters(self, columns: frozenset[str]) -> Iterable[Term]:
        """List the terms over unknowns and statistics that the distribution of these columns depends on."""
        return ()

    def factors(self, columns: frozenset[str]) -> tuple[Sequence[Sequence[Term]], Iterable[Term]]:
        """Part the `parameters` into lists that each give a row's weight one factor, and all others."""
        return (), self.parameters(columns)

    def takes_batches(self, columns: frozenset[str]) -> bool:
        """Tell whether questions about these columns may be asked in a batch of worlds; see `core.batch`."""
        return False

    def fetch(self) -> None:  # noqa: B027 - only a distribution that raises Pending has anything to do
        """Answer all pending questions, in as few scans as possible."""


@record
class View:
    """A model under a condition: what a statistic is a function of."""

    model: Model
    condition: Condition
    graph: "Graph | None" = None
    columns: Mapping[str, Variable] = field(default_factory=dict)
    design: SamplingDesign = field(default_factory=SamplingDesign)

    def given(self, *events: Term) -> "View":
        condition = self.condition.given(*events)
        return self if condition is self.condition else replace(self, condition=condition)

    def within(self, terms: Iterable[Term], values: Iterable[float]) -> "View":
        return replace(self, condition=self.condition.within(terms, values))

    def joint(self, *terms: Term) -> Joint:
        return self.model.joint(terms, self.condition)

    def support(self, event: Term) -> Joint:
        return self.model.support(event, self.condition)

    def means(self, *terms: Term) -> Number:
        return self.model.expect(terms, self.condition)

    def comoments(self, *products: Sequence[Term]) -> Number:
        return self.model.comoments(products, self.condition)

    def quantile(self, term: Term, level: Number) -> Number:
        return self.model.quantile(term, level, self.condition)

    def quantiles(self, term: Term, levels: Sequence[float]) -> list[Number]:
        return self.model.quantiles(term, levels, self.condition)

    def tail_mean(self, term: Term, level: Number) -> Number:
        return self.model.tail_mean(term, level, self.condition)

    def extent(self, term: Term) -> Number:
        return self.model.extent(term, self.condition)

    def extreme(self, term: Term, *, top: bool) -> Number:
        return self.model.extreme(term, self.condition, top=top)

    def placements(self, score: Term, positive: Term) -> Placements:
        return self.model.placements(score, positive, self.condition)

    def rank_sums(self, score: Term, positive: Term, *sums: RankSum) -> Number:
        return self.model.rank_sums(score, positive, sums, self.condition)

    def density(self, term: Term, at: Number) -> Number:
        return self.model.density(term, at, self.condition)

    def size(self) -> Size | None:
        return self.model.size(self.condition)

    def placement_units(self, scores: Sequence[Term], positive: Term) -> Units:
        return self.model.placement_units(scores, positive, self.condition)

    def units(self, *terms: Term, degree: int = 3) -> Units:
        return self.model.units(terms, self.condition, degree)
