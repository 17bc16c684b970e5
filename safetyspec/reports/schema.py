"""The JSON Schema of the report that `check` and `lint` give."""

from typing import Any, get_args

from safetyspec.core.diagnostics import Level
from safetyspec.core.results import Gate, Severity, Verdict
from safetyspec.reports.json import REPORT_VERSION

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
COUNT: Schema = {"type": "integer", "minimum": 0}
YES_NO: Schema = {"type": "boolean"}
NUMBER: Schema = {"$ref": "#/$defs/number"}
NUMBER_OR_TEXT: Schema = {"type": ["number", "string", "null"]}
PAIR: Schema = {"type": "array", "items": NUMBER, "minItems": 2, "maxItems": 2}


def report_schema() -> Schema:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "safetyspec report",
        **_record(
            report_version=({"const": REPORT_VERSION}, "Fields may be added within a version."),
            tool=(_record(name=(TEXT, "safetyspec"), version=(TEXT, "Its release.")), "What wrote this."),
            command=({"enum": ["check", "lint"]}, "What was asked of it."),
            verdict=(_one_of(Gate), "The worst over all specs. Only pass opens the gate."),
            summary=(_mapping(COUNT), "The number of results with each verdict, gating or not."),
            specs=(_list(_spec()), "One for each spec."),
        ),
        "$defs": {
            "number": {
                "description": "Infinity is text, and null is undefined or not applicable.",
                "anyOf": [{"type": ["number", "null"]}, {"enum": ["inf", "-inf"]}],
            }
        },
    }


def _spec() -> Schema:
    file = _record(
        path=(TEXT, "As it was opened."),
        bytes=(COUNT, "Its size."),
        sha256=(_optional(TEXT), "For files up to 64 MB."),
    )
    return _record(
        path=(TEXT, "The spec's file. Empty for an error that belongs to no spec."),
        name=(_optional(TEXT), "From the spec."),
        version=(_optional(TEXT), "From the spec."),
        description=(_optional(TEXT), "From the spec."),
        metadata=({}, "From the spec."),
        verdict=(_one_of(Gate), "Of this spec alone."),
        strict=(YES_NO, "Whether warnings close the gate."),
        overrides=(_mapping(_mapping(NUMBER_OR_TEXT)), "What --set and --data replaced, under set and data."),
        selection=(_mapping(_list(TEXT)), "What --only and --tag selected, under only and tag."),
        inputs=(_list(file), "The files that were read."),
        diagnostics=(_list(_diagnostic()), "What is wrong with the spec or its inputs."),
        harms=(
            _list(_harm()),
            "Each harm under each distribution. With unknowns, the worst over the worlds.",
        ),
        results=(_list(_result()), "In the spec's order: one for each requirement, distribution and group."),
    )


def _diagnostic() -> Schema:
    return _record(
        level=(_one_of(Level), "An error closes the gate, and so does a warning under --strict."),
        code=(TEXT, "The kind of fault."),
        message=(TEXT, "The cause."),
        hint=(_optional(TEXT), "The fix."),
        file=(_optional(TEXT), "The spec."),
        line=(_optional(COUNT), "From 1."),
        column=(_optional(COUNT), "From 1, in characters."),
    )


def _harm() -> Schema:
    return _record(
        name=(TEXT, "From the spec."),
        under=(TEXT, "The distribution."),
        cost=(NUMBER_OR_TEXT, "The expression as typed, if it reads variables."),
        threshold=(NUMBER, "A cost strictly above this is a harm."),
        is_harm=(_optional(YES_NO), "Whether it can cost more than its threshold."),
        probability=(NUMBER, "That it occurs."),
        risk=(NUMBER, "Its expected cost."),
        description=(_optional(TEXT), "From the spec."),
    )


def _result() -> Schema:
    waiver = _record(
        reason=(TEXT, "From the spec."),
        until=(TEXT | {"format": "date"}, "Its last day, in UTC."),
        owner=(_optional(TEXT), "From the spec."),
    )
    return _record(
        id=(TEXT, "The requirement's id."),
        claim=(TEXT, "As typed."),
        line=(COUNT, "Where the claim's text starts."),
        verdict=(_one_of(Verdict), "Whatever the severity or waiver."),
        severity=(_one_of(Severity), "A warning closes the gate only under --strict."),
        waived=(YES_NO, "It did not pass, and a waiver keeps the gate open."),
        under=(_optional(TEXT), "The distribution."),
        group=(_optional(_mapping(TEXT)), "With for_each: the outcome of each variable."),
        value=(NUMBER, "The side of the comparison that holds a statistic, in the worst world."),
        unit=(_optional(TEXT), "Of the value."),
        range=(_optional(PAIR), "With unknowns: the lowest and the highest value."),
        world=(_optional(_mapping(NUMBER_OR_TEXT)), "With unknowns: the worst world."),
        interval=(_optional(PAIR), "With confidence: the bounds on the value that the verdict used."),
        confidence=(NUMBER, "Of the interval."),
        method=(TEXT, "How the verdict was reached."),
        rows=(_optional(COUNT), "The rows of a sample behind the value."),
        rows_needed=(_optional(COUNT), "About how many such rows would settle it."),
        evidence=({"type": "object"}, "Whatever applies: path, cell, groups, harms, p_value, dropped_rows…"),
        explanation=(TEXT, "By how much and why, for people. Its wording may change."),
        cautions=(_list(TEXT), "What to know even of a pass, such as rows dropped."),
        description=(_optional(TEXT), "From the spec."),
        tags=(_list(TEXT), "From the spec."),
        waiver=(_optional(waiver), "From the spec, whether or not it applied."),
    )


def _record(**fields: tuple[Schema, str]) -> Schema:
    properties = {name: {"description": meaning, **schema} for name, (schema, meaning) in fields.items()}
    return {"type": "object", "required": list(fields), "properties": properties}


def _optional(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


def _one_of(literal: object) -> Schema:
    return {"enum": list(get_args(literal))}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _mapping(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}
