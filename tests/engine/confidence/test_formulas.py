"""An estimate that a formula uses twice is one estimate."""

import pytest
from scipy import stats

from tests.support import results

SPEC = """
    values: {found: recall}
    distributions:
      audit:
        variables: [label, prediction]
        counts: {yes: {yes: 180, no: 20}, no: {yes: 40, no: 760}}
        confidence: 95%
"""


def lower(hits, misses, shares):
    return stats.beta.ppf(0.05 / shares, hits, misses + 1)


RECALL = lower(180, 20, 1)
R, P, S = lower(180, 20, 2), lower(180, 40, 2), lower(760, 40, 2)


@pytest.mark.parametrize(
    ("formula", "bound"),
    [
        ("2 * recall - recall", RECALL),
        ("(found + recall) / 2", RECALL),
        ("recall / (1 - recall)", RECALL / (1 - RECALL)),
        ("2 * precision * recall / (precision + recall)", 2 * P * R / (P + R)),
        ("recall * 0.1 / (recall * 0.1 + (1 - specificity) * 0.9)", R * 0.1 / (R * 0.1 + (1 - S) * 0.9)),
    ],
)
def test_a_monotone_formula_is_bounded_at_its_corner(formula, bound):
    (result,) = results(SPEC, f"{formula} >= 0.01")
    assert result.interval[0] == pytest.approx(bound)


def test_both_sides_of_a_comparison_share_an_estimate():
    claims = (f"2 * recall >= recall + {RECALL + offset}" for offset in (-1e-6, 1e-6))
    assert [each.verdict for each in results(SPEC, *claims)] == ["pass", "inconclusive"]


@pytest.mark.parametrize(
    "claim",
    ["(recall - 0.9) * (recall - 0.9) >= 0.0001", "recall / (recall - 0.89) >= -100"],
    ids=["a turning point", "a pole"],
)
def test_a_formula_that_is_not_monotone_is_not_judged_by_its_corners(claim):
    (result,) = results(SPEC, claim)
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(
    "claim",
    ["{ratio} / ({ratio} - 1) >= -50", "({gap} - 1) / (0 - {gap}) <= 50"],
    ids=["the ratio may be 1", "the gap may be 0"],
)
def test_a_pole_at_the_end_of_an_interval_gives_no_bound(claim):
    spec = """
        distributions:
          audit: {variables: [g, y], counts: {a: {yes: 8, no: 2}, b: {yes: 7, no: 3}}, confidence: 95%}
    """
    (result,) = results(spec, claim.format(ratio="ratio(P(y) by g)", gap="gap(P(y) by g)"))
    assert result.verdict == "inconclusive"


@pytest.mark.parametrize(("part", "shift"), [("information(label)", 1), ("cov(label, prediction)", 0)])
def test_a_part_with_an_unbounded_range_is_one_estimate(part, shift):
    alone, twice = results(SPEC, f"{part} >= 0.01", f"3 * {part} - {part} + {shift} >= 1.01")
    assert twice.interval == pytest.approx([2 * end + shift for end in alone.interval])
