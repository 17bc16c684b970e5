"""Random tables, written by other libraries in their dialects, read back as the values that went in."""

import csv
import datetime
import json
import random
from collections import Counter

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from safetyspec.models.data import profile

TEXTS = ["a b", "c,d", "e;f", 'g"h', '"i" j', "k|l", "é", "#m", "n'o", "p\\q", "r\ts", "t\nu", "😀", "NO"]
NAMES = ["text", "number", "whole", "flag", "day"]


def random_table(chance):
    """Sixty rows, with some missing cells in each column."""
    cells = {
        "text": lambda: chance.choice(TEXTS),
        "number": lambda: chance.uniform(-1, 1) * 10.0 ** chance.randint(-7, 7),
        "whole": lambda: chance.randint(-5000, 5000),
        "flag": lambda: chance.random() < 0.5,
        "day": lambda: datetime.date(2026, 1, 1) + datetime.timedelta(chance.randint(-400, 400)),
    }
    names = chance.sample(NAMES, len(NAMES))
    return {name: [None if chance.random() < 0.05 else cells[name]() for _ in range(60)] for name in names}


def by_pandas(method, **options):
    def write(table, path):
        getattr(pd.DataFrame(table).astype({"whole": "Int64"}), method)(path, **options)

    return write


def by_polars(method, **options):
    return lambda table, path: getattr(pl.DataFrame(table), method)(path, **options)


def by_duckdb(options):
    def write(table, path):
        with duckdb.connect() as connection:
            connection.register("rows", pa.table(table))
            connection.execute(f"COPY rows TO '{path}' ({options})")

    return write


def by_csv(newline="", **dialect):
    def write(table, path):
        with path.open("w", newline=newline, encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([table, *zip(*table.values(), strict=True)])

    return write


def by_json(table, path):
    rows = (dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))


WRITERS = {
    "pandas.csv": by_pandas("to_csv"),
    "pandas-european.csv": by_pandas("to_csv", sep=";", decimal=",", index=False, encoding="utf-8-sig"),
    "pandas-like-r.txt": by_pandas("to_csv", sep=" ", index_label=False, quoting=csv.QUOTE_ALL, na_rep="NA"),
    "pandas.csv.zip": by_pandas("to_csv", index=False),
    "pandas.feather": by_pandas("to_feather"),
    "pandas.parquet": by_pandas("to_parquet"),
    "polars.tsv": by_polars("write_csv", separator="\t", quote_style="non_numeric"),
    "polars.jsonl": by_polars("write_ndjson"),
    "polars.arrow": by_polars("write_ipc", compression="zstd"),
    "polars.arrows": by_polars("write_ipc_stream"),
    "duckdb.csv.zst": by_duckdb("FORMAT csv, DELIMITER '|', NULLSTR '\\N'"),
    "duckdb-like-spark.csv": by_duckdb("FORMAT csv, ESCAPE '\\'"),
    "duckdb.json": by_duckdb("FORMAT json, ARRAY true"),
    "duckdb.parquet": by_duckdb("FORMAT parquet"),
    "stdlib.tsv": by_csv(dialect="excel-tab"),
    "stdlib-unix.csv": by_csv(dialect="unix"),
    "stdlib-windows.csv": by_csv(newline="\r\n"),
    "stdlib.jsonl": by_json,
}


def counts(opened, name):
    variable = opened.variables[name]
    term = {"text": variable.term, "day": variable.date}.get(name, variable.number)
    joint = opened.ask("joint", [term])
    values = [variable.label(key) if name in ("text", "day") else key for key in joint.keys[:, 0]]
    return dict(zip(values, joint.counts, strict=True))


@pytest.mark.parametrize("path", ["held whole", "scanned"])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_random_table_reads_back(load, tmp_path, monkeypatch, writer, path):
    if path == "scanned":
        monkeypatch.setattr(profile, "SAMPLE", 40)
        monkeypatch.setattr(profile, "FEW", 20)
    table = random_table(random.Random(writer + path))
    WRITERS[writer](table, tmp_path / writer)
    opened = load([writer], NAMES, missing="drop")
    assert opened.ask("size").rows == 60
    for name, cells in table.items():
        written = Counter(str(cell) if name == "day" else cell for cell in cells if cell is not None)
        assert counts(opened, name) == written, name
