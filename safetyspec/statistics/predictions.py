"""Predictions"""

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.functions import absolute, at_least
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.terms import Constant, Term, apply, minus
from safetyspec.statistics.registry import NOT_NEGATIVE, UNIT, Mean, Proportion, Takes, statistic

NO_POSITIVES, NO_NEGATIVES = "no label is positive", "no label is negative"
CALIBRATION_BINS = 10


def _not(event: Term) -> Term:
    return apply("not", event)


@statistic("accuracy", Takes.AGREEMENT, range=UNIT)
def accuracy(view: View, agreement: Term) -> Proportion:
    """P(prediction = label), for any number of classes."""
    return Proportion(agreement)


@statistic("error_rate", Takes.AGREEMENT, range=UNIT)
def error_rate(view: View, agreement: Term) -> Proportion:
    """P(prediction != label)."""
    return Proportion(_not(agreement))


@statistic("precision", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def precision(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of positive predictions that are right."""
    return Proportion(label, prediction, "no prediction is positive")


@statistic("npv", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def negative_predictive_value(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of negative predictions that are right."""
    return Proportion(_not(label), _not(prediction), "no prediction is negative")


@statistic("recall", Takes.LABEL, Takes.PREDICTION, aliases=("tpr",), range=UNIT)
def recall(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of positives that are found."""
    return Proportion(prediction, label, NO_POSITIVES)


@statistic("fnr", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def false_negative_rate(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of positives that are missed."""
    return Proportion(_not(prediction), label, NO_POSITIVES)


@statistic("specificity", Takes.LABEL, Takes.PREDICTION, aliases=("tnr",), range=UNIT)
def specificity(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of negatives that are cleared."""
    return Proportion(_not(prediction), _not(label), NO_NEGATIVES)


@statistic("fpr", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def false_positive_rate(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of negatives that are flagged."""
    return Proportion(prediction, _not(label), NO_NEGATIVES)


@statistic("selection_rate", Takes.PREDICTION, range=UNIT)
def selection_rate(view: View, prediction: Term) -> Proportion:
    """The share of predictions that are positive."""
    return Proportion(prediction)


@statistic("f1", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def f1(view: View, label: Term, prediction: Term) -> Number:
    """The harmonic mean of precision and recall."""
    joint = view.joint(label, prediction)
    if not len(positive := joint.where(joint.keys.any(axis=1))) and len(joint):
        raise Undefined("no label and no prediction is positive")
    overlap = positive.probability(positive.keys.all(axis=1))
    return 2 * overlap / (1 + overlap)


@statistic("balanced_accuracy", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def balanced_accuracy(view: View, label: Term, prediction: Term) -> Number:
    """The mean of recall and specificity."""
    joint = view.joint(label, prediction)

    def right(truth: int, empty: str) -> Number:
        if not len(part := joint.where(joint.keys[:, 0] == truth)):
            raise Undefined(empty)
        return part.probability(part.keys[:, 1] == truth)

    return (right(1, NO_POSITIVES) + right(0, NO_NEGATIVES)) / 2


@statistic("auc", Takes.LABEL, Takes.SCORE, range=UNIT)
def area_under_curve(view: View, label: Term, score: Term) -> Number:
    """The chance that a positive scores higher than a negative. Ties count half."""
    return view.placements(score, label).mean


@statistic("ks", Takes.LABEL, Takes.SCORE, range=UNIT)
def kolmogorov_smirnov(view: View, label: Term, score: Term) -> Number:
    """The widest gap between the cdfs of the positives' and the negatives' scores."""
    return view.placements(score, label).widest_gap


def _demand_probabilities(view: View, score: Term) -> None:
    ends = view.extent(score)
    inside = at_least(ends[0], 0), at_least(Number.exact(1), ends[1])
    if not all(truth.value for truth in inside):
        found = " to ".join(figure(end, UNIT) for end in ends.value)
        message = f"this needs scores from 0 to 1, and they run from {found}"
        raise Fault("score-range", message, hint="auc and ks take scores on any scale")
    if not all(truth.bounds.low == 1 for truth in inside):
        raise Undefined("the scores may leave the range from 0 to 1")


@statistic("brier", Takes.LABEL, Takes.SCORE, range=UNIT)
def brier(view: View, label: Term, score: Term) -> Mean:
    """The mean squared difference between score and label. Scores must be in [0, 1]."""
    _demand_probabilities(view, score)
    return Mean(apply("^", minus(score, label), 2), UNIT)


@statistic("log_loss", Takes.LABEL, Takes.SCORE, range=NOT_NEGATIVE)
def log_loss(view: View, label: Term, score: Term) -> Mean:
    """The mean of −ln (the probability given to the truth), unclipped. Scores must be in [0, 1]."""
    _demand_probabilities(view, score)
    return Mean(apply("neg", apply("ln", apply("if", label, score, minus(1, score)))), NOT_NEGATIVE)


@statistic("ece(bins = 10)", Takes.LABEL, Takes.SCORE, Takes.BINS, range=UNIT)
def expected_calibration_error(view: View, label: Term, score: Term, bins: int | None) -> Number:
    """The gap between mean score and mean label, averaged over equal bins. Scores must be in [0, 1]."""
    count = bins or CALIBRATION_BINS
    piece = apply("bins", score, *(nth / count for nth in range(1, count))) if count > 1 else Constant(0)
    joint = view.joint(piece)
    _demand_probabilities(view, score)
    p, miss = joint.p, minus(label, score)
    gaps = together(lambda key: view.within([piece], key).means(miss)[0], joint.keys)
    return (p * absolute(Number.stack(gaps))).sum()
