"""`do` against the truncated factorisation, and `draws` against the exact answers."""

import math

import pytest
from pytest import approx
from scipy import stats

from tests.support import check, errors, results, values

NODES = {
    "wet": {"pmf": {"yes": 0.3, "no": "rest"}},
    "speed": {
        "parents": ["wet"],
        "law": {"yes": "normal(mean = 10, sd = 2)", "no": "gamma(shape = 7, rate = 0.5)"},
    },
    "skid": {
        "parents": ["wet", "speed"],
        "pmf": {"yes": {"yes": "1 / (1 + exp(10 - speed))", "no": "rest"}, "no": {"yes": 0.1, "no": "rest"}},
    },
    "calls": {"law": "poisson(rate = 1 + 2 * wet)"},
    "band": {"equals": "bins(speed, 9, 14)"},
    "energy": {"equals": "speed^2 / 2"},
}
BIF = """
variable a { type discrete [ 2 ] { yes, no }; }
variable b { type discrete [ 2 ] { yes, no }; }
probability ( a ) { table 0.2, 0.8; }
probability ( b | a ) { (yes) 0.9, 0.1; (no) 0.3, 0.7; }
"""
DRAWS = {"draws": 20_000, "confidence": "99%"}


def derived(base=None, **keys):
    return {"distributions": {"base": base or {"network": NODES}, "new": {"from": "base", **keys}}}


@pytest.mark.parametrize(
    ("do", "question", "expected"),
    [
        pytest.param({"wet": "yes"}, "P(skid)", 0.5, id="outcome"),
        pytest.param({"speed": 11}, "P(skid)", 0.3 / (1 + math.exp(-1)) + 0.07, id="number"),
        pytest.param({"speed": 11}, "E(energy)", 60.5, id="number in an equation"),
        pytest.param({"skid": "yes"}, "P(wet)", 0.3, id="no evidence about parents"),
        pytest.param({"band": "<9"}, 'P(band = "<9")', 1, id="outcome that is no expression"),
        pytest.param({"wet": {"pmf": {"no": 1}}}, "P(skid)", 0.1, id="pmf that keeps the outcomes"),
        pytest.param({"speed": {"law": "uniform(low = 0, high = 6)"}}, "E(energy)", 6, id="law"),
    ],
)
def test_do(do, question, expected):
    assert values(derived(do=do), f"new.{question}") == approx([expected])


def test_do_and_draws_on_a_published_network(tmp_path):
    (path := tmp_path / "net.bif").write_text(BIF)
    assert values(derived({"network": str(path)}, do={"a": "yes"}), "new.P(b)", "base.P(b)") == approx(
        [0.9, 0.42]
    )
    assert values(derived({"network": str(path)}, **DRAWS), "new.P(b)") == approx([0.42], abs=0.015)


@pytest.mark.parametrize(
    ("base", "events"),
    [
        pytest.param(None, ["skid", "skid, wet", "calls > 2", 'band = "9-14"', "energy > 80"], id="network"),
        pytest.param({"law": "density(2 * base, low = 0, high = 1)"}, ["base < 0.5"], id="law"),
        pytest.param({"pmf": {"x": 0.2, "y": 0, "z": 0.8}}, ["base = x", "base = y"], id="table"),
    ],
)
def test_draws_follow_the_model(base, events):
    spec = derived(base, **DRAWS)
    exact, drawn = (values(spec, *(f"{name}.P({each})" for each in events)) for name in ("base", "new"))
    for chance, share in zip(exact, drawn, strict=True):
        assert stats.binomtest(round(share * 20_000), 20_000, chance).pvalue > 1e-4


def test_rows_depend_on_the_seed_and_not_on_what_else_is_asked():
    (alone,) = values(derived(**DRAWS), "new.E(speed)")
    assert values(derived(**DRAWS, seed=0), "new.E(calls)", "new.E(speed)")[1] == alone
    assert values(derived(**DRAWS, seed=1), "new.E(speed)") != [alone]


def test_a_declared_range_bounds_a_mean_and_is_checked():
    wide, narrow = (derived(**DRAWS, variables={"speed": {"between": [-10, top]}}) for top in (100, 15))
    assert [each.verdict for each in results(wide, "new.E(speed) <= 13.5")] == ["pass"]
    report = check({**narrow, "requirements": ["new.E(speed) <= 13.5"]})
    assert [each.code for each in errors(report)] == ["out-of-range"]


def test_draws_are_called_simulated_and_rule_nothing_out():
    (found,) = results(derived(**DRAWS), {"require": "not possible(speed > 1000)", "under": "new"})
    assert found.verdict == "inconclusive" and "simulated" in found.explanation


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"do": {"whet": "yes"}}, "unknown-node"),
        ({"do": {"wet": "damp"}}, "unknown-outcome"),
        ({"do": {"wet": {"equals": "skid"}}}, "cycle"),
        ({"draws": 100}, "missing-key"),
        ({**DRAWS, "draws": 0.5}, "bad-value"),
        ({"seed": 1}, "misplaced-key"),
        ({**DRAWS, "do": {"wet": {"outcomes": ["yes", "no"], "pmf": "unknown"}}}, "bad-draws"),
    ],
)
def test_faults(keys, code):
    report = check({**derived(**keys), "requirements": ["new.P(skid) <= 0.5"]})
    assert [each.code for each in errors(report)] == [code]
