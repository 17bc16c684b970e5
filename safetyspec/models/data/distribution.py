"""A dataset as a distribution. The cube answers what it can, and other questions wait to share a scan."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import lru_cache, partial, reduce
from operator import add, mul
from typing import Literal

import numpy as np

from safetyspec.core.diagnostics import Fault, Span
from safetyspec.core.joint import Joint, Undefined
from safetyspec.core.model import Condition, Distribution, Model, Placements, RankSum, Resolve, Size, View
from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.sampling import Units
from safetyspec.core.terms import TRUE, Column, Constant, Term, all_of, apply, columns, leaves
from safetyspec.models.data import orderings
from safetyspec.models.data.batch import Batch
from safetyspec.models.data.columns import missing_cells
from safetyspec.models.data.dataset import SQUARES, Dataset
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.orderings import Group, Ordering, Ranks, Tail
from safetyspec.models.data.planning import summarise
from safetyspec.models.data.repeats import Repeats
from safetyspec.models.data.selection import RowFilter, SelectedRows, filter_of, prepared, refuse_intervals
from safetyspec.models.data.summaries import Request, Summary, factors
from safetyspec.models.data.units import UnitsQuestion, placement_units, units
from safetyspec.models.data.wide import rows_in_memory
from safetyspec.models.rows import Rows, defined, mean

Missing = Literal["error", "drop", "keep", "unknown"]
Source = Summary | frozenset[str]  # of rows in memory: a scan's summary, or some columns of the cube


class DataDistribution(Distribution):
    def __init__(
        self, dataset: Dataset, missing: Missing, where: Term = TRUE, span: Span | None = None
    ) -> None:
        """`span` is that of `where`."""
        self.dataset, self.missing, self.span, self.where = dataset, missing, span, where
        self.repeats: Repeats | None = None
        self._cube = rows_in_memory(dataset)
        self._summaries: list[Summary] = []
        self._requests = Batch[Request, Summary](self._summarise)
        self.tails = Batch(partial(orderings.tails, dataset))
        self.ranks = Batch(partial(orderings.ranks, dataset))
        self.units = Batch(partial(units, dataset))
        self.placement_units = Batch(partial(placement_units, dataset))
        self._batches = self._requests, self.tails, self.ranks, self.units, self.placement_units
        # The groups of a requirement ask the same things one after another.
        self.plan = lru_cache(256)(self._plan)
        self.select = lru_cache(self._cube.selections)(self._select)

    def parameters(self, columns: frozenset[str]) -> Iterable[Term]:
        return dict.fromkeys(leaf for leaf in leaves(self.where) if not isinstance(leaf, Column | Constant))

    def model(self, resolve: Resolve) -> Model:
        return Sample(self, resolve(self.where))

    def copy(self, where: Term, span: Span) -> "DataDistribution":
        """Share the answers with another entry of the same rows, which has its own place in a spec."""
        for batch in self._batches:
            batch.forget_unanswered()
        other = copy(self)
        other.where, other.span = where, span
        return other

    def fetch(self) -> None:
        for batch in self._batches:
            batch.fetch()

    def summary(self, request: Request) -> Summary:
        if self._requests.get(request) is None and (known := self._covering(request)):
            self._requests[request] = known
        return self._requests.ask(request)

    def _covering(self, request: Request) -> Summary | None:
        return next((summary for summary in self._summaries if request <= summary.request), None)

    def _summarise(self, requests: list[Request]) -> dict[Request, Summary]:
        self._summaries += summarise(self.dataset, requests)
        return {request: summary for request in requests if (summary := self._covering(request))}

    def _plan(
        self,
        where: Term,
        terms: tuple[Term, ...],
        events: tuple[Term, ...],
        by: tuple[Term, ...],
        reads: tuple[Term, ...],
    ) -> tuple[tuple[Term, ...], RowFilter, frozenset[str] | None]:
        """Return the prepared terms, their row filter, and their columns if the cube can answer."""
        terms = tuple(prepared(self.dataset, term) for term in terms)
        scope = filter_of(self.dataset, where, events, by, terms + reads)
        return terms, scope, self.cubed(terms, scope)

    def cubed(self, terms: Iterable[Term], scope: RowFilter) -> frozenset[str] | None:
        """Return the columns that some terms and their filter read, if the cube can compute them all."""
        needed = (*terms, *scope.keys, self.dataset.mass)
        return columns(*needed) if all(map(self._cube.computes, needed)) else None

    def _select(self, scope: RowFilter, source: Source) -> SelectedRows:
        if isinstance(source, Summary):
            return SelectedRows(scope, source.rows, source.key)
        return SelectedRows(scope, self._cube.rows(source), lambda term: term)


class Sample(Model):
    """The rows of a dataset in one world."""

    def __init__(self, data: DataDistribution, where: Term) -> None:
        self._data, self.where = data, where

    def _question(self, terms: Sequence[Term], given: Condition) -> "Question":
        by, group = zip(*given.group, strict=True) if given.group else ((), ())
        reads = given.reads if self._data.missing == "drop" else ()
        return Question(
            self._data, *self._data.plan(self.where, tuple(terms), given.events, by, reads), group
        )

    def _dispatch(self, terms: Sequence[Term], given: Condition) -> tuple["View | Scan", Sequence[Term]]:
        """Return the cube if it can compute all the terms, or else a scan; and the prepared terms."""
        question = self._question(terms, given)
        return Scan(question) if question.cubed is None else question.view(question.cubed), question.terms

    def joint(self, terms: Sequence[Term], given: Condition) -> Joint:
        view, terms = self._dispatch(terms, given)
        return view.joint(*terms)

    def expect(self, terms: Sequence[Term], given: Condition) -> Number:
        view, terms = self._dispatch(terms, given)
        return view.means(*terms)

    def comoments(self, products: Sequence[Sequence[Term]], given: Condition) -> Number:
        written = list(dict.fromkeys(term for product in products for term in product))
        view, terms = self._dispatch(written, given)
        return view.comoments(*([terms[written.index(term)] for term in product] for product in products))

    def extent(self, term: Term, given: Condition) -> Number:
        view, (term,) = self._dispatch([term], given)
        return view.extent(term)

    def quantile(self, term: Term, level: Number, given: Condition) -> Number:
        refuse_intervals(Constant.of(level))
        view, (term,) = self._dispatch([term], given)
        return view.quantile(term, level)

    def quantiles(self, term: Term, levels: Sequence[float], given: Condition) -> list[Number]:
        view, (ready,) = self._dispatch([term], given)
        return (
            view.quantiles(ready, levels)
            if isinstance(view, View)
            else super().quantiles(term, levels, given)
        )

    def tail_mean(self, term: Term, level: Number, given: Condition) -> Number:
        refuse_intervals(Constant.of(level))
        view, (term,) = self._dispatch([term], given)
        return view.tail_mean(term, level)

    def placements(self, score: Term, positive: Term, given: Condition) -> Placements:
        view, (score, positive) = self._dispatch([score, positive], given)
        return view.placements(score, positive)

    def rank_sums(self, score: Term, positive: Term, sums: Sequence[RankSum], given: Condition) -> Number:
        refuse_intervals(*(each.term for each in sums))
        view, (score, positive) = self._dispatch([score, positive], given)
        return view.rank_sums(score, positive, *sums)

    def units(self, terms: Sequence[Term], given: Condition, degree: int = 3) -> Units:
        view, terms = self._dispatch_units(terms, given)
        return view.units(*terms, degree=degree)

    def placement_units(self, scores: Sequence[Term], positive: Term, given: Condition) -> Units:
        view, (positive, *scores) = self._dispatch_units([positive, *scores], given)
        return view.placement_units(scores, positive)

    def _dispatch_units(
        self, terms: Sequence[Term], given: Condition
    ) -> tuple["View | Scan", Sequence[Term]]:
        """Scan for clusters and weights, which the cube has summed together."""
        if not self._data.dataset.cluster and self._data.dataset.weight == TRUE:
            return self._dispatch(terms, given)
        question = self._question(terms, given)
        return Scan(question), question.terms

    def size(self, given: Condition) -> Size:
        question = self._question([], given)
        selected, group = question.checked(question.tally()), question.group
        rows = selected.rows(group)
        count = effective = float(np.sum(np.asarray(rows.counts)))
        if count and self._data.dataset.weight != TRUE:
            effective = float(np.sum(rows.weight.value) ** 2 / np.sum(rows.columns[SQUARES]))
        dropped, ungrouped, _ = selected.lacking(group)
        return Size(
            int(count), effective, dropped, ungrouped, dropped > count and selected.is_mostly_dropped(group)
        )

    def collected(self) -> int:
        if self._data.dataset.count == TRUE:
            return self._data.dataset.profile.rows
        return int(np.sum(np.asarray(self._data.summary(Request(frozenset())).rows.counts)))

    def dropped_in(self, event: Term, given: Condition) -> int:
        question = self._question([event], given)
        return self._data.select(question.scope, question.tally()).dropped_in(
            question.terms[0], question.group
        )


@record
class Question:
    """Prepared terms, and the rows that they are asked about."""

    data: DataDistribution
    terms: tuple[Term, ...]
    scope: RowFilter
    cubed: frozenset[str] | None  # the columns that it reads, if the cube can answer
    group: Group

    def summary(self) -> Summary:
        """Request the rows grouped by the terms."""
        keys = frozenset(term for term in self.terms if not isinstance(term, Constant))
        return self.data.summary(Request(self.scope.keys | keys))

    def tally(self) -> Source:
        return self.summary() if self.cubed is None else self.cubed

    def view(self, source: Source) -> View:
        selected = self.checked(source)
        return View(selected.table, selected.condition(self.group))

    def checked(self, source: Source) -> SelectedRows:
        """Select the rows. Raise if there are none at all, or if one that is not dropped lacks a cell."""
        data, selected = self.data, self.data.select(self.scope, source)
        if data.missing != "drop":
            for index, count in enumerate(selected.lacking(self.group).by_gap):
                name, lacks = self.scope.gaps[index]
                if count and data.missing == "unknown":
                    raise Undefined(f'column "{name}" has {count:,} unknown cell{"s" * (count > 1)}')
                if count:
                    raise self._missing_cells(name, lacks, selected.lacking(()).by_gap[index])
        if selected.is_empty and not len(selected.rows(self.group)):
            cause = "have a count or a weight above 0" if self.scope.where == TRUE else 'meet "where"'
            raise Fault("no-rows", f"no rows of {data.dataset.source.label} {cause}", data.span)
        return selected

    def _missing_cells(self, name: str, lacks: Term, count: int) -> Fault:
        """Describe the missing cells of all groups, and not just those of the first that has one."""
        data = self.data
        possible = all_of([self.scope.met, apply(">", data.dataset.mass, 0)])
        program = data.dataset.program()
        test = f"{program.value(lacks).sql} = 1 AND coalesce({program.value(possible).sql}, 1) = 1"
        hint = "add missing: drop to leave such rows out"
        if data.dataset.column(name).variable.outcomes is None:
            hint += "; if a blank means 0, write if(missing(x), 0, x)"
        if data.missing == "keep":
            hint = "missing: keep cannot stand in for a number; use missing: drop"
        return missing_cells(name, count, data.dataset.first(program, name, test), hint)


@record
class Scan:
    """Answer a question as a `View` would, by SQL. Each method raises `Pending` until its scan has run."""

    question: Question

    def joint(self, *terms: Term) -> Joint:
        summary = self.question.summary()
        return self.question.view(summary).joint(*map(summary.key, terms))

    def means(self, *terms: Term) -> Number:
        summary, rows = self._summarise(terms)
        return Number.stack([mean(rows.p, rows.values(summary.of(term))) for term in terms])

    def comoments(self, *products: Sequence[Term]) -> Number:
        """Pool the co-moments of the summary's rows, by expanding ∏(deviation in a row + its shift)."""
        terms = self.question.terms
        summary, rows = self._summarise(
            terms, (part for each in products for part, _ in factors(each) if part)
        )
        shifts = {
            term: rows.compute(summary.of(term, "centre")) - mean(rows.p, rows.values(summary.of(term)))
            for term in terms
        }

        def comoment(product: Sequence[Term]) -> Number:
            parts = (
                reduce(mul, map(shifts.__getitem__, rest), rows.compute(summary.product(part)))
                for part, rest in factors(product)
            )
            return mean(rows.p, reduce(add, parts))

        return Number.stack(list(map(comoment, products)))

    def extent(self, term: Term) -> Number:
        summary, rows = self._summarise([term], ends=True)
        return Number.stack(
            [rows.extent(summary.of(term, "low"))[0], rows.extent(summary.of(term, "high"))[1]]
        )

    def quantile(self, term: Term, level: Number) -> Number:
        return self._tail(term, level).edge

    def tail_mean(self, term: Term, level: Number) -> Number:
        return self._tail(term, level).mean

    def placements(self, score: Term, positive: Term) -> Placements:
        return self._ranks(score, positive, ()).placements

    def rank_sums(self, score: Term, positive: Term, *sums: RankSum) -> Number:
        return defined(self._ranks(score, positive, sums).sums)

    def placement_units(self, scores: Sequence[Term], positive: Term) -> Units:
        units, scope = self.question.data.placement_units, self.question.scope
        asked = tuple(Ordering(scope.complete, scope.by, score, positive) for score in scores)
        units.setdefault(asked)
        group = self._group_key()
        return units.ask(asked)[group]

    def units(self, *terms: Term, degree: int) -> Units:
        units, scope = self.question.data.units, self.question.scope
        asked = UnitsQuestion(scope.complete, scope.by, terms, degree)
        units.setdefault(asked)
        group = self._group_key()
        return units.ask(asked)[group]

    def _summarise(
        self, terms: Iterable[Term], products: Iterable[tuple[Term, ...]] = (), ends: bool = False
    ) -> tuple[Summary, Rows]:
        question = self.question
        summary = question.data.summary(
            Request(question.scope.keys, frozenset(terms), frozenset(products), ends)
        )
        return summary, question.checked(summary).rows(question.group)

    def _tail(self, term: Term, level: Number) -> Tail:
        tails, scope = self.question.data.tails, self.question.scope
        asked = Ordering(scope.complete, scope.by, term), Constant.of(1 - level)
        tails.setdefault(asked)  # queued before the summary is asked for, so that one fetch runs both
        group = self._group_key()
        return tails.ask(asked)[group]

    def _ranks(self, score: Term, positive: Term, sums: tuple[RankSum, ...]) -> Ranks:
        ranks, scope = self.question.data.ranks, self.question.scope
        asked = Ordering(scope.complete, scope.by, score, positive), sums
        ranks.setdefault(asked)
        group = self._group_key()
        if group not in ranks.ask(asked):
            raise Undefined("only one class occurs")
        return ranks.ask(asked)[group]

    def _group_key(self) -> Group:
        """Return the group's key as SQL computes it. Raise if it is empty or a term is undefined in it."""
        question, by = self.question, self.question.scope.by
        terms = [term for term in question.terms if not isinstance(term, Column)]  # a cell is never undefined
        cubed = question.data.cubed(terms, question.scope)
        is_local = isinstance(question.data.dataset.engine, DuckDB)  # in Spark, a scan shows if rows change
        if is_local and cubed is not None and all(isinstance(term, Column) for term in by):
            rows = question.checked(cubed).rows(question.group)
        else:
            summary, rows = self._summarise(terms)
            terms, by = [summary.of(term, "low") for term in terms], tuple(map(summary.key, by))
        shares = rows.p
        for term in terms:
            mean(shares, rows.values(term))
        keys = [np.unique(rows.compute(term).value) for term in by]
        if any(len(each) > 1 for each in keys):
            raise Undefined("the values of the group differ by rounding; cut them with bins")
        return tuple(float(each[0]) for each in keys)
