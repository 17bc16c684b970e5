"""Read a table, nested or in rows, as a list of cells."""

from collections.abc import Iterator

from safetyspec.core.diagnostics import Fault
from safetyspec.spec.draft import Cell
from safetyspec.spec.read import commas
from safetyspec.spec.read.faults import Faults, each
from safetyspec.spec.read.forms import Key
from safetyspec.spec.read.shapes import Entry, entries, expression, flag, scalar, unexpected, value_of
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar
from safetyspec.syntax.tree import Name

NORMALIZE = Key(
    flag,
    "Accept any positive sum, and scale it to 1.",
    "true",
    "normalise normalized rescale",
    kinds=("pmf",),
)


def pmf(node: Node) -> tuple[Cell, ...] | None:
    """Read a table of probabilities. Return None for `uniform`, and for `unknown` a cell with no keys."""
    if isinstance(node, Scalar) and node.text.strip().casefold() == "uniform":
        return None
    if isinstance(node, Scalar) and node.text.strip().casefold() == "unknown":
        return (Cell((), Name(node.span, ("unknown",))),)
    return cells(node)


def cells(node: Node) -> tuple[Cell, ...]:
    return each(_row, node.items) if isinstance(node, Items) and node.items else _nested(node)


def _row(node: Node) -> Cell:
    if not isinstance(node, Items) or len(node.items) < 2:
        hint = "a row lists an outcome of each variable and then the number: [good, bad, 60]"
        if isinstance(node, Items):
            raise Fault("wrong-shape", "this row is too short", node.span, hint)
        raise unexpected(node, "a row", hint)
    commas.check_items(node.items, start=-2)
    return Cell(tuple(map(scalar, node.items[:-1])), expression(node.items[-1]))


def _nested(table: Node) -> tuple[Cell, ...]:
    faults = Faults()
    found = []
    # An explicit stack, so that a deep table leaves the recursion limit to the parser of a deep expression.
    levels: list[tuple[tuple[Scalar, ...], Iterator[Entry]]] = [((), iter(entries(table, "a table")))]
    while levels:
        above, remaining = levels[-1]
        for key, node in remaining:
            if isinstance(node, Entries):
                levels.append(((*above, key), iter(faults.attempt(value_of, key, node, entries) or ())))
                break
            if value := faults.attempt(value_of, key, node, expression):
                found.append(Cell((*above, key), value))
        else:
            levels.pop()
    faults.raise_any()
    return tuple(found)
