"""Join sources on their keys into a temporary table, and refuse keys that would lose or repeat rows."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import starmap
from math import prod
from typing import Literal, NamedTuple

from safetyspec.core.diagnostics import Fault, Span, listing, located
from safetyspec.core.figures import counted
from safetyspec.core.records import record
from safetyspec.models.data import keys, profile
from safetyspec.models.data.columns import quoted
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import Unreadable, commas
from safetyspec.models.data.parsers import Conventions
from safetyspec.models.data.source import DataSource, Part, spelled
from safetyspec.models.data.spellings import Mark

_KEEP = '"unmatched: missing" keeps such rows, with the other file\'s cells missing'


@record
class Joined:
    """One entry of `join`, opened."""

    prefix: str
    source: DataSource
    on: Mapping[str, str]  # from columns of the main source to columns of this one
    unmatched: Literal["error", "missing", "lookup"]
    decimal: Mark | None
    span: Span


class SideColumn(NamedTuple):
    side: int  # 0 for the main source, and then the joined ones
    name: str  # in that source


class Join:
    """Hash joins of a main source with others. Each row of the main source has at most one partner in each.

    The `view` has the joined rows, and the `table` behind it has the number of `times` that each of its
    own occurs. Both have `has0`, `has1`, …, which are NULL where a row has nothing from that side.
    """

    def __init__(self, main: DataSource, joined: Sequence[Joined], conventions: Conventions) -> None:
        engine = main.engine
        assert isinstance(engine, DuckDB)
        self._conventions, self._engine = conventions, engine
        # Those that add rows come first, so that the others find partners for these rows too.
        self.joined = sorted(joined, key=lambda each: each.unmatched != "missing")
        self.sources = [main, *(each.source for each in self.joined)]
        main_keys = dict.fromkeys(name for each in self.joined for name in each.on)
        self._keys = [list(main_keys), *(list(each.on.values()) for each in self.joined)]
        self._sizes: list[int] = []  # of the sources
        self._is_one_to_one = False
        self.table, self.view = engine.new_name(), engine.new_name()

    def cell(self, column: SideColumn) -> str:
        """Name a column in the table."""
        return f"s{column.side}{self.sources[column.side].alias(column.name)}"

    def instant(self, column: SideColumn) -> str | None:
        return self.sources[column.side].instant(column.name) and f"i{self.cell(column)}"

    def is_unique(self, column: SideColumn) -> bool:
        return self._is_one_to_one and self._keys[column.side] == [column.name]

    def create(self, columns: Sequence[SideColumn]) -> None:
        """Store the joined rows, and raise for a key that is missing or repeated, or lacks a partner."""
        joined_parts = self._parts if self._store_unchecked(columns) else None
        self._is_one_to_one = joined_parts is not None and self._pairs_all_rows()
        if self._is_one_to_one:
            return
        self._sizes = [
            self._count(source, names) for source, names in zip(self.sources, self._keys, strict=True)
        ]
        for side, each in enumerate(self.joined, 1):
            with located(each.span):
                self._refuse_repeats(side)
        if joined_parts != self._parts:  # counting mends files
            self.store(columns)
        for side, each in enumerate(self.joined, 1):
            with located(each.span):
                self._refuse_unmatched(side, each)

    def store(self, columns: Sequence[SideColumn], limit: str = "") -> None:
        """Store the joined rows. If few of them differ, store each once."""
        is_tallied = self._have_few_combinations(columns)
        selected = commas(self._flags, map(self.cell, columns), filter(None, map(self.instant, columns)))
        rows = f"(SELECT {selected} FROM {self._relation(columns)} {limit})"
        if is_tallied:
            stored, view = f"count(*) AS times FROM {rows} GROUP BY ALL", _repeated(self.table)
        else:
            stored, view = f"1::TINYINT AS times FROM {rows}", self.table
        self._engine.run(f"""CREATE OR REPLACE TEMPORARY TABLE {self.table} AS SELECT *, {stored};
            CREATE OR REPLACE TEMPORARY VIEW {self.view} AS SELECT {selected} FROM {view}""")
        for source, size in zip(self.sources, self._sizes, strict=False):
            source.confirm(size)  # raises if a file has changed since it was counted

    @property
    def _flags(self) -> list[str]:
        return [f"has{side}" for side in range(len(self.sources))]

    @property
    def _parts(self) -> list[Part]:
        return [part for source in self.sources for part in source.parts]

    def _have_few_combinations(self, columns: Sequence[SideColumn]) -> bool:
        """Guess from the first rows of large sources. A wrong guess costs only time."""

        def combinations(side: int, source: DataSource) -> float:
            names = [column.name for column in columns if column.side == side]
            cells = commas(["one"], map(source.alias, names), filter(None, map(source.instant, names)))
            query = f"SELECT count(*) AS n FROM (SELECT DISTINCT {cells} FROM (FROM {{}} LIMIT {most}))"
            return float(source.scan(names, query.format, most)["n"][0])

        most = profile.SAMPLE
        is_large = (self.sources[0].estimated() or 0) >= most
        return is_large and prod(starmap(combinations, enumerate(self.sources))) <= profile.FEW

    def _store_unchecked(self, columns: Sequence[SideColumn]) -> bool:
        """Join the sources while their rows are being counted, and tell whether the result is whole."""
        sizes = [source.estimated() for source in self.sources]
        if None not in sizes:
            limit = 2 * sum(filter(None, sizes))  # repeated keys could give the product of the sizes
            with suppress(Unreadable):  # a scan of the source alone mends it, or says where it is broken
                self.store(columns, f"LIMIT {limit}")
                return self._rows("true") < limit
        return False

    def _pairs_all_rows(self) -> bool:
        """Tell whether full joins gave as many rows as each source has, and none without a partner.

        If so, no key is missing or repeated, and the usual join needs no other scan to show it.
        """
        if any(each.unmatched == "lookup" for each in self.joined):
            return False
        size = self._rows("true")
        if any(source.counted() != size for source in self.sources) or not size:
            return False
        if self._rows(" AND ".join(self._flags)) < size:
            return False
        self._sizes = [size] * len(self.sources)
        return all(source.confirm(size) for source in self.sources)

    def _rows(self, test: str) -> int:
        """Count the stored rows that pass a test."""
        query = f"SELECT coalesce(sum(times), 0) AS n FROM {self.table} WHERE {test}"
        return int(self._engine.run(query)["n"][0])

    def _count(self, source: DataSource, names: Sequence[str]) -> int:
        """Count a source's rows, once all of them can be read and have their keys."""
        present = " AND ".join(f"({keys.key(source, name, self._conventions)}) IS NOT NULL" for name in names)
        counts = f"count(*) AS n, count(CASE WHEN {present} THEN 1 END) AS keyed"
        while True:
            found = source.scan(names, lambda rows: f"SELECT {counts} FROM {rows}")
            if source.confirm(size := int(found["n"][0])):
                break
        if not size:
            raise Fault("no-rows", f"{source.label} has no rows")
        if found["keyed"][0] < size:
            keys.refuse_missing(source, names, self._conventions, "join")
        return size

    def _refuse_repeats(self, side: int) -> None:
        source, key = self.sources[side], commas(self._key_names(side))
        found = self._engine.run(f"""SELECT {key}, count(*) AS n, count(*) OVER () AS repeated
            FROM {self._side(side, ())} GROUP BY {key} HAVING count(*) > 1 ORDER BY {key} LIMIT 1""")
        if not len(found["n"]):
            return
        values = [found[name][0] for name in self._key_names(side)]
        message = f"{source.label} has {int(found['n'][0]):,} rows with {self._example(side, values)}"
        if (others := int(found["repeated"][0]) - 1) > 0:
            message += f", and repeats {counted(others, 'other key')}"
        hint = 'a joined file has one row for each key: remove the repeats, or add a column to "on"'
        raise Fault("repeated-key", message, hint=hint)

    def _refuse_unmatched(self, side: int, joined: Joined) -> None:
        if joined.unmatched == "missing":
            return
        if alone := self._alone(0, side):
            raise Fault("unmatched-rows", alone, hint=f"add them to {joined.source.label}; {_KEEP}")
        if joined.unmatched == "error" and (alone := self._alone(side, 0)):
            hint = f'were these cases skipped? {_KEEP}, and "unmatched: lookup" allows spare rows'
            raise Fault("unmatched-rows", alone, hint=hint)

    def _alone(self, side: int, other: int) -> str | None:
        """Describe the rows of one side that have no partner in another, if there are any."""
        test = f"has{side} AND has{other} IS NULL"
        if not (count := self._rows(test)):
            return None
        names = self._key_names(side)
        key = commas(names)
        found = self._engine.run(
            f"SELECT {key} FROM {self._relation(())} WHERE {test} ORDER BY {key} LIMIT 1"
        )
        example = self._example(side, [found[name][0] for name in names])
        rows = f"{counted(count, 'row')} of {self.sources[side].label} {'has' if count == 1 else 'have'}"
        return f"{rows} no partner in {self.sources[other].label}; one has {example}"

    def _example(self, side: int, values: Sequence[str]) -> str:
        """Show a key, and the place of the first row that has it."""
        source, names = self.sources[side], self._keys[side]
        pairs = list(zip(names, values, strict=True))
        same = " AND ".join(
            f"({keys.key(source, name, self._conventions)}) = {self._engine.text(value)}"
            for name, value in pairs
        )
        shown = spelled(source.alias(names[0]))
        found = source.first(names, lambda rows: f"SELECT row_at, {shown} AS shown FROM {rows} WHERE {same}")
        return f"{listing(f'{name} {quoted(value)}' for name, value in pairs)} ({found.place})"

    def _key_names(self, side: int) -> list[str]:
        return [self._key_name(side, name) for name in self._keys[side]]

    def _key_name(self, side: int, name: str) -> str:
        return f"k{self.cell(SideColumn(side, name))}"

    def _side(self, side: int, columns: Iterable[SideColumn]) -> str:
        source, own = self.sources[side], [column for column in columns if column.side == side]
        selected = {f"has{side}": "true"}
        for name in self._keys[side]:
            selected[self._key_name(side, name)] = keys.key(source, name, self._conventions)
        for column in own:
            selected[self.cell(column)] = source.alias(column.name)
            if instant := source.instant(column.name):
                selected[f"i{self.cell(column)}"] = instant
        rows = source.relation([*self._keys[side], *(column.name for column in own)])
        return f"(SELECT {commas(f'{sql} AS {name}' for name, sql in selected.items())} FROM {rows})"

    def _relation(self, columns: Sequence[SideColumn]) -> str:
        rows = self._side(0, columns)
        for side, joined in enumerate(self.joined, 1):
            pairs = [
                (self._key_name(0, own), self._key_name(side, other)) for own, other in joined.on.items()
            ]
            equal = " AND ".join(f"{own} = {other}" for own, other in pairs)
            # A row that only the joined source has lends its key to the later joins.
            merged = commas(f"coalesce({own}, {other}) AS {own}" for own, other in pairs)
            selected = f"* REPLACE ({merged})" if joined.unmatched == "missing" else "*"
            kind = "LEFT" if joined.unmatched == "lookup" else "FULL"
            rows = f"(SELECT {selected} FROM {rows} {kind} JOIN {self._side(side, columns)} ON {equal})"
        return rows


def _repeated(table: str) -> str:
    """Repeat each row `times` times, in two steps so that no list is long."""
    runs = f"(SELECT *, unnest(range(times, 0, -256)) AS remaining FROM {table})"
    return f"(SELECT *, unnest(range(least(remaining, 256))) FROM {runs})"
