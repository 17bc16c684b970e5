"""Tables in a real PostgreSQL: its types, its transactions, and each way in which reading can fail."""

import pytest

from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop
from tests.postgresql.server import running
from tests.support import check, errors, values

pytestmark = pytest.mark.postgresql
VARIABLE = "SAFETYSPEC_DATABASE_WAREHOUSE"


@pytest.fixture(scope="module")
def server():
    with running() as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def tables(server):
    server.execute(
        "CREATE SCHEMA risk",
        "CREATE TYPE mood AS ENUM ('calm', 'cross')",
        """CREATE TABLE risk."Cases" AS SELECT
            i AS id, i % 4 = 0 AS label, (i / 8.0)::numeric(9, 3) AS amount, 0.7::real AS score,
            (10::numeric ^ 19 + i)::numeric(20) AS account, md5(i::text)::uuid AS token,
            (ARRAY['calm', 'cross']::mood[])[1 + i % 2] AS mood, date '2026-01-01' + i AS day,
            timestamptz '2026-01-01 00:00Z' + i * interval '1 hour' AS seen, nullif(i, 1) AS sparse,
            i * interval '1 day' AS wait, ARRAY[i] AS items, '{"a": 1}'::jsonb AS notes, 'x' AS "a""; --"
            FROM generate_series(1, 8) AS i""",
        "CREATE VIEW broken AS SELECT i AS x, 1 / (i - 5) AS y FROM generate_series(1, 8) AS i",
        """CREATE VIEW cut AS SELECT
            CASE WHEN i < 2e6 THEN i ELSE pg_terminate_backend(pg_backend_pid())::int
            END AS x FROM generate_series(1, 2100000) AS i""",
        "CREATE SEQUENCE serial",
        "CREATE VIEW writing AS SELECT nextval('serial') AS x",
        "CREATE TABLE tallies AS SELECT * FROM (VALUES ('a', 30), ('b', 12)) AS t(site, n)",
        f"CREATE ROLE guest LOGIN PASSWORD '{server.password}'",
    )


@pytest.fixture(autouse=True)
def address(server, monkeypatch):
    monkeypatch.setenv(VARIABLE, server.address())


def spec(table, **keys):
    return {"distributions": {"d": {"data": {"database": "warehouse", "table": table}, **keys}}}


TYPES = {
    "no column": ("count", 8),
    "boolean": ("P(label)", 0.25),
    "numeric": ("E(amount)", 4.5 / 8),
    "real": ("P(score >= 0.7)", 1),
    "long numeric": ("H(account)", 3),
    "uuid": ('count(token = "c4ca4238-a0b9-2382-0dcc-509a6f75849b")', 1),
    "enum": ("P(mood = cross)", 0.5),
    "date": ("count(day >= 2026-01-08)", 2),
    "timestamp": ("count(seen = 2026-01-01)", 8),
    "null": ("count(missing(sparse))", 1),
    "interval and json": ("H(wait) + H(notes)", 3),
    "a name with a quote": ('count(`a"; --` = x)', 8),
}


@pytest.mark.parametrize(("expression", "value"), TYPES.values(), ids=TYPES)
def test_each_type_keeps_its_values(expression, value):
    assert values(spec("risk.Cases"), expression) == [pytest.approx(value)]


def test_only_the_needed_columns_are_read():
    assert values(spec("broken"), "E(x)") == [4.5]


def test_two_tables_join():
    join = {"o": {"data": {"database": "warehouse", "table": "broken"}, "on": {"id": "x"}}}
    assert values(spec("risk.Cases", join=join), "E(o.x | label)") == [6]


def test_a_column_that_is_needed_late_comes_from_the_same_snapshot(server, monkeypatch):
    from safetyspec.models.data.databases.adbc import AdbcTable

    def copy_and_write(*arguments, copy=AdbcTable.copy):
        copied = copy(*arguments)
        server.execute("UPDATE tallies SET site = 'a'")
        return copied

    monkeypatch.setattr(AdbcTable, "copy", copy_and_write)
    (error,) = errors(check({**spec("tallies"), "requirements": ["count >= 1"]}))
    assert error.code == "tallies"


FAILURES = {
    "a refused connection": ({"folder": "no-server"}, "broken", "x", "the connection was refused"),
    "a wrong password": ({"password": "pw-wrong"}, "broken", "x", "the login was refused"),
    "a malformed password": ({"password": "pw-%zz"}, "broken", "x", "its address is malformed"),
    "a missing database": ({"database": "absent"}, "broken", "x", "no database of that name"),
    "a missing table": ({}, "risk.cases", "x", 'has no table "risk.cases"'),
    "a missing schema": ({}, "absent.cases", "x", 'has no table "absent.cases"'),
    "no permission": ({"user": "guest"}, "broken", "x", "this login may not read it"),
    "a query that fails": ({}, "broken", "y", "division by zero"),
    "a view that writes": ({}, "writing", "x", "in a read-only transaction"),
    "a connection lost halfway": ({}, "cut", "x", "the connection was lost"),
}


@pytest.mark.parametrize(("changes", "table", "column", "message"), FAILURES.values(), ids=FAILURES)
def test_a_failure_exits_with_2_and_shows_no_address(
    server, changes, table, column, message, monkeypatch, tmp_path, capfd
):
    if "folder" in changes:
        changes = {"folder": server.folder / changes["folder"]}
    monkeypatch.setenv(VARIABLE, server.address(**changes))
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.chdir(tmp_path)
    data = f"{{data: {{database: warehouse, table: {table}}}}}"
    (tmp_path / "spec.yaml").write_text(f"distributions: {{d: {data}}}\nrequirements: [E({column}) >= 1]\n")
    assert run(["check", "spec.yaml", "-o", "report.json", "-o", "report.html"], Stop()) == 2
    shown = "".join([*capfd.readouterr(), *(path.read_text() for path in tmp_path.glob("report.*"))])
    assert message in shown
    assert '"verdict": "error"' in shown
    assert "pw-" not in shown
    assert str(server.folder) not in shown


def test_a_database_without_a_driver_is_an_error(monkeypatch):
    monkeypatch.setenv(VARIABLE, "nosuchdriver://me:pw-1@/cases")
    (error,) = errors(check({**spec("cases"), "requirements": ["count >= 1"]}))
    assert error.code == "missing-extra"
