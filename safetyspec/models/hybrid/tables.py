"""Tabulate a node whose terms read other nodes, and check that its rows are pmfs."""

from collections.abc import Callable, Mapping, Sequence
from math import prod

import numpy as np

from safetyspec.core.batch import Unbatched, batchable, members
from safetyspec.core.diagnostics import Fault
from safetyspec.core.figures import figure
from safetyspec.core.functions import absolute, at_least, choose
from safetyspec.core.interval import ROUNDOFF, ZERO, Array, Interval
from safetyspec.core.joint import Undefined
from safetyspec.core.number import Enclosure, Number
from safetyspec.core.terms import Column, Term, columns, evaluate
from safetyspec.models.hybrid import support
from safetyspec.models.hybrid.nodes import Auxiliary, EqualsNode, Node, PmfNode, combinations
from safetyspec.models.hybrid.support import Read
from safetyspec.models.law.algebra import moving
from safetyspec.models.law.integrate import exponents
from safetyspec.models.network.plan import check_size

TOLERANCE = 1e-6  # of the sum of a row


def tabulate(
    name: str,
    node: Node,
    formulas: Sequence[Term],
    sizes: Mapping[str, int],
    read: Callable[[Mapping[str, Array]], Read],
    occurs: Callable[[Mapping[str, Array]], Array] = lambda states: True,
    points: int | None = 1,
    proves: bool = False,
) -> Number:
    """Evaluate a node's formulas in every state of its parents.

    `sizes` starts with the parents that head its rows, and may end with the `points` of a law's piece. With
    None for those, a cell that underflows stays 0. Over a box the rows are checked at its centre; if it
    `proves` them, they are undefined unless valid throughout.
    """
    assert node.size is not None
    check_size(prod(sizes.values()) * max(node.size, len(sizes)))
    states, count = combinations(sizes), prod(sizes.values())
    if isinstance(node, EqualsNode):
        code = evaluate(formulas[0], read(states)).repeated(count)
        if np.isnan(code.value).any():
            raise Undefined(f"{name} is undefined, or none of its outcomes, for some values of its parents")
        table = at_least(Number.exact(0.5), absolute(code[:, None] - np.arange(node.size)))
        return table.reshape(*sizes.values(), node.size)
    assert isinstance(node, PmfNode)
    found, length = [], count * node.size // len(formulas)
    for row, start in enumerate(range(0, len(formulas), node.size)):
        part = {axis: state[row * length : (row + 1) * length] for axis, state in states.items()}
        terms, value_of = formulas[start : start + node.size], read(part)
        cells, there = _cells(terms, value_of, length), np.broadcast_to(occurs(part), length)
        cells = _checked(name, node, terms, _with_limits(cells, terms, value_of, there), value_of, there)
        if proves and moving(*terms) and not _is_proved(cells[there], node, row):
            raise Undefined(f"the probabilities of {name} could not be shown to be valid in every world")
        rows = scaled(_steadied(choose(Number.exact(there[:, None]), cells, Number.exact(1))))
        if (each := members(rows)) is not None and np.any((each.value == 0) & (each.error > 0)):
            raise Unbatched  # only a world alone tells such a cell from 0
        if points and not rows.value.all():
            rows = support.restored(rows, support.signs(terms, value_of, length), there, points)
        found.append(rows)
    return Number.stack(found).reshape(*sizes.values(), node.size)


def scaled(rows: Number) -> Number:
    return (rows / rows.sum(1)[:, None]).clipped(0, 1)


def _cells(terms: Sequence[Term], read: Read, count: int) -> Number:
    cells = Number.stack([evaluate(term, read).repeated(count) for term in terms])
    return cells.rearranged(lambda array: np.swapaxes(array, 0, 1))


def _with_limits(cells: Number, terms: Sequence[Term], read: Read, occurs: Array) -> Number:
    """Replace a row in which exp overflowed to inf / inf by the nearest defined one, its limit."""
    defined = ~np.isnan(cells.value).any(1)
    powers = [u for term in terms for u in exponents(term)]
    if defined.all() or not powers or not (usable := np.flatnonzero(defined & occurs)).size:
        return cells
    far = ~defined & (np.abs(_cells(powers, read, len(cells)).value) > 700).any(1)
    nearest = np.rint(np.interp(np.arange(len(cells)), usable, np.arange(len(usable)))).astype(np.intp)
    return cells[np.where(far, usable[nearest], np.arange(len(cells)))]


def _checked(
    name: str, node: Node, terms: Sequence[Term], cells: Number, read: Read, occurs: Array
) -> Number:
    """Return the rows if each is a pmf, or raise a fault that names the parent's value."""
    cells, total = cells.flush_to_zero(), cells.value.sum(1)
    wrong = occurs & ~((cells.value >= 0).all(1) & (np.abs(total - 1) <= TOLERANCE))
    if wrong.any():
        names = sorted(name for name in columns(*terms) if not isinstance(name, Auxiliary))
        raise _invalid(
            name, node, cells.value[wrong], {each: read(Column(each)).value[wrong] for each in names}
        )
    return cells


def _is_proved(cells: Number, node: PmfNode, row: int) -> bool:
    """Test whether cells that are valid at the centre of a box are valid throughout it."""
    if np.any(cells.bounds.low < -1e-12) or np.isnan(cells.bounds).any():
        return False
    return row in node.whole_rows or not np.any((cells.sum(1) - 1).bounds.magnitude().high > TOLERANCE)


def _invalid(name: str, node: Node, rows: Array, parents: Mapping[str, Array]) -> Fault:
    """Build the fault for the most clearly invalid row, at the parent's value nearest to 1 in size."""
    least, total = rows.min(1), rows.sum(1)
    plainly = np.fmin(np.maximum(-least, np.abs(total - 1)), 0.1)
    at = np.lexsort([*(np.abs(np.log(np.abs(values))) for values in parents.values()), -plainly])[0]
    where = "".join(f" where {parent} = {figure(values[at])}" for parent, values in parents.items())
    hint = "each row must be a pmf for all that the parent can be; min and max can keep a cell in range"
    if least[at] >= 0:
        return Fault(
            "bad-sum", f"the cells of {name} sum to {figure(total[at], [1])}{where}, not 1", node.span, hint
        )
    return Fault("bad-cell", f"a probability of {name} is {figure(least[at])}{where}", node.span, hint)


@batchable(1)
def _steadied(cells: Number) -> Number:
    """Clip bounds to [0, 1], and zero the infinite slopes that overflow gives a saturated cell."""
    if cells.enclosure is None:
        return cells
    low, high = np.fmax(cells.bounds.low, 0), np.fmin(cells.bounds.high, 1)
    still = (high - low <= 1e-100 + 64 * ROUNDOFF * cells.value)[..., None]
    gradient = cells.gradient and cells.gradient.where(
        ~still | np.isfinite(cells.gradient.high - cells.gradient.low), ZERO
    )
    return Number(cells.value, cells.error, Enclosure(Interval(low, high), gradient))
