"""One question about a network with laws, as a question about a discrete network.

Each law is cut at the question's thresholds, and becomes a node that says which piece it falls in. Where a
pmf is a function of it, one more node says which quadrature point of that piece it is at.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import cache, cached_property, partial
from math import prod
from typing import Literal

import numpy as np

from safetyspec.core.functions import equal
from safetyspec.core.graph import Graph
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.terms import (
    FALSE,
    Apply,
    Column,
    Constant,
    Term,
    all_of,
    apply,
    columns,
    conjuncts,
    evaluate,
    leaves,
    look_up,
    minus,
    substitute,
)
from safetyspec.models.hybrid import weights
from safetyspec.models.hybrid.nodes import Auxiliary, PieceOf, PointOf, combinations, reader
from safetyspec.models.hybrid.tables import tabulate
from safetyspec.models.hybrid.world import World
from safetyspec.models.law import algebra, points
from safetyspec.models.law.algebra import Product, Unsolvable
from safetyspec.models.law.pieces import Pieces, cut, masses, occupied, whole_edges, with_logarithms
from safetyspec.models.law.solve import Beyond, Domain, Solver
from safetyspec.models.network.discrete import DiscreteNetwork
from safetyspec.models.network.plan import check_size


def pin(world: World, event: Term) -> tuple[str, Constant] | None:
    """Recognise an event such as `2 * x = 3`, and return the continuous variable and its value."""
    if not isinstance(event, Apply) or event.operator != "=" or len(read := columns(event)) != 1:
        return None
    (name,) = read
    if name not in world.structure.laws or not world.laws(name)[0].continuous:
        return None
    left, right = sorted(event.arguments, key=lambda side: not columns(side))
    found = (
        algebra.inverse(minus(left, right), name, FALSE)
        if columns(right)
        else algebra.inverse(left, name, right)
    )
    return (name, at) if found and isinstance(at := found[0], Constant) and np.isfinite(at.value) else None


def _unfolded(name: str, at: Constant) -> Term:
    """Write a pinned variable's value as a term that constant folding leaves alone."""
    return apply("if", Column(PieceOf(name)), at, at)


def _is_among(edge: Number, others: Sequence[Number]) -> bool:
    """Test whether the edge equals one of the others in some world."""
    return bool(others) and bool(np.any(equal(Number.stack(others), edge).bounds.high == 1))


@record
class Question:
    """The terms of a question, sorted by what is wanted of them, with aliases written out."""

    events: Sequence[Term] = ()
    discrete: Sequence[Term] = ()  # their outcomes
    numbers: Sequence[Term] = ()  # their ends, or their values at the points
    means: Sequence[Term] = ()
    edges: Mapping[str, Array] = field(default_factory=dict)  # more places to cut at
    pointed: Sequence[str] = ()  # laws that need a node for their point, whatever their children
    # Values to hold continuous variables at. The answer then tells what is possible, and not how likely.
    fixed: Mapping[str, Constant] = field(default_factory=dict)
    # Asks that cells be shown valid throughout a box. Cutting at their zeros and kinks leaves a negative
    # stretch nowhere to hide, and leaving them whole lets a min or a max speak for itself.
    proof: Literal["cut", "whole"] | None = None
    # Lets each end of a listed law be any value in its tail, so that bounds show what may happen out there.
    spans_tails: bool = False

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*self.events, *self.discrete, *self.numbers, *self.means)


class Cut:
    """A question's discretised `network`, and its terms rewritten over that network's nodes.

    A law's own variable remains only in terms that need it as a number. `level` is that of the quadrature.
    """

    def __init__(self, world: World, question: Question, level: int = 0) -> None:
        self.world, self.level, self._question = world, level, question
        self.approximate = False  # whether any points have been laid, so that the level matters
        self.points, self.table = cache(self._points), cache(self._table)
        self.shifts: dict[str, float] = {}  # the logarithm by which a law's weights were scaled down
        structure = world.structure
        self._needed = sorted(
            structure.graph.ancestors(columns(*question.terms)), key=structure.graph.position.__getitem__
        )
        if dependent := structure.dependent.intersection(self._needed):
            raise algebra.coupled(dependent.union(structure.graph.parents[min(dependent)]))
        self._pins = dict(question.fixed)
        self._listed: dict[str, Array] = {}
        self._conditions = [self._pinned(event) for event in question.events]
        self._conditions += [apply("=", Column(PieceOf(name)), 0) for name in question.fixed]
        while True:
            try:
                self._split()
                break
            except Unsolvable as fault:
                if not (counts := [name for name in fault.names if not world.laws(name)[0].continuous]):
                    raise
                self._list(counts[0])
        self._cut()

    def _pinned(self, event: Term) -> Term:
        """Condition by density: `x = 1.5` cuts x into that point, weighed by its density, and all else."""
        if not (found := pin(self.world, event)) or (name := found[0]) in self._pins:
            return event
        self._pins[name] = found[1]
        return apply("=", Column(PieceOf(name)), 0)

    def _list(self, name: str) -> None:
        formulas = (
            term
            for node in self._needed
            if node in self.world.structure.formulas
            for term in self.world.formulas(node)
        )
        constants = [
            abs(leaf.value) for leaf in leaves(*self._question.terms, *formulas) if isinstance(leaf, Constant)
        ]
        far = max((value for value in constants if value < 1e15), default=0.0)
        self._listed[name] = points.listed(
            self.world.laws(name), far, [Column(name)] == [*self._question.discrete]
        )

    def _listed_value(self, name: str) -> Term:
        values, piece = self._listed[name], Column(PieceOf(name))
        found = look_up(piece, values)
        if self._question.spans_tails:
            _, low, high = Domain.of(self.world.laws(name))
            for nth, ends in ((0, (low, values[0])), (len(values) - 1, (values[-2] + 1, high))):
                if ends[0] < ends[1]:
                    tail = Constant.of(Number.exact(values[nth]).between(*ends))
                    found = apply("if", apply("=", piece, nth), tail, found)
        return found

    def check_tails(self, change_nothing: Callable[["Cut"], bool]) -> None:
        """Raise `Undefined` unless the values that a listed law leaves out are shown to `change_nothing`."""
        if not self._listed:
            return
        with suppress(Undefined, Unsolvable):
            if change_nothing(Cut(self.world, replace(self._question, spans_tails=True))):
                return
        raise points.too_far_out(self._listed)

    def _split(self) -> None:
        structure, question = self.world.structure, self._question
        known: dict[Term, Term] = {Column(name): at for name, at in self._pins.items()}
        if algebra.moving(*question.terms, *question.fixed.values()):
            # Over a box of worlds a point may give either outcome, and a constant would list only one.
            known |= {Column(name): _unfolded(name, at) for name, at in question.fixed.items()}
        known |= {Column(name): self._listed_value(name) for name in self._listed}
        self._laws = [name for name in self._needed if name in structure.laws]
        self._solver = solver = Solver(
            {name: Domain.of(self.world.laws(name)) for name in self._laws if Column(name) not in known},
            forks=question.proof != "whole",
        )

        def split(terms: Sequence[Term]) -> list[Term]:
            return [solver.split(substitute(term, lambda leaf: known.get(leaf, leaf))) for term in terms]

        self.events, self.discrete, self.numbers = map(
            split, (self._conditions, question.discrete, question.numbers)
        )
        if read := solver.read_by(*self.discrete):
            raise algebra.Unlisted(read)
        self.means = [algebra.products(term, solver.read_by(term)) for term in split(question.means)]
        for term in self.numbers:
            solver.mark(term, turns=True)
        for factor in (factor for summed in self.means for product in summed for factor in product.values()):
            solver.mark(factor)
        # In a cell a pin is no constant, or the cell would be worked out at once and could underflow unseen.
        known |= {Column(name): _unfolded(name, at) for name, at in self._pins.items()}
        self._formulas: dict[str, list[Term]] = {}
        self.reads: dict[str, str] = {}  # the law that each pmf is a function of
        for name in self._needed:
            if name in structure.formulas and not structure.laws.isdisjoint(structure.graph.parents[name]):
                terms = self._formulas[name] = split(self.world.formulas(name))
                if len(read := solver.read_by(*terms)) > 1:
                    raise algebra.coupled(read)
                if read:
                    self.reads[name] = read[0]
                    if question.proof == "cut":
                        solver.mark_zeros(*terms)
                    for term in terms:
                        solver.mark(term)

    def _cut(self) -> None:
        self.pieces: dict[str, Pieces] = {}
        self._sizes: dict[str, int] = {PieceOf(name): 2 for name in self._pins}
        for name, values in self._listed.items():
            self.pieces[name], _ = cut([], values[:-1])
            self._sizes[PieceOf(name)] = len(values)
        edges = self._placed = {event: self._edges(event) for event in self._solver.events}
        truths: dict[Beyond, Array] = {}
        for name in self._laws:
            if PieceOf(name) not in self._sizes:
                own = [event for event in edges if event.name == name]
                kinks = [law.kinks for law in self.world.laws(name)]
                plain = np.concatenate([self._question.edges.get(name, ()), *kinks])
                pieces, sides = cut([edges[event] for event in own], plain)
                kept = np.any([occupied(law, pieces)[1].bounds.low != 1 for law in self.world.laws(name)], 0)
                self.pieces[name], self._sizes[PieceOf(name)] = pieces[kept], int(kept.sum())
                truths |= {event: side[kept] for event, side in zip(own, sides, strict=True)}

        answers: dict[Term, Term] = {}
        for event in edges:
            position: Term = Column(PieceOf(event.name))
            for leaf, size in self._inputs(event).items():
                position = apply("+", apply("*", position, size), answers.get(leaf, leaf))
            answers[event] = look_up(position, truths[event].ravel())

        def answered(terms: Sequence[Term]) -> list[Term]:
            return [substitute(term, lambda leaf: answers.get(leaf, leaf)) for term in terms]

        def factors(product: Product) -> Product:
            return dict(zip(product, answered(list(product.values())), strict=True))

        self.events = [part for event in answered(self.events) for part in conjuncts(event)]
        self.discrete, self.numbers = answered(self.discrete), answered(self.numbers)
        self.means = [[factors(product) for product in summed] for summed in self.means]
        self._formulas = {name: answered(terms) for name, terms in self._formulas.items()}

    def _inputs(self, event: Beyond) -> dict[Term, int]:
        """Map each discrete leaf that an edge reads to its number of states."""
        found = (leaf for leaf in leaves(event.edge) if not isinstance(leaf, Constant))
        return {leaf: self.size(leaf.name) if isinstance(leaf, Column) else 2 for leaf in found}

    def _edges(self, event: Beyond) -> Number:
        sizes = self._inputs(event)
        check_size((count := prod(sizes.values())) ** 2 // 16)  # each may well cut a piece of its own
        states = dict(zip(sizes, np.indices(tuple(sizes.values())).reshape(-1, count), strict=True))
        edges = evaluate(event.edge, lambda leaf: Number.exact(states[leaf])).repeated(count)
        return edges if self.world.laws(event.name)[0].continuous else whole_edges(edges, event.strictly)

    @property
    def equated(self) -> set[str]:
        return self._solver.equated

    def singled_out(self) -> Iterator[tuple[str, Constant]]:
        """Yield the values of continuous variables at which the answer may differ from that all around.

        These are the edges of both a strict and a weak comparison, as in `x = 2`, and the ends of a support
        that a comparison cuts off, as in `x <= 0`.
        """
        for name in self._laws:
            laws = self.world.laws(name)
            if name in self._pins or not laws[0].continuous:
                continue
            strict, weak = (self._finite_edges(name, strictly) for strictly in (True, False))
            found = [edge for edge in strict if _is_among(edge, weak)]
            searched = name in self._solver.searched  # root finding misses a root at an end
            for law in laws:
                for end, edges in zip(law.support, (strict, weak), strict=True):
                    if np.isfinite(end.value) and (searched or _is_among(end, edges)):
                        found.append(end)
            for point in {tuple(map(float, each.bounds)): each for each in found}.values():
                yield name, Constant.of(point)

    def _finite_edges(self, name: str, strictly: bool) -> list[Number]:
        return [
            edges[nth]
            for event, edges in self._placed.items()
            if event.name == name and event.strictly == strictly
            for nth in np.flatnonzero(np.isfinite(edges.value))
        ]

    def size(self, node: str) -> int:
        if isinstance(node, PointOf):
            return int(np.shape(self.points(node.law).x.value)[-1])
        return self._sizes.get(node) or self.world.structure.nodes[node].size or 0

    def place(self, name: str) -> tuple[str, ...]:
        """Name the nodes that choose a variable's law, and then that of its piece."""
        return (*self.world.structure.nodes[name].parents, PieceOf(name))

    def row(self, name: str, states: Mapping[str, Array]) -> tuple[Array, Array]:
        """Return the index of the variable's law, and of its piece, in each of these states."""
        *parents, piece = (states[node].astype(np.intp) for node in self.place(name))
        sizes = [self.size(node) for node in self.place(name)[:-1]]
        return (np.ravel_multi_index(parents, sizes) if parents else np.zeros_like(piece)), piece

    def value_of(self, states: Mapping[str, Array]) -> Callable[[Term], Number]:
        def read(leaf: Term) -> Number:
            assert isinstance(leaf, Column)
            if leaf.name in states:
                return Number.exact(states[leaf.name])
            return self.points(leaf.name).x[
                *self.row(leaf.name, states), states[PointOf(leaf.name)].astype(np.intp)
            ]

        return read

    @cached_property
    def parents(self) -> dict[str, tuple[str, ...]]:
        structure, parents = self.world.structure, dict[str, tuple[str, ...]]()
        for name in self._needed:
            if name in structure.laws:
                parents[PieceOf(name)] = structure.nodes[name].parents
            elif name in self._formulas:
                law = self.reads.get(name)
                read = sorted(columns(*self._formulas[name]) - {law})
                pins = (node for each in self._pins if PieceOf(each) in read for node in self.place(each))
                at = (*self.place(law), PointOf(law)) if law else ()
                parents[name] = tuple(dict.fromkeys((*structure.nodes[name].parents, *read, *pins, *at)))
            else:
                parents[name] = structure.graph.parents[name]
        return parents | {
            PointOf(name): self.place(name) for name in (*self.reads.values(), *self._question.pointed)
        }

    @cached_property
    def network(self) -> DiscreteNetwork:
        return DiscreteNetwork(Graph(self.parents), self.table)

    @property
    def given(self) -> Condition:
        return Condition(tuple(self.events))

    def _points(self, name: str) -> points.Points:
        self.world.refuse_batch(*self._question.terms)
        self.approximate = True
        return points.lay(self.world.laws(name), self.pieces[name], self.level)

    def _table(self, name: str) -> Number:
        if not isinstance(name, Auxiliary) and name not in self._formulas:
            return self.world.table(name)
        sizes = {parent: self.size(parent) for parent in self.parents[name]}
        if isinstance(name, Auxiliary):
            rows = self.points(name.law).weight if isinstance(name, PointOf) else self._weights(name.law)
            return rows.reshape(*sizes.values(), -1)
        written = self.world.structure.nodes[name]
        occurs = partial(self._occurs, [law for law in self._laws if sizes.keys() >= set(self.place(law))])
        points = sizes[PointOf(self.reads[name])] if name in self.reads else 1
        # In a mean, a floor under the cells would pass for a tail that never dies out.
        floors = None if self._question.means else points
        proves = self._question.proof is not None
        return tabulate(name, written, self._formulas[name], sizes, self.value_of, occurs, floors, proves)

    def _occurs(self, names: Sequence[str], states: Mapping[str, Array]) -> Array:
        """Mark the states that these laws can be in. In the others, a cell need not be a probability."""
        found = np.bool_(True)
        for name in names:
            laws, row = self.world.laws(name), self.row(name, states)
            if name in self._pins:
                found = found & ~self.table(PieceOf(name)).is_zero.reshape(len(laws), 2)[row[0], 0]
                continue
            empty = np.array([occupied(law, self.pieces[name])[1].bounds.low for law in laws])
            found = found & (empty[row] != 1)
            if PointOf(name) in states and not laws[0].continuous:
                found &= ~self.points(name).weight.is_zero[*row, states[PointOf(name)].astype(np.intp)]
        return found

    def _weights(self, name: str) -> Number:
        """Build the conditional table of a law's piece."""
        laws, piece = self.world.laws(name), PieceOf(name)
        if name in self._pins:
            weigh = weights.in_support if name in self._question.fixed else weights.at_point
            rows, self.shifts[name] = weigh(name, laws, self._pins[name].number)
            return rows
        pieces, own = self.pieces[name], [event for event in self.events if columns(event) == {piece}]
        truth = evaluate(all_of(own), reader(combinations({piece: len(pieces)}))).repeated(len(pieces))
        if far := weights.far_out(name, laws, pieces, ~truth.is_zero):
            rows, self.shifts[name] = far
            return rows
        return self._with_doubt(name, Number.stack([masses(law, pieces) for law in laws]))

    def _with_doubt(self, name: str, rows: Number) -> Number:
        """Give the ends of an enumerated law a large error, since each stands for a whole tail."""
        if name not in self._listed:
            return rows
        error = np.where(self._lumps(name), rows.value, rows.error)
        return with_logarithms(Number(rows.value, error, rows.enclosure))

    def _lumps(self, name: str) -> Array:
        values = self._listed[name]
        return (values == values[-1]) | ((values == values[0]) & (values > 0))

    def lumped(self) -> float:
        """Return the largest conditional probability of the two tails of any enumerated law."""
        shares = [0.0]
        for name in self._listed if self.events else ():
            joint = self.network.joint([Column(PieceOf(name))], self.given)
            if np.any(joint.weight.value > 0):
                shares.append(joint.p.value[self._lumps(name)[joint.keys[:, 0].astype(np.intp)]].sum())
        return max(shares)
