"""`from`, `per` and `summarize`, against pandas."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from safetyspec.models.data.duck import DuckDB
from safetyspec.models.data.engine import Engine
from tests.support import check, errors, results, values

_chance = np.random.default_rng(3)
ROWS = pd.DataFrame({"prompt": _chance.integers(12, size=150), "tokens": _chance.integers(1, 400, 150)})
ROWS = ROWS.assign(
    unsafe=ROWS.tokens % 4 == 0, topic=np.where(ROWS.prompt % 3, "law", "code"), w=1 + ROWS.tokens % 3
)


@pytest.fixture
def spec(tmp_path):
    def build(rows=ROWS, parent=None, **children):
        rows.to_csv(path := tmp_path / "rows.csv", index=False)
        return {"distributions": {"rows": {"data": str(path), **(parent or {})}, **children}}

    return build


def units(**summarize):
    return {"from": "rows", "per": "prompt", "summarize": summarize}


def codes(written, claim, **options):
    return [each.code for each in errors(check({**written, "requirements": [claim]}, **options))]


def test_each_where_of_a_lineage_holds(spec):
    written = spec(
        parent={"where": "long", "define": {"long": "tokens > 100"}},
        a={"from": "rows", "where": "topic = law", "define": {"even": "unsafe"}},
        b={"from": "a"},
    )
    assert values(written, "b.count(even and long)") == [
        len(ROWS.query("tokens > 100 and topic == 'law' and unsafe"))
    ]


def test_a_replaced_file_reaches_all_that_is_derived_from_it(spec):
    written = spec(a={"from": "rows"}, u={"from": "a", "per": "prompt"}, v={"from": "u"})
    report = check({**written, "requirements": ["a.count >= 1", "v.count >= 1"]}, data={"rows": ROWS[:9]})
    assert [each.value for each in report.results] == [9, ROWS[:9].prompt.nunique()]


@pytest.mark.parametrize(
    ("child", "code"),
    [
        pytest.param({"from": "row"}, "unknown-distribution", id="misspelt"),
        pytest.param({"from": "u"}, "circular", id="circle"),
        pytest.param({"from": "rows", "data": "a.csv"}, "misplaced-key", id="own file"),
        pytest.param({"from": "rows", "define": {"long": "tokens > 0"}}, "repeated-name", id="widened where"),
        pytest.param({"from": "rows", "summarize": {"n": "count"}}, "missing-key", id="no unit"),
        pytest.param({"from": "rows", "per": "promt"}, "unknown-column", id="misspelt unit"),
        pytest.param(units(m="median(tokens)"), "bad-summary", id="other statistic"),
        pytest.param(units(m="tokens"), "unknown-name", id="no aggregate"),
        pytest.param(units(prompt="count"), "repeated-name", id="named as the key"),
    ],
)
def test_a_bad_derivation(spec, child, code):
    written = spec(parent={"where": "long", "define": {"long": "tokens > 100"}}, u=child)
    assert codes(written, "u.count >= 1") == [code]


def test_summaries(spec):
    summaries = units(
        n="count", rate="P(unsafe)", top="max(tokens | unsafe or tokens > 0)", hit="n * rate > 3"
    )
    groups = ROWS.groupby("prompt")
    law = groups.topic.first() == "law"
    expected = [12, groups.size().var(), groups.unsafe.mean()[law].mean(), groups.tokens.max().mean()]
    asked = ("u.count", "u.var(n)", "u.E(rate | topic = law)", "u.E(top)", "u.count(hit)")
    assert values(spec(u=summaries), *asked) == pytest.approx([*expected, sum(groups.unsafe.sum() > 3)])


def test_a_count_column_repeats_rows_within_a_unit(spec):
    groups = ROWS.loc[ROWS.index.repeat(ROWS.w)].groupby("prompt")
    written = spec(parent={"count": "w"}, u=units(n="count", m="E(tokens)"))
    assert values(written, "u.E(n * m * m)") == pytest.approx(
        [(groups.size() * groups.tokens.mean() ** 2).mean()]
    )


def test_pass_at_k_has_a_bound_over_prompts(spec):
    child = units(n="count", bad="count(unsafe)") | {
        "define": {"k3": "1 - choose(n - bad, 3) / choose(n, 3)"},
        "variables": {"k3": {"between": [0, 1]}},
        "confidence": "95%",
    }
    each = [1 - math.comb(sum(~x), 3) / math.comb(len(x), 3) for _, x in ROWS.groupby("prompt").unsafe]
    (result,) = results(spec(u=child), "u.E(k3) >= 0.1")
    assert (result.verdict, result.rows, result.value) == ("pass", 12, pytest.approx(np.mean(each)))
    child["variables"] = {"k3": {"between": [0, 0.5]}}
    assert codes(spec(u=child), "u.E(k3) >= 0.1") == ["out-of-range"]


def test_choose_is_exact_while_its_digits_fit():
    pairs = [(0, 0), (4, 5), (5, -1), (30, 15), (200, 3), (1000, 100)]
    found = values({}, *(f"choose({n}, {k})" for n, k in pairs))
    expected = [math.comb(n, k) if k >= 0 else 0 for n, k in pairs]
    assert found[:5] == expected[:5] and found[5] == pytest.approx(expected[5], rel=1e-11)


def test_choose_in_sql(spec):
    rows = pd.DataFrame({"a": range(6000), "b": np.arange(6000) % 37})
    expected = np.mean([math.log(1 + math.comb(a, b)) for a, b in zip(rows.a, rows.b, strict=True)])
    assert values(spec(rows), "E(ln(1 + choose(a, b)))") == pytest.approx([expected], rel=1e-12)


def test_a_column_that_varies_does_not_carry_over(spec):
    assert codes(spec(u=units(n="count")), "u.E(tokens) <= 500") == ["varies-in-unit"]


GAPS = pd.DataFrame({"prompt": list("aabbc"), "unsafe": ["no", "no", "no", None, None]})


@pytest.mark.parametrize(
    ("missing", "unscored"),
    [pytest.param("drop", 1, id="drop: all of its rows"), pytest.param("unknown", 2, id="unknown: any row")],
)
def test_a_unit_with_unscored_rows_is_not_taken_for_safe(spec, missing, unscored):
    written = spec(GAPS, {"missing": missing}, u=units(broken="count(unsafe) > 0"))
    assert values(written, "u.count", "u.count(missing(broken))") == [3, unscored]


def test_a_missing_cell_or_key_is_an_error_by_default(spec):
    assert codes(spec(GAPS, u=units(bad="count(unsafe)")), "u.E(bad) <= 1") == ["missing-cell"]
    assert codes(spec(GAPS, u={"from": "rows", "per": "unsafe"}), "u.count >= 1") == ["missing-key-cell"]


def test_the_portable_log_factorial(tmp_path):
    engine = DuckDB(tmp_path)
    found = engine.run(
        f"SELECT {Engine.log_factorial(engine, 'n')} AS x FROM (SELECT range * 1e0 AS n FROM range(99))"
    )
    assert found["x"] == pytest.approx([math.lgamma(n + 1) for n in range(99)], rel=2e-15, abs=1e-15)


def test_choose_of_an_interval_is_never_proved():
    written = {"possibilities": {"u": {"between": [3, 5]}}}
    assert [each.verdict for each in results(written, "choose(u, 2) <= 4", "choose(u, 2) >= 1")] == [
        "fail",
        "inconclusive",
    ]


def test_units_inside_the_parents_clusters_are_not_independent(spec):
    claim = {"require": "u.P(n > 0) >= 0.5", "confidence": "95%"}
    verdicts = [
        results(spec(parent={"cluster": by}, u=units(n="count")), claim)[0].verdict
        for by in ("topic", "prompt")
    ]
    assert verdicts == ["inconclusive", "pass"]


def test_a_policy_aggregates_its_own_rows(spec, tmp_path):
    policy = {"policy": {}, **spec(u=units(n="count")), "requirements": ["u.count >= 1"]}
    (path := tmp_path / "policy.yaml").write_text(json.dumps(policy))
    assert [each.value for each in check({"include": {"p": str(path)}}).results] == [12]
