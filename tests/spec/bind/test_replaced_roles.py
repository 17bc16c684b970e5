"""`risk`, `harm` and `cost` with the roles as arguments equal those of a spec that has those roles."""

import pytest

from tests.support import check, errors, results, values

# label, new, old, p, q, rows
ROWS = [
    ["bad", "deny", "deny", 0.9, 0.8, 30],
    ["bad", "deny", "grant", 0.7, 0.2, 25],
    ["bad", "grant", "deny", 0.3, 0.6, 4],
    ["bad", "grant", "grant", 0.1, 0.1, 11],
    ["good", "deny", "grant", 0.6, 0.3, 9],
    ["good", "grant", "deny", 0.2, 0.7, 21],
    ["good", "grant", "grant", 0.1, 0.2, 100],
]
VARIABLES = {
    "truth": ["good", "bad"],
    "new": ["grant", "deny"],
    "old": ["deny", "grant"],
    "p": [0.1, 0.2, 0.3, 0.6, 0.7, 0.9],
    "q": [0.1, 0.2, 0.3, 0.6, 0.7, 0.8],
}
HARMS = {
    "miss": {"when": "label and not prediction", "cost": 10},
    "alarm": {"when": "prediction and not label", "cost": 1},
}
FORMS = [
    "risk({})",
    "risk(miss, {})",
    "P(harm({}))",
    "P(harm(alarm, {}))",
    "max(cost({}))",
    "E(cost(miss, {}))",
]


def spec(harms=HARMS, **keys):
    rows = {"variables": VARIABLES, "counts": ROWS, "label": "truth = bad", "prediction": "new = deny"}
    return {"distributions": {"loans": rows | keys}, "harms": harms}


def only(when):
    return {"miss": {"when": when, "cost": 10}}


def test_each_form_equals_that_of_the_other_model():
    plain = [form.format("").replace(", )", ")").replace("()", "") for form in FORMS]
    expected = values(spec(prediction="old = deny"), *plain)
    assert expected[0] == pytest.approx((36 * 10 + 21) / 200)
    assert values(spec(), *(form.format("prediction = (old = deny)") for form in FORMS)) == expected


@pytest.mark.parametrize(
    ("written", "argument"),
    [
        pytest.param(
            spec(only("missed"), define={"missed": "label and not prediction"}),
            "prediction = q > 0.5",
            id="through define",
        ),
        pytest.param(
            spec(only("label and new = grant"), prediction="new"),
            "prediction = old",
            id="by the column's name",
        ),
        pytest.param(
            spec(only("label and prediction = grant"), prediction="new"),
            "prediction = old",
            id="outcomes in another order",
        ),
        pytest.param(
            spec(only("label and not prediction"), prediction="new", positive="deny"),
            "prediction = old",
            id="with positive",
        ),
        pytest.param(
            spec(only("label and not prediction"), prediction="new", positive="deny"),
            "prediction = q > 0.5",
            id="an event in place of classes",
        ),
        pytest.param(
            spec(only("label and not prediction"), score="p", prediction="p > 0.5"),
            "score = q",
            id="a score under the prediction",
        ),
    ],
)
def test_the_replacement_reaches_the_harm(written, argument):
    assert values(written, "risk", f"risk({argument})") == pytest.approx([15 * 10 / 200, 36 * 10 / 200])


@pytest.mark.parametrize(
    "harms",
    [
        pytest.param(only("label"), id="no harm reads it"),
        pytest.param(HARMS | only("label and new = grant"), id="one harm reads the column behind it"),
    ],
)
def test_a_replacement_that_misses_a_harm_is_refused(harms):
    report = check(spec(harms) | {"requirements": ["risk - risk(prediction = q > 0.5) <= 0"]})
    assert [each.code for each in errors(report)] == ["role-not-read"]


def test_two_models_are_compared_row_by_row():
    (result,) = results(spec(confidence="95%"), "risk - risk(prediction = q > 0.5) <= 0")
    assert (result.verdict, list(result.evidence["harms"])) == ("pass", ["miss", "alarm"])
    assert "paired" in result.method
