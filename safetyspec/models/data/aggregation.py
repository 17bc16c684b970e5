"""`per`: aggregate a dataset into a temporary table with one row for each unit, in one GROUP BY."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.terms import TRUE, Column, Term, Variable, all_of, apply
from safetyspec.models.data import arithmetic, keys
from safetyspec.models.data.columns import missing_cells, quoted
from safetyspec.models.data.dataset import Dataset
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import NAN, commas
from safetyspec.models.data.selection import RowFilter, filter_of, prepared
from safetyspec.models.data.source import DataSource, Field, Part

Function = Literal["count", "mean", "min", "max"]


class Aggregate(NamedTuple):
    """A function of a term, over the rows of a unit that meet some events."""

    function: Function
    term: Term = TRUE
    given: tuple[Term, ...] = ()


class Aggregation:
    """The units of a dataset. `Column(name)` stands for the aggregate or the carried term of that name.

    An aggregate is missing where a row leaves it undefined or unknown, or where all its rows were dropped.
    """

    def __init__(
        self,
        dataset: Dataset,
        where: Term,
        missing: str,
        per: Sequence[str],
        aggregates: Mapping[str, Aggregate],
        carried: Mapping[str, Term],
    ) -> None:
        if not isinstance(dataset.engine, DuckDB):
            hint = "aggregate the rows in Spark, or check files without --engine spark"
            raise Fault("wrong-engine", '"per" cannot be computed on Spark', hint=hint)
        self._dataset, self._engine, self._missing, self._per = dataset, dataset.engine, missing, per
        self._program, self._where, self._table = dataset.program(), where, self._engine.new_name()
        self._cells = {name: f"a{index}" for index, name in enumerate([*aggregates, *carried])}
        self._gaps: dict[tuple[str, Term], str] = {}  # each with the test that a row which may count has it
        self._keys = [f"key{index}" for index in range(len(per))]

        selected = [f"{self._aggregate(each)} AS {self._cells[name]}" for name, each in aggregates.items()]
        for name, term in carried.items():
            value, cell = self._sql(term), self._cells[name]
            varies = f"min({value}) <> max({value}) OR count({value}) NOT IN (0, count(*))"
            selected += [f"min({value}) AS {cell}", f"{varies} AS varies_{cell}"]
        droppable = aggregates if missing == "drop" else {}
        selected += [f"{self._tally(each)} AS tally_{self._cells[name]}" for name, each in droppable.items()]
        self._store(selected)
        self._check_keys()
        for name in droppable:
            self._refuse_mostly_dropped(name)
        self.dropped = self._count_incomplete()
        self.varying = {name: unit for name in carried if (unit := self._unit(f"varies_{self._cells[name]}"))}

    def source(self, label: str, columns: Mapping[str, Variable]) -> DataSource:
        """Return the units as a source, with their keys and with columns computed from the aggregates."""
        program = self._dataset.program()
        for name, cell in self._cells.items():
            program.define(Column(name), arithmetic.as_read(cell, self._engine))
        fields = [Field(name, key) for name, key in zip(self._per, self._keys, strict=True)]
        fields += [self._field(name, each, program.value(each.term).sql) for name, each in columns.items()]
        part = Part(
            label,
            program.over(self._table),
            tuple(fields),
            place=lambda row: f"the row for {self._unit(f'unit = {row}')}",
            position="unit",
            mentions_totals=lambda: False,
        )
        return DataSource(self._engine, label, [part])

    def _field(self, name: str, variable: Variable, value: str) -> Field:
        if variable.event is not None:
            assert variable.outcomes is not None
            return Field(name, f"{value} = {variable.outcomes.keys.index('1')}", "BOOLEAN")
        if variable.outcomes is not None:
            names = variable.outcomes.names
            table = self._engine.load(name=names, code=list(map(float, range(len(names)))))
            return Field(name, f"(SELECT name FROM {table} WHERE code = {value})", quoted=True)
        if variable.dates:
            return Field(name, f"DATE '1970-01-01' + CAST({value} AS INTEGER)", "DATE")
        return Field(name, value, "DOUBLE")

    def _sql(self, term: Term) -> str:
        return self._program.value(term).sql

    def _aggregate(self, aggregate: Aggregate) -> str:
        dataset = self._dataset
        term = prepared(dataset, aggregate.term)
        rows = filter_of(dataset, self._where, aggregate.given, (), [term])
        value, mass, complete = self._sql(term), self._sql(dataset.mass), self._sql(rows.complete)
        among, incomplete = f"FILTER (WHERE {complete} = 1)", self._incomplete(rows)
        low, high = f"min({value}) {among}", f"max({value}) {among}"
        mean = f"nullif(fsum({value} * {mass}) {among} / fsum({mass}) {among}, {NAN})"
        found = {
            "count": f"coalesce(sum({self._sql(dataset.count)}) {among}, 0)",
            "mean": f"CASE WHEN {mean} < {low} THEN {low} WHEN {mean} > {high} THEN {high} ELSE {mean} END",
            "min": low,
            "max": high,
        }[aggregate.function]
        undefined = f"bool_or({complete} IS NULL OR ({complete} = 1 AND {value} IS NULL))"
        lost = f"bool_{'and' if self._missing == 'drop' else 'or'}({incomplete})"
        return f"CASE WHEN NOT ({undefined} OR {lost}) THEN {found} END"

    def _tally(self, aggregate: Aggregate) -> str:
        """Count a unit's rows: all, those whose condition is known, that meet it, and that are complete."""
        dataset = self._dataset
        rows = filter_of(dataset, self._where, aggregate.given, (), [prepared(dataset, aggregate.term)])
        met, count = self._sql(rows.met), self._sql(dataset.count)
        tests = ("true", f"{met} IS NOT NULL", f"{met} = 1", f"{self._sql(rows.complete)} = 1")
        return f"[{commas(f'sum(CASE WHEN {test} THEN {count} ELSE 0e0 END)' for test in tests)}]"

    def _refuse_mostly_dropped(self, name: str) -> None:
        """Raise if an aggregate loses more than half of its rows, by the rule that holds for a statistic."""
        sums = commas(f"coalesce(sum(tally_{self._cells[name]}[{i}]), 0) AS n{i}" for i in (1, 2, 3, 4))
        found = self._engine.run(f"SELECT {sums} FROM {self._table}")
        rows, known, met, complete = (float(each[0]) for each in found.values())
        if 2 * known * (complete / met if met else 1) < rows:
            message = f"{name} loses more than half of its rows to missing cells"
            hint = (
                'to judge only the rows that have a cell x, write where: not missing(x) in what "from" names'
            )
            raise Fault("mostly-dropped", message, hint=hint)

    def _incomplete(self, rows: RowFilter) -> str:
        """Write the test that a row may meet a condition, and lacks a cell that it needs."""
        possible = f"coalesce({self._sql(rows.met)}, 1) = 1"
        tests = {gap: f"({self._sql(gap[1])} = 1 AND {possible})" for gap in rows.gaps}
        for gap, test in tests.items():
            self._gaps[gap] = f"({self._gaps[gap]} OR {test})" if gap in self._gaps else test
        return f"coalesce({' OR '.join(tests.values()) or 'false'}, false)"

    def _store(self, selected: Sequence[str]) -> None:
        dataset, source = self._dataset, self._dataset.source
        rows = filter_of(dataset, self._where, (), (), ())
        self._incomplete(rows)
        # A row that `where` may keep still makes its unit's aggregates missing, or is counted as dropped.
        kept = f"coalesce({self._sql(all_of([rows.where, apply('>', dataset.mass, 0)]))}, 1) = 1"
        present = f"bool_or({self._sql(rows.complete)} = 1)"
        lacking = f"count(*) FILTER (WHERE {' OR '.join(self._gaps.values()) or 'false'})"
        named = zip(self._per, self._keys, strict=True)
        by = [f"{keys.key(source, name, dataset.profile.conventions)} AS {key}" for name, key in named]
        cells = commas(by, selected, [f"{lacking} AS lacking", f"{present} AS present"])
        key = commas(self._keys)
        source.scan(
            list(dict.fromkeys([*self._program.names, *self._per])),
            lambda relation: (
                f"CREATE OR REPLACE TEMPORARY TABLE {self._table} AS "
                f"SELECT *, row_number() OVER (ORDER BY {key}) AS unit "
                f"FROM (SELECT {cells} FROM {self._program.over(relation)} WHERE {kept} GROUP BY {key})"
            ),
        )

    def _check_keys(self) -> None:
        if self._unit(" OR ".join(f"{key} IS NULL" for key in self._keys)):
            keys.refuse_missing(self._dataset.source, self._per, self._dataset.profile.conventions, "per")

    def _count_incomplete(self) -> int:
        """Count the rows that lack a cell. Raise if there are some and no rule for them."""
        count = int(self._engine.run(f"SELECT coalesce(sum(lacking), 0) AS n FROM {self._table}")["n"][0])
        if count and self._missing in ("error", "keep"):
            raise self._missing_cells()
        if self._missing != "drop" and (unit := self._unit("present IS NOT true")):
            message = f"{unit} may or may not be a unit: no row of it is known to be kept"
            hint = 'in what "from" names, say what a missing cell x does, as in where: not missing(x) and …'
            raise Fault("missing-cell", message, hint=hint)
        self._engine.run(f"DELETE FROM {self._table} WHERE present IS NOT true")
        return count if self._missing == "drop" else 0

    def _missing_cells(self) -> Fault:
        program, source = self._program, self._dataset.source
        counts = commas(
            f"count(*) FILTER (WHERE {test}) AS n{i}" for i, test in enumerate(self._gaps.values())
        )
        found = source.scan(program.names, lambda rows: f"SELECT {counts} FROM {program.over(rows)}")
        counted = zip(self._gaps.items(), found.values(), strict=True)
        name, test, count = next((name, test, int(n[0])) for ((name, _), test), n in counted if n[0])
        hint = 'add missing: drop or missing: unknown to the distribution that "from" names'
        return missing_cells(name, count, self._dataset.first(program, name, test), hint)

    def _unit(self, test: str) -> str | None:
        """Name the first unit that passes a test."""
        found = self._engine.run(
            f"SELECT {commas(self._keys)} FROM {self._table} WHERE {test} ORDER BY unit LIMIT 1"
        )
        if not len(found[self._keys[0]]):
            return None
        pairs = zip(self._per, found.values(), strict=True)
        return listing(f"{name} {quoted(cell[0] or '')}" for name, cell in pairs)
