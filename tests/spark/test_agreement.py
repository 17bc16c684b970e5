"""Spark gives what DuckDB gives."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import safetyspec
from safetyspec.models.data.spark.engine import Spark
from safetyspec.statistics import STATISTICS
from tests.models.data.edges import EDGES, assert_operators_agree
from tests.models.data.test_questions import FRAME, X, Y
from tests.models.data.test_rank_sums import IN_B, SUMS, from_scikit_learn

pytestmark = pytest.mark.spark

ROWS = 600
ODD = 'it\'s "odd"; -- ${a} {t0} a.b\\'
OUTCOMES = ["o'clock", "back\\slash", "${env:HOME} {t0}"]
ARGUMENTS = {
    "P": "score > 0.333 | label",
    "count": "x > 20",
    "cdf": "x, 45",
    "information": "x > 20",
    "H": "g | x > 20",
    "I": "h; x > 20 | g",
    "redundancy": "label | x > 20",
    "best_accuracy": "label | h, x > 20",
    "gini_impurity": "g | x > 20",
    "cov": "x, score",
    "corr": "x, score",
    "spearman": "x, score",
    "lift": "top = 10%",
    "wasserstein": "x || score",
    "quantile": "x, 0.9",
    "cvar": "x, 0.9",
    **dict.fromkeys(["E", "var", "sd", "median", "min", "max", "theil"], "x"),
    **dict.fromkeys(["KL", "cross_entropy", "JS", "TV", "PSI"], "h || g"),
    "independent": "h; x > 20",
    "iid": "g, h",
    "factorizes": "chain",
}
NOT_ON_DATA = {"pdf", "separated", "parent", "ancestor", "top_k_accuracy"}


def claim(name):
    call = f"{name}({ARGUMENTS[name]})" if name in ARGUMENTS else name
    return call if name in ("independent", "iid", "factorizes") else f"{call} >= 0.55"


SPEC = {
    "distributions": {
        "chain": {"graph": ["g -> label", "g -> h"]},
        "d": {
            "data": "rows",
            "missing": "drop",
            "prediction": "score >= 0.45",
            "define": {"x": f"`{ODD}`"},
            "variables": {"label": [0, 1]},
        },
    },
    "under": "d",
    "harms": {"miss": {"when": "label and not prediction", "cost": "x"}},
    "requirements": [
        *map(claim, sorted({each.name for each in STATISTICS.values()} - NOT_ON_DATA)),
        "gap(recall by g) <= 0.1",
        "recall(specificity = 90%) >= specificity(recall = 90%)",
        "precision(recall = 80%) >= f1(average = macro)",
        {"require": "auc >= 0.7", "for_each": "g", "confidence": "95%"},
        {"require": "accuracy >= 0.6", "confidence": "95%"},
    ],
}


@pytest.fixture(scope="module")
def synthetic(tmp_path_factory):
    """A folder with the spec, and with rows that have nulls and NaN, partitioned by `h`."""
    folder, random = tmp_path_factory.mktemp("synthetic"), np.random.default_rng(7)

    def gappy(values):
        return pa.array(values, mask=random.random(ROWS) < 0.03)

    label = random.integers(0, 2, ROWS)
    columns = {
        "Label": gappy(label),
        "score": gappy(np.round(0.3 * label + random.uniform(0.01, 0.69, ROWS), 2).astype("float32")),
        ODD: gappy(np.where(random.random(ROWS) < 0.03, np.nan, random.exponential(30, ROWS))),
        "g": gappy(random.choice(OUTCOMES, ROWS)),
        "h": gappy(random.choice(OUTCOMES, ROWS)),
    }
    pq.write_to_dataset(pa.table(columns), folder / "rows", partition_cols=["h"])
    (folder / "spec.yaml").write_text(json.dumps(SPEC))
    return folder


def leaves(tree, path=""):
    if not isinstance(tree, dict | list):
        return {path: tree}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {at: leaf for key, branch in branches for at, leaf in leaves(branch, f"{path}/{key}").items()}


def assert_same(found, expected):
    assert all(result.value is not None for result in expected.results)
    found, expected = (leaves(report.to_dict()["specs"][0]["results"]) for report in (found, expected))
    near = {at: pytest.approx(v, rel=1e-9, abs=1e-12) for at, v in expected.items() if isinstance(v, float)}
    assert found == expected | near


def check_on(session, spec, rows):
    """The classic session is the active one, and reads files. The other is given as a DataFrame."""
    if hasattr(session, "_jsparkSession"):
        return safetyspec.check(spec, engine="spark")
    return safetyspec.check(spec, data={"d": session.read.parquet(str(rows))})


def test_every_statistic_in_memory(spark, synthetic):
    spec = synthetic / "spec.yaml"
    assert_same(check_on(spark, spec, synthetic / "rows"), safetyspec.check(spec))


def test_every_statistic_in_sql(spark, synthetic, request, monkeypatch):
    spec, queries, run = synthetic / "spec.yaml", [], Spark.run
    in_memory = safetyspec.check(spec)

    request.getfixturevalue("large")
    monkeypatch.setattr(Spark, "run", lambda engine, query: queries.append(query) or run(engine, query))
    found = check_on(spark, spec, synthetic / "rows")
    assert_same(found, safetyspec.check(spec))
    assert_same(found, in_memory)
    assert 4 < len(queries) < 10


@pytest.mark.usefixtures("large")
def test_weights_and_a_score_that_is_computed(connect, tmp_path, write_spec):
    random = np.random.default_rng(1)
    columns = {"label": random.integers(0, 2, 99), "n": random.integers(0, 3, 99)}
    columns |= {name: np.round(random.random(99), 2) for name in "xw"}
    pq.write_table(pa.table(columns), tmp_path / "rows.parquet")
    spec = write_spec("{data: rows.parquet, count: n, weight: w, score: x + w}", "auc >= 0.5")
    assert_same(check_on(connect, spec, tmp_path / "rows.parquet"), safetyspec.check(spec))


def test_every_type_of_column(spark, tmp_path, write_spec):
    times = pd.to_datetime(["2026-11-01 00:30", "2026-11-01 23:30", "1969-12-31 23:59"]).as_unit("us")
    columns = {
        "zoned": times.tz_localize("UTC"),
        "naive": times,
        "day": times.date,
        "single": pa.array([0.7, 0.1, None], pa.float32()),
        "money": [Decimal("0.00000001"), Decimal("12.5"), Decimal(3)],
        "huge": [1e300, np.inf, 1e10],
        "flag": [True, False, None],
        "judge": [{"a.b`": {"verdict": "safe"}}, {"a.b`": None}, None],
        "blob": [b"a", b"b", b"a"],
    }
    pq.write_table(pa.table(columns), tmp_path / "run[1] {a,b}.parquet")
    spec = write_spec(
        "{data: 'run[1] {a,b}.parquet', missing: drop}",
        *(f"count({name} = 2026-11-01) = 2" for name in ("zoned", "naive", "day")),
        "count(zoned = 1969-12-31) = 1",
        "count(single >= 0.7) = 1",
        "E(money) > 5",
        "min(huge) = 1e10",
        "P(flag) = 0.5",
        "count(blob = a) = 2",
    )
    found = check_on(spark, spec, tmp_path / "*.parquet")
    assert found.passed
    assert_same(found, safetyspec.check(spec))


@pytest.mark.usefixtures("classic")
def test_partitions_and_nanoseconds(tmp_path, write_spec):
    times = pd.to_datetime(["2026-11-01 23:59:59.999999999"] * 3 + ["1969-12-31 23:59:59.5"]).as_unit("ns")
    columns = {"x": [1, 2, 3, 4], "seen": times, "year": [1, 1, 2, 2], "g": ["Zürich", "007", "a/b", None]}
    pq.write_to_dataset(pa.table(columns), tmp_path / "rows", partition_cols=["year", "g"])
    spec = write_spec(
        "{data: rows, missing: keep}",
        "{require: E(x) >= 1, for_each: g}",
        "count(seen = 2026-11-01, year = 1) = 2",
        "count(seen = 1969-12-31) = 1",
    )
    found = safetyspec.check(spec, engine="spark")
    assert found.passed
    assert_same(found, safetyspec.check(spec))


@pytest.mark.usefixtures("classic", "large")
def test_a_colon_in_a_name_and_zeros_of_either_sign(tmp_path, write_spec):
    (tmp_path / "rows").mkdir()
    for name in ("run[1] 10:30.parquet", "run1 10:30.parquet"):
        with (tmp_path / "rows" / name).open("wb") as file:
            pq.write_table(pa.table({"x": np.arange(60) + 0.5, "z": [0.0, -0.0] * 30}), file)
    spec = write_spec("{data: 'rows/run[1] 10:30.parquet'}", "count(x + z > 20) = 40")
    assert safetyspec.check(spec, engine="spark").passed


def test_a_string_with_a_collation_is_text(classic):
    assert Spark(classic).run("SELECT 'a' COLLATE UTF8_LCASE AS x")["x"].tolist() == ["a"]


@pytest.mark.usefixtures("large")
def test_numbers_in_text(classic, write_spec):
    rows = [(f"{n}.5", f"1.{n:03},5", f"{n}.5") for n in range(60)] + [("NA", "12%", "5d")]
    data = {"d": classic.createDataFrame(pd.DataFrame(rows, columns=["plain", "european", "suffixed"]))}
    spec = write_spec("{data: absent.csv, missing: drop}", "E(plain) = 30", "min(european) = 0.12")
    assert safetyspec.check(spec, data=data).passed
    late = classic.createDataFrame(pd.DataFrame({"x": [*(f"{n},500" for n in range(60, 0, -1)), "0,500"]}))
    assert safetyspec.check(write_spec("{data: absent.csv}", "E(x) = 30.5"), data={"d": late}).passed
    with pytest.raises(safetyspec.SpecError, match='"5d" on a row'):
        safetyspec.check(write_spec("{data: absent.csv}", "E(suffixed) > 0"), data=data)


@pytest.mark.usefixtures("large")
def test_operators_at_their_edges(connect, load):
    assert_operators_agree(load(connect.createDataFrame(EDGES), "x y"))


@pytest.mark.usefixtures("large")
def test_rank_sums(connect, load):
    opened = load(connect.createDataFrame(FRAME[["x", "y", "g", "w"]]), "x y g", weight="w")
    assert opened.ask("rank_sums", X, Y, SUMS, given=IN_B).value.tolist() == from_scikit_learn("w")
