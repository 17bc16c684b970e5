"""Survey the XML of an .xlsx sheet for what calamine does not tell: its extent, errors and formulas."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from string import digits
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

Cell = tuple[int, int]  # row and column, from 0
WORKBOOK = "xl/workbook.xml"
_XLSXWRITER = "124519"  # its calcId. It saves 0 for a formula, unless the program supplies the value.


@dataclass
class Survey:
    filled: int = 0  # how many cells hold a value
    last: Cell = (0, 0)  # the last row, and the last column, with such a cell
    errors: dict[Cell, str] = field(default_factory=dict)
    uncalculated: list[Cell] = field(default_factory=list)  # formulas whose saved value is absent or stale


def survey(archive: ZipFile, sheet: str) -> Survey:
    workbook = ElementTree.fromstring(archive.read(WORKBOOK))
    reader = _SheetReader()
    with archive.open(_member(archive, workbook, sheet)) as file:
        reader.parser.ParseFile(file)
    settings = next((each.attrib for each in workbook.iterfind("{*}calcPr")), {})
    reader.found.uncalculated = _uncalculated(reader.formulas, settings)
    return reader.found


def reference(cell: Cell) -> str:
    """Name a cell as Excel does.

    >>> reference((9, 27))
    'AB10'
    """
    row, column = cell
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(ord("A") + letter) + letters, column - 1
    return f"{letters}{row + 1}"


def _member(archive: ZipFile, workbook: ElementTree.Element, sheet: str) -> str:
    """Follow the workbook's relationships to the file of a sheet."""
    entry = {each.get("name"): each for each in workbook.iterfind("{*}sheets/{*}sheet")}[sheet]
    (key,) = (value for name, value in entry.items() if name.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.attrib["Target"] for each in relationships}[key]
    members = {name.lower(): name for name in archive.namelist()}
    return members[posixpath.normpath(posixpath.join("/xl", target)).lstrip("/").lower()]


def _uncalculated(formulas: Mapping[Cell, str | None], settings: Mapping[str, str]) -> list[Cell]:
    """List the formulas that have no saved value, or one that the workbook says is out of date."""
    is_stale = (
        settings.get("fullCalcOnLoad") in ("1", "true")
        or settings.get("calcCompleted") in ("0", "false")
        or (settings.get("calcMode") == "manual" and settings.get("calcOnSave") in ("0", "false"))
    )
    supplied = set()
    if settings.get("calcId") == _XLSXWRITER:
        supplied = {column for (_, column), saved in formulas.items() if saved not in (None, "0")}
    return [
        cell for cell, saved in formulas.items() if saved is None or (is_stale and cell[1] not in supplied)
    ]


@cache
def _column(letters: str) -> int:
    return sum((ord(each) - ord("A") + 1) * 26**place for place, each in enumerate(letters.upper()[::-1])) - 1


class _SheetReader:
    """Handlers for expat, which streams a sheet in constant memory."""

    def __init__(self) -> None:
        self.found = Survey()
        self.formulas: dict[Cell, str | None] = {}  # with their saved values
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.buffer_text = True
        self._row = self._column = -1
        self._type: str | None = None
        self._in_data = False

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        if name == "c":
            self._type = attributes.get("t")
            if place := attributes.get("r"):
                letters = place.rstrip(digits)
                self._row, self._column = int(place[len(letters) :]) - 1, _column(letters)
            else:
                self._column += 1
        elif name in ("v", "is"):
            self._value()
        elif name == "row":
            self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
        elif name == "f" and self._in_data:
            self.formulas[self._row, self._column] = None
        elif name in ("sheetData", "extLst"):  # an extension has formulas of its own
            self._in_data = name == "sheetData"

    def _value(self) -> None:
        found, cell = self.found, (self._row, self._column)
        found.filled += 1
        found.last = max(found.last[0], self._row), max(found.last[1], self._column)
        if cell in self.formulas and self._type in ("str", "inlineStr"):
            self.formulas[cell] = ""  # only text may be empty
        if cell in self.formulas or self._type == "e":
            self.parser.CharacterDataHandler, self.parser.EndElementHandler = self._text, self._end

    def _text(self, text: str) -> None:
        cell = self._row, self._column
        if self._type == "e":
            self.found.errors[cell] = text
        if cell in self.formulas:
            self.formulas[cell] = text

    def _end(self, tag: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
