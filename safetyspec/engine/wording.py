"""Puts a value into words: what it is, and by how much it passes or fails."""

import math
from collections.abc import Sequence

from safetyspec.core.figures import figure
from safetyspec.core.results import Result
from safetyspec.statistics.information import NATS_PER_BIT

# One-sided 95%. The note is only a nudge towards `confidence`, so Wilson's bound is close enough.
_Z = 1.6448536269514722


def shown(value: float, result: Result) -> str:
    return figure(value, (bound for _, bound in result.bounds), percent=result.percent)


def headline(result: Result, hits: int | None) -> str:
    if result.value is None:
        return {"pass": "holds", "fail": "does not hold", "inconclusive": "cannot be decided"}[result.verdict]
    text = shown(result.value, result) + (f" {result.unit}" if result.unit else "")
    if result.unit and "nats" in result.claim:
        text += f" ({figure(result.value * NATS_PER_BIT)} nats)"
    if hits is not None:
        text += f" ({hits:,} of {result.rows:,})"
    if result.range is not None and result.range[0] != result.range[1]:
        low, high = (shown(end, result) for end in result.range)
        text = f"{text} at worst ({low} to {high})"
    distance = _distance(result) if result.verdict != "inconclusive" and result.confidence is None else None
    return f"{text}, {distance}" if distance else text


def _slack(value: float, bounds: Sequence[tuple[str, float]]) -> tuple[float, float]:
    """The room that the value has at its nearest bound, which is negative past it; and that bound."""
    signs = {">": 1, ">=": 1, "<": -1, "<=": -1}
    rooms = (
        (signs[relation] * (value - bound) if relation in signs else -abs(value - bound), bound)
        for relation, bound in bounds
        if relation != "!="
    )
    return min(rooms, default=(math.nan, math.nan))


def _distance(result: Result) -> str | None:
    assert result.value is not None
    room, bound = _slack(result.value, result.bounds)
    if not math.isfinite(room) or (room and (room > 0) != (result.verdict == "pass")):
        return None
    if room == 0:
        return None if result.bounds[0][0] == "=" else "on the bound"
    amount = figure(abs(room), percent=result.percent)
    return f"{amount} to spare" if room > 0 else f"{amount} too {'high' if result.value > bound else 'low'}"


def sampling_caution(result: Result, hits: int | None) -> tuple[str, ...]:
    """For a proportion that passed on the rows alone, by less than their sampling error."""
    if hits is None or not result.rows or result.verdict != "pass" or result.confidence is not None:
        return ()
    n, z2 = result.rows, _Z**2
    centre, half = (hits + z2 / 2) / (n + z2), _Z * math.sqrt(hits * (n - hits) / n + z2 / 4) / (n + z2)
    one_sided = [bound for bound in result.bounds if bound[0] not in ("=", "!=")]
    ends = (max(centre - half, 0.0) if hits else 0.0, min(centre + half, 1.0) if hits < n else 1.0)
    for end in ends:
        if _slack(end, one_sided)[0] < 0:
            return (
                f"within sampling error: the true rate could be {shown(end, result)}; "
                "add confidence: 95% to test it",
            )
    return ()
