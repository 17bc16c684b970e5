"""`bins = n` keeps its resolution on a column that is mostly ties."""

import numpy as np
import pytest

from tests.support import values


def total_variation(old, new):
    tables = {name: {"variables": ["x"], "counts": counts} for name, counts in (("old", old), ("new", new))}
    return values({"distributions": tables}, "TV(new || old, bins = 10)")[0]


@pytest.mark.parametrize(
    "ties",
    [{0: 500, 1: 480}, {0: 920, 1: 60}, {100: 980}],
    ids=["two ties", "a tie among the rest", "a tie at the top"],
)
def test_a_shift_of_the_untied_values_shows(ties):
    old = ties | dict.fromkeys(range(2, 22), 1)
    assert total_variation(old, ties | {50: 20}) >= 0.015


def test_a_constant_has_no_untied_values():
    assert total_variation({0: 100}, {0: 90, 4: 10}) == pytest.approx(0.1)


def test_half_of_the_bins_are_enough():
    old = {0: 60} | dict.fromkeys(range(1, 41), 1)
    moved_within_the_top_bin = {0: 60} | dict.fromkeys(range(1, 30), 1) | {99: 11}
    assert total_variation(old, moved_within_the_top_bin) == 0


def test_a_law_that_is_mostly_zero():
    laws = {"old": {"law": "poisson(rate = 0.05)"}, "new": {"law": "poisson(rate = 0.5)"}}
    (found,) = values({"distributions": laws}, "TV(new || old, bins = 10)")
    assert found == pytest.approx(np.exp(-0.05) - np.exp(-0.5))
