"""Files from R, numpy, Spark, pandas and data lakes give the clean file's result, or name the cause."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from safetyspec.core.diagnostics import Fault
from safetyspec.models.data import spellings
from safetyspec.models.data.formats import text
from tests.support import check, errors, values


def zipped(*members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in members:
            archive.writestr(name, "y,x\n1,5\n0,7\n")
    return content.getvalue()


SAME = {
    "R with quotes": '"y" "x"\n"1" 1 5\n"2" 0 7\n',
    "R with named rows": '"y","x"\n"Mazda RX4",1,5\n"Valiant",0,7\n',
    "R with tabs": "y\tx\n2\t1\t5\n9\t0\t7\n",
    "numpy": "# y x\n1.0e+00 5.0e+00\n0.0e+00 7.0e+00\n",
    "numpy with a title": "# run 7, final\n# y,x\n1,5\n0,7\n",
    "a comment as wide as the header": "# run 7, final\ny,x\n1,5\n0,7\n",
    "rows that start with #": "#tag,y,x\n#fun,1,5\nplain,0,7\n",
    "a title above quoted cells": '"Run 7"\n"y","x"\n"1","5"\n"0","7"\n',
    "single quotes": "'y','x'\n1,5\n0,7\n",
    "a tab after each numbered row": "id\ty\tx\n1\t1\t5\t\n2\t0\t7\t\n",
    "backslashes in every row": 't,y,x\n"a \\"b\\", c",1,5\n"\\"d\\" \\\\",0,7\n',
    "no quoting": 't\ty\tx\n"A" is\t1\t5\n"never closed\t0\t7\n',
    "groups above the names": "Truth,Case\ny,x\n1,5\n0,7\n",
    "a code fence": "```csv\ny,x\n1,5\n0,7\n```\n",
    "full-width digits": "y,x\n1,５．０\n0,7\n",
    "a first cell of many lines": 't,y,x\n"' + "a, b\n" * 500 + '",1,5\nc,0,7\n',
    "colour codes": "y,x\n\x1b[32m1\x1b[0m,5\n\x1b[31m0\x1b[0m,7\n",
    "control characters": "t,y,x\na\x08\x07,1,5\nb\x01,0,7\n",
    "half an emoji": '{"t": "\\\\ud83d \\uD83D", "y": 1, "x": 5}\n{"t": "\\ude00", "y": 0, "x": 7}\n',
    "a zip from macOS": zipped("rows/", "rows/a.csv", "__MACOSX/rows/._a.csv"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_with_one_reading_is_read(load, form):
    opened = load(SAME[form], "y x")
    assert (opened.tally("y"), opened.tally("x")) == ({"0": 1, "1": 1}, {"5": 1, "7": 1})


REFUSED = {
    "row names or a last tab": ("y\tx\n1\t1\t\n2\t0\t\n", "row names, or end with a delimiter"),
    "row names or decimal commas": ("x,y\n1,0,5\n2,0,7\n", "has 3 cells, not 2"),
    "two header rows": ("y,x\nclass,kg\n1,5\n0,7\n", "line 2 of rows.csv is a second header row"),
    "units": ("y,x\n-,$\n1,5\n0,7\n", "second header row"),
    "no units above text": ("id,y,x\nunitless,unitless,kg\np,yes,5\nq,no,7\n", "second header row"),
    "a type above categories": ("y,x\nclass,kg\n" + "cat,5\ndog,7\n" * 2, "second header row"),
    "a stray quote among quoted cells": ('"t"\t"y"\n"a" b\t1\n"c"\t0\n', "line 2 of rows.csv has a quote"),
    "two members": (zipped("a.csv", "b.csv"), "holds a.csv and b.csv"),
    "a mark before Windows-1252": (b"\xef\xbb\xbft,y\nZ\xfcrich,1\n", "byte order mark, but holds bytes"),
    "NULs at the end": (b'{"y": 1}\n' + b"\0" * 5000, "ends in NUL bytes"),
    "a cut Arrow file": (b"ARROW1\0\0\xff\xff", "not a whole Arrow file"),
    "a long line": (
        gzip.compress(b"t,y\n" + b"a" * 20_000 + b",1\n"),
        "line 2 of rows.csv is past the limit",
    ),
}


@pytest.mark.parametrize("form", REFUSED)
def test_any_other_is_refused_with_its_cause(load, monkeypatch, form):
    monkeypatch.setattr(text, "LONGEST_ROW", 10_000)
    content, cause = REFUSED[form]
    with pytest.raises(Fault, match=cause):
        load(content, "y x").tally("y")


def test_doubled_returns_are_one_line_end_even_across_chunks(load):
    assert load("y\r\r\n1\r\r\n0\r\r\n", "y").tally("y") == {"0": 1, "1": 1}
    long = "x" * (2**20 + 2) + "\r\r\n"
    assert list(text._chunks(io.StringIO(long, newline="")))[1] == "\r\r\n"


def test_partition_folders_over_text_and_a_pattern_past_temporary_files(load, tmp_path):
    files = {
        "g=a/0.csv": "y,x\n1,5\n\n0,7\n",
        "g=%C3%A9/0.jsonl": '{"y": 1, "x": 5}\n',
        "g=/0.csv": "y,x\n1,5\n",
        "_temporary/g=b/0.csv": "y,x\n1,5\n",
        "_SUCCESS": "",
    }
    for name, content in files.items():
        (tmp_path / "job" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "job" / name).write_text(content)
    assert load(["job/**/*"], "g", missing="keep").tally("g") == {"a": 2, "é": 1, "missing": 1}
    assert load(["job/_temp*/*/*.csv"], "g").tally("g") == {"b": 1}
    (tmp_path / "job/_delta_log").mkdir()
    with pytest.raises(Fault, match="Delta Lake"):
        load(["job/*/*.csv"])


@pytest.mark.parametrize(
    ("cell", "sign", "value"),
    [
        ("-$1,234.50", "$", -1234.5),
        ("$-5", "$", -5),
        ("$ (80.25)", "$", -80.25),
        ("(R$5)", "R$", -5),
        ("7.50 €", "€", 7.5),
        ("(12)", "", -12),
        *((cell, None, None) for cell in ("(-5)", "$5€", "(5", "#5", "<5", "5+", "5 kg", "--$5")),
    ],
)
def test_amounts(cell, sign, value):
    assert (spellings.currency(cell), spellings.number(cell, ".")) == (sign, value)


@pytest.mark.usefixtures("any_size")
def test_money_is_added_up_in_one_currency_only(tmp_path):
    rows = [f'"${n},000.50",{n}.5,${n},$5' for n in range(1, 60)] + ['"($1,000.50)",(2.5),€1,$10']
    (tmp_path / "rows.csv").write_text("\n".join(["paid,booked,mixed,plan", *rows]))
    spec = {"distributions": {"d": {"data": str(tmp_path / "rows.csv")}}}
    found = values(spec, "E(paid)", "min(booked)", 'P(plan = "$10")', "E(plan)")
    assert found == pytest.approx([(1_770_029.5 - 1000.5) / 60, -2.5, 1 / 60, 305 / 60])
    (error,) = errors(check(spec | {"requirements": ["E(mixed) <= 1"]}))
    assert "line 61" in error.message
    assert "another currency" in error.message


@pytest.mark.parametrize(
    ("cell", "plain"),
    [("03-Jan-26", "2026-01-03"), ("3JAN2026", "2026-01-03"), ("31dec99", "1999-12-31"), ("03-Jan-55", "")],
)
def test_dates_of_excel_and_sas(cell, plain):
    assert spellings.day(cell, "month first") == spellings.day(plain, "day first")
    assert spellings.is_day(cell) == bool(plain)


HALVES = np.array([0.9, -0.1, 6e-8, 6.1e-5, 0.25, 0, 2050, 65504], np.float16)
TYPED = pd.DataFrame(
    {
        "half": HALVES,
        "month": pd.PeriodIndex(["1969-12", *["2026-02"] * 6, None], freq="M"),
        "week": pd.period_range("2026-01-01", periods=8, freq="W"),
        "band": pd.arrays.IntervalArray.from_tuples([(0.0, 0.5)] * 7 + [None], closed="left"),
        "wait": pd.to_timedelta(range(8), "s"),
    }
)


@pytest.mark.parametrize("form", ["frame", "arrow", "to_parquet", "to_feather"])
def test_types_are_not_read_as_the_numbers_that_store_them(load, tmp_path, form):
    rows = {"frame": TYPED, "arrow": pa.table(TYPED)}.get(form, ["rows"])
    if form.startswith("to_"):
        getattr(TYPED, form)(tmp_path / "rows")
    opened = load(rows, "half month band", missing="drop")
    assert sorted(map(float, opened.tally("half"))) == sorted(float(str(each)) for each in HALVES)
    assert opened.tally("month") == {"1969-12-01": 1, "2026-02-01": 6}
    assert opened.tally("band") == {"[0.0, 0.5)": 7}
    with pytest.raises(Fault, match="periods of frequency W"):
        opened.tally("week")
    with pytest.raises(Fault, match=r"durations|not a number"):
        opened.schema.check_type("wait", "number")


def test_half_floats_in_polars(load):
    assert load(pl.DataFrame({"x": HALVES[:2]}), "x").tally("x") == {"-0.1": 1, "0.9": 1}


@pytest.mark.parametrize(
    ("roles", "claim", "words"),
    [
        ({}, "min(E(x) by g) <= 1", "3 missing cells, the first on line 2"),
        ({"label": "g", "prediction": "x >= 1"}, "recall >= 0.5", "positive: N or positive: Y"),
        ({"label": "label", "score": "x"}, "auc >= 0.5", "variables are g, x and score"),
    ],
    ids=["all groups", "positive", "no such column"],
)
def test_an_error_names_the_cause(tmp_path, roles, claim, words):
    (tmp_path / "rows.csv").write_text("g,x\nY,\nN,\nY,\nN,1\nY,2\n")
    data = {"data": str(tmp_path / "rows.csv"), **roles}
    (error,) = errors(check({"distributions": {"d": data}, "requirements": [claim]}))
    assert words in f"{error.message} {error.hint}"
