"""Evaluate each statistic of a sample with its confidence interval as its enclosure."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from operator import call
from typing import NamedTuple, TypeVar

import numpy as np

from safetyspec.core import functions
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.records import entity, record
from safetyspec.core.terms import RELATIONS, Apply, Constant, Term, apply, leaves
from safetyspec.engine import groups, measures
from safetyspec.engine.confidence import across, methods, pairing
from safetyspec.engine.confidence.allocation import FACTS, Samples, rewritten
from safetyspec.engine.confidence.formulas import Formula, filled
from safetyspec.engine.confidence.pairing import Difference
from safetyspec.engine.context import EvalCache, World
from safetyspec.engine.evaluator import Evaluator, Handler
from safetyspec.engine.result import EvalResult, merged, verdict
from safetyspec.engine.worlds import missing, quantifiers
from safetyspec.spec.bound import Continuum, Requirement
from safetyspec.spec.claims import (
    TRENDS,
    Compound,
    GroupAggregate,
    Measure,
    WorldQuantifier,
    natural_range,
    terms_in,
)
from safetyspec.statistics.inference.estimate import Estimate, Method, unbounded

NESTED = (
    "it depends on another estimate, and there is no method for that; "
    "use a number that was fixed before these rows were seen"
)
UNSPLITTABLE = "confidence cannot be shared among the endless worlds of an interval; list some values instead"

Leaf = TypeVar("Leaf", bound=Compound)


class SampleResult(NamedTuple):
    """A statistic's value on the rows, and its estimate for the population."""

    result: EvalResult
    estimate: Estimate


@record
class Estimated(EvalResult):
    """A result with confidence bounds, which keeps the estimate that gave them."""

    found: SampleResult | None = None


@entity
class Assessment:
    """What all the evaluators of one claim have in common."""

    samples: Samples
    claim: Term
    groups: int  # of `for_each`, in which the claim is tested
    caches: dict[tuple[float, float], EvalCache] = field(default_factory=lambda: defaultdict(EvalCache))
    methods: dict[Term, Method | None] = field(default_factory=dict)  # of the estimates that were read
    _to_fail: dict[frozenset[str], float] = field(default_factory=dict)

    def to_fail(self, world: World) -> float:
        """Count the Bonferroni divisor for a failure: each world and group is a chance to fail wrongly."""
        intervals = ((name, self.samples.spec.unknowns.get(name), at) for name, at in world.items())
        ends = frozenset(
            name
            for name, domain, at in intervals
            if isinstance(domain, Continuum) and not at.enclosure and at.value in (domain.low, domain.high)
        )
        if ends not in self._to_fail:
            self._to_fail[ends] = self.groups * self.samples.bonferroni_divisor(self.claim, -1, ends)
        return self._to_fail[ends]


@dataclass(eq=False, kw_only=True)
class ConfidenceEvaluator(Evaluator):
    """Bound each estimate at alpha / `divisor`, as if there were `growth` times the rows."""

    assessment: Assessment
    divisor: float
    growth: float = 1.0
    estimates: dict[Compound, SampleResult | None] = field(default_factory=dict, init=False)

    @property
    def samples(self) -> Samples:
        return self.assessment.samples

    def varied(self, divisor: float, growth: float) -> "ConfidenceEvaluator":
        """Return an evaluator that bounds the same estimates at another level or sample size."""
        other = replace(self, divisor=divisor, growth=growth, cache=self.assessment.caches[divisor, growth])
        other.estimates = self.estimates
        return other

    @cached_property
    def for_failing(self) -> "ConfidenceEvaluator | None":
        """Return the stricter evaluator that confirms a failure, if there are other worlds or groups."""
        divisor = self.assessment.to_fail(self.world)
        return self.varied(divisor, self.growth) if divisor > self.divisor else None

    def rewrite(self, term: Term) -> Term:
        return rewritten(term)

    def number(self, term: Term) -> Number:
        number = self.unconfirmed(term)
        return self.for_failing.number(term) if verdict(number) == "fail" and self.for_failing else number

    def unconfirmed(self, term: Term) -> Number:
        """Evaluate a term at this evaluator's own level, even if it is false."""
        term = rewritten(term)
        number = self._value(term)
        if verdict(number) == "inconclusive" and (touching := self._touching(term)) != term:
            return self._value(touching)
        return number

    def _touching(self, term: Term) -> Term:
        """Move each limit that is within rounding error of an end of an interval onto that end."""
        if not isinstance(term, Apply):
            return term
        parts = list(map(self._touching, term.arguments))
        if term.operator in RELATIONS:
            for own, (limit, other) in enumerate((parts[:], parts[::-1])):
                if isinstance(limit, Constant) and limit.error and isinstance(other, Compound):
                    number = self.read(other).number
                    for end in number.bounds if number.enclosure else ():
                        if functions.equal(Number(end, number.error), limit.number).value == 1:
                            parts[own] = Constant(float(end))
        return apply(term.operator, *parts, table=term.table)


def with_bounds(requirement: Requirement, exact: Evaluator, groups: int = 1) -> ConfidenceEvaluator:
    """Return an evaluator for which the requirement's claim is about the populations behind its samples."""
    context = exact.context
    samples = Samples(context.spec, requirement.confidence, context.terms)
    assessment = Assessment(samples, requirement.claim, groups)
    # A false claim has to get past the one world where it is false, so a pass is not shared among worlds.
    divisor = samples.divisor_to_pass(requirement.claim)
    handlers, own = {**exact.handlers, **_HANDLERS}, assessment.caches[divisor, 1.0]
    return ConfidenceEvaluator(handlers, context, own, base=exact, assessment=assessment, divisor=divisor)


def _measure(measure: Measure, evaluator: ConfidenceEvaluator) -> EvalResult:
    samples, context = evaluator.samples, evaluator.context
    of_sample = any(context.spec.sources[place.source].schema.sample for place in measure.places)
    if of_sample and samples.read_by(*samples.inputs(measure), *context.terms):
        return _without_method(measure, evaluator, NESTED)
    return missing.over_imputations(_in_one_imputation, measure, evaluator)


def _in_one_imputation(measure: Measure, evaluator: ConfidenceEvaluator) -> EvalResult:
    is_estimate = evaluator.samples.is_direct(measure) and measure.statistic not in FACTS
    if is_estimate and (result := _estimated(measure, evaluator, _on_rows)):
        return result
    return measures.compute(measure, evaluator)


def _aggregate(leaf: GroupAggregate, evaluator: ConfidenceEvaluator) -> EvalResult:
    samples, context = evaluator.samples, evaluator.context
    if samples.read_by(*terms_in((leaf.by, leaf.given)), *context.terms):
        return _without_method(leaf, evaluator, NESTED)
    if not samples.read_by(leaf.term):
        return groups.aggregate(leaf, evaluator)
    groups.require_steady(leaf, evaluator)
    if result := _estimated(leaf, evaluator, _on_groups):
        return result
    # With no method of its own it is arithmetic on the bounds of the groups, which share its alpha.
    count = len(groups.find(leaf.by, evaluator.narrowed(given=context.given + leaf.given)).kept)
    grouped = replace(samples, restrictions=(*samples.restrictions, *terms_in(leaf.by)))
    each = max(grouped.bonferroni_divisor(leaf.term, direction) for direction in (-1, 1))
    bounds = max(count, 1) * each * (1 if leaf.kind in ("min", "max") else 2)
    stricter = evaluator.varied(evaluator.divisor * bounds, evaluator.growth)
    return groups.compared(leaf, *groups.per_group(leaf, stricter))


def _quantifier(leaf: WorldQuantifier, evaluator: ConfidenceEvaluator) -> EvalResult:
    if evaluator.samples.is_unsplittable(leaf):
        return _without_method(leaf, evaluator, UNSPLITTABLE)
    return quantifiers.quantify(leaf, evaluator)


def _difference(leaf: Difference, evaluator: ConfidenceEvaluator) -> EvalResult:
    if result := _estimated(leaf, evaluator, _on_pairs):
        return result
    if evaluator.samples.is_direct(leaf):  # unpaired, each of the two takes half of alpha
        evaluator = evaluator.varied(2 * evaluator.divisor, evaluator.growth)
    first, second = together(evaluator.read, (leaf.first, leaf.second))
    return merged(first.number - second.number, (first, second))


def _formula(leaf: Formula, evaluator: ConfidenceEvaluator) -> EvalResult:
    """Evaluate a monotone formula at the two corners of its parts' bounds."""
    numbers = dict(zip(leaf.parts, together(evaluator.unconfirmed, leaf.parts), strict=True))

    def value(of_part: Callable[[Number, int], Number]) -> Number:
        parts: dict[Term, Term] = {
            part: Constant.of(of_part(numbers[part], way)) for part, way in leaf.directions
        }
        return evaluator.unconfirmed(filled(leaf.term, parts))

    number = value(lambda part, way: part)
    if number.gradient is None:  # which a number has unless it rests on an estimate
        low = value(lambda part, way: Number.exact(part.bounds[way < 0])).bounds.low
        high = value(lambda part, way: Number.exact(part.bounds[way > 0])).bounds.high
        if low != np.inf and high != -np.inf:  # at a pole, x / 0 may have the opposite sign of the limit
            number = number.between(low, high)
    read = (each for each in leaves(leaf.term) if isinstance(each, Compound))
    return merged(number, map(evaluator.read, read))


def _without_method(leaf: Compound, evaluator: ConfidenceEvaluator, why: str) -> EvalResult:
    return _bounded(leaf, evaluator, SampleResult(evaluator.exact.read(leaf), unbounded(why)))


def _estimated(
    leaf: Leaf,
    evaluator: ConfidenceEvaluator,
    find: Callable[[Leaf, ConfidenceEvaluator], SampleResult | None],
) -> EvalResult | None:
    """Bound a leaf by the estimate that `find` gives. Return None if it gives none."""
    if leaf not in evaluator.estimates:
        evaluator.estimates[leaf] = find(leaf, evaluator)
    found = evaluator.estimates[leaf]
    return None if found is None else _bounded(leaf, evaluator, found)


def _bounded(leaf: Compound, evaluator: ConfidenceEvaluator, found: SampleResult) -> EvalResult:
    result, estimate = found
    if np.isnan(value := result.number.value):
        return result
    evaluator.assessment.methods[leaf] = estimate.method or evaluator.assessment.methods.get(leaf)
    low, high = estimate.bounds(evaluator.samples.alpha(leaf) / evaluator.divisor, evaluator.growth)
    least, most = natural_range(leaf)
    low, high = np.minimum(low, value), np.maximum(high, value)
    number = result.number.between(np.fmax(low, least), np.fmin(high, most))  # NaN says nothing
    doubts = (f"{leaf.text}: {estimate.doubt}",) if estimate.doubt else ()
    if estimate.clusters is not None:
        result = replace(result, evidence={**result.evidence, "clusters": estimate.clusters})
    return replace(Estimated(**vars(result)), number=number, doubts=result.doubts + doubts, found=found)


def _on_rows(measure: Measure, evaluator: ConfidenceEvaluator) -> SampleResult | None:
    result = cache(partial(measures.compute, measure, evaluator.exact))

    @cache
    def estimate() -> Estimate | None:
        try:
            arguments = measures.arguments(measure, evaluator.exact)[1]
            if not isinstance(arguments[0], View):
                places = zip(arguments[0], measure.places, strict=True)
                levels = evaluator.samples.levels
                arguments[0] = tuple(
                    side._replace(fixed=place.source not in levels) for side, place in places
                )
            varies = evaluator.samples.depends_on_interval(measure)
            return methods.estimate(measure, arguments, result, varies)
        except Undefined as why:
            return unbounded(f"it cannot be bounded, as {why}")

    together(call, (result, estimate))  # so that one scan serves both
    found = estimate()
    return None if found is None else SampleResult(result(), found)


def _on_pairs(leaf: Difference, evaluator: ConfidenceEvaluator) -> SampleResult | None:
    first, second = map(_found, together(evaluator.read, (leaf.first, leaf.second)))
    if first is None or second is None:
        return None
    if (estimate := pairing.difference(first.estimate, second.estimate)) is None:
        return None
    number = first.result.number - second.result.number
    return SampleResult(merged(number, (first.result, second.result)), estimate)


def _on_groups(leaf: GroupAggregate, evaluator: ConfidenceEvaluator) -> SampleResult | None:
    if (
        leaf.kind in TRENDS
        or not isinstance(leaf.term, Measure)
        or evaluator.samples.depends_on_interval(leaf)
    ):
        return None
    results, left_out = groups.per_group(leaf, evaluator)
    parts = {group: found for group, result in results.items() if (found := _found(result))}
    if not parts or len(parts) < len(results):
        return None
    on_rows = {group: part.result for group, part in parts.items()}
    whole = groups.compared(leaf, on_rows, left_out, allow_percent=False)
    values = [float(part.result.number) for part in parts.values()]
    estimate = across.combined(leaf.kind, values, [part.estimate for part in parts.values()])
    return None if estimate is None else SampleResult(whole, estimate)


def _found(result: EvalResult) -> SampleResult | None:
    return result.found if isinstance(result, Estimated) else None


_HANDLERS: dict[type[Compound], Handler] = {
    Measure: _measure,
    GroupAggregate: _aggregate,
    WorldQuantifier: _quantifier,
    Difference: _difference,
    Formula: _formula,
}
