"""Check that a requirement does not count twice the cases that a log holds twice."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from safetyspec.core.diagnostics import Log
from safetyspec.core.terms import Term, leaves
from safetyspec.spec.bound import BoundDistribution, Requirement, dependencies
from safetyspec.spec.claims import (
    Compound,
    Given,
    GroupAggregate,
    Grouping,
    Measure,
    Named,
    Place,
    measures,
    terms_in,
)
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Takes


class _Rows(NamedTuple):
    """The restrictions and groups around a statistic."""

    given: Given = ()
    by: Grouping = ()


def has_copies(source: BoundDistribution) -> bool:
    return getattr(source.distribution, "repeats", None) is not None


def check(
    requirement: Requirement, sources: Mapping[str, BoundDistribution], words: Collection[str], log: Log
) -> None:
    """Refuse a statistic whose own rows hold a case twice.

    A count that names a whole log, as `lines.count` does, may be meant of its lines. That is a warning in a
    spec whose `words` name the column of the copies.
    """
    for measure, rows in _statistics(requirement, sources):
        for place in measure.places:
            source = sources.get(place.source)
            if source is None or (repeats := getattr(source.distribution, "repeats", None)) is None:
                continue
            is_count = measure.statistic is STATISTICS["count"]
            given, by = _selection(measure, place, _Rows() if place.whole else rows)
            if repeats.remain((*given, *(measure.inputs if is_count else ())), by):
                is_named = is_count and measure.text.startswith(f"{place.source}.")
                is_meant = is_named and repeats.is_whole_log and repeats.column.casefold() in words
                report = log.warn if is_meant else log.error
                report("repeated-cases", repeats.message, source.span, repeats.hint)


def _selection(measure: Measure, place: Place, rows: _Rows) -> tuple[list[Term], list[Term]]:
    """List the events that choose a statistic's rows, and the variables that it tells them apart by."""
    given = [place.given, *(event for name, event in rows.given if name == place.source)]
    groups = tuple(variables for name, variables in rows.by if name == place.source)
    takes = measure.statistic.takes
    strata = measure.inputs[takes.index(Takes.STRATA)] if Takes.STRATA in takes else place.strata
    return given, terms_in((groups, strata))


def _statistics(
    requirement: Requirement, sources: Mapping[str, BoundDistribution]
) -> Iterator[tuple[Measure, _Rows]]:
    """Yield each statistic that a requirement depends on, once for each grouping that it is taken in."""
    groupings = [requirement.for_each]
    if requirement.declared.depth:  # each variable also makes segments by itself
        singles = zip(*(variables for _, variables in requirement.for_each), strict=True)
        names = [name for name, _ in requirement.for_each]
        groupings = [tuple(zip(names, zip(single), strict=True)) for single in singles]
    for by in groupings:
        yield from _within(requirement.claim, _Rows(requirement.given, by))
    in_claim = set(measures(requirement.claim))
    for leaf in dependencies(requirement.terms, sources, past=(GroupAggregate,)):
        if isinstance(leaf, GroupAggregate | Measure) and in_claim.isdisjoint(measures(leaf)):
            yield from _within(leaf, _Rows())


def _within(term: Term, rows: _Rows) -> Iterator[tuple[Measure, _Rows]]:
    for leaf in dict.fromkeys(leaves(term)):
        inner = rows
        match leaf:
            case Measure():
                yield leaf, rows
            case Named():
                inner = _Rows()
            case GroupAggregate():
                inner = _Rows(rows.given + leaf.given, rows.by + leaf.by)
        for part in leaf.parts if isinstance(leaf, Compound) else ():
            yield from _within(part, inner)
