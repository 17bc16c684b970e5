"""Compute the logarithms of the incomplete gamma and beta functions, also where scipy's underflow.

That far out in a tail, their continued fractions (DLMF 8.9 and 8.17.22) settle within a few dozen terms.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from safetyspec.core.interval import Array

_LEAST = 1e-290
_PAIRS = 40  # of terms


def special() -> Any:
    """Import scipy.special, which takes longer to import than most checks take to run."""
    import scipy.special

    return scipy.special


def log_gamma_tail(upper: bool, a: Array, x: Array) -> Array:
    def far(a: Array, x: Array) -> Array:
        front = a * np.log(x) - x - special().gammaln(a)
        if upper:
            return front - np.log(x) + _log_fraction(lambda m: (m + 1 - a) / x, lambda m: m / x)
        return (front - np.log(a)) + _log_fraction(
            lambda m: -(a + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
            lambda m: m * x / ((a + 2 * m - 1) * (a + 2 * m)),
        )

    near = (special().gammaincc if upper else special().gammainc)(a, x)
    return _logarithm(near, (x > 0) & (x < np.inf) & ((x > a) == upper), far, a, x)


def log_beta_tail(upper: bool, a: Array, b: Array, x: Array) -> Array:
    def far(a: Array, b: Array, x: Array) -> Array:
        front = a * np.log(x) + b * np.log1p(-x) - special().betaln(a, b)
        a, b, x = (b, a, 1 - x) if upper else (a, b, x)
        return (front - np.log(a)) + _log_fraction(
            lambda m: -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
            lambda m: m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)),
        )

    near = (special().betaincc if upper else special().betainc)(a, b, x)
    return _logarithm(near, (x > 0) & (x < 1) & ((x > a / (a + b)) == upper), far, a, b, x)


def _logarithm(tail: Array, beyond_mean: Array, far: Callable[..., Array], *arguments: Array) -> Array:
    if not np.any(lost := (tail < _LEAST) & beyond_mean):
        return np.log(tail)
    found = np.array(np.log(tail))
    found[lost] = far(*(np.broadcast_to(each, found.shape)[lost] for each in arguments))
    return found[()]


def _log_fraction(odd: Callable[[int], Array], even: Callable[[int], Array]) -> Array:
    """Take the logarithm of the continued fraction 1 / (1 + odd(0) / (1 + even(1) / (1 + odd(1) / …)))."""
    rest = 1.0
    for m in range(_PAIRS, 0, -1):
        rest = 1 + odd(m - 1) / (1 + even(m) / rest)
    return -np.log(rest)
