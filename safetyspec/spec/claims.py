"""The leaves that turn a term into a claim: statistics, and what ranges over groups or over worlds."""

from collections.abc import Callable, Iterator
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from safetyspec.core.diagnostics import Span
from safetyspec.core.ranges import ANY, NOT_NEGATIVE, UNIT, Range, hull
from safetyspec.core.records import record
from safetyspec.core.terms import TRUE, Apply, Column, Constant, Term, Variable, leaves, substitute
from safetyspec.statistics.registry import Statistic

T = TypeVar("T")

# For each distribution that has the variables: an event, or the variables that make the groups.
Given = tuple[tuple[str, Term], ...]
Grouping = tuple[tuple[str, tuple[Variable, ...]], ...]
TRENDS = ("increasing", "decreasing")


class Compound(Term):
    """A leaf that the engine computes, from `parts` of its own."""

    text: str

    @property
    def parts(self) -> tuple[Term, ...]:
        raise NotImplementedError


@record
class Awaited(Term):
    """A number in a file that has not been written yet. Only a spec that is not to be evaluated has one."""

    name: str


class Place(NamedTuple):
    """The distribution and condition that a statistic is taken in. A divergence has two."""

    source: str
    given: Term = TRUE
    variables: tuple[Variable, ...] = ()
    strata: tuple[Variable, ...] = ()
    whole: bool = False  # whether it is a side in `whole(…)`, which no `given` or group restricts


@record
class Measure(Compound):
    """A statistic applied to its arguments."""

    statistic: Statistic
    places: tuple[Place, ...]
    inputs: tuple[Any, ...]  # one for each of `statistic.takes` but SIDES and TOLERANT; numbers are Terms
    text: str = field(compare=False)
    span: Span | None = field(compare=False)
    tolerant: bool = False  # whether `within` follows a claim, which then stands for its divergence
    positive: str | None = field(default=None, compare=False)  # the class, if set against several others
    dates: bool = field(default=False, compare=False)  # whether its value is a date, as a count of days

    @property
    def is_truth(self) -> bool:
        """Tell whether its value is true or false."""
        return self.statistic.claim and not self.tolerant

    def replaces(self, role: str) -> bool:
        """Tell whether the call, as it is printed, passes a role by keyword."""
        return f"({role} = " in self.text or f", {role} = " in self.text

    @cached_property
    def parts(self) -> tuple[Term, ...]:
        return tuple(terms_in((self.inputs, self.places)))

    @cached_property
    def inner(self) -> tuple[Compound, ...]:
        """List the statistics among its arguments."""
        return tuple(leaf for leaf in leaves(*self.parts) if isinstance(leaf, Compound))

    @cached_property
    def _hash(self) -> int:
        return hash((self.statistic, self.parts, *(place.source for place in self.places)))

    def __hash__(self) -> int:
        return self._hash


@record
class Named(Compound):
    """A term whose statistics no `given` or group restricts, such as an entry of `values`."""

    text: str
    term: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.term,)


@record
class Whole(Named):
    """`whole(x)`, which unlike a value is still taken `under` the requirement's distribution."""


@record
class GroupAggregate(Compound):
    """`gap`, `ratio`, `min` or `max` of a term over groups, or for one of `TRENDS` its least step."""

    kind: str
    term: Term
    by: Grouping
    given: Given
    text: str = field(compare=False)
    span: Span = field(compare=False)

    @cached_property
    def parts(self) -> tuple[Term, ...]:
        return (self.term, *terms_in((self.by, self.given)))


@record
class WorldQuantifier(Compound):
    """A quantifier or an extreme of a term over all the worlds in which `provided` holds.

    `cardinality` counts the values of `variable` with which the term, a claim, is possible.
    """

    kind: Literal["possible", "lowest", "highest", "cardinality"]
    term: Term
    text: str = field(compare=False)
    provided: Term = TRUE
    variable: Variable | None = None
    over: frozenset[str] = frozenset()  # if it ranges over these unknowns only, and holds the others
    tied: tuple[Term, ...] = ()  # the unknowns that `constraints` tie to those

    @cached_property
    def parts(self) -> tuple[Term, ...]:
        return tuple(terms_in((self.term, self.provided, self.variable, self.tied)))


def is_fixed(term: Term) -> bool:
    """Tell whether a term has the same value in a row whatever the world."""
    return all(isinstance(leaf, Column | Constant | Awaited) for leaf in leaves(term))


def terms_in(argument: object) -> list[Term]:
    """List the terms in terms, variables and nested tuples of them, from left to right."""
    found, stack = [], [argument]
    while stack:
        if isinstance(item := stack.pop(), tuple):
            stack += item[::-1]
        elif isinstance(item, Term):
            found.append(item)
        elif isinstance(item, Variable):
            found.append(item.term)
    return found


def with_terms(argument: Any, change: Callable[[Term], Term]) -> Any:
    """Apply `change` to each term in a term, a variable or nested tuples of them."""
    if isinstance(argument, Term):
        return change(argument)
    if isinstance(argument, Variable):
        return argument if (term := change(argument.term)) is argument.term else replace(argument, term=term)
    if isinstance(argument, tuple):
        return tuple([with_terms(item, change) for item in argument])
    return argument


def unrestricted(argument: T) -> T:
    """Shield each statistic in the argument from any `given` or group around it."""

    def shielded(leaf: Term) -> Term:
        return Named(leaf.text, leaf) if isinstance(leaf, Compound) and not isinstance(leaf, Named) else leaf

    changed: T = with_terms(argument, lambda term: substitute(term, shielded))
    return changed


def walk(*terms: Term, past: tuple[type[Compound], ...] = ()) -> Iterator[Term]:
    """Yield each distinct leaf, descending into compound leaves except those of the types in `past`."""
    seen: set[Term] = set()
    stack = list(reversed(terms))
    while stack:
        if isinstance(term := stack.pop(), Apply):
            stack += reversed(term.arguments)
        elif term not in seen:
            seen.add(term)
            yield term
            if isinstance(term, Compound) and not isinstance(term, past):
                stack += reversed(term.parts)


def measures(*terms: Term, past: tuple[type[Compound], ...] = ()) -> list[Measure]:
    return [leaf for leaf in walk(*terms, past=past) if isinstance(leaf, Measure)]


def sources(*terms: Term, past: tuple[type[Compound], ...] = ()) -> list[str]:
    """List the distributions that the terms read."""
    return list(dict.fromkeys(place.source for each in measures(*terms, past=past) for place in each.places))


def restrictable(term: Term) -> list[str]:
    """List the distributions in which a `given` or a group restricts some statistic of the term."""
    places = (place for each in measures(term, past=(Named,)) for place in each.places)
    return list(dict.fromkeys(place.source for place in places if not place.whole))


def natural_range(term: Term) -> Range:
    """Return the range that a statistic has by definition. Arithmetic on statistics counts as unbounded."""
    return compound_range(term, natural_range)


def compound_range(leaf: Term, inner_range: Callable[[Term], Range]) -> Range:
    """Return the range of a compound leaf, given a way to bound the term inside it."""
    match leaf:
        case Measure(statistic):
            return Range(*statistic.range)
        case GroupAggregate("ratio") | WorldQuantifier("possible"):
            return UNIT
        case WorldQuantifier("cardinality"):
            return NOT_NEGATIVE
        case GroupAggregate("gap", inner):
            low, high = inner_range(inner)
            return hull((0.0, high - low))
        case GroupAggregate(kind, inner) if kind in TRENDS:
            low, high = inner_range(inner)
            return hull((low - high, high - low))
        case Named(_, inner) | GroupAggregate(_, inner) | WorldQuantifier(_, inner):
            return inner_range(inner)
    return ANY
