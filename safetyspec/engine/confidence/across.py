"""Bound `gap`, `ratio`, `min` and `max`, from the estimates of groups, which may share clusters."""

import math
from collections.abc import Sequence

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import together
from safetyspec.core.ranges import ANY, UNIT
from safetyspec.statistics.inference.clustered import group_correlations
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method


def combined(kind: str, values: Sequence[float], parts: Sequence[Estimate]) -> Estimate | None:
    """Combine the groups' estimates. Return None for a gap or ratio of anything but proportions or means."""
    count, points, method = len(parts), np.array(values), parts[0].method
    doubt = next((part.doubt for part in parts if part.doubt), None)

    def ends(alpha: float, growth: float) -> Array:
        found = np.array(together(lambda part: part.bounds(alpha, growth), parts))
        return np.where(np.isnan(found), ANY, found).T  # NaN is no bound, and a maximum would skip it

    def extreme(alpha: float, growth: float) -> Ends:
        low, high = map(min if kind == "min" else max, ends(alpha / count, growth))
        return low, high

    def spread(alpha: float, growth: float) -> Ends:
        # Only the true widest pair can make the upper bound wrong, while any pair can the lower.
        near, far = ends(alpha, growth), ends(alpha / (count * (count - 1)), growth)
        if kind == "gap":
            return _gap(points, near, far, correlations(growth))
        if np.any(near < 0):
            return UNIT
        least, most = _gap(np.log(points), np.log(near), np.log(np.maximum(far, 0)), correlations(growth))
        return math.exp(-most), math.exp(-max(least, 0))

    if kind in ("min", "max"):
        return Estimate(method, extreme, doubt)
    # Margins that hold at all times do not add in squares.
    if method is None or not all(
        part.average and part.average.view.design.looks < math.inf for part in parts
    ):
        return None
    correlations = group_correlations(parts)
    return Estimate(Method(f"combined {method.name}", approximate=True), spread, doubt)


def _gap(points: Array, near: Array, far: Array, correlations: Array) -> Ends:
    least = _widest_difference(points, far[0], far[1], correlations.T, -1)
    return least, _widest_difference(points, near[1], near[0], correlations, 1)


def _widest_difference(values: Array, tops: Array, bottoms: Array, correlations: Array, sign: int) -> float:
    """Find the greatest difference of two estimates, plus or minus their margins as √(a² + b² + 2rab)."""
    above, below = np.abs(tops - values), np.abs(values - bottoms)
    widest = -np.inf
    for index, value in enumerate(values):
        squares = above[index] ** 2 + below**2 + 2 * correlations[index] * above[index] * below
        differences = value - values + sign * np.sqrt(np.maximum(squares, 0))
        # At a count of zero a logarithm has no margin, and the ends themselves must do.
        differences = np.where(np.isfinite(differences), differences, tops[index] - bottoms)
        differences[index] = -np.inf
        widest = np.fmax(widest, np.fmax.reduce(differences))
    return float(widest)
