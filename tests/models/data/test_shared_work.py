"""The shortcuts for many cutoffs, columns and scores give the values that numpy and scipy give."""

import numpy as np
import pytest
from scipy import stats

from safetyspec.core.diagnostics import Fault
from safetyspec.core.model import Condition, Pending, together
from safetyspec.core.terms import Column, Constant, apply
from safetyspec.models.data import orderings, planning, wide

COMPARISONS = {">=": np.greater_equal, ">": np.greater, "<": np.less, "=": np.equal}


def as_csv(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)]) + "\n"


def means(opened, terms, given=None):
    model = opened.distribution.model(lambda term: term)

    def ask():
        return together(lambda term: float(model.expect([term], given or Condition())[0]), terms)

    try:
        return ask()
    except Pending:
        opened.distribution.fetch()
    return ask()


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("operator", COMPARISONS)
def test_many_cutoffs_share_one_grouping(load, queries, operator):
    draw = np.random.default_rng(0)
    score, cost = draw.integers(-20, 21, 300) / 20, draw.random(300).round(5)
    score[-2:] = np.inf, -np.inf
    opened = load(as_csv(score=score, cost=cost), "score cost")
    cutoffs = [-2, -0.35, 0, 0.3, 0.33, 1, 5]
    # The last is 0.3 but for rounding, so it must give what 0.3 gives.
    constants = [*map(Constant.of, cutoffs), apply("+", 0.1, 0.2)]
    terms = [apply("if", apply(operator, Column("score"), each), Column("cost"), 0) for each in constants]
    expected = [np.mean(cost * COMPARISONS[operator](score, each)) for each in [*cutoffs, 0.3]]
    assert means(opened, terms) == pytest.approx(expected, abs=1e-14)
    assert "x1sum" in queries[-1]
    assert "x2sum" not in queries[-1]


@pytest.mark.usefixtures("large")
def test_many_cutoffs_account_for_missing_scores(load):
    score = np.random.default_rng(1).random(200).round(4)
    text = as_csv(score=[*score, "NA", "NA"], one=[1] * 202)
    cutoffs = [0.1234, 0.3, 0.5, 0.7, 0.9]
    events = [apply(">=", Column("score"), each) for each in cutoffs]
    found = means(load(text, "score", missing="drop"), events)
    assert found == pytest.approx([np.mean(score >= each) for each in cutoffs])
    with pytest.raises(Fault, match='column "score"'):
        means(load(text, "score"), events)


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(("most_rows", "scans"), [(1000, 0), (10, 3)], ids=["held", "too long to hold"])
def test_many_columns(load, queries, monkeypatch, most_rows, scans):
    monkeypatch.setattr(wide, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(planning, "_WIDEST", 8)
    draw = np.random.default_rng(2)
    columns = {f"f{index}": draw.normal(size=60).round(4).tolist() for index in range(18)}
    weights = draw.integers(0, 4, 60)
    expected = [np.average(column, weights=weights) for column in columns.values()]
    expected[0] = np.average(columns["f0"][:-1], weights=weights[:-1])
    columns["f0"][-1] = "NA"
    opened = load(as_csv(**columns, w=weights), [*columns, "w"], missing="drop", weight="w")
    queries.clear()
    assert means(opened, list(map(Column, columns))) == pytest.approx(expected)
    assert len(queries) == scans


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize("shift", [0.3, -0.3], ids=["positives higher", "positives lower"])
def test_scores_sorted_in_memory(load, monkeypatch, shift):
    draw = np.random.default_rng(3)
    label = draw.integers(0, 2, 300)
    score = (draw.random(300) + shift * label).round(2)
    text, positives, negatives = as_csv(score=score, label=label), score[label == 1], score[label == 0]

    def placements():
        opened = load(text, "score label")
        return opened.ask("placements", Column("score"), opened.variables["label"].event)

    by_sql = placements()
    monkeypatch.setattr(orderings, "SORTED_IN_MEMORY", range(1000))
    monkeypatch.delattr(orderings, "RankQuery")
    mean, gap, spreads = placements()
    pairs = len(positives) * len(negatives)
    assert float(mean) == pytest.approx(stats.mannwhitneyu(positives, negatives).statistic / pairs)
    assert float(gap) == pytest.approx(stats.ks_2samp(positives, negatives, method="asymp").statistic)
    assert np.array(spreads) == pytest.approx(np.array(by_sql[2]))
