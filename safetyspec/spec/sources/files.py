"""Open `data: predictions.csv`: files, folders or patterns, with the keys that describe their layout."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Self

from safetyspec.core.diagnostics import Fault, listing, located
from safetyspec.models.data.source import DataSource, identity
from safetyspec.spec.draft import Source
from safetyspec.spec.read.forms import Key
from safetyspec.spec.read.shapes import OneOf, distinct, file, items, one_or_more, text, verbatim
from safetyspec.syntax.nodes import Node

if TYPE_CHECKING:
    from safetyspec.models.data.duck import DuckDB
    from safetyspec.models.data.formats.layout import Hints
    from safetyspec.spec.sources.engines import Engines

_DELIMITERS = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "spaces": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}


def columns(node: Node) -> tuple[str, ...]:
    return tuple(name.text for name in distinct(items(node, "a list of names"), "column", identity))


def delimiter(node: Node) -> str:
    typed = verbatim(node)
    character = _DELIMITERS.get(typed.casefold(), typed)
    if len(character) != 1 or character in '"\r\n':
        hint = 'write one character in quotes, such as "|", or the word tab'
        raise Fault("bad-value", f'"{typed}" cannot be a delimiter', node.span, hint)
    return character


def encoding(node: Node) -> str:
    name = text(node)
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        hint = "the usual ones are utf-8, utf-16 and windows-1252"
        raise Fault("bad-value", f'there is no encoding "{name}"', node.span, hint) from None
    return name


def line_count(node: Node) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", typed := text(node)):
        raise Fault("bad-value", f'expected a whole number of lines, not "{typed}"', node.span)
    return int(typed)


def list_path(node: Node) -> str:
    path = text(node).replace("`", "")
    if re.search(r"^\$?\.|\.$|\[\*?\]", path):
        hint = "write the keys with dots between them and no brackets, as in results.results"
        raise Fault("bad-value", f'"{path}" is not a path', node.span, hint)
    return path


LAYOUT_KEYS = {
    "rows": Key(
        list_path,
        "The path of a nested list in JSON or Parquet, whose elements are the rows.",
        "results.results",
        "record_path explode unnest records",
    ),
    "columns": Key(columns, "Names for a file with no header.", "[age, income]", "header headers names"),
    "delimiter": Key(delimiter, "The character between cells.", '";"', "sep separator"),
    "decimal": Key(OneOf(".", ","), "The decimal mark.", '","', "decimal_separator decimal_mark"),
    "encoding": Key(encoding, "The file's text encoding.", "windows-1252", "charset codepage"),
    "skip": Key(line_count, "The number of lines above the header.", "2", "skiprows skip_rows skip_lines"),
    "sheet": Key(
        text, "The sheet of an .xlsx file that has several.", "Predictions", "sheet_name worksheet tab"
    ),
}


class Files(Source):
    noun = "files"
    keys = LAYOUT_KEYS

    @classmethod
    def read(cls, node: Node) -> Self:
        return cls(tuple(map(file, distinct(one_or_more(node), "file"))))

    def open(self, hints: "Hints", engines: "Engines") -> DataSource:
        from safetyspec.models.data.formats import paths

        found: dict[Path, str] = {}
        for written in self.files:
            with located(written.span):
                found |= paths.find(written.text, written.folder)
        source, idle = open_files(found, hints, engines)
        for key, kind in idle.items():
            raise Fault("idle-key", f'"{key}" means nothing for {kind} data', hint="remove it")
        return source


def open_files(
    found: dict[Path, str], hints: "Hints", engines: "Engines"
) -> tuple[DataSource, dict[str, str]]:
    """Open labelled files as one source. Also return the format that ignores each unused layout key."""
    from safetyspec.models.data.formats import files, paths
    from safetyspec.models.data.formats.changes import FileSource, Snapshot
    from safetyspec.models.data.spark import tables

    snapshot = Snapshot(found)
    for each in snapshot.inputs():
        engines.record(each)
    found = paths.distinct(found)
    label = listing(found.values(), most=3)

    def read(duck: "DuckDB") -> tuple[DataSource, dict[str, str]]:
        parts, idle = files.open_files(found, hints, duck)
        return FileSource(duck, label, parts, snapshot), idle

    with snapshot.unchanged():
        if engines.chosen != "spark":
            named = tuple((os.path.normpath(path), name) for path, name in found.items())
            key = named, snapshot.version, hints
            return engines.reuse(key, hints.words, snapshot.size, label, read)

        if hints.rows:
            engines.require("duckdb", 'the nested lists of "rows"')
        sets = files.only_parquet(found, engines.duckdb(label))
        spark = engines.spark(label)
        parts = [tables.open_parquet(alike, spark) for alike in sets]
        return FileSource(spark, label, parts, snapshot), dict.fromkeys(files.idle_keys(hints), "Parquet")
