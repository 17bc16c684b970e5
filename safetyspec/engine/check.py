"""Judge a requirement in each of its groups: evaluate, prove, advise and describe."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from safetyspec.core.joint import Undefined
from safetyspec.core.model import together
from safetyspec.core.results import Result
from safetyspec.core.terms import TRUE, Constant, Term, apply, columns
from safetyspec.engine import groups, measures, segments, waivers
from safetyspec.engine.context import EvalCache, EvalContext, Group, World
from safetyspec.engine.evaluator import Evaluator, Handler
from safetyspec.engine.result import EvalResult
from safetyspec.engine.worlds import missing, prover, quantifiers, space
from safetyspec.engine.writeup.advice import Advice, advise
from safetyspec.engine.writeup.result import blank, describe, divergence_of
from safetyspec.engine.writeup.wording import sentences
from safetyspec.spec.bound import Requirement, Spec, sources_read
from safetyspec.spec.claims import (
    Compound,
    GroupAggregate,
    Measure,
    Named,
    Place,
    Whole,
    WorldQuantifier,
    terms_in,
)
from safetyspec.statistics.support import POPULATED

_MOST_LISTED = 64  # worlds that are searched for groups one by one


def _unrestricted(leaf: Named, evaluator: Evaluator) -> EvalResult:
    return evaluator.unrestricted().result(leaf.term)


HANDLERS: Mapping[type[Compound], Handler] = {
    Measure: partial(missing.over_imputations, measures.compute),
    GroupAggregate: groups.aggregate,
    WorldQuantifier: quantifiers.quantify,
    Named: _unrestricted,
    Whole: _unrestricted,
}


def evaluator_for(spec: Spec, cache: EvalCache | None = None) -> Evaluator:
    """Return an exact evaluator, with no restriction and no unknown set."""
    return Evaluator(HANDLERS, EvalContext(spec), cache or EvalCache())


def restricted(requirement: Requirement, spec: Spec, cache: EvalCache | None = None) -> Evaluator:
    """Return an exact evaluator under a requirement's `given` and `skip_groups_below`."""
    context = EvalContext(spec, requirement.given, skip_below=requirement.skip_below)
    return Evaluator(HANDLERS, context, cache or EvalCache())


def judge(requirement: Requirement, spec: Spec, cache: EvalCache | None = None) -> list[Result]:
    """Return one result for each group of a requirement. The requirements of a spec share the `cache`."""
    judged = _results(requirement, restricted(requirement, spec, cache), _result)
    if requirement.waivers:
        judged = waivers.applied(requirement, judged, partial(judge, spec=spec, cache=cache))
    return _cautioned(judged, _of_sources(requirement.claim, spec)) if spec.has_cautions else judged


def passes(requirement: Requirement, spec: Spec) -> bool:
    """Tell whether a requirement passes in every group, without wording its results or applying waivers."""
    results = _results(requirement, restricted(requirement, spec), _verdict)
    return all(each.verdict == "pass" for each in results)


def _verdict(requirement: Requirement, evaluator: Evaluator, provided: Term, tested: int) -> Result:
    if requirement.confidence:
        from safetyspec.engine.confidence.evaluator import with_bounds

        evaluator = with_bounds(requirement, evaluator, tested)
    judged = prover.judge_claim(requirement.claim, None, evaluator, provided)
    return replace(blank(requirement), verdict=judged.verdict)


def _results(
    requirement: Requirement,
    evaluator: Evaluator,
    result: Callable[[Requirement, Evaluator, Term, int], Result],
) -> list[Result]:
    if not requirement.for_each:
        return [result(requirement, evaluator, TRUE, requirement.column_choices)]
    try:
        found, sometimes = _groups(requirement, evaluator)
    except Undefined as why:
        return [replace(blank(requirement), headline="the groups are undefined", reasons=(str(why),))]
    left_out = found.noted(requirement.skip_below)
    least = Constant.of(requirement.skip_below)
    there = [
        Measure(POPULATED, (Place(name),), (least,), "the group", None) for name, _ in requirement.for_each
    ]

    tested = max(sum(group.rows != 0 for group in found.kept), 1) * requirement.column_choices
    shared = dict(left_out.evidence)
    if requirement.declared.depth:
        shared["segments"] = len(found.kept)

    def in_group(group: Group) -> Result | None:
        provided = apply("or", *there) if group in sometimes else TRUE
        try:
            return result(requirement, evaluator.narrowed(within=(group,)), provided, tested)
        except prover.Vacuous:  # bounds over the intervals allowed the group, and no world has it
            return None

    results = list(filter(None, together(in_group, found.kept)))
    results = results or [replace(blank(requirement), headline="there is no group")]
    if shared:
        results = [replace(each, evidence={**shared, **each.evidence}) for each in results]
    return _cautioned(results, sentences(left_out.cautions, evaluator.context.spec))


def _cautioned(results: list[Result], cautions: tuple[str, ...]) -> list[Result]:
    """Add cautions to the last result, so that they are said once, after all the groups."""
    *others, last = results
    return [*others, replace(last, cautions=last.cautions + cautions)] if cautions else results


def _of_sources(claim: Term, spec: Spec) -> tuple[str, ...]:
    """Collect the cautions of the distributions that a claim reads, also by way of a model's cells."""
    found = (spec.sources[name].distribution for name in sources_read([claim], spec.sources))
    return tuple(dict.fromkeys(line for each in found if each for line in each.cautions))


def _covering(requirement: Requirement, context: EvalContext) -> list[World]:
    """List worlds or boxes that between them have every group. One box has all those of a model's tables."""
    by = terms_in(requirement.for_each)
    places = tuple(Place(name, variables=variables) for name, variables in requirement.for_each)
    read, names = [Measure(POPULATED, places, (), "the group", None)], columns(*by, *context.terms)
    models = (context.spec.sources[place.source].distribution for place in places)
    is_listed = all(each and each.takes_batches(names) for each in models) and not context.unknowns(by)
    if is_listed and space.count(read, context) > _MOST_LISTED:
        return [space.hull(read, context)]
    return space.covering(read, context)


def _groups(requirement: Requirement, evaluator: Evaluator) -> tuple[groups.Groups, set[Group]]:
    """Find the groups that occur in any world, and those of them that another world may lack."""
    everywhere = _covering(requirement, evaluator.context)
    by = {name: terms_in(variables) for name, variables in requirement.for_each}
    ways = missing.uniform(by, evaluator.at(everywhere[0]))
    evaluators = (evaluator.narrowed(imputation=way).at(world) for way in ways for world in everywhere)
    if depth := requirement.declared.depth:
        found = together(partial(segments.find, requirement.for_each, depth), evaluators)
    else:
        found = together(partial(groups.find, requirement.for_each), evaluators)
    kept = dict.fromkeys(group for each in found for group in each.kept)
    skipped = dict.fromkeys(group for each in found for group in each.skipped if group not in kept)
    in_box = len(ways) > 1 or any(value.enclosure for value in everywhere[0].values())
    always = set() if in_box else set(kept).intersection(*(each.kept for each in found))
    empty = {group for each in found for group in each.kept if group.rows == 0}
    sometimes = set(kept) - always - empty
    return groups.Groups(list(kept), list(skipped), max(each.dropped for each in found)), sometimes


def _result(requirement: Requirement, evaluator: Evaluator, provided: Term, tested: int) -> Result:
    """Judge the claim in one of `tested` groups and columns, which share the alpha of a failure."""
    subject = requirement.subject.term if requirement.subject else None
    if not requirement.confidence:
        subject = subject or divergence_of(requirement.claim)
        return _described(requirement, prover.judge_claim(requirement.claim, subject, evaluator, provided))
    # These load scipy.
    from safetyspec.engine.confidence.evaluator import with_bounds
    from safetyspec.engine.writeup.confidence import with_confidence

    evaluator = with_bounds(requirement, evaluator, tested)
    judged = prover.judge_claim(requirement.claim, subject, evaluator, provided)
    return with_confidence(_described(requirement, judged), requirement, judged)


def _described(requirement: Requirement, judged: prover.ClaimResult) -> Result:
    advice = advise(*judged.counterexample) if judged.counterexample else Advice()
    return describe(requirement, judged, advice)
