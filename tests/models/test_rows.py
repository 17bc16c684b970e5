"""Rows that are single cases, which are sorted and tallied by shortcuts, answer as numpy does."""

import numpy as np
import pytest

from safetyspec.core.joint import Undefined
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, apply
from safetyspec.models.rows import Rows
from safetyspec.models.table import Table

X = Column("x")
CELLS = np.random.default_rng(0).normal(size=1000).round(2)


def cases(cells=CELLS, counts=1.0):
    return Table(Rows({"x": cells}, Number.exact(np.ones(len(cells))), np.full(len(cells), counts)))


@pytest.mark.parametrize("tenths", range(11))
def test_a_quantile_on_the_step_of_a_case(tenths):
    level = Number.of(0.1) * tenths  # which rounding puts above or below the step
    expected = max(100 * tenths - 1, 0)
    assert float(cases(np.arange(1000.0)[::-1]).quantile(X, level, Condition())) == expected


@pytest.mark.parametrize("counts", [1.0, 2.0])
@pytest.mark.parametrize("pieces", [2, 7, 10, 1000])
def test_quantiles_are_order_statistics(pieces, counts):
    found = cases(counts=counts).quantiles(X, [nth / pieces for nth in range(1, pieces)], Condition())
    ranks = [-(-nth * len(CELLS) // pieces) - 1 for nth in range(1, pieces)]
    assert list(map(float, found)) == np.sort(CELLS)[ranks].tolist()


TERMS = {
    "an edge that rounding moved up": (apply("bins", X, apply("+", 0.1, 0.2)), np.digitize(CELLS, [0.3])),
    "edges out of order": (apply("bins", X, 0.7, -1, 0.7), np.digitize(CELLS, [-1, 0.7, 0.7])),
    "an infinite edge": (apply("bins", X, -np.inf, 0), np.digitize(CELLS, [-np.inf, 0])),
    "an edge in each row": (apply("bins", X, 0, apply("neg", X)), 2 * (CELLS >= 0)),
    "a column": (X, CELLS),
    "bins": (apply("bins", X, -1, 0.5, 9, 10), np.digitize(CELLS, [-1, 0.5])),
    "whole numbers with gaps": (apply("if", apply(">", X, 0), 5, -2), np.where(CELLS > 0, 5, -2)),
    "whole numbers far apart": (apply("if", apply(">", X, 0), 1e12, 0), 1e12 * (CELLS > 0)),
}


@pytest.mark.parametrize("counts", [1.0, 2.0], ids=["single", "two cases of half the weight"])
@pytest.mark.parametrize(("term", "values"), TERMS.values(), ids=TERMS)
def test_a_joint_counts_each_value(term, values, counts):
    joint, (keys, times) = (
        cases(counts=counts).joint([term], Condition()),
        np.unique(values, return_counts=True),
    )
    assert joint.keys[:, 0].tolist() == keys.tolist()
    assert joint.weight.value.tolist() == times.tolist()
    assert joint.counts.tolist() == (counts * times).tolist()


def test_an_undefined_cell_is_in_no_bin():
    with pytest.raises(Undefined):
        cases(np.append(CELLS, np.nan)).joint([apply("bins", X, 0)], Condition())


def test_an_undefined_cell_has_no_rank():
    with pytest.raises(Undefined):
        cases(np.append(CELLS, np.nan)).quantile(X, Number.of(0.5), Condition())
