"""Holds proofs over intervals against a dense grid, on random small models.

Each claim's bound is 1% off the true extreme, on one side or the other. The grid is plain numpy. The run
fails on a pass that the grid refutes, on a reported world in which the claim holds, or if over 2% of the
claims are inconclusive.

    python benchmarks/intervals.py [CLAIMS] [SEED]
"""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import safetyspec

Array = Any
Values = Mapping[str, Array]
GRID = {1: 401, 2: 61, 3: 17}  # points along each side, by the number of unknowns
CELLS: Mapping[str, Callable[[Array, Array], Array]] = {
    "{0}": lambda a, b: a,
    "1 - {0}": lambda a, b: 1 - a,
    "{0} * {1}": lambda a, b: a * b,
    "({0} + {1}) / 2": lambda a, b: (a + b) / 2,
    "3.6 * {0} * (1 - {0})": lambda a, b: 3.6 * a * (1 - a),
    "1 / (1 + exp(2 - 4 * {0}))": lambda a, b: 1 / (1 + np.exp(2 - 4 * a)),
}


def mean(joint: Array, values: Array) -> Array:
    """The first three axes of a joint are x, y and z, and the others run over the grid."""
    return np.tensordot(np.broadcast_to(values, (2, 2, 2)).astype(float), joint, 3)


def given(joint: Array, event: Array, condition: Array) -> Array:
    return mean(joint, event & condition) / mean(joint, condition)


def entropy(joint: Array, *kept: int) -> Array:
    p = joint.sum(tuple({0, 1, 2} - set(kept)), keepdims=True)
    return -(p * np.log2(p)).sum((0, 1, 2))


def covariance(joint: Array, a: Array, b: Array) -> Array:
    return mean(joint, a * b) - mean(joint, a) * mean(joint, b)


X, Y, Z = np.indices((2, 2, 2)) == 1
STATISTICS: Mapping[str, Callable[[Array], Array]] = {
    "P(z)": lambda j: mean(j, Z),
    "P(x != z)": lambda j: mean(j, X != Z),
    "P(x | z)": lambda j: given(j, X, Z),
    "P(y | x, not z)": lambda j: given(j, Y, X & ~Z),
    "P(z) - P(x) * P(y)": lambda j: mean(j, Z) - mean(j, X) * mean(j, Y),
    "E(3 * x - 2 * y + 5 * y * z)": lambda j: mean(j, 3 * X - 2 * Y + 5 * Y * Z),
    "var(x + 2 * z)": lambda j: covariance(j, X + 2 * Z, X + 2 * Z),
    "corr(x, y)": lambda j: covariance(j, X, Y) / np.sqrt(covariance(j, X, X) * covariance(j, Y, Y)),
    "cvar(y + z, 50%)": lambda j: np.minimum(2 * mean(j, Y | Z), 1) + np.minimum(2 * mean(j, Y & Z), 1),
    "H(y)": lambda j: entropy(j, 1),
    "H(z | x)": lambda j: entropy(j, 0, 2) - entropy(j, 0),
    "I(x; y)": lambda j: entropy(j, 0) + entropy(j, 1) - entropy(j, 0, 1),
    "TV(y || z)": lambda j: np.abs(mean(j, Y) - mean(j, Z)),
    "f1(label = x, prediction = z)": lambda j: 2 * mean(j, X & Z) / (mean(j, X) + mean(j, Z)),
    "gap(P(z) by x)": lambda j: np.abs(given(j, Z, X) - given(j, Z, ~X)),
}


class Model(NamedTuple):
    """A network x → y → z ← x, with the chance of yes in each of its seven rows."""

    intervals: Mapping[str, tuple[float, float]]
    texts: list[str]
    chances: list[Callable[[Values], Array]]

    def joint(self, values: Values) -> Array:
        yes = np.broadcast_arrays(*(chance(values) for chance in self.chances), *values.values())
        row = [(1 - each, each) for each in yes]
        cells = [row[0][x] * row[1 + x][y] * row[3 + 2 * x + y][z] for x, y, z in np.ndindex(2, 2, 2)]
        return np.reshape(cells, (2, 2, 2, *np.shape(cells[0])))

    def spec(self, claims: list[str]) -> dict[str, Any]:
        x, *rows = ({"yes": text, "no": "rest"} for text in self.texts)

        def by_parent(no: object, yes: object) -> dict[str, object]:
            return {"no": no, "yes": yes}

        network = {
            "x": {"pmf": x},
            "y": {"parents": ["x"], "pmf": by_parent(*rows[:2])},
            "z": {"parents": ["x", "y"], "pmf": by_parent(by_parent(*rows[2:4]), by_parent(*rows[4:]))},
        }
        return {
            "possibilities": {name: {"between": ends} for name, ends in self.intervals.items()},
            "distributions": {"model": {"network": network}},
            "requirements": claims,
        }


def random_model(random: np.random.Generator) -> Model:
    names = ["p", "q", "r"][: random.choice([1, 2, 3], p=[0.45, 0.4, 0.15])]
    lows = random.integers(2, 60, len(names))
    intervals = {
        name: (int(low) / 100, int(low + random.integers(5, 39)) / 100)
        for name, low in zip(names, lows, strict=True)
    }

    def cell() -> tuple[str, Callable[[Values], Array]]:
        if random.random() < 0.5:
            fixed = int(random.integers(5, 96)) / 100
            return str(fixed), lambda _: fixed
        form, (a, b) = random.choice(list(CELLS)), random.choice(names, 2)
        return form.format(a, b), lambda values: CELLS[form](values[a], values[b])

    texts, chances = zip(*(cell() for _ in range(7)), strict=True)
    return Model(intervals, list(texts), list(chances))


def least(function: Callable[[Values], Array], intervals: Mapping[str, tuple[float, float]]) -> float:
    """On a grid, and then on finer ones around its lowest point."""
    ends = np.array(list(intervals.values()))
    low, high = ends.T
    for _ in range(4):
        axes = np.linspace(low, high, GRID[len(ends)]).T
        points = np.reshape(np.meshgrid(*axes), (len(ends), -1))
        values = function(dict(zip(intervals, points, strict=True)))
        best, step = points[:, np.argmin(values)], axes[:, 1] - axes[:, 0]
        low, high = np.maximum(best - step, ends[:, 0]), np.minimum(best + step, ends[:, 1])
    return float(values.min())


class Claim(NamedTuple):
    text: str
    margin: Callable[[Values], Array]


def random_claims(model: Model, statistic: str, random: np.random.Generator) -> Iterator[Claim]:
    """One on each extreme. The 1% is of that extreme, or of the range if that is more."""

    def signed(sign: int, bound: float = 0) -> Callable[[Values], Array]:
        return lambda values: sign * (STATISTICS[statistic](model.joint(values)) - bound)

    extremes = {sign: sign * least(signed(sign), model.intervals) for sign in (1, -1)}
    for sign, extreme in extremes.items():
        off = 0.01 * max(abs(extreme), extremes[-1] - extremes[1], 1e-6) * random.choice([-1, 1])
        # Adding 0 lets a bound lie outside what the statistic can be.
        bound = float(f"{extreme + off:.9g}")
        yield Claim(f"0 + {statistic} {'>=' if sign > 0 else '<='} {bound}", signed(sign, bound))


def outcomes(seed: int) -> Iterator[tuple[str, str]]:
    """Without end: each claim's verdict, or `wrong`, and what it was about."""
    for nth in count():
        random = np.random.default_rng([seed, nth])
        model = random_model(random)
        statistics = random.choice(list(STATISTICS), 2, replace=False)
        claims = [claim for each in statistics for claim in random_claims(model, each, random)]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "spec.json")
            path.write_text(json.dumps(model.spec([claim.text for claim in claims])))
            results = safetyspec.check(path).results
        for claim, result in zip(claims, results, strict=True):
            world = {name: low for name, (low, _) in model.intervals.items()} | dict(result.world or {})
            inside = all(low <= world[name] <= high for name, (low, high) in model.intervals.items())
            refuted = result.verdict == "pass" and least(claim.margin, model.intervals) < 0
            unfounded = result.verdict == "fail" and not (inside and claim.margin(world) < 0)
            about = f"{claim.text} on {model.texts} with {model.intervals}"
            yield "wrong" if refuted or unfounded else result.verdict, about


def main(claims: int = 2000, seed: int = 0) -> int:
    start, tally = time.process_time(), Counter[str]()
    for outcome, about in islice(outcomes(seed), claims):
        tally[outcome] += 1
        if outcome in ("wrong", "inconclusive"):
            print(f"{outcome}: {about}", flush=True)
    each = (time.process_time() - start) / claims
    counts = ", ".join(f"{tally[name]:,} {name}" for name in ("pass", "fail", "inconclusive", "wrong"))
    print(f"{claims:,} claims: {counts}; {each:.2f} s of CPU each")
    return int(tally["wrong"] > 0 or tally["inconclusive"] > 0.02 * claims)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
