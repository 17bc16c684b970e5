"""Summarise how likely and how costly each harm is."""

import math
from typing import Any

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.model import together
from safetyspec.core.results import HarmSummary
from safetyspec.core.terms import Constant, Term, apply, columns
from safetyspec.engine.evaluator import Evaluator
from safetyspec.spec.bind.harms import incurred
from safetyspec.spec.bound import Harm
from safetyspec.spec.claims import Measure, Place, WorldQuantifier
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Statistic
from safetyspec.statistics.support import OCCURS
from safetyspec.syntax.printer import show


def _measure(statistic: Statistic, term: Term, harm: Harm) -> Measure:
    return Measure(statistic, (Place(harm.source),), (term,), harm.declared.name, harm.declared.span)


def terms(harm: Harm) -> list[Term]:
    """List a harm's cost, its threshold, whether it can exceed that, P(when), its risk and P(harm)."""
    exceeds = apply(">", harm.cost, harm.threshold)
    return [
        harm.cost,
        harm.threshold,
        _measure(OCCURS, harm.harmful, harm) if columns(exceeds) else exceeds,
        _measure(STATISTICS["p"], harm.when, harm),
        _measure(STATISTICS["risk"], incurred(harm), harm),
        _measure(STATISTICS["p"], harm.harmful, harm),
    ]


def _summary(harm: Harm, asked: list[Term], evaluator: Evaluator) -> HarmSummary:
    def value(term: Term) -> Any:
        try:
            number = math.nan if columns(term) else float(evaluator.number(term))
        except Fault:  # this is only context: a requirement that needs the number reports the fault itself
            return None
        return None if math.isnan(number) else number

    cost, threshold, exceeds, probability, risk, harmful = together(value, asked)
    declared = harm.declared
    if declared.cost is None:
        cost = threshold = risk = None
    elif cost is None:
        cost = show(declared.cost)
    is_harm = None if exceeds is None else exceeds == 1
    numbers = cost, threshold, is_harm, probability, risk
    return HarmSummary(
        declared.name, harm.source, *numbers, declared.description, declared.unit, declared.severity, harmful
    )


def summary(harm: Harm, evaluator: Evaluator) -> HarmSummary:
    """Summarise a harm, with each number at its worst over the worlds."""
    kinds = ("highest", "lowest", "possible", "highest", "highest", "highest")
    worst = [
        term if columns(term) else WorldQuantifier(kind, term, harm.declared.name)  # type: ignore[arg-type]
        for kind, term in zip(kinds, terms(harm), strict=True)
    ]
    match harm.cost, harm.threshold:
        case Constant(cost), Constant() if 0 <= cost < math.inf and not harm.drops:
            # All three are at their worst where the event is likeliest, so one search serves.
            likeliest, exceeds = worst[3], apply(">", harm.cost, harm.threshold)
            worst[4:] = apply("*", harm.cost, likeliest), apply("*", exceeds, likeliest)
    return _summary(harm, worst, evaluator)


def line(harm: Harm, evaluator: Evaluator) -> str:
    """Word a harm in one world and group, as a reason for a verdict."""
    found = _summary(harm, terms(harm), evaluator)
    unit = f" {found.unit}" if found.unit else ""
    if found.cost is None:
        parts = [f"class {found.severity}"]
    else:
        parts = [f"cost {found.cost if isinstance(found.cost, str) else figure(found.cost)}{unit}"]
    if found.threshold is not None:
        relation = "against" if isinstance(found.cost, str) else ">" if found.is_harm else "<="
        parts[0] += f" {relation} threshold {figure(found.threshold)}"
    if found.probability is not None:
        is_harm = found.harm_probability == found.probability
        parts.append(f"{'P' if is_harm else 'P(when)'} = {figure(found.probability, percent=True)}")
    if found.risk is not None:
        parts.append(f"risk {figure(found.risk)}{unit}")
    return f"{found.name}: {', '.join(parts)}"
