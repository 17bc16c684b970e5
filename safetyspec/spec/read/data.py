"""`data` and the keys that say how to read it."""

import re
from collections.abc import Mapping
from typing import Any

from safetyspec.core.diagnostics import Fault
from safetyspec.spec.draft import Data
from safetyspec.spec.read.faults import each
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.shapes import (
    OneOf,
    distinct,
    expression,
    items,
    one_or_more,
    scalar,
    text,
    unexpected,
)
from safetyspec.syntax.nodes import Entries, Items, Node, Scalar

_DELIMITERS = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "spaces": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
}

CATALOG = Form(
    '"data"',
    {
        "table": Key(
            scalar, "A table in Spark's catalog.", "risk.predictions", "file files path", required=True
        )
    },
    advice=dict.fromkeys(
        ("file", "files", "path"), 'the file goes right after "data": data: predictions.csv'
    ),
)


def source(node: Node) -> Data:
    if isinstance(node, Entries):
        return Data((), Fields(CATALOG, node).finish()["table"])
    return Data(distinct(one_or_more(node), "file"))


def column(node: Node) -> Scalar:
    name = scalar(node, "a column's name")
    return Scalar(name.text.strip().removeprefix("`").removesuffix("`"), name.span)


def column_identity(name: str) -> str:
    return name.strip().casefold()


def columns(node: Node) -> tuple[str, ...]:
    return tuple(name.text for name in distinct(items(node, "a list of names"), "column", column_identity))


def spellings(node: Node) -> tuple[str, ...]:
    """An empty list and an empty spelling both mean something here."""
    return each(_spelling, node.items) if isinstance(node, Items) else (text(node),)


def _spelling(node: Node) -> str:
    if not isinstance(node, Scalar):
        raise unexpected(node, "text")
    return node.text


def delimiter(node: Node) -> str:
    typed = _spelling(node)
    character = _DELIMITERS.get(typed.casefold(), typed)
    if len(character) != 1 or character in '"\r\n':
        hint = 'write one character in quotes, such as "|", or the word tab'
        raise Fault("bad-value", f'"{typed}" cannot be a delimiter', node.span, hint)
    return character


def encoding(node: Node) -> str:
    name = text(node)
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        hint = "the usual ones are utf-8, utf-16 and windows-1252"
        raise Fault("bad-value", f'there is no encoding "{name}"', node.span, hint) from None
    return name


def line_count(node: Node) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", typed := text(node)):
        raise Fault("bad-value", f'expected a whole number of lines, not "{typed}"', node.span)
    return int(typed)


_ROWS = {
    "where": Key(expression, "Keep only these rows.", "year >= 2025", "filter query subset given when"),
    "count": Key(column, "The column that says how many times each row occurred.", "n", "frequency freq"),
    "weight": Key(column, "The column of sampling weights.", "w", "weights sample_weight"),
    "missing": Key(
        OneOf("error", "drop", "keep", "unknown"),
        "What a missing cell does in a column that is read.",
        "drop",
        "dropna drop_na on_missing nulls",
    ),
    "na_values": Key(
        spellings,
        "The spellings of a missing cell, in place of the default ones.",
        '[NA, "-"]',
        "na null_values missing_values",
    ),
}
_FILES = {
    "columns": Key(columns, "Names for a file with no header.", "[age, income]", "header headers names"),
    "delimiter": Key(delimiter, "The character between cells.", '";"', "sep separator"),
    "decimal": Key(OneOf(".", ","), "The decimal mark.", '","', "decimal_separator decimal_mark"),
    "encoding": Key(encoding, "The file's text encoding.", "windows-1252", "charset codepage"),
    "skip": Key(line_count, "The number of lines above the header.", "2", "skiprows skip_rows skip_lines"),
    "sheet": Key(
        text, "The sheet of an .xlsx file that has several.", "Predictions", "sheet_name worksheet tab"
    ),
}
DATA_KEYS = {name: key._replace(kinds=("data",)) for name, key in (_ROWS | _FILES).items()}


def check_data(fields: Fields) -> None:
    if "weight" in fields.keys and fields.found.get("confidence"):
        hint = 'bounds hold only for unweighted rows; if the column counts repeated rows, use "count"'
        fields.refuse("confidence", '"confidence" cannot go with "weight"', hint)
    if "data" in fields.found and fields.found["data"].table:
        for name in _FILES:
            fields.refuse(name, f'"{name}" cannot go with a table of the catalog', "it is for files")


def data(found: Mapping[str, Any]) -> Data:
    return Data(
        found["data"].files, found["data"].table, **{key: found[key] for key in DATA_KEYS if key in found}
    )
