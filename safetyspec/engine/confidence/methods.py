"""Choose the confidence method for a statistic, from its declaration or from the form of its answer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from safetyspec.core.model import View
from safetyspec.core.ranges import UNIT, Range, intersection
from safetyspec.core.sampling import Sampling
from safetyspec.core.terms import Term, Variable, columns
from safetyspec.engine.imputation import ImputedModel
from safetyspec.engine.result import EvalResult
from safetyspec.spec.claims import Measure
from safetyspec.statistics.inference import ranges
from safetyspec.statistics.inference.binomial import proportion
from safetyspec.statistics.inference.estimate import NO_METHOD, Average, Estimate, Method, unbounded
from safetyspec.statistics.inference.mean import mean
from safetyspec.statistics.registry import Count, Mean, Proportion
from safetyspec.statistics.support import OUTCOMES_IN, OUTCOMES_OF, known_outcomes

G_TEST = Method("G-test", approximate=True)


def estimate(
    measure: Measure, arguments: Sequence[Any], on_rows: Callable[[], EvalResult], depends_on_interval: bool
) -> Estimate | None:
    """Estimate a statistic of a sample. Return None if it needs no bound, as for `count`."""
    view, statistic = arguments[0], measure.statistic
    views = [view] if isinstance(view, View) else [side.view for side in view if not side.fixed]
    if statistic in (OUTCOMES_OF, OUTCOMES_IN):
        return _cardinality(*arguments, seen=float(on_rows().number.bounds.low))
    answer = statistic.function(*arguments)
    if isinstance(answer, Count):
        return None
    supported = Sampling.ALL if isinstance(answer, Proportion | Mean) else statistic.designs
    for each in views:
        if obstacle := each.design.obstacle(supported):
            return unbounded(obstacle)
    match answer:
        case Proportion(event, among):
            return _unpaired_if_imputed(view, proportion(view, event, among, answer.predicted))
        case Mean(term, between):
            span = intersection(Range(*between), ranges.span(term, view))
            return _unpaired_if_imputed(view, mean(Average(view, term, span)))
    if (method := statistic.interval) is None and not measure.is_truth:
        return unbounded(f"{NO_METHOD}; `confidence: none` judges the rows as they are")
    if depends_on_interval:
        return unbounded(
            "only a proportion or a mean has a method over an interval; list some values instead"
        )
    return method(*arguments) if method and not measure.is_truth else _tested(on_rows())


def _cardinality(view: View, what: Term | Sequence[Variable], *, seen: float) -> Estimate | None:
    variables = [view.columns[name] for name in columns(what)] if isinstance(what, Term) else what
    if known_outcomes(variables) and not view.condition.all_events:
        return None
    return unbounded("the population may have outcomes that the rows do not", (seen, math.inf))


def _tested(result: EvalResult) -> Estimate:
    """Judge an exact claim about structure, which a G-test can refute and no sample can prove."""
    p_value = result.evidence.get("p_value")
    doubt = "no sample can show that this holds exactly, and a large p-value proves nothing"
    if not isinstance(p_value, float):
        if result.number.value == 0:
            doubt = "the G-test has nothing to go by, as it needs 5 expected rows in each cell"
        return Estimate(G_TEST, lambda alpha, growth: UNIT, doubt)
    return Estimate(G_TEST, lambda alpha, growth: (0.0, float(p_value > alpha)), doubt)


def _unpaired_if_imputed(view: View, found: Estimate) -> Estimate:
    """Keep a mean from row-by-row comparison if it reads missing cells, which each statistic imputes anew."""
    return replace(found, average=None) if isinstance(view.model, ImputedModel) else found
