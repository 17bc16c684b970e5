"""Warn of a statistic that has no confidence method for its sample's design, before any data exists."""

from collections.abc import Iterator
from typing import get_args

from safetyspec.core.diagnostics import Log
from safetyspec.core.sampling import Sampling, SamplingDesign
from safetyspec.engine.confidence.allocation import FACTS, Samples
from safetyspec.engine.confidence.evaluator import NESTED
from safetyspec.spec.bound import Requirement, Spec, dependencies
from safetyspec.spec.claims import GroupAggregate, Measure, terms_in
from safetyspec.statistics.inference import agreement
from safetyspec.statistics.inference.estimate import NO_METHOD, NO_STRATA
from safetyspec.statistics.registry import Mean, Proportion, Takes, every_statistic


def review(spec: Spec, log: Log) -> None:
    for requirement in (one for each in spec.requirements for one in each.with_conditions):
        for leaf, obstacle in _obstacles(requirement, spec) if requirement.confidence else ():
            message = f"{leaf.text} will have no bound: {obstacle}"
            hint = "confidence: none on the requirement judges the rows as they are"
            log.warn("no-method", message, leaf.span or requirement.declared.span, hint)


def _obstacles(requirement: Requirement, spec: Spec) -> Iterator[tuple[Measure | GroupAggregate, str]]:
    """Yield each statistic of a claim that is sure to get no bound, and why."""
    samples, bounded = Samples(spec, requirement.confidence, ()), set(every_statistic()) - FACTS
    restrictions = terms_in((requirement.given, requirement.for_each))
    for leaf in dependencies([requirement.claim], spec.sources):
        if isinstance(leaf, GroupAggregate) and samples.read_by(*terms_in((leaf.by, leaf.given))):
            yield leaf, NESTED
        elif isinstance(leaf, Measure) and leaf.statistic in bounded and samples.is_direct(leaf):
            names = (place.source for place in leaf.places if place.source in requirement.confidence)
            found = (_obstacle(leaf, spec.sources[name].schema.design) for name in names)
            is_nested = samples.read_by(*samples.inputs(leaf), *restrictions)
            if obstacle := NESTED if is_nested else next(filter(None, found), None):
                yield leaf, obstacle


def _obstacle(measure: Measure, design: SamplingDesign) -> str | None:
    """Say why a statistic gets no bound under a design. Its function's return type may bring a method."""
    statistic = measure.statistic
    returned = statistic.function.__annotations__["return"]
    if {Proportion, Mean} & set(get_args(returned) or [returned]):
        return design.obstacle(Sampling.ALL)
    if statistic.interval is None and not measure.is_truth:
        return NO_METHOD
    if Takes.SIDES in statistic.takes and measure.places[0].strata:
        return NO_STRATA
    classes = 0
    if Takes.CLASSES in statistic.takes:
        sides = measure.inputs[statistic.takes.index(Takes.CLASSES)]
        classes = max(len(side.outcomes or ()) for side in sides)
    return design.obstacle(statistic.designs) or agreement.too_many(classes, design)
