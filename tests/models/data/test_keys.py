"""Keys are equal or apart as the manual says, whatever the type of their column."""

from datetime import date, datetime

import pyarrow as pa
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import keys
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats.typed import open_frame
from safetyspec.models.data.parsers import Conventions
from safetyspec.models.data.source import DataSource


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    engine = DuckDB(tmp_path_factory.mktemp("keys"))
    yield engine
    engine.close()


def source_of(engine, cells):
    return DataSource(engine, "rows", [open_frame(pa.table({"id": cells}), engine)])


def key_of(engine, cell):
    source = source_of(engine, [cell])
    key = keys.key(source, "id", Conventions())
    return source.scan(["id"], lambda rows: f"SELECT {key} AS k FROM {rows}")["k"][0]


PAIRS = {
    "spaces": (" a1 ", "a1", True),
    "a space before a digit": (" 1", "1", True),
    "a no-break space": ("\u00a0a1", "a1", True),
    "a final space": ("order-1 ", "order-1", True),
    "a final no-break space": ("order-1\u00a0", "order-1", True),
    "a final .0": ("1.0", "1", True),
    "a final ,00": ("12,00", 12, True),
    "a float and an integer": (1e17, 10**17, True),
    "a float and its text": (1.5, "1.5", True),
    "a date and its text": (date(2026, 1, 2), "2026-01-02", True),
    "a midnight and its date": (datetime(2026, 1, 2), date(2026, 1, 2), True),
    "case": ("ab", "AB", False),
    "leading zeros": ("007", "7", False),
    "codes": ("1.10", "1.1", False),
    "thousands": ("1,000", "1", False),
    "long ids": ("9007199254740993", 9007199254740992, False),
    "two times of a day": (datetime(2026, 1, 2, 3), datetime(2026, 1, 2, 4), False),
}


@pytest.mark.parametrize(("one", "other", "same"), PAIRS.values(), ids=PAIRS)
def test_keys_are_equal_or_apart(engine, one, other, same):
    found = key_of(engine, one), key_of(engine, other)
    assert None not in found
    assert (found[0] == found[1]) == same


@pytest.mark.parametrize(
    "cells", [["a", None], ["a", " "], ["a", "NA"], ["a", "Null"], [1.0, float("nan")]], ids=str
)
def test_a_missing_key_is_located(engine, cells):
    with pytest.raises(Fault, match='"id" is a key of join, and is missing on row 2'):
        keys.refuse_missing(source_of(engine, cells), ["id"], Conventions(), "join")


def test_a_number_that_marks_a_missing_cell_is_no_key(engine):
    with pytest.raises(Fault, match="is missing on row 2"):
        keys.refuse_missing(source_of(engine, ["1", "999"]), ["id"], Conventions(("999",)), "join")
