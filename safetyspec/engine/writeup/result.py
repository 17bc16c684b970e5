"""Write up the verdict on a claim as a `Result`."""

import math
from dataclasses import replace

from safetyspec.core import functions
from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import assignments, figure
from safetyspec.core.model import together
from safetyspec.core.number import Number
from safetyspec.core.results import Result
from safetyspec.core.terms import Apply, Term, Variable, leaves
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.result import EvalResult
from safetyspec.engine.worlds import missing, space
from safetyspec.engine.worlds.prover import ClaimResult
from safetyspec.engine.writeup import harms, wording
from safetyspec.engine.writeup.advice import Advice
from safetyspec.spec.bound import Requirement
from safetyspec.spec.claims import Compound, GroupAggregate, Measure, Named, WorldQuantifier, sources
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.independence import IMPLIED
from safetyspec.statistics.registry import Takes
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Numeral, children, walk


def blank(requirement: Requirement) -> Result:
    """Start an inconclusive result, with what the requirement itself declares."""
    declared = requirement.declared
    return Result(
        declared.name,
        declared.text.text,
        declared.text.span,
        "inconclusive",
        declared.severity,
        under=requirement.place,
        group=requirement.columns or None,
        group_text=assignments(requirement.columns) if requirement.columns else "",
        percent=_in_percent(requirement),
        description=declared.description,
        tags=declared.tags,
        references=declared.references,
    )


def _in_percent(requirement: Requirement) -> bool:
    """Test for a bound written as a percentage. One inside a call may be the level of a quantile."""
    stack = [requirement.declared.claim] if "%" in show(requirement.declared.claim) else []
    while stack:
        if isinstance(part := stack.pop(), Numeral) and part.text.endswith("%"):
            return True
        stack += () if isinstance(part, Call) else children(part)
    return False


def _in_nats(requirement: Requirement) -> bool:
    return any(isinstance(part, Numeral) and part.unit == "nats" for part in walk(requirement.declared.claim))


def describe(requirement: Requirement, judged: ClaimResult, advice: Advice) -> Result:
    """Report the value, the notes and the evidence of the worst world."""
    evaluator, claim = judged.worst, requirement.claim
    context, whole = evaluator.context, evaluator.result(claim)
    subject = (
        evaluator.result(requirement.subject.term) if requirement.subject else _divergence(claim, evaluator)
    )
    world = space.described(evaluator.world, context.spec)
    evidence = {**whole.evidence, **advice.evidence}
    if judged.verdict == "pass":
        evidence.pop("contributions", None)
    alike = judged.verdict == "pass" and (judged.range is None or judged.range[0] == judged.range[1])
    reasons = [f"worst world: {space.worded(world, context.spec)}"] if world and not alike else []
    if context.imputation:
        reasons.append(
            f"worst way found to fill the missing cells of {listing(missing.imputed_columns(evaluator))}"
        )
    reasons += whole.doubts if judged.verdict == "inconclusive" else ()
    result = blank(requirement)
    notes = (*whole.reasons, *filter(None, [judged.unproved]))
    reasons += _parts(requirement, evaluator)
    reasons += wording.sentences(notes, context.spec, result.percent) + advice.reasons
    if judged.range and judged.proved_range:
        ends = zip(judged.proved_range, judged.range, strict=True)
        proved = " to ".join(figure(bound, [attained]) for bound, attained in ends)
        reasons.append(f"the range is that of the worlds tried; the bounds proved are {proved}")
    if requirement.harms:
        evidence["harms"] = requirement.harms
        if judged.verdict != "pass" or not context.within:
            reasons += _harm_lines(requirement, evaluator)
    date = _date(requirement, subject)
    measured = None if date else subject
    value, bounds = _valued(measured, requirement, judged.worst) if measured else (None, ())
    in_bits = measured and (requirement.subject is None or _in_bits(requirement.subject.term))
    result = replace(
        result,
        verdict=judged.verdict,
        value=value,
        unit="bits" if in_bits else None,
        bounds=bounds,
        range=judged.range if measured else None,
        group={**requirement.columns, **context.within[0].labels} if context.within else result.group,
        group_text=", ".join(filter(None, (result.group_text, *map(str, context.within)))),
        world=world or None,
        rows=subject.rows if subject and subject.rows is not None else whole.rows,
        evidence=evidence,
        reasons=tuple(dict.fromkeys(reasons)),
        confidence=min(requirement.confidence.values(), default=None),
    )
    if date:
        return replace(result, headline=date)
    hits = subject.hits if subject else None
    cautions = wording.sentences(whole.cautions, context.spec) + wording.sampling_caution(result, hits)
    rows = _denominators(claim, evaluator) if context.within else {}
    headline = wording.headline(result, hits, rows, bool(result.unit) and _in_nats(requirement))
    return replace(result, headline=headline, cautions=cautions)


def _denominators(claim: Term, evaluator: Evaluator) -> dict[str, int]:
    """Count the rows behind each statistic of a group. A `count` has no denominator."""
    own = (leaf for leaf in leaves(claim) if isinstance(leaf, Measure | GroupAggregate))
    rates = (
        leaf for leaf in own if isinstance(leaf, GroupAggregate) or leaf.statistic is not STATISTICS["count"]
    )
    rows = {leaf.text: evaluator.read(leaf).rows for leaf in rates}
    return {text: count for text, count in rows.items() if count is not None}


def _lone(claim: Term) -> Measure | None:
    while isinstance(claim, Apply) and claim.operator == "not":
        claim = claim.arguments[0]
    return claim if isinstance(claim, Measure) else None


def divergence_of(claim: Term) -> Term | None:
    """Return the divergence behind a lone claim of independence, as a term that can be searched."""
    if (lone := _lone(claim)) and Takes.TOLERANT in lone.statistic.takes and lone.statistic is not IMPLIED:
        return replace(lone, tolerant=True)
    return None


def _divergence(claim: Term, evaluator: Evaluator) -> EvalResult | None:
    """Evaluate the divergence that a lone claim of independence, or its denial, reports."""
    if (lone := _lone(claim)) and (result := evaluator.read(lone)).divergence is not None:
        return replace(result, number=result.divergence)
    return None


def _date(requirement: Requirement, subject: EvalResult | None) -> str | None:
    """Spell the subject's value, if that is a date."""
    if requirement.subject and requirement.subject.dates and subject and math.isfinite(subject.number.value):
        return requirement.subject.label(float(subject.number))
    return None


def _valued(
    subject: EvalResult, requirement: Requirement, evaluator: Evaluator
) -> tuple[float | None, tuple[tuple[str, float], ...]]:
    """Return the value to report, and what it is held against."""
    value = float(subject.number)
    point = Number(subject.number.value, subject.number.error)
    bounds = []
    for relation, term in requirement.bounds:
        bound = evaluator.number(term)
        if not math.isnan(bound.value):
            bounds.append((relation, float(bound)))
            # What the verdict treats as equal must not print on the other side of the bound.
            near = not abs(value - bound.value) > 2 * (point.error + bound.error)
            if near and functions.equal(point, Number(bound.value, bound.error)).value == 1:
                value = float(bound)
    return None if math.isnan(value) else value + 0.0, tuple(bounds)


def _in_bits(term: Term) -> bool:
    match term:
        case Measure(statistic):
            return statistic.unit is not None or statistic.claim
        case (
            Named(_, inner)
            | GroupAggregate("gap" | "min" | "max", inner)
            | WorldQuantifier("lowest" | "highest", inner)
        ):
            return _in_bits(inner)
        case Apply("+" | "neg" | "abs" | "min" | "max", parts):
            return all(map(_in_bits, parts))
    return False


def _parts(requirement: Requirement, evaluator: Evaluator) -> list[str]:
    """Word the statistics in a claim that its value does not show by itself."""
    parts = list(dict.fromkeys(leaf for leaf in leaves(requirement.claim) if isinstance(leaf, Compound)))
    if requirement.subject:
        parts = [part for part in parts if part != requirement.subject.term]
    elif len(parts) == 1 and _is_truth(parts[0]):
        return []
    values = ((part, float(evaluator.read(part).number)) for part in parts)
    return [_worded(part, value) for part, value in values if not math.isnan(value)][:8]


def _worded(part: Compound, value: float) -> str:
    if _is_truth(part):
        return f"{part.text} {'holds' if value else 'does not hold'}"
    if _is_date(part) and math.isfinite(value):
        return f"{part.text} = {Variable(part.text, part, dates=True).label(value)}"
    return f"{part.text} = {figure(value, (0, 1), digits=5)}"


def _is_date(term: Term) -> bool:
    match term:
        case (
            Named(_, inner)
            | GroupAggregate("min" | "max", inner)
            | WorldQuantifier("lowest" | "highest", inner)
        ):
            return _is_date(inner)
    return isinstance(term, Measure) and term.dates


def _is_truth(part: Compound) -> bool:
    if isinstance(part, WorldQuantifier):
        return part.kind == "possible"
    return isinstance(part, Measure) and part.is_truth


def _harm_lines(requirement: Requirement, evaluator: Evaluator) -> list[str]:
    context, read = evaluator.context, sources(requirement.claim)
    chosen = [
        harm
        for harm in context.spec.harms
        if harm.declared.name in requirement.harms
        and harm.source in read
        and context.spec.sources[harm.source].distribution is not None
        and set(context.unknowns(harms.terms(harm))) <= evaluator.world.keys()
    ]
    return together(lambda harm: harms.line(harm, evaluator.exact.at(evaluator.world)), chosen)
