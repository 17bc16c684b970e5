"""A spec with every name resolved, ready to be evaluated."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from functools import cached_property

from safetyspec.core import results
from safetyspec.core.diagnostics import Span
from safetyspec.core.figures import figure
from safetyspec.core.model import Distribution
from safetyspec.core.records import record
from safetyspec.core.results import Input
from safetyspec.core.terms import Column, Term, Unknown, Variable
from safetyspec.spec import claims, draft
from safetyspec.spec.bind.interface import DistributionSchema
from safetyspec.spec.claims import Compound, Given, Grouping, Measure, WorldQuantifier, walk


@record
class Finite:
    """An unknown whose term is a position in `values`, of which only the first `count` are possible."""

    values: tuple[float | str, ...]
    count: int
    percent: bool = field(default=False, compare=False)  # whether they were written as percentages


@record
class Continuum:
    low: float
    high: float
    percent: bool = field(default=False, compare=False)


@record
class Share(Continuum):
    """The share that one cell of an unknown pmf takes of what the `earlier` cells leave.

    This is stick-breaking, which maps a box onto all pmfs. The unknown is named after its cell.
    """

    earlier: tuple[str, ...] = ()
    last: str | None = None  # the cell that takes the rest, if no other share follows


@record
class WorldConstraint:
    """One conjunct of an entry of `constraints`."""

    claim: Term
    unknowns: frozenset[str]
    span: Span


@record
class BoundDistribution:
    """An entry of `distributions`."""

    schema: DistributionSchema
    distribution: Distribution | None  # None for a graph, and for data that was not opened
    confidence: float | None
    span: Span


def dependencies(
    terms: Iterable[Term], sources: Mapping[str, BoundDistribution], past: tuple[type[Compound], ...] = ()
) -> list[Term]:
    """List the leaves of some terms and, transitively, of the parameters of the distributions they read."""
    roots = dict.fromkeys(terms)
    while True:
        found = list(walk(*roots, past=past))
        read = [leaf.name for leaf in found if isinstance(leaf, Column)]
        known = len(roots)
        for leaf in found:
            if isinstance(leaf, WorldQuantifier) and leaf.over and isinstance(leaf, past):
                inner = dependencies([*leaf.parts, *map(Column, read)], sources, past)
                free = (each for each in inner if isinstance(each, Unknown) and each.name not in leaf.over)
                roots.update(dict.fromkeys(free))
        places = (place for leaf in found if isinstance(leaf, Measure) for place in leaf.places)
        for name in dict.fromkeys(place.source for place in places):
            if (source := sources.get(name)) and source.distribution is not None:
                own = frozenset(column for column in read if column in source.schema.variables)
                roots.update(dict.fromkeys(source.distribution.parameters(own)))
        if len(roots) == known:
            return found


def sources_read(terms: Iterable[Term], sources: Mapping[str, BoundDistribution]) -> list[str]:
    """Name the distributions that some terms read, also by way of another's parameters."""
    measures = (leaf for leaf in dependencies(terms, sources) if isinstance(leaf, Measure))
    return list(dict.fromkeys(place.source for leaf in measures for place in leaf.places))


@record
class Constraint:
    """What must hold in every world for a distribution to be one. See `Context.require`."""

    claim: Term
    value: Term
    code: str
    message: str
    span: Span
    hint: str | None

    @property
    def is_on_cells(self) -> bool:
        """Tell whether it is about a pmf's cells, which stay a pmf where `constraints` are broken."""
        return self.code in ("bad-cell", "bad-sum") and not isinstance(self.claim, Measure)

    def worded(self, value: float) -> str:
        return self.message.replace("{value}", figure(value, (0, 1), digits=10))


@record
class Harm:
    """An entry of `harms`, under one distribution that has its variables."""

    declared: draft.Harm
    source: str
    when: Term
    cost: Term  # if it occurs
    threshold: Term
    harmful: Term
    continuous: bool  # whether the cost is
    drops: bool = False  # whether its distribution drops the rows that lack a cell


@record
class Requirement:
    """An entry of `requirements`, for one distribution of its `under` and one choice of `for_columns`."""

    declared: draft.Requirement
    claim: Term
    under: str | None = None
    subject: Variable | None = None  # the side that is reported as the value
    bounds: tuple[tuple[str, Term], ...] = ()  # what the subject is held against
    given: Given = ()
    for_each: Grouping = ()
    skip_below: float = 0
    harms: tuple[str, ...] = ()  # the entries that the claim reads
    confidence: Mapping[str, float] = field(default_factory=dict)  # by sample, for those that have one
    columns: Mapping[str, str] = field(default_factory=dict)  # what each name of `for_columns` stands for
    column_choices: int = 1  # how many requirements `for_columns` made, which share the alpha of a failure
    waivers: tuple["Waiver", ...] = ()

    @property
    def terms(self) -> list[Term]:
        """List the claim, and then the terms of `given` and `for_each`."""
        return claims.terms_in((self.claim, self.given, self.for_each))

    @property
    def with_conditions(self) -> list["Requirement"]:
        """List the requirement, and then the `while` of each of its waivers."""
        return [self, *(each.condition for each in self.waivers if each.condition)]

    @cached_property
    def sources(self) -> list[str]:
        """List the distributions that its claim reads."""
        return claims.sources(self.claim)

    @property
    def place(self) -> str | None:
        """Name the distribution that its results are reported under."""
        return self.under or (self.sources[0] if len(self.sources) == 1 else None)


@record
class Waiver:
    terms: results.Waiver
    condition: Requirement | None = None  # `while`, bound like the requirement


@record
class Spec:
    draft: draft.Draft
    sources: Mapping[str, BoundDistribution]
    unknowns: Mapping[str, Finite | Continuum]
    constraints: tuple[Constraint, ...]
    harms: tuple[Harm, ...]
    requirements: tuple[Requirement, ...]
    inputs: tuple[Input, ...]
    world_constraints: tuple[WorldConstraint, ...] = ()

    @cached_property
    def unopened(self) -> frozenset[str]:
        """Name the distributions whose data was not opened, so that their columns are unknown."""
        return frozenset(name for name, each in self.sources.items() if each.schema.unread)

    @cached_property
    def has_cautions(self) -> bool:
        return any(each.distribution and each.distribution.cautions for each in self.sources.values())

    @cached_property
    def has_unknown_cells(self) -> bool:
        return any(each.distribution and each.distribution.unknown_cells for each in self.sources.values())
