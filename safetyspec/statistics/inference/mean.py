"""Bound a mean, from a Pearson III fit to the Bayesian bootstrap with one worst-case row added."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from operator import call

import numpy as np

from safetyspec.core.model import Spread, together
from safetyspec.core.number import Number
from safetyspec.statistics.inference import clustered, ranges, sequential
from safetyspec.statistics.inference.estimate import Average, Ends, Estimate, Method, rows_in, unbounded
from safetyspec.statistics.inference.phantom import PHANTOM, pearson_iii

MEAN = Method("Pearson III with a worst-case row", approximate=True)


def mean(average: Average, method: Method | None = None) -> Estimate:
    """Bound a mean under its sample's design. `method` renames the method, as for a paired difference."""
    view, term, span = average
    doubt = None
    if not all(map(math.isfinite, span)):
        doubt = f"no sample bounds a mean whose worst value is unknown: {ranges.advice(term, view)}"
        if not any(map(math.isfinite, span)):
            return unbounded(doubt)
    if not view.design.has_plain_rows:
        found = clustered.mean(average, method or PHANTOM)
        return replace(found, doubt=doubt or found.doubt)
    if math.isinf(view.design.looks):
        return Estimate(
            sequential.BERNSTEIN_MIXTURE, _of_rows(average, sequential.mean_bounds), doubt, average
        )
    return Estimate(method or MEAN, _of_rows(average, mean_bounds), doubt, average)


def _of_rows(
    average: Average, formula: Callable[[float, Spread, Ends, float], Ends]
) -> Callable[[float, float], Ends]:
    """Apply a formula to the rows' moments. Over an interval of worlds, keep the widest at their ends."""
    view, term, span = average
    questions = (partial(view.means, term), partial(view.comoments, (term,) * 2, (term,) * 3))
    centre, moments = together(call, questions)
    rows = rows_in(view)
    corners = list(product(*map(_extremes, (centre[0], moments[0].clipped(0, np.inf), moments[1]))))

    def bounds(alpha: float, growth: float) -> Ends:
        ends = [formula(at, Spread(rows * growth, *spread), span, alpha) for at, *spread in corners]
        return min(low for low, _ in ends), max(high for _, high in ends)

    return bounds


def _extremes(number: Number) -> list[float]:
    return [float(number)] if number.enclosure is None else list(map(float, number.bounds))


def mean_bounds(mean: float, spread: Spread, span: Ends, alpha: float) -> Ends:
    """Bound the mean of a value that lies within `span`. The lower bound mirrors the upper."""
    mirrored = spread._replace(third=-spread.third)
    return -mean_at_most(-mean, mirrored, -span[0], alpha), mean_at_most(mean, spread, span[1], alpha)


def mean_at_most(mean: float, spread: Spread, worst: float, alpha: float) -> float:
    """Add a row at the worst possible value, and take a quantile of the mean under random row weights.

    Student's t trusts a sample in which a rare cost happens not to occur. The added row does not.
    """
    if math.isinf(worst):
        return worst
    rows, distance = spread.rows + 1, np.float64(worst - mean)  # whose powers overflow quietly
    shift, own = distance / rows, spread.rows / rows
    second = own * (spread.variance + shift**2) + (distance - shift) ** 2 / rows
    third = own * (spread.third - 3 * shift * spread.variance - shift**3) + (distance - shift) ** 3 / rows
    margin = pearson_iii(second / (rows + 1), 2 * third / ((rows + 1) * (rows + 2)), alpha)
    return float(np.clip(mean + shift + margin, mean, worst))
