"""The JSON Schema of a spec, for completion in editors. It is built from the forms that the reader uses."""

from collections.abc import Callable, Mapping

from safetyspec.core.results import Json
from safetyspec.spec.read import (
    data,
    distributions,
    harms,
    networks,
    possibilities,
    requirements,
    shapes,
    tables,
    top,
    values,
)
from safetyspec.spec.read.forms import Form, Key
from safetyspec.syntax.nodes import Node

Schema = dict[str, Json]

# An editor types a scalar by its looks, where the reader takes each one as text.
_TEXT: Schema = {"type": ["string", "number", "boolean"], "minLength": 1}
_OUTCOME: Schema = {"type": ["string", "number", "boolean", "null"], "minLength": 1}
_NESTED: Schema = {"$ref": "#/definitions/nested"}


def spec_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the draft that editors support best
        "title": "safetyspec",
        "description": "A safety specification for a machine learning system.",
        **_form(top.SPEC),
        "required": ["requirements"],
        "definitions": {"nested": _mapping(_either(_TEXT, _NESTED))},
    }


def _form(form: Form) -> Schema:
    schema: Schema = {
        "type": "object",
        "properties": {name: _key(key) for name, key in form.keys.items()},
        "additionalProperties": False,
    }
    if required := [name for name, key in form.keys.items() if key.required]:
        schema["required"] = required
    if form.kinds:
        schema["oneOf"] = _has(form.kinds)
        schema["dependencies"] = {
            name: _either(*_has(key.kinds)) for name, key in form.keys.items() if key.kinds
        }
    return schema


def _has(kinds: tuple[str, ...]) -> list[Schema]:
    return [{"required": [kind]} for kind in kinds]


def _key(key: Key) -> Schema:
    shape = {"enum": list(key.read.words)} if isinstance(key.read, shapes.OneOf) else _SHAPES[key.read]()
    return {"description": key.description, **shape}


def _either(*options: Schema) -> Schema:
    return {"anyOf": list(options)}


def _list(item: Schema, least: int = 1) -> Schema:
    return {"type": "array", "items": item, "minItems": least}


def _one_or_more(item: Schema, least: int = 1) -> Schema:
    return _either(item, _list(item, least))


def _mapping(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value, "minProperties": 1}


def _table(*others: Schema) -> Schema:
    return _either(_NESTED, _list(_list(_OUTCOME, 2)), *others)


# Reader → what it accepts. Each is a function, because forms hold one another.
_SHAPES: Mapping[Callable[[Node], object], Callable[[], Schema]] = {
    shapes.scalar: lambda: _TEXT,
    shapes.text: lambda: _TEXT,
    shapes.expression: lambda: _TEXT,
    shapes.flag: lambda: _either({"type": "boolean"}, {"enum": ["yes", "no"]}),
    shapes.interval: lambda: {**_list(_TEXT, 2), "maxItems": 2},
    shapes.outcome_list: lambda: _list(_OUTCOME),
    top.format_version: lambda: {"enum": [top.FORMAT, str(top.FORMAT)]},
    top.metadata: dict,
    values.values: lambda: _mapping(_either(_TEXT, _form(values.VALUE_FILE))),
    possibilities.possibilities: lambda: _mapping(_either(_list(_OUTCOME), _form(possibilities.POSSIBILITY))),
    possibilities.choices: lambda: _list(_OUTCOME),
    possibilities.scenarios: lambda: _mapping(_mapping(_OUTCOME)),
    distributions.distributions: lambda: _mapping(_form(distributions.DISTRIBUTION)),
    distributions.variables: lambda: _either(
        _one_or_more(_TEXT), _mapping(_either(_list(_OUTCOME), _form(distributions.RANGE)))
    ),
    distributions.definitions: lambda: _mapping(_TEXT),
    distributions.confidence: lambda: _either(_TEXT, {"const": "none"}),
    tables.pmf: lambda: _table({"const": "uniform"}),
    tables.cells: _table,
    networks.network: lambda: _either(_TEXT, _mapping(_form(networks.NODE))),
    networks.parents: lambda: _one_or_more(_TEXT, 0),
    networks.laws: lambda: _table(_TEXT),
    networks.graph: lambda: _one_or_more(_TEXT),
    data.source: lambda: _either(_one_or_more(_TEXT), _form(data.CATALOG)),
    data.column: lambda: _TEXT,
    data.columns: lambda: _list(_TEXT),
    data.spellings: lambda: _one_or_more({"type": _OUTCOME["type"]}, 0),
    data.delimiter: lambda: _TEXT,
    data.encoding: lambda: _TEXT,
    data.line_count: lambda: {"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"},
    harms.harms: lambda: _either(_mapping(_form(harms.HARM)), _list(_form(harms.LISTED_HARM))),
    requirements.requirements: lambda: _either(
        _mapping(_either(_TEXT, _form(requirements.REQUIREMENT))),
        _list(_either(_TEXT, _form(requirements.LISTED_REQUIREMENT))),
    ),
    requirements.claim: lambda: _TEXT,
    requirements.distribution_names: lambda: _one_or_more(_TEXT),
    requirements.groups: lambda: _one_or_more(_TEXT),
    requirements.tags: lambda: _one_or_more(_TEXT),
    requirements.waiver: lambda: _form(requirements.WAIVER),
    requirements.date: lambda: {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
}
