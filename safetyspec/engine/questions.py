"""What `eval` is asked: a number, a claim, or the table of some variables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault
from safetyspec.core.evaluation import Answer
from safetyspec.core.figures import figure
from safetyspec.core.joint import Undefined
from safetyspec.core.model import together
from safetyspec.core.outcomes import NO_YES
from safetyspec.core.terms import apply
from safetyspec.engine import atlas
from safetyspec.engine.evaluator import Evaluator, Setting
from safetyspec.engine.judge import judge
from safetyspec.spec import draft
from safetyspec.spec.bind import measures, requirements
from safetyspec.spec.bind.scope import Lacks, Scope
from safetyspec.spec.claims import Measure
from safetyspec.spec.parts import Requirement, Spec
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.information import Stratified
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, Numeral


def prepare(
    text: Scalar, items: Sequence[Expression], given: Sequence[Expression], scope: Scope, spec: Spec
) -> Callable[[], Answer]:
    """Bind a question, and give the task that answers it."""
    if len(items) == 1 and not given:
        try:
            return _of_expression(text, items[0], scope, spec)
        except Lacks:
            if not spec.sources:
                raise
    # The arguments of an entropy are just what a table needs: variables, and a condition that may hold more.
    call = Call(text.span, Name(text.span, ("H",)), (tuple(items),), given=tuple(given))
    measure = measures.bind(STATISTICS["h"], call, scope).term
    assert isinstance(measure, Measure)
    return partial(_table, text.text, measure, spec)


def _of_expression(text: Scalar, expression: Expression, scope: Scope, spec: Spec) -> Callable[[], Answer]:
    variable = scope.bind(expression)
    is_claim = variable.outcomes is NO_YES
    # A number is judged as a claim that cannot fail, which brings its counts, its range and its interval.
    always = Comparison(
        text.span, (expression, expression if variable.dates else Numeral(text.span, "0", 0.0)), (">=",)
    )
    declared = draft.Requirement(text.text, text.span, expression if is_claim else always, text)
    (requirement,) = requirements.bind(declared, scope, spec.sources)
    if not is_claim:
        assert requirement.subject is not None
        requirement = replace(requirement, claim=apply(">=", requirement.subject.term, -np.inf), bounds=())
    return partial(_answer, requirement, is_claim, spec)


def _answer(requirement: Requirement, is_claim: bool, spec: Spec) -> Answer:
    (result,) = judge(requirement, spec)
    if is_claim or result.verdict != "pass":
        return Answer(
            result.claim, result.headline, result.value, result.verdict, result.reasons + result.cautions
        )
    notes = tuple(note for note in result.reasons + result.cautions if not note.startswith("worst world"))
    if result.range is None or result.range[0] == result.range[1]:
        return Answer(result.claim, result.headline, result.value, notes=notes)
    text = " to ".join(figure(end) for end in result.range)
    return Answer(result.claim, f"{text} over all worlds", notes=result.cautions)


def _table(text: str, measure: Measure, spec: Spec) -> Answer:
    setting = Setting(spec)
    everywhere = atlas.covering([measure], setting)
    if any(value.reach for value in everywhere[0].values()):
        message = "this table depends on an interval, so it has no one set of numbers"
        raise Fault("interval-table", message, hint="ask for a cell, as in P(x = a), to get its range")
    try:
        tables = together(lambda world: _rows(measure, setting.at(world)), everywhere)
    except Undefined as why:
        return Answer(text, "undefined", verdict="inconclusive", notes=(str(why),))
    variables, strata = measure.inputs
    header = (*everywhere[0], *(each.name for each in (*strata, *variables)), "probability")
    rows = tuple(row for table in tables for row in table)
    if len(rows) > limits.GROUPS:
        raise Fault("too-large", f"this table has {len(rows):,} rows, past the limit of {limits.GROUPS:,}")
    return Answer(text, header=header, rows=rows)


def _rows(measure: Measure, evaluator: Evaluator) -> list[tuple[str | float, ...]]:
    _, (view, variables, strata) = evaluator.arguments(measure)
    table = Stratified.of(view, [variables], strata)
    joint = table.joint
    p = joint.p.value / joint.marginal(table.strata).p.value[joint.positions(table.strata)]
    described = atlas.described(evaluator.world, evaluator.setting.spec).values()
    world = [each if isinstance(each, str) else figure(each, digits=15) for each in described]
    return [
        (*world, *(each.label(key) for each, key in zip((*strata, *variables), keys, strict=True)), share)
        for keys, share in zip(joint.keys.tolist(), p.tolist(), strict=True)
    ]
