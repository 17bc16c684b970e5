"""A source and those joined to it, as one source in which a joined column has its prefix."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.core.interval import Array
from safetyspec.models.data.joins import Join, SideColumn
from safetyspec.models.data.source import DataSource, Field, LocatedCell, Part, identity
from safetyspec.models.data.spellings import Mark


class JoinedSource(DataSource):
    def __init__(self, join: Join, is_wanted: Callable[[str], bool]) -> None:
        """Store the wanted columns. If another is read after all, a second join stores them all."""
        self._join, main = join, join.sources[0]
        self._prefixes = ["", *(f"{each.prefix}." for each in join.joined)]
        self._columns = self._by_identity()
        self._stored = [column for key, column in self._columns.items() if is_wanted(key)]
        join.create(self._stored)
        whole = Part(
            listing(source.label for source in join.sources),
            join.view,
            tuple(map(self._field, self._columns.values())),
            fetch=self._fetch,
        )
        super().__init__(main.engine, main.label, [whole])

    def _by_identity(self) -> dict[str, SideColumn]:
        for joined in self._join.joined:
            for key, name in self._join.sources[0].names.items():
                if key.startswith(f"{identity(joined.prefix)}."):
                    message = f'{self._join.sources[0].label} has a column "{name}" with this prefix'
                    raise Fault("repeated-name", message, joined.span, "give the joined file another name")
        return {
            identity(self._prefixes[side] + name): SideColumn(side, name)
            for side, source in enumerate(self._join.sources)
            for name in source.names.values()
        }

    def _field(self, column: SideColumn) -> Field:
        source = self._join.sources[column.side]
        return source.fields(column.name)[0]._replace(
            name=self._prefixes[column.side] + column.name,
            sql=self._join.cell(column),
            type=source.type(column.name),
            instant=self._join.instant(column),
        )

    def _column(self, name: str) -> SideColumn:
        return self._columns[identity(name)]

    def _fetch(self, names: Iterable[str]) -> None:
        if not set(self._stored).issuperset(map(self._column, names)):
            self._join.store(list(self._columns.values()))
            self._stored = list(self._columns.values())

    @property
    def files(self) -> Sequence[Part]:
        return [part for source in self._join.sources for part in source.files]

    def is_unique(self, name: str) -> bool:
        return self._join.is_unique(self._column(name))

    def tally(self, names: Sequence[str], query: Callable[[str], str]) -> dict[str, Array]:
        stored = replace(self.parts[0], table=self._join.table, times="times")
        return self.engine.run(query(self.relation(names, stored)))

    def origin(self, name: str) -> DataSource:
        return self._join.sources[self._column(name).side]

    def fields(self, name: str) -> list[Field]:
        return self.origin(name).fields(self._column(name).name)

    def decimal(self, name: str, told: Mark | None) -> Mark | None:
        side, own = self._column(name)
        marks = [told, *(each.decimal for each in self._join.joined)]
        return self.origin(name).decimal(own, marks[side])

    def check(self, name: str) -> None:
        self.origin(name).check(self._column(name).name)

    def first(self, names: Iterable[str], query: Callable[[str], str]) -> LocatedCell:
        """Find the row in its own file if the columns are from one, since joined rows have no order."""
        types = {name: self.type(name) for name in names}
        sides = {self._column(name).side for name in types}
        place = f"a joined row of {self.parts[0].label}"
        if len(sides) == 1:
            (side,) = sides
            source = self._join.sources[side]
            place = f"a row that has no partner in {source.label}"
            self._fetch(types)
            for part in source.parts:
                fields = tuple(
                    each._replace(name=self._prefixes[side] + each.name.strip()) for each in part.fields
                )
                prefixed = replace(part, fields=fields, fetch=lambda names: None)
                if found := self._first(prefixed, self._cells(prefixed, types), query):
                    return found
        return super().first(types, query)._replace(place=place)
