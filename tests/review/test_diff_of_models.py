"""What `diff` says of constraints, interventions and kinds of harm."""

import pytest

NODES = {"wet": {"pmf": {"yes": "a", "no": "rest"}}, "hit": {"pmf": {"yes": "wet / 2", "no": "rest"}}}
POSSIBILITIES = {"a": {"between": [0, 1]}, "b": {"between": [0.5, 1]}}
OLD = {
    "possibilities": POSSIBILITIES,
    "constraints": ["a + b <= 1"],
    "distributions": {"road": {"network": NODES}, "dry": {"from": "road", "do": {"wet": "no"}}},
    "harms": {"crash": {"when": "hit", "cost": 9, "unit": "EUR", "class": "grave"}},
    "requirements": ["road.risk(unit = EUR) <= 3", "dry.P(harm(class = grave)) <= 0.1"],
}


def harm(**keys):
    return {"harms": {"crash": OLD["harms"]["crash"] | keys}}


@pytest.mark.parametrize(
    ("edit", "effects"),
    [
        pytest.param({"constraints": ["1 >= b + a"]}, set(), id="respelt"),
        pytest.param({"constraints": ["a + b <= 0.9"]}, {"weaker"}, id="tighter"),
        pytest.param({"constraints": ["a + b <= 1.1"]}, {"stronger"}, id="looser"),
        pytest.param({"constraints": ["a + b <= 1", "b >= 0.7"]}, {"weaker"}, id="added on a linked unknown"),
        pytest.param(
            {"possibilities": POSSIBILITIES | {"b": {"between": [0.6, 1]}}}, {"weaker"}, id="linked"
        ),
        pytest.param(harm(cost=1), {"weaker"}, id="cheaper"),
        pytest.param(
            {"distributions": OLD["distributions"] | {"dry": {"from": "road", "do": {"wet": "yes"}}}},
            {"unclear"},
            id="do",
        ),
    ],
)
def test_effects(write, report, edit, effects):
    _, found = report("diff", write("old.yaml", OLD), write("new.yaml", OLD | edit))
    assert {each["effect"] for each in found["changes"]} == effects


def test_a_removed_constraint_is_stronger(write, report):
    old = write("old.yaml", OLD | {"constraints": ["a + b <= 1", "b >= 0.7"]})
    assert [each["effect"] for each in report("diff", old, write("new.yaml", OLD))[1]["changes"]] == [
        "stronger"
    ]


def test_another_order_of_a_node_is_unclear(write, report):
    def spec(*order):
        grade = {"outcomes": {"ordered": order}, "pmf": {"low": 0.2, "mid": 0.3, "high": 0.5}}
        return {
            "distributions": {"n": {"network": {"grade": grade}}},
            "requirements": ["P(grade > mid) < 0.4"],
        }

    old, new = write("old.yaml", spec("low", "mid", "high")), write("new.yaml", spec("high", "mid", "low"))
    assert [each["effect"] for each in report("diff", old, new)[1]["changes"]] == ["unclear"]


@pytest.mark.parametrize(
    ("keys", "effect"),
    [({}, "unclear"), ({"threshold": 0}, "stronger")],
    ids=["shares a threshold", "has its own"],
)
def test_an_added_gain_may_offset_harms_that_share_their_threshold(write, report, keys, effect):
    harms = {name: {"when": name, "cost": 9} for name in ("wet", "hit")}
    old = OLD | {"harms": harms, "harm_threshold": 10, "requirements": ["road.P(harm) <= 0.1"]}
    new = old | {"harms": harms | {"refund": {"when": "hit and wet", "cost": -9, **keys}}}
    _, found = report("diff", write("old.yaml", old), write("new.yaml", new))
    assert [each["effect"] for each in found["changes"]] == [effect]
