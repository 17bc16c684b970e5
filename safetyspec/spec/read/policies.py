"""Read the `policy` and `include` sections."""

import re

from safetyspec.core.diagnostics import Fault
from safetyspec.spec.draft import Include, Parameter, Policy, Value
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.sections import Section, mapped
from safetyspec.spec.read.shapes import (
    OneOf,
    expression,
    file,
    interval,
    is_empty,
    named_expressions,
    scalar,
    text,
)
from safetyspec.syntax.nodes import Entries, Node, Scalar
from safetyspec.syntax.tree import Quoted

PARAMETER = Form(
    "a parameter",
    {
        "default": Key(expression, "Its value where a spec gives none.", "0.75", "value"),
        "between": Key(interval, "The least and the most that a spec may give.", "[0.7, 1]", "range min max"),
        "description": DESCRIPTION,
    },
)


def parameters(node: Node) -> Section:
    return mapped(node, _parameter, "a mapping from names to parameters")


def _parameter(name: Scalar, node: Node) -> Parameter:
    found = {} if isinstance(node, Entries) and is_empty(node) else Fields(PARAMETER, node).finish()
    default = found.get("default", Quoted(name.span, "no default"))
    return Parameter(name.text, name.span, default, "default" in found, found.get("between"), name.text)


def days(node: Node) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,6}) *days?", typed := text(node), re.IGNORECASE)):
        raise Fault("bad-value", f'"{typed}" is not a number of days', node.span, "for example, 180 days")
    return int(match[1])


WAIVER_BOUNDS = Form(
    "a policy's bounds on waivers",
    {
        "longest": Key(days, "How far from today a waiver may end.", "180 days", "max duration until days"),
        "owner": Key(OneOf("required", "optional"), "Whether a waiver must name its owner.", "required"),
    },
)


def waiver_bounds(node: Node) -> dict[str, object]:
    if isinstance(node, Scalar) and node.text.strip().casefold() == "none":
        return {"allows_waivers": False}
    found = Fields(WAIVER_BOUNDS, node).finish()
    return {"longest": found.get("longest"), "needs_owner": found.get("owner") == "required"}


POLICY = Form(
    "a policy",
    {
        "parameters": Key(
            parameters,
            "The numbers that an including spec may set.",
            "{floor: {default: 0.75, between: [0.7, 1]}}",
            "params values inputs",
        ),
        "waivers": Key(
            waiver_bounds,
            "Bounds on the waivers of its requirements, or none to allow none.",
            "{longest: 180 days, owner: required}",
            "exceptions",
        ),
    },
)


def policy(node: Node) -> tuple[Policy, Section]:
    """Read a policy's terms, and its parameters, which join its values."""
    found = {} if is_empty(node) else Fields(POLICY, node).finish()
    return Policy(node.span, **found.get("waivers", {})), found.get("parameters", Section())


def arguments(node: Node) -> tuple[Value, ...]:
    return named_expressions(node, "a mapping from parameters to numbers")


INCLUDE = Form(
    "an entry of include",
    {
        "file": Key(file, "The policy.", "../policies/credit.yaml", "path from policy", required=True),
        "with": Key(arguments, "Values for its parameters.", "{floor: 0.8}", "parameters values set"),
        "under": Key(scalar, "The default distribution of its requirements.", "holdout", "distribution on"),
    },
)


def includes(node: Node) -> Section:
    return mapped(node, _include, "a mapping from names to policies")


def _include(name: Scalar, node: Node) -> Include:
    if "/" in name.text:
        message = 'the name of a policy cannot hold "/", which separates it from an id'
        raise Fault("bad-value", message, name.span, f"for example, credit: {INCLUDE.keys['file'].example}")
    if isinstance(node, Scalar):
        return Include(name.text, name.span, file(node))
    found = Fields(INCLUDE, node).finish()
    return Include(name.text, name.span, found["file"], found.get("with", ()), found.get("under"))
