"""Evaluate under `missing: unknown`, where each imputation of the missing cells is a world.

A proportion is highest when each row is made a hit if it can be, and else is kept out of the denominator.
So two imputations give its exact range (Manski's bounds), which becomes one more side of the boxes of worlds.
That relaxation lets several statistics vary independently, which is safe for a proof. A counterexample
counts only once a single imputation attains it.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from safetyspec.core.diagnostics import listing
from safetyspec.core.functions import at_least
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.terms import TRUE, Constant, Term, all_of, apply, columns, look_up
from safetyspec.engine.evaluator import Evaluator, Handler
from safetyspec.engine.imputation import Cells, Imputation, ImputationTarget, impute
from safetyspec.engine.measures import arguments
from safetyspec.engine.result import EvalResult
from safetyspec.spec.bound import BoundDistribution
from safetyspec.spec.claims import Measure, WorldQuantifier, measures
from safetyspec.statistics.registry import Answer, Count, Proportion
from safetyspec.statistics.support import OCCURS, POPULATED

SIDE = (0.0, 1.0)  # from the lowest that a statistic can be to the highest
_MOST_CASES = 1000  # imputations of one row, times the statistics that read it


def _unknown_cells(source: BoundDistribution) -> frozenset[str]:
    return source.distribution.unknown_cells if source.distribution else frozenset()


def _ways(source: BoundDistribution, terms: Sequence[Term], statistics: int = 1) -> list[dict[str, Constant]]:
    """List the imputations of the cells of one row that the terms read."""
    names = sorted(columns(*terms) & _unknown_cells(source))
    sizes = [len(source.schema.variables[name].outcomes or ()) for name in names]
    if math.prod(sizes) * statistics > _MOST_CASES:
        raise Undefined(f"there are too many ways to fill the missing cells of {listing(names)}")
    codes = (map(Constant.of, range(size)) for size in sizes)
    return [dict(zip(names, way, strict=True)) for way in product(*codes)]


def _extremal(source: BoundDistribution, pushes: Sequence[tuple[ImputationTarget, int]]) -> Cells:
    """Choose in each row the imputation that most raises (1) or lowers (-1) the statistics."""
    ways = _ways(source, [term for target, _ in pushes for term in (target.event, target.among)], len(pushes))
    count = len(ways)
    gains = [
        apply("if", target.among, apply("if", target.event, (1 + sign) * count, (1 - sign) * count), count)
        for target, sign in pushes
    ]
    # Each way's gain is a multiple of their count, so the remainder of the best says which way it is.
    best = apply("max", *(impute(apply("+", nth, *gains), way) for nth, way in enumerate(ways)))
    rounds = 2 * len(pushes) + 1
    return {name: look_up(best, [way[name].value for way in ways] * rounds) for name in ways[0]}


def uniform(terms: Mapping[str, Sequence[Term]], evaluator: Evaluator) -> list[Imputation]:
    """List constant imputations that between them put each row in every group that it can be in."""
    sources = evaluator.context.spec.sources
    found: list[Imputation] = []
    for name, own in terms.items():
        if _unknown_cells(sources[name]):
            ways = _ways(sources[name], [*own, _among(name, evaluator.view(name), evaluator)])
            found = [{**each, name: way} for each in found or [{}] for way in ways]
    return found or [{}]


def _among(name: str, view: View, evaluator: Evaluator) -> Term:
    """Build the event that a row meets the view's condition and the distribution's `where`."""
    distribution, events = evaluator.context.spec.sources[name].distribution, list(view.condition.all_events)
    resolve = evaluator.unrestricted().resolve

    def noting(term: Term) -> Term:
        events.append(resolve(term))
        return events[-1]

    assert distribution is not None
    distribution.model(noting)
    return all_of(events)


def over_imputations(compute: Handler, measure: Measure, evaluator: Evaluator) -> EvalResult:
    """Extend a handler that computes a statistic in one imputation to the range over all of them."""
    if not evaluator.context.has_unknown_cells:
        return compute(measure, evaluator)
    if (targeted := _targeted(measure, evaluator)) is None:
        return compute(measure, evaluator.narrowed(imputation={}))
    return (
        compute(measure, evaluator) if evaluator.context.imputation else _range(measure, targeted, evaluator)
    )


def _targeted(measure: Measure, evaluator: Evaluator) -> Proportion | None:
    """Find the proportion that the statistic rises with, if there is one and it reads unknown cells."""
    sources, name = evaluator.context.spec.sources, measure.places[0].source
    for inner in measures(*measure.parts, past=(WorldQuantifier,)) if sources[name].schema.sample else ():
        if columns(*inner.parts) & _unknown_cells(sources[inner.places[0].source]):
            raise Undefined(f"it is built on {inner.text}, which depends on the missing cells")
    if not (cells := _unknown_cells(sources[name])):
        return None
    views, inputs = arguments(measure, evaluator.narrowed(imputation={}))
    if measure.statistic in (OCCURS, POPULATED):
        answer: Answer = Count(inputs[1] if measure.statistic is OCCURS else TRUE)
    else:
        answer = measure.statistic.function(*inputs)
    if not isinstance(answer, Proportion | Count):
        return None
    among = all_of(
        [answer.among if isinstance(answer, Proportion) else TRUE, _among(name, views[0], evaluator)]
    )
    return Proportion(answer.event, among) if columns(answer.event, among) & cells else None


def _range(measure: Measure, targeted: Proportion, evaluator: Evaluator) -> EvalResult:
    """Interpolate between a statistic's extremes, by the world's position on the statistic's side."""
    name, targets = measure.places[0].source, evaluator.targets
    key = evaluator.context.key(measure)
    side = targets[key].side if key in targets else f"missing cells {len(targets)}"
    target = targets[key] = ImputationTarget(name, targeted.event, targeted.among, side)
    if (extremes := evaluator.cache.extremes.get((key, targeted))) is None:
        source = evaluator.context.spec.sources[name]
        arbitrary = _ways(source, [target.event, target.among])[0]
        pushes = ((target, -1), (target, 1), (target._replace(event=TRUE), -1))
        ways = ({name: {**arbitrary, **_extremal(source, [push])}} for push in pushes)
        extremes = together(lambda way: evaluator.narrowed(imputation=way).read(measure), ways)
        evaluator.cache.extremes[key, targeted] = extremes
    lowest, highest, _ = extremes  # the last has the fewest rows, so it is undefined if any imputation is
    position = evaluator.world[side].number if side in evaluator.world else Number.exact(0.5).between(*SIDE)
    if position.enclosure is None and position.value in SIDE:
        return highest if position.value else lowest
    for each in extremes:
        if np.isnan(each.number.value):
            doubts = tuple(f"with some filling of the missing cells, {doubt}" for doubt in each.doubts)
            return EvalResult(UNDEFINED, doubts=doubts)
    number = _between(lowest.number, highest.number, position)
    number = at_least(number, 0.5) if measure.statistic.claim else number
    return EvalResult(number, rows=lowest.rows, doubts=lowest.doubts)


def _between(lowest: Number, highest: Number, position: Number) -> Number:
    number = lowest + position * (highest - lowest).flush_to_zero()
    if lowest.enclosure is None and highest.enclosure is None:
        return number
    # Confidence bounds rise with the proportion, so each moves from the one imputation's to the other's.
    ends = zip(position.bounds, lowest.bounds, highest.bounds, strict=True)
    return number.between(*(first + share * (last - first) for share, first, last in ends))


def nearest(relaxed: Evaluator) -> Evaluator:
    """Round a relaxed solution to one imputation that pushes each statistic towards its relaxed value."""
    pushes: dict[str, list[tuple[ImputationTarget, int]]] = {}
    for target in relaxed.targets.values():
        if target.side in relaxed.world and (sign := int(np.sign(relaxed.world[target.side].value - 0.5))):
            pushes.setdefault(target.source, []).append((target, sign))
    imputation: dict[str, dict[str, Term]] = {}
    for name, source in relaxed.context.spec.sources.items():
        imputation[name] = dict.fromkeys(_unknown_cells(source), Constant(0.0))
        if name in pushes:
            with suppress(Undefined):  # too many to compare, and any imputation is attainable
                imputation[name].update(_extremal(source, pushes[name]))
    return replace(relaxed, context=replace(relaxed.context, imputation=imputation))


def imputed_columns(evaluator: Evaluator) -> list[str]:
    """List the columns whose missing cells the current search imputes."""
    sources, names = evaluator.context.spec.sources, set[str]()
    for target in evaluator.targets.values():
        names |= columns(target.event, target.among) & _unknown_cells(sources[target.source])
    return sorted(names)
