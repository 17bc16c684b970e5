"""A quotient or an exponent that is singular where a law has mass, or nearly so."""

from math import exp, pi, sqrt

import pytest
from scipy import integrate, stats

from tests.models.law.asking import close, law, value

COUNT, FLAT = law("poisson(rate = 3)"), law("uniform(low = -1, high = 3)")
NORMAL = law("normal(mean = 0, sd = 1)")


@pytest.mark.parametrize(
    ("head", "expression", "expected"),
    [
        (COUNT, "P(x / (2 * x) >= 0.5)", None),
        (COUNT, "P(x / (2 * x) >= 0.5 | x > 0)", 1),
        (COUNT, "P(x > 0 and x / x > 0.5)", 1 - exp(-3)),
        (COUNT, "P(x / (x + 1) >= 0.5)", 1 - exp(-3)),
        (FLAT, "P(max(x, 0) / max(x - 1, 0) >= 0.5)", None),
        (FLAT, "P(max(x, 0) / 0 >= 0.5)", None),
        (FLAT, "P(x / abs(x) >= 0.5)", 0.75),
    ],
)
def test_0_over_0_is_undefined_if_it_has_mass(head, expression, expected):
    assert value(head, expression) == close(expected)


@pytest.mark.parametrize(
    "bottom", ["(x - 30)^2 + (x - 30)^4", "(x - 8)^2 * (1 + x^2)", "x^4 - 4000 * x + 30000"]
)
def test_a_denominator_that_touches_0_is_a_pole(bottom):
    assert value(NORMAL, f"E(1 / ({bottom}))") is None


@pytest.mark.parametrize(
    "term",
    [
        pytest.param("1 / sqrt(exp(x - 10) - x + 9)", id="a pole like 1 / abs(x - 10)"),
        pytest.param("ln(x^4 - 200 * x^2 + 10000 + (x - 10)^2 - 0.0001)", id="ln of a negative number"),
    ],
)
def test_a_singularity_counts_however_little_mass_is_near_it(term):
    assert value(NORMAL, f"E({term})") is None


def test_an_integrable_singularity_far_out_keeps_its_mean():
    expected = integrate.quad(lambda x: stats.norm.pdf(x) / sqrt(10 - x), -9, 9)[0]
    assert value(NORMAL, "E(abs(x - 10)^-0.5)") == close(expected)


@pytest.mark.parametrize(("factor", "at_peak"), [("1 + x^2", 1 + 1.3**2), ("exp(x)", exp(1.3))])
def test_a_narrow_peak_agrees_with_laplaces_method(factor, at_peak):
    expected = stats.norm.pdf(1.3) * sqrt(pi / (1e8 * at_peak))
    assert value(NORMAL, f"E(exp(-1e8 * (x - 1.3)^2 * ({factor})))") == pytest.approx(expected, rel=1e-6)


def test_a_denominator_with_a_narrow_minimum():
    area = integrate.quad(lambda t: 1 / (1 + t**8), -100, 100, points=[-1, 1])[0]
    found = value(NORMAL, "E(1 + 1 / (1 + 1e40 * ((x - 1.3)^8 + (x - 1.3)^10)))")
    assert found - 1 == pytest.approx(1e-5 * area * stats.norm.pdf(1.3), rel=1e-6)
