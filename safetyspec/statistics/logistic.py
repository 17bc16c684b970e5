"""Fit the logistic regression of a label on the logit of a score, by Newton's method."""

from itertools import product
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number

_MOST_STEPS = 200
_SETTLED = 1e-11


class Fit(NamedTuple):
    slope: float
    log_odds: Array  # fitted to each row
    error: float  # of the iteration
    influence: Array  # of each row on the slope
    variance: float  # of the slope by the model, for a total weight of 1


def logit(scores: Array) -> Array:
    return np.log(scores) - np.log1p(-scores)


def fit(x: Array, y: Array, weights: Array) -> Fit:
    """Maximise the weighted likelihood of y ~ 1 + x. Raise `Undefined` if it has no maximum.

    >>> x, y = np.array([0, 0, 1, 1.0]), np.array([0, 1, 0, 1.0])
    >>> round(float(np.exp(fit(x, y, np.array([1, 1, 1, 3.0])).slope)), 9)
    3.0
    """
    negatives, positives = (x[(y == truth) & (weights > 0)] for truth in (0, 1))
    if not (len(negatives) and len(positives)):
        raise Undefined("only one class occurs")
    if negatives.max() <= positives.min() or positives.max() <= negatives.min():
        raise Undefined("the scores of the two classes do not overlap, so no finite slope fits them")
    p = weights / weights.sum()
    design, sign = np.column_stack([np.ones(len(x)), x - p @ x]), 2 * y - 1

    def loss(coefficients: Array) -> float:
        return float(p @ np.logaddexp(0, -sign * (design @ coefficients)))

    coefficients = np.array([logit(p @ y), 0.0])
    for _ in range(_MOST_STEPS):
        wrong = 1 / (1 + np.exp(sign * (design @ coefficients)))  # the probability given to the other class
        inverse = np.linalg.pinv(design.T @ (design * (p * wrong * (1 - wrong))[:, None]), rcond=0)
        scores = design * (sign * wrong)[:, None]
        step = inverse @ (p @ scores)
        tolerance = _SETTLED * (1 + abs(coefficients))
        if np.all(abs(step) <= tolerance):
            return Fit(
                coefficients[1], design @ coefficients, tolerance[1], scores @ inverse[1], inverse[1, 1]
            )
        ceiling = loss(coefficients) * (1 + _SETTLED)
        while loss(coefficients + step) > ceiling:
            step /= 2
        coefficients = coefficients + step
    raise Undefined("the logistic regression does not converge")


def slope_of(x: Array, y: Array, p: Number) -> Number:
    """Fit the slope, with an enclosure if the probabilities of the rows have one."""
    found = fit(x, y, p.value)
    slope = Number(np.float64(found.slope), np.float64(found.error))
    if p.enclosure is None:
        return slope
    radius = found.error + _greatest_move(x, y, p, found)
    return slope.between(found.slope - radius, found.slope + radius)


def _greatest_move(x: Array, y: Array, p: Number, found: Fit) -> float:
    """Bound how far the slope moves within the enclosure of p, or return NaN.

    A row's curvature falls at most exponentially with the change in its log-odds. So in the norm of the least
    Hessian, a gradient g moves the maximum by at most −ln(1 − g·r) / r, where r is the longest row.
    """
    design, fitted = np.column_stack([np.ones(len(x)), x]), 1 / (1 + np.exp(-found.log_odds))
    hessian = design.T @ (design * (np.maximum(p.bounds.low, 0) * fitted * (1 - fitted))[:, None])
    if not np.linalg.det(hessian) > _SETTLED * hessian.diagonal().prod():
        return np.nan
    inverse = np.linalg.inv(hessian)
    corners = np.array(list(product(*((p * (column * (y - fitted))).sum().bounds for column in design.T))))
    gradient, longest = (np.sqrt(((rows @ inverse) * rows).sum(axis=1).max()) for rows in (corners, design))
    return float(-np.log1p(-gradient * longest) / longest * np.sqrt(inverse[1, 1]))
