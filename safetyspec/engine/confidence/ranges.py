"""What an expression can be in the population: by declarations and by its form, never by the rows."""

import math
from collections.abc import Iterator

import numpy as np

from safetyspec.core.diagnostics import listing
from safetyspec.core.model import View
from safetyspec.core.number import Number
from safetyspec.core.terms import OPERATORS, RELATIONS, Apply, Column, Constant, Term, Variable, columns
from safetyspec.engine.confidence.bounds import Ends
from safetyspec.statistics.registry import ANY, UNIT

_EVENTS = RELATIONS | {"and", "or", "not", "missing"}


def span(term: Term, view: View) -> Ends:
    return common(_by_form(term, view), *_by_condition(term, view))


def common(*spans: Ends) -> Ends:
    return max(low for low, _ in spans), min(high for _, high in spans)


def advice(term: Term, view: View) -> str:
    """What to declare so that the term has a range."""
    names = list(dict.fromkeys(_open_columns(term, view)))
    if not names:
        return "cap it with min(…) and max(…), or narrow the ranges under variables"
    example = f"{names[0]}: {{between: [low, high]}}"
    return f"declare what {listing(names)} can be under variables, as in {example}"


def _open_columns(term: Term, view: View) -> Iterator[str]:
    """Those without a range that keep the term from having one."""
    if not all(map(math.isfinite, span(term, view))):
        match term:
            case Column(name) | Apply("lookup", (Column(name),)):
                yield view.columns[name].name
            case Apply(operator, parts):
                for part in parts[operator == "if" :]:
                    yield from _open_columns(part, view)


def _by_condition(term: Term, view: View) -> Iterator[Ends]:
    for event in view.condition.events:
        match event:
            case Apply("<" | "<=" | ">" | ">=" as relation, (a, b)) if term in (a, b):
                low, high = _by_form(b if term == a else a, view, narrowed=False)
                yield (-math.inf, high) if ("<" in relation) == (term == a) else (low, math.inf)


def _by_form(term: Term, view: View, narrowed: bool = True) -> Ends:
    def part(argument: Term) -> Ends:
        return span(argument, view) if narrowed else _by_form(argument, view, narrowed)

    match term:
        case Constant():
            return (term.value, term.value) if term.reach is None else _ends(term.number)
        case Column(name):
            variable = view.columns[name]
            return _declared(variable) if variable.outcomes is None else (0, len(variable.outcomes) - 1)
        case Apply("lookup", (position,), table):
            return _looked_up(position, table, view)
        case Apply(operator) if operator in _EVENTS:
            return UNIT
        case Apply("if", (_, a, b)):
            lows, highs = zip(part(a), part(b), strict=True)
            return min(lows), max(highs)
    assert isinstance(term, Apply)
    operands = (each.number if isinstance(each, Constant) else _within(part(each)) for each in term.arguments)
    return _ends(OPERATORS[term.operator](*operands))


def _looked_up(position: Term, table: tuple[float, ...], view: View) -> Ends:
    """A table of a column's own values holds only those that were seen, which is no range."""
    if isinstance(position, Column):
        variable = view.columns[position.name]
        if isinstance(own := variable.number, Apply) and own.table == table:
            low, high = _declared(variable)
            return min(low, *table), max(high, *table)
    if set(table) <= set(UNIT):
        return UNIT
    return (min(table), max(table)) if all(view.columns[name].declared for name in columns(position)) else ANY


def _declared(variable: Variable) -> Ends:
    if variable.between is not None:
        return variable.between
    if (known := variable.outcomes) is None:
        return ANY
    # Yes and no are all there is to a word, but a loss that has so far been only 0 or 1 may yet be 8,000.
    if not variable.declared and not (known.yes_no and any(name.isalpha() for name in known.names)):
        return ANY
    return (min(own.table), max(own.table)) if isinstance(own := variable.number, Apply) else UNIT


def _within(ends: Ends) -> Number:
    return Number.exact(np.clip(1, *ends)).between(*ends)


def _ends(number: Number) -> Ends:
    low, high = map(float, number.bounds)
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high
