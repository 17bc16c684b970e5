"""The bounds of spreads, tails and distances, which large samples bring close to the normal approximation."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import rel_entr

from tests.support import results

Z = stats.norm.ppf(0.95)
COUNTS = 10**7 * np.array([[5, 2, 1], [2, 6, 2], [1, 1, 4]])
GRID = np.array([0.1, 0.4, 0.8])


def table(variables, rows, columns, counts):
    cells = [[a, b, int(counts[i, j])] for i, a in enumerate(rows) for j, b in enumerate(columns)]
    return {"distributions": {"d": {"variables": variables, "counts": cells, "confidence": "95%"}}}


def standard_error(statistic, counts):
    """Apply the delta method to a function of the shares, by numerical derivatives."""
    p = counts / counts.sum()
    steps = 1e-6 * np.eye(p.size).reshape(-1, *p.shape)
    slopes = np.array([statistic((p + step) / (1 + 1e-6)) - statistic(p) for step in steps]) / 1e-6
    return np.sqrt(p.ravel() @ slopes**2 / counts.sum())


def covariance(p):
    x, y = (each.ravel() for each in np.meshgrid(GRID, GRID, indexing="ij"))
    return np.cov(x, y, aweights=p.ravel(), ddof=0)


@pytest.mark.parametrize(
    ("text", "statistic"),
    [
        ("sd(x)", lambda p: covariance(p)[0, 0] ** 0.5),
        ("cov(x, y)", lambda p: covariance(p)[0, 1]),
        ("corr(x, y)", lambda p: covariance(p)[0, 1] / np.sqrt(covariance(p).diagonal().prod())),
        ("cvar(x, 50%)", lambda p: 0.4 + 0.4 * p[2].sum() / 0.5),
    ],
)
def test_a_spread_has_the_margins_of_the_delta_method(text, statistic):
    (result,) = results(table(["x", "y"], GRID.tolist(), GRID.tolist(), COUNTS), f"{text} <= 0.7")
    margin = Z * standard_error(statistic, COUNTS)
    assert np.subtract(result.interval, result.value) == pytest.approx([-margin, margin], rel=0.01)


def test_ece_has_the_upper_margin_of_the_delta_method():
    (result,) = results(table(["label", "score"], [0, 1], GRID.tolist(), COUNTS[:2]), "ece <= 0.9")
    error = standard_error(lambda p: np.abs(p[1] - p.sum(axis=0) * GRID).sum(), COUNTS[:2])
    assert result.interval[1] - result.value == pytest.approx(Z * error, rel=0.06)


def test_ks_is_bounded_by_the_gap_at_its_threshold_and_by_the_dkw_inequality():
    counts = np.array([[7000, 3000], [3000, 7000]])
    (result,) = results(table(["label", "score"], [0, 1], [0.2, 0.7], counts), "ks <= 0.9")
    above = np.sqrt(2) * (stats.beta.isf(0.05, 7001, 3000) - 0.7)
    assert result.interval == pytest.approx((0.4 - np.sqrt(np.log(40) / 10000), 0.4 + above))


LIVE, DEV = 10**5 * np.array([50, 31, 20]), np.array([20, 30, 50])


@pytest.mark.parametrize(
    ("name", "divergence"),
    [
        ("TV", lambda p, q: np.abs(p - q).sum() / 2),
        ("KL", lambda p, q: stats.entropy(p, q, base=2)),
        ("PSI", lambda p, q: (rel_entr(p, q) + rel_entr(q, p)).sum()),
    ],
)
def test_a_side_without_confidence_is_exact(name, divergence):
    def sample(counts, **keys):
        return {"variables": ["x"], "counts": dict(zip("abc", counts.tolist(), strict=True)), **keys}

    spec = {"distributions": {"live": sample(LIVE, confidence="95%"), "dev": sample(DEV)}}
    (result,) = results(spec, f"{name}(live.x || dev.x) <= 0.9")
    error = standard_error(lambda p: divergence(p, DEV / 100), LIVE)
    assert result.interval[1] - result.value == pytest.approx(Z * error, rel=0.06)
    assert Z * error < result.value - result.interval[0] < 3 * Z * error


@pytest.mark.parametrize(("level", "has_bound"), [("90%", True), ("91%", False)])
def test_cvar_needs_ten_rows_in_its_tail_for_a_lower_bound(level, has_bound):
    counts = np.array([[30, 0], [40, 0], [30, 0]])
    (result,) = results(table(["x", "y"], GRID.tolist(), [0, 1], counts), f"cvar(x, {level}) >= 0.2")
    assert result.verdict == ("pass" if has_bound else "inconclusive")
