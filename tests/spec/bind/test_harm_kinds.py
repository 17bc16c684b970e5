"""Harms by class and by unit."""

import pytest
from pytest import approx

from tests.support import check, errors, values

CHANCES = {"dies": 0.001, "hurt": 0.01, "dented": 0.05}
SPEC = {
    "distributions": {
        "road": {"network": {k: {"pmf": {"yes": p, "no": "rest"}} for k, p in CHANCES.items()}}
    },
    "harms": {
        "death": {"when": "dies", "cost": 1, "unit": "lives", "class": "grave"},
        "injury": {"when": "hurt", "class": "grave"},
        "repair": {"when": "dented", "cost": 4000, "unit": "€"},
    },
}


def test_classes_and_units_select_their_entries():
    found = values(SPEC, "P(harm(class = grave))", 'risk(unit = "€")', "E(cost(unit = lives))", "P(harm)")
    assert found == approx([1 - 0.999 * 0.99, 200, 0.001, 1 - 0.999 * 0.99 * 0.95])


@pytest.mark.parametrize(
    ("claim", "code"),
    [
        ("risk <= 9", "mixed-units"),
        ("E(cost) <= 9", "mixed-units"),
        ("risk(injury) <= 9", "no-cost"),
        ("risk(unit = USD) <= 9", "unknown-unit"),
        ("P(harm(class = grace)) <= 0.1", "unknown-class"),
    ],
)
def test_what_would_add_up_wrongly_or_to_nothing_is_refused(claim, code):
    assert [each.code for each in errors(check({**SPEC, "requirements": [claim]}))] == [code]


def test_a_class_covers_only_its_own_entries():
    report = check({**SPEC, "requirements": ["P(harm(class = grave)) <= 0.1"]})
    assert [each.message for each in report.diagnostics if each.code == "uncovered-harm"] == [
        "no requirement reads the harm repair"
    ]
    assert [(each.cost, each.unit) for each in report.harms] == [(1, "lives"), (None, None), (4000, "€")]
