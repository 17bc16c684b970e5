"""Bind `unknown` in a node's pmf: one row, or all the rows below some outcomes of its parents."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Variable
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context
from safetyspec.spec.bind.kinds.pmf import check_unknown_cells, is_unknown
from safetyspec.syntax.nodes import Scalar


def is_unknown_row(cell: draft.Cell, node: draft.NetworkNode, context: Context) -> bool:
    """Tell whether a cell stands for whole rows. Below a key, a value called `unknown` keeps its meaning."""
    if not is_unknown(cell.value) or len(cell.keys) > len(node.parents):
        return False
    return not cell.keys or not context.is_declared("unknown")


def known_cells(node: draft.NetworkNode, context: Context) -> list[draft.Cell]:
    """List the cells of a pmf that are not unknown rows."""
    assert isinstance(node.body, draft.Table)
    cells = [cell for cell in node.body.cells or () if not is_unknown_row(cell, node, context)]
    if node.outcomes is None and not cells:
        hint = "add outcomes: [yes, no]"
        raise Fault("missing-key", "an unknown pmf needs its outcomes", node.body.span, hint)
    return cells


def spelt_out(
    node: draft.NetworkNode, own: Variable, parents: Sequence[Variable], context: Context
) -> Iterator[draft.Cell]:
    """Yield a node's cells, with an `unknown` for each cell of its unknown rows."""
    assert isinstance(node.body, draft.Table)
    count = 0
    for cell in node.body.cells or ():
        if not is_unknown_row(cell, node, context):
            yield cell
            continue
        below = [each.outcomes.names for each in (*parents, own)[len(cell.keys) :] if each.outcomes]
        if not below:
            hint = "write unknown in place of the whole row, or declare an interval under possibilities"
            raise Fault("bad-cell", "one cell of a row cannot be unknown", cell.value.span, hint)
        count += math.prod(map(len, below))
        check_unknown_cells(count, cell.value.span)
        for names in product(*below):
            keys = (Scalar(name, cell.value.span) for name in names)
            yield UnknownCell((*cell.keys, *keys), cell.value)


class UnknownCell(draft.Cell):
    """A cell of an unknown row."""
