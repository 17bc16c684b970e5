"""Bounds over an interval unknown must hold the value in every world of it."""

import numpy as np
import pytest

from safetyspec.core.graph import Graph
from safetyspec.core.model import Condition
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, Unknown, apply, columns, substitute
from safetyspec.models.hybrid.network import NetworkDistribution
from safetyspec.models.hybrid.nodes import LawNode
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.families import FAMILIES
from safetyspec.models.law.own import Definition, own_law
from tests.models.integration.networks import INTERVAL, UNIFORM, network, verdict

X, Y, U = Column("x"), Column("y"), Unknown("u")


def law(name, *arguments):
    terms = (Constant.of(each) if isinstance(each, int | float) else each for each in arguments)
    return LawCall(FAMILIES[name], tuple(terms))


PAIRS = {
    "a moving end": (law("uniform", 0, U), law("uniform", 0, 1)),
    "a moving mode": (law("triangular", 0, U, 3), law("normal", X, 0.5)),
    "a moving shape": (law("gamma", U, 1), law("exponential", 1)),
    "two normals": (law("normal", U, 1), law("normal", apply("*", U, X), U)),
    "a moving formula": (
        own_law(Definition("x", apply("^", X, U), Constant(0.0), Constant(1.0), True, None)),
        law("exponential", U),
    ),
}
TERMS = {
    "an event": apply(">", apply("+", X, Y), apply("*", 1.2, U)),
    "a maximum": apply("max", X, Y),
}


def mean(laws, term, u):
    nodes = {name: LawNode(None, None, (), [call]) for name, call in zip("xy", laws, strict=True)}
    graph = Graph({name: tuple(columns(*node.terms)) for name, node in nodes.items()})

    def resolve(part):
        return substitute(part, lambda leaf: Constant.of(u) if leaf == U else leaf)

    with np.errstate(all="ignore"):
        return NetworkDistribution(graph, nodes).model(resolve).expect([resolve(term)], Condition())[0]


@pytest.mark.parametrize("term", TERMS.values(), ids=TERMS)
@pytest.mark.parametrize("laws", PAIRS.values(), ids=PAIRS)
def test_bounds_hold_the_values_and_are_tight(laws, term):
    low, high = mean(laws, term, Number.unknown(0.99, 1.01, 0, 1)).bounds
    values = [mean(laws, term, Number.of(u)).value for u in (0.99, 1.01)]
    assert low <= min(values) and max(values) <= high
    assert high - low < 0.25


@pytest.mark.parametrize(("least", "expected"), [(1.1, "inconclusive"), (0.9, "pass")])
def test_an_event_must_be_defined_in_every_world(least, expected):
    spec = {**INTERVAL, **network(x=UNIFORM, y=UNIFORM)}
    assert verdict(spec, f"P(x > y and sqrt(k - {least}) > -1) >= 0.4") == expected
