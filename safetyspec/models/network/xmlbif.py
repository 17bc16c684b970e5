"""XMLBIF 0.3, which pgmpy, pyAgrum and Weka write. No entity is expanded, and no other file is opened."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from safetyspec.models.network.published import Key, NetworkReader, Node, PublishedNetwork, Row


@dataclass
class _Element:
    tag: str  # in capitals, as are the names of its attributes
    attributes: dict[str, str]
    line: int
    pieces: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def all(self, *tags: str) -> list["_Element"]:
        return [child for child in self.children if child.tag in tags]


def parse(text: str, file: str) -> PublishedNetwork:
    """Parse XMLBIF, or raise a `Fault` that names the line of `file`."""
    return _Reader(file).network(text)


class _Reader(NetworkReader):
    def _line(self, at: int) -> int:
        return max(at, 1)

    def network(self, text: str) -> PublishedNetwork:
        root = self._tree(text)
        if root.tag != "BIF":
            hint = "export the network as BIF or XMLBIF"
            raise self._fault(f"this XML holds <{root.tag}>, and not <BIF>", root.line, hint)
        network = self._one(root, "NETWORK")
        for variable in network.all("VARIABLE"):
            self._variable(variable)
        return self._assembled(dict(self._definitions(network)))

    def _tree(self, text: str) -> _Element:
        parser, open_elements = expat.ParserCreate(), [_Element("", {}, 1)]

        def start(tag: str, attributes: dict[str, str]) -> None:
            capitals = {name.upper(): value for name, value in attributes.items()}
            open_elements[-1].children.append(_Element(tag.upper(), capitals, parser.CurrentLineNumber))
            open_elements.append(open_elements[-1].children[-1])

        def refuse_entity(name: str, *_: object) -> None:
            message = f'the XML entity "{name}" is not expanded'
            raise self._fault(message, parser.CurrentLineNumber, "write its text out")

        parser.buffer_text = True
        parser.StartElementHandler = start
        parser.EndElementHandler = lambda _: open_elements.pop()
        parser.CharacterDataHandler = lambda piece: open_elements[-1].pieces.append(piece)
        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            message = f"this is not valid XML: {expat.ErrorString(error.code)}"
            raise self._fault(message, error.lineno) from None
        return open_elements[0].children[0]

    def _one(self, parent: _Element, tag: str) -> _Element:
        if len(found := parent.all(tag)) != 1:
            raise self._fault(f"<{parent.tag}> needs one <{tag}>, and has {len(found)}", parent.line)
        return found[0]

    def _variable(self, variable: _Element) -> None:
        name, kind = self._one(variable, "NAME").text, variable.attributes.get("TYPE", "nature")
        if kind.casefold() != "nature":
            hint = "give a decision its probabilities, and write a utility under harms"
            raise self._fault(f'"{name}" is a {kind} node, and not a random variable', variable.line, hint)
        if not (states := [outcome.text for outcome in variable.all("OUTCOME")]):
            raise self._fault(f'"{name}" has no <OUTCOME>', variable.line)
        self._declare(name, states, variable.line)

    def _definitions(self, network: _Element) -> Iterator[tuple[str, Node]]:
        for definition in network.all("DEFINITION"):
            name, table = self._one(definition, "FOR").text, self._one(definition, "TABLE")
            shape = self._family(name, [parent.text for parent in definition.all("GIVEN")], definition.line)
            # The node's own state changes fastest, and the first parent's slowest.
            cells = self._numbers(table.text, math.prod(shape), name, table.line)
            rows: dict[Key, Row] = {}
            for key, start in enumerate(range(0, len(cells), shape[-1])):
                self._add(name, rows, key, cells[start : start + shape[-1]], table.line)
            yield name, Node(self._states[name], shape, rows)
