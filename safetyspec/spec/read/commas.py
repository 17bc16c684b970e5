"""Inside `{ }` and `[ ]` YAML ends a value at any comma, which turns `1,000` into a valid and wrong `1`."""

import re
from collections.abc import Sequence
from itertools import pairwise

from safetyspec.core.diagnostics import Fault
from safetyspec.spec.read.faults import Faults
from safetyspec.syntax.nodes import Entries, Node, Scalar

_COMMA = re.compile(r" *,( *)")
_COLON = re.compile(r"""["']? *:""")
_ENDS_WHOLE = re.compile(r"(?<![\w.])[0-9]+$")
_AFTER_COMMA = re.compile(r"[0-9]+(?![0-9.])|[0-9]{3}\.")
_THOUSANDS = re.compile(r"0[0-9]{2}(?![0-9])")


def check_mapping(mapping: Entries) -> None:
    """What follows the comma shows as a key with neither a colon nor a value."""
    faults = Faults()
    before: Node | None = None
    for key, value in mapping.entries:
        if not isinstance(value, Scalar) or value.text or _follows(key, _COLON):
            before = value
            continue
        if ":" in key.text:
            hint = f'put a space after the colon: "{key.text.replace(":", ": ", 1)}"'
            faults.add("missing-space", f'YAML reads "{key.text}" as one key with no value', key.span, hint)
        elif isinstance(before, Scalar) and _follows(before, _COMMA):
            faults.found.append(_cut(before, key).diagnostic)
        before = None
    faults.raise_any()


def check_brackets(items: Sequence[Node]) -> None:
    opened = None
    for item in items:
        if isinstance(item, Scalar):
            depth = item.text.count("(") - item.text.count(")")
            if opened and depth < 0:
                raise _cut(opened, item)
            if not opened and depth > 0 and _follows(item, _COMMA):
                opened = item


def check_numbers(items: Sequence[Node], start: int = 0) -> None:
    """`[1,2,3]` is three numbers, but `[0,5, 1,5]` and `[1,000]` are in doubt. Looks from item `start` on."""
    tight = [pair for pair in pairwise(items[start:]) if _gap(pair[0]) == ""]
    spaced = bool(tight) and any(map(_gap, items[:-1]))
    for left, right in tight:
        if isinstance(left, Scalar) and isinstance(right, Scalar) and _one_number(left, right):
            thousands = _THOUSANDS.match(right.text) and not left.text.startswith("0")
            if spaced or thousands or " " in left.text:
                raise _cut(left, right)


def _follows(scalar: Scalar, pattern: re.Pattern[str]) -> re.Match[str] | None:
    return pattern.match(scalar.span.source, scalar.span.column - 1 + scalar.span.width)


def _gap(node: Node) -> str | None:
    """The spaces after the comma that ends an unquoted scalar, if more follows on its line."""
    comma = _follows(node, _COMMA) if isinstance(node, Scalar) else None
    return comma[1] if comma and comma.end() < len(comma.string) else None


def _one_number(left: Scalar, right: Scalar) -> bool:
    return _gap(left) == "" and bool(_ENDS_WHOLE.search(left.text) and _AFTER_COMMA.match(right.text))


def _cut(left: Scalar, right: Scalar) -> Fault:
    hint = "quote the whole value, or use block style (one entry a line, with no { } or [ ])"
    if _one_number(left, right) and "(" not in left.text:
        hint = "write a number as 0.5, 1000 or 1_000, and put a space after a comma that separates two"
    return Fault("cut-at-comma", f'YAML cut this at the comma after "{left.text}"', left.span, hint)
