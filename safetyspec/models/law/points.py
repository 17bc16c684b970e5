"""Quadrature points and weights inside the pieces of a law."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.diagnostics import listing
from safetyspec.core.functions import choose, exp, maximum, minimum
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Number
from safetyspec.models.law.base import Law
from safetyspec.models.law.pieces import (
    FLOOR,
    NARROW,
    Pieces,
    log_tails,
    masses,
    moves,
    occupied,
    standardized,
    with_logarithms,
)
from safetyspec.models.law.standard import Smooth

MOST_POINTS = 2**22


class Rule(NamedTuple):
    """Tanh-sinh quadrature on (0, 1), whose points crowd towards both ends to within 1e-275."""

    log_below: Array  # ln t
    log_above: Array  # ln (1 − t)
    weight: Array

    @staticmethod
    def at(level: int) -> "Rule":
        """Build the rule of a level. Each has twice the points of the last, and about twice the digits."""
        return Rule.of(6, 2 ** (level + 4))

    @staticmethod
    def of(reach: int, density: int) -> "Rule":
        """Build the rule with `density` points in each unit of its variable, from −`reach` to `reach`."""
        steps = np.linspace(-reach, reach, 2 * reach * density + 1)
        below, above = (-np.logaddexp(0, sign * np.pi * np.sinh(steps)) for sign in (-1, 1))
        weight = np.cosh(steps) * np.exp(below + above)
        return Rule(below, above, weight / weight.sum())


class Points(NamedTuple):
    """Quadrature points and weights, with the axes (law, piece, point). The weights in a piece sum to 1."""

    x: Number
    weight: Number


def lay(laws: Sequence[Law], pieces: Pieces, level: int) -> Points:
    if laws[0].continuous:
        count = len((rule := Rule.at(level)).weight)
    else:
        spread = max(float(np.sqrt(law.moments()[1].bounds.high)) for law in laws)
        count = int(
            min((40 * spread + 64) * 2**level, np.max(pieces.high.bounds.high - pieces.low.bounds.low), 2**53)
        )
    if count * len(laws) * len(pieces) > MOST_POINTS:
        raise Undefined(f"an integral or a sum does not settle within {MOST_POINTS:,} points")
    column = pieces[:, None]
    found = [quantiles(law, column, rule) if law.continuous else integers(law, column, count) for law in laws]
    weight = Number.stack([each.weight for each in found])
    return Points(
        Number.stack([each.x for each in found]), with_logarithms(weight / weight.sum(2)[:, :, None])
    )


def quantiles(law: Law, pieces: Pieces, rule: Rule) -> Points:
    """Place the rule's points by the inverse cdf, so that neither the law's scale nor its shape matters.

    The pieces are a column, as are the law's arguments if they differ from piece to piece.
    """
    variable = law.standard
    assert isinstance(variable, Smooth)
    ends = standardized(law, pieces)
    low, high = ends[0], ends[1]
    upper, near, log_mass = log_tails(law, low.value, high.value)
    below = np.logaddexp(variable.centred_log_tail(False, low.value), log_mass + rule.log_below)
    above = np.logaddexp(variable.centred_log_tail(True, high.value), log_mass + rule.log_above)
    z = np.empty(below.shape)
    for side, tails in ((False, below), (True, above)):
        chosen = (above < below) == side
        z[chosen] = variable.inverse(
            side, tails[chosen], *(_among(part.value, chosen) for part in variable.shape)
        )
    z = np.clip(z, low.value, high.value)

    # Shares cannot be told apart in a narrow piece, or in one whose tail underflows.
    underflows = near <= variable.least_inverted
    width, lost = high.value - low.value, underflows & (low.value < high.value)
    even = ~(log_mass >= near + np.log(NARROW)) | underflows
    spaced = np.where(
        np.isfinite(width) & ~lost,
        low.value + width * np.exp(rule.log_below),
        np.where(upper, low.value, high.value),
    )
    z = np.where(even, spaced, z)
    log_density = variable.log_density(Number.exact(z)).value
    tilt = np.exp(log_density - log_density[:, len(rule.weight) // 2, None])
    shares = rule.weight * np.where(even & np.isfinite(tilt), tilt, 1.0)
    weight = Number(shares, 4 * ROUNDOFF * shares)

    moved = _carried(z, low, high, np.exp(rule.log_below))
    if (shifted := variable.log_density(moved.clipped(variable.low, variable.high))).enclosure:
        # Floats cannot follow a point that all but touches the top of the support, and it weighs nothing.
        clear = np.isfinite(log_density) & ((variable.high - z > 1e-13) | (rule.weight > 1e-18))
        ratio = choose(Number.exact(clear), exp(shifted - Number.exact(log_density)), Number.exact(1))
        weight = Number(weight.value, weight.error, (weight * ratio).enclosure)
    doubt = np.where(lost, 0.25, variable.roundings * ROUNDOFF) * np.where(np.isfinite(z), np.abs(z), 0.0)
    x = law.from_standard(Number(z, doubt, moved.enclosure))
    inside, empty = occupied(law, pieces)
    within = np.clip(x.value, inside.low.value, inside.high.value)
    return Points(Number(np.where(empty.value == 1, x.value, within), x.error, x.enclosure), weight)


def _among(argument: Array, chosen: Array) -> Array:
    return np.broadcast_to(argument, chosen.shape)[chosen] if np.ndim(argument) else argument


def _carried(z: Array, low: Number, high: Number, share: Array) -> Number:
    """Bound the points over a box of worlds, by interpolating between the moving ends of their pieces."""
    if not (moves(low).any() or moves(high).any()):
        return Number.exact(z)
    if np.any(moves(low) & np.isinf(low.value) | moves(high) & np.isinf(high.value)):
        raise Undefined("whether a threshold is inside a law's support depends on an unknown")
    width = high.value - low.value
    along = np.where(
        np.isfinite(width), np.where(width > 0, (z - low.value) / width, share), np.isinf(low.value)
    )
    down, up = (
        choose(Number.exact(moves(end)), end - Number.exact(end.value), Number.exact(0))
        for end in (low, high)
    )
    return Number.exact(z) + down * Number.exact(1 - along) + up * Number.exact(along)


def integers(law: Law, pieces: Pieces, count: int) -> Points:
    """Take as points the `count` whole numbers nearest to the mean in each of a column of pieces."""
    first, last = np.maximum(pieces.low.bounds.low, -1) + 1, pieces.high.bounds.high
    start = np.maximum(first, np.minimum(np.rint(law.moments()[0].value) - count // 2, last - count + 1))
    k = start + np.arange(count)
    low, high = maximum(Number.exact(k - 1), pieces.low), minimum(Number.exact(k), pieces.high)
    weight = masses(law, Pieces(low, high))
    # A piece that cannot occur under this law still needs weights that can be scaled.
    void = ~np.any(weight.value > 0, axis=1, keepdims=True)
    return Points(
        Number.exact(k), choose(Number.exact(void), Number(np.float64(FLOOR), np.float64(FLOOR / 2)), weight)
    )


def too_far_out(names: Collection[str]) -> Undefined:
    return Undefined(f"it may depend on values of {listing(names)} that are too far out to list")


def listed(laws: Sequence[Law], far: float, shared: bool) -> Array:
    """Enumerate the likely values of discrete laws. The first and the last stand for their whole tails.

    The list goes past `far`, if the laws do. A `shared` one is of a round length, so that two laws tend to
    have the same.
    """
    steps = np.geomspace(1, 2**40, 128)
    start, stop = np.inf, min(2 * far, 512.0) + 1
    for law in laws:
        mean, variance = (moment.value for moment in law.moments())
        for upper in (False, True):
            k = np.floor(mean + (1 if upper else -1) * (np.sqrt(variance) + 1) * steps)
            tail = law.standard.tail(upper, Number.exact(k), 0.0).bounds.high
            end = k[np.argmax(np.append((tail < np.where(k < 1024, 1e-300, 1e-30))[:-1], True))]
            start, stop = min(start, end), max(stop, end)
    if stop < 2**18:
        start, stop = 0, 4 ** max(6, np.ceil(np.log2(stop) / 2)) if shared else stop
    if stop - (start := max(start, 0)) > MOST_POINTS:
        raise Undefined(f"a law has more than {MOST_POINTS:,} likely values, which is too many to list")
    highs = (high for law in laws if (high := law.support[1].bounds.high) >= stop)
    return np.append(np.arange(start, stop), max(stop, min([np.floor(2 * far), *highs])))
