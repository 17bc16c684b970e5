"""Bind cells that must add up to 1: a whole table, or one row of a network's."""

import math
from collections.abc import Sequence
from decimal import Decimal, localcontext

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, Span
from safetyspec.core.interval import ROUNDOFF
from safetyspec.core.terms import Constant, Term, apply, minus
from safetyspec.spec.bind.interface import Context
from safetyspec.syntax.tree import Expression, Name, Numeral

TOLERANCE = 1e-6
MOST_UNKNOWN_CELLS = 64  # of one table or node


def is_rest(cell: Expression) -> bool:
    return isinstance(cell, Name) and cell.parts == ("rest",) and not cell.backticked


def is_unknown(cell: Expression) -> bool:
    return isinstance(cell, Name) and cell.parts == ("unknown",) and not cell.backticked


def check_unknown_cells(count: int, span: Span) -> None:
    if count > MOST_UNKNOWN_CELLS:
        message = f"{count:,} cells are unknown here, past the limit of {MOST_UNKNOWN_CELLS}"
        raise Fault("too-large", message, span, "merge outcomes, or state the rows that are known")


def place_of_rest(cells: Sequence[Expression], subject: str, normalize: bool) -> int | None:
    places = [index for index, cell in enumerate(cells) if is_rest(cell)]
    if len(places) > 1:
        raise Fault("repeated-rest", f"only one cell of {subject} can be rest", cells[places[1]].span)
    if places and normalize:
        raise Fault("bad-cell", "rest has no meaning beside normalize: true", cells[places[0]].span)
    return places[0] if places else None


def bind_cell(cell: Expression, context: Context, noun: str) -> Term:
    """Bind one probability or count, which must be finite and not negative."""
    if isinstance(cell, Numeral) and cell.unit is None and cell.value < math.inf:
        return Constant.of(cell.value)
    term = context.number(cell)
    valid = apply("and", apply(">=", term, 0), apply("<", term, math.inf))
    context.require(valid, term, "bad-cell", f"a {noun} cannot be {{value}}", cell.span)
    return term


def bind_pmf(
    cells: Sequence[Expression], context: Context, span: Span, subject: str, *, whole: bool, normalize: bool
) -> list[Term]:
    """Bind the probabilities, without scaling them. If no cell was left out (`whole`), allow rounding."""
    at = place_of_rest(cells, subject, normalize)
    given = [cell for cell in cells if not is_rest(cell)]
    terms = [bind_cell(cell, context, "probability") for cell in given]
    total = _total(terms)
    if at is not None:
        rest = _exact_rest(given) or minus(1, total)
        message = f"the other cells of {subject} sum to {{value}}, which leaves rest negative"
        context.require(apply(">=", rest, 0), total, "bad-sum", message, cells[at].span)
        terms.insert(at, rest)
    elif isinstance(total, Constant) and abs(total.value - 1) <= total.error < TOLERANCE:
        pass  # the usual case, of which a large network has tens of thousands
    elif normalize:
        message = f"the cells of {subject} sum to {{value}}, which cannot be scaled to 1"
        scalable = apply("and", apply(">", total, 0), apply("<", total, math.inf))
        context.require(scalable, total, "bad-sum", message, span)
    else:
        close = apply("<=", apply("abs", minus(total, 1)), TOLERANCE if whole else 0)
        hint = (
            "write one cell as rest, or add normalize: true"
            if whole
            else "a cell that is left out is 0, so the others must sum to exactly 1"
        )
        message = f"the cells of {subject} sum to {{value}}, not 1"
        context.require(close, total, "bad-sum", message, span, hint)
    return list(map(context.clamped, terms))


def _total(terms: Sequence[Term]) -> Term:
    constants = [term for term in terms if isinstance(term, Constant)]
    value = sum(term.value for term in constants)
    if math.isfinite(value):
        value = math.fsum(term.value for term in constants)
    error = sum(term.error for term in constants) + ROUNDOFF * abs(value) * (len(constants) > 1)
    return apply("+", Constant(value, error), *(term for term in terms if not isinstance(term, Constant)))


def _exact_rest(cells: Sequence[Expression]) -> Constant | None:
    """Subtract plain numbers from 1 in decimal: beside 0.99999999999999999, `rest` is 1e-17 and not 0."""
    numbers = [outcomes.exact(cell.text) if isinstance(cell, Numeral) else None for cell in cells]
    if None in numbers:
        return None
    with localcontext(prec=400):
        return Constant.of(float(Decimal(1) - sum(filter(None, numbers))))
