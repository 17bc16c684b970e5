"""A closed end of a law's support is possible, and has probability 0."""

import pytest

from tests.support import results

FLAT = "uniform(low = 0, high = 5)"
NETWORK = """
    distributions:
      plant:
        network:
          mode: {pmf: {slow: 0.5, fast: 0.5}}
          gap:
            parents: [mode]
            law:
              slow: uniform(low = 1, high = 5)
              fast: uniform(low = 0, high = 5)
          wait: {law: exponential(rate = 2)}
          touches: {equals: gap <= 0}
          slack: {equals: 5 - gap}
          alarm:
            parents: [wait]
            pmf: {yes: wait / (wait + wait^2), no: rest}
        define: {instant: wait <= 0}
    harms:
      crash: {when: touches, cost: 100}
"""


def verdict(spec, claim):
    (result,) = results(spec, claim)
    return result.verdict


@pytest.mark.parametrize(
    ("law", "event", "expected"),
    [
        (FLAT, "x <= 0", "pass"),
        (FLAT, "x >= 5", "pass"),
        (FLAT, "x < 0 or x > 5", "fail"),
        (FLAT, "x <= 0 | x > 1", "fail"),
        (FLAT, "x <= 0 | x < 1", "pass"),
        (FLAT, "2 * x + 1 >= 11", "pass"),
        (FLAT, "x * exp(x) <= 0", "pass"),
        (FLAT, "x * exp(x) < 0", "fail"),
        ("exponential(rate = 2)", "exp(-x) >= 1", "pass"),
        ("pareto(shape = 2, scale = 3)", "x <= 3", "pass"),
        ("beta(a = 2, b = 2)", "x >= 1", "pass"),
        ("gamma(shape = 0.5, rate = 1)", "x <= 0", "pass"),
        ("weibull(shape = 2, scale = 1)", "x = 0", "pass"),
        ("lognormal(mu = 0, sigma = 1)", "x <= 0", "fail"),
    ],
)
def test_an_end_of_a_law(law, event, expected):
    assert verdict({"distributions": {"x": {"law": law}}}, f"possible({event})") == expected


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("possible(touches)", "pass"),
        ("possible(touches and slow)", "fail"),
        ("possible(gap <= 1 and slow)", "pass"),
        ("possible(slack <= 0)", "pass"),
        ("possible(touches and instant)", "pass"),
        ("possible(touches and instant and slow)", "fail"),
        ("possible(alarm and wait < 0)", "fail"),
        ("possible(harm)", "pass"),
        ("necessary(gap > 0)", "fail"),
        ("necessary(gap >= 0)", "pass"),
        ("P(touches) = 0", "pass"),
        ("P(gap > 0) = 1", "pass"),
        ("risk = 0", "pass"),
        ("H(touches) = 0", "pass"),
        ("independent(touches; mode)", "pass"),
    ],
)
def test_an_end_in_a_network(claim, expected):
    assert verdict(NETWORK, claim) == expected


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("possible(x >= 3)", "pass"),
        ("possible(x > 3)", "fail"),
        ("possible(x >= 3.1)", "fail"),
        ("possible(x <= 1 - top)", "pass"),
        ("possible(x < 1 - top)", "fail"),
        ("P(x >= 3) <= 0", "pass"),
        ("P(x <= 0) <= 0", "pass"),
    ],
)
def test_an_end_that_is_reached_in_one_world(claim, expected):
    spec = {
        "possibilities": {"top": {"between": [1, 3]}},
        "distributions": {"x": {"law": "uniform(low = 0, high = top)"}},
    }
    assert verdict(spec, claim) == expected


def test_an_end_alone_makes_no_group():
    found = results(NETWORK, {"require": "P(slow) = 0.5", "for_each": "bins(gap, 5)"})
    assert [result.verdict for result in found] == ["pass"]
