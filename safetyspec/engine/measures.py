"""Compute a statistic: resolve its arguments, call its function, and count the rows behind the answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from safetyspec.core.batch import members
from safetyspec.core.figures import counted, figure
from safetyspec.core.joint import Undefined
from safetyspec.core.model import Size, View, together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.terms import TRUE, Term
from safetyspec.engine import unseen
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.notes import DroppedRows
from safetyspec.engine.result import EvalResult
from safetyspec.spec.claims import Measure, terms_in, with_terms
from safetyspec.statistics.registry import Answer, Count, Finding, Mean, Proportion, Side
from safetyspec.statistics.support import OCCURS


def compute(measure: Measure, evaluator: Evaluator) -> EvalResult:
    """Compute a statistic in one world and one imputation."""
    views, inputs = arguments(measure, evaluator)
    result = _answered(measure, views, measure.statistic.function(*inputs), evaluator)
    number = result.number.clipped(*measure.statistic.range)
    if measure.statistic.range[0] == 0 and measure.statistic.unit and number.error < 1e-6:
        number = number.flush_to_zero()
    if np.isnan(number.value) and not (result.reasons or result.doubts):
        raise Undefined("it comes to 0/0, or to infinity minus infinity")
    if measure.statistic is OCCURS and (number.is_zero if members(number) is None else not number.bounds.low):
        unseen.rule_out(measure, views[0], inputs[1], evaluator)
    if measure.positive is not None:
        note = f"{measure.text} is of the class {measure.positive} against the rest"
        result = replace(
            result, evidence={**result.evidence, "class": measure.positive}, reasons=(note, *result.reasons)
        )
    cautions = dict.fromkeys(note for leaf in measure.inner for note in evaluator.read(leaf).cautions)
    return replace(result, number=number, cautions=(*result.cautions, *cautions))


def arguments(measure: Measure, evaluator: Evaluator) -> tuple[list[View], list[Any]]:
    """Return the view of each place, and the arguments of the statistic's function."""
    together(evaluator.number, measure.inner)
    inputs = with_terms(measure.inputs, evaluator.resolve)
    sides = []
    for place in measure.places:
        own = evaluator.unrestricted() if place.whole else evaluator
        variables, strata = with_terms((place.variables, place.strata), own.resolve)
        view = own.view(place.source, terms_in((inputs, variables, strata)))
        sides.append(Side(view.given(own.resolve(place.given)), variables, strata))
    return [side.view for side in sides], measure.statistic.arguments(sides, inputs, measure.tolerant)


def _answered(measure: Measure, views: list[View], answer: Answer, evaluator: Evaluator) -> EvalResult:
    """Turn what a statistic's function returned into a result."""
    view = views[0]
    match answer:
        case Proportion(event, among, empty):
            joint = (view := view.given(among)).joint(event)
            if empty and not len(joint) and len(views[0].joint()):
                raise Undefined(empty)
            inside = joint.keys[:, 0] == 1
            hits = None if joint.counts is None else int(joint.counts[inside].sum())
            result = EvalResult(joint.probability(inside), hits=hits)
        case Count(event):
            joint = view.joint(event)
            inside = joint.keys[:, 0] == 1
            assert joint.counts is not None
            certain = joint.weight.enclosure is None
            result = EvalResult(
                Number.exact(joint.counts[inside].sum()) if certain else joint.weight[inside].sum()
            )
        case Mean(term):
            result = EvalResult(view.means(term)[0])
        case Finding(number, divergence, evidence, reasons):
            result = EvalResult(number, divergence, evidence=evidence, reasons=reasons)
        case _:
            result = EvalResult(answer)
    sources, places = evaluator.context.spec.sources, zip((view, *views[1:]), measure.places, strict=True)
    samples = [each for each, place in places if sources[place.source].schema.sample]
    event = answer.event if isinstance(answer, Proportion | Count) else TRUE
    return _with_rows(result, measure, samples, event)


def _with_rows(result: EvalResult, measure: Measure, samples: Sequence[View], event: Term) -> EvalResult:
    """Add the rows used and the rows dropped. `event` is that of a proportion or a count."""
    try:
        sizes = [size for size in together(View.size, samples) if size is not None]
    except Undefined:  # they differ over a box of worlds
        sizes = []
    if not sizes:
        return replace(result, hits=None)
    evidence, cautions = dict(result.evidence), result.cautions
    if dropped := sum(size.dropped for size in sizes):
        evidence["dropped_rows"] = dropped
    if own := dropped - sum(size.ungrouped for size in sizes):  # the groups report the others, once
        known = 0 if event == TRUE else samples[0].model.dropped_in(event, samples[0].condition)
        if known:
            evidence["dropped_hits"] = known
        cautions += (DroppedRows(measure.text, own, known),)
    rows = sizes[0].rows
    if thin := next((size for size in sizes if size.mostly_dropped), None):
        doubt = _mostly_dropped(result, measure, thin)
        return EvalResult(UNDEFINED, rows=rows, evidence=evidence, cautions=cautions, doubts=(doubt,))
    # With sampling weights, the value is not the ratio of two counts.
    hits = result.hits if sizes[0].effective == rows else None
    if hits is not None:
        evidence["hits"] = hits
    return replace(result, hits=hits, rows=rows, evidence=evidence, cautions=cautions)


def _mostly_dropped(result: EvalResult, measure: Measure, size: Size) -> str:
    text = f"{measure.text} loses more than half of its rows to missing cells"
    if not measure.statistic.claim:
        text += f", and is {figure(float(result.number))} on the {counted(size.rows, 'row')} left"
    return f"{text}; to judge only the rows that have a cell x, write where: not missing(x)"
