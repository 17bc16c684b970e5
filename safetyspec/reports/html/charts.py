"""Draw curves, confusion matrices, histograms and trends. Each reads without colour."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from safetyspec.core.charts import Chart, Curve, Histograms, Matrix, Point, Trend
from safetyspec.core.figures import figure
from safetyspec.reports.html.gauges import Scale, known
from safetyspec.reports.html.markup import Content, Html, tag

LEFT, TOP, WIDTH, HEIGHT = 52, 8, 236, 180  # of a plot, within a drawing of 300 by 226
MOST_DOTS = 60
_LONGEST_LABEL = 14


def chart(found: Chart) -> Html:
    body: Content
    match found:
        case Curve():
            body = _curve(found)
        case Matrix():
            body = _matrix(found)
        case Histograms():
            body = _histograms(found)
        case Trend():
            body = _trend(found)
    is_wide = isinstance(found, Histograms) or (isinstance(found, Matrix) and len(found.classes) > 3)
    return tag("figure.chart" + ".wide" * is_wide, tag("figcaption", found.title), body)


def _placed(point: Point) -> Point:
    return LEFT + point[0] * WIDTH, TOP + (1 - point[1]) * HEIGHT


def _line(kind: str, points: Iterable[Point]) -> Html:
    return tag(f"polyline.{kind}", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in map(_placed, points)))


def _dot(kind: str, point: Point, radius: float, name: str) -> Html:
    x, y = _placed(point)
    return tag(f"circle.{kind}", tag("title", name), cx=x, cy=y, r=radius)


def _plot(title: str, across: dict[float, str], up: dict[float, str], *marks: Content) -> Html:
    """Frame the unit square, with a grid line and a label at each tick."""
    axes = [tag("rect.frame", x=LEFT, y=TOP, width=WIDTH, height=HEIGHT)]
    for at, label in across.items():
        x, y = _placed((at, 0))
        anchor = "end" if at > 0.9 else "start" if at < 0.1 else "middle"
        axes += [_line("grid", [(at, 0), (at, 1)]), tag("text", label, x=x, y=y + 15, text_anchor=anchor)]
    for at, label in up.items():
        x, y = _placed((0, at))
        axes += [_line("grid", [(0, at), (1, at)]), tag("text", label, x=x - 6, y=y + 4, text_anchor="end")]
    return tag("svg", axes, marks, viewBox="0 0 300 226", role="img", aria_label=title)


def _curve(curve: Curve) -> Content:
    def worded(point: Point) -> str:
        return ", ".join(f"{axis} {figure(value)}" for axis, value in zip(curve.axes, point, strict=True))

    marks = [
        _line("reference", curve.reference),
        _line("curve", curve.points),
        *(_dot("bin", point, 3, worded(point)) for point in curve.points if curve.is_binned),
        tag("text", curve.axes[0], x=LEFT + WIDTH / 2, y=TOP + HEIGHT + 32, text_anchor="middle"),
        tag(
            "text",
            curve.axes[1],
            transform=f"translate(16 {TOP + HEIGHT / 2}) rotate(-90)",
            text_anchor="middle",
        ),
    ]
    note = f"Dashed: {curve.reference_name}."
    if curve.operating_point:
        marks.append(_dot("value", curve.operating_point, 5, curve.rule))
        note = f"The dot is {curve.rule}: {worded(curve.operating_point)}. {note}"
    ticks = {0: "0", 0.5: "0.5", 1: "1"}
    return _plot(curve.title, ticks, ticks, marks), tag("small", note)


def _trend(trend: Trend) -> Content:
    finite = [value if known(value) and abs(value) < 1e300 else None for _, value in trend.values]
    scale, count = Scale.around([*finite, *trend.bounds]), len(finite)

    def height(value: float) -> float:
        return scale.share(value) / 100

    def lines() -> Iterator[Html]:
        for _, run in groupby(enumerate(finite), lambda each: each[1] is None):
            yield _line("curve", [((at + 0.5) / count, height(y)) for at, y in run if y is not None])

    dots = [
        _dot("bin", ((at + 0.5) / count, height(y)), 3, f"{name}: {figure(y, percent=trend.percent)}")
        for at, ((name, _), y) in enumerate(zip(trend.values, finite, strict=True))
        if y is not None and count <= MOST_DOTS
    ]
    names = [
        name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…" for name, _ in trend.values
    ]
    all_fit = count * (max(map(len, names)) + 1) <= 34
    across = {(at + 0.5) / count: names[at] for at in (range(count) if all_fit else (0, count - 1))}
    ends = (scale.low, (scale.low + scale.high) / 2, scale.high)
    up = {height(value): figure(value, percent=trend.percent) for value in ends}
    bounds = [_line("reference", [(0, height(bound)), (1, height(bound))]) for bound in trend.bounds]
    return _plot(trend.title, across, up, bounds, lines(), dots), tag(
        "small", "Dashed: the bound."
    ) if bounds else None


def _matrix(matrix: Matrix) -> Html:
    def cell(row: int, column: int) -> Html:
        share = figure(matrix.shares[row][column], (0, 1), percent=True)
        words = (f"{matrix.counts[row][column]:,}", tag("small", share)) if matrix.counts else share
        return tag("td" + ".agrees" * (row == column), words)

    head = tag(
        "tr",
        tag("td", tag("small", "label ↓ prediction →")),
        (tag("th", name, scope="col") for name in matrix.classes),
    )
    rows = (
        tag("tr", tag("th", name, scope="row"), (cell(row, column) for column in range(len(matrix.classes))))
        for row, name in enumerate(matrix.classes)
    )
    return tag("table.matrix", head, rows)


def _histograms(histograms: Histograms) -> Html:
    scale = Scale(0, max(share for _, *shares in histograms.bars for share in shares) or 1)

    def bar(kind: str, share: float) -> Content:
        drawing = tag("svg", scale.span(kind, 0, share, 1, 12), height=14, aria_hidden="true")
        return drawing, tag("span", f"{share:.1%}")

    head = tag("span"), (tag("b", name) for name in histograms.sides)
    rows = ((tag("span", name), bar("range", p), bar("amount", q)) for name, p, q in histograms.bars)
    return tag("div.histograms", head, rows)
