"""Read JSON Lines, or a JSON array of objects. A nested field is the column `outer.inner`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import totals
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import Unreadable
from safetyspec.models.data.formats import text
from safetyspec.models.data.formats.json_objects import lines
from safetyspec.models.data.source import Field, Part


def open_json(path: Path, label: str, engine: DuckDB) -> Part:
    array = text.head(path).lstrip().startswith(b"[")
    table = (
        f"read_json_objects({engine.paths(path)}, format='{'array' if array else 'newline_delimited'}', "
        "compression='uncompressed', hive_partitioning=false)"
    )
    # Of every row, as a field may first turn up in the last. Only a nested row pays for its inner keys.
    query = f"""SELECT shape, count(*) AS n, CAST(to_json(json_keys(json)) AS STRING) AS keys,
        CASE WHEN contains(shape[2:], '{{') THEN CAST(to_json(list_filter(
            json_keys(json, '$..*'), lambda inner_keys: len(inner_keys) > list_unique(inner_keys)
        )) AS STRING) ELSE '[]' END AS nested,
        count_if(regexp_matches(json, {engine.text(totals.LABEL_IN_JSON)})) AS labelled
        FROM (SELECT json, CAST(json_structure(json) AS STRING) AS shape FROM {table})
        GROUP BY ALL ORDER BY shape"""
    try:
        if array and not text.tail(path).rstrip().endswith(b"]"):  # DuckDB lets it end at a comma
            raise Unreadable("bad-data", f"{label} is cut short")
        found = engine.run(query)
        shapes = [json.loads(shape or "null") for shape in found["shape"]]
    except Unreadable as unreadable:
        raise _first_fault(path, label, array) or unreadable from None
    except RecursionError:
        raise Fault("bad-data", f"a row of {label} is nested too deeply") from None
    if not all(isinstance(shape, dict) for shape in shapes):
        raise _first_fault(path, label, array) or Fault("bad-data", f"not every row of {label} is an object")
    if not shapes:
        raise Fault("no-rows", f"{label} has no rows")

    objects = [*map(json.loads, found["keys"]), *chain.from_iterable(map(json.loads, found["nested"]))]
    repeated = {key for keys in objects for key, n in Counter(keys).items() if n > 1}
    leaves = fields(shapes, "json", engine)

    def twin(keys: tuple[str, ...]) -> Field:
        """Take the last value of each key that an object repeats, where `fields` takes the first."""
        value = "json"
        for key in keys:
            position = f"list_position(list_reverse(json_keys(node)), {engine.text(key)})"
            value = f"list_transform([{value}], lambda node: json_extract(node, '$.*')[-{position}])[1]"
        return leaves[keys]._replace(sql=f"json_extract_string({value}, '$')")

    def place(row: int) -> str:
        return f"object {row}" if array else f"line {next(islice(lines(path), row - 1, None))[0]}"

    columns = (*leaves.values(), *(twin(keys) for keys in leaves if not repeated.isdisjoint(keys)))
    rows, labelled = int(found["n"].sum()), bool(found["labelled"].any())
    return Part(
        label, table, columns, place, sparse=True, rows=lambda: rows, mentions_totals=lambda: labelled
    )


def fields(shapes: Iterable[dict[str, object]], cell: str, engine: DuckDB) -> dict[tuple[str, ...], Field]:
    """Make a field of each leaf, by its keys, given the structures of the JSON objects in a cell."""
    types: dict[tuple[str, ...], set[str]] = {}
    for shape in shapes:
        for keys, kind in _leaves(shape):
            types.setdefault(keys, set()).add(str(kind))

    def field(keys: tuple[str, ...]) -> Field:
        pointer = "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)
        quoted = types[keys] - {"NULL"} == {"VARCHAR"}
        return Field(".".join(keys), f"json_extract_string({cell}, {engine.text(pointer)})", quoted=quoted)

    return {keys: field(keys) for keys in types}


def _leaves(
    shape: dict[str, object], outer: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, inner in shape.items():
        if isinstance(inner, dict):
            yield from _leaves(inner, (*outer, key))
        else:
            yield (*outer, key), inner


def _first_fault(path: Path, label: str, array: bool) -> Fault | None:
    hint = 'write one object on each line, such as {"label": 1, "score": 0.9}'
    for number, document in [(1, path.read_text("utf-8"))] if array else lines(path):
        try:
            value = json.loads(document.rstrip(), parse_int=float)
        except RecursionError:
            return None
        except json.JSONDecodeError as error:
            message = f"line {number + error.lineno - 1} of {label} is not JSON: {error.msg.lower()}"
            return Fault("bad-data", message, hint=hint)
        if not array and not isinstance(value, dict):
            return Fault("bad-data", f"line {number} of {label} is not a JSON object", hint=hint)
    return None
