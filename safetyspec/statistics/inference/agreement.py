"""Bound functions of a confusion matrix, with a phantom unit in each of its most influential cells."""

from collections.abc import Callable
from itertools import product

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.model import View
from safetyspec.core.sampling import SamplingDesign
from safetyspec.core.terms import apply
from safetyspec.statistics.confusion import ClassProportions, Confusion, Labelings
from safetyspec.statistics.inference.estimate import Estimate, unbounded
from safetyspec.statistics.inference.influence import Padded, widest, withheld
from safetyspec.statistics.inference.phantom import gradient_of, smooth

LEAST_PER_CLASS, LEAST_CLUSTERS = 5, 30
MOST_CLASSES, MOST_CLASSES_IN_UNITS = 200, 5  # in clusters or with weights, the sums grow as their cube
_CANDIDATES = 4  # cells at each extreme of influence

ClassStatistic = Callable[[ClassProportions[Array]], Array]


def kappa(view: View, labelings: Labelings) -> Estimate:
    return _of_matrix(ClassProportions.kappa, view, Confusion.of(view, labelings))


def matthews(view: View, labelings: Labelings) -> Estimate:
    return _of_matrix(lambda shares: shares.matthews(np.sqrt), view, Confusion.of(view, labelings))


def macro_recall(view: View, labelings: Labelings, *_: str) -> Estimate:
    """Bound the mean recall of the label's classes, which are all where a macro mean is defined."""
    confusion = Confusion.of(view, labelings)
    return _of_mean(ClassProportions.recalls, view, confusion, axis=0, count=confusion.of_label)


def macro_precision(view: View, labelings: Labelings, average: str) -> Estimate:
    return _of_mean(ClassProportions.precisions, view, Confusion.of(view, labelings), axis=1)


def macro_f1(view: View, labelings: Labelings, average: str) -> Estimate:
    return _of_mean(ClassProportions.f1_scores, view, Confusion.of(view, labelings), axis=0)


def too_many(classes: int, design: SamplingDesign) -> str | None:
    """Say why so many classes get no bound, or return None."""
    most = MOST_CLASSES if design.has_plain_rows else MOST_CLASSES_IN_UNITS
    return (
        f"its method takes up to {most} classes here; bound each with class = …" if classes > most else None
    )


def _of_matrix(formula: ClassStatistic, view: View, confusion: Confusion) -> Estimate:
    """Bound a function of the classes' shares."""
    if why := too_many(len(confusion.names), view.design):
        return unbounded(why)
    return _on_rows(formula, confusion) if view.design.has_plain_rows else _on_units(formula, view, confusion)


def _of_mean(
    per_class: ClassStatistic, view: View, confusion: Confusion, axis: int, count: int | None = None
) -> Estimate:
    """Bound a mean over the first classes. Each needs rows as the label (axis 0) or prediction (1)."""
    label = confusion.labelings[0].outcomes
    if label is not None and len(set(label.keys)) > confusion.of_label:
        return unbounded("the label has a class with no row here, which could have any value")
    rows = np.bincount(
        confusion.joint.keys[:, axis].astype(int), confusion.joint.counts, len(confusion.names)
    )
    fewest = int(rows[:count].argmin())
    doubt = (
        f"each class must be the {('label', 'prediction')[axis]} of {LEAST_PER_CLASS} rows, "
        f"and {confusion.described(fewest)} is that of {rows[fewest]:,.0f}"
    )
    if not rows[fewest]:
        return unbounded(doubt)
    found = _of_matrix(
        lambda shares: per_class(ClassProportions(*(each[:count] for each in shares))).mean(0),
        view,
        confusion,
    )
    return withheld(found, LEAST_PER_CLASS / rows[fewest], doubt)


def _shares(counts: Array) -> Array:
    """Stack the classes' hits, labels and predictions, as shares of a matrix of counts."""
    return np.concatenate([counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)]) / counts.sum()


def _on_rows(formula: ClassStatistic, confusion: Confusion) -> Estimate:
    def function(stacked: Array) -> Array:
        return formula(ClassProportions(*np.split(stacked, 3)))

    def derivatives(counts: Array) -> Array:
        by_hit, by_label, by_prediction = np.split(gradient_of(function, _shares(counts)), 3)
        return (np.diag(by_hit) + by_label[:, None] + by_prediction).ravel() / counts.sum()

    def padded(cell: int) -> Padded:
        counts = confusion.counts.copy()
        counts.flat[cell] += 1
        return Padded.of(function(_shares(counts)), counts.ravel(), derivatives(counts), cell)

    order = np.argsort(derivatives(confusion.counts))
    cells = {*order[:_CANDIDATES], *order[-_CANDIDATES:]}
    return widest(float(function(_shares(confusion.counts))), map(padded, cells))


def _on_units(formula: ClassStatistic, view: View, confusion: Confusion) -> Estimate:
    """Bound by the means of each class's events. The last class's shares are what the others leave."""
    labels, predictions = map(confusion.events, (0, 1))
    hits = [apply("and", *both) for both in zip(labels, predictions, strict=True)]
    count = len(hits)

    def completed(shares: Array) -> Array:
        return np.concatenate([shares, 1 - shares.sum(axis=0, keepdims=True)])

    def function(means: Array) -> Array:
        return formula(ClassProportions(means[:count], *map(completed, np.split(means[count:], 2))))

    cells = product(np.eye(count), repeat=2)
    phantoms = [
        np.concatenate([label * prediction, label[:-1], prediction[:-1]]) for label, prediction in cells
    ]
    return smooth(view, [*hits, *labels[:-1], *predictions[:-1]], function, phantoms, LEAST_CLUSTERS)
