"""Hold what `compare` found."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from safetyspec.core.diagnostics import Diagnostic, has_error
from safetyspec.core.records import record
from safetyspec.core.results import Gate, Verdict

# In the order in which they are listed. The last three are moves of a value, relative to its bound.
Kind = Literal["verdict", "gone", "new", "claim", "towards", "moved", "away"]


class ReportedResult(NamedTuple):
    """A result in one report."""

    verdict: Verdict
    value: float | None
    claim: str


class ResultChange(NamedTuple):
    kind: Kind
    spec: str
    id: str
    under: str | None
    group: Mapping[str, str] | None
    before: ReportedResult | None
    after: ReportedResult | None

    @property
    def is_regression(self) -> bool:
        """Tell whether a result that passed does not, or is gone."""
        passed, passes = (side is not None and side.verdict == "pass" for side in (self.before, self.after))
        return passed and not passes


class InputChange(NamedTuple):
    spec: str
    input: str  # a file, a table, or an option such as `--set floor`
    before: str | None  # in words
    after: str | None


@record
class Comparison:
    diagnostics: tuple[Diagnostic, ...] = ()
    changes: tuple[ResultChange, ...] = ()
    inputs: tuple[InputChange, ...] = ()
    unchanged: int = 0

    @property
    def verdict(self) -> Gate:
        if has_error(self.diagnostics):
            return "error"
        return "fail" if any(change.is_regression for change in self.changes) else "pass"
