"""What a confidence method returns: one-sided bounds on one number of the population."""

from collections.abc import Callable
from typing import NamedTuple

from safetyspec.core.model import View
from safetyspec.core.ranges import ANY
from safetyspec.core.records import record
from safetyspec.core.terms import Term

Ends = tuple[float, float]

NO_METHOD = "it has no method for confidence"
NO_STRATA = f"{NO_METHOD} within strata; use for_each instead"


class Method(NamedTuple):
    name: str
    approximate: bool = False

    def __str__(self) -> str:
        return f"{self.name} (approximate)" if self.approximate else self.name


class Average(NamedTuple):
    """A statistic as the mean of a term over the rows of a view."""

    view: View
    term: Term
    span: Ends  # the range of the term in the population


@record
class Estimate:
    """Bounds as a function `bounds(alpha, growth)`. Each end is wrong with probability at most `alpha`.

    `growth` multiplies the number of rows and keeps their proportions, to project a sample size.
    """

    method: Method | None  # None if the bounds hold without a sample
    bounds: Callable[[float, float], Ends]
    doubt: str | None = None  # why the bounds are not narrower
    average: Average | None = None  # which lets it be paired, or compared between groups
    clusters: int | None = None  # that it rests on, if the rows come in clusters

    def mapped(self, function: Callable[[float], float]) -> "Estimate":
        """Bound a monotone function of the estimated number."""

        def bounds(alpha: float, growth: float) -> Ends:
            low, high = sorted(map(function, self.bounds(alpha, growth)))
            return low, high

        return Estimate(self.method, bounds, self.doubt, clusters=self.clusters)


def unbounded(why: str, span: Ends = ANY) -> Estimate:
    return Estimate(None, lambda alpha, growth: span, why)


def rows_in(view: View) -> int:
    size = view.size()
    assert size is not None
    return size.rows
