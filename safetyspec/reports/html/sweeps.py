"""Draw the trade-off that `sweep` found: each requirement against the swept value, above their table."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from safetyspec.core.charts import Trend
from safetyspec.core.figures import assignments, figure
from safetyspec.core.results import Result
from safetyspec.core.sweeps import Sweep
from safetyspec.reports import Display, wording
from safetyspec.reports.html import PAGE, framed
from safetyspec.reports.html.charts import chart
from safetyspec.reports.html.markup import Content, badge, table, tag
from safetyspec.reports.sweeps import by_requirement, grid, summary

_MOST_CHARTS = 48


def render(sweep: Sweep, display: Display) -> str:
    body = framed(
        tag("h1", "Sweep ", badge(sweep.verdict)),
        (tag(f"p.finding.{each.level}", wording.sentence(each)) for each in sweep.diagnostics),
        _candidates(sweep) if sweep.candidates else None,
    )
    return PAGE.format(title=tag("title", f"Sweep: {sweep.verdict}"), body=body)


def _candidates(sweep: Sweep) -> Content:
    header, rows = grid(sweep)
    cells = (
        [*row[:-2], badge(each.verdict), row[-1]] for each, row in zip(sweep.candidates, rows, strict=True)
    )
    return (
        (tag("p", line) for line in summary(sweep.candidates)),
        tag("h3", "Trade-off"),
        tag("div.charts", map(chart, islice(_trends(sweep), _MOST_CHARTS))),
        tag("h3", "Candidates"),
        table("figures", header, cells),
    )


def _trends(sweep: Sweep) -> Iterator[Trend]:
    """Plot each requirement against the name with the most numbers, for each choice of the others."""
    candidates = sweep.candidates
    axis = max(candidates[0].values, key=lambda name: len({each.values[name] for each in candidates}))
    lines: dict[tuple[str, str], list[tuple[str, Result]]] = defaultdict(list)
    for candidate in sorted(candidates, key=lambda each: each.values[axis]):
        others = assignments({name: value for name, value in candidate.values.items() if name != axis})
        for name, result in by_requirement(candidate).items():
            lines[others, name].append((figure(candidate.values[axis], digits=6), result))
    for (others, name), points in lines.items():
        first = points[0][1]
        if any(result.value is not None for _, result in points):
            is_fixed = all(result.bounds == first.bounds for _, result in points)
            yield Trend(
                ", ".join(filter(None, (f"{name}: {first.claim}, by {axis}", others))),
                tuple((label, result.value) for label, result in points),
                tuple(bound for _, bound in first.bounds if is_fixed),
                first.percent,
            )
