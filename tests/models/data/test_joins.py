"""`join` against pandas' merge, and each way in which a join could lose, repeat or misread a row."""

import numpy as np
import pandas as pd
import pytest

from safetyspec.api.checking import check_all
from safetyspec.core.diagnostics import Log
from safetyspec.spec.bind.interface import Options
from safetyspec.spec.load import load, named_files
from tests.support import errors

MAIN = "id,x\na,1\nb,2\nc,4\n"


@pytest.fixture
def run(tmp_path):
    """Check claims on main.csv joined with other files, each given as its text or as a data frame."""

    def checked(join, *claims, keys="", data=None, **files):
        for name, rows in ({"main": MAIN} | files).items():
            text = rows if isinstance(rows, str) else rows.to_csv(index=False)
            (tmp_path / f"{name}.csv").write_text(text)
        listed = "".join(f"  - ({each}) ^ 1 <= 0\n" for each in claims or ["count"])
        spec = tmp_path / "spec.yaml"
        spec.write_text(
            f"distributions:\n  d: {{data: main.csv, join: {{{join}}}, {keys}}}\nrequirements:\n{listed}"
        )
        (report,) = check_all([spec], Options(data=data or {})).specs
        return report

    return checked


def values(report):
    assert errors(report) == []
    return [result.value for result in report.results]


@pytest.mark.parametrize(("unmatched", "how"), [("error", "inner"), ("lookup", "left"), ("missing", "outer")])
def test_rows_pair_as_in_pandas(run, unmatched, how):
    random = np.random.default_rng(0)
    ids = {"error": range(60), "lookup": range(90), "missing": range(5, 70)}[unmatched]
    main = pd.DataFrame({"id": [*range(60), *range(30)], "x": random.random(90)})
    other = pd.DataFrame({"key": random.permutation(ids).astype(float), "y": random.random(len(ids))})
    merged = main.merge(other, how, left_on="id", right_on="key")
    join = f"o: {{data: other.csv, on: {{id: key}}, unmatched: {unmatched}}}"
    claims = "count", "count(missing(x))", "count(missing(o.y))", "E(x * o.y)"
    found = values(run(join, *claims, keys="missing: drop", main=main, other=other))
    expected = len(merged), merged.x.isna().sum(), merged.y.isna().sum(), (merged.x * merged.y).mean()
    assert found == pytest.approx(expected)


ON_ID = "o: {data: other.csv, on: id}"
FAULTS = {
    "a skipped case": (
        ON_ID,
        MAIN + "d,8\n",
        '1 row of other.csv has no partner in main.csv; one has id "d" (line 5',
    ),
    "an unlabelled case": (
        ON_ID,
        "id\na\n",
        '2 rows of main.csv have no partner in other.csv; one has id "b"',
    ),
    "another case of the same size": (ON_ID, "id\na\nb\nC\n", 'one has id "c" (line 4 of main.csv)'),
    "a repeat in place of a case": (ON_ID, "id\na\nb\n b\n", 'other.csv has 2 rows with id "b" (line 3'),
    "a repeated spare row": (
        "o: {data: other.csv, on: id, unmatched: lookup}",
        MAIN + "z,1\nz,1\n",
        'has 2 rows with id "z"',
    ),
    "a spare row without a key": (
        "o: {data: other.csv, on: id, unmatched: lookup}",
        MAIN + "NA,1\n",
        "is missing on line 5 of other.csv",
    ),
    "a ragged row": (ON_ID, "id,y\na,1\nb,1,1\nc,1\n", "line 3 of other.csv has 3 cells"),
    "no rows": ("o: {data: other.csv, on: id, unmatched: missing}", "id,y\n", "other.csv has no rows"),
    "a misspelt key": ("o: {data: other.csv, on: {id: di}}", MAIN, 'other.csv has no column "di"'),
    "no name": ("data: other.csv, on: id", MAIN, "a joined file needs a name"),
    "one column twice": ("o: {data: other.csv, on: {id: id, x: ID}}", MAIN, '"ID" is given twice'),
    "a key of another format": ("o: {data: other.csv, on: id, sheet: a}", MAIN, '"sheet" means nothing'),
}


@pytest.mark.parametrize(("join", "other", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_join_is_refused(run, join, other, message):
    (error,) = errors(run(join, other=other))
    assert message in error.message
    assert error.span.line == 2


def test_a_constant_key_is_refused_before_it_multiplies_the_rows(run):
    rows = "id,x\n" + "a,1\n" * 50_000
    (error,) = errors(run(ON_ID, main=rows, other=rows))
    assert error.code == "repeated-key"


def test_a_case_that_the_main_file_skips_is_one_row_however_many_files_have_it(run):
    join = "l: {data: other.csv, on: id, unmatched: lookup}, " + ", ".join(
        f"{name}: {{data: other.csv, on: id, unmatched: missing}}" for name in "op"
    )
    assert values(run(join, "count", "E(o.x + p.x + l.x)", other=MAIN + "d,9\n")) == [4, 12]


def test_a_case_that_only_joined_files_have_is_still_unmatched(run):
    join = f"{ON_ID}, p: {{data: other.csv, on: id, unmatched: missing}}"
    (error,) = errors(run(join, other=MAIN + "d,9\n"))
    assert error.code == "unmatched-rows"


def test_each_file_has_its_own_decimal_mark(run):
    main, other = 'id,x\na,"1,250"\nb,"2,250"\n', "id,y\na,1.250\nb,0.750\n"
    assert values(run(ON_ID, "E(x)", "E(o.y)", keys='decimal: ","', main=main, other=other)) == [1.75, 1]
    join = 'o: {data: other.csv, on: id, decimal: ","}'
    assert values(run(join, "E(y)", "E(o.x)", main=other, other=main)) == [1, 1.75]


PLACES = {
    "a bad cell": ("id,y\nc,1\nb,oops\na,3\n", "on line 3 of other.csv"),
    "no partner": ("id,y\nc,1\na,3\n", "on a row that has no partner in other.csv"),
}


@pytest.mark.parametrize(("other", "place"), PLACES.values(), ids=PLACES)
def test_a_fault_in_a_joined_column_is_located(run, other, place):
    (error,) = errors(run("o: {data: other.csv, on: id, unmatched: missing}", "E(o.y)", other=other))
    assert place in error.message


def test_a_prefix_cannot_hide_a_column(run):
    (error,) = errors(run(ON_ID, main="id,o.x\na,1\n", other="id,x\na,2\n"))
    assert 'main.csv has a column "o.x"' in error.message


def test_a_table_of_tallies_is_still_noticed(run):
    join = "o: {data: other.csv, on: site}"
    (error,) = errors(run(join, main="site,n\na,30\nb,12\n", other="site,beds\na,1\nb,2\n"))
    assert error.code == "tallies"


def test_a_data_frame_replaces_a_joined_file_and_keeps_its_times(run):
    times = pd.to_datetime(["2026-01-01 09:00", "2026-01-01 17:00", "2026-01-02 09:00"])
    frame = pd.DataFrame({"id": ["c", "b", "a"], "start": times, "end": times[[1, 0, 2]]})
    assert values(run(ON_ID, "E(x | o.start < o.end)", data={"d.o": frame})) == [4]


def test_joined_files_are_inputs(run, tmp_path):
    report = run(ON_ID, other=MAIN)
    assert report.inputs[-1].path.endswith("other.csv")
    assert tmp_path / "other.csv" in named_files(load(tmp_path / "spec.yaml", Log()))


def test_a_bare_outcome_is_of_the_joined_label_and_not_of_its_namesake(run):
    main, other = "id,kind\na,cat\nb,cat\nc,dog\n", "id,kind\na,cat\nb,dog\nc,dog\n"
    assert values(run(ON_ID, "count(cat)", keys="label: o.kind", main=main, other=other)) == [1]


def test_a_joined_column_can_be_the_cluster(run):
    main = pd.DataFrame({"id": range(60), "x": np.arange(60) // 3 % 2})
    other = pd.DataFrame({"id": range(60), "patient": np.arange(60) // 3})
    keys = "confidence: 95%, cluster: "
    (joined,) = run(ON_ID, "P(x)", keys=f"{keys}o.patient", main=main, other=other).results
    (whole,) = run(ON_ID, "P(x)", keys=f"{keys}patient", main=main.merge(other), other=other).results
    (apart,) = run(ON_ID, "P(x)", keys=f"{keys}none", main=main, other=other).results
    assert joined.reasons == whole.reasons != apart.reasons


def test_a_joined_column_does_not_excuse_its_namesake_of_tallies(run):
    main, other = "site,n\na,30\nb,12\n", "site,n\na,1\nb,2\n"
    (error,) = errors(run("o: {data: other.csv, on: site}", "E(o.n)", main=main, other=other))
    assert error.code == "tallies"


def test_a_joined_file_cannot_have_the_name_of_a_distribution(run):
    report = run("d: {data: other.csv, on: id}", "E(d.x)", other="id,x\na,7\nb,7\nc,7\n")
    assert [each.code for each in errors(report)] == ["repeated-name"]


@pytest.mark.parametrize("unmatched", ["error", "lookup", "missing"])
def test_equal_rows_that_are_stored_once_count_as_in_pandas(run, queries, unmatched):
    random, size = np.random.default_rng(0), 6_000
    main = pd.DataFrame(
        {"id": range(size), "x": random.integers(0, 3, size), "w": random.integers(1, 4, size)}
    )
    ids = random.permutation(size + 10 * (unmatched != "error"))
    other = pd.DataFrame({"id": ids, "y": random.choice([0, 2.5, 7], len(ids))})
    merged = main.merge(other)
    join = f"o: {{data: other.csv, on: id, unmatched: {unmatched}}}"
    claims = "count(x >= 0)", "E(x * o.y)", "quantile(x + o.y, 0.5)"
    found = values(run(join, *claims, keys="missing: drop, weight: w", main=main, other=other))
    median = (merged.x + merged.y).repeat(merged.w).quantile(0.5, interpolation="lower")
    assert found == pytest.approx([size, np.average(merged.x * merged.y, weights=merged.w), median])
    assert sum("count(*) AS times" in query for query in queries) == 1


def test_a_column_that_starts_constant_is_still_read_whole(run):
    x = np.concatenate([np.zeros(6_000), np.random.default_rng(0).random(6_000)])
    main = pd.DataFrame({"id": range(len(x)), "x": x})
    found = values(run(ON_ID, "count", "E(x)", "P(x > 0.5)", main=main, other=main[::-1]))
    assert found == pytest.approx([len(x), x.mean(), (x > 0.5).mean()])


def test_no_row_is_lost_where_the_first_lines_are_far_longer_than_the_rest(run):
    main = pd.DataFrame({"id": range(5_000), "note": ["long " * 40_000] * 6 + [""] * 4_994})
    main["x"] = main.id % 2
    other = "x,y\n0,1\n1,3\n"
    join = "o: {data: other.csv, on: x, unmatched: lookup}"
    assert values(run(join, "count", "E(o.y)", main=main, other=other)) == [5_000, 2]


IDS = {"one to one": (range(60), []), "many to one": ([*range(60)] * 2, ["repeated-id"])}


@pytest.mark.parametrize(("ids", "codes"), IDS.values(), ids=IDS)
def test_confidence_notices_a_repeated_key(run, ids, codes):
    main, other = pd.DataFrame({"id": ids, "x": 1}), pd.DataFrame({"id": range(60), "y": 1})
    report = run(ON_ID, "P(x)", keys="confidence: 95%", main=main, other=other)
    assert [each.code for each in errors(report)] == codes


def test_a_row_of_totals_is_noticed_by_its_key(run):
    rows = pd.DataFrame({"id": ["a", "b", "c", "Total"], "x": [1, 2, 4, 7]})
    (error,) = errors(run(ON_ID, "E(x)", data={"d": rows, "d.o": rows}))
    assert error.code == "total-row"


def test_units_join_on_a_key_that_only_on_names(tmp_path):
    (tmp_path / "visits.csv").write_text("patient,clinic\na,x\na,x\nb,x\nc,y\n")
    (tmp_path / "clinics.csv").write_text("clinic,beds\nx,10\ny,40\n")
    spec = tmp_path / "spec.yaml"
    spec.write_text("""
        distributions:
          visits: {data: visits.csv}
          patients: {from: visits, per: patient, join: {place: {data: clinics.csv, on: clinic}}}
        requirements: [patients.E(place.beds) > 0]
    """)
    (report,) = check_all([spec], Options()).specs
    assert values(report) == [(10 + 10 + 40) / 3]
