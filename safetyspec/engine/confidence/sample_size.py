"""Find the sample size that would decide a claim, by bisection on rows in the same proportions."""

import math
from collections.abc import Callable

from safetyspec.core.terms import Term
from safetyspec.engine.confidence.evaluator import ConfidenceEvaluator
from safetyspec.engine.result import verdict
from safetyspec.spec.bound import Requirement
from safetyspec.spec.claims import measures, terms_in

MOST_ROWS = 10**10
_COUNTED_AS = {
    "recall": "positives",
    "fnr": "positives",
    "specificity": "negatives",
    "fpr": "negatives",
    "precision": "predicted positives",
    "npv": "predicted negatives",
}


def counted_as(requirement: Requirement) -> str:
    """Name the rows that a requirement's statistic is taken over, where they are not all the rows."""
    nouns = {_COUNTED_AS.get(each.statistic.name, "rows") for each in measures(requirement.claim)}
    noun = nouns.pop() if len(nouns) == 1 else "rows"
    if requirement.for_each:
        return f"{noun} in the group"
    return f"{noun} that count" if noun == "rows" or terms_in(requirement.given) else noun


def rows_needed(rows: int, claim: Term, evaluator: ConfidenceEvaluator) -> int | None:
    """Estimate how many rows like these `rows` would make an inconclusive claim pass or fail."""

    def decides(count: int) -> bool:
        return verdict(evaluator.varied(evaluator.divisor, count / rows).number(claim)) != "inconclusive"

    return fewest_rows(decides, rows)


def fewest_rows(suffices: Callable[[int], bool], few: int) -> int | None:
    """Find the least count above `few` that suffices, to two digits. Return None if `MOST_ROWS` does not.

    >>> fewest_rows(lambda rows: rows >= 1234, 100)
    1300
    """
    if few >= MOST_ROWS or not suffices(MOST_ROWS):
        return None
    enough = MOST_ROWS
    while enough > (following := rounded_up(few + 1)):
        middle = rounded_up(math.isqrt(few * enough))
        middle = middle if few < middle < enough else following
        few, enough = (few, middle) if suffices(middle) else (middle, enough)
    return enough


def rounded_up(count: int) -> int:
    """Round up to two digits."""
    step = int(10 ** max(len(str(count)) - 2, 0))
    return -(-count // step) * step
