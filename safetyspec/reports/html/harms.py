"""Plot harms by probability and cost on logarithmic axes, with the threshold drawn across them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from safetyspec.core.figures import figure
from safetyspec.core.results import HarmSummary
from safetyspec.reports import wording
from safetyspec.reports.html.markup import Html, table, tag

TOP, BOTTOM = 22, 202  # of the plot, in pixels


class Decades(NamedTuple):
    """A logarithmic axis, between two powers of ten."""

    first: float
    last: float

    @staticmethod
    def around(numbers: Iterable[float]) -> "Decades":
        powers = [math.log10(number) for number in numbers]
        margin = 0.35 + (max(powers) - min(powers)) / 20
        return Decades(min(powers) - margin, max(powers) + margin)

    def share(self, number: float) -> float:
        return (math.log10(number) - self.first) / (self.last - self.first)

    def ticks(self) -> list[float]:
        width = self.last - self.first
        powers = range(math.floor(self.first), math.floor(self.last) + 1, 1 + int(width / 5))
        rounds = (lead * 10.0**power for power in powers for lead in ((1, 2, 5) if width < 2 else (1,)))
        return [tick for tick in rounds if 0 <= self.share(tick) <= 1]


def harms(summaries: Sequence[HarmSummary]) -> Html:
    rows = [
        (
            (tag("span", _marker(number, harm), name), harm.description and tag("small", harm.description)),
            *cells,
        )
        for number, (harm, (name, *cells)) in enumerate(
            zip(summaries, wording.harm_rows(summaries), strict=True), 1
        )
    ]
    plots = [_plot(summaries, unit) for unit in dict.fromkeys(harm.unit for harm in summaries)]
    return tag("div.harms", plots, table("figures", wording.HARM_COLUMNS, rows))


def _marker(number: int, harm: HarmSummary) -> Html:
    return tag("span.marker" + ".above" * bool(harm.is_harm), str(number))


def _drawable(number: float | None) -> bool:
    return number is not None and 1e-250 < number < 1e250


def _points(summaries: Sequence[HarmSummary]) -> Iterator[tuple[int, HarmSummary, float, float]]:
    for number, harm in enumerate(summaries, 1):
        if harm.probability and _drawable(harm.probability):
            cost = (harm.risk or 0) / harm.probability if isinstance(harm.cost, str) else harm.cost
            if cost is not None and _drawable(cost):
                yield number, harm, harm.probability, cost


def _plot(summaries: Sequence[HarmSummary], unit: str | None) -> Html | None:
    """Plot the harms in one unit, as costs in different units cannot share an axis."""
    drawable = list(_points(summaries))
    points = [point for point in drawable if point[1].unit == unit]
    if not points:
        return None
    thresholds = sorted(
        {harm.threshold for _, harm, _, _ in points if harm.threshold and _drawable(harm.threshold)}
    )
    chances = Decades.around(probability for _, _, probability, _ in points)
    chances = chances._replace(last=min(0, chances.last))
    costs = Decades.around([*thresholds, *(cost for *_, cost in points)])

    def x(probability: float) -> str:
        return f"{chances.share(probability):.2%}"

    def y(cost: float) -> float:
        return BOTTOM - costs.share(cost) * (BOTTOM - TOP)

    marks = [
        tag("rect.frame", y=TOP, width="100%", height=BOTTOM - TOP),
        tag("text", unit or "cost", x=-8, y=12, text_anchor="end"),
    ]
    for tick in costs.ticks():
        marks.append(tag("line.grid", x1=0, x2="100%", y1=y(tick), y2=y(tick)))
        marks.append(
            tag("text", figure(tick) if tick < 1e7 else f"{tick:g}", x=-8, y=y(tick) + 4, text_anchor="end")
        )
    for tick in chances.ticks():
        marks.append(tag("line.grid", x1=x(tick), x2=x(tick), y1=TOP, y2=BOTTOM))
        marks.append(tag("text", figure(tick, percent=True), x=x(tick), y=BOTTOM + 16, text_anchor="middle"))
    marks.append(tag("text", "P(when)", x="50%", y=BOTTOM + 34, text_anchor="middle"))
    for threshold in thresholds:
        owners = [str(number) for number, harm, _, _ in points if harm.threshold == threshold]
        label = f"threshold {figure(threshold, digits=12)}" + f" for {', '.join(owners)}" * (
            len(owners) < len(points)
        )
        marks.append(tag("line.threshold", x1=0, x2="100%", y1=y(threshold), y2=y(threshold)))
        marks.append(tag("text.reading", label, x=4, y=y(threshold) - 5))
    for number, harm, probability, cost in points:
        disc = tag("circle", tag("title", harm.name), cx=x(probability), cy=y(cost), r=9)
        digit = tag("text", str(number), x=x(probability), y=y(cost) + 4, text_anchor="middle")
        marks.append(tag("g.point" + ".above" * bool(harm.is_harm), disc, digit))
    caption = ["A filled mark can cost more than its threshold."]
    if any(isinstance(harm.cost, str) for _, harm, _, _ in points):
        caption.append("A cost that varies is drawn at its risk divided by its probability.")
    if len(drawable) < len(summaries):
        caption.append("Harms with no positive probability and cost are only in the table.")
    drawing = tag("svg", marks, height=BOTTOM + 40, role="img", aria_label="Harms by probability and cost")
    return tag("figure", tag("div.plot", drawing), tag("figcaption", " ".join(caption)))
