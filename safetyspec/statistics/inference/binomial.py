"""Bound a proportion, and functions of proportions. On independent rows the method is Clopper–Pearson."""

import math

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.ranges import UNIT
from safetyspec.core.terms import TRUE, Term, apply
from safetyspec.statistics.inference import clustered, sequential
from safetyspec.statistics.inference.estimate import Average, Ends, Estimate, Method
from safetyspec.statistics.inference.phantom import PHANTOM

CLOPPER_PEARSON = Method("Clopper-Pearson")
BOTH_CLASSES = Method("combined Clopper-Pearson", approximate=True)


def clopper_pearson(hits: float, misses: float, alpha: float) -> Ends:
    """Return the exact one-sided bounds on a binomial proportion.

    >>> [round(end, 4) for end in clopper_pearson(0, 100, alpha=0.05)]
    [0.0, 0.0295]
    """
    from scipy.special import betainccinv, betaincinv

    low = betaincinv(hits, misses + 1, alpha) if hits else 0.0
    high = betainccinv(hits + 1, misses, alpha) if misses else 1.0
    return float(low), float(high)


def proportion(view: View, event: Term, among: Term = TRUE, predicted: bool = False) -> Estimate:
    """Bound P(event | among). If `among` is `predicted`, any cluster could fall into it whole."""
    whole, view = view, view.given(among)
    if not view.design.has_plain_rows:
        return clustered.mean(Average(view, event, UNIT), whole=whole if predicted else None)
    method, formula = CLOPPER_PEARSON, clopper_pearson
    if math.isinf(view.design.looks):
        method, formula = sequential.BETA_MIXTURE, sequential.proportion_bounds
    joint = view.joint(event)
    inside = joint.keys[:, 0] == 1
    assert joint.counts is not None
    # Over an interval of worlds the counts are known only within bounds, and each end takes the worst.
    counts = Number.exact(joint.counts) if joint.weight.enclosure is None else joint.weight
    hits, misses = ([np.rint(end[rows].sum()) for end in counts.bounds] for rows in (inside, ~inside))

    def bounds(alpha: float, growth: float) -> Ends:
        low, _ = formula(hits[0] * growth, misses[1] * growth, alpha)
        _, high = formula(hits[1] * growth, misses[0] * growth, alpha)
        return low, high

    return Estimate(method, bounds, average=Average(view, event, UNIT))


def information(view: View, event: Term) -> Estimate:
    """Bound −log P(event)."""
    return proportion(view, event).mapped(lambda p: float(-np.log2(p)))


def f1(view: View, label: Term, prediction: Term) -> Estimate:
    """Bound F1 = 2J / (1 + J) through the Jaccard index J = TP / (TP + FP + FN), which is a proportion."""
    both, either = (apply(connective, label, prediction) for connective in ("and", "or"))
    jaccard = proportion(view, both, either, predicted=True)
    return jaccard.mapped(lambda share: 2 * share / (1 + share))


def balanced_accuracy(view: View, label: Term, prediction: Term) -> Estimate:
    """Bound recall and specificity, and add their margins in squares, allowing for shared clusters."""
    if not view.design.has_plain_rows:
        units = view.units(*clustered.by_class(label, apply("=", label, prediction)))
        total = units.first[2] / units.first[1] + units.first[4] / units.first[3]
        return clustered.two_classes(units, view.design, UNIT, total, PHANTOM).mapped(lambda end: end / 2)
    (tn, fp), (fn, tp) = two_by_two(view, label, prediction)
    classes = (tn, fp), (tp, fn)

    def bounds(alpha: float, growth: float) -> Ends:
        rates = [right / (right + wrong) for right, wrong in classes]
        ends = [clopper_pearson(right * growth, wrong * growth, alpha) for right, wrong in classes]
        below, above = (math.dist(rates, side) for side in zip(*ends, strict=True))
        return (sum(rates) - below) / 2, (sum(rates) + above) / 2

    return Estimate(BOTH_CLASSES, bounds)


def two_by_two(view: View, label: Term, prediction: Term) -> Array:
    """Count the rows by label, and then by prediction."""
    joint, counts = view.joint(label, prediction), np.zeros((2, 2))
    counts[tuple(joint.keys.T.astype(int))] = joint.counts
    return counts
