"""`pmf` and `counts`: a distribution written out cell by cell."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from safetyspec.core.batch import batchable
from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined, runs
from safetyspec.core.model import Condition, Distribution, Factor, Model, Resolve, Size
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import Constant, Term, leaves, substitute
from safetyspec.models.rows import Listed, Rows, first_within

# How many ways to split the rows a table remembers. One requirement needs only a few at a time.
_REMEMBERED = 16
_CELL = "\0cell"  # the column that numbers the cells. No name in a spec can hold this character.


class Table(Listed):
    """Rows held in memory."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows if rows.are_single else rows[~rows.weight.is_zero]
        self._groups: dict[object, tuple[Rows, Mapping[tuple[float, ...], Array]]] = {}

    def rows(self, terms: Sequence[Term], given: Condition) -> Rows:
        by = tuple(term for term, _ in given.group)
        if not by or any(isinstance(leaf, Constant) and leaf.enclosure for leaf in leaves(*by)):
            return self._rows.meeting(given.all_events)
        rows, groups = self._split(given.events, by)
        return rows[groups.get(tuple(value for _, value in given.group), np.zeros(0, np.intp))]

    def _split(
        self, events: tuple[Term, ...], by: tuple[Term, ...]
    ) -> tuple[Rows, Mapping[tuple[float, ...], Array]]:
        """Sort the rows into groups once, so that asking about every group costs one pass in all."""
        if (events, by) not in self._groups:
            if len(self._groups) >= _REMEMBERED:
                del self._groups[next(iter(self._groups))]
            rows = self._rows.meeting(events)
            keys = np.column_stack([rows.keys(term) for term in by])
            order, starts = runs(keys)
            groups = zip(map(tuple, keys[order[starts]].tolist()), np.split(order, starts[1:]), strict=False)
            self._groups[events, by] = rows, dict(groups)
        return self._groups[events, by]

    def quantiles(self, term: Term, levels: Sequence[float], given: Condition) -> list[Number]:
        values, order, above = self.rows([term], given).ranked(term)
        if values.enclosure or above.enclosure:
            return super().quantiles(term, levels, given)
        return [values[at] for at in order[first_within(above, 1 - Number.of(np.array(levels)))]]

    def size(self, given: Condition) -> Size | None:
        if self._rows.counts is None:
            return None
        rows = self.rows((), given)
        assert rows.counts is not None
        if np.any(rows.weight.bounds.low <= 0):
            raise Undefined("how many rows meet the condition depends on an unknown")
        count = int(rows.counts.sum())
        return Size(count, count)


class _TableOverBox(Table):
    """A table over a box of worlds, which keeps the formula of each cell."""

    def __init__(self, rows: Rows, formulas: Sequence[Term], resolve: Resolve) -> None:
        super().__init__(replace(rows, columns={**rows.columns, _CELL: np.arange(len(rows))}))
        self._formulas, self._resolve = formulas, resolve

    def is_product(self, terms: Sequence[Term], factors: Sequence[Factor], given: Condition) -> bool:
        from safetyspec.models import identities

        if any(isinstance(leaf, Constant) and leaf.enclosure for leaf in leaves(*terms, *given.all_events)):
            return False
        rows = self.rows(terms, given)
        if not rows.weight.sum().bounds.low > 0:  # in some world the condition may not be met
            return False
        keys = np.column_stack([rows.keys(term) for term in terms]).tolist()
        cells = [substitute(self._formulas[index], self._if_fixed) for index in rows.columns[_CELL]]
        return identities.is_product(keys, cells, factors)

    def _if_fixed(self, leaf: Term) -> Term:
        """Resolve a leaf, unless it varies over the box."""
        found = self._resolve(leaf)
        return leaf if isinstance(found, Constant) and found.enclosure else found


@entity
class Cells:
    """Probabilities or counts, some of which may depend on the world."""

    terms: Sequence[Term]

    @cached_property
    def formulas(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(term for term in self.terms if not isinstance(term, Constant)))

    @cached_property
    def _fixed(self) -> tuple[Number, Array]:
        """Return the cells with 0 for each formula; and for each cell, 1 + its formula's index, or 0."""
        constants = [term if isinstance(term, Constant) else Constant(0.0) for term in self.terms]
        position = {formula: index for index, formula in enumerate(self.formulas, 1)}
        fixed = Number(
            np.array([cell.value for cell in constants]), np.array([cell.error for cell in constants])
        )
        return fixed, np.array([0 if isinstance(term, Constant) else position[term] for term in self.terms])

    def at(self, resolve: Resolve) -> Number:
        """Evaluate the cells in one world. They were validated, so a negative value is only rounding."""
        cells, positions = self._fixed
        if self.formulas:
            resolved = [term.number for term in map(resolve, self.formulas) if isinstance(term, Constant)]
            cells = cells + Number.stack([Number.exact(0), *resolved])[positions]
        return _not_negative(cells)


@batchable(1)
def _not_negative(cells: Number) -> Number:
    cells = cells.flush_to_zero()
    return Number(cells.value, np.where(cells.value == 0, 0.0, cells.error), cells.enclosure).clipped(
        0, np.inf
    )


@entity
class TableDistribution(Distribution):
    columns: Mapping[str, Array]  # the outcome of each variable in each cell
    cells: Cells
    sample: bool

    def parameters(self, columns: frozenset[str]) -> Iterable[Term]:
        return self.cells.formulas

    def factors(self, columns: frozenset[str]) -> tuple[Sequence[Sequence[Term]], Iterable[Term]]:
        return ((), self.cells.formulas) if self.sample else ([self.cells.formulas], ())

    def takes_batches(self, columns: frozenset[str]) -> bool:
        return not self.sample

    def model(self, resolve: Resolve) -> Model:
        return self._table(resolve) if self.cells.formulas else self._only_table

    @cached_property
    def _only_table(self) -> Table:
        return self._table(lambda term: term)

    def _table(self, resolve: Resolve) -> Table:
        weight = self.cells.at(resolve)
        if not self.sample:
            rows = Rows(self.columns, weight)
            return Table(rows) if weight.enclosure is None else _TableOverBox(rows, self.cells.terms, resolve)
        counts = np.rint(weight.value)
        if weight.enclosure is not None or np.any(np.abs(counts - weight.value) > weight.error):
            raise Fault("bad-cell", "a count must be a whole number in every world")
        return Table(Rows(self.columns, Number.exact(counts), counts))
