"""Proportions, means, quantiles, information and whole claims, on independent rows."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri
from simulation.populations import (
    Case,
    classifier,
    linked,
    one,
    population,
    rates,
    rivals,
    scores,
    two_scores,
)


def cases() -> Iterator[Case]:
    levels = (np.arange(200) + 0.5) / 200
    lognormal = one(np.exp(1.5 * ndtri(levels)).round(5).tolist(), np.ones(200))
    costs = population(
        "g x", [range(2), (0, 10, 100)], lambda g, x: {0: 0.6, 10: 0.3, 100: 0.1 + 0.15 * g}[x]
    )
    three = rates((0.5, 0.8), (0.3, 0.8), (0.2, 0.8))
    twins = rates((0.6, 0.8), (0.4, 0.8))
    unequal = rates((0.7, 0.6), (0.3, 0.4))
    for p in (0.5, 0.92):
        yield Case("proportion", one((0, 1), (1 - p, p)), "P(x)")
    for each in (unequal, three):
        yield Case("gap of proportions", each, "gap(P(x) by g)")
    yield Case("ratio of proportions", rates((0.5, 0.1), (0.5, 0.03)), "ratio(P(x) by g)")
    yield Case("gap and ratio of means", costs, "gap(E(x) by g)")
    yield Case("gap and ratio of means", costs, "ratio(E(x) by g)")
    yield Case("min and max over groups", twins, "min(P(x) by g)")
    yield Case("mean, rare cost", one((0, 8000), (0.99, 0.01)), "E(x)")
    yield Case("mean, capped lognormal", lognormal, "E(x)")
    yield Case("paired difference", rivals(0.05, 0.01), "accuracy - accuracy(prediction = old)")
    yield Case("paired difference", two_scores(), "brier - brier(score = old)")
    for each in (scores(0.5, 1), scores(0.15, 2.5)):
        yield Case("auc", each, "auc")
    for each in (classifier(0.5, 0.7, 0.6), classifier(0.15, 0.9, 0.95)):
        yield Case("f1", each, "f1")
        yield Case("balanced accuracy", each, "balanced_accuracy")
    yield Case("quantile", lognormal, "quantile(x, 0.4999)")
    yield Case("quantile", lognormal, "quantile(x, 0.9001)")
    for each in (linked(2, 0), linked(2, 2), linked(4, 1)):
        yield Case("mutual information", each, "I(x; y)")
    yield Case("mutual information", linked(2, 1, strata=3), "I(x; y | z)")
    for each in (one((0, 1), (0.9, 0.1)), one(range(30), 1 / np.arange(1, 31) ** 2)):
        yield Case("entropy", each, "H(x)")
    yield Case("entropy", linked(2, 2, strata=2), "H(y | x, z)")
    yield Case("G-test", linked(2, 0), "not independent(x; y)", is_claim=True)
    yield Case("G-test", linked(3, 0, strata=2), "not independent(x; y | z)", is_claim=True)
    for method, each, claim in (
        ("several estimates", classifier(0.5, 0.8, 0.8), "recall > 0.8 or specificity > 0.8"),
        ("several estimates", classifier(0.5, 0.8, 0.9), "recall > 0.8 and specificity > 0.5"),
        ("several estimates", classifier(0.5, 0.8, 0.8), "recall / (1 - recall) > 4.0001"),
        ("several estimates", one((0, 1), (0.5, 0.5)), "P(x) != 0.5"),
        ("worlds inside highest", twins, "highest(P(x | g = which)) > 0.8"),
    ):
        yield Case(method, each, claim, is_claim=True)
