"""`rows`, lists in cells and JSON tables, with the same answers from JSON and from Parquet."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import check, errors, values

SUITES = [
    {"name": "none", "tags": None, "tests": []},
    {"name": "one", "tags": ["Time", "b"], "tests": [{"n": 1, "checks": []}]},
    {
        "name": "two",
        "tags": ["time-zones"],
        "tests": [
            {"n": 2, "checks": [{"isOk": True}, {"isOk": False}]},
            {"n": 3, "checks": [{"isOk": True}]},
        ],
    },
]


@pytest.fixture(params=["jsonl", "json", "parquet"])
def suites(request, tmp_path):
    path = tmp_path / f"suites.{request.param}"
    if request.param == "parquet":
        pq.write_table(pa.Table.from_pylist(SUITES), path)
    else:
        path.write_text(json.dumps(SUITES) if request.param == "json" else "\n".join(map(json.dumps, SUITES)))
    return path


def spec(path, **keys):
    return {"distributions": {"d": {"data": str(path), **keys}}}


def error(written, claim, **options):
    (found,) = errors(check({**written, "requirements": [claim]}, **options))
    return found


def test_two_lists_on_a_path_give_two_parents_and_an_empty_one_gives_a_row(suites):
    asked = {
        "count": 5,
        "count(missing(isOk))": 2,
        "count(missing(parent.n))": 1,
        'count(parent.parent.name = "none")': 1,
        "count(parent.parent.name = two)": 3,
        "E(parent.n | not missing(isOk))": 7 / 3,
    }
    assert values(spec(suites, rows="tests.checks"), *asked) == pytest.approx(list(asked.values()))


def test_a_wrong_path_names_the_lists(suites):
    found = error(spec(suites, rows="test"), "count >= 1")
    assert found.code == "unknown-path" and "tests" in found.hint


def test_lists_in_cells(suites):
    asked = {
        "E(size(tests))": 1,
        "E(size(tags))": 1.5,
        "count(missing(size(tags)))": 1,
        "count(contains(tags, time))": 1,
        'count(contains(tags, "absent"))': 0,
        "E(tests.0.n)": 1.5,
        "count(missing(tests.1.n))": 2,
        "count(not missing(tests.0.checks.1.isOk) and not tests.0.checks.1.isOk)": 1,
        "d.E(size(d.tests.0.checks))": 1,
    }
    written = spec(suites, missing="drop", where="name != none or missing(tags)")
    report = check({**written, "requirements": [f"({each}) ^ 1 <= 0" for each in asked]})
    assert [each.value for each in report.results] == pytest.approx(list(asked.values()))


def test_a_misspelt_label_does_not_pass(suites):
    assert error(spec(suites, missing="drop"), "P(contains(tags, tiem)) <= 0").code == "unknown-outcome"


def test_a_cell_that_is_no_list_is_located(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"x": [1]}\n{"x": 5}\n')
    assert "no list on line 2" in error(spec(path, missing="drop"), "E(size(x)) <= 9").message


def test_a_lone_value_among_lists_is_a_row(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"x": [1, 2]}\n{"x": 6}\n')
    assert values(spec(path, rows="x"), "E(value)") == [3]


def test_a_line_with_nothing_but_an_empty_list_is_a_row(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"x": []}\n{"x": [{}, {"y": 1}]}\n')
    assert values(spec(path, rows="x"), "count", "count(missing(y))") == [3, 2]


def test_a_cell_is_located_in_the_original_file(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"x": [1, 2]}\n\n{"x": [3, null]}\n')
    assert "on row 2 of line 3 of" in error(spec(path, rows="x"), "E(value) <= 9").message


def test_a_metric_may_be_called_size(suites):
    written = {**spec(suites), "metrics": {"size(x)": "count(x)"}}
    assert values(written, "size(name = two)") == [1]


@pytest.mark.parametrize("orient", ["split", "columns", "index", "table", "records"])
@pytest.mark.parametrize("index", [[4, 9, 2], ["a", "b", "c"]], ids=["numbered", "named"])
def test_a_table_of_pandas(tmp_path, orient, index):
    frame = pd.DataFrame({"x": [0.5, 1.5, None], "ok": [True, False, True]}, index=index)
    frame.to_json(path := tmp_path / "a.json", orient=orient, indent=1)
    assert values(spec(path, missing="drop"), "count", "E(x | ok)") == [3, 0.5]


def test_one_line_with_nested_objects_stays_one_row(tmp_path):
    (path := tmp_path / "a.json").write_text('{"train": {"loss": 1.5}, "test": {"loss": 2.5}}')
    assert values(spec(path), "count", "E(test.loss)") == [1, 2.5]


def test_a_file_of_values_can_be_replaced(tmp_path):
    (new := tmp_path / "new.json").write_text('{"loss": 3}')
    written = {"values": {"run": {"file": "absent.json"}}, "requirements": ["run.loss <= 2"]}
    report = check(written, data={"run": new})
    assert [each.value for each in report.results] == [3]
    assert new.as_posix() in [each.path for each in report.inputs]


def test_each_of_several_parquet_files_counts_once_and_may_lack_a_label(tmp_path):
    table = pa.Table.from_pylist(SUITES[1:])
    for row in range(2):
        pq.write_table(table.slice(row, 1), tmp_path / f"{row}.parquet")
    assert values(spec(tmp_path, rows="tests", count="none"), "count", "count(contains(parent.tags, b))") == [
        3,
        1,
    ]


@pytest.mark.parametrize("name", ["log.json", "log.parquet"])
def test_a_pattern_does_not_copy_the_rows_into_each_row(tmp_path, name):
    log, path = {"release": 3, "cases": [{"x": 1}, {"x": 3}]}, tmp_path / name
    (tmp_path / "log.json").write_text(json.dumps(log))
    pq.write_table(pa.Table.from_pylist([log]), tmp_path / "log.parquet")
    assert values(spec(path, rows="cases"), "E(size(parent.cases))") == [2]
    each = {"require": "E(column) >= 1", "for_columns": {"column": "*"}}
    found = check({**spec(path, rows="cases"), "requirements": [each]}).results
    assert {each.group["column"]: each.value for each in found} == {"x": 2, "parent.release": 3}
