"""The Bayesian Interchange Format, in which most networks are published."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, count, product, repeat, starmap, takewhile
from operator import attrgetter, itemgetter, not_

from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.core.figures import counted
from safetyspec.models.network.published import NOTICEABLE, Key, NetworkReader, Node, PublishedNetwork, Row

_QUOTED = r'"[^"\n]*+"'
_NAME = rf'{_QUOTED}|[^\s{{}}";]++'
_COMMENT = re.compile(rf"({_QUOTED})|(?<!:)//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_NAMES = rf'[^{{}}";]*(?:{_QUOTED}[^{{}}";]*)*'
_NETWORK = re.compile(rf'(?i:network)\b(?:{_QUOTED}|[^{{}}"\n]++)*+\s*+\{{\s*')
_VARIABLE = re.compile(rf"(?i:variable)\b\s*+({_NAME})\s*+\{{\s*")
_PROBABILITY = re.compile(rf"(?i:probability)\s*+\(({_NAMES})\)\s*+\{{\s*")
_PROPERTY = re.compile(rf"(?i:property)\b(?:{_QUOTED}|[^;])*+;\s*")
# The forms of a block's statements. Each matches nothing, with no group, where a run of them ends.
_NOTHING = re.compile("")
_TYPE = re.compile(rf"(?i:type\s++discrete)\s*+\[\s*+([0-9]{{1,9}})\s*+\]\s*+\{{({_NAMES})\}}[\s;]*|")
_ROW = re.compile(rf'(?>\(([^(){{}}";]*+|{_NAMES})\)|(?i:(table)|default))([^;]*+);\s*+|')
_IS_STATEMENT = attrgetter("lastindex")
_LABELS, _CELLS = itemgetter(1), itemgetter(3)
_NEXT_STATEMENT = re.compile(r"[(}]|default|property", re.IGNORECASE)
_CLOSE = re.compile(r"\}[\s;]*")
_BETWEEN_COMMAS = re.compile(r'"([^"\n]*+)"|([^,\s](?:[^,]*[^,\s])?)')
_WORD = re.compile(r'"([^"\n]*+)"|([^,\s]++)')
_BEFORE_BAR = re.compile(rf'\A((?:{_QUOTED}|[^"|])*+)\|')


def parse(text: str, file: str) -> PublishedNetwork:
    """Parse BIF, or raise a `Fault` that names the line of `file`."""
    return _Reader(text, file).network()


def _words(text: str, wanted: int | None = None) -> list[str]:
    """Names between commas, if that gives as many as are `wanted`, and else between commas or spaces."""
    words = [*map(str.strip, text.split(","))]
    if '"' in text or "" in words:
        words = [quoted or bare for quoted, bare in _BETWEEN_COMMAS.findall(text)]
    return words if len(words) == wanted else [quoted or bare for quoted, bare in _WORD.findall(text)]


class _Reader(NetworkReader):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(file)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if "//" in text or "/*" in text:
            text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
        self._text = text
        self._at = len(text) - len(text.lstrip())
        self._known: dict[int, dict[str, Row]] = defaultdict(dict)  # by length and text: most rows recur

    def network(self) -> PublishedNetwork:
        blocks = []
        while self._at < len(self._text):
            if found := self._take(_VARIABLE):
                self._variable(found)
            elif found := self._take(_PROBABILITY):
                blocks.append((found, self._block(_ROW, 'a row such as "(yes, low) 0.2, 0.8;"')))
            elif self._take(_NETWORK):
                self._block(_NOTHING, '"property …;"')
            else:
                raise self._unexpected('"variable name {" or "probability ( name | parents ) {"')
        return self._assembled(dict(starmap(self._probability, blocks)))

    def _take(self, form: re.Pattern[str]) -> re.Match[str] | None:
        if found := form.match(self._text, self._at):
            self._at = found.end()
        return found

    def _block(self, form: re.Pattern[str], expected: str) -> list[re.Match[str]]:
        """The statements of one form up to the closing bracket, among any properties."""
        statements: list[re.Match[str]] = []
        while True:
            statements += takewhile(_IS_STATEMENT, form.finditer(self._text, self._at))
            self._at = max(self._at, statements[-1].end()) if statements else self._at
            if self._take(_CLOSE):
                return statements
            if not self._take(_PROPERTY):
                raise self._unexpected(f'{expected} or "}}"')

    def _variable(self, header: re.Match[str]) -> None:
        name = header[1].strip('"')
        types = self._block(_TYPE, '"type discrete [ 2 ] { yes, no };"')
        if len(types) != 1:
            raise self._fault(f'the variable "{name}" needs one type, and has {len(types)}', header.start())
        size, at = int(types[0][1]), types[0].start()
        states = _words(types[0][2], size)
        if len(states) != size or not size:
            raise self._fault(f'"{name}" declares {counted(size, "state")} and lists {len(states)}', at)
        self._declare(name, states, at)

    def _probability(self, header: re.Match[str], statements: Sequence[re.Match[str]]) -> tuple[str, Node]:
        at = header.start()
        name, *parents = _words(_BEFORE_BAR.sub(r"\1,", header[1])) or [""]
        shape = self._family(name, parents, at)
        rows = self._rows(name, shape, statements)
        if None not in rows and len(rows) < math.prod(shape[:-1]):
            key = next(key for key in count() if key not in rows)
            raise self._fault(f"{self._row_name(name, key)} is missing", at, code="missing-row")
        return name, Node(self._states[name], shape, rows)

    def _rows(self, name: str, shape: Sequence[int], statements: Sequence[re.Match[str]]) -> dict[Key, Row]:
        rows: dict[Key, Row] = {}
        width, known = shape[-1], self._known[shape[-1]]
        # Nearly every file lists each row once and spells its label this way, which then needs no parsing.
        spellings = map(", ".join, product(*(self._states[parent] for parent in self._parents[name])))
        usual = dict(zip(spellings, range(len(statements)), strict=False))
        keys = list(map(usual.get, map(_LABELS, statements)))
        left: Iterable[tuple[Key, re.Match[str]]] = zip(keys, statements, strict=True)
        if len({*keys} - {None}) == len(keys):
            found = list(map(known.get, map(_CELLS, statements), repeat(b"")))
            rows = dict(compress(zip(keys, found, strict=True), found))
            left = compress(left, map(not_, found))
        for key, statement in left:
            labels, flat, text = statement.groups()
            if key is not None and key not in rows and (row := known.get(text)):
                rows[key] = row
            elif flat:
                # The node's own state changes slowest, and the last parent's fastest.
                cells = self._numbers(text, math.prod(shape), name, statement.start())
                for key in range(step := len(cells) // width):
                    self._add(name, rows, key, cells[key::step], statement.start())
            else:
                cells = self._numbers(text, width, name, at := statement.start())
                key = self._key(name, labels, at) if key is None and labels is not None else key
                if self._add(name, rows, key, cells, at) <= NOTICEABLE:
                    known[text] = rows[key]
        return rows

    def _numbers(self, text: str, wanted: int, name: str, at: int) -> list[float]:
        if _NEXT_STATEMENT.search(text):
            raise self._fault('this row needs a ";" at its end', at)
        return super()._numbers(text, wanted, name, at)

    def _key(self, name: str, text: str, at: int) -> int:
        parents, key = self._parents[name], 0
        if len(labels := _words(text, len(parents))) != len(parents):
            wanted = f"a state of {listing(parents)}" if parents else "no states, as it has no parents"
            raise self._fault(f'a row of "{name}" names {wanted}', at)
        for parent, label in zip(parents, labels, strict=True):
            if label not in (states := self._states[parent]):
                hint = suggestion(label, list(states), "states")
                raise self._fault(f'"{parent}" has no state "{label}"', at, hint)
            key = key * len(states) + states[label]
        return key

    def _line(self, at: int) -> int:
        return self._text.count("\n", 0, at) + 1

    def _unexpected(self, expected: str) -> Fault:
        found = self._text[self._at : self._at + 60].partition("\n")[0].rstrip()
        message = f'expected {expected}, not "{found}"' if found else f"the file ends where {expected} is due"
        return self._fault(message, min(self._at, len(self._text.rstrip())))
