"""Bound entropy and mutual information, from Dirichlet draws around a table of counts."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from safetyspec.core.diagnostics import listing
from safetyspec.core.interval import Array
from safetyspec.core.model import Spread, View
from safetyspec.statistics.inference import draws
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method, unbounded
from safetyspec.statistics.inference.mean import mean_at_most
from safetyspec.statistics.registry import Variables
from safetyspec.statistics.stratified import NATS_PER_BIT, Stratified
from safetyspec.statistics.support import known_outcomes

DIRICHLET = Method("Dirichlet draws", approximate=True)
SURPRISAL = Method("Dirichlet draws below, mean surprisal above", approximate=True)
LEAST_ROWS, LEAST_PER_CELL, MOST_CELLS = 30, 5, 5000

# A signed sum of Σ c ln c over margins of a table, each given by the axes that it sums out.
EntropySum = Sequence[tuple[int, tuple[int, ...]]]


def mutual_information(view: View, sets: Sequence[Variables], strata: Variables, *_: bool) -> Estimate:
    """Bound the mutual information of two sets, or the total correlation of more."""
    table = Stratified.of(view, sets, strata)
    seen = _levels(table)
    known = [known_outcomes(variables) for variables in sets]
    sizes = [count or max(levels, 2) for count, levels in zip(known, seen[1:], strict=True)]
    cells = seen[0] * math.prod(sizes)
    # Outcomes that the rows have not shown yet could go together perfectly, so each such set has a spare one.
    shape = [seen[0], *(size + (count is None) for size, count in zip(sizes, known, strict=True))]
    if math.prod(shape) > MOST_CELLS:
        return unbounded(too_fine(cells))
    counts, axes = _dense(table, shape), range(1, len(shape))
    apart = [(-1, tuple(other for other in axes if other != axis)) for axis in axes]
    formula = [(1, ()), *apart, (len(sets) - 1, tuple(axes))]

    @cache
    def bounds(alpha: float, growth: float) -> Ends:
        if counts.sum() * growth < _least_rows(cells):
            return 0.0, math.inf
        return _drawn(counts * growth, formula, -1, alpha), _drawn(counts * growth, formula, 1, alpha)

    return Estimate(DIRICHLET, bounds, _too_few(counts.sum(), cells))


def entropy(view: View, variables: Variables, strata: Variables) -> Estimate:
    """Bound entropy below by draws, and above by the mean surprisal if the outcomes are known."""
    table = Stratified.of(view, [variables], strata)
    assert table.joint.counts is not None
    counts, stratum = table.joint.counts, table.joint.positions(table.strata)
    known, seen = known_outcomes(variables), _levels(table)
    cells = seen[0] * (known or seen[1])
    dense = _dense(table, [seen[0], known or seen[1]]) if cells <= MOST_CELLS else None

    @cache
    def bounds(alpha: float, growth: float) -> Ends:
        high = _surprisal_at_most(counts * growth, stratum, known, alpha) if known else math.inf
        if dense is None or counts.sum() * growth < _least_rows(cells):
            return 0.0, high
        return _drawn(dense * growth, [(-1, ()), (1, (1,))], -1, alpha), high

    if known is None:
        names = listing(each.name for each in variables if known_outcomes([each]) is None)
        doubt = f"outcomes that were never seen could raise it: list those of {names} under variables"
        return Estimate(SURPRISAL, bounds, doubt)
    return Estimate(SURPRISAL, bounds, too_fine(cells) if dense is None else _too_few(counts.sum(), cells))


def redundancy(view: View, variables: Variables, strata: Variables) -> Estimate:
    most = math.log2(known_outcomes(variables) or 1)
    return entropy(view, variables, strata).mapped(lambda bits: most - bits)


def _levels(table: Stratified) -> list[int]:
    return [len(table.joint.marginal(axes)) for axes in (table.strata, *table.sets)]


def _dense(table: Stratified, shape: Sequence[int]) -> Array:
    """Arrange the counts with one axis for the strata, and one for each set."""
    counts = np.zeros(shape)
    counts[tuple(table.joint.positions(axes) for axes in (table.strata, *table.sets))] = table.joint.counts
    return counts


def _least_rows(cells: int) -> int:
    return max(LEAST_ROWS, LEAST_PER_CELL * cells)


def _too_few(rows: float, cells: int) -> str | None:
    least = _least_rows(cells)
    return f"its {cells:,} cells need at least {least:,} rows, and have {rows:,.0f}" if rows < least else None


def too_fine(cells: int) -> str:
    return f"its table of {cells:,} cells is too fine to bound; merge outcomes, or use fewer variables"


def _xlnx(x: Array) -> Array:
    from scipy.special import xlogy

    return xlogy(x, x)


def _bits(tables: Array, formula: EntropySum) -> Array:
    """Evaluate the formula for each table along the last axis."""
    own = tuple(range(tables.ndim - 1))
    margins = ((sign, tables.sum(axes, keepdims=True)) for sign, axes in formula)
    return sum(sign * _xlnx(margin).sum(own) for sign, margin in margins) / (tables.sum(own) * NATS_PER_BIT)


def _drawn(counts: Array, formula: EntropySum, direction: int, alpha: float) -> float:
    """Draw the upper (1) or lower (−1) bound, after adding a row to the cell that moves it most."""
    margins = ((sign, counts.sum(axes, keepdims=True)) for sign, axes in formula)
    effect = sum(sign * (_xlnx(margin + 1) - _xlnx(margin)) for sign, margin in margins)
    padded = counts.copy()
    padded.flat[np.argmax(direction * effect)] += 1
    values = direction * _bits(draws.gammas(draws.generator(), padded), formula)
    edge = draws.upper_quantile(values, alpha)
    # The draws repeat the bias that the sample's own value has, so they carry it twice.
    bias = max(direction * _bits(padded[..., None], formula)[0] - values.mean(), 0)
    return float(direction * (edge + 2 * bias))


def _surprisal_at_most(counts: Array, stratum: Array, kinds: int, alpha: float) -> float:
    """Bound the mean leave-one-out surprisal, which is at least the entropy (Gibbs' inequality)."""
    rows = np.bincount(stratum, counts)
    others = rows - 1 + kinds / 2
    surprisal, shares = np.log2(others[stratum] / (counts - 0.5)), counts / rows.sum()
    mean = float(shares @ surprisal)
    spread = Spread(rows.sum(), *(float(shares @ (surprisal - mean) ** power) for power in (2, 3)))
    return min(mean_at_most(mean, spread, math.log2(others.max() / 0.5), alpha), math.log2(kinds))
