"""Synthetic populations. Each is a table, so that its statistics are known exactly."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np


class Population(NamedTuple):
    variables: Sequence[str]
    shares: Mapping[tuple[Any, ...], float]
    roles: Mapping[str, Any] = {}  # those that no variable of the same name plays


class Case(NamedTuple):
    method: str
    population: Population
    text: str  # a statistic, which is held against its true value from both sides
    is_claim: bool = False  # or else a false claim, judged as it stands
    two_samples: bool = (
        False  # whether the sides of `p || q` are independent columns that stand for two samples
    )
    design: str = "rows"  # a key of `samples.DESIGNS`


def population(variables: str, axes: Sequence[Sequence[Any]], weight: Callable[..., float]) -> Population:
    return Population(variables.split(), {cell: float(weight(*cell)) for cell in product(*axes)})


def chance(p: float, hit: int) -> float:
    return p if hit else 1 - p


def one(values: Sequence[Any], weights: Any) -> Population:
    return Population(["x"], {(value,): float(weight) for value, weight in zip(values, weights, strict=True)})


def rates(*groups: tuple[float, float]) -> Population:
    """Groups, each with its share of the rows and its rate."""
    return population(
        "g x", [range(len(groups)), (0, 1)], lambda g, x: groups[g][0] * chance(groups[g][1], x)
    )


def classifier(prevalence: float, recall: float, specificity: float) -> Population:
    def weight(label: int, prediction: int) -> float:
        return chance(prevalence, label) * chance(recall if label else 1 - specificity, prediction)

    return population("label prediction", [(0, 1)] * 2, weight)


def rivals(gained: float, lost: float) -> Population:
    """Two classifiers, with the shares of rows that only the new one and only the old one get right."""
    right = {(1, 1): 0.9 - gained - lost, (1, 0): gained, (0, 1): lost, (0, 0): 0.1}
    return population("label prediction old", [(0, 1)] * 3, lambda y, a, b: right[a == y, b == y])


def scores(prevalence: float, separation: float) -> Population:
    def weight(label: int, score: float) -> float:
        return chance(prevalence, label) * np.exp(-((score - separation * label) ** 2) / 2)

    return population("label score", [(0, 1), np.linspace(-4, 7, 111).round(1).tolist()], weight)


def two_scores() -> Population:
    def weight(label: int, new: float, old: float) -> float:
        return np.exp(-((new - 0.25 - 0.5 * label) ** 2) / 0.08 - (old - new) ** 2 / 0.05)

    grid = np.linspace(0.05, 0.95, 10).round(2).tolist()
    return population("label score old", [(0, 1), grid, grid], weight)


def linked(size: int, extra: float, strata: int = 1) -> Population:
    """Two variables that agree more often than by chance, by some `extra` weight."""
    axes = [range(strata), range(size), range(size)]
    return population("z x y", axes, lambda z, x, y: (1 + z) * (2 + x) * (1 + extra * (x == y)))
