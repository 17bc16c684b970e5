"""Distances, smoothing and contributions, against scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import check, errors, results, values


def two_files(folder, live, dev, **keys):
    for name, columns in (("live", live), ("dev", dev)):
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    return {
        "distributions": {name: {"data": str(folder / f"{name}.csv"), **keys} for name in ("live", "dev")}
    }


def two_tables(live, dev):
    return {"distributions": {"live": {"counts": live}, "dev": {"counts": dev}}}


@pytest.mark.parametrize(("rows", "decimals"), [(7, 0), (60, 1), (6000, 6)], ids=["few", "tied", "in SQL"])
def test_distances_are_scipys(tmp_path, rows, decimals):
    random = np.random.default_rng(rows)
    x, y = random.normal(0, 3, rows).round(decimals), random.normal(1, 2, rows + 5).round(decimals)
    u, v = random.integers(1, 5, rows), random.integers(1, 5, rows + 5)
    spec = two_files(tmp_path, {"x": x, "w": u}, {"x": y, "w": v}, weight="w")
    expected = (
        stats.ks_2samp(x.repeat(u), y.repeat(v), method="asymp").statistic,
        stats.wasserstein_distance(x, y, u, v),
    )
    assert values(spec, "ks(live.x || dev.x)", "wasserstein(live.x || dev.x)") == pytest.approx(expected)


def test_a_distance_is_proved_over_an_interval():
    spec = """
    possibilities: {p: {between: [0.2, 0.6]}}
    distributions: {a: {pmf: {0: p, 4: rest}}, b: {pmf: {0: 0.5, 4: 0.5}}}
    """
    found = results(spec, "ks(a || b) <= 0.31", "wasserstein(a || b) <= 1.1")
    assert [(each.verdict, each.value) for each in found] == [
        ("pass", pytest.approx(0.3)),
        ("fail", pytest.approx(1.2)),
    ]


def test_a_distance_needs_numbers():
    report = check(
        {**two_tables({"u": 1, "v": 2}, {"u": 2, "v": 2}), "requirements": ["ks(live || dev) <= 0.5"]}
    )
    assert [each.code for each in errors(report)] == ["not-a-number"]


def test_the_bounds_of_distances_have_their_closed_forms(tmp_path):
    live, dev = {"x": [0] * 300 + [10] * 100}, {"x": [0] * 50 + [10] * 150}
    one_sided, two_sided = (np.sqrt(np.log(1 / alpha) * (1 / 400 + 1 / 200) / 2) for alpha in (0.05, 0.025))
    expected = np.array([0.5 - two_sided, 0.5 + one_sided])
    spec = two_files(tmp_path, live, dev, confidence="95%", variables={"x": {"between": [0, 10]}})
    ks, wasserstein = results(spec, "ks(live.x || dev.x) <= 0.7", "wasserstein(live.x || dev.x) <= 7")
    assert (ks.interval, wasserstein.interval) == (pytest.approx(expected), pytest.approx(10 * expected))
    (unbounded,) = results(
        two_files(tmp_path, live, dev, confidence="95%"), "wasserstein(live.x || dev.x) <= 7"
    )
    assert unbounded.verdict == "inconclusive"


def test_smoothing_adds_rows_to_each_outcome_of_either_side():
    p, q = (np.add(counts, 0.5) / np.add(counts, 0.5).sum() for counts in ([5, 3, 2, 0], [4, 9, 0, 1]))
    spec = two_tables({"u": 5, "v": 3, "w": 2}, {"u": 4, "v": 9, "z": 1})
    found = values(spec, "KL(live || dev, smooth = 0.5)", "PSI(live || dev, smooth = 0.5)")
    assert found == pytest.approx([stats.entropy(p, q, base=2), stats.entropy(p, q) + stats.entropy(q, p)])


def test_a_model_is_not_smoothed():
    spec = {"distributions": {"live": {"counts": {"u": 8}}, "model": {"pmf": {"u": 0.75, "v": 0.25}}}}
    assert values(spec, "TV(live || model, smooth = 1)") == pytest.approx([0.15])


def test_a_failure_names_the_outcome_that_makes_it_infinite():
    spec = two_tables({"u": 5, "v": 3, "w": 2}, {"u": 5, "v": 5})
    failed, passed = results(spec, "PSI(live || dev) <= 0.1", "TV(live || dev) <= 0.5")
    assert failed.evidence["contributions"] == [
        {"outcome": "w", "p": 0.2, "q": 0, "part": np.inf},
        {"outcome": "v", "p": 0.3, "q": 0.5, "part": pytest.approx(0.2 * np.log(5 / 3))},
    ]
    assert "contributions" not in passed.evidence


def test_contributions_name_bins_and_no_private_cell(tmp_path):
    live = {"x": [9.5] * 30, "who": [f"secret{n}" for n in range(30)]}
    spec = two_files(tmp_path, live, {**live, "x": np.arange(30) + 0.5, "who": ["secret0"] * 30})
    binned, private = results(spec, "TV(live.x || dev.x, bins = 3) <= 0.1", "PSI(live.who || dev.who) <= 0.1")
    assert binned.evidence["contributions"][0]["outcome"] == "9.5 to below 19.5"
    assert "secret" not in repr((private.evidence, private.reasons))


@pytest.mark.parametrize("fee", [0.1, 0.7, 1 / 3, 1234.56])
def test_float32_rounding_stays_in_a_tied_bin(tmp_path, fee):
    exact = np.array([fee] * 80 + [2 * fee] * 10 + [fee / 2] * 10)
    rounded = np.where(exact == fee, float(np.float32(fee)), exact)
    spec = two_files(tmp_path, {"x": rounded, "moved": exact * (1 + 1e-5)}, {"x": exact})
    claims = (
        "TV(live.x || dev.x, bins = 5)",
        "TV(dev.x || live.x, bins = 5)",
        "TV(live.moved || dev.x, bins = 5)",
    )
    assert values(spec, *claims) == pytest.approx([0, 0, 0.8])
