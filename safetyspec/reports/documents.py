"""Frame the JSON of a command other than `check`, and its schema, with the fields that all of them have."""

from collections.abc import Sequence
from typing import Protocol

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import Gate
from safetyspec.reports import json
from safetyspec.reports.schema import Schema, object_of, report_schema


class Concluded(Protocol):
    """What every command finds."""

    @property
    def verdict(self) -> Gate: ...

    @property
    def diagnostics(self) -> Sequence[Diagnostic]: ...


def document(command: str, findings: Concluded, **fields: object) -> str:
    """Write a command's JSON: the heading, `verdict`, `diagnostics` and its own fields."""
    diagnostics = [json.diagnostic(found) for found in findings.diagnostics]
    common = {"command": command, "verdict": findings.verdict, "diagnostics": diagnostics}
    return json.dumps({**json.HEADING, **common, **fields})


def document_schema(command: str, verdict: str, **fields: tuple[Schema, str]) -> Schema:
    """Build the JSON Schema of a `document`, from what its verdict means and each field with its meaning."""
    report = report_schema()
    known = report["properties"]
    own = object_of(**fields)["properties"]
    properties = {
        "report_version": known["report_version"],
        "tool": known["tool"],
        "command": {"const": command},
        "verdict": known["verdict"] | {"description": verdict},
        "diagnostics": known["specs"]["items"]["properties"]["diagnostics"],
        **own,
    }
    return report | {"title": f"safetyspec {command}", "required": list(properties), "properties": properties}
