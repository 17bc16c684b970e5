"""The report for programs: strict JSON, in a stable order. Fields are added, never renamed or removed."""

import json
import math
from collections.abc import Mapping
from typing import Any

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import HarmSummary, Result, Run, SpecReport, Waiver
from safetyspec.core.version import VERSION
from safetyspec.reports import View

REPORT_VERSION = 1
HEADING = {"report_version": REPORT_VERSION, "tool": {"name": "safetyspec", "version": VERSION}}


def render(run: Run, view: View) -> str:
    return dumps(_run(run))


def document(run: Run) -> dict[str, Any]:
    """What reading the JSON report back would give."""
    return dict(_strict(_run(run)))


def dumps(value: object) -> str:
    return json.dumps(_strict(value), indent=2, allow_nan=False) + "\n"


def _strict(value: Any) -> Any:
    """Only what JSON has: infinity becomes text, and undefined null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) + 0.0 if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if hasattr(value, "tolist"):  # from numpy
        return _strict(value.tolist())
    return [_strict(item) for item in value]


def _run(run: Run) -> dict[str, object]:
    return {
        **HEADING,
        "command": run.command,
        "verdict": run.verdict,
        "summary": run.summary,
        "specs": [_spec(spec) for spec in run.specs],
    }


def _fields(source: object, names: str) -> dict[str, object]:
    return {name: getattr(source, name) for name in names.split()}


def _spec(spec: SpecReport) -> dict[str, object]:
    return {
        **_fields(spec, "path name version description metadata verdict strict"),
        "overrides": {"set": {}, "data": {}, **spec.overrides},
        "selection": {"only": [], "tag": [], **spec.selection},
        "inputs": [_fields(file, "path bytes sha256") for file in spec.inputs],
        "diagnostics": [diagnostic(found, spec.path) for found in spec.diagnostics],
        "harms": [_harm(harm) for harm in spec.harms],
        "results": [_result(result) for result in spec.results],
    }


def diagnostic(found: Diagnostic, path: str = "") -> dict[str, object]:
    file, line, column = found.span[:3] if found.span else (path or None, None, None)
    return {**_fields(found, "level code message hint"), "file": file, "line": line, "column": column}


def _harm(harm: HarmSummary) -> dict[str, object]:
    return _fields(harm, "name under cost threshold is_harm probability risk description")


def _result(result: Result) -> dict[str, object]:
    return {
        **_fields(result, "id claim line verdict severity waived under group value unit range world"),
        **_fields(result, "interval confidence method rows rows_needed evidence explanation"),
        **_fields(result, "cautions description tags"),
        "waiver": result.waiver and _waiver(result.waiver),
    }


def _waiver(waiver: Waiver) -> dict[str, object]:
    return {"reason": waiver.reason, "until": waiver.until.isoformat(), "owner": waiver.owner}
