"""Bind `possibilities`: the unknowns, whose combinations of values are the worlds."""

import math
import re
from collections.abc import Mapping, MutableMapping, Sequence

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.terms import TRUE, Term, Unknown, Variable, apply, look_up, minus
from safetyspec.spec import draft
from safetyspec.spec.bind.scope import Scope
from safetyspec.spec.bound import Continuum, Finite, Share
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.parser import parse
from safetyspec.syntax.tree import Expression, Name, Numeral


def bind(declared: draft.Possibility, scope: Scope) -> tuple[Finite | Continuum, Mapping[str, Variable]]:
    """Return what an unknown ranges over, and the variables that it gives, by their dotted names."""
    name, unknown = declared.name, Unknown(declared.name)
    if isinstance(declared, draft.Between):
        return interval((declared.low, declared.high), scope), {name: Variable(name, unknown)}
    if isinstance(declared, draft.Choices):
        listed = Outcomes(_spellings((*declared.possible, *declared.impossible), scope)).completed()
        numbers = [number for each in listed.names if (number := outcomes.number(each)) is not None]
        if declared.bare and len(declared.possible) == 2 and len(numbers) == 2:
            raise _two_numbers(declared)
        values = tuple(numbers) if len(numbers) == len(listed) else listed.names
        percent = any("%" in each for each in listed.names)
        return Finite(values, len(declared.possible), percent), {name: Variable(name, unknown, listed)}
    scenarios = declared.scenarios
    variables = {name: Variable(name, unknown, Outcomes(scenarios))}
    for field in next(iter(scenarios.values())):
        spellings = _spellings([fields[field] for fields in scenarios.values()], scope)
        listed = Outcomes({outcomes.key(each): each for each in spellings}.values()).completed()
        codes = (listed.find(each) or 0 for each in spellings)
        variables[f"{name}.{field}"] = Variable(f"{name}.{field}", look_up(unknown, codes), listed)
    return Finite(tuple(scenarios), len(scenarios)), variables


def unknown_pmf(cells: Sequence[str], unknowns: MutableMapping[str, Finite | Continuum]) -> list[Term]:
    """Declare a share for each cell but the last, and return the cells, which range over all pmfs."""
    terms: list[Term] = []
    left: list[Term] = []
    for index, name in enumerate(cells[:-1]):
        last = cells[-1] if index == len(cells) - 2 else None
        unknowns[name] = Share(0.0, 1.0, earlier=tuple(cells[:index]), last=last)
        terms.append(apply("*", *left, Unknown(name)))
        left.append(minus(1, Unknown(name)))
    return [*terms, apply("*", *left) if left else TRUE]


def _two_numbers(declared: draft.Choices) -> Fault:
    pair = f"[{', '.join(each.text for each in declared.possible)}]"
    hint = f"write {{between: {pair}}} for the whole interval, or {{possible: {pair}}} for just these"
    return Fault("two-numbers", "a list of two numbers could be an interval or a set", declared.bare, hint)


def interval(ends: Sequence[Expression], scope: Scope) -> Continuum:
    low, high = map(scope.constant, ends)
    if not math.isfinite(high - low):
        raise Fault("bad-interval", "an interval needs two finite ends", ends[0].span)
    if low > high:
        message = f"this interval is empty: {figure(low, [high])} is above {figure(high, [low])}"
        raise Fault("bad-interval", message, ends[0].span, "write the lower end first")
    return Continuum(low, high, any(isinstance(end, Numeral) and "%" in end.text for end in ends))


def _spellings(values: Sequence[Scalar], scope: Scope) -> list[str]:
    """Keep values as typed, but turn a fraction such as 1/3, or a name from `values`, into its number."""

    def spelling(value: Scalar) -> str:
        declared = scope.binder.values.get(value.text)
        if declared and declared.span.policy == value.span.policy:
            return repr(scope.constant(Name(value.span, (value.text,)))).removesuffix(".0")
        if re.fullmatch(r"[0-9.]+ */ *[0-9.]+", value.text):
            return repr(scope.constant(parse(value))).removesuffix(".0")
        return value.text

    return list(map(spelling, values))
