"""Read `cluster` and `looks`, which say how a sample was drawn and how often it is checked."""

import math
import re

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.source import identity
from safetyspec.spec.draft import Cluster
from safetyspec.spec.read.forms import Fields, Form, Key
from safetyspec.spec.read.shapes import distinct, one_or_more, text
from safetyspec.spec.read.sources import column
from safetyspec.syntax.nodes import Entries, Node, Scalar


def cluster_columns(node: Node) -> tuple[Scalar, ...]:
    return distinct(map(column, one_or_more(node)), "column", identity)


def row_count(node: Node) -> int:
    return _whole_number(node, "a whole number of rows, from 1")


CLUSTER = Form(
    "a cluster",
    {
        "by": Key(cluster_columns, "The columns that name a row's cluster.", "patient_id", "on column", True),
        "largest": Key(row_count, "The most rows that a cluster can have.", "40", "max size max_size"),
    },
)


def cluster(node: Node) -> Cluster:
    if isinstance(node, Entries):
        return Cluster(node.span, **Fields(CLUSTER, node).finish())
    is_none = isinstance(node, Scalar) and text(node).casefold() == "none"
    return Cluster(node.span, () if is_none else cluster_columns(node))


def looks(node: Node) -> float:
    """Read a number of looks, which is infinite for `any`."""
    if text(node).casefold() == "any":
        return math.inf
    return _whole_number(node, "a whole number of runs, from 1, or any")


def _whole_number(node: Node, wanted: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,11}", word := text(node)):
        raise Fault("bad-value", f'expected {wanted}, not "{word}"', node.span)
    return int(word)
