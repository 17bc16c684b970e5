from math import exp, pi

import numpy as np
import pytest
from scipy import stats

from safetyspec.core.number import Number
from safetyspec.models.law.families import FAMILIES
from tests import support
from tests.models.integration.networks import INTERVAL, UNIFORM, error, near, network, value, verdict

PEERS = {
    "triangular(low = 2, mode = 4, high = 10)": stats.triang(0.25, 2, 8),
    "triangular(low = 0, mode = 0, high = 1)": stats.triang(0),
    "cumulative(1 - exp(-0.5 * x), low = 0)": stats.expon(scale=2),
    "cumulative(min(max(x, 0), 1))": stats.uniform(),
    "density(6 * x * (1 - x), low = 0, high = 1)": stats.beta(2, 2),
    "density(0.5 / sqrt(x), low = 0, high = 1)": stats.powerlaw(0.5),
    "density(exp(-abs(x - 1)) / 2)": stats.laplace(1),
    "density(3 / x^4, low = 1)": stats.pareto(3),
    f"density(exp(-(x - 1000)^2 / 2) / sqrt(2 * {pi}))": stats.norm(1000),
}


@pytest.mark.parametrize(("law", "peer"), PEERS.items(), ids=PEERS)
def test_agrees_with_scipy(law, peer):
    far = peer.isf(1e-6)
    found = support.values(network(x=law), "E(x)", "var(x)", f"P(x > {far})", f"pdf(x, {peer.median()})")
    assert found == near([peer.mean(), peer.var(), 1e-6, peer.pdf(peer.median())], 1e-8)


WAIT = network(x="cumulative(1 - exp(-0.5 * x), low = 0)", y=UNIFORM)
HOLLOW = network(x="density(if(x < 1 or x > 2, 0.5, 0), low = 0, high = 4 - 1)")
KNOWN = {
    "a tail that 1 - cdf loses": (WAIT, "P(x > 100)", exp(-50)),
    "a quantile": (WAIT, "quantile(x, 0.99)", stats.expon(scale=2).ppf(0.99)),
    "beside another law": (WAIT, "P(x > y)", 2 * (1 - exp(-0.5))),
    "two peaks": (
        network(x=f"density((exp(-(x - 10)^2 / 2) + exp(-(x + 10)^2 / 2)) / sqrt(8 * {pi}))"),
        "var(x)",
        101,
    ),
    "a hole": (HOLLOW, "E(x)", 1.5),
    "a discrete parent": (
        network(
            worn={"pmf": {"yes": 0.25, "no": "rest"}}, x="density(if(worn, 2 * x, 1), low = 0, high = 1)"
        ),
        "E(x)",
        0.25 * 2 / 3 + 0.75 / 2,
    ),
}


@pytest.mark.parametrize(("spec", "expression", "expected"), KNOWN.values(), ids=KNOWN)
def test_agrees_with_a_closed_form(spec, expression, expected):
    assert value(spec, expression) == near(expected, 1e-9)


HEAVY = network(x="cumulative(x / (1 + x), low = 0)")
RATED = {**INTERVAL, **network(x="density(k * exp(-k * x), low = 0)")}
VERDICTS = {
    "a hole is impossible": (HOLLOW, "possible(1.2 < x < 1.8)", "fail"),
    "a mean that diverges": (HEAVY, "E(x) <= 1000", "inconclusive"),
    "a tail that rounding swallows": (HEAVY, "P(x > 1e20) <= 1e-30", "inconclusive"),
    "an interval in the formula": (RATED, "P(x > 2) <= 0.14", "pass"),
}


@pytest.mark.parametrize(("spec", "claim", "expected"), VERDICTS.values(), ids=VERDICTS)
def test_verdict(spec, claim, expected):
    assert verdict(spec, claim) == expected


@pytest.mark.parametrize(
    ("law", "words"),
    [
        ("density(6 * x, low = 0, high = 1)", "integrates to 3"),
        ("density(4 * x - 1, low = 0, high = 1)", " at x = 0."),
        ("density(1.5 * sqrt(x), high = 1)", "is undefined at x = -"),
        ("density(k * x, low = 0, high = 1)", "integrates to"),
        ("density(y, low = 0, high = 1)", "list of outcomes"),
        ("density(low = 0)", "needs a formula"),
        ("cumulative(3 * x - 2 * x^2, low = 0, high = 1)", "falls at"),
        ("cumulative(0.8 * (1 - exp(-x)), low = 0)", "from 0 to 0.8"),
        ("cumulative(if(x < 0.5, x / 2, x), low = 0, high = 1)", "jumps at x = 0.5"),
        ("triangular(low = 0, mode = 3, high = 1)", "mode"),
    ],
)
def test_what_is_no_law_is_an_error(law, words):
    unknown = INTERVAL if "k" in law else {}
    assert words in error({**unknown, **network(x=law, y=UNIFORM)}, "E(x) <= 9")


@pytest.mark.parametrize(
    ("family", "arguments", "peer"),
    [
        ("triangular", (2, 4, 10), stats.triang(0.25, 2, 8)),
        ("gamma", ([1, 2, 3], 2), stats.gamma([1, 2, 3], scale=0.5)),
        ("poisson", ([0.1, 5, 900],), stats.poisson([0.1, 5, 900])),
        ("binomial", ([0, 7, 20], 0.3), stats.binom([0, 7, 20], 0.3)),
        ("geometric", (0.2,), stats.geom(0.2)),
    ],
)
def test_quantiles_take_arrays(family, arguments, peer):
    levels = np.array([0.01, 0.5, 0.999])
    with np.errstate(all="ignore"):
        assert FAMILIES[family](*map(Number.exact, arguments)).quantiles(levels) == near(peer.ppf(levels))


def test_rounding_at_a_kink_does_not_fill_a_hole():
    gapped = network(x="density(if(x < 1, 0.5, if(x < 2, 0, 0.5)), low = 0, high = 3)")
    assert verdict(gapped, "possible(1.2 < x < 1.8)") == "fail"
    assert value(network(x="density(if(x < 1, 0, 1), low = 0, high = 2)"), "min(x)") == 1


# Above 1 it has no mass at the centre of the interval, and k - 1.7 for a larger k.
OPENING = "density(if(x < 1, 1 - max(k - 1.7, 0), max(k - 1.7, 0)), low = 0, high = 2)"


@pytest.mark.parametrize(
    ("law", "claim", "worst"),
    [
        (OPENING, "P(x > 1) <= 0.1", 0.3),
        (OPENING, "max(x) <= 1.5", 2),
        ("density(if(x < 1, max(k - 1.3, 0), 1 - max(k - 1.3, 0)), low = 0, high = 2)", "min(x) <= 0.5", 1),
    ],
)
def test_a_stretch_that_has_mass_in_only_some_worlds(law, claim, worst):
    (result,) = support.results({**INTERVAL, **network(x=law)}, claim)
    assert (result.verdict, result.value) == ("fail", near(worst))


def test_a_pmf_must_be_valid_on_a_stretch_that_has_mass_in_only_some_worlds():
    spec = {**INTERVAL, **network(x=OPENING, c={"pmf": {"yes": "x", "no": "rest"}})}
    assert "a probability of c is -" in error(spec, "P(x < 1) >= 0.6")


def test_a_narrow_peak_that_moves_with_an_unknown():
    peak = "density(exp(-((x - 50 * k) / 0.001)^2 / 2) / 0.001 / 2.5066282746310002)"
    (result,) = support.results({**INTERVAL, **network(x=peak)}, "P(x > 99.99) <= 0.1")
    assert (result.verdict, result.value) == ("fail", near(stats.norm.sf(99.99, 100, 0.001)))
