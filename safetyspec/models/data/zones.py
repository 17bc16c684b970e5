"""Recover the time zone of each column of timestamps, which DuckDB and Spark both discard."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

Zones = Mapping[str, str]  # by the name of the column, with dots for a nested one


def of_types(columns: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, str]]:
    """Find the zones among named pandas, Polars or Arrow types."""
    for name, kind in columns:
        kind = getattr(kind, "pyarrow_dtype", kind)
        if zone := getattr(kind, "tz", None) or getattr(kind, "time_zone", None):
            yield name, _zone_name(zone)
        elif "struct" in type(kind).__name__.lower():
            for field in kind.fields:
                inner = field.type if hasattr(field, "type") else field.dtype
                yield from of_types([(f"{name}.{field.name}", inner)])


def _zone_name(zone: str | datetime.tzinfo) -> str:
    if isinstance(zone, str):
        return zone
    if zone.utcoffset(None) is not None:
        return datetime.time(tzinfo=zone).isoformat().removeprefix("00:00:00")
    path = getattr(zone, "_filename", str(zone))  # which is all that dateutil keeps of the name
    return path.rpartition("zoneinfo/")[2]
