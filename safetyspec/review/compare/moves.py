"""Tell from a claim's text whether a move of its value is towards its bound, and how far."""

import math
from functools import lru_cache

from safetyspec.core.comparison import Kind
from safetyspec.core.diagnostics import Fault
from safetyspec.core.results import WORSE
from safetyspec.statistics import STATISTICS
from safetyspec.syntax.nodes import argument
from safetyspec.syntax.parser import parse
from safetyspec.syntax.tree import Call, Comparison, Expression, Numeral, Within, name_of, walk


def classify(claim: str, before: float | None, after: float | None) -> tuple[Kind, float]:
    """Name a move, and size it: as a share of the margin if the bound is a number, or else of the value.

    >>> classify("recall >= 0.5", 1.0, 0.75), classify("floor <= recall", 0.5, 1.0)
    (('towards', 0.5), ('away', 0.5))
    """
    if before is None or after is None:
        return "moved", math.inf
    bounds = _bounds(claim)
    if len(bounds) > 1:  # of two, the nearer counts
        known = [(worse, bound) for worse, bound in bounds if bound is not None]
        bounds = (min(known, key=lambda each: each[0] * (each[1] - after)),) if len(known) > 1 else ()
    worse, bound = bounds[0] if bounds else (0, None)
    margin = 0 if bound is None else abs(before - bound)
    size = abs(after - before) / (margin or max(abs(before), abs(after)))
    size = math.inf if math.isnan(size) else size
    if not worse:
        return "moved", size
    return "towards" if worse * (after - before) > 0 else "away", size


@lru_cache(1024)
def _bounds(claim: str) -> tuple[tuple[int, float | None], ...]:
    """List each bound on the value: the way that the value gets worse, and the number if it is written."""
    try:
        parsed = parse(argument(claim, "claim"))
    except Fault:
        return ()
    if isinstance(parsed, Within) and isinstance(parsed.claim, Call):  # whose value is a divergence
        return ((1, _number(parsed.tolerance)),)
    if not isinstance(parsed, Comparison) or not WORSE.keys() >= set(parsed.relations):
        return ()
    sides, relations = parsed.operands, parsed.relations
    at = max(range(len(sides)), key=lambda index: _preference(sides[index]))
    below = [(-WORSE[relations[at - 1]], _number(sides[at - 1]))] if at else []
    above = [(WORSE[relations[at]], _number(sides[at + 1]))] if at < len(relations) else []
    return (*below, *above)


def _preference(side: Expression) -> tuple[bool, bool]:
    """Rank a side as the reported value: one with a statistic first, and then one with any name."""
    words = [name.parts[-1].casefold() for name in map(name_of, walk(side)) if name]
    return any(word in STATISTICS for word in words), bool(words)


def _number(bound: Expression) -> float | None:
    return bound.value if isinstance(bound, Numeral) and bound.unit != "nats" else None
