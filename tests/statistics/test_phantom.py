"""The phantom-unit bound, against the same steps taken on the rows themselves."""

import numpy as np
import pytest
from scipy.stats import binom, pearson3

from safetyspec.core.model import Condition, View
from safetyspec.core.number import Number
from safetyspec.core.sampling import SamplingDesign, Units
from safetyspec.core.terms import Column, apply
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table
from safetyspec.statistics.inference.clustered import PaddedMean
from safetyspec.statistics.inference.phantom import smooth


def test_a_variance_gets_the_widest_bound_of_its_phantoms():
    x = np.random.default_rng(0).beta(2, 5, 80)
    view = View(Table(Rows({"x": x}, Number.exact(np.ones(80)), np.ones(80))), Condition())

    def quantile(phantom, level):
        padded, n = np.append(x, phantom), 81
        influence = ((padded - padded.mean()) ** 2 - padded.var()) / n
        variance = (influence**2).sum() * n / (n + 1)
        third = 2 * (influence**3).sum() * n**2 / ((n + 1) * (n + 2))
        return pearson3.ppf(level, third / variance**1.5, padded.var(), variance**0.5)

    terms = Column("x"), apply("^", Column("x"), 2)
    found = smooth(view, terms, lambda m: m[1] - m[0] ** 2, [(0, 0), (0.3, 0.09), (1, 1)])
    low = min(quantile(each, 0.05) for each in (0, 0.3, 1))
    high = max(quantile(each, 0.95) for each in (0, 0.3, 1))
    assert found.bounds(0.05, 1) == pytest.approx((low, high))


@pytest.mark.parametrize("rows", [100, 300], ids="{} rows".format)
@pytest.mark.parametrize("weight", [20, 50], ids="weight {}".format)
def test_a_rate_that_rests_on_a_few_heavy_rows_keeps_its_risk(rows, weight):
    heavy = np.arange(40)
    kinds, design = np.array([[weight, weight], [1.0, 0]]), SamplingDesign(weight="w", heaviest=weight)
    means = (PaddedMean(Units.of(kinds, np.array([k, rows - k])), design, (0, 1)) for k in heavy)
    lower = np.array([each.bound(-1, 0.05, 1) for each in means])
    for share in np.geomspace(1e-4, 0.03, 400):
        rate = share * weight / (share * weight + 1 - share)
        assert binom.pmf(heavy, rows, share) @ (lower > rate) <= 0.051
