"""Find claims that cannot fail, cannot pass or contradict each other, whatever the numbers."""

from collections.abc import Iterator

from safetyspec.analysis.ranges import Ranges
from safetyspec.core.diagnostics import Diagnostic, Level, Log
from safetyspec.core.figures import figure
from safetyspec.core.ranges import ALWAYS, ANY, NEVER, UNIT
from safetyspec.core.terms import RELATIONS, Apply, Constant, Term, conjuncts
from safetyspec.review.constraints import ConstraintSet, constraints_of, is_impossible
from safetyspec.review.mentions import words
from safetyspec.review.usage import Usage
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.spec.claims import Compound, Measure, measures
from safetyspec.spec.policies.standalone import is_placeholder


def review(spec: Spec, log: Log) -> None:
    """Log the findings, by interval arithmetic on each claim and by comparing their constraints."""
    usage, ranges, constraints = Usage(spec), Ranges(spec), ConstraintSet()
    for requirement in spec.requirements:
        claim, declared = requirement.claim, requirement.declared
        if usage.is_provisional(requirement):
            continue
        is_literal = isinstance(claim, Constant) and not words(declared.claim)
        truth = ranges.of(claim) if is_literal else ranges.truth(claim)
        if truth == NEVER or is_impossible(claim, declared, holds=True):
            message = _decided(requirement, "pass")
            log.warn(
                "unreachable-bound", message, declared.text.span, _range_hint(requirement, claim, ranges)
            )
        elif truth == ALWAYS or is_impossible(claim, declared, holds=False):
            log.add(_vacuous(requirement, claim, spec, ranges))
        else:
            for part in _idle_conjuncts(claim, ranges):
                log.add(_vacuous(requirement, part, spec, ranges))
            population = requirement.given, requirement.for_each, declared.depth, requirement.skip_below
            found = [constraints.find_conflict(each, population) for each in constraints_of(claim, declared)]
            others = [each.owner.text for each in found if each and each.owner is not declared]
            if others:
                message = f"{declared.text.text} and {others[0].text} exclude each other"
                hint = f"no numbers can pass both this and line {others[0].span.line}"
                log.warn("contradiction", message, declared.text.span, hint)


def _idle_conjuncts(claim: Term, ranges: Ranges) -> Iterator[Term]:
    """Yield the parts of an `and` that leave a statistic unbounded. `0.9 <= recall <= 1` has none."""
    if len(parts := list(conjuncts(claim))) < 2:
        return
    truths = {part: ranges.truth(part) for part in parts}
    bounded = set(measures(*(part for part, truth in truths.items() if truth != ALWAYS)))
    for part, truth in truths.items():
        if truth == ALWAYS and not bounded.issuperset(measures(part)):
            yield part


def _vacuous(requirement: Requirement, part: Term, spec: Spec, ranges: Ranges) -> Diagnostic:
    """Report a claim, or a part of it, that cannot fail. On a model that can be a proof, so it only warns."""
    sampled = [each for each in measures(part) if _is_of_sample(each, spec)]
    is_error = any(requirement.harms or _is_rate(each, ranges) for each in sampled)
    level: Level = "error" if is_error else "warning"
    message = _decided(requirement, "fail")
    if part is not requirement.claim:
        message = f"the bound on {measures(part)[0].text} in {message}"
    hint = "; ".join(
        filter(None, (_range_hint(requirement, part, ranges), _remedy(requirement, part, ranges)))
    )
    return Diagnostic(level, "vacuous-bound", message, requirement.declared.text.span, hint)


def _is_of_sample(measure: Measure, spec: Spec) -> bool:
    """Tell whether a statistic surely reads a sample. A policy by itself may yet be applied to a model."""
    placeholders = {each.name for each in spec.draft.distributions if is_placeholder(each)}
    read = {place.source for place in measure.places} - placeholders
    return any(spec.sources[name].schema.sample for name in read)


def _is_rate(measure: Measure, ranges: Ranges) -> bool:
    """Tell whether people give it in percent: it lies within ±1 by definition, or is the mean of a share."""
    low, high = measure.statistic.range
    return (low >= -1 and high <= 1) or (measure.statistic.name == "E" and ranges.of(measure) == UNIT)


def _decided(requirement: Requirement, verb: str) -> str:
    declared = requirement.declared
    under = f" under {requirement.under}" if len(declared.under) > 1 else ""
    return f"{declared.text.text} cannot {verb}{under}, whatever the numbers"


def _sides(claim: Term) -> tuple[Term, float] | None:
    """Split a comparison with a fixed number into its other side and that number."""
    match claim:
        case Apply(relation, (side, Constant(bound)) | (Constant(bound), side)) if relation in RELATIONS:
            return side, bound
    return None


def _range_hint(requirement: Requirement, claim: Term, ranges: Ranges) -> str | None:
    if requirement.subject and requirement.subject.dates:
        return None
    if (sides := _sides(claim)) is None or (ends := ranges.of(sides[0])) == ANY:
        return None
    side, bound = sides
    name = side.text if isinstance(side, Compound) else "what it bounds"
    low, high = (figure(end, [bound], digits=4) for end in ends)
    return f"{name} is always {low}" if low == high else f"{name} lies from {low} to {high}"


def _remedy(requirement: Requirement, claim: Term, ranges: Ranges) -> str:
    if sides := _sides(claim):
        ends, bound = ranges.of(sides[0]), sides[1]
        if requirement.harms and ends.high <= 0:
            return "a loss is a positive cost, and it is a harm only above its threshold"
        if 1 <= abs(bound) < 100 and ends.low < bound / 100 < ends.high <= 2:
            return f"did you mean {figure(bound)}%?"
    return "set a bound that the system could break, or remove it"
