"""Check and assemble a discrete network that is read from a file, whatever its format."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from safetyspec.core import limits
from safetyspec.core.diagnostics import Fault, suggestion
from safetyspec.core.figures import assignments, counted
from safetyspec.core.graph import Cycle, Graph
from safetyspec.core.interval import ROUNDOFF
from safetyspec.core.number import Number
from safetyspec.core.records import entity

# How far a row's sum is off 1. The excess lets in a row that is off by just so much, whatever rounding adds.
_TOLERANCE = 1e-3 + 1e-12
NOTICEABLE = 1e-6 + 1e-12

Row = bytes  # of floats, scaled to 1
Key = int | None  # the number of a combination of the parents' states, or None for the default


@entity
class Node:
    states: Mapping[str, int]  # the position of each
    shape: tuple[int, ...]
    rows: Mapping[Key, Row]

    def table(self) -> Number:
        """With the axes (*parents, node), and each row scaled to 1."""
        listed, width = dict(self.rows), self.shape[-1]
        cells = np.full(self.shape, np.frombuffer(listed.pop(None)) if None in listed else np.nan)
        written = np.frombuffer(b"".join(listed.values()))
        cells.reshape(-1, width)[np.fromiter(listed, np.intp)] = written.reshape(-1, width)
        # A cell is rounded when read and when divided, and so are the sum's parts and the sum.
        return Number(cells, cells * (4 * ROUNDOFF))


class PublishedNetwork(NamedTuple):
    graph: Graph
    nodes: Mapping[str, Node]
    rounded: str | None  # says so if some rows are noticeably off 1


class NetworkReader(ABC):
    """Collects variables and their tables. Each `at` is a position in the file, as `_line` takes it."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._states: dict[str, Mapping[str, int]] = {}
        self._parents: dict[str, tuple[str, ...]] = {}
        self._places: dict[str, int] = {}  # of each node's table, or until then of its declaration
        self._rounded: list[tuple[float, int]] = []  # how far off, and where

    @abstractmethod
    def _line(self, at: int) -> int:
        """Return the number of the line at a position."""

    def _declare(self, name: str, states: Sequence[str], at: int) -> None:
        if name in self._states:
            raise self._fault(f'the variable "{name}" is declared twice', at)
        positions = {state: position for position, state in enumerate(states)}
        if repeated := [state for position, state in enumerate(states) if positions[state] != position]:
            raise self._fault(f'"{name}" has the state "{repeated[0]}" twice', at)
        self._states[name], self._places[name] = positions, at

    def _family(self, name: str, parents: Sequence[str], at: int) -> tuple[int, ...]:
        """Record a node's parents, and return the shape of its table."""
        for each in (name, *parents):
            if each not in self._states:
                hint = suggestion(each, list(self._states), "variables")
                raise self._fault(f'there is no variable "{each}"', at, hint)
        if name in self._parents:
            raise self._fault(f'"{name}" has a second probability block', at)
        if len(set(parents)) < len(parents):
            raise self._fault(f'"{name}" has the same parent twice', at)
        self._parents[name], self._places[name] = tuple(parents), at
        shape = tuple(len(self._states[each]) for each in (*parents, name))
        if math.prod(max(size, 2) for size in shape) > limits.CELLS:
            message = f'the table of "{name}" is past the limit of {limits.CELLS:,} cells (2^27)'
            raise self._fault(message, at, code="too-large")
        return shape

    def _assembled(self, nodes: Mapping[str, Node]) -> PublishedNetwork:
        if not self._states:
            raise self._fault("there are no variables", 0)
        for name in self._states:
            if name not in self._parents:
                raise self._fault(f'"{name}" has no probability block', self._places[name])
        try:
            graph = Graph({name: self._parents[name] for name in self._states})
        except Cycle as cycle:
            raise self._fault(str(cycle), self._places[cycle.nodes[0]], code="cycle") from None
        return PublishedNetwork(graph, {name: nodes[name] for name in self._states}, self._rounding())

    def _numbers(self, text: str, wanted: int, name: str, at: int) -> list[float]:
        cells = []
        for word in text.replace(",", " ").split():
            try:
                cell = float(word)
            except ValueError:
                cell = math.nan
            if not 0 <= cell < 2:
                raise self._fault(f'"{word[:40]}" is not a probability', at)
            cells.append(cell)
        if len(cells) != wanted:
            raise self._fault(f'"{name}" needs {counted(wanted, "number")} here, and has {len(cells):,}', at)
        return cells

    def _add(self, name: str, rows: dict[Key, Row], key: Key, cells: Sequence[float], at: int) -> float:
        """Add a row scaled to 1, and return how far the row's sum is off 1."""
        if key in rows:
            raise self._fault(f"{self._row_name(name, key)} is given twice", at)
        total = math.fsum(cells)
        if (off := abs(total - 1)) > _TOLERANCE:
            raise self._fault(f"{self._row_name(name, key)} sums to {total:.10g}, not 1", at, code="bad-sum")
        if off > NOTICEABLE:
            self._rounded.append((off, at))
        rows[key] = (np.array(cells) / total).tobytes()
        return off

    def _row_name(self, name: str, key: Key) -> str:
        if key is None or not self._parents[name]:
            return f'the {"default row" if key is None else "table"} of "{name}"'
        states = {parent: list(self._states[parent]) for parent in self._parents[name]}
        positions = np.unravel_index(key, [*map(len, states.values())])
        labels = {parent: states[parent][at] for parent, at in zip(states, positions, strict=True)}
        return f'the row of "{name}" for {assignments(labels)}'

    def _rounding(self) -> str | None:
        if not self._rounded:
            return None
        off, at = max(self._rounded)
        rows = counted(len(self._rounded), "rounded row")
        return f"{self._place(at)}: a row's sum is off 1 by {off:.2g}; {rows} scaled to 1"

    def _place(self, at: int) -> str:
        return f"{self._file}, line {self._line(at)}"

    def _fault(self, message: str, at: int, hint: str | None = None, code: str = "bad-bif") -> Fault:
        return Fault(code, f"{self._place(at)}: {message}", hint=hint)
