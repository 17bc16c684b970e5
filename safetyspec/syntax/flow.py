"""Mend what YAML cuts or runs together inside `{ }` and `[ ]`, so that one slip gives one error."""

import re
from collections.abc import Iterator
from typing import TypeGuard

from safetyspec.core.diagnostics import Log
from safetyspec.syntax.mistakes import QUOTE_IT
from safetyspec.syntax.nodes import PLAIN, Node, Scalar


def mend_items(items: list[Node], log: Log) -> list[Node]:
    """`[I(a, b) < 1]` is the items `I(a` and `b) < 1`."""
    return [item for _, item in _rejoined(items, log)]


def mend_entries(entries: list[tuple[Node, Node]], log: Log) -> list[tuple[Node, Node]]:
    """In `{law: beta(a = 1, b = 2)}`, `{p: 0,5}` and `{min:0.9}`, the last piece is a key with no value."""
    spaced: list[tuple[Node, Node]] = []
    for key, value in entries:
        if _plain(key) and _absent(value):
            if spaced and _plain(number := spaced[-1][1]) and _splits_number(number, key):
                spaced[-1] = spaced[-1][0], _joined([number, key])  # whatever reads it names the comma
                continue
            key, value = _split_at_colon(key, log) or (key, value)
        spaced.append((key, value))
    pieces = [key if _absent(value) else value for key, value in spaced]
    return [
        spaced[index] if piece is pieces[index] else (spaced[index][0], piece)
        for index, piece in _rejoined(pieces, log)
    ]


def _rejoined(pieces: list[Node], log: Log) -> Iterator[tuple[int, Node]]:
    """Each piece with its index, except that those which one pair of round brackets spans come as one."""
    run: list[Scalar] = []
    unclosed = 0
    for index, piece in enumerate(pieces):
        if not _plain(piece):
            yield from enumerate([*run, piece], index - len(run))
            run, unclosed = [], 0
            continue
        run.append(piece)
        unclosed += piece.text.count("(") - piece.text.count(")")
        if unclosed <= 0:
            whole = _joined(run) if len(run) > 1 else piece
            if whole is not piece:
                log.error(
                    "cut-expression", "YAML cuts this at the comma inside { } or [ ]", whole.span, QUOTE_IT
                )
            yield index + 1 - len(run), whole
            run, unclosed = [], 0
    yield from enumerate(run, len(pieces) - len(run))


def _split_at_colon(key: Scalar, log: Log) -> tuple[Scalar, Scalar] | None:
    if not (found := re.fullmatch(r"([^:]+):(\S.*)", key.text)):
        return None
    name, value = found.groups()
    log.error("yaml", "YAML needs a space after the colon", key.span, f"write {name}: {value}")
    value_span = key.span._replace(column=key.span.column + found.start(2), width=len(value))
    return Scalar(name, key.span._replace(width=len(name))), Scalar(value, value_span)


def _splits_number(left: Scalar, right: Scalar) -> bool:
    touching = right.span[1:3] == (left.span.line, left.span.column + left.span.width + 1)
    return touching and left.text[-1:].isdigit() and right.text[:1].isdigit()


def _joined(run: list[Scalar]) -> Scalar:
    first, last = run[0].span, run[-1].span
    if first.line != last.line:
        return Scalar(", ".join(piece.text for piece in run), first)
    text = first.source[first.column - 1 : last.column - 1 + last.width]
    return Scalar(text, first._replace(width=len(text)))


def _plain(node: Node) -> TypeGuard[Scalar]:
    return isinstance(node, Scalar) and node.layout is PLAIN


def _absent(node: Node) -> bool:
    return _plain(node) and not node.text
