"""`missing: drop` hides neither a known harm nor most of a sample."""

import pytest

from safetyspec.api.evaluating import evaluate
from safetyspec.spec.bind.interface import Options

every_way = pytest.mark.parametrize("way", ["small", "large", "frame"])

TRIPS = "g,late,crash", {"a,0,0": 30, "a,,0": 10, "a,,1": 4, "a,1,0": 5, "a,1,1": 1}
HARMS = {"delay": {"when": "late", "cost": 10}, "wreck": {"when": "crash", "cost": 1000}}
BLANK = "g,label,prediction", {"a,1,1": 5, "a,0,0": 5, "a,1,": 45, "a,0,": 45}


def values(found):
    return [result.value for result in found]


def verdicts(found):
    return [result.verdict for result in found]


@every_way
def test_a_known_harm_counts_with_its_known_costs(judged):
    claims = ("count(harm) <= 6", "P(harm) <= 0.2", "risk <= 50", "E(cost) <= 50", "max(risk by g) <= 50")
    found = judged(*TRIPS, *claims, {"require": "risk <= 50", "for_each": "g"}, harms=HARMS, missing="drop")
    assert values(found) == pytest.approx([10, 10 / 40, *[(5 * 1000 + 6 * 10) / 40] * 4])
    assert {result.evidence["dropped_rows"] for result in found} == {10}


def test_one_entry_keeps_a_row_that_its_known_cells_put_in_it(judged):
    harms = {"bad": {"when": "late or crash", "cost": 2}}
    found = judged(*TRIPS, "P(harm(bad)) <= 0.2", "risk(bad) <= 0.4", harms=harms, missing="drop")
    assert values(found) == pytest.approx([10 / 40, 20 / 40])


@every_way
def test_a_missing_cost_is_never_a_cost_of_zero(judged):
    lines = {"0,0,0": 40, **{f"0,1,{100 + nth}.5": 1 for nth in range(20)}, "0,1,": 3, "1,1,": 2}
    harms = HARMS | {"wreck": {"when": "crash", "cost": "loss"}}
    count, risk = judged(
        "late,crash,loss", lines, "count(harm) = 0", "risk <= 1", harms=harms, missing="drop"
    )
    assert (count.value, count.cautions) == (25, ())
    assert (risk.value, risk.evidence["dropped_rows"]) == (pytest.approx((2200 + 2 * 10) / 62), 3)


def test_a_known_cost_under_its_threshold_keeps_no_row(judged):
    harms = HARMS | {"wreck": {"when": "crash", "cost": 1000, "threshold": 5000}}
    assert values(judged(*TRIPS, "P(harm) <= 0.5", harms=harms, missing="drop")) == pytest.approx([6 / 36])


@every_way
def test_the_caution_counts_the_dropped_rows_known_to_be_in_an_event(judged):
    claim = "P(late or crash) <= 0.2"
    found = judged(
        *TRIPS,
        claim,
        {"require": claim, "for_each": "g"},
        "max(P(late or crash) by g) <= 0.2",
        missing="drop",
    )
    assert values(found) == pytest.approx([6 / 36] * 3)
    for result in found:
        assert result.cautions[0].endswith("14 rows with a missing cell, 4 of them known to be in the event")


@every_way
def test_a_result_that_lost_most_of_its_rows_is_inconclusive(judged):
    claim = "accuracy >= 0.9"
    requirements = ({"require": claim, "for_each": "g"}, {"require": claim, "confidence": "60%"})
    others = (
        "min(recall by g) >= 0.9",
        "f1 >= 0.9",
        "lowest(accuracy) >= 0.9",
        "P(label >= accuracy) >= 0.1",
    )
    *thin, whole = judged(*BLANK, claim, *requirements, *others, "P(label) >= 0.5", missing="drop")
    assert (set(verdicts(thin)), whole.verdict) == ({"inconclusive"}, "pass")
    assert "is 1 on the 10 rows left" in thin[0].explanation


OWN_ROWS = {
    "exactly half": ({"a,1,1": 5, "a,1,": 5}, ["pass"]),
    "one more than half": ({"a,1,1": 5, "a,1,": 6}, ["inconclusive"]),
    "most of one group": ({"a,1,1": 50, "b,1,1": 2, "b,1,": 3}, ["pass", "inconclusive"]),
    "most of the positives": ({"a,0,0": 50, "a,1,1": 2, "a,1,": 3}, ["inconclusive"]),
    "a few labels, with fewer positives": ({"a,0,0": 50, "a,1,1": 2, "a,,0": 5}, ["pass"]),
    "most labels of one group": ({"a,1,1": 50, "b,1,1": 2, "b,,0": 5}, ["pass", "inconclusive"]),
    "a few with no group, beside a small one": ({"a,1,1": 50, "b,1,1": 2, ",1,0": 5}, ["pass", "pass"]),
    "most with no group": ({"a,1,1": 5, ",1,0": 6}, ["inconclusive"]),
    "a third, twice": ({"a,1,1": 4, "a,1,": 2, "a,,1": 3}, ["inconclusive"]),
}


@pytest.mark.parametrize(("lines", "expected"), OWN_ROWS.values(), ids=OWN_ROWS)
def test_a_result_answers_for_its_own_rows(judged, lines, expected):
    requirement = {"require": "recall >= 0.9", "for_each": "g"}
    assert verdicts(judged(BLANK[0], lines, requirement, missing="drop")) == expected


@every_way
@pytest.mark.parametrize("missing", ["error", "drop", "keep", "unknown"])
def test_where_chooses_the_rows_that_have_a_cell(judged, missing):
    found = judged(*BLANK, "accuracy >= 0.9", "f1 >= 0.9", missing=missing, where="not missing(prediction)")
    assert [(result.verdict, result.value, result.rows) for result in found] == [("pass", 1, 10)] * 2


def test_eval_shows_what_was_dropped(judged, tmp_path):
    judged(*BLANK, "count > 0", missing="drop")
    number, table = evaluate(tmp_path / "spec.yaml", ["accuracy", "label, prediction"], Options()).answers
    assert (number.verdict, number.value) == ("inconclusive", None)
    assert table.notes == ("the table leaves out 90 rows with a missing cell",)


@pytest.mark.parametrize("way", ["large"])
def test_dropped_rows_cost_no_scan(judged, queries):
    def scans(blank):
        lines = {f"a,{nth}.5,{nth % 2}": 1 for nth in range(60)} | {f"a,{blank},1": 5}
        queries.clear()
        requirement = {"require": "P(x * x > 9 or crash) <= 0.5", "for_each": "g"}
        judged("g,x,crash", lines, requirement, missing="drop")
        return len(queries)

    assert scans("") == scans("0.5")
