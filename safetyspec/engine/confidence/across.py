"""Bounds on `gap`, `ratio`, `min` and `max`, from the estimates of groups that share no row."""

import math
from collections.abc import Sequence

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import together
from safetyspec.engine.confidence.bounds import Ends, widest_difference
from safetyspec.engine.confidence.estimate import Estimate, Method
from safetyspec.statistics.registry import UNIT


def combined(kind: str, values: Sequence[float], parts: Sequence[Estimate]) -> Estimate | None:
    """None for a gap or a ratio of anything but proportions and means."""
    count, points, method = len(parts), np.array(values), parts[0].method
    doubt = next((part.doubt for part in parts if part.doubt), None)

    def ends(alpha: float, growth: float) -> Array:
        return np.array(together(lambda part: part.bounds(alpha, growth), parts)).T

    def extreme(alpha: float, growth: float) -> Ends:
        low, high = map(min if kind == "min" else max, ends(alpha / count, growth))
        return low, high

    def spread(alpha: float, growth: float) -> Ends:
        # Only the true widest pair can make the upper bound wrong, while any pair can the lower.
        near, far = ends(alpha, growth), ends(alpha / (count * (count - 1)), growth)
        if kind == "gap":
            return _gap(points, near, far)
        if np.any(near < 0):
            return UNIT
        least, most = _gap(np.log(points), np.log(near), np.log(np.maximum(far, 0)))
        return math.exp(-most), math.exp(-max(least, 0))

    if kind in ("min", "max"):
        return Estimate(method, extreme, doubt)
    if method is None or not all(part.average and not part.average.is_filled for part in parts):
        return None
    return Estimate(Method(f"combined {method.name}", approximate=True), spread, doubt)


def _gap(points: Array, near: Array, far: Array) -> Ends:
    return widest_difference(points, far[0], far[1], -1), widest_difference(points, near[1], near[0], 1)
