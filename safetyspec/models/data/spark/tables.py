"""DataFrames, tables of the catalog and Parquet files, each opened as a `Part` that Spark can scan."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.models.data import times
from safetyspec.models.data.engine import Type
from safetyspec.models.data.formats.logical import refused
from safetyspec.models.data.formats.parquet import Alike
from safetyspec.models.data.formats.typed import is_zoned
from safetyspec.models.data.source import Field, Part
from safetyspec.models.data.spark.engine import Spark
from safetyspec.models.data.spark.faults import translated

_PARSERS: dict[str, tuple[str, Type]] = {
    **dict.fromkeys(("byte", "short", "integer", "long"), ("{}", "BIGINT")),
    "double": ("{}", "DOUBLE"),
    "float": ("CAST({} AS STRING)", "DOUBLE"),  # by way of its digits, so that a 32-bit 0.7 is 0.7
    "boolean": ("{}", "BOOLEAN"),
    "date": ("{}", "DATE"),
}
# Where a cast would depend on the session's time zone.
_INSTANTS = {
    "timestamp_ntz": "timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {})",
    "timestamp": "unix_micros({})",
}
_AS_LISTED = {"ignoreCorruptFiles": False, "ignoreMissingFiles": False, "__globPaths__": False}
# Hadoop looks for a checksum beside each file, and takes a colon in that name for the end of a scheme.
_WITHOUT_CHECKSUMS = {
    "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "fs.file.impl.disable.cache": True,
}
_NAME = r"`(?:[^`]|``)+`|[^.`]+"


def session_of(frame: Any) -> Any:
    if not hasattr(type(frame), "selectExpr"):
        hint = "give a Spark DataFrame; pandas on Spark has to_spark()"
        raise Fault("bad-data", f"cannot read rows from this {type(frame).__name__}", hint=hint)
    return frame.sparkSession


def open_frame(frame: Any, label: str, engine: Spark) -> Part:
    with translated(engine.session):
        columns = frame.schema.fields
        if not columns:
            raise Fault("no-rows", f"{label} has no columns and no rows")
        # Columns go by position, so that no name is ever parsed, nor matched by the session's rule for case.
        numbered = frame.toDF(*(f"f{index}" for index in range(len(columns))))
        leaves = [
            leaf
            for index, column in enumerate(columns)
            for leaf in _leaves(column.name, numbered[f"f{index}"], column.dataType)
        ]
        flat = numbered.select(*(cell.alias(f"f{index}") for index, (_, cell, _) in enumerate(leaves)))
        fields = (_field(name, f"f{index}", kind) for index, (name, _, kind) in enumerate(leaves))
        return Part(label, engine.table(flat), tuple(fields))


def _leaves(name: str, cell: Any, kind: Any) -> Iterator[tuple[str, Any, Any]]:
    if kind.typeName() != "struct":
        yield name, cell, kind
        return
    numbered = type(kind)()
    for index, inner in enumerate(kind):
        numbered.add(f"f{index}", inner.dataType)
    for index, inner in enumerate(kind):
        yield from _leaves(f"{name}.{inner.name}", cell.cast(numbered)[f"f{index}"], inner.dataType)


def _field(name: str, cell: str, kind: Any) -> Field:
    key = "float" if kind.typeName() == "decimal" and kind.scale else kind.typeName()
    if key in _INSTANTS:
        instant = _INSTANTS[key].format(cell)
        return Field(name, _day(instant), "DATE", instant, zoned=key == "timestamp")
    sql, read_as = _PARSERS.get(key, ("{}", "STRING"))
    return Field(name, sql.format(cell), read_as, quoted=key in ("string", "varchar", "char"))


def _day(microseconds: str) -> str:
    midnight = f"{microseconds} - pmod({microseconds}, {times.DAY})"
    return f"date_from_unix_date(CAST(({midnight}) div {times.DAY} AS INT))"


def open_table(name: str, label: str, engine: Spark) -> Part:
    parts = (part if part[0] == "`" else f"`{part}`" for part in re.findall(_NAME, name))
    quoted = ".".join(parts)
    # Spark would put a setting or a variable of the environment in place of ${name}, even between backticks.
    plain = re.fullmatch(rf"(?:{_NAME})(?:\.(?:{_NAME}))*", name) and "${" not in name
    with translated(engine.session):
        if not plain or not engine.session.catalog.tableExists(quoted):
            hint = "write it as database.table; the catalog is that of the active session, or of SPARK_REMOTE"
            raise Fault("missing-table", f'Spark has no table "{name}"', hint=hint)
        return open_frame(engine.session.table(quoted), label, engine)


def open_parquet(alike: Alike, engine: Spark) -> Part:
    """Open Parquet files, with their footers' row count to show if Spark skips a file or adds one."""
    paths = [_address(file.path) for file in alike.files]
    with translated(engine.session):
        reader = engine.session.read.options(**_AS_LISTED)
        if any(":" in file.path.name for file in alike.files):
            reader = reader.options(**_WITHOUT_CHECKSUMS)
        schema = reader.parquet(paths[0]).schema
        for key in alike.keys:
            schema.add(key, "string")
        if alike.keys:
            reader = reader.option("basePath", _address(alike.root))
        frame = reader.schema(schema).parquet(*paths)
    part = open_frame(frame, listing([file.label for file in alike.files], "or", most=3), engine)
    fields = tuple(_as_written(field, alike, engine) for field in part.fields)
    return replace(part, fields=fields, rows=lambda: sum(file.rows for file in alike.files))


def _address(path: Path) -> str:
    return f"file:{path.absolute().as_posix()}"


def _as_written(field: Field, alike: Alike, engine: Spark) -> Field:
    """Undo misreadings: nanoseconds as a number, a zone as UTC, and %C3%A9 in a folder as two letters."""
    if logical := alike.logical.get(field.name):
        hint = "save it as a plain number or a date, or leave out --engine spark"
        return refused(
            field.name, f"a {logical.kind}, which Spark would read as the number that stores it", hint
        )
    if field.name in alike.keys:
        escaped = {file.values[alike.keys.index(field.name)] for file in alike.files}
        cases = " ".join(
            f"WHEN {engine.text(misread)} THEN {engine.text(unquote(value))}"
            for value in escaped
            if (misread := unquote(value, "latin-1")) != unquote(value)
        )
        return field._replace(sql=f"CASE {field.sql} {cases} ELSE {field.sql} END") if cases else field
    written = dict(zip(alike.names, alike.types, strict=True)).get(field.name)
    if field.type == "BIGINT" and written is not None and written.id.startswith("timestamp"):
        instant = f"({field.sql} div 1000)"
        field = Field(field.name, _day(instant), "DATE", instant, zoned=is_zoned(written))
    if field.instant and (zone := alike.zones.get(field.name)):
        local = f"unix_micros(from_utc_timestamp(timestamp_micros({field.instant}), {engine.text(zone)}))"
        return field._replace(sql=_day(local))
    return field
