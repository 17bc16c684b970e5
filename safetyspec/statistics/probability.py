"""Probability"""

from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.terms import Constant, Term, apply
from safetyspec.statistics.registry import Count, Mean, Proportion, Takes, range_of_first, statistic


@statistic("P(event)", Takes.EVENT, range=UNIT, range_of=range_of_first, monotone=True)
def probability(view: View, event: Term) -> Proportion:
    """The probability of an event. A comma between events means `and`."""
    return Proportion(event)


@statistic("cdf(x, t)", Takes.NUMBER, Takes.POINT, range=UNIT)
def cdf(view: View, x: Term, t: Number) -> Proportion:
    """P(x ≤ t)."""
    return Proportion(apply("<=", x, Constant.of(t)))


@statistic("pdf(x, t)", Takes.NUMBER, Takes.POINT, range=NOT_NEGATIVE)
def pdf(view: View, x: Term, t: Number) -> Number:
    """The density at t of a continuous variable of a law or a network."""
    return view.density(x, t)


@statistic("count(event)", Takes.ANY_EVENT, range=NOT_NEGATIVE, monotone=True, needs="sample")
def count(view: View, event: Term) -> Count:
    """How many rows of a sample are in the event. Plain `count` is all of them."""
    return Count(event)


@statistic("risk(harm)", Takes.COST, aliases=("expected_cost",), range_of=range_of_first)
def risk(view: View, cost: Term) -> Mean:
    """The expected cost of one entry of `harms`, or with `unit = …` of all in that unit.

    Plain `risk` is that of them all. `risk(prediction = champion)` is another model's.
    """
    return Mean(cost)
