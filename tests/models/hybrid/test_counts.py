"""Only the likely values of a count are listed or summed, and the others are possible all the same."""

import pytest

from tests.models.integration.networks import UNIFORM, network, value, verdict

COUNTS = network(
    a="poisson(rate = 3)",
    b="poisson(rate = 2)",
    trials="geometric(p = 0.5)",
    kept="binomial(n = a, p = 0.5)",
    few="binomial(n = 2000, p = 0.001)",
    x=UNIFORM,
)


@pytest.mark.parametrize(
    "event",
    [
        "sqrt(a) + ln(a + 1) > 100",  # a = 10,000
        "sqrt(few) + ln(few + 1) > 50",  # few = 2,000
        "sqrt(a) > b + 100",  # a = 10,001, b = 0
        "a > b + x and sqrt(b) > 100 + x",  # a = 20,002, b = 20,000
        "kept - b > 500 and b > 500",  # a = kept = 1,002, b = 501
    ],
)
def test_what_holds_only_far_out_is_not_impossible(event):
    assert verdict(COUNTS, f"not possible({event})") != "pass"


@pytest.mark.parametrize(
    "event",
    [
        "sqrt(a) + ln(a + 1) < 0",
        "a * exp(-a) > 1",
        "a^3 + a = 11",
        "a > b and b > a",
        "a + b < a",
        "a + trials <= a",
        "a + b + x < 0",
        "a + b = 3 and a > 4",
        "max(a, b) > a + b",
        "kept > a",
        "kept > a + x",
    ],
)
def test_what_holds_nowhere_is_impossible(event):
    assert verdict(COUNTS, f"not possible({event})") == "pass"


def test_the_list_stops_where_the_law_does():
    assert verdict(COUNTS, "possible(few + sqrt(few) > 3000)") == "fail"  # it is at most 2,045


@pytest.mark.parametrize(
    "claim",
    [
        "max(a | a > b) <= 1000",
        "max(few | few^3 + few > 20) <= 1000",
        "max(if(sqrt(a) + ln(a + 1) > 100, 1, 0)) <= 0",
    ],
)
def test_the_end_of_the_list_is_no_maximum(claim):
    assert verdict(COUNTS, claim) != "pass"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("min(a | a > b)", 1), ("max(a | a + b < 5)", 4), ("max(a | sqrt(a) + ln(a + 1) < 5)", 7)],
)
def test_an_extreme_that_no_tail_changes(expression, expected):
    assert value(COUNTS, expression) == expected
