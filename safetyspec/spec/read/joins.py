"""Read `join`: further files whose rows pair with those of `data` by a key."""

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.source import identity
from safetyspec.spec.draft import Data, Join
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.shapes import OneOf, distinct, entries, named, one_or_more
from safetyspec.spec.read.sources import check_layout, column, source
from safetyspec.spec.sources.files import Files
from safetyspec.syntax.nodes import Entries, Node, Scalar


def key_columns(node: Node) -> tuple[tuple[Scalar, Scalar], ...]:
    """Read a column, a list of columns, or a mapping from the main file's columns to the joined file's."""
    if isinstance(node, Entries):
        own, other = zip(*entries(node), strict=True)
    else:
        own = other = one_or_more(node)
    sides = (distinct(map(column, side), "column", identity) for side in (own, other))
    return tuple(zip(*sides, strict=True))


JOIN = Form(
    "a joined file",
    {
        "data": Key(source, "The file or table to join.", "labels.csv", "file files path", required=True),
        "on": Key(
            key_columns,
            "The key: a column, a list, or a mapping from the main file's columns to this file's.",
            "study_id",
            "key keys by using id left_on right_on",
            required=True,
        ),
        "unmatched": Key(
            OneOf("error", "missing", "lookup"),
            "What a row without a partner does.",
            "lookup",
            "how type kind",
        ),
        **Files.keys,
    },
    advice=dict.fromkeys(("where", "missing", "na_values"), 'it goes beside "join", and holds for all files'),
)


def joins(node: Node) -> tuple[Join, ...]:
    wanted = "a mapping from names to files"
    if {"data", "on"} <= {name.text for name, _ in entries(node, wanted)}:
        hint = "put these keys under one: truth: {data: labels.csv, on: study_id}"
        raise Fault("missing-name", "a joined file needs a name, the prefix of its columns", node.span, hint)
    distinct((name for name, _ in entries(node)), "name", identity)
    return named(node, _join, wanted)


def _join(name: Scalar, node: Node) -> Join:
    if not name.text.isidentifier():
        hint = "use letters, digits and _, as in truth.diagnosis"
        raise Fault("bad-name", f'"{name.text}" cannot be the prefix of columns', name.span, hint)
    fields = Fields(JOIN, node)
    check_layout(fields)
    found = fields.finish()
    data = Data(found["data"], **{key: found[key] for key in Files.keys if key in found})
    return Join(name.text, name.span, data, found["on"], found.get("unmatched", "error"))
