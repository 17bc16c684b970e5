"""Where a law goes further than floats or a list of outcomes can follow, an answer is right or undefined."""

import math

import pytest

from tests.support import results, values

LAWS = {
    "distributions": {
        "few": {"law": "poisson(rate = 3)"},
        "some": {"law": "poisson(rate = 5)"},
        "many": {"law": "poisson(rate = 300)"},
        "coins": {"law": "binomial(n = 5000, p = 0.5)"},
        "dice": {"law": "binomial(n = 10, p = 0.5)"},
    }
}


def test_divergences():
    near, far = values(LAWS, "KL(few || some)", "KL(many || few)")
    assert near == pytest.approx((3 * math.log(3 / 5) + 2) / math.log(2), rel=1e-9)
    assert far is None


def test_cardinalities():
    asked = (f"cardinality({each})" for each in ("few", "few < 3", "few > 3", "dice", "coins"))
    assert values(LAWS, *asked) == [math.inf, 3, math.inf, 11, None]


def test_a_condition_past_the_listed_outcomes_is_undefined():
    weights = [3**k / math.factorial(k) for k in range(51, 120)]
    entropy = -sum(each / sum(weights) * math.log2(each / sum(weights)) for each in weights)
    assert values(LAWS, "H(few | few > 50)", "H(few | few > 5000)") == [pytest.approx(entropy), None]


CURVES = """
    distributions:
      d:
        network:
          x: {law: "normal(mean = 0, sd = 3)"}
          up: {parents: [x], pmf: {yes: 1 / (1 + exp(-x)), no: 1 - 1 / (1 + exp(-x))}}
          y: {law: "pareto(shape = 2, scale = 1)"}
          on: {parents: [y], pmf: {yes: 1 - exp(-y), no: rest}}
"""


def test_information_is_undefined_where_the_probability_underflows():
    assert values(CURVES, "information(y > 1e150)", "information(y > 1e200)") == [
        pytest.approx(300 * math.log2(10)),
        None,
    ]


def test_a_cell_that_nears_one_leaves_the_rest_its_digits():
    found = values(CURVES, "P(not up | x = 100)", "P(not on | y = 100)", "E(y^3 * (not on))")
    assert found == pytest.approx([math.exp(-100), math.exp(-100), 2 / math.e], rel=1e-9, abs=0)


def test_a_cell_that_underflows_can_still_occur():
    claims = ("possible(up | x < -800)", "possible(not up | x = 800)", "possible(not on | y > 1e4)")
    assert {each.verdict for each in results(CURVES, *claims)} == {"pass"}
