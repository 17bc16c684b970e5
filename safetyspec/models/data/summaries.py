"""Compute counts, means and co-moments in one GROUP BY query.

A summary is a small table with a row for each combination of its keys. Its columns hold the keys and the
means of other terms, so that a question about the data becomes a question about that table.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from safetyspec.core.diagnostics import Fault
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.number import Number
from safetyspec.core.records import record
from safetyspec.core.terms import TRUE, Column, Constant, Term
from safetyspec.models.data.arithmetic import EXACT, STEP, SqlValue
from safetyspec.models.data.dataset import SQUARES, Dataset
from safetyspec.models.data.engine import INFINITY, commas
from safetyspec.models.data.stacking import Stack, aliased
from safetyspec.models.rows import Rows

CELLS = 5_000_000


@record
class Request:
    keys: frozenset[Term]
    means: frozenset[Term] = frozenset()
    # Of terms among the means, each less its mean in the summary's row.
    products: frozenset[tuple[Term, ...]] = frozenset()
    ends: bool = False  # whether the least and greatest of each of the means are wanted with their errors

    def __or__(self, other: "Request") -> "Request":
        ends = self.ends or other.ends
        return Request(self.keys | other.keys, self.means | other.means, self.products | other.products, ends)

    def __le__(self, other: "Request") -> bool:
        return all(mine <= vars(other)[part] for part, mine in vars(self).items())


def factors(product: Sequence[Term]) -> Iterator[tuple[tuple[Term, ...], tuple[Term, ...]]]:
    """Yield each split of a product's terms into a subset and the rest."""
    for size in range(len(product) + 1):
        for chosen in combinations(range(len(product)), size):
            yield (
                tuple(product[i] for i in chosen),
                tuple(t for i, t in enumerate(product) if i not in chosen),
            )


class Summary:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.keys, self.means, self.products = list(request.keys), list(request.means), list(request.products)
        self._slots = {
            (kind, subject): slot
            for kind, subjects in (("k", self.keys), ("x", self.means), ("p", self.products))
            for slot, subject in enumerate(subjects)
        }
        self.rows: Rows

    def key(self, term: Term) -> Term:
        return term if isinstance(term, Constant) else Column(f"k{self._slots['k', term]}")

    def of(self, term: Term, what: str = "mean") -> Column:
        """Return the column with a term's `mean`, `low`, `high` or `centre`."""
        return Column(f"x{self._slots['x', term]}{what}")

    def product(self, terms: tuple[Term, ...]) -> Term:
        return Column(f"p{self._slots['p', terms]}mean") if terms else TRUE


def aggregate(dataset: Dataset, requests: Iterable[Request]) -> list[Summary]:
    """Run one query, with a layer for each request."""
    summaries = [Summary(request) for request in requests]
    found = _AggregateQuery(dataset, summaries).run()
    if len(found["n"]) > CELLS:
        message = f"this needs more than {CELLS:,} combinations of values from the data"
        raise Fault("too-large", message, hint="use fewer variables, or cut numbers with bins")
    # The engine returns groups in any order, which would change how sums over them round.
    keys = [found[f"k{index}"] for index in range(max(len(summary.keys) for summary in summaries))]
    order = np.lexsort([*reversed(keys), found["layer"]])
    layers = np.split(order, np.searchsorted(found["layer"][order], np.arange(1, len(summaries))))
    for summary, own in zip(summaries, layers, strict=True):
        summary.rows = _rows(dataset, summary, {name: column[own] for name, column in found.items()})
    return summaries


class _AggregateQuery:
    def __init__(self, dataset: Dataset, summaries: Sequence[Summary]) -> None:
        self._dataset, self._summaries = dataset, summaries
        self._program, self._stack = dataset.program(), Stack(dataset.engine, len(summaries))
        self._keys = self._slots("k", [summary.keys for summary in summaries])
        self._means = self._slots("x", [summary.means for summary in summaries])
        self._count, self._weight, self._mass = (
            self._program.value(term).sql for term in (dataset.count, dataset.weight, dataset.mass)
        )

    def _slots(self, prefix: str, terms: Sequence[Sequence[Term]]) -> dict[str, SqlValue]:
        values = [list(map(self._program.value, each)) for each in terms]
        sqls = self._stack.slots(prefix, [[value.sql for value in each] for each in values])
        errors = self._stack.slots(prefix, [[value.error for value in each] for each in values])
        return {slot: SqlValue(sqls[slot], errors[slot]) for slot in sqls}

    def run(self) -> dict[str, Array]:
        dataset = self._dataset
        found = dataset.source.scan(self._program.names, self._sql)
        sees_all = dataset.mass == TRUE and len(found["n"]) <= CELLS
        if sees_all:
            dataset.check_unchanged(found["n"].sum() / len(self._summaries))
        return found

    def _sql(self, rows: str) -> str:
        dataset, total = self._dataset, self._dataset.engine.total
        slots = self._keys | self._means
        cells = {"layer": "layer", "c": self._count, "w": self._weight, "m": self._mass}
        cells |= {slot: value.sql for slot, value in slots.items()}
        cells |= {f"{slot}e": value.error for slot, value in slots.items()}
        stacked = self._stack.of(self._program.over(rows))
        table = f"(SELECT {aliased(cells)} FROM {stacked} WHERE coalesce({self._mass}, 1) > 0)"
        groups = ["layer", *self._keys]

        totals = {"n": "count(*)", "counts": "count(*)" if dataset.count == TRUE else "sum(coalesce(c, 1))"}
        if dataset.weight != TRUE:
            totals |= {"mass": total("m"), "squares": "sum(m * w)"}
        totals |= {
            f"{slot}off": f"max({slot}e)" for slot, value in self._keys.items() if value.error != EXACT
        }
        for slot in self._means:
            totals |= self._sums(slot, slot, f"{slot}e") | {f"{slot}n": f"count({slot})"}
            for end, pick in (("low", "min"), ("high", "max")):
                totals[f"{slot}{end}"] = f"{pick}({slot})"
                if any(summary.request.ends for summary in self._summaries):
                    totals[f"{slot}{end}off"] = dataset.engine.value_at(pick, slot, f"{slot}e")
        if products := self._products():
            table = self._centred(table, groups)
            totals |= {f"{slot}centre": f"max({slot}c)" for slot in self._means}
            for slot, value in products.items():
                totals |= self._sums(slot, *value)
        keys = commas(groups)
        return f"SELECT {keys}, {aliased(totals)} FROM {table} GROUP BY {keys} LIMIT {CELLS + 1}"

    def _sums(self, slot: str, value: str, error: str) -> dict[str, str]:
        finite = f"(CASE WHEN abs({value}) < {INFINITY} THEN m * {value} ELSE 0e0 END)"
        return {
            f"{slot}sum": self._dataset.engine.total(finite),
            f"{slot}size": f"sum(abs({finite}))",
            f"{slot}off": f"sum(m * {error})",
        }

    def _centred(self, table: str, groups: Sequence[str]) -> str:
        """Join each row to the means of its group, because moments about 0 would cancel."""
        centres = {f"{slot}c": f"sum(m * {slot}) / sum(m)" for slot in self._means}
        keys = {f"{group}g": group for group in groups}
        same = " AND ".join(f"{group} IS NOT DISTINCT FROM {group}g" for group in groups)
        return (
            f"{table} JOIN (SELECT {aliased(keys, centres)} FROM {table} GROUP BY {commas(groups)}) ON {same}"
        )

    def _products(self) -> dict[str, SqlValue]:
        def product(slots: Sequence[str]) -> SqlValue:
            offsets = [f"({slot} - {slot}c)" for slot in slots]
            errors = [f"({slot}e + 2 * {STEP} * abs({slot} - {slot}c))" for slot in slots]
            sizes = [f"(abs({offset}) + {slot}e)" for slot, offset in zip(slots, offsets, strict=True)]
            carried = (" * ".join([*sizes[:i], error, *sizes[i + 1 :]]) for i, error in enumerate(errors))
            return SqlValue(f"({' * '.join(offsets)})", f"({' + '.join(carried)})")

        values = [
            [product([summary.of(term, "").name for term in terms]) for terms in summary.products]
            for summary in self._summaries
        ]
        sqls = self._stack.slots("p", [[value.sql for value in each] for each in values])
        errors = self._stack.slots("p", [[value.error for value in each] for each in values])
        return {slot: SqlValue(f"({sqls[slot]})", f"({errors[slot]})") for slot in sqls}


def _rows(dataset: Dataset, summary: Summary, found: dict[str, Array]) -> Rows:
    roundings = dataset.engine.roundings(found["n"]) + (0 if dataset.mass == TRUE else 3)
    weight = Number.exact(found["counts"])
    if dataset.weight != TRUE:
        weight = Number(found["mass"], ROUNDOFF * roundings * found["mass"])

    def mean(slot: str) -> Number:
        return (
            Number(found[f"{slot}sum"], found[f"{slot}off"] + ROUNDOFF * roundings * found[f"{slot}size"])
            / weight
        )

    cells: dict[str, Array] = {SQUARES: found.get("squares", found["counts"])}
    for slot in (f"k{index}" for index in range(len(summary.keys))):
        cells[slot] = Number(found[slot], np.nan_to_num(found.get(f"{slot}off", 0 * found["n"])))
    for slot in (f"x{index}" for index in range(len(summary.means))):
        undefined = np.where(found[f"{slot}n"] < found["n"], np.nan, 0.0)
        ends = {end: found[f"{slot}{end}"] + undefined for end in ("low", "high")}
        for end, value in ends.items():
            cells[f"{slot}{end}"] = Number(value, found.get(f"{slot}{end}off", 0 * value))
        finite = mean(slot)
        beyond = sum(np.where(np.isinf(end), end, undefined) for end in ends.values())
        cells[f"{slot}mean"] = Number(finite.value + beyond, finite.error)
        if summary.products:
            cells[f"{slot}centre"] = Number.exact(found[f"{slot}centre"])
    cells |= {f"p{index}mean": mean(f"p{index}") for index in range(len(summary.products))}
    return Rows(cells, weight, found["counts"])
