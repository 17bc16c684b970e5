"""Read the `possibilities` and `constraints` sections."""

from collections.abc import Mapping

from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault, closest
from safetyspec.spec.draft import Between, Choices, Possibility, Scenarios
from safetyspec.spec.read import commas
from safetyspec.spec.read.faults import Faults, each
from safetyspec.spec.read.forms import DESCRIPTION, Fields, Form, Key
from safetyspec.spec.read.sections import Section, mapped
from safetyspec.spec.read.shapes import (
    distinct,
    expression,
    interval,
    is_empty,
    items,
    named,
    scalar,
    unexpected,
)
from safetyspec.syntax.nodes import Items, Node, Scalar
from safetyspec.syntax.tree import Expression


def choices(node: Node) -> tuple[Scalar, ...]:
    return distinct(each(_value, items(node, "a list of values")), "value", _identity)


def _value(node: Node) -> Scalar:
    return commas.unmistakable(scalar(node))


def _identity(value: str) -> str:
    percentage = outcomes.exact(value) if value.endswith("%") else None
    return outcomes.key(value if percentage is None else str(percentage))


def scenarios(node: Node) -> Mapping[str, Mapping[str, Scalar]]:
    written = named(node, _scenario, "a mapping from names to scenarios")
    distinct((name for name, _ in written), "scenario", _identity)
    first, expected = written[0]
    faults = Faults()
    for name, fields in written[1:]:
        extra = [field for field in fields if field not in expected]
        absent = [field for field in expected if field not in fields]
        if extra or absent:
            has, lacks = (name, first) if extra else (first, name)
            message = f'"{has.text}" has "{(extra or absent)[0]}", but "{lacks.text}" has not'
            meant = closest(extra[0], absent) if extra else None
            hint = f'did you mean "{meant}"?' if meant else "all scenarios need the same fields"
            faults.add("scenario-fields", message, name.span, hint)
    faults.raise_any()
    return {name.text: fields for name, fields in written}


def _scenario(name: Scalar, node: Node) -> tuple[Scalar, dict[str, Scalar]]:
    fields = named(node, lambda key, value: (key.text, _value(value)), "a mapping from fields to values")
    return name, dict(fields)


POSSIBILITY = Form(
    "a possibility",
    {
        "between": Key(
            interval,
            "Any number from the first to the second.",
            "[3%, 8%]",
            "range interval bounds min max low high from to",
        ),
        "possible": Key(
            choices,
            "The values that it may have.",
            "[employed, other]",
            "values options choices one_of set outcomes allowed pmf probabilities",
        ),
        "scenarios": Key(
            scenarios,
            "Values that move together, read as name.field.",
            "{boom: {default_rate: 2%}, bust: {default_rate: 9%}}",
            "cases worlds",
        ),
        "impossible": Key(
            choices,
            "Values that are ruled out.",
            "[unemployed]",
            "excluded never forbidden",
            kinds=("possible",),
        ),
        "description": DESCRIPTION,
    },
    kinds=("between", "possible", "scenarios"),
    advice=dict.fromkeys(
        ("pmf", "probabilities"), 'an unknown has no probabilities; what has them goes under "distributions"'
    ),
)


def possibilities(node: Node) -> Section:
    return mapped(node, _possibility, "a mapping from names to possibilities")


def _possibility(name: Scalar, node: Node) -> Possibility:
    if isinstance(node, Scalar) or is_empty(node):
        hint = 'write [a, b, c] or {between: [low, high]}; a number that is known goes under "values"'
        raise unexpected(node, "a set of possible values", hint)
    if isinstance(node, Items):
        return Choices(name.text, name.span, choices(node), bare=node.span)
    found = Fields(POSSIBILITY, node).finish()
    if "between" in found:
        return Between(name.text, name.span, *found["between"])
    if "scenarios" in found:
        return Scenarios(name.text, name.span, found["scenarios"])
    possible = {_identity(value.text) for value in found["possible"]}
    for value in found.get("impossible", ()):
        if _identity(value.text) in possible:
            raise Fault("repeated-value", f'"{value.text}" is both possible and impossible', value.span)
    return Choices(name.text, name.span, found["possible"], found.get("impossible", ()))


def constraints(node: Node) -> tuple[Expression, ...]:
    return each(expression, items(node, "a list of claims about unknowns"))
