"""Render Markdown for a pull request or a job summary: what did not pass first, and the rest folded."""

from collections.abc import Iterator, Sequence

from safetyspec.core.figures import counted
from safetyspec.core.results import Result, Run, SpecReport
from safetyspec.reports import Display, tables, wording
from safetyspec.reports.markdown.markup import (
    LONGEST,
    MARKS,
    Section,
    code,
    document,
    findings,
    opening,
    text,
)
from safetyspec.reports.requirements import GateStatus, Judged, judged, unmet, urgency

_RESULT_COLUMNS = ("Requirement", "Claim", "Result")


def render(run: Run, display: Display) -> str:
    return document(
        [*_summary(run, display), *(section for spec in run.specs for section in _spec(spec, display))]
    )


def _summary(run: Run, display: Display) -> Iterator[Section]:
    ending = f"; {wording.gate(run)}" if run.command == "check" else ""
    yield from opening(run.command, run.verdict, wording.tally(run) + ending)
    models = tables.models(run)
    for table in models:
        yield _section(table)._replace(most=LONGEST // 3 // len(models))
    found = ((each, spec) for spec in run.specs for each in spec.diagnostics)
    yield from findings((each, spec.path) for each, spec in found if wording.closes(each, spec.strict))
    names = tables.model_names(run)
    rows = [
        (
            urgency(result, each.spec.strict),
            [cells[0], *[text(names[each.spec.path])] * bool(models), *cells[1:]],
        )
        for each in unmet(run, display.verbosity)
        for result, cells in _rows(each, display)
        if result.verdict != "pass"
    ]
    if rows:
        rows.sort(key=lambda row: row[0])
        yield Section("", ("Verdict", *["Model"] * bool(models), *_RESULT_COLUMNS), [row for _, row in rows])


def _rows(requirement: Judged, display: Display) -> Iterator[tuple[Result, Sequence[str]]]:
    """Yield the cells of each row, with the result by which the row is sorted."""
    strict = requirement.spec.strict
    for title, result in requirement.shown:
        lines = filter(None, (result.headline, *wording.remarks(result, strict, display.verbosity > 0)))
        mark = "⚠️" if wording.excuse(result, strict) else MARKS[result.verdict]
        yield (
            result,
            (f"{mark} {result.verdict}", text(title), code(result.claim), "<br>".join(map(text, lines))),
        )
    if requirement.is_abridged:
        beside = [result for _, result in requirement.shown if result.verdict != "pass"] or [
            requirement.worst
        ]
        notes = "<br>".join(map(text, (requirement.rest, *requirement.cautions)))
        yield beside[-1], ("…", text(beside[-1].id), code(beside[-1].claim), notes)


def _spec(spec: SpecReport, display: Display) -> Iterator[Section]:
    if spec.path:
        yield Section("### " + text(" · ".join(filter(None, (spec.name, spec.path)))))
        facts = (
            display.time and f"Run at {display.time}.",
            spec.provenance and f"Commit {tables.commit(spec.provenance)}.",
        )
        if any(facts):
            yield Section(" ".join(filter(None, facts)))
    if replaced := wording.overrides(spec):
        yield Section(f"With {text(' '.join(replaced))}")
    yield from findings(
        (each, spec.path) for each in spec.diagnostics if not wording.closes(each, spec.strict)
    )
    if display.verbosity < 0:
        return
    if passes := [result for result in spec.results if result.verdict == "pass"]:
        cautioned = sum(bool(result.cautions) for result in passes)
        summary = f"{len(passes):,} passed" + f", {cautioned:,} with a caution" * bool(cautioned)
        found = (row for each in judged(spec, display.verbosity) for row in _rows(each, display))
        if rows := [cells for result, cells in found if result.verdict == "pass"]:
            yield Section("", ("Verdict", *_RESULT_COLUMNS), rows, summary, LONGEST // 3)
    harms = (
        counted(len(spec.harms), "harm"),
        tables.Table(wording.HARM_COLUMNS, wording.harm_rows(spec.harms)),
        (),
    )
    for summary, table, notes in (harms, ("Waivers", tables.waivers(spec), ()), *tables.appendices(spec)):
        if table.rows:
            yield _section(table)._replace(lead=" ".join(map(text, notes)), summary=summary)


def _section(table: tables.Table) -> Section:
    header = [text(name if "/" in name else name[0].upper() + name[1:]) for name in table.header]
    return Section("", header, [[_cell(cell) for cell in row] for row in table.rows])


def _cell(cell: tables.Cell) -> str:
    if isinstance(cell, GateStatus):
        return f"{'⚠️' if cell.excuse else MARKS[cell.verdict]} {cell}"
    return code(cell) if isinstance(cell, tables.Code) else text(cell)
