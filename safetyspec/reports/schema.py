"""Build the JSON Schema of the report that `check` and `lint` give."""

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
        **object_of(
            report_version=({"const": REPORT_VERSION}, "Fields may be added within a version."),
            tool=(object_of(name=(TEXT, "safetyspec"), version=(TEXT, "Its release.")), "What wrote this."),
            command=({"enum": ["check", "lint"]}, "What was asked of it."),
            verdict=(one_of(Gate), "The worst over all specs. Only pass opens the gate."),
            summary=(mapping(COUNT), "The number of results with each verdict, gating or not."),
            provenance=(_provenance(), "That of the specs, if they are all at one commit."),
            specs=(list_of(_spec()), "One for each spec."),
        ),
        "$defs": {
            "number": {
                "description": "Infinity is text, and null is undefined or not applicable.",
                "anyOf": [{"type": ["number", "null"]}, {"enum": ["inf", "-inf"]}],
            }
        },
    }


def _spec() -> Schema:
    file = object_of(
        path=(TEXT, "As it was opened, or the names of a table and its database."),
        bytes=(optional(COUNT), "Of a file."),
        sha256=(optional(TEXT), "Of a file."),
        rows=(optional(COUNT), "Of a table in a database."),
    )
    return object_of(
        path=(TEXT, "The spec's file. Empty for an error that belongs to no spec."),
        name=(optional(TEXT), "From the spec."),
        version=(optional(TEXT), "From the spec."),
        description=(optional(TEXT), "From the spec."),
        metadata=({}, "From the spec."),
        verdict=(one_of(Gate), "Of this spec alone."),
        strict=(YES_NO, "Whether warnings close the gate."),
        overrides=(mapping(mapping(NUMBER_OR_TEXT)), "What --set and --data replaced, under set and data."),
        selection=(mapping(list_of(TEXT)), "What --only and --tag selected, under only and tag."),
        inputs=(list_of(file), "The files and database tables that were read."),
        provenance=(_provenance(), "Null outside a git repository."),
        diagnostics=(list_of(_diagnostic()), "What is wrong with the spec or its inputs."),
        harms=(
            list_of(_harm()),
            "Each harm under each distribution. With unknowns, the worst over the worlds.",
        ),
        results=(
            list_of(result_schema()),
            "In the spec's order: one for each requirement, distribution and group.",
        ),
    )


def _provenance() -> Schema:
    commit = object_of(
        commit=(TEXT, "The git commit that was checked out."),
        modified=(YES_NO, "Whether some input file differs from that commit, or is not in it."),
    )
    return optional(commit)


def _diagnostic() -> Schema:
    return object_of(
        level=(one_of(Level), "An error closes the gate, and so does a warning under --strict."),
        code=(TEXT, "The kind of fault."),
        message=(TEXT, "The cause."),
        hint=(optional(TEXT), "The fix."),
        file=(optional(TEXT), "The spec."),
        line=(optional(COUNT), "From 1."),
        column=(optional(COUNT), "From 1, in characters."),
    )


def _harm() -> Schema:
    return object_of(
        name=(TEXT, "From the spec."),
        under=(TEXT, "The distribution."),
        cost=(NUMBER_OR_TEXT, "The expression as typed, if it reads variables."),
        threshold=(NUMBER, "A cost strictly above this is a harm."),
        is_harm=(optional(YES_NO), "Whether it can cost more than its threshold."),
        probability=(NUMBER, "That its when occurs."),
        harm_probability=(NUMBER, "That it occurs and costs more than its threshold."),
        risk=(NUMBER, "Its expected cost."),
        description=(optional(TEXT), "From the spec."),
        unit=(optional(TEXT), "Of its cost, its threshold and its risk."),
        **{"class": (optional(TEXT), "Its class of severity.")},
    )


def result_schema() -> Schema:
    waiver = object_of(
        reason=(TEXT, "From the spec."),
        until=(TEXT | {"format": "date"}, "Its last day, in UTC."),
        owner=(optional(TEXT), "From the spec."),
    )
    waiver["properties"] |= {
        "group": {"description": "If it has one: the outcomes that it is limited to.", **mapping(TEXT)},
        "while": {"description": "If it has one: the claim without which it does not apply.", **TEXT},
    }
    return object_of(
        id=(TEXT, "The requirement's id."),
        claim=(TEXT, "As typed."),
        file=(TEXT, "The spec or the policy that holds the claim."),
        line=(COUNT, "Where the claim's text starts."),
        verdict=(one_of(Verdict), "Whatever the severity or waiver."),
        severity=(one_of(Severity), "A warning closes the gate only under --strict."),
        waived=(YES_NO, "It did not pass, and a waiver keeps the gate open."),
        under=(optional(TEXT), "The distribution."),
        group=(optional(mapping(TEXT)), "With for_each: the outcome of each variable."),
        value=(NUMBER, "The side of the comparison that holds a statistic, in the worst world."),
        unit=(optional(TEXT), "Of the value."),
        range=(optional(PAIR), "With unknowns: the lowest and the highest value."),
        world=(optional(mapping(NUMBER_OR_TEXT)), "With unknowns: the worst world."),
        interval=(optional(PAIR), "With confidence: the bounds on the value that the verdict used."),
        confidence=(NUMBER, "Of the interval."),
        method=(TEXT, "How the verdict was reached."),
        rows=(optional(COUNT), "The rows of a sample behind the value."),
        rows_needed=(optional(COUNT), "About how many such rows would settle it."),
        evidence=({"type": "object"}, "Whatever applies: path, cell, groups, harms, p_value, dropped_rows…"),
        explanation=(TEXT, "By how much and why, for people. Its wording may change."),
        cautions=(list_of(TEXT), "What to know even of a pass, such as rows dropped."),
        description=(optional(TEXT), "From the spec."),
        tags=(list_of(TEXT), "From the spec."),
        references=(list_of(TEXT), "From the spec."),
        waiver=(optional(waiver), "The one for its group, whether or not it applied."),
    )


def object_of(**fields: tuple[Schema, str]) -> Schema:
    properties = {name: {"description": meaning, **schema} for name, (schema, meaning) in fields.items()}
    return {"type": "object", "required": list(fields), "properties": properties}


def optional(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


def one_of(literal: object) -> Schema:
    return {"enum": list(get_args(literal))}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def mapping(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}
