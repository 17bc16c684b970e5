"""Tell a cell of a pmf that is truly 0 from one that underflow or cancellation made 0."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from safetyspec.core.functions import choose
from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.operators import OPERATORS
from safetyspec.core.terms import KEEP_FROM_ZERO, Apply, Constant, Term, evaluate, substitute
from safetyspec.models.identities import vanishes
from safetyspec.models.law.algebra import LOGARITHMS, moving
from safetyspec.models.law.pieces import floored

Read = Callable[[Term], Number]

_TINY, _HUGE = 1e-300, 1e300
_CANCELLED = 2.0**-46  # a sum that is no more than this share of its parts
_SWAMPED = 1e-6  # a part of a sum so small that what is left of it may not outlast a cancellation


class _Trace(NamedTuple):
    value: Array
    blurred: Array  # whether something was lost on the way that could keep a difference from being 0


def signs(terms: Sequence[Term], read: Read, count: int) -> Array:
    """Find each term's sign at the centre of a box and throughout it, or NaN where it is in doubt.

    The axes are (row, term, 2).
    """

    def anywhere(leaf: Term) -> Term:
        return Constant(np.nan) if moving(leaf) else leaf

    def sign(term: Term) -> Array:
        centre = np.broadcast_to(np.sign(_traced(term, read).value), count)
        throughout = np.sign(_traced(substitute(term, anywhere), read).value) if moving(term) else centre
        both = np.column_stack([centre, np.broadcast_to(throughout, count)])
        return np.zeros(both.shape) if np.isnan(both).any() and vanishes(term) else both

    return np.stack(list(map(sign, terms)), 1)


def restored(rows: Number, signs: Array, occurs: Array, points: int) -> Number:
    """Give a cell that only underflowed a weight above 0, and one in doubt a range from 0.

    Each run of so many `points` is one piece of a law, so doubt at some is settled by any other.
    """
    zero = occurs[:, None] & (rows.value == 0)
    lost, doubtful = zero & (signs[..., 0] > 0), zero & np.isnan(signs[..., 1])
    sure = occurs[:, None] & ~doubtful & (lost | (rows.bounds.low > 0))
    doubtful &= ~np.repeat(sure.reshape(-1, points, sure.shape[1]).any(1), points, 0)
    if doubtful.any():
        empty = Number.exact(~lost).between(~lost & ~doubtful, ~lost | doubtful)
        mended = floored(rows if rows.enclosure else rows.between(*rows.bounds), empty)
        return choose(Number.exact(lost | doubtful), mended, rows)
    return choose(Number.exact(lost), floored(rows, Number.exact(~lost)), rows) if lost.any() else rows


def _traced(term: Term, read: Read) -> _Trace:
    """Evaluate the term in saturating arithmetic, which neither underflows nor overflows."""
    if not isinstance(term, Apply) or term.operator not in OPERATORS:
        number = evaluate(term, read)
        return _Trace(number.value, number.error > _SWAMPED * np.abs(number.value))
    parts = [_traced(argument, read) for argument in term.arguments]
    value = OPERATORS[term.operator](*(Number.of(part.value) for part in parts)).value
    sizes = np.abs(np.broadcast_arrays(*(part.value for part in parts)))
    if term.operator in ("if", "min", "max"):
        return _Trace(value, reduce(np.logical_or, (part.blurred & (part.value == value) for part in parts)))
    blurred = reduce(np.logical_or, (part.blurred for part in parts))
    if term.operator == "+" or term.operator in LOGARITHMS:
        blurred = blurred | ((sizes > 0) & (sizes < _SWAMPED * sizes.max(0))).any(0)
        cancelled = np.abs(value) < _CANCELLED * (np.fmin(sizes.max(0), _HUGE) if term.operator == "+" else 1)
        return _Trace(np.where(cancelled, np.where(blurred, np.nan, 0.0), value), blurred)
    if term.operator in KEEP_FROM_ZERO:
        ordinary = ((sizes > 0) & (sizes < np.inf)).all(0)
        kept = np.where(ordinary, np.copysign(np.clip(np.abs(value), _TINY, _HUGE), value), value)
        if term.operator in ("^", "exp"):
            blurred = blurred | (ordinary & (sizes[0] != 1) & (np.abs(value - 1) < _SWAMPED))
        return _Trace(kept, blurred | (kept != value))
    return _Trace(value, blurred)
