"""Reads each statistic of a sample with its confidence interval."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from safetyspec.core.joint import Undefined
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.terms import Term, columns
from safetyspec.engine import groups
from safetyspec.engine.confidence import across, methods, pairing
from safetyspec.engine.confidence.estimate import Estimate, Method, unbounded
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.engine.confidence.shares import Samples
from safetyspec.engine.evaluator import Evaluator, Setting, World
from safetyspec.engine.reading import Reading, merged, verdict
from safetyspec.spec.claims import Across, Compound, Measure, Named, Overall, natural_range, terms_in
from safetyspec.spec.parts import Requirement
from safetyspec.statistics.registry import NOT_NEGATIVE
from safetyspec.statistics.support import OUTCOMES_IN, OUTCOMES_OF

NESTED = "it depends on another estimate, for which there is no method; write that one as a number"
UNSPLITTABLE = "confidence cannot be shared among the endless worlds of an interval; list some values instead"


class Found(NamedTuple):
    """A statistic on the rows, and what that says of the population."""

    reading: Reading
    estimate: Estimate


@dataclass(frozen=True)
class Estimated(Reading):
    """A reading with its bounds, which remembers where they came from."""

    found: Found | None = None


@dataclass(frozen=True, eq=False)
class Inquiry:
    """What all the evaluators of one claim have in common."""

    samples: Samples
    claim: Term
    exact: dict[Hashable, Reading]  # what the evaluators without confidence share
    methods: dict[Term, Method | None] = field(default_factory=dict)
    shared: dict[tuple[float, float], dict[Hashable, Reading]] = field(default_factory=dict)

    @cached_property
    def to_pass(self) -> float:
        """A claim that is false in some world has to get past that one, so the worlds need no share."""
        return self.samples.shares(self.claim, -1)

    @cached_property
    def to_fail(self) -> float:
        """Any world can fail it, so each of them is one more chance to do so wrongly."""
        return self.samples.shares(self.claim, -1, every_world=True)

    def setting(self, setting: Setting, shares: float, growth: float = 1.0) -> Setting:
        def evaluator(own: Setting, world: World) -> Bounded:
            return Bounded(own, world, self, shares, growth)

        return replace(setting, evaluator=evaluator, shared=self.shared.setdefault((shares, growth), {}))


def setting_for(requirement: Requirement, setting: Setting) -> Setting:
    """The setting in which the requirement's claim is about the populations behind its samples."""
    samples = Samples(setting.spec, requirement.confidence, setting.terms)
    inquiry = Inquiry(samples, requirement.claim, setting.shared)
    return inquiry.setting(setting, inquiry.to_pass)


class Bounded(Evaluator):
    """Each end of each estimate takes one of `shares` equal parts of the risk, on `growth` times the rows."""

    def __init__(
        self, setting: Setting, world: World, inquiry: Inquiry, shares: float, growth: float
    ) -> None:
        super().__init__(setting, world)
        self.inquiry, self.shares, self.growth = inquiry, shares, growth
        self._found: dict[Compound, Found | None] = {}

    def varied(self, shares: float, growth: float) -> "Bounded":
        setting = self.inquiry.setting(self.setting, shares, growth)
        other = Bounded(setting, self.world, self.inquiry, shares, growth)
        other._found = self._found
        return other

    @cached_property
    def exact(self) -> Evaluator:
        return replace(self.setting, evaluator=None, shared=self.inquiry.exact).at(self.world)

    @cached_property
    def for_failing(self) -> "Bounded":
        shares = self.inquiry.to_fail
        return self.varied(shares, self.growth) if shares > self.shares else self

    def number(self, term: Term) -> Number:
        number = super().number(paired(term))
        if term is self.inquiry.claim and verdict(number) == "fail" and self.for_failing is not self:
            return self.for_failing.number(term)
        return number

    def reading(self, term: Term) -> Reading:
        return super().reading(paired(term))

    def margin(self, claim: Term) -> Number:
        return super().margin(paired(claim))

    def read(self, leaf: Compound) -> Reading:
        if leaf not in self.readings:
            if leaf not in self._found:
                self._found[leaf] = self._find(leaf)
            found = self._found[leaf]
            self.readings[leaf] = self._bounded(leaf, found) if found else self._composed(leaf)
        return self.readings[leaf]

    def _bounded(self, leaf: Compound, found: Found) -> Reading:
        reading, estimate = found
        self.inquiry.methods[leaf] = estimate.method or self.inquiry.methods.get(leaf)
        low, high = estimate.bounds(self.inquiry.samples.risk(leaf) / self.shares, self.growth)
        least, most = (
            NOT_NEGATIVE if isinstance(leaf, Measure) and _is_tolerant(leaf) else natural_range(leaf)
        )
        # An end that could not be computed says nothing, and none excludes what the rows themselves show.
        value = reading.number.value
        low, high = np.fmin(np.fmax(low, least), value), np.fmax(np.fmin(high, most), value)
        doubts = (f"{leaf.text}: {estimate.doubt}",) if estimate.doubt else ()
        changes = {"number": reading.number.between(low, high), "doubts": reading.doubts + doubts}
        return Estimated(**vars(reading) | changes | {"found": found})

    def _composed(self, leaf: Compound) -> Reading:
        """What has no method of its own is arithmetic on the bounds of its parts, which share its risk."""
        samples = self.inquiry.samples
        if isinstance(leaf, Difference):
            halved = self.varied(2 * self.shares, self.growth) if samples.is_direct(leaf) else self
            first, second = together(halved.read, (leaf.first, leaf.second))
            return merged(first.number - second.number, (first, second))
        if isinstance(leaf, Across) and samples.read_by(leaf.term):
            count = len(groups.readings(leaf, self.exact)[0]) * (1 if leaf.kind in ("min", "max") else 2)
            shares = max(count, 1) * max(samples.shares(leaf.term, direction) for direction in (-1, 1))
            return Evaluator.read(self.varied(self.shares * shares, self.growth), leaf)
        return super().read(leaf)

    def _find(self, leaf: Compound) -> Found | None:
        """None for what is no estimate, is undefined, or has no method of its own."""
        samples = self.inquiry.samples
        if self._is_nested(leaf):
            return self._refused(leaf, NESTED)
        if isinstance(leaf, Named) or not samples.read_by(leaf):
            return None
        if isinstance(leaf, Overall):
            return self._refused(leaf, UNSPLITTABLE) if samples.is_unsplittable(leaf) else None
        try:
            if isinstance(leaf, Across):
                return self._across(leaf)
            if not samples.is_direct(leaf):
                return None
            return self._measure(leaf) if isinstance(leaf, Measure) else self._difference(leaf)
        except Undefined as why:
            return (
                self._refused(leaf, f"it cannot be bounded, as {why}") if isinstance(leaf, Measure) else None
            )

    def _is_nested(self, leaf: Compound) -> bool:
        """Whether an estimate decides which rows count, or what they count for."""
        samples, outlines = self.inquiry.samples, self.setting.spec.sources
        if isinstance(leaf, Across):
            return bool(samples.read_by(*terms_in((leaf.by, leaf.given))))
        if not isinstance(leaf, Measure) or not any(
            outlines[each.source].outline.sample for each in leaf.places
        ):
            return False
        return bool(samples.read_by(*samples.inputs(leaf, self.setting.terms)))

    def _refused(self, leaf: Compound, why: str) -> Found:
        return Found(self.exact.read(leaf), unbounded(why))

    def _measure(self, leaf: Measure) -> Found | None:
        reading = self.exact.read(leaf)
        if np.isnan(reading.number.value):
            return None
        (view, *_), arguments = self.exact.arguments(leaf)
        if leaf.statistic in (OUTCOMES_OF, OUTCOMES_IN):
            variables = [view.columns[name] for name in columns(*leaf.parts)]
            if all(each.declared for each in variables) and not view.condition.all_events:
                return None
            why = "the population may have outcomes that the rows do not"
            return Found(reading, unbounded(why, (float(reading.number.bounds.low), np.inf)))
        answer = leaf.statistic.function(*arguments)
        return Found(reading, methods.estimate(leaf.statistic, answer, arguments, reading))

    def _difference(self, leaf: Compound) -> Found | None:
        assert isinstance(leaf, Difference)
        first, second = map(_found, together(self.read, (leaf.first, leaf.second)))
        if not (first and second and first.estimate.average and second.estimate.average):
            return None
        estimate = pairing.difference(first.estimate.average, second.estimate.average)
        number = first.reading.number - second.reading.number
        return estimate and Found(merged(number, (first.reading, second.reading)), estimate)

    def _across(self, leaf: Across) -> Found | None:
        if not isinstance(leaf.term, Measure):
            return None
        readings, left_out = groups.readings(leaf, self)
        parts = {group: found for group, reading in readings.items() if (found := _found(reading))}
        if not parts or len(parts) < len(readings):
            return None
        whole = groups.compared(leaf, {group: part.reading for group, part in parts.items()}, left_out)
        if np.isnan(whole.number.value) or whole.number.reach is not None:
            return None
        values = [float(part.reading.number) for part in parts.values()]
        estimate = across.combined(leaf.kind, values, [part.estimate for part in parts.values()])
        return estimate and Found(whole, estimate)


def _found(reading: Reading) -> Found | None:
    return reading.found if isinstance(reading, Estimated) else None


def _is_tolerant(measure: Measure) -> bool:
    """Whether it is a claim followed by `within`, which stands for its divergence and not for a truth."""
    return measure.statistic.claim and measure.inputs[-1] is True
