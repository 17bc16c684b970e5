"""Ordered outcomes, periods, quantile bins and trends, against pandas and scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import check, errors, results, values

GRADES = ["AAA", "AA", "A", "BBB"]


def saved(frame, folder, **keys):
    frame.to_csv(folder / "rows.csv", index=False)
    return {"distributions": {"d": {"data": str(folder / "rows.csv"), **keys}}}


def graded(rates, **keys):
    counts = {grade: {"yes": rate, "no": 1000 - rate} for grade, rate in rates.items()}
    variables = {"grade": {"ordered": GRADES}, "bad": ["yes", "no"]}
    return {"distributions": {"d": {"variables": variables, "counts": counts, **keys}}}


@pytest.mark.parametrize("rows", [pytest.param(200, id="in memory"), pytest.param(6000, id="in SQL")])
def test_periods_are_those_of_pandas(tmp_path, rows):
    days = pd.Series(
        pd.Timestamp("1968-06-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 1300, rows), "D")
    )
    spec = saved(pd.DataFrame({"day": days}), tmp_path)
    spellings = {
        "year": days.dt.strftime("%Y"),
        "quarter": days.dt.to_period("Q").dt.strftime("%Y-Q%q"),
        "month": days.dt.strftime("%Y-%m"),
        "week": days.dt.strftime("%G-W%V"),
    }
    for period, expected in spellings.items():
        # An event of a column with over 1,000 spellings makes the engine compute the period.
        found = results(spec, {"require": "count >= 1", "for_each": f"{period}(day)"})
        assert [(*each.group.values(), each.value) for each in found] == sorted(
            expected.value_counts().items()
        )
    assert values(spec, 'count(week(day) <= "1970-W53")', 'count(month(day) = "2001-01")') == [
        (spellings["week"] <= "1970-W53").sum(),
        0,
    ]


def test_ordered_outcomes_compare_and_rank_in_their_order(tmp_path):
    random = np.random.default_rng(1)
    ranks, before = random.integers(0, 4, (2, 200))
    bad = random.random(200) < (ranks + 1) / 6
    frame = pd.DataFrame({"grade": np.take(GRADES, ranks), "before": np.take(GRADES, before), "label": bad})
    spec = saved(frame, tmp_path, variables={name: {"ordered": GRADES} for name in ("grade", "before")})
    expected = {
        "P(grade <= A)": np.mean(ranks <= 2),
        "P(AAA < grade < BBB)": np.mean((ranks > 0) & (ranks < 3)),
        "P(grade > before)": np.mean(ranks > before),
        "auc(score = grade)": stats.mannwhitneyu(ranks[bad], ranks[~bad]).statistic
        / bad.sum()
        / (~bad).sum(),
        "spearman(grade, before)": stats.spearmanr(ranks, before).statistic,
    }
    assert values(spec, *expected) == pytest.approx(list(expected.values()))


@pytest.mark.parametrize(
    ("claim", "code"),
    [
        pytest.param("E(grade) <= 2", "not-a-number", id="a mean"),
        pytest.param("brier(score = grade, label = bad) <= 0.2", "not-a-number", id="a probability"),
        pytest.param("P(grade <= B) <= 0.2", "unknown-outcome", id="no such outcome"),
        pytest.param("P(grade <= 2) <= 0.2", "unknown-outcome", id="a position"),
        pytest.param("P(grade <= bad) <= 0.2", "not-comparable", id="another scale"),
        pytest.param('increasing(P(bad) by if(bad, "u", "v"))', "not-ordered", id="groups with no order"),
    ],
)
def test_ordered_outcomes_are_no_numbers(claim, code):
    spec = graded(dict.fromkeys(GRADES, 10))
    assert [each.code for each in errors(check({**spec, "requirements": [claim]}))] == [code]


def test_a_missing_cell_that_is_kept_has_no_rank(tmp_path):
    frame = pd.DataFrame({"grade": ["A", None, "AA"], "n": [1, 2, 3]})
    spec = saved(frame, tmp_path, variables={"grade": {"ordered": GRADES}}, missing="keep")
    report = check({**spec, "requirements": ["P(grade > A) >= 0.1", "increasing(E(n) by grade)"]})
    assert [each.code for each in errors(report)] == ["missing-cell"] * 2


@pytest.mark.parametrize(
    ("rates", "confidence", "verdict", "pair"),
    [
        pytest.param([10, 10, 50, 200], "none", "pass", None, id="equal neighbours"),
        pytest.param([10, 150, 50, 200], "none", "fail", ["AA", "A"], id="a dip"),
        pytest.param([10, None, 50, 200], "none", "inconclusive", None, id="an empty grade"),
        pytest.param([90, None, 50, 200], "none", "fail", ["AAA", "A"], id="a dip past an empty grade"),
        pytest.param([5, 50, 150, 300], "95%", "pass", None, id="clear steps"),
        pytest.param([5, 50, 53, 300], "95%", "inconclusive", ["AA", "A"], id="a step within chance"),
        pytest.param([10, 150, 50, 200], "95%", "fail", ["AA", "A"], id="a clear dip"),
    ],
)
def test_a_trend_is_each_step(rates, confidence, verdict, pair):
    spec = graded(
        {grade: rate for grade, rate in zip(GRADES, rates, strict=True) if rate}, confidence=confidence
    )
    for found in results(spec, "increasing(P(bad) by grade)", "decreasing(P(not bad) by grade)"):
        assert (found.verdict, found.evidence.get("pair")) == (verdict, pair)


@pytest.mark.parametrize(("most", "verdict"), [(0.29, "pass"), (0.31, "fail")])
def test_a_trend_in_a_network_holds_in_every_world(most, verdict):
    spec = f"""
    possibilities: {{p: {{between: [0.15, {most}]}}}}
    distributions:
      d:
        network:
          size: {{outcomes: {{ordered: [s, m, l]}}, pmf: {{l: 0.2, s: 0.5, m: 0.3}}}}
          bad:
            parents: size
            pmf: {{s: {{yes: 0.1, no: rest}}, m: {{yes: p, no: rest}}, l: {{yes: 0.3, no: rest}}}}
    """
    assert [each.verdict for each in results(spec, "increasing(P(bad) by size)", "P(size >= m) = 0.5")] == [
        verdict,
        "pass",
    ]


def test_numbers_in_a_table_are_ordered_by_size():
    spec = {"distributions": {"d": {"variables": ["n"], "counts": {10: 3, 2: 1, 9: 2}}}}
    assert results(spec, "increasing(count by n)")[0].verdict == "pass"


@pytest.mark.parametrize("seed", range(3))
def test_quantile_bins_cut_the_whole_distribution(tmp_path, seed):
    random = np.random.default_rng(seed)
    x, w = np.maximum(random.normal(size=101), -0.1).round(2), random.integers(1, 4, 101)
    edges = np.quantile(x.repeat(w), np.arange(1, 5) / 5, method="inverted_cdf")
    # A tied value stays in the first bin that starts at it.
    expected = 1 + np.minimum(np.searchsorted(edges, x, "right"), np.searchsorted(edges, x, "left") + 1)
    spec = saved(
        pd.DataFrame({"x": x, "w": w}), tmp_path, weight="w", define={"fifth": "bins(x, quantiles = 5)"}
    )
    found = results(spec, {"require": "count >= 1", "for_each": "fifth", "given": "x < 1"})
    assert {int(each.group["fifth"]): each.value for each in found} == pd.Series(
        expected[x < 1]
    ).value_counts().to_dict()


def test_a_metric_keeps_the_name_of_a_period_or_a_trend():
    spec = {**graded({"A": 100}), "metrics": {"month(rate)": "rate / 12", "increasing": "P(bad)"}}
    assert values(spec, "month(P(bad))", "increasing") == pytest.approx([0.1 / 12, 0.1])
