"""Collect what a code host annotates in a spec: diagnostics, and requirements that did not pass."""

import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import PurePath

from safetyspec.core.diagnostics import Level, Span
from safetyspec.core.records import record
from safetyspec.core.results import Run, SpecReport
from safetyspec.reports import Display, wording
from safetyspec.reports.escaping import masked, plain


@record
class Problem:
    level: Level  # "error" exactly when it closes the gate
    rule: str  # a diagnostic's code, or a requirement's id
    is_requirement: bool
    title: str
    lines: list[str]
    file: PurePath | None  # from the root of the repository, if it lies within
    span: Span | None
    is_waived: bool = False


def problems(run: Run, display: Display) -> list[Problem]:
    """List the problems, starting with those that close the gate, since hosts show only so many."""
    found = [problem for spec in run.specs for problem in _problems(spec, display)]
    return sorted(found, key=lambda problem: problem.level != "error")


def _problems(spec: SpecReport, display: Display) -> Iterator[Problem]:
    located = cache(partial(_located, display=display))
    for found in spec.diagnostics:
        level = "error" if wording.closes(found, spec.strict) else found.level
        file = located(found.span.file if found.span else spec.path)
        yield Problem(
            level, found.code, False, found.code, [plain(wording.sentence(found))], file, found.span
        )
    for title, result in wording.titled(spec):
        if result.verdict != "pass":
            yield Problem(
                "error" if result.gates(spec.strict) else "warning",
                plain(result.id),
                True,
                plain(title),
                wording.account(result, spec.strict),
                located(result.span.file),
                result.span,
                result.waived,
            )


def _located(file: str, display: Display) -> PurePath | None:
    if not file:
        return None
    file = masked(file)
    # A code host shows nothing on a link, so the file that it leads to comes first.
    real, path = (
        PurePath(way(PurePath(display.folder, file))) for way in (os.path.realpath, os.path.normpath)
    )
    inside = (each for each in (real, path) if each.is_relative_to(display.repository))
    return next((each.relative_to(display.repository) for each in inside), path)
