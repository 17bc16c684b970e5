"""A sheet of an Excel workbook."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from safetyspec.core.diagnostics import Fault, listing, suggestion
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats.layout import HEAD, Hints, Row, arrange
from safetyspec.models.data.formats.tidy import tidied
from safetyspec.models.data.source import Part, identity

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def open_workbook(path: Path, label: str, hints: Hints, engine: DuckDB) -> Part:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        hint = "install the excel extra (pip install python-calamine), or save the sheet as CSV"
        raise Fault("missing-extra", f"reading {label} needs the excel extra", hint=hint) from None
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = workbook.get_sheet_by_name(_sheet(workbook, label, hints.sheet))
            grid = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        hint = "a zip archive must be unpacked, and a workbook must have no password"
        raise Fault(
            "bad-data", f"cannot read {label} as a workbook: {str(error).lower()}", hint=hint
        ) from None
    left, skip = sheet.start[1] if sheet.start else 0, hints.skip or 0
    rows = [Row(n, n, _texts(cells[left:], hints)) for n, cells in enumerate(grid[skip:], skip + 1)]
    layout = arrange(rows[: 2 * HEAD], skip, hints, label)
    return tidied(rows[layout.above - skip :], layout, Part(label, "", ()), engine)


def _sheet(workbook: "CalamineWorkbook", label: str, wanted: str | None) -> str:
    names = workbook.sheet_names
    if wanted is not None:
        for name in names:
            if identity(name) == identity(wanted):
                return name
        raise Fault(
            "unknown-sheet", f'{label} has no sheet "{wanted}"', hint=suggestion(wanted, names, "sheets")
        )
    filled = [name for name in names if len(names) == 1 or workbook.get_sheet_by_name(name).start]
    if len(filled) > 1:
        hint = f"choose one, as in sheet: {filled[0]}"
        raise Fault("several-sheets", f"{label} has the sheets {listing(filled)}", hint=hint)
    return (filled or names)[0]


def _texts(cells: Iterable[object], hints: Hints) -> list[str]:
    def text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        spelling = repr(cell).removesuffix(".0")
        # One more zero keeps 1.234 from reading as thousands.
        return (spelling + "0" * (spelling[-4:-3] == "." and "e" not in spelling)).replace(
            ".", hints.decimal or "."
        )

    return list(map(text, cells))
