"""Footers against what pyarrow reads, for files of several writers."""

from contextlib import closing
from datetime import datetime
from io import BytesIO

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.formats import footers

WRITERS = {
    "pyarrow": pq.write_table,
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "duckdb": lambda table, path: duckdb.connect().from_arrow(table).write_parquet(str(path)),
}


@pytest.fixture
def read(tmp_path):
    def footers_and_rows(paths):
        outlines = [footers.outline(BytesIO(path.read_bytes()), path, path.name) for path in paths]
        return list(zip(footers.read(outlines, engine), (each.rows for each in outlines), strict=True))

    with closing(DuckDB(tmp_path)) as engine:
        yield footers_and_rows


def written(folder, tables, write=pq.write_table):
    paths = [folder / f"{index}.parquet" for index in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        write(table, path)
    return paths


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_each_file_has_its_own_number_of_rows(tmp_path, read, write):
    sizes = [0, 1, 11, 63, 64, 8192, 20_000]
    tables = [pa.table({"x": pa.array(range(size), pa.int64())}) for size in sizes]
    assert [rows for _, rows in read(written(tmp_path, tables, write))] == sizes


def test_files_share_a_footer_only_if_they_are_alike(tmp_path, read):
    noon = [datetime(2026, 1, 1, 12)]
    tables = [
        pa.table({"x": [1]}),
        pa.table({"x": [2, 3]}),
        pa.table({"x": [1.0]}),
        pa.table({"y": [1]}),
        pa.table({"x": pa.array(noon, pa.timestamp("us", "Asia/Tokyo"))}),
        pa.table({"x": pa.array(noon, pa.timestamp("us", "Asia/Dubai"))}),
    ]
    paths = written(tmp_path, tables)
    found = [footer for footer, _ in read(paths)]
    assert [found.index(each) for each in found] == [0, 0, 2, 3, 4, 5]
    entries = [pq.read_metadata(path).metadata[b"ARROW:schema"].decode() for path in paths]
    assert [each.arrow for each in found] == entries


@pytest.mark.parametrize(
    "spoil",
    [lambda raw: raw[:-20], lambda raw: raw[-40:], lambda raw: raw[:-8] + b"\x03\0\0\0PAR1"],
    ids=["its end lost", "its start lost", "a wrong length"],
)
def test_a_broken_file_is_named(tmp_path, read, spoil):
    paths = written(tmp_path, [pa.table({"x": [1]})] * 3)
    paths[1].write_bytes(spoil(paths[1].read_bytes()))
    with pytest.raises(Fault, match=r"1\.parquet is not a whole Parquet file"):
        read(paths)


@pytest.mark.parametrize("kind", ["float64", "float32"])
def test_a_nan_is_missing_although_the_statistics_leave_it_out(tmp_path, load, kind):
    scores = np.random.default_rng(0).random(9_000).astype(kind)
    scores[8_000] = np.nan
    pq.write_table(pa.table({"x": scores}), tmp_path / "rows.parquet")
    with pytest.raises(Fault, match="1 missing cell, on row 8001"):
        rows = load(["rows.parquet"], "x")
        rows.ask("expect", [rows.variables["x"].term])


def test_wrong_statistics_change_no_count(tmp_path, load):
    written = BytesIO()
    pq.write_table(pa.table({"x": np.arange(9_000) % 3 * 1000}), written)
    footer = len(written.getvalue()) - 8 - int.from_bytes(written.getvalue()[-8:-4], "little")
    body, tail = written.getvalue()[:footer], written.getvalue()[footer:]
    (file := tmp_path / "rows.parquet").write_bytes(
        body + tail.replace((2000).to_bytes(8, "little"), bytes(8))
    )
    assert pq.read_metadata(file).row_group(0).column(0).statistics.max == 0
    assert load(["rows.parquet"], "x").tally("x") == {"0": 3_000, "1000": 3_000, "2000": 3_000}
