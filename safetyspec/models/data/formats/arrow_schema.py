"""Read from an Arrow schema what DuckDB and Spark discard: time zones, and what stored numbers stand for."""

import base64
import json
import struct
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from safetyspec.core.diagnostics import Fault

_FLOAT, _TIMESTAMP, _DURATION = 3, 10, 18  # in the union `Type` of Arrow's Schema.fbs


class Logical(NamedTuple):
    """A type that a scan sees only the storage of."""

    kind: Literal["16-bit float", "duration", "period", "interval"]
    detail: str = ""  # the frequency of a pandas period, or the closed side of a pandas interval


class Notes(NamedTuple):
    """Each is by the name of the column, with dots for a nested one."""

    zones: dict[str, str]
    logical: dict[str, Logical]


def of_footer(encoded: str, label: str) -> Notes:
    """Read the ARROW:schema entry of a Parquet footer: an IPC message, in base64."""
    try:
        return of_message(base64.b64decode(encoded))
    except (ValueError, LookupError, TypeError, struct.error, RecursionError):
        raise Fault("bad-data", f"the Arrow schema in {label} is damaged") from None


def of_message(message: bytes) -> Notes:
    # A length comes first, after a marker in all but the oldest files.
    message = message.removeprefix(b"\xff" * 4)[4:]
    schema = _Table(message, _follow(message, 0)).table(2)
    notes = Notes({}, {})
    for name, field in _named(schema.tables(1), ""):
        if field.byte(2) == _TIMESTAMP and (zone := field.table(3).text(1)):
            notes.zones[name] = zone
        if logical := _logical(field):
            notes.logical[name] = logical
    return notes


def _named(fields: Iterable["_Table"], outer: str) -> Iterator[tuple[str, "_Table"]]:
    for field in fields:
        name = outer + field.text(0)
        yield name, field
        yield from _named(field.tables(5), f"{name}.")


def _logical(field: "_Table") -> Logical | None:
    metadata = {pair.text(0): pair.text(1) for pair in field.tables(6)}
    extension = metadata.get("ARROW:extension:name")
    if extension == "pandas.period":
        return Logical("period", json.loads(metadata["ARROW:extension:metadata"])["freq"])
    if extension == "pandas.interval":
        return Logical("interval", json.loads(metadata["ARROW:extension:metadata"])["closed"])
    if field.byte(2) == _FLOAT and field.table(3).byte(0) == 0:
        return Logical("16-bit float")
    return Logical("duration") if field.byte(2) == _DURATION else None


def _read(form: str, buffer: bytes, at: int) -> int:
    return int(struct.unpack_from(form, buffer, at)[0])


def _follow(buffer: bytes, at: int) -> int:
    if not (offset := _read("<I", buffer, at)):
        raise ValueError("an offset points at itself")
    return at + offset


class _Table(NamedTuple):
    """A table of FlatBuffers, whose members are asked for by their position in its definition."""

    buffer: bytes
    at: int

    def _find(self, member: int) -> int | None:
        layout, entry = self.at - _read("<i", self.buffer, self.at), 4 + 2 * member
        if entry >= _read("<H", self.buffer, layout):
            return None
        offset = _read("<H", self.buffer, layout + entry)
        return self.at + offset if offset else None

    def _vector(self, member: int) -> tuple[int, int]:
        """Give the start and the length of a vector or a string."""
        if (at := self._find(member)) is None:
            return 0, 0
        start = _follow(self.buffer, at)
        return start + 4, _read("<I", self.buffer, start)

    def byte(self, member: int) -> int:
        return 0 if (at := self._find(member)) is None else self.buffer[at]

    def text(self, member: int) -> str:
        start, length = self._vector(member)
        return self.buffer[start : start + length].decode()

    def table(self, member: int) -> "_Table":
        if (at := self._find(member)) is None:
            raise ValueError("a table is absent")
        return _Table(self.buffer, _follow(self.buffer, at))

    def tables(self, member: int) -> Iterator["_Table"]:
        start, length = self._vector(member)
        return (_Table(self.buffer, _follow(self.buffer, start + 4 * index)) for index in range(length))
