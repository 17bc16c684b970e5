"""Sum powers over a sample's independent units in SQL: one GROUP BY by cluster, and one over the clusters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement, permutations
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import Array
from safetyspec.core.sampling import Units
from safetyspec.core.terms import Term
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.engine import commas
from safetyspec.models.data.orderings import Group, Ordering, RankQuery
from safetyspec.models.data.stacking import Stack, aliased

_STACKED_ROWS = 2_000_000  # each layer of a scan holds its own sums for every cluster, so these are limited


class UnitsQuestion(NamedTuple):
    rows: Term  # the event that a row takes part
    by: tuple[Term, ...]
    terms: tuple[Term, ...]
    degree: int


def units(
    dataset: Dataset, questions: Sequence[UnitsQuestion]
) -> Mapping[UnitsQuestion, Mapping[Group, Units]]:
    """Answer each question for all its groups. Those that need the same sums share a scan."""
    alike = defaultdict(list)
    for question in questions:
        alike[len(question.terms), question.degree].append(question)
    answers: dict[UnitsQuestion, dict[Group, Units]] = {question: {} for question in questions}
    most = max(_STACKED_ROWS // dataset.profile.rows, 1) if dataset.cluster else len(questions)
    for (width, degree), waiting in alike.items():
        for layers in (waiting[start : start + most] for start in range(0, len(waiting), most)):
            for (layer, *group), found in _scan(dataset, layers, PowerSums(width, degree)):
                question = layers[int(layer)]
                answers[question][tuple(group[: len(question.by)])] = found
    return answers


def _scan(
    dataset: Dataset, layers: Sequence[UnitsQuestion], sums: "PowerSums"
) -> Iterator[tuple[Group, Units]]:
    program, stack = dataset.program(), Stack(dataset.engine, len(layers))
    by = stack.slots("g", [[program.value(term).sql for term in each.by] for each in layers])
    terms = stack.slots("t", [[program.value(term).sql for term in each.terms] for each in layers])
    kept = stack.pick([program.value(each.rows).sql for each in layers])
    cells = aliased(by, terms, dataset.unit_cells(program))
    keys = ["layer", *by]

    def query(rows: str) -> str:
        table = f"(SELECT layer, {cells} FROM {stack.of(program.over(rows))} WHERE {kept} = 1)"
        return sums.sql(dataset, table, keys)

    return sums.read(dataset.source.scan([*program.names, *dataset.cluster], query), keys)


class PowerSums(NamedTuple):
    """The query for the `Units` of `width` terms, with products of up to `degree` components."""

    width: int
    degree: int

    @property
    def _products(self) -> dict[str, tuple[int, ...]]:
        sizes, components = range(1, self.degree + 1), range(self.width + 1)
        chosen = (each for size in sizes for each in combinations_with_replacement(components, size))
        return {f"p{index}": each for index, each in enumerate(chosen)}

    def sql(self, dataset: Dataset, table: str, keys: Sequence[str]) -> str:
        """Write the query on a table of the keys, the terms `t0`, … and the `Dataset.unit_cells`."""
        vector = {"v0": "w"} | {f"v{index + 1}": f"w * t{index}" for index in range(self.width)}
        rows, groups = f"{table} WHERE c * w > 0", commas(keys)
        if dataset.cluster:
            cells = {name: f"sum(c * {value})" for name, value in vector.items()}
            cells |= {"times": "1e0", "size": "sum(c)"}
            rows += f" GROUP BY {groups}, {commas(f'u{index}' for index in range(len(dataset.cluster)))}"
        else:
            cells = vector | {"times": "c", "size": "1e0"}
        totals = {"longest": "max(size)"}
        for name in vector:
            totals[f"count_{name}"] = f"sum(CASE WHEN {name} <> 0 THEN times ELSE 0e0 END)"
            totals[f"largest_{name}"] = f"max({name})"
        for name, product in self._products.items():
            totals[name] = f"sum(times * {' * '.join(f'v{index}' for index in product)})"
        each_unit = f"SELECT {groups}, {aliased(cells)} FROM {rows}"
        return f"SELECT {groups}, {aliased(totals)} FROM ({each_unit}) GROUP BY {groups}"

    def read(self, found: Mapping[str, Array], keys: Sequence[str]) -> Iterator[tuple[Group, Units]]:
        """Yield the keys and the units of each row of the query's result."""
        rows, size = len(found["longest"]), self.width + 1
        powers: list[Array] = [np.full((rows, *[size] * degree), np.nan) for degree in (1, 2, 3)]
        for name, product in self._products.items():
            for order in set(permutations(product)):
                powers[len(product) - 1][:, *order] = found[name]
        count, largest = (
            np.column_stack([found[f"{total}_v{index}"] for index in range(size)])
            for total in ("count", "largest")
        )
        first, second, third = powers
        for row in range(rows):
            group = tuple(float(found[key][row]) for key in keys)
            longest = float(found["longest"][row])
            yield group, Units(first[row], second[row], third[row], count[row], largest[row], longest)


def placement_units(
    dataset: Dataset, questions: Sequence[tuple[Ordering, ...]]
) -> Mapping[tuple[Ordering, ...], Mapping[Group, Units]]:
    """Answer `Model.placement_units` for all groups. A question has an ordering for each score."""
    return {question: dict(_scan_placements(dataset, question)) for question in questions}


def _scan_placements(dataset: Dataset, orderings: Sequence[Ordering]) -> Iterator[tuple[Group, Units]]:
    """Join each row to the placement of each of its scores, and sum the units."""
    ranks, sums, first = RankQuery(dataset, orderings), PowerSums(width=4, degree=3), orderings[0]
    program = ranks.program
    by = {f"g{index}": program.value(term).sql for index, term in enumerate(first.by)}
    scores = {f"x{layer}": program.value(each.value).sql for layer, each in enumerate(orderings)}
    unit = dataset.unit_cells(program)
    cells = aliased(by, scores, unit, {"yes": program.value(first.positive).sql})
    joins, placements = [], []
    for layer, score in enumerate(scores):
        keys = {f"{key}_{layer}": key for key in by} | {f"{score}_{layer}": "x"}
        shares = {
            f"below{layer}": "1 - (n_above + n / 2) / nullif(n_all, 0)",
            f"above{layer}": "(p_above + p / 2) / nullif(p_all, 0)",
        }
        same = " AND ".join(f"{key} = {key}_{layer}" for key in (*by, score))
        joins.append(f"JOIN (SELECT {aliased(keys, shares)} FROM placed WHERE layer = {layer}) ON {same}")
        placements.append(f"(yes * below{layer} + (1 - yes) * above{layer})")
    placement = f"({' - '.join(placements)})"
    terms = {"t0": "yes", "t1": f"yes * {placement}", "t2": "1 - yes", "t3": f"(1 - yes) * {placement}"}

    def query(rows: str) -> str:
        kept = f"(SELECT {cells} FROM {program.over(rows)} WHERE {program.value(first.rows).sql} = 1)"
        table = f"(SELECT 0 AS layer, {commas(by, unit)}, {aliased(terms)} FROM {kept} {' '.join(joins)})"
        return ranks.placed(rows, ranks.distinct) + sums.sql(dataset, table, ["layer", *by])

    return sums.read(dataset.source.scan([*program.names, *dataset.cluster], query), list(by))
