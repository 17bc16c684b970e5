"""Render SARIF 2.1.0 for code scanning. What passed or is waived is left out, as it would be an alert."""

import os
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from safetyspec.core.figures import counted
from safetyspec.core.results import Run
from safetyspec.core.version import VERSION
from safetyspec.reports import Display
from safetyspec.reports.json import dumps
from safetyspec.reports.problems import Problem, problems

MOST_RESULTS = 25_000  # GitHub rejects a run with more
_LONGEST_ID = 500  # GitHub takes 1,024 characters in a description, and braces are doubled
SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(run: Run, display: Display) -> str:
    found = problems(run, display)
    # GitHub ignores `suppressions`, so a waived result would stay an open alert.
    alerts = [problem for problem in found if problem.file and not problem.is_waived]
    placed = _most_urgent(alerts)
    rules = {problem.rule: _rule(problem) for problem in placed}
    notes = [(problem.level, _message(problem)) for problem in found if not problem.file]
    if waived := sum(problem.is_waived for problem in found):
        notes.append(("note", _text(f"Left out as waived: {counted(waived, 'result')}")))
    if excess := len(alerts) - len(placed):
        notes.append(
            ("warning", _text(f"Left out past the limit of {MOST_RESULTS:,}: {counted(excess, 'result')}"))
        )
    invocation = {
        # False fails the upload, so that a run which reached no spec does not close every alert.
        "executionSuccessful": bool(run.specs) and all(spec.path for spec in run.specs),
        "toolExecutionNotifications": [{"level": level, "message": message} for level, message in notes],
    }
    log = {
        "tool": {"driver": {"name": "safetyspec", "version": VERSION, "rules": list(rules.values())}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(problem) for problem in placed],
        "properties": {"verdict": run.verdict},
    }
    return dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [log]})


def _most_urgent(alerts: list[Problem]) -> list[Problem]:
    """Keep what fits, errors first. The rules take turns, so that one with many groups hides no other."""
    seen: Counter[object] = Counter()
    ranks = []
    for index, problem in enumerate(alerts):
        seen[problem.file, problem.rule] += 1
        ranks.append((problem.level != "error", seen[problem.file, problem.rule], index))
    return [alerts[index] for index in sorted(index for *_, index in sorted(ranks)[:MOST_RESULTS])]


def _text(text: str) -> dict[str, str]:
    """Escape a SARIF message, in which `{0}` is a placeholder and `[a](b)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _message(problem: Problem) -> dict[str, str]:
    return _text(f"{problem.title}: " + "\n".join(problem.lines))


def _rule(problem: Problem) -> dict[str, object]:
    if problem.is_requirement:
        short = f"Requirement {problem.rule[:_LONGEST_ID]} is not met"
        full = "A requirement of the safety spec failed, or could not be decided."
        advice = 'Run "safetyspec check -v" for the evidence. Then mend the system, or add a dated waiver.'
    else:
        short = problem.rule.replace("-", " ").capitalize()
        full = f"safetyspec found {problem.rule} in a safety spec, or in a file that the spec reads."
        advice = 'Run "safetyspec check" to see the place in the spec, with a hint.'
    texts = {"shortDescription": short, "fullDescription": full, "help": advice}
    return {"id": problem.rule, **{key: _text(text) for key, text in texts.items()}}


def _result(problem: Problem) -> dict[str, object]:
    file = Path(problem.file or "")
    uri = file.as_uri() if file.is_absolute() else quote(os.fsencode(file.as_posix()))
    region = {"startLine": 1}
    if span := problem.span:
        region = {"startLine": span.line, "startColumn": span.column, "endColumn": span.column + span.width}
    return {
        "ruleId": problem.rule,
        "level": problem.level,
        "message": _message(problem),
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }
