"""Every operator on every pair of awkward numbers, in an engine and in numpy."""

import numpy as np
import pandas as pd

from safetyspec.core.number import Number
from safetyspec.core.terms import Column, apply, look_up, minus
from safetyspec.models.rows import Rows

X, Y = Column("x"), Column("y")
NUMBERS = [0, 1, -1, 0.1, 0.3, 2, -2.5, np.inf, -np.inf, 710, 1e-300, 3, 0.5]
EDGES = pd.DataFrame({"x": np.tile(NUMBERS, 13), "y": np.repeat(NUMBERS, 13)})


def assert_operators_agree(opened):
    nearly = minus(apply("+", X, 0.2), 0.3)  # is 0 but for rounding where x is 0.1
    terms = [
        apply(name, x) for name in ("neg", "abs", "sqrt", "exp", "ln", "log2", "log10") for x in (X, nearly)
    ]
    binary = ("+", "*", "/", "^", "min", "max", ">=", "<=", ">", "<", "=", "!=", "bins")
    terms += [apply(name, *pair) for name in binary for pair in ((X, Y), (nearly, Y), (Y, nearly))]
    truths = [apply(">", apply("ln", column), 0) for column in (X, Y)]
    terms += [
        apply("and", *truths),
        apply("or", *truths),
        apply("not", truths[0]),
        apply("if", truths[0], X, Y),
    ]
    terms += [apply("+", X, Y, X, 1, Y), look_up(apply("bins", X, 0, 1), [0.5, 7, -1])]
    dataset = opened.distribution.dataset
    program = dataset.program()
    values = [program.value(term) for term in (X, Y, *terms)]
    selected = ", ".join(f"{value.sql} AS a{n}, {value.error} AS b{n}" for n, value in enumerate(values))
    found = dataset.source.scan(program.names, lambda rows: f"SELECT {selected} FROM {program.over(rows)}")
    rows = Rows({"x": found["a0"], "y": found["a1"]}, Number.exact(np.ones(len(EDGES))))
    for n, term in enumerate(terms, 2):
        expected, finite = rows.compute(term), np.isfinite(found[f"a{n}"])
        np.testing.assert_allclose(found[f"a{n}"], expected.value, rtol=1e-14, err_msg=str(term))
        bound = 4 * expected.error + 1e-15 * np.abs(expected.value) + 1e-300
        assert not np.any(found[f"b{n}"][finite] > bound[finite]), term
        assert not np.any(expected.error[finite] > 4 * found[f"b{n}"][finite] + 1e-300), term
