"""Plan the queries for all pending requests: share groupings and cutoffs, and keep each query narrow."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf, prod

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.number import Number
from safetyspec.core.operators import BOOLEAN
from safetyspec.core.terms import Apply, Constant, Term, columns, evaluate
from safetyspec.models.data import cutoffs
from safetyspec.models.data.dataset import SQUARES, Dataset
from safetyspec.models.data.summaries import Request, Summary, aggregate
from safetyspec.models.rows import Rows

_LAYER_CELLS = 20_000  # questions share their keys as long as no more combinations than this can occur
_BANDED_CELLS = 200_000
_WIDEST = 64  # means in a layer, and columns in a query: DuckDB's memory and planning time outgrow them


def summarise(dataset: Dataset, requests: Sequence[Request]) -> list[Summary]:
    """Return summaries among which one covers each request."""
    banded: dict[Request, _Banded] = {}
    for index, (comparison, band) in cutoffs.varied([each.keys | each.means for each in requests]).items():
        plan = _Banded(dataset, requests[index], comparison, band)
        if not requests[index].products and _cells(dataset, plan.shared.keys) <= _BANDED_CELLS:
            banded[requests[index]] = plan
    asked = dict.fromkeys(banded[each].shared if each in banded else each for each in requests)
    found = [
        summary for layers in _queries(_merged(dataset, asked)) for summary in aggregate(dataset, layers)
    ]
    return found + [plan.answer(found) for plan in banded.values()]


class _Banded:
    """A request with a cutoff, and the `shared` request without it from which it can be answered."""

    def __init__(self, dataset: Dataset, request: Request, comparison: Apply, band: Apply) -> None:
        self._request, self._comparison, self._band = request, comparison, band
        (name,) = columns(band)
        self._outcomes = cutoffs.OUTCOMES if dataset.column(name).gaps else cutoffs.OUTCOMES[:2]
        keys = {
            each for key in request.keys for each in self._variants(key) if not isinstance(each, Constant)
        }
        means = frozenset(each for term in request.means for each in self._variants(term))
        self.shared = replace(request, keys=frozenset({band, *keys}), means=means)

    def _variants(self, term: Term) -> list[Term]:
        return [cutoffs.assuming(term, self._comparison, outcome) for outcome in self._outcomes]

    def answer(self, found: Iterable[Summary]) -> Summary:
        """Take each row of the shared summary from the variant that its band selects."""
        shared = next(summary for summary in found if self.shared <= summary.request)
        rows, own = shared.rows, Summary(self._request)
        number = Number.of(rows.compute(shared.key(self._band)).value)
        outcome = np.nan_to_num(evaluate(self._comparison, lambda column: number).value, nan=2).astype(int)

        def selected(variants: Iterable[Term]) -> Number:
            values, errors = zip(
                *((each.value, each.error) for each in map(rows.compute, variants)), strict=True
            )
            return Number(np.choose(outcome, values), np.choose(outcome, errors))

        cells: dict[str, Array] = {SQUARES: rows.columns[SQUARES]}
        for slot, key in enumerate(own.keys):
            cells[f"k{slot}"] = selected(map(shared.key, self._variants(key)))
        for term in own.means:
            variants = self._variants(term)
            for what in ("mean", "low", "high"):
                cells[own.of(term, what).name] = selected(shared.of(each, what) for each in variants)
        own.rows = Rows(cells, rows.weight, rows.counts)
        return own


def _cells(dataset: Dataset, keys: Iterable[Term]) -> float:
    """Bound the number of combinations of some keys."""

    def cardinality(name: str) -> float:
        decoded = dataset.column(name)
        return inf if decoded.parser.number else len(decoded.values) + bool(decoded.gaps)

    def size(key: Term) -> float:
        if isinstance(key, Apply) and key.operator in BOOLEAN:
            return 2
        if isinstance(key, Apply) and key.operator in ("bins", "band"):
            return len(key.arguments) + len(key.table)
        return prod(map(cardinality, columns(key)))

    return prod(map(size, keys))


def _merged(dataset: Dataset, requests: Iterable[Request]) -> list[Request]:
    """Merge requests, as one grouping by all their keys costs less than one for each."""
    merged: list[Request] = []
    for request in sorted(requests, key=lambda each: -len(each.keys)):
        for index in range(max(len(merged) - 8, 0), len(merged)):
            both = merged[index] | request
            if len(both.means) > max(_WIDEST, len(merged[index].means)):
                continue
            if both.keys == merged[index].keys or _cells(dataset, both.keys) <= _LAYER_CELLS:
                merged[index] = both
                break
        else:
            merged.append(request)
    return merged


def _queries(layers: Iterable[Request]) -> Iterator[list[Request]]:
    """Split the layers into runs that read few enough columns for one query."""
    run: list[Request] = []
    read: frozenset[str] = frozenset()
    for layer in layers:
        own = columns(*layer.keys, *layer.means)
        if run and len(read | own) > max(_WIDEST, len(read)):
            yield run
            run, read = [], frozenset()
        run.append(layer)
        read |= own
    yield run
