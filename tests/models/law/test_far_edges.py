"""A threshold that lies past the largest floats, or past the search for roots."""

import pytest

from tests.models.law.asking import errors, law, verdict

WAIT, HEAVY = law("exponential(rate = 1)"), law("pareto(shape = 0.001, scale = 1)")


@pytest.mark.parametrize(
    ("head", "claim", "expected"),
    [
        (WAIT, "necessary(ln(x) <= 1000)", "inconclusive"),
        (WAIT, "necessary(x^0.001 <= 10)", "inconclusive"),
        (WAIT, "necessary(x / 1e300 <= 1e10)", "inconclusive"),
        (law("normal(mean = 0, sd = 1)"), "necessary(x * 1e-300 >= -1e10)", "inconclusive"),
        (WAIT, "P(ln(x) > 1000) <= 1e-9", "pass"),
        (HEAVY, "P(ln(x) > 1000) <= 0.1", "inconclusive"),  # it is 1 / e
        (HEAVY, "P(ln(x) > 1000) <= 0.6", "pass"),
        (law("uniform(low = 0, high = 1)"), "necessary(ln(x) <= 1000)", "pass"),
        (law("poisson(rate = 3)"), "not possible(ln(x + 1) + ln(x + 2) > 500)", "inconclusive"),
    ],
)
def test_an_edge_past_the_floats_rules_nothing_out(head, claim, expected):
    assert verdict(head, claim) == expected


def test_a_root_past_the_search_is_not_taken_for_none():
    (error,) = errors(WAIT, "not possible(ln(x + 1) + ln(x + 2) > 500)")
    assert "cannot be solved" in error.message


def test_too_many_edges_are_refused_before_they_are_tabulated():
    head = """distributions:
  m:
    network:
      a: {law: poisson(rate = 3)}
      b: {law: poisson(rate = 2)}
      x: {law: "uniform(low = 0, high = 1)"}"""
    assert [each.code for each in errors(head, "possible(sqrt(a) > 100 + x + b)")] == ["too-large"]
