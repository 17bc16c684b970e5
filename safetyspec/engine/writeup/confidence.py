"""Add to a result its confidence interval, its method, and the rows that would settle it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from safetyspec.core.figures import confidence_level, figure
from safetyspec.core.number import Number
from safetyspec.core.results import Result
from safetyspec.core.terms import Term, leaves
from safetyspec.engine.confidence.evaluator import ConfidenceEvaluator
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.engine.confidence.sample_size import counted_as, rounded_up, rows_needed
from safetyspec.engine.result import verdict
from safetyspec.engine.worlds.prover import ClaimResult
from safetyspec.spec.bound import Requirement
from safetyspec.spec.claims import Compound, Measure, sources
from safetyspec.statistics.inference.estimate import Ends, Method

_LISTED = 8
_COUNTABLE = 10**12  # a larger divisor counts the worlds of an interval


def with_confidence(result: Result, requirement: Requirement, judged: ClaimResult) -> Result:
    evaluator, claim = judged.worst, requirement.claim
    assert isinstance(evaluator, ConfidenceEvaluator)
    if requirement.declared.depth and requirement.subject and result.verdict != "pass":
        result = _with_both_levels(result, requirement.subject.term, evaluator)
    if result.verdict == "fail":
        evaluator = evaluator.for_failing or evaluator
    if not (used := dict.fromkeys(_methods(claim, evaluator))):
        return result
    methods = list(filter(None, used))
    if not methods:
        return replace(result, method="none")
    result = replace(result, method=", ".join(map(str, methods)))
    bounded = _with_bounds(result, requirement, evaluator, any(method.approximate for method in methods))
    is_untested = None in used and result.verdict == "inconclusive"
    result = replace(bounded, headline=result.headline) if is_untested else bounded
    if result.verdict != "inconclusive" or verdict(evaluator.number(claim)) != "inconclusive":
        return result
    reasons = list(result.reasons)
    if verdict(evaluator.unconfirmed(claim)) == "fail":
        count = evaluator.assessment.groups
        one, many = ("this world", "the worst of many") if evaluator.world else ("a part", "one of several")
        one, many = ("this group", f"one of {count:,}") if count > 1 else (one, many)
        reasons.append(f"{one} alone would fail, but as {many} it may do so by chance")
    needed = rows_needed(result.rows, claim, evaluator) if result.rows else None
    if needed and result.rows:
        amount = _amount(needed, result.rows, requirement, evaluator)
        reasons.append(f"{amount} give an even chance of settling it")
    return replace(result, rows_needed=needed, reasons=tuple(reasons))


def _amount(needed: int, rows: int, requirement: Requirement, evaluator: ConfidenceEvaluator) -> str:
    """Word the rows needed in place of the statistic's `rows`, and the whole rows that hold so many."""
    samples = [name for name in sources(requirement.claim) if name in requirement.confidence]
    if len(samples) != 1:
        return f"about {needed / rows:,.1f} times the rows"
    whole = evaluator.exact.narrowed(imputation={}).view(samples[0]).model.collected()
    if whole == rows:
        return f"about {needed:,} rows"
    return f"{needed:,} {counted_as(requirement)}, about {rounded_up(needed * whole // rows):,} rows,"


def _with_both_levels(result: Result, subject: Term, evaluator: ConfidenceEvaluator) -> Result:
    """Record a segment's interval at the whole risk, and with the risk shared among all segments."""
    levels = {"alone": evaluator, "shared": evaluator.for_failing or evaluator}
    intervals = {name: _ends(each.unconfirmed(subject)) for name, each in levels.items()}
    return replace(result, evidence={**result.evidence, "intervals": intervals})


def _methods(term: Term, evaluator: ConfidenceEvaluator) -> Iterator[Method | None]:
    """Yield the method of each estimate in a term, or None for one that has none."""
    known = evaluator.assessment.methods
    for leaf in leaves(paired(term)):
        if leaf in known:
            yield known[leaf]
        elif isinstance(leaf, Measure):
            yield from (known[each] for each in evaluator.samples.inputs(leaf) if each in known)
        elif isinstance(leaf, Compound):
            for part in leaf.parts:
                yield from _methods(part, evaluator)


def _with_bounds(
    result: Result, requirement: Requirement, evaluator: ConfidenceEvaluator, approximate: bool
) -> Result:
    assert result.confidence is not None
    level = confidence_level(result.confidence) + " (approximate)" * approximate
    subject = None if requirement.subject is None else paired(requirement.subject.term)
    parts = (each for each in leaves(paired(requirement.claim)) if isinstance(each, Compound))
    numbers = (part for part in parts if not (isinstance(part, Measure) and part.is_truth))
    bounded = {part: ends for part in numbers if (ends := _ends(evaluator.number(part)))}
    plain = replace(result, bounds=(), percent=False)
    reasons = [f"{part.text} is {_between(ends, plain)}" for part, ends in bounded.items() if part != subject]
    reasons = reasons[:_LISTED]
    if 1 < evaluator.divisor < _COUNTABLE:
        alpha = figure(1 - result.confidence, percent=True)
        reasons.append(f"the risk of {alpha} is shared among {figure(evaluator.divisor)} bounds")
    interval, said = None, "" if result.value is None else ", tested"
    if subject is not None and result.value is not None:
        # Held against its like on the same rows, a value is as uncertain as the difference of the two.
        pair = next(
            (part for part in bounded if isinstance(part, Difference) and subject in part.parts), None
        )
        if pair is not None:
            sign, difference = (1 if subject == pair.first else -1), float(evaluator.number(pair))
            low, high = sorted(result.value + sign * (end - difference) for end in bounded[pair])
            interval = low, high
        elif interval := _ends(evaluator.number(subject)):
            said = f", {_deciding_end(interval, result)}"
    headline = f"{result.headline}{said} at {level}"
    return replace(result, interval=interval, headline=headline, reasons=(*result.reasons, *reasons))


def _ends(number: Number) -> Ends | None:
    low, high = map(float, number.bounds)
    if number.enclosure is None or math.isnan(low) or math.isnan(high):
        return None
    return low + 0.0, high + 0.0  # never -0.0


def _deciding_end(interval: Ends, result: Result) -> str:
    """Word an interval. Against one limit, give only the end that decides or prevents a pass."""
    if len(result.bounds) != 1 or result.bounds[0][0] in ("=", "!=") or math.isinf(result.bounds[0][1]):
        return _between(interval, result)
    low, high = interval
    if (">" in result.bounds[0][0]) != (result.verdict == "fail"):
        return "with no lower bound" if math.isinf(low) else f"at least {result.shown(low)}"
    return "with no upper bound" if math.isinf(high) else f"at most {result.shown(high)}"


def _between(ends: Ends, result: Result) -> str:
    low, high = (result.shown(end) for end in ends)
    if math.isinf(ends[0]):
        return "unbounded" if math.isinf(ends[1]) else f"at most {high}"
    return f"at least {low}" if math.isinf(ends[1]) else f"between {low} and {high}"
