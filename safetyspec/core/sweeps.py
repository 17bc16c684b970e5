"""Hold what `sweep` found."""

from collections.abc import Mapping

from safetyspec.core.diagnostics import Diagnostic, has_error
from safetyspec.core.records import record
from safetyspec.core.results import Gate, Result, worst


@record
class Candidate:
    """One choice of the swept values, with the result of each requirement."""

    values: Mapping[str, float]
    results: tuple[Result, ...]

    @property
    def blocking(self) -> list[Result]:
        """List the results that close the gate."""
        return [each for each in self.results if each.gates(strict=False) and each.verdict != "pass"]

    @property
    def verdict(self) -> Gate:
        return worst(each.verdict for each in self.blocking)


@record
class Sweep:
    diagnostics: tuple[Diagnostic, ...]
    candidates: tuple[Candidate, ...] = ()

    @property
    def verdict(self) -> Gate:
        """Return the best verdict of any candidate."""
        if has_error(self.diagnostics):
            return "error"
        found = {each.verdict for each in self.candidates}
        if "pass" in found:
            return "pass"
        return "inconclusive" if "inconclusive" in found else "fail"
