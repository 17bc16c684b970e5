"""The report for a person at a terminal: each line says by how much, and each failure says why."""

from collections.abc import Sequence
from typing import NamedTuple

from safetyspec.core.results import Result, Run, SpecReport
from safetyspec.reports import View, wording
from safetyspec.reports.screen import TAGS, Screen, cells, padded

INDENT = len("  PASS  ")
GUTTER = 2


class Row(NamedTuple):
    title: str
    claim: str  # empty if the title is the claim
    headline: str
    result: Result


def render(run: Run, view: View) -> str:
    screen = Screen(view)
    for spec in run.specs:
        _spec(screen, spec)
    screen.gap()
    tally, gate = wording.tally(run), wording.gate(run) if run.command == "check" else ""
    both = " · ".join(filter(None, (tally, gate)))
    for line in (both,) if len(both) <= view.width else filter(None, (tally, gate)):
        screen.say(line, role=run.verdict)
    return str(screen)


def _spec(screen: Screen, spec: SpecReport) -> None:
    quiet = screen.view.verbosity < 0
    rows = [
        _row(screen, title, result)
        for title, result in wording.titled(spec)
        if not (quiet and result.verdict == "pass")
    ]
    if rows:
        screen.gap()
        screen.say(" · ".join(filter(None, (spec.name, spec.path))), role="strong")
        if replaced := wording.overrides(spec):
            screen.say(f"with {' '.join(replaced)}", role="caution")
        screen.gap()
        columns = _columns(rows, screen.view.width - INDENT)
        for row in rows:
            _result(screen, row, *columns, spec.strict)
    if rows and spec.harms and not quiet:
        screen.gap()
        screen.table(wording.HARM_COLUMNS, wording.harm_rows(spec.harms), numeric=range(1, 5))
    for diagnostic in spec.diagnostics:
        if not (quiet and diagnostic.level == "note"):
            screen.diagnostic(diagnostic, spec.path)


def _row(screen: Screen, title: str, result: Result) -> Row:
    """The group follows the claim, where it does not widen the column of ids."""
    parts = (title, "") if result.id == result.claim else (result.id, result.claim + title[len(result.id) :])
    return Row(screen.legible(parts[0]), screen.legible(parts[1]), screen.legible(result.headline), result)


def _columns(rows: Sequence[Row], room: int) -> tuple[int, int | None]:
    """Where claims and headlines start. If too few would line up beside their claims, all go beneath."""
    titles = (cells(row.title) + GUTTER for row in rows if row.claim)
    claims_at = max((width for width in titles if width <= room * 0.45), default=0)
    spans = [(cells(_opening(row, claims_at)) + GUTTER, room - cells(row.headline)) for row in rows]
    starts = sorted({start for start, _ in spans if start < room})
    fitting = {at: sum(start <= at <= latest for start, latest in spans) for at in starts}
    enough = [at for at in starts if fitting[at] >= 0.6 * len(rows)]
    return claims_at, max(enough, key=fitting.__getitem__, default=None)


def _opening(row: Row, claims_at: int) -> str:
    return padded(row.title + " " * GUTTER, claims_at) + row.claim if row.claim else row.title


def _result(screen: Screen, row: Row, claims_at: int, headlines_at: int | None, strict: bool) -> None:
    result, room = row.result, screen.view.width - INDENT
    excuse = wording.excuse(result, strict)
    tag = f"  {screen.paint(TAGS[result.verdict], 'warning' if excuse else result.verdict)}  "
    opening, headline = _opening(row, claims_at), row.headline
    if cells(opening) > room:
        screen.say(row.title, INDENT, "strong", lead=tag)
        if row.claim:
            screen.say(row.claim, INDENT)
    else:
        if headline and headlines_at and cells(opening) + GUTTER + cells(headline) <= room:
            column = min(headlines_at, room - cells(headline))
            opening, headline = padded(opening + " " * GUTTER, column) + headline, ""
        screen.lines.append(tag + screen.paint(row.title, "strong") + opening[len(row.title) :])
    if headline:
        screen.say(headline, INDENT + claims_at * (claims_at + cells(headline) <= room))
    verbose = screen.view.verbosity > 0
    if result.description and (verbose or result.verdict != "pass"):
        screen.say(result.description.strip(), INDENT, "faint")
    for remark in wording.remarks(result, strict, verbose):
        screen.say(remark, INDENT, "caution" if remark in (*result.cautions, excuse) else None)
