"""Bound a term in the population, from declarations and the view's condition, never from the rows."""

import math
from collections.abc import Iterator
from functools import partial

from safetyspec.core.diagnostics import listing
from safetyspec.core.model import View
from safetyspec.core.operators import BOOLEAN
from safetyspec.core.ranges import ANY, UNIT, Range, hull, range_of
from safetyspec.core.terms import Apply, Column, Term, Variable, columns


def span(term: Term, view: View) -> Range:
    """Return the range of a term over the population that the view is a sample of."""
    return range_of(term, partial(_leaf_range, view), tuple(view.condition.events))


def advice(term: Term, view: View) -> str:
    """Say what to declare so that the term has a finite range."""
    names = list(dict.fromkeys(_open_columns(term, view)))
    if not names:
        return "cap it with min(…) and max(…), or narrow the ranges under variables"
    example = f"{names[0]}: {{between: [low, high]}}"
    return f"declare what {listing(names)} can be under variables, as in {example}"


def _open_columns(term: Term, view: View) -> Iterator[str]:
    """Yield the unbounded columns that make the term unbounded."""
    if not all(map(math.isfinite, span(term, view))):
        match term:
            case Column(name) | Apply("lookup", (Column(name),)):
                yield view.columns[name].name
            case Apply(operator, parts):
                for part in parts[operator == "if" :]:
                    yield from _open_columns(part, view)


def _leaf_range(view: View, term: Term) -> Range | None:
    match term:
        case Column(name):
            variable = view.columns[name]
            return _declared(variable) if variable.outcomes is None else Range(0, len(variable.outcomes) - 1)
        case Apply("lookup", (position,), table):
            return _looked_up(position, table, view)
        case Apply(operator) if operator in BOOLEAN:
            return UNIT
    return None


def _looked_up(position: Term, table: tuple[float, ...], view: View) -> Range:
    """Bound a table's entries. A table of a column's own values holds only those that were seen."""
    if isinstance(position, Column):
        variable = view.columns[position.name]
        if isinstance(own := variable.number, Apply) and own.table == table:
            return hull((*_declared(variable), *table))
    if set(table) <= set(UNIT):
        return UNIT
    return hull(table) if all(view.columns[name].declared for name in columns(position)) else ANY


def _declared(variable: Variable) -> Range:
    if variable.between is not None:
        return Range(*variable.between)
    if (known := variable.outcomes) is None:
        return ANY
    # Yes and no are all there is to a word, but a loss that has so far been only 0 or 1 may yet be 8,000.
    if not variable.declared and not (known.yes_no and any(name.isalpha() for name in known.names)):
        return ANY
    return hull(own.table) if isinstance(own := variable.number, Apply) else UNIT
