"""Say what a spec's words mean, and what its verdicts assume."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import counted, figure
from safetyspec.core.results import Definition, Result
from safetyspec.core.sampling import SamplingDesign
from safetyspec.spec import claims, draft
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.statistics.registry import Takes
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Comparison, Name, Numeral

_ROLES = ("label", "score", "prediction")
_MISSING = {
    "drop": "a row that lacks a cell is left out of each statistic that reads that cell",
    "keep": "a missing cell is an outcome of its own",
    "unknown": "a missing cell could be any outcome, and a pass holds whichever it is",
}


def definitions(
    spec: Spec, requirements: Sequence[Requirement], results: Sequence[Result], replaced: Mapping[str, float]
) -> Iterator[Definition]:
    """Define the terms of each distribution, then the values (some `replaced`), the metrics and the harms."""
    measures = defaultdict[str, list[claims.Measure]](list)
    for measure in claims.measures(*(each.claim for each in requirements)):
        measures[measure.places[0].source].append(measure)
    under = defaultdict[str | None, list[Result]](list)
    for result in results:
        under[result.under].append(result)
    for declared in spec.draft.distributions:
        own = measures[declared.name]
        terms = [*_roles(declared, own), *((each.name, show(each.expression)) for each in declared.define)]
        if isinstance(declared.body, draft.Data):
            terms += _rows(declared.body, under[declared.name])
        if declared.description:
            terms.insert(0, (declared.name, declared.description.strip()))
        yield from (Definition(term, meaning, declared.name) for term, meaning in terms)
    for value in spec.draft.values:
        if value.name in replaced:
            yield Definition(value.name, f"{figure(replaced[value.name], digits=15)}, set for this run")
        elif isinstance(value, draft.Value):
            yield Definition(value.name, show(value.expression))
    yield from (Definition(each.usage, show(each.formula)) for each in spec.draft.metrics)
    yield from (Definition(f"harm {each.name}", _harm(each, spec.draft)) for each in spec.draft.harms)
    if spec.draft.harms:
        yield Definition("P(when)", "the probability that a harm's event occurs, whatever it costs")
        yield Definition("P(harm)", "the probability that it occurs and costs more than its threshold")


def _roles(declared: draft.Distribution, measures: Sequence[claims.Measure]) -> Iterator[tuple[str, str]]:
    read = {role for each in measures for role in each.statistic.own_keywords if not each.replaces(role)}
    played = {role: f"the variable {role}" for role in _ROLES if role in read}
    played |= {role: show(expression) for role, expression in declared.roles.items()}
    if "label" in played:
        yield "label", played.pop("label")
    if declared.positive:
        yield "positive class", declared.positive.text
    elif any(Takes.LABEL in each.statistic.takes and not each.replaces("class") for each in measures):
        yield "positive class", "the label is yes, true or 1"
    yield from played.items()
    match declared.roles.get("prediction"):
        case Comparison(_, (Name(), Numeral() as cutoff), ("<" | "<=" | ">" | ">=",)):
            yield "cutoff", show(cutoff)


def _rows(data: draft.Data, results: Sequence[Result]) -> Iterator[tuple[str, str]]:
    if data.where is not None:
        yield "rows", f"only those where {show(data.where)}"
    if data.count is not None:
        yield "count", f"each line stands for as many rows as {data.count.text} says"
    if data.weight is not None:
        yield "weight", f"each row is weighted by {data.weight.text}"
    if data.missing in _MISSING:
        counts = (each.evidence.get("dropped_rows") for each in results)
        most = max((count for count in counts if isinstance(count, int)), default=0)
        dropped = f"; the most that one result lost is {counted(most, 'row')}" * (data.missing == "drop")
        yield "missing cells", _MISSING[data.missing] + dropped


def _harm(harm: draft.Harm, written: draft.Draft) -> str:
    parts = [f"occurs when {show(harm.when)}"]
    unit = f" {harm.unit}" if harm.unit else ""
    shared = written.included(harm.pool).harm_threshold if harm.pool else written.harm_threshold
    if harm.cost is not None:
        parts.append(f"costs {show(harm.cost)}{unit}")
        threshold = harm.threshold or shared
        parts.append(f"is a harm if that is above {show(threshold) if threshold else 0}{unit}")
    return listing(parts)


def assumptions(spec: Spec, requirements: Sequence[Requirement], results: Sequence[Result]) -> Iterator[str]:
    """State what the verdicts take for granted about each sample, and about the unknowns."""
    bounded = dict.fromkeys(name for each in requirements for name in each.confidence)
    if bounded:
        yield (
            "Confidence bounds are one-sided. A claim passes if they show it true, fails if they show it "
            "false, and is otherwise inconclusive. The level holds for each result on its own."
        )
    yield from (f"{name}: {_design(spec.sources[name].schema.design)}" for name in bounded)
    unbounded = dict.fromkeys(
        name
        for each in requirements
        for name in each.sources
        if spec.sources[name].schema.sample and name not in each.confidence
    )
    if unbounded:
        yield f"A result with no confidence level describes only the rows of {listing(unbounded)}."
    if any(each.world for each in results):
        yield "A claim with unknowns passes only if it holds in every world that the spec allows."


def _design(design: SamplingDesign) -> str:
    units = f"the clusters of rows with the same {listing(design.cluster)}" if design.cluster else "the rows"
    weights = f", with the sampling weights {design.weight}" if design.weight else ""
    if math.isinf(design.looks):
        looks = "The bounds hold however often the check is repeated as rows arrive."
    elif design.looks > 1:
        looks = f"The bounds allow for {counted(design.looks, 'look')} at the data."
    else:
        looks = "The bounds allow for one look at the data."
    drawn = f"{units} are taken as independent draws from the population{weights}"
    return f"{drawn}, and the model as chosen without them. {looks}"
