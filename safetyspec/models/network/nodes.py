"""The nodes that inference works on: a network's own, and summaries that stand for parts of wide terms.

`a or b or …` over forty nodes has 2^40 cases and two values. A summary is a new node that holds the value
of a few of them, so that the whole becomes a chain of small tables.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from safetyspec.core import functions
from safetyspec.core.graph import Graph
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.operators import BOOLEAN, VARIADIC
from safetyspec.core.terms import (
    Apply,
    Column,
    Constant,
    Term,
    apply,
    columns,
    evaluate,
    look_up,
    substitute,
)
from safetyspec.models.network.factors import Factor, factor
from safetyspec.models.network.plan import check_size

WIDE = 2**8  # cases of a term
_SUMMARY_CELLS = 2**22
_ERROR_OF_ONE = Constant(0.0, 1.0)


class Nodes:
    """Factors know a node by its number, which is its place in the topological order."""

    def __init__(self, graph: Graph, table: Callable[[str], Number], values: Mapping[str, Array]) -> None:
        self._graph, self._table, self._values = graph, table, values
        self.names = list(graph.order)
        self.numbers = dict(graph.position)
        self._factors: dict[int, Factor] = {}
        self._tabulations: dict[object, Number] = {}
        self._summaries: dict[Term, Term] = {}

    def factor(self, number: int) -> Factor:
        """A node's conditional table."""
        if number not in self._factors:
            name = self.names[number]
            scope = (*map(self.numbers.__getitem__, self._graph.parents[name]), number)
            self._factors[number] = factor(scope, self._table(name))
        return self._factors[number]

    def ancestral(self, numbers: Iterable[int]) -> list[Factor]:
        """The tables of these nodes and of their ancestors. All others sum to 1."""
        found = set(numbers)
        queue = list(found)
        for number in queue:
            for parent in self.factor(number).scope:
                if parent not in found:
                    found.add(parent)
                    queue.append(parent)
        return [self._factors[number] for number in sorted(found)]

    def size(self, number: int) -> int:
        return int(self.factor(number).cells.shape[-1])

    def values(self, number: int) -> Array:
        values = self._values.get(self.names[number])
        return np.arange(float(self.size(number))) if values is None else np.asarray(values, float)

    def scope(self, *terms: Term) -> tuple[int, ...]:
        return tuple(sorted(map(self.numbers.__getitem__, columns(*terms))))

    def cases(self, *terms: Term) -> int:
        return math.prod([self.size(self.numbers[name]) for name in columns(*terms)])

    def tabulated(self, term: Term) -> tuple[tuple[int, ...], Number]:
        """The nodes that a term reads and that vary, and its value with one axis for each."""
        read = self.scope(term)
        check_size(math.prod(map(self.size, read)))
        values = [*map(self.values, read)]
        # Without their names, most events of a network are alike, and one table serves them all.
        axes: dict[Term, Term] = {
            Column(self.names[each]): Column(str(axis)) for axis, each in enumerate(read)
        }
        key = substitute(term, lambda leaf: axes.get(leaf, leaf)), *(each.tobytes() for each in values)
        if key not in self._tabulations:
            self._tabulations[key] = _tabulate(key[0], values)
        return tuple(number for number in read if self.size(number) > 1), self._tabulations[key]

    def narrowed(self, terms: Sequence[Term]) -> Sequence[Term]:
        """Terms with the same joint distribution, over as few cases as can be had."""
        if self.cases(*terms) <= WIDE:
            return terms
        narrow = [self.narrow(term) for term in terms]
        return min(terms, narrow, [*map(self._summary, narrow)], key=lambda each: self.cases(*each))

    def narrow(self, term: Term) -> Term:
        if not isinstance(term, Apply) or self.cases(term) <= WIDE:
            return term
        arguments = [self.narrow(argument) for argument in term.arguments]
        if term.operator not in VARIADIC:
            return apply(term.operator, *map(self._summary, arguments), table=term.table)
        parts: list[Term] = []
        while arguments and self.cases(*parts) <= _SUMMARY_CELLS:
            argument = arguments.pop(0)
            if parts and self.cases(*parts, argument) > WIDE:
                so_far = apply(term.operator, *parts)
                if (summary := self._summary(so_far)) != so_far:
                    parts = [summary]
                argument = self._summary(argument)
            parts.append(argument)
        return apply(term.operator, *parts, *arguments)

    def _summary(self, term: Term) -> Term:
        """The same term as a function of one new node, if it has clearly fewer values than cases."""
        if not isinstance(term, Apply) or not 2 < self.cases(term) <= _SUMMARY_CELLS:
            return term
        if term not in self._summaries:
            self._summaries[term] = self._summarise(term)
        return self._summaries[term]

    def _summarise(self, term: Apply) -> Term:
        scope, result = self.tabulated(term)
        if result.enclosure is not None:
            if term.operator not in BOOLEAN or not defined(result):
                return term
            sides = Number.stack([functions.negation(result), result])
            return self._add(scope, sides.rearranged(lambda array: np.moveaxis(array, 0, len(scope))))
        values, codes = np.unique(result.value.ravel(), return_inverse=True)
        if 4 * len(values) > 3 * len(codes) or len(values) * len(codes) > _SUMMARY_CELLS:
            return term
        errors = np.zeros(len(values))
        np.maximum.at(errors, codes, result.error.ravel())
        node = self._add(scope, Number.exact(codes.reshape(*result.value.shape, 1) == np.arange(len(values))))
        if not errors.any():
            return look_up(node, values)
        return apply("+", look_up(node, values), apply("*", look_up(node, errors), _ERROR_OF_ONE))

    def _add(self, parents: Sequence[int], table: Number) -> Column:
        number = len(self.names)
        name = f"\0{number}"  # no name in a spec or a file can hold this character
        self.names.append(name)
        self.numbers[name] = number
        self._factors[number] = factor((*parents, number), table)
        return Column(name)


def _tabulate(term: Term, values: Sequence[Array]) -> Number:
    """Over all combinations of columns that the term names by position. One of length 1 gets no axis."""
    grid = np.ix_(*(column for column in values if len(column) > 1))
    axes = iter(grid)
    cells: dict[Term, Number] = {
        Column(str(index)): Number.of(next(axes) if len(column) > 1 else column[0])
        for index, column in enumerate(values)
    }
    table, shape = evaluate(term, cells.__getitem__), tuple(axis.size for axis in grid)
    own = np.ndim(table.value)
    return table.rearranged(lambda array: np.broadcast_to(array, shape + np.shape(array)[own:]))


def defined(truth: Number) -> bool:
    """In every case and in every world."""
    return not np.isnan(truth.value + truth.bounds.low + truth.bounds.high).any()
