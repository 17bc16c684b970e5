"""What a statistic declares about itself. Binding, suggestions, lint and the reference all follow from it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import field
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeVar

from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.records import entity, record
from safetyspec.core.results import Json
from safetyspec.core.terms import TRUE, Term, Variable


class Takes(Enum):
    """The kinds of argument, and what the statistic's function is handed for each."""

    EVENT = auto()  # Term: all the arguments, joined by `and`
    ANY_EVENT = auto()  # Term: likewise, and always true if there are none
    NUMBER = auto()  # Term: a number in each row
    ORDERED = auto()  # Term: a number or a date in each row, of which the statistic is one
    POINT = auto()  # Number: the same in every row
    LEVEL = auto()  # Number: likewise, from 0 to 1
    VARIABLES = auto()  # tuple[Variable, ...]: discrete, taken together
    SETS = auto()  # tuple[tuple[Variable, ...], ...]: two or more that share no variable
    TWO_SETS = auto()  # likewise, exactly two, which may overlap
    STRATA = auto()  # tuple[Variable, ...]: the bare variables of the condition
    SIDES = auto()  # Sides: two variables or distributions, in place of the view
    NODE = auto()  # Variable: a node of the graph
    GRAPH = auto()  # tuple[tuple[Variable, tuple[Variable, ...]], ...]: each node and its parents, in order
    AGREEMENT = auto()  # Term: the event that the prediction is the label
    LABEL = auto()  # Term: the event that the label is positive
    PREDICTION = auto()  # Term: the event that the prediction is positive
    SCORE = auto()  # Term
    COST = auto()  # Term: of all harms, or of the one that is named
    BINS = auto()  # int | None: `bins = n`
    TOLERANT = auto()  # bool: whether `within` follows, so that the divergence is wanted and not a truth


class Side(NamedTuple):
    view: View
    variables: tuple[Variable, ...]
    strata: tuple[Variable, ...] = ()


Sides = tuple[Side, Side]


class Proportion(NamedTuple):
    """A statistic that is P(event | among), which earns it counts, exact bounds and missing-cell ranges."""

    event: Term
    among: Term = TRUE
    empty: str | None = None  # why it is undefined when nothing is among


class Mean(NamedTuple):
    """A statistic that is E(term)."""

    term: Term
    between: tuple[float, float] = (-math.inf, math.inf)  # what the term lies within, by definition


class Count(NamedTuple):
    """A statistic that is the number of rows in an event."""

    event: Term


@record
class Finding:
    """A result that comes with evidence."""

    number: Number  # for a claim, its truth
    divergence: Number | None = None  # in bits: what a claim reports as its value
    evidence: Mapping[str, Json] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()


Answer = Number | Proportion | Mean | Count | Finding
Function = TypeVar("Function", bound=Callable[..., Answer])

ANY = (-math.inf, math.inf)
UNIT = (0.0, 1.0)
NOT_NEGATIVE = (0.0, math.inf)


@entity
class Statistic:
    name: str
    usage: str  # as the reference shows it
    takes: tuple[Takes, ...]
    function: Callable[..., Answer]  # of a View, unless it takes SIDES, and then one value for each kind
    aliases: tuple[str, ...]
    range: tuple[float, float]
    unit: Literal["bits"] | None
    claim: bool
    needs: Literal["numbers", "sample", "graph", "either"]  # the last: numbers or a graph

    @property
    def is_word(self) -> bool:
        """Whether it needs no arguments, and so no brackets."""
        implicit = {
            Takes.ANY_EVENT,
            Takes.COST,
            Takes.BINS,
            Takes.AGREEMENT,
            Takes.LABEL,
            Takes.PREDICTION,
            Takes.SCORE,
        }
        return implicit.issuperset(self.takes)


def helper(name: str, function: Callable[..., Answer], *takes: Takes, claim: bool = False) -> Statistic:
    """A statistic that no spec calls by name, and that the binder builds other things from."""
    return Statistic(name, name, takes, function, (), UNIT if claim else NOT_NEGATIVE, None, claim, "numbers")


STATISTICS: dict[str, Statistic] = {}  # by every name, case-folded


def statistic(
    usage: str,
    *takes: Takes,
    aliases: tuple[str, ...] = (),
    range: tuple[float, float] = ANY,
    unit: Literal["bits"] | None = None,
    claim: bool = False,
    needs: Literal["numbers", "sample", "graph", "either"] = "numbers",
) -> Callable[[Function], Function]:
    """Register a function under the name that `usage` starts with. Its docstring goes in the reference."""

    def register(function: Function) -> Function:
        name = usage.partition("(")[0]
        # Under `within`, a claim's function gives a divergence, which can pass 1.
        span = NOT_NEGATIVE if Takes.TOLERANT in takes else UNIT if claim else range
        entry = Statistic(name, usage, takes, function, aliases, span, unit, claim, needs)
        STATISTICS.update((each.casefold(), entry) for each in (name, *aliases))
        return function

    return register
