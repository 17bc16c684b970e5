"""Worlds that are evaluated in batches give what they give one by one."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks.intervals import STATISTICS, random_model
from safetyspec.engine.worlds import batches
from tests.support import check, errors, results


@pytest.mark.parametrize("nth, statistic", list(enumerate(STATISTICS)))
def test_range_worst_world_and_failures_are_those_of_enumeration(nth, statistic, monkeypatch):
    monkeypatch.setattr(batches, "_MOST", 20)
    model = random_model(np.random.default_rng([7, nth]))
    count = {1: 30, 2: 6, 3: 4}[len(model.intervals)]
    sets = {name: np.linspace(*ends, count).round(5).tolist() for name, ends in model.intervals.items()}
    worlds = dict(zip(sets, np.array(list(product(*sets.values()))).T, strict=True))
    values = STATISTICS[statistic](model.joint(worlds))
    bound = float(f"{values.min() + 0.37 * np.ptp(values) - 1e-4:.9f}")
    (result,) = results({**model.spec([]), "possibilities": sets}, f"0 + {statistic} <= {bound:.9f}")
    assert result.verdict == "fail"
    assert (result.range or (result.value,) * 2) == pytest.approx((values.min(), values.max()), abs=1e-12)
    at_worst = {name: each[0] for name, each in sets.items()} | dict(result.world or {})
    assert STATISTICS[statistic](model.joint(at_worst)) == pytest.approx(values.max(), abs=1e-12)
    unread = count ** (len(sets) - len(result.world or {}))
    counted = f"fails in {np.sum(values > bound) // unread} of {len(values) // unread} worlds"
    assert result.world is None or any(reason.startswith(counted) for reason in result.reasons)


# With 0 and 1 among the values, some worlds lack a class, a group or a variance that the others have.
DEGENERATE = """
    possibilities: {a: [0, 0.5, 1], b: [0, 0.3, 1]}
    distributions:
      n:
        network:
          g: {pmf: {x: a * b, y: a * (1 - b), z: rest}}
          label: {parents: [g], pmf: {x: {0: b, 1: rest}, y: {0: b, 1: rest}, z: {0: a, 1: rest}}}
          score: {parents: [label], pmf: {0: {0.2: b, 0.5: 0, 0.9: rest}, 1: {0.2: 0, 0.5: a, 0.9: rest}}}
        prediction: score >= 0.4
"""
CLAIMS = {
    "a condition that may be impossible": "P(label | g = x) >= 0",
    "an impossible event, under such a condition": "not possible(label and score = 0.2 | g = y)",
    "a class that may be missing": "average_precision + 0 >= 0",
    "a variance that may be 0": "r2(prediction = score) + 0 <= 2",
    "a group that may be missing": "gap(E(score) by g) + 0 <= 2",
    "the support": "cardinality(score | label) + max(score) - min(score) >= 1.1",
    "a quantile": "quantile(score, 30%) <= 0.5",
    "an infinite divergence": "KL(label || prediction) <= 1",
    "independence, ranked by its divergence": "independent(score; g)",
    "an inner search": "P(label) >= highest(P(label), over = a) - 0.2",
}


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_a_degenerate_world_is_judged_as_if_alone(claim, monkeypatch):
    (together,) = results(DEGENERATE, claim)
    monkeypatch.setattr(batches, "FEWEST", 100)
    (alone,) = results(DEGENERATE, claim)
    assert (together.verdict, together.world, together.reasons) == (alone.verdict, alone.world, alone.reasons)
    assert together.range == pytest.approx(alone.range)


def test_each_world_of_a_law_takes_its_probability_from_its_own_smaller_tail():
    means = [-12, -6, -3, -1, 0, 1, 3, 6, 12]
    spec = {"possibilities": {"m": means}, "distributions": {"x": {"law": "normal(mean = m, sd = 1)"}}}
    (result,) = results(spec, "P(x > 0) >= 1e-20")
    assert result.range == pytest.approx((norm.sf(12), 1), rel=1e-12, abs=0)
    assert "fails in 1 of 9 worlds, with m = -12" in result.reasons


def coins(values, cell="p"):
    network = {name: {"pmf": {"yes": cell, "no": "rest"}} for name in "ab"}
    return {"possibilities": {"p": values}, "distributions": {"n": {"network": network}}}


@pytest.mark.parametrize(
    "values, cell, event",
    [
        pytest.param([1e-200, *np.arange(1, 9) / 10], "p", "a and b", id="a product that underflows"),
        pytest.param([*range(8), 800], "1 / (1 + exp(p))", "a", id="a power that overflows"),
        pytest.param([*range(8), 40], "1 - 1 / (1 + exp(-p))", "a", id="a difference that cancels"),
    ],
)
def test_a_probability_too_small_for_a_batch_stays_possible(values, cell, event, monkeypatch):
    spec, claim = coins(list(map(float, values)), cell), f"cardinality(p | possible({event})) = 9"
    (together,) = results(spec, claim)
    monkeypatch.setattr(batches, "FEWEST", 100)
    (alone,) = results(spec, claim)
    assert (together.verdict, together.value) == (alone.verdict, alone.value)


def test_a_cell_that_is_invalid_in_one_world_is_an_error():
    spec = coins(list(range(-1, 9)))
    spec["distributions"]["n"]["network"] = {
        "a": {"pmf": {"yes": 0.5, "no": 0.5}},
        "b": {"pmf": {"yes": "sqrt(p + a) / 4", "no": "rest"}},
    }
    (error,) = errors(check({**spec, "requirements": ["P(a) <= 0.6"]}))
    assert "p = -1" in error.message


def test_a_sample_is_read_once_for_each_cutoff_and_shared_by_the_other_unknowns():
    spec = """
        possibilities: {cutoff: [0.2, 0.5, 0.8], rate: [0.1, 0.2, 0.3, 0.4]}
        distributions:
          test: {variables: [score], counts: [[0.1, 1], [0.3, 2], [0.6, 3], [0.9, 4]]}
          live: {pmf: {missed: rate * test.P(score < cutoff), other: rest}}
    """
    (result,) = results(spec, "P(missed) <= 0.1")
    assert result.range == pytest.approx((0.1 * 0.1, 0.4 * 0.6))
    assert "fails in 4 of 12 worlds, with cutoff = 0.5 or 0.8; rate = 0.4, 0.2 or 0.3" in result.reasons


def test_a_group_that_only_some_of_many_worlds_have_is_judged_in_those():
    spec = {
        "possibilities": {"p": (np.arange(70) / 100).tolist()},
        "distributions": {
            "n": {
                "variables": ["g", "y"],
                "pmf": {"a": {0: "p / 2", 1: "p / 2"}, "b": {0: "rest", 1: 0.2}, "c": {0: "0 * p", 1: 0}},
            }
        },
    }
    found = results(spec, {"require": "P(y) <= 0.6", "for_each": "g"})
    assert [(each.group["g"], each.verdict) for each in found] == [("a", "pass"), ("b", "fail")]
    assert found[1].range == pytest.approx((0.2, 0.2 / 0.31))
