"""Read the `values` section."""

from safetyspec.spec.draft import Value, ValueFile
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.sections import Section, mapped
from safetyspec.spec.read.shapes import expression, file, flag, unexpected
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar

VALUE_FILE = Form(
    "a value",
    {
        "file": Key(
            file,
            "A JSON or YAML file, whose numbers are read as name.key.subkey.",
            "metrics.json",
            "path from source json yaml value between possible scenarios",
            required=True,
        ),
        "measured": Key(
            flag, "Whether it holds results and not limits: diff takes a change as evidence.", "true"
        ),
    },
    advice={
        "value": "the number goes right after the name: floor: 0.92",
        **dict.fromkeys(("between", "possible", "scenarios"), 'an unknown goes under "possibilities"'),
    },
)


def values(node: Node) -> Section:
    return mapped(node, _value, "a mapping from names to numbers")


def _value(name: Scalar, node: Node) -> Value | ValueFile:
    if isinstance(node, Items):
        raise unexpected(node, "one number", 'a set of values goes under "possibilities"')
    if isinstance(node, Entries):
        return ValueFile(name.text, name.span, **Fields(VALUE_FILE, node).finish())
    return Value(name.text, name.span, expression(node))
