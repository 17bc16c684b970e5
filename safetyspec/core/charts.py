"""Hold the numbers of the charts that the HTML report draws beside a requirement."""

from typing import TypeAlias

from safetyspec.core.records import record

Point: TypeAlias = tuple[float, float]


@record
class Curve:
    """A line in the unit square."""

    title: str
    axes: tuple[str, str]
    points: tuple[Point, ...]
    reference: tuple[Point, Point]  # the ends of the line to compare it with
    reference_name: str
    operating_point: Point | None = None
    rule: str = ""  # the prediction that has that point
    is_binned: bool = False  # whether each point stands for a bin


@record
class Matrix:
    """A confusion matrix, with a row for each label and a column for each prediction."""

    title: str
    classes: tuple[str, ...]
    shares: tuple[tuple[float, ...], ...]
    counts: tuple[tuple[int, ...], ...] | None  # of a sample without weights


@record
class Histograms:
    """Two distributions over the same outcomes or bins."""

    title: str
    sides: tuple[str, str]
    bars: tuple[tuple[str, float, float], ...]


@record
class Trend:
    """A value in each of some ordered groups. It is None where it is undefined."""

    title: str
    values: tuple[tuple[str, float | None], ...]
    bounds: tuple[float, ...] = ()
    percent: bool = False


Chart: TypeAlias = Curve | Matrix | Histograms | Trend
