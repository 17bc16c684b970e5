"""Seeded random draws, and the quantile of them that makes a bound."""

import math

import numpy as np

from safetyspec.core.interval import Array

_MOST_DRAWS, _FEWEST_DRAWS, _DRAWN_CELLS, _DRAWS_IN_TAIL = 4000, 500, 500_000, 10


def generator() -> "np.random.Generator":
    """Start the same draws each time, so that the same rows always get the same verdict."""
    return np.random.default_rng(0)


def gammas(random: "np.random.Generator", counts: Array) -> Array:
    """Draw the weights of a Dirichlet distribution along a new last axis, fewer times for a large table."""
    draws = int(np.clip(_DRAWN_CELLS // counts.size, _FEWEST_DRAWS, _MOST_DRAWS))
    return random.standard_gamma(counts[..., None], (*counts.shape, draws))


def upper_quantile(values: Array, alpha: float) -> float:
    """Return the value that a share `alpha` of the draws exceed.

    Further out than they can resolve, extend the tail as if it were exponential, which is heavier than it is.
    """
    resolved = max(alpha, _DRAWS_IN_TAIL / len(values))
    middle, edge = np.quantile(values, [0.5, 1 - resolved])
    if not math.isfinite(edge):
        return math.inf
    if alpha < resolved:
        edge = middle + (edge - middle) * math.log(2 * alpha) / math.log(2 * resolved)
    return float(edge)
