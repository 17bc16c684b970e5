"""Simulate a sample from a model: by inversion for a table, and by ancestral sampling for a network.

Each variable has a random stream of its own. So a question draws only what it reads, and gets the same rows
as any other question, in every world and under every `do`.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition, Distribution, Model, Resolve, Size
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import Column, Term, Variable, columns, evaluate
from safetyspec.models.hybrid.network import HybridNetwork
from safetyspec.models.hybrid.nodes import EqualsNode, LawNode, PmfNode
from safetyspec.models.hybrid.world import World
from safetyspec.models.network.plan import check_size
from safetyspec.models.rows import Listed, Rows
from safetyspec.models.table import Table

_BATCH = 2**16  # rows of a node that are drawn at once
Levels = Callable[[str], Array]  # a uniform number in (0, 1) for each row, from the stream of that name


@entity
class DrawnDistribution(Distribution):
    source: Distribution
    variables: Mapping[str, Variable]
    count: int
    seed: int
    cautions: tuple[str, ...] = ()

    def parameters(self, columns: frozenset[str]) -> Iterable[Term]:
        return self.source.parameters(columns)

    def model(self, resolve: Resolve) -> Model:
        varies = any(True for _ in self.parameters(frozenset(self.variables)))
        return self._drawn(resolve) if varies else self._only_model

    @cached_property
    def _only_model(self) -> Model:
        return self._drawn(lambda term: term)

    def _drawn(self, resolve: Resolve) -> Model:
        model = self.source.model(resolve)
        if isinstance(model, HybridNetwork):
            nodes = _Ancestral(model.world, self._levels, self.count)
            return Draws(model, lambda name: self._in_range(name, nodes.column(name)), self.count)
        axes = {name: axis for axis, name in enumerate(self.variables)}
        joint = model.joint(list(map(Column, self.variables)), Condition())
        chosen = np.searchsorted(np.cumsum(joint.p.value)[:-1], self._levels(""))
        return Draws(model, lambda name: joint.keys[chosen, axes[name]], self.count)

    def _in_range(self, name: str, values: Array) -> Array:
        low, high = self.variables[name].between or (-np.inf, np.inf)
        if (outside := values[(values < low) | (values > high)]).size:
            message = f"a draw of {name} is {figure(outside[0], (low, high))}, which is not in its range"
            raise Fault("out-of-range", message, hint='widen its "between"')
        return values

    def _levels(self, stream: str) -> Array:
        """Draw from PCG64's raw bits, which unlike its methods are the same in every version of numpy."""
        key = int.from_bytes(hashlib.sha256(stream.encode()).digest())
        bits = np.random.PCG64([self.seed, key]).random_raw(self.count)
        return ((bits >> np.uint64(12)) + 0.5) / 2**52


class Draws(Listed):
    """Rows whose columns are drawn from the model `source` when first read."""

    def __init__(self, source: Model, column: Callable[[str], Array], count: int) -> None:
        self.source, self._column, self._ones = source, column, np.ones(count)
        self._table = lru_cache(2)(self._with_columns)

    def _with_columns(self, names: frozenset[str]) -> Table:
        check_size(len(names) * len(self._ones))
        cells = {name: np.asarray(self._column(name), float) for name in names}
        return Table(Rows(cells, Number.exact(self._ones), self._ones))

    def rows(self, terms: Sequence[Term], given: Condition) -> Rows:
        return self._table(columns(*terms, *given.all_events)).rows(terms, given)

    def size(self, given: Condition) -> Size | None:
        count = len(self.rows((), given)) if given.all_events else len(self._ones)
        return Size(count, count)


class _Ancestral:
    """Draw each node of a network given its parents."""

    def __init__(self, world: World, levels: Levels, count: int) -> None:
        self._world, self._levels, self._count = world, levels, count
        self._drawn: dict[str, Array] = {}

    def column(self, name: str) -> Array:
        term, graph = self._world.written_out(Column(name)), self._world.structure.graph
        for node in sorted(
            graph.ancestors(columns(term)) - self._drawn.keys(), key=graph.position.__getitem__
        ):
            self._drawn[node] = self._node(node)
        if isinstance(term, Column):
            return self._drawn[term.name]
        return self._computed(term, np.arange(self._count))

    def _reader(self, rows: Array) -> Callable[[Term], Number]:
        @cache
        def read(leaf: Term) -> Number:
            assert isinstance(leaf, Column)
            return Number.exact(self._drawn[leaf.name][rows])

        return read

    def _computed(self, term: Term, rows: Array) -> Array:
        return evaluate(term, self._reader(rows)).repeated(len(rows)).value

    def _node(self, name: str) -> Array:
        """Draw a node in batches, whose rows share the outcomes of the parents that it is nested by."""
        node, levels = self._world.structure.nodes[name], self._levels(name)
        table_row = np.zeros(self._count, np.intp)
        for parent, size in self._world.sizes(node.parents).items():
            table_row = table_row * size + self._drawn[parent]
        order = np.argsort(table_row, kind="stable")
        starts = np.union1d(np.flatnonzero(np.diff(table_row[order])) + 1, range(_BATCH, self._count, _BATCH))
        values = np.empty(self._count)
        for rows in np.split(order, starts.astype(np.intp)):
            values[rows] = self._batch(name, int(table_row[rows[0]]), rows, levels[rows])
        if np.isnan(values).any():
            raise Undefined(f"{name} is undefined in some of the draws")
        return values if node.size is None else values.astype(np.min_scalar_type(node.size))

    def _batch(self, name: str, table_row: int, rows: Array, levels: Array) -> Array:
        world, node = self._world, self._world.structure.nodes[name]
        if isinstance(node, LawNode):
            return world.call(name, table_row).evaluated(self._reader(rows)).quantiles(levels)
        if isinstance(node, EqualsNode):
            return np.rint(self._computed(world.formulas(name)[0], rows))
        assert isinstance(node, PmfNode)
        if not node.reads_parent:
            cells = world.table(name).value.reshape(-1, node.size)[table_row]
            return np.searchsorted(np.cumsum(cells)[:-1] / cells.sum(), levels)
        formulas = world.formulas(name)[table_row * node.size : (table_row + 1) * node.size]
        below = np.cumsum([np.maximum(self._computed(cell, rows), 0) for cell in formulas], 0)
        codes = np.sum(below[:-1] < levels * below[-1], 0)
        return np.where(np.isfinite(below[-1]), codes, np.nan)
