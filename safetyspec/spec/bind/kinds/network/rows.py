"""Bind the rows of a node: one for each combination of its discrete parents."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault, Span, closest, listing
from safetyspec.core.terms import FALSE, TRUE, Apply, Constant, Term, Variable, apply, minus
from safetyspec.models.network.plan import check_size
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context
from safetyspec.spec.bind.kinds.axes import position
from safetyspec.spec.bind.kinds.law_call import nodes_read
from safetyspec.spec.bind.kinds.network.unknown_rows import UnknownCell, is_unknown_row, spelt_out
from safetyspec.spec.bind.kinds.pmf import bind_pmf, is_rest, place_of_rest
from safetyspec.statistics import STATISTICS
from safetyspec.statistics.registry import RESERVED
from safetyspec.syntax.nodes import Scalar
from safetyspec.syntax.tree import Expression, Name, Numeral, walk


class ConditionalRow(NamedTuple):
    subject: str  # how a message names it
    cells: Sequence[draft.Cell]
    span: Span
    condition: str = ""  # the parents' outcomes, in words


def _find(key: Scalar, variable: Variable) -> int:
    return position(key, variable.name, variable.outcomes)


def rows_of(
    node: draft.NetworkNode, parents: Sequence[Variable], cells: Sequence[draft.Cell]
) -> list[ConditionalRow]:
    """Gather a node's cells into rows, in the order of the parents' outcomes."""
    levels = [parent.name for parent in parents] + [node.name] * isinstance(node.body, draft.Table)
    grouped: dict[tuple[int, ...], list[draft.Cell]] = {}
    for cell in cells:
        if len(cell.keys) != len(levels):
            raise _misnested(node, levels, cell)
        grouped.setdefault(tuple(map(_find, cell.keys, parents)), []).append(cell)

    def named(codes: Iterable[int]) -> str:
        return ", ".join(
            f"{each.name} = {each.label(code)}" for each, code in zip(parents, codes, strict=True)
        )

    sizes = [len(parent.outcomes or ()) for parent in parents]
    assert isinstance(node.body, draft.Table | draft.Law)
    if absent := math.prod(sizes) - len(grouped):
        (codes,) = islice((codes for codes in product(*map(range, sizes)) if codes not in grouped), 1)
        others = f", nor {absent - 1:,} more" if absent > 1 else ""
        hint = "each combination of the parents' outcomes needs its row"
        raise Fault("missing-row", f"{node.name} has no row for {named(codes)}{others}", node.body.span, hint)
    if not parents:
        return [ConditionalRow(node.name, cells, node.body.span)]
    rows = []
    for codes, found in sorted(grouped.items()):
        condition, span = named(codes), found[0].keys[len(parents) - 1].span
        rows.append(ConditionalRow(f"the row of {node.name} for {condition}", found, span, condition))
    return rows


def _misnested(node: draft.NetworkNode, levels: Sequence[str], cell: draft.Cell) -> Fault:
    message = f"this cell of {node.name} is nested {len(cell.keys)} deep, not {len(levels)}"
    hint = f"nest by {', then '.join(levels)}" if levels else "write the law itself"
    if len(cell.keys) > len(levels):
        hint += '; or name what it is nested by under "parents" (a continuous parent adds no level)'
    return Fault("wrong-shape", message, cell.value.span, hint)


def only_law(row: ConditionalRow) -> Expression:
    if len(row.cells) > 1:
        raise Fault("repeated-row", f"{row.subject} is given twice", row.cells[1].keys[-1].span)
    return row.cells[0].value


def read_by_cells(node: draft.NetworkNode, nodes: Container[str], context: Context) -> list[str]:
    """Name the other nodes that the cells of a pmf read."""
    if not isinstance(node.body, draft.Table):
        return []
    cells = (cell for cell in node.body.cells or () if not isinstance(cell.value, Numeral))
    formulas = [
        each.value for each in cells if not (is_rest(each.value) or is_unknown_row(each, node, context))
    ]
    if not formulas:
        return []
    listed = {parent.text for parent in node.parents}
    read = (name for name in nodes_read(formulas, nodes, context) if name != node.name)
    return [name for name in read if name in listed or not _is_statistic(name)]


def _is_statistic(name: str) -> bool:
    """Tell whether a word is a statistic by itself, as `recall` is, whatever else has that name."""
    return name.casefold() in RESERVED and STATISTICS[name.casefold()].is_word


def bind_table(
    node: draft.NetworkNode,
    own: Variable,
    parents: Sequence[Variable],
    numbers: Mapping[str, Variable],
    context: Context,
) -> list[Term]:
    """Bind the cells, row by row. They may read the nodes in `numbers`."""
    assert isinstance(node.body, draft.Table) and own.outcomes is not None
    size = len(own.outcomes)
    if node.body.cells is None:
        check_size(cells := size * math.prod(len(parent.outcomes or ()) for parent in parents))
        return [apply("/", 1, size)] * cells
    rows = rows_of(node, parents, list(spelt_out(node, own, parents, context)))
    placed = [_placed(row, own) for row in rows]
    if node.outcomes is None:
        _check_whole(own, rows, placed)
    terms: list[Term] = []
    for row, found in zip(rows, placed, strict=True):
        values, normalize = [cell.value for cell in found.values()], node.body.normalize
        bound: Sequence[Term] = [FALSE] * len(found)
        with context.log.attempt(row.span):
            if isinstance(row.cells[0], UnknownCell):
                given = f" | {row.condition}" if row.condition else ""
                names = [f"{own.name} = {own.label(code)}{given}" for code in found]
                bound = context.unknown_pmf(names, values[0].span)
            elif numbers and any(_reads(value, numbers) for value in values):
                bound = _bind_formulas(values, row, numbers, normalize, context)
            else:
                bound = bind_pmf(
                    values, context, row.span, row.subject, whole=len(found) == size, normalize=normalize
                )
        by_code = dict(zip(found, bound, strict=True))
        terms.extend(by_code.get(code, FALSE) for code in range(size))
    return terms


def _placed(row: ConditionalRow, own: Variable) -> dict[int, draft.Cell]:
    found: dict[int, draft.Cell] = {}
    for cell in row.cells:
        if found.setdefault(_find(key := cell.keys[-1], own), cell) is not cell:
            raise Fault("repeated-cell", f'"{key.text}" is given twice in {row.subject}', key.span)
    return found


def _check_whole(
    own: Variable, rows: Sequence[ConditionalRow], placed: Sequence[Mapping[int, draft.Cell]]
) -> None:
    """Refuse a row that lacks a cell of another, since a misspelt outcome looks like that."""
    uses = Counter(code for found in placed for code in found)
    for row, found in zip(rows, placed, strict=True):
        if len(found) == len(uses):
            continue
        rarest = min(reversed(uses), key=uses.__getitem__)
        home = next(each for each in placed if rarest in each)
        key = home[rarest].keys[-1]
        if meant := closest(key.text, [own.label(code) for code in uses if code not in home]):
            message = f'only some rows of {own.name} have the outcome "{key.text}"'
            raise Fault("missing-cell", message, key.span, f'did you mean "{meant}"?')
        absent = listing(f'"{own.label(code)}"' for code in uses if code not in found)
        hint = 'write 0 for it, or list the node\'s "outcomes", so that a cell left out is 0'
        raise Fault("missing-cell", f"{row.subject} has no cell for {absent}", row.span, hint)


def _reads(cell: Expression, numbers: Mapping[str, Variable]) -> bool:
    return any(isinstance(part, Name) and ".".join(part.parts) in numbers for part in walk(cell))


def _bind_formulas(
    cells: Sequence[Expression],
    row: ConditionalRow,
    numbers: Mapping[str, Variable],
    normalize: bool,
    context: Context,
) -> list[Term]:
    """Bind cells that are functions of a parent. The model checks them over all that the parent can be."""
    at = place_of_rest(cells, row.subject, normalize)
    terms = []
    for cell in cells:
        if not is_rest(cell):
            if (term := context.variable(cell, numbers).number) is None:
                raise Fault("bad-cell", "a probability must be a number", cell.span)
            terms.append(term)
    if normalize:
        return [apply("/", term, apply("+", *terms)) for term in terms]
    terms = list(map(_stabilised, terms))
    if at is not None:
        terms.insert(at, _complement(apply("+", *terms)))
    return terms


def _stabilised(cell: Term) -> Term:
    """Rewrite a cell in a form that neither overflows nor cancels in the tails."""
    match cell:
        case Apply("+", (Constant(1), Apply("neg", (other,)))):
            return _complement(_stabilised(other))
    return apply("/", 1, apply("+", 1, odds)) if (odds := _odds_against(cell)) else cell


def _complement(cell: Term) -> Term:
    """Build 1 − cell. A subtraction would round to 0 where the cell nears 1, though the rest can occur."""
    match cell:
        case Apply("+", (Constant(1), Apply("neg", (other,)))):
            return other
    if odds := _odds_against(cell):
        return apply("/", 1, apply("+", 1, apply("/", 1, odds)))
    return minus(1, cell)


def _odds_against(cell: Term) -> Term | None:
    """Find the u for which a logistic cell is 1 / (1 + u), a form in which overflow does no harm."""
    match cell:
        case Apply("/", (top, Apply("+", (first, second)))) if TRUE in (first, second):
            other = second if first == TRUE else first
            if isinstance(other, Apply) and other.operator == "exp" and top in (TRUE, other):
                return other if top == TRUE else apply("exp", apply("neg", *other.arguments))
    return None
