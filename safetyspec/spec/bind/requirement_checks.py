"""Refuse a requirement whose `under`, `given`, groups or confidence do not apply to what it claims."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import Apply, Term, leaves
from safetyspec.spec import draft
from safetyspec.spec.bound import BoundDistribution, Requirement, dependencies
from safetyspec.spec.claims import (
    Compound,
    GroupAggregate,
    Measure,
    Named,
    Whole,
    WorldQuantifier,
    measures,
)
from safetyspec.statistics import STATISTICS


def refuse_fixed_values(declared: draft.Requirement, claim: Term) -> None:
    """Refuse a comparison that is the same whatever the requirement's restrictions say."""
    keys = [key for key in ("under", "given", "for_each") if getattr(declared, key)]
    for comparison in _comparisons(claim) if keys else ():
        found = list(_statistics(comparison))
        if found and all(map(_is_value, found)):
            names = listing(dict.fromkeys(each.text for each in found))
            message = f"{listing(keys)} cannot reach into the value {names}, which is one number for the spec"
            hint = f"move {names} from values to metrics"
            if not declared.under:
                hint += f", or write whole({found[0].text}) to mean all the rows"
            raise Fault("fixed-value", message, declared.text.span, hint)


def refuse_idle_under(declared: draft.Requirement, bound: Sequence[Requirement]) -> None:
    """Refuse an `under` that no statistic reads, and a list under which nothing differs."""
    hint = "a prefix comes before under: remove the prefix, or remove under"
    for name, requirement in zip(declared.under, bound, strict=False):
        read = _sources(requirement.claim)
        if name.text not in read:
            message = f"no statistic of this claim is taken under {name.text}"
            raise Fault("nothing-to-restrict", message, name.span, hint if read else "remove under")
    if len({each.claim for each in bound}) < len(bound):
        message = "there is no statistic for under to apply to, so every result is the same"
        raise Fault("nothing-to-restrict", message, declared.under[0].span, hint)


def refuse_idle_skip(
    declared: draft.Requirement, bound: Sequence[Requirement], sources: Mapping[str, BoundDistribution]
) -> None:
    """Refuse `skip_groups_below` where no sample is grouped."""
    if declared.skip_groups_below is None:
        return
    terms = [term for each in bound for term in each.terms]
    groupings = [each.for_each for each in bound]
    groupings += [leaf.by for leaf in dependencies(terms, sources) if isinstance(leaf, GroupAggregate)]
    grouped = {name for grouping in groupings for name, _ in grouping}
    if not any(name not in sources or sources[name].schema.sample for name in grouped):
        message = "skip_groups_below does nothing, as this claim has no groups of a sample"
        hint = "remove it; for a least number of rows, require count >= …"
        raise Fault("nothing-to-restrict", message, declared.skip_groups_below.span, hint)


def refuse_count_ratios(requirement: Requirement, declared: Mapping[str, draft.Distribution]) -> None:
    """Refuse a proportion that is written with counts, which would escape its confidence bound.

    Samples that `from` derives from the same data count as one.
    """

    def origin(name: str) -> str:
        return declared[name].origin if isinstance(declared[name].body, draft.Data) else name

    for comparison in _comparisons(requirement.claim) if requirement.confidence else ():
        counts = Counter(origin(source) for source, _ in set(_counts(comparison)))
        for sample in requirement.confidence:
            if counts[origin(sample)] > 1:
                message = f"this compares counts of {sample}, which have no confidence interval"
                hint = "write the proportion as P(…), or add confidence: none to judge the rows themselves"
                raise Fault("count-ratio", message, requirement.declared.text.span, hint)


def _comparisons(claim: Term) -> Iterator[Term]:
    """Split a claim at its connectives, also inside `possible`."""
    match claim:
        case Apply("and" | "or" | "not", parts):
            for part in parts:
                yield from _comparisons(part)
        case WorldQuantifier("possible", inner):
            yield from _comparisons(inner)
        case _:
            yield claim


def _statistics(term: Term) -> Iterator[Compound]:
    """Yield the outermost leaves that read a distribution, also inside a range over worlds."""
    for leaf in leaves(term):
        if isinstance(leaf, WorldQuantifier):
            for part in leaf.parts:
                yield from _statistics(part)
        elif isinstance(leaf, Compound) and measures(leaf):
            yield leaf


def _is_value(leaf: Compound) -> bool:
    return isinstance(leaf, Named) and not isinstance(leaf, Whole)


def _sources(term: Term) -> set[str]:
    """Collect the distributions that a term reads other than through `values`."""
    found: set[str] = set()
    for leaf in leaves(term):
        if isinstance(leaf, Measure):
            found.update(place.source for place in leaf.places)
        if isinstance(leaf, Compound) and not _is_value(leaf):
            found.update(*map(_sources, leaf.parts))
    return found


def _counts(term: Term, path: tuple[object, ...] = ()) -> Iterator[tuple[str, tuple[object, ...]]]:
    """Yield each count's sample, with the path to it: `count` and `whole(count)` are two counts."""
    for leaf in leaves(term):
        match leaf:
            case Measure(statistic, (place,)) if statistic is STATISTICS["count"]:
                yield place.source, (*path, leaf)
            case GroupAggregate("gap" | "ratio" | "increasing" | "decreasing", inner):
                yield from _counts(inner, (*path, leaf, "lowest"))
                yield from _counts(inner, (*path, leaf, "highest"))
            case Named(_, inner) | GroupAggregate(_, inner) | WorldQuantifier(_, inner):
                yield from _counts(inner, (*path, leaf))
