"""How likely and how costly each harm is."""

import math
from typing import Any

from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.model import together
from safetyspec.core.results import HarmSummary
from safetyspec.core.terms import Term, apply, columns
from safetyspec.engine.evaluator import Evaluator, Setting
from safetyspec.spec.claims import Measure, Overall, Place
from safetyspec.spec.parts import Harm, Spec
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import Statistic
from safetyspec.statistics.support import OCCURS
from safetyspec.syntax.printer import show


def _measure(statistic: Statistic, term: Term, harm: Harm) -> Measure:
    return Measure(statistic, (Place(harm.source),), (term,), harm.declared.name, harm.declared.span)


def terms(harm: Harm) -> list[Term]:
    """Its cost, its threshold, whether it can exceed that, its probability, and its risk."""
    exceeds = apply(">", harm.cost, harm.threshold)
    return [
        harm.cost,
        harm.threshold,
        _measure(OCCURS, harm.harmful, harm) if columns(exceeds) else exceeds,
        _measure(STATISTICS["p"], harm.when, harm),
        _measure(STATISTICS["risk"], apply("if", harm.when, harm.cost, 0), harm),
    ]


def _summary(harm: Harm, asked: list[Term], evaluator: Evaluator) -> HarmSummary:
    def value(term: Term) -> Any:
        try:
            number = math.nan if columns(term) else float(evaluator.number(term))
        except Fault:  # this is only context: a requirement that needs the number reports the fault itself
            return None
        return None if math.isnan(number) else number

    cost, threshold, exceeds, probability, risk = together(value, asked)
    declared = harm.declared
    cost = show(declared.cost) if cost is None else cost
    is_harm = None if exceeds is None else exceeds == 1
    return HarmSummary(
        declared.name, harm.source, cost, threshold, is_harm, probability, risk, declared.description
    )


def summary(harm: Harm, spec: Spec) -> HarmSummary:
    """Each number at its worst over the worlds."""
    kinds = ("highest", "lowest", "possible", "highest", "highest")
    worst = [
        term if columns(term) else Overall(kind, term, harm.declared.name)  # type: ignore[arg-type]
        for kind, term in zip(kinds, terms(harm), strict=True)
    ]
    return _summary(harm, worst, Setting(spec).at({}))


def line(harm: Harm, evaluator: Evaluator) -> str:
    """The harm in one world and group, as a reason for a verdict."""
    found = _summary(harm, terms(harm), evaluator)
    parts = [f"cost {found.cost if isinstance(found.cost, str) else figure(found.cost)}"]
    if found.threshold is not None:
        relation = "against" if isinstance(found.cost, str) else ">" if found.is_harm else "<="
        parts[0] += f" {relation} threshold {figure(found.threshold)}"
    if found.probability is not None:
        parts.append(f"P = {figure(found.probability, percent=True)}")
    if found.risk is not None:
        parts.append(f"risk {figure(found.risk)}")
    return f"{found.name}: {', '.join(parts)}"
