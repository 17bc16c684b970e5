"""Render each requirement: its verdict, its claim, a picture of the margin, and the reasons."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from safetyspec.core.charts import Chart
from safetyspec.core.figures import assignments, counted, figure
from safetyspec.core.results import Result, SpecReport
from safetyspec.reports import Display, wording
from safetyspec.reports.html.charts import chart
from safetyspec.reports.html.gauges import Scale, bar, gauge, known, numbers_of
from safetyspec.reports.html.markup import Html, badge, table, tag
from safetyspec.reports.html.network import network
from safetyspec.reports.requirements import MANY_GROUPS, Judged, judged

MOST_BARS = 40  # of the groups within one result


def requirements(spec: SpecReport, display: Display) -> Iterator[Html]:
    """Render each requirement. One that passes does not repeat a chart that is drawn above it."""
    drawn: set[Chart] = set()
    for requirement in judged(spec, display.verbosity):
        worst = requirement.worst
        if display.verbosity >= 0 or worst.verdict != "pass":
            own = spec.charts.get((worst.id, worst.under), ())
            yield _requirement(
                requirement, [each for each in own if each not in drawn or worst.verdict != "pass"]
            )
            drawn.update(own)


def _requirement(requirement: Judged, charts: Sequence[Chart]) -> Html:
    spec, worst = requirement.spec, requirement.worst
    place = f"line {worst.line}" if worst.file == spec.path else f"{worst.file}, line {worst.line}"
    facts = (worst.under and f"under {worst.under}", place, *worst.tags, *worst.references)
    heading = tag(
        "div.what",
        tag("h4", worst.id) if worst.id != worst.claim else None,
        tag("code", worst.claim),
        worst.description and tag("p", worst.description),
        tag("small", " · ".join(filter(None, facts))),
    )
    if len(requirement.results) > 1 or worst.group:
        body = [_groups(requirement)]
    else:
        drawing = gauge(worst)
        repeats = drawing and known(worst.value) and worst.headline == worst.shown(worst.value)
        found = tag("div.found", drawing, None if repeats else tag("p.headline", worst.headline))
        body = [found, _remarks(worst, spec), *_evidence(worst, spec)]
    if charts:
        body.append(tag("div.charts", map(chart, charts)))
    return tag("article.requirement", _badge(worst, spec), heading, body)


def _badge(result: Result, spec: SpecReport) -> Html:
    return badge(result.verdict, not wording.excuse(result, spec.strict))


def _remarks(result: Result, spec: SpecReport) -> Html:
    warnings = (*result.cautions, wording.excuse(result, spec.strict))
    remarks = wording.remarks(result, spec.strict, verbose=True)
    items = [tag("li" + ".caution" * (remark in warnings), remark) for remark in remarks]
    return tag("ul.remarks", items) if items else Html()


def _groups(requirement: Judged) -> Html:
    """Draw the groups on one scale. Of many, draw the worst and fold the others."""
    spec = requirement.spec
    shown = requirement.ranked if len(requirement.shown) > MANY_GROUPS else requirement.shown
    scale = Scale.around(number for _, result in shown for number in numbers_of(result))
    rows = [
        tag(
            "div.group",
            tag("span", wording.group_of(result)),
            bar(result.value, scale, result),
            tag("span", _badge(result, spec), " ", result.headline),
            _remarks(result, spec),
        )
        for _, result in shown
    ]
    if requirement.is_abridged:
        others = (
            (wording.group_of(result), _badge(result, spec), result.headline)
            for _, result in requirement.hidden
        )
        rows.append(
            tag(
                "details",
                tag("summary", requirement.rest),
                table("others", ("group", "verdict", "result"), others),
            )
        )
        rows.append(tag("ul.remarks", (tag("li.caution", caution) for caution in requirement.cautions)))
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
    """Draw the groups behind a gap or a ratio. If there are many, keep the lowest and the highest."""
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
