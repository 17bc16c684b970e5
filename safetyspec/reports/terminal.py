"""Render the terminal report: a line with the margin for each result, and the reasons for each failure."""

from collections.abc import Sequence
from typing import NamedTuple

from safetyspec.core.results import Result, Run, SpecReport
from safetyspec.reports import Display, tables, wording
from safetyspec.reports.requirements import judged
from safetyspec.reports.screen import TAGS, Screen, cells, padded

INDENT = len("  PASS  ")
GUTTER = 2


class ResultLine(NamedTuple):
    title: str
    claim: str  # empty if the title is the claim
    headline: str
    result: Result


def render(run: Run, display: Display) -> str:
    screen = Screen(display)
    for spec in run.specs:
        _spec(screen, spec)
    _models(screen, run)
    screen.gap()
    tally, gate = wording.tally(run), wording.gate(run) if run.command == "check" else ""
    both = " · ".join(filter(None, (tally, gate)))
    for line in (both,) if len(both) <= display.width else filter(None, (tally, gate)):
        screen.say(line, role=run.verdict)
    return str(screen)


def _models(screen: Screen, run: Run) -> None:
    """Set the specs against the requirements of the policies that they share."""
    for header, rows in tables.models(run) if screen.display.verbosity >= 0 else ():
        grid = [[str(cell) for cell in row] for row in rows]
        width = sum(max(map(cells, column)) + GUTTER for column in zip(header, *grid, strict=True))
        if len(header) > 2 and width <= screen.display.width:
            screen.gap()
            screen.table(header, grid, numeric=())


def _spec(screen: Screen, spec: SpecReport) -> None:
    quiet = screen.display.verbosity < 0
    requirements = judged(spec, screen.display.verbosity)
    listed = [
        [_row(screen, title, result) for title, result in each.shown if not quiet or result.verdict != "pass"]
        for each in requirements
    ]
    rows = [row for each in listed for row in each]
    if rows:
        screen.gap()
        screen.say(" · ".join(filter(None, (spec.name, spec.path))), role="strong")
        if replaced := wording.overrides(spec):
            screen.say(f"with {' '.join(replaced)}", role="caution")
        screen.gap()
        columns = _columns(rows, screen.display.width - INDENT)
        for requirement, own in zip(requirements, listed, strict=True):
            for row in own:
                _result(screen, row, *columns, spec.strict)
            if own and requirement.is_abridged:
                screen.say(f"{requirement.rest} (-v shows all)", INDENT, "strong", lead=f"  {'...':<6}")
                for caution in requirement.cautions:
                    screen.say(caution, INDENT, "caution")
    if rows and spec.harms and not quiet:
        screen.gap()
        screen.table(wording.HARM_COLUMNS, wording.harm_rows(spec.harms), numeric=range(1, 6))
    for diagnostic in spec.diagnostics:
        if not (quiet and diagnostic.level == "note"):
            screen.diagnostic(diagnostic, spec.path)


def _row(screen: Screen, title: str, result: Result) -> ResultLine:
    """Build a result's row. Its group follows the claim, so as not to widen the column of ids."""
    parts = (title, "") if result.id == result.claim else (result.id, result.claim + title[len(result.id) :])
    return ResultLine(
        screen.legible(parts[0]), screen.legible(parts[1]), screen.legible(result.headline), result
    )


def _columns(rows: Sequence[ResultLine], room: int) -> tuple[int, int | None]:
    """Choose the columns of claims and headlines. If few headlines fit beside a claim, all go below."""
    titles = (cells(row.title) + GUTTER for row in rows if row.claim)
    claims_at = max((width for width in titles if width <= room * 0.45), default=0)
    spans = [(cells(_opening(row, claims_at)) + GUTTER, room - cells(row.headline)) for row in rows]
    starts = sorted({start for start, _ in spans if start < room})
    fitting = {at: sum(start <= at <= latest for start, latest in spans) for at in starts}
    enough = [at for at in starts if fitting[at] >= 0.6 * len(rows)]
    return claims_at, max(enough, key=fitting.__getitem__, default=None)


def _opening(row: ResultLine, claims_at: int) -> str:
    return padded(row.title + " " * GUTTER, claims_at) + row.claim if row.claim else row.title


def _result(screen: Screen, row: ResultLine, claims_at: int, headlines_at: int | None, strict: bool) -> None:
    result, room = row.result, screen.display.width - INDENT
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
    verbose = screen.display.verbosity > 0
    if result.description and (verbose or result.verdict != "pass"):
        screen.say(result.description.strip(), INDENT, "faint")
    for remark in wording.remarks(result, strict, verbose):
        screen.say(remark, INDENT, "caution" if remark in (*result.cautions, excuse) else None)
