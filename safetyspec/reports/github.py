"""Render workflow commands, which GitHub Actions shows as annotations on the lines of a spec."""

from safetyspec.core.results import Run
from safetyspec.reports import Display, wording
from safetyspec.reports.escaping import plain
from safetyspec.reports.problems import Problem, problems

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: Run, display: Display) -> str:
    summary = _command("notice", {"title": "safetyspec"}, wording.tally(run))
    return "".join(map(_annotation, problems(run, display))) + summary


def _annotation(problem: Problem) -> str:
    properties: dict[str, object] = {"file": plain(problem.file.as_posix())} if problem.file else {}
    if span := problem.span:
        properties |= {"line": span.line, "col": span.column, "endColumn": span.column + span.width}
    level = "notice" if problem.level == "note" else problem.level
    return _command(level, properties | {"title": problem.title}, "\n".join(problem.lines))


def _command(name: str, properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {listed}::{message.translate(_MESSAGE)}\n"
