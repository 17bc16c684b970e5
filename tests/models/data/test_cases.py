"""Which rows of a file are cases: not tallies, totals, rules, headers or rows that are there twice."""

import gzip
import os

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

import safetyspec
from safetyspec.api.checking import lint_all
from safetyspec.api.evaluating import evaluate
from safetyspec.core.diagnostics import Fault
from safetyspec.spec.bind.interface import Options


@pytest.fixture
def spec(tmp_path):
    """Write `rows.csv`, and a spec whose distribution `d` reads it."""

    def write(rows, *claims, keys="", more=""):
        (tmp_path / "rows.csv").write_text(rows)
        path = tmp_path / "spec.yaml"
        listed = "".join(f"  - {claim}\n" for claim in claims)
        path.write_text(f"distributions:\n  d: {{data: rows.csv, {keys}}}\n{more}\nrequirements:\n{listed}")
        return path

    return write


def results(path, **options):
    return safetyspec.check(path, **options).results


def refusal(path, **options):
    with pytest.raises(safetyspec.SpecError) as raised:
        safetyspec.check(path, **options)
    return next(found for found in raised.value.diagnostics if found.level == "error")


def numbered(header, row):
    return header + "\n" + "".join(row.format(i=i, odd=i % 2) + "\n" for i in range(60))


TALLIES = "label,prediction,n\n1,1,900\n1,0,5\n0,1,5\n0,0,90\n"


@pytest.mark.parametrize("name", ["count", "N", "Freq", "frequency"])
def test_tallies_are_not_one_case_each(spec, name):
    found = refusal(spec(TALLIES.replace(",n\n", f",{name}\n"), "P(label) <= 0.5"))
    assert found.code == "tallies"
    assert f"count: {name}" in found.hint
    assert "count: none" in found.hint


def test_the_statistic_count_does_not_read_a_column_of_tallies(spec):
    assert refusal(spec(TALLIES.replace(",n\n", ",count\n"), "count <= 5")).code == "tallies"


@pytest.mark.parametrize(("keys", "value"), [("count: n", 0.905), ("count: none", 0.5), ("weight: n", 0.905)])
def test_a_key_settles_tallies(spec, keys, value):
    path = spec(TALLIES, "P(label) <= 0.5", keys=keys)
    assert results(path)[0].value == pytest.approx(value)
    assert {found.level for found in lint_all([path], Options()).specs[0].diagnostics} <= {"note"}


def test_eval_refuses_tallies_unless_it_reads_them(spec):
    path = spec(TALLIES, "P(label) <= 0.5")
    assert [found.code for found in evaluate(path, ["P(label)"], Options()).diagnostics] == ["tallies"]
    assert evaluate(path, ["E(n)"], Options()).answers[0].value == 250


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(numbered("a,n", "{i},7") + "59,3\n", id="a late repeat"),
        pytest.param(numbered("a,n", "{i},7") + "60,0.5\n", id="a late fraction"),
        pytest.param(numbered("a,n", "{i},1"), id="all ones"),
        pytest.param(numbered("a,promptId,n", "{i},{i},7"), id="an id"),
    ],
)
def test_cases_with_a_column_named_like_a_count(load, monkeypatch, rows):
    monkeypatch.setattr("safetyspec.models.data.tallies.SAMPLE", 40)
    assert load(rows, "a").ask("size").rows == rows.count("\n") - 1


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_tallies_in_a_frame(load, form):
    with pytest.raises(Fault, match="how many cases"):
        load(form({"age": list(range(60)), "n": [3] * 60}), "age")


def test_tallies_in_each_of_two_files(load, tmp_path):
    (tmp_path / "monday.csv").write_text(TALLIES)
    (tmp_path / "tuesday.csv").write_text(TALLIES)
    with pytest.raises(Fault, match="how many cases"):
        load(["*.csv"], "label")


NORTH = "north,ok,40\nnorth,bad,10\n"
SOUTH = "south,ok,45\nsouth,bad,6\n"
TOTALS = {
    "first": ("Total,,101\n" + NORTH + SOUTH, 2),
    "subtotals": (NORTH + "north,Subtotal,50\n" + SOUTH + "south,Subtotal,51\n", 4),
    "subtotals at the end": (NORTH + SOUTH + "north,All,50\nsouth,All,51\n", 6),
    "one subtotal": (NORTH + SOUTH + "south,Subtotal,51\nwest,ok,3\n", 6),
    "a spreadsheet's": (NORTH + "north Total,,50\n" + SOUTH + "south Total,,51\n", 4),
    "thousands": ('TOTAL,all,"2,100"\nnorth,ok,"1,200"\nsouth,ok,900\n', 2),
}


@pytest.mark.parametrize("form", TOTALS)
def test_a_row_of_totals_is_refused_wherever_it_stands(load, form):
    rows, line = TOTALS[form]
    with pytest.raises(Fault, match=rf"line {line} of rows\.csv is a row of totals"):
        load("site,result,cases\n" + rows, "cases")


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("after", ["", "\n"], ids=["scanned in place", "tidied"])
def test_a_subtotal_in_a_large_file_and_an_unread_column(load, after):
    rows = numbered("site,amount", "s{i},{i}") + f"Subtotal,{sum(range(60))}\n{after}west,7\n"
    with pytest.raises(Fault, match=r"line 62 of rows\.csv is a row of totals"):
        load(rows, "amount")


@pytest.mark.usefixtures("large")
def test_totals_in_large_typed_files(load, tmp_path):
    frame = pd.DataFrame({"site": ["north"] * 60 + ["Total"], "amount": [2] * 60 + [120]})
    with pytest.raises(Fault, match=r"line 61 of rows\.jsonl is a row of totals"):
        load(frame.to_json(orient="records", lines=True), "amount", name="rows.jsonl")
    frame.to_parquet(tmp_path / "rows.parquet")
    for keys in ({"words": "site"}, {"count": "amount"}):
        with pytest.raises(Fault, match=r"row 61 of rows\.parquet is a row of totals"):
            load(["rows.parquet"], **keys)


def test_the_margins_of_pandas(load):
    cases = pd.DataFrame({"site": list("aaabbbb"), "result": list("xxyxyyy")})
    table = pd.crosstab(cases.site, cases.result, margins=True)
    long = table.stack().rename("cases").reset_index()
    summed = pd.DataFrame({"x": [3, 4]})
    summed.loc["Total"] = summed.sum()
    for rows in (table, table.to_csv(), long, long.to_csv(index=False), long[long.site != "All"], summed):
        with pytest.raises(Fault, match="is a row of totals"):
            load(rows, "x cases")


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param("kind,x\npartial,40\ntotal,900\npartial,60\n", id="no sum"),
        pytest.param("kind,x\nall,1\nsome,1\nsome,0\n", id="zeros and ones"),
        pytest.param("kind,x\nall,3\nall,3\nsome,2\nsome,1\nsome,3\n", id="equal sums of ratings"),
        pytest.param("id,kind,x\n1,a,0\n2,b,0\n3,all,0\n", id="ids"),
    ],
)
def test_an_outcome_named_like_a_total_is_a_case(load, rows):
    assert load(rows, "kind x").ask("size").rows == rows.count("\n") - 1


@pytest.mark.parametrize("where", ["site != Total", "site = Total"])
def test_where_may_part_totals_from_their_rows(spec, where):
    rows = "site,cases\nTotal,100\nnorth,60\nsouth,30\nwest,10\n"
    assert results(spec(rows, "count >= 150", keys=f"count: cases, where: {where}"))[0].value == 100
    assert refusal(spec(rows, "count >= 150", keys="count: cases, where: site != west or cases > 0"))


@pytest.mark.usefixtures("large")
def test_an_ordinary_file_gets_no_further_scan(load, queries):
    load(numbered("site,x", "Allen is totally small{odd},{i}"), "x")
    assert len(queries) == 2  # the first rows, and the survey


@pytest.mark.parametrize("pattern", ["rows", "rows/a*"])
def test_a_file_beside_its_compressed_copy(load, tmp_path, pattern):
    (tmp_path / "rows").mkdir()
    (tmp_path / "rows/a.csv").write_text("x\n1\n")
    (tmp_path / "rows/a.csv.gz").write_bytes(gzip.compress(b"x\n1\n"))
    with pytest.raises(Fault, match=r"a\.csv and rows.a\.csv\.gz are one file twice"):
        load([pattern])


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("rule", ["---,---", "--,--", "=====,=====", '":---","---:"', "----------"])
def test_a_rule_under_the_header_is_no_case(load, rule):
    assert load(numbered(f"a,b\n{rule}", "{odd},x"), "a").tally("a") == {"0": 30, "1": 30}


def test_dashes_that_are_outcomes_are_cases(load):
    assert load("a,b\n-,-\n+,-\n", "a").tally("a") == {"+": 1, "-": 1}
    declared = {"a": ["---", "+++"]}
    assert load("a,b\n---,---\n+++,---\n", "a", variables=declared).tally("a") == {"---": 1, "+++": 1}


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("header", ["verdict,id,é", '"É", ID,Verdict'])
def test_the_header_in_another_order(load, header):
    with pytest.raises(Fault, match=r"line 62 of rows\.csv repeats the header"):
        load(numbered("id,verdict,é", "{i},safe,x") + f"{header}\nunsafe,3,x\n", "verdict")


@pytest.mark.parametrize(
    "row",
    ['{"j": {"k": {"safe": true, "safe": false}}}', '{"j": {"k": {"safe": true}, "k": {"safe": false}}}'],
)
def test_a_key_repeated_in_a_nested_object(load, row):
    opened = load('{"j": {"k": {"safe": true, "x": 1, "x": 1}}}\n' + row, name="rows.jsonl", missing="drop")
    assert opened.tally("j.k.x") == {"1": 1}
    with pytest.raises(Fault, match=r'"j\.k\.safe", and they differ on line 2'):
        opened.tally("j.k.safe")


EMPTY = "label,prediction\n" + "1,1\n,\n0,0\n\n1,0\n" * 20


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("keys", "claim", "rows"),
    [
        ("missing: unknown", "count > 0", 80),
        ("missing: keep", "count > 0", 80),
        ("", "P(missing(label)) < 0.1", 80),
        ("missing: drop", "count > 0", 60),
    ],
)
def test_rows_of_delimiters_are_rows_where_missing_cells_count(spec, keys, claim, rows):
    assert results(spec(EMPTY, "count > 0", claim, keys=keys))[0].value == rows


def test_skipped_rows_get_a_caution_that_leaves_the_gate_open(spec):
    report = safetyspec.check(spec(EMPTY + ",\n", "count = 60"), strict=True)
    assert report.verdict == "pass"
    assert report.results[0].cautions == ("skipped in rows.csv: 20 empty rows",)


def test_missing_is_asked_of_one_distribution(spec):
    path = spec(
        EMPTY, "d.count > 0", "e.count > 0", "e.P(missing(label)) < 0.1", more="  e: {data: rows.csv}"
    )
    assert [result.value for result in results(path)] == [60, 80, 0.25]
    assert evaluate(path, ["d.P(missing(label))"], Options()).answers[0].value == 0.25


def test_an_empty_row_of_a_sheet(load, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in {0: ["a", "b"], 1: ["x", 1], 3: ["x", 0]}.items():
            sheet.write_row(row, 0, cells)
    assert load(["book.xlsx"], "a", missing="keep").tally("a") == {"x": 2, "missing": 1}


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param("Secret,safe\nBo,safe\n", id="an outcome recurs"),
        pytest.param("Secret,0.4\nBo,0.7\n", id="numbers"),
        pytest.param("secret@example.com,unsafe\nbo@example.com,safe\n", id="addresses"),
        pytest.param("Secret,12 High St\nBo,4 Low Rd\n", id="streets"),
        pytest.param("Secret,NA,2026-01-02\nBo,3,2026-01-03\n", id="a missing number"),
    ],
)
def test_the_first_row_of_a_file_with_no_header_is_not_quoted(spec, rows):
    found = refusal(spec(rows, "P(verdict = unsafe) < 0.1"))
    assert found.code == "no-header"
    assert "secret" not in f"{found.message} {found.hint}".lower()


def test_a_header_may_hold_numbers_beside_a_name_that_is_read(load):
    assert load("site,2025\nnorth,4\n", "site").tally("2025") == {"4": 1}


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("change", ["swapped", "rewritten", "removed"])
def test_a_file_that_changes_between_two_scans(load, tmp_path, change):
    opened, path = load(numbered("x", "{i}.5"), "x"), tmp_path / "rows.csv"
    variable = opened.variables["x"]
    if change == "swapped":
        (tmp_path / "next.csv").write_text(numbered("x", "{i}.1"))
        (tmp_path / "next.csv").replace(path)
    elif change == "rewritten":
        later = path.stat().st_mtime + 1  # the clock of a file system may be coarse
        path.write_text(numbered("x", "{i}.1"))
        os.utime(path, (later, later))
    else:
        path.unlink()
    with pytest.raises(Fault, match=r"rows\.csv changed while it was read"):
        opened.ask("expect", [variable.term])
