"""What a cell means, from a spec to its value, in small and large files and in frames."""

import datetime
import json
from dataclasses import replace

import dateutil.tz
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import safetyspec
from safetyspec.cli.endings import run
from safetyspec.cli.signals import Stop
from safetyspec.core import outcomes
from safetyspec.core.diagnostics import Fault
from safetyspec.core.twins import are_twins

COPIES = 20  # of each row, which makes a file large under the `large` fixture
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
}
FRAMES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


@pytest.fixture
def ask(tmp_path):
    """Give the value of an expression on some columns, or the error that it meets."""

    def value(columns, expression, keys="", form="csv", copies=COPIES):
        frame = pd.concat([pd.DataFrame(columns)] * copies, ignore_index=True)
        spec = tmp_path / "spec.yaml"
        claim = json.dumps(f"({expression}) ^ 1 <= 0")
        spec.write_text(f"distributions: {{d: {{data: rows.{form}, {keys}}}}}\nrequirements: [{claim}]")
        if form in WRITERS:
            WRITERS[form](frame, tmp_path / f"rows.{form}")
        try:
            data = {"d": FRAMES[form](frame)} if form in FRAMES else {}
            return safetyspec.check(spec, data=data).results[0].value
        except safetyspec.SpecError as error:
            return error.diagnostics[0]

    return value


CLAUSES = {"clause": ["1.1", "1.1", "1.1", "1.10"], "broken": [False, False, False, True]}


@pytest.mark.parametrize("form", ["jsonl", "parquet", *FRAMES])
def test_typed_text_keeps_its_spelling_and_is_still_a_number(ask, any_size, form):
    expression = "max(P(broken) by clause) + 10 * P(clause = 1.10) + 100 * E(clause)"
    assert ask(CLAUSES, expression, form=form) == pytest.approx(1 + 2.5 + 110)


def test_typed_codes_differ_between_columns(ask):
    columns = {"a": ["1.1", "10", "2.0"], "b": ["1.10", "10", "2"]}
    assert ask(columns, "P(a = b)", form="pandas") == pytest.approx(2 / 3)
    assert ask(CLAUSES, "count", "variables: {clause: [1.1]}", "pandas").code == "undeclared-value"


@pytest.mark.parametrize(
    ("cells", "expression"),
    [
        (["1.1", "1.10"], "P(x = 1.1)"),
        (["1.1", "1.10"], "max(count by x)"),
        (["1.1", "1.10", "annex"], "P(x = annex)"),
        (["1e3", "1000"], "P(x = 1000)"),
    ],
)
def test_two_spellings_of_a_number_in_csv_are_no_outcomes(ask, any_size, cells, expression):
    assert ask({"x": cells}, expression).code == "two-spellings"


@pytest.mark.parametrize(
    ("cells", "keys", "expression", "expected"),
    [
        pytest.param(["1.1", "1.10"], "", "E(x)", 1.1, id="as a number"),
        pytest.param(["0", "1.1", "1.10", "2"], "", "P(x = 0)", 0.25, id="against a whole number"),
        pytest.param(["2", "2.0", "a", "b"], "", "P(x = 2)", 0.5, id="a final zero"),
        pytest.param(["1.1", "1.10"], "variables: {x: [1.1, 1.10]}", "P(x = 1.1)", 0.5, id="declared apart"),
        pytest.param(["1.1", "1.10"], "variables: {x: [1.1]}", "P(x = 1.1)", 1, id="declared as one"),
    ],
)
def test_two_spellings_that_leave_no_doubt(ask, cells, keys, expression, expected):
    assert ask({"x": cells}, expression, keys) == pytest.approx(expected)


def test_invisible_characters_make_no_outcome_or_number(ask, any_size):
    cells = ["unsafe", "unsafe\u200b", "\ufeffunsafe", "\x1b[31munsafe\x1b[0m", "\uff35nsafe", "un\xadsafe"]
    columns = {"x": [*cells, "safe", "safe"], "y": ["0.5\u200b"] + ["0.5"] * 7}
    assert ask(columns, "P(x = unsafe) + 10 * E(y)") == pytest.approx(0.75 + 5)
    assert outcomes.key("\u200b") == ""


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        *(("unsafe", twin, True) for twin in ("Unsafe.", "unsafe!", '["unsafe"]', "'unsafe'.", "(unsafe.)")),
        *(("risqué", twin, True) for twin in ("risquÃ©", "risqu\ufffd", "risqu?", "risque")),
        ("Zürich", "ZÃ¼rich", True),
        ("unsafe", "UNSAFE", False),
        ("A+", "A-", False),
        ("<=50K", ">50K", False),
        ("risk↑", "risk↓", False),
        ("安全", "危险", False),
        ("où", "oé", False),
    ],
)
def test_twins(one, other, expected):
    assert are_twins(one, other) == are_twins(other, one) == expected


@pytest.mark.parametrize(
    ("keys", "expression"),
    [
        ("", "P(x = unsafe)"),
        ("", "P(x in {unsafe, safe})"),
        ("label: x", "P(unsafe)"),
        ("label: x, prediction: x, positive: unsafe", "recall"),
    ],
)
def test_a_twin_of_a_named_outcome_is_an_error(ask, keys, expression):
    assert ask({"x": ["safe", "unsafe", "unsafe."]}, expression, keys).code == "twin-outcomes"


@pytest.mark.parametrize("form", ["csv", "polars"])
def test_a_twin_matters_only_if_it_is_named_and_not_declared(ask, any_size, form):
    columns = {"x": ["safe", "safe", "unsafe", "unsafe."]}
    assert ask(columns, "P(x = safe)", form=form) == 0.5
    line = ask(columns, "P(x = unsafe)", form=form).hint.partition("apart with ")[2]
    assert ask(columns, "P(x = unsafe)", line, form) == 0.25


@pytest.mark.parametrize("word", ["None", "."])
@pytest.mark.parametrize("form", ["csv", "arrow"])
def test_a_null_like_cell_must_be_settled(ask, word, form):
    columns = {"x": ["a", "b", word, word], "y": [1] * 4}
    assert ask(columns, "P(x = a)", form=form).code == "null-like"
    assert ask(columns, "P(y)", form=form) == 1
    assert ask(columns, "P(x = a)", f"variables: {{x: [a, b, {word}]}}", form) == 0.25
    assert ask(columns, "P(x = a)", f"na_values: [{word}], missing: drop", form) == 0.5


def test_exported_marks_are_missing_unless_declared(ask, any_size):
    marks = ["\\N", "#N/A", "<NA>", "#DIV/0!", "#NAME?"]
    columns = {"x": ["none", *marks] * 4, "y": [".", *marks, *(f"{n}.5" for n in range(18))]}
    assert ask(columns, "P(missing(x)) + 10 * E(y)", "missing: drop, na_values: [-9]") == pytest.approx(
        5 / 6 + 90
    )
    assert ask(columns, "P(missing(x))", "variables: {x: [none, '#N/A']}") == pytest.approx(4 / 6)


@pytest.mark.parametrize(
    ("form", "zone", "unit"),
    [
        *((form, "Asia/Tokyo", "us") for form in ("parquet", "polars.parquet", *FRAMES)),
        ("parquet", "Asia/Tokyo", "ns"),
        ("parquet", datetime.timezone(datetime.timedelta(hours=9)), "us"),
        ("pandas", datetime.timezone(datetime.timedelta(hours=9)), "ns"),
        ("pandas", dateutil.tz.gettz("Asia/Tokyo"), "us"),
    ],
    ids=str,
)
def test_a_zoned_timestamp_has_the_day_of_its_own_zone(ask, form, zone, unit):
    seen = pd.to_datetime(["2026-02-28 23:00", "2026-03-01 05:00"]).as_unit(unit).tz_localize(zone)
    columns = {"seen": seen, "utc": seen.tz_convert("UTC")}
    assert ask(columns, "P(seen = 2026-03-01) + 10 * P(seen = utc)", form=form) == 10.5


@pytest.mark.parametrize("form", ["parquet", "arrow", "polars"])
def test_a_nested_timestamp_keeps_its_zone(ask, form):
    job = pa.array([{"at": pd.Timestamp("2026-03-01 05:00", tz="Asia/Tokyo")}])
    columns = {"job": pd.arrays.ArrowExtensionArray(job)}
    assert ask(columns, "P(`job.at` = 2026-03-01)", form=form) == 1


ORDER = "P(a < b) + 10 * P(a = b) + 100 * P(a > b)"
EARLIER, SAME, LATER = 1, 10, 100


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("2026-05-01T20:00:00-05:00", "2026-05-02T01:00:00+09:00", LATER),
        ("2026-05-01 12:00Z", "2026-05-01 17:30:00 +0530", SAME),
        ("2026-05-01 10:00:00.000001", "2026-05-01 10:00:00.000002", EARLIER),
        ("2026-05-01 10:00:00.5", "2026-05-01 10:00:00.25", LATER),
        ("1/31/2026 12:01 AM", "31 Jan 2026 0:01", SAME),
        ("1/31/2026 1:00 pm", "1/31/2026 12:30 PM", LATER),
        ("2026-05-01 10:00 CST", "2026-05-01 11:00 CST", EARLIER),
        ("2026-05-01 23:00Z", "2026-05-01", SAME),
    ],
)
def test_timestamps_as_text_compare_as_instants(ask, any_size, a, b, expected):
    assert ask({"a": [a] * 3, "b": [b] * 3}, ORDER) == expected


@pytest.mark.parametrize("form", ["parquet", "pandas"])
def test_typed_timestamps_compare_as_pandas_compares_them(ask, any_size, form):
    a = pd.date_range("1969-12-31", periods=8, freq="7h", tz="America/Adak")
    b = a[[1, 0, 2, 3, 7, 6, 4, 5]].tz_convert("Asia/Tokyo")
    expected = (a < b).mean() + 10 * (a == b).mean() + 100 * (a > b).mean()
    assert ask({"a": a, "b": b}, ORDER, form=form) == expected
    assert ask({"a": a, "b": b.astype(str)}, ORDER, form=form) == expected
    assert ask({"a": a, "b": b.tz_localize(None)}, ORDER, form=form).code == "mixed-zones"


@pytest.mark.parametrize("last", ["2026-05-01 10:00", "2026-05-01 10:00 EST", "2026-05-01"])
def test_a_late_time_without_an_offset_has_no_order(ask, any_size, last):
    zoned = ["2026-05-01 10:00Z"] * 50
    assert ask({"a": [*zoned, last], "b": [*zoned, zoned[0]]}, ORDER, copies=1).code == "mixed-zones"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("max(done) <= max(due)", "fail"),
        ("max(done) = max(due)", "fail"),
        ("whole(max(done)) <= deadline", "fail"),
        ("median(done) > median(due)", "pass"),
        ("min(due) < min(done) < max(due)", "pass"),
        ("P(done <= max(due)) = 50%", "pass"),
        ("max(done) = 2026-05-01", "pass"),  # against a date, by day
    ],
)
def test_statistics_of_timestamps_compare_as_instants(tmp_path, any_size, claim, verdict):
    rows = "2026-05-01 09:30Z,2026-05-01 09:00Z\n2026-05-01 17:00:01Z,2026-05-01 19:00+02:00\n"
    (tmp_path / "rows.csv").write_text("done,due\n" + rows * COPIES)
    spec = tmp_path / "spec.yaml"
    spec.write_text(
        f"distributions: {{d: {{data: rows.csv}}}}\nvalues: {{deadline: max(due)}}\nrequirements: [{claim}]"
    )
    assert safetyspec.check(spec).results[0].verdict == verdict


def test_a_date_that_a_claim_is_held_against_is_shown_as_one(tmp_path):
    (tmp_path / "rows.csv").write_text("done,due\n2026-05-03,2026-05-01\n")
    spec = tmp_path / "spec.yaml"
    spec.write_text("distributions: {d: {data: rows.csv}}\nrequirements:\n  - max(done) <= max(due)")
    assert "max(due) = 2026-05-01" in safetyspec.check(spec).results[0].explanation


def test_a_missing_timestamp_is_missing_in_a_comparison(ask):
    columns = {"a": ["2026-05-01 10:00", ""], "b": ["2026-05-01 11:00"] * 2}
    assert ask(columns, "P(a < b)").code == "missing-cell"
    assert ask(columns, "P(a < b)", "missing: drop") == 1


@pytest.mark.parametrize("cell", ["safe", "a, b: #c", "null value"])
def test_the_hint_for_an_unseen_outcome_can_be_pasted(ask, cell):
    hint = ask({"the verdict": [cell]}, "P(`the verdict` = unsafe)").hint
    line = hint[hint.index("variables:") : -1]
    assert ask({"the verdict": [cell]}, "P(`the verdict` = unsafe)", line) == 0


@pytest.mark.parametrize(("values", "copies"), [(21, 2), (3, 1)], ids=["many", "all different"])
@pytest.mark.parametrize(
    ("keys", "expression"),
    [
        ("", "P(x = elm_stret_1)"),
        ("", "P(x)"),
        ("", "P(x = y)"),
        ("", 'E(if(y, x, "none"))'),
        ("label: x", "P(elm_stret_1)"),
        ("label: x, prediction: x", "recall"),
        ("label: x, prediction: x, positive: elm_stret_1", "recall"),
    ],
)
def test_no_message_shows_a_private_column(ask, values, copies, keys, expression):
    error = ask({"x": [f"elm_street_{n}" for n in range(values)], "y": 1}, expression, keys, copies=copies)
    assert "street" not in f"{error.message} {error.hint}"


def test_a_column_of_categories_is_shown(ask):
    assert 'did you mean "unsafe"' in ask({"x": ["safe", "unsafe"]}, "P(x = unsaef)").hint


@pytest.mark.parametrize("command", [["check"], ["eval", "P(x = unsafe)"]], ids=lambda each: each[0])
@pytest.mark.parametrize(("cell", "code"), [("unsafe.", "another spelling"), ("None", "a missing cell")])
def test_commands_refuse_a_doubtful_cell(ask, tmp_path, capsys, command, cell, code):
    ask({"x": ["unsafe", cell]}, "P(x = unsafe)")
    assert run([command[0], str(tmp_path / "spec.yaml"), *command[1:]], Stop()) == 2
    assert code in " ".join("".join(capsys.readouterr()).split())


def test_rows_that_change_between_scans_are_an_error(load, large):
    opened = load(pd.DataFrame({"x": [n + 0.5 for n in range(60)]}), "x")
    (part,) = opened.distribution.dataset.source.parts
    opened.distribution.dataset.source.parts = [replace(part, table=f"(FROM {part.table} LIMIT 59)")]
    with pytest.raises(Fault, match="changed between two scans"):
        opened.ask("expect", [opened.variables["x"].term])
