"""A whole spec has the same results whether its file is held in memory or aggregated by the engine."""

import numpy as np
import pandas as pd
import pytest

import safetyspec

SPEC = """
possibilities: {cutoff: {possible: [0.333, 0.5]}}
distributions:
  d:
    data: rows.csv
    where: seen >= 2026-01-02 and amount > cutoff
    prediction: score >= cutoff
    missing: drop
  open: {data: rows.csv, missing: unknown, label: late, prediction: score > 0.5}
  kept: {data: rows.csv, missing: keep}
under: d
harms:
  miss: {when: label and score < 0.5, cost: amount}
requirements:
  - gap(recall by region) < 1
  - max(median(amount) by region) <= 1000
  - min(auc by region) + ks > 0
  - ece + brier + log_loss + theil(amount) <= 9
  - corr(amount, score) + sd(amount) <= 1000
  - cvar(cost, 90%) + risk >= 0
  - P(late | amount > 20) < 1
  - PSI(d.score || kept.score, bins = 4) <= 1
  - open.accuracy >= 0.1
  - kept.I(late; score > 0.5) <= 1
"""


def test_both_paths_agree(tmp_path, request):
    random, rows = np.random.default_rng(5), 200
    label = random.integers(0, 2, rows)
    columns = {
        "label": label,
        "late": np.where(random.random(rows) < 0.1, None, label),
        "score": np.round(0.3 * label + random.uniform(0.01, 0.69, rows), 3),
        "amount": np.round(random.exponential(30, rows), 2),
        "region": random.choice(["north", "south"], rows),
        "seen": pd.date_range("2026-01-01", periods=rows, freq="h"),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "rows.csv")
    (tmp_path / "spec.yaml").write_text(SPEC)
    in_memory = safetyspec.check(tmp_path / "spec.yaml")
    request.getfixturevalue("large")
    scanned = safetyspec.check(tmp_path / "spec.yaml")
    assert scanned.passed
    assert [each.value for each in scanned.results] == pytest.approx(
        [each.value for each in in_memory.results]
    )


def test_rows_in_no_group_are_told_of_once(tmp_path):
    (tmp_path / "rows.csv").write_text("g,x\na,1\na,\nb,2\n,3\n")
    (tmp_path / "spec.yaml").write_text(
        "distributions: {d: {data: rows.csv, missing: drop}}\n"
        "requirements: [{require: E(x) > 0, for_each: g}]"
    )
    assert [each.cautions for each in safetyspec.check(tmp_path / "spec.yaml").results] == [
        ("E(x) leaves out 1 row with a missing cell",),
        ("in no group, for a missing cell: 1 row",),
    ]


def verdict(tmp_path, frame, kind, claim, keys=""):
    """Or the code of the error."""
    spec = tmp_path / "spec.yaml"
    spec.write_text(f"distributions: {{d: {{data: rows.{kind}, {keys}}}}}\nrequirements:\n- {claim}")
    getattr(frame, f"to_{kind}")(tmp_path / f"rows.{kind}", index=False)
    try:
        return safetyspec.check(spec).verdict
    except safetyspec.SpecError as error:
        return error.diagnostics[0].code


@pytest.mark.parametrize(("age", "expected"), [(0, "pass"), (30, "fail"), (130, "unknown-outcome")])
def test_a_number_inside_a_declared_range_need_not_occur(tmp_path, age, expected):
    frame, keys = pd.DataFrame({"age": [30, 41]}), "variables: {age: {between: [0, 120]}}"
    assert verdict(tmp_path, frame, "csv", f"count(age = {age}) = 0", keys) == expected
