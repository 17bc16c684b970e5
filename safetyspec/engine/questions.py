"""Answer what `eval` is asked: a number or a claim, perhaps by group, or the table of some variables."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault
from safetyspec.core.evaluation import Answer
from safetyspec.core.figures import figure
from safetyspec.core.joint import Undefined
from safetyspec.core.model import together
from safetyspec.core.outcomes import NO_YES
from safetyspec.core.results import Result
from safetyspec.core.terms import apply
from safetyspec.engine.check import evaluator_for, judge
from safetyspec.engine.evaluator import Evaluator
from safetyspec.engine.measures import arguments
from safetyspec.engine.worlds import space
from safetyspec.engine.worlds.prover import SEVERITY
from safetyspec.engine.writeup.wording import sentences
from safetyspec.spec import draft
from safetyspec.spec.bind import measures, repeated_cases, requirements
from safetyspec.spec.bind.scope import NotInDistribution, Scope
from safetyspec.spec.bound import Requirement, Spec
from safetyspec.spec.claims import Measure
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.stratified import Stratified
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.printer import show
from safetyspec.syntax.tree import Call, Comparison, Expression, Name, Numeral, conjunction

Expressions = tuple[Expression, ...]


def prepare(
    text: Scalar, items: Expressions, by: Expressions, given: Expressions, scope: Scope, spec: Spec
) -> Callable[[], Answer]:
    """Bind a question, and give the task that answers it."""
    if by:
        columns = {show(item): _as_requirement(text, item, scope, spec, by, given) for item in items}
        return partial(_by_group, text.text, columns, spec)
    if len(items) == 1 and not given:
        try:
            return partial(_answer, *_as_requirement(text, items[0], scope, spec), spec)
        except NotInDistribution:
            if not spec.sources:
                raise
    # The arguments of an entropy are just what a table needs: variables, and a condition that may hold more.
    call = Call(text.span, Name(text.span, ("H",)), (tuple(items),), given=tuple(given))
    measure = measures.bind(STATISTICS["h"], call, scope).term
    assert isinstance(measure, Measure)
    declared = draft.Requirement(text.text, text.span, call, text)
    repeated_cases.check(Requirement(declared, measure), spec.sources, (), scope.binder.log)
    return partial(_table, text.text, measure, spec)


def _as_requirement(
    text: Scalar,
    expression: Expression,
    scope: Scope,
    spec: Spec,
    by: Expressions = (),
    given: Expressions = (),
) -> tuple[Requirement, bool]:
    """Bind a claim or a number as a requirement, and tell whether it is a claim."""
    variable = scope.bind(expression)
    is_claim = variable.outcomes is NO_YES
    # A number is judged as a claim that cannot fail, which brings its counts, its range and its interval.
    always = Comparison(
        text.span, (expression, expression if variable.dates else Numeral(text.span, "0", 0.0)), (">=",)
    )
    condition = conjunction(text.span, given) if given else None
    claim = expression if is_claim else always
    declared = draft.Requirement(text.text, text.span, claim, text, given=condition, for_each=by)
    (requirement,) = requirements.bind(declared, scope, spec.sources, is_claim=is_claim)
    if not is_claim:
        assert requirement.subject is not None
        requirement = replace(requirement, claim=apply(">=", requirement.subject.term, -np.inf), bounds=())
    return requirement, is_claim


def _answer(requirement: Requirement, is_claim: bool, spec: Spec) -> Answer:
    (result,) = judge(requirement, spec)
    notes = result.reasons + result.cautions
    if is_claim or result.verdict != "pass":
        return Answer(result.claim, result.headline, result.value, result.verdict, notes)
    if result.range is None or result.range[0] == result.range[1]:
        return Answer(result.claim, result.headline, result.value, notes=notes)
    text = " to ".join(figure(end) for end in result.range)
    return Answer(result.claim, f"{text} over all worlds", notes=result.cautions)


def _by_group(text: str, asked: Mapping[str, tuple[Requirement, bool]], spec: Spec) -> Answer:
    """Tabulate numbers and claims, with a row for each group."""
    judged = together(lambda each: judge(each[0], spec), asked.values())
    first = judged[0][0]
    if first.group is None:
        return Answer(text, first.headline, verdict="inconclusive", notes=first.reasons)
    rows: dict[tuple[str, ...], dict[str, str | float]] = {}
    verdicts, notes = [], []
    for (name, (_, is_claim)), results in zip(asked.items(), judged, strict=True):
        for result in filter(attrgetter("group"), results):
            cells = _cells(name, result, is_claim, " of " + name if len(asked) > 1 else "")
            rows.setdefault(tuple((result.group or {}).values()), {}).update(cells)
            if is_claim or result.verdict != "pass":
                verdicts.append(result.verdict)
            reasons = result.reasons if result.verdict == "inconclusive" else ()
            notes += [f"{result.group_text}: {reason}" for reason in reasons] + list(result.cautions)
    header = list(
        dict.fromkeys(name for cells in sorted(rows.values(), key=len, reverse=True) for name in cells)
    )
    table = tuple((*group, *(cells.get(name, math.nan) for name in header)) for group, cells in rows.items())
    verdict = min(verdicts, key=SEVERITY.__getitem__, default=None)
    return Answer(
        text, verdict=verdict, notes=tuple(dict.fromkeys(notes)), header=(*first.group, *header), rows=table
    )


def _cells(name: str, result: Result, is_claim: bool, suffix: str) -> dict[str, str | float]:
    """Name the cells of one result. The `suffix` tells them from those of another column."""
    cells: dict[str, str | float] = {}
    if is_claim:
        cells[name] = result.verdict
    if result.range is not None and not is_claim:
        cells[f"lowest {name}"], cells[f"highest {name}"] = result.range
    elif result.value is not None:
        cells[f"value{suffix}" if is_claim else name] = result.value
    elif not is_claim:
        cells[name] = result.headline if result.verdict == "pass" else math.nan  # a date has no value
    if result.rows is not None:
        cells[f"rows{suffix}"] = result.rows
    return cells


def _table(text: str, measure: Measure, spec: Spec) -> Answer:
    evaluator = evaluator_for(spec)
    everywhere = space.covering([measure], evaluator.context)
    if any(value.enclosure for value in everywhere[0].values()):
        message = "this table depends on an interval, so it has no one set of numbers"
        raise Fault("interval-table", message, hint="ask for a cell, as in P(x = a), to get its range")
    try:
        tables = together(lambda world: _rows(measure, evaluator.at(world)), everywhere)
    except Undefined as why:
        return Answer(text, "undefined", verdict="inconclusive", notes=(str(why),))
    variables, strata = measure.inputs
    header = (*everywhere[0], *(each.name for each in (*strata, *variables)), "probability")
    rows = tuple(row for table in tables for row in table)
    if len(rows) > limits.GROUPS:
        raise Fault("too-large", f"this table has {len(rows):,} rows, past the limit of {limits.GROUPS:,}")
    result = evaluator.at(everywhere[0]).read(replace(measure, text="the table"))
    return Answer(text, header=header, rows=rows, notes=sentences(result.cautions, spec))


def _rows(measure: Measure, evaluator: Evaluator) -> list[tuple[str | float, ...]]:
    _, (view, variables, strata) = arguments(measure, evaluator)
    table = Stratified.of(view, [variables], strata)
    joint = table.joint
    p = joint.p.value / joint.marginal(table.strata).p.value[joint.positions(table.strata)]
    described = space.described(evaluator.world, evaluator.context.spec).values()
    world = [each if isinstance(each, str) else figure(each, digits=15) for each in described]
    return [
        (*world, *(each.label(key) for each, key in zip((*strata, *variables), keys, strict=True)), share)
        for keys, share in zip(joint.keys.tolist(), p.tolist(), strict=True)
    ]
