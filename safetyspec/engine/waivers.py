"""Apply a requirement's waivers to its results."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from safetyspec.core.model import together
from safetyspec.core.results import Result
from safetyspec.spec.bound import Requirement, Waiver

Judge = Callable[[Requirement], list[Result]]


def applied(requirement: Requirement, results: list[Result], judge: Judge) -> list[Result]:
    """Give each result the first waiver that applies to it, or else the first that is for its group."""

    def conditions(waiver: Waiver) -> dict[Hashable, Result]:
        is_needed = waiver.terms.in_force and any(each.verdict != "pass" for each in results)
        if waiver.condition is None or not is_needed:
            return {}
        judged = judge(replace(waiver.condition, columns=requirement.columns))
        return {_group(each): each for each in judged}

    results, waivers = list(results), requirement.waivers
    for waiver, judged in zip(waivers, together(conditions, waivers), strict=True):
        for index in waiver.terms.covered(results):
            if not results[index].waived:
                results[index] = _under(waiver, results[index], judged.get(_group(results[index])))
    return results


def _group(result: Result) -> Hashable:
    return frozenset((result.group or {}).items())


def _under(waiver: Waiver, result: Result, condition: Result | None) -> Result:
    terms = waiver.terms
    if result.verdict == "pass" or not terms.in_force:
        return replace(result, waiver=result.waiver or terms)
    if waiver.condition is None or (condition and condition.verdict == "pass"):
        return replace(result, waiver=terms, waived=True)
    outcome = "fails" if condition and condition.verdict == "fail" else "is inconclusive"
    detail = f": {condition.headline}" if condition and condition.headline else ""
    reason = f"the waiver holds only while {terms.condition}, which {outcome}{detail}"
    return replace(result, waiver=result.waiver or terms, reasons=(*result.reasons, reason))
