"""Tables in SQLite, and what any database shares: its address, its names and its place in the report."""

import sqlite3
import sys
from contextlib import closing

import pytest

from safetyspec.models.data.databases.sqlite import SQLiteTable
from tests.support import check, errors, values

VARIABLE = "SAFETYSPEC_DATABASE_RUNS"


@pytest.fixture
def database(tmp_path, monkeypatch):
    path = tmp_path / "100% of runs?.db"
    monkeypatch.setenv(VARIABLE, f"sqlite:///{path}")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        yield connection


def fill(database, columns, rows, name="cases"):
    database.execute(f"CREATE TABLE {name} ({columns})")
    database.execute("BEGIN")
    database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    database.execute("COMMIT")


def spec(table="cases", **keys):
    return {"distributions": {"d": {"data": {"database": "runs", "table": table}, **keys}}}


def error_of(written):
    (error,) = errors(check({**written, "requirements": ["count >= 1"]}))
    return error


COLUMNS = {
    "a late fraction": ([1] * 2000 + [0.4], 2000.4 / 2001),
    "all digits beside NA": (["NA", 0.123456789012, 0.123456789012], 0.123456789012),
    "floats that look like thousands": (["NA", 1.125, 2.125], 1.625),
    "numbers as text": (["1", "2", None], 1.5),
}


@pytest.mark.parametrize(("cells", "mean"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_is_typed_by_all_its_values(database, cells, mean):
    fill(database, "x", [(cell,) for cell in cells])
    assert values(spec(missing="drop"), "E(x)") == [pytest.approx(mean, rel=1e-14)]


def test_text_and_names_stay_text(database):
    cells = ['a\r\n"b",', "plain", "plain", "c\rd", None]
    fill(database, '"x""; --"', [(cell,) for cell in cells], '"a.b""; DROP TABLE c"')
    written = spec('`a.b"; DROP TABLE c`', missing="drop")
    assert values(written, "count", 'count(`x"; --` = plain)') == [5, 2]


def test_only_the_needed_columns_are_read_and_the_report_counts_the_rows(database):
    fill(database, "x", [(1,), (3,)])
    database.execute("CREATE VIEW shown AS SELECT x, json('{' || x) AS broken FROM cases")
    report = check({**spec("shown"), "requirements": ["E(x) >= 2"]})
    assert [each.value for each in report.results] == [2]
    assert (report.inputs[-1].path, report.inputs[-1].rows) == ("table shown of runs", 2)


def test_a_column_that_is_needed_late_comes_from_the_same_snapshot(database, monkeypatch):
    fill(database, "site, n", [("a", 30), ("b", 12)])
    copy = SQLiteTable.copy

    def copy_and_write(*arguments):
        copied = copy(*arguments)
        database.execute("UPDATE cases SET site = 'a'")
        return copied

    monkeypatch.setattr(SQLiteTable, "copy", copy_and_write)
    assert error_of(spec()).code == "tallies"


def test_a_table_joins_a_file(database, tmp_path):
    fill(database, "id, y", [(1, 10), (2, 20)])
    (tmp_path / "rows.csv").write_text("id,x\n2.0,1\n1.0,0\n")
    join = {"o": {"data": {"database": "runs", "table": "cases"}, "on": "id"}}
    written = {"distributions": {"d": {"data": str(tmp_path / "rows.csv"), "join": join}}}
    assert values(written, "E(o.y | x = 1)") == [20]


def test_a_missing_table_and_an_empty_one_are_errors(database):
    database.execute("CREATE TABLE cases (x)")
    assert error_of(spec("caes")).message == 'the database runs has no table "caes"'
    assert error_of(spec()).message == "table cases of runs has no rows"


ADDRESSES = {
    "none": ("", "no-address"),
    "no scheme": ("secret.db", "no-address"),
    "two slashes": ("sqlite://secret.db", "no-connection"),
    "no such file": ("sqlite:///secret.db", "no-connection"),
    "no extra": ("postgresql://me:secret@/runs?host=.", "missing-extra"),
}


@pytest.mark.parametrize(("address", "code"), ADDRESSES.values(), ids=ADDRESSES)
def test_a_bad_address_is_not_shown_and_creates_nothing(address, code, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(VARIABLE, address)
    monkeypatch.setitem(sys.modules, "safetyspec.models.data.databases.adbc", None)
    error = error_of(spec())
    assert error.code == code
    assert "secret" not in repr(error)
    assert not list(tmp_path.iterdir())


IN_SPEC = {
    "as data": "postgresql://me:secret@/runs",
    "as the name": {"database": "postgresql://me:secret@/runs", "table": "t"},
    "as keywords": {"database": "dbname=runs password=secret", "table": "t"},
    "as a key": {"database": "runs", "table": "t", "password": "secret"},
}


@pytest.mark.parametrize("data", IN_SPEC.values(), ids=IN_SPEC)
def test_an_address_in_a_spec_is_refused_and_not_shown(data):
    error = error_of({"distributions": {"d": {"data": data}}})
    assert "SAFETYSPEC_DATABASE_" in error.hint
    assert "secret" not in repr(error)
