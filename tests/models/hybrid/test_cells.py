"""A pmf whose cells are formulas of a parent: what can occur, and whether it is a pmf in every world."""

from math import e

import pytest

from tests.models.law.asking import close, errors, value, verdict

WAIT, SHARE = "exponential(rate = 1)", "uniform(low = 0, high = 1)"
HEAVY, COUNT = "pareto(shape = 1, scale = 1)", "poisson(rate = 3)"
UNIT = "{between: [0, 1]}"


def network(law, cells, u=None):
    head = f"possibilities: {{u: {u}}}\n" if u else ""
    nodes = f"      w:\n        law: {law}\n      y: {{parents: [w], pmf: {{{cells}}}}}"
    return f"{head}distributions:\n  d:\n    network:\n{nodes}"


@pytest.mark.parametrize(
    ("law", "cell", "event", "expected"),
    [
        # Underflow
        (HEAVY, "1 / w^2", "y | w > 1e200", "pass"),
        (HEAVY, "1 / (1 + w * w)", "y | w = 1e200", "pass"),
        (WAIT, "w * exp(-w)", "y | w > 900", "pass"),
        (WAIT, "if(w > 1, exp(-w), 0)", "y | w > 900", "pass"),
        (WAIT, "1 - exp(-w)", "not y | w = 900", "pass"),
        (COUNT, "w * 0.5^w", "y and w > 2000", "pass"),
        ("binomial(n = 200, p = 0.5)", "w * 0.001^w", "y | w = 200", "pass"),
        # Cancellation
        (WAIT, "1 / (1 + 2 * exp(-w))", "not y | w > 40", "inconclusive"),
        (WAIT, "1 / (1 + 2 * exp(-w))", "not y | w = 50", "inconclusive"),
        (WAIT, "1 / (1 + 2 * exp(-w))", "not y | w > 20", "pass"),
        (WAIT, "1 - exp(-w)", "y | w < 1e-20", "inconclusive"),
        (SHARE, "ln(1 + w)", "y | w < 1e-20", "inconclusive"),
        (WAIT, "max(0, 1 - exp(-w))", "0 < w < 1e-20 and not y", "pass"),
        # True zeros
        (HEAVY, "1 / w^2", "not y | w = 1", "fail"),
        (HEAVY, "1 / w^2", "y and w = 0.5", "fail"),
        (WAIT, "w * exp(-w)", "y | w = 0", "fail"),
        (WAIT, "1 - exp(-w)", "y | w = 0", "fail"),
        (WAIT, "if(w > 1, 0, exp(-w))", "y | w > 900", "fail"),
        (WAIT, "0.1 + min(0.9, w)", "not y | w > 1", "fail"),
        (COUNT, "1 / (1 + 1 / w)", "y | w = 0", "fail"),
        (COUNT, "exp(-1 / w)", "y | w = 0", "fail"),
        (SHARE, "w + (1 - w)", "not y", "fail"),
    ],
)
def test_possible_goes_by_the_formula_and_not_by_its_float(law, cell, event, expected):
    assert verdict(network(law, f'yes: "{cell}", no: rest'), f"possible({event})") == expected


def test_a_cell_in_doubt_leaves_probabilities_decided():
    head = network(WAIT, "yes: 1 / (1 + 2 * exp(-w)), no: rest")
    assert verdict(head, "P(not y | w > 40) <= 1e-9") == "pass"
    assert verdict(head, "P(not y | w > 40) <= 1e-20") == "inconclusive"


def test_a_cell_that_underflows_in_only_some_worlds():
    head = network(WAIT, 'yes: "max(0, u - 0.7) * exp(-w)", no: rest', UNIT)
    assert verdict(head, "possible(y | w > 900)") == "pass"


@pytest.mark.parametrize(
    ("law", "cells", "u", "message"),
    [
        (SHARE, "yes: u * w, no: rest", "[0.2, 0.5, 3]", "is -2 where w = 1, when u = 3"),
        (SHARE, "yes: 1.2 * u * w, no: rest", UNIT, "is -0.2 where w = 1, when u = 1"),
        (SHARE, "yes: u * w, no: 1 - w / 2", UNIT, "sum to 0.5 where w = 1, not 1, when u = 0"),
        ("uniform(low = 0, high = 1 + u)", "yes: w / 1.99, no: rest", UNIT, "where w = 2, when u = 1"),
        ("binomial(n = 4, p = 0.5)", "yes: u * w / 3.9, no: rest", UNIT, "where w = 4, when u = 1"),
        ("binomial(n = 4, p = 0.5)", "yes: u * w / 4, no: 1 - w / 8", UNIT, "not 1, when u = 0"),
        (
            SHARE,
            "yes: (1 + 9 * u) * exp(w) / (1 + exp(w)), no: rest",
            UNIT,
            "is -3.02 where w = 1, when u = 0.5",
        ),
        (SHARE, "yes: 1 / (1 + exp(u * w)), no: 1 / (1 + exp(-w / 2))", UNIT, "not 1, when u = 0"),
        ("pareto(shape = 3, scale = 2 - u)", "yes: 1.01 / w, no: rest", UNIT, "where w = 1, when u = 1"),
    ],
)
def test_an_invalid_world_is_named_though_no_requirement_reads_the_node(law, cells, u, message):
    (error,) = errors(network(law, cells, u), "P(w > 0) >= 0")
    assert error.message.endswith(message)
    assert error.span.line == 7


@pytest.mark.parametrize(
    ("law", "cells", "highest"),
    [
        (WAIT, 'yes: "if(w > 1, 0, u * w)", no: rest', 1 - 2 / e),
        ("uniform(low = 0, high = 1 + u)", "yes: w / 2, no: rest", 0.5),
        ("uniform(low = 0, high = 1.5 + u)", 'yes: "min(1, w / 2)", no: rest', 0.6),
        (WAIT, 'yes: "min(1, (1 + u) * w)", no: rest', 2 - 2 * e**-0.5),
        (WAIT, "yes: w / (w + 1 + u), no: (1 + u) / (w + 1 + u)", 1 - 0.596347362323194),  # Gompertz's
    ],
)
def test_rows_that_are_valid_in_every_world(law, cells, highest):
    assert value(network(law, cells, UNIT), "-P(y) + 1") == close(1 - highest)


@pytest.mark.parametrize(
    "cells",
    [
        "a: 1 / (1 + exp(u * w - 2)), b: 1 / (1 + exp(2 - w * u))",
        "a: exp(u * w) / (1 + exp(u * w) + exp(w)), b: exp(w) / (1 + exp(u * w) + exp(w)), c: rest",
        "a: 0.9 / (1 + exp(-w / (1 + u))), b: rest",
    ],
)
def test_logistic_rows_are_valid_by_their_form(cells, monkeypatch):
    monkeypatch.delattr("safetyspec.models.hybrid.world.World.widest")  # which any other proof needs
    assert errors(network("normal(mean = 0, sd = 1)", cells, UNIT), "P(w > 0) > 0") == []


@pytest.mark.parametrize(
    ("law", "score", "expected"),
    [(SHARE, "w", 0.5), (WAIT, "1 - exp(-w)", 0.5), ("beta(a = 2, b = 5)", "w", 8 / 15)],
)
def test_the_log_loss_of_a_calibrated_score_is_its_mean_entropy(law, score, expected):
    head = network(law, f"yes: {score}, no: rest")
    assert value(head, f"log_loss(label = y, score = {score})") == close(expected)


@pytest.mark.parametrize("law", [SHARE, "bernoulli(p = 0.5)"])
def test_a_cell_that_is_undefined_in_some_worlds_is_an_error(law):
    (error,) = errors(network(law, "yes: sqrt(u) * w, no: rest", "{between: [-0.1, 1]}"), "P(w > 0) >= 0.1")
    assert error.message.endswith("is undefined where w = 1, when u = -0.1")
