"""Render the changes that `diff` found."""

from collections import Counter
from itertools import groupby
from typing import get_args

from safetyspec.core.changes import Change, Diff, Effect
from safetyspec.core.figures import counted
from safetyspec.reports import Display, Formats
from safetyspec.reports.screen import Screen

DIFF = Formats[Diff](
    {"terminal": "changes.as_terminal", "json": "changes.as_json", "markdown": "changes.as_markdown"},
    lambda diagnostic: Diff(diagnostics=(diagnostic,)),
)
_ROLES = {"weaker": "fail", "unclear": "inconclusive", "stronger": "pass", "evidence": "note"}
_MARKS = {"weaker": "❌", "unclear": "❓", "stronger": "✅", "evidence": "📄"}


def _shown(diff: Diff, display: Display) -> list[Change]:
    return [change for change in diff.changes if diff.is_closed_by(change) or display.verbosity >= 0]


def _heading(change: Change) -> str:
    return f"{change.file}, as included by {change.spec}" if change.spec else change.file


def _tally(diff: Diff) -> str:
    effects = Counter(change.effect for change in diff.changes)
    parts = [f"{effects[effect]:,} {effect}" for effect in get_args(Effect) if effects[effect]]
    if errors := sum(found.level == "error" for found in diff.diagnostics):
        parts.append(counted(errors, "error"))
    ending = "open" if diff.verdict == "pass" else "closed"
    return f"{', '.join(parts) or 'no change in meaning'}; the gate is {ending}"


def as_terminal(diff: Diff, display: Display) -> str:
    screen = Screen(display)
    for file, changes in groupby(_shown(diff, display), key=_heading):
        screen.gap()
        screen.say(file, role="strong")
        screen.gap()
        for change in changes:
            lead = "  " + screen.paint(change.effect.upper().ljust(10), _ROLES[change.effect])
            screen.say(change.subject + (f" (line {change.line})" if change.line else ""), 12, "strong", lead)
            screen.say(change.message, 12, hang=0)
    for diagnostic in diff.diagnostics:
        screen.diagnostic(diagnostic)
    screen.gap()
    screen.say(_tally(diff), role=diff.verdict)
    return str(screen)


def as_json(diff: Diff, display: Display) -> str:
    from safetyspec.reports.documents import document

    return document("diff", diff, changes=[_as_record(change) for change in diff.changes])


def _as_record(change: Change) -> dict[str, object]:
    return {key: value for key, value in vars(change).items() if key != "spec" or value}


def as_markdown(diff: Diff, display: Display) -> str:
    from safetyspec.reports.markdown.markup import Section, document, opening, text

    sections = opening("diff", diff.verdict, _tally(diff), diff.diagnostics)
    for file, changes in groupby(_shown(diff, display), key=_heading):
        rows = [
            (
                f"{_MARKS[each.effect]} {each.effect}",
                text(each.subject),
                str(each.line or ""),
                text(each.message),
            )
            for each in changes
        ]
        sections.append(Section(f"### {text(file)}", ("Effect", "Subject", "Line", "Change"), rows))
    return document(sections)
