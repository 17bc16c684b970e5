"""Compare two reports of `check`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from safetyspec.api.findings import Findings
from safetyspec.api.public import Report
from safetyspec.core.comparison import Comparison
from safetyspec.core.diagnostics import Log
from safetyspec.reports.comparisons import COMPARISON
from safetyspec.review import compare as pairing
from safetyspec.review.compare import saved

Saved: TypeAlias = str | os.PathLike[str] | Report | Mapping[str, Any]


def compare(old: Saved, new: Saved) -> Findings:
    """List what changed between two reports. The verdict fails if a result that passed does not, or is gone.

    Args:
        old: The earlier report: a JSON file, a `Report`, or its `to_dict()`.
        new: The later one.

    Raises:
        SpecError: One of them is not a report of `check`, or the old one has no result.
    """
    return Findings(comparison(old, new), COMPARISON)


def comparison(old: Saved, new: Saved) -> Comparison:
    log, reports = Log(), []
    for label, report in (("the old report", old), ("the new report", new)):
        with log.attempt():
            reports.append(_specs(report, label))
            for spec in reports[-1]:
                if spec.error:
                    log.warn(
                        "unchecked", f"{label} has no results for {spec.path or 'its run'}: {spec.error}"
                    )
    if not log.failed and not any(spec.results for spec in reports[0]):
        log.error(
            "no-results", "the old report has no result to compare with", hint="use that of a finished check"
        )
    found = Comparison() if log.failed else pairing.compare(*reports)
    return replace(found, diagnostics=log.diagnostics)


def _specs(report: Saved, label: str) -> list[saved.SavedSpec]:
    if isinstance(report, str | os.PathLike):
        return saved.read(Path(report))
    return saved.specs_of(report.to_dict() if isinstance(report, Report) else report, label)
