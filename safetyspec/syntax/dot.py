"""Parse the arrows of a directed graph in Graphviz's DOT, or in dagitty's dialect of it.

An edge that is not one plain arrow is refused, since leaving it out could prove a false separation.
"""

import re
from itertools import product
from typing import NamedTuple

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault

_TOKEN = re.compile(
    r"""(?P<skip>\s+ | //[^\n]* | \#[^\n]* | /\*.*?\*/)
    | (?P<quoted>"(?:[^"\\]|\\.)*+")
    | (?P<edge>[<@]-[>@]? | -[>@] | --[>@]?)
    | (?P<html><(?:[^<>]|<[^<>]*+>)*+>)
    | (?P<hyphenated>[\w.]++(?:-[\w.]++)++)
    | (?P<word>-?[\w.]+)
    | (?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_NAMES = ("word", "quoted")
_DEFAULTS = ("node", "edge", "graph")
_PLAIN_ARROW = "write each edge as a -> b, and a hidden common cause as a node of its own"


class _Token(NamedTuple):
    kind: str
    text: str
    start: int


def parse_graph(text: str, file: str) -> list[tuple[str, ...]]:
    """List each node alone and each arrow as a pair, or raise a `Fault` that names the line of `file`.

    >>> parse_graph("dag { a <- b }", "causes.dagitty")
    [('a',), ('b',), ('b', 'a')]
    """
    return _Parser(text, file).graph()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        found = (each for each in _TOKEN.finditer(text) if each.lastgroup != "skip")
        self._tokens = (_Token(str(each.lastgroup), each[0], each.start()) for each in found)
        self._end = _Token("end", "", len(text.rstrip()))
        self._token, self._next = next(self._tokens, self._end), next(self._tokens, self._end)
        self._chains: dict[tuple[str, ...], None] = {}
        self._subgraphs: dict[str, dict[str, None]] = {}  # the nodes of each that has a name
        self._arrows = 0  # as written, so with repeats
        self._is_dagitty = False

    def graph(self) -> list[tuple[str, ...]]:
        self._take("strict")
        self._is_dagitty = self._take("dag")
        if not self._is_dagitty and not self._take("digraph"):
            raise self._unexpected('"digraph" or "dag", which start a graph of arrows')
        if self._token.kind in (*_NAMES, "hyphenated"):
            self._advance()
        if not self._block(1):
            raise self._fault("this graph has no nodes")
        if self._token.kind != "end":
            raise self._unexpected("the end of the file")
        return list(self._chains)

    def _block(self, depth: int) -> list[str]:
        """Parse statements in braces, and return the nodes that they name."""
        if depth > limits.NESTING:
            raise self._fault(f"braces are nested past the limit of {limits.NESTING} deep")
        self._expect("{")
        nodes: list[str] = []
        while not self._take("}"):
            if not self._take(";") and not self._take(","):
                nodes += self._statement(depth)
        return list(dict.fromkeys(nodes))

    def _statement(self, depth: int) -> list[str]:
        if not self._is_dagitty and (word := self._token.text.casefold()) in _DEFAULTS:
            self._advance()
            self._attributes(of_edge=word == "edge")
            return []
        if self._token.kind in _NAMES and self._next.text == "=":  # a setting, such as rankdir = LR
            self._advance()
            self._advance()
            self._value()
            return []
        left = self._operand(depth)
        nodes, has_edge = list(left), self._token.kind == "edge"
        while self._token.kind == "edge":
            edge, right = self._advance(), self._operand(depth)
            if edge.text not in ("->", "<-"):
                ends = f"{' '.join(left)} {edge.text} {' '.join(right)}"
                raise self._fault(f"the edge {ends} is not one arrow", _PLAIN_ARROW, edge)
            self._arrows += len(left) * len(right)
            if self._arrows > limits.YAML_NODES:
                raise self._fault(f"the arrows are past the limit of {limits.YAML_NODES:,}", None, edge)
            arrows = product(left, right) if edge.text == "->" else product(right, left)
            self._chains |= dict.fromkeys(arrows)
            nodes += right
            left = right
        self._attributes(of_edge=has_edge)
        return nodes

    def _operand(self, depth: int) -> list[str]:
        """Parse a subgraph, or nodes with commas between them."""
        if not self._is_dagitty and self._take("subgraph"):
            known = self._subgraphs.setdefault(self._name(), {}) if self._token.kind in _NAMES else {}
            known |= dict.fromkeys(self._block(depth + 1))  # a name that recurs opens the same subgraph
            return list(known)
        if self._token.text == "{":
            return self._block(depth + 1)
        names = [self._name()]
        while not self._is_dagitty and self._token.text in (":", ","):
            if self._advance().text == ",":
                names.append(self._name())
            else:
                self._name()  # a port
        self._chains |= dict.fromkeys((name,) for name in names)
        return names

    def _attributes(self, of_edge: bool) -> None:
        while self._take("["):
            while not self._take("]"):
                first, name = self._token, self._name()
                value = self._value() if self._take("=") else ""
                is_turned = name == "dir" and value != "forward"
                if of_edge and (is_turned or (name == "style" and "invis" in value)):
                    message = f"an edge with {name} = {value} is not drawn as it is written"
                    raise self._fault(message, _PLAIN_ARROW, first)
                if self._token.text in (",", ";"):
                    self._advance()

    def _value(self) -> str:
        return self._advance().text if self._token.kind in ("html", "hyphenated") else self._name()

    def _name(self) -> str:
        if self._token.kind == "hyphenated":  # Graphviz reads covid-19 as two nodes, which would cut a path
            name = self._token.text[:40]
            raise self._fault(f"the name {name} holds a hyphen", f'put it in quotes: "{name}"')
        if self._token.kind not in _NAMES:
            raise self._unexpected("a name")
        kind, text, _ = self._advance()
        return text[1:-1].replace('\\"', '"').replace("\\\n", "") if kind == "quoted" else text

    def _advance(self) -> _Token:
        taken, self._token, self._next = self._token, self._next, next(self._tokens, self._end)
        return taken

    def _take(self, text: str) -> bool:
        if found := self._token.text.casefold() == text:
            self._advance()
        return found

    def _expect(self, text: str) -> None:
        if not self._take(text):
            raise self._unexpected(f'"{text}"')

    def _unexpected(self, wanted: str) -> Fault:
        found = f'"{self._token.text[:40]}"' if self._token.text else "the end of the file"
        return self._fault(f"expected {wanted}, not {found}")

    def _fault(self, message: str, hint: str | None = None, token: _Token | None = None) -> Fault:
        line = self._text.count("\n", 0, (token or self._token).start) + 1
        return Fault("bad-graph", f"{self._file}, line {line}: {message}", hint=hint)
