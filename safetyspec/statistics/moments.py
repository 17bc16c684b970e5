"""Moments, quantiles and spread"""

from safetyspec.core.functions import at_least, ln, sqrt
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.statistics.registry import NOT_NEGATIVE, UNIT, Mean, Takes, statistic


@statistic("E(x)", Takes.NUMBER, aliases=("mean",))
def expectation(view: View, x: Term) -> Mean:
    """The mean of any expression, so the raw product moment is `E(x * y)`."""
    return Mean(x)


@statistic("var(x)", Takes.NUMBER, range=NOT_NEGATIVE)
def variance(view: View, x: Term) -> Number:
    """The variance. On a sample it divides by n − 1."""
    return covariance(view, x, x)


@statistic("sd(x)", Takes.NUMBER, range=NOT_NEGATIVE)
def standard_deviation(view: View, x: Term) -> Number:
    """The square root of `var`."""
    return sqrt(variance(view, x).clipped(*NOT_NEGATIVE))


@statistic("cov(x, y)", Takes.NUMBER, Takes.NUMBER)
def covariance(view: View, x: Term, y: Term) -> Number:
    """The covariance. On a sample it divides by n − 1."""
    moment = view.comoments((x, y))[0]
    if (size := view.size()) is None:
        return moment
    if size.rows < 2:
        raise Undefined("one row has no spread")
    n = Number.of(size.effective)
    return moment * n / (n - 1)


@statistic("corr(x, y)", Takes.NUMBER, Takes.NUMBER, range=(-1.0, 1.0))
def correlation(view: View, x: Term, y: Term) -> Number:
    """Pearson's correlation."""
    moments = view.comoments((x, y), (x, x), (y, y))
    spreads = sqrt(moments[1:].clipped(*NOT_NEGATIVE))
    if not all(0 < spread < float("inf") for spread in spreads.value):
        raise Undefined("a correlation needs two variances that are finite and not 0")
    return moments[0] / spreads[0] / spreads[1]


@statistic("quantile(x, q)", Takes.ORDERED, Takes.LEVEL)
def quantile(view: View, x: Term, level: Number) -> Number:
    """The smallest t with P(x ≤ t) ≥ q. It never interpolates."""
    return view.quantile(x, level)


@statistic("median(x)", Takes.ORDERED)
def median(view: View, x: Term) -> Number:
    """`quantile(x, 50%)`."""
    return view.quantile(x, Number.exact(0.5))


@statistic("cvar(x, q)", Takes.NUMBER, Takes.LEVEL)
def conditional_value_at_risk(view: View, x: Term, level: Number) -> Number:
    """The mean of the highest 1 − q of the probability, splitting ties: the expected shortfall."""
    return view.extent(x)[1] if at_least(level, 1).bounds.low == 1 else view.tail_mean(x, level)


@statistic("min(x)", Takes.ORDERED)
def least(view: View, x: Term) -> Number:
    """The lower end of what x can be."""
    return view.extent(x)[0]


@statistic("max(x)", Takes.ORDERED)
def greatest(view: View, x: Term) -> Number:
    """The upper end of what x can be."""
    return view.extent(x)[1]


@statistic("gini_impurity(x)", Takes.VARIABLES, range=UNIT)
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
