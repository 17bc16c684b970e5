"""Constraints, unknown pmfs and `over`, against linear programming, enumeration and closed forms."""

from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

from tests.support import check, errors, results, values

UNIT = {"between": [0, 1]}
VOTE = {"vote": {"pmf": {"aye": "a", "nay": "b", "absent": "rest"}}}
TRIANGLE = {"possibilities": {"a": UNIT, "b": UNIT}, "constraints": ["a + b <= 1"], "distributions": VOTE}


def verdicts(spec, *claims):
    return [each.verdict for each in results(spec, *claims)]


def codes(spec, claim):
    return [each.code for each in errors(check({**spec, "requirements": [claim]}))]


@pytest.mark.parametrize("seed", range(2))
def test_a_linear_claim_is_decided_on_either_side_of_the_optimum(seed):
    random = np.random.default_rng(seed)
    gain, rows = random.integers(1, 9, 2), random.integers(1, 9, (2, 2))
    best = -linprog(-gain, rows, [4, 4], bounds=(0, 1)).fun
    spec = {
        "possibilities": {"a": UNIT, "b": UNIT},
        "constraints": [f"{x} * a + {y} * b <= 4" for x, y in rows],
    }
    claims = (f"{gain[0]} * a + {gain[1]} * b <= {best * factor}" for factor in (1.002, 0.998))
    above, below = results(spec, *claims)
    assert (above.verdict, below.verdict) == ("pass", "fail")
    assert (rows @ [below.world["a"], below.world["b"]] <= 4 + 1e-12).all()


def test_a_constraint_narrows_an_unknown_through_one_that_the_claim_does_not_read():
    spec = {"possibilities": {"a": UNIT, "b": {"between": [0.6, 1]}}, "constraints": ["a + b <= 1"]}
    assert verdicts(spec, "a <= 0.4", "a <= 0.39") == ["pass", "fail"]


def test_a_table_may_be_valid_only_under_a_constraint_with_no_room():
    assert verdicts(TRIANGLE, "P(nay) - P(absent) <= 1", "P(nay) - P(absent) <= 0.9") == ["pass", "fail"]
    assert codes({**TRIANGLE, "constraints": ["a + b <= 1.01"]}, "P(aye) <= 0.5") == ["bad-sum"]


def test_a_law_may_be_valid_only_under_a_constraint():
    spec = {
        "possibilities": {"a": UNIT, "b": UNIT},
        "constraints": ["b - a >= 0.5"],
        "distributions": {"x": {"law": "uniform(low = a, high = b)"}},
    }
    assert verdicts(spec, "E(x) <= 0.76", "E(x) <= 0.74") == ["pass", "fail"]


def test_an_equality_leaves_a_line_of_worlds():
    spec = {"possibilities": {"a": UNIT, "b": UNIT}, "constraints": ["a + b = 1"]}
    assert verdicts(spec, "a + 2 * b <= 2", "a + 2 * b <= 1.9", "a + b >= 0.99") == ["pass", "fail", "pass"]


@pytest.mark.parametrize(
    ("constraints", "code"),
    [
        pytest.param(["a + b <= 1", "a + b >= 1.1"], "no-world", id="intervals"),
        pytest.param(["n > 3"], "no-world", id="a set that no claim reads"),
        pytest.param(["1 > 2"], "no-world", id="constant"),
        pytest.param(["P(aye) <= 0.5"], "bad-constraint", id="statistic"),
    ],
)
def test_constraints_that_cannot_be_used(constraints, code):
    spec = {**TRIANGLE, "possibilities": {"a": UNIT, "b": UNIT, "n": [1, 2, 3]}, "constraints": constraints}
    assert codes(spec, "P(aye) <= 0.5") == [code]


def test_finite_unknowns_keep_to_the_combinations_that_meet_the_constraints():
    spec = {"possibilities": {"m": [1, 2, 3], "n": [1, 2, 3, 4]}, "constraints": ["m * n <= 6"]}
    assert verdicts(spec, "m + n <= 5", "m + n <= 4", "possible(m + n >= 6)") == ["pass", "fail", "fail"]


def test_over_holds_the_other_unknowns_and_keeps_to_the_constraints():
    spec = {"possibilities": {"m": [1, 2, 3], "n": [1, 2, 3, 4]}, "constraints": ["m * n <= 6"]}
    worlds = [(m, n) for m, n in product([1, 2, 3], [1, 2, 3, 4]) if m * n <= 6]
    most = [max(n for other, n in worlds if other == m) for m, _ in worlds]
    assert values(spec, "lowest(highest(n, over = n))", "highest(highest(n, over = n))") == [
        min(most),
        max(most),
    ]


def test_over_one_interval_within_another():
    spec = {"possibilities": {"a": UNIT, "b": UNIT}}
    claims = [f"highest(a + b, over = a) >= {bound}" for bound in (0.99, 1.01)]
    claims += [f"possible(a * (1 - a) + b >= {bound}, over = a)" for bound in (0.24, 0.26)]
    assert verdicts(spec, *claims) == ["pass", "fail", "pass", "fail"]


def test_the_worst_world_of_an_unknown_table_is_a_pmf():
    spec = {"distributions": {"d": {"variables": {"size": [1, 5, 2]}, "pmf": "unknown"}}}
    (found,) = results(spec, "E(size) <= 4")
    assert (found.verdict, found.range) == ("fail", approx((1, 5)))
    assert found.world == {"d.P(size = 1)": 0, "d.P(size = 5)": 1, "d.P(size = 2)": 0}


def test_unknown_rows_vary_apart():
    nodes = {
        "night": {"pmf": {"yes": 0.2, "no": "rest"}},
        "seen": {"parents": ["night"], "outcomes": ["yes", "no"], "pmf": "unknown"},
    }
    (found,) = results({"distributions": {"d": {"network": nodes}}}, "P(seen | night) - P(seen) <= 0.5")
    assert found.range == approx((-0.8, 0.8))


def test_only_a_derived_distribution_shares_an_unknown_pmf():
    coin = {"variables": {"side": ["heads", "tails"]}, "pmf": "unknown"}
    spec = {"distributions": {"first": coin, "alias": coin, "copy": {"from": "first"}}}
    claims = (f"first.P(heads) - {other}.P(heads) <= 0.1" for other in ("copy", "alias"))
    assert verdicts(spec, *claims) == ["pass", "fail"]


@pytest.mark.parametrize(("shift", "verdict"), [("0", "pass"), ("(p - 0.35)^2 / 1000", "fail")])
def test_independence_in_a_table_of_polynomials(shift, verdict):
    """The shifted table is independent at the centre of the interval only."""

    def cell(c, a, b):
        first, second = ("p", "p^2") if c else ("0.4", "p")
        product = (
            f"{0.3 if c else 0.7} * ({first if a else f'1 - {first}'}) * ({second if b else f'1 - {second}'})"
        )
        return [c, a, b, f"{product} {'+' if a == b else '-'} {shift}"]

    table = {"variables": ["c", "a", "b"], "pmf": [cell(*key) for key in product([0, 1], repeat=3)]}
    spec = {"possibilities": {"p": {"between": [0.1, 0.6]}}, "distributions": {"t": table}}
    assert verdicts(spec, "necessary(independent(a; b | c))") == [verdict]
