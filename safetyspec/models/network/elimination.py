"""Variable elimination, which remembers its products so that later questions can share them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from safetyspec.models.network.factors import Factor, product
from safetyspec.models.network.plan import elimination_order

_REMEMBERED_CELLS = 2**21
_OVERHEAD = 64  # what an entry weighs besides its cells, in cells


class Eliminator:
    """Factors are told apart by identity, so the same table must always come as the same object."""

    def __init__(self) -> None:
        self._known: dict[object, Factor] = {}
        self._cells = 0

    def observed(self, factor: Factor, outcomes: Mapping[int, int]) -> Factor:
        """The part of a factor that agrees with what was observed, without those axes."""
        if outcomes.keys().isdisjoint(factor.scope):
            return factor
        key = factor, tuple(map(outcomes.get, factor.scope))
        scope = tuple(variable for variable in factor.scope if variable not in outcomes)
        index = tuple(outcomes.get(variable, slice(None)) for variable in factor.scope)
        return self._known.get(key) or self._remember(key, factor.at(scope, index))

    def marginal(self, factors: Sequence[Factor], kept: Collection[int]) -> Factor:
        """The product of the factors over just the `kept` variables, up to a constant above 0."""
        asked: list[Factor] = []
        apart: list[list[Factor]] = []
        for part, variables in _connected(factors):
            if not variables.isdisjoint(kept):
                asked += part
            elif not all(factor.positive for factor in part):
                apart.append(part)
        order = _planned(asked, kept)
        # What is d-separated from the question only has to be shown possible.
        totals = [self._run(part, _planned(part, ())) for part in apart]
        return self._run(asked + [total for total in totals if not total.positive], order)

    def _run(self, factors: Sequence[Factor], order: Iterable[int]) -> Factor:
        left = dict.fromkeys(factors)
        holders: dict[int, dict[Factor, None]] = defaultdict(dict)
        for factor in factors:
            for variable in factor.scope:
                holders[variable][factor] = None
        waiting = dict.fromkeys(order)
        for chosen in waiting:
            if not (bucket := tuple(holders[chosen])):
                continue
            summed = []  # along with the chosen variable goes any other that only its factors hold
            for factor in bucket:
                del left[factor]
                for variable in factor.scope:
                    del holders[variable][factor]
                    if not holders[variable] and variable in waiting:
                        summed.append(variable)
            key = bucket, tuple(summed)
            message = self._known.get(key) or self._remember(key, product(bucket, summed))
            left[message] = None
            for variable in message.scope:
                holders[variable][message] = None
        return product(list(left))

    def _remember(self, key: object, factor: Factor) -> Factor:
        self._cells += factor.cells.size + _OVERHEAD
        self._known[key] = factor
        if self._cells > _REMEMBERED_CELLS:  # keys hold factors too, so only forgetting all frees them
            self._known.clear()
            self._cells = 0
        return factor


def _planned(factors: Sequence[Factor], kept: Collection[int]) -> list[int]:
    sizes: dict[int, int] = {}
    for factor in factors:
        sizes.update(zip(factor.scope, factor.cells.shape, strict=True))
    return elimination_order([factor.scope for factor in factors], sizes, kept)


def _connected(factors: Sequence[Factor]) -> Iterator[tuple[list[Factor], set[int]]]:
    """The sets of factors that share no variable with one another, and the variables of each."""
    holders = defaultdict(list)
    for factor in factors:
        for variable in factor.scope:
            holders[variable].append(factor)
    seen: set[Factor] = set()
    for first in factors:
        if first in seen:
            continue
        seen.add(first)
        part, variables = [first], set[int]()
        for factor in part:
            variables.update(factor.scope)
            for variable in factor.scope:
                for other in holders.pop(variable, ()):
                    if other not in seen:
                        seen.add(other)
                        part.append(other)
        yield part, variables
