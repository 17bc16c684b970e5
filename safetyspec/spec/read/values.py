"""The `values` section, and the files of numbers that it may name."""

from collections.abc import Iterator
from pathlib import Path

from safetyspec.core.diagnostics import Fault, Log, Span, located
from safetyspec.spec.draft import Value, ValueFile
from safetyspec.spec.read.faults import Faults
from safetyspec.spec.read.files import contents
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.sections import Section, mapped
from safetyspec.spec.read.shapes import expression, is_empty, scalar, unexpected
from safetyspec.syntax.document import load
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar

VALUE_FILE = Form(
    "a value",
    {
        "file": Key(
            scalar,
            "A JSON or YAML file, whose numbers are read as name.key.subkey.",
            "metrics.json",
            "path from source json yaml value between possible scenarios",
            required=True,
        )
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


def read_values(path: Path, span: Span) -> dict[tuple[str, ...], Scalar]:
    """The leaves of a JSON or YAML file by key path, with list items by index. Faults are put at `span`."""
    with located(span):
        raw = contents(path)
    log, faults = Log(), Faults()
    root = faults.attempt(load, raw, path.as_posix(), log)
    for fault in (*faults.found, *log.diagnostics):
        if fault.level == "error":
            place = f"{path}, line {fault.span.line}" if fault.span else path
            raise Fault(fault.code, f"{place}: {fault.message}", span, fault.hint)
    if root is None or is_empty(root):
        raise Fault("empty-value", f'"{path}" holds no values', span)
    return dict(_leaves(root, ()))


def _leaves(node: Node, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Scalar]]:
    if isinstance(node, Scalar):
        yield path, node
    elif isinstance(node, Items):
        for index, item in enumerate(node.items):
            yield from _leaves(item, (*path, str(index)))
    else:
        for key, value in node.entries:
            yield from _leaves(value, (*path, key.text))
