"""Bare roles, `positive`, and names that have two meanings."""

import pytest

from tests.support import check, errors, values

LOANS = {"variables": ["repaid", "granted"], "counts": {0: {0: 3, 1: 6}, 1: {0: 1, 1: 40}}}
ROLES = {"label": "repaid", "prediction": "granted"}
CLASSES = {"variables": ["label", "x"], "counts": {1: {1: 2, 0: 5}, 2: {1: 2, 0: 1}}}
NAMED = {**LOANS, "variables": ["label", "prediction"], "positive": 0}


def codes(spec, claim):
    return [each.code for each in errors(check({**spec, "requirements": [claim]}))]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("P(prediction | label)", 3 / 9),
        ("P(harm)", 6 / 50),
        ("E(label)", 9 / 50),
        ("P(label = 0)", 9 / 50),
        ("P(label > 0)", 41 / 50),
        ("P(label = repaid)", 1),
        ("P(repaid)", 41 / 50),
        ("recall(label = label)", 3 / 9),
    ],
    ids=str,
)
def test_a_bare_role_follows_positive_and_a_comparison_keeps_the_classes(expression, expected):
    spec = {
        "distributions": {"loans": LOANS | ROLES | {"positive": 0}},
        "harms": {"missed": {"when": "label and not prediction", "cost": 1}},
    }
    assert values(spec, expression) == pytest.approx([expected])


def test_a_bare_role_of_named_classes_is_an_event():
    counts = {"bad": {"bad": 3, "good": 6}, "good": {"bad": 1, "good": 40}}
    spec = {"distributions": {"d": NAMED | {"counts": counts, "positive": "bad"}}}
    assert values(spec, "P(prediction | label)") == pytest.approx([3 / 9])


@pytest.mark.parametrize(
    ("distribution", "expression", "variable"),
    [
        (CLASSES | {"label": "x"}, "P({} = 1)", 0.7),
        (CLASSES | {"label": "x"}, "P({} = x)", 0.2),
        (CLASSES | {"prediction": "x", "positive": 2}, "E({})", 1.3),
        (NAMED, "P({})", 41 / 50),
    ],
    ids=["an outcome", "a variable", "a number", "an event"],
)
def test_a_role_never_hides_a_variable(distribution, expression, variable):
    spec = {"distributions": {"d": distribution}}
    assert codes(spec, expression.format("label") + " > 0.1") == ["hidden-variable"]
    assert values(spec, expression.format("`label`")) == pytest.approx([variable])


def test_a_harm_never_hides_a_variable():
    spec = {"distributions": {"d": NAMED}, "harms": {"missed": {"when": "label", "cost": 1}}}
    assert codes(spec, "P(harm) < 0.5") == ["hidden-variable"]


def test_a_distribution_that_is_only_tried_hides_nothing():
    other = {**LOANS, "variables": ["label", "z"]}
    spec = {"distributions": {"d": NAMED, "e": other}, "harms": {"both": {"when": "label and z", "cost": 1}}}
    assert values(spec, "P(label and z)", "P(harm)") == pytest.approx([0.8, 0.8])


@pytest.mark.parametrize(
    ("rows", "positive", "listed"),
    [("0,1\n1,1", "2", "0 and 1"), ("crook,fraud\nhonest,honest", "fraud", "crook and honest")],
    ids=["neither side has it", "only the prediction has it"],
)
def test_the_label_must_have_the_positive_class(tmp_path, rows, positive, listed):
    (path := tmp_path / "rows.csv").write_text(f"label,prediction\n{rows}\n{rows}\n")
    spec = {"distributions": {"d": {"data": str(path), "positive": positive}}, "requirements": ["count > 1"]}
    (error,) = errors(check(spec))
    assert (error.code, listed in error.hint) == ("unknown-outcome", True)


NETWORK = {
    "network": {
        "label": {"pmf": {"yes": 0.5, "no": "rest"}},
        "prediction": {
            "parents": ["label"],
            "pmf": {"yes": {"yes": "recall", "no": "rest"}, "no": {"yes": 0.1, "no": "rest"}},
        },
    }
}


def test_a_value_in_a_cell_is_ambiguous_only_if_another_distribution_has_the_statistic():
    spec = {"values": {"recall": 0.7}, "distributions": {"test": NETWORK}}
    assert values(spec, "precision") == pytest.approx([0.7 / 0.8])
    assert codes(spec, "recall > 0.5") == ["ambiguous"]
    spec["distributions"]["loans"] = LOANS | ROLES
    assert codes(spec, "test.precision > 0.5") == ["ambiguous"]


def test_a_function_that_needs_arguments_hides_no_variable():
    table = {
        "variables": {"size": [2, 4], "bins": ["whole", "gap"]},
        "counts": [[2, "whole", 1], [4, "gap", 3]],
    }
    spec = {"metrics": {"size(n)": "n"}, "distributions": {"d": table}}
    assert values(spec, "E(size)", "P(whole)", "P(bins = gap)") == pytest.approx([3.5, 0.25, 0.75])
