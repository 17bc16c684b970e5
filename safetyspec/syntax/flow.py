"""Rejoin what YAML splits inside `{ }` and `[ ]`, so that one mistake gives one error."""

import re
from collections.abc import Iterator
from typing import TypeGuard

from safetyspec.core.diagnostics import Log
from safetyspec.syntax.mistakes import CUT_AT_COMMA, QUOTE_IT
from safetyspec.syntax.nodes import PLAIN, Node, Scalar


def mend_items(items: list[Node], log: Log) -> Iterator[Node]:
    """Rejoin list items: YAML reads `[I(a, b) < 1]` as `I(a` and `b) < 1`."""
    run: list[Scalar] = []
    unclosed = 0
    for item in items:
        if not _plain(item):
            yield from (*run, item)
            run, unclosed = [], 0
            continue
        run.append(item)
        unclosed += item.text.count("(") - item.text.count(")")
        if unclosed <= 0:
            yield _rejoined(run, log)
            run, unclosed = [], 0
    yield from run


def mend_entries(entries: list[tuple[Node, Node]], log: Log) -> list[tuple[Node, Node]]:
    """Rejoin entries: `{law: beta(a = 1, b = 2)}`, `{p: 0,5}` and `{min:0.9}` end in a bare key."""
    mended: list[tuple[Node, Node]] = []
    runs: dict[int, list[Scalar]] = {}
    for key, value in entries:
        if not (_plain(key) and _plain(value) and not value.text and not _has_colon(key)):
            mended.append((key, value))
        elif pair := _split_at_colon(key, log):
            mended.append(pair)
        elif mended and _plain(previous := mended[-1][1]) and previous.text:
            runs.setdefault(len(mended) - 1, [previous]).append(key)
        else:
            mended.append((key, value))
    for index, run in runs.items():
        mended[index] = mended[index][0], _rejoined(run, log)
    return mended


def _has_colon(key: Scalar) -> bool:
    return re.compile(r"\s*:").match(key.span.source, key.span.column - 1 + key.span.width) is not None


def _split_at_colon(key: Scalar, log: Log) -> tuple[Scalar, Scalar] | None:
    if not (found := re.fullmatch(r'([^:"`]+):(\S.*)', key.text)):
        return None
    name, value = found.groups()
    log.error("yaml", "YAML needs a space after the colon", key.span, f"write {name}: {value}")
    value_span = key.span._replace(column=key.span.column + found.start(2), width=len(value))
    return Scalar(name, key.span._replace(width=len(name))), Scalar(value, value_span)


def _rejoined(run: list[Scalar], log: Log) -> Scalar:
    if len(run) == 1:
        return run[0]
    first, last = run[0].span, run[-1].span
    if first.line == last.line and first.column < last.column:
        text = first.source[first.column - 1 : last.column - 1 + last.width]
        whole = Scalar(text, first._replace(width=len(text)))
    else:
        whole = Scalar(", ".join(piece.text for piece in run), first)
    # Whatever reads `0,5` as a number says more about that comma than could be said here.
    if not re.fullmatch(r"[0-9]+(,[0-9]+)+ ?%?", whole.text):
        log.error("cut-expression", CUT_AT_COMMA, whole.span, QUOTE_IT)
    return whole


def _plain(node: Node) -> TypeGuard[Scalar]:
    return isinstance(node, Scalar) and node.layout is PLAIN
