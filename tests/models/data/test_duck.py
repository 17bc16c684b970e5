import os
import signal
import tempfile
import threading

import pytest

import safetyspec
from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from tests.support import values


def test_no_extension_is_fetched(tmp_path):
    settings = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert DuckDB(tmp_path).run(settings)["value"].tolist() == ["false", "false"]


def test_running_out_of_room_is_a_fault(tmp_path):
    engine = DuckDB(tmp_path)
    engine.connection.execute("SET memory_limit = '1MB'")
    with pytest.raises(Fault, match="more memory or disk"):
        engine.run("SELECT len(list(range)) FROM range(10000000)")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_during_a_scan_leaves_nothing_behind(tmp_path, monkeypatch):
    scratch, run = tmp_path / "scratch", DuckDB.run
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "rows.csv").write_text("x\n1\n", encoding="utf-16")
    (tmp_path / "spec.yaml").write_text("distributions: {d: {data: rows.csv}}\nrequirements: [count = 1]")

    def endless(engine, query):
        assert any(path.is_file() for path in scratch.rglob("*"))
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        return run(engine, "SELECT sum(hash(range)) FROM range(100000000000)")

    monkeypatch.setattr(DuckDB, "run", endless)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with pytest.raises(KeyboardInterrupt):
        safetyspec.check(tmp_path / "spec.yaml")
    signal.signal(signal.SIGINT, handler)
    assert not list(scratch.iterdir())


def test_no_optimizer_writes_out_a_chain_of_definitions(tmp_path):
    """Each reads the one before it twice, so a planner that inlines them does not finish."""
    (path := tmp_path / "rows.csv").write_text("g,x0\n" + "".join(f"{n % 2},{n}.5\n" for n in range(6000)))
    chain = {f"x{n + 1}": f"if(g, x{n} + 1, x{n} / 2)" for n in range(9)}
    spec = {"distributions": {"d": {"data": str(path), "define": chain}}}
    assert values(spec, "max(E(x9) by g)") == [3000.5 + 9]
