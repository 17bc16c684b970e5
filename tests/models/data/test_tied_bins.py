"""`bins = n` on files and frames whose column is mostly ties."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import safetyspec

SPEC = """
distributions:
  dev: {data: dev.csv}
  live: {data: live.csv}
requirements:
  - TV(live.paid || dev.paid, bins = 10) <= 0.01
  - PSI(live.paid || dev.paid, bins = 10) <= 0.1
  - KL(live.paid || dev.paid, bins = 10) <= 0.1
  - JS(live.paid || dev.paid, bins = 10) <= 0.01
"""
TAIL = np.arange(1, 181) + 0.5


def claims(tail):
    return pd.DataFrame({"paid": np.r_[np.zeros(2070), tail]})


def expected(tail):
    """The zeros, and the ninths of the other values of the reference."""
    edges = np.r_[0, 1e-9, TAIL[19:-1:20], np.inf]
    p, q = (np.histogram(claims(each).paid, edges)[0] / 2250 for each in (tail, TAIL))
    middle = (p + q) / 2
    return [
        np.abs(p - q).sum() / 2,
        stats.entropy(p, q) + stats.entropy(q, p),
        stats.entropy(p, q, base=2),
        (stats.entropy(p, middle, base=2) + stats.entropy(q, middle, base=2)) / 2,
    ]


@pytest.mark.parametrize("way", ["file", "frame"])
@pytest.mark.parametrize("growth", [1, 3])
def test_the_untied_values_are_cut_at_their_own_quantiles(tmp_path, any_size, way, growth):
    frames = {"dev": claims(TAIL), "live": claims(growth * TAIL)}
    (tmp_path / "spec.yaml").write_text(SPEC)
    if way == "file":
        for name, frame in frames.items():
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
    report = safetyspec.check(tmp_path / "spec.yaml", data=frames if way == "frame" else {})
    assert [result.value for result in report.results] == pytest.approx(expected(growth * TAIL), abs=1e-12)
