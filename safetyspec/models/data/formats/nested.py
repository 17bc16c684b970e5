"""`rows`: unnest the lists along a path, so that each of their elements is a row.

An element's fields are the columns, or `value` if it is no object. Those of the object that holds its list
are `parent.NAME`. An empty or absent list gives one row whose own cells are missing.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

from safetyspec.core.diagnostics import Fault, listing
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import typed
from safetyspec.models.data.formats.json_objects import Object
from safetyspec.models.data.formats.layout import Hints
from safetyspec.models.data.source import Field, Part, identity

PARENT, VALUE = "parent", "value"
LISTS = ("list", "array")  # DuckDB's types
_MOST_UNNAMED = 100  # fields of parents that are copied though the spec does not name them, for suggestions
_SHORT = 100  # characters in such a field
_EXAMINED = 100  # objects in which lists are looked for, to suggest a path
_identity = lru_cache(4096)(identity)


class Stream:
    """Stands in a document for a list that is read piece by piece, and anew each time."""

    def __init__(self, read: Callable[[], Iterator[Any]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[Any]:
        return self._read()


class Unnester:
    """Unnests JSON objects. Each row repeats its parents' fields, so it gets only those that may be read.

    >>> list(Unnester("tries", 1, ["parent.id"]).rows({"id": 7, "tries": ["a", {"ok": True}]}))
    [{'value': 'a', 'parent.id': 7}, {'ok': True, 'parent.id': 7}]
    """

    def __init__(self, path: str, lists: int, words: Collection[str]) -> None:
        """`lists` is how many are on the path, and `words` are the names and patterns in the spec."""
        self._path, self._lists = identity(path), lists
        self._named = {stem for word in words for stem in stems(word)}
        self._patterns = [re.compile(re.escape(word).replace(r"\*", ".*")) for word in words if "*" in word]
        self._copied: dict[str, bool] = {}  # for each field of a parent, decided when it is first seen

    def rows(self, start: Object) -> Iterator[Object]:
        return self._unnest([start], self._path)

    def _unnest(self, parents: list[Object], path: str) -> Iterator[Object]:
        found, rest = _follow(parents[0], path)
        if found is not None and not isinstance(found, list | Stream):
            found = [found]  # where other objects have a list
        inherited = self._inherited(parents) if found and not rest else {}
        is_empty = True
        for element in _flattened(found or ()) if rest else found or ():
            is_empty = False
            if rest:
                yield from self._unnest([element if isinstance(element, dict) else {}, *parents], rest)
            else:
                yield (element if isinstance(element, dict) else {VALUE: element}) | inherited
        if is_empty:
            yield self._inherited([{}] * (self._lists - len(parents)) + parents)

    def _inherited(self, parents: Sequence[Object]) -> Object:
        return {
            name: value
            for level, parent in enumerate(parents, 1)
            for name, value in _leaves(parent, f"{PARENT}." * level)
            if self._is_copied(name, value)
        }

    def _is_copied(self, name: str, value: object) -> bool:
        if name not in self._copied:
            key = identity(name)
            is_list = isinstance(value, list)  # which may be as long as all the rows, so no pattern takes it
            is_named = key in self._named or (not is_list and any(p.fullmatch(key) for p in self._patterns))
            is_short = not is_list and len(str(value)) <= _SHORT
            self._copied[name] = is_named or (is_short and len(self._copied) < _MOST_UNNAMED)
        return self._copied[name] and not isinstance(value, Stream)


def stems(name: str) -> Iterator[str]:
    """Yield the names that a dotted name goes through: `a`, `a.b` and `a.b.0` for the last."""
    return accumulate(name.split("."), "{}.{}".format)


def lists_on(holders: Iterable[Any], path: str) -> int:
    """Count the lists on a path, in the first object where it ends in one. Return 0 if there is none."""
    for holder in holders:
        found, rest = _follow(holder, identity(path)) if isinstance(holder, dict) else (None, "")
        if isinstance(found, list | Stream) and not rest:
            return 1
        if found is not None and rest and (inner := lists_on(_flattened(found), rest)):
            return 1 + inner
    return 0


def _follow(holder: Object, path: str) -> tuple[Any, str]:
    """Follow a path to its first list or to its end. Return what is there, and the rest of the path."""
    for key, value in holder.items():
        name = _identity(key)
        if name == path:
            return value, ""
        if path.startswith(f"{name}."):  # a key may hold a dot, so several may fit
            rest = path[len(name) + 1 :]
            if isinstance(value, list | Stream):
                return value, rest
            if isinstance(value, dict) and (found := _follow(value, rest))[0] is not None:
                return found
    return None, ""


def _flattened(elements: Iterable[Any]) -> Iterator[Any]:
    for element in elements:
        yield from _flattened(element) if isinstance(element, list) else (element,)


def _leaves(holder: Object, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in holder.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def list_paths(holders: Iterable[Object], depth: int = 2) -> list[str]:
    """List the paths of the lists in some objects, outer and longer lists first."""
    lists: dict[str, list[Any]] = {}
    for holder in islice(holders, _EXAMINED):
        for name, value in _leaves(holder):
            if isinstance(value, list | Stream):
                lists.setdefault(name, []).extend(islice(value, _EXAMINED))
    paths = sorted(lists, key=lambda name: -len(lists[name]))
    for name in list(paths) if depth > 1 else ():
        objects = (each for each in lists[name] if isinstance(each, dict))
        paths += [f"{name}.{inner}" for inner in list_paths(objects, depth - 1)]
    return paths


def no_list(label: str, path: str, paths: Sequence[str]) -> Fault:
    hint = f"its lists are {listing(paths)}" if paths else 'it has none: remove "rows"'
    return Fault("unknown-path", f'{label} has no list at "{path}"', hint=hint)


def starts_in(part: Part, path: str) -> bool:
    return not part.named.keys().isdisjoint(stems(identity(path)))


def _is_named(field: Field, hints: Hints) -> bool:
    """Tell whether the spec names a field as a parent's, or a part of it."""
    return bool(hints.words.matching(re.compile(rf"^({PARENT}\.)+{re.escape(identity(field.name))}(\.|$)")))


def unnest_typed(part: Part, hints: Hints, engine: DuckDB) -> Part:
    """Unnest a table whose columns have types, such as Parquet, in SQL."""
    return unnest_alike([part], hints, engine)[0]


def unnest_alike(parts: list[Part], hints: Hints, engine: DuckDB) -> list[Part]:
    """Unnest the tables of one schema, which share a scan."""
    if (path := hints.rows) is None:
        return parts
    part = parts[0]
    rest, own, outer = identity(path), list(part.fields), list[Field]()
    tables = [part.together or part.table, *(each.table for each in parts)]
    while rest:
        kinds = typed.column_types(f"(SELECT {', '.join(each.sql for each in own)} FROM {tables[1]})", engine)
        lists = [(each, kind) for each, kind in zip(own, kinds, strict=True) if kind.id in LISTS]
        found = [pair for pair in lists if f"{rest}.".startswith(f"{identity(pair[0].name)}.")]
        if not found:
            done = identity(path).removesuffix(rest)
            raise no_list(part.label, path, [done + each.name for each, _ in lists])
        field, kind = found[0]
        rest = rest[len(identity(field.name)) + 1 :]
        cell, kind = f"({field.sql})[:]", kind.children[0][1]
        while rest and kind.id in LISTS:
            cell, kind = f"flatten({cell})", kind.children[0][1]
        element = f"element{len(rest)}"
        unnested = f"unnest(CASE WHEN len({cell}) > 0 THEN {cell} ELSE [NULL] END) AS {element}"
        tables = [f"(SELECT *, {unnested} FROM {each})" for each in tables]
        holders = set(stems(identity(field.name)))  # which are as long as all their rows
        own = [each for each in own if identity(each.name) not in holders or _is_named(each, hints)]
        outer = [each._replace(name=f"{PARENT}.{each.name}") for each in (*own, *outer)]
        own = typed.fields("" if kind.id == "struct" else VALUE, element, kind, engine)
        own = [each._replace(name=each.name.removeprefix(".")) for each in own]
    like = replace(part, together=tables[0], fields=(*own, *outer), rows=None, place="element {}".format)
    like = replace(like, leading=lambda rows: None)
    return [
        replace(like, label=each.label, table=table) for each, table in zip(parts, tables[1:], strict=True)
    ]
