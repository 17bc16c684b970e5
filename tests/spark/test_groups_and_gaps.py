"""Empty groups and dropped rows, on a Spark DataFrame."""

import json

import pytest

import safetyspec

pytestmark = pytest.mark.spark


def test_empty_groups_known_harms_and_mostly_dropped_rows(classic, tmp_path):
    rows = [("a", 0, 0, None)] * 6 + [("a", None, 1, 1)] * 2 + [("a", None, 0, None)]
    spec = {
        "distributions": {"d": {"data": "rows", "missing": "drop", "variables": {"g": ["a", "b"]}}},
        "harms": {"delay": {"when": "late", "cost": 10}, "wreck": {"when": "crash", "cost": 1000}},
        "requirements": [{"require": "count >= 1", "for_each": "g"}, "risk <= 50", "P(ok) >= 0.9"],
    }
    (path := tmp_path / "spec.yaml").write_text(json.dumps(spec))
    frame = classic.createDataFrame(rows, "g string, late int, crash int, ok int")
    found = [(each.verdict, each.value) for each in safetyspec.check(path, data={"d": frame}).results]
    assert found == [("pass", 9), ("fail", 0), ("fail", 2000 / 8), ("inconclusive", None)]
