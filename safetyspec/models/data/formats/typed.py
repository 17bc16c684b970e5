"""Read inputs whose columns have types: data frames and Parquet files."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import times
from safetyspec.models.data.duck import DuckDB, translated
from safetyspec.models.data.engine import Type, commas
from safetyspec.models.data.formats import arrow_schema, logical
from safetyspec.models.data.formats.arrow_schema import Logical
from safetyspec.models.data.source import Field, Part
from safetyspec.models.data.zones import Zones, of_types

_WHOLE = ("tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger")
_TYPES: dict[str, Type] = {
    **dict.fromkeys(_WHOLE, "BIGINT"),
    "date": "DATE",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
}
_HALF = Logical("16-bit float")


class _Stream:
    """Shows only a frame's Arrow stream, so that DuckDB needs no library to read it."""

    def __init__(self, frame: Any) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def open_frame(frame: Any, engine: DuckDB, label: str = "the data frame") -> Part:
    """Register a pandas, Polars or Arrow table, which is scanned in place and never changed."""
    library = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    if "polars" in library and hasattr(frame, "collect"):
        frame = frame.collect()
    if "pyarrow" in library and hasattr(frame, "read_all"):
        frame = frame.read_all()  # a reader can be read only once
    if "pandas" in library and hasattr(frame, "columns"):
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        names = [
            ".".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in frame.columns
        ]
        scanned = frame.set_axis([f"f{index}" for index in range(len(names))], axis="columns")
        types = frame.dtypes
        scanned, notes = _plain_pandas(scanned, names)
    elif "pyarrow" in library and hasattr(frame, "column_names"):
        names = frame.column_names
        scanned = _Stream(_plain_arrow(frame))
        notes = arrow_schema.of_message(frame.schema.serialize().to_pybytes()).logical
        types = frame.schema.types
    elif "polars" in library and hasattr(frame, "columns"):
        names, types = frame.columns, frame.dtypes
        notes = {name: _HALF for name, kind in frame.schema.items() if str(kind) == "Float16"}
        scanned = _Stream(frame.cast(dict.fromkeys(notes, float)) if notes else frame)
    else:
        hint = "give a path, or a pandas, Polars or Arrow table"
        raise Fault("bad-data", f"cannot read rows from a {type(frame).__name__}", hint=hint)
    if not names:
        raise Fault("no-rows", f"{label} has no columns and no rows")
    name = engine.new_name()
    with translated():
        engine.connection.register(name, scanned)
    zones = dict(of_types(zip(names, types, strict=True)))
    return part(label, name, names, column_types(name, engine), zones, engine, notes)


def _plain_pandas(frame: Any, names: Sequence[str]) -> tuple[Any, dict[str, Logical]]:
    """Replace the columns of types that DuckDB cannot scan, and note what they stand for."""
    plain, notes = {}, {}
    for name, (key, column) in zip(names, frame.items(), strict=True):
        kind = str(column.dtype)
        if kind == "float16":
            plain[key], notes[name] = column.astype(float), _HALF
        elif kind.startswith("period"):
            plain[key] = column.astype("int64").astype("Int64").mask(column.isna())
            notes[name] = Logical("period", column.array.freqstr)
        elif kind.startswith("interval"):
            plain[key] = column.map(str, na_action="ignore").astype(object)
    return frame.assign(**plain) if plain else frame, notes


def _plain_arrow(table: Any) -> Any:
    """Number the columns, and widen 16-bit floats, which DuckDB cannot scan."""
    columns = [each.cast("float64") if str(each.type) == "halffloat" else each for each in table.columns]
    return type(table).from_arrays(columns, names=[f"f{index}" for index in range(len(columns))])


def column_types(table: str, engine: DuckDB) -> list[Any]:
    with translated():
        return engine.connection.sql(f"SELECT * FROM {table}").types


def numbered(table: str, width: int) -> str:
    return f"{table} AS numbered({_numbers(width)})"


@cache
def _numbers(width: int) -> str:
    return commas(f"f{index}" for index in range(width))


def part(
    label: str,
    table: str,
    names: Sequence[str],
    types: Sequence[Any],
    zones: Zones,
    engine: DuckDB,
    notes: Mapping[str, Logical] | None = None,
) -> Part:
    found = []
    for index, column in enumerate(zip(names, types, strict=True)):
        for name, sql, kind in _nodes(column[0], f"f{index}", column[1]):
            if notes and name in notes and kind.id != "interval":  # which DuckDB gives as text, with its unit
                found.append(logical.field(name, sql, notes[name], label, engine))
            elif kind.id != "struct":
                found.append(_field(name, sql, kind, zones.get(name), engine))
    return Part(label, numbered(table, len(names)), tuple(found))


def fields(name: str, sql: str, kind: Any, engine: DuckDB) -> list[Field]:
    """List the fields of one cell, which are its leaves if it is a struct."""
    return [_field(*node, None, engine) for node in _nodes(name, sql, kind) if node[2].id != "struct"]


def _nodes(name: str, sql: str, kind: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield a column, and then all that is nested in it."""
    yield name, sql, kind
    if kind.id == "struct":
        for key, inner in kind.children:
            quoted = key.replace('"', '""')
            yield from _nodes(f"{name}.{key}", f'({sql})."{quoted}"', inner)


def _field(name: str, sql: str, kind: Any, zone: str | None, engine: DuckDB) -> Field:
    if kind.id == "float" or (kind.id == "decimal" and dict(kind.children)["scale"]):
        # By way of its digits, so that a 32-bit 0.7 is 0.7, and not 0.699999988.
        return Field(name, f"CAST({sql} AS STRING)", "DOUBLE")
    if not kind.id.startswith("timestamp"):
        return Field(name, sql, _TYPES.get(kind.id, "STRING"), quoted=kind.id in ("varchar", "enum"))
    # A cast would round the last nanosecond of a day into the next.
    instant = f"(epoch_ns({sql}) // 1000)" if kind.id.endswith("_ns") else f"epoch_us({sql})"
    offset = times.seconds_ahead(zone or "UTC")
    if zone and offset is None:
        local = f"timezone({engine.text(zone)}, make_timestamptz({instant}))"
    else:
        local = f"make_timestamp({instant} + {(offset or 0) * 1_000_000})"
    return Field(name, local, "DATE", instant, zoned=is_zoned(kind))


def is_zoned(kind: Any) -> bool:
    return kind.id in ("timestamp with time zone", "timestamptz_ns")
