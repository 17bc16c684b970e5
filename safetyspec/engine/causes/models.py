"""Explain a claim about a model: the outcomes that carry its value, its unknowns, and its separations."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from safetyspec.core import separation
from safetyspec.core.explanation import Contribution, Sensitivity
from safetyspec.core.graph import Graph
from safetyspec.core.joint import Undefined
from safetyspec.core.model import View, together
from safetyspec.core.separation import Separation
from safetyspec.core.terms import Constant, Term, Variable, columns
from safetyspec.engine.causes.subject import Subject
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.measures import arguments
from safetyspec.spec.bound import Continuum, Finite
from safetyspec.spec.claims import measures
from safetyspec.statistics import STATISTICS, structure

_MOST_VARIABLES, _MOST_OUTCOMES = 8, 3  # that are listed, and of each
_MOST_TRIED = 200  # variables, and outcomes of one: each outcome costs an inference
_POINTS = 9  # at which an interval is tried


def contributions(view: View, term: Term) -> list[Contribution]:
    """Split a mean by the outcomes of each variable, first that which explains most of its variance."""
    whole = float(view.means(term)[0])
    if not whole or not math.isfinite(whole):
        return []
    splits = together(lambda variable: _split(view, term, variable, whole), _upstream(view, term))

    def explained(parts: list[Contribution]) -> float:
        return sum(each.probability * (each.value / whole - 1) ** 2 for each in parts)

    telling = sorted((parts for parts in splits if explained(parts) > 1e-18), key=explained, reverse=True)
    largest = (sorted(parts, key=lambda each: -each.share) for parts in telling[:_MOST_VARIABLES])
    return [each for parts in largest for each in parts[:_MOST_OUTCOMES] if each.share > 0]


def _upstream(view: View, term: Term) -> list[Variable]:
    """List the variables with a few outcomes: of a network, the nearest of those that lead to the term."""
    names = list(view.columns)
    if view.graph is not None:
        read = columns(term, *view.condition.all_events) & view.graph.parents.keys()
        names = sorted(view.graph.ancestors(read), key=view.graph.position.__getitem__, reverse=True)
    variables = (view.columns[name] for name in names[:_MOST_TRIED])
    few = [each for each in variables if each.outcomes and len(each.outcomes) <= _MOST_TRIED]
    # Where the term is of one yes/no variable, that it carries everything is no news.
    return [each for each in few if each.event is None or columns(each.term) != columns(term)] or few


def _split(view: View, term: Term, variable: Variable, whole: float) -> list[Contribution]:
    parts = []
    joint = view.joint(variable.term)
    for (code,), p in zip(joint.keys.tolist(), joint.p.value.tolist(), strict=True):
        if p > 0:
            value = float(view.within([variable.term], [code]).means(term)[0])
            parts.append(Contribution(variable.name, variable.label(code), p, value, p * value / whole))
    return parts


def influences(subject: Subject) -> list[Sensitivity]:
    """Vary one unknown at a time from the worst world, within the constraints. The widest swing is first."""
    evaluator, spec = subject.evaluator, subject.evaluator.context.spec

    def value_at(name: str, value: float) -> float:
        varied = evaluator.at({**evaluator.world, name: Constant.of(value)})
        ties = (each.claim for each in spec.world_constraints if name in each.unknowns)
        is_world = all(varied.number(claim).value == 1 for claim in ties)
        return float(varied.number(subject.term)) if is_world else math.nan

    def influence(name: str) -> Sensitivity | None:
        tried = [evaluator.world[name].value, *_points(spec.unknowns[name])]
        values = [each for each in together(lambda at: value_at(name, at), tried) if not math.isnan(each)]
        return Sensitivity(name, min(values), max(values)) if values else None

    found = filter(None, together(influence, evaluator.world))
    return sorted(found, key=lambda each: each.low - each.high)


def _points(domain: Finite | Continuum) -> list[float]:
    if isinstance(domain, Finite):
        return list(map(float, range(domain.count)))
    return list(map(float, np.linspace(domain.low, domain.high, _POINTS)))


def separations(claim: Term, evaluator: Evaluator) -> Iterator[Separation]:
    """Construct each separation or independence that a claim asks of a graph or a network."""
    for measure in measures(claim):
        if measure.statistic not in (STATISTICS["separated"], STATISTICS["independent"]):
            continue
        with suppress(Undefined):
            _, (view, sets, strata, *_) = arguments(measure, evaluator)
            if view.graph is not None:
                nodes, observed, children = structure.nodes_asked(view, sets, strata)
                graph = Graph({**view.graph.parents, **children})
                yield separation.construct(measure.text, graph, nodes, [*observed, *children])
