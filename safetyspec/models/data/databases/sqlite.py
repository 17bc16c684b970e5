"""Read SQLite with Python's own module. ADBC's driver takes a column's type from its first rows alone."""

import csv
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from safetyspec.models.data.databases.table import Copy, OpenTable, TableName, qualified
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import text, tidy
from safetyspec.models.data.source import Field

_BATCH = 1_000  # rows


class SQLiteTable(OpenTable):
    def __init__(self, address: str, name: TableName, resources: ExitStack) -> None:
        """`address` is `sqlite:///runs.db`, with one more slash for an absolute path."""
        self.name = name
        host, _, path = address.partition("://")[2].partition("/")
        if host or not path:
            raise name.unreachable("an address of SQLite has three slashes, as in sqlite:///runs.db")
        try:
            connection = sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True)
        except sqlite3.Error:
            raise name.unreachable("its file does not exist, or cannot be opened") from None
        self._connection = resources.enter_context(closing(connection))
        with self._translated():
            connection.execute("BEGIN")
            self.columns = [each[0] for each in connection.execute(f"{name.select('*')} LIMIT 0").description]

    def copy(self, columns: Sequence[str], engine: DuckDB) -> Copy:
        path, rows = engine.new_file(), 0
        types: list[set[type]] = [set() for _ in columns]
        path.touch()
        with (
            self._translated(),
            text.opening(path, self.name.label),
            path.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(["header"])  # DuckDB takes the first line end for the file's own
            cursor = self._connection.execute(self.name.select([*map(qualified, columns), "1"]))
            while batch := cursor.fetchmany(_BATCH):
                for seen, cells in zip(types, zip(*batch, strict=True), strict=False):
                    seen.update(map(type, cells))
                writer.writerows(batch)
                rows += len(batch)
        names = [f"f{index}" for index in range(len(columns))]
        line_breaks = sum(block.count(b"\n") for block in text.blocks(path)) > rows + 1
        # By default a buffer is 16 times the longest line, and each thread holds one.
        sizes = f"max_line_size={text.LONGEST_ROW}, buffer_size={2 * text.LONGEST_ROW}"
        options = f"skip=1, {sizes}, parallel={not line_breaks}"
        table = tidy.reader(engine, [path], [*names, "one"], ",", options)
        return Copy(table, list(map(_field, columns, names, types)), rows)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if str(error).startswith("no such table") and str(error).endswith(self.name.parts[-1]):
                raise self.name.missing() from None
            cause = str(error).partition(" with text")[0]  # the rest quotes a cell
            raise self.name.unreadable(cause) from None


def _field(name: str, sql: str, types: set[type]) -> Field:
    """Type a column by the values that it holds, since SQLite does not enforce the declared type."""
    types = types - {type(None)}
    if types == {int}:
        return Field(name, sql, "BIGINT")
    if types <= {int, float}:
        return Field(name, sql, "DOUBLE")
    return Field(name, sql, quoted=types == {str}, decimal="." if float in types else None)
