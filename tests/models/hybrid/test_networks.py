from itertools import product
from math import e, exp, inf, log, pi, sqrt

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from tests.models.law.asking import checked, close, errors, value, verdict

LENDING = """
distributions:
  lending:
    network:
      decision:
        parents: [income, job]
        pmf:
          steady: {approve: 1 / (1 + exp(2 - income)), deny: rest}
          casual: {approve: income / (income + 4), deny: rest}
      job: {pmf: {steady: 0.7, casual: 0.3}}
      income:
        parents: [job]
        law:
          steady: gamma(shape = 3, rate = 1)
          casual: exponential(rate = 0.8)
      debt:
        parents: [job]
        law:
          steady: uniform(low = 0, high = 2)
          casual: uniform(low = 1, high = 5)
      spare: {equals: income - debt}
      yearly: {equals: 12 * income}
      band:
        equals: bins(yearly, 12, 36)
      floor:
        equals: if(job = steady, 1, 2)
      audited:
        parents: [band]
        pmf: {"<12": {yes: 0.1, no: rest}, "12-36": {yes: 0.2, no: rest}, ">=36": {yes: 0.5, no: rest}}
    label: decision = approve
    score: income
"""
JOBS = [
    (0.7, stats.gamma(3), stats.uniform(0, 2), lambda x: special.expit(x - 2)),
    (0.3, stats.expon(scale=1.25), stats.uniform(1, 4), lambda x: x / (x + 4)),
]


def total(f, low=0.0, high=inf):
    """The integral of f(income, the law of debt, P(approve)) over incomes, summed over the jobs."""

    def part(share, income, debt, approves):
        return (
            share
            * integrate.quad(lambda x: f(x, debt, approves(x)) * income.pdf(x), low, high, epsrel=1e-11)[0]
        )

    return sum(part(*job) for job in JOBS)


def approved(low=0.0, high=inf):
    return total(lambda x, debt, p: p, low, high)


def mixed(ask):
    return sum(share * ask(income, debt) for share, income, debt, _ in JOBS)


FIGURES = {
    "P(approve)": approved,
    "P(approve, income > 4)": lambda: approved(4),
    "P(income > 4 | deny)": lambda: total(lambda x, debt, p: 1 - p, 4) / (1 - approved()),
    "E(ln(income) | approve)": lambda: total(lambda x, debt, p: log(x) * p) / approved(),
    "E(income * debt | approve)": lambda: total(lambda x, debt, p: x * debt.mean() * p) / approved(),
    "E(if(approve, spare, 0))": lambda: total(lambda x, debt, p: (x - debt.mean()) * p),
    "E(exp(-income - debt))": lambda: 0.7 / 8 * (1 - e**-2) / 2 + 0.3 * 0.8 / 1.8 * (1 / e - e**-5) / 4,
    "cov(income, debt)": lambda: 0.7 * 3 + 0.3 * 3.75 - 2.475 * 1.6,
    "var(spare)": lambda: mixed(lambda x, y: x.var() + y.var() + (x.mean() - y.mean()) ** 2) - 0.875**2,
    "P(income > 2 or debt > 1.5)": lambda: 1 - mixed(lambda x, y: x.cdf(2) * y.cdf(1.5)),
    "P(income > floor)": lambda: 0.7 * stats.gamma(3).sf(1) + 0.3 * exp(-1.6),
    "P(audited)": lambda: mixed(lambda x, y: 0.1 + 0.1 * x.sf(1) + 0.3 * x.sf(3)),
    "P(steady | income = 1.5)": lambda: 0.7 * stats.gamma(3).pdf(1.5) / mixed(lambda x, y: x.pdf(1.5)),
    "P(steady | yearly = 18, debt = 0.5)": lambda: 1,
    "P(approve | casual, income = 4)": lambda: 0.5,
    "P(spare > 0 | casual, income = 4)": lambda: 0.75,
    "P(deny | steady, income > 60)": lambda: (
        e**2 * stats.gamma(3, scale=0.5).sf(60) / 8 / stats.gamma(3).sf(60)
    ),
    "pdf(income, 2)": lambda: mixed(lambda x, y: x.pdf(2)),
    "pdf(income, 2 | approve)": lambda: sum(w * x.pdf(2) * p(2) for w, x, _, p in JOBS) / approved(),
    "quantile(income, 90%)": lambda: optimize.brentq(lambda t: mixed(lambda x, y: x.cdf(t)) - 0.9, 0, 50),
    "median(debt | job = casual)": lambda: 3,
    "cvar(debt, 85%)": lambda: 4,
    "max(debt | steady)": lambda: 2,
    "min(spare)": lambda: -5,
    "quantile(floor, 80%)": lambda: 2,
    "gap(E(income) by job)": lambda: 1.75,
}


@pytest.mark.parametrize("expression", FIGURES)
def test_figures_match_independent_quadrature(expression):
    assert value(LENDING, expression) == close(FIGURES[expression]())


def test_one_result_for_each_group():
    claim = "{require: E(yearly) >= 0, for_each: band, given: casual}"
    peer = stats.expon(scale=15)
    expected = [
        peer.expect(lb=low, ub=high, conditional=True) for low, high in [(0, 12), (12, 36), (36, inf)]
    ]
    assert [result.value for result in checked(LENDING, claim).results] == [close(each) for each in expected]


def two_classes(negative, positive, score="s"):
    return f"""
distributions:
  model:
    network:
      y: {{pmf: {{yes: 0.1, no: rest}}}}
      s:
        parents: [y]
        law:
          no: {negative}
          yes: {positive}
    label: y
    score: {score}
"""


NORMALS = ("normal(mean = 0, sd = 1)", "normal(mean = 1.5, sd = 1)")
COUNTS = stats.poisson(2), stats.poisson(4)


@pytest.mark.parametrize(
    ("head", "auc", "ks"),
    [
        (two_classes(*NORMALS), stats.norm.cdf(1.5 / sqrt(2)), 2 * stats.norm.cdf(0.75) - 1),
        (
            two_classes(*NORMALS, "1 / (1 + exp(s))"),
            stats.norm.sf(1.5 / sqrt(2)),
            2 * stats.norm.cdf(0.75) - 1,
        ),
        (two_classes("uniform(low = 0, high = 1)", "uniform(low = 0.5, high = 1.5)"), 0.875, 0.5),
        (two_classes("beta(a = 1, b = 2)", "beta(a = 2, b = 1)"), 5 / 6, 0.5),
        (
            two_classes("poisson(rate = 2)", "poisson(rate = 4)"),
            sum(COUNTS[1].pmf(k) * (COUNTS[0].cdf(k) - COUNTS[0].pmf(k) / 2) for k in range(60)),
            COUNTS[0].cdf(2) - COUNTS[1].cdf(2),
        ),
        (
            "distributions:\n  model:\n    label: y\n    score: s\n    network:\n"
            "      s:\n        law: uniform(low = 0, high = 1)\n"
            "      y: {parents: [s], pmf: {yes: s, no: rest}}",
            5 / 6,
            0.5,
        ),
    ],
    ids=["normal", "falling", "uniform", "beta", "poisson", "calibrated"],
)
def test_a_score_that_is_a_law(head, auc, ks):
    assert [result.value for result in checked(head, "auc >= 0", "ks >= 0").results] == [
        close(auc),
        close(ks),
    ]


def test_scores_as_probabilities():
    head = two_classes("beta(a = 1, b = 2)", "beta(a = 2, b = 1)")
    assert value(head, "brier") == close(1 / 6)
    assert value(head, "log_loss") == close(0.5)


MANY = """
distributions:
  net:
    network:
      a: {law: poisson(rate = 2)}
      b: {law: poisson(rate = 3)}
      n:
        law: binomial(n = 2, p = 0.5)
      coin: {law: bernoulli(p = 0.25)}
      wait: {law: exponential(rate = 1)}
      z:
        law: normal(mean = 1000, sd = 1)
      alarm: {parents: [a], pmf: {yes: 1 - 0.5^a, no: rest}}
      by_rows: {parents: [n], pmf: {0: {yes: 0, no: 1}, 1: {yes: 0.2, no: rest}, 2: {yes: 1, no: 0}}}
      by_cells: {parents: [n], pmf: {yes: n / 4, no: rest}}
      step: {parents: [wait], pmf: {yes: "if(wait > 1, 0.9, 0.1)", no: rest}}
      soft: {parents: [z], normalize: true, pmf: {up: exp(z - 1000), down: exp(1000 - z)}}
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("P(a + b >= 40)", stats.poisson(5).sf(39)),
        ("P(a > b)", stats.skellam(2, 3).sf(0)),
        ("E(a | a + b = 10)", 4),
        ("H(a + b)", stats.poisson(5).entropy() / log(2)),
        ("P(wait > a)", exp(2 * (1 / e - 1))),
        ("P(wait * n > 1)", 0.5 / e + 0.25 * exp(-0.5)),
        ("E(wait * a * z * coin)", 500),
        ("var(z + wait - 2 * a)", 10),
        ("corr(z + wait, z)", sqrt(0.5)),
        ("P(alarm)", 1 - 1 / e),
        ("E(a | not alarm)", 1),
        ("P(by_rows)", 0.35),
        ("P(by_cells)", 0.25),
        ("P(step)", 0.1 + 0.8 / e),
        ("P(up)", 0.5),
        ("E(abs(z - 1000) * sqrt(wait))", sqrt(2 / pi) * sqrt(pi) / 2),
    ],
)
def test_several_laws(expression, expected):
    assert value(MANY, expression) == close(expected)


@pytest.mark.parametrize(
    "claim", ["possible(a + b > 100000)", "possible(wait > a + 90)", "independent(a; b)"]
)
def test_what_holds_of_several_laws(claim):
    assert verdict(MANY, claim) == "pass"


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        ("H(spare) >= 0", "bins"),
        ("pdf(income^2 + debt^2, 1) >= 0", "density"),
        ("max(income * exp(-income)) >= 0", "cannot be computed"),
        ("auc(score = (income - 1)^2) >= 0", "only rise or only fall"),
    ],
)
def test_what_cannot_be_computed_is_an_error(claim, words):
    (error,) = errors(LENDING, claim)
    assert words in f"{error.message} {error.hint}"


def test_equations_over_discrete_nodes_match_enumeration():
    head = """
distributions:
  dice:
    network:
      wins: {parents: [pair], pmf: [[yes, yes, 0.9], [yes, no, rest], [no, yes, 0.2], [no, no, rest]]}
      pair: {equals: first = second}
      first: {pmf: uniform, outcomes: [1, 2, 3, 4, 5, 6]}
      second: {pmf: uniform, outcomes: [1, 2, 3, 4, 5, 6]}
      third: {equals: (first + second) / 3}
      copy: {equals: first, outcomes: [6, 5, 4, 3, 2, 1, 0]}
"""
    throws = np.array(list(product(range(1, 7), repeat=2)))
    wins, third = np.where(throws[:, 0] == throws[:, 1], 0.9, 0.2), throws.sum(1) / 3
    assert value(head, "E(third^2 | wins)") == close(np.average(third**2, weights=wins))
    assert value(head, "P(third * 3 = 7)") == close(1 / 6)
    assert value(head, "H(third)") == close(stats.entropy(np.unique(third, return_counts=True)[1], base=2))
    assert value(head, "E(copy - first)") == close(0)
    assert value(head, "cardinality(copy)") == 7


def test_a_long_chain_from_a_law():
    nodes = ["x: {law: exponential(rate = 1)}", "n0: {equals: x > 1}"]
    row = "pmf: {yes: {yes: 0.999, no: rest}, no: {yes: 0.001, no: rest}}"
    nodes += [f"n{i}: {{parents: [n{i - 1}], {row}}}" for i in range(1, 501)]
    head = "distributions:\n  chain:\n    network:\n" + "".join(f"      {node}\n" for node in reversed(nodes))
    assert value(head, "P(n500)") == close(0.5 + (1 / e - 0.5) * 0.998**500)
