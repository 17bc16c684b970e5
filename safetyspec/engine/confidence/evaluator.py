"""Reads each statistic of a sample with its confidence interval."""

from collections.abc import Callable, Hashable
from dataclasses import field, replace
from functools import cache, cached_property, partial
from operator import call
from typing import Any, NamedTuple, TypeVar

import numpy as np

from safetyspec.core import functions
from safetyspec.core.joint import Undefined
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.records import entity, record
from safetyspec.core.terms import RELATIONS, Apply, Constant, Term, apply
from safetyspec.engine import groups
from safetyspec.engine.confidence import across, methods, pairing
from safetyspec.engine.confidence.estimate import Estimate, Method, is_tolerant, unbounded
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.engine.confidence.shares import FACTS, Samples
from safetyspec.engine.evaluator import Evaluator, Setting, World
from safetyspec.engine.reading import Reading, merged, verdict
from safetyspec.spec.claims import Across, Compound, Measure, Overall, natural_range, terms_in
from safetyspec.spec.parts import Continuum, Requirement
from safetyspec.statistics.registry import NOT_NEGATIVE

NESTED = "it depends on another estimate, and there is no method for that; write that one as a number"
UNSPLITTABLE = "confidence cannot be shared among the endless worlds of an interval; list some values instead"

Leaf = TypeVar("Leaf", bound=Compound)
Shared = dict[Hashable, Any]


class Found(NamedTuple):
    """A statistic on the rows, and what that says of the population."""

    reading: Reading
    estimate: Estimate


@record
class Estimated(Reading):
    """A reading with its bounds, which remembers where they came from."""

    found: Found | None = None


@entity
class Assessment:
    """What all the evaluators of one claim have in common."""

    samples: Samples
    claim: Term
    exact: Shared
    shared: dict[tuple[float, float], Shared] = field(default_factory=dict)
    methods: dict[Term, Method | None] = field(default_factory=dict)  # of the estimates that were read
    _to_fail: dict[frozenset[str], float] = field(default_factory=dict)

    def to_fail(self, world: World) -> float:
        """The shares of the risk for a failure, as each world is one more chance to fail wrongly."""
        intervals = ((name, self.samples.spec.unknowns.get(name), at) for name, at in world.items())
        ends = frozenset(
            name
            for name, domain, at in intervals
            if isinstance(domain, Continuum) and not at.reach and at.value in (domain.low, domain.high)
        )
        if ends not in self._to_fail:
            self._to_fail[ends] = self.samples.shares(self.claim, -1, among_worlds=ends)
        return self._to_fail[ends]

    def setting(self, setting: Setting, shares: float, growth: float = 1.0) -> Setting:
        def evaluator(own: Setting, world: World) -> Bounded:
            return Bounded(own, world, self, shares, growth)

        return replace(setting, evaluator=evaluator, shared=self.shared.setdefault((shares, growth), {}))


def setting_for(requirement: Requirement, setting: Setting) -> Setting:
    """The setting in which the requirement's claim is about the populations behind its samples."""
    samples, claim = Samples(setting.spec, requirement.confidence, setting.terms), requirement.claim
    # A false claim has to get past the one world where it is false, so a pass is not shared among worlds.
    return Assessment(samples, claim, setting.shared).setting(setting, samples.shares(claim, -1))


class Bounded(Evaluator):
    """Each end of each estimate takes one of `shares` equal parts of the risk, on `growth` times the rows."""

    def __init__(
        self, setting: Setting, world: World, assessment: Assessment, shares: float, growth: float
    ) -> None:
        super().__init__(setting, world)
        self.assessment, self.samples = assessment, assessment.samples
        self.shares, self.growth = shares, growth
        self._found: dict[Compound, Found | None] = {}

    def varied(self, shares: float, growth: float) -> "Bounded":
        setting = self.assessment.setting(self.setting, shares, growth)
        other = Bounded(setting, self.world, self.assessment, shares, growth)
        other._found = self._found
        return other

    @cached_property
    def exact(self) -> Evaluator:
        return replace(self.setting, evaluator=None, shared=self.assessment.exact).at(self.world)

    @cached_property
    def for_failing(self) -> "Bounded | None":
        """The stricter evaluator that has to confirm a failure, if other worlds had their chance at one."""
        shares = self.assessment.to_fail(self.world)
        return self.varied(shares, self.growth) if shares > self.shares else None

    def number(self, term: Term) -> Number:
        number = self.unconfirmed(term)
        return self.for_failing.number(term) if verdict(number) == "fail" and self.for_failing else number

    def unconfirmed(self, term: Term) -> Number:
        number = super().number(term := paired(term))
        if verdict(number) == "inconclusive" and (touching := self._touching(term)) != term:
            return super().number(touching)
        return number

    def _touching(self, term: Term) -> Term:
        """With each limit that only rounding tells from an end of an interval moved onto that end."""
        if not isinstance(term, Apply):
            return term
        parts = list(map(self._touching, term.arguments))
        if term.operator in RELATIONS:
            for own, (limit, other) in enumerate((parts[:], parts[::-1])):
                if isinstance(limit, Constant) and limit.error and isinstance(other, Compound):
                    number = self.read(other).number
                    for end in number.bounds if number.reach else ():
                        if functions.equal(Number(end, number.error), limit.number).value == 1:
                            parts[own] = Constant(float(end))
        return apply(term.operator, *parts, table=term.table)

    def reading(self, term: Term) -> Reading:
        return super().reading(paired(term))

    def margin(self, claim: Term) -> Number:
        return super().margin(paired(claim))

    def read(self, leaf: Compound) -> Reading:
        if leaf in self.readings:
            return self.readings[leaf]
        if why := self._obstacle(leaf):
            self.readings[leaf] = self._bounded(leaf, Found(self.exact.read(leaf), unbounded(why)))
        elif isinstance(leaf, Difference):
            self.readings[leaf] = self._difference(leaf)
        return super().read(leaf)

    def measure(self, measure: Measure) -> Reading:
        is_estimate = self.samples.is_direct(measure) and measure.statistic not in FACTS
        if is_estimate and (reading := self._estimated(measure, self._on_rows)):
            return reading
        return super().measure(measure)

    def across(self, leaf: Across) -> Reading:
        if not self.samples.read_by(leaf.term):
            return super().across(leaf)
        if reading := self._estimated(leaf, self._on_groups):
            return reading
        # With no method of its own it is arithmetic on the bounds of the groups, which share its risk.
        count = len(groups.find(leaf.by, self.narrowed(given=self.setting.given + leaf.given)).kept)
        each = max(self.samples.shares(leaf.term, direction) for direction in (-1, 1))
        shares = max(count, 1) * each * (1 if leaf.kind in ("min", "max") else 2)
        return groups.across(leaf, self.varied(self.shares * shares, self.growth))

    def _difference(self, leaf: Difference) -> Reading:
        if reading := self._estimated(leaf, self._on_pairs):
            return reading
        evaluator = self.varied(2 * self.shares, self.growth) if self.samples.is_direct(leaf) else self
        first, second = together(evaluator.read, (leaf.first, leaf.second))
        return merged(first.number - second.number, (first, second))

    def _obstacle(self, leaf: Compound) -> str | None:
        """Why no method can apply, whatever the statistic."""
        samples, sources = self.samples, self.setting.spec.sources
        match leaf:
            case Overall() if samples.is_unsplittable(leaf):
                return UNSPLITTABLE
            case Across() if samples.read_by(*terms_in((leaf.by, leaf.given)), *self.setting.terms):
                return NESTED
            case Measure(_, places) if any(sources[place.source].outline.sample for place in places):
                return NESTED if samples.read_by(*samples.inputs(leaf), *self.setting.terms) else None
        return None

    def _estimated(self, leaf: Leaf, find: Callable[[Leaf], Found | None]) -> Reading | None:
        if leaf not in self._found:
            self._found[leaf] = find(leaf)
        return None if (found := self._found[leaf]) is None else self._bounded(leaf, found)

    def _bounded(self, leaf: Compound, found: Found) -> Reading:
        reading, estimate = found
        if np.isnan(value := reading.number.value):
            return reading
        self.assessment.methods[leaf] = estimate.method or self.assessment.methods.get(leaf)
        low, high = estimate.bounds(self.samples.risk(leaf) / self.shares, self.growth)
        least, most = NOT_NEGATIVE if is_tolerant(leaf) else natural_range(leaf)
        low, high = np.minimum(low, value), np.maximum(high, value)
        number = reading.number.between(np.fmax(low, least), np.fmin(high, most))  # NaN says nothing
        doubts = (f"{leaf.text}: {estimate.doubt}",) if estimate.doubt else ()
        return replace(Estimated(**vars(reading)), number=number, doubts=reading.doubts + doubts, found=found)

    def _on_rows(self, measure: Measure) -> Found | None:
        reading = cache(partial(self.exact.measure, measure))

        @cache
        def estimate() -> Estimate | None:
            try:
                arguments = self.exact.arguments(measure)[1]
                return methods.estimate(measure, arguments, reading, self.samples.slides(measure))
            except Undefined as why:
                return unbounded(f"it cannot be bounded, as {why}")

        together(call, (reading, estimate))
        return None if (found := estimate()) is None else Found(reading(), found)

    def _on_pairs(self, leaf: Difference) -> Found | None:
        first, second = map(_found, together(self.read, (leaf.first, leaf.second)))
        if first is None or second is None:
            return None
        if (estimate := pairing.difference(first.estimate, second.estimate)) is None:
            return None
        number = first.reading.number - second.reading.number
        return Found(merged(number, (first.reading, second.reading)), estimate)

    def _on_groups(self, leaf: Across) -> Found | None:
        if not isinstance(leaf.term, Measure) or self.samples.slides(leaf):
            return None
        readings, left_out = groups.readings(leaf, self)
        parts = {group: found for group, reading in readings.items() if (found := _found(reading))}
        if not parts or len(parts) < len(readings):
            return None
        whole = groups.compared(leaf, {group: part.reading for group, part in parts.items()}, left_out)
        values = [float(part.reading.number) for part in parts.values()]
        estimate = across.combined(leaf.kind, values, [part.estimate for part in parts.values()])
        return None if estimate is None else Found(whole, estimate)


def _found(reading: Reading) -> Found | None:
    return reading.found if isinstance(reading, Estimated) else None
