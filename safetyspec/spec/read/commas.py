"""Refuse a comma inside a number. YAML reads `[1,000]` as two items, which is valid and wrong."""

import re
from collections.abc import Sequence
from itertools import pairwise

from safetyspec.core.diagnostics import Fault
from safetyspec.syntax.nodes import Node, Scalar

_HINT = "write a number as 0.5, 1000 or 1_000, and put a space after a comma that separates two"
_COMMA = re.compile(r" *,( *)")
_ENDS_WHOLE = r"(?<![\w.])[0-9]+$"
_AFTER_COMMA = r"[0-9]+(?![0-9.])|[0-9]{3}\."
_THOUSANDS = r"0[0-9]{2}(?![0-9])"
_WITH_COMMA = r"[+-]?[0-9][0-9.]*(?:,[0-9]+)+(?:\.[0-9]+)? ?%?"


def check_items(items: Sequence[Node], start: int = 0) -> None:
    """Refuse an ambiguous list like `[0,5, 1,5]` or `[1,000]`, from item `start` on. `[1,2,3]` is fine."""
    pairs = pairwise(items[start:])
    tight = [(left, right) for left, right in pairs if "," in left.span.source and _gap(left) == ""]
    spaced = bool(tight) and any(map(_gap, items[:-1]))
    for left, right in tight:
        if not (isinstance(left, Scalar) and isinstance(right, Scalar)):
            continue
        if re.search(_ENDS_WHOLE, left.text) and re.match(_AFTER_COMMA, right.text):
            thousands = re.match(_THOUSANDS, right.text) and not left.text.startswith("0")
            if spaced or thousands or " " in left.text:
                message = f'YAML cuts "{left.text},{right.text}" in two at the comma'
                raise Fault("comma-in-number", message, left.span, _HINT)


def unmistakable(value: Scalar) -> Scalar:
    """Refuse an unquoted `0,5` where it would be taken for an outcome and not for a number."""
    if "," in value.text and not value.layout.style and re.fullmatch(_WITH_COMMA, value.text):
        hint = "write a number as 0.5, 1000 or 1_000, or put an outcome in quotes"
        raise Fault(
            "comma-in-number", f'"{value.text}" is not a number, because of its comma', value.span, hint
        )
    return value


def _gap(node: Node) -> str | None:
    """Return the spaces after the comma that ends an unquoted scalar, or None if its line ends there."""
    span = node.span
    comma = _COMMA.match(span.source, span.column - 1 + span.width) if isinstance(node, Scalar) else None
    return comma[1] if comma and comma.end() < len(span.source) else None
