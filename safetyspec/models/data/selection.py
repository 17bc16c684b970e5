"""Which rows a question is about, and what becomes of those that lack a cell."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.model import Condition
from safetyspec.core.records import record
from safetyspec.core.terms import TRUE, Constant, Term, all_of, apply, columns, conjuncts, leaves
from safetyspec.models.data import gaps
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.orderings import Group
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table


@record
class Scope:
    """A condition without the values of its group, which is the same for all groups."""

    where: Term
    met: Term  # `where` and the events
    by: tuple[Term, ...]
    gaps: tuple[tuple[str, Term], ...]  # columns, each with an event that its cell is read and missing

    @cached_property
    def keys(self) -> frozenset[Term]:
        terms = (self.where, self.met, *self.by, *(event for _, event in self.gaps))
        return frozenset(term for term in terms if not isinstance(term, Constant))

    @cached_property
    def complete(self) -> Term:
        """That a row meets the condition and lacks no cell."""
        return all_of([*conjuncts(self.met), *(apply("not", event) for _, event in self.gaps)])


def prepared(dataset: Dataset, term: Term) -> Term:
    """The term as it is computed on data."""
    if any(isinstance(leaf, Constant) and leaf.reach for leaf in leaves(term)):
        hint = "list its possible values instead, as in possible: [0.3, 0.4, 0.5]"
        raise Fault("interval-in-data", "an interval cannot be part of what is read from data", hint=hint)
    kept = {name: code for name in columns(term) if (code := dataset.column(name).kept) is not None}
    return gaps.filled(term, kept)


def scope_of(
    dataset: Dataset, where: Term, events: Iterable[Term], by: Iterable[Term], reads: Iterable[Term]
) -> Scope:
    where, met = prepared(dataset, where), prepared(dataset, all_of([*conjuncts(where), *events]))
    by = tuple(prepared(dataset, term) for term in by)
    lacking = {
        (name, gaps.lacks(term, name)): None
        for term in (dataset.mass, met, *by, *reads)
        for name in sorted(gaps.read_directly(term))
        if dataset.column(name).gaps
    }
    return Scope(where, met, by, tuple(lacking))


class Selection:
    """A scope applied to rows in memory, in which `key` gives what stands for each of its terms."""

    def __init__(self, scope: Scope, rows: Rows, key: Callable[[Term], Term]) -> None:
        self._met, self._by = key(scope.met), tuple(map(key, scope.by))
        self.is_empty = not np.any(rows.compute(key(scope.where)).value == 1)
        lacks = np.array([rows.compute(key(event)).value == 1 for _, event in scope.gaps], bool)
        lacks = lacks.reshape(len(scope.gaps), len(rows))
        lacking = lacks.any(axis=0)
        self.table = Table(rows[~lacking])
        doubtful = lacking & (rows.compute(self._met).value != 0)
        self._lacks, self._lacking = lacks[:, doubtful], rows[doubtful]
        self._groups = [self._lacking.compute(term).value for term in self._by]

    def condition(self, group: Group) -> Condition:
        return Condition(() if self._met == TRUE else (self._met,), tuple(zip(self._by, group, strict=True)))

    def lacking(self, group: Group) -> tuple[int, Sequence[int]]:
        """How many rows that may be in a group lack a cell, in all and for each of the scope's gaps."""
        counts = np.asarray(self._lacking.counts)
        for keys, value in zip(self._groups, group, strict=True):
            counts = counts * (np.isnan(keys) | np.isclose(keys, value, rtol=1e-14, atol=0))
        return int(counts.sum()), (self._lacks @ counts).astype(int).tolist()
