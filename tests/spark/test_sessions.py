"""Where the session comes from, how it is left, and what is said when there is none to be had."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import safetyspec

pytestmark = pytest.mark.spark

SECRET = "s3cr3t-t0ken"


@pytest.fixture
def spec(tmp_path, write_spec):
    pq.write_table(pa.table({"x": [1, 2, 6]}), tmp_path / "rows.parquet")
    return write_spec("{data: rows.parquet}", "E(x) = 3")


def command(spec, **environment):
    """A process of its own, in which no session is active."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SPARK_")}
    program = Path(sys.executable).with_name("safetyspec")
    return subprocess.run(
        [program, "check", spec.name, "--engine", "spark", "--format", "json"],
        cwd=spec.parent,
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=180,
    )


def assert_refused(done, code):
    assert (done.returncode, f'"{code}"' in done.stdout) == (2, True), done
    assert SECRET not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_local_session_leaves_no_trace(spec, tmp_path_factory):
    scratch, before = tmp_path_factory.mktemp("scratch"), set(spec.parent.iterdir())
    done = command(spec, TMPDIR=str(scratch))
    assert (done.returncode, done.stderr, json.loads(done.stdout)["verdict"]) == (0, "", "pass")
    assert set(spec.parent.iterdir()) == before
    assert not list(scratch.iterdir())


def test_spark_remote_needs_no_java(spec, connect, port, tmp_path):
    done = command(spec, SPARK_REMOTE=f"sc://127.0.0.1:{port}/;x-key={SECRET}", JAVA_HOME=str(tmp_path))
    assert (done.returncode, done.stderr, json.loads(done.stdout)["verdict"]) == (0, "", "pass")
    assert SECRET not in done.stdout


def test_no_java(spec, tmp_path):
    assert_refused(command(spec, JAVA_HOME=str(tmp_path)), "no-java")


@pytest.mark.parametrize(
    "address", ["sc://127.0.0.1:{}/;token={}", "sc://127.0.0.1:{}/;{}", "127.0.0.1:{}/{}"]
)
def test_a_refused_connection_or_a_bad_address(spec, address):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = command(spec, SPARK_REMOTE=address.format(deaf.getsockname()[1], SECRET))
    assert_refused(done, "spark-connection")


def test_a_connection_that_is_lost_during_a_query(spec, connect, port):
    def relay(listener):
        with (
            listener,
            listener.accept()[0] as client,
            socket.create_connection(("127.0.0.1", port)) as server,
        ):
            threading.Thread(target=answer, args=(server, client), daemon=True).start()
            while (sent := client.recv(65536)) and b"SELECT" not in sent:
                server.sendall(sent)
            asked.append(sent)
            server.shutdown(socket.SHUT_RDWR)

    def answer(server, client):
        with suppress(OSError):
            while received := server.recv(65536):
                client.sendall(received)

    listener, asked = socket.create_server(("127.0.0.1", 0)), []
    address = f"sc://127.0.0.1:{listener.getsockname()[1]}/;x-key={SECRET}"
    threading.Thread(target=relay, args=(listener,), daemon=True).start()
    assert_refused(command(spec, SPARK_REMOTE=address), "spark-connection")
    assert b"SELECT" in asked[0]


def test_the_session_is_left_as_it_was_found(spark, spec):
    def state():
        return spark.conf.getAll, spark.sql("SHOW VIEWS").collect(), frame.storageLevel, dict(os.environ)

    frame = spark.sql("SELECT * FROM VALUES (1), (2), (6) AS t(x)").cache()
    before = state()
    assert safetyspec.check(spec, data={"d": frame}).passed
    assert state() == before
    assert frame.unpersist().count() == 3


def test_a_table_of_the_catalog(classic, write_spec):
    classic.sql("CREATE DATABASE risk")
    classic.sql("CREATE TABLE risk.scores USING parquet AS SELECT id AS x FROM range(7)")
    classic.range(7).toDF("x").createTempView("`odd-name; --`")
    for name in ("risk.scores", "`risk`.`scores`", "odd-name; --"):
        assert safetyspec.check(write_spec(f"{{data: {{table: '{name}'}}}}", "E(x) = 3")).passed
    for name in ("risk.absent", "risk.scores WHERE x > 1", "(SELECT 3 AS x)", "${env:HOME}", "`"):
        with pytest.raises(safetyspec.SpecError, match="missing-table"):
            safetyspec.check(write_spec(f"{{data: {{table: '{name}'}}}}", "E(x) = 3"))


@pytest.mark.usefixtures("classic")
@pytest.mark.parametrize(
    ("name", "column", "code"), [("more.parquet", "y", "missing-column"), ("_more.parquet", "x", "bad-data")]
)
def test_no_file_is_passed_over(spec, write_spec, name, column, code):
    pq.write_table(pa.table({column: [9]}), spec.with_name(name))
    with pytest.raises(safetyspec.SpecError, match=code):
        safetyspec.check(write_spec("{data: '*.parquet', missing: drop}", "E(x) = 3"), engine="spark")


def test_a_frame_that_fails_is_an_error(spark, spec, monkeypatch):
    monkeypatch.setenv("SPARK_REMOTE", f"sc://127.0.0.1/;token={SECRET}")
    frame = spark.range(3).selectExpr(f"CASE WHEN id < 2 THEN id ELSE raise_error('no {SECRET}') END AS x")
    with pytest.raises(safetyspec.SpecError, match="USER_RAISED") as raised:
        safetyspec.check(spec, data={"d": frame})
    assert SECRET not in str(raised.value)
