"""Iterated tanh-sinh quadrature over the pieces of a decomposition, with an error for each variable.

Each point's weight is the mass of its piece, from the cdf, times its share of that piece. Leaving out every
other point of one variable estimates the error of that variable's step, and its outermost points estimate
what lies beyond them. Only the variables with too large an error are refined.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from safetyspec.core import functions
from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined, runs
from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, all_of
from safetyspec.models.integration.decomposition import Axis, Plan, plan
from safetyspec.models.integration.points import (
    Grid,
    Points,
    integer_points,
    moment_points,
    real_points,
    split,
)
from safetyspec.models.integration.problem import Problem
from safetyspec.models.law.algebra import DRAWS, moving
from safetyspec.models.law.integrate import undefined, unsettled
from safetyspec.models.law.pieces import Pieces, masses, occupied

UNDERFLOW = 1e-270  # the rules reach no further into a tail
_BATCH = 2**15  # points at a time
_MOST_POINTS = 2**23  # of one pass
_MOST_IN_BOX = 2**17  # past this, splitting the box is cheaper than refining
_MOST_DENSITY = 2**10
_REACHES = (3, 4, 6)  # to within 1e-14, 1e-38 and 1e-275 of a piece's ends


class Sums(NamedTuple):
    """The integrals for each combination of keys that can occur. Errors include those of the quadrature."""

    keys: Array
    mass: Number
    total: Number  # of the value
    size: Array  # of its magnitude


def integrate(problem: Problem, floor: float = 0.0) -> Sums:
    """Refine the rules until each sum settles or the points run out. Sums below `floor` need less care."""
    found = plan(problem)
    ruled = [axis.name for axis in found.axes if axis.is_read and not axis.is_summarised]
    density, tolerance = {0: (0, 0.0), 1: (16, 1e-10), 2: (8, 2e-7)}.get(len(ruled), (6, 2e-7))
    grids = dict.fromkeys(ruled, Grid(_REACHES[0], density))
    budget = _MOST_IN_BOX if moving(*problem.terms) else 0.9 * _MOST_POINTS
    while True:
        summed = _Pass(found, grids)
        finer, growth = dict(grids), 1.0
        for name, is_coarse, is_short in zip(ruled, *summed.lacking(tolerance, floor), strict=True):
            reach, density = grids[name]
            if is_short and reach < _REACHES[-1]:
                finer[name] = Grid(_REACHES[_REACHES.index(reach) + 1], density)
            elif (is_coarse or is_short) and density < _MOST_DENSITY:
                finer[name] = Grid(reach, 2 * density)
            growth *= np.prod(finer[name]) / (reach * density)
        if finer == grids or summed.count * growth > budget:
            return summed.sums()
        grids = finer


def _may_change(key: Number) -> Array:
    """Mark the points at which a key has a value at the centre of a box, and another or none elsewhere."""
    return ~(key.bounds.high - key.bounds.low <= 4 * key.error + 0.5) & np.isfinite(key.value)


class _Pass:
    """The sums on one grid."""

    def __init__(self, plan: Plan, grids: Mapping[str, Grid]) -> None:
        self._plan, self._grids, self.count = plan, grids, 0
        self._shares = np.zeros(2)  # of the value's magnitude: beside cuts, and in all
        start = Points(
            {}, Number.exact([1.0]), np.empty((1, 0)), np.empty((1, 0), bool), np.ones(1), np.zeros(1, int)
        )
        batches = [self._summed(batch) for batch in self._expanded(start, plan.axes)]
        keys = np.concatenate([np.empty((0, len(plan.problem.keys))), *(each[0] for each in batches)])
        order, starts = runs(keys)
        self._keys = keys[order[starts]]
        self._totals = Number.exact(np.zeros((0, 2)))
        checks = np.zeros((0, 3, 1 + 2 * len(grids)))
        if len(keys):
            totals = Number.stack([each[1][nth] for each in batches for nth in range(len(each[0]))])
            self._totals = Number.stack([totals[rows].sum() for rows in np.split(order, starts[1:])])
            checks = np.abs(np.add.reduceat(np.concatenate([each[2] for each in batches])[order], starts))
        # These have the axes (key, mass or total, variable). Tails of opposite signs must not cancel.
        self._sizes = checks[:, [0, 2], :1]
        self._step_errors = checks[:, [0, 1], 1 : 1 + len(grids)]
        self._end_errors = checks[:, [0, 2], 1 + len(grids) :]
        if self._shares[0] > 0.01 * self._shares[1]:  # a pole, however little mass is near it
            raise unsettled()

    def lacking(self, tolerance: float, floor: float) -> tuple[Array, Array]:
        """Tell for each variable whether its step is too long, and whether its rule stops too early."""
        allowed = tolerance * np.maximum(self._sizes, floor) + UNDERFLOW
        if self._totals.enclosure:  # bounds need to settle only to a small part of their width
            low, high = self._totals.bounds
            allowed = allowed + np.nan_to_num(high - low, nan=np.inf)[:, :, None] / 200
        can_reach = np.array([grid.reach < _REACHES[-1] for grid in self._grids.values()], bool)
        is_lost = np.any(self._sizes[:, 0] + floor < UNDERFLOW)
        is_short = np.any(self._end_errors > allowed, (0, 1)) | (is_lost & can_reach)
        return np.any(self._step_errors > allowed, (0, 1)), is_short

    def sums(self) -> Sums:
        doubt = (self._step_errors + self._end_errors).sum(2)
        totals = self._totals + Number(np.zeros(doubt.shape), doubt)
        return Sums(self._keys, totals[:, 0], totals[:, 1], self._sizes[:, 1, 0])

    def _expanded(self, outer: Points, axes: Sequence[Axis]) -> Iterator[Points]:
        """Yield the points of all the variables, in batches."""
        if not axes:
            self.count += len(outer)
            if self.count > _MOST_POINTS:
                raise Undefined(f"an integral would take more than {_MOST_POINTS:,} points; {DRAWS}")
            yield outer
            return
        axis, later = axes[0], axes[1:]
        if axis.is_summarised:
            yield from self._expanded(moment_points(outer, axis), later)
            return
        rows, pieces = self._cut(outer, axis)
        if not len(rows):
            return
        if not axis.is_read:
            yield from self._expanded(rows, later)
            return
        grid = self._grids[axis.name]
        lay, count = (
            (real_points, 2 * np.prod(grid))
            if axis.call.family.continuous
            else (integer_points, 64 * np.prod(grid))
        )
        for part in np.array_split(
            np.arange(len(rows)), min(len(rows), 1 + len(rows) * int(count) // _BATCH)
        ):
            yield from self._expanded(lay(rows[part], axis, pieces[part, None], grid), later)

    def _cut(self, rows: Points, axis: Axis) -> tuple[Points, Pieces]:
        """Split each point into the variable's pieces that can meet the events, and weigh those."""
        rows, pieces = split(rows, axis)
        is_empty = occupied(axis.call.evaluated(rows.read), pieces)[1].bounds.low == 1
        kept = ~is_empty & ~rows.compute(all_of(self._plan.problem.events)).is_zero
        rows, pieces = rows[kept], pieces[kept]
        if not len(rows) or not (axis.edges or axis.cuts):
            return rows, pieces
        return replace(rows, weight=rows.weight * masses(axis.call.evaluated(rows.read), pieces)), pieces

    def _weighed(self, rows: Points) -> tuple[Points, Number]:
        """Multiply in the events and the likelihood, and drop the points that those rule out."""
        problem = self._plan.problem
        truth = rows.compute(all_of(problem.events))
        weight = rows.weight * truth
        for call, at in problem.observations:
            weight = weight * functions.exp(call.evaluated(rows.read).log_density(rows.compute(at)))
        for factor in problem.factors:
            weight = weight * rows.compute(factor).flush_to_zero()
        return (rows[~truth.is_zero], weight[~truth.is_zero]) if truth.is_zero.any() else (rows, weight)

    def _summed(self, rows: Points) -> tuple[Array, Number, Array]:
        """Add up a batch for each key. Return the keys, the masses and totals, and their checks."""
        problem = self._plan.problem
        rows, weight = self._weighed(rows)
        value, keys = rows.compute(problem.value), [rows.compute(key) for key in problem.keys]
        if any(np.any(_may_change(key)) for key in keys if key.enclosure):
            raise Undefined("an outcome depends on an unknown, and cannot be bounded")
        codes = np.column_stack([np.empty((len(rows), 0)), *(key.value for key in keys)])
        total = weight if problem.value == TRUE else weight * value
        check = total.value + total.error + codes.sum(1)
        if np.any(lost := ~np.isfinite(check)):
            # A point that rounds onto a singular end is left out. If it mattered, the sum would not settle.
            if np.any(inner := lost & (rows.near_end == 0)):
                raise undefined() if np.isnan(check[inner]).any() else unsettled()
            rows, codes = rows[~lost], codes[~lost]
            weight, value, total = weight[~lost], value[~lost], total[~lost]
        heights = np.abs(value.value) * rows.share
        self._shares += [heights[rows.near_end > 1].sum(), heights.sum()]
        order, starts = runs(codes)
        groups = np.split(order, starts[1:]) if len(starts) > 1 else [slice(None)] * len(starts)
        if not groups:
            return codes, Number.exact(np.zeros((0, 2))), np.zeros((0, 3, 1 + 2 * len(self._grids)))
        measures = np.array([weight.bounds.high, total.bounds.high, total.bounds.magnitude().high])
        probes = np.column_stack([np.ones(len(rows)), rows.coarse - 1, rows.outermost])
        totals = [Number.stack([weight[group].sum(), total[group].sum()]) for group in groups]
        checks = [measures[:, group] @ probes[group] for group in groups]
        return codes[order[starts]], Number.stack(totals), np.array(checks)
