"""Read the footers of Parquet files. Of those that are alike, DuckDB decodes only one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from os import SEEK_END
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import Unreadable

# In Thrift's compact protocol: the end of the schema, `num_rows` as a varint, and the head of `row_groups`.
_ROWS = re.compile(rb"\x00\x16([\x80-\xff]{0,9}[\x00-\x7f])\x19")
_KEYS = (b"\x03geo", b"\x0cARROW:schema")  # of the metadata, each after its length


class Footer(NamedTuple):
    schema: tuple[tuple[str, float, str], ...]  # each node's name, its number of children, and all about it
    geometry: str | None  # GeoParquet's entry, which decides types too
    arrow: str | None  # the Arrow schema, since Parquet itself has no time zones, durations or periods


class Outline(NamedTuple):
    path: Path
    label: str
    digest: bytes  # of the bytes that the file's `Footer` comes from
    rows: int


def not_whole(label: str) -> Fault:
    return Fault("bad-data", f"{label} is not a whole Parquet file")


def outline(file: BinaryIO, path: Path, label: str) -> Outline:
    """Read the number of rows from an open file's footer, and digest the rest without decoding it."""
    end = file.seek(max(file.seek(0, SEEK_END) - 8, 0))
    tail = file.read(8)
    if tail[4:] != b"PAR1" or (length := int.from_bytes(tail[:4], "little")) > end:
        raise not_whole(label)
    file.seek(end - length)
    footer = file.read(length)
    if not (rows := _ROWS.search(footer)):
        raise not_whole(label)
    entries = min((at for key in _KEYS if (at := footer.find(key, rows.end())) >= 0), default=length)
    digest = sha256(footer[: rows.start(1)] + footer[entries:]).digest()
    zigzag = sum((octet & 0x7F) << 7 * place for place, octet in enumerate(rows[1]))
    return Outline(path, label, digest, zigzag // 2)


def read(files: Sequence[Outline], engine: DuckDB) -> list[Footer]:
    """Return each file's footer."""
    examples: dict[bytes, Outline] = {}
    for file in files:
        examples.setdefault(file.digest, file)
    footers = dict(zip(examples, _decoded(list(examples.values()), engine), strict=True))
    return [footers[file.digest] for file in files]


def _decoded(files: Sequence[Outline], engine: DuckDB) -> list[Footer]:
    """Decode all the footers together. If that fails, bisect to name the first file at fault."""
    try:
        return _query([file.path for file in files], engine) if files else []
    except Unreadable:
        if len(files) == 1:
            raise not_whole(files[0].label) from None
    middle = len(files) // 2
    return _decoded(files[:middle], engine) + _decoded(files[middle:], engine)


def _query(paths: Sequence[Path], engine: DuckDB) -> list[Footer]:
    listed = engine.paths(*paths)

    def rows(query: str) -> Iterator[tuple[Any, ...]]:
        return zip(*(column.tolist() for column in engine.run(query).values()), strict=True)

    schemas = defaultdict(list)
    for name, *node in rows(f"""SELECT file_name, name, coalesce(num_children, 0) AS children,
            CAST(row(*COLUMNS(* EXCLUDE (file_name))) AS STRING) AS node FROM parquet_schema({listed})"""):
        schemas[name].append(tuple(node))
    entries: dict[tuple[str, str], str] = {}
    for name, key, value in rows(f"""SELECT file_name, CAST(key AS STRING) AS k, CAST(value AS STRING) AS v
            FROM parquet_kv_metadata({listed}) WHERE key IN ('geo', 'ARROW:schema')"""):
        entries.setdefault((name, key), value)
    return [
        Footer(tuple(schemas[name]), entries.get((name, "geo")), entries.get((name, "ARROW:schema")))
        for name in map(engine.file_name, paths)
    ]
