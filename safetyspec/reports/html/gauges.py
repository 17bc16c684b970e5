"""Draw values against their bounds. Positions are fractions of the width, so labels keep their size."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeGuard

from safetyspec.core.figures import figure
from safetyspec.core.records import record
from safetyspec.core.results import Result
from safetyspec.reports.html.markup import Html, tag

_RELATIONS = {">=": "≥", "<=": "≤", "!=": "≠", "==": "="}

HATCH = tag(
    "pattern",
    tag("path", d="M-1 1L1 -1M0 6L6 0M5 7L7 5", stroke="#9aa3ad"),
    id="safetyspec-hatch",
    width=6,
    height=6,
    patternUnits="userSpaceOnUse",
)


@record
class Scale:
    low: float
    high: float

    @staticmethod
    def around(numbers: Iterable[float | None]) -> "Scale":
        """Build a scale that includes zero and has round ends a little beyond the numbers."""
        finite = [0.0, *(number for number in numbers if number is not None and abs(number) < 1e300)]
        low, high = min(finite), max(finite)
        if high - low < 1e-300:
            return Scale(0, 1)
        return Scale(-_round_above(-low), 1 if 0.6 < high <= 1 else _round_above(high))

    def share(self, number: float) -> float:
        return min(100, max(0, 100 * (number - self.low) / (self.high - self.low)))

    def at(self, number: float) -> str:
        return f"{self.share(number):.2f}%"

    def span(self, kind: str, low: float, high: float, y: float, height: float) -> Html:
        left, right = sorted((self.share(low), self.share(high)))
        return tag(f"rect.{kind}", x=f"{left:.2f}%", width=f"{right - left:.2f}%", y=y, height=height)

    def rule(self, kind: str, number: float, top: float, bottom: float) -> Html:
        return tag(f"line.{kind}", x1=self.at(number), x2=self.at(number), y1=top, y2=bottom)


def _round_above(number: float) -> float:
    if number < 1e-300:
        return 0
    step = 10.0 ** math.floor(math.log10(number)) / 2
    return math.ceil(number * 1.15 / step) * step


def known(number: float | None) -> TypeGuard[float]:
    return number is not None and not math.isnan(number)


def numbers_of(result: Result) -> list[float]:
    found = (
        result.value,
        *(bound for _, bound in result.bounds),
        *(result.range or ()),
        *(result.interval or ()),
    )
    return [number for number in found if number is not None and math.isfinite(number)]


def _scale(result: Result) -> Scale:
    """Choose the axis. It starts at zero unless that would hide the margin: in a narrow band, or near 1."""
    numbers = numbers_of(result) or [0]
    scale, low, high = Scale.around(numbers), min(numbers), max(numbers)
    if len(result.bounds) > 1 and 1e-8 < (high - low) / (scale.high - scale.low) < 0.2:
        step = 10.0 ** math.floor(math.log10(high - low))
        return Scale(math.floor((2 * low - high) / step) * step, math.ceil((2 * high - low) / step) * step)
    if scale == Scale(0, 1) and low > 0.6:
        return Scale(1 - _round_above(max(1 - low, 1e-9) * 1.3), 1)
    return scale


def gauge(result: Result) -> Html | None:
    """Draw the value on an axis, and hatch the side that breaks the claim."""
    if not known(result.value) or not result.bounds:
        return None
    scale = _scale(result)
    shown = result.shown(result.value)
    drawing = tag(
        "svg",
        tag("line.axis", x1="0", x2="100%", y1=28, y2=28),
        _outside(result, scale, 16, 24),
        _bounds(result, scale),
        _spread(result, scale, 28),
        tag("circle.value", cx=scale.at(result.value), cy=28, r=5),
        tag("text.reading", shown, x=scale.at(result.value), y=53, text_anchor="middle"),
        height=56,
        role="img",
        aria_label=f"{shown} against {result.claim}",
    )
    low, high = (figure(end, percent=result.percent, digits=10) for end in (scale.low, scale.high))
    return tag("div.gauge", tag("span", low), drawing, tag("span", high))


def bar(value: float | None, scale: Scale, result: Result | None = None) -> Html:
    """Draw one group's value, with the bounds and interval of its own result if it has one."""
    marks = [scale.span("amount", 0, value, 5, 12)] if known(value) else []
    if result:
        marks = [*_outside(result, scale, 0, 22), *marks, *_spread(result, scale, 11)]
        marks += [scale.rule("bound", bound, 0, 22) for _, bound in result.bounds if known(bound)]
    return tag("svg", tag("line.axis", x1="0", x2="100%", y1=11, y2=11), marks, height=22, aria_hidden="true")


def _outside(result: Result, scale: Scale, top: int, height: int) -> Iterator[Html]:
    for relation, bound in result.bounds:
        if relation[0] in "<>" and known(bound):
            yield scale.span("outside", bound, scale.high if "<" in relation else scale.low, top, height)


def _bounds(result: Result, scale: Scale) -> Iterator[Html]:
    # A value that is on its bound but for rounding must not draw out the bound's digits.
    values = [result.value] if known(result.value) and result.verdict != "pass" else []
    for relation, bound in result.bounds:
        if known(bound):
            limit = figure(bound, values, percent=result.percent, digits=6)
            label = f"{_RELATIONS.get(relation, relation)} {limit}"
            apart = {"<": "start", ">": "end"}.get(relation[0]) if len(result.bounds) > 1 else None
            yield scale.rule("bound", bound, 13, 40)
            yield tag("text", label, x=scale.at(bound), y=10, text_anchor=apart or "middle")


def _spread(result: Result, scale: Scale, y: int) -> Iterator[Html]:
    if result.range and all(map(known, result.range)):
        yield scale.span("range", *result.range, y - 4, 8)
    if result.interval and all(map(known, result.interval)):
        yield scale.span("whisker", *result.interval, y - 0.75, 1.5)
        yield from (scale.rule("cap", end, y - 5, y + 5) for end in result.interval)


def legend() -> Html:
    scale = Scale(0, 1)
    ends = [scale.rule("cap", end, 2, 12) for end in (0.05, 0.95)]
    keys = {
        "value": tag("circle.value", cx="50%", cy=7, r=5),
        "range over all worlds": scale.span("range", 0, 1, 3, 8),
        "confidence interval": [scale.span("whisker", 0.05, 0.95, 6.25, 1.5), *ends],
        "beyond the bound": [scale.span("outside", 0, 1, 0, 14), scale.rule("bound", 0, 0, 14)],
    }
    return tag(
        "p.legend",
        (
            tag("span", tag("svg", key, width=24, height=14, aria_hidden="true"), name)
            for name, key in keys.items()
        ),
    )
