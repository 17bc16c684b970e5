"""One entry for each requirement: its verdict, its claim, a picture of the margin, and the reasons."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from safetyspec.core.figures import assignments, counted, figure
from safetyspec.core.results import Result, SpecReport, worst
from safetyspec.reports import View, wording
from safetyspec.reports.html.gauges import Scale, bar, gauge, known, numbers_of, reading
from safetyspec.reports.html.markup import Html, badge, tag
from safetyspec.reports.html.network import network

MOST_BARS = 40  # of the groups within one result


def requirements(spec: SpecReport, view: View) -> Iterator[Html]:
    for _, entries in groupby(spec.results, lambda result: (result.id, result.under)):
        results = list(entries)
        if view.verbosity >= 0 or any(result.verdict != "pass" for result in results):
            yield _requirement(results, spec)


def _requirement(results: Sequence[Result], spec: SpecReport) -> Html:
    first, verdict = results[0], worst(result.verdict for result in results)
    gating = verdict == "pass" or any(r.verdict != "pass" and r.gates(spec.strict) for r in results)
    facts = (first.under and f"under {first.under}", f"line {first.line}", *first.tags)
    heading = tag(
        "div.what",
        tag("h4", first.id) if first.id != first.claim else None,
        tag("code", first.claim),
        first.description and tag("p", first.description),
        tag("small", " · ".join(filter(None, facts))),
    )
    if len(results) > 1 or first.group:
        body = [_groups(results, spec)]
    else:
        drawing = gauge(first)
        repeats = drawing and first.headline == reading(first)
        found = tag("div.found", drawing, None if repeats else tag("p.headline", first.headline))
        body = [found, _remarks(first, spec), *_evidence(first, spec)]
    return tag("article.requirement", badge(verdict, gating), heading, body)


def _remarks(result: Result, spec: SpecReport) -> Html:
    warnings = (*result.cautions, wording.excuse(result, spec.strict))
    remarks = wording.remarks(result, spec.strict, verbose=True)
    items = [tag("li" + ".caution" * (remark in warnings), remark) for remark in remarks]
    return tag("ul.remarks", items) if items else Html()


def _groups(results: Sequence[Result], spec: SpecReport) -> Html:
    scale = Scale.around(number for result in results for number in numbers_of(result))
    rows = (
        tag(
            "div.group",
            tag("span", wording.group_of(result)),
            bar(result.value, scale, result),
            tag("span", badge(result.verdict, not wording.excuse(result, spec.strict)), " ", result.headline),
            _remarks(result, spec),
        )
        for result in results
    )
    return tag("div.groups", rows)


def _evidence(result: Result, spec: SpecReport) -> Iterator[Html]:
    evidence: Mapping[str, Any] = result.evidence
    if groups := evidence.get("groups"):
        yield _compared(groups, result.percent)
    if path := evidence.get("path"):
        graphs = (spec.graphs.get(result.under or "", {}), *spec.graphs.values())
        graph = next((graph for graph in graphs if graph.keys() >= set(path)), None)
        if graph and (drawing := network(graph, path, evidence.get("colliders", {}))):
            yield drawing


def _compared(groups: Sequence[Mapping[str, Any]], percent: bool) -> Html:
    """The groups behind a gap or a ratio. Of too many, the lowest and the highest are what decide it."""
    note = None
    if len(groups) > MOST_BARS:
        note = tag("small", f"The lowest and the highest of {len(groups):,} groups.")
        ranked = sorted(groups, key=lambda group: group["value"] if known(group["value"]) else float("inf"))
        groups = [*ranked[: MOST_BARS // 2], *ranked[-MOST_BARS // 2 :]]
    values = [group["value"] for group in groups if known(group["value"])]
    scale = Scale.around(values)
    percent = percent and scale.high <= 1
    rows = (
        tag(
            "div.group",
            tag("span", assignments(group["group"])),
            bar(group["value"], scale),
            tag(
                "span",
                figure(group["value"], percent=percent) if known(group["value"]) else "undefined",
                None if group.get("rows") is None else tag("small", " · ", counted(group["rows"], "row")),
            ),
        )
        for group in groups
    )
    return tag("div.groups", rows, note)
