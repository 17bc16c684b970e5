"""Confidence sequences: bounds that hold at all sample sizes together, for `looks: any`.

Each rejects a candidate mean m once a mixture of martingales reaches 1/α, which for the true mean ever
happens with probability at most α (Ville's inequality).
"""

import math
from collections.abc import Callable

import numpy as np

from safetyspec.core.model import Spread
from safetyspec.statistics.inference.estimate import Ends, Method

BETA_MIXTURE = Method("beta-binomial confidence sequence")
BERNSTEIN_MIXTURE = Method("beta-binomial and empirical Bernstein confidence sequence")

_PRIOR_ROWS = 50  # the weight of the mixing distribution, which tunes where the bounds are tightest
_BETS = 1 / (1 + np.exp(-np.arange(-5.0, 4.0)))
_BISECTIONS = 50


def proportion_bounds(hits: float, misses: float, alpha: float) -> Ends:
    """Bound a binomial proportion at all times.

    >>> [round(end, 3) for end in proportion_bounds(60, 1940, alpha=0.05)]
    [0.02, 0.043]
    """

    def at_most(events: float) -> float:
        rows = hits + misses
        return _least_rejected(lambda m: _log_beta_mixture(m, events, rows), events / rows, alpha)

    return (1 - at_most(misses), at_most(hits)) if hits + misses else (0.0, 1.0)


def mean_bounds(mean: float, spread: Spread, span: Ends, alpha: float) -> Ends:
    """Bound at all times the mean of a value within `span`, which needs both ends."""
    low, width = span[0], span[1] - span[0]
    if not 0 < width < math.inf:
        return span
    share, variance = min(max((mean - low) / width, 0.0), 1.0), spread.variance / width / width
    below, above = (_mean_at_most(each, variance, spread.rows, alpha) for each in (1 - share, share))
    return low + width * (1 - below), low + width * above


def _mean_at_most(mean: float, variance: float, rows: float, alpha: float) -> float:
    """Bound a mean in [0, 1]. One half of the mixture suits values at the ends, and one a small variance."""

    def log_mixture(m: float) -> float:
        total = rows * (m - mean) / (1 - m)
        squares = rows * (variance + (m - mean) ** 2) / (1 - m) ** 2
        bets = _BETS * total + (_BETS + np.log1p(-_BETS)) * squares
        bernstein = np.logaddexp.reduce(bets) - math.log(len(bets))
        return float(np.logaddexp(bernstein, _log_beta_mixture(m, rows * mean, rows))) - math.log(2)

    return _least_rejected(log_mixture, mean, alpha)


def _log_beta_mixture(m: float, events: float, rows: float) -> float:
    """Mix the likelihood ratios of the proportions below m, by a beta distribution with mean m."""
    from scipy.special import betainc, betaln

    def log_incomplete_beta(a: float, b: float) -> float:
        return float(betaln(a, b) + np.log(betainc(a, b, m)))

    a, b, others = _PRIOR_ROWS * m, _PRIOR_ROWS * (1 - m), rows - events
    likelihood = events * math.log(m) + others * math.log1p(-m)
    return log_incomplete_beta(a + events, b + others) - log_incomplete_beta(a, b) - likelihood


def _least_rejected(log_martingale: Callable[[float], float], observed: float, alpha: float) -> float:
    """Bisect for the least m above the observed mean at which the martingale reaches 1/α."""
    kept, rejected = observed, 1.0
    for _ in range(_BISECTIONS):
        if not kept < (middle := (kept + rejected) / 2) < rejected:
            break
        kept, rejected = (kept, middle) if log_martingale(middle) >= -math.log(alpha) else (middle, rejected)
    return rejected
