"""Spread, tails, calibration and divergences."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri
from simulation.populations import Case, Population, chance, one, population, scores, two_scores

LOGNORMAL = one(np.exp(ndtri((np.arange(80) + 0.5) / 80)).round(5).tolist(), np.ones(80))
RARE_COST = one((0, 1, 2, 50), (0.5, 0.3, 0.19, 0.01))


def correlated(spread: float, outliers: float = 0) -> Population:
    """Put y near x, but for some weight at the corner that contradicts this."""

    def weight(x: int, y: int) -> float:
        return np.exp(-x / 3 - ((x - y) / spread) ** 2) + outliers * (x == 9 and y == 0)

    return population("x y", [range(10)] * 2, weight)


def calibrated(bias: float) -> Population:
    """Make most scores low, and the chance of a positive higher than the score by `bias`."""
    grid = np.linspace(0.025, 0.875, 18).round(3).tolist()
    return population("label score", [(0, 1), grid], lambda y, score: chance(score + bias, y) / (0.1 + score))


def drifted(first: Sequence[float], second: Sequence[float]) -> Population:
    return population("x y", [range(len(first))] * 2, lambda x, y: first[x] * second[y])


def cases() -> Iterator[Case]:
    for each in (LOGNORMAL, RARE_COST):
        yield Case("var, sd", each, "var(x)")
        yield Case("cvar", each, "cvar(x, 0.9)")
    yield Case("var, sd", one((0, 1), (0.72, 0.28)), "var(x)")
    yield Case("cvar", one((0, 1), (0.91, 0.09)), "cvar(x, 0.9)")  # whose tail often holds one value
    for each in (correlated(4), correlated(1, outliers=0.05)):
        yield Case("cov, corr", each, "corr(x, y)")
    yield Case("cov, corr", correlated(4), "cov(x, y)")
    yield Case("paired auc", two_scores(), "auc - auc(score = old)")
    for each in (scores(0.5, 0.3), scores(0.15, 2.5)):
        yield Case("ks", each, "ks")
    for bias in (0, 0.1):
        yield Case("ece", calibrated(bias), "ece")
    yield Case("log_loss", calibrated(0.1), "log_loss")
    zipf = 1 / np.arange(1, 16) ** 2
    for each in (drifted((4, 3, 1), (4, 3, 1)), drifted((8, 1, 1), (3, 6, 1)), drifted(zipf**0.7, zipf)):
        for name in ("TV", "PSI"):
            yield Case("divergences", each, f"{name}(x || y)", two_samples=True)
    for name in ("KL", "JS", "cross_entropy"):
        yield Case("divergences", drifted((6, 3, 1), (80, 18, 2)), f"{name}(x || y)", two_samples=True)
    grid = np.arange(50)
    shifted = drifted(np.exp(-(((grid - 28) / 14) ** 2)), np.exp(-(((grid - 24) / 14) ** 2)))
    yield Case("divergences", shifted, "PSI(x || y, bins = 4)", two_samples=True)
