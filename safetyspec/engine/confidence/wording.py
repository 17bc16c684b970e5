"""What a result says about its confidence: the interval, the method, and the rows that would settle it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from safetyspec.core.figures import figure
from safetyspec.core.number import Number
from safetyspec.core.results import Result
from safetyspec.core.terms import Term, leaves
from safetyspec.engine.confidence.bounds import Ends
from safetyspec.engine.confidence.estimate import Method, is_truth
from safetyspec.engine.confidence.evaluator import Bounded
from safetyspec.engine.confidence.pairing import Difference, paired
from safetyspec.engine.reading import verdict
from safetyspec.engine.wording import shown
from safetyspec.engine.worlds import Survey
from safetyspec.spec.claims import Compound, Measure
from safetyspec.spec.parts import Requirement

MOST_ROWS = 10**10
_LISTED = 8
_COUNTABLE = 10**12  # more shares than this are the worlds of an interval


def qualified(result: Result, requirement: Requirement, survey: Survey) -> Result:
    evaluator, claim = survey.worst, requirement.claim
    assert isinstance(evaluator, Bounded)
    if result.verdict == "fail":
        evaluator = evaluator.for_failing or evaluator
    if not (used := dict.fromkeys(_methods(claim, evaluator))):
        return result
    methods = list(filter(None, used))
    if not methods:
        return replace(result, method="none")
    result = replace(result, method=", ".join(map(str, methods)))
    result = _with_bounds(result, requirement, evaluator, any(method.approximate for method in methods))
    if result.verdict != "inconclusive" or verdict(evaluator.number(claim)) != "inconclusive":
        return result
    reasons = list(result.reasons)
    if verdict(evaluator.unconfirmed(claim)) == "fail":
        reasons.append("this world alone would fail, but as the worst of many it may do so by chance")
    if needed := _rows_needed(result.rows, claim, evaluator):
        reasons.append(f"about {needed:,} rows like these would settle it")
    return replace(result, rows_needed=needed, reasons=tuple(reasons))


def _methods(term: Term, evaluator: Bounded) -> Iterator[Method | None]:
    """Those of the estimates in a term, with None for one that has none."""
    known = evaluator.assessment.methods
    for leaf in leaves(paired(term)):
        if leaf in known:
            yield known[leaf]
        elif isinstance(leaf, Measure):
            yield from (known[each] for each in evaluator.samples.inputs(leaf) if each in known)
        elif isinstance(leaf, Compound):
            for part in leaf.parts:
                yield from _methods(part, evaluator)


def _with_bounds(result: Result, requirement: Requirement, evaluator: Bounded, approximate: bool) -> Result:
    assert result.confidence is not None
    level = figure(result.confidence, [1], percent=True, digits=6) + " (approximate)" * approximate
    subject = None if requirement.subject is None else paired(requirement.subject.term)
    parts = (each for each in leaves(paired(requirement.claim)) if isinstance(each, Compound))
    bounded = {part: ends for part in parts if not is_truth(part) and (ends := _ends(evaluator.number(part)))}
    plain = replace(result, bounds=(), percent=False)
    reasons = [f"{part.text} is {_between(ends, plain)}" for part, ends in bounded.items() if part != subject]
    reasons = reasons[:_LISTED]
    if 1 < evaluator.shares < _COUNTABLE:
        risk = figure(1 - result.confidence, percent=True)
        reasons.append(f"the risk of {risk} is shared among {figure(evaluator.shares)} bounds")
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
            said = f", {_telling(interval, result)}"
    headline = f"{result.headline}{said} at {level}"
    return replace(result, interval=interval, headline=headline, reasons=(*result.reasons, *reasons))


def _ends(number: Number) -> Ends | None:
    low, high = map(float, number.bounds)
    return None if number.reach is None or math.isnan(low) or math.isnan(high) else (low + 0.0, high + 0.0)


def _telling(interval: Ends, result: Result) -> str:
    """Against one limit, only the end that decides or that stands in the way of a pass."""
    if len(result.bounds) != 1 or result.bounds[0][0] in ("=", "!=") or math.isinf(result.bounds[0][1]):
        return _between(interval, result)
    low, high = interval
    if (">" in result.bounds[0][0]) != (result.verdict == "fail"):
        return "with no lower bound" if math.isinf(low) else f"at least {shown(low, result)}"
    return "with no upper bound" if math.isinf(high) else f"at most {shown(high, result)}"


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
