"""The nodes of a network that is written in a spec. Their terms may still hold unknowns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from safetyspec.core.diagnostics import Span
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.records import entity
from safetyspec.core.terms import Column, Constant, Term, apply, columns, leaves
from safetyspec.models.identities import is_never_negative, vanishes
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.own import OwnLaw
from safetyspec.models.network.plan import check_size
from safetyspec.models.table import Cells


@entity
class PmfNode:
    span: Span
    size: int
    parents: tuple[str, ...]  # those that its rows are nested by
    terms: Sequence[Term]  # row by row; they may read any other nodes

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.terms)

    @cached_property
    def reads_parent(self) -> bool:
        return any(isinstance(leaf, Column) for leaf in leaves(*self.terms))

    @property
    def needs_check(self) -> bool:
        return self.reads_parent

    @cached_property
    def whole_rows(self) -> frozenset[int]:
        """The rows that sum to 1 by their form, or that read no parent and are checked like any table."""
        rows = enumerate(self.terms[at : at + self.size] for at in range(0, len(self.terms), self.size))
        return frozenset(nth for nth, row in rows if not columns(*row) or vanishes(apply("+", -1, *row)))

    @cached_property
    def needs_no_scaling(self) -> bool:
        """Whether each row that depends on the world sums to 1 by its form, and not just nearly."""
        rows = (self.terms[at : at + self.size] for at in range(0, len(self.terms), self.size))
        return all(vanishes(apply("+", -1, *row)) for row in rows if parameters(row))

    @cached_property
    def is_valid_where_defined(self) -> bool:
        """Whether the rows sum to 1 and are never negative by their form, and so in every world."""
        return len(self.whole_rows) * self.size == len(self.terms) and all(map(is_never_negative, self.terms))


class Demand(NamedTuple):
    """What must hold in one row of a node, for every value of the nodes that it reads."""

    row: int
    claim: Term
    code: str
    message: str
    span: Span


@entity
class LawNode:
    span: Span
    size: int | None  # if its outcomes are the numbers below this
    parents: tuple[str, ...]
    calls: Sequence[LawCall]  # one for each row; their arguments may read more parents
    demands: Sequence[Demand] = ()  # on those that do

    @cached_property
    def reads_parent(self) -> bool:
        return bool(columns(*self.terms))

    @property
    def needs_check(self) -> bool:
        return bool(self.demands) or any(issubclass(call.family, OwnLaw) for call in self.calls)

    @property
    def terms(self) -> Sequence[Term]:
        return [argument for call in self.calls for argument in call.arguments]


@entity
class EqualsNode:
    span: Span
    size: int | None  # without one, the node is only a name for its term
    term: Term
    parents: tuple[str, ...] = ()  # it has no rows

    @property
    def terms(self) -> Sequence[Term]:
        return (self.term,)


Node: TypeAlias = PmfNode | LawNode | EqualsNode


class Auxiliary(str):
    """The name of a discrete node that stands for a law's variable. No name in a spec can equal it."""

    law: str

    def __new__(cls, law: str) -> Self:
        node = super().__new__(cls, f"{law}\0{cls.__name__}")
        node.law = law
        return node


class PieceOf(Auxiliary):
    """The node that says which interval between thresholds the variable falls in."""


class PointOf(Auxiliary):
    """The node that says which quadrature point of that interval the variable is at."""


def parameters(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Collect the parts of the terms that depend on the world and on no column."""
    formulas = (term for term in terms if not isinstance(term, Constant))
    parts = (part for term in formulas for part in (leaves(term) if columns(term) else [term]))
    return tuple(dict.fromkeys(part for part in parts if not isinstance(part, Constant | Column)))


def combinations(sizes: Mapping[str, int]) -> dict[str, Array]:
    """Enumerate the nodes' joint states, as one column for each node. The last changes fastest."""
    check_size(prod(sizes.values()) * len(sizes))
    states = np.indices(tuple(sizes.values()), float)
    return {name: state.ravel() for name, state in zip(sizes, states, strict=True)}


def reader(states: Mapping[str, Array]) -> Callable[[Term], Number]:
    """Build the function by which `evaluate` reads columns of states."""

    def read(leaf: Term) -> Number:
        assert isinstance(leaf, Column)
        return Number.exact(states[leaf.name])

    return read
