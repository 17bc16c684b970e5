"""`abs`, a power and a quotient may have an extreme inside a piece, where an operand is 0."""

import pytest

from tests.models.integration.networks import UNIFORM, error, network, value

SQUARE = network(x=UNIFORM, y=UNIFORM, n="poisson(rate = 3)")
GAP = "(x - 2 * y + 1.5)"  # from -0.5 to 2.5


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (f"min(abs{GAP})", 0),
        (f"max(abs{GAP})", 2.5),
        (f"min({GAP}^2)", 0),
        (f"max(1 / (1 + {GAP}^2))", 1),
        (f"min({GAP}^3)", -0.125),
        ("min(abs(x - y + 2))", 1),
        ("max((x + 1) / (y + 1))", 2),
    ],
)
def test_agrees_with_a_closed_form(expression, expected):
    assert value(SQUARE, expression) == pytest.approx(expected)


@pytest.mark.parametrize(
    "claim", [f"max(1 / {GAP}) <= 10", f"max({GAP}^-2) <= 10", "min(abs(n - x + 0.5)) >= 0.1"]
)
def test_a_pole_or_a_count_beside_0_is_refused(claim):
    assert "cannot be computed exactly" in error(SQUARE, claim)
