"""Open `data: {database: warehouse, table: risk.predictions}`, whose address is in the environment."""

import os
import re
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from safetyspec.core.diagnostics import Fault
from safetyspec.core.results import Input
from safetyspec.spec.draft import Source
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.shapes import scalar
from safetyspec.spec.sources.words import wanted_by
from safetyspec.syntax.nodes import Entries, Node, Scalar

if TYPE_CHECKING:
    from safetyspec.models.data.databases.table import OpenTable, TableName
    from safetyspec.models.data.formats.layout import Hints
    from safetyspec.models.data.source import DataSource
    from safetyspec.spec.sources.engines import Engines

_VARIABLE = "SAFETYSPEC_DATABASE_"
_PART = r"`([^`\0]+)`|([^.`\0]+)"  # of a table's name
_ADDRESS = r"(?i)(?:postgres|sqlite|mysql)[\w+]*://|[\w+]+://\S*@"
_ADDRESS_KEYS = ("url", "uri", "dsn", "address", "host", "user", "password")
_NO_ADDRESS = f'write "database: warehouse", and set {_VARIABLE}WAREHOUSE to it'
_NO_SQL = 'a spec holds no SQL: choose rows with "where" beside "data", or make a view'


def refuse_address(node: Node) -> None:
    """Refuse a value of `data` that holds an address or a password, without showing its line."""
    if isinstance(node, Entries):
        found: list[Node] = [key for key, _ in node.entries if key.text.casefold() in _ADDRESS_KEYS]
        found += [value for _, value in node.entries if _is_address(value)]
    else:
        found = [node] if _is_address(node) else []
    if found:
        span = found[0].span._replace(source="")
        raise Fault("address-in-spec", "a spec holds no address of a database", span, _NO_ADDRESS)


def _is_address(node: Node) -> bool:
    return isinstance(node, Scalar) and re.match(_ADDRESS, node.text) is not None


def database_name(node: Node) -> Scalar:
    name = scalar(node, "a database's name")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name.text):
        hidden = name.span._replace(source="")  # it may be an address, with a password
        raise Fault("bad-value", "expected a name of letters, digits, _ and -", hidden, _NO_ADDRESS)
    return name


def table_name(node: Node) -> Scalar:
    name = scalar(node, "a table's name")
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name.text):
        hint = "write schema.table, with backticks around a part that holds a dot"
        raise Fault("bad-value", f'"{name.text}" is not the name of a table', name.span, hint)
    return name


DATABASE = Form(
    "a table in a database",
    {
        "database": Key(
            database_name,
            f"A name for the database. Its address is in the environment, as {_VARIABLE}NAME.",
            "warehouse",
            "db",
            required=True,
        ),
        "table": Key(table_name, "A table or a view.", "risk.predictions", "view", required=True),
    },
    advice={
        **dict.fromkeys(("sql", "query", "where"), _NO_SQL),
        "schema": "it goes before the table's name, as in table: risk.predictions",
    },
)


class DatabaseTable(Source):
    noun = "a table of a database"

    @classmethod
    def read(cls, node: Node) -> Self:
        found = Fields(DATABASE, node).finish()
        return cls((found["table"], found["database"]))

    def open(self, hints: "Hints", engines: "Engines") -> "DataSource":
        from safetyspec.models.data.databases import table
        from safetyspec.models.data.source import DataSource

        written, database = (each.text for each in self.names)
        parts = tuple(quoted or bare for quoted, bare in re.findall(_PART, written))
        name = table.TableName(database, _VARIABLE + database.upper().replace("-", "_"), parts)
        engines.require("duckdb", self.noun)
        duck = engines.duckdb(name.label)
        part = table.part(_connect(name, engines.resources), wanted_by(hints.words), duck)
        source = DataSource(duck, name.label, [part])
        engines.record(Input(name.label, None, None, source.counted()))
        return source


def _connect(name: "TableName", resources: ExitStack) -> "OpenTable":
    address = os.environ.get(name.variable, "").strip()
    hint = f"set {name.variable} to postgresql://user@host/name, or to sqlite:///runs.db"
    if not address:
        raise Fault("no-address", f"the environment has no address for {name.database}", hint=hint)
    # SQLAlchemy's addresses name a Python driver after a plus.
    if not (found := re.fullmatch(r"([A-Za-z][A-Za-z0-9]*)(?:\+\w+)?(://.*)", address)):
        raise Fault("no-address", f"{name.variable} does not hold an address", hint=hint)
    address = found[1].lower() + found[2]
    if address.startswith("sqlite:"):
        from safetyspec.models.data.databases.sqlite import SQLiteTable

        return SQLiteTable(address, name, resources)
    try:
        from safetyspec.models.data.databases.adbc import AdbcTable
    except ImportError:
        message = f"the database {name.database} needs the database extra"
        hint = "install the database extra (pip install adbc-driver-postgresql pyarrow)"
        raise Fault("missing-extra", message, hint=hint) from None
    return AdbcTable(address, name, resources)
