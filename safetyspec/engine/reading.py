"""A computed number, with what the reader of a report should know about it."""

from collections.abc import Iterable, Mapping
from dataclasses import field

from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.results import Json, Verdict


@record
class Reading:
    number: Number
    divergence: Number | None = None  # behind a claim of independence
    hits: int | None = None  # of a proportion in a sample: the rows in the event, out of `rows`
    rows: int | None = None
    evidence: Mapping[str, Json] = field(default_factory=dict)
    reasons: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # why it is undefined, or known only within bounds


def merged(number: Number, readings: Iterable[Reading]) -> Reading:
    """A number that was computed from these readings, with all that they have to say."""
    parts = list(readings)

    def lines(each: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(line for texts in each for line in texts))

    return Reading(
        number,
        rows=next((part.rows for part in parts if part.rows is not None), None),
        evidence={key: value for part in reversed(parts) for key, value in part.evidence.items()},
        reasons=lines(part.reasons for part in parts),
        cautions=lines(part.cautions for part in parts),
        doubts=lines(part.doubts for part in parts),
    )


def verdict(truth: Number) -> Verdict:
    """A claim passes only if it is true throughout its reach, and fails only if it is false throughout."""
    low, high = truth.bounds
    return "pass" if low == 1 and high == 1 else "fail" if low == 0 and high == 0 else "inconclusive"
