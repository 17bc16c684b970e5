"""Cells that are formulas of other nodes, and `equals` over many, against closed forms."""

import math

import pytest
from pytest import approx
from scipy import stats

from tests.support import check, errors, results, values


def events(chances):
    return {f"e{index}": {"pmf": {"yes": chance, "no": "rest"}} for index, chance in enumerate(chances)}


def network(nodes, **sections):
    return {"distributions": {"plant": {"network": nodes}}, **sections}


def test_a_wide_or_can_head_the_rows_of_another_node():
    inputs = events(chances := [(index + 1) / 2000 for index in range(60)])
    alarm = {"parents": ["down"], "pmf": {"yes": {"yes": 0.9, "no": "rest"}, "no": {"yes": 0, "no": 1}}}
    spec = network({**inputs, "down": {"equals": " or ".join(inputs)}, "alarm": alarm})
    down = 1 - math.prod(1 - chance for chance in chances)
    assert values(spec, "P(alarm)", "P(e0 | alarm)") == approx([0.9 * down, chances[0] / down])


@pytest.mark.parametrize(("weight", "least"), [("1", "3"), ("0.1", "0.3")], ids=["whole", "rounded"])
def test_three_out_of_forty(weight, least):
    inputs = events([0.05] * 40)
    votes = " + ".join(f"{weight} * {name}" for name in inputs)
    spec = network({**inputs, "lost": {"equals": f"{votes} >= {least}"}})
    assert values(spec, "P(lost)") == approx([stats.binom.sf(2, 40, 0.05)])


def test_a_wide_or_of_thresholds_on_laws():
    inputs = {f"t{index}": {"law": "exponential(rate = 1)"} for index in range(24)}
    spec = network({**inputs, "late": {"equals": " or ".join(f"{name} > 5" for name in inputs)}})
    assert values(spec, "P(late)") == approx([1 - (1 - math.exp(-5)) ** 24])


def test_a_wide_or_over_an_interval():
    inputs = events(["p"] * 30)
    spec = network(
        {**inputs, "down": {"equals": " or ".join(inputs)}}, possibilities={"p": {"between": [0.01, 0.02]}}
    )
    (found,) = results(spec, "P(down) <= 0.46")
    assert (found.verdict, found.range) == ("pass", approx((1 - 0.99**30, 1 - 0.98**30)))


@pytest.mark.parametrize("parents", [[], ["e0", "e1"]], ids=["implied", "listed"])
def test_noisy_or(parents):
    miss = {"parents": parents, "pmf": {"yes": "1 - (1 - 0.3 * e0) * (1 - 0.2 * e1)", "no": "rest"}}
    assert values(network({**events([0.1, 0.4]), "miss": miss}), "P(miss)") == approx([1 - 0.97 * 0.92])


@pytest.mark.parametrize(("parents", "expected"), [([], 0.75), (["recall"], 0.1)], ids=["statistic", "node"])
def test_a_statistic_keeps_its_meaning_beside_a_node_of_its_name(parents, expected):
    caught = {"parents": parents, "pmf": {"yes": "recall", "no": "rest"}}
    spec = network({"recall": {"pmf": {"yes": 0.1, "no": "rest"}}, "caught": caught})
    cells = {"yes": {"yes": 3, "no": 1}, "no": {"yes": 1, "no": 5}}
    spec["distributions"]["test"] = {"variables": ["label", "prediction"], "counts": cells}
    assert values(spec, "P(caught)") == approx([expected])


def test_a_formula_beside_a_nested_parent():
    rows = {"yes": {"yes": "0.5 * e1", "no": "rest"}, "no": {"yes": 0.1, "no": "rest"}}
    spec = network({**events([0.1, 0.4]), "miss": {"parents": ["e0"], "pmf": rows}})
    assert values(spec, "P(miss)") == approx([0.1 * 0.2 + 0.9 * 0.1])


@pytest.mark.parametrize("weight", [0.7, "q"], ids=["fixed", "at one end of an interval"])
def test_a_formula_must_be_a_probability_for_all_parents(weight):
    miss = {"pmf": {"yes": f"{weight} * e0 + 0.6 * e1", "no": "rest"}}
    spec = network({**events([0.1, 0.4]), "miss": miss}, possibilities={"q": {"between": [0.1, 0.45]}})
    assert [each.code for each in errors(check({**spec, "requirements": ["P(e0) <= 0.5"]}))] == ["bad-cell"]
