"""Define the operators of terms: each one's function, and the properties that static analysis uses."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce

import numpy as np

from safetyspec.core import functions, periods
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.number import Number
from safetyspec.core.records import record

# How a result moves when an operand grows. Directions compose by multiplication.
UP, EITHER, DOWN = 1, 0, -1


@record
class Operator:
    """A function on `Number`s, with what holds of it whatever its operands are.

    >>> OPERATORS["<"].directions(2) == (DOWN, UP)
    True
    """

    function: Callable[..., Number]
    monotonicity: tuple[int, ...] = (EITHER,)  # one direction for each operand, or one for them all
    is_boolean: bool = False  # its result is 1 or 0
    is_partial: bool = False  # its result is undefined or overflows for ordinary operands
    is_variadic: bool = False  # it is associative and commutative, and takes any number of operands

    def __call__(self, *operands: Number) -> Number:
        return self.function(*operands)

    def directions(self, count: int) -> tuple[int, ...]:
        """Return the direction in each of `count` operands."""
        return self.monotonicity * count if len(self.monotonicity) == 1 else self.monotonicity


def _variadic(
    function: Callable[[Number, Number], Number], direction: int, boolean: bool = False
) -> Operator:
    return Operator(lambda *operands: reduce(function, operands), (direction,), boolean, is_variadic=True)


def _bins(x: Number, *edges: Number) -> Number:
    """Count the edges that `x` has reached, by plain comparison in the rows where rounding cannot matter."""
    are_plain = all(
        edge.enclosure is None and np.ndim(edge.value) == 0 and np.isfinite(edge.value) for edge in edges
    )
    if not are_plain or x.enclosure is not None or np.ndim(x.value) != 1:
        return _edges_reached(x, *edges)
    error = 4 * (x.error + sum(edge.error for edge in edges))
    ends = x.value, x.value + error
    none = np.zeros(len(x), np.min_scalar_type(len(edges)))
    least, most = (sum(((end >= edge.value).view(np.uint8) for edge in edges), none) for end in ends)
    is_clear = (least == most) & (error < functions.MAX_COMPARISON_ERROR) & np.isfinite(x.value)
    found = least.astype(float)
    if not is_clear.all():
        found[~is_clear] = _edges_reached(x[~is_clear], *edges).value
    return Number.exact(found)


def counts_in_bins(cells: Array, edges: Sequence[Number]) -> Array | None:
    """Count the stored numbers in each bin without placing each, unless rounding may move one past an edge.

    >>> counts_in_bins(np.array([3, 0.5, 1, 2]), [Number.of(1), Number.of(2.5)]).tolist()
    [1, 2, 1]
    """
    reached = []
    for edge in edges:
        error = 4 * (edge.error + ROUNDOFF * abs(edge.value))
        if edge.enclosure is not None or not error < functions.MAX_COMPARISON_ERROR:
            return None
        reached.append(np.count_nonzero(cells >= edge.value))
        if reached[-1] != np.count_nonzero(cells >= edge.value - error):
            return None
    return None if np.isnan(cells).any() else np.diff([0, *sorted(reached), len(cells)])[::-1]


def _edges_reached(x: Number, *edges: Number) -> Number:
    position = reduce(operator.add, (functions.at_least(x, edge) for edge in edges))
    return Number(position.value, np.zeros(np.shape(position.value)), position.enclosure)


def _missing(cell: Number) -> Number:
    return Number.exact(np.isnan(cell.value))


OPERATORS: Mapping[str, Operator] = {
    "+": _variadic(operator.add, UP),
    "*": _variadic(operator.mul, EITHER),
    "/": Operator(operator.truediv, is_partial=True),
    "^": Operator(functions.power, is_partial=True),
    "choose": Operator(functions.binomial, is_partial=True),
    "neg": Operator(operator.neg, (DOWN,)),
    "abs": Operator(functions.absolute),
    "sqrt": Operator(functions.sqrt, (UP,), is_partial=True),
    "exp": Operator(functions.exp, (UP,), is_partial=True),
    "ln": Operator(functions.ln, (UP,), is_partial=True),
    "log2": Operator(functions.log2, (UP,), is_partial=True),
    "log10": Operator(functions.log10, (UP,), is_partial=True),
    "min": _variadic(functions.minimum, UP),
    "max": _variadic(functions.maximum, UP),
    "if": Operator(functions.choose),
    ">=": Operator(functions.at_least, (UP, DOWN), is_boolean=True),
    "<=": Operator(lambda a, b: functions.at_least(b, a), (DOWN, UP), is_boolean=True),
    ">": Operator(lambda a, b: functions.negation(functions.at_least(b, a)), (UP, DOWN), is_boolean=True),
    "<": Operator(lambda a, b: functions.negation(functions.at_least(a, b)), (DOWN, UP), is_boolean=True),
    "=": Operator(functions.equal, is_boolean=True),
    "!=": Operator(lambda a, b: functions.negation(functions.equal(a, b)), is_boolean=True),
    "not": Operator(functions.negation, (DOWN,), is_boolean=True),
    "and": _variadic(functions.both, UP, boolean=True),
    "or": _variadic(functions.either, UP, boolean=True),
    "bins": Operator(_bins),
    **{name: Operator(partial(periods.containing, name), (UP,), is_partial=True) for name in periods.PERIODS},
    "instant": Operator(lambda day: day),  # of a column of timestamps, to which data adds the time of day
    # Only these two read a column's cell that may be missing, whatever the distribution's `missing` says.
    "missing": Operator(_missing, is_boolean=True),
    "fill": Operator(lambda cell, other: functions.choose(_missing(cell), other, cell)),
}
BOOLEAN = frozenset(name for name, each in OPERATORS.items() if each.is_boolean)
VARIADIC = frozenset(name for name, each in OPERATORS.items() if each.is_variadic)
