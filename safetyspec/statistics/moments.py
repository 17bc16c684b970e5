"""Moments, quantiles and spread"""

from functools import partial

from safetyspec.core.functions import at_least, ln, sqrt
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.statistics.inference import moments as bounds
from safetyspec.statistics.inference import order
from safetyspec.statistics.registry import Mean, Takes, range_of_first, statistic

HALF = Number.exact(0.5)


@statistic("E(x)", Takes.NUMBER, aliases=("mean",), range_of=range_of_first, monotone=True)
def expectation(view: View, x: Term) -> Mean:
    """The mean of any expression, so the raw product moment is `E(x * y)`."""
    return Mean(x)


@statistic("var(x)", Takes.NUMBER, range=NOT_NEGATIVE, interval=bounds.variance, designs=Sampling.UNITS)
def variance(view: View, x: Term) -> Number:
    """The variance. On a sample it divides by n − 1."""
    return covariance(view, x, x)


@statistic(
    "sd(x)", Takes.NUMBER, range=NOT_NEGATIVE, interval=bounds.standard_deviation, designs=Sampling.UNITS
)
def standard_deviation(view: View, x: Term) -> Number:
    """The square root of `var`."""
    return sqrt(variance(view, x).clipped(*NOT_NEGATIVE))


@statistic("cov(x, y)", Takes.NUMBER, Takes.NUMBER, interval=bounds.covariance, designs=Sampling.UNITS)
def covariance(view: View, x: Term, y: Term) -> Number:
    """The covariance. On a sample it divides by n − 1."""
    moment = view.comoments((x, y))[0]
    if (size := view.size()) is None:
        return moment
    if size.rows < 2:
        raise Undefined("one row has no spread")
    n = Number.of(size.effective)
    return moment * n / (n - 1)


@statistic(
    "corr(x, y)",
    Takes.NUMBER,
    Takes.NUMBER,
    range=(-1.0, 1.0),
    interval=bounds.correlation,
    designs=Sampling.UNITS,
)
def correlation(view: View, x: Term, y: Term) -> Number:
    """Pearson's correlation."""
    moments = view.comoments((x, y), (x, x), (y, y))
    spreads = sqrt(moments[1:].clipped(*NOT_NEGATIVE))
    if not all(0 < spread < float("inf") for spread in spreads.value):
        raise Undefined("a correlation needs two variances that are finite and not 0")
    return moments[0] / spreads[0] / spreads[1]


@statistic(
    "quantile(x, q)",
    Takes.ORDERED,
    Takes.LEVEL,
    range_of=range_of_first,
    monotone=True,
    interval=order.quantile,
)
def quantile(view: View, x: Term, level: Number) -> Number:
    """The smallest t with P(x ≤ t) ≥ q. It never interpolates."""
    return view.quantile(x, level)


@statistic(
    "median(x)",
    Takes.ORDERED,
    range_of=range_of_first,
    monotone=True,
    interval=partial(order.quantile, level=HALF),
)
def median(view: View, x: Term) -> Number:
    """`quantile(x, 50%)`."""
    return view.quantile(x, HALF)


@statistic(
    "cvar(x, q)",
    Takes.NUMBER,
    Takes.LEVEL,
    range_of=range_of_first,
    monotone=True,
    interval=bounds.expected_shortfall,
)
def conditional_value_at_risk(view: View, x: Term, level: Number) -> Number:
    """The mean of the highest 1 − q of the probability, splitting ties: the expected shortfall."""
    return view.extreme(x, top=True) if at_least(level, 1).bounds.low == 1 else view.tail_mean(x, level)


@statistic(
    "min(x)",
    Takes.ORDERED,
    range_of=range_of_first,
    monotone=True,
    interval=partial(order.extreme, top=False),
    designs=Sampling.ALL,
)
def least(view: View, x: Term) -> Number:
    """The lower end of what x can be."""
    return view.extreme(x, top=False)


@statistic(
    "max(x)",
    Takes.ORDERED,
    range_of=range_of_first,
    monotone=True,
    interval=partial(order.extreme, top=True),
    designs=Sampling.ALL,
)
def greatest(view: View, x: Term) -> Number:
    """The upper end of what x can be."""
    return view.extreme(x, top=True)


@statistic(
    "gini_impurity(x)",
    Takes.VARIABLES,
    range=UNIT,
    range_of=lambda declared, x: (0, 1 - 1 / declared.outcomes(x)),
)
def gini_impurity(view: View, variables: tuple[Variable, ...]) -> Number:
    """1 − Σ p²: the chance that two draws differ."""
    p = view.joint(*(variable.term for variable in variables)).p
    return 1 - (p * p).sum()


@statistic("theil(x)", Takes.NUMBER, range=NOT_NEGATIVE)
def theil(view: View, x: Term) -> Number:
    """E[(x/μ) ln (x/μ)]: 0 when all have the same, and ln n when one of n has everything."""
    x_ln_x = apply("if", apply(">", x, 0), apply("*", x, apply("ln", x)), 0)
    means = view.means(x, x_ln_x, apply("<", x, 0))
    if not means[2].is_zero:
        raise Undefined("the Theil index of negative values is undefined")
    return means[1] / means[0] - ln(means[0])
