"""`diff` closes the gate where two distributions come to share what a claim tells apart."""

import pytest

UNKNOWN = {"variables": {"x": [1, 2, 5]}, "pmf": "unknown"}
NODES = {"network": {"x": {"outcomes": [1, 2, 5], "pmf": "unknown"}}}
KNOWN = {**UNKNOWN, "pmf": "uniform"}


def joined(file):
    return {"data": "b.csv", "join": {"old": {"data": file, "on": "id"}}, "define": {"x": "old.x"}}


@pytest.mark.parametrize(
    ("first", "old", "new", "expected"),
    [
        pytest.param(UNKNOWN, UNKNOWN, {"from": "a"}, {"unclear"}, id="an unknown pmf"),
        pytest.param(NODES, NODES, {"from": "a"}, {"unclear"}, id="an unknown node"),
        pytest.param(KNOWN, KNOWN, {"from": "a"}, set(), id="a known pmf"),
        pytest.param(
            {"data": "a.csv"}, joined("c.csv"), joined("a.csv"), {"evidence", "unclear"}, id="a joined file"
        ),
        pytest.param({"data": "a.csv"}, joined("c.csv"), joined("d.csv"), {"evidence"}, id="another file"),
    ],
)
def test_sharing_is_unclear(write, report, first, old, new, expected):
    paths = (
        write(name, {"distributions": {"a": first, "b": second}, "requirements": ["a.E(x) - b.E(x) <= 1"]})
        for name, second in (("old.yaml", old), ("new.yaml", new))
    )
    _, found = report("diff", *paths)
    assert found["diagnostics"] == []
    assert {change["effect"] for change in found["changes"]} == expected


@pytest.mark.parametrize(
    ("sheets", "expected"),
    [
        pytest.param([{"sheet": "new"}, {"sheet": "old"}], {"evidence"}, id="two sheets"),
        pytest.param([{"sheet": "new"}, {"sheet": "new"}], {"evidence", "unclear"}, id="one sheet"),
        pytest.param([{"sheet": "new"}, {}], {"evidence", "unclear"}, id="a sheet that may be the same"),
    ],
)
def test_a_workbook_is_shared_unless_the_sheets_differ(write, report, sheets, expected):
    def spec(file):
        samples = {"a": {"data": "a.xlsx", **sheets[0]}, "b": {"data": file, **sheets[1]}}
        return {"distributions": samples, "requirements": ["a.E(x) - b.E(x) <= 1"]}

    _, found = report("diff", write("old.yaml", spec("b.xlsx")), write("new.yaml", spec("a.xlsx")))
    assert {change["effect"] for change in found["changes"]} == expected
