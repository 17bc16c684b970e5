"""Read a saved JSON report of `check`, of any release."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

from safetyspec.core.comparison import ReportedResult
from safetyspec.core.diagnostics import Fault, Span
from safetyspec.core.results import Verdict

_VERSIONS = (1,)
_HINT = "write one with: safetyspec check -o report.json"


class SavedResult(NamedTuple):
    id: str
    under: str | None
    group: Mapping[str, str] | None
    reported: ReportedResult


class SavedSpec(NamedTuple):
    path: str
    error: str | None  # the first that stopped its check
    inputs: Mapping[str, tuple[object, ...]]  # each file's size, rows and hash
    options: Mapping[str, str]
    results: list[SavedResult]


def read(path: Path) -> list[SavedSpec]:
    try:
        return specs_of(json.loads(path.read_bytes()), f'"{path}"')
    except OSError as error:
        code = "missing-file" if isinstance(error, FileNotFoundError) else "unreadable-file"
        raise Fault(code, f'cannot read "{path}": {str(error.strerror).lower()}') from None
    except json.JSONDecodeError as error:
        span = Span(path.as_posix(), error.lineno, error.colno, 1, "")
        raise Fault("not-a-report", f'"{path}" is not JSON, or is cut short', span, _HINT) from None
    except (ValueError, RecursionError):
        raise Fault("not-a-report", f'"{path}" is not JSON', None, _HINT) from None


def specs_of(report: Any, label: str) -> list[SavedSpec]:
    """Validate a parsed report, and keep what is compared."""
    if not isinstance(report, Mapping) or "report_version" not in report:
        raise Fault("not-a-report", f"{label} is not a safetyspec report", None, _HINT)
    if report["report_version"] not in _VERSIONS:
        message = f"{label} has a report_version that this release cannot read"
        raise Fault("report-version", message, None, "upgrade safetyspec")
    if report.get("command") != "check":
        raise Fault("not-a-report", f"{label} is the report of another command than check", None, _HINT)
    try:
        return [_spec(each) for each in _typed(report["specs"], list)]
    except KeyError as error:
        raise Fault("not-a-report", f"{label} is damaged: it lacks the field {error}", None, _HINT) from None
    except (TypeError, ValueError, AttributeError, OverflowError):
        raise Fault("not-a-report", f"{label} is damaged: a field has the wrong type", None, _HINT) from None


def _typed(value: Any, *types: type) -> Any:
    if not isinstance(value, types):
        raise TypeError
    return value


def _spec(spec: Mapping[str, Any]) -> SavedSpec:
    errors = (str(each["message"]) for each in spec["diagnostics"] if each["level"] == "error")
    inputs = {str(each["path"]): (each["bytes"], each.get("rows"), each["sha256"]) for each in spec["inputs"]}
    options = {
        f"--{key} {name}": str(value)
        for key, each in spec["overrides"].items()
        for name, value in each.items()
    }
    options |= {f"--{key}": ", ".join(names) for key, names in spec["selection"].items() if names}
    results = list(map(_result, _typed(spec["results"], list)))
    return SavedSpec(_typed(spec["path"], str), next(errors, None), inputs, options, results)


def _result(result: Mapping[str, Any]) -> SavedResult:
    if result["verdict"] not in get_args(Verdict):
        raise ValueError
    value = None if result["value"] is None else float(result["value"])  # infinity is text
    group = {str(name): str(outcome) for name, outcome in (result["group"] or {}).items()}
    reported = ReportedResult(result["verdict"], value, _typed(result["claim"], str))
    return SavedResult(
        _typed(result["id"], str), _typed(result["under"], str, type(None)), group or None, reported
    )
