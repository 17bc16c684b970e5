"""The order in which to sum variables out, chosen and costed before any table is made."""

import heapq
import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault

# About how many cells numpy gets through while a further search for an order deals with one variable.
_SEARCH_COST = 10_000
_HOPELESS = 2**64  # cells


class Plan(NamedTuple):
    work: int  # cells in all tables
    largest: int
    order: list[int]


def check_size(cells: int) -> None:
    if cells > limits.CELLS:
        size = f"{cells:,}" if cells < _HOPELESS else f"at least 2^{cells.bit_length() - 1}"
        raise Fault(
            "too-large",
            f"exact inference needs a table of {size} cells, past the limit of {limits.CELLS:,} (2^27)",
            hint="ask about fewer variables at once, or give the nodes fewer parents or outcomes",
        )


def elimination_order(
    scopes: Collection[Iterable[int]], sizes: Mapping[int, int], kept: Collection[int]
) -> list[int]:
    """Try the quickest heuristic first, and others for as long as the plan costs more than they do."""
    best = _greedy(scopes, sizes, kept, None)
    for attempt, weights in enumerate((dict.fromkeys(sizes, 1), sizes), 1):
        if best.work <= _SEARCH_COST * attempt**2 * len(sizes) and best.largest <= limits.CELLS:
            break
        other = _greedy(scopes, sizes, kept, weights)
        best = min(best, other, key=lambda plan: (plan.largest > limits.CELLS, plan.work))
    check_size(best.largest)
    return best.order


def _greedy(
    scopes: Iterable[Iterable[int]],
    sizes: Mapping[int, int],
    kept: Collection[int],
    weights: Mapping[int, int] | None,
) -> Plan:
    """Always take the variable with the smallest table or, given `weights`, the least weight of new edges."""
    neighbours: dict[int, set[int]] = {variable: set() for variable in sizes}
    for scope in scopes:
        for variable in scope:
            neighbours[variable].update(scope)
    size_of = sizes.__getitem__
    cells = {variable: math.prod(map(size_of, near)) for variable, near in neighbours.items()}

    def score(variable: int) -> tuple[float, int, int]:
        if weights is None:
            return 0, cells[variable], variable
        if cells[variable] >= _HOPELESS:
            return math.inf, cells[variable], variable
        near, weigh = neighbours[variable], weights.__getitem__
        fill = sum([weigh(each) * sum(map(weigh, near - neighbours[each])) for each in near])
        return fill, cells[variable], variable

    scores = {variable: score(variable) for variable in sizes if variable not in kept}
    heap = sorted(scores.values())
    order, work, largest = [], 0, math.prod(map(size_of, kept))
    while scores and largest < _HOPELESS:
        _, table, variable = entry = heapq.heappop(heap)
        if scores.get(variable) != entry:
            continue
        del scores[variable]
        order.append(variable)
        work, largest = work + table, max(largest, table)
        near = neighbours[variable]
        near.discard(variable)
        changed = set(near)
        for each in near:
            its = neighbours[each]
            its.discard(variable)
            cells[each] //= sizes[variable]
            for new in near - its:
                if weights is not None:
                    changed |= its & neighbours[new]
                cells[each] *= sizes[new]
            its |= near
        for each in changed:
            if each in scores:
                scores[each] = entry = score(each)
                heapq.heappush(heap, entry)
    return Plan(work + largest, largest, order)
