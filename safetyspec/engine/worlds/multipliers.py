"""Bound a number over the part of a box that meets some constraints, by Lagrange multipliers.

Each constraint has a slack g, which is at least 0 where it holds. There f ≥ f − λg for any λ ≥ 0, and the λ
that cancels f's slope gives a bound that stays tight along the constraint.
"""

from collections.abc import Sequence

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.engine.worlds.boxes import Box

_SWEEPS = 16


def slope(number: Number) -> Array | None:
    """Return the middle of a number's gradient over a box, or None if it has no finite one."""
    if number.enclosure is None or number.gradient is None or np.isnan(number.bounds).any():
        return None
    middle = number.gradient.low / 2 + number.gradient.high / 2
    return middle if np.isfinite(middle).all() and middle.any() else None


def lagrangian(number: Number, slacks: Sequence[Number]) -> Number:
    """Return a number that is no higher wherever the constraints hold. Every slack must have a `slope`."""
    if not slacks or (residual := slope(number)) is None:
        return number
    slopes = np.array([slope(slack) for slack in slacks])
    multipliers = np.zeros(len(slacks))
    # Non-negative least squares, by coordinate descent.
    for _ in range(_SWEEPS if len(slacks) > 1 else 1):
        for index, own in enumerate(slopes):
            step = max(residual @ own / (own @ own), -multipliers[index])
            multipliers[index] += step
            residual = residual - step * own
    for multiplier, slack in zip(multipliers, slacks, strict=True):
        if multiplier > 0:
            number = number - Number.exact(multiplier) * slack
    return number


def floor(number: Number, slacks: Sequence[Number]) -> float:
    """Return a lower bound on a number wherever the constraints hold, or NaN if it may be undefined."""
    low = float(number.bounds.low)
    return max(low, float(lagrangian(number, slacks).bounds.low)) if slacks else low


def on_boundary(box: Box, number: Number, slacks: Sequence[Number]) -> Box:
    """Guess where in a box a number is least while the constraints just hold, by a projected Newton step."""
    sides = len(box.sides)
    steps = np.zeros(sides)  # from the centre, in half widths
    if slope(least := lagrangian(number, slacks)) is not None and least.gradient is not None:
        steps = 1.0 * (least.gradient.high[:sides] < 0) - (least.gradient.low[:sides] > 0)
    tightest = sorted(slacks, key=float)[:sides]
    slopes = np.array([slope(slack) for slack in tightest])[:, :sides]
    values, free = np.array(list(map(float, tightest))), np.ones(sides, bool)
    while free.any():
        steps[free] -= np.linalg.lstsq(slopes[:, free], values + slopes @ steps, rcond=None)[0]
        if not (outside := np.abs(steps) > 1).any():
            break
        steps, free = np.clip(steps, -1, 1), free & ~outside
    low, high = np.array(box.sides).T
    point = np.clip(low / 2 + high / 2 + steps * (high / 2 - low / 2), low, high)
    return box.narrowed(dict(enumerate(point.tolist())))
