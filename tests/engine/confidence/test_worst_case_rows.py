"""Bounds on small samples, where the worst-case unit matters, against numerical derivatives of peers."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from tests.support import results

random = np.random.default_rng(21)
TRUTH = random.choice([2, 3, 5], 64)
GUESS = np.where(random.random(64) < 0.6, TRUTH, random.choice([2, 3, 5], 64))
PAIRS, CLUSTERS = np.column_stack([TRUTH, GUESS]), np.arange(64) // 2
CELLS, CORNERS = list(product([2, 3, 5], repeat=2)), list(product([2, 5], repeat=2))


def padded_bounds(statistic, rows, units, phantoms):
    """Add each phantom as a unit, fit Pearson III to the units' influences, and keep the widest bounds."""
    ends = []
    for phantom in phantoms:
        x, y = np.vstack([rows, phantom]).T
        weights, unit = np.append(np.ones(len(rows)), np.bincount(units).max()), np.append(units, -1)
        steps = [1e-5 * weights * (unit == each) for each in np.unique(unit)]
        influence = np.array([statistic(x, y, weights + s) - statistic(x, y, weights - s) for s in steps])
        influence, n = influence / 2e-5, len(steps)
        variance = (influence**2).sum() * n / (n + 1)
        skew = 2 * (influence**3).sum() * n**2 / ((n + 1) * (n + 2)) / variance**1.5
        ends += list(stats.pearson3.ppf([0.05, 0.95], skew, statistic(x, y, weights), variance**0.5))
    return min(ends), max(ends)


def intervals(folder, rows, units, *statistics, **keys):
    pd.DataFrame({"x": rows[:, 0], "y": rows[:, 1], "unit": units}).to_csv(folder / "rows.csv", index=False)
    sample = {"data": str(folder / "rows.csv"), "confidence": "95%", "label": "x", **keys}
    found = results({"distributions": {"d": sample}}, *(f"{each} >= 0.01" for each in statistics))
    return [each.interval for each in found]


def covariance(x, y, w):
    return np.average(x * y, weights=w) - np.average(x, weights=w) * np.average(y, weights=w)


def correlation(x, y, w):
    return covariance(x, y, w) / np.sqrt(covariance(x, x, w) * covariance(y, y, w))


def confusion(x, y, w):
    return np.einsum("i,ij,ik->jk", w / w.sum(), x[:, None] == [2, 3, 5], y[:, None] == [2, 3, 5])


def kappa(x, y, w):
    p = confusion(x, y, w)
    return 1 - (1 - p.trace()) / (1 - p.sum(0) @ p.sum(1))


def macro(axis):
    return lambda *rows: np.mean(confusion(*rows).diagonal() / confusion(*rows).sum(axis))


def spearman(x, y, w):
    return correlation(*(np.sign(each[:, None] - each) @ w for each in (x, y)), w)


def r2(x, y, w):
    return 1 - np.average((x - y) ** 2, weights=w) / covariance(x, x, w)


OF_UNITS = {
    "cov(x, y)": (covariance, CORNERS),
    "corr(x, y)": (correlation, CORNERS),
    "kappa": (kappa, CELLS),
    "recall(average = macro)": (macro(1), CELLS),
    "precision(average = macro)": (macro(0), CELLS),
}
OF_ROWS = OF_UNITS | {"spearman(x, y)": (spearman, list(product([1, 6], repeat=2)))}


@pytest.mark.parametrize(
    ("statistics", "units"), [(OF_ROWS, np.arange(64)), (OF_UNITS, CLUSTERS)], ids=["rows", "clusters"]
)
def test_a_smooth_statistic_has_the_widest_bound_of_its_phantoms(tmp_path, statistics, units):
    keys = {"prediction": "y", "variables": {"x": [2, 3, 5], "y": [2, 3, 5]}}
    keys |= {"cluster": "unit"} if units is CLUSTERS else {}
    found = dict(zip(statistics, intervals(tmp_path, PAIRS, units, *statistics, **keys), strict=True))
    assert found == {
        text: pytest.approx(padded_bounds(statistic, PAIRS, units, phantoms), rel=1e-5)
        for text, (statistic, phantoms) in statistics.items()
    }


@pytest.mark.parametrize("units", [np.arange(64), CLUSTERS], ids=["rows", "clusters"])
def test_a_variance_is_bounded_below_by_the_least_mean_square_about_any_centre(tmp_path, units):
    def at_least(centre):
        return padded_bounds(
            lambda x, y, w: np.average((x - centre) ** 2, weights=w), PAIRS, units, [(centre, 0)]
        )[0]

    keys = {"variables": {"x": [2, 3, 5]}} | ({"cluster": "unit"} if units is CLUSTERS else {})
    ((low, high),) = intervals(tmp_path, PAIRS, units, "var(x)", **keys)
    assert low == pytest.approx(optimize.minimize_scalar(at_least, bounds=(2, 5)).fun, rel=1e-3)
    assert high == pytest.approx(padded_bounds(lambda x, y, w: covariance(x, x, w), PAIRS, units, CORNERS)[1])


def test_one_heavy_row_in_the_middle_does_not_hide_a_large_variance(tmp_path):
    rows = np.repeat([(0, 1), (10, 1), (3, 20)], [15, 14, 1], axis=0)
    keys = {"weight": "y", "variables": {"x": [0, 3, 10], "y": [1, 20]}}
    ((_, high),) = intervals(tmp_path, rows, np.arange(30), "var(x)", **keys)
    # One sample in eight from this population has a row in the middle.
    assert high > stats.rv_discrete(values=([0, 3, 10], [0.46, 0.08, 0.46])).var()


def test_a_covariance_allows_for_two_rare_values_that_never_meet(tmp_path):
    rare = (1 - 0.05 ** (1 / 60)) / 2  # the share of each, at which one sample in 20 has neither
    keys = {"variables": {"x": [2, 3], "y": [2, 3]}}
    ((low, _),) = intervals(tmp_path, np.full((60, 2), 2), np.arange(60), "cov(x, y)", **keys)
    assert -3 * rare**2 < low <= -(rare**2)


@pytest.mark.parametrize("units", [np.arange(64), CLUSTERS], ids=["rows", "clusters"])
def test_a_positive_r2_has_the_widest_bound_of_its_phantoms(tmp_path, units):
    rows = np.column_stack([TRUTH, np.where(np.arange(64) < 20, GUESS, TRUTH)])
    keys = {"prediction": "y", "variables": {"x": [2, 3, 5], "y": [2, 3, 5]}}
    keys |= {"cluster": "unit"} if units is CLUSTERS else {}
    expected = padded_bounds(r2, rows, units, CORNERS)
    assert intervals(tmp_path, rows, units, "r2", **keys) == [pytest.approx(expected, rel=1e-5)]


def test_r2_has_no_lower_bound_if_one_usual_label_could_outweigh_all_errors(tmp_path):
    keys = {"prediction": "y", "variables": {name: {"between": [-50, 50]} for name in "xy"}}
    ((low, _),) = intervals(tmp_path, PAIRS, np.arange(64), "r2", **keys)
    assert low == -np.inf


def test_r2_allows_for_a_rare_label_beyond_all_predictions(tmp_path):
    rows, units = np.repeat([(2, 2), (3, 3), (5, 5)], 100, axis=0), np.arange(300)
    keys = {"prediction": "y", "variables": {"x": {"between": [2, 12]}, "y": {"between": [2, 5]}}}
    ((low, _),) = intervals(tmp_path, rows, units, "r2", **keys)
    assert low == pytest.approx(padded_bounds(r2, rows, units, [(12, 2)])[0], rel=1e-5)


def test_a_negative_r2_is_also_bounded_as_the_variance_over_the_error(tmp_path):
    rows, units = np.repeat([(2, 5), (5, 5)], [52, 12], axis=0), np.arange(64)
    keys = {"prediction": "y", "variables": {"x": [2, 5], "y": [2, 5]}}
    least, _ = padded_bounds(
        lambda *rows: 1 / (1 - r2(*rows)), rows, units, [*CORNERS, (rows[:, 0].mean(), 5)]
    )
    assert intervals(tmp_path, rows, units, "r2", **keys)[0][0] == pytest.approx(1 - 1 / least, rel=1e-5)


@pytest.mark.parametrize(("labels", "predictions"), [([2, 7], [0, 90]), ([2, 90], [2, 7])])
def test_r2_allows_for_a_rare_label_that_is_predicted_exactly(tmp_path, labels, predictions):
    keys = {"prediction": "y", "variables": {"x": {"between": labels}, "y": {"between": predictions}}}
    (found,) = intervals(tmp_path, PAIRS, np.arange(64), "r2", **keys)
    assert found[1] == pytest.approx(padded_bounds(r2, PAIRS, np.arange(64), [(7, 7)])[1], rel=1e-5)


@pytest.mark.parametrize(("average", "mistake"), [("recall", (2, 5)), ("precision", (5, 2))])
@pytest.mark.parametrize("count", [4, 5])
def test_a_macro_average_needs_five_rows_of_each_class(tmp_path, average, mistake, count):
    rows = np.repeat([(2, 2), (3, 3), mistake, (5, 5)], [20, 20, 9, count], axis=0)
    keys = {"prediction": "y", "variables": {"x": [2, 3, 5], "y": [2, 3, 5]}}
    ((low, _),) = intervals(tmp_path, rows, np.arange(len(rows)), f"{average}(average = macro)", **keys)
    assert (low > 0) == (count == 5)


def scored(rows):
    random = np.random.default_rng(rows)
    score = random.choice([0.2, 0.3, 0.5, 0.7, 0.8], rows)
    return np.column_stack([random.random(rows) < score, score])


RANKED = {
    "positives throughout": scored(40),
    "positives at the top": np.array([(label * (score >= 0.7), score) for label, score in scored(40)]),
    "rare positives in one tie": np.repeat([(1, 0.8), (0, 0.8), (0, 0.2)], [6, 6, 60], axis=0),
}


@pytest.mark.parametrize("rows", RANKED.values(), ids=RANKED)
def test_average_precision_has_a_phantom_ranked_first_or_last(tmp_path, rows):
    def average_precision(label, score, w):
        flagged = score[:, None] <= score
        return np.average(flagged @ (w * label) / (flagged @ w), weights=w * label)

    units = np.arange(len(rows))
    expected = padded_bounds(average_precision, rows, units, [(1, 1), (1, 0), (0, 1)])
    assert intervals(tmp_path, rows, units, "average_precision", score="y") == [pytest.approx(expected)]


@pytest.mark.parametrize("between", [[0.01, 0.8], [0.2, 0.99]], ids=["a missed case", "a false alarm"])
def test_the_calibration_slope_has_a_phantom_below_and_a_standard_error_above(tmp_path, between):
    def fit(label, score, w):
        design = np.column_stack([np.ones(len(score)), special.logit(score)])
        found = optimize.root(lambda b: (w * (label - special.expit(design @ b))) @ design, [0, 1], tol=1e-13)
        p = special.expit(design @ found.x)
        bread = np.linalg.inv(design.T * (w * p * (1 - p)) @ design)
        sandwich = bread @ (design.T * (w * (label - p) ** 2) @ design) @ bread
        return found.x[1], max(bread[1, 1], sandwich[1, 1]) ** 0.5

    rows, units = scored(200), np.arange(200)
    keys = {"score": "y", "variables": {"y": {"between": between}}}
    low, _ = padded_bounds(lambda *rows: fit(*rows)[0], rows, units, [(1, between[0]), (0, between[1])])
    slope, error = fit(*rows.T, np.ones(200))
    (found,) = intervals(tmp_path, rows, units, "calibration_slope", **keys)
    assert found == pytest.approx((low, slope + stats.norm.ppf(0.95) * error), rel=1e-4)
    rare = np.column_stack([units < 9, rows[:, 1]])
    for few in (rows[1:], rare, np.column_stack([units >= 9, rows[:, 1]])):
        assert intervals(tmp_path, few, units[: len(few)], "calibration_slope", **keys) == [(-np.inf, np.inf)]
    just_enough = np.column_stack([units < 10, rows[:, 1]])
    assert np.isfinite(intervals(tmp_path, just_enough, units, "calibration_slope", **keys)).all()


def test_the_calibration_slope_has_no_lower_bound_if_scores_may_reach_one_end(tmp_path):
    keys = {"score": "y", "variables": {"y": {"between": [0, 0.9]}}}
    ((low, high),) = intervals(tmp_path, scored(200), np.arange(200), "calibration_slope", **keys)
    assert low == -np.inf < high < np.inf


def test_spearman_has_a_phantom_that_ranks_below_all_ties(tmp_path):
    rows, units = np.repeat([(2, 2), (2, 5), (5, 2), (5, 5)], [46, 8, 8, 2], axis=0), np.arange(64)
    expected = padded_bounds(spearman, rows, units, list(product([1, 6], repeat=2)))
    assert intervals(tmp_path, rows, units, "spearman(x, y)") == [pytest.approx(expected, rel=1e-5)]


@pytest.mark.parametrize("declared", ["x", "y"])
def test_r2_needs_the_ranges_of_both_label_and_prediction(tmp_path, declared):
    keys = {"prediction": "y", "variables": {declared: [2, 3, 5]}}
    assert intervals(tmp_path, PAIRS, np.arange(64), "r2", **keys) == [None]
