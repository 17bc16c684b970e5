"""Read `per` and `summarize`: a distribution whose rows are the units of another's."""

from collections.abc import Mapping
from typing import Any

from safetyspec.models.data.source import identity
from safetyspec.spec.draft import Units, Value
from safetyspec.spec.read.data import data
from safetyspec.spec.read.forms import Fields, Key
from safetyspec.spec.read.shapes import distinct, entries, named_expressions, one_or_more
from safetyspec.spec.read.sources import column
from safetyspec.spec.sources.derived import Parent
from safetyspec.spec.sources.files import Files
from safetyspec.syntax.nodes import Node
from safetyspec.syntax.tree import Name


def unit_keys(node: Node) -> tuple[Name, ...]:
    names = distinct(map(column, one_or_more(node)), "column", identity)
    return tuple(Name(each.span, (each.text,), backticked=True) for each in names)


def summaries(node: Node) -> tuple[Value, ...]:
    found = named_expressions(node)
    distinct((name for name, _ in entries(node)), "name", identity)
    return found


UNIT_KEYS = {
    "per": Key(
        unit_keys,
        'The columns that identify a unit. The rows are then the units of what "from" names.',
        "prompt_id",
        "by group_by groupby unit",
        kinds=("from",),
    ),
    "summarize": Key(
        summaries,
        "Columns of the units: expressions over count, P, E, min and max within each.",
        "{n: count, bad: count(unsafe)}",
        "summarise aggregate agg summary",
        kinds=("from",),
    ),
}


def check_units(fields: Fields) -> None:
    for name in Files.keys:
        fields.refuse(
            name, f'"{name}" cannot go with "per"', 'it belongs in the distribution that "from" names'
        )
    keys = {identity(each.parts[0]) for each in fields.found.get("per", ())}
    for entry in fields.found.get("summarize", ()):
        if identity(entry.name) in keys:
            fields.faults.add(
                "repeated-name", f'{entry.name} is already a column, as a key of "per"', entry.span
            )


def units(found: Mapping[str, Any]) -> Units:
    rows = data({**found, "data": Parent((found["from"],))})
    return Units(**vars(rows), per=found["per"], summarize=found.get("summarize", ()))
