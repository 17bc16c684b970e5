"""A side is split into its two ends only if no extreme can lie between them."""

import numpy as np
import pytest

from tests.support import results

GRID = np.linspace(0.1, 0.8, 7001)
HUMP = GRID * (1 - GRID)


def network(first, second):
    return f"""
        possibilities: {{p: {{between: [0.1, 0.8]}}}}
        distributions:
          n:
            network:
              a: {{pmf: {{yes: {first}, no: rest}}}}
              b: {{pmf: {{yes: {second}, no: rest}}}}
    """


CASES = {
    "two nodes": (network("p", "p"), "P(a and not b)", HUMP),
    "a product in a cell": (network("p * (1 - p)", 0.5), "P(a)", HUMP),
    "a node and the cost": (network("p", 0.5), "E(if(a, 1 - p, 0))", HUMP),
    "a node and the claim": (network("p", 0.5), "P(a) * (1 - p)", HUMP),
    "two statistics": (network("p", 0.5), "P(a) * P(not a)", HUMP),
    "a function that turns": (network("p", 0.5), "-abs(P(a) - 0.5)", -abs(GRID - 0.5)),
    "no mean": (network("p", 0.5), "var(a)", HUMP),
    "a mean of a square": (
        network(0.5, 0.5),
        "-mae(label = a, prediction = 3 * p - 1 + a)",
        -abs(3 * GRID - 1),
    ),
    "a threshold": (network(0.5, 0.5), "P(a or abs(p - 0.63) < 0.01)", 0.5 + 0.5 * (abs(GRID - 0.63) < 0.01)),
}


@pytest.mark.parametrize("spec, term, values", CASES.values(), ids=CASES)
def test_a_peak_inside_an_interval_is_found(spec, term, values):
    (result,) = results(spec, f"0 + {term} <= {values.max() - 0.003:.4f}")
    assert result.verdict == "fail"
    assert result.value == pytest.approx(values.max(), abs=1e-3)


def test_the_range_of_a_posterior_in_a_chain_is_that_of_its_corners():
    names = [f"u{nth}" for nth in range(6)]
    nodes = {"x0": {"pmf": {"yes": "u0", "no": "rest"}}}
    for nth in range(1, 6):
        rows = {"yes": {"yes": f"u{nth}", "no": "rest"}, "no": {"yes": 0.2, "no": "rest"}}
        nodes[f"x{nth}"] = {"parents": [f"x{nth - 1}"], "pmf": rows}
    spec = {
        "possibilities": {name: {"between": [0.1, 0.9]} for name in names},
        "distributions": {"n": {"network": nodes}},
    }
    (result,) = results(spec, "P(x0 | x5) >= 0.01")
    prior, *stays = np.meshgrid(*[np.linspace(0.1, 0.9, 5)] * 6)
    given_yes, given_no = 1.0, 0.0
    for stay in stays:
        given_yes, given_no = (each * stay + (1 - each) * 0.2 for each in (given_yes, given_no))
    posterior = prior * given_yes / (prior * given_yes + (1 - prior) * given_no)
    assert result.verdict == "pass"
    assert result.range == pytest.approx((posterior.min(), posterior.max()))
    assert not any("worlds tried" in reason for reason in result.reasons)
