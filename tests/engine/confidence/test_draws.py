"""Bounds from Dirichlet draws on small samples, against more draws with the worst row added by hand."""

from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import jensenshannon

from safetyspec.statistics.inference import draws
from tests.support import results

LIVE, DEV = np.array([30, 8, 2]), np.array([12, 14, 24])
TABLE = np.array([[17, 3], [2, 18]])


def drawn(counts, seed=1):
    return np.random.default_rng(seed).dirichlet(np.ravel(counts), 20_000).T


def near(expected, values):
    """Allow for the noise of 4,000 draws, which is 0.03 to 0.07 standard deviations."""
    return pytest.approx(expected, abs=0.15 * values.std())


def interval(statistic, **samples):
    distributions = {name: {"confidence": "95%", **each} for name, each in samples.items()}
    return results({"distributions": distributions}, f"{statistic} <= 0.01")[0].interval


def listed(counts, **keys):
    return {"variables": ["x"], "counts": {f"x{nth}": int(n) for nth, n in enumerate(counts)}, **keys}


def table(counts, **variables):
    cells = product(*variables.values())
    return {
        "variables": variables,
        "counts": [[*cell, int(n)] for cell, n in zip(cells, counts.flat, strict=True)],
    }


DIVERGENCES = {
    "KL": lambda p, q: stats.entropy(p, q, base=2),
    "JS": lambda p, q: jensenshannon(p, q, base=2) ** 2,
    "TV": lambda p, q: np.abs(p - q).sum(axis=0) / 2,
    "PSI": lambda p, q: ((p - q) * np.log(p / q)).sum(axis=0),
    "cross_entropy": lambda p, q: -(p * np.log2(q)).sum(axis=0),
}


@pytest.mark.parametrize("name", DIVERGENCES)
def test_a_divergence_is_bounded_above_with_the_worst_row_in_each_sample(name):
    # The first outcome is where live most exceeds dev, and the last is where dev most exceeds live.
    values = DIVERGENCES[name](drawn(np.add(LIVE, [1, 0, 0])), drawn(np.add(DEV, [0, 0, 1]), seed=2))
    _, high = interval(f"{name}(live.x || dev.x)", live=listed(LIVE), dev=listed(DEV))
    assert high == near(np.quantile(values, 0.95), values)


def test_total_variation_is_bounded_below_by_the_triangle_inequality():
    noise = DIVERGENCES["TV"](drawn(LIVE) - LIVE[:, None] / 40, drawn(DEV, seed=2) - DEV[:, None] / 50)
    noise += np.random.default_rng(3).exponential(size=(20_000, 2)) @ [1 / 40, 1 / 50]
    low, _ = interval("TV(live.x || dev.x)", live=listed(LIVE), dev=listed(DEV))
    assert low == near(DIVERGENCES["TV"](LIVE / 40, DEV / 50) - np.quantile(noise, 0.95), noise)


def test_outcomes_seen_once_lower_the_bound_on_total_variation_by_half_a_row_each():
    live, even = np.array([36, 1, 1, 1, 1]), np.full(5, 1)
    weights = np.random.default_rng(1).gamma(live[:, None], size=(5, 20_000))
    total, added = weights.sum(axis=0), np.random.default_rng(2).exponential(size=20_000)
    noise = DIVERGENCES["TV"](weights / total, live[:, None] / 40) + (added + 4 / 2) / total
    low, _ = interval("TV(live.x || dev.x)", live=listed(live), dev=listed(even, confidence="none"))
    assert low == near(0.7 - np.quantile(noise, 0.95), noise)


@pytest.mark.parametrize(("outcomes", "is_bounded"), [(100, True), (101, False)])
def test_total_variation_has_a_lower_bound_up_to_a_hundred_outcomes(outcomes, is_bounded):
    rising = 10 * np.arange(1, outcomes + 1)
    low, _ = interval("TV(live.x || dev.x)", live=listed(rising), dev=listed(rising[::-1]))
    assert (low > 0) == is_bounded


@pytest.mark.parametrize(("outcomes", "is_bounded"), [(5000, True), (5001, False)])
def test_a_divergence_has_bounds_up_to_five_thousand_outcomes(outcomes, is_bounded):
    even = np.full(outcomes, 5)
    found = interval("TV(live.x || dev.x)", live=listed(even), dev=listed(even, confidence="none"))
    assert (found is not None) == is_bounded


@pytest.mark.parametrize(("rows", "expected"), [(9, 1), (10, stats.beta.isf(0.05, 1, 10))])
def test_a_divergence_of_one_outcome_allows_for_a_second(rows, expected):
    _, high = interval("TV(live.x || dev.x)", live=listed([rows]), dev=listed([1], confidence="none"))
    assert high == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("live", "dev"),
    [
        pytest.param(LIVE, DEV, id="few rows"),
        pytest.param(np.array([9000, 990, 10]), np.array([9000, 900, 100]), id="a rare outcome"),
        pytest.param(np.tile([1500, 500], 20), np.tile([500, 1500], 20), id="as good as normal"),
    ],
)
def test_psi_is_bounded_below_by_a_noncentral_chi_square(live, dev):
    m, n = (counts.sum() + len(counts) / 2 for counts in (live, dev))
    p, q = (live + 0.5) / m, (dev + 0.5) / n
    value, logs = DIVERGENCES["PSI"](p, q), np.log(p / q)
    variance = np.cov(logs - q / p, aweights=p, ddof=0) / m + np.cov(logs + p / q, aweights=q, ddof=0) / n
    scale = variance / (4 * value)
    expected = optimize.brentq(
        lambda true: stats.ncx2.sf(value / scale, len(p) - 1, true / scale) - 0.025, 1e-9, value
    )
    low, _ = interval("PSI(live.x || dev.x)", live=listed(live), dev=listed(dev))
    assert low == pytest.approx(expected, rel=3e-4)


@pytest.mark.parametrize(
    ("live", "dev"), [([28, 8, 4], [30, 15, 5]), ([5, 16], [16, 49])], ids=["close", "equal with half rows"]
)
def test_psi_has_no_lower_bound_where_a_chi_square_test_sees_no_difference(live, dev):
    assert stats.chi2_contingency([live, dev]).pvalue > 0.05
    assert interval("PSI(live.x || dev.x)", live=listed(live), dev=listed(dev))[0] == 0


def test_a_divergence_of_two_samples_takes_the_higher_of_their_levels():
    mixed, higher = (
        interval(
            "TV(live.x || dev.x)", live=listed(LIVE, confidence=level), dev=listed(DEV, confidence="99%")
        )
        for level in ("90%", "99%")
    )
    assert mixed == higher


def test_cross_entropy_against_an_exact_side_has_no_bias():
    values = -np.log2(DEV / 50) @ drawn(np.add(LIVE, [0, 0, 1]))
    low, _ = interval("cross_entropy(live.x || dev.x)", live=listed(LIVE), dev=listed(DEV, confidence="none"))
    assert low == near(np.quantile(values, 0.05), values)


def test_cross_entropy_is_bounded_below_less_twice_its_bias():
    rare = np.array([2, 14, 34])  # the bias grows as an outcome gets rare
    values = DIVERGENCES["cross_entropy"](
        drawn(np.add(LIVE, [0, 0, 1])), drawn(np.add(rare, [1.5, 0.5, 0.5]), seed=2)
    )
    p, q = (LIVE + 0.5) / 41.5, (rare + 0.5) / 51.5
    bias = p @ (1 / q - 1) / (2 * 51.5 * np.log(2))
    low, _ = interval("cross_entropy(live.x || dev.x)", live=listed(LIVE), dev=listed(rare))
    assert low == near(np.quantile(values, 0.05) - 2 * bias, values)


def test_a_divergence_needs_five_rows_an_outcome():
    few, enough = (listed(np.array([9, 3, last])) for last in (2, 3))
    assert interval("TV(live.x || dev.x)", live=few, dev=listed(DEV)) == (0, 1)
    assert interval("TV(live.x || dev.x)", live=enough, dev=listed(DEV))[1] < 1


def information(p):
    p = p.reshape(2, 2, -1)
    joint = stats.entropy(p.reshape(4, -1), base=2)
    return stats.entropy(p.sum(0), base=2) + stats.entropy(p.sum(1), base=2) - joint


def test_mutual_information_has_the_worst_row_and_twice_its_bias():
    low, high = interval("I(a; b)", d=table(TABLE, a=["x", "y"], b=["u", "v"]))
    mixed, matched = np.add(TABLE, [[0, 0], [1, 0]]), np.add(TABLE, [[1, 0], [0, 0]])
    below, above = information(drawn(mixed)), information(drawn(matched))
    assert low == near(np.quantile(below, 0.05) - 2 * (below.mean() - information(mixed)[0]), below)
    assert high == near(np.quantile(above, 0.95), above)


@pytest.mark.parametrize(
    "counts",
    [np.array([[40, 20], [0, 2]]), np.array([[2, 0], [20, 40]])],
    ids=["scores too high", "scores too low"],
)
def test_ece_has_a_worst_row_at_the_edge_of_a_bin(counts):
    scores, random = np.array([0.3, 0.8]), np.random.default_rng(1)
    weights = random.gamma(counts, size=(20_000, 2, 2))
    sums, total = weights[:, 1] - weights.sum(1) * scores, weights.sum((1, 2))
    added = random.exponential(size=20_000)
    rows = [1, 0], [-0.5, 0], [0, 0.5], [0, -1]  # label less score, in each bin
    above = np.max([np.abs(sums + np.outer(added, row)).sum(1) for row in rows], axis=0) / (total + added)
    observed = (counts[1] - counts.sum(0) * scores) / counts.sum()
    noise = np.abs(sums / total[:, None] - observed).sum(1) + added / total
    low, high = interval("ece(bins = 2)", d=table(counts, label=[0, 1], score=scores.tolist()))
    assert low == near(np.abs(observed).sum() - np.quantile(noise, 0.95), noise)
    assert high == near(np.quantile(above, 0.95), above)


@pytest.mark.parametrize("alpha", [0.05, 1e-4, 1e-9])
def test_a_tail_beyond_the_draws_is_extended_as_an_exponential(alpha):
    values = stats.expon.ppf((np.arange(4000) + 0.5) / 4000)
    assert draws.upper_quantile(values, alpha) == pytest.approx(stats.expon.isf(alpha), rel=0.015)


def test_conditional_entropy_is_bounded_below_with_the_worst_row():
    counts = np.array([[20, 3], [9, 11], [2, 15]])
    p = drawn(counts + np.array([[1, 0], [0, 0], [0, 0]])).reshape(3, 2, -1)

    def conditional(p):
        return stats.entropy(p.reshape(6, -1), base=2) - stats.entropy(p.sum(1), base=2)

    values = conditional(p)
    low, _ = interval("H(b | a)", d=table(counts, a=["x", "y", "z"], b=["u", "v"]))
    assert low == near(np.quantile(values, 0.05), values)


def test_the_worst_row_for_mutual_information_is_the_one_that_raises_it_most():
    counts = np.array([[20, 20], [6, 0]])
    worst = max((counts + row for row in np.eye(4).reshape(4, 2, 2)), key=lambda each: information(each)[0])
    values = np.random.default_rng(1).gamma(worst.reshape(4, 1), size=(4, 20_000))
    _, high = interval("I(a; b)", d=table(counts, a=["x", "y"], b=["u", "v"]))
    assert high == near(np.quantile(information(values), 0.95), information(values))


@pytest.mark.parametrize(("rows", "is_bounded"), [(29, False), (30, True)])
def test_mutual_information_of_two_undeclared_pairs_of_outcomes_needs_thirty_rows(tmp_path, rows, is_bounded):
    (tmp_path / "rows.csv").write_text("a,b\n" + "".join(("x,u\n", "z,v\n")[n % 2] for n in range(rows)))
    low, _ = interval("I(a; b)", d={"data": str(tmp_path / "rows.csv")})
    assert (low > 0) == is_bounded


def test_redundancy_on_too_few_rows_may_be_all_of_its_bits():
    _, high = interval("redundancy(x)", d=listed(np.array([4, 3, 2])))
    assert high == pytest.approx(np.log2(3))


def test_the_bias_of_cross_entropy_counts_the_half_row_added_to_each_outcome():
    names = [f"x{n}" for n in range(40)]
    uniform = {"variables": ["x"], "pmf": dict.fromkeys(names, 1 / 40)}
    sample = {"variables": ["x"], "counts": dict.fromkeys(names, 5), "confidence": "95%"}
    values = -np.log2(drawn(np.eye(40)[0] + 5.5)).mean(axis=0)
    bias = (40 - 1) / (2 * 220 * np.log(2))  # Miller and Madow's
    spec = {"distributions": {"live": uniform, "dev": sample}}
    low, _ = results(spec, "cross_entropy(live.x || dev.x) <= 0.01")[0].interval
    assert low == near(np.quantile(values, 0.05) - 2 * bias, values)
