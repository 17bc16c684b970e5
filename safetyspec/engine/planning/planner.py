"""Plan each requirement, and all together, in the worst of the worlds tried."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, product

from safetyspec.core.model import together
from safetyspec.core.plans import SampleSize
from safetyspec.core.records import record
from safetyspec.core.results import Result, slack
from safetyspec.core.terms import Apply, Column, Constant
from safetyspec.engine import measures
from safetyspec.engine.check import evaluator_for, judge
from safetyspec.engine.confidence.allocation import FACTS
from safetyspec.engine.confidence.sample_size import MOST_ROWS, counted_as
from safetyspec.engine.context import World
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.planning.exact import ProportionTest
from safetyspec.engine.planning.populations import population
from safetyspec.engine.planning.simulation import Simulation, Target
from safetyspec.engine.result import verdict
from safetyspec.engine.worlds import prover, space
from safetyspec.engine.worlds.boxes import Box
from safetyspec.spec.bound import Requirement, Spec, dependencies
from safetyspec.spec.claims import Measure
from safetyspec.statistics.registry import Proportion

_MOST_CORNERS = 64


def _statistics(requirement: Requirement, spec: Spec) -> list[Measure]:
    read = dependencies(requirement.terms, spec.sources)
    return [leaf for leaf in read if isinstance(leaf, Measure) and leaf.statistic.needs != "graph"]


def target_of(requirement: Requirement, spec: Spec, confidence: float | None) -> Target:
    """Choose what to sample, and at which confidence: a claim's samples, or else the models it reads."""
    read = dict.fromkeys(place.source for each in _statistics(requirement, spec) for place in each.places)
    models = [name for name in read if spec.sources[name].distribution is not None]
    sampled = [name for name in models if spec.sources[name].schema.sample] or models
    levels = {name: confidence or requirement.confidence.get(name, 0.95) for name in sampled}
    if isinstance(requirement.declared.confidence, str):  # `confidence: none`
        levels = {}
    return Target(replace(requirement, confidence=levels, waivers=()), tuple(sampled))


@record
class Planner:
    """Find sample sizes. Its methods raise `Pending` until the scans that they need have run."""

    spec: Spec
    power: float

    def alone(self, target: Target) -> SampleSize:
        if reason := self._obstacle(target):
            return SampleSize(None, reason=reason)
        if not target.sampled:
            return SampleSize(0)
        worlds = self._worlds([target])
        tests = together(partial(self._proportion_test, target), worlds)
        if None in tests:
            return self._simulated([target], worlds)
        sizes = {test: test.rows(self.power) or math.inf for test in set(tests) if test}
        worst = max(sizes, key=sizes.__getitem__)
        world = self._worded(worlds[tests.index(worst)])
        if math.isinf(rows := sizes[worst]):
            return SampleSize(None, reason=f"it needs more than {MOST_ROWS:,} rows", world=world)
        counted = round(rows * worst.share) if worst.share < 1 else None
        return SampleSize(int(rows), "exact", None, counted, counted_as(target.requirement), world=world)

    def jointly(self, targets: Sequence[Target], sizes: Sequence[SampleSize]) -> SampleSize:
        """Find the size at which all the requirements pass on the same rows, given that of each alone."""
        if any(size.rows is None for size in sizes):
            return SampleSize(None, reason="a requirement that gates has no number")
        needy = [(target, size) for target, size in zip(targets, sizes, strict=True) if size.rows]
        if len(needy) < 2:
            return needy[0][1] if needy else SampleSize(0)
        targets = [target for target, _ in needy]
        return self._simulated(targets, self._worlds(targets), max(size.rows or 0 for size in sizes))

    def _obstacle(self, target: Target) -> str | None:
        """Say why no sample can be expected to pass, if the truth itself shows that."""
        requirement = target.requirement
        if any(each.statistic in FACTS for each in _statistics(requirement, self.spec)):
            return None  # a count grows with the sample
        for result in judge(replace(requirement, confidence={}), self.spec):
            if result.verdict != "pass":
                state = "false of" if result.verdict == "fail" else "undecided by"
                return f"it is {state} the assumed truth: {_detail(result)}"
            if requirement.confidence and result.value is not None:
                room, bound = slack(result.value, result.bounds)
                if room <= 1e-12 * abs(bound):
                    return "the assumed truth is exactly on its bound"
        return None

    def _worlds(self, targets: Sequence[Target]) -> list[Evaluator]:
        """List the world with the least margin for each claim, and the corners of the unknowns."""
        exact = evaluator_for(self.spec)
        if all(self.spec.sources[name].schema.sample for each in targets for name in each.sampled):
            return [exact]
        worlds = space.WorldSpace([term for each in targets for term in each.requirement.terms], exact)
        centre = worlds.world(worlds.roots[0].centre)
        tightest = (
            prover.judge_claim(each.claim, None, exact.narrowed(given=each.given)).worst.world
            for each, _ in targets
        )
        found = [*({**centre, **world} for world in tightest), *islice(_corners(worlds), _MOST_CORNERS)]
        distinct = {tuple(world.items()): exact.at(world) for world in found}
        return list(filter(self._meets_constraints, distinct.values())) or [exact.at(found[0])]

    def _meets_constraints(self, evaluator: Evaluator) -> bool:
        own = (each for each in self.spec.world_constraints if each.unknowns <= evaluator.world.keys())
        return all(verdict(evaluator.number(each.claim)) == "pass" for each in own)

    def _worded(self, evaluator: Evaluator) -> str | None:
        return space.worded(space.described(evaluator.world, self.spec), self.spec) or None

    def _proportion_test(self, target: Target, evaluator: Evaluator) -> ProportionTest | None:
        """Recognise one proportion of independent rows against a fixed bound."""
        requirement = target.requirement
        match requirement.claim:
            case Apply("<" | "<=" | ">" | ">=" as relation, (Measure() as measure, Constant(bound))):
                is_upper = "<" in relation
            case Apply("<" | "<=" | ">" | ">=" as relation, (Constant(bound), Measure() as measure)):
                is_upper = ">" in relation
            case _:
                return None
        name = measure.places[0].source
        schema, level = self.spec.sources[name].schema, requirement.confidence.get(name)
        evaluator = evaluator.narrowed(given=requirement.given)
        is_plain = not (schema.design.sampling or requirement.for_each or evaluator.context.has_unknown_cells)
        is_fixed = not evaluator.context.unknowns([measure] if schema.sample else measure.parts)
        if not (level and is_plain and is_fixed and _statistics(requirement, self.spec) == [measure]):
            return None
        (view, *_), inputs = measures.arguments(measure, evaluator)
        if not isinstance(answer := measure.statistic.function(*inputs), Proportion):
            return None
        result = evaluator.read(measure)
        if schema.sample:
            share = (result.rows or 0) / view.model.collected()
        else:
            counts = Apply("and", (*view.condition.all_events, answer.among, answer.among))
            share = float(evaluator.unrestricted().view(name).means(counts)[0])
        rate = float(result.number)
        rate, bound = (rate, bound) if is_upper else (1 - rate, 1 - bound)
        return ProportionTest(rate, bound, (1 - level) / schema.design.planned_looks, min(share, 1.0))

    def _simulated(
        self, targets: Sequence[Target], worlds: Sequence[Evaluator], least: int = 0
    ) -> SampleSize:
        simulations = together(partial(self._simulation, targets), worlds)
        rows, worst = least, 0
        for index, simulation in enumerate(simulations):
            if index and simulation.suffices(rows):
                continue
            if (found := simulation.rows(rows)) is None:
                return SampleSize(
                    None, "simulation", reason=_shortfall(simulation), world=self._worded(worlds[index])
                )
            rows, worst = found, index
        simulation = simulations[worst]
        sizes = [each.cluster_size for each in simulation.truth.values() if each.cluster_size]
        size = SampleSize(rows, "simulation", math.ceil(rows / min(sizes)) if sizes else None)
        if len(targets) == 1 and (share := _counted_share(simulation)) < 0.999:
            size = replace(size, counted=round(rows * share), counted_as=counted_as(targets[0].requirement))
        return replace(size, world=self._worded(worlds[worst]))

    def _simulation(self, targets: Sequence[Target], evaluator: Evaluator) -> Simulation:
        terms = [term for each in targets for term in each.requirement.terms]
        read = [leaf.name for leaf in dependencies(terms, self.spec.sources) if isinstance(leaf, Column)]
        names = dict.fromkeys(name for each in targets for name in each.sampled)
        # A group that is skipped at one size is judged at a larger one, so it must pass as well.
        unskipped = [
            each._replace(requirement=replace(each.requirement, skip_below=1))
            for each in targets
            if each.requirement.skip_below > 1
        ]
        truth = {name: population(name, read, evaluator) for name in names}
        return Simulation(self.spec, [*targets, *unskipped], truth, self.power)


def _corners(worlds: space.WorldSpace) -> Iterator[World]:
    for root in worlds.roots:
        for ends in product(*root.sides):
            yield worlds.world(Box(root.choice, tuple((end, end) for end in ends)))


def _at_largest(simulation: Simulation) -> list[Result]:
    return [result for each in simulation.replicate(simulation.most_rows, 0) for result in judge(*each)]


def _counted_share(simulation: Simulation) -> float:
    """Estimate the share of the rows that a statistic is taken over, in the group that has the fewest."""
    rows = (result.rows for result in _at_largest(simulation) if result.rows)
    return min(rows, default=simulation.most_rows) / simulation.most_rows


def _shortfall(simulation: Simulation) -> str:
    unmet = (_detail(result) for result in _at_largest(simulation) if result.verdict != "pass")
    return ": ".join([f"not even {simulation.most_rows:,} rows are enough", *islice(unmet, 1)])


def _detail(result: Result) -> str:
    reasons = result.reasons[:1] if result.verdict == "inconclusive" else ()
    return "; ".join(filter(None, (result.group_text, result.headline, *reasons))) or result.claim
