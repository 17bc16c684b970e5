"""What a workbook shows is what is read: merged cells, errors, formulas and hidden sheets."""

import zipfile

import pytest
import xlsxwriter

from safetyspec.core.diagnostics import Fault


@pytest.fixture
def book(tmp_path):
    """A workbook whose first sheet has the header x, y in B3, beneath a merged title."""
    workbook = xlsxwriter.Workbook(tmp_path / "book.xlsx")
    workbook.add_worksheet().merge_range("B1:C1", "Results")
    workbook.worksheets()[0].write_row("B3", ["x", "y"])
    workbook.worksheets()[0].write_row("B4", [1, 1])
    return workbook


@pytest.fixture
def read(book, load, tmp_path):
    """Save the workbook, with some text of its XML replaced, and open it."""

    def opened(old=b"", new=b"", **keys):
        book.close()
        with (
            zipfile.ZipFile(book.filename) as saved,
            zipfile.ZipFile(tmp_path / "edited.xlsx", "w") as edited,
        ):
            for name in saved.namelist():
                edited.writestr(name, saved.read(name).replace(old, new))
        return load(["edited.xlsx"], "x y", **keys)

    return opened


def test_a_merged_cell_holds_its_value_in_every_row(book, read):
    book.worksheets()[0].merge_range("B5:B6", 2)
    book.worksheets()[0].write_column("C5", [0, 1])
    assert read().tally("x") == {"1": 1, "2": 2}


def test_a_row_of_errors_is_a_row_of_missing_cells(book, read):
    for cell in ("B5", "C5"):
        book.worksheets()[0].write_formula(cell, "=1/0", None, "#DIV/0!")
    with pytest.raises(Fault, match=r'1 missing cell, on row 5 of edited.xlsx \("#DIV/0!"\)'):
        read().tally("x")


@pytest.mark.parametrize("note", ["Exported on Monday", "x"])
def test_of_several_sheets_the_only_one_with_the_names_is_read(book, read, note):
    book.add_worksheet().write("A1", note)
    if note == "x":
        with pytest.raises(Fault, match="has the sheets"):
            read()
    else:
        assert read().tally("x") == {"1": 1}


def test_a_hidden_sheet_needs_no_choice(book, read):
    hidden = book.add_worksheet()
    hidden.write_column("A1", ["x", 9])
    hidden.hide()
    assert read().tally("x") == {"1": 1}


@pytest.mark.parametrize(
    ("saved", "old", "new", "trusted"),
    [
        (0, b"", b"", False),
        (0, b' fullCalcOnLoad="1"', b"", True),
        (7, b"", b"", True),
        (7, b"<v>7</v>", b"<v/>", False),
        (7, b"124519", b"191029", False),
    ],
    ids=["placeholder", "calculated 0", "supplied", "absent", "edited since it was calculated"],
)
def test_a_formula_counts_only_if_it_was_calculated(book, read, saved, old, new, trusted):
    book.worksheets()[0].write("B5", 2)
    book.worksheets()[0].write_formula("C5", "=B5*3.5", None, saved)
    opened = read(old, new)
    assert opened.tally("x") == {"1": 1, "2": 1}
    if trusted:
        assert opened.tally("y") == {"1": 1, str(saved): 1}
    else:
        with pytest.raises(Fault, match="formula in C5"):
            opened.tally("y")


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded(book, read):
    book.worksheets()[0].write("CQ1048576", " ")
    with pytest.raises(Fault, match="reaches to CQ1048576"):
        read()


def test_a_date_out_of_range_is_no_crash(book, read):
    book.worksheets()[0].write("B5", 2)
    book.worksheets()[0].write("C5", 1e12, book.add_format({"num_format": "yyyy-mm-dd"}))
    assert read().tally("x") == {"1": 1, "2": 1}
