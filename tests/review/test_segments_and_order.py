"""`lint` and `diff` on segments, `for_columns`, ordered outcomes and trends."""

import pytest

GRADES = {"grade": {"ordered": ["AA", "A", "B"]}}


def spec(variables=GRADES, **requirement):
    sample = {"data": "absent.csv", "variables": variables, "define": {"f_ratio": "f_1 / f_2"}}
    return {
        "distributions": {"d": sample},
        "requirements": {"r": {"require": "E(f_ratio) <= 3", **requirement}},
    }


def segments(*variables, **keys):
    return spec(for_each={"segments": list(variables), **keys})


def columns(*names):
    return spec(require="E(x) <= 3", for_columns={"x": list(names)})


TREND = "increasing(E(f_ratio) by grade)"
EDITS = {
    "a segment variable less": (segments("a", "b"), segments("a"), {"weaker"}),
    "a segment variable more": (segments("a"), segments("b", "a"), {"stronger"}),
    "a lower depth": (segments("a", "b"), segments("a", "b", depth=1), {"weaker"}),
    "the default depth": (segments("a", "b"), segments("b", "a", depth=2), set()),
    "segments to crossed": (segments("a", "b"), spec(for_each=["a", "b"]), {"unclear"}),
    "a column less": (columns("a", "f_*"), columns("f_*"), {"weaker"}),
    "a column more": (columns("f_*"), columns("a", "f_*"), {"stronger"}),
    "another pattern": (columns("f_*"), columns("f_r*"), {"unclear"}),
    "another order": (spec(), spec({"grade": {"ordered": ["A", "AA", "B"]}}), {"unclear"}),
    "the other trend": (spec(require=TREND), spec(require=TREND.replace("in", "de", 1)), {"unclear"}),
    "a trend skips groups": (spec(require=TREND), spec(require=TREND, skip_groups_below=50), {"weaker"}),
    "more smoothing": (
        *(spec(require=f"PSI(a || f_ratio, smooth = {rows}) <= 0.1") for rows in (0.5, 50)),
        {"unclear"},
    ),
}


@pytest.mark.parametrize(("old", "new", "kinds"), EDITS.values(), ids=EDITS)
def test_diff(write, report, old, new, kinds):
    _, found = report("diff", write("old.yaml", old), write("new.yaml", new))
    assert {each["effect"] for each in found["changes"]} == kinds


@pytest.mark.parametrize(
    "written",
    [
        pytest.param(columns("f_*", "h*"), id="a definition that only a pattern reads"),
        pytest.param(spec(given='grade <= A and month(day) >= "2026-03"'), id="ordered comparisons"),
        pytest.param(spec(require="decreasing(E(f_ratio) by bins(age, quantiles = 4))"), id="a trend"),
        pytest.param(
            spec(require="ks(f_ratio || age) <= 0.1", for_each={"segments": ["week(day)"]}), id="ks"
        ),
    ],
)
def test_lint_needs_no_data(write, shell, written):
    code, printed = shell("lint", "--strict", write("spec.yaml", written))
    assert code == 0, printed
