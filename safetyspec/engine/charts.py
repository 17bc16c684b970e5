"""Choose and compute the charts for each requirement. They come after the verdicts, and change none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from safetyspec.core import outcomes
from safetyspec.core.charts import Chart, Trend
from safetyspec.core.diagnostics import Fault, Log
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.results import Result
from safetyspec.core.terms import TRUE, Term, Unknown, Variable, apply
from safetyspec.engine import measures
from safetyspec.engine.check import evaluator_for
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.scheduler import in_rounds
from safetyspec.spec import claims
from safetyspec.spec.bind.default_roles import DefaultRoles
from safetyspec.spec.bind.interface import Progress
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.spec.claims import TRENDS, GroupAggregate, Grouping, Measure, Named, WorldQuantifier
from safetyspec.statistics import charts
from safetyspec.statistics.binning import BINS
from safetyspec.statistics.registry import Finding, Role, Takes

Key = tuple[str, str | None]  # a result's `id` and `under`
Roles = Callable[[str], DefaultRoles]  # by distribution

MOST_CHARTS = 4  # of one requirement
_ABOUT_PRECISION = ("average_precision", "precision", "lift")


def draw(
    spec: Spec, results: Sequence[Result], roles: Roles, progress: Progress | None = None
) -> dict[Key, tuple[Chart, ...]]:
    """Compute the charts of the requirements that have results, sharing scans among them all."""
    judged: dict[Key, list[Result]] = {}
    for result in results:
        judged.setdefault((result.id, result.under), []).append(result)

    def of(key: Key, requirement: Requirement) -> tuple[Key, list[Chart]]:
        evaluator = evaluator_for(spec).narrowed(given=requirement.given)
        found = claims.measures(requirement.claim, past=(Named, WorldQuantifier))[:MOST_CHARTS]
        drawn = together(partial(_of_measure, requirement, evaluator, roles), found)
        trends = () if requirement.columns else _trends(requirement, judged[key])
        return key, [*trends, *filter(None, drawn)]

    tasks = [
        (each.declared.span, partial(of, key, each))
        for each in spec.requirements
        if (key := (each.declared.name, each.place)) in judged
    ]
    gathered: dict[Key, list[Chart]] = {}
    for key, drawn in in_rounds(tasks, spec, Log(), progress):
        gathered.setdefault(key, []).extend(drawn)
    return {key: tuple(dict.fromkeys(drawn))[:MOST_CHARTS] for key, drawn in gathered.items() if drawn}


def _of_measure(
    requirement: Requirement, evaluator: Evaluator, roles: Roles, measure: Measure
) -> Chart | None:
    """Chart a statistic over all its groups, unless that differs between worlds or cannot be computed."""
    if evaluator.context.unknowns([measure]):
        return None
    aggregates = (leaf for leaf in claims.walk(requirement.claim) if isinstance(leaf, GroupAggregate))
    enclosing = [each for each in aggregates if measure in claims.measures(each.term)]
    if any(each.given for each in enclosing):
        return None
    notes = ["all groups together"] * bool(requirement.for_each or enclosing)
    if requirement.given or any(place.given != TRUE for place in measure.places):
        notes.append("within the condition")
    notes += requirement.columns.values()
    with suppress(Undefined, Fault):
        return _chart(measure, evaluator, roles(measure.places[0].source), notes)
    return None


def _chart(measure: Measure, evaluator: Evaluator, roles: DefaultRoles, notes: list[str]) -> Chart | None:
    takes = measure.statistic.takes
    replaces_roles = any(map(measure.replaces, ("label", "prediction", "score", "class")))

    def titled(kind: str) -> str:
        return ", ".join([f"{kind} of {measure.text}" if replaces_roles else kind, *notes])

    match takes:
        case (Takes.SIDES, *_):
            _, (sides, *options) = measures.arguments(measure, evaluator)
            bins = dict(zip(takes[1:], options, strict=True)).get(BINS)
            first, second = map(_side_name, measure.places)
            names = (first, second) if first != second else ("first side", "second side")
            return charts.histograms(titled("Distributions"), names, sides, bins)
        case (Takes.AGREEMENT,) if roles.sides and measure.inputs[0] == roles.agreement:
            (view,), _ = measures.arguments(measure, evaluator)
            if roles.positive and roles.flagged and all(side.event for side in roles.sides):
                return charts.binary_matrix(titled("Confusion matrix"), view, roles.positive, roles.flagged)
            return charts.confusion_matrix(titled("Confusion matrix"), view, roles.sides)
        case (Takes.CLASSES, *_):
            _, (view, sides, *_) = measures.arguments(measure, evaluator)
            return charts.confusion_matrix(titled("Confusion matrix"), view, sides)
        case (Takes.LABEL, Takes.PREDICTION):
            _, (view, label, prediction) = measures.arguments(measure, evaluator)
            return charts.binary_matrix(titled("Confusion matrix"), view, label, prediction)
        case (Takes.LABEL, Takes.RANKING | Role("score"), *_):
            if evaluator.context.spec.sources[measure.places[0].source].schema.sample:
                return _of_score(measure, evaluator, roles, titled)
    return None


def _side_name(place: claims.Place) -> str:
    names = (each.name.removeprefix(f"{place.source}.") for each in place.variables)
    return f"{', '.join(names)} in {place.source}"


def _of_score(
    measure: Measure, evaluator: Evaluator, roles: DefaultRoles, titled: Callable[[str], str]
) -> Chart:
    _, (view, label, score, *options) = measures.arguments(measure, evaluator)
    if measure.statistic.takes[1] == Role("score"):
        return charts.calibration(titled("Calibration"), view, label, score, *options or [charts.BINS])
    flagged, rule = _cutoff(measure, view, label, score, options) if options else _prediction(measure, roles)
    (term,) = claims.terms_in(score)
    flagged = flagged and evaluator.resolve(flagged)
    if measure.statistic.name in _ABOUT_PRECISION:
        return charts.precision_recall(titled("Precision and recall"), view, label, term, flagged, rule)
    return charts.roc(titled("ROC curve"), view, label, term, flagged, rule)


def _cutoff(
    measure: Measure, view: View, label: Term, score: Variable, levels: list[Any]
) -> tuple[Term | None, str]:
    """Return the prediction at the cutoff that a statistic finds, and that prediction in words."""
    found = measure.statistic.function(view, label, score, *levels)
    cutoff = found.evidence.get("cutoff") if isinstance(found, Finding) else None
    if not isinstance(cutoff, float):
        return None, ""
    return apply(">=", score.term, cutoff), f"{score.name} >= {score.label(cutoff)}"


def _prediction(measure: Measure, roles: DefaultRoles) -> tuple[Term | None, str]:
    """Return the distribution's prediction, if the statistic reads its score and its class."""
    if roles.flagged is None or roles.score is None or measure.replaces("class"):
        return None, ""
    is_own = claims.terms_in(measure.inputs[1])[0] in (roles.score.term, roles.score.number)
    varies = any(isinstance(leaf, Unknown) for leaf in claims.walk(roles.flagged))
    return (roles.flagged, roles.rule) if is_own and not varies else (None, "")


def _trends(requirement: Requirement, results: Sequence[Result]) -> Iterator[Trend]:
    """Line up the values of ordered groups: those of `for_each`, or of the claim's one aggregate."""
    first = results[0]
    aggregates = [leaf for leaf in claims.walk(requirement.claim) if isinstance(leaf, GroupAggregate)]
    if by := requirement.for_each:
        groups = [{"group": each.group, "value": each.value} for each in results if each.group]
        shared = all(each.bounds == first.bounds for each in results if each.bounds)
        bounds = tuple(bound for _, bound in first.bounds if shared)
        if requirement.subject and (values := _in_order(by, groups, is_trend=False)):
            subject = requirement.subject.term
            name = subject.text if isinstance(subject, claims.Compound) else "The value"
            yield Trend(f"{name} by {by[0][1][0].name}", values, bounds, first.percent)
    elif len(aggregates) == 1:
        (leaf,) = aggregates
        compared: Any = first.evidence.get("groups", ())
        if values := _in_order(leaf.by, compared, leaf.kind in TRENDS):
            yield Trend(leaf.text, values)


def _in_order(
    by: Grouping, groups: Sequence[Mapping[str, Any]], is_trend: bool
) -> tuple[tuple[str, float | None], ...]:
    """Sort the values of groups by their one variable. Return none unless it is ordered."""
    variable, *others = by[0][1]
    if others or not (is_trend or variable.ordered or variable.spelt or variable.date is not None):
        return ()
    ranked = {}
    for group in groups:
        (label,) = group["group"].values()
        if (rank := _rank(variable, label)) is not None:
            ranked[rank] = label, group["value"]
    is_line = len(ranked) == len(groups) and sum(value is not None for _, value in ranked.values()) > 2
    return tuple(ranked[rank] for rank in sorted(ranked)) if is_line else ()


def _rank(variable: Variable, label: str) -> float | None:
    if variable.outcomes is None or variable.ordered or variable.spelt:
        return variable.value_of(label)
    return outcomes.day(label) if variable.number is None else outcomes.number(label)
