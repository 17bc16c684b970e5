"""Derive a column for each thing that a spec reads of a list in a cell: an element, its size or a label.

They are named `x.0`, `x.size()` and `x.contains(label)`. A list is typed, or is the text of a JSON array.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import commas, double
from safetyspec.models.data.formats import json_lines, nested, typed
from safetyspec.models.data.formats.words import Words
from safetyspec.models.data.source import DataSource, Field, Part, identity

_STEP = re.compile(r"\.(?=([0-9]{1,9}(?=\.|$)|size\(\)$|contains\(.*\)$))")
_BOOLEANS = {True: ("true", "yes", "1"), False: ("false", "no", "0")}


def with_list_cells(parts: Iterable[Part], words: Words, engine: DuckDB) -> list[Part]:
    """Add the columns that `words` name to the parts of a source."""
    asked = defaultdict[str, set[str]](set)
    for word in words.matching(_STEP):
        for step in _STEP.finditer(word):
            asked[word[: step.start()]].add(step[1])
    if not asked:
        return list(parts)
    parts = [_extended(part, asked, engine) for part in parts]
    sound = {field.name for part in parts for field in part.fields if not field.fault}

    def excused(field: Field) -> Field:
        """Accept a label that only some of the files hold."""
        is_elsewhere = field.fault and field.fault.code == "unknown-outcome" and field.name in sound
        return field._replace(fault=None) if is_elsewhere else field

    return [replace(part, fields=tuple(map(excused, part.fields))) for part in parts]


def _extended(part: Part, asked: Mapping[str, set[str]], engine: DuckDB) -> Part:
    fields = list(part.fields)
    for field in fields:  # which grow, since an element may hold lists too
        name = identity(field.name)
        if steps := sorted(step for step in asked.get(name, ()) if f"{name}.{step}" not in part.named):
            fields += _ListColumn(part, field, engine).derive(steps)
    if len(fields) == len(part.fields):
        return part
    mend = part.mend
    return replace(part, fields=tuple(fields), mend=mend and (lambda: _extended(mend(), asked, engine)))


class _ListColumn:
    def __init__(self, part: Part, field: Field, engine: DuckDB) -> None:
        self._name, self._engine, self._table = field.name, engine, part.table
        self._source = DataSource(engine, part.label, [replace(part, fields=(field,))])
        (self._kind,) = typed.column_types(f"(SELECT {field.sql} FROM {part.table})", engine)
        self._is_typed = self._kind.id in nested.LISTS
        self._cell = f"({field.sql})[:]" if self._is_typed else _as_json(field.sql)

    def derive(self, steps: Collection[str]) -> Iterator[Field]:
        fault = None if self._is_typed else self._other_cell()
        for step in steps:
            name = f"{self._name}.{step}"
            if fault:
                yield Field(name, "NULL", fault=fault)
            elif step == "size()":
                yield Field(name, f"len({self._texts})", "BIGINT")
            elif step.isdigit():
                yield from self._element(name, int(step))
            else:
                yield self._contains(name, step.removeprefix("contains(").removesuffix(")"))

    @property
    def _texts(self) -> str:
        """Write the list with each element as text."""
        if self._is_typed:
            return f"CAST({self._cell} AS STRING[])"
        return f"json_extract_string({self._cell}, '$[*]')"

    def _other_cell(self) -> Fault | None:
        """Find a cell that is neither a list nor empty."""
        cell = self._source.alias(self._name.strip())
        other = f"trim(CAST({cell} AS STRING)) <> '' AND coalesce(json_type({_as_json(cell)}), '') <> 'ARRAY'"
        names = [self._name.strip()]
        if not len(
            self._source.scan(names, lambda rows: f"SELECT one FROM {rows} WHERE {other} LIMIT 1")["one"]
        ):
            return None
        first = self._source.first(
            names, lambda rows: f"SELECT row_at, '' AS shown FROM {rows} WHERE {other}"
        )
        message = f'column "{self._name}" holds no list on {first.place}'
        return Fault("not-a-list", message, hint='in text, a list is written as JSON: ["a", "b"]')

    def _element(self, name: str, index: int) -> list[Field]:
        if self._is_typed:
            return typed.fields(name, f"{self._cell}[{index + 1}]", self._kind.children[0][1], self._engine)
        element = f"json_extract({self._cell}, '/{index}')"
        query = f"SELECT DISTINCT CAST(json_structure({element}) AS STRING) AS shape FROM {self._table}"
        shapes = [{name: json.loads(shape or '"NULL"')} for shape in self._engine.run(query)["shape"]]
        if any(isinstance(shape[name], dict) for shape in shapes):
            shapes = [shape for shape in shapes if shape[name] != "NULL"]
        fields = json_lines.fields(shapes, f"json_object({self._engine.text(name)}, {element})", self._engine)
        return list(fields.values())

    def _contains(self, name: str, written: str) -> Field:
        """Match a label as an outcome is matched. One without quotes must occur, as it may be misspelt."""
        label = written[1:-1] if written.startswith('"') else written
        truth = outcomes.truth(label)
        spellings = map(self._engine.text, (label,) if truth is None else _BOOLEANS[truth])
        same = f"lower(nfc_normalize(trim(regexp_replace(each, '\\s+', ' ', 'g')))) IN ({commas(spellings)})"
        if (number := outcomes.number(label)) is not None and not re.match("0[0-9]|[0-9]{16}", label):
            same += (
                f" OR (TRY_CAST(each AS DOUBLE) = {double(number)} AND NOT regexp_matches(each, '^0[0-9]'))"
            )
        test = f"len(list_filter({self._texts}, lambda each: {same})) > 0"
        holding = f"SELECT 1 AS one FROM {self._table} WHERE {test} LIMIT 1"
        if label != written or len(self._engine.run(holding)["one"]):
            return Field(name, test, "BOOLEAN")
        hint = f'if the file merely lacks it, put it in quotes: "{label}"'
        fault = Fault("unknown-outcome", f'no list in column "{self._name}" holds "{label}"', hint=hint)
        return Field(name, test, "BOOLEAN", fault=fault)


def _as_json(cell: str) -> str:
    return f"TRY_CAST(CAST({cell} AS STRING) AS JSON)"
