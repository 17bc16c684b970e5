"""A spec with every name resolved, ready to be evaluated."""

from collections.abc import Iterable, Mapping
from dataclasses import field

from safetyspec.core.diagnostics import Span
from safetyspec.core.figures import figure
from safetyspec.core.model import Distribution
from safetyspec.core.records import record
from safetyspec.core.results import Input
from safetyspec.core.terms import Column, Term, Variable
from safetyspec.spec import draft
from safetyspec.spec.bind.outline import Outline
from safetyspec.spec.claims import Compound, Given, Grouping, Measure, walk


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
class Source:
    """An entry of `distributions`."""

    outline: Outline
    distribution: Distribution | None  # None for a graph, and for data that was not opened
    confidence: float | None
    span: Span


def dependencies(
    terms: Iterable[Term], sources: Mapping[str, Source], past: tuple[type[Compound], ...] = ()
) -> list[Term]:
    """The leaves of some terms, and those of the parameters of the distributions they read, and so on."""
    roots = dict.fromkeys(terms)
    while True:
        found = list(walk(*roots, past=past))
        read = [leaf.name for leaf in found if isinstance(leaf, Column)]
        known = len(roots)
        for name in {
            place.source: None for leaf in found if isinstance(leaf, Measure) for place in leaf.places
        }:
            if (source := sources.get(name)) and source.distribution is not None:
                own = frozenset(column for column in read if column in source.outline.variables)
                roots.update(dict.fromkeys(source.distribution.parameters(own)))
        if len(roots) == known:
            return found


@record
class Constraint:
    """What must hold in every world for a distribution to be one. See `Context.require`."""

    claim: Term
    value: Term
    code: str
    message: str
    span: Span
    hint: str | None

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


@record
class Requirement:
    """An entry of `requirements`, under one of the distributions that its `under` lists."""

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


@record
class Spec:
    draft: draft.Draft
    sources: Mapping[str, Source]
    unknowns: Mapping[str, Finite | Continuum]
    constraints: tuple[Constraint, ...]
    harms: tuple[Harm, ...]
    requirements: tuple[Requirement, ...]
    inputs: tuple[Input, ...]
