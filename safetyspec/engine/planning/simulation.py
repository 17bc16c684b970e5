"""Estimate power by seeded simulation: draw samples, and judge each as `check` would."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from safetyspec.core.diagnostics import Fault
from safetyspec.core.records import record
from safetyspec.engine.check import passes
from safetyspec.engine.confidence.sample_size import rounded_up
from safetyspec.engine.planning.populations import Population
from safetyspec.spec.bound import Requirement, Spec

_LEAST_REPLICATES = 400
_CLEAR = math.log(100)  # the log likelihood ratio at which a size needs no more replicates
_MARGIN = 1.5  # standard errors by which the simulated power must exceed the one asked for
_FIRST_SIZE, _STRIDE = 16, 4
_RESOLUTION = 1.1  # the ratio of two sizes between which the search does not look

Truth = Mapping[str, Population]  # by distribution, in one world


class Target(NamedTuple):
    """A requirement as it will be checked, and the distributions whose rows are to be collected for it."""

    requirement: Requirement
    sampled: tuple[str, ...]


@record
class Simulation:
    spec: Spec
    targets: Sequence[Target]
    truth: Truth
    power: float

    @property
    def most_rows(self) -> int:
        return min(each.most_rows for each in self.truth.values())

    def replicate(self, size: int, seed: int) -> Iterator[tuple[Requirement, Spec]]:
        """Draw one sample of each distribution. Yield each requirement with a spec that holds its samples."""
        random, samples = np.random.default_rng([seed, size]), {}
        for name, population in self.truth.items():
            source = self.spec.sources[name]
            schema = replace(source.schema, sample=True)
            samples[name] = replace(source, schema=schema, distribution=population.draw(size, random))
        for requirement, sampled in self.targets:
            sources = {**self.spec.sources, **{name: samples[name] for name in sampled}}
            yield requirement, replace(self.spec, sources=sources)

    def _passes(self, size: int, seed: int) -> bool:
        try:
            return all(passes(*each) for each in self.replicate(size, seed))
        except Fault as fault:
            if fault.code != "no-rows":  # which a small sample may have in `where`
                raise
            return False

    def suffices(self, size: int) -> bool:
        """Tell whether the power is reached, stopping early where the answer is clear."""
        replicates = max(_LEAST_REPLICATES, math.ceil(20 / (1 - self.power)))
        needed = self.power + _MARGIN * math.sqrt(self.power * (1 - self.power) / replicates)
        passed = 0
        for count in range(1, replicates + 1):
            passed += self._passes(size, count)
            if rel_entr([passed, count - passed], [count * needed, count * (1 - needed)]).sum() > _CLEAR:
                break
        return passed >= needed * count

    def rows(self, least: int = 0) -> int | None:
        """Find the size, from `least` up, that suffices, as one several times larger must too."""
        sizes = [min(least or _FIRST_SIZE, self.most_rows)]
        while sizes[-1] < self.most_rows:
            sizes.append(min(sizes[-1] * _STRIDE, self.most_rows))
        short, enough = max(least - 1, 0), None
        for size in sizes:
            if not self.suffices(size):
                short, enough = size, None
            elif enough is None:
                enough = size
            else:
                break
        while enough and enough > _RESOLUTION * short:
            middle = rounded_up(math.isqrt(max(short, 1) * enough))
            if not short < middle < enough:
                break
            short, enough = (short, middle) if self.suffices(middle) else (middle, enough)
        return enough
