"""Periods, quantile bins, segments and distances on Spark, against pandas and scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import safetyspec

pytestmark = pytest.mark.spark


def test_values_are_those_of_pandas(classic, write_spec, tmp_path):
    random = np.random.default_rng(0)
    days = pd.Series(pd.Timestamp("1968-06-01") + pd.to_timedelta(random.integers(0, 9000, 6000), "D"))
    frame = pd.DataFrame({"day": days.dt.date, "x": random.normal(size=6000), "y": random.normal(size=6000)})
    frame.to_parquet(tmp_path / "rows.parquet")
    expected = {
        "count(year(day) = 1969)": (days.dt.year == 1969).sum(),
        'count(quarter(day) <= "1969-Q2")': (days < "1969-07-01").sum(),
        'count(month(day) = "1972-02")': (days.dt.strftime("%Y-%m") == "1972-02").sum(),
        'count(week(day) < "1969-W02")': (days.dt.strftime("%G-W%V") < "1969-W02").sum(),
        "min(count by bins(x, quantiles = 4))": 1499,
        "ks(x || y)": stats.ks_2samp(frame.x, frame.y).statistic,
        "wasserstein(x || y)": stats.wasserstein_distance(frame.x, frame.y),
    }
    segments = "{require: count >= 1, for_each: {segments: [x > 0, y > 0]}}"
    spec = write_spec("{data: rows.parquet}", *(f"{each} >= 0.001" for each in expected), segments)
    report = safetyspec.check(spec, data={"d": classic.read.parquet(str(tmp_path / "rows.parquet"))})
    x, y = frame.x > 0, frame.y > 0
    counts = [count for by in (x, y, [x, y]) for count in frame.groupby(by).size()]
    assert [each.value for each in report.results] == pytest.approx([*expected.values(), *counts])
