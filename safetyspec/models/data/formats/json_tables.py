"""Recognise the tables that pandas and MLflow write as one JSON document."""

import re
from collections.abc import Set

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.formats.json_objects import Object
from safetyspec.models.data.source import identity

_ROW_NUMBER = re.compile("-?[0-9]+")


def rows(document: Object, label: str, words: Set[str] = frozenset()) -> list[Object] | None:
    """List the rows of a table in the orientation split, table, columns or index. Else return None.

    The last two differ only in which keys label the rows, which are whole numbers, or else those
    that `words`, the names in the spec, leave out.

    >>> rows({"x": {"0": 1, "1": 2}}, "a.json"), rows({"train": {"loss": 1}}, "a.json")
    ([{'x': 1}, {'x': 2}], None)
    """
    match document:
        case {"columns": list(names), "data": list(cells), **others} if others.keys() <= {"index"}:
            return _split(names, cells, label)
        case {"schema": {"fields": list()}, "data": list(records), **others} if not others:
            return records
    values = list(document.values())
    if not values or not all(isinstance(value, dict) and value for value in values):
        return None
    inner = values[0].keys()
    is_grid = all(value.keys() == inner for value in values)
    if is_grid and all(map(_ROW_NUMBER.fullmatch, inner)):
        return _transposed(document)
    if all(map(_ROW_NUMBER.fullmatch, document)):
        return values
    names_outer, names_inner = (not words.isdisjoint(map(identity, keys)) for keys in (document, inner))
    is_one_row = not {word.partition(".")[0] for word in words if "." in word}.isdisjoint(
        map(identity, document)
    )
    if not is_grid or is_one_row or names_outer == names_inner:
        return None
    return _transposed(document) if names_outer else values


def _transposed(columns: Object) -> list[Object]:
    return [{name: column[row] for name, column in columns.items()} for row in next(iter(columns.values()))]


def _split(columns: list[object], cells: list[object], label: str) -> list[Object]:
    names = [".".join(map(str, each)) if isinstance(each, list) else str(each) for each in columns]
    if len(set(names)) < len(names):
        twin = next(name for name in names if names.count(name) > 1)
        raise Fault("twin-columns", f'{label} has two columns named "{twin}"', hint="rename one of them")
    found = []
    for number, row in enumerate(cells, 1):
        if not isinstance(row, list) or len(row) != len(names):
            raise Fault("bad-data", f"row {number} of {label} does not have a cell for each column")
        found.append(dict(zip(names, row, strict=True)))
    return found
