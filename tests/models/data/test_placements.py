"""Ranks computed in memory, against scipy and against every pair."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import safetyspec
from safetyspec.models.data import orderings, placements, slabs


@pytest.mark.parametrize("digits", [0, 2, 15], ids=["three values", "some ties", "no ties"])
@pytest.mark.parametrize("shift", [0.3, -0.3, 5], ids=["positives higher", "positives lower", "apart"])
def test_chunks_and_slabs_add_up_to_every_pair(monkeypatch, digits, shift):
    monkeypatch.setattr(placements, "_CHUNK", 7)
    draw = np.random.default_rng(0)
    negatives, positives = draw.random(60).round(digits), (draw.random(45) + shift).round(digits)
    wrong = (1 + np.sign(negatives[:, None] - positives)) / 2
    expected = {"k": 105, "n_rows": 60, "p_rows": 45, "mean": 1 - wrong.mean()}
    expected["gap"] = stats.ks_2samp(negatives, positives, method="asymp").statistic
    for name, axis in (("n", 1), ("p", 0)):
        expected |= {f"{name}{power}": (wrong.mean(axis) ** power).mean() for power in (2, 3)}
    moments = placements.Moments([(60, 45)])
    for low, high in pairwise([-np.inf, 0.2, 0.5, 0.5, np.inf]):
        moments.add([tuple(each[(low <= each) & (each < high)] for each in (negatives, positives))])
    assert moments.totals() == [pytest.approx(expected)]


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(
    ("slab", "sample", "digits", "in_sql"),
    [(300, 300, 2, False), (70, 300, 15, False), (70, 2, 15, False), (70, 300, 2, True)],
    ids=["at once", "in slabs", "with classes that the sample lacks", "with too many ties for slabs"],
)
def test_groups_are_sorted(tmp_path, monkeypatch, queries, slab, sample, digits, in_sql):
    monkeypatch.setattr(slabs, "_SAMPLE", sample)
    monkeypatch.setattr(orderings, "SORTED_IN_MEMORY", range(1000))
    monkeypatch.setattr(slabs, "SLAB", slab)
    draw = np.random.default_rng(1)
    rows = pd.DataFrame({"site": draw.choice(list("abc"), 300), "label": draw.integers(0, 2, 300)})
    rows["score"] = (draw.random(300) + 0.3 * rows.label).round(digits)
    rows.loc[[1, 2], "score"] = np.inf, -np.inf
    rows.loc[::17, "score"] = None
    rows.loc[rows.site == "c", "label"] = 1
    rows.to_csv(tmp_path / "rows.csv", index=False)
    spec = tmp_path / "spec.yaml"
    spec.write_text(
        "distributions: {d: {data: rows.csv, missing: drop}}\n"
        "requirements: {ranks: {require: auc >= 0.5, for_each: site}}\n"
    )
    *results, one_class = safetyspec.check(spec).results
    for site, result in zip("ab", results, strict=True):
        no, yes = (rows.score[(rows.site == site) & (rows.label == label)].dropna() for label in (0, 1))
        assert result.value == pytest.approx(stats.mannwhitneyu(yes, no).statistic / len(yes) / len(no))
    assert any("placed" in query for query in queries) == in_sql
    assert one_class.verdict == "inconclusive"
