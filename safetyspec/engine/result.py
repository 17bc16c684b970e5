"""Carry a computed number together with its counts, evidence and notes."""

from collections.abc import Iterable, Mapping
from dataclasses import field

from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.results import Json, Verdict
from safetyspec.engine.notes import Note


@record
class EvalResult:
    number: Number
    divergence: Number | None = None  # behind a claim of independence
    hits: int | None = None  # of a proportion in a sample: the rows in the event, out of `rows`
    rows: int | None = None
    evidence: Mapping[str, Json] = field(default_factory=dict)
    reasons: tuple[Note, ...] = ()
    cautions: tuple[Note, ...] = ()
    doubts: tuple[str, ...] = ()  # why it is undefined or only bounded, as messages for `Undefined`


def merged(number: Number, results: Iterable[EvalResult]) -> EvalResult:
    """Attach to a number the notes of the results that it was computed from. The first evidence wins."""
    parts = list(results)
    return EvalResult(
        number,
        rows=next((part.rows for part in parts if part.rows is not None), None),
        evidence={key: value for part in reversed(parts) for key, value in part.evidence.items()},
        reasons=tuple(dict.fromkeys(note for part in parts for note in part.reasons)),
        cautions=tuple(dict.fromkeys(note for part in parts for note in part.cautions)),
        doubts=tuple(dict.fromkeys(doubt for part in parts for doubt in part.doubts)),
    )


def verdict(truth: Number) -> Verdict:
    """Pass a truth value that is 1 throughout its enclosure, and fail one that is 0 throughout.

    >>> verdict(Number.exact(1)), verdict(Number.exact(1).between(0, 1))
    ('pass', 'inconclusive')
    """
    low, high = truth.bounds
    return "pass" if low == 1 and high == 1 else "fail" if low == 0 and high == 0 else "inconclusive"
