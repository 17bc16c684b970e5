"""Load YAML or JSON as located nodes.

Nodes are built from PyYAML's events, because its own composer loses tags and enforces no limits.
"""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import yaml

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, Log, Span, located, suggestion
from safetyspec.syntax import flow
from safetyspec.syntax.breakage import WHOLE_CLAIM, explain, too_deep
from safetyspec.syntax.nodes import PLAIN, Entries, Items, Node, Scalar, ScalarLayout
from safetyspec.syntax.source import Event, SourceText
from safetyspec.syntax.text import decode

_PROPERTIES = re.compile(r"(?:\s|&[\w-]+|![^\s,\[\]{}]*|#.*)*")
_ENDS = (yaml.SequenceEndEvent, yaml.MappingEndEvent)
_QUOTED = {quote: ScalarLayout(quote) for quote in "'\""}
_ROWS_APART = "keep rows in a file of their own, and name it under data"
_SURROGATE = r"[\ud800-\udfff]"


def load(raw: bytes, file: str, log: Log) -> Node | None:
    """Parse a document, or return None if it is empty. Log recoverable faults, and raise the others.

    >>> root = load(b"country: NO", "spec.yaml", Log())
    >>> [(key.text, value.text, value.span.column) for key, value in root.entries]
    [('country', 'NO', 10)]
    """
    with located(Span(file, 1, 1, 1, "")):
        if len(raw) > limits.SPEC_BYTES:
            message = f"the file is larger than the limit of {limits.SPEC_BYTES // 2**20} MB"
            raise Fault("too-large", message, hint=_ROWS_APART)
        source = SourceText(decode(raw), file)
        if excess := source.json_node(limits.YAML_NODES):
            raise _too_many(excess)
        try:
            with _collector_paused():
                return _Builder(source, log).document()
        except yaml.MarkedYAMLError as error:
            raise explain(error, source) from None
        except (ValueError, OverflowError):  # PyYAML lets these through, with no place
            raise Fault("yaml", "a \\U or % escape stands for no character", hint="remove it") from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause garbage collection, which would take most of the time although nodes form no cycles."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _too_many(span: Span) -> Fault:
    message = f"the spec passes the limit of {limits.YAML_NODES / 1e6:g} million YAML nodes, aliases included"
    return Fault("too-large", message, span, _ROWS_APART)


class _Anchored(NamedTuple):
    node: Node
    size: int
    height: int


class _Builder:
    def __init__(self, source: SourceText, log: Log) -> None:
        self.source = source
        self.log = log
        self.events = source.events()
        self.anchors: dict[str, _Anchored | None] = {}  # None while the node is being read
        self.count = 0
        self.deepest = 0
        self.oddities = 0  # scalars so far that may be pieces of one that YAML cut

    def document(self) -> Node | None:
        if (first := next(self.events, None)) is None:
            return None
        root = self.node(first, 0)
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                span = self.source.start(event, 3)
                hint = "remove this ---, or move the rest to a file of its own"
                self.log.error("second-document", "a second YAML document starts here", span, hint)
                break
        return None if isinstance(root, Scalar) and not root.text else root

    def node(self, event: Event, depth: int) -> Node:
        """Build the node that starts with `event`, inside `depth` collections."""
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        if event.anchor is not None or event.tag is not None:
            return self.marked(event, depth)
        if kind is yaml.ScalarEvent:
            mark = event.start_mark
            return self.scalar(event, mark.line, mark.column)
        return self.collection(event, self.source.start(event), depth + 1)

    def marked(self, event: Event, depth: int) -> Node:
        """Build a node with an anchor or a tag, and locate it after them rather than at YAML's mark."""
        row, column = event.start_mark.line, event.start_mark.column
        if event.tag is not None:
            self.refuse_tag(event.tag, row, column)
        empty = isinstance(event, yaml.ScalarEvent) and not event.value and not event.style
        while not empty and (found := _PROPERTIES.match(self.source.lines[row], column)):
            column = found.end()
            if column < len(self.source.lines[row]) or row >= event.end_mark.line:
                break
            row, column = row + 1, 0
        count, deepest, self.deepest = self.count, self.deepest, depth
        name = event.anchor or ""
        self.anchors[name] = None
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = self.scalar(event, row, column)
        else:
            node = self.collection(event, self.source.span(row, column), depth + 1)
        if self.anchors[name] is None:  # or else a node inside has taken the name since
            self.anchors[name] = _Anchored(node, self.count - count, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return node

    def refuse_tag(self, tag: str, row: int, column: int) -> None:
        hints = {"!": 'write "not" for a negation', "!=": WHOLE_CLAIM}
        hint = hints.get(tag[:2], 'remove the tag; write "not" for a negation, and put other text in quotes')
        message = "YAML takes a leading ! as a tag, and a spec has no tags"
        self.log.error("yaml-tag", message, self.source.span(row, column), hint)

    def alias(self, event: Event, depth: int) -> Node:
        name = event.anchor
        span = self.source.start(event, len(name) + 1)
        if name not in self.anchors:
            hint = (
                suggestion(name, [*filter(None, self.anchors)], "anchors")
                or "if this is text, put it in quotes"
            )
            raise Fault("yaml-alias", f"the alias *{name} has no anchor &{name} before it", span, hint)
        if (anchored := self.anchors[name]) is None:
            raise Fault("yaml-alias", f"the alias *{name} is recursive: it is inside its own anchor", span)
        self.count += anchored.size
        self.check_limits(depth + anchored.height, span)
        return anchored.node

    def check_limits(self, depth: int, span: Span) -> None:
        """Record the depth, and enforce the limits on nesting and on nodes."""
        if depth > self.deepest:
            self.deepest = depth
        if depth > limits.NESTING:
            raise too_deep(span)
        if self.count > limits.YAML_NODES:
            raise _too_many(span)

    def scalar(self, event: Event, row: int, column: int) -> Scalar:
        self.count += 1
        if self.count > limits.YAML_NODES:
            raise _too_many(self.source.span(row, column))
        text = event.value
        if event.style or (text and event.end_mark.line != row):
            return self.styled(event, row, column)
        if not text or "(" in text:
            self.oddities += 1
        return Scalar(text, self.source.span(row, column, len(text) or 1))

    def styled(self, event: Event, row: int, column: int) -> Scalar:
        """Build a quoted, block or multi-line scalar, whose source differs from its text."""
        text, style, end, lines = event.value, event.style or "", event.end_mark, self.source.lines
        if style in _QUOTED:
            column += 1
        elif style and text.strip():
            row = next(later for later in range(row + 1, len(lines)) if lines[later].strip(" \t"))
            column = len(lines[row]) - len(lines[row].lstrip(" \t"))
        elif style and lines[row][column + 1 : column + 2].isdigit():
            message = f"YAML takes {lines[row][column : column + 2]} as the start of a block of text"
            self.log.error("yaml", message, self.source.span(row, column, 2), WHOLE_CLAIM)
        right = end.column - (style in _QUOTED) if end.line == row else len(lines[row].rstrip())
        span = self.source.span(row, column, max(right - column, 1))
        if not text.isascii() and re.search(_SURROGATE, text):
            try:
                text = text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                raise Fault("yaml", "this text has an escape for half a character", span) from None
        if end.line == row and style in _QUOTED:
            return Scalar(text, span, _QUOTED[style])
        return Scalar(text, span, ScalarLayout(style, tuple(lines[row + 1 : end.line + 1])))

    def collection(self, start: Event, span: Span, depth: int) -> Node:
        self.count += 1
        self.check_limits(depth, span)
        oddities = self.oddities
        nodes = []
        for event in self.events:
            if type(event) in _ENDS:
                break
            nodes.append(self.node(event, depth))
        cut = start.flow_style and self.oddities > oddities
        if isinstance(start, yaml.SequenceStartEvent):
            return Items(tuple(flow.mend_items(nodes, self.log) if cut else nodes), span)
        pairs = list(zip(nodes[::2], nodes[1::2], strict=True))
        return Entries(self.entries(flow.mend_entries(pairs, self.log) if cut else pairs), span)

    def entries(self, pairs: list[tuple[Node, Node]]) -> tuple[tuple[Scalar, Node], ...]:
        own: dict[str, tuple[Scalar, Node]] = {}
        for key, value in pairs:
            if not isinstance(key, Scalar):
                hint = "if this is text, put it in quotes"
                self.log.error("yaml", "a key must be text, not a list or a mapping", key.span, hint)
            elif key.text in own:
                hint = f"it is first given on line {own[key.text][0].span.line}; keep one"
                self.log.error("repeated-key", f'the key "{key.text}" is repeated', key.span, hint)
            else:
                own[key.text] = key, value
        if "<<" not in own or own["<<"][0].layout is not PLAIN:
            return tuple(own.values())
        merged: dict[str, tuple[Scalar, Node]] = {}
        for text, entry in own.items():
            if text != "<<":
                merged[text] = entry
                continue
            for key, value in self.inherited(entry[1]):
                merged.setdefault(key.text, (key, value))
        return tuple(merged.values())

    def inherited(self, node: Node) -> Iterator[tuple[Scalar, Node]]:
        for parent in node.items if isinstance(node, Items) else (node,):
            if isinstance(parent, Entries):
                yield from parent.entries
            else:
                self.log.error("yaml", "<< merges only mappings", parent.span, "write <<: *name")
