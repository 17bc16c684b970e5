"""Expressions over a row have the same value in SQL as in numpy."""

import random

import numpy as np
import pytest

from safetyspec.core.number import Number
from safetyspec.core.operators import OPERATORS
from safetyspec.core.terms import RELATIONS, Constant, apply
from safetyspec.models.data import arithmetic
from safetyspec.models.rows import Rows
from tests.models.data.edges import EDGES, X, Y, assert_operators_agree, in_engine

pytestmark = pytest.mark.usefixtures("large")
UNARY = ("neg", "abs", "sqrt", "exp", "ln", "log2")
BINARY = ("+", "+", "*", "/", "^", "min", "max")
LEAVES = (X, Y, X, Y, *map(Constant.of, (0.1, -0.3, 2.0, 1e17, -1e17)))


def test_every_operator_is_written_in_sql():
    assert arithmetic.OPERATORS.keys() == OPERATORS.keys() - {"choose", "instant"}  # which a Program compiles


def test_operators_agree_at_their_edges(load):
    assert_operators_agree(load(EDGES.to_csv(), "x y"))


def expression(chance, depth):
    if not depth or chance.random() < 0.15:
        return chance.choice(LEAVES)
    name = chance.choice(UNARY if chance.random() < 0.3 else BINARY)
    return apply(name, *(expression(chance, depth - 1) for _ in range(1 if name in UNARY else 2)))


@pytest.mark.parametrize("seed", range(3))
def test_random_comparisons_agree(load, seed):
    chance = random.Random(seed)
    terms = [
        apply(chance.choice(sorted(RELATIONS)), expression(chance, 3), expression(chance, 2))
        for _ in range(30)
    ]
    (x, y, *found), _ = in_engine(load(EDGES.to_csv(), "x y"), [X, Y, *terms])
    rows = Rows({"x": x, "y": y}, Number.exact(np.ones(len(x))))
    for term, values in zip(terms, found, strict=True):
        np.testing.assert_array_equal(values, rows.compute(term).value, err_msg=str(term))
