"""A single value of a continuous variable has probability 0, and is possible all the same."""

import pytest

from tests.models.law.asking import verdict
from tests.support import results

HEAD = """
possibilities: {u: {between: [1, 2]}}
distributions:
  d:
    network:
      x:
        law: normal(mean = 0, sd = 1)
      wait: {law: exponential(rate = 1)}
      k: {pmf: {1: 0.5, 2: 0.5}}
      hit: {equals: x = 2}
"""


@pytest.mark.parametrize(
    "event",
    [
        "hit",
        "x = k",
        "x^2 = 4",
        "x^2 = u",
        "abs(x) = 2",
        "2 <= x <= 2",
        "(x - 1)^2 <= 0",
        "x^3 + x = 10",
        "wait = 0",
        "wait * exp(-wait) = 0.2",
        "x = 2 and wait = 3",
        "(x = u or x = 1.5) and x > 1.9",
    ],
)
def test_what_holds_at_a_point_is_possible(event):
    assert verdict(HEAD, f"possible({event})") == "pass"


@pytest.mark.parametrize(
    "event",
    ["x^2 = -4", "2 < x < 2", "wait = -k", "x = 2 and x = 3", "x = 2 and wait = -3", "x / abs(x) > 5"],
)
def test_what_holds_at_no_point_is_not(event):
    assert verdict(HEAD, f"possible({event})") == "fail"


def test_a_point_has_no_probability():
    assert verdict(HEAD, "P(hit or x^2 = 9) = 0") == "pass"


def test_a_point_that_is_in_a_support_in_only_some_worlds():
    head = """
possibilities: {u: {between: [1, 2]}}
distributions:
  d:
    network:
      near: {pmf: {yes: 0.5, no: 0.5}}
      x:
        parents: [near]
        law:
          yes: uniform(low = 0, high = u)
          no: uniform(low = 0, high = 2)
"""
    (result,) = results(head, "P(near | x = 1.8) <= 0.3")
    assert (result.verdict, result.value) == ("fail", pytest.approx((1 / 1.8) / (1 / 1.8 + 1 / 2)))
