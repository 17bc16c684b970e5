"""Read PostgreSQL, or any other database with an ADBC driver, as a stream of Arrow batches.

A driver's messages can quote any part of the address, a password too, so they are classified, never shown.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pyarrow as pa
from adbc_driver_manager import Error, dbapi
from pyarrow import parquet, types

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import zones
from safetyspec.models.data.databases.table import Copy, OpenTable, TableName, qualified
from safetyspec.models.data.duck import DuckDB, no_room
from safetyspec.models.data.formats import typed
from safetyspec.models.data.source import Field

_POSTGRESQL = ("postgresql", "postgres")
_CONNECT_SECONDS = 30  # libpq's own default is to wait for ever
_NO_TABLE = ("42P01", "42S02", "3F000")  # SQLSTATE codes
_UNREACHABLE = {
    "Connection refused|No such file or directory": "the connection was refused; is the server running?",
    "authentication failed|no password supplied|role .* does not exist|pg_hba": "the login was refused",
    "database .* does not exist": "the server has no database of that name",
    "could not translate host name": "its host is not known",
    "timeout expired|timed out": "the server did not answer in time",
    "SSL|certificate": "no secure connection could be made",
    "invalid|unexpected|extra key": "its address is malformed; percent-encode any / @ ? or % in a password",
}
_UNREADABLE = {
    "closed the connection|terminating connection|connection.* lost|no connection|could not receive|EOF": (
        "the connection was lost before the last row"
    ),
    "permission denied": "this login may not read it",
    "canceling statement": "the server cancelled the query",
}
_SERVER_ERROR = r"ERROR:  ([A-Za-z ()-]+)"  # about a query, up to any name or cell that it quotes
_PLAIN = (
    *(types.is_boolean, types.is_integer, types.is_floating, types.is_decimal),
    *(types.is_string, types.is_large_string, types.is_date, types.is_timestamp, types.is_struct),
)


class AdbcTable(OpenTable):
    def __init__(self, address: str, name: TableName, resources: ExitStack) -> None:
        self.name = name
        scheme = address.partition("://")[0]
        try:
            self._connection = _connect(scheme, address, name)
        except (Error, UnicodeError) as error:
            raise name.unreachable(_cause(error, _UNREACHABLE, "its driver gave an error")) from None
        resources.callback(self._close)
        with self._cursor() as cursor:
            if scheme in _POSTGRESQL:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            cursor.execute(f"{name.select('*')} WHERE 1 = 0")
            self._types = {field.name: field.type for field in cursor.fetch_arrow_table().schema}
        self.columns = list(self._types)

    def copy(self, columns: Sequence[str], engine: DuckDB) -> Copy:
        cells = [f"{self._cell(column)} AS f{index}" for index, column in enumerate(columns)]
        path, rows = engine.new_file(), 0
        with self._cursor() as cursor:
            cursor.execute(self.name.select(cells or ["1"]))
            batches = cursor.fetch_record_batch()
            names = [f"f{index}" for index in range(len(batches.schema))]
            schema = batches.schema.empty_table().rename_columns(names).schema
            with _writing():
                writer = parquet.ParquetWriter(path, schema)
            for batch in batches:
                with _writing():
                    writer.write_batch(batch.rename_columns(names))
                rows += batch.num_rows
        with _writing():
            writer.close()
        table = f"read_parquet({engine.paths(path)}, hive_partitioning=false)"
        stored = typed.column_types(table, engine)[: len(columns)]
        found = dict(zones.of_types((column, self._types[column]) for column in columns))
        fields = typed.part(self.name.label, table, columns, stored, found, engine).fields
        return Copy(table, [self._with_numeric(field, table, engine) for field in fields], rows)

    def _cell(self, column: str) -> str:
        """Have the server write as text any type that the driver would give as bytes, such as UUID."""
        kind = self._types[column]
        while types.is_list(kind):
            kind = kind.value_type
        is_plain = any(test(kind) for test in _PLAIN)
        return qualified(column) if is_plain else f"CAST({qualified(column)} AS VARCHAR)"

    def _with_numeric(self, field: Field, table: str, engine: DuckDB) -> Field:
        """Type PostgreSQL's NUMERIC, which arrives as text. Whole ones may be ids too long for a float."""
        if getattr(self._types.get(field.name), "type_name", None) != "numeric":
            return field
        found = engine.run(f"SELECT count(*) AS n FROM {table} WHERE contains({field.sql}, '.')")
        return field._replace(type="DOUBLE" if found["n"][0] else "STRING", quoted=False)

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except (Error, pa.ArrowException, OSError) as error:
            if getattr(error, "sqlstate", None) in _NO_TABLE:
                raise self.name.missing() from None
            raise self.name.unreadable(_cause(error, _UNREADABLE, "the query failed")) from None

    def _close(self) -> None:
        with suppress(Error):  # a connection that was lost has been reported
            self._connection.close()


def _connect(scheme: str, address: str, name: TableName) -> Any:
    """Connect through the driver's Python package, or else through a driver that ADBC's manager knows."""
    if scheme in _POSTGRESQL:
        scheme = "postgresql"
        if "connect_timeout=" not in address:
            address += f"{'&' if '?' in address else '?'}connect_timeout={_CONNECT_SECONDS}"
    if find_spec(package := f"adbc_driver_{scheme}"):
        return import_module(f"{package}.dbapi").connect(address)
    try:
        return dbapi.connect(driver=scheme, db_kwargs={"uri": address})
    except Error as error:
        if "Could not load" not in str(error):
            raise
        message = f"no ADBC driver is installed for the kind of address in {name.variable}"
        raise Fault("missing-extra", message, hint="install the driver of that database") from None


def _cause(error: Exception, causes: dict[str, str], otherwise: str) -> str:
    for pattern, cause in causes.items():
        if re.search(pattern, str(error)):
            return cause
    if refusal := re.search(_SERVER_ERROR, str(error)):
        return refusal[1].strip()
    state = getattr(error, "sqlstate", None)
    return f"{otherwise} (SQLSTATE {state})" if state else otherwise


@contextmanager
def _writing() -> Iterator[None]:
    """Tell a full disk from a broken stream, as Arrow raises `OSError` for both."""
    try:
        yield
    except OSError:
        raise no_room() from None
