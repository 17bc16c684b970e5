"""Weighted points in several variables, which grow by one variable at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.interval import Array
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.records import record
from safetyspec.core.terms import Column, Term, evaluate, leaves
from safetyspec.models.integration.decomposition import Axis
from safetyspec.models.law import points
from safetyspec.models.law.base import Law
from safetyspec.models.law.pieces import Pieces, halved, occupied, whole_edges

ALL_VALUES = 1024  # a piece with so few whole numbers is summed in full
_NEAR_END = np.log(1e-9)


class Grid(NamedTuple):
    """The rule of one variable. For a count, `density` scales how many of its values are taken."""

    reach: int
    density: int


@record
class Points:
    """Weighted points in the variables so far. The arrays have a column for each of those with a rule."""

    values: Mapping[Term, Number]  # of the variables, and the truths of their events
    weight: Number
    coarse: Array  # what the weight is multiplied by if every other point is left out
    outermost: Array  # whether it is at an end of the rule
    share: Array  # the weight without the masses of the pieces
    near_end: Array  # 1 beside an end of a support, and 2 beside a cut inside it

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, index: Array) -> "Points":
        values = {leaf: value[index] for leaf, value in self.values.items()}
        arrays = (self.coarse, self.outermost, self.share, self.near_end)
        return Points(values, self.weight[index], *(array[index] for array in arrays))

    def read(self, leaf: Term) -> Number:
        """Read a leaf, which is undefined if it belongs to a later variable."""
        return self.values.get(leaf, UNDEFINED)

    def compute(self, term: Term) -> Number:
        return evaluate(term, self.read).repeated(len(self))

    def knowing(self, leaf: Term, value: Number) -> "Points":
        return replace(self, values={**self.values, leaf: value})

    def column_law(self, axis: Axis) -> Law:
        return axis.call.evaluated(lambda leaf: self.read(leaf)[:, None])


def split(outer: Points, axis: Axis) -> tuple[Points, Pieces]:
    """Repeat each point for each piece of the next variable, with the truths of its events there."""
    pieces = Pieces(*(Number.exact(np.full(len(outer), end)) for end in (-np.inf, np.inf)))
    source, truths = np.arange(len(outer)), dict[Term, Array]()

    def read(leaf: Term) -> Number:
        return Number.exact(truths[leaf]) if leaf in truths else outer.read(leaf)[source]

    for event, term in (*axis.edges.items(), *((None, cut) for cut in axis.cuts)):
        is_nested = not truths.keys().isdisjoint(leaves(term))
        edge = evaluate(term, read).repeated(len(source)) if is_nested else outer.compute(term)[source]
        if not axis.call.family.continuous:
            edge = whole_edges(edge, event is None or event.strictly)
        if np.any(is_lost := np.isnan(edge.value) | ~np.isfinite(edge.error)):
            edge = functions.choose(Number.exact(is_lost), Number.exact(np.inf), edge)
        pieces, kept, above = halved(pieces, edge)
        source, truths = source[kept], {leaf: truth[kept] for leaf, truth in truths.items()}
        if event:
            truths[event] = np.where(is_lost[kept], np.nan, above)
    rows = outer[source]
    known = {leaf: Number.exact(truth) for leaf, truth in truths.items()}
    return replace(rows, values={**rows.values, **known}), pieces


def _spread(rows: Points, axis: Axis, x: Number, share: Number) -> Points:
    """Give each row a point for each column of x."""
    inner = rows[np.repeat(np.arange(len(rows)), np.shape(x.value)[1])].knowing(
        Column(axis.name), x.reshape(-1)
    )
    flat = share.reshape(-1)
    return replace(inner, weight=inner.weight * flat, share=inner.share * flat.value)


def _checked(rows: Points, coarse: Array, outermost: Array, near_end: Array) -> Points:
    return replace(
        rows,
        coarse=np.column_stack([rows.coarse, coarse.ravel()]),
        outermost=np.column_stack([rows.outermost, outermost.ravel()]),
        near_end=np.maximum(rows.near_end, near_end.ravel()),
    )


def moment_points(rows: Points, axis: Axis) -> Points:
    """Lay two points, one sd either side of the mean, which integrate a quadratic exactly."""
    mean, variance = rows.column_law(axis).moments()
    signs = np.tile([-1.0, 1.0], (len(rows), 1))
    return _spread(rows, axis, mean + functions.sqrt(variance) * signs, Number.exact(np.abs(signs) / 2))


def real_points(rows: Points, axis: Axis, pieces: Pieces, grid: Grid) -> Points:
    rule, law = points.Rule.of(*grid), rows.column_law(axis)
    x, weight = points.quantiles(law, pieces, rule)
    share = weight / weight.sum(1)[:, None]
    nth = np.arange(len(rule.weight))
    is_even = nth % 2 == 0
    coarse = is_even / share.value[:, is_even].sum(1, keepdims=True)
    outermost = np.broadcast_to((nth == 0) | (nth == nth[-1]), coarse.shape)
    low, high = law.support
    near_low = (rule.log_below < _NEAR_END) * (1 + (pieces.low.value > low.bounds.high))
    near_high = (rule.log_above < _NEAR_END) * (1 + (pieces.high.value < high.bounds.low))
    room = np.minimum(x.value - pieces.low.value, pieces.high.value - x.value)
    near_end = np.maximum(near_low + near_high, room < 1e-12 * np.abs(x.value))
    return _checked(_spread(rows, axis, x, share), coarse, outermost, near_end)


def integer_points(rows: Points, axis: Axis, pieces: Pieces, grid: Grid) -> Points:
    """Lay the values nearest to the mean. The outer half of them is the estimate of what is left out."""
    law = rows.column_law(axis)
    inside = occupied(law, pieces)[0]
    width = inside.high.bounds.high - inside.low.bounds.low
    widest = np.ceil(np.max(width))
    count = int(widest if widest <= ALL_VALUES else min(widest, 4 * np.prod(grid)))
    x, weight = points.integers(law, inside, count)
    share = weight / weight.sum(1)[:, None]
    nth = np.arange(count)
    is_cut_below = x.value[:, :1] > inside.low.bounds.low + 1.5
    is_cut_above = x.value[:, -1:] < inside.high.bounds.high - 0.5
    outermost = is_cut_below & (nth < count // 4) | is_cut_above & (nth >= count - count // 4)
    ones = np.ones(outermost.shape)
    found = _checked(_spread(rows, axis, x, share), ones, outermost, np.zeros(ones.shape, int))
    return found[~found.weight.is_zero]
