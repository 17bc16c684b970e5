"""Open JSON in any of its shapes. What is not already a list of rows is copied to JSON Lines first."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.models.data import repeats
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import inspect_logs, json_lines, json_objects, json_tables, nested, text
from safetyspec.models.data.formats.json_objects import Object
from safetyspec.models.data.formats.layout import Hints
from safetyspec.models.data.source import Part, identity

# Reads a file's objects anew, each with its place, which is empty for the only one.
Starts = Callable[[], Iterable[tuple[str, Object]]]


def open_json(path: Path, label: str, hints: Hints, engine: DuckDB) -> Part:
    """Open JSON Lines, an array of objects, a table, a log of Inspect, or the lists at `hints.rows`."""
    is_array = text.head(path).lstrip().startswith(b"[")
    first = [] if is_array else [line for _, line in islice(json_objects.lines(path), 2)]
    if not first or (len(first) == 2 and not _opens_document(first[0])):
        if hints.rows is None:
            return json_lines.open_json(path, label, engine)
        return _unnested(partial(_objects, path, label, is_array), hints.rows, label, hints, engine)
    try:
        document = json_objects.parse(path.read_text("utf-8"), label)
    except Fault:
        if hints.rows is not None or not first[-1].startswith("{"):
            raise
        document = None  # JSON Lines, whose own reader finds the line
    if not isinstance(document, dict):
        return json_lines.open_json(path, label, engine)
    if inspect_logs.is_log(document):
        return open_log(document, label, hints, engine)
    if hints.rows is not None:
        return _unnested(lambda: [("", document)], hints.rows, label, hints, engine)
    if (rows := json_tables.rows(document, label, hints.words)) is not None:
        return _copied(rows, label, "row {}".format, engine)
    if len(first) == 2:
        raise _rows_needed(document, label)
    return json_lines.open_json(path, label, engine)


def open_log(log: Object, label: str, hints: Hints, engine: DuckDB) -> Part:
    path = hints.rows or inspect_logs.SAMPLES
    named = {key for word in (*hints.words, identity(path)) for key in word.split(".")}
    log = inspect_logs.completed(log, label, named, hints.bounds_missing)
    return _unnested(lambda: [("", log)], path, label, hints, engine)


def _opens_document(line: str) -> bool:
    """Tell whether a line is the start of an object that goes on in the next."""
    try:
        json.loads(line, parse_int=float)
    except json.JSONDecodeError as error:
        return line.lstrip().startswith("{") and error.pos >= len(line.rstrip())
    except RecursionError:
        pass
    return False


def _objects(path: Path, label: str, is_array: bool) -> Iterator[tuple[str, Object]]:
    found: Iterable[tuple[int, object]]
    if is_array:
        found = enumerate(json_objects.parse(path.read_text("utf-8"), label), 1)
    else:
        found = ((n, json_objects.parse(line.rstrip(), label, n)) for n, line in json_objects.lines(path))
    for number, value in found:
        place = f"{'object' if is_array else 'line'} {number}"
        if not isinstance(value, dict):
            raise Fault("bad-data", f"{place} of {label} is not a JSON object")
        yield place, value


def _unnested(starts: Starts, path: str, label: str, hints: Hints, engine: DuckDB) -> Part:
    if not (lists := nested.lists_on((start for _, start in starts()), path)):
        raise nested.no_list(label, path, nested.list_paths(start for _, start in starts()))
    telling = [
        f"{nested.PARENT}." * level + name for name in repeats.COLUMNS for level in range(1, lists + 1)
    ]
    unnester = nested.Unnester(path, lists, [*hints.words, *telling])
    places: list[str] = []
    rows_before: list[int] = []

    def rows() -> Iterator[Object]:
        written = 0
        for where, start in starts():
            places.append(where)
            rows_before.append(written)
            for row in unnester.rows(start):
                written += 1
                yield row

    def place(row: int) -> str:
        index = bisect_right(rows_before, row - 1) - 1
        return " of ".join(filter(None, (f"row {row - rows_before[index]}", places[index])))

    return _copied(rows(), label, place, engine)


def _copied(rows: Iterable[Object], label: str, place: Callable[[int], str], engine: DuckDB) -> Part:
    json_objects.write_lines(rows, copy := engine.new_file())
    return replace(json_lines.open_json(copy, label, engine), place=place)


def _rows_needed(document: Object, label: str) -> Fault:
    hint = f"it has no list; to read its numbers, write values: {{run: {{file: {label}}}}}"
    if paths := nested.list_paths([document]):
        hint = f"say which list holds the rows, as in rows: {paths[0]}; its lists are {listing(paths)}"
    return Fault("rows-needed", f"{label} is one JSON document, and not a table of rows", None, hint, paths)
