"""From a requirement to its results."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from safetyspec.core import functions
from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import assignments, figure
from safetyspec.core.joint import Undefined
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.results import Result
from safetyspec.core.terms import TRUE, Apply, Constant, Term, apply, leaves
from safetyspec.engine import fillings, groups, harms, wording, worlds
from safetyspec.engine.evaluator import Evaluator, Setting
from safetyspec.engine.reading import Reading
from safetyspec.engine.worlds import Survey
from safetyspec.spec.claims import Across, Compound, Measure, Named, Overall, Place, sources, terms_in
from safetyspec.spec.parts import Requirement, Spec
from safetyspec.statistics.support import POPULATED
from safetyspec.syntax.tree import Call, Numeral, children


def judge(requirement: Requirement, spec: Spec, shared: dict[Hashable, Any] | None = None) -> list[Result]:
    """`shared` keeps what the other requirements of the spec may need too."""
    shared = {} if shared is None else shared
    setting = Setting(spec, requirement.given, skip_below=requirement.skip_below, shared=shared)
    if not requirement.for_each:
        return [_result(requirement, setting)]
    try:
        found, sometimes = _groups(requirement, setting)
    except Undefined as why:
        return [replace(_blank(requirement), headline="the groups are undefined", reasons=(str(why),))]
    left_out = found.noted(setting.skip_below)
    least = Constant.of(setting.skip_below)
    there = [
        Measure(POPULATED, (Place(name),), (least,), "the group", None) for name, _ in requirement.for_each
    ]

    def in_group(group: groups.Group) -> Result | None:
        provided = apply("or", *there) if group in sometimes else TRUE
        try:
            return _result(requirement, replace(setting, within=(group,)), provided)
        except worlds.Vacuous:  # bounds over the intervals allowed the group, and no world has it
            return None

    results = list(filter(None, together(in_group, found.kept)))
    results = results or [replace(_blank(requirement), headline="there is no group")]
    last = results[-1]  # said once, after all the groups
    return [
        *(replace(each, evidence={**left_out.evidence, **each.evidence}) for each in results[:-1]),
        replace(
            last, evidence={**left_out.evidence, **last.evidence}, cautions=last.cautions + left_out.cautions
        ),
    ]


def _groups(requirement: Requirement, setting: Setting) -> tuple[groups.Groups, set[groups.Group]]:
    """The groups of any world, and which of them may be missing from another."""
    everywhere = worlds.covering([requirement.claim, *terms_in(requirement.for_each)], setting)
    by = {name: list(terms_in(variables)) for name, variables in requirement.for_each}
    ways = fillings.uniform(by, setting.at(everywhere[0]))
    evaluators = (replace(setting, filling=way).at(world) for way in ways for world in everywhere)
    found = together(lambda evaluator: groups.find(requirement.for_each, evaluator), evaluators)
    kept = dict.fromkeys(group for each in found for group in each.kept)
    skipped = dict.fromkeys(group for each in found for group in each.skipped if group not in kept)
    in_box = len(ways) > 1 or any(value.reach for value in everywhere[0].values())
    always = set() if in_box else set(kept).intersection(*(each.kept for each in found))
    sometimes = {group for group in kept if group not in always and group.rows != 0}
    return groups.Groups(list(kept), list(skipped), max(each.dropped for each in found)), sometimes


def _blank(requirement: Requirement) -> Result:
    declared, read = requirement.declared, sources(requirement.claim)
    return _waived(
        Result(
            declared.name,
            declared.text.text,
            declared.text.span,
            "inconclusive",
            declared.severity,
            declared.waiver,
            under=requirement.under or (read[0] if len(read) == 1 else None),
            percent=any(
                isinstance(each, Numeral) and each.text.endswith("%") for each in _bounds_typed(requirement)
            ),
            description=declared.description,
            tags=declared.tags,
        )
    )


def _bounds_typed(requirement: Requirement) -> Iterator[object]:
    """The parts of the claim outside any call, where a percentage is a bound and not a quantile's level."""
    stack = [requirement.declared.claim]
    while stack:
        yield (part := stack.pop())
        if not isinstance(part, Call):
            stack += children(part)


def _waived(result: Result) -> Result:
    return replace(
        result, waived=result.verdict != "pass" and result.waiver is not None and result.waiver.in_force
    )


def _result(requirement: Requirement, setting: Setting, provided: Term = TRUE) -> Result:
    subject = requirement.subject.term if requirement.subject else None
    if not requirement.confidence:
        return _reported(requirement, worlds.survey(requirement.claim, subject, setting, provided))
    from safetyspec.engine import confidence

    survey = worlds.survey(requirement.claim, subject, confidence.setting_for(requirement, setting), provided)
    return confidence.qualified(_reported(requirement, survey), requirement, survey)


def _reported(requirement: Requirement, survey: Survey) -> Result:
    evaluator, claim = survey.worst, requirement.claim
    setting, whole = evaluator.setting, evaluator.reading(claim)
    subject = (
        evaluator.reading(requirement.subject.term) if requirement.subject else _divergence(claim, evaluator)
    )
    world = worlds.described(evaluator.world, setting.spec)
    evidence = {**whole.evidence, **(survey.evidence or {})}
    reasons = [f"worst world: {assignments(world)}"] if world else []
    if setting.filling:
        reasons.append(f"worst way found to fill the missing cells of {listing(fillings.worded(evaluator))}")
    reasons += [f"group: {group}" for group in setting.within if any(each.spelt for each in group.variables)]
    reasons += whole.doubts if survey.verdict == "inconclusive" else ()
    reasons += [*_parts(requirement, evaluator), *whole.reasons, *survey.reasons]
    if requirement.harms:
        evidence["harms"] = requirement.harms
        if survey.verdict != "pass" or not setting.within:
            reasons += _harm_lines(requirement, evaluator)
    result = replace(
        _blank(requirement),
        verdict=survey.verdict,
        group=setting.within[0].labels if setting.within else None,
        world=world or None,
        rows=subject.rows if subject and subject.rows is not None else whole.rows,
        evidence=evidence,
        reasons=tuple(dict.fromkeys(reasons)),
        confidence=min(requirement.confidence.values(), default=None),
    )
    hits = subject.hits if subject else None
    if requirement.subject and requirement.subject.dates and subject and math.isfinite(subject.number.value):
        return _waived(replace(result, headline=requirement.subject.label(float(subject.number))))
    if subject is not None:
        result = _valued(replace(result, range=survey.range), subject, requirement, evaluator)
    cautions = whole.cautions + wording.sampling_caution(result, hits)
    return _waived(replace(result, headline=wording.headline(result, hits), cautions=cautions))


def _divergence(claim: Term, evaluator: Evaluator) -> Reading | None:
    """What a lone claim of independence, or its denial, reports as its value."""
    while isinstance(claim, Apply) and claim.operator == "not":
        claim = claim.arguments[0]
    if isinstance(claim, Measure) and (reading := evaluator.read(claim)).divergence is not None:
        return replace(reading, number=reading.divergence)
    return None


def _valued(result: Result, subject: Reading, requirement: Requirement, evaluator: Evaluator) -> Result:
    value = float(subject.number)
    point = Number(subject.number.value, subject.number.error)
    bounds = []
    for relation, term in requirement.bounds:
        bound = evaluator.number(term)
        if not math.isnan(bound.value):
            bounds.append((relation, float(bound)))
            # What the verdict treats as equal must not print on the other side of the bound.
            if functions.equal(point, Number(bound.value, bound.error)).value == 1:
                value = float(bound)
    in_bits = requirement.subject is None or _in_bits(requirement.subject.term)
    return replace(
        result,
        value=None if math.isnan(value) else value + 0.0,
        bounds=tuple(bounds),
        unit="bits" if in_bits else None,
    )


def _in_bits(term: Term) -> bool:
    match term:
        case Measure(statistic):
            return statistic.unit is not None or statistic.claim
        case Named(_, inner) | Across("gap" | "min" | "max", inner) | Overall("lowest" | "highest", inner):
            return _in_bits(inner)
        case Apply("+" | "neg" | "abs" | "min" | "max", parts):
            return all(map(_in_bits, parts))
    return False


def _parts(requirement: Requirement, evaluator: Evaluator) -> list[str]:
    """The statistics in a claim that its value does not show by itself."""
    parts = list(dict.fromkeys(leaf for leaf in leaves(requirement.claim) if isinstance(leaf, Compound)))
    shown = (
        requirement.subject.term
        if requirement.subject
        else parts[0]
        if len(parts) == 1 and _is_truth(parts[0])
        else None
    )
    values = ((part, float(evaluator.read(part).number)) for part in parts if part != shown)
    lines = [
        f"{part.text} {'holds' if value else 'does not hold'}"
        if _is_truth(part)
        else f"{part.text} = {figure(value, digits=5)}"
        for part, value in values
        if not math.isnan(value)
    ]
    return lines[:8]


def _is_truth(part: Compound) -> bool:
    return (
        part.statistic.claim
        if isinstance(part, Measure)
        else isinstance(part, Overall) and part.kind == "possible"
    )


def _harm_lines(requirement: Requirement, evaluator: Evaluator) -> list[str]:
    setting, read = evaluator.setting, sources(requirement.claim)
    exact = replace(setting, evaluator=None, shared={})
    chosen = [
        harm
        for harm in setting.spec.harms
        if harm.declared.name in requirement.harms
        and harm.source in read
        and set(worlds.unknowns(harms.terms(harm), exact)) <= evaluator.world.keys()
    ]
    return together(lambda harm: harms.line(harm, exact.at(evaluator.world)), chosen)
