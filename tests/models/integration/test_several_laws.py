from math import asinh, exp, log, pi, sqrt

import numpy as np
import pytest
from scipy import integrate, special, stats

from tests.models.integration.networks import (
    EXPONENTIAL,
    INTERVAL,
    NORMAL,
    UNIFORM,
    error,
    near,
    network,
    value,
    verdict,
)

CUBE = network(x=UNIFORM, y=UNIFORM, z=UNIFORM)
WAITS = network(x=EXPONENTIAL, y=EXPONENTIAL, z=EXPONENTIAL)
NOISES = network(x=NORMAL, y=NORMAL)
AUDIT = network(share="beta(a = 2, b = 38)", misses="binomial(n = 20, p = share)")
CLAIMS = network(
    pace="gamma(shape = 3, rate = 0.5)", n="poisson(rate = pace)", paid="binomial(n = n, p = 0.5)"
)
SHARP = network(level=EXPONENTIAL, reading="normal(mean = level, sd = 0.001)")
CHAIN = network(
    x=UNIFORM,
    y="uniform(low = x, high = x + 1)",
    high={"equals": "y > 1"},
    alarm={"parents": ["y"], "pmf": {"yes": "y / 2", "no": "rest"}},
    coin="bernoulli(p = x)",
    prize={"parents": ["coin"], "pmf": {"0": {"yes": 0, "no": 1}, "1": {"yes": 0.5, "no": 0.5}}},
)

KNOWN = {
    "an eighth of a ball": (CUBE, "P(x^2 + y^2 + z^2 < 1)", pi / 6),
    "a tiny disc": (CUBE, "P((x - 0.3137)^2 + (y - 0.6271)^2 < 1e-10)", pi * 1e-10),
    "a thin band": (CUBE, "P(abs(x - y) < 1e-5)", 2e-5 - 1e-10),
    "a tiny corner": (CUBE, "P(x + y + z > 2.99)", 1e-6 / 6),
    "two discs": (CUBE, "P(x^2 + y^2 < 1 and (x - 1)^2 + y^2 < 1)", pi / 3 - sqrt(3) / 4),
    "a chain of comparisons": (CUBE, "P(x < y < z < 0.5 + x / 3)", 1 / 32),
    "real roots of a random quadratic": (CUBE, "P(y^2 > 4 * x * z)", 5 / 36 + log(2) / 6),
    "a branch on an inner variable": (CUBE, "P(if(x > 0.5, y, 2 * y) > z)", 5 / 8),
    "a mean distance": (CUBE, "E(sqrt(x^2 + y^2))", (sqrt(2) + asinh(1)) / 3),
    "a singular edge": (CUBE, "E(ln(x - y) | x > y)", -1.5),
    "a correlation with a maximum": (CUBE, "corr(x, max(x, y))", sqrt(6) / 4),
    "bins of a sum": (CUBE, "H(bins(x + y, 0.5, 1))", stats.entropy([1, 3, 4], base=2)),
    "the density of a sum": (CUBE, "pdf(x + y, 0.5)", 0.5),
    "an observed sum": (CUBE, "E(x | x + y = 0.5)", 0.25),
    "a tail mean": (CUBE, "cvar(x + y, 0.5)", 4 / 3),
    "a far tail of three": (WAITS, "P(x + y + z > 30)", stats.gamma(3).sf(30)),
    "a farther tail of two": (WAITS, "P(x + y > 300)", stats.gamma(2).sf(300)),
    "a logarithm of three": (WAITS, "E(ln(x + y + z))", special.digamma(3)),
    "a quantile": (WAITS, "quantile(x + y, 0.99)", stats.gamma(2).ppf(0.99)),
    "a quotient of normals": (NOISES, "P(x / y > 1)", 0.25),
    "the tail of a count": (AUDIT, "P(misses >= 5)", stats.betabinom(20, 2, 38).sf(4)),
    "the entropy of a count": (AUDIT, "H(misses)", stats.betabinom(20, 2, 38).entropy() / log(2)),
    "a posterior mean": (AUDIT, "E(share | misses = 3)", 5 / 60),
    "a negative binomial": (CLAIMS, "quantile(n, 0.9)", stats.nbinom(3, 1 / 3).ppf(0.9)),
    "a thinned count": (CLAIMS, "P(paid = 0)", 1 / 8),
    "far out in a thinned count": (
        network(n="poisson(rate = 3)", paid="binomial(n = n, p = 0.5)"),
        "P(paid > 150)",
        stats.poisson(1.5).sf(150),
    ),
    "a bump beside a wide event": (
        SHARP,
        "P(abs(reading - 3) < 0.001 or level > 8)",
        exp(-8) + 0.002 * exp(-3 + 1e-6 / 1.5),
    ),
    "a sharp likelihood": (SHARP, "E(level | reading = 3)", 3 - 1e-6),
    "a pmf and an equation of a child": (CHAIN, "P(alarm | high)", 2 / 3),
    "a dependent law that heads rows": (CHAIN, "E(x | prize)", 2 / 3),
}


@pytest.mark.parametrize(("spec", "expression", "expected"), KNOWN.values(), ids=KNOWN)
def test_agrees_with_a_closed_form(spec, expression, expected):
    assert value(spec, expression) == near(expected)


LAWS = {
    "gamma(shape = 2.5, rate = 2)": stats.gamma(2.5, scale=0.5),
    "lognormal(mu = 0, sigma = 0.5)": stats.lognorm(0.5),
    "weibull(shape = 3, scale = 1.5)": stats.weibull_min(3, scale=1.5),
    "pareto(shape = 3, scale = 0.5)": stats.pareto(3, scale=0.5),
    "beta(a = 2, b = 3)": stats.beta(2, 3),
    "triangular(low = 0, mode = 0.5, high = 2)": stats.triang(0.25, 0, 2),
}


@pytest.mark.parametrize("seed", range(6))
def test_a_random_parabola_agrees_with_quadpack(seed):
    random = np.random.default_rng(seed)
    first, second = list(LAWS)[seed], str(random.choice(list(LAWS)))
    a, b = random.uniform(0.1, 1, 2).round(2)
    x, y = LAWS[first], LAWS[second]
    kinks = [0.5, *(sqrt((end - b) / a) for end in (0.5, 1, 2) if end > b)]
    expected, _ = integrate.quad(lambda t: x.pdf(t) * y.sf(a * t * t + b), 0, 50, points=[*kinks, 1, 2, 8])
    assert value(network(x=first, y=second), f"P(y > {a} * x^2 + {b})") == near(expected, 1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_normal_network_agrees_with_its_covariance_matrix(seed):
    random, size = np.random.default_rng(seed), 8
    slopes = np.tril(random.uniform(-1, 1, (size, size)).round(1), -1)
    offsets, sds = random.uniform(0.5, 2, (2, size)).round(1)
    means = [
        " + ".join([str(offsets[i]), *(f"{slopes[i, j]} * x{j}" for j in range(i))]) for i in range(size)
    ]
    spec = network(**{f"x{i}": f"normal(mean = {means[i]}, sd = {sds[i]})" for i in range(size)})
    spread = np.linalg.inv(np.eye(size) - slopes)
    mean, cov = spread @ offsets, spread * sds**2 @ spread.T
    gain = np.linalg.solve(cov[np.ix_([3, 7], [3, 7])], cov[[3, 7], 1])
    posterior = stats.norm(mean[1] + gain @ ([1, 2] - mean[[3, 7]]), sqrt(cov[1, 1] - gain @ cov[[3, 7], 1]))
    total = stats.norm(mean.sum(), sqrt(cov.sum()))
    every = " + ".join(f"x{i}" for i in range(size))
    assert value(spec, f"P({every} > {total.isf(1e-20)})") == near(1e-20, 1e-10)
    assert value(spec, "cov(x2, x6)") == near(cov[2, 6], 1e-10)
    assert value(spec, "quantile(x1, 0.99 | x3 = 1, x7 = 2)") == near(posterior.ppf(0.99), 1e-10)


def test_an_observed_value_points_to_a_discrete_parent():
    spec = network(
        storm={"pmf": {"yes": 0.1, "no": "rest"}},
        load="normal(mean = 10, sd = 2)",
        strain="normal(mean = if(storm, 0.8, 0.5) * load, sd = 1)",
    )
    yes, no = 0.1 * stats.norm(8, sqrt(3.56)).pdf(7), 0.9 * stats.norm(5, sqrt(2)).pdf(7)
    assert value(spec, "P(storm | strain = 7)") == near(yes / (yes + no), 1e-10)
    assert verdict(spec, "parent(storm, strain) and parent(load, strain)") == "pass"


def test_a_declared_name_in_an_argument_is_no_node():
    spec = {"values": {"y": 4}, **network(x="exponential(rate = y)", y=UNIFORM)}
    assert value(spec, "E(x)") == 0.25


SCALED = {**INTERVAL, **network(x=UNIFORM, y="uniform(low = 0, high = k)")}
PEAKED = {**INTERVAL, **network(x=EXPONENTIAL, y="normal(mean = x - 20 * (k - 1.37)^2, sd = 1)")}
VERDICTS = {
    "a pole in a far tail": (NOISES, "E(x / (y + 14 + x^2)) <= 1", "inconclusive"),
    "growth past the last point": (WAITS, "E(exp(x * y / 100)) <= 9", "inconclusive"),
    "a boundary that cannot be solved": (CUBE, "P(x * exp(x) > y * exp(y)) <= 0.9", "inconclusive"),
    "undefined in a region": (CUBE, "P(ln(x - y) > -1) <= 0.9", "inconclusive"),
    "a proved 0": (CUBE, "P(x + y > 2) = 0", "pass"),
    "beyond the support": (CHAIN, "possible(y < x)", "fail"),
    "only on a boundary": (CUBE, "not possible(x + y >= 2)", "inconclusive"),
    "too rare for a float": (WAITS, "possible(x + y > 3000)", "pass"),
    "an interval with room": (SCALED, "P(y > x) <= 0.76", "pass"),
    "an interval that fails at its end": (SCALED, "P(y > x) <= 0.749", "fail"),
    "an interval that fails only inside": (PEAKED, "P(y > 3) <= 0.081", "fail"),
}


@pytest.mark.parametrize(("spec", "claim", "expected"), VERDICTS.values(), ids=VERDICTS)
def test_verdict(spec, claim, expected):
    assert verdict(spec, claim) == expected


ERRORS = {
    "four variables": (network(**dict.fromkeys("xyzw", UNIFORM)), "P(x * y > z * w) <= 0.5", "draws"),
    "three with an interval": ({**INTERVAL, **CUBE}, "P(x + y > k * z) <= 0.9", "interval"),
    "an sd that is rarely negative": (
        network(y="normal(mean = 14, sd = 1)", x="normal(mean = 0, sd = y)"),
        "E(x) <= 1",
        "sd of normal",
    ),
    "an sd of 0 on a stretch": (
        network(y=UNIFORM, x="normal(mean = 0, sd = max(y - 0.5, 0))"),
        "E(x) <= 1",
        "every value of y",
    ),
    "an sd that is negative in one world": (
        {**INTERVAL, **network(y=UNIFORM, x="normal(mean = 0, sd = y + 1.9 - k)")},
        "E(x) <= 1",
        "sd of normal",
    ),
    "ends in the wrong order": (
        network(y=UNIFORM, x="uniform(low = y, high = 0.5)"),
        "E(x) <= 1",
        "above its low",
    ),
    "a circle": (network(x="normal(mean = y, sd = 1)", y="normal(mean = x, sd = 1)"), "E(x) <= 1", "cycle"),
    "a cell above 1 under a dependent law": (
        network(
            x=UNIFORM, y="uniform(low = x, high = 2)", d={"parents": ["y"], "pmf": {"a": "y", "b": "rest"}}
        ),
        "E(x) <= 1",
        "from 0 to 1",
    ),
}


@pytest.mark.parametrize(("spec", "claim", "words"), ERRORS.values(), ids=ERRORS)
def test_error(spec, claim, words):
    assert words in error(spec, claim)
