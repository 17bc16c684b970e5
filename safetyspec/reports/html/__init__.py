"""A report to sign: one file that fetches nothing, prints well and reads without colour."""

from collections.abc import Iterator, Mapping
from importlib.resources import files

from safetyspec.core.diagnostics import Diagnostic
from safetyspec.core.results import Json, Run, SpecReport
from safetyspec.core.version import VERSION
from safetyspec.reports import View, wording
from safetyspec.reports.html.gauges import HATCH, legend
from safetyspec.reports.html.harms import harms
from safetyspec.reports.html.markup import SIGNS, Content, Html, badge, table, tag
from safetyspec.reports.html.network import ARROWS
from safetyspec.reports.html.requirements import requirements

MOST_LISTED = 12  # of the results that the verdict names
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
@page {{ margin: 16mm 14mm }}
@page {{ @bottom-right {{ content: counter(page) " / " counter(pages); font: 8pt serif }} }}
</style>
</head>
<body>
{body}
</body>
</html>
"""


def render(run: Run, view: View) -> str:
    title = tag("title", f"{run.verdict.capitalize()}: {_subject(run)}")
    signable = run.command == "check" and run.verdict != "error"
    return PAGE.format(title=title, body=_report(run, view, _sign_off(run) if signable else None))


def fragment(run: Run) -> str:
    """The report for a page that is someone else's, such as a notebook. Its styles reach nothing else."""
    return str(_report(run, View(), None))


def _report(run: Run, view: View, ending: Content) -> Html:
    return tag(
        "div.safetyspec",
        tag("style", Html(files(__name__).joinpath("style.css").read_text("utf-8"))),
        tag("svg.shapes", tag("defs", HATCH, ARROWS), aria_hidden="true"),
        _verdict(run),
        (tag("section", _spec(spec, view, several=len(run.specs) > 1)) for spec in run.specs),
        ending,
        tag("footer", f"safetyspec {VERSION}"),
    )


def _subject(run: Run) -> str:
    names = [spec.name or spec.path for spec in run.specs if spec.path]
    return names[0] if len(names) == 1 else f"{len(names):,} safety specs" if names else "safetyspec"


def _verdict(run: Run) -> Html:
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
    return tag("header", tag("p.kind", kind), tag("h1", _subject(run)), banner, _unmet(run))


def _unmet(run: Run) -> Html | None:
    """What did not pass, with what closes the gate first."""
    unmet = [
        (result.gates(spec.strict), title, result)
        for spec in run.specs
        for title, result in wording.titled(spec)
        if result.verdict != "pass"
    ]
    items = []
    for gates, title, result in sorted(unmet, key=lambda entry: not entry[0])[:MOST_LISTED]:
        claim = None if result.claim == result.id else tag("code", result.claim)
        aside = None if gates else tag("i", " (waived)" if result.waived else " (only a warning)")
        words = tag("span", tag("b", title), " ", claim, " ", result.headline, aside)
        items.append(tag("li", badge(result.verdict, gates), words))
    if len(unmet) > MOST_LISTED:
        items.append(tag("li", f"and {len(unmet) - MOST_LISTED:,} more"))
    return tag("ul.unmet", items) if items else None


def _spec(spec: SpecReport, view: View, several: bool) -> Iterator[Content]:
    if several and spec.path:
        yield tag("h2", spec.name or spec.path, " ", badge(spec.verdict))
    yield spec.description and tag("p.description", spec.description)
    facts = [("spec", spec.path), ("version", spec.version), *_facts("metadata", spec.metadata, top=True)]
    facts.append(("run with", " ".join([*wording.overrides(spec), *["--strict"] * spec.strict])))
    yield tag("dl", (tag("div", tag("dt", name), tag("dd", fact)) for name, fact in facts if fact))
    if spec.diagnostics:
        yield tag("h3", "Findings"), (_diagnostic(found, spec.path) for found in spec.diagnostics)
    if entries := list(requirements(spec, view)):
        yield tag("h3", "Requirements"), legend() if any(r.bounds for r in spec.results) else None, entries
    if spec.harms:
        yield tag("h3", "Harms"), harms(spec.harms)
    if spec.inputs:
        rows = (
            (
                file.path,
                f"{file.bytes:,}",
                tag("code", file.sha256) if file.sha256 else "not hashed: over 64 MB",
            )
            for file in spec.inputs
        )
        yield tag("h3", "Inputs"), table("inputs", ("file", "bytes", "SHA-256"), rows)
    if spec.results:
        yield tag("h3", "Waivers"), _waivers(spec)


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


def _waivers(spec: SpecReport) -> Html:
    waivers = {result.id: result.waiver for result in spec.results if result.waiver}
    applied = {result.id for result in spec.results if result.waived}
    unmet = {result.id for result in spec.results if result.verdict != "pass"}
    rows = [
        (
            id,
            "applied" if id in applied else "expired" if id in unmet else "not needed",
            str(waiver.until),
            waiver.owner,
            waiver.reason,
        )
        for id, waiver in waivers.items()
    ]
    if not rows:
        return tag("p", "No requirement has a waiver.")
    return table("waivers", ("requirement", "status", "until", "owner", "reason"), rows)


def _sign_off(run: Run) -> Html:
    lines = [tag("div", (tag("span", field) for field in ("Name and role", "Signature", "Date")))] * 2
    choices = (tag("span", choice) for choice in ("Approved", "Approved with conditions", "Not approved"))
    # Printed, this may fall on a page of its own, so it says what is being signed.
    scope = [
        tag("b", f"{_subject(run)}: {run.verdict}. "),
        "The verdict holds for the requirements and inputs listed above, under the assumptions of the spec.",
    ]
    return tag("section.sign-off", tag("h3", "Sign-off"), tag("p", scope), tag("p.choices", choices), lines)
