"""Runs a claim through every world, and finds the worst."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from safetyspec.core import functions, limits
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.figures import assignments, figure
from safetyspec.core.model import together
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.results import Json, Verdict
from safetyspec.core.terms import TRUE, Constant, Term, Unknown
from safetyspec.engine.reading import Reading, merged, verdict
from safetyspec.spec.claims import Overall, natural_range
from safetyspec.spec.parts import Continuum, Finite, Spec, dependencies

if TYPE_CHECKING:
    from safetyspec.engine.evaluator import Evaluator, Setting, World

SEVERITY: Mapping[Verdict, int] = {"fail": 0, "inconclusive": 1, "pass": 2}


@dataclass(frozen=True)
class Survey:
    """What a claim does over all worlds."""

    verdict: Verdict
    worst: "Evaluator"  # in the worst world found, which is a single one
    range: tuple[float, float] | None = None  # of the subject, if there are unknowns
    evidence: Mapping[str, Json] | None = None
    reasons: tuple[str, ...] = ()


def unknowns(terms: Iterable[Term], setting: "Setting") -> list[str]:
    """Those that the terms depend on, in the order of the spec. `possible` and its kin have their own."""
    spec = setting.spec
    found = dependencies([*terms, *setting.terms], spec.sources, past=(Overall,))
    names = {leaf.name for leaf in found if isinstance(leaf, Unknown)}
    return [name for name in spec.unknowns if name in names]


def covering(terms: Iterable[Term], setting: "Setting") -> list["World"]:
    """Each combination of the finite unknowns, with the intervals as one whole box."""
    domains = {name: setting.spec.unknowns[name] for name in unknowns(terms, setting)}
    finite = {name: domain.count for name, domain in domains.items() if isinstance(domain, Finite)}
    if (count := math.prod(finite.values())) > limits.WORLDS:
        shown = f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"
        raise Fault(
            "too-large", f"{listing(finite)} make {shown} worlds, past the limit of {limits.WORLDS:,}"
        )
    intervals = {name: domain for name, domain in domains.items() if isinstance(domain, Continuum)}
    box = {
        name: Constant.of(Number.unknown(*ends, side, len(intervals)))
        for side, (name, ends) in enumerate(intervals.items())
    }
    choices = ([Constant(float(code)) for code in range(count)] for count in finite.values())
    return [dict(zip(finite, codes, strict=True)) | box for codes in product(*choices)]


def described(world: "World", spec: Spec) -> dict[str, float | str]:
    def shown(name: str) -> float | str:
        domain, value = spec.unknowns[name], world[name].value
        return domain.values[int(value)] if isinstance(domain, Finite) else value

    return {name: shown(name) for name in spec.unknowns if name in world}


def survey(claim: Term, subject: Term | None, setting: "Setting", provided: Term = TRUE) -> Survey:
    """Judge a claim in each world in which `provided` holds."""
    worlds = covering([claim, provided], setting)
    if worlds == [{}]:
        only = setting.at({})
        return Survey(verdict(only.number(claim)), only)

    def judge(world: "World") -> tuple[tuple[int, float], float]:
        evaluator = setting.at(world)
        truth, applies = together(evaluator.number, (claim, provided))
        if verdict(applies) == "fail":
            return (len(SEVERITY), 0.0), math.nan
        margin = float(np.nan_to_num(evaluator.margin(claim).value))
        return (SEVERITY[verdict(truth)], margin), math.nan if subject is None else float(
            evaluator.number(subject)
        )

    standings, values = zip(*together(judge, worlds), strict=True)
    worst = setting.at(worlds[standings.index(min(standings))])
    defined = [value for value in values if not math.isnan(value)]
    found = Survey(verdict(worst.number(claim)), worst, (min(defined), max(defined)) if defined else None)
    failing = [
        described(world, setting.spec) for world, (rank, _) in zip(worlds, standings, strict=True) if not rank
    ]
    if not failing:
        return found
    by_unknown = {name: list(dict.fromkeys(world[name] for world in failing)) for name in failing[0]}
    shown = (f"{name} = {listing(map(_spelt, values), 'or')}" for name, values in by_unknown.items())
    reason = f"fails in {len(failing):,} of {len(worlds):,} worlds, with {'; '.join(shown)}"
    return replace(found, evidence={"failing_values": by_unknown}, reasons=(reason,))


def _spelt(value: float | str) -> str:
    return value if isinstance(value, str) else figure(value, digits=6)


def overall(leaf: Overall, setting: "Setting") -> Reading:
    """`possible`, `lowest`, `highest` or `cardinality`, each of which ranges over the worlds afresh."""
    worlds = covering(leaf.parts, setting)

    def look(world: "World") -> tuple[Reading, Reading]:
        what, provided = together(setting.at(world).reading, (leaf.term, leaf.provided))
        return what, provided

    seen = [(world, *pair) for world, pair in zip(worlds, together(look, worlds), strict=True)]
    seen = [(world, what, provided) for world, what, provided in seen if verdict(provided.number) != "fail"]
    parts = [part for _, *pair in seen for part in pair]
    if not seen or (leaf.kind != "possible" and all(verdict(each.number) != "pass" for _, _, each in seen)):
        doubts = (
            f"{leaf.text} is undefined: its condition holds in no world",
            *merged(UNDEFINED, parts).doubts[:1],
        )
        return Reading(UNDEFINED, doubts=doubts)
    values = Number.stack([what.number for _, what, _ in seen])
    applies = Number.stack([provided.number for _, _, provided in seen])
    if leaf.kind == "cardinality":
        assert leaf.variable is not None
        keys = np.array([float(setting.at(world).number(leaf.variable.term)) for world, _, _ in seen])
        sure, maybe = (
            len(set(keys[mask].tolist())) for mask in (values.bounds.low == 1, values.bounds.high != 0)
        )
        number, decisive = (
            Number.exact(sure) if sure == maybe else Number.exact(sure).between(sure, maybe),
            None,
        )
    elif leaf.kind == "possible":
        number, decisive = _any(functions.both(applies, values), applies)
    else:
        sign = 1.0 if leaf.kind == "lowest" else -1.0
        floor = min(sign * end for end in natural_range(leaf.term))
        number, decisive = _least(values if sign > 0 else -values, applies, floor)
        number = number if sign > 0 else -number
    whole = merged(number, parts)
    reading = Reading(number, rows=whole.rows, cautions=whole.cautions[:3], doubts=whole.doubts[:3])
    if decisive is None:
        return reading
    world, what, _ = seen[decisive]
    where = (f"{leaf.text} is reached with {assignments(described(world, setting.spec))}",) if world else ()
    return replace(
        what, number=number, reasons=where + what.reasons, cautions=reading.cautions, doubts=reading.doubts
    )


def _any(truths: Number, applies: Number) -> tuple[Number, int | None]:
    """Whether some world makes it true, and which."""
    if len(sure := np.flatnonzero(truths.bounds.low == 1)):
        return Number.exact(1), int(sure[0])
    impossible = np.all(truths.bounds.high == 0) and np.any(applies.bounds.low == 1)
    return Number.exact(0) if impossible else UNDEFINED, None


def _least(values: Number, applies: Number, floor: float) -> tuple[Number, int | None]:
    """A world whose value is undefined could have any, so it widens the answer down to `floor`."""
    low, high = values.bounds
    sure = np.flatnonzero((applies.bounds.low == 1) & ~np.isnan(values.value))
    if not len(sure):
        return UNDEFINED, None
    best = int(sure[np.argmin(values.value[sure])])
    if len(sure) == len(values) and values.reach is None:
        return values[best], best
    return values[best].between(np.min(np.where(np.isnan(low), floor, low)), np.fmin.reduce(high[sure])), best
