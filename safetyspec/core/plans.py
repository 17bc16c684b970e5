"""Hold what `plan` found."""

from typing import Literal

from safetyspec.core.diagnostics import Diagnostic, has_error
from safetyspec.core.records import record
from safetyspec.core.results import Gate

PowerAnalysis = Literal["exact", "simulation"]


@record
class SampleSize:
    """The rows from which one requirement, or all together, pass with the power that was asked for."""

    rows: int | None  # None if no number is enough
    method: PowerAnalysis = "exact"
    clusters: int | None = None
    counted: int | None = None  # those of the rows that the statistic is taken over, on average
    counted_as: str = "rows"  # such as "positives"
    reason: str | None = None  # why there is no number
    world: str | None = None  # the worst of those tried


@record
class PlannedRequirement:
    id: str
    claim: str
    under: str | None
    confidence: float | None
    size: SampleSize


@record
class Plan:
    diagnostics: tuple[Diagnostic, ...]
    power: float | None = None
    requirements: tuple[PlannedRequirement, ...] = ()
    together: SampleSize = SampleSize(None)

    @property
    def verdict(self) -> Gate:
        if has_error(self.diagnostics):
            return "error"
        return "fail" if self.together.rows is None else "pass"
