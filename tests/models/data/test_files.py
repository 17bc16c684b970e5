"""Files as people save them read like clean ones, and a bad one gets its line."""

import bz2
import csv
import errno
import gzip
import io
import os
import random
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from safetyspec.core.diagnostics import Fault
from safetyspec.spec.bind.interface import Options

CLEAN = "y,place,amount\n1,Zürich,1250.5\n0,NO,80.25\n1,#4,3000\n1,O'Hare,12\n"
PLACES = {"#4": 1, "NO": 1, "O'Hare": 1, "Zürich": 1}
AMOUNTS = {"12": 1, "80.25": 1, "1250.5": 1, "3000": 1}
EUROPE = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons": EUROPE,
    "thousands": EUROPE.replace("1250", "1.250").replace("3000", "3\u00a0000"),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.50"').replace("3000", '"3,000"'),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   ").replace("\n", " \n"),
    "space before quote": CLEAN.replace(",", ",  ").replace("NO", '"NO"'),
    "sep line": "sep=;\n" + EUROPE,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2 -1": bz2.compress(CLEAN.encode(), 1),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": 'Results, "final" run\n\n' + CLEAN,
    "padded title": "Results,,\nExported,2026-01-02,\n,,\n" + CLEAN,
    "comment": '# "half a quote\n' + CLEAN,
    "group names": "Truth,Case,\n" + CLEAN,
    "blank rows": CLEAN.replace("25\n", "25\n\n  \n,,\n") + ",,\n\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "shouting": CLEAN.replace("y,place", " Y ,PLACE"),
    "equal twins": "".join(f"{line},{line.split(',')[0]}\n" for line in CLEAN.splitlines()),
    "line break in a cell": "".join(f'{line},"two\nlines"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_reads_like_a_clean_one(load, form):
    opened = load(SAVED[form], "y place amount")
    assert [opened.tally(name) for name in ("y", "place", "amount")] == [{"0": 1, "1": 3}, PLACES, AMOUNTS]


@pytest.mark.parametrize("seed", range(30))
def test_random_dialects(load, seed):
    chance = random.Random(seed)
    delimiter, width = chance.choice(",;\t|"), chance.randint(2, 5)
    mark = chance.choice(".,")
    texts = ["a b", "c,d", "e;f", 'g"h', "i|j", "é", "#k", "l'm"]
    rows = [
        [f"{chance.randint(0, 99)}{mark}5", *(chance.choice(texts) for _ in range(width - 1))]
        for _ in range(chance.randint(1, 12))
    ]
    file = io.StringIO(newline="")
    ending, quoting = chance.choice(["\n", "\r\n", "\r"]), chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(file, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    if chance.random() < 0.4:
        writer.writerows([[chance.choice(["Run 7", "A, B; C"]), *[""] * chance.choice([0, width - 1])], []])
    writer.writerow(["x", *(f"name {index}" for index in range(1, width))])
    for row in rows:
        writer.writerows([row] + [[]] * (chance.random() < 0.1))
    opened = load(file.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), "x")
    assert opened.tally("x") == Counter(row[0].replace(",", ".") for row in rows)
    assert opened.tally("name 1") == Counter(row[1] for row in rows)


GOOD = "a,b\n" + "1,x\n" * 100


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "1,x,3\n1,x\n", "line 102 of rows.csv has 3 cells, not 2"),
        (GOOD + "1,x,\n1,x\n", "line 102 of rows.csv has 3 cells, not 2"),
        (GOOD + "1,x,\n1\n", "line 102 of rows.csv has 3 cells, not 2"),
        (GOOD + "\n1", "line 103 of rows.csv has 1 cell, not 2"),
        ("a,b\n1,x,3\n1,y,4\n", "line 2 of rows.csv has 3 cells"),
        ("a\n" + "1\n" * 9 + "1,2\n", "line 11 of rows.csv has 2 cells"),
        (GOOD + GOOD, "line 102 of rows.csv repeats the header"),
        (GOOD + '"a","b"\n1,x\n', "line 102 of rows.csv repeats the header"),
        (GOOD + "A, B\n1,x\n", "line 102 of rows.csv repeats the header"),
        (GOOD + '1,"x\n0,y"\n', "line 102 of rows.csv opens a quote"),
        (GOOD + '1,"x\n0,y\n', "line 102 of rows.csv has a quote"),
        (GOOD + "Total,100\n", "line 102 of rows.csv is a row of totals"),
        ("1,2\n3,4\n", "line 1 of rows.csv holds numbers, not a header"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("a,b,a\n1,x,1\n1,x,0\n", 'named "a", and they differ on line 3'),
        (gzip.compress(GOOD.encode())[:-9], "cut short"),
        (b"\x00\x01\x02", "not text"),
        (b"a,b\n1,\x81\x8d\n", "not windows-1252"),
        (b"PAR1\x15 cut short", "not a whole Parquet file"),
        (b"PK\x03\x04 cut short", "as a workbook"),
        ('{"a": 1}\n\n{"a": \n', "line 3 of rows.csv is not JSON"),
        ('{"a": 1, "a": 1}\n{"a": 1, "b": 1, "a": 0}\n', 'named "a", and they differ on line 2'),
        ('{"a": ' + "1" * 5000 + "}\n{", "line 2 of rows.csv is not JSON"),
        ('{"a": 1}\n[1]\n', "line 2 of rows.csv is not a JSON object"),
        ('{"a": 1}\n\n{"b": 1}\n', "1 missing cell, on line 3"),
        ("a\n1\n\n0\n\n\n", "1 missing cell, on line 3"),
        ('Title\n\na,b\n1,"x\ny"\n\nNA,z\n', "1 missing cell, on line 7"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_bad_file_is_refused_with_its_line(load, content, message):
    with pytest.raises(Fault, match=message):
        load(content, "a").tally("a")


@pytest.mark.parametrize("cell", ['""', "Note"], ids=["empty cells", "cells that are a column's name"])
def test_a_wide_row_that_is_like_the_header_until_its_last_cell_is_a_case(load, cell):
    header = ['""', "Note", *(f"c{index}" for index in range(60)), "a"]
    rows = [header, *[["7"] * 62 + ["1"]] * 3, ["7"] * 61 + ["a note", "1"], [cell] * 62 + ["0"]]
    assert load("".join(",".join(row) + "\n" for row in rows), "a").tally("a") == {"1": 4, "0": 1}


@pytest.mark.parametrize(
    "row",
    [["x", 1, "yes\n"], ["\nx", 1, "yes"], ["x", 1, 'a \\"\n\n']],
    ids=["ends the last cell", "starts the first cell", "follows a backslash and a quote"],
)
def test_a_line_break_at_the_edge_of_a_row_swallows_nothing(load, row):
    csv.writer(text := io.StringIO()).writerows([["b", "a", "c"], ["y", 0, "no"], row, ["z", 0, "no"]])
    assert load(text.getvalue(), "a").tally("a") == {"0": 2, "1": 1}


def test_keys_override_what_is_detected(load):
    content = "note\n1:Ж\n0:Ж\n".encode("cp1251")
    opened = load(content, "a b", skip=1, columns=("a", "b"), delimiter=":", encoding="cp1251")
    assert opened.tally("b") == {"Ж": 2}


def test_one_column(load):
    assert load("x\n0,5\n1,25\n", "x").tally("x") == {"0.5": 1, "1.25": 1}
    assert load("home town\nNew York\nLos Angeles\n", ["home town"]).ask("size").rows == 2


def test_several_files(load, tmp_path):
    (tmp_path / "y=1").mkdir()
    (tmp_path / "y=1/run[1].csv").write_text("y,g\n0,a\n")
    (tmp_path / "y=1/run1.csv").write_text("G;Y\nb;1\nb;1\n")
    (tmp_path / "y=1/_SUCCESS").touch()
    pq.write_table(pa.table({"y": [True]}), tmp_path / "more.parquet")
    assert load(["y=1/run[1].csv"], "y").tally("y") == {"0": 1}
    for files in (["y=1/*.csv"], ["y=1"], ["y=1/run1.csv", "y=1/../y=1/run*"]):
        assert load(files, "y g").tally("g") == {"a": 1, "b": 2}
    mixed = load(["y=1", "more.parquet"], "y g")
    assert mixed.tally("y") == {"0": 1, "1": 3}
    with pytest.raises(Fault, match='parquet has no column "G"'):
        mixed.tally("g")
    for missing in ("y=1/*.tsv", "absent.csv", "x" * 300, "a\0/*.csv"):
        with pytest.raises(Fault, match="no file"):
            load([missing])


def test_a_json_array_that_is_cut_short_is_refused(load):
    with pytest.raises(Fault, match=r"line 3 of rows\.json is not JSON"):
        load('[\n{"a": 1},\n{"a": 0},\n', name="rows.json")


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names of any bytes")
def test_no_file_of_a_folder_is_lost_or_mistaken(load, tmp_path):
    names = ["rows/a\\b[1].csv", "rows/a/b[1].csv", os.fsdecode(b"rows/\xe9.csv"), "rows/_k=1/c", "other/d"]
    for number, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"x\n{number}\n")
    (tmp_path / "rows/linked").symlink_to("../other")
    (tmp_path / "rows/loop").symlink_to(".")
    assert load(["rows"], "x").tally("x") == dict.fromkeys("01234", 1)


def test_a_table_with_a_log_is_not_read_as_a_folder(load, tmp_path):
    (tmp_path / "rows/_delta_log").mkdir(parents=True)
    pq.write_table(pa.table({"x": [1]}), tmp_path / "rows/part-0.parquet")
    with pytest.raises(Fault, match="rows is a Delta Lake table"):
        load(["rows"])


def test_a_full_disk_is_a_fault_also_when_a_file_is_tidied_late(load, monkeypatch):
    def writer(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(csv, "writer", writer)
    with pytest.raises(Fault, match="more memory or disk"):
        load("a,b\n1,x\n\n0,y\n", "a")


def test_whole_numbers_in_one_file_and_fractions_in_another(load, tmp_path):
    for name, value in (("a", 1), ("b", 1.234)):
        pq.write_table(pa.table({"x": [value]}), tmp_path / f"{name}.parquet")
    assert load(["*.parquet"], "x", decimal=",").tally("x") == {"1": 1, "1.234": 1}


def test_the_folders_of_a_partitioned_table_are_columns(load, tmp_path):
    rows = pa.table({"x": [1, 2, 3, 4], "year": [2025, 2026, 2026, 2026], "g": ["a/b", "007", "007", None]})
    pq.write_to_dataset(rows, tmp_path / "rows", partition_cols=["year", "g"])
    opened = load(["rows"], "year g", missing="keep")
    assert opened.tally("year") == {"2025": 1, "2026": 3}
    assert opened.tally("g") == {"007": 2, "a/b": 1, "missing": 1}
    (tmp_path / "x=9").mkdir()
    pq.write_table(rows[:1], tmp_path / "x=9/rows.parquet")
    assert load(["x=9"], "x").tally("x") == {"1": 1}


def test_nested_fields_and_types(load, tmp_path):
    lines = '{"judge": {"verdict": "safe", "a/b": 1}}\n' * 2 + '{"judge": {"verdict": null}, "late": true}\n'
    opened = load(lines, name="rows.jsonl", missing="drop")
    assert (opened.tally("judge.verdict"), opened.tally("late")) == ({"safe": 2}, {"true": 1})
    times = pd.to_datetime(["2026-11-01 23:30"] * 2)
    typed = {"judge": [{"verdict": "safe"}] * 2, "at": times, "utc": times.tz_localize("UTC"), "v": [1, 0]}
    pq.write_table(pa.table(typed).append_column("V", [[1, 1]]), tmp_path / "rows.parquet")
    opened = load(["rows.parquet"])
    assert opened.tally("judge.verdict") == {"safe": 2}
    assert opened.tally("at") == opened.tally("utc") == {"2026-11-01": 2}
    with pytest.raises(Fault, match="differ on row 2 of rows"):
        opened.tally("v")


def test_a_frame_with_an_index_mixed_objects_and_gaps(load):
    values = pd.array([1] * 3000 + [0.4, None], dtype=object)
    frame = pd.DataFrame({"x": values, 7: pd.Categorical(["u"] * 3002)}).rename_axis("id")
    opened = load(frame, "x", missing="drop")
    assert list(opened.variables) == ["id", "x", "7"]
    assert opened.tally("x") == {"0.4": 1, "1": 3000}
    with pytest.raises(Fault, match="cannot read rows from a dict"):
        load({"x": [1]})


def test_sheets(load, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "nothing here")
        sheet = book.add_worksheet("Rows")
        for row, cells in {0: ["Results"], 2: ["x", "y"], 3: [1.234, True], 5: [2, None]}.items():
            sheet.write_row(row, 0, cells)
    opened = load(["book.xlsx"], "x y", sheet="rows")
    assert opened.tally("x") == {"1.234": 1, "2": 1}
    with pytest.raises(Fault, match="on row 6 of book"):
        opened.tally("y")
    for keys, message in [({}, "has the sheets Notes and Rows"), ({"sheet": "Row"}, 'no sheet "Row"')]:
        with pytest.raises(Fault, match=message):
            load(["book.xlsx"], **keys)
    with pytest.raises(Fault, match='"sheet" means nothing for CSV'):
        load(CLEAN, sheet="Rows")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(Fault, match="excel extra"):
        load(["book.xlsx"])


def test_a_replacement_is_relative_to_the_working_folder(load, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    Path("other.csv").write_text(CLEAN)
    assert load(Path("other.csv"), "y").ask("size").rows == 4
    assert [path.name for path in Path().iterdir()] == ["other.csv"]


def test_unopened_data_keeps_what_is_declared(load):
    opened = load(["absent.csv"], variables={"Grade": ["a", "b"]}, options=Options(open_data=False))
    assert opened.schema.unread
    assert opened.variables["grade"].outcomes.names == ("a", "b")
    assert opened.variables["anything"].unread
