"""Write a network from keyword arguments, and ask it for figures."""

import pytest

from tests import support

UNIFORM = "uniform(low = 0, high = 1)"
EXPONENTIAL = "exponential(rate = 1)"
NORMAL = "normal(mean = 0, sd = 1)"
INTERVAL = {"possibilities": {"k": {"between": [1, 2]}}}


def network(**nodes):
    """A node that is given as text is a law."""
    written = {name: {"law": node} if isinstance(node, str) else node for name, node in nodes.items()}
    return {"distributions": {"model": {"network": written}}}


def value(spec, expression):
    return support.values(spec, expression)[0]


def verdict(spec, claim):
    return support.results(spec, claim)[0].verdict


def error(spec, claim):
    (found,) = support.errors(support.check({**spec, "requirements": [claim]}))
    return f"{found.message}; {found.hint}"


def near(expected, rel=1e-7):
    return pytest.approx(expected, rel=rel, abs=0)
