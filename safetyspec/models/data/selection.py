"""Select the rows that a question is about, and account for those with a missing cell."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.model import Condition
from safetyspec.core.records import record
from safetyspec.core.terms import TRUE, Constant, Term, all_of, apply, columns, conjuncts, leaves
from safetyspec.models.data import gaps
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.orderings import Group
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table


@record
class RowFilter:
    """A condition without the values of its group, so that all groups share it."""

    where: Term
    met: Term  # `where` and the events
    by: tuple[Term, ...]
    gaps: tuple[tuple[str, Term], ...]  # columns, each with an event that its cell is read and missing
    # `met` in steps, if there are gaps: what needs no missing cell, and then each event that may.
    steps: tuple[Term, ...] = ()

    @cached_property
    def keys(self) -> frozenset[Term]:
        terms = (self.where, self.met, *self.by, *self.steps, *(event for _, event in self.gaps))
        return frozenset(term for term in terms if not isinstance(term, Constant))

    @cached_property
    def complete(self) -> Term:
        """Return the event that a row meets the condition and has no missing cell."""
        return all_of([*conjuncts(self.met), *(apply("not", event) for _, event in self.gaps)])


def refuse_intervals(*terms: Term) -> None:
    if any(isinstance(leaf, Constant) and leaf.enclosure for leaf in leaves(*terms)):
        hint = "list its possible values instead, as in possible: [0.3, 0.4, 0.5]"
        raise Fault("interval-in-data", "an interval cannot be part of what is read from data", hint=hint)


def prepared(dataset: Dataset, term: Term) -> Term:
    """Rewrite a term so that, under `missing: keep`, a missing cell reads as an outcome."""
    refuse_intervals(term)
    kept = {name: code for name in columns(term) if (code := dataset.column(name).kept) is not None}
    return gaps.filled(term, kept)


def filter_of(
    dataset: Dataset, where: Term, events: Iterable[Term], by: Iterable[Term], reads: Iterable[Term]
) -> RowFilter:
    where, met = prepared(dataset, where), prepared(dataset, all_of([*conjuncts(where), *events]))
    by = tuple(prepared(dataset, term) for term in by)
    lacking = {
        (name, gaps.lacks(term, name)): None
        for term in (dataset.mass, met, *by, *reads)
        for name in sorted(gaps.read_directly(term))
        if dataset.column(name).gaps
    }
    return RowFilter(where, met, by, tuple(lacking), _steps(dataset, met) if lacking else ())


def _steps(dataset: Dataset, met: Term) -> tuple[Term, ...]:
    events = list(conjuncts(met))
    unsure = [each for each in events if any(dataset.column(name).gaps for name in gaps.read_directly(each))]
    return all_of(each for each in events if each not in unsure), *unsure


class IncompleteRows(NamedTuple):
    rows: int
    ungrouped: int  # those of them whose group is not known
    by_gap: Sequence[int]  # for each of the filter's `gaps`


class SelectedRows:
    """A `RowFilter` applied to rows in memory. `key` maps each of its terms to a term over those rows."""

    def __init__(self, row_filter: RowFilter, rows: Rows, key: Callable[[Term], Term]) -> None:
        self._met, self._by = key(row_filter.met), tuple(map(key, row_filter.by))
        where = key(row_filter.where)
        self.is_empty = not (len(rows) if where == TRUE else np.any(rows.compute(where).value == 1))
        lacks = np.array([rows.compute(key(event)).value == 1 for _, event in row_filter.gaps], bool)
        lacks = lacks.reshape(len(row_filter.gaps), len(rows))
        lacking = lacks.any(axis=0)
        self.table = Table(rows[~lacking])
        self._rows, self._complete, self._key, self._steps = rows, ~lacking, key, row_filter.steps
        self._computed: dict[Term, Array] = {}
        doubtful = np.flatnonzero(lacking)
        if len(doubtful):
            doubtful = doubtful[rows.compute(self._met).value[doubtful] != 0]
        keys = [rows.compute(term).value[doubtful] for term in self._by]
        order = np.argsort(keys[0]) if keys else slice(None)  # so that a group's rows can be looked up
        self._keys = [each[order] for each in keys]
        self._doubtful = doubtful[order]
        self._lacks, self._counts = lacks[:, doubtful][:, order], np.asarray(rows.counts)[doubtful][order]

    def condition(self, group: Group) -> Condition:
        return Condition(() if self._met == TRUE else (self._met,), tuple(zip(self._by, group, strict=True)))

    def rows(self, group: Group) -> Rows:
        return self.table.rows((), self.condition(group))

    def lacking(self, group: Group) -> IncompleteRows:
        """Count the rows that have a missing cell and may be in a group. The group () is all of them."""
        if not len(self._counts):
            return IncompleteRows(0, 0, ())
        near = self._near(group[0]) if group else slice(None)
        counts = self._counts[near]
        unsure = np.zeros(len(counts), bool)
        for keys, value in zip((each[near] for each in self._keys), group, strict=False):
            low, high = _around(value)
            counts, unsure = counts * ~((keys < low) | (keys > high)), unsure | np.isnan(keys)
        by_gap = (self._lacks[:, near] @ counts).astype(int).tolist()
        return IncompleteRows(int(counts.sum()), int(counts @ unsure), by_gap)

    def dropped_in(self, event: Term, group: Group) -> int:
        """Count the rows that lack a cell, and are known to be in the group and in the event."""
        near = self._near(group[0]) if group else slice(None)
        rows = self._doubtful[near]
        inside = (self._values(self._met)[rows] == 1) & (self._values(self._key(event))[rows] == 1)
        for keys, value in zip(self._keys, group, strict=True):
            inside &= _matching(keys[near], value)
        return int(self._counts[near] @ inside)

    def is_mostly_dropped(self, group: Group) -> bool:
        """Tell whether a group loses more than half of its rows, by the chain rule.

        The group and then each event narrow the rows in turn. Where a missing cell leaves one of these open
        for a tenth of the rows so far, a tenth of the group is taken to be lost, however small the group is.
        """
        sure, *events = (self._key(step) for step in self._steps)
        counts = np.asarray(self._rows.counts) * (self._values(sure) == 1)
        kept = Fraction(1)
        for term, value in (*zip(self._by, group, strict=True), *((event, 1.0) for event in events)):
            values = self._values(term)
            kept *= _share(counts, ~np.isnan(values))
            counts = counts * _matching(values, value)
        return 2 * kept * _share(counts, self._complete) < 1

    def _values(self, term: Term) -> Array:
        if term not in self._computed:
            self._computed[term] = self._rows.compute(term).value
        return self._computed[term]

    def _near(self, value: float) -> Array:
        """Find the incomplete rows whose first group key is this value, or is missing."""
        keys, (low, high) = self._keys[0], _around(value)
        start, stop = keys.searchsorted(low), keys.searchsorted(high, "right")
        return np.concatenate([np.arange(start, stop), np.arange(keys.searchsorted(np.nan), len(keys))])


def _share(counts: Array, chosen: Array) -> Fraction:
    total = int(counts.sum())
    return Fraction(int(counts @ chosen), total) if total else Fraction(1)


def _matching(keys: Array, value: float) -> Array:
    low, high = _around(value)
    return (keys >= low) & (keys <= high)


def _around(value: float) -> list[float]:
    """Return the interval of numbers that differ from a value only by rounding."""
    return sorted((value * (1 - 1e-14), value * (1 + 1e-14)))
