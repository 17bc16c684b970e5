"""Cut the real line into intervals, and compute the probability of each under a law."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from safetyspec.core.batch import batch_of, batchable
from safetyspec.core.functions import at_least, both, choose, either, maximum, minimum
from safetyspec.core.interval import Array, Interval
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Enclosure, Number
from safetyspec.core.records import entity
from safetyspec.models.law.base import Law
from safetyspec.models.network.plan import check_size

# What can occur weighs at least this. Its error is half of it, so that it is neither 0 nor taken as known.
FLOOR = float(np.finfo(float).tiny)
# Below this share of its tail, a piece's mass would be lost in the difference of two tails.
NARROW = 1e-3
_ORDERINGS = 512


@entity
class Pieces:
    """Half-open intervals (low, high].

    Where the order of the edges depends on an unknown, there is a piece for every way to lie among them,
    and it is empty in the worlds where its `low` is not below its `high`.
    """

    low: Number
    high: Number

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, index: Array) -> "Pieces":
        return Pieces(self.low[index], self.high[index])


def cut(edges: Sequence[Number], plain: Array = ()) -> tuple[Pieces, list[Array]]:
    """Cut the line at all the `edges`, and at the `plain` floats.

    Return the pieces and, for each array of edges, a matrix of whether each piece (a row) lies above each
    edge (a column).
    """
    moving = [moves(each) for each in edges]
    fixed = [each[~mask & np.isfinite(each.value)] for each, mask in zip(edges, moving, strict=True)]
    value = np.concatenate([plain, *(each.value for each in fixed)])
    error = np.concatenate([np.zeros(len(plain)), *(each.error for each in fixed)])
    kept = _distinct(Number(value, error))
    ends = Number(np.r_[-np.inf, kept.value, np.inf], np.r_[0, kept.error, 0])
    pieces, rank = Pieces(ends[:-1], ends[1:]), np.arange(len(ends) - 1)

    sides: dict[tuple[int, int], Array] = {}
    for which, mask in enumerate(moving):
        for index in np.flatnonzero(mask):
            pieces, source, beyond = halved(pieces, edges[which][index])
            if len(pieces) > len(ends) + _ORDERINGS:
                raise Undefined("the order of too many thresholds depends on an unknown")
            sides = {key: side[source] for key, side in sides.items()} | {(which, int(index)): beyond}
            rank = rank[source]
    check_size(len(rank) * sum(map(len, edges)))
    truths = []
    for each in edges:
        beyond = rank[:, None] >= _nearest(ends.value, each.value)
        truths.append(np.where(np.isnan(each.value), np.nan, beyond))
    for (which, column), side in sides.items():
        truths[which][:, column] = side
    return pieces, truths


def _distinct(edges: Number) -> Number:
    """Sort the edges, keeping only the most precise of those that are equal within rounding."""
    edges = edges[np.argsort(edges.value)]
    while (same := np.diff(edges.value) <= edges.error[1:] + edges.error[:-1]).any():
        vaguer = np.flatnonzero(same) + (edges.error[1:] >= edges.error[:-1])[same]
        edges = edges[np.delete(np.arange(len(edges)), vaguer)]
    return edges


def _nearest(ends: Array, values: Array) -> Array:
    above = np.clip(np.searchsorted(ends, values), 1, len(ends) - 1)
    return above - ((values - ends[above - 1] < ends[above] - values) | (values == -np.inf))


def moves(x: Number) -> Array:
    """Mark the entries that differ between worlds by more than rounding."""
    if x.enclosure is None:
        return np.zeros(np.shape(x.value), bool)
    (low, high), slack = x.bounds, 4 * x.error
    return ~(
        (low >= x.value - slack) & (high <= x.value + slack)
        | np.isnan(x.value) & np.isnan(low) & np.isnan(high)
    )


def halved(pieces: Pieces, edge: Number) -> tuple[Pieces, Array, Array]:
    """Split each piece at an edge. Return the parts, the piece each came from, and which lie above."""
    if np.isnan([edge.value, *edge.bounds]).any():
        raise Undefined("a threshold may be undefined for some value of an unknown")
    low = Number.stack([pieces.low, maximum(pieces.low, edge)]).reshape(-1)
    high = Number.stack([minimum(pieces.high, edge), pieces.high]).reshape(-1)
    kept = np.flatnonzero(at_least(low, high).bounds.low != 1)
    return Pieces(low, high)[kept], kept % len(pieces), kept >= len(pieces)


def whole_edges(edges: Number, strictly: bool) -> Number:
    """Round each threshold to the k for which being beyond it means x > k, for a whole x."""

    def last(at: Array, slack: Array) -> Array:
        return np.floor(at + slack) if strictly else np.ceil(at - slack) - 1

    found = Number.exact(last(edges.value, edges.error))
    low, high = (last(end, 8 * edges.error) for end in edges.bounds)
    return found if edges.enclosure is None or np.all(low == high) else found.between(low, high)


def occupied(law: Law, pieces: Pieces) -> tuple[Pieces, Number]:
    """Intersect each piece with the law's support. Return the intersections, and which are empty."""
    first, last = law.support
    if not law.continuous:
        first = Number(first.value - 1, first.error, (first - 1).enclosure)
    inside = Pieces(maximum(pieces.low, first), minimum(pieces.high, last))
    empty = at_least(inside.low, inside.high)
    for start, end in law.holes:
        empty = either(empty, both(at_least(inside.low, start), at_least(end, inside.high)))
    return inside, empty


def standardized(law: Law, pieces: Pieces) -> Number:
    """Map the low ends and the high ends of the pieces to the law's standard variable."""
    x = Number.stack([pieces.low, pieces.high])
    if not law.continuous:
        return x
    variable, (first, last), z = law.standard, law.support, law.to_standard(x)
    under, over = x.bounds.high <= first.bounds.low, x.bounds.low >= last.bounds.high
    least, most = max(variable.low, -1e150), min(variable.high, 1e150)
    if not np.all(under | over | (z.bounds.low >= least) & (z.bounds.high <= most)):
        z = minimum(maximum(z, Number.exact(least)), Number.exact(most))
    return choose(Number.exact(under | over), Number.exact(np.where(under, variable.low, variable.high)), z)


def log_tails(law: Law, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Compute the mass between standardized ends from the smaller tail, to avoid cancellation.

    Return whether that is the upper tail, its logarithm, and the logarithm of the mass.
    """
    near: Array
    far: Array
    tail = law.standard.centred_log_tail
    upper = tail(True, low) < tail(False, high)
    near, far = (
        np.where(upper, tail(True, low), tail(False, high)),
        np.where(upper, tail(True, high), tail(False, low)),
    )
    return upper, near, np.where(far < near, near + np.log(-np.expm1(far - near)), -np.inf)


def log_masses(law: Law, pieces: Pieces) -> Array:
    return log_tails(law, *standardized(law, pieces).value)[2]


def masses(law: Law, pieces: Pieces, shift: float = 0.0) -> Number:
    """Compute the probability of each piece, over exp(shift). It is 0 only if the piece cannot occur.

    A piece too narrow for a difference of two tails is integrated by Simpson's rule.
    """
    if batch_of(operands := (pieces.low, pieces.high, *law.arguments)):
        return _in_batch(*operands, type(law), shift)
    z = standardized(law, pieces)
    upper, near, log_mass = log_tails(law, *z.value)
    above, below = (law.standard.tail(side, z, shift) for side in (True, False))
    mass = choose(Number.exact(upper), above[0] - above[1], below[1] - below[0])
    inside, empty = occupied(law, pieces)
    narrow = (log_mass < near + np.log(NARROW)) & (empty.value == 0)
    if law.continuous and mass.enclosure is None and narrow.any():
        middle = (inside.low + inside.high) / 2
        left, centre, right = (law.density(x, shift) for x in (inside.low, middle, inside.high))
        narrow &= np.abs(left.value - right.value) < NARROW * centre.value
        mass = choose(
            Number.exact(narrow), (left + 4 * centre + right) / 6 * (inside.high - inside.low), mass
        )
    return floored(maximum(mass, Number.exact(0)) if empty.enclosure else mass, empty)


@batchable(-2)
def _in_batch(low: Number, high: Number, *others: Any) -> Number:
    """Let each member of a batch choose its own tail, by giving a law arrays for arguments."""
    *arguments, family, shift = others
    return masses(family(*arguments), Pieces(low, high), shift)


def floored(weight: Number, empty: Number) -> Number:
    """Set a weight to 0 where it is `empty`, and to at least `FLOOR` elsewhere, undoing underflow."""
    lost = ~(weight.value >= FLOOR)
    value = np.where(empty.value == 1, 0.0, np.where(lost, FLOOR, weight.value))
    error = np.where(empty.value == 1, 0.0, np.where(lost, FLOOR / 2, np.minimum(weight.error, value / 2)))
    if weight.enclosure is None:
        return Number(value, error)
    never, always = empty.bounds.low == 1, empty.bounds.high == 0
    low = np.where(never, 0.0, np.maximum(weight.bounds.low, FLOOR / 2) * always)  # rounding may lift a 0
    high = np.where(never, 0.0, np.maximum(weight.bounds.high, 2 * FLOOR))
    gradient = weight.gradient and weight.gradient.each(lambda end: np.where(never[..., None], 0.0, end))
    return Number(value, error, Enclosure(Interval(low, high), gradient))


def with_logarithms(weight: Number) -> Number:
    """Cap each error at a quarter of its weight, so that even `FLOOR` has a logarithm for an entropy."""
    return Number(weight.value, np.minimum(weight.error, weight.value / 4), weight.enclosure)
