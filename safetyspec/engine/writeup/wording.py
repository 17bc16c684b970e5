"""Word notes and values: what was found, and by how much it passes or fails."""

import math
from collections.abc import Mapping, Sequence
from typing import assert_never

from safetyspec.core.diagnostics import listing
from safetyspec.core.figures import counted, figure
from safetyspec.core.results import Result, slack
from safetyspec.engine import notes
from safetyspec.engine.worlds import space
from safetyspec.spec.bound import Spec
from safetyspec.statistics.stratified import NATS_PER_BIT

# One-sided 95%. The note is only a nudge towards `confidence`, so Wilson's bound is close enough.
_Z = 1.6448536269514722


def sentences(found: Sequence[notes.Note], spec: Spec, percent: bool = False) -> tuple[str, ...]:
    """Word some notes, without repeats. `percent` shows proportions as percentages."""
    return tuple(dict.fromkeys(_sentence(note, spec, percent) for note in found)) if found else ()


def _sentence(note: notes.Note, spec: Spec, percent: bool) -> str:
    match note:
        case notes.DroppedRows(statistic, rows, hits):
            who = "the groups leave" if statistic is None else f"{statistic} leaves"
            known = f", {hits:,} of them known to be in the event" if hits else ""
            return f"{who} out {counted(rows, 'row')} with a missing cell{known}"
        case notes.UngroupedRows(rows):
            return f"in no group, for a missing cell: {counted(rows, 'row')}"
        case notes.SkippedGroups(sizes, minimum):
            names = listing(f"{group} ({rows:,})" for group, rows in sizes)
            return f"skipped for having under {counted(minimum, 'row')}: {names}"
        case notes.ExtremeGroup(end, group, value, total, count, allow_percent):
            if count is not None:
                rate = figure(value, percent=percent and allow_percent)
                return f"{end}: {rate} ({count:,} of {total:,}) for {group}"
            size = "" if total is None else f" ({counted(total, 'row')})"
            return f"{end}: {figure(value)}{size} for {group}"
        case notes.Witness(quantifier, world):
            return f"{quantifier} is reached with {space.worded(dict(world), spec)}"
        case notes.Unproved.OUT_OF_BUDGET:
            return "no world was found to break it, and the proof ran out of budget"
        case notes.Unproved.NO_IMPUTATION:
            return (
                "the ranges over the missing cells allow a failure, but no one filling was found to give it"
            )
        case str():
            return note
    assert_never(note)


def _denominators(rows: Mapping[str, int]) -> str:
    if len(sizes := set(rows.values())) > 1:
        return f" ({', '.join(f'{text}: ' + counted(count, 'row') for text, count in rows.items())})"
    return f" ({counted(sizes.pop(), 'row')})" if sizes else ""


def headline(result: Result, hits: int | None, rows: Mapping[str, int], nats: bool) -> str:
    """Word the value and its margin. `rows` has the denominators to show, by statistic."""
    if result.value is None:
        said = {"pass": "holds", "fail": "does not hold", "inconclusive": "cannot be decided"}
        return said[result.verdict] + _denominators(rows)
    text = result.shown(result.value) + (f" {result.unit}" if result.unit else "")
    if result.unit and nats:
        text += f" ({figure(result.value * NATS_PER_BIT)} nats)"
    text += _denominators(rows) if hits is None else f" ({hits:,} of {result.rows:,})"
    if result.range is not None and result.range[0] != result.range[1]:
        low, high = (result.shown(end) for end in result.range)
        text = f"{text} at worst ({low} to {high})"
    distance = _distance(result) if result.verdict != "inconclusive" and result.confidence is None else None
    return f"{text}, {distance}" if distance else text


def _distance(result: Result) -> str | None:
    assert result.value is not None
    room, bound = slack(result.value, result.bounds)
    if not math.isfinite(room) or (room and (room > 0) != (result.verdict == "pass")):
        return None
    if room == 0:
        return None if result.bounds[0][0] == "=" else "on the bound"
    amount = figure(abs(room), percent=result.percent)
    return f"{amount} to spare" if room > 0 else f"{amount} too {'high' if result.value > bound else 'low'}"


def sampling_caution(result: Result, hits: int | None) -> tuple[str, ...]:
    """Warn of a proportion that passed by less than its sampling error, by Wilson's score interval."""
    if hits is None or not result.rows or result.verdict != "pass" or result.confidence is not None:
        return ()
    n, z2 = result.rows, _Z**2
    centre, half = (hits + z2 / 2) / (n + z2), _Z * math.sqrt(hits * (n - hits) / n + z2 / 4) / (n + z2)
    one_sided = [bound for bound in result.bounds if bound[0] not in ("=", "!=")]
    ends = (max(centre - half, 0.0) if hits else 0.0, min(centre + half, 1.0) if hits < n else 1.0)
    for end in ends:
        if slack(end, one_sided)[0] < 0:
            return (
                f"within sampling error: the true rate could be {result.shown(end)}; "
                "add confidence: 95% to test it",
            )
    return ()
