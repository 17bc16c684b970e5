"""Compute ROC, precision-recall and calibration curves, confusion matrices and histograms."""

from dataclasses import replace

import numpy as np

from safetyspec.core.charts import Curve, Histograms, Matrix, Point
from safetyspec.core.joint import Undefined
from safetyspec.core.model import (
    ALL_NEGATIVES,
    ALL_POSITIVES,
    RankSum,
    View,
    together,
)
from safetyspec.core.terms import Term, Variable, apply
from safetyspec.statistics import confusion
from safetyspec.statistics.binning import binned
from safetyspec.statistics.inference.scores import calibration_bin
from safetyspec.statistics.ranking import ALARMS, HITS
from safetyspec.statistics.registry import Side, Sides

STEPS = 60  # along a ROC curve
MOST_CLASSES = 12
MOST_BARS = 20
BINS = 10

_DIAGONAL = (0.0, 0.0), (1.0, 1.0)
_RECALL = apply("/", HITS, ALL_POSITIVES)
_FALLOUT = apply("/", ALARMS, ALL_NEGATIVES)


def _roc_points(view: View, label: Term, score: Term) -> list[Point]:
    """Find exact points of the ROC curve, evenly spaced in the sum of both rates.

    That sum rises as the cutoff falls, so the last point within each step has the greatest of both rates.
    """
    sums = [
        RankSum(apply("if", apply("<=", apply("+", _FALLOUT, _RECALL), reach), rate, 0), maximum=True)
        for reach in np.linspace(0, 2, STEPS + 1)[1:-1].tolist()
        for rate in (_FALLOUT, _RECALL)
    ]
    rates = view.rank_sums(score, label, *sums).value.reshape(-1, 2).tolist()
    return list(dict.fromkeys([(0.0, 0.0), *((x, y) for x, y in rates), (1.0, 1.0)]))


def _operating_point(view: View, label: Term, flagged: Term) -> Point:
    joint = view.joint(label, flagged)
    classes = (joint.where(joint.keys[:, 0] == truth) for truth in (0, 1))
    fallout, recall = (float(each.probability(each.keys[:, 1] == 1)) for each in classes)
    return fallout, recall


def roc(title: str, view: View, label: Term, score: Term, flagged: Term | None, rule: str) -> Curve:
    """Trace the ROC curve, and mark the prediction `flagged`."""
    points = tuple(_roc_points(view, label, score))
    marked = None if flagged is None else _operating_point(view, label, flagged)
    return Curve(title, ("false positive rate", "recall"), points, _DIAGONAL, "chance", marked, rule)


def precision_recall(
    title: str, view: View, label: Term, score: Term, flagged: Term | None, rule: str
) -> Curve:
    """Convert the ROC curve to precision against recall, by Bayes' rule."""
    curve = roc(title, view, label, score, flagged, rule)
    prevalence = float(view.means(label)[0])

    def converted(point: Point | None) -> Point | None:
        if point is None or point == (0, 0):
            return None
        alarms, hits = point[0] * (1 - prevalence), point[1] * prevalence
        return point[1], hits / (hits + alarms)

    points = tuple(filter(None, map(converted, curve.points)))
    chance = (0.0, prevalence), (1.0, prevalence)
    return Curve(
        title, ("recall", "precision"), points, chance, "chance", converted(curve.operating_point), rule
    )


def calibration(title: str, view: View, label: Term, score: Term, bins: int) -> Curve:
    """Set the share of positives against the mean score, in equal bins."""
    piece = calibration_bin(score, bins)
    means = together(lambda key: view.within([piece], key).means(score, label), view.joint(piece).keys)
    points = tuple((float(each[0]), float(each[1])) for each in means)
    axes = "mean score", "share that is positive"
    return Curve(title, axes, points, _DIAGONAL, "perfect calibration", is_binned=True)


def confusion_matrix(title: str, view: View, labelings: confusion.Labelings) -> Matrix:
    found = confusion.Confusion.of(view, labelings)
    if found.is_private or len(found.names) > MOST_CLASSES:
        raise Undefined("the classes cannot be shown")
    shares = np.zeros((len(found.names),) * 2)
    shares[tuple(found.joint.keys.T.astype(int))] = found.joint.p.value
    is_counted = found.joint.counts is not None and view.design.weight is None
    counts = tuple(map(tuple, found.counts.astype(int).tolist())) if is_counted else None
    return Matrix(title, found.names, tuple(map(tuple, shares.tolist())), counts)


def binary_matrix(title: str, view: View, label: Term, flagged: Term) -> Matrix:
    labelings = Variable.of_event("label", label), Variable.of_event("prediction", flagged)
    return replace(confusion_matrix(title, view, labelings), classes=("negative", "positive"))


def histograms(title: str, names: tuple[str, str], sides: Sides, bins: int | None) -> Histograms:
    """List the shares of each outcome on both sides. Cut a number at the quantiles of the second."""
    if any(len(side.variables) != 1 or side.strata for side in sides):
        raise Undefined("only one variable can be shown")
    if bins is not None or any(side.variables[0].outcomes is None for side in sides):
        sides = binned(sides, min(bins or BINS, MOST_BARS))
    first, second = together(_shares, sides)
    labels = {key: label for key, (label, _) in (first | second).items()}
    order = sorted(labels, key=float) if sides[0].variables[0].outcomes is None else list(labels)
    absent = "", 0.0
    bars = [(labels[key], first.get(key, absent)[1], second.get(key, absent)[1]) for key in order]
    if len(bars) > MOST_BARS:
        bars.sort(key=lambda bar: -abs(bar[1] - bar[2]))
        kept, others = bars[: MOST_BARS - 1], bars[MOST_BARS - 1 :]
        bars = [
            *kept,
            (f"{len(others):,} others", sum(bar[1] for bar in others), sum(bar[2] for bar in others)),
        ]
    return Histograms(title, names, tuple(bars))


def _shares(side: Side) -> dict[str, tuple[str, float]]:
    """Map the key of each outcome to its name and its probability."""
    (variable,) = side.variables
    if variable.outcomes is not None and not variable.shown:
        raise Undefined("the outcomes may identify someone")
    joint = side.view.joint(variable.term)
    values = joint.keys[:, 0].tolist()
    labels = (variable.spelt[int(value)] if variable.spelt else variable.label(value) for value in values)
    return dict(zip(variable.keys(values), zip(labels, joint.p.value.tolist(), strict=True), strict=True))
