"""A column of a wide table, which is held in memory, reads as it does in a table of its own."""

import numpy as np
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.core.terms import Column
from safetyspec.models.data import wide

ROWS = 60
DECIMALS = [f"{nth / 64:.6f}" for nth in range(ROWS - 1)]
WHOLE = [str(nth) for nth in range(ROWS - 1)]
FEW = ["7", "8"] * 29 + ["9"]
# Each has one unusual cell, which comes after those that the parser is chosen from.
COLUMNS = {
    "decimals": [*DECIMALS, "-1e3"],
    "a blank": [*DECIMALS, ""],
    "a missing cell in words": [*DECIMALS, "n/a"],
    "a missing cell as a number": [*DECIMALS, "-999.0"],
    "a word": [*DECIMALS, "high"],
    "thousands": [*DECIMALS, "1,234.5"],
    "a decimal comma among points": [*DECIMALS, "0,25"],
    "a decimal comma after whole numbers": [*WHOLE, "0,25"],
    "a decimal point after whole numbers": [*WHOLE, "0.25"],
    "a doubtful comma": [*WHOLE, "1,234"],
    "an underscore": [*WHOLE, "1_0"],
    "an underscore among decimals": [*DECIMALS, "1_0.5"],
    "two signs": [*DECIMALS, "+-1"],
    "a code among many": [*WHOLE, "007"],
    "a long id": [*WHOLE, "12345678901234567891"],
    "a blank among whole numbers": [*WHOLE, ""],
    "a coded gap among whole numbers": [*WHOLE, "-999"],
    "a whole number in two spellings": [*WHOLE, "+7"],
    "hexadecimal": [*FEW, "0x10"],
    "few decimals": ["0.5", "1.25"] * 29 + ["0.50", "3"],
    "a code among few decimals": ["0.5", "7"] * 29 + ["007", "V57"],
    "few numbers": [*FEW, "7.0"],
    "a code among few": [*FEW, "007"],
    "a word among few": [*FEW, "other"],
    "one number in two spellings": ["1.1", "2.5"] * 29 + ["1.10", "V57"],
    "words": ["red", "green", ""] * 19 + ["Red "] * 3,
    "dates": ["2026-01-05 10:00", "2026-02-01 23:30"] * 30,
}


@pytest.fixture(autouse=True)
def short_sample(monkeypatch):
    monkeypatch.setattr(wide, "_SAMPLE", 10)


def table(cells):
    others = np.random.default_rng(0).normal(size=(ROWS, wide.WIDE)).round(4)
    names = ["x", *(f"f{nth}" for nth in range(wide.WIDE))]
    lines = (";".join([cell, *map(str, row)]) for cell, row in zip(cells, others, strict=True))
    return "\n".join([";".join(names), *lines]).replace(";", "\t"), names


@pytest.mark.parametrize("cells", COLUMNS.values(), ids=COLUMNS)
def test_a_held_column_reads_as_it_does_alone(load, request, cells):
    text, names = table(cells)

    def read(words):
        try:
            return load(text, words, missing="drop", na_values=("n/a", "-999")).tally("x")
        except Fault as fault:
            return fault.code, fault.message

    alone = read("x")
    request.getfixturevalue("large")
    assert read(names) == alone


@pytest.mark.usefixtures("large")
def test_columns_line_up_and_need_no_further_scan(load, queries):
    text, names = table(COLUMNS["few numbers"])
    opened = load(text, names)
    x = opened.variables["x"].number
    queries.clear()
    rows = np.loadtxt(text.splitlines(), skiprows=1)
    found = opened.ask("comoments", [(x, Column("f3"))])
    assert float(found[0]) == pytest.approx(np.cov(rows[:, 0], rows[:, 4], ddof=0)[0, 1])
    assert not queries


@pytest.mark.usefixtures("large")
def test_a_table_too_large_to_hold_is_scanned(load, queries, monkeypatch):
    monkeypatch.setattr(wide, "_MOST_BYTES", 100 * ROWS)
    opened = load(*table(COLUMNS["decimals"]))
    queries.clear()
    mean = np.mean(list(map(float, COLUMNS["decimals"])))
    assert float(opened.ask("expect", [Column("x")])[0]) == pytest.approx(mean)
    assert queries
