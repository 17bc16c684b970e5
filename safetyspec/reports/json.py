"""Render the report for programs: strict JSON, in a stable order. CHANGELOG.md lists changes to it."""

import json
import math
from collections.abc import Mapping
from typing import Any

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import HarmSummary, Result, Run, SpecReport, Waiver
from safetyspec.core.version import VERSION
from safetyspec.reports import Display
from safetyspec.reports.escaping import masked, without_inline_commands

REPORT_VERSION = 1
HEADING = {"report_version": REPORT_VERSION, "tool": {"name": "safetyspec", "version": VERSION}}


def render(run: Run, display: Display) -> str:
    return dumps(_run(run))


def document(run: Run) -> dict[str, Any]:
    """Build the JSON report as plain Python values."""
    return dict(_strict(_run(run)))


def dumps(value: object) -> str:
    text = json.dumps(_strict(value), indent=2, allow_nan=False)
    return without_inline_commands(text, r"\u0023") + "\n"


def _strict(value: Any) -> Any:
    """Convert to what JSON has, with passwords masked: infinity becomes text, and undefined null."""
    if isinstance(value, str):
        return masked(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(value) + 0.0 if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {_strict(key): _strict(item) for key, item in value.items()}
    if hasattr(value, "tolist"):  # from numpy
        return _strict(value.tolist())
    return [_strict(item) for item in value]


def _run(run: Run) -> dict[str, object]:
    return {
        **HEADING,
        "command": run.command,
        "verdict": run.verdict,
        "summary": run.summary,
        "provenance": run.provenance and run.provenance._asdict(),
        "specs": [_spec(spec) for spec in run.specs],
    }


def _fields(source: object, names: str) -> dict[str, object]:
    return {name: getattr(source, name) for name in names.split()}


def _spec(spec: SpecReport) -> dict[str, object]:
    return {
        **_fields(spec, "path name version description metadata verdict strict"),
        "overrides": {"set": {}, "data": {}, **spec.overrides},
        "selection": {"only": [], "tag": [], **spec.selection},
        "inputs": [_fields(file, "path bytes sha256 rows") for file in spec.inputs],
        "provenance": spec.provenance and spec.provenance._asdict(),
        "diagnostics": [diagnostic(found, spec.path) for found in spec.diagnostics],
        "harms": [_harm(harm) for harm in spec.harms],
        "results": [result_record(result) for result in spec.results],
    }


def diagnostic(found: Diagnostic, path: str = "") -> dict[str, object]:
    file, line, column = found.span[:3] if found.span else (path or None, None, None)
    return {**_fields(found, "level code message hint"), "file": file, "line": line, "column": column}


def _harm(harm: HarmSummary) -> dict[str, object]:
    fields = _fields(
        harm, "name under cost threshold is_harm probability harm_probability risk description unit"
    )
    return {**fields, "class": harm.severity}


def result_record(result: Result) -> dict[str, object]:
    return {
        **_fields(result, "id claim file line verdict severity waived under group value unit range world"),
        **_fields(result, "interval confidence method rows rows_needed evidence explanation"),
        **_fields(result, "cautions description tags references"),
        "waiver": result.waiver and _waiver(result.waiver),
    }


def _waiver(waiver: Waiver) -> dict[str, object]:
    terms = {"reason": waiver.reason, "until": waiver.until.isoformat(), "owner": waiver.owner}
    limits = {"group": dict(waiver.group), "while": waiver.condition}
    return {**terms, **{key: limit for key, limit in limits.items() if limit}}
