"""What a sample says about one number of its population."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from safetyspec.core.model import View
from safetyspec.core.terms import Term
from safetyspec.engine.confidence.bounds import Ends


class Method(NamedTuple):
    name: str
    approximate: bool = False

    def __str__(self) -> str:
        return f"{self.name} (approximate)" if self.approximate else self.name


class Average(NamedTuple):
    """A statistic as the mean of a term over the rows of a view."""

    view: View
    term: Term
    span: Ends  # what the term can be in the population


@dataclass(frozen=True)
class Estimate:
    method: Method | None  # None if the bounds are only those that need no sample
    # Given the risk that each end may be wrong, and by what factor to imagine more rows like these.
    bounds: Callable[[float, float], Ends]
    doubt: str | None = None  # what keeps the bounds from saying more
    average: Average | None = None


def unbounded(why: str, span: Ends = (-float("inf"), float("inf"))) -> Estimate:
    return Estimate(None, lambda alpha, growth: span, why)
