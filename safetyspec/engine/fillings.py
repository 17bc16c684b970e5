"""`missing: unknown`, where each way to fill the missing cells is a world.

A proportion is highest when each row is made a hit if it can be, and else is kept out of the denominator.
So two fillings give its exact range, which then is one more side of the boxes of worlds. That lets several
statistics vary more freely than they can, which is safe for a proof. A failure is checked in a real filling.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from safetyspec.core.diagnostics import listing
from safetyspec.core.functions import at_least
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.records import altered
from safetyspec.core.terms import TRUE, Constant, Term, all_of, apply, columns, look_up
from safetyspec.engine.filled import Cells, filled
from safetyspec.engine.reading import Reading
from safetyspec.spec.claims import Measure, Overall, measures
from safetyspec.spec.parts import Source, Spec
from safetyspec.statistics.registry import Answer, Count, Proportion
from safetyspec.statistics.support import OCCURS, POPULATED

if TYPE_CHECKING:
    from safetyspec.engine.evaluator import Evaluator

Filling = Mapping[str, Cells]  # by distribution
SIDE = (0.0, 1.0)  # from the lowest that a statistic can be to the highest
_MOST_CASES = 1000  # ways to fill one row, times the statistics that have a say in it


class Aim(NamedTuple):
    """A statistic that rises with the rows in `event`, and falls with the others that are `among`."""

    source: str
    event: Term
    among: Term
    side: str


def needed(spec: Spec) -> bool:
    return any(map(_unknown_cells, spec.sources.values()))


def _unknown_cells(source: Source) -> frozenset[str]:
    return source.distribution.unknown_cells if source.distribution else frozenset()


def _ways(source: Source, terms: Sequence[Term], statistics: int = 1) -> list[dict[str, Constant]]:
    """Each way to fill the cells of one row that the terms read."""
    names = sorted(columns(*terms) & _unknown_cells(source))
    sizes = [len(source.outline.variables[name].outcomes or ()) for name in names]
    if math.prod(sizes) * statistics > _MOST_CASES:
        raise Undefined(f"there are too many ways to fill the missing cells of {listing(names)}")
    codes = (map(Constant.of, range(size)) for size in sizes)
    return [dict(zip(names, way, strict=True)) for way in product(*codes)]


def _leaning(source: Source, leans: Sequence[tuple[Aim, int]]) -> Cells:
    """In each row, the way to fill it that does most to raise (1) or lower (-1) the statistics."""
    ways = _ways(source, [term for aim, _ in leans for term in (aim.event, aim.among)], len(leans))
    count = len(ways)
    gains = [
        apply("if", aim.among, apply("if", aim.event, (1 + sign) * count, (1 - sign) * count), count)
        for aim, sign in leans
    ]
    # Each way's gain is a multiple of their count, so the remainder of the best says which way it is.
    best = apply("max", *(filled(apply("+", nth, *gains), way) for nth, way in enumerate(ways)))
    rounds = 2 * len(leans) + 1
    return {name: look_up(best, [way[name].value for way in ways] * rounds) for name in ways[0]}


def uniform(terms: Mapping[str, Sequence[Term]], evaluator: "Evaluator") -> list[Filling]:
    """Fillings that between them put each row in every group that it can be in."""
    sources = evaluator.setting.spec.sources
    found: list[Filling] = []
    for name, own in terms.items():
        if _unknown_cells(sources[name]):
            ways = _ways(sources[name], [*own, _among(name, evaluator.view(name), evaluator)])
            found = [{**each, name: way} for each in found or [{}] for way in ways]
    return found or [{}]


def _among(name: str, view: View, evaluator: "Evaluator") -> Term:
    """That a row meets the view's condition, and the `where` that the model resolves as it is built."""
    distribution, events = evaluator.setting.spec.sources[name].distribution, list(view.condition.all_events)
    resolve = evaluator.narrowed(given=(), within=()).resolve

    def noting(term: Term) -> Term:
        events.append(resolve(term))
        return events[-1]

    assert distribution is not None
    distribution.model(noting)
    return all_of(events)


def read(measure: Measure, evaluator: "Evaluator") -> Reading:
    """A statistic, in a spec that has unknown cells."""
    if (aimed := _aimed(measure, evaluator)) is not None:
        return evaluator.measure(measure) if evaluator.setting.filling else _range(measure, aimed, evaluator)
    return evaluator.narrowed(filling={}).measure(measure)


def _aimed(measure: Measure, evaluator: "Evaluator") -> Proportion | None:
    """The proportion that the statistic rises with, if there is one and it reads unknown cells."""
    sources, name = evaluator.setting.spec.sources, measure.places[0].source
    for inner in measures(*measure.parts, past=(Overall,)) if sources[name].outline.sample else ():
        if columns(*inner.parts) & _unknown_cells(sources[inner.places[0].source]):
            raise Undefined(f"it is built on {inner.text}, which depends on the missing cells")
    if not (cells := _unknown_cells(sources[name])):
        return None
    views, arguments = evaluator.narrowed(filling={}).arguments(measure)
    if measure.statistic in (OCCURS, POPULATED):
        answer: Answer = Count(arguments[1] if measure.statistic is OCCURS else TRUE)
    else:
        answer = measure.statistic.function(*arguments)
    if not isinstance(answer, Proportion | Count):
        return None
    among = all_of(
        [answer.among if isinstance(answer, Proportion) else TRUE, _among(name, views[0], evaluator)]
    )
    return Proportion(answer.event, among) if columns(answer.event, among) & cells else None


def _range(measure: Measure, aimed: Proportion, evaluator: "Evaluator") -> Reading:
    setting, name = evaluator.setting, measure.places[0].source
    key = measure, setting.given, setting.within
    side = setting.aims[key].side if key in setting.aims else f"missing cells {len(setting.aims)}"
    aim = setting.aims[key] = Aim(name, aimed.event, aimed.among, side)
    if (known := ("extremes", key, aimed)) not in setting.shared:
        source = setting.spec.sources[name]
        anyhow = _ways(source, [aim.event, aim.among])[0]
        leans = ((aim, -1), (aim, 1), (aim._replace(event=TRUE), -1))
        ways = ({name: {**anyhow, **_leaning(source, [lean])}} for lean in leans)
        setting.shared[known] = together(lambda way: evaluator.narrowed(filling=way).read(measure), ways)
    extremes: list[Reading] = setting.shared[known]
    lowest, highest, _ = extremes  # the last has the fewest rows, so it is undefined if any filling is
    position = evaluator.world[side].number if side in evaluator.world else Number.exact(0.5).between(*SIDE)
    if position.reach is None and position.value in SIDE:
        return highest if position.value else lowest
    for each in extremes:
        if np.isnan(each.number.value):
            doubts = tuple(f"with some filling of the missing cells, {doubt}" for doubt in each.doubts)
            return Reading(UNDEFINED, doubts=doubts)
    number = _between(lowest.number, highest.number, position)
    number = at_least(number, 0.5) if measure.statistic.claim else number
    return Reading(number, rows=lowest.rows, doubts=lowest.doubts)


def _between(lowest: Number, highest: Number, position: Number) -> Number:
    number = lowest + position * (highest - lowest).snapped()
    if lowest.reach is None and highest.reach is None:
        return number
    # Confidence bounds rise with the proportion, so each moves from the one filling's to the other's.
    ends = zip(position.bounds, lowest.bounds, highest.bounds, strict=True)
    return number.between(*(first + share * (last - first) for share, first, last in ends))


def nearest(relaxed: "Evaluator") -> "Evaluator":
    """The real filling that leans each statistic the way it is in a world that has just been read."""
    setting, leans = relaxed.setting, dict[str, list[tuple[Aim, int]]]()
    for aim in setting.aims.values():
        if aim.side in relaxed.world and (sign := int(np.sign(relaxed.world[aim.side].value - 0.5))):
            leans.setdefault(aim.source, []).append((aim, sign))
    filling: dict[str, Cells] = {}
    for name, source in setting.spec.sources.items():
        filling[name] = dict.fromkeys(_unknown_cells(source), Constant(0.0))
        try:
            filling[name] = {**filling[name], **(_leaning(source, leans[name]) if name in leans else {})}
        except Undefined:  # too many to weigh, and any filling is a real one
            continue
    return altered(setting, filling=filling).at(relaxed.world)


def worded(evaluator: "Evaluator") -> list[str]:
    """The columns that a filling of this search is about."""
    sources, aims = evaluator.setting.spec.sources, evaluator.setting.aims.values()
    return sorted(
        {name for aim in aims for name in columns(aim.event, aim.among) & _unknown_cells(sources[aim.source])}
    )
