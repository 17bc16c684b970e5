"""`lint` and `diff` see through metrics and `whole`."""

import pytest

SPEC = """\
values: {slack: 0.02}
metrics: {gini: 2 * auc - 1, margin(t): gini - t}
distributions: {dev: {data: dev.csv}, live: {data: live.csv}}
requirements:
  ranks: live.margin(0.6) >= 0
  holds: {require: live.f1 >= whole(dev.f1 - slack), for_each: month}
  stable: {require: "PSI(live.grade || whole(dev.grade)) <= 0.1", for_each: month}
"""


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        pytest.param("auc - 1", "auc - 0.9", [("ranks", "weaker")], id="formula loosened"),
        pytest.param("auc - 1", "auc - 1.1", [("ranks", "stronger")], id="formula tightened"),
        pytest.param("2 * auc", "2 * f1", [("ranks", "unclear")], id="another statistic"),
        pytest.param("margin(0.6)", "margin(0.5)", [("ranks", "weaker")], id="argument"),
        pytest.param("gini", "power", [], id="renamed"),
        pytest.param("slack: 0.02", "slack: 0.05", [("slack", "weaker")], id="value inside whole"),
        pytest.param("whole(dev.f1 - slack)", "dev.f1 - slack", [("holds", "unclear")], id="whole removed"),
        pytest.param("whole(dev.grade)", "dev.grade", [("stable", "unclear")], id="whole side removed"),
        pytest.param("f1 - slack)", "f1 - slack * whole(dev.auc))", [("holds", "unclear")], id="whole added"),
    ],
)
def test_diff(write, report, old, new, changes):
    code, found = report("diff", write("old.yaml", SPEC), write("new.yaml", SPEC.replace(old, new)))
    assert [(each["subject"], each["effect"]) for each in found["changes"]] == changes
    assert code == any(effect != "stronger" for _, effect in changes)


def test_an_edited_formula_is_shown_written_out(write, shell):
    _, shown = shell("diff", write("old.yaml", SPEC), write("new.yaml", SPEC.replace("auc - 1", "auc - 0.9")))
    assert "live.auc - 0.9" in shown


def test_only_the_metric_that_nothing_uses_is_unused(write, report):
    spec = SPEC.replace("metrics: {", "metrics: {spare(x): x * f1, ")
    (found,) = report("lint", write("spec.yaml", spec))[1]["specs"]
    warnings = [each["message"] for each in found["diagnostics"] if each["level"] != "note"]
    assert warnings == ["nothing uses the metric spare"]
