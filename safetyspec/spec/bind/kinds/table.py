"""Bind `pmf` and `counts`."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from safetyspec.core import limits, outcomes
from safetyspec.core.diagnostics import Fault, closest
from safetyspec.core.figures import assignments, counted
from safetyspec.core.model import Distribution
from safetyspec.core.outcomes import Outcomes
from safetyspec.core.sampling import SamplingDesign
from safetyspec.core.terms import TRUE, Column, Constant, Term, Variable
from safetyspec.models.table import Cells, TableDistribution
from safetyspec.spec import draft
from safetyspec.spec.bind.interface import Context, DistributionSchema
from safetyspec.spec.bind.kinds.axes import listed_outcomes, position, written_outcomes
from safetyspec.spec.bind.kinds.pmf import bind_cell, bind_pmf, check_unknown_cells, is_rest

LARGEST_COUNT = 2**53
_WRITTEN_OUT = 1000  # cells of a uniform table


def schema(declared: draft.Distribution, context: Context) -> DistributionSchema:
    table = declared.body
    assert isinstance(table, draft.Table)
    domains = declared.variables or (draft.Domain(declared.origin, declared.span),)
    cells = table.cells or ()
    if len(cells) == 1 and not cells[0].keys:
        return _unknown(domains, table, context)
    for cell in cells:
        _check_depth(cell, domains, named=declared.variables is not None)
    axes = [_axis(domain, index, table) for index, domain in enumerate(domains)]
    if (size := math.prod(map(len, axes))) > limits.CELLS:
        shown = f"{size:,}" if size < 10**15 else f"about 2^{size.bit_length() - 1}"
        raise Fault("too-large", f"{declared.name} has {shown} cells, past the limit of 2^27", table.span)
    variables = {
        domain.name: Variable(
            domain.name,
            Column(domain.name),
            axis.completed(),
            between=_between(domain, axis, context),
            ordered=domain.ordered,
        )
        for domain, axis in zip(domains, axes, strict=True)
    }

    def complete() -> Distribution:
        if table.cells is None:
            return _uniform(dict(zip(variables, map(len, axes), strict=True)))
        codes = _place(cells, domains, axes)
        if len(cells) < size and any(domain.outcomes is None for domain in domains):
            raise _left_out(codes, cells, domains, axes, table)
        if table.kind == "counts":
            terms = _counts(cells, context, table)
        else:
            values = [cell.value for cell in cells]
            whole, normalize = len(cells) == size, table.normalize
            terms = bind_pmf(values, context, table.span, declared.name, whole=whole, normalize=normalize)
        columns = dict(zip(variables, np.array(codes, float).T, strict=True))
        return TableDistribution(columns, Cells(terms), sample=table.kind == "counts")

    design = SamplingDesign(looks=declared.looks)
    return DistributionSchema(variables, complete, sample=table.kind == "counts", design=design)


def _unknown(domains: Sequence[draft.Domain], table: draft.Table, context: Context) -> DistributionSchema:
    """Bind `pmf: unknown`, which is every pmf over the declared outcomes."""
    if not all(domain.outcomes for domain in domains):
        hint = "list them as in variables: {decision: [approve, deny]}"
        raise Fault("missing-key", "an unknown pmf needs its outcomes", table.span, hint)
    axes = [listed_outcomes(domain.outcomes or ()) for domain in domains]
    check_unknown_cells(math.prod(map(len, axes)), table.span)
    variables = {
        domain.name: Variable(domain.name, Column(domain.name), axis.completed(), ordered=domain.ordered)
        for domain, axis in zip(domains, axes, strict=True)
    }

    def complete() -> Distribution:
        codes = list(product(*(range(len(axis)) for axis in axes)))
        terms = context.unknown_pmf([_named(place, domains, axes) for place in codes], table.span)
        columns = dict(zip(variables, np.array(codes, float).T, strict=True))
        return TableDistribution(columns, Cells(terms), sample=False)

    return DistributionSchema(variables, complete)


def _uniform(sizes: Mapping[str, int]) -> Distribution:
    if (size := math.prod(sizes.values())) > _WRITTEN_OUT:
        from safetyspec.models.uniform import UniformTable

        return UniformTable(sizes)
    codes = np.array([*product(*map(range, sizes.values()))], float)
    return TableDistribution(dict(zip(sizes, codes.T, strict=True)), Cells([TRUE] * size), sample=False)


def _check_depth(cell: draft.Cell, domains: Sequence[draft.Domain], named: bool) -> None:
    if len(cell.keys) != len(domains):
        message = (
            f"this cell has {counted(len(cell.keys), 'outcome')}, for {counted(len(domains), 'variable')}"
        )
        hint = (
            "a cell takes one outcome of each variable, in order"
            if named
            else "name them, as in variables: [a, b]"
        )
        raise Fault("bad-table", message, cell.keys[-1].span if cell.keys else cell.value.span, hint)


def _axis(domain: draft.Domain, index: int, table: draft.Table) -> Outcomes:
    """Return the outcomes of one variable: those listed, or else those that the cells mention."""
    if domain.outcomes is not None:
        return listed_outcomes(domain.outcomes)
    assert table.cells is not None  # the reader lets `uniform` through only with outcomes
    return written_outcomes(table.cells, index)


def _between(domain: draft.Domain, axis: Outcomes, context: Context) -> tuple[float, float] | None:
    if domain.between is None:
        return None
    low, high = map(context.constant, domain.between)
    for name in axis.names:
        if (number := outcomes.number(name)) is None or not low <= number <= high:
            message = f"{domain.name} has the outcome {name}, which is not in its range"
            raise Fault("out-of-range", message, domain.span)
    return low, high


def _place(
    cells: Sequence[draft.Cell], domains: Sequence[draft.Domain], axes: Sequence[Outcomes]
) -> list[tuple[int, ...]]:
    """Find the position of each cell along each axis."""
    names = [domain.name for domain in domains]
    places: dict[tuple[int, ...], draft.Cell] = {}
    for cell in cells:
        place = tuple(map(position, cell.keys, names, axes))
        if place in places:
            message = f"the cell {_named(place, domains, axes)} is given twice"
            hint = f"it is also on line {places[place].keys[-1].span.line}"
            raise Fault("repeated-cell", message, cell.keys[-1].span, hint)
        places[place] = cell
    return list(places)


def _named(place: Sequence[int], domains: Sequence[draft.Domain], axes: Sequence[Outcomes]) -> str:
    return assignments(
        {domain.name: axis.names[code] for domain, axis, code in zip(domains, axes, place, strict=True)}
    )


def _left_out(
    codes: Sequence[tuple[int, ...]],
    cells: Sequence[draft.Cell],
    domains: Sequence[draft.Domain],
    axes: Sequence[Outcomes],
    table: draft.Table,
) -> Fault:
    """Report a missing cell at the outcome that is rarest for its variable, as the likeliest misspelling."""
    uses = Counter(
        (index, code)
        for place in codes
        for index, code in enumerate(place)
        if domains[index].outcomes is None
    )
    index, rare = min(uses, key=lambda use: uses[use] * len(axes[use[0]]))
    names, given = axes[index].names, set(codes)
    others = (range(len(axis)) if at != index else (rare, *range(len(axis))) for at, axis in enumerate(axes))
    missing = next(place for place in product(*others) if place not in given)
    hint = "write it as 0, or list the outcomes under variables"
    if twin := closest(names[rare], (name for name in names if name != names[rare])):
        hint = f'is "{names[rare]}" a misspelling of "{twin}"? If not, {hint}'
    span = next(
        cell.keys[index].span for cell, place in zip(cells, codes, strict=True) if place[index] == rare
    )
    return Fault("missing-cell", f"the cell {_named(missing, domains, axes)} is left out", span, hint)


def _counts(cells: Sequence[draft.Cell], context: Context, table: draft.Table) -> list[Term]:
    terms = []
    for _, value in cells:
        if is_rest(value):
            raise Fault("bad-cell", "rest needs a total, which counts do not have", value.span)
        terms.append(term := bind_cell(value, context, "count"))
        if isinstance(term, Constant) and (
            abs(term.value - round(term.value)) > term.error or term.value >= LARGEST_COUNT
        ):
            hint = "probabilities and shares go under pmf"
            message = f"a count is a whole number below 2^53, not {term.value:g}"
            raise Fault("bad-cell", message, value.span, hint)
    if all(isinstance(term, Constant) and term.value == 0 for term in terms):
        raise Fault("no-rows", "these counts hold no rows", table.span)
    return terms
