"""Read `data` and the keys that choose and weigh its rows."""

from collections.abc import Mapping
from typing import Any

from safetyspec.spec.draft import Data
from safetyspec.spec.read.faults import each
from safetyspec.spec.read.forms import Fields, Key
from safetyspec.spec.read.joins import joins
from safetyspec.spec.read.sampling import cluster
from safetyspec.spec.read.shapes import (
    OneOf,
    expression,
    text,
    verbatim,
)
from safetyspec.spec.read.sources import check_layout, column
from safetyspec.spec.sources.files import Files
from safetyspec.syntax.nodes import Items, Node


def spellings(node: Node) -> tuple[str, ...]:
    """Read the spellings of a missing cell. The list may be empty, and so may a spelling."""
    return each(verbatim, node.items) if isinstance(node, Items) else (text(node),)


_ROWS = {
    "join": Key(
        joins,
        "Further files, whose rows pair with these by a key. Each name is the prefix of its columns.",
        "{truth: {data: labels.csv, on: study_id}}",
        "joins merge lookup",
    ),
    "where": Key(expression, "Keep only these rows.", "year >= 2025", "filter query subset given when"),
    "count": Key(
        column, "The column that says how many times each row occurred, or none.", "n", "frequency freq"
    ),
    "weight": Key(column, "The column of sampling weights.", "w", "weights sample_weight"),
    "cluster": Key(
        cluster,
        "The columns whose rows are not independent of each other, or none.",
        "patient_id",
        "clusters cluster_by group groups unit subject",
    ),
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
DATA_KEYS = {name: key._replace(kinds=("data",)) for name, key in (_ROWS | Files.keys).items()}


def check_data(fields: Fields) -> None:
    """Refuse keys that cannot go with each other, or with the kind of source."""
    check_layout(fields)


def data(found: Mapping[str, Any]) -> Data:
    return Data(found["data"], **{key: found[key] for key in DATA_KEYS if key in found})
