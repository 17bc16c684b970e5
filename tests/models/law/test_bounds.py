"""Over an interval of an unknown, an answer's bounds hold every world's answer, and close in on it."""

import numpy as np
import pytest

from safetyspec.core.diagnostics import Span
from safetyspec.core.graph import Graph
from safetyspec.core.model import Condition, View
from safetyspec.core.number import Number
from safetyspec.core.terms import Column, Constant, Unknown, apply, minus, substitute
from safetyspec.models.hybrid.network import NetworkDistribution
from safetyspec.models.hybrid.nodes import LawNode, PmfNode
from safetyspec.models.law.base import LawCall
from safetyspec.models.law.families import FAMILIES
from tests.models.law.asking import law, verdict

X, U, HERE = Column("x"), Unknown("u"), Span("spec.yaml", 1, 1, 1, "")
# Each is at home near u = 1.
LAWS = [
    ("exponential", U),
    ("normal", U, 0.5),
    ("normal", 1, U),
    ("lognormal", U, apply("/", U, 2)),
    ("uniform", apply("/", U, 4), apply("*", U, 3)),
    ("beta", apply("*", U, 2), 3),
    ("gamma", apply("*", U, 2), 1),
    ("gamma", 2, U),
    ("weibull", apply("*", U, 2), U),
    ("pareto", apply("*", U, 4), apply("/", U, 2)),
    ("binomial", 2000, apply("/", U, 1000)),
    ("poisson", U),
    ("geometric", apply("/", U, 2)),
]
QUESTIONS = {
    "tail": lambda view, u: view.means(apply(">", X, 0.7))[0],
    "moving tail": lambda view, u: view.means(apply("<", apply("abs", minus(X, apply("*", u, 0.6))), 0.21))[
        0
    ],
    "crossing edges": lambda view, u: view.given(apply(">", X, 0.7)).means(apply(">", X, apply("*", u, 0.7)))[
        0
    ],
    "variance": lambda view, u: view.comoments((X, X))[0],
    "integral": lambda view, u: view.given(apply(">", X, 0.7)).means(apply("sqrt", X))[0],
    "kink": lambda view, u: view.means(apply("max", minus(X, apply("*", u, 0.7)), 0))[0],
    "child": lambda view, u: view.means(Column("y"))[0],
    "tail mean": lambda view, u: view.tail_mean(X, Number.of(0.8)),
}


def answer(call, question, u):
    family, *arguments = call
    arguments = tuple(Constant.of(each) if isinstance(each, int | float) else each for each in arguments)
    yes = apply("/", 1, apply("+", 1, apply("exp", minus(U, X))))
    nodes = {
        "x": LawNode(HERE, None, (), [LawCall(FAMILIES[family], arguments)]),
        "y": PmfNode(HERE, 2, (), [minus(1, yes), yes]),
    }
    network, known = NetworkDistribution(Graph({"x": (), "y": ("x",)}), nodes), Constant.of(u)
    model = network.model(lambda term: substitute(term, lambda leaf: known if leaf == U else leaf))
    return question(View(model, Condition()), known)


# Every law meets a third of the questions.
CASES = [
    pytest.param(call, question, id=f"{call[0]} {name}")
    for row, call in enumerate(LAWS)
    for column, (name, question) in enumerate(QUESTIONS.items())
    if (row + column) % 3 == 0
]


@pytest.mark.parametrize(("call", "question"), CASES)
def test_bounds_are_sound_and_converge(call, question):
    wide, narrow = (answer(call, question, Number.unknown(1 - half, 1 + half, 0, 1)) for half in (0.05, 1e-5))
    for u in (0.95, 1.05):
        exact = answer(call, question, Number.of(u))
        assert wide.bounds.low <= exact.value + exact.error
        assert exact.value - exact.error <= wide.bounds.high
        if wide.gradient:
            low, high = sorted(float(end[0]) * (u - 1) / 0.05 for end in wide.gradient)
            assert low - 1e-11 <= exact.value - wide.value <= high + 1e-11
    assert narrow.bounds.high - narrow.bounds.low < 2e-3 * max(abs(narrow.value), 0.1)


def test_the_quantile_of_a_function_is_bounded():
    def median(view, u):
        return view.quantile(apply("*", X, 2), Number.of(0.5))

    low, high = answer(LAWS[0], median, Number.unknown(0.9, 1.1, 0, 1)).bounds
    assert 0.95 * np.log(4) / 1.1 < low <= np.log(4) / 1.1
    assert np.log(4) / 0.9 <= high < 1.05 * np.log(4) / 0.9


@pytest.mark.parametrize(
    ("call", "ends", "claim", "expected"),
    [
        ("exponential(rate = u)", "0.4, 0.6", "E(x) <= 2.5", "pass"),
        ("exponential(rate = u)", "0.4, 0.6", "P(1 < x < 4) <= 0.472", "fail"),
        ("exponential(rate = u)", "0.4, 0.6", "pdf(x, 2) <= 0.184", "pass"),
        ("exponential(rate = u)", "0.4, 0.6", "E(sqrt(x)) <= 1.41", "pass"),
        ("normal(mean = u, sd = 1)", "-50, 50", "P(abs(x - 7) < 1) <= 0.69", "pass"),
        ("normal(mean = u, sd = 1)", "-50, 50", "possible(x > 200)", "pass"),
        ("uniform(low = 0, high = u)", "1, 3", "P(x > 2) <= 0.34", "pass"),
        ("uniform(low = 0, high = u)", "1, 3", "possible(x > 3.1)", "fail"),
        ("uniform(low = 0, high = u)", "1, 3", "possible(x = 2.9)", "pass"),
        ("uniform(low = 0, high = u)", "1, 3", "possible(x = 3.1)", "fail"),
        ("gamma(shape = u, rate = 1)", "1, 3", "P(x > 5) <= 0.125", "pass"),
        ("pareto(shape = u, scale = 1)", "1.5, 3", "E(x) <= 3", "pass"),
        ("poisson(rate = u)", "0, 3", "P(x >= 10) <= 0.00111", "pass"),
        ("bernoulli(p = u)", "0, 0.3", "P(x) <= 0.3", "pass"),
        ("binomial(n = 100, p = u)", "0, 0.03", "P(x > 8) <= 0.0033", "pass"),
        ("binomial(n = 100, p = u)", "0.01, 0.03", "E(x) <= 3.01", "pass"),
    ],
)
def test_proofs(call, ends, claim, expected):
    assert verdict(f"possibilities:\n  u: {{between: [{ends}]}}\n{law(call)}", claim) == expected
