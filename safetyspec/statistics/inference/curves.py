"""Bound average precision and operating points, from the counts of each class at each score.

An operating point's bound covers the choice of its cutoff: the population's own cutoff lies between the rows
at two binomial ranks, and the bound takes in what the statistic is there.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import UNIT
from safetyspec.core.terms import Term, Variable
from safetyspec.statistics.inference.binomial import BOTH_CLASSES, clopper_pearson, two_by_two
from safetyspec.statistics.inference.estimate import Ends, Estimate, Method
from safetyspec.statistics.inference.influence import Padded, widest
from safetyspec.statistics.inference.order import ranks

CUTOFF = Method("Clopper-Pearson with a moving cutoff", approximate=True)
_COARSE = 1.5  # standard errors of the hits: a tie of this size makes the scores count as wholly coarse
_ROUNDING = 1e-12  # by which a share of whole rows may miss a level that it meets exactly

Counts = tuple[float, float]  # the rows in the event of a proportion, and its other rows


class CumulativeCounts(NamedTuple):
    """The positives and the negatives that each cutoff flags, from the one that flags none to the lowest."""

    hits: Array
    alarms: Array

    @staticmethod
    def of(view: View, label: Term, score: Variable) -> "CumulativeCounts":
        joint = view.joint(score.term, label)
        scores = joint.positions([0])
        negatives, positives = (
            np.bincount(scores, joint.counts * (joint.keys[:, 1] == truth))[::-1] for truth in (0, 1)
        )
        return CumulativeCounts(np.append(0, positives.cumsum()), np.append(0, negatives.cumsum()))

    def of_both_classes(self) -> "CumulativeCounts":
        if not (self.hits[-1] and self.alarms[-1]):
            raise Undefined("only one class occurs")
        return self

    @property
    def mirrored(self) -> "CumulativeCounts":
        """Swap the classes and reverse the scores, which swaps recall and specificity."""
        return CumulativeCounts(self.alarms[-1] - self.alarms[::-1], self.hits[-1] - self.hits[::-1])

    def hits_in_top(self, share: float) -> float:
        flagged = self.hits + self.alarms
        return float(np.interp(share * flagged[-1], flagged, self.hits))


def _share(counts: Counts) -> float:
    return counts[0] / sum(counts)


def _levels(level: float, rows: float, alpha: float) -> Ends:
    """Bound the share of some rows that lies before the population's quantile. Past 1, no row bounds it."""
    low, high = ranks(level, round(rows), alpha)
    return low / round(rows), high / round(rows)


def _with_moving_cutoff(counts_at: Callable[[float], Counts], level: Number, rows: float) -> Estimate:
    """Add in squares a proportion's margin and its change when a quantile of so many rows moves."""
    counts = counts_at(float(level))
    value = _share(counts)

    def bounds(alpha: float, growth: float) -> Ends:
        low, high = clopper_pearson(counts[0] * growth, counts[1] * growth, alpha)
        moved = [counts_at(each) for each in _levels(float(level), rows * growth, alpha)]
        shares = [value, *(end for each in moved for end in ([_share(each)] if sum(each) else UNIT))]
        return (
            value - math.hypot(value - low, value - min(shares)),
            value + math.hypot(high - value, max(shares) - value),
        )

    return Estimate(CUTOFF, bounds)


def _coarseness(curve: CumulativeCounts, first: int, last: int, growth: float) -> float:
    """Compare the largest tie of positives about some cutoffs with the noise in their count, from 0 to 1."""
    hits = curve.hits[max(first - 1, 0) : last + 2]
    middle = hits.mean()
    noise = math.sqrt(middle * (1 - middle / curve.hits[-1]) / growth)
    tie = np.diff(hits).max() - 1
    return min(tie / (_COARSE * noise), 1) ** 2 if tie > 0 else 0.0


def _recall_at(curve: CumulativeCounts, specificity: Number) -> Estimate:
    """Bound the recall at a specificity.

    With coarse scores it jumps from one cutoff to the next, and margins added in squares pass a false claim
    14% of the time. So as ties grow, the bound moves to the sum of the margins, each at half of alpha.
    """
    positives, negatives, level = curve.hits[-1], curve.alarms[-1], float(specificity)

    def cutoff(level: float) -> int:
        return max(int(np.searchsorted(curve.alarms, (1 - level + _ROUNDING) * negatives, "right")) - 1, 0)

    def counts_at(level: float) -> Counts:
        return curve.hits[cutoff(level)], positives - curve.hits[cutoff(level)]

    def bounds(alpha: float, growth: float) -> Ends:
        lax, strict = _levels(level, negatives * growth, alpha / 2)
        (low, _), (_, high) = (
            clopper_pearson(hits * growth, misses * growth, alpha / 2)
            for hits, misses in map(counts_at, (strict, lax))
        )
        coarse = _coarseness(curve, cutoff(strict), cutoff(lax), growth)
        low, high = coarse * np.array([low, high]) + (1 - coarse) * np.array(fine.bounds(alpha, growth))
        return low, high

    fine = _with_moving_cutoff(counts_at, specificity, negatives)
    return Estimate(CUTOFF, bounds)


def recall_at_specificity(view: View, label: Term, score: Variable, specificity: Number) -> Estimate:
    return _recall_at(CumulativeCounts.of(view, label, score).of_both_classes(), specificity)


def specificity_at_recall(view: View, label: Term, score: Variable, recall: Number) -> Estimate:
    return _recall_at(CumulativeCounts.of(view, label, score).of_both_classes().mirrored, recall)


def precision_at_recall(view: View, label: Term, score: Variable, recall: Number) -> Estimate:
    """Take the widest bounds of any cutoff within the rank bounds.

    The margins do not add in squares: more hits at a cutoff both raise its precision and raise the cutoff.
    """
    from scipy.special import betainccinv, betaincinv

    curve = CumulativeCounts.of(view, label, score).of_both_classes()

    def cutoffs(alpha: float, growth: float) -> tuple[int, int]:
        levels = np.array(_levels(float(recall), curve.hits[-1] * growth, alpha))
        first, last = np.searchsorted(curve.hits, (levels - _ROUNDING) * curve.hits[-1])
        return first, last

    def bounds(alpha: float, growth: float) -> Ends:
        alpha /= 1 + _coarseness(curve, *cutoffs(alpha / 2, growth), growth)
        first, last = cutoffs(alpha, growth)
        hits, alarms = (each[max(first, 1) : last + 1] * growth for each in curve)
        low = np.where(hits > 0, betaincinv(hits, alarms + 1, alpha), 0).min()
        high = np.where(alarms > 0, betainccinv(hits + 1, alarms, alpha), 1).max()
        # Above the highest row, the precision could be anything.
        return (float(low), float(high)) if first > 0 else UNIT

    return Estimate(CUTOFF, bounds)


def recall_in_top(view: View, label: Term, score: Variable, top: Number) -> Estimate:
    curve = CumulativeCounts.of(view, label, score)

    def counts_at(share: float) -> Counts:
        return curve.hits_in_top(share), curve.hits[-1] - curve.hits_in_top(share)

    return _with_moving_cutoff(counts_at, top, curve.hits[-1] + curve.alarms[-1])


def precision_in_top(view: View, label: Term, score: Variable, top: Number) -> Estimate:
    curve = CumulativeCounts.of(view, label, score)
    rows = curve.hits[-1] + curve.alarms[-1]

    def counts_at(share: float) -> Counts:
        return curve.hits_in_top(share), max(min(share, 1) * rows - curve.hits_in_top(share), 0)

    return _with_moving_cutoff(counts_at, top, rows)


def lift(view: View, label: Term, score: Variable, top: Number) -> Estimate:
    return recall_in_top(view, label, score, top).mapped(lambda recall: recall / float(top))


def _average_precision(positives: Array, negatives: Array) -> tuple[float, Array]:
    """Compute average precision from counts by falling score, and its derivatives, positives first."""
    flagged = (positives + negatives).cumsum()
    precision, weights = positives.cumsum() / flagged, positives / positives.sum()
    value = weights @ precision

    def from_here_down(terms: Array) -> Array:
        return (weights * terms / flagged)[::-1].cumsum()[::-1]

    by_positive = (precision - value) / positives.sum() + from_here_down(1 - precision)
    return value, np.append(by_positive, -from_here_down(precision))


def average_precision(view: View, label: Term, score: Variable) -> Estimate:
    """Bound with a phantom: a positive ranked first or last, or a negative ranked first."""
    counts = np.diff(CumulativeCounts.of(view, label, score))

    def padded(side: int, place: int) -> Padded:
        more = np.insert(counts, place, np.eye(2)[side], axis=1)
        value, derivatives = _average_precision(*more)
        return Padded.of(value, more.ravel(), derivatives, side * more.shape[1] + place)

    phantoms = padded(0, 0), padded(0, counts.shape[1]), padded(1, 0)
    return widest(_average_precision(*counts)[0], phantoms)


def predictive_value(view: View, label: Term, prediction: Term, prevalence: Number) -> Estimate:
    """Bound the ratio of a prediction's rates in the two classes, by margins of logs added in squares."""
    counts = two_by_two(view, label, prediction)
    rates, share = counts[:, 1] / counts.sum(axis=1), float(prevalence)

    def by_bayes(wrong: float, right: float) -> float:
        """Apply Bayes' rule to bounds on the rate among negatives and that among positives."""
        if rates.all():
            margins = np.log([right / rates[1], rates[0] / wrong])
            wrong, right = rates[0], rates[1] * np.exp(np.copysign(np.hypot(*margins), margins.sum()))
        return float(np.float64(share * right) / (share * right + (1 - share) * wrong))

    def bounds(alpha: float, growth: float) -> Ends:
        wrong, right = (clopper_pearson(flagged, cleared, alpha) for cleared, flagged in counts * growth)
        return by_bayes(wrong[1], right[0]), by_bayes(wrong[0], right[1])

    return Estimate(BOTH_CLASSES, bounds)
