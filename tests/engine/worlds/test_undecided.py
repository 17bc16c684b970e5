"""A world that is undecided widens an answer and is never skipped. Each verdict is worked out by hand."""

import pytest

from safetyspec.engine.worlds import search
from safetyspec.engine.worlds.boxes import Box
from tests.support import results

SPEC = "possibilities: {p: {between: [0.3, 0.7]}, q: {between: [0, 1]}, n: [1, 2, 3]}"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        # Undefined above p = 0.6, where the slope does not point.
        ("p + 0 * sqrt(0.6 - p) >= 0", "inconclusive"),
        ("lowest(p + 0 * sqrt(0.6 - p)) >= 0", "inconclusive"),
        # Undefined at n = 1.
        ("sqrt(n - 2) >= 0", "inconclusive"),
        ("possible(sqrt(n - 2) > 5)", "inconclusive"),
        ("possible(n > 5 | sqrt(n - 4) >= 0)", "inconclusive"),
        ("lowest(sqrt(n - 2)) >= 0", "inconclusive"),
        ("lowest(sqrt(n - 2)) <= 0", "pass"),
        ("highest(sqrt(n - 2)) <= 1", "inconclusive"),
        ("lowest(n | sqrt(n - 2) >= 0) <= 1", "inconclusive"),
        ("lowest(n | sqrt(n - 2) >= 0) <= 2", "pass"),
        ("possible(n = 1 | sqrt(n - 2) >= 0)", "inconclusive"),
        ("cardinality(n | sqrt(n - 2) >= 0) <= 2", "inconclusive"),
        ("cardinality(n | sqrt(n - 2) >= 0) >= 3", "inconclusive"),
        ("2 <= cardinality(n | sqrt(n - 2) >= 0) <= 3", "pass"),
        ("possible(sqrt(2 - n) > 5)", "inconclusive"),  # and this at n = 3
        # One value is found, and that there is no other is not proved.
        ("cardinality(p | p >= 0.7) <= 1", "inconclusive"),
        ("cardinality(p | p >= 0.7) = inf", "inconclusive"),
        # Parts that are true in turn, or false in turn.
        ("n <= 1 or n >= 2", "pass"),
        ("not (n < 1 or n > 3)", "pass"),
        ("not (n >= 1 or n <= 3)", "fail"),
        ("n >= 1 and n <= 2", "fail"),
        ("necessary(n >= 1 and n <= 2)", "fail"),
    ],
)
def test_verdicts(claim, verdict):
    assert results(SPEC, claim)[0].verdict == verdict


@pytest.mark.parametrize("claim", ["necessary({} <= 1e-12)", "highest({}) <= 1e-12"])
def test_what_is_left_when_the_budget_ends_is_not_taken_as_proved(monkeypatch, claim):
    monkeypatch.setattr(search, "PROOF", search.SearchBudget(4))
    assert results(SPEC, claim.format("p * q ^ 2 + p * (1 - q ^ 2) - p"))[0].verdict == "inconclusive"


@pytest.mark.parametrize("side", [(0.3, 0.7), (1.0, 1.0 + 2**-52), (0.0, 1e-200), (-1e300, 1e300)])
@pytest.mark.parametrize("abrupt", [False, True])
def test_the_halves_of_a_box_leave_no_number_out(side, abrupt):
    ((low, first),), ((second, high),) = (half.sides for half in Box(0, (side,)).halves(0, abrupt))
    assert (low, high) == side
    assert first == second or (first, second) == side == (1.0, 1.0 + 2**-52)
