"""Bounds that no report shows: those over an interval of worlds, and those projected to more rows."""

import numpy as np
import pytest
from scipy import stats

from safetyspec.engine.confidence import methods
from tests.support import results


@pytest.fixture
def estimates(monkeypatch):
    """Every estimate that is made."""
    made, estimate = [], methods.estimate
    monkeypatch.setattr(methods, "estimate", lambda *given: made.append(estimate(*given)) or made[-1])
    return made


def sample(variables, counts):
    return {"distributions": {"s": {"variables": variables, "counts": counts, "confidence": "95%"}}}


def test_a_proportion_over_an_interval_is_bounded_by_its_worst_counts(estimates):
    spec = sample(["x"], {0: 70, 1.37: 10, 9: 20}) | {"possibilities": {"cut": {"between": [1, 3]}}}
    results(spec, "P(x < cut) >= 0.5")
    few, many = (stats.binomtest(hits, 100).proportion_ci(0.9) for hits in (70, 80))
    found = sorted({each.bounds(0.05, 1.0) for each in estimates})
    assert np.array(found) == pytest.approx(np.array([few, (few.low, many.high), many]))


@pytest.mark.parametrize("statistic", ["recall(specificity = 70%)", "ece(bins = 2)"])
def test_grown_bounds_are_those_of_the_rows_repeated(estimates, statistic):
    counts = [(0, 0.2, 60), (0, 0.6, 25), (0, 0.8, 5), (1, 0.2, 20), (1, 0.6, 40), (1, 0.8, 50)]
    variables = {"label": [0, 1], "score": [0.2, 0.6, 0.8]}
    for times in (1, 4):
        spec = sample(variables, [[label, score, times * count] for label, score, count in counts])
        (repeated,) = results(spec, f"{statistic} >= 0.001")
    assert estimates[0].bounds(0.05, 4.0) == pytest.approx(repeated.interval)


def test_grown_bounds_on_a_divergence_of_too_few_rows_are_those_of_the_rows_repeated(estimates):
    for times in (1, 16):
        spec = sample(["x"], {"a": 6 * times, "b": 2 * times})
        spec["distributions"]["even"] = {"variables": ["x"], "pmf": {"a": 0.5, "b": 0.5}}
        (repeated,) = results(spec, "TV(s.x || even.x) <= 0.001")
    assert estimates[0].bounds(0.05, 16.0) == pytest.approx(repeated.interval)


def test_grown_bounds_on_a_quantile_of_even_rows_are_at_the_grown_ranks(estimates):
    results(sample(["x"], {(rank - 0.5) / 101: 1 for rank in range(1, 102)}), "median(x) >= 0.1")
    expected = stats.quantile_test((np.arange(404) + 0.5) / 404).confidence_interval(0.9)
    assert estimates[0].bounds(0.05, 4.0) == pytest.approx(tuple(expected))
