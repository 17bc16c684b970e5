"""The first scan settles the cutoffs that a distribution writes."""

import numpy as np
import pandas as pd
import pytest

import safetyspec

DRAW = np.random.default_rng(0)
ROWS = pd.DataFrame({"site": DRAW.integers(0, 200, 6000), "label": DRAW.integers(0, 2, 6000)})
ROWS["score"] = np.append(DRAW.random(5997).round(5), [0.4374, 0.4375, 0.4376])


@pytest.mark.parametrize(
    ("written", "cutoff"),
    [("0.4375", 0.4375), ("43.76%", 0.4376), ("c", 0.4374)],
    ids=["a number", "a percentage", "a value"],
)
def test_a_cutoff_costs_no_scan_among_many_groups(tmp_path, queries, written, cutoff):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    (spec := tmp_path / "spec.yaml").write_text(
        "values: {c: 0.4374}\n"
        f"distributions: {{d: {{data: rows.csv, prediction: score >= {written}}}}}\n"
        "requirements: [accuracy >= c, max(selection_rate by site) <= 0.99]\n"
    )
    predicted = ROWS.score >= cutoff
    expected = [(predicted == ROWS.label).mean(), predicted.groupby(ROWS.site).mean().max()]
    assert [each.value for each in safetyspec.check(spec).results] == pytest.approx(expected)
    assert len(queries) == 2  # the first rows, and the scan
