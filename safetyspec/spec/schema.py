"""Build the JSON Schema of a spec, for completion in editors, from the forms that the reader uses."""

from collections.abc import Callable, Mapping

from safetyspec.core.results import Json
from safetyspec.spec.read import (
    data,
    distributions,
    harms,
    joins,
    metrics,
    networks,
    policies,
    possibilities,
    requirements,
    sampling,
    shapes,
    sources,
    tables,
    top,
    units,
    values,
)
from safetyspec.spec.read.forms import Form, Key
from safetyspec.spec.sources import catalog, database, files
from safetyspec.syntax.nodes import Node

Schema = dict[str, Json]

# An editor infers the type of a scalar, whereas the reader takes every scalar as text.
_COUNT: Schema = {"type": ["integer", "string"], "minimum": 1, "pattern": "^[1-9][0-9]*$"}
_TEXT: Schema = {"type": ["string", "number", "boolean"], "minLength": 1}
_OUTCOME: Schema = {"type": ["string", "number", "boolean", "null"], "minLength": 1}
_NESTED: Schema = {"$ref": "#/definitions/nested"}


def spec_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the draft that editors support best
        "title": "safetyspec",
        "description": "A safety specification for a machine learning system.",
        **_form(top.SPEC),
        "anyOf": _has(("requirements", "include")),
        "definitions": {"nested": _mapping(_either(_TEXT, _NESTED))},
    }


def _form(form: Form) -> Schema:
    schema: Schema = {
        "type": "object",
        "properties": {name: _key(key) for name, key in form.keys.items()},
        "additionalProperties": False,
    }
    if form.required:
        schema["required"] = form.required
    if form.kinds:
        schema["oneOf"] = _has(form.kinds)
        derived = {"from"}.intersection(form.kinds)  # takes the keys of whichever kind it names
        schema["dependencies"] = {
            name: _either(*_has((*key.kinds, *derived))) for name, key in form.keys.items() if key.kinds
        }
    return schema


def _harm(form: Form) -> Schema:
    return {**_form(form), **_either(*_has(("cost", "class")))}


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
    shapes.file: lambda: _TEXT,
    shapes.text: lambda: _TEXT,
    shapes.expression: lambda: _TEXT,
    shapes.flag: lambda: _either({"type": "boolean"}, {"enum": ["yes", "no"]}),
    shapes.interval: lambda: {**_list(_TEXT, 2), "maxItems": 2},
    shapes.outcome_list: lambda: _list(_OUTCOME),
    top.format_version: lambda: {"enum": [top.FORMAT, str(top.FORMAT)]},
    top.metadata: dict,
    values.values: lambda: _mapping(_either(_TEXT, _form(values.VALUE_FILE))),
    metrics.metrics: lambda: _mapping(_TEXT),
    possibilities.possibilities: lambda: _mapping(_either(_list(_OUTCOME), _form(possibilities.POSSIBILITY))),
    possibilities.constraints: lambda: _list(_TEXT),
    possibilities.choices: lambda: _list(_OUTCOME),
    possibilities.scenarios: lambda: _mapping(_mapping(_OUTCOME)),
    distributions.distributions: lambda: _mapping(_form(distributions.DISTRIBUTION)),
    distributions.variables: lambda: _either(
        _one_or_more(_TEXT), _mapping(_either(_list(_OUTCOME), _form(distributions.RANGE)))
    ),
    distributions.scores: lambda: _either(_TEXT, {**_mapping(_TEXT), "minProperties": 2}),
    shapes.named_expressions: lambda: _mapping(_TEXT),
    distributions.confidence: lambda: _either(_TEXT, {"const": "none"}),
    units.unit_keys: lambda: _one_or_more(_TEXT),
    units.summaries: lambda: _mapping(_TEXT),
    tables.pmf: lambda: _table({"enum": ["uniform", "unknown"]}),
    tables.cells: _table,
    networks.network: lambda: _either(_TEXT, _mapping(_form(networks.NODE))),
    networks.outcomes: lambda: _either(_list(_OUTCOME), _form(networks.ORDER)),
    networks.interventions: lambda: _mapping(_either(_OUTCOME, _form(networks.NODE))),
    networks.parents: lambda: _one_or_more(_TEXT, 0),
    networks.laws: lambda: _table(_TEXT),
    networks.graph: lambda: _one_or_more(_TEXT),
    sources.source: lambda: _either(_one_or_more(_TEXT), _form(catalog.CATALOG), _form(database.DATABASE)),
    database.database_name: lambda: _TEXT,
    database.table_name: lambda: _TEXT,
    joins.joins: lambda: _mapping(_form(joins.JOIN)),
    joins.key_columns: lambda: _either(_one_or_more(_TEXT), _mapping(_TEXT)),
    sampling.cluster: lambda: _either(_one_or_more(_TEXT), _form(sampling.CLUSTER)),
    sampling.cluster_columns: lambda: _one_or_more(_TEXT),
    sampling.row_count: lambda: _COUNT,
    sampling.looks: lambda: _either(_COUNT, {"const": "any"}),
    sources.column: lambda: _TEXT,
    files.columns: lambda: _list(_TEXT),
    data.spellings: lambda: _one_or_more({"type": _OUTCOME["type"]}, 0),
    files.list_path: lambda: _TEXT,
    files.delimiter: lambda: _TEXT,
    files.encoding: lambda: _TEXT,
    files.line_count: lambda: {"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"},
    harms.harms: lambda: _either(_mapping(_harm(harms.HARM)), _list(_harm(harms.LISTED_HARM))),
    requirements.requirements: lambda: _either(
        _mapping(_either(_TEXT, _form(requirements.REQUIREMENT))),
        _list(_either(_TEXT, _form(requirements.LISTED_REQUIREMENT))),
    ),
    requirements.claim: lambda: _TEXT,
    requirements.distribution_names: lambda: _one_or_more(_TEXT),
    requirements.groups: lambda: _one_or_more(_TEXT),
    requirements.for_each: lambda: _either(_one_or_more(_TEXT), _form(requirements.SEGMENTS)),
    requirements.depth: lambda: _COUNT,
    requirements.for_columns: lambda: _mapping(_one_or_more(_TEXT)),
    requirements.tags: lambda: _one_or_more(_TEXT),
    requirements.waiver: lambda: _form(requirements.WAIVER),
    requirements.waivers: lambda: _list(_form(requirements.LISTED_WAIVER)),
    requirements.group: lambda: _mapping(_OUTCOME),
    policies.policy: lambda: _either(_form(policies.POLICY), {"type": "null"}),
    policies.parameters: lambda: _mapping(_form(policies.PARAMETER)),
    policies.waiver_bounds: lambda: _either({"const": "none"}, _form(policies.WAIVER_BOUNDS)),
    policies.days: lambda: {"type": "string", "pattern": "^[0-9]+ *days?$"},
    policies.includes: lambda: _mapping(_either(_TEXT, _form(policies.INCLUDE))),
    policies.arguments: lambda: _mapping(_TEXT),
    requirements.date: lambda: {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
}
