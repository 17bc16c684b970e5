"""Exact inference in a Bayesian network whose nodes all have finitely many outcomes."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.graph import Graph
from safetyspec.core.interval import Array
from safetyspec.core.joint import Joint
from safetyspec.core.model import Condition, Placements, RankSum
from safetyspec.core.number import Number
from safetyspec.core.terms import Apply, Term, conjuncts
from safetyspec.models.network.elimination import Eliminator
from safetyspec.models.network.factors import Factor, Plain, factor
from safetyspec.models.network.nodes import WIDE, Nodes, defined
from safetyspec.models.network.plan import check_size
from safetyspec.models.rows import Listed, Rows
from safetyspec.models.table import Table

_REMEMBERED = 16  # answers


class _Evidence(NamedTuple):
    """One conjunct of a condition."""

    term: Term
    factor: Factor | None  # None if it may be undefined, which only matters in rows that turn out possible
    outcome: int | None = None  # if it reads one node, and leaves that just one


class _Answer(NamedTuple):
    rows: Rows
    divisible: bool  # whether any part of the rows is as accurate as if it had been asked for alone


def _likelihood(truth: Number) -> tuple[Factor | None, int | None]:
    """The last two parts of `_Evidence`, for any nodes on which an event has these truths."""
    if not defined(truth):
        return None, None
    fixes = truth.value.ndim == 1 and truth.enclosure is None and np.count_nonzero(truth.value) == 1
    return factor(tuple(range(truth.value.ndim)), truth), int(np.argmax(truth.value)) if fixes else None


class DiscreteNetwork(Listed):
    """`table` gives a node's probabilities with the axes (*parents, node), and is asked only when needed.

    `values` holds the column of each node whose outcomes are not just the positions 0, 1, 2…
    """

    def __init__(
        self, graph: Graph, table: Callable[[str], Number], values: Mapping[str, Array] | None = None
    ) -> None:
        self._nodes = Nodes(graph, table, values or {})
        self._eliminator = Eliminator()
        self._evidence = lru_cache(2**12)(self._weigh)
        self._likelihood = lru_cache(2**12)(_likelihood)
        self._answer = lru_cache(_REMEMBERED)(self._infer)
        self._groups = lru_cache(_REMEMBERED)(self._infer_groups)

    def rows(self, terms: Sequence[Term], given: Condition) -> Rows:
        by = tuple(term for term, _ in given.group)
        if by and (groups := self._groups(self._nodes.scope(*terms, *by), given.events, by)):
            return groups.rows(terms, Condition(group=given.group))
        return self._answer(self._nodes.scope(*terms), given.all_events).rows

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        return super().joint(self._nodes.narrowed(terms), given)

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        if self._nodes.cases(*terms) <= WIDE:
            return super().expect(terms, given)
        return Number.stack([self._mean(term, given) for term in terms])

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        each = super().comoments
        return Number.stack([each([self._nodes.narrowed(product)], given)[0] for product in products])

    def quantile(self, term: Term, level: Number, given: Condition) -> Number:
        return super().quantile(self._nodes.narrow(term), level, given)

    def tail_mean(self, term: Term, level: Number, given: Condition) -> Number:
        return super().tail_mean(self._nodes.narrow(term), level, given)

    def extent(self, term: Term, given: Condition) -> Number:
        return super().extent(self._nodes.narrow(term), given)

    def placements(self, score: Term, positive: Term, given: Condition) -> Placements:
        score, positive = self._nodes.narrowed([score, positive])
        return super().placements(score, positive, given)

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum], given: Condition) -> Number:
        score, positive = self._nodes.narrowed([score, positive])
        return super().rank_sums(score, positive, sums, given)

    def _mean(self, term: Term, given: Condition) -> Number:
        """A wide sum, such as the cost of many harms, is averaged part by part."""
        if isinstance(term, Apply) and term.operator == "+" and self._nodes.cases(term) > WIDE:
            return reduce(add, (self._mean(part, given) for part in term.arguments))
        return super().expect([self._nodes.narrow(term)], given)[0]

    def _weigh(self, event: Term) -> _Evidence:
        event = self._nodes.narrow(event)
        scope, truth = self._nodes.tabulated(event)
        likelihood, outcome = self._likelihood(truth)
        return _Evidence(event, likelihood and likelihood.at(scope, ()), outcome)

    def _infer_groups(
        self, asked: tuple[int, ...], events: tuple[Term, ...], by: tuple[Term, ...]
    ) -> Table | None:
        """The rows of all groups from one elimination, unless each group is better off with its own."""
        if any(self._nodes.narrow(term) != term for term in by):
            return None
        try:
            rows, divisible = self._answer(asked, events)
        except Fault as fault:
            if fault.code != "too-large":
                raise
            return None
        return Table(rows) if divisible else None

    def _infer(self, asked: tuple[int, ...], events: tuple[Term, ...]) -> _Answer:
        nodes = self._nodes
        evidence = [self._evidence(part) for part in dict.fromkeys(p for e in events for p in conjuncts(e))]
        doubtful = [each.term for each in evidence if each.factor is None]
        shown = {*asked, *nodes.scope(*doubtful)}
        weighed = {each.factor: each.outcome for each in evidence if each.factor}
        tables = nodes.ancestral(shown.union(*(each.scope for each in weighed)))
        # A node with one outcome is as good as observed. Two observations that disagree leave a factor of 0.
        observed = {table.scope[-1]: 0 for table in tables if table.cells.shape[-1] == 1}
        likelihoods = [
            each
            for each, outcome in weighed.items()
            if outcome is None or observed.setdefault(each.scope[0], outcome) != outcome
        ]
        factors = [self._eliminator.observed(each, observed) for each in (*tables, *likelihoods)]
        marginal = self._eliminator.marginal(factors, shown - observed.keys())

        positions, weight = marginal.weights()
        check_size(len(positions) * len(shown))
        indices: Array = np.unravel_index(positions, marginal.cells.shape) if marginal.scope else ()
        outcomes = {number: np.full(len(positions), observed[number]) for number in shown & observed.keys()}
        outcomes.update(zip(marginal.scope, indices, strict=True))
        columns = {nodes.names[number]: nodes.values(number)[index] for number, index in outcomes.items()}
        return _Answer(
            Rows(columns, weight, is_steady=not evidence).meeting(doubtful), isinstance(marginal, Plain)
        )
