"""Root finding: all the roots of a term by interval bisection, and quantiles by the Illinois method."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.number import Number
from safetyspec.core.terms import Constant, Term, evaluate

_WAYS = 16  # to split a stretch that may hold a root
_STRETCHES = 4096
_HUGE = 1e75  # past which powers overflow, so that a term is only sampled
_FAR = np.geomspace(_HUGE, 1e308, 64)
_PRECISION = 1e-10


def _rank(x: Array) -> Array:
    """Map floats to integers in the same order, so that 64 bisections find any of them."""
    return np.abs(np.asarray(x, float)).view(np.int64) * np.where(np.less(x, 0), -1, 1)


def _ranked(place: Array) -> Array:
    return np.copysign(np.abs(np.asarray(place, np.int64)).view(float), place)


@lru_cache(64)
def signs(term: Term, low: float, high: float) -> tuple[list[Constant], list[bool]] | None:
    """Isolate the roots from `low` to `high` by interval bisection, which cannot step over one.

    Return them, and whether the term is positive before, between and after them; or None if it is too near
    0 over a whole stretch to tell, or changes sign further out than the search goes.
    """
    left, right = _rank([max(low, -_HUGE)]), _rank([min(high, _HUGE)])
    settled: list[Array] = []
    while len(left):
        step = np.maximum(right // _WAYS - left // _WAYS, 1)
        marks = np.minimum(left[:, None] + step[:, None] * np.arange(_WAYS + 1), right[:, None])
        marks[:, -1] = right
        left, right = marks[:, :-1].ravel(), marks[:, 1:].ravel()
        left, right = left[left < right], right[left < right]
        if len(left) > _STRETCHES:
            return None
        gap = _over(term, _ranked(left), _ranked(right))
        sign = (gap.bounds.low > 0).astype(int) - (gap.bounds.high < 0)
        settled.append(np.column_stack([_ranked(left), _ranked(right), sign])[sign != 0])
        rounding = gap.bounds.high - gap.bounds.low <= 16 * gap.error
        if np.any(
            rounding & (sign == 0) & (_ranked(right) - _ranked(left) > 1e-9 * (1 + np.abs(_ranked(left))))
        ):
            return None
        unsettled = (sign == 0) & ~rounding & (right - left > 1)
        left, right = left[unsettled], right[unsettled]
    start, end, sign = (stretches := np.concatenate(settled))[np.argsort(stretches[:, 0])].T
    if not len(sign) or _turns_far_out(term, -_FAR[low < -_FAR], sign[0]):
        return None
    if _turns_far_out(term, _FAR[high > _FAR], sign[-1]):
        return None
    turns = np.flatnonzero(sign[1:] != sign[:-1])
    roots = [Constant(end[at] / 2 + start[at + 1] / 2, start[at + 1] - end[at]) for at in turns]
    return roots, [bool(each > 0) for each in sign[np.append(turns, -1)]]


def _turns_far_out(term: Term, places: Array, sign: float) -> bool:
    gap = _over(term, places, places)
    return bool(np.any(-sign * gap.value > gap.error))


def _over(term: Term, low: Array, high: Array) -> Number:
    return evaluate(term, lambda _: Number.exact(low / 2 + high / 2).between(low, high))


def crossing(
    centre: Callable[[float], Number], excess: Callable[[float], Number], *, costly: bool = False
) -> Number:
    """Find the least t with excess(t) ≥ 0, for a non-decreasing function that may have jumps.

    `centre` is the same function in the middle of the box of worlds, which is quicker. A `costly` function
    is solved to 1e-10 in about 20 evaluations, and any other to the last digit.
    """

    def away(start: float, step: float, done: Callable[[float], Array], halvings: int = 0) -> float:
        near = start
        while np.isfinite(far := start + step) and not done(far):
            near, step = far, step * (4 if abs(step) < 1e6 * (1 + abs(start)) else 1e30)
        for _ in range(halvings if np.isfinite(far) else 0):
            near, far = (near, middle) if done(middle := near / 2 + far / 2) else (middle, far)
        return far

    solve, precision = (_bracketed, _PRECISION) if costly else (_first, 4 * ROUNDOFF)
    if np.isinf(t := solve(lambda at: float(centre(at).value + centre(at).error))):
        return Number.exact(t)
    t = t if abs(t) > 1e-300 else 0.0
    step = max(precision * abs(t), 1e-300)
    found = Number(
        np.float64(t), np.float64(t - away(t, -step, lambda at: centre(at).value < -4 * centre(at).error))
    )
    if (gap := excess(t)).enclosure is None:
        return found
    step = max(float(found.error), float(gap.bounds.high - gap.bounds.low) * (abs(t) + 1e-3) / 4)
    if np.isnan(gap.bounds).any():
        return found.between(np.nan, np.nan)
    low = away(t, -step, lambda at: excess(at).bounds.high < 0, 3)
    return found.between(
        low, t if gap.bounds.low >= 0 else away(t, step, lambda at: excess(at).bounds.low >= 0, 3)
    )


def _bracketed(rising: Callable[[float], float]) -> float:
    """Find where a non-decreasing function reaches 0, by stepping out from 0 and then by Brent's method."""
    from scipy.optimize import brentq

    if (is_below := rising(0.0) >= 0) and rising(-1e-300) < 0:
        return 0.0
    near, far = 0.0, -1.0 if is_below else 1.0
    while np.isfinite(far) and (rising(far) >= 0) == is_below:
        near, far = far, far * (4 if abs(far) < 1e9 else 1e9)
    if np.isinf(far):
        return far
    return float(brentq(lambda t: rising(t) or 1e-300, near, far, xtol=1e-300, rtol=_PRECISION, maxiter=2000))


def _first(rising: Callable[[float], float]) -> float:
    """Find the least float with rising(t) ≥ 0 by the Illinois method, bisecting where that stalls."""
    ends, heights = [int(_rank(-np.inf)), int(_rank(np.inf))], [np.nan, np.nan]
    stalled, last = 0, None
    while (width := ends[1] - ends[0]) > 1:
        middle = sum(ends) // 2
        if width < 2**53 and stalled < 3 and np.isfinite(share := heights[0] / (heights[0] - heights[1])):
            low, high = _ranked(ends)
            middle = min(max(int(_rank(low + share * (high - low))), ends[0] + 1), ends[1] - 1)
        side = int((height := rising(float(_ranked(middle)))) >= 0)
        heights[1 - side] /= 2 if side == last else 1
        ends[side], heights[side], last = middle, height, side
        stalled = 0 if 2 * (ends[1] - ends[0]) <= width + 1 else stalled + 1
    return float(_ranked(ends[1]))
