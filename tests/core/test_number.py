"""Every operation of `Number`: its error against exact values, its bounds and slopes against dense ones."""

import operator
from decimal import Decimal, localcontext
from itertools import product

import numpy as np
import pytest

from safetyspec.core import functions as f
from safetyspec.core.number import Number

TABLE = np.array([3.0, -1.0, 0.5])


def vector(x, y):
    return Number.stack([f.absolute(x), y * y, Number.of(0.3), f.at_least(x, y)])


# Each takes two numbers and gives one.
OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "divide by itself": lambda x, y: x / x,
    "pole": lambda x, y: 1 / x + y,
    "two poles": lambda x, y: 1 / f.absolute(x) - 1 / f.absolute(y),
    "pole times zero": lambda x, y: 1 / f.absolute(x) * y,
    "negate": lambda x, y: -x,
    "exp": lambda x, y: f.exp(x * y),
    "ln": lambda x, y: f.ln(x + y),
    "log2": lambda x, y: f.log2(x) * y,
    "log10": lambda x, y: f.log10(x * x),
    "sqrt": lambda x, y: f.sqrt(x - y),
    "absolute": lambda x, y: f.absolute(x - y),
    "xlnx": lambda x, y: f.xlnx(f.absolute(x)) + y,
    "xlny": f.xlny,
    "xlny of sizes": lambda x, y: f.xlny(f.absolute(x), f.absolute(y)),
    "power": f.power,
    **{f"power {k}": lambda x, y, k=k: f.power(x, Number.of(k)) for k in (-2, -1, -0.5, 0, 0.5, 2, 3)},
    "minimum": f.minimum,
    "maximum": lambda x, y: f.maximum(x * x, y),
    "smallest": lambda x, y: f.smallest(vector(x, y)),
    "largest": lambda x, y: f.largest(vector(x, y)),
    "difference": lambda x, y: f.difference(1 / f.absolute(x), np.inf),
    "at_least": f.at_least,
    "equal": f.equal,
    "negation": lambda x, y: f.negation(f.at_least(x * y, 0.25)),
    "both": lambda x, y: f.both(f.at_least(x, 0.5), f.at_least(f.sqrt(y), 0.5)),
    "either": lambda x, y: f.either(f.at_least(x, 0.5), f.at_least(f.sqrt(y), x)),
    "every": lambda x, y: f.every(f.at_least(vector(x, y), 0.25)),
    "choose": lambda x, y: f.choose(f.at_least(x, 0.5), f.ln(x), y),
    "look_up": lambda x, y: f.look_up(f.at_least(x, 0) + f.at_least(y, 1), TABLE),
    "sum": lambda x, y: vector(x, y).sum(),
    "sum_runs": lambda x, y: vector(x, y).sum_runs(np.array([0, 1]))[1],
    "cumsum": lambda x, y: vector(x, y).cumsum()[2],
    "reshape": lambda x, y: vector(x, y).reshape(2, 2).sum(1)[1],
    "repeated": lambda x, y: (x * y).repeated(3).sum(),
    "clipped": lambda x, y: (x * x + f.absolute(y)).clipped(0, np.inf),
    **{f"shares {nth}": lambda x, y, nth=nth: vector(x, y).shares()[nth] for nth in (0, 3)},
    "shares that may vanish": lambda x, y: vector(x, y)[:2].shares()[0],
    "shares of one": lambda x, y: Number.stack([t := f.exp(x / 9) / 2, 1 - t]).shares()[0],
}
MARKS = [-2, -1, -0.5, 0, 0.25, 0.5, 1, 2]


def sides(random):
    """Wide and narrow, and often with an end at which something happens."""
    while True:
        low = random.choice(MARKS) if random.random() < 0.5 else random.uniform(-2, 2)
        high = random.choice(MARKS) if random.random() < 0.5 else low + 10 ** random.uniform(-4, 0.3)
        if low != high:
            yield float(min(low, high)), float(max(low, high))


def steps(low, high):
    return sorted({*np.linspace(low, high, 3).tolist(), *(mark for mark in MARKS if low < mark < high)})


@pytest.mark.parametrize("name", OPERATIONS)
def test_bounds_and_slopes_hold_throughout_a_box(name):
    operation, drawn = OPERATIONS[name], sides(np.random.default_rng(len(name)))
    defined = 0
    for _ in range(25):
        box = next(drawn), next(drawn)
        whole = operation(*(Number.unknown(*side, index, 2) for index, side in enumerate(box)))
        if np.isnan(whole.bounds).any():
            continue
        defined += 1
        axes = [steps(*side) for side in box]
        points = [operation(*map(Number.of, point)) for point in product(*axes)]
        values = np.reshape([float(each) for each in points], list(map(len, axes)))
        slack = 1e-12 * (1 + np.abs(values[np.isfinite(values)]).max(initial=0))
        assert whole.bounds.low - slack <= values.min(), box  # which a NaN fails too
        assert values.max() <= whole.bounds.high + slack, box
        for index, (low, high) in enumerate(box) if whole.gradient else ():
            run = np.expand_dims(np.diff(axes[index]), 1 - index) / ((high - low) / 2)
            rise = np.diff(values, axis=index)
            assert not np.any(rise < whole.gradient.low[index] * run - slack), box
            assert not np.any(rise > whole.gradient.high[index] * run + slack), box
    assert defined >= 3


EXACT = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "exp": lambda x, y: (x * y).exp(),
    "ln": lambda x, y: (x + y).ln(),
    "log2": lambda x, y: x.ln() / Decimal(2).ln() * y,
    "log10": lambda x, y: (x * x).log10(),
    "sqrt": lambda x, y: (x - y).sqrt(),
    "absolute": lambda x, y: abs(x - y),
    "xlnx": lambda x, y: x * x.ln() + y,
    "xlny": lambda x, y: x * y.ln(),
    "power": operator.pow,
    "power -2": lambda x, y: x**-2,
    "power 3": lambda x, y: x**3,
    "maximum": lambda x, y: max(x * x, y),
    "sum": lambda x, y: x + y * y + Decimal("1.3"),
    "cumsum": lambda x, y: x + y * y + Decimal("0.3"),
    "shares 0": lambda x, y: x / (x + y * y + Decimal("1.3")),
}


@pytest.mark.parametrize("name", EXACT)
def test_the_error_covers_the_exact_value_and_is_small(name):
    random = np.random.default_rng(1)
    for _ in range(100):
        y, x = sorted(Decimal(f"{each:.6g}") for each in 10 ** random.uniform(-6, 0.5, 2))
        found = OPERATIONS[name](Number.of(float(x)), Number.of(float(y)))
        with localcontext(prec=60):
            exact = EXACT[name](x, y)
            assert abs(Decimal(float(found)) - exact) <= Decimal(float(found.error)), (x, y)
        assert found.error <= 1e-12 * (abs(float(exact)) + float(x))


def test_a_rare_share_is_not_lost_beside_a_common_one():
    weights = Number.stack([Number.unknown(1e-20, 1, 0, 1), Number.of(1e-18)])
    assert weights.shares()[0].bounds.low <= 1 / 101


@pytest.mark.parametrize(
    ("bound", "truth"), [(0.3, (1, 1)), (0.3 + 1e-13, (0, 1)), (0.7, (0, 1)), (0.71, (0, 0))]
)
def test_a_comparison_is_settled_where_the_sides_only_touch(bound, truth):
    assert f.at_least(Number.unknown(0.3, 0.7, 0, 1), bound).bounds == truth


def test_a_tiny_bound_is_not_lost_in_the_rounding_of_the_centre():
    assert f.at_least(Number.unknown(1e-20, 0.5, 0, 1), 1e-18).bounds == (0, 1)
