"""A wider declared range settles no claim that a narrower one leaves open, though its powers lose digits."""

import numpy as np
import pandas as pd
import pytest

from tests.support import results


@pytest.mark.parametrize("design", [{}, {"cluster": "site"}], ids=["rows", "clusters"])
@pytest.mark.parametrize("top", [1e9, 1e120, 1e300])
def test_a_vast_range_settles_nothing(tmp_path, design, top):
    key, path = np.arange(200), tmp_path / "rows.csv"
    rows = pd.DataFrame({"z": np.random.default_rng(0).random(200), "g": key % 2, "site": key // 4})
    rows.to_csv(path, index=False)
    sample = {"data": str(path), "confidence": "95%", "variables": {"z": {"between": [0, top]}}, **design}
    claims = "gap(E(z) by g) <= 0.2", "ratio(E(z) by g) >= 0.5", f"sd(z) >= {0.98 * rows.z.std()}"
    found = results({"distributions": {"d": sample}}, *claims)
    assert [each.verdict for each in found] == ["inconclusive"] * 3


@pytest.fixture
def intervals(tmp_path):
    """Bound some statistics of 100 pairs of rows, whose x and y lie within 4 of `centre`."""
    x, noise = np.random.default_rng(0).normal(0, 0.7, (2, 200))

    def bound(between, *statistics, centre=0):
        rows = pd.DataFrame({"x": centre + x, "y": centre + x + noise, "site": np.arange(200) // 2})
        rows.to_csv(path := tmp_path / "rows.csv", index=False)
        sample = {"data": str(path), "confidence": "95%", "cluster": "site", "label": "x", "prediction": "y"}
        sample["variables"] = {name: {"between": list(between)} for name in "xy"}
        found = results({"distributions": {"d": sample}}, *(f"{each} >= 0.5" for each in statistics))
        return np.array([each.interval for each in found])

    return bound


@pytest.mark.parametrize("far", [1e3, 1e6, 1e45])
def test_a_bound_does_not_depend_on_an_end_of_the_range_that_cannot_move_it(intervals, far):
    (sd, mean), (wide_sd, wide_mean) = (intervals((-end, 4), "sd(x)", "E(x)") for end in (4, far))
    assert (wide_sd[0], wide_mean[1]) == pytest.approx((sd[0], mean[1]))


def test_bounds_on_spreads_do_not_depend_on_where_zero_is(intervals):
    statistics = "sd(x)", "cov(x, y)", "corr(x, y)", "r2"
    moved = intervals((1e6 - 4, 1e6 + 4), *statistics, centre=1e6)
    assert moved == pytest.approx(intervals((-4, 4), *statistics))


def test_a_range_whose_squares_overflow_leaves_r2_unbounded(intervals):
    assert intervals((-1e300, 1e300), "r2").tolist() == [[-np.inf, 1]]
