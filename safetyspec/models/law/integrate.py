"""Conditional means by quadrature, with a power-law extrapolation past the outermost points."""

from typing import NamedTuple

import numpy as np

from safetyspec.core.functions import choose
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.core.terms import Term, apply
from safetyspec.models.law.algebra import parts, whole
from safetyspec.models.law.points import Points, Rule

_ZERO = Number.exact(0)
_LOOSE = 0.01  # of a piece's integral


def unsettled() -> Undefined:
    return Undefined("an integral does not settle, and may be infinite")


def undefined() -> Undefined:
    return Undefined("an expression is undefined for a value that can occur, as 0/0 or ln(-1) is")


class Integral(NamedTuple):
    mean: Number
    size: Array  # the mean of the magnitude, against which the error is judged


def exponents(term: Term) -> list[Term]:
    """Collect the u of every exp(u) in the term, reading a^b as exp(b ln a) unless b is whole."""
    found = []
    for part in parts(term):
        if part.operator == "exp":
            found.append(part.arguments[0])
        elif part.operator == "^" and whole(part.arguments[1]) is None:
            found.append(apply("*", part.arguments[1], apply("ln", part.arguments[0])))
    return found


def over_integers(values: Number, points: Points, likelihood: Number) -> Integral:
    """Average the values of a discrete law. The arrays have the axes (row, point).

    An isolated infinity is a true value, and two in a row are taken for overflow.
    """
    weight = points.weight * likelihood
    counted = ~weight.is_zero & ((points.weight.value > 1e-290) | np.isfinite(values.value))
    values = choose(Number.exact(counted), values, _ZERO)
    if np.isnan(values.value).any():
        raise undefined()
    infinite = np.isinf(values.value)
    if np.any(infinite[:, 1:] & infinite[:, :-1]):
        raise unsettled()
    return _mean(values, weight)


def over_reals(values: Number, points: Points, likelihood: Number, rule: Rule, algebraic: bool) -> Integral:
    """Average the values of a continuous law. The arrays have the axes (row, point).

    A divergent integral is infinite if the function is `algebraic`, and otherwise undefined.
    """
    values = choose(Number.exact(likelihood.is_zero), _ZERO, values)
    height = values.value * likelihood.value
    underflows = (np.abs(points.x.value) < 1e-300) & (np.abs(height) > 100)
    usable = np.isfinite(height + values.error)
    lost, idle = underflows | ~usable, likelihood.is_zero
    usable &= ~(_leading(lost, idle) | _leading(lost[:, ::-1], idle[:, ::-1])[:, ::-1])
    endless = algebraic & np.isinf(height).all(1)
    if np.isnan(height[:, height.shape[1] // 2]).any():
        raise undefined()
    if np.any((np.count_nonzero(np.diff(usable, axis=1, prepend=False, append=False), 1) != 2) & ~endless):
        raise unsettled()

    weight = points.weight * likelihood
    values = choose(Number.exact(usable), values, _ZERO)
    found, total = _mean(values, weight), weight.value.sum(1)
    extra, doubt, unbounded = np.where(endless, height[:, 0], 0.0), 0.0, endless
    for way, log_share in ((slice(None), rule.log_above), (slice(None, None, -1), rule.log_below[::-1])):
        last = usable.shape[1] - 1 - np.argmax(usable[:, way][:, ::-1], 1)
        rest, error = _remainder(
            np.where(usable, height, 0.0)[:, way], usable[:, way], last, log_share, rule.weight
        )
        # Each piece must settle by itself, since a pole counts however little mass is near it.
        is_loose = (last < usable.shape[1] - 1) & (error > _LOOSE * total * found.size)
        if is_loose.any() or (np.isinf(rest).any() and not algebraic):
            raise unsettled()
        extra, doubt = extra + rest / total, doubt + error / total
        if found.mean.enclosure:
            outermost = (np.arange(len(last)), np.arange(usable.shape[1])[way][last])
            edge = (values[outermost] * weight[outermost]).bounds.magnitude().high
            unbounded = unbounded | ~(edge + np.abs(rest) <= 1e-13 * total * found.size + 1e-200)
    mean = found.mean + Number(extra, doubt)
    if found.mean.enclosure and unbounded.any():
        mean = mean.between(
            np.where(unbounded, -np.inf, mean.bounds.low), np.where(unbounded, np.inf, mean.bounds.high)
        )
    return Integral(mean, found.size + np.abs(extra))


def _leading(lost: Array, idle: Array) -> Array:
    """Mark the unusable points at the start of each row, and those of weight 0 before and among them."""
    run = np.logical_and.accumulate(lost | idle, 1)
    return run & np.logical_or.accumulate((run & lost)[:, ::-1], 1)[:, ::-1]


def _mean(values: Number, weight: Number) -> Integral:
    total = weight.sum(1)
    size = np.sum(np.abs(values.value) * weight.value, 1) / total.value
    mean = (values * weight).sum(1) / total
    if weight.enclosure is None:
        return Integral(mean, size)
    # About the centre, a change in the weights counts once, and not in both parts of the quotient.
    centre = Number.exact(np.where(np.isfinite(mean.value), mean.value, 0.0))
    return Integral(centre + ((values - centre[:, None]) * weight).sum(1) / total, size)


def _remainder(
    height: Array, usable: Array, last: Array, log_share: Array, weight: Array
) -> tuple[Array, Array]:
    """Extrapolate the integral past the last point, and return that remainder and its error.

    With u the share of the mass that lies further out, a power moment's integrand ends as c / u^p. That has
    a known integral, which is infinite from p = 1. Any other ending only counts as an error.
    """
    marks = [last, *(np.searchsorted(-log_share, -log_share[last] * part) for part in (0.75, 0.5))]
    (far, inner, innermost), (log_far, log_inner, log_innermost) = (
        [height[np.arange(len(last)), mark] for mark in marks],
        [log_share[mark] for mark in marks],
    )
    p = np.log(far / inner) / (log_inner - log_far)
    drift = np.abs(p - np.log(inner / innermost) / (log_innermost - log_inner))
    is_power = (drift < 1e-9) & (p > 0.25) & (log_far < -10)
    scale = far * np.exp(p * log_far)
    summed = np.sum(np.exp(np.log(weight) - p[:, None] * log_share), 1, where=usable)
    rest = np.where(p < 1 - 1e-12 - 4 * drift, scale * (1 / (1 - p) - summed), np.sign(far) * np.inf)
    error = np.abs(scale) * (2 * drift + 8 * ROUNDOFF) / (1 - p) ** 2
    neglected = 20 * np.abs(far) * np.exp(log_far)
    matters = is_power & ((p > 0.9) | (neglected > ROUNDOFF * np.abs(scale)))
    return np.where(matters, rest, 0.0), np.where(matters, np.where(np.isinf(rest), 0.0, error), neglected)
