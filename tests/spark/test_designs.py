"""Spark sums clusters and weights to the same bounds as DuckDB."""

import json

import pytest

import safetyspec
from tests.engine.confidence.test_designs import RANGES, VISITS

pytestmark = pytest.mark.spark


def test_bounds_on_weighted_clusters(connect, tmp_path):
    keys = {
        "cluster": {"by": "patient", "largest": 9},
        "weight": "w",
        "variables": RANGES,
        "confidence": "95%",
    }
    claims = ["E(wait) <= 30", "auc >= 0.5"]
    spec = {"distributions": {"d": {"data": "rows", **keys}}, "requirements": claims}
    (path := tmp_path / "spec.yaml").write_text(json.dumps(spec))
    local, remote = (
        [end for result in safetyspec.check(path, data={"d": rows}).results for end in result.interval]
        for rows in (VISITS, connect.createDataFrame(VISITS))
    )
    assert remote == pytest.approx(local)
