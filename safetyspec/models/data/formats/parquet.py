"""Read Parquet files, grouped by schema into sets that an engine can scan as one table."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import Unreadable, commas
from safetyspec.models.data.formats import arrow_schema, footers, partitions, typed
from safetyspec.models.data.formats.arrow_schema import Logical, Notes
from safetyspec.models.data.formats.footers import Footer, Outline
from safetyspec.models.data.source import Part
from safetyspec.models.data.zones import Zones


class File(NamedTuple):
    path: Path
    label: str
    rows: int
    values: Sequence[str]  # of the partition keys, as they are escaped in the names of folders


class Alike(NamedTuple):
    names: Sequence[str]
    types: Sequence[Any]
    zones: Zones
    logical: Mapping[str, Logical]
    keys: Sequence[str]  # the columns that only the names of folders hold, as in year=2026
    root: Path  # the folder above those
    files: list[File]


def sort_files(files: Sequence[Outline], engine: DuckDB) -> list[Alike]:
    sets: dict[object, Alike] = {}
    known: dict[object, Alike] = {}  # the set of each footer and partitioning
    types_of: dict[object, list[Any]] = {}

    def set_of(footer: Footer, keys: Sequence[str], root: Path, path: Path, label: str) -> Alike:
        schema, geometry, arrow = footer
        if (schema, geometry) not in types_of:
            try:
                types_of[schema, geometry] = typed.column_types(_scan([path], engine), engine)
            except Unreadable:
                raise footers.not_whole(label) from None
        names, types = list(_names(schema)), types_of[schema, geometry]
        zones, logical = Notes({}, {}) if arrow is None else arrow_schema.of_footer(arrow, label)
        form = (*names, *map(str, types), *zones.items(), *logical.items(), keys, root)
        return sets.setdefault(form, Alike(names, types, zones, logical, keys, root, []))

    here = Path()
    for (path, label, _, rows), footer in zip(files, footers.read(files, engine), strict=True):
        partition = partitions.of_file(path, label, _names(footer.schema))
        key = footer, tuple(partition), path.parents[len(partition)] if partition else here
        if key not in known:
            known[key] = set_of(*key, path, label)
        known[key].files.append(File(path, label, rows, list(partition.values())))
    return list(sets.values())


def open_parquet(alike: Alike, engine: DuckDB) -> list[Part]:
    def table(files: Sequence[File]) -> str:
        scan = _scan([file.path for file in files], engine)
        if not alike.keys:
            return scan
        columns = zip(*(map(unquote, file.values) for file in files), strict=True)
        cells = (f"[{commas(map(engine.text, each))}][1 + CAST(file_index AS BIGINT)]" for each in columns)
        return f"(SELECT *, {commas(cells)} FROM {typed.numbered(scan, len(alike.names))})"

    names = [*alike.names, *alike.keys]
    types = [*alike.types, *(engine.connection.type("VARCHAR") for _ in alike.keys)]
    together = typed.numbered(table(alike.files), len(names))

    def leading(rows: int) -> str | None:
        count = 1 + bisect_left(list(accumulate(file.rows for file in alike.files)), rows)
        return typed.numbered(table(alike.files[:count]), len(names)) if count < len(alike.files) else None

    first = alike.files[0]
    like = typed.part(first.label, table([first]), names, types, alike.zones, engine, alike.logical)
    like = replace(like, together=together, leading=leading)

    def part(file: File) -> Part:
        alone = typed.numbered(table([file]), len(names))
        return replace(like, label=file.label, table=alone, rows=lambda: file.rows)

    return list(map(part, alike.files))


def _scan(paths: Sequence[Path], engine: DuckDB) -> str:
    return f"read_parquet({engine.paths(*paths)}, hive_partitioning=false)"


def _names(schema: Sequence[tuple[str, float, str]]) -> Iterator[str]:
    """Yield the column names as written, since DuckDB renames duplicates."""
    nested = 0.0
    for name, children, _ in schema[1:]:
        if not nested:
            yield name
        nested = max(nested - 1, 0) + children
