"""Read one sheet of an Excel workbook."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as ZlibError

from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import headers, logical, sheet_xml
from safetyspec.models.data.formats.layout import HEAD, Hints, arrange
from safetyspec.models.data.formats.quoting import Row
from safetyspec.models.data.formats.sheet_xml import Cell, Survey, reference
from safetyspec.models.data.formats.tidy import tidied
from safetyspec.models.data.source import Part, identity

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

MOST_BLANKS = 5_000_000  # cells, in a sheet that is nine tenths blank. calamine holds each in memory.
_DAMAGE = (BadZipFile, ZlibError, ParseError, ExpatError, LookupError, ValueError)


class _Sheet(NamedTuple):
    cells: "CalamineSheet"
    survey: Survey


def open_workbook(path: Path, label: str, hints: Hints, engine: DuckDB) -> Part:
    sheet = _read(path, label, hints)
    left, skip = sheet.cells.start[1] if sheet.cells.start else 0, hints.skip or 0
    grid = [_texts(cells[left:], hints) for cells in sheet.cells.to_python(skip_empty_area=False)]
    rows = [Row(number, number, cells) for number, cells in enumerate(grid, 1)]
    layout = arrange(rows[skip : skip + 2 * HEAD], skip, hints, label)
    _fill(grid, sheet, (layout.above, left))
    part = tidied(rows[layout.above :], layout, hints, Part(label, "", ()), engine)
    return _without_uncalculated(part, sheet.survey.uncalculated, (layout.above, left))


def _read(path: Path, label: str, hints: Hints) -> _Sheet:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        hint = "install the excel extra (pip install python-calamine), or save the sheet as CSV"
        raise Fault("missing-extra", f"reading {label} needs the excel extra", hint=hint) from None
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            load = cache(partial(_load, workbook, path, label))
            return load(_choose(workbook, load, label, hints))
    except CalamineError as error:
        message = f"cannot read {label} as a workbook: {str(error).lower()}"
        raise Fault("bad-data", message, hint="a workbook must be whole, and have no password") from None
    except _DAMAGE:
        raise Fault("bad-data", f"cannot read {label} as a workbook: it is damaged") from None


def _load(workbook: "CalamineWorkbook", path: Path, label: str, name: str) -> _Sheet:
    survey, is_ods = Survey(), False
    if is_zipfile(path):
        with ZipFile(path) as archive:
            is_ods = "content.xml" in archive.namelist()  # of which calamine reads no merged cells
            if sheet_xml.WORKBOOK in archive.namelist():
                survey = sheet_xml.survey(archive, name)
    blanks = (survey.last[0] + 1) * (survey.last[1] + 1) - survey.filled
    if blanks > max(MOST_BLANKS, 9 * survey.filled):
        message = (
            f'sheet "{name}" of {label} reaches to {reference(survey.last)}, '
            f"and is past the limit of {MOST_BLANKS:,} blank cells"
        )
        raise Fault("too-large", message, hint="delete the stray cells outside the table, or save it as CSV")
    return _Sheet(workbook.get_sheet_by_name(name, load_merged_cells=not is_ods), survey)


def _choose(workbook: "CalamineWorkbook", load: Callable[[str], _Sheet], label: str, hints: Hints) -> str:
    """Name the wanted sheet, or else the only visible one that is filled, or that has the spec's names."""
    from python_calamine import SheetVisibleEnum

    names = workbook.sheet_names
    if (wanted := hints.sheet) is not None:
        for name in names:
            if identity(name) == identity(wanted):
                return name
        raise Fault(
            "unknown-sheet", f'{label} has no sheet "{wanted}"', hint=suggestion(wanted, names, "sheets")
        )
    visible = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    filled = [name for name in visible if load(name).cells.start]
    filled = filled or [name for name in names if load(name).cells.start]
    if len(filled) <= 1:
        return (filled or names)[0]
    known = {name: count for name in filled if (count := _known(load(name), hints))}
    if len(known) == 1 and max(known.values()) >= 2:
        return next(iter(known))
    hint = f"choose one, as in sheet: {max(filled, key=lambda name: known.get(name, 0))}"
    raise Fault("several-sheets", f"{label} has the sheets {listing(filled)}", hint=hint)


def _known(sheet: _Sheet, hints: Hints) -> int:
    """Count the spec's names in whichever of a sheet's first rows has the most."""
    rows = (Row(0, 0, _texts(cells, hints)) for cells in sheet.cells.to_python(nrows=HEAD))
    return max((headers.known(row, hints.words) for row in rows), default=0)


def _fill(grid: Sequence[list[str]], sheet: _Sheet, corner: Cell) -> None:
    """Fill the cells below the header that calamine leaves empty: errors, and the rest of a merged cell."""
    top, left = corner
    height, right = len(grid), left + len(grid[0])
    for (row, column), error in sheet.survey.errors.items():
        if top <= row < height and left <= column < right:
            grid[row][column - left] = error
    for (row, column), (last_row, last_column) in sheet.cells.merged_cell_ranges or ():
        if top <= row < height and left <= column < right:
            rows, columns = range(row, min(last_row + 1, height)), range(column, min(last_column + 1, right))
            for each_row, each_column in product(rows, columns):
                grid[each_row][each_column - left] = grid[row][column - left]


def _without_uncalculated(part: Part, uncalculated: Sequence[Cell], corner: Cell) -> Part:
    """Make each column an error to read that has a formula, below the header, with no trusted value."""
    top, left = corner
    firsts = {column - left: (row, column) for row, column in reversed(uncalculated) if row >= top}
    hint = "open the workbook in a spreadsheet program, let it calculate, and save it"
    fields = list(part.fields)
    for index, cell in firsts.items():
        if 0 <= index < len(fields):
            what = f"a formula in {reference(cell)} of {part.label} whose value was not calculated"
            fields[index] = logical.refused(fields[index].name, what, hint)
    return replace(part, fields=tuple(fields))


def _texts(cells: Iterable[object], hints: Hints) -> list[str]:
    def text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        spelling = repr(cell).removesuffix(".0")
        # One more zero keeps 1.234 from reading as thousands.
        if spelling[-4:-3] == "." and "e" not in spelling:
            spelling += "0"
        return spelling.replace(".", hints.decimal or ".")

    return list(map(text, cells))
