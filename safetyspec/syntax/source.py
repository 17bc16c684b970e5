"""Hold a spec's text, as lines for spans and as a stream of YAML events."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import yaml

from safetyspec.core.diagnostics import Fault, Span
from safetyspec.syntax.mistakes import character

# The stubs make every mark optional and give no event a style, so they would only add casts.
Event = Any

# YAML forbids these, except for three that it takes as line ends where an editor shows none.
_UNPRINTABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
HARD_SPACES = "\xa0\u2007\u202f"
_BLANKS = f"[ {HARD_SPACES}]"
# Blanks that lay out the document. Quoted text is matched so that it is left alone.
_LAYOUT = rf"""(?mx) (?<!\\)"(?:[^"\\\n]|\\.)*+" | `[^`\n]*` | (?<!\w)'[^'\n]*'
    | ( ^[- {HARD_SPACES}]++ | (?<=[:,\[{{]){_BLANKS}++ | (?<!{_BLANKS}){_BLANKS}++(?=[,\]}}]|\#\W|$) )"""
_IDLE_TABS = r"(?m)^ *+\t[ \t]*+(?=#|$)"  # on a blank line, or before a comment
_JSON_NODE = r'"(?:[^"\\]++|\\.)*+"|[{[]|[^][{}\s,:]+'  # a scalar, or the start of a collection
_JSON_ENDS = {"}": yaml.MappingEndEvent(), "]": yaml.SequenceEndEvent()}


def _soften(text: str) -> str:
    """Turn non-breaking spaces and unseen tabs into plain spaces, where they are only layout."""
    if "\t" in text:
        text = re.sub(_IDLE_TABS, lambda found: " " * len(found[0]), text)
    if not any(space in text for space in HARD_SPACES):
        return text
    return re.sub(_LAYOUT, lambda found: re.sub(_BLANKS, " ", found[1]) if found[1] else found[0], text)


class _Mark(NamedTuple):
    line: int
    column: int


class SourceText:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.text = _soften(text.replace("\r\n", "\n").replace("\r", "\n"))
        self.lines = [*self.text.split("\n"), ""]  # the last mark may be past the last line

    def span(self, row: int, column: int, width: int = 1) -> Span:
        """Build the span at a row and a column that count from 0, as YAML's marks do."""
        # A table has a span for each cell, and this takes half the time of `Span(...)`.
        return tuple.__new__(Span, (self.file, row + 1, column + 1, width, self.lines[row], ""))

    def start(self, event: Event, width: int = 1) -> Span:
        return self.span(event.start_mark.line, event.start_mark.column, width)

    def events(self) -> Iterator[Event]:
        """Iterate over the events, starting at the first document's root."""
        return self._json_events() if self._is_json else self._yaml_events()

    def json_node(self, index: int) -> Span | None:
        """Locate a node of a JSON text, if it has that many. With no aliases, they need only be counted."""
        if len(self.text) <= index or not self._is_json:
            return None
        for found in islice(re.finditer(_JSON_NODE, self.text), index, None):
            at = found.start()
            return self.span(self.text.count("\n", 0, at), at - self.text.rfind("\n", 0, at) - 1)
        return None

    def _yaml_events(self) -> Iterator[Event]:
        if not all(map(str.isprintable, self.lines)) and (found := re.search(_UNPRINTABLE, self.text)):
            row = self.text.count("\n", 0, found.start())
            span = self.span(row, self.lines[row].index(found[0]))
            raise Fault("unprintable", f"a spec cannot hold {character(found[0])}", span, "delete it")
        parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(self.text)
        parser.get_event()
        parser.get_event()
        return iter(parser.get_event, None)

    @cached_property
    def _is_json(self) -> bool:
        if not self.text.lstrip().startswith(("{", "[")):
            return False
        import json

        try:
            json.loads(self.text, parse_int=bool, parse_float=bool, object_pairs_hook=bool)
        except (ValueError, RecursionError):
            return False
        return True

    def _json_events(self) -> Iterator[Event]:
        """Yield YAML events for valid JSON, whose escapes `json` reads.

        YAML parsers refuse some JSON: tabs, surrogate pairs, long keys, U+2028, a colon a line below.
        """
        import json

        for row, line in enumerate(self.lines):
            for found in re.finditer(_JSON_NODE + r"|[]}]", line):
                token = found[0]
                start: Any = tuple.__new__(_Mark, (row, found.start()))
                if token in ("{", "["):
                    opening = yaml.MappingStartEvent if token == "{" else yaml.SequenceStartEvent
                    yield opening(None, None, True, start, start, True)
                elif token in _JSON_ENDS:
                    yield _JSON_ENDS[token]
                elif token[0] == '"':
                    end: Any = tuple.__new__(_Mark, (row, found.end()))
                    text = json.loads(token) if "\\" in token else token[1:-1]
                    yield yaml.ScalarEvent(None, None, (False, False), text, start, end, '"')
                else:
                    yield yaml.ScalarEvent(None, None, (False, False), token, start, start)
