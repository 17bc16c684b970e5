"""One sample, from every source of rows, under each sampling design. Values are scikit-learn's."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from safetyspec.api.checking import lint_all
from safetyspec.spec.bind.interface import Options
from tests.support import check, errors, results

_chance = np.random.default_rng(1)
ROWS = pd.DataFrame({"key": range(240), "y": _chance.integers(2, size=240)})
ROWS = ROWS.assign(
    s=(0.25 * ROWS.y + _chance.uniform(0.05, 0.7, 240)).round(2),
    g=_chance.choice(["u", "v"], 240),
    w=_chance.integers(1, 5, 240) / 2,
    c=_chance.integers(4, size=240),
    site=ROWS.key % 40,
    pair=ROWS.key // 2,
)
JOINED = ["y", "w", "c", "site"]
PEERS = {
    "recall": lambda rows, _: metrics.recall_score(rows.y, rows.s >= 0.5, sample_weight=rows.mass),
    "auc": lambda rows, _: metrics.roc_auc_score(rows.y, rows.s, sample_weight=rows.mass),
    "wasserstein(s || whole(s))": lambda rows, whole: stats.wasserstein_distance(
        rows.s, whole.s, rows.mass, whole.mass
    ),
}
DESIGNS = {
    "plain": {},
    "tallied, weighted and clustered": {"count": "c", "weight": "w", "cluster": "site"},
}


@pytest.fixture
def file(tmp_path):
    def write(rows=ROWS, name="rows.csv"):
        rows.to_csv(path := tmp_path / name, index=False)
        return str(path)

    return write


@pytest.fixture
def sources(tmp_path, file, monkeypatch):
    """The keys that read `ROWS` in each way, beside a distribution `parent` that is the plain file."""
    with closing(sqlite3.connect(tmp_path / "rows.db")) as database:
        ROWS.to_sql("scored", database, index=False)
    monkeypatch.setenv("SAFETYSPEC_DATABASE_RUNS", f"sqlite:///{tmp_path / 'rows.db'}")
    (log := tmp_path / "log.json").write_text(json.dumps({"cases": ROWS.to_dict("records")}))
    truth = {"data": file(ROWS[["key", *JOINED]][::-1], "truth.csv"), "on": "key"}
    return {
        "from": {"from": "parent"},
        "per": {"from": "parent", "per": "key"},
        "database": {"data": {"database": "runs", "table": "scored"}},
        "rows": {"data": str(log), "rows": "cases"},
        "join": {"data": file(ROWS.drop(columns=JOINED), "scores.csv"), "join": {"truth": truth}},
    }


@pytest.mark.parametrize("design", DESIGNS)
def test_every_source_gives_the_peers_values_and_the_same_bounds(sources, file, design):
    distributions = {"parent": {"data": file()}}
    for index, (name, source) in enumerate(sources.items()):
        prefix = "truth." if name == "join" else ""
        distributions[f"d{index}"] = {
            **source,
            **{key: prefix + column for key, column in DESIGNS[design].items()},
            "label": f"{prefix}y",
            "prediction": "s >= 0.5",
            "score": "s",
            "variables": {f"{prefix}w": {"between": [0, 2]}},
            "confidence": "90%",
        }
    formulas = {f"m{index}": statistic for index, statistic in enumerate(PEERS)}
    each = {"under": list(distributions)[1:], "for_each": {"segments": ["g"]}}
    found = results(
        {"distributions": distributions, "metrics": formulas},
        *({"id": name, "require": f"{name} >= 0.5", **each} for name in formulas),
    )

    whole = ROWS.assign(mass=ROWS.w * ROWS.c if DESIGNS[design] else 1)
    for name, peer in zip(formulas, PEERS.values(), strict=True):
        for group, rows in whole.groupby("g"):
            same = [each for each in found if each.id == name and each.group == {"g": group}]
            assert [each.value for each in same] == pytest.approx([peer(rows, whole)] * len(sources))
            assert all(each.interval == pytest.approx(same[0].interval) for each in same)


def of_units(path, parent, own):
    units = {"from": "rows", "per": "pair", "summarize": {"bad": "count(y)"}, "confidence": "95%", **own}
    return {"distributions": {"rows": {"data": path, **parent}, "units": units}}


def codes(spec, claim):
    return [each.code for each in errors(check({**spec, "requirements": [claim]}))]


@pytest.mark.parametrize(
    ("columns", "parent", "own", "expected"),
    [
        pytest.param({"user_id": ROWS.key // 6}, {}, {}, ["repeated-id"], id="an id of several units"),
        pytest.param({"user_id": ROWS.key // 6}, {}, {"cluster": "user_id"}, [], id="as their cluster"),
        pytest.param({"user_id": ROWS.key // 6}, {"cluster": "none"}, {}, [], id="waived by the parent"),
        pytest.param({"row_id": ROWS.key, "pair_id": ROWS.pair}, {}, {}, [], id="ids within units"),
        pytest.param({}, {"cluster": "site"}, {}, ["crossed-clusters"], id="clusters across units"),
        pytest.param({}, {"cluster": "site"}, {"cluster": "none"}, [], id="waived by the units"),
        pytest.param({}, {"cluster": "key"}, {}, [], id="clusters within units"),
        pytest.param(
            {"c": ROWS.y.where(ROWS.key > 1)},
            {"missing": "unknown", "where": "c"},
            {"missing": "unknown"},
            ["missing-cell"],
            id="a unit that may have no row",
        ),
        pytest.param(
            {"c": pd.Series(1, ROWS.key).where(ROWS.key > 0)},
            {"missing": "unknown", "where": "c"},
            {"missing": "unknown"},
            [],
            id="a unit that may have one row more",
        ),
        pytest.param(
            {"y": ROWS.y.where(ROWS.key % 6 < 2)},
            {"missing": "drop"},
            {},
            ["mostly-dropped"],
            id="most rows dropped",
        ),
        pytest.param(
            {"y": (ROWS.key < 5).where(ROWS.key % 6 > 0)},
            {"missing": "drop"},
            {},
            [],
            id="a rare event, and few dropped",
        ),
    ],
)
def test_units_do_not_escape_what_holds_for_their_rows(file, columns, parent, own, expected):
    spec = of_units(file(ROWS.assign(**columns)), parent, own)
    assert codes(spec, "units.P(bad > 0) <= 0.9") == expected


def test_units_are_looked_at_as_often_as_their_rows(file):
    (result,) = results(of_units(file(), {"looks": 10}, {}), "units.P(bad > 0) <= 0.9")
    hits = (ROWS.groupby("pair").y.max() > 0).sum()
    assert result.interval[1] == pytest.approx(stats.beta.ppf(1 - 0.05 / 10, hits + 1, 120 - hits))


def test_what_carries_over_to_units_keeps_its_order(file, tmp_path):
    rows = ROWS.assign(day=np.where(ROWS.pair < 30, "2025-12-31", "2026-01-01"))
    spec = of_units(file(rows), {"define": {"period": "month(day)", "band": "bins(pair, 9, 100)"}}, {})
    early = {"require": "units.count >= 1", "for_each": "period"}
    claims = [early, 'units.P(period < "2026-01") <= 0.5', 'units.P(band < "9-100") <= 0.5']
    found = results(spec, *claims)
    assert [each.group for each in found[:2]] == [{"period": "2025-12"}, {"period": "2026-01"}]
    assert [each.value for each in found] == pytest.approx([30, 90, 30 / 120, 9 / 120])
    (path := tmp_path / "spec.json").write_text(json.dumps({**spec, "requirements": claims}))
    assert errors(lint_all([path], Options()).specs[0]) == []


@pytest.mark.parametrize(
    ("other", "claim", "expected"),
    [
        pytest.param({"class": "Grave"}, "P(harm(class = grave)) <= 0.6", ["two-spellings"], id="class"),
        pytest.param({"cost": 9, "unit": "eur"}, "risk(unit = EUR) <= 1", ["two-spellings"], id="unit"),
        pytest.param({"cost": 9}, "risk(unit = EUR) <= 1", ["mixed-units"], id="no unit"),
        pytest.param({"class": "minor"}, "risk(unit = EUR) <= 1", [], id="no cost"),
    ],
)
def test_no_harm_slips_out_of_its_class_or_unit(file, other, claim, expected):
    harms = {
        "a": {"when": "y", "cost": 2, "unit": "EUR", "class": "grave"},
        "b": {"when": "s > 0.5", **other},
    }
    assert codes({"distributions": {"rows": {"data": file()}}, "harms": harms}, claim) == expected


@pytest.mark.parametrize(
    ("keys", "claim"),
    [
        pytest.param({"values": {"n": 0.4}}, "P(y = p) >= n", id="a value"),
        pytest.param({"metrics": {"scaled(n)": "n * P(y = p)"}}, "scaled(2) >= 1", id="a parameter"),
        pytest.param({}, {"require": "P(n) >= 0.4", "for_columns": {"n": ["y", "p"]}}, id="a placeholder"),
    ],
)
def test_another_thing_called_n_does_not_hide_tallies(file, keys, claim):
    path = file(pd.DataFrame({"y": [1, 1, 0, 0], "p": [1, 0, 1, 0], "n": [5, 40, 30, 7]}))
    assert codes({"distributions": {"rows": {"data": path}}, **keys}, claim) == ["tallies"]


@pytest.mark.parametrize(
    ("keys", "claim"),
    [
        pytest.param({"metrics": {"blank(x)": "P(missing(x))"}}, "blank(y) <= 0.1", id="a metric"),
        pytest.param({}, {"require": "P(missing(x)) <= 0.1", "for_columns": {"x": "y"}}, id="for_columns"),
    ],
)
def test_empty_rows_count_wherever_missing_is_asked(file, keys, claim):
    path = file(pd.DataFrame({"y": [1, None, None, 0], "p": [1, None, None, 0]}))
    assert results({"distributions": {"rows": {"data": path}}, **keys}, claim)[0].value == 0.5


@pytest.mark.parametrize(("label", "expected"), [("Total", ["total-row"]), ("west", [])])
def test_totals_in_a_database_are_no_cases(tmp_path, monkeypatch, label, expected):
    table = pd.DataFrame({"region": ["north", "south", label], "loss": [1, 2, 3], "scan": b"\xff\0"})
    with closing(sqlite3.connect(tmp_path / "rows.db")) as database:
        table.to_sql("losses", database, index=False)
    monkeypatch.setenv("SAFETYSPEC_DATABASE_RUNS", f"sqlite:///{tmp_path / 'rows.db'}")
    spec = {"distributions": {"rows": {"data": {"database": "runs", "table": "losses"}, "count": "loss"}}}
    assert codes(spec, "E(loss) >= 2") == expected


def test_a_doubled_log_is_refused_in_the_cell_of_a_model():
    log = Path(__file__).parent / "models/data/logs/harness-samples.jsonl"
    both = {"log": {"data": str(log)}, "reply": {"pmf": {"right": "log.P(exact_match)", "wrong": "rest"}}}
    assert codes({"distributions": both}, "reply.P(wrong) <= 0.9") == ["repeated-cases"]


def test_a_derived_sample_does_not_turn_a_proportion_into_counts(file):
    samples = {"rows": {"data": file(), "confidence": "95%"}, "bad": {"from": "rows", "where": "y"}}
    assert codes({"distributions": samples}, "bad.count <= 0.6 * rows.count") == ["count-ratio"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("a,b,x\n-,-,\nyes,no,1\nno,no,2\n", ["second-header"], id="units"),
        pytest.param("a,b,x\n,,–\nyes,no,1\nno,no,2\n", ["second-header"], id="one long dash"),
        pytest.param("a,b,x\n-,-,%\nyes,no,1\nno,no,2\n", ["second-header"], id="dashes and one unit"),
        pytest.param("a,b,x\n,n/a,1/s\nyes,no,1\nno,no,2\n", ["second-header"], id="blanks and one unit"),
        pytest.param("a,b,x\n[-],(-),\nyes,no,1\nno,no,2\n", ["second-header"], id="dashes in brackets"),
        pytest.param("a,b,x\nyes,no,late\nyes,no,1\nno,no,2\n", [], id="a case with a word for a number"),
        pytest.param("a,b,x\n,,NA\nyes,no,1\nno,no,2\n", [], id="missing cells"),
        pytest.param('a,b\n[],\n["x"],1\n["y"],2\n', [], id="an empty list"),
        pytest.param("a,b\n-,-\n+,+\n", [], id="signs"),
        pytest.param("a,x\n-,-\nyes,1\nno,-\n", [], id="a mark that recurs"),
    ],
)
def test_dashes_under_the_header_are_a_case_only_among_their_like(tmp_path, text, expected):
    (path := tmp_path / "rows.csv").write_text(text, "utf-8")
    assert codes({"distributions": {"rows": {"data": str(path)}}}, "count >= 2") == expected


@pytest.mark.parametrize(("spreads", "expected"), [([1, 2, 3], set()), ([1, 2, -3], {"bad-argument"})])
def test_draws_check_the_laws_of_their_network_in_every_world(spreads, expected):
    network = {"x": {"law": "uniform(low = 1, high = 2)"}, "z": {"law": "normal(mean = x, sd = 1)"}}
    wider = {"z": {"law": "normal(mean = x, sd = spread * x)"}}
    runs = {"from": "model", "do": wider, "draws": 200, "confidence": "95%"}
    spec = {
        "possibilities": {"spread": spreads},
        "distributions": {"model": {"network": network}, "runs": runs},
    }
    assert set(codes(spec, "runs.P(z > 1.5) <= 0.7")) == expected


def of_units_of_units(file, parent, **columns):
    spec = of_units(file(ROWS.assign(quad=ROWS.key // 4, **columns)), parent, {})
    for name, source, bad in (("direct", "rows", "count(y)"), ("nested", "units", "max(bad)")):
        summary = {"summarize": {"any": f"{bad} > 0"}, "confidence": "95%"}
        spec["distributions"][name] = {"from": source, "per": "quad", **summary}
    return spec


def test_units_of_units_keep_the_clusters_of_their_rows(file):
    claims = (f"P({name}.any) >= 0.1" for name in ("direct", "nested"))
    direct, nested = results(of_units_of_units(file, {"cluster": "ward"}, ward=ROWS.key // 8), *claims)
    assert (nested.method, nested.interval) == (direct.method, pytest.approx(direct.interval))


@pytest.mark.parametrize(
    ("parent", "columns", "expected"),
    [({"cluster": "site"}, {}, "crossed-clusters"), ({}, {"user_id": ROWS.key // 8}, "repeated-id")],
    ids=["clusters across units", "an id of several units"],
)
def test_units_of_units_are_checked_against_their_rows(file, parent, columns, expected):
    assert codes(of_units_of_units(file, parent, **columns), "P(nested.any) >= 0.1") == [expected]
