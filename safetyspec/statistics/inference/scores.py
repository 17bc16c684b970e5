"""Bound the statistics of a score: `auc`, a difference of two, `ks` and `ece`."""

import math
from dataclasses import KW_ONLY
from functools import cache, partial
from operator import call
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View, together
from safetyspec.core.ranges import UNIT
from safetyspec.core.records import record
from safetyspec.core.terms import Constant, Term, apply, minus
from safetyspec.statistics.inference import clustered, draws
from safetyspec.statistics.inference.dirichlet import DIRICHLET, LEAST_PER_CELL
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method
from safetyspec.statistics.inference.mean import mean_bounds

PLACEMENTS = Method("mean bounds on placements", approximate=True)
PAIRED_PLACEMENTS = Method("paired differences of placements", approximate=True)
THRESHOLDS = Method("Dvoretzky-Kiefer-Wolfowitz below, combined Clopper-Pearson above", approximate=True)
LEAST_CALIBRATION_ROWS = 50


@record
class AucEstimate(Estimate):
    """The estimate of an `auc`, with what is needed to pair it with another."""

    _: KW_ONLY
    view: View
    label: Term
    score: Term


def auc(view: View, label: Term, score: Term) -> Estimate:
    """Bound the mean placement of each class, and combine the two margins."""
    if view.design.has_plain_rows:
        found = _auc_of_rows(view, label, score)
    else:
        found = _auc_of_units(view, label, [score], UNIT, PLACEMENTS)
    return AucEstimate(**vars(found), view=view, label=label, score=score)


def auc_difference(view: View, label: Term, first: Term, second: Term) -> Estimate:
    """Bound the difference of two `auc` through each row's difference in placement."""
    return _auc_of_units(view, label, [first, second], (-1.0, 1.0), PAIRED_PLACEMENTS)


def _auc_of_rows(view: View, label: Term, score: Term) -> Estimate:
    """Bound `auc` from the moments that the scan for its value has already found."""
    placements = view.placements(score, label)
    value = float(placements.mean)

    def bounds(alpha: float, growth: float) -> Ends:
        spreads = (spread._replace(rows=spread.rows * growth) for spread in placements.spreads)
        lows, highs = zip(*(mean_bounds(value, spread, UNIT, alpha) for spread in spreads), strict=True)
        return value - math.dist(lows, [value] * 2), value + math.dist(highs, [value] * 2)

    return Estimate(PLACEMENTS, bounds)


def _auc_of_units(view: View, label: Term, scores: list[Term], span: Ends, method: Method) -> Estimate:
    first, *others = together(lambda score: float(view.placements(score, label).mean), scores)
    units = view.placement_units(scores, label)
    return clustered.two_classes(units, view.design, span, first - sum(others), method)


def kolmogorov_smirnov(view: View, label: Term, score: Term) -> Estimate:
    """Bound `ks` above by the widest bound on a gap of two proportions that differ by as much as it."""
    from scipy.special import betainccinv

    placements = view.placements(score, label)
    value, sizes = float(placements.widest_gap), [spread.rows for spread in placements.spreads]
    # At a threshold the gap is a + b − 1, where a and b are the shares of the classes on their own sides.
    share = np.linspace(value, 1, 101)
    shares = share, share[::-1]

    def margin(right: Array, rows: float, alpha: float) -> Array:
        high = betainccinv(right * rows + 1, (1 - right) * rows, alpha)
        return np.where(right < 1, high, 1) - right

    def bounds(alpha: float, growth: float) -> Ends:
        margins = (margin(right, rows * growth, alpha) for right, rows in zip(shares, sizes, strict=True))
        below = math.sqrt(math.log(2 / alpha) * sum(1 / rows for rows in sizes) / growth / 2)
        return value - below, value + float(np.hypot(*margins).max())

    return Estimate(THRESHOLDS, bounds)


def calibration_bin(score: Term, count: int) -> Term:
    """Number the bin of a score, among `count` equal ones from 0 to 1."""
    return apply("bins", score, *(nth / count for nth in range(1, count))) if count > 1 else Constant(0)


class _Residuals(NamedTuple):
    """Label less score, for each bin and label."""

    counts: Array
    means: Array
    variances: Array

    @classmethod
    def of(cls, view: View, label: Term, score: Term, bins: int) -> "_Residuals":
        keys, residual = (calibration_bin(score, bins), label), minus(label, score)
        joint = view.joint(*keys)

        def moments(cell: View) -> list[float]:
            questions = partial(cell.means, residual), partial(cell.comoments, (residual, residual))
            return [float(each[0]) for each in together(call, questions)]

        found = np.zeros((bins, 2, 3))
        cells = together(moments, (view.within(keys, key) for key in joint.keys))
        found[tuple(joint.keys.T.astype(int))] = np.column_stack([np.asarray(joint.counts), cells])
        return cls(*np.moveaxis(found, -1, 0))


def calibration_error(view: View, label: Term, score: Term, bins: int) -> Estimate:
    """Bound `ece` by Bayesian bootstrap draws of each bin's residual."""
    counts, means, variances = _Residuals.of(view, label, score, bins)
    rows, edges = counts.sum(), np.linspace(0, 1, bins + 1)[:, None]
    observed = (counts * means).sum(axis=1, keepdims=True) / rows
    deviations = np.sqrt(np.maximum(counts * variances, 0).sum(axis=1, keepdims=True))
    least_below = LEAST_PER_CELL * np.count_nonzero(counts.sum(axis=1))

    @cache
    def bounds(alpha: float, growth: float) -> Ends:
        if rows * growth < LEAST_CALIBRATION_ROWS:
            return UNIT
        random = draws.generator()
        weights = draws.gammas(random, counts * growth)
        total, sums = weights.sum(axis=(0, 1)), (weights * means[..., None]).sum(axis=1)
        sums += deviations * math.sqrt(growth) * random.standard_normal(sums.shape)
        added = random.standard_exponential(len(total))  # the weight of a worst-case row
        raised = np.maximum(np.abs(sums + added * (1 - edges[:-1])), np.abs(sums - added * edges[1:]))
        high = (np.abs(sums).sum(axis=0) + (raised - np.abs(sums)).max(axis=0)) / (total + added)
        noise = np.abs(sums / total - observed).sum(axis=0) + added / total
        low = np.abs(observed).sum() - draws.upper_quantile(noise, alpha)
        return float(low) if rows * growth >= least_below else 0.0, draws.upper_quantile(high, alpha)

    few = f"it needs at least {LEAST_CALIBRATION_ROWS} rows, and has {rows:,.0f}"
    return Estimate(DIRICHLET, bounds, few if rows < LEAST_CALIBRATION_ROWS else None)
