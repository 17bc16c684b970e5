"""What is refused before Spark starts, and so needs neither pyspark nor Java."""

import sys

import pyarrow as pa
import pytest

import safetyspec


@pytest.mark.parametrize(
    ("distribution", "options", "code"),
    [
        ("{data: rows.csv}", {"engine": "spark"}, "not-parquet"),
        ("{data: cut.parquet}", {"engine": "spark"}, "bad-data"),
        ("{data: {table: scores}}", {}, "missing-extra"),
        ("{data: {table: scores}}", {"engine": "duckdb"}, "wrong-engine"),
        ("{data: rows.csv}", {"engine": "spark", "data": {"d": pa.table({"x": [1]})}}, "wrong-engine"),
    ],
)
def test_refused(tmp_path, monkeypatch, write_spec, distribution, options, code):
    monkeypatch.setitem(sys.modules, "pyspark.sql", None)
    (tmp_path / "rows.csv").write_text("x\n1\n")
    (tmp_path / "cut.parquet").write_bytes(b"PAR1\x15")
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check(write_spec(distribution, "E(x) = 1"), **options)
    assert [found.code for found in raised.value.diagnostics] == [code]
