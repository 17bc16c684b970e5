"""The Bayesian Interchange Format, in which most networks are published."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from operator import getitem
from typing import NamedTuple

import numpy as np

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.core.figures import assignments, counted
from safetyspec.core.graph import Cycle, Graph
from safetyspec.core.interval import ROUNDOFF, Array
from safetyspec.core.number import Number

# How far a row's sum is off 1. The excess lets in a row that is off by just so much, whatever rounding adds.
_TOLERANCE = 1e-3 + 1e-12
_NOTICEABLE = 1e-6 + 1e-12

_QUOTED = r'"[^"\n]*+"'
_NAME = rf'{_QUOTED}|[^\s{{}}";]++'
_COMMENT = re.compile(rf"({_QUOTED})|(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_NAMES = rf'[^{{}}";]*(?:{_QUOTED}[^{{}}";]*)*'
_NETWORK = re.compile(rf'(?i:network)\b(?:{_QUOTED}|[^{{}}"\n]++)*+\s*+\{{\s*')
_VARIABLE = re.compile(rf"(?i:variable)\b\s*+({_NAME})\s*+\{{\s*")
_PROBABILITY = re.compile(rf"(?i:probability)\s*+\(({_NAMES})\)\s*+\{{\s*")
_PROPERTY = re.compile(rf"(?i:property)\b(?:{_QUOTED}|[^;])*+;\s*")
_TYPE = re.compile(rf"(?i:type\s++discrete)\s*+\[\s*+([0-9]{{1,9}})\s*+\]\s*+\{{({_NAMES})\}}[\s;]*")
_ROW = re.compile(rf'(?:\(([^(){{}}";]*+|{_NAMES})\)|(?i:(table)|default))([^{{}}();]*+);\s*')
_CLOSE = re.compile(r"\}[\s;]*")
_BETWEEN_COMMAS = re.compile(r'\s*+(?:"([^"\n]*+)"|([^,]*[^,\s]))')
_WORD = re.compile(r'"([^"\n]*+)"|([^,\s]++)')
_BAR = re.compile(r'\|(?=(?:[^"]*+"[^"]*+")*+[^"]*+$)')


class _Row(NamedTuple):
    cells: Array  # scaled to 1
    total: float  # as written


@dataclass
class Node:
    states: Mapping[str, int]  # the position of each
    shape: tuple[int, ...] = ()
    # By the states of the parents, and under None the default.
    rows: dict[tuple[int, ...] | None, Array] = field(default_factory=dict)

    def table(self) -> Number:
        """With the axes (*parents, node), and each row scaled to 1."""
        cells = np.full(self.shape, self.rows.get(None, np.nan))
        for key, row in self.rows.items():
            if key is not None:
                cells[key] = row
        # A cell is rounded when read and when divided, and so are the sum's parts and the sum.
        return Number(cells, cells * (4 * ROUNDOFF))


class Network(NamedTuple):
    graph: Graph
    nodes: Mapping[str, Node]
    rounded: str | None  # says so if some rows are noticeably off 1


def parse(text: str, file: str) -> Network:
    """Raises a `Fault` that names the line of `file`."""
    return _Reader(text, file).network()


def _scaled(cells: Sequence[float]) -> _Row:
    total = math.fsum(cells)
    return _Row(np.array(cells) / (total or 1), total)


def _words(text: str, count: int | None = None) -> list[str]:
    """Names between commas, if that gives `count` of them, and otherwise between commas or spaces."""
    words = [*map(str.strip, text.split(","))]
    if '"' in text or "" in words:
        words = [quoted or bare for quoted, bare in _BETWEEN_COMMAS.findall(text)]
    return words if len(words) == count else [quoted or bare for quoted, bare in _WORD.findall(text)]


class _Reader:
    def __init__(self, text: str, file: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if "//" in text or "/*" in text:
            text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
        self._text, self._file = text, file
        self._at = len(text) - len(text.lstrip())
        self._nodes: dict[str, Node] = {}
        self._parents: dict[str, tuple[str, ...]] = {}
        self._places: dict[str, int] = {}  # of each node's table, or until then of its declaration
        self._rounded: list[tuple[float, int]] = []  # how far off, and where
        self._rows: dict[tuple[str, int], _Row] = {}  # by text and length, as most rows recur many times

    def network(self) -> Network:
        blocks = []
        while self._at < len(self._text):
            if found := self._take(_VARIABLE):
                self._variable(found)
            elif found := self._take(_PROBABILITY):
                blocks.append((found, self._block(_ROW, 'a row such as "(yes, low) 0.2, 0.8;"')))
            elif self._take(_NETWORK):
                self._block(_PROPERTY, '"property …;"')
            else:
                raise self._unexpected('"variable name {" or "probability ( name | parents ) {"')
        if not self._nodes:
            raise self._fault("there are no variables", 0)
        for header, rows in blocks:
            self._probability(header, rows)
        for name in self._nodes:
            if name not in self._parents:
                raise self._fault(f'"{name}" has no probability block', self._places[name])
        try:
            graph = Graph({name: self._parents[name] for name in self._nodes})
        except Cycle as cycle:
            raise self._fault(str(cycle), self._places[cycle.nodes[0]], code="cycle") from None
        return Network(graph, self._nodes, self._rounding())

    def _take(self, form: re.Pattern[str]) -> re.Match[str] | None:
        if found := form.match(self._text, self._at):
            self._at = found.end()
        return found

    def _block(self, form: re.Pattern[str], expected: str) -> list[re.Match[str]]:
        """The statements of one form up to the closing bracket, among any properties."""
        statements = []
        while True:
            while found := form.match(self._text, self._at):
                statements.append(found)
                self._at = found.end()
            if self._take(_CLOSE):
                return statements
            if not self._take(_PROPERTY):
                raise self._unexpected(f'{expected} or "}}"')

    def _variable(self, header: re.Match[str]) -> None:
        name = header[1].strip('"')
        types = self._block(_TYPE, '"type discrete [ 2 ] { yes, no };"')
        if name in self._nodes:
            raise self._fault(f'the variable "{name}" is declared twice', header.start())
        if len(types) != 1:
            raise self._fault(f'the variable "{name}" needs one type, and has {len(types)}', header.start())
        count, at = int(types[0][1]), types[0].start()
        states = _words(types[0][2], count)
        if len(states) != count or not count:
            raise self._fault(f'"{name}" declares {counted(count, "state")} and lists {len(states)}', at)
        positions = {state: position for position, state in enumerate(states)}
        if repeated := [state for position, state in enumerate(states) if positions[state] != position]:
            raise self._fault(f'"{name}" has the state "{repeated[0]}" twice', at)
        self._nodes[name], self._places[name] = Node(positions), header.start()

    def _probability(self, header: re.Match[str], rows: Sequence[re.Match[str]]) -> None:
        at = header.start()
        name, *parents = family = _words(_BAR.sub(",", header[1], count=1)) or [""]
        for each in family:
            if each not in self._nodes:
                hint = suggestion(each, list(self._nodes), "variables")
                raise self._fault(f'there is no variable "{each}"', at, hint)
        if name in self._parents:
            raise self._fault(f'"{name}" has a second probability block', at)
        if len(set(parents)) < len(parents):
            raise self._fault(f'"{name}" has the same parent twice', at)
        self._parents[name], self._places[name] = tuple(parents), at
        node = self._nodes[name]
        node.shape = tuple(len(self._nodes[each].states) for each in (*parents, name))
        if math.prod(max(size, 2) for size in node.shape) > limits.CELLS:
            message = f'the table of "{name}" is past the limit of {limits.CELLS:,} cells (2^27)'
            raise self._fault(message, at, code="too-large")
        self._fill(name, rows)
        if None not in node.rows and len(node.rows) < math.prod(node.shape[:-1]):
            key = next(key for key in product(*map(range, node.shape[:-1])) if key not in node.rows)
            raise self._fault(f"{self._row_name(name, key)} is missing", at, code="missing-row")

    def _fill(self, name: str, statements: Sequence[re.Match[str]]) -> None:
        node = self._nodes[name]
        states, width = [self._nodes[parent].states for parent in self._parents[name]], node.shape[-1]
        # Nearly every file lists all rows and spells their labels this way, which then need no parsing.
        spellings = map(", ".join, product(*states))
        usual = dict(
            zip(islice(spellings, len(statements)), product(*map(range, node.shape[:-1])), strict=False)
        )
        for statement in statements:
            (labels, flat, text), at = statement.groups(), statement.start()
            if flat:
                # The node's own state changes slowest, and the last parent's fastest.
                cells = self._numbers(text, math.prod(node.shape), name, at)
                for index, each in enumerate(product(*map(range, node.shape[:-1]))):
                    self._add(name, each, _scaled(cells[index :: len(cells) // width]), at)
                continue
            if (row := self._rows.get((text, width))) is None:
                row = self._rows[text, width] = _scaled(self._numbers(text, width, name, at))
            key = None if labels is None else usual.get(labels) or self._key(name, states, labels, at)
            self._add(name, key, row, at)

    def _numbers(self, text: str, count: int, name: str, at: int) -> list[float]:
        cells = []
        for word in text.replace(",", " ").split():
            try:
                cell = float(word)
            except ValueError:
                cell = math.nan
            if not 0 <= cell < 2:
                raise self._fault(f'"{word[:40]}" is not a probability', at)
            cells.append(cell)
        if len(cells) != count:
            raise self._fault(f'"{name}" needs {counted(count, "number")} here, and has {len(cells):,}', at)
        return cells

    def _key(self, name: str, states: Sequence[Mapping[str, int]], text: str, at: int) -> tuple[int, ...]:
        labels, parents = _words(text, len(states)), self._parents[name]
        if len(labels) != len(states):
            wanted = f"a state of {listing(parents)}" if parents else "no states, as it has no parents"
            raise self._fault(f'a row of "{name}" names {wanted}', at)
        try:
            return tuple(map(getitem, states, labels))
        except KeyError:
            index = next(index for index, label in enumerate(labels) if label not in states[index])
            hint = suggestion(labels[index], list(states[index]), "states")
            raise self._fault(f'"{parents[index]}" has no state "{labels[index]}"', at, hint) from None

    def _add(self, name: str, key: tuple[int, ...] | None, row: _Row, at: int) -> None:
        rows = self._nodes[name].rows
        if key in rows:
            raise self._fault(f"{self._row_name(name, key)} is given twice", at)
        if (off := abs(row.total - 1)) > _NOTICEABLE:
            if off > _TOLERANCE:
                message = f"{self._row_name(name, key)} sums to {row.total:.10g}, not 1"
                raise self._fault(message, at, code="bad-sum")
            self._rounded.append((off, at))
        rows[key] = row.cells

    def _row_name(self, name: str, key: tuple[int, ...] | None) -> str:
        if not key:
            return f'the {"default row" if key is None else "table"} of "{name}"'
        states = zip(self._parents[name], key, strict=True)
        labels = {parent: list(self._nodes[parent].states)[state] for parent, state in states}
        return f'the row of "{name}" for {assignments(labels)}'

    def _rounding(self) -> str | None:
        if not self._rounded:
            return None
        off, at = max(self._rounded)
        rows = counted(len(self._rounded), "rounded row")
        return f"{self._place(at)}: a row's sum is off 1 by {off:.2g}; {rows} scaled to 1"

    def _place(self, at: int) -> str:
        line = self._text.count("\n", 0, at) + 1
        return f"{self._file}, line {line}"

    def _fault(self, message: str, at: int, hint: str | None = None, code: str = "bad-bif") -> Fault:
        return Fault(code, f"{self._place(at)}: {message}", hint=hint)

    def _unexpected(self, expected: str) -> Fault:
        found = self._text[self._at : self._at + 60].partition("\n")[0].rstrip()
        message = f'expected {expected}, not "{found}"' if found else f"the file ends where {expected} is due"
        return self._fault(message, min(self._at, len(self._text.rstrip())))
