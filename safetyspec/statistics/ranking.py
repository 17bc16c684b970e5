"""Ranking and operating points"""

import math

import numpy as np

from safetyspec.core.joint import Undefined
from safetyspec.core.model import (
    ALL_NEGATIVES,
    ALL_POSITIVES,
    NEGATIVES,
    NEGATIVES_ABOVE,
    POSITIVES,
    POSITIVES_ABOVE,
    SCORE,
    RankSum,
    View,
)
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.terms import Constant, Term, Variable, apply, minus
from safetyspec.statistics.inference import curves
from safetyspec.statistics.inference.estimate import Estimate
from safetyspec.statistics.predictions import NO_POSITIVES
from safetyspec.statistics.registry import STATISTICS, Finding, Level, Takes, statistic

RANKED = Takes.LABEL, Takes.RANKING
TOP = Level("top")
AUC = STATISTICS["auc"]

# Of the rule `score >= t`, at each distinct score t.
HITS = apply("+", POSITIVES_ABOVE, POSITIVES)
ALARMS = apply("+", NEGATIVES_ABOVE, NEGATIVES)
_TIED = apply("+", POSITIVES, NEGATIVES)
_ABOVE = apply("+", POSITIVES_ABOVE, NEGATIVES_ABOVE)
_ALL = apply("+", ALL_POSITIVES, ALL_NEGATIVES)
_RECALL_STEP = apply("/", POSITIVES, ALL_POSITIVES)


def _if_any(weight: Term, term: Term) -> Term:
    """Give 0 at a score that has no weight, where the term may be 0/0."""
    return apply("if", apply(">", weight, 0), term, 0)


@statistic("average_precision", *RANKED, aliases=("auprc",), range=UNIT, interval=curves.average_precision)
def average_precision(view: View, label: Term, score: Variable) -> Number:
    """The mean, over the positives, of the precision at their score. It is never interpolated."""
    precision = _if_any(_TIED, apply("/", HITS, apply("+", HITS, ALARMS)))
    return view.rank_sums(score.term, label, RankSum(apply("*", _RECALL_STEP, precision)))[0]


def _somers_d_bounds(view: View, label: Term, score: Variable) -> Estimate:
    assert AUC.interval is not None
    return AUC.interval(view, label, score.term).mapped(lambda area: 2 * area - 1)


@statistic("somers_d", *RANKED, range=(-1.0, 1.0), interval=_somers_d_bounds, designs=AUC.designs)
def somers_d(view: View, label: Term, score: Variable) -> Number:
    """2 `auc` − 1: the Gini coefficient of credit scoring."""
    return 2 * view.placements(score.term, label).mean - 1


def _at_cutoff(value: Number, score: Variable, cutoff: Number) -> Finding:
    """Report the cutoff t of `score >= t` beside a value. Infinity flags no row."""
    if (at := float(cutoff)) == math.inf:
        return Finding(value, reasons=("the best cutoff flags no row",))
    shown = score.label(at)
    is_number = score.outcomes is None and not score.dates and math.isfinite(at)
    evidence = {"cutoff": at if is_number else shown}
    return Finding(
        value, evidence=evidence, reasons=(f"the cutoff that it finds is {score.name} >= {shown}",)
    )


def _is_law(view: View, score: Variable) -> bool:
    """Tell whether a score is continuous in a model, where its values cannot be listed."""
    return score.continuous and view.size() is None


def _quantile(view: View, score: Term, level: Number) -> Term:
    """Find the least cutoff with at least this share of the scores at or below it."""
    return Constant(-math.inf) if level.is_zero else Constant.of(view.quantile(score, level))


def _cutoff_for_recall(view: View, label: Term, score: Variable, recall: Number) -> Term:
    return apply("neg", _quantile(view.given(label), apply("neg", score.term), recall))


def _share_at(view: View, event: Term, score: Variable, cutoff: Term) -> Finding:
    assert isinstance(cutoff, Constant)
    return _at_cutoff(view.means(event)[0], score, cutoff.number)


def _reached(recall: Number) -> Term:
    """Build the event that the scores above this one already give the recall."""
    return apply(">=", apply("/", POSITIVES_ABOVE, ALL_POSITIVES), Constant.of(recall))


def _lowest(among: Term) -> RankSum:
    """Find minus the lowest score at which an event holds."""
    return RankSum(apply("if", among, apply("neg", SCORE), -np.inf), maximum=True)


@statistic(
    "recall(specificity = 95%)",
    *RANKED,
    Level("specificity"),
    when="specificity",
    range=UNIT,
    interval=curves.recall_at_specificity,
)
def recall_at_specificity(view: View, label: Term, score: Variable, specificity: Number) -> Finding:
    """The best recall among the cutoffs `score >= t` with at least this specificity. The result gives t."""
    if _is_law(view, score):
        cutoff = _quantile(view.given(apply("not", label)), score.term, specificity)
        return _share_at(view.given(label), apply(">", score.term, cutoff), score, cutoff)
    meets = apply(">=", minus(1, apply("/", ALARMS, ALL_NEGATIVES)), Constant.of(specificity))
    gains = apply("and", meets, apply(">", POSITIVES, 0))
    found = view.rank_sums(score.term, label, RankSum(apply("*", _RECALL_STEP, meets)), _lowest(gains))
    return _at_cutoff(found[0], score, -found[1])


@statistic(
    "specificity(recall = 90%)",
    *RANKED,
    Level("recall"),
    when="recall",
    range=UNIT,
    interval=curves.specificity_at_recall,
)
def specificity_at_recall(view: View, label: Term, score: Variable, recall: Number) -> Finding:
    """The best specificity among those with at least this recall."""
    if _is_law(view, score):
        cutoff = _cutoff_for_recall(view, label, score, recall)
        return _share_at(view.given(apply("not", label)), apply("<", score.term, cutoff), score, cutoff)
    cleared = RankSum(apply("*", apply("/", NEGATIVES, ALL_NEGATIVES), _reached(recall)))
    found = view.rank_sums(score.term, label, cleared, _lowest(apply("not", _reached(recall))))
    return _at_cutoff(found[0], score, -found[1])


@statistic(
    "precision(recall = 80%)",
    *RANKED,
    Level("recall"),
    when="recall",
    range=UNIT,
    interval=curves.precision_at_recall,
)
def precision_at_recall(view: View, label: Term, score: Variable, recall: Number) -> Finding:
    """The precision at the highest cutoff that has at least this recall."""
    if _is_law(view, score):
        cutoff = _cutoff_for_recall(view, label, score, recall)
        return _share_at(view.given(apply(">=", score.term, cutoff)), label, score, cutoff)
    flagged = apply("or", apply("not", _reached(recall)), apply("<=", _ABOVE, 0))
    sums = (RankSum(apply("*", weight, flagged)) for weight in (POSITIVES, _TIED))
    found = view.rank_sums(score.term, label, *sums, _lowest(flagged))
    return _at_cutoff(found[0] / found[1], score, -found[2])


def _in_top(view: View, label: Term, score: Variable, top: Number) -> tuple[Number, Number]:
    """Compute the probability of being positive and among the top scores, and that of being positive."""
    joint = view.joint(label)
    rate = joint.probability(joint.keys[:, 0] == 1)
    if len(joint) == 1:  # with one class, the order does not matter
        return rate * top, rate
    if _is_law(view, score):
        cutoff = _quantile(view, score.term, 1 - top)
        above, tied = (apply(relation, score.term, cutoff) for relation in (">", "="))
        shares = view.means(apply("and", label, above), above, apply("and", label, tied), tied)
        return shares[0] + (0 if shares[3].is_zero else (top - shares[1]) * shares[2] / shares[3]), rate
    room = apply("max", minus(apply("*", Constant.of(top), _ALL), _ABOVE), 0)
    taken = apply("*", POSITIVES, _if_any(_TIED, apply("min", apply("/", room, _TIED), 1)))
    return view.rank_sums(score.term, label, RankSum(apply("/", taken, _ALL)))[0], rate


@statistic("recall(top = 10%)", *RANKED, TOP, when="top", range=UNIT, interval=curves.recall_in_top)
def recall_in_top(view: View, label: Term, score: Variable, top: Number) -> Number:
    """The share of positives in this highest-scoring share of all rows. Ties are split as in `cvar`."""
    found, rate = _in_top(view, label, score, top)
    if rate.value == 0:
        raise Undefined(NO_POSITIVES)
    return found / rate


@statistic("precision(top = 10%)", *RANKED, TOP, when="top", range=UNIT, interval=curves.precision_in_top)
def precision_in_top(view: View, label: Term, score: Variable, top: Number) -> Number:
    """The share of those rows that are positive."""
    return _in_top(view, label, score, top)[0] / top


@statistic("lift(top = 10%)", *RANKED, TOP, range=NOT_NEGATIVE, interval=curves.lift)
def lift(view: View, label: Term, score: Variable, top: Number) -> Number:
    """That precision, over the share of all rows that are positive."""
    return recall_in_top(view, label, score, top) / top


def _predictive_value(view: View, label: Term, prediction: Term, prevalence: Number, empty: str) -> Number:
    """Apply Bayes' rule to the rate of a prediction where the label holds, and where it does not."""
    joint = view.joint(label, prediction)
    rates = []
    for truth in (1, 0):
        part = joint.where(joint.keys[:, 0] == truth)
        if len(joint) and not len(part):
            raise Undefined("only one class occurs")
        rates.append(part.probability(part.keys[:, 1] == 1))
    right, wrong = prevalence * rates[0], (1 - prevalence) * rates[1]
    if right.value == wrong.value == 0:
        raise Undefined(empty)
    return Number.stack([right, wrong]).shares()[0]


AT_PREVALENCE = Takes.LABEL, Takes.PREDICTION, Level("prevalence")


@statistic(
    "precision(prevalence = 5%)",
    *AT_PREVALENCE,
    when="prevalence",
    range=UNIT,
    interval=curves.predictive_value,
)
def precision_at_prevalence(view: View, label: Term, prediction: Term, prevalence: Number) -> Number:
    """The precision where this share is positive, from `recall` and `specificity` by Bayes' rule."""
    return _predictive_value(view, label, prediction, prevalence, "no prediction is positive")


def _npv_bounds(view: View, label: Term, prediction: Term, prevalence: Number) -> Estimate:
    return curves.predictive_value(view, apply("not", label), apply("not", prediction), 1 - prevalence)


@statistic("npv(prevalence = 5%)", *AT_PREVALENCE, when="prevalence", range=UNIT, interval=_npv_bounds)
def npv_at_prevalence(view: View, label: Term, prediction: Term, prevalence: Number) -> Number:
    """The `npv` there, likewise."""
    negative, cleared = apply("not", label), apply("not", prediction)
    return _predictive_value(view, negative, cleared, 1 - prevalence, "no prediction is negative")
