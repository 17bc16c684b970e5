"""Several classes"""

from collections.abc import Callable
from functools import partial
from operator import call

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.functions import sqrt
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import Number
from safetyspec.core.ranges import NOT_NEGATIVE, UNIT
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import Term, Variable, apply, minus
from safetyspec.statistics.confusion import ClassProportions, Confusion, Labelings
from safetyspec.statistics.inference import agreement
from safetyspec.statistics.inference.estimate import Ends, Estimate
from safetyspec.statistics.predictions import demand_probabilities, demand_within
from safetyspec.statistics.registry import (
    STATISTICS,
    Declared,
    Finding,
    Mean,
    Option,
    Proportion,
    Takes,
    statistic,
)

ClassScores = tuple[tuple[Variable, Term], ...]  # the event that the label is a class, and that class's score

AVERAGE = Option("average", ("macro",))
MACRO = Takes.CLASSES, AVERAGE
SUM_TOLERANCE = 1e-3
MOST_RANKS = 1000


def _macro(
    confusion: Confusion,
    per_class: Callable[[ClassProportions[Number]], Number],
    lacking: str,
    count: int | None = None,
) -> Finding:
    """Average a statistic over the first `count` classes. It is undefined for one that is never `lacking`."""
    values = per_class(confusion.shares)[:count]
    if np.isnan(values.value).any():
        absent = confusion.described(int(np.isnan(values.value).argmax()))
        raise Undefined(f"{absent} is never {lacking}, so it has no value to average")
    by_class = dict(zip(confusion.names, values.value.tolist(), strict=False))
    return Finding(values.sum() / len(values), evidence={} if confusion.is_private else {"classes": by_class})


@statistic(
    "recall(average = macro)",
    *MACRO,
    when="average",
    range=UNIT,
    interval=agreement.macro_recall,
    designs=Sampling.UNITS,
)
def macro_recall(view: View, labelings: Labelings, average: str) -> Finding:
    """The mean recall of the classes that are declared or occur on either side; undefined if one's is."""
    return _macro(Confusion.of(view, labelings), ClassProportions.recalls, "the label")


@statistic(
    "precision(average = macro)",
    *MACRO,
    when="average",
    range=UNIT,
    interval=agreement.macro_precision,
    designs=Sampling.UNITS,
)
def macro_precision(view: View, labelings: Labelings, average: str) -> Finding:
    """Their mean precision, likewise."""
    return _macro(Confusion.of(view, labelings), ClassProportions.precisions, "predicted")


@statistic(
    "f1(average = macro)",
    *MACRO,
    when="average",
    range=UNIT,
    interval=agreement.macro_f1,
    designs=Sampling.UNITS,
)
def macro_f1(view: View, labelings: Labelings, average: str) -> Finding:
    """Their mean `f1`, likewise."""
    return _macro(Confusion.of(view, labelings), ClassProportions.f1_scores, "the label or the prediction")


@statistic(
    "balanced_accuracy",
    Takes.CLASSES,
    when=Takes.CLASSES,
    range=UNIT,
    interval=agreement.macro_recall,
    designs=Sampling.UNITS,
)
def mean_recall(view: View, labelings: Labelings) -> Finding:
    """Without `positive` or `class`, the mean recall of the label's classes."""
    confusion = Confusion.of(view, labelings)
    return _macro(confusion, ClassProportions.recalls, "the label", confusion.of_label)


@statistic("kappa", Takes.CLASSES, range=(-1.0, 1.0), interval=agreement.kappa, designs=Sampling.UNITS)
def cohens_kappa(view: View, labelings: Labelings) -> Number:
    """Cohen's agreement beyond chance, unweighted."""
    found = Confusion.of(view, labelings).shares.kappa()
    if np.isnan(found.value):
        raise Undefined("only one class occurs")
    return found


@statistic("mcc", Takes.CLASSES, range=(-1.0, 1.0), interval=agreement.matthews, designs=Sampling.UNITS)
def matthews_correlation(view: View, labelings: Labelings) -> Number:
    """Matthews' correlation of label and prediction. It is undefined where either has one class."""
    shares = Confusion.of(view, labelings).shares
    for role, p in (("label", shares.labels), ("prediction", shares.predictions)):
        if np.count_nonzero(p.value) == 1:
            raise Undefined(f"every {role} is the same class")
    return shares.matthews(lambda square: sqrt(square.clipped(*NOT_NEGATIVE)))


def _demand_scores(view: View, classes: ClassScores) -> None:
    """Refuse a label that is none of the classes with a score."""
    joint = view.joint(apply("or", *(is_class.term for is_class, _ in classes)))
    if np.any(joint.keys[:, 0] == 0):
        hint = "list every class under score, spelt as in the label"
        raise Fault("no-score", "the label has a class that has no score", hint=hint)


def _demand_sum_of_one(view: View, scores: list[Term]) -> None:
    def refusal(found: str) -> Fault:
        message = f"the scores of the classes must sum to 1 within {SUM_TOLERANCE}, and sum to {found}"
        return Fault("score-sum", message, hint="auc and top_k_accuracy take scores on any scale")

    doubt = "the scores of the classes may not sum to 1"
    demand_within(view, apply("+", *scores), 1 - SUM_TOLERANCE, 1 + SUM_TOLERANCE, refusal, doubt)


def _demand_distribution(view: View, classes: ClassScores) -> None:
    """Refuse scores that are not a probability for each class."""
    scores = [score for _, score in classes]
    checks = [partial(_demand_scores, view, classes), partial(_demand_sum_of_one, view, scores)]
    checks += [partial(demand_probabilities, view, score) for score in scores]
    together(call, checks)


@statistic("log_loss", Takes.CLASS_SCORES, when=Takes.CLASS_SCORES, range=NOT_NEGATIVE)
def categorical_log_loss(view: View, classes: ClassScores) -> Mean:
    """With a score for each class, the mean of −ln (that of the label). They must sum to 1 within 0.001."""
    _demand_distribution(view, classes)
    losses = (apply("if", is_class.term, apply("neg", apply("ln", score)), 0) for is_class, score in classes)
    return Mean(apply("max", *losses), NOT_NEGATIVE)


@statistic("brier", Takes.CLASS_SCORES, when=Takes.CLASS_SCORES, range=(0.0, 2.0))
def categorical_brier(view: View, classes: ClassScores) -> Mean:
    """With a score for each class, the sum of the classes' `brier`. They must sum to 1 within 0.001."""
    _demand_distribution(view, classes)
    squares = (apply("^", minus(score, is_class.term), 2) for is_class, score in classes)
    return Mean(apply("+", *squares), (0.0, 2.0))


def _macro_auc_bounds(view: View, classes: ClassScores, average: str) -> Estimate:
    """Average the classes' bounds. Adding their margins in full allows for any correlation between them."""
    method = STATISTICS["auc"].interval
    assert method is not None
    parts = together(lambda each: method(view, each[0].term, each[1]), classes)

    def bounds(alpha: float, growth: float) -> Ends:
        low, high = np.clip([part.bounds(alpha, growth) for part in parts], *UNIT).mean(axis=0)
        return low, high

    return Estimate(parts[0].method, bounds, next(filter(None, (part.doubt for part in parts)), None))


@statistic(
    "auc(average = macro)",
    Takes.CLASS_SCORES,
    AVERAGE,
    when="average",
    range=UNIT,
    interval=_macro_auc_bounds,
)
def macro_auc(view: View, classes: ClassScores, average: str) -> Finding:
    """With a score for each class, the mean `auc` of each against the rest."""

    def against_the_rest(is_class: Variable, score: Term) -> Number:
        try:
            return view.placements(score, is_class.term).mean
        except Undefined as why:
            raise Undefined(f"for {is_class.name} against the rest, {why}") from None

    _demand_scores(view, classes)
    values = Number.stack(together(lambda each: against_the_rest(*each), classes))
    by_class = {
        is_class.name: value for (is_class, _), value in zip(classes, values.value.tolist(), strict=True)
    }
    return Finding(values.sum() / len(values), evidence={"classes": by_class})


def _range_of_top_k(declared: Declared, classes: ClassScores, k: int) -> tuple[float, float]:
    return (1.0, 1.0) if k >= len(classes) else UNIT


@statistic(
    "top_k_accuracy(k = 2)",
    Takes.CLASS_SCORES,
    Option("k", int, (1, MOST_RANKS), default=2),
    range=UNIT,
    range_of=_range_of_top_k,
)
def top_k_accuracy(view: View, classes: ClassScores, k: int) -> Proportion:
    """With a score for each class, how often the label is among the k highest. A tie at rank k is a miss."""
    _demand_scores(view, classes)
    own = apply("+", *(apply("if", is_class.term, score, 0) for is_class, score in classes))
    rank = apply("+", *(apply(">=", score, own) for _, score in classes))
    return Proportion(apply("<=", rank, k))
