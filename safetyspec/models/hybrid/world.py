"""A written network in one world."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import count

import numpy as np

from safetyspec.core.batch import Members, Unbatched
from safetyspec.core.graph import Graph
from safetyspec.core.model import Resolve
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, Term, columns, leaves, substitute
from safetyspec.models.hybrid.divorce import Divorce
from safetyspec.models.hybrid.nodes import EqualsNode, LawNode, Node, PmfNode, parameters, reader
from safetyspec.models.hybrid.tables import scaled, tabulate
from safetyspec.models.law.base import Law, LawCall
from safetyspec.models.law.pieces import Pieces, masses, with_logarithms
from safetyspec.models.network.discrete import DiscreteNetwork

_REMEMBERED, _OVERHEAD = 2**14, 32  # cells of one node's tables, and what any table costs in cells


def _in_batch(terms: Iterable[Term]) -> bool:
    return any(isinstance(each, Constant) and isinstance(each.enclosure, Members) for each in terms)


class Structure:
    """What the worlds of a network share. An `equals` node with no list of outcomes is an alias."""

    def __init__(self, order: Sequence[str], nodes: Mapping[str, Node]) -> None:
        self.nodes = dict(nodes)
        self.aliases: dict[str, Term] = {}
        self.formulas: dict[str, Sequence[Term]] = {}  # of the nodes whose terms read other nodes
        self.laws: set[str] = set()  # with no list of outcomes
        self.dependent: set[str] = set()  # the laws whose arguments read other nodes
        self.mixed: set[str] = set()  # both kinds, and their descendants
        self._parents: dict[str, tuple[str, ...]] = {}
        for name in order:
            node = nodes[name]
            if isinstance(node, EqualsNode) and node.size is None:
                self.aliases[name] = self.written_out(node.term)
                continue
            if isinstance(node, EqualsNode) or node.reads_parent:
                self.formulas[name] = [self.written_out(term) for term in node.terms]
            if name in self.formulas and not isinstance(node, LawNode):
                divorce = Divorce(lambda name: self.nodes[name].size, partial(self._add_part, name))
                self.formulas[name] = list(map(divorce.narrowed, self.formulas[name]))
            self._link(name)
        self.graph = Graph(self._parents)
        self.inputs = cache(self._inputs)
        self.tables: dict[object, dict[tuple[Term, ...], Number]] = {}  # by the values of their inputs

    def _link(self, name: str) -> None:
        """Enter a node in the graph, after all that it reads."""
        node, read = self.nodes[name], sorted(columns(*self.formulas.get(name, ())))
        self._parents[name] = tuple(dict.fromkeys((*node.parents, *read)))
        if node.size is None:
            self.laws.add(name)
        if isinstance(node, LawNode) and node.reads_parent:
            self.dependent.add(name)
        if node.size is None or name in self.dependent or not self.mixed.isdisjoint(self._parents[name]):
            self.mixed.add(name)

    def _add_part(self, whole: str, term: Term, size: int) -> Column:
        """Add a node for a part of the formula of the node `whole`."""
        names = (f"part {number} of {whole}" for number in count(len(self.nodes)))
        name = next(name for name in names if name not in self.nodes)
        self.nodes[name], self.formulas[name] = EqualsNode(self.nodes[whole].span, size, term), [term]
        self._link(name)
        return Column(name)

    def _inputs(self, name: str) -> tuple[Term, ...]:
        """Collect the unknowns and statistics in a node's own terms."""
        return tuple(dict.fromkeys(leaves(*parameters(self.formulas.get(name) or self.nodes[name].terms))))

    def written_out(self, term: Term) -> Term:
        if not self.aliases:
            return term
        return substitute(
            term, lambda leaf: self.aliases.get(leaf.name, leaf) if isinstance(leaf, Column) else leaf
        )

    @cached_property
    def discrete(self) -> Graph:
        """The subgraph of the nodes that have a list of outcomes, as all their ancestors do."""
        return Graph({name: its for name, its in self.graph.parents.items() if name not in self.mixed})


class World:
    def __init__(self, structure: Structure, resolve: Resolve) -> None:
        self.structure, self._resolve = structure, resolve
        self.laws, self.formulas, self.table = cache(self._laws), cache(self._formulas), cache(self._table)

    @cached_property
    def discrete(self) -> DiscreteNetwork:
        return DiscreteNetwork(self.structure.discrete, self.table)

    def mapped(self, change: Callable[[Term], Term]) -> "World":
        return World(self.structure, lambda term: change(self._resolve(term)))

    @property
    def widest(self) -> "Widest":
        return Widest(self.structure, self._resolve)

    def written_out(self, term: Term) -> Term:
        return self._resolve(self.structure.written_out(term)) if self.structure.aliases else term

    def resolved(self, term: Term) -> Term:
        """Expand the aliases in a term of a node, and fill in its unknowns."""
        return self._resolve(self.structure.written_out(term))

    def inputs_of(self, names: Iterable[str]) -> list[Term]:
        """List what the unknowns of these nodes and of their ancestors are here."""
        structure = self.structure
        return [
            self._resolve(leaf)
            for name in structure.graph.ancestors(names)
            for leaf in structure.inputs(name)
        ]

    def refuse_batch(self, *terms: Term) -> None:
        """Raise `Unbatched` if the terms are asked in a batch, for a method that judges only one world."""
        if _in_batch(leaves(*terms, *self.inputs_of(columns(*terms)))):
            raise Unbatched

    def sizes(self, names: Sequence[str]) -> dict[str, int]:
        return {name: self.structure.nodes[name].size or 0 for name in names}

    def call(self, name: str, row: int) -> LawCall:
        """Return the law of one row of a node, with the unknowns filled in and other nodes left to read."""
        node = self.structure.nodes[name]
        assert isinstance(node, LawNode)
        return node.calls[row].mapped(self.resolved)

    def _laws(self, name: str) -> list[Law]:
        node = self.structure.nodes[name]
        assert isinstance(node, LawNode)
        return [call.at(self._resolve) for call in node.calls]

    def _formulas(self, name: str) -> list[Term]:
        return [self._resolve(term) for term in self.structure.formulas[name]]

    def _table(self, name: str) -> Number:
        """Tabulate a node with only discrete parents, reusing the table of any world with the same inputs."""
        known = self.structure.tables.setdefault((name, type(self)), {})
        key = tuple(map(self._resolve, self.structure.inputs(name)))
        if (table := known.get(key)) is None:
            table = self._tabulated(name)
            if len(known) * (table.value.size + _OVERHEAD) < _REMEMBERED and not _in_batch(key):
                known[key] = table
        return table

    def _tabulated(self, name: str) -> Number:
        node, sizes = self.structure.nodes[name], self.sizes(self.structure.graph.parents[name])
        assert node.size is not None
        if isinstance(node, LawNode):
            k = np.arange(node.size)
            rows = Number.stack(
                [
                    with_logarithms(masses(law, Pieces(Number.exact(k - 1), Number.exact(k))))
                    for law in self.laws(name)
                ]
            )
        elif isinstance(node, PmfNode) and not node.reads_parent:
            rows = scaled(node.cells.at(self._resolve).reshape(-1, node.size))
        else:
            return tabulate(name, node, self.formulas(name), sizes, reader, proves=isinstance(self, Widest))
        return rows.reshape(*sizes.values(), node.size)


class Widest(World):
    """A box of worlds for proving tables valid, in which each law has the union of its supports."""

    has_widened = False

    def _laws(self, name: str) -> list[Law]:
        laws = super()._laws(name)
        stretches = (stretch for law in laws for stretch in (law.support, *law.holes))
        self.has_widened |= any(end.enclosure for stretch in stretches for end in stretch)
        return [law.widest() for law in laws]
