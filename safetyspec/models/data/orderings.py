"""Answer the questions that sort, in SQL: quantiles, tail means, placements and rank sums.

Equal values are added up, and then cut into narrow bands. The weight above a value is that of the bands above
its own, plus a running sum within its band, so that no sort spans all the data.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core.functions import MAX_COMPARISON_ERROR
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.model import RANK_COLUMNS, SCORE, Placements, RankSum, Spread
from safetyspec.core.number import Number
from safetyspec.core.terms import TRUE, Constant, Term
from safetyspec.models.data.arithmetic import EXACT, SqlValue, equal
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import INFINITY, commas, double
from safetyspec.models.data.slabs import Scores
from safetyspec.models.data.stacking import Stack, aliased
from safetyspec.models.rows import keeps_order

Group = tuple[float, ...]

# Rows. SQL is quick on fewer, and on more it needs fewer scans.
SORTED_IN_MEMORY = range(200_000, 200_000_000)
_MOST_SORTS = 4  # each costs a scan

# 128 bands for each factor of e. The odd shift keeps their edges off round numbers, where values crowd.
_BAND = f"""CAST(CASE WHEN abs(x) <= least(e, {double(MAX_COMPARISON_ERROR)}) THEN 0
    WHEN abs(x) = {INFINITY} THEN sign(x) * 1000000
    ELSE sign(x) * floor(ln(abs(x)) * 128 + 100000.382e0) END AS INTEGER)"""


class Ordering(NamedTuple):
    rows: Term  # the event that a row takes part
    by: tuple[Term, ...]
    value: Term
    positive: Term = TRUE


class Tail(NamedTuple):
    edge: Number  # the quantile
    mean: Number


class Ranks(NamedTuple):
    placements: Placements
    sums: Number  # NaN where the term is undefined at some score


TailQuestion = tuple[Ordering, Constant]  # with the share of the weight that the tail holds
RankQuestion = tuple[Ordering, tuple[RankSum, ...]]


class RankQuery:
    """A query over the relation `placed`, which has a row for each distinct value `x` of each group.

    Beside `x` are its error `e`, the weights `p` and `n` of its positives and its negatives, the weights
    above it (`p_above`, `n_above`), and those of the whole group (`p_all`, `n_all`), which has `k_all` rows.
    """

    def __init__(self, dataset: Dataset, orderings: Sequence[Ordering]) -> None:
        self._dataset = dataset
        self.program, self._stack = program, stack = dataset.program(), Stack(dataset.engine, len(orderings))
        self._by = stack.slots("g", [[program.value(term).sql for term in each.by] for each in orderings])
        self._widths = [len(each.by) for each in orderings]
        values = [program.value(each.value) for each in orderings]
        self._kept = stack.pick([program.value(each.rows).sql for each in orderings])
        self._computed = stack.pick([str(not keeps_order(each.value)) for each in orderings])
        self._cells = {
            "x": stack.pick([value.sql for value in values]),
            "e": stack.pick([value.error for value in values]),
            "yes": stack.pick([program.value(each.positive).sql for each in orderings]),
            "m": program.value(dataset.mass).sql,
        }
        self._keys = ["layer", *self._by, "band"]
        self._band = commas(self._keys)
        self._within = f"PARTITION BY {self._band} ORDER BY x DESC"
        self._same_band = " AND ".join(f"{key} = its_{key}" for key in self._keys)
        # Counts add up exactly as they are.
        self._total = "sum({})".format if dataset.weight == TRUE else dataset.engine.total
        self._weights = f"{self._total('m * yes')} AS p, {self._total('m * (1 - yes)')} AS n"

    def run(
        self, points: Callable[[str], str], totals: dict[str, str], table: str, *more: str
    ) -> Iterator[tuple[int, Group, dict[str, float]]]:
        """Yield the layer, the group and its `totals`. `points` is `distinct`, `merged` or `coarse`."""
        groups = commas(self._keys[:-1], more)
        final = f"SELECT {groups}, max(k_all) AS k, {aliased(totals)} FROM {table} GROUP BY {groups}"
        found = self._dataset.source.scan(self.program.names, lambda rows: self.placed(rows, points) + final)
        for values in zip(*(column.tolist() for column in found.values()), strict=True):
            row = dict(zip(found, values, strict=True))
            layer = int(row["layer"])
            yield layer, tuple(row[slot] for slot in self._by)[: self._widths[layer]], row

    def distinct(self, cells: str) -> str:
        return f"SELECT {self._band}, x, max(e) AS e, {self._weights} FROM {cells} GROUP BY {self._band}, x"

    def merged(self, cells: str) -> str:
        """Sum the weights by value, merging computed values that differ only by rounding."""
        before = aliased({f"{column}_before": f"lag({column}) OVER ({self._within})" for column in "xe"})
        tied = f"{self._computed} AND {equal(SqlValue('x_before', 'e_before'), SqlValue('x', 'e'))}"
        starts = f"""SELECT *, CASE WHEN {tied} THEN NULL ELSE x END AS start
            FROM (SELECT *, {before} FROM ({self.distinct(cells)}))"""
        runs = f"SELECT *, min(start) OVER ({self._within}) AS run FROM ({starts})"
        totals = aliased({"e": "max(e)", "p": self._total("p"), "n": self._total("n")})
        return f"SELECT {self._band}, run AS x, {totals} FROM ({runs}) GROUP BY {self._band}, run"

    def coarse(self, cells: str, shares: str) -> str:
        """Sum the weights by band, at its mean, but by value in a band where a tail may end."""
        edges = f"""SELECT DISTINCT {commas(f"its_{key}" for key in self._keys)}
            FROM bands JOIN {shares} ON its_layer = asked_layer
            WHERE p_before <= (tail + 2 * slack) * p_all
                AND p_before + p_band >= (tail - 2 * slack) * p_all"""
        mean = f"{self._total('m * x')} / {self._total('m')}"
        return f"""SELECT {self._band}, CASE WHEN min(x) = max(x) THEN min(x) ELSE {mean} END AS x,
                max(e) AS e, {self._weights}
            FROM {cells} LEFT JOIN ({edges}) ON {self._same_band}
            GROUP BY {self._band}, CASE WHEN its_band IS NOT NULL THEN x END"""

    def placed(self, rows: str, points: Callable[[str], str]) -> str:
        """Write the WITH clause that defines `placed`."""
        group, stacked = commas(self._keys[:-1]), self._stack.of(self.program.over(rows))
        kept = f"SELECT layer, {aliased(self._by, self._cells)} FROM {stacked} WHERE {self._kept} = 1"
        cells = f"(SELECT *, {_BAND} AS band FROM ({kept}) WHERE m > 0 AND x IS NOT NULL)"

        def above(weight: str, order: str) -> str:
            frame = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
            return f"coalesce({self._total(weight)} OVER ({order} {frame}), 0)"

        bands = {f"its_{key}": key for key in self._keys} | {"p_band": "p"}
        bands["k_all"] = f"sum(k) OVER (PARTITION BY {group})"
        for weight in "pn":
            bands[f"{weight}_before"] = above(weight, f"PARTITION BY {group} ORDER BY band DESC")
            bands[f"{weight}_all"] = f"{self._total(weight)} OVER (PARTITION BY {group})"
        running = {f"{weight}_within": above(weight, self._within) for weight in "pn"}
        # The rows are read twice, which costs less than keeping them.
        return f"""WITH bands AS (
                SELECT {aliased(bands)}
                FROM (SELECT {self._band}, {self._weights}, count(*) AS k FROM {cells} GROUP BY {self._band})
            ), placed AS (
                SELECT *, p_before + p_within AS p_above, n_before + n_within AS n_above
                FROM (SELECT *, {aliased(running)} FROM ({points(cells)})) JOIN bands ON {self._same_band}
            ) """


def _drift(dataset: Dataset, rows: Array) -> Array:
    """Bound the relative rounding error of a running sum of weights."""
    return ROUNDOFF * (2 if dataset.weight == TRUE else 6 + 3 * dataset.engine.roundings(rows))


def tails(dataset: Dataset, questions: Sequence[TailQuestion]) -> Mapping[TailQuestion, Mapping[Group, Tail]]:
    """Compute the edge and the mean of each upper tail in each group, in one query."""
    layers = {ordering: layer for layer, ordering in enumerate(dict.fromkeys(each for each, _ in questions))}
    drift = float(_drift(dataset, dataset.profile.rows))
    shares = dataset.engine.load(
        question=list(map(float, range(len(questions)))),
        asked_layer=[float(layers[ordering]) for ordering, _ in questions],
        tail=[share.value for _, share in questions],
        slack=[share.error + drift * share.value for _, share in questions],
    )
    reached, finite = "p_above <= (tail + slack) * p_all", f"abs(x) < {INFINITY}"
    near = f"{reached} AND p_above + p >= (tail - slack) * p_all AND {finite}"
    taken = "greatest(least(p, tail * p_all - p_above), 0) / p_all"
    totals = {
        "edge": f"min(CASE WHEN {reached} THEN x END)",
        "edge_off": dataset.engine.value_at("min", f"CASE WHEN {reached} THEN x END", "e"),
        "near": f"max(CASE WHEN {near} THEN abs(x) ELSE 0 END)",
        "amount": dataset.engine.total(f"CASE WHEN {finite} THEN x * {taken} ELSE 0 END"),
        "beyond": f"sum(CASE WHEN NOT {finite} AND {taken} > 0 THEN x ELSE 0 END)",
        "magnitude": f"sum(CASE WHEN {finite} THEN abs(x) * {taken} ELSE 0 END)",
        "off": f"sum(e * {taken})",
    }
    answers: dict[TailQuestion, dict[Group, Tail]] = {question: {} for question in questions}
    query = RankQuery(dataset, list(layers))
    table = f"placed JOIN {shares} ON layer = asked_layer"
    for _, group, row in query.run(lambda cells: query.coarse(cells, shares), totals, table, "question"):
        _, share = question = questions[int(row["question"])]
        summing = drift + ROUNDOFF * (4 + 2 * dataset.engine.roundings(row["k"]))
        error = row["off"] + summing * row["magnitude"] + (share.error + drift * share.value) * row["near"]
        amount = Number(np.float64(row["amount"] + row["beyond"]), np.float64(error))
        answers[question][group] = Tail(Constant(row["edge"], row["edge_off"]).number, amount / share.number)
    return answers


def ranks(
    dataset: Dataset, questions: Sequence[RankQuestion]
) -> Mapping[RankQuestion, Mapping[Group, Ranks]]:
    """Compute the placements and the rank sums in each group that has both classes."""
    answers: dict[RankQuestion, Mapping[Group, Ranks]] = {}
    if len(questions) <= _MOST_SORTS and all(
        not sums and _fits_in_memory(dataset, each) for each, sums in questions
    ):
        for question in questions:
            if (found := _sorted_in_memory(dataset, question[0])) is not None:
                answers[question] = found
    others = [question for question in questions if question not in answers]
    return answers | _sorted_in_sql(dataset, others) if others else answers


def _sorted_in_sql(
    dataset: Dataset, questions: Sequence[RankQuestion]
) -> dict[RankQuestion, Mapping[Group, Ranks]]:
    """Answer all the questions in one query."""
    orderings = list(dict.fromkeys(ordering for ordering, _ in questions))
    sums = list(dict.fromkeys(each for _, asked in questions for each in asked))
    table, totals = _rank_sums_sql(dataset, sums, "(SELECT * FROM placed WHERE p_all > 0 AND n_all > 0)")
    totals |= _placements_sql(dataset)
    query = RankQuery(dataset, orderings)
    stored = all(keeps_order(each.value) for each in orderings)
    found = list(query.run(query.distinct if stored else query.merged, totals, table))

    def answer(row: Mapping[str, float], asked: Sequence[RankSum]) -> Ranks:
        values, errors = (np.array([row[f"{part}{sums.index(each)}"] for each in asked]) for part in "se")
        return Ranks(_placements(dataset, row), Number(values, errors))

    layers: dict[Ordering, dict[Group, dict[str, float]]] = {ordering: {} for ordering in orderings}
    for layer, group, row in found:
        layers[orderings[layer]][group] = row
    return {
        (ordering, asked): {group: answer(row, asked) for group, row in layers[ordering].items()}
        for ordering, asked in questions
    }


def _fits_in_memory(dataset: Dataset, ordering: Ordering) -> bool:
    """Tell whether the scores are local, stored and unweighted, and few enough for numpy."""
    is_plain = dataset.mass == TRUE and keeps_order(ordering.value)
    return is_plain and isinstance(dataset.engine, DuckDB) and dataset.profile.rows in SORTED_IN_MEMORY


def _sorted_in_memory(dataset: Dataset, ordering: Ordering) -> dict[Group, Ranks] | None:
    """Compute the placements by sorting each class, several times faster than SQL's windows."""
    if (found := Scores(dataset, *ordering).totals()) is None:
        return None
    return {
        group: Ranks(_placements(dataset, row), Number.exact(np.zeros(0))) for group, row in found.items()
    }


def _rank_sums_sql(dataset: Dataset, sums: Sequence[RankSum], placed: str) -> tuple[str, dict[str, str]]:
    """Return `placed` with a column for each term, and the aggregates `s0`, … with their errors `e0`, …."""
    engine, program, totals = dataset.engine, dataset.program(), {}
    drift = double(float(_drift(dataset, dataset.profile.rows)))
    for column in RANK_COLUMNS:
        error = EXACT if dataset.weight == TRUE else f"({drift} * {column.name})"
        program.define(column, SqlValue(column.name, "e" if column == SCORE else error))
    summing = double(ROUNDOFF * float(2 + engine.roundings(dataset.profile.rows)))
    for index, (term, maximum) in enumerate(sums):
        value, error = program.value(term)
        finite = f"(CASE WHEN abs({value}) < {INFINITY} THEN {value} ELSE 0e0 END)"
        total = f"{engine.total(finite)} + sum({value} - {finite})"
        total = f"max({value})" if maximum else total
        totals[f"s{index}"] = f"CASE WHEN count({value}) = count(*) THEN {total} END"
        totals[f"e{index}"] = f"max({error})" if maximum else f"sum({error} + {summing} * abs({finite}))"
    return program.over(placed) if sums else placed, totals


def _placements_sql(dataset: Dataset) -> dict[str, str]:
    # Moments are taken of 1 - placement, which is near 0 for a good score, so that they do not cancel.
    wrong = {"p": "((n_above + n / 2) / n_all)", "n": "(1 - (p_above + p / 2) / p_all)"}
    moments = {f"{w}{k}": f"sum({w} / {w}_all{f' * {wrong[w]}' * k})" for w in "pn" for k in (2, 3)}
    return moments | {
        "mean": dataset.engine.total("n * (p_above + p / 2)") + " / max(n_all * p_all)",
        "gap": "max(abs((p_above + p) / p_all - (n_above + n) / n_all))",
        "p_rows": "max(p_all)",
        "n_rows": "max(n_all)",
    }


def _placements(dataset: Dataset, row: Mapping[str, float]) -> Placements:
    drift, first = _drift(dataset, row["k"]), 1 - row["mean"]
    error = (4 * drift + ROUNDOFF * dataset.engine.roundings(row["k"])) * row["mean"]

    def spread(w: str) -> Spread:
        second, third = row[f"{w}2"], row[f"{w}3"]
        return Spread(
            row[f"{w}_rows"], max(second - first**2, 0.0), -(third - 3 * first * second + 2 * first**3)
        )

    mean, gap = Constant(row["mean"], error).number, Constant(row["gap"], 4 * drift).number
    return Placements(mean, gap, (spread("n"), spread("p")))
