"""Bound how well one number follows another: rmse, r2, rank correlation and the calibration slope."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View
from safetyspec.core.ranges import NOT_NEGATIVE, intersection
from safetyspec.core.terms import Term, Variable, apply, minus
from safetyspec.statistics import logistic
from safetyspec.statistics.inference import ranges
from safetyspec.statistics.inference.estimate import Average, Ends, Estimate, Method, unbounded
from safetyspec.statistics.inference.influence import Padded, widest, withheld
from safetyspec.statistics.inference.mean import mean
from safetyspec.statistics.inference.moments import Standardized, standardized
from safetyspec.statistics.inference.phantom import smooth

SLOPE = Method("a worst-case row below, the larger standard error above", approximate=True)
LEAST_ROWS, LEAST_PER_LABEL = 200, 10  # for a calibration slope


def squared_error(label: Term, prediction: Term) -> Term:
    return apply("^", minus(prediction, label), 2)


def rmse(view: View, label: Term, prediction: Term) -> Estimate:
    """Bound the mean squared error, and take the square roots."""
    error = squared_error(label, prediction)
    span = intersection(NOT_NEGATIVE, ranges.span(error, view))
    return mean(Average(view, error, span)).mapped(lambda square: float(np.sqrt(np.maximum(square, 0))))


def r2(view: View, label: Term, prediction: Term) -> Estimate:
    """Bound with phantoms that are predicted worst and best, and that add most and least to the variance."""

    def bound(truth: Standardized, _: Standardized) -> Estimate:
        guesses = (np.array(ranges.span(prediction, view)) - truth.centre) / truth.unit
        truths = {*truth.ends, truth.mean, *np.clip(guesses, *truth.ends)}
        phantoms = [((g - t) ** 2, t, t * t) for t in truths for g in {*guesses, np.clip(t, *guesses)}]
        error = apply("/", minus(prediction, label), truth.unit)
        terms = apply("*", error, error), truth.term, apply("*", truth.term, truth.term)
        direct = smooth(view, terms, lambda m: 1 - m[0] / (m[2] - m[1] ** 2), phantoms)
        inverse = smooth(view, terms, lambda m: (m[2] - m[1] ** 2) / m[0], phantoms)

        def bounds(alpha: float, growth: float) -> Ends:
            low, high = direct.bounds(alpha, growth)
            if low < 0:  # where it falls as 1 / variance, which is far from the delta method's straight line
                least, _ = inverse.bounds(alpha, growth)
                low = min(low, 1 - 1 / least) if least > 0 else -math.inf
            return low, high

        return replace(direct, bounds=bounds)

    return standardized(view, [label, prediction], bound, power=0)


def _rank_correlation(places: Array, counts: Array) -> tuple[float, Array]:
    """Compute Spearman's correlation and its derivative by each count, from each cell's two dense ranks."""
    p = counts / counts.sum()

    def above(axis: int, values: Array) -> Array:
        """Sum p · value over the cells that rank above each cell on an axis, ties counting half."""
        sums = np.bincount(places[axis], p * values)
        return (sums[::-1].cumsum()[::-1] - sums / 2)[places[axis]]

    x, y = (0.5 - above(axis, 1) for axis in (0, 1))
    of_x, of_y = p @ (x * x), p @ (y * y)
    scale = np.sqrt(of_x * of_y)
    value = p @ (x * y) / scale
    by_spreads = (x * x + 2 * above(0, x)) / of_x + (y * y + 2 * above(1, y)) / of_y
    return value, ((x * y + above(0, y) + above(1, x)) / scale - value * by_spreads / 2) / counts.sum()


def spearman(view: View, x: Variable, y: Variable) -> Estimate:
    """Bound with a phantom that ranks first or last in each variable."""
    joint = view.joint(x.term, y.term)
    places, counts = (
        np.array([joint.positions([axis]) + 1 for axis in (0, 1)]),
        np.asarray(joint.counts, float),
    )

    def padded(corner: tuple[int, ...]) -> Padded:
        more = np.append(counts, 1)
        value, derivatives = _rank_correlation(np.column_stack([places, corner]), more)
        return Padded.of(value, more, derivatives, -1)

    corners = product(*((0, last + 1) for last in places.max(axis=1)))
    return widest(_rank_correlation(places, counts)[0], map(padded, corners))


def calibration_slope(view: View, label: Term, score: Term) -> Estimate:
    """Bound below with each label at each declared extreme score, and above by the larger standard error.

    In simulation the phantom's upper bound passed false claims too often, as the slope is biased upwards.
    """
    from scipy.special import ndtri

    joint = view.joint(score, label)
    x, y, counts = logistic.logit(joint.keys[:, 0]), joint.keys[:, 1], np.asarray(joint.counts, float)
    found, rows = logistic.fit(x, y, counts), counts.sum()
    error = math.sqrt(max(found.variance, counts @ found.influence**2 / rows) / rows)

    def padded(extreme: float, truth: int) -> Padded:
        more = np.append(counts, 1)
        fitted = logistic.fit(np.append(x, extreme), np.append(y, truth), more)
        return Padded.of(fitted.slope, more, fitted.influence / more.sum(), -1)

    extremes = logistic.logit(np.array(ranges.span(score, view)))
    if np.isfinite(extremes).all():
        below = widest(found.slope, (padded(*each) for each in product(extremes, (0, 1))))
    else:
        below = unbounded("it has a lower bound only if `between` keeps the scores away from 0 and 1")

    def bounds(alpha: float, growth: float) -> Ends:
        return below.bounds(alpha, growth)[0], found.slope - float(ndtri(alpha)) * error / math.sqrt(growth)

    shortfall = max(LEAST_ROWS / rows, LEAST_PER_LABEL / min(counts @ y, counts @ (1 - y)))
    too_few = f"it needs {LEAST_ROWS} rows, and {LEAST_PER_LABEL} of each label"
    return withheld(Estimate(SLOPE, bounds, below.doubt), shortfall, too_few)
