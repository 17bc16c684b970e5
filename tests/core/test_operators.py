"""Operators on whole columns give what they give one number at a time."""

import numpy as np
import pytest

from safetyspec.core.number import Number
from safetyspec.core.operators import OPERATORS

SUM = Number.of(0.1) + 0.2  # a little above 0.3
CELLS = Number.of([-np.inf, -1, 0.29999, 0.3, np.nextafter(0.5, 0), 0.5, 0.7, 2e15, np.inf, np.nan])
EDGES = {
    "an edge that rounding moved up": ([SUM, 0.5], [0, 0, 0, 1, 2, 2, 2, 2, 2, np.nan]),
    "out of order and repeated": ([0.7, -1, 0.7], [0, 1, 1, 1, 1, 1, 3, 3, 3, np.nan]),
    "infinite": ([-np.inf, np.inf], [1, 1, 1, 1, 1, 1, 1, 1, 2, np.nan]),
    "undefined": ([0, np.nan], [np.nan] * 10),
    "an edge that lost its digits": (
        [Number(np.float64(0.5), np.float64(0.1))],
        [0] * 4 + [np.nan] * 2 + [1] * 3 + [np.nan],
    ),
}


@pytest.mark.parametrize("relation", ["<", "<=", "=", ">=", ">"])
@pytest.mark.parametrize("bound", [SUM, *CELLS, Number(np.float64(0.5), np.float64(0.1))])
def test_comparisons(relation, bound):
    with np.errstate(all="ignore"):
        singly = [OPERATORS[relation](cell, bound).value for cell in CELLS]
        np.testing.assert_array_equal(OPERATORS[relation](CELLS, bound).value, singly)


@pytest.mark.parametrize(("edges", "expected"), EDGES.values(), ids=EDGES)
def test_bins(edges, expected):
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(OPERATORS["bins"](CELLS, *map(Number.of, edges)).value, expected)
