"""Predictions"""

from collections.abc import Callable

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.functions import absolute, at_least
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import Term, apply, minus
from safetyspec.statistics import logistic
from safetyspec.statistics.binning import MOST_BINS
from safetyspec.statistics.inference import binomial, fits, scores
from safetyspec.statistics.registry import Mean, Option, Proportion, Role, Takes, statistic

NO_POSITIVES, NO_NEGATIVES = "no label is positive", "no label is negative"
SCORE, RANKED_SCORE = Role("score"), Role("score", ranked=True)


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


@statistic("precision", Takes.LABEL, Takes.PREDICTION, aliases=("ppv",), range=UNIT)
def precision(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of positive predictions that are right."""
    return Proportion(label, prediction, "no prediction is positive", predicted=True)


@statistic("npv", Takes.LABEL, Takes.PREDICTION, range=UNIT)
def negative_predictive_value(view: View, label: Term, prediction: Term) -> Proportion:
    """The share of negative predictions that are right."""
    return Proportion(_not(label), _not(prediction), "no prediction is negative", predicted=True)


@statistic("recall", Takes.LABEL, Takes.PREDICTION, aliases=("tpr", "sensitivity"), range=UNIT)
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
    """The share of predictions that are positive: of refusals, where a positive case is refused."""
    return Proportion(prediction)


@statistic("f1", Takes.LABEL, Takes.PREDICTION, range=UNIT, interval=binomial.f1, designs=Sampling.ALL)
def f1(view: View, label: Term, prediction: Term) -> Number:
    """The harmonic mean of precision and recall."""
    joint = view.joint(label, prediction)
    positive = joint.where(joint.keys.any(axis=1))
    if len(joint) and not len(positive):
        raise Undefined("no label and no prediction is positive")
    overlap = positive.probability(positive.keys.all(axis=1))
    return 2 * overlap / (1 + overlap)


@statistic(
    "balanced_accuracy",
    Takes.LABEL,
    Takes.PREDICTION,
    range=UNIT,
    interval=binomial.balanced_accuracy,
    designs=Sampling.UNITS,
)
def balanced_accuracy(view: View, label: Term, prediction: Term) -> Number:
    """The mean of recall and specificity."""
    joint = view.joint(label, prediction)

    def right(truth: int, empty: str) -> Number:
        if not len(part := joint.where(joint.keys[:, 0] == truth)):
            raise Undefined(empty)
        return part.probability(part.keys[:, 1] == truth)

    return (right(1, NO_POSITIVES) + right(0, NO_NEGATIVES)) / 2


@statistic(
    "auc",
    Takes.LABEL,
    RANKED_SCORE,
    range=UNIT,
    interval=scores.auc,
    designs=Sampling.UNITS,
)
def area_under_curve(view: View, label: Term, score: Term) -> Number:
    """The chance that a positive scores higher than a negative. Ties count half."""
    return view.placements(score, label).mean


@statistic("ks", Takes.LABEL, RANKED_SCORE, range=UNIT, interval=scores.kolmogorov_smirnov)
def kolmogorov_smirnov(view: View, label: Term, score: Term) -> Number:
    """The widest gap between the cdfs of the positives' and the negatives' scores."""
    return view.placements(score, label).widest_gap


def demand_within(
    view: View, term: Term, low: float, high: float, refusal: Callable[[str], Fault], doubt: str
) -> None:
    """Refuse a term that leaves a range, and raise `Undefined` if it may in some world."""
    ends = view.extent(term)
    inside = at_least(ends[0], low), at_least(Number.of(high), ends[1])
    if not all(truth.value for truth in inside):
        raise refusal(" to ".join(figure(end, UNIT) for end in ends.value))
    if not all(truth.bounds.low == 1 for truth in inside):
        raise Undefined(doubt)


def demand_probabilities(view: View, score: Term) -> None:
    """Refuse a score that leaves the range from 0 to 1."""

    def refusal(found: str) -> Fault:
        message = f"this needs scores from 0 to 1, and they run from {found}"
        return Fault("score-range", message, hint="auc and ks take scores on any scale")

    demand_within(view, score, 0, 1, refusal, "the scores may leave the range from 0 to 1")


@statistic("brier", Takes.LABEL, SCORE, range=UNIT)
def brier(view: View, label: Term, score: Term) -> Mean:
    """The mean squared difference between score and label. Scores must be in [0, 1]."""
    demand_probabilities(view, score)
    return Mean(apply("^", minus(score, label), 2), UNIT)


@statistic("log_loss", Takes.LABEL, SCORE, range=NOT_NEGATIVE)
def log_loss(view: View, label: Term, score: Term) -> Mean:
    """The mean of −ln (the probability given to the truth), unclipped. Scores must be in [0, 1]."""
    demand_probabilities(view, score)
    return Mean(apply("neg", apply("ln", apply("if", label, score, minus(1, score)))), NOT_NEGATIVE)


@statistic(
    "ece(bins = 10)",
    Takes.LABEL,
    SCORE,
    Option("bins", int, (1, MOST_BINS), default=10),
    range=UNIT,
    interval=scores.calibration_error,
)
def expected_calibration_error(view: View, label: Term, score: Term, count: int) -> Number:
    """The gap between mean score and mean label, averaged over equal bins. Scores must be in [0, 1]."""
    piece = scores.calibration_bin(score, count)
    joint = view.joint(piece)
    demand_probabilities(view, score)
    p, miss = joint.p, minus(label, score)
    gaps = together(lambda key: view.within([piece], key).means(miss)[0], joint.keys)
    return (p * absolute(Number.stack(gaps))).sum()


@statistic("calibration_slope", Takes.LABEL, SCORE, interval=fits.calibration_slope)
def calibration_slope(view: View, label: Term, score: Term) -> Number:
    """The slope of the logistic regression of the label on logit(score), with an intercept. 1 is ideal."""
    demand_probabilities(view, score)
    joint = view.joint(score, label)
    scores, labels = joint.keys.T
    if scores[0] <= 0 or scores[-1] >= 1:
        raise Undefined("a score of 0 or 1 has no logit")
    return logistic.slope_of(logistic.logit(scores), labels, joint.p)
