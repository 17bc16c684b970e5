"""What a result says about its confidence: the interval, the method, and the rows that would settle it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from safetyspec.core.figures import figure
from safetyspec.core.number import Number
from safetyspec.core.results import Result
from safetyspec.core.terms import Term, leaves
from safetyspec.engine.confidence.bounds import Ends
from safetyspec.engine.confidence.estimate import Method
from safetyspec.engine.confidence.evaluator import Bounded
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.engine.reading import verdict
from safetyspec.engine.wording import shown
from safetyspec.engine.worlds import Survey
from safetyspec.spec.claims import Compound, Measure
from safetyspec.spec.parts import Requirement

MOST_ROWS = 10**10
_LISTED = 8


def qualified(result: Result, requirement: Requirement, survey: Survey) -> Result:
    evaluator = survey.worst
    assert isinstance(evaluator, Bounded)
    if result.verdict == "fail":
        evaluator = evaluator.for_failing
    used = dict.fromkeys(_methods(requirement.claim, evaluator))
    if not used:
        return result
    result = replace(result, method=", ".join(str(method) for method in used if method) or "none")
    if any(used):
        result = _with_bounds(result, requirement, evaluator, any(each and each.approximate for each in used))
    if result.verdict != "inconclusive" or not any(used):
        return result
    if (
        evaluator.for_failing is not evaluator
        and verdict(evaluator.number(paired(requirement.claim))) == "fail"
    ):
        reason = "this world alone would fail, but among so many worlds that can be chance"
        result = replace(result, reasons=(*result.reasons, reason))
    if needed := _rows_needed(result.rows, requirement.claim, evaluator):
        reason = f"about {needed:,} rows like these would settle it"
        return replace(result, rows_needed=needed, reasons=(*result.reasons, reason))
    return result


def _methods(term: Term, evaluator: Bounded) -> Iterator[Method | None]:
    """Those of the estimates in a term, with None for one that has none."""
    known = evaluator.inquiry.methods
    for leaf in leaves(paired(term)):
        if leaf in known:
            yield known[leaf]
        elif isinstance(leaf, Measure):
            yield from (known[each] for each in evaluator.inquiry.samples.inputs(leaf, ()) if each in known)
        elif isinstance(leaf, Compound):
            for part in leaf.parts:
                yield from _methods(part, evaluator)


def _with_bounds(result: Result, requirement: Requirement, evaluator: Bounded, approximate: bool) -> Result:
    assert result.confidence is not None
    level = "about " * approximate + figure(result.confidence, [1], percent=True, digits=6)
    subject = requirement.subject and paired(requirement.subject.term)
    parts = [each for each in dict.fromkeys(leaves(paired(requirement.claim))) if isinstance(each, Compound)]
    bounded = {
        part: ends for part in parts if (ends := _ends(evaluator.number(part))) and not _is_truth(part)
    }
    reasons = [
        f"{part.text} is {_between(ends, replace(result, bounds=(), percent=False))}"
        for part, ends in bounded.items()
        if part != subject and not (subject and parts == [part] and part in leaves(subject))
    ][:_LISTED]
    if evaluator.shares > 1:
        risk = figure(1 - result.confidence, percent=True)
        reasons.append(f"the risk of {risk} is shared among {figure(evaluator.shares)} bounds")
    result = replace(result, reasons=(*result.reasons, *reasons))
    if subject is None or result.value is None:
        return replace(result, headline=f"{result.headline} at {level}")
    # Held against its like on the same rows, a value is as uncertain as the difference of the two.
    pair = next((part for part in bounded if isinstance(part, Difference) and subject in part.parts), None)
    if pair is not None:
        sign, difference = (1 if subject == pair.first else -1), evaluator.number(pair)
        low, high = sorted(result.value + sign * (end - float(difference)) for end in bounded[pair])
        return replace(result, interval=(low, high), headline=f"{result.headline}, compared at {level}")
    if (interval := _ends(evaluator.number(subject))) is None:
        return replace(result, headline=f"{result.headline}, compared at {level}")
    said = _between(_telling(interval, result), result)
    return replace(result, interval=interval, headline=f"{result.headline}, {said} at {level}")


def _is_truth(part: Compound) -> bool:
    return isinstance(part, Measure) and part.statistic.claim and part.inputs[-1] is not True


def _ends(number: Number) -> Ends | None:
    low, high = map(float, number.bounds)
    return None if number.reach is None or math.isnan(low) or math.isnan(high) else (low + 0.0, high + 0.0)


def _telling(interval: Ends, result: Result) -> Ends:
    """Against one limit, only the end that decides or that stands in the way of a pass."""
    if len(result.bounds) != 1 or result.bounds[0][0] in ("=", "!="):
        return interval
    lower = (">" in result.bounds[0][0]) != (result.verdict == "fail")
    end = interval[0 if lower else 1]
    return interval if math.isinf(end) else (end, math.inf) if lower else (-math.inf, end)


def _between(ends: Ends, result: Result) -> str:
    low, high = (shown(end, result) for end in ends)
    if math.isinf(ends[0]):
        return "unbounded" if math.isinf(ends[1]) else f"at most {high}"
    return f"at least {low}" if math.isinf(ends[1]) else f"between {low} and {high}"


def _rows_needed(rows: int | None, claim: Term, evaluator: Bounded) -> int | None:
    """The fewest rows, to two digits, that would decide the claim if they came in the same proportions."""
    if not rows or rows >= MOST_ROWS:
        return None

    def settles(count: int) -> bool:
        return verdict(evaluator.varied(evaluator.shares, count / rows).number(claim)) != "inconclusive"

    if not settles(MOST_ROWS):
        return None
    few, enough = rows, MOST_ROWS
    while enough > (following := _rounded_up(few + 1)):
        middle = _rounded_up(math.isqrt(few * enough))
        middle = middle if few < middle < enough else following
        few, enough = (few, middle) if settles(middle) else (middle, enough)
    return enough


def _rounded_up(count: int) -> int:
    step = int(10 ** max(len(str(count)) - 2, 0))
    return -(-count // step) * step
