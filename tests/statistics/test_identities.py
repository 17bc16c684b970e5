"""What the statistics owe each other, on random tables with empty cells."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import results, values

weights = st.lists(st.integers(0, 20), min_size=18, max_size=18).filter(any)
positive = st.lists(st.integers(1, 20), min_size=3, max_size=3)


def table(cells):
    rows = [[*key, cell] for key, cell in zip(product(range(3), range(3), range(2)), cells, strict=True)]
    return {"distributions": {"d": {"variables": ["x", "y", "z"], "pmf": rows, "normalize": True}}}


def assert_hold(spec, *claims):
    assert {result.claim: result.verdict for result in results(spec, *claims)} == dict.fromkeys(
        claims, "pass"
    )


@given(weights)
def test_identities_hold_with_no_tolerance_but_rounding(cells):
    assert_hold(
        table(cells),
        "H(x, y) = H(x) + H(y | x)",
        "I(x; y) = H(y) - H(y | x)",
        "I(x; y, z) = I(x; z) + I(x; y | z)",
        "H(y | x, z) <= H(y | x)",
        "cross_entropy(x || y) = H(x) + KL(x || y)",
        "JS(x || y) <= TV(x || y)",
        "2 * TV(x || y)^2 <= KL(x || y) * ln(2)",
        "var(x + y) = var(x) + var(y) + 2 * cov(x, y)",
        "var(x) = E(x^2) - E(x)^2",
        "P(x = 1 or z) = P(x = 1) + P(z) - P(x = 1, z)",
        "min(x) <= median(x) <= cvar(x, 0.5) <= max(x)",
        "cvar(x, 0) = E(x)",
        "best_accuracy(y | x) >= P(x = y)",
    )


@given(positive, positive)
def test_a_product_is_independent_and_a_nudged_one_is_not(first, second):
    cells = [a * b * 10**6 for a in first for b in second for _ in range(2)]
    assert_hold(table(cells), "independent(x; y; z)", "I(x; y) = 0", "x ⊥ y | z")
    assert_hold(table([cells[0] + 10**3, *cells[1:]]), "not independent(x; y)", "x ⊥ y within 0.001 bits")


@given(weights)
def test_scaling_a_table_changes_nothing(cells):
    asked = ("H(x | z)", "E(x * y)", "quantile(x + y, 0.3)")
    assert values(table(cells), *asked) == pytest.approx(values(table([7 * cell for cell in cells]), *asked))
