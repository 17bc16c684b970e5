"""Regression"""

from functools import partial
from operator import call

import numpy as np

from safetyspec.core.functions import sqrt
from safetyspec.core.joint import Joint, Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import Term, Variable, apply, minus
from safetyspec.statistics.inference import fits
from safetyspec.statistics.registry import Declared, Mean, Role, Takes, statistic

ROLES = Role("label"), Role("prediction")


def _absolute_error(label: Term, prediction: Term) -> Term:
    return apply("abs", minus(prediction, label))


def _range_of_errors(declared: Declared, label: Term, prediction: Term) -> tuple[float, float]:
    return declared.range_of(_absolute_error(label, prediction))


@statistic("mae", *ROLES, range=NOT_NEGATIVE, range_of=_range_of_errors)
def mean_absolute_error(view: View, label: Term, prediction: Term) -> Mean:
    """The mean absolute difference between a numeric prediction and label."""
    return Mean(_absolute_error(label, prediction), NOT_NEGATIVE)


@statistic(
    "rmse",
    *ROLES,
    range=NOT_NEGATIVE,
    range_of=_range_of_errors,
    interval=fits.rmse,
    designs=Sampling.ALL,
)
def root_mean_squared_error(view: View, label: Term, prediction: Term) -> Number:
    """The square root of the mean squared difference between them."""
    return sqrt(view.means(fits.squared_error(label, prediction))[0].clipped(*NOT_NEGATIVE))


@statistic("r2", *ROLES, range=(-np.inf, 1.0), interval=fits.r2, designs=Sampling.UNITS)
def coefficient_of_determination(view: View, label: Term, prediction: Term) -> Number:
    """1 − mean squared error / variance of the label. Below 0, the label's mean predicts better."""
    questions = (
        partial(view.means, fits.squared_error(label, prediction)),
        partial(view.comoments, (label, label)),
    )
    error, variance = (answer[0] for answer in together(call, questions))
    if not variance.error < variance.value < np.inf:
        raise Undefined("r2 needs a label whose variance is finite and not 0")
    return 1 - error / variance


@statistic("spearman(x, y)", Takes.RANKS, Takes.RANKS, range=(-1.0, 1.0), interval=fits.spearman)
def rank_correlation(view: View, x: Variable, y: Variable) -> Number:
    """Spearman's correlation of the ranks of two numbers. Ties share their average rank."""
    joint = view.joint(x.term, y.term)
    p, first, second = joint.p, _centred_ranks(joint, 0), _centred_ranks(joint, 1)
    spreads = (p * first * first).sum() * (p * second * second).sum()
    return (p * first * second).sum() / sqrt(spreads.clipped(*NOT_NEGATIVE))


def _centred_ranks(joint: Joint, axis: int) -> Number:
    """Compute for each row the share that lies below it, ties counting half, less its mean of ½."""
    p = joint.marginal([axis]).p
    if len(p) == 1:
        raise Undefined("a rank correlation needs two values of each variable")
    return (p.cumsum() - p / 2 - 0.5)[joint.positions([axis])]
