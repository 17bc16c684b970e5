"""Tell each file's format, and open it with that format's reader."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import (
    archives,
    arrow,
    footers,
    inspect_logs,
    lists,
    nested,
    partitions,
    text,
)
from safetyspec.models.data.formats.csv_sets import CsvSets
from safetyspec.models.data.formats.documents import open_json, open_log
from safetyspec.models.data.formats.layout import Hints
from safetyspec.models.data.formats.parquet import Alike, open_parquet, sort_files
from safetyspec.models.data.source import Part

_PARQUET = b"PAR1\x15"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_KEYS = {
    "CSV": ("columns", "delimiter", "encoding", "skip"),
    "JSON": ("encoding", "rows"),
    "Excel": ("columns", "skip", "sheet"),
    "Parquet": ("rows",),
    "Arrow": ("rows",),
    "Inspect": ("rows",),
}


def open_files(files: Mapping[Path, str], hints: Hints, engine: DuckDB) -> tuple[list[Part], dict[str, str]]:
    """Open the files. Also return the keys that apply to none of them, each with a format's name."""
    parts, parquet, formats, csv = [], [], set(), CsvSets(hints, engine)
    for original, label in files.items():
        with text.opening(original, label), original.open("rb", buffering=0) as file:
            is_parquet = file.read(len(_PARQUET)) == _PARQUET
            path, kind = (original, "Parquet") if is_parquet else _unpacked(original, label, engine)
            formats.add(kind)
            if kind == "Parquet":
                with nullcontext(file) if is_parquet else path.open("rb") as content:
                    parquet.append(footers.outline(content, path, label))
            else:
                part = _open(kind, path, label, hints, csv, engine)
                parts.append(partitions.added(part, original, engine))
    for alike in sort_files(parquet, engine):
        parts += nested.unnest_alike(open_parquet(alike, engine), hints, engine)
    parts = csv.gathered(lists.with_list_cells(parts, hints.words, engine))
    return parts, dict.fromkeys(idle_keys(hints, formats), min(formats))


def _unpacked(original: Path, label: str, engine: DuckDB) -> tuple[Path, str]:
    """Return the file, or a copy of what is compressed or archived in it, and the name of its format."""
    path, name = text.decompressed(original, engine), original
    if not inspect_logs.is_archive(path, original):
        path, name = archives.unpacked(path, original, label, engine)
    return path, _format(path, name)


def _open(kind: str, path: Path, label: str, hints: Hints, csv: CsvSets, engine: DuckDB) -> Part:
    if kind == "Excel":
        from safetyspec.models.data.formats.excel import open_workbook

        return open_workbook(path, label, hints, engine)
    if kind == "Arrow":
        return nested.unnest_typed(arrow.open_arrow(path, label, engine), hints, engine)
    if kind == "Inspect":
        return open_log(inspect_logs.read_archive(path, label), label, hints, engine)
    path = text.in_utf8(path, label, hints.encoding, engine)
    if kind == "JSON":
        return open_json(text.without_lone_surrogates(path, engine), label, hints, engine)
    return csv.open(path, label)


def only_parquet(files: Mapping[Path, str], engine: DuckDB) -> list[Alike]:
    """Group Parquet files for Spark, and refuse others: its text readers let broken rows through."""
    outlines = []
    for path, label in files.items():
        with text.opening(path, label), path.open("rb") as file:
            if _format(path, path) != "Parquet":
                hint = "save the rows as Parquet, or leave out --engine spark to read them with DuckDB"
                raise Fault(
                    "not-parquet", f"Spark reads only Parquet files, and {label} is not one", hint=hint
                )
            outlines.append(footers.outline(file, path, label))
    return sort_files(outlines, engine)


def idle_keys(hints: Hints, formats: Iterable[str] = ()) -> list[str]:
    given = {key for keys in _KEYS.values() for key in keys if getattr(hints, key) is not None}
    return sorted(given.difference(*(_KEYS[kind] for kind in formats)))


def _format(path: Path, original: Path) -> str:
    start, suffixes = text.head(path), {suffix.lower() for suffix in original.suffixes[-2:]}
    if start.startswith(_PARQUET) or original.suffix.lower() == ".parquet":
        return "Parquet"
    if start.startswith(arrow.SIGNATURES):
        return "Arrow"
    if inspect_logs.is_archive(path, original):
        return "Inspect"
    if start.startswith(_WORKBOOKS):
        return "Excel"
    return "JSON" if suffixes & {".jsonl", ".ndjson", ".json"} or start.startswith(b'{"') else "CSV"
