"""Render what `compare` found."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from safetyspec.core.comparison import Comparison, Kind, ReportedResult, ResultChange
from safetyspec.core.figures import assignments, counted, figure
from safetyspec.reports import Display, Formats
from safetyspec.reports.screen import Screen

COMPARISON = Formats[Comparison](
    {
        "terminal": "comparisons.as_terminal",
        "json": "comparisons.as_json",
        "markdown": "comparisons.as_markdown",
    },
    lambda diagnostic: Comparison((diagnostic,)),
)
_HEADINGS: Mapping[Kind, str] = {
    "verdict": "Changed verdicts",
    "gone": "Gone",
    "new": "New",
    "claim": "Changed claims",
    "towards": "Moved towards a bound",
    "moved": "Moved",
    "away": "Moved away from a bound",
}
_NOTHING = "–"
_MOST_MOVES = 10  # of each kind, without -v


class _Section(NamedTuple):
    heading: str
    header: tuple[str, str, str]
    rows: list[tuple[str, str, str]]


def _sections(found: Comparison, display: Display) -> Iterator[_Section]:
    several = len({each.spec for each in found.changes} | {each.spec for each in found.inputs}) > 1
    places = Counter(key[:2] for key in {(each.spec, each.id, each.under) for each in found.changes})

    def title(change: ResultChange) -> str:
        parts = [f"under {change.under}"] * (places[change.spec, change.id] > 1)
        parts += [assignments(change.group)] if change.group else []
        return f"{change.spec}: " * several + change.id + f" [{', '.join(parts)}]" * bool(parts)

    shown = (each for each in found.changes if display.verbosity >= 0 or each.is_regression)
    for kind, alike in groupby(shown, key=lambda change: change.kind):
        changes, heading = list(alike), _HEADINGS[kind]
        if kind in ("towards", "moved", "away") and display.verbosity < 1 and len(changes) > _MOST_MOVES:
            changes, heading = (
                changes[:_MOST_MOVES],
                f"{heading} (the {_MOST_MOVES} largest of {len(changes):,})",
            )
        rows = [
            (title(each), _side(each.before, each.after), _side(each.after, each.before)) for each in changes
        ]
        yield _Section(heading, ("result", "before", "after"), rows)
    if found.inputs and display.verbosity >= 0:
        rows = [
            (f"{spec}: " * several + name, was or "none", now or "none")
            for spec, name, was, now in found.inputs
        ]
        yield _Section("Changed inputs", ("input", "before", "after"), rows)


def _side(side: ReportedResult | None, other: ReportedResult | None) -> str:
    """Word a result, with the digits and the claim that tell it from the other."""
    if side is None:
        return _NOTHING
    words: list[str] = [side.verdict]
    if side.value is not None:
        words.append(figure(side.value, [other.value] if other and other.value is not None else []))
    if other and other.claim != side.claim:
        words.append(f"({side.claim})")
    return " ".join(words)


def _tally(found: Comparison) -> str:
    if found.verdict == "error":
        return "the reports were not compared"
    lost = sum(change.is_regression for change in found.changes)
    ending = f"{counted(lost, 'pass', 'passes')} lost" if lost else "every pass is kept"
    return f"{len(found.changes):,} changed, {found.unchanged:,} unchanged; {ending}"


def as_terminal(found: Comparison, display: Display) -> str:
    screen = Screen(display)
    for heading, _, rows in _sections(found, display):
        screen.gap()
        screen.say(heading, role="strong")
        for title, before, after in rows:
            sides = " → ".join(side for side in (before, after) if side != _NOTHING)
            screen.say(f"{title}: {sides}", 2)
    for diagnostic in found.diagnostics:
        screen.diagnostic(diagnostic)
    screen.gap()
    screen.say(_tally(found), role=found.verdict)
    return str(screen)


def as_markdown(found: Comparison, display: Display) -> str:
    from safetyspec.reports.markdown.markup import Section, document, opening, text

    sections = opening("compare", found.verdict, _tally(found), found.diagnostics)
    for heading, header, rows in _sections(found, display):
        cells = [[text(cell) for cell in row] for row in rows]
        sections.append(Section(f"### {heading}", [name.title() for name in header], cells))
    return document(sections)


def as_json(found: Comparison, display: Display) -> str:
    from safetyspec.reports import documents

    def side(each: ReportedResult | None) -> dict[str, object] | None:
        return None if each is None else {"verdict": each.verdict, "value": each.value}

    def change(each: ResultChange) -> dict[str, object]:
        claims = dict.fromkeys(reported.claim for reported in (each.before, each.after) if reported)
        return each._asdict() | {
            "before": side(each.before),
            "after": side(each.after),
            "claims": list(claims),
        }

    inputs = [each._asdict() for each in found.inputs]
    changes = list(map(change, found.changes))
    return documents.document("compare", found, changes=changes, inputs=inputs, unchanged=found.unchanged)


def schema() -> dict[str, Any]:
    from safetyspec.core.results import Verdict
    from safetyspec.reports import documents
    from safetyspec.reports.schema import COUNT, NUMBER, TEXT, list_of, mapping, object_of, one_of, optional

    side = optional(
        object_of(verdict=(one_of(Verdict), "In that report."), value=(NUMBER, "In that report."))
    )
    change = object_of(
        kind=(one_of(Kind), "The first that applies. The last three are moves of the value, by its bound."),
        spec=(TEXT, "The spec's path, in the new report if it is there."),
        id=(TEXT, "The requirement's id."),
        under=(optional(TEXT), "The distribution."),
        group=(optional(mapping(TEXT)), "With for_each: the outcome of each variable."),
        before=(side, "Null if the result is new."),
        after=(side, "Null if the result is gone."),
        claims=(list_of(TEXT), "The claim, or the old and the new one if they differ."),
    )
    changed_input = object_of(
        spec=(TEXT, "The spec's path in the new report."),
        input=(TEXT, "A file, a table, or an option such as --set floor."),
        before=(optional(TEXT), "In words, or null if it is new."),
        after=(optional(TEXT), "In words, or null if it is gone."),
    )
    return documents.document_schema(
        "compare",
        "It fails if a result that passed does not, or is gone.",
        changes=(list_of(change), "By kind; within one, lost passes and then the largest moves first."),
        inputs=(list_of(changed_input), "The inputs that differ."),
        unchanged=(COUNT, "The number of results that are the same in both."),
    )
