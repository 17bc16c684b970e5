"""Find the least and the greatest value of a function of laws."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product

import numpy as np

from safetyspec.core import functions
from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.joint import Undefined
from safetyspec.core.number import UNDEFINED, Number
from safetyspec.core.operators import OPERATORS
from safetyspec.core.terms import FALSE, Apply, Column, Term, apply, columns, evaluate, leaves
from safetyspec.models.hybrid.cut import Cut
from safetyspec.models.hybrid.nodes import reader
from safetyspec.models.law.algebra import quadratic
from safetyspec.models.law.integrate import undefined
from safetyspec.models.law.pieces import occupied
from safetyspec.models.rows import Rows


def extremes(cut: Cut, *tops: bool) -> Number:
    """Find the greatest value of the question's one number for each true `top`, and else the least."""

    def among(values: Number) -> Number:
        return Number.stack([(functions.largest if top else functions.smallest)(values) for top in tops])

    def are_unchanged(wider: Cut) -> bool:
        here, there = found.bounds, among(_candidates(wider, is_exact=False)).bounds
        outer = [np.where(tops, each.high, each.low) for each in (here, there)]
        return bool(np.allclose(outer[0], outer[1], rtol=1e-12, atol=0))

    found = among(_candidates(cut))
    cut.check_tails(are_unchanged)
    return found


def _candidates(cut: Cut, *, is_exact: bool = True) -> Number:
    """List values of the number that include its extremes. Unless `is_exact`, some may not occur.

    Within a piece its extremes are at the corners, or where an operand in it is 0.
    """
    (term,) = cut.numbers
    laws = sorted(columns(term) & cut.world.structure.laws)
    if len(laws) > 10 or not all(_steady(term, name) for name in laws):
        raise _unknown_ends(laws)
    needed = (columns(term) - set(laws)).union(*map(cut.place, laws))
    rows = cut.network.rows([Column(node) for node in sorted(needed)], cut.given)
    if is_exact and (p := rows.p).enclosure is not None and not np.all(p.bounds.low > 0):
        raise Undefined("which values can occur depends on an unknown")
    ends: dict[Term, Sequence[Number]] = {}
    for name in laws:
        inside = [occupied(law, cut.pieces[name])[0] for law in cut.world.laws(name)]
        row = cut.row(name, rows.columns)
        low, high = (
            Number.stack([each.low for each in inside])[row],
            Number.stack([each.high for each in inside])[row],
        )
        ends[Column(name)] = (low if cut.world.laws(name)[0].continuous else low + 1, high)

    counts = {name for name in laws if not cut.world.laws(name)[0].continuous}
    corners = Number.stack(_Corners(rows, ends, counts).of(term))
    middles = {
        leaf: [Number.exact(np.tan((np.arctan(low.value) + np.arctan(high.value)) / 2))]
        for leaf, (low, high) in ends.items()
    }
    (middle,) = _at_each(term, middles, rows)
    if np.isnan(middle.value).any():
        raise undefined()
    # 0 times an infinite end is 0, as it is at every value on the way there.
    corners = functions.choose(Number.exact(np.isnan(corners.value) & (middle.value == 0)), middle, corners)
    slack = 1e-9 * np.abs(middle.value)
    if not np.all(
        (corners.value.min(0) <= middle.value + slack) & (middle.value - slack <= corners.value.max(0))
    ):
        raise _unknown_ends(laws)
    return corners.reshape(-1)


def _at_each(term: Term, places: Mapping[Term, Sequence[Number]], rows: Rows) -> list[Number]:
    """Compute a term in each row, at each combination of the places of its variables."""
    read = [leaf for leaf in dict.fromkeys(leaves(term)) if leaf in places]

    def at(combination: Sequence[Number]) -> Number:
        values = dict(zip(read, combination, strict=True))
        return evaluate(term, lambda leaf: values[leaf] if leaf in values else reader(rows.columns)(leaf))

    return [at(each).repeated(len(rows)) for each in product(*(places[leaf] for leaf in read))]


class _Corners:
    """The values among which a term has its extremes, given the ends of its variables in each row.

    `abs`, a power and a quotient are monotone only on either side of 0. So their operand becomes a variable
    of its own, which is tried at its ends and as near to 0 as it comes.
    """

    def __init__(self, rows: Rows, ends: Mapping[Term, Sequence[Number]], counts: set[str]) -> None:
        self._rows, self._places, self._counts = rows, dict(ends), counts

    def of(self, term: Term) -> list[Number]:
        return _at_each(self._freed(term), self._places, self._rows)

    def _varies(self, term: Term) -> bool:
        return not self._places.keys().isdisjoint(leaves(term))

    def _ends(self, term: Term) -> tuple[Number, Number]:
        values = self.of(term)
        return reduce(functions.minimum, values), reduce(functions.maximum, values)

    def _freed(self, term: Term) -> Term:
        if not isinstance(term, Apply) or not self._varies(term):
            return term
        turning = {"abs": 0, "^": 0, "/": 1}.get(term.operator)
        arguments = (
            self._variable(term, each) if nth == turning and self._varies(each) else self._freed(each)
            for nth, each in enumerate(term.arguments)
        )
        return apply(term.operator, *arguments, table=term.table)

    def _variable(self, term: Apply, operand: Term) -> Term:
        """Add the variable. It is undefined at a pole, and where whole numbers may step over 0."""
        low, high = self._ends(operand)
        zero = Number.exact(0)
        nearest = functions.minimum(functions.maximum(low, zero), high)
        has_pole = Number.exact(term.operator == "/")
        if term.operator == "^":
            has_pole = OPERATORS["<"](self._ends(term.arguments[1])[0], zero)
        is_unknown = functions.both(has_pole, functions.at_least(high, zero))
        if not self._counts.isdisjoint(columns(operand)):
            is_unknown = functions.either(is_unknown, OPERATORS[">"](high, zero))
        is_unknown = functions.both(is_unknown, OPERATORS["<"](low, zero))
        variable = Column(f"\0{len(self._places)}")
        self._places[variable] = low, high, functions.choose(is_unknown, UNDEFINED, nearest)
        return variable


def _unknown_ends(laws: Sequence[str]) -> Fault:
    return Fault("not-computable", f"the ends of this function of {listing(laws)} cannot be computed exactly")


def _steady(term: Term, name: str) -> bool:
    if not isinstance(term, Apply) or len(quadratic(term, name, FALSE) or [FALSE] * 3) < 3:
        return True
    reading = [argument for argument in term.arguments if name in columns(argument)]
    return (len(reading) == 1 or term.operator == "if") and all(_steady(each, name) for each in reading)
