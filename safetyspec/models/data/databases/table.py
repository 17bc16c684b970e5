"""Copy the columns that a spec needs from a table of a database, in one read-only transaction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.profile import SAMPLE
from safetyspec.models.data.source import Field, Part, identity


def identifier(name: str) -> str:
    """Quote a name as standard SQL does."""
    return '"' + name.replace('"', '""') + '"'


class TableName(NamedTuple):
    database: str  # as the spec calls it
    variable: str  # of the environment, which holds its address
    parts: tuple[str, ...]  # the schema, if any, and the table

    @property
    def label(self) -> str:
        return f"table {'.'.join(self.parts)} of {self.database}"

    def select(self, cells: Iterable[str]) -> str:
        return f"SELECT {', '.join(cells)} FROM {'.'.join(map(identifier, self.parts))} t"

    def unreachable(self, cause: str) -> Fault:
        message = f"cannot connect to the database {self.database}: {cause}"
        return Fault("no-connection", message, hint=f"check the address in {self.variable}")

    def missing(self) -> Fault:
        message = f'the database {self.database} has no table "{".".join(self.parts)}"'
        return Fault("missing-table", message, hint="write it as it is stored, as in schema.table")

    def unreadable(self, cause: str) -> Fault:
        return Fault("database-error", f"cannot read {self.label}: {cause}")


def qualified(column: str) -> str:
    """Name a column in `TableName.select`. SQLite would take an unknown one for text, were it bare."""
    return f"t.{identifier(column)}"


class Copy(NamedTuple):
    table: str  # what goes after FROM in DuckDB. Its columns are f0, f1, …
    fields: Sequence[Field]
    rows: int


class OpenTable(ABC):
    """A table in an open transaction, so that every copy shows the same snapshot."""

    name: TableName
    columns: Sequence[str]

    @abstractmethod
    def copy(self, columns: Sequence[str], engine: DuckDB) -> Copy:
        """Stream some columns into a temporary file, in bounded memory."""


def part(table: OpenTable, is_wanted: Callable[[str], bool], engine: DuckDB) -> Part:
    """Copy the wanted columns. If another is read after all, copy the whole table and read it as text."""
    wanted = [column for column in table.columns if is_wanted(identity(column))]
    others = [column for column in table.columns if column not in wanted]
    view, uncopied = engine.new_name(), set(map(identity, others))

    def copy(columns: Sequence[str]) -> Copy:
        copied = table.copy(columns, engine)
        engine.run(f"CREATE OR REPLACE TEMPORARY VIEW {view} AS SELECT * FROM {copied.table}")
        return copied

    def fetch(names: Iterable[str]) -> None:
        if not uncopied.isdisjoint(map(identity, names)):
            if copy([*wanted, *others]).rows != first.rows:
                raise table.name.unreadable("its rows changed while it was read")
            uncopied.clear()

    first = copy(wanted)
    fields = (*first.fields, *(Field(name, f"f{index}") for index, name in enumerate(others, len(wanted))))
    mentions_totals = None if first.rows < SAMPLE else lambda: False  # spares a large table a second copy
    return Part(
        table.name.label,
        view,
        fields,
        rows=lambda: first.rows,
        mentions_totals=mentions_totals,
        fetch=fetch,
        is_remote=True,
    )
