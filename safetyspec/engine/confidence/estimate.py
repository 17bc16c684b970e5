"""What a sample says about one number of its population."""

from collections.abc import Callable
from typing import NamedTuple

from safetyspec.core.model import View
from safetyspec.core.records import record
from safetyspec.core.terms import Term
from safetyspec.engine.confidence.bounds import Ends
from safetyspec.engine.filled import Filled
from safetyspec.spec.claims import Measure
from safetyspec.statistics.registry import ANY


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

    @property
    def is_filled(self) -> bool:
        """Whether it reads missing cells, which the statistics of one claim may each fill their own way."""
        return isinstance(self.view.model, Filled)


@record
class Estimate:
    method: Method | None  # None if the bounds are only those that need no sample
    # Given the risk that each end may be wrong, and by what factor to imagine more rows like these.
    bounds: Callable[[float, float], Ends]
    doubt: str | None = None  # what keeps the bounds from saying more
    average: Average | None = None


def unbounded(why: str, span: Ends = ANY) -> Estimate:
    return Estimate(None, lambda alpha, growth: span, why)


def is_tolerant(leaf: Term) -> bool:
    """Whether it is a claim followed by `within`, which stands for its divergence and not for a truth."""
    return isinstance(leaf, Measure) and leaf.statistic.claim and leaf.inputs[-1] is True


def is_truth(leaf: Term) -> bool:
    return isinstance(leaf, Measure) and leaf.statistic.claim and not is_tolerant(leaf)
