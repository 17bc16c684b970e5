"""Render a self-contained HTML report, which prints well and reads without colour."""

from collections.abc import Iterator, Mapping
from importlib.resources import files

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.figures import counted
from safetyspec.core.results import Json, Run, SpecReport
from safetyspec.core.version import VERSION
from safetyspec.reports import Display, tables, wording
from safetyspec.reports.html.gauges import HATCH, legend
from safetyspec.reports.html.harms import harms
from safetyspec.reports.html.markup import SIGNS, Content, Html, badge, table, tag
from safetyspec.reports.html.network import ARROWS
from safetyspec.reports.html.requirements import requirements
from safetyspec.reports.requirements import GateStatus, unmet

MEANINGS = {
    "pass": "Every requirement that gates is met.",
    "fail": "The system does not meet its safety spec.",
    "inconclusive": "Nothing that gates has failed, but the evidence does not settle everything.",
    "error": "The check could not be completed.",
}
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{title}
<style>
body {{ margin: 0 }}
@media screen and (prefers-color-scheme: dark) {{ html {{ background: #14181d; color-scheme: dark }} }}
@page {{ margin: 16mm 14mm }}
@page {{ @bottom-right {{ content: counter(page) " / " counter(pages); font: 8pt serif }} }}
</style>
</head>
<body>
{body}
</body>
</html>
"""


def render(run: Run, display: Display) -> str:
    title = tag("title", f"{run.verdict.capitalize()}: {_subject(run)}")
    signable = run.command == "check" and run.verdict != "error"
    return PAGE.format(title=title, body=_report(run, display, _sign_off(run, display) if signable else None))


def fragment(run: Run) -> str:
    """Render the report for embedding, as in a notebook. Its styles apply to nothing outside it."""
    return str(_report(run, Display(), None))


def framed(*content: Content) -> Html:
    """Put the styles before some content, and the release after it."""
    styles = tag("style", Html(files(__name__).joinpath("style.css").read_text("utf-8")))
    return tag("div.safetyspec", styles, content, tag("footer", f"safetyspec {VERSION}"))


def _report(run: Run, display: Display, ending: Content) -> Html:
    shapes = tag("svg.shapes", tag("defs", HATCH, ARROWS), aria_hidden="true")
    specs = (tag("section", _spec(spec, display, several=len(run.specs) > 1)) for spec in run.specs)
    return framed(shapes, _verdict(run, display), specs, ending)


def _subject(run: Run) -> str:
    names = [spec.name or spec.path for spec in run.specs if spec.path]
    return names[0] if len(names) == 1 else f"{len(names):,} safety specs" if names else "safetyspec"


def _verdict(run: Run, display: Display) -> Html:
    if run.command == "check":
        kind, heading, meaning = "Safety report", wording.gate(run), MEANINGS[run.verdict]
    else:
        kind, heading, meaning = "Lint report", "no requirement was evaluated", ""
    words = tag(
        "div",
        tag("strong", f"{run.verdict.capitalize()}: {heading}"),
        tag("p", meaning),
        tag("p", wording.tally(run)),
    )
    banner = tag(
        f"div.verdict.{run.verdict}", tag("span.sign", SIGNS[run.verdict], aria_hidden="true"), words
    )
    models = [_table("models", each) for each in tables.models(run)]
    kicker = tag("p.kind", " · ".join(filter(None, (kind, display.time))))
    return tag("header", kicker, tag("h1", _subject(run)), banner, models, _unmet(run, named=bool(models)))


def _unmet(run: Run, named: bool) -> Html | None:
    """List each requirement that did not pass by its worst result, with its model if `named`."""
    names, items = tables.model_names(run), []
    for requirement in unmet(run):
        (title, result), *others = (each for each in requirement.ranked if each.result.verdict != "pass")
        status = GateStatus.of([result], requirement.spec.strict)
        asides = (status.excuse, others and f"{counted(len(others), 'more group')} did not pass")
        words = (
            tag("small", names[requirement.spec.path]) if named else None,
            tag("b", title),
            None if result.claim == result.id else (" ", tag("code", result.claim)),
            f" {result.headline}",
            (tag("i", f" ({aside})") for aside in asides if aside),
        )
        items.append(tag("li", badge(result.verdict, not status.excuse), tag("span", words)))
    return tag("ul.unmet", items) if items else None


def _spec(spec: SpecReport, display: Display, several: bool) -> Iterator[Content]:
    if several and spec.path:
        yield tag("h2", spec.name or spec.path, " ", badge(spec.verdict))
    yield spec.description and tag("p.description", spec.description)
    facts = [("spec", spec.path), ("version", spec.version), *_facts("metadata", spec.metadata, top=True)]
    facts.append(("commit", spec.provenance and tables.commit(spec.provenance)))
    facts.append(("run with", " ".join([*wording.overrides(spec), *["--strict"] * spec.strict])))
    yield tag("dl", (tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts if fact))
    if spec.diagnostics:
        yield tag("h3", "Findings"), (_diagnostic(found, spec.path) for found in spec.diagnostics)
    if entries := list(requirements(spec, display)):
        yield tag("h3", "Requirements"), legend() if any(r.bounds for r in spec.results) else None, entries
    if spec.harms:
        yield tag("h3", "Harms"), harms(spec.harms)
    if (waivers := tables.waivers(spec)).rows or spec.results:
        yield tag("h3", "Waivers")
        yield _table("waivers", waivers) if waivers.rows else tag("p", "No requirement has a waiver.")
    for heading, found, notes in tables.appendices(spec):
        if found.rows:
            yield tag("h3", heading), _table(heading.lower(), found)
            yield (tag("p.assumption", note) for note in notes)


def _facts(name: str, value: Json, top: bool = False) -> Iterator[tuple[str, str | None]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _facts(key if top else f"{name} {key}", inner)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _facts(name, item)
    elif value is not None:
        yield name, str(value)


def _diagnostic(found: Diagnostic, path: str) -> Html:
    excerpt = None
    if (span := found.span) and span.source.strip():
        start, end = span.column - 1, span.column - 1 + span.width
        before, after = span.source[max(0, start - 200) : start].lstrip(), span.source[end : end + 200]
        excerpt = tag("pre", before, tag("mark", span.source[start:end][:400]), after)
    return tag(
        f"div.finding.{found.level}",
        tag("p", tag("b", f"{found.level}: "), found.message),
        excerpt,
        found.hint and tag("p", found.hint),
        tag("small", " · ".join(filter(None, (wording.place(found, path), found.code)))),
    )


def _table(kind: str, found: tables.Table) -> Html:
    return table(kind, found.header, ([_cell(cell) for cell in row] for row in found.rows))


def _cell(cell: tables.Cell) -> Content:
    if isinstance(cell, GateStatus):
        return badge(cell.verdict, not cell.excuse), cell.excuse and tag("small", cell.excuse)
    return tag("code", cell) if isinstance(cell, tables.Code) else cell


def _sign_off(run: Run, display: Display) -> Html:
    lines = [tag("div", (tag("span", field) for field in ("Name and role", "Signature", "Date")))] * 2
    choices = (tag("span", choice) for choice in ("Approved", "Approved with conditions", "Not approved"))
    # Printed, this may fall on a page of its own, so it says what is being signed.
    scope = [
        tag("b", f"{_subject(run)}: {run.verdict}. "),
        "The verdict holds for the requirements and inputs listed above, under the assumptions of the spec.",
        display.time and f" Run at {display.time}.",
        run.provenance and f" Commit {tables.commit(run.provenance)}.",
    ]
    return tag("section.sign-off", tag("h3", "Sign-off"), tag("p", scope), tag("p.choices", choices), lines)
