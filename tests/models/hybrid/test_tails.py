"""Bounds and gradients of a mixture's quantile, cvar and mean excess hold scipy's values in a box."""

from itertools import product

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from safetyspec.core.graph import Graph
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, Unknown, apply, minus, substitute
from safetyspec.models.hybrid.network import NetworkDistribution
from safetyspec.models.hybrid.nodes import LawNode, PmfNode
from safetyspec.models.law import families
from safetyspec.models.law.base import LawCall

# A law of two arguments, their intervals, and the same law in scipy. It is mixed with a unit exponential.
LAWS = {
    "normal": (families.Normal, (3, 3.6), (0.8, 1.3), stats.norm),
    "lognormal": (
        families.Lognormal,
        (0, 0.3),
        (0.4, 0.6),
        lambda mu, sigma: stats.lognorm(sigma, 0, np.exp(mu)),
    ),
    "gamma, whose shape moves": (
        families.Gamma,
        (2, 3),
        (0.7, 1),
        lambda shape, rate: stats.gamma(shape, 0, 1 / rate),
    ),
    "beta": (families.Beta, (2, 3), (1.5, 2.5), stats.beta),
    "uniform, whose ends move": (
        families.Uniform,
        (0, 1),
        (1.5, 4),
        lambda low, high: stats.uniform(low, high - low),
    ),
}


def over_box(family, sides, scale, level):
    weight, *arguments = map(Unknown, "012")
    calls = [
        LawCall(family, tuple(arguments)),
        LawCall(families.Exponential, (Constant(1.0),)),
    ]
    nodes = {"c": PmfNode(None, 2, (), [weight, minus(1, weight)]), "x": LawNode(None, None, ("c",), calls)}
    box = {Unknown(str(nth)): Constant.of(Number.unknown(*side, nth, 3)) for nth, side in enumerate(sides)}
    model = NetworkDistribution(Graph({"c": (), "x": ("c",)}), nodes).model(
        lambda term: substitute(term, lambda leaf: box.get(leaf, leaf))
    )
    term = Column("x") if scale == 1 else apply("*", scale, Column("x"))
    tails = [ask(term, Number.of(level), Condition()) for ask in (model.quantile, model.tail_mean)]
    return [*tails, model.expect([apply("max", minus(term, 0.75 * scale), 0)], Condition())[0]]


def in_world(law, weight, level):
    def above(t):
        return weight * law.sf(t) + (1 - weight) * np.exp(-np.maximum(t, 0))

    t = optimize.brentq(lambda t: above(t) - (1 - level), -5, 50)
    steps = np.geomspace(1e-7, 200, 4001)
    tail, excess = (integrate.simpson(above(start + steps), x=steps) for start in (t, 0.75))
    return np.array([t, t + tail / (1 - level), excess])


@pytest.mark.parametrize(
    "name, scale, level",
    [*((name, 1, 0.9) for name in LAWS), ("normal", 2, 0.8), ("gamma, whose shape moves", 1, 0.3)],
)
def test_the_change_from_the_centre_to_each_corner_is_within_the_gradient(name, scale, level):
    family, first, second, peer = LAWS[name]
    sides = np.array([(0.4, 0.6), first, second], float)
    found = over_box(family, sides, scale, level)

    def at(steps):
        weight, *arguments = sides.mean(1) + np.diff(sides)[:, 0] / 2 * steps
        return scale * in_world(peer(*arguments), weight, level)

    centre = at(0)
    assert [each.value for each in found] == pytest.approx(centre, rel=1e-5)
    for steps in (*product((-1, 1), repeat=3), *np.eye(3)):
        for number, value, middle in zip(found, at(steps), centre, strict=True):
            changes = np.where(np.equal(steps, 0), 0, np.multiply(number.gradient, steps))
            assert number.bounds.low - 1e-4 <= value <= number.bounds.high + 1e-4
            assert changes.min(0).sum() - 1e-4 <= value - middle <= changes.max(0).sum() + 1e-4


def test_the_gradient_shows_that_a_higher_mean_raises_the_tail():
    for number in over_box(families.Normal, [(0.4, 0.6), (3, 3.6), (0.8, 1.3)], 1, 0.9):
        assert number.gradient.low[1] >= 0
