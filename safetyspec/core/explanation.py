"""Hold what `explain` found."""

from collections.abc import Mapping
from typing import NamedTuple

from safetyspec.core.diagnostics import Diagnostic, has_error
from safetyspec.core.records import record
from safetyspec.core.results import Gate, Result, worst
from safetyspec.core.separation import Separation


class Segment(NamedTuple):
    group: Mapping[str, str]
    text: str  # the group in words
    rows: int  # behind its value
    value: float
    without: float  # the value of all the other rows
    significant: bool


class Contribution(NamedTuple):
    """What one outcome of a model's variable adds to a probability or a mean."""

    variable: str
    outcome: str
    probability: float
    value: float  # given the outcome
    share: float  # of the mean, or of the probability that counts against the claim


class Sensitivity(NamedTuple):
    """The range of the value as one unknown varies, with the others as in the worst world."""

    unknown: str
    low: float
    high: float


@record
class Explanation:
    diagnostics: tuple[Diagnostic, ...] = ()
    results: tuple[Result, ...] = ()  # as `check` gives them
    statistic: str | None = None  # that the rest is about
    under: str | None = None
    value: float | None = None
    segments: tuple[Segment, ...] = ()
    searched: int = 0
    confidence: float | None = None  # that no segment is called significant wrongly
    contributions: tuple[Contribution, ...] = ()
    influences: tuple[Sensitivity, ...] = ()
    separations: tuple[Separation, ...] = ()
    rows_written: int | None = None
    notes: tuple[str, ...] = ()

    @property
    def verdict(self) -> Gate:
        """Tell whether the requirement could be explained: this command is no gate."""
        return "error" if has_error(self.diagnostics) else "pass"

    @property
    def requirement_verdict(self) -> Gate | None:
        return worst(result.verdict for result in self.results) if self.results else None
