"""Questions that sort: quantiles, means of tails, and placements.

Equal values are added up, and then cut into narrow bands. The weight above a value is that of the bands above
its own, plus a running sum within its band, so that no sort spans the data and the engine can spill or share it.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.model import Placements, Spread
from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, Column, Constant, Term
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.engine import INFINITY, commas
from safetyspec.models.data.stacking import Stack, aliased

Group = tuple[float, ...]

# 128 bands for each factor of e. The odd shift keeps their edges off round numbers, where values crowd.
_BAND = f"""CASE WHEN abs(x) <= e THEN 0 WHEN abs(x) = {INFINITY} THEN sign(x) * 1000000
    ELSE sign(x) * floor(ln(abs(x)) * 128 + 100000.382e0) END"""


class Ordering(NamedTuple):
    rows: Term  # the event that a row takes part
    by: tuple[Term, ...]
    value: Term
    positive: Term = TRUE


class Tail(NamedTuple):
    edge: Number  # the quantile
    mean: Number


class _Query:
    """`placed` has a row for each distinct value `x` of each group, with its error `e`, the weights `p` and `n` of
    its positives and negatives, those above it (`p_above`, `n_above`) and those in all (`p_all`, `n_all`)."""

    def __init__(self, dataset: Dataset, orderings: Sequence[Ordering], merge_ties: bool) -> None:
        self._dataset, self._merge_ties = dataset, merge_ties
        self._program, self._stack = program, stack = dataset.program(), Stack(len(orderings))
        self._by = stack.slots("g", [[program.value(term).sql for term in each.by] for each in orderings])
        self._widths = [len(each.by) for each in orderings]
        values = [program.value(each.value) for each in orderings]
        self._kept = stack.pick([program.value(each.rows).sql for each in orderings])
        self._cells = {
            "x": stack.pick([value.sql for value in values]),
            "e": stack.pick([value.error for value in values]),
            "yes": stack.pick([program.value(each.positive).sql for each in orderings]),
            "m": program.value(dataset.mass).sql,
        }

    def run(
        self, totals: dict[str, str], table: str, *more: str
    ) -> Iterable[tuple[int, Group, dict[str, float]]]:
        groups = commas(["layer"], self._by, more)
        final = f"SELECT {groups}, sum(k) AS k, {aliased(totals)} FROM {table} GROUP BY {groups}"
        found = self._dataset.source.scan(self._program.names, lambda rows: f"{self._placed(rows)} {final}")
        for values in zip(*(column.tolist() for column in found.values()), strict=True):
            row = dict(zip(found, values, strict=True))
            layer = int(row["layer"])
            yield layer, tuple(row[slot] for slot in self._by)[: self._widths[layer]], row

    def _placed(self, rows: str) -> str:
        # Counts add up exactly as they are.
        total = "sum({})".format if self._dataset.weight == TRUE else self._dataset.engine.total
        group, stacked = commas(["layer"], self._by), self._stack.of(self._program.over(rows))
        cells = f"(SELECT layer, {aliased(self._by, self._cells)} FROM {stacked} WHERE {self._kept} = 1)"
        points = f"""(SELECT *, {_BAND} AS band FROM (
            SELECT {group}, x, max(e) AS e, {total("m * yes")} AS p, {total("m * (1 - yes)")} AS n, count(*) AS k
            FROM {cells} WHERE m > 0 AND x IS NOT NULL GROUP BY {group}, x))"""
        within = f"PARTITION BY {group}, band ORDER BY x DESC"
        if self._merge_ties:
            apart = f"CASE WHEN lag(x) OVER ({within}) - x <= lag(e) OVER ({within}) + e THEN NULL ELSE x END"
            runs = (
                f"SELECT *, min(apart) OVER ({within}) AS run FROM (SELECT *, {apart} AS apart FROM {points})"
            )
            points = f"""(SELECT {group}, band, run AS x, max(e) AS e, {total("p")} AS p, {total("n")} AS n,
                sum(k) AS k FROM ({runs}) GROUP BY {group}, band, run)"""
        before = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
        offsets = commas(
            f"coalesce({total(w)} OVER (PARTITION BY {group} ORDER BY band DESC {before}), 0) AS {w}_before, "
            f"{total(w)} OVER (PARTITION BY {group}) AS {w}_all"
            for w in "pn"
        )
        running = commas(f"coalesce({total(w)} OVER ({within} {before}), 0) AS {w}_within" for w in "pn")
        return f"""WITH points AS {points},
            bands AS (SELECT {group}, band, {total("p")} AS p, {total("n")} AS n FROM points GROUP BY {group}, band),
            placed AS (
                SELECT *, p_before + p_within AS p_above, n_before + n_within AS n_above
                FROM (SELECT *, {running} FROM points)
                JOIN (SELECT {group}, band, {offsets} FROM bands) USING ({group}, band))"""


def _drift(dataset: Dataset, rows: Array) -> Array:
    """How far off a running sum of weights can be, relatively."""
    return ROUNDOFF * (2 if dataset.weight == TRUE else 6 + 3 * dataset.engine.roundings(rows))


def tails(
    dataset: Dataset, asked: Iterable[tuple[Ordering, Constant]]
) -> Mapping[tuple[Ordering, Constant], Mapping[Group, Tail]]:
    """For each ordering and share of its weight, that much off the top of each group."""
    questions = list(asked)
    layers = {ordering: layer for layer, ordering in enumerate(dict.fromkeys(each for each, _ in questions))}
    drift = float(_drift(dataset, dataset.survey.rows))
    shares = dataset.engine.load(
        question=list(map(float, range(len(questions)))),
        its_layer=[float(layers[ordering]) for ordering, _ in questions],
        tail=[share.value for _, share in questions],
        slack=[share.error + drift * share.value for _, share in questions],
    )
    reached, finite = "p_above <= (tail + slack) * p_all", f"abs(x) < {INFINITY}"
    taken = "greatest(least(p, tail * p_all - p_above), 0) / p_all"
    totals = {
        "edge": f"min(CASE WHEN {reached} THEN x END)",
        "edge_off": f"min_by(e, CASE WHEN {reached} THEN x END)",
        "near": f"max(CASE WHEN {reached} AND p_above + p >= (tail - slack) * p_all AND {finite} THEN abs(x) ELSE 0 END)",
        "amount": dataset.engine.total(f"CASE WHEN {finite} THEN x * {taken} ELSE 0 END"),
        "beyond": f"sum(CASE WHEN NOT {finite} AND {taken} > 0 THEN x ELSE 0 END)",
        "magnitude": f"sum(CASE WHEN {finite} THEN abs(x) * {taken} ELSE 0 END)",
        "off": f"sum(e * {taken})",
    }
    answers: dict[tuple[Ordering, Constant], dict[Group, Tail]] = {question: {} for question in questions}
    query = _Query(dataset, list(layers), merge_ties=False)
    for _, group, row in query.run(totals, f"placed JOIN {shares} ON layer = its_layer", "question"):
        _, share = question = questions[int(row["question"])]
        summing = drift + ROUNDOFF * (3 + dataset.engine.roundings(row["k"]))
        error = row["off"] + summing * row["magnitude"] + (share.error + drift * share.value) * row["near"]
        amount = Number(np.float64(row["amount"] + row["beyond"]), np.float64(error))
        answers[question][group] = Tail(Constant(row["edge"], row["edge_off"]).number, amount / share.number)
    return answers


def placements(dataset: Dataset, asked: Iterable[Ordering]) -> Mapping[Ordering, Mapping[Group, Placements]]:
    """The placements in each group that has both classes."""
    orderings = list(asked)
    # The share of the other class that is out of order with a row. It is 1 less the placement, and near 0 for
    # a good score, so that its raw moments do not cancel.
    wrong = {"p": "((n_above + n / 2) / n_all)", "n": "(1 - (p_above + p / 2) / p_all)"}
    totals = {
        f"{w}{power}": f"sum({w} / {w}_all{f' * {wrong[w]}' * power})" for w in "pn" for power in (2, 3)
    }
    totals |= {
        "mean": dataset.engine.total("n * (p_above + p / 2)") + " / max(n_all * p_all)",
        "gap": "max(abs((p_above + p) / p_all - (n_above + n) / n_all))",
        "p_rows": "max(p_all)",
        "n_rows": "max(n_all)",
    }
    answers: dict[Ordering, dict[Group, Placements]] = {ordering: {} for ordering in orderings}
    query = _Query(
        dataset, orderings, merge_ties=not all(isinstance(each.value, Column) for each in orderings)
    )
    for layer, group, row in query.run(totals, "placed WHERE p_all > 0 AND n_all > 0"):
        drift, first = _drift(dataset, row["k"]), 1 - row["mean"]
        error = (4 * drift + ROUNDOFF * dataset.engine.roundings(row["k"])) * row["mean"]
        negatives, positives = (
            Spread(
                row[f"{w}_rows"],
                max(row[f"{w}2"] - first**2, 0.0),
                -(row[f"{w}3"] - 3 * first * row[f"{w}2"] + 2 * first**3),
            )
            for w in "np"
        )
        mean, gap = Constant(row["mean"], error).number, Constant(row["gap"], 4 * drift).number
        answers[orderings[layer]][group] = Placements(mean, gap, (negatives, positives))
    return answers
