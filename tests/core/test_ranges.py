"""The range analysis and the operators' declared properties, against evaluation on a grid."""

from itertools import product

import numpy as np
import pytest

from safetyspec.core.number import Number
from safetyspec.core.operators import EITHER, OPERATORS
from safetyspec.core.periods import PERIODS
from safetyspec.core.ranges import ANY, UNIT, Range, range_of
from safetyspec.core.terms import Column, apply, evaluate, minus

X, Y = Column("x"), Column("y")
UNARY = ["neg", "abs", "sqrt", "exp", "ln", "log2", "log10"]
BINARY = ["+", "*", "/", "min", "max", "<", "<=", ">", ">=", "=", "!="]
POSITIVE, NEGATIVE = apply(">", X, 0), apply("<", Y, 0)
TERMS = {
    **{name: apply(name, X) for name in UNARY},
    **{name: apply(name, X, Y) for name in BINARY},
    **{name: apply(name, POSITIVE, NEGATIVE) for name in ("and", "or")},
    "not": apply("not", POSITIVE),
    "if": apply("if", POSITIVE, X, Y),
    "square": apply("^", X, 2),
    "bins": apply("bins", X, -1, 1),
}
RANGES = [Range(-3, -1), Range(-2, 0), Range(-1, 2), Range(0, 1), Range(0.1, 0.7), Range(2, 2)]


@pytest.mark.parametrize("name", TERMS)
def test_a_range_holds_every_defined_value(name):
    for xs, ys in product(RANGES, repeat=2):
        x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(*xs, 7), np.linspace(*ys, 7)))
        with np.errstate(all="ignore"):
            values = evaluate(TERMS[name], {X: Number.exact(x), Y: Number.exact(y)}.get).value
        low, high = range_of(TERMS[name], {X: xs, Y: ys}.get)
        assert not np.any((values < low) | (values > high)), (xs, ys)


@pytest.mark.parametrize(
    ("term", "conditions", "expected"),
    [
        pytest.param(minus(1, X), [], UNIT, id="a complement has exact ends"),
        pytest.param(apply("min", apply("max", Y, 0), 5), [], (0, 5), id="capped below, then above"),
        pytest.param(apply("max", apply("min", Y, 5), 0), [], (0, 5), id="capped above, then below"),
        pytest.param(apply("+", Y, 1), [apply("<=", Y, X), apply("<", -2, Y)], (-1, 2), id="conditions"),
        pytest.param(apply("fill", X, 9), [], (0, 9), id="an imputed value counts"),
        pytest.param(apply("/", 1, minus(X, 0.5)), [], ANY, id="a divisor that spans zero"),
    ],
)
def test_known_ranges(term, conditions, expected):
    assert range_of(term, {X: UNIT}.get, conditions) == expected


@pytest.mark.parametrize(
    "name", [name for name, each in OPERATORS.items() if EITHER not in each.monotonicity]
)
def test_declared_monotonicity_holds(name):
    operator, count = OPERATORS[name], 1 if name in (*UNARY, *PERIODS, "not") else 2
    grid = [0.0, 1.0] if name in ("and", "or", "not") else [0.25, 1.0, 400.0]
    values = operator(*map(Number.exact, np.meshgrid(*[grid] * count, indexing="ij"))).value
    for axis, direction in enumerate(operator.directions(count)):
        steps = direction * np.diff(values, axis=axis)
        assert steps.min() >= 0 < steps.max()
    assert operator.is_boolean == (set(values.ravel()) == {0, 1})
